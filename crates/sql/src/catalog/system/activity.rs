//! The system relations that describe what sessions are doing, and what they hold.

use cohort_storage::{LockTag, Locked, SessionInfo, SessionKind, SessionState, Wait, timestamp};
use cohort_syntax::without_passwords;
use cohort_types::{Array, Type, text};
use cohort_wire::Result;
use foldhash::HashMap;

use super::relation::Source::Live;
use super::relation::{Output, Relation, relation};
use crate::catalog::{Namespace, Oid, predefined};
use crate::session::Session;

pub(super) const RELATIONS: &[Relation] = &[
    relation(12_010, "pg_prepared_xacts", Live(pg_prepared_xacts), PG_PREPARED_XACTS),
    relation(12_011, "pg_locks", Live(pg_locks), PG_LOCKS),
    relation(12_012, "pg_stat_activity", Live(pg_stat_activity), PG_STAT_ACTIVITY),
    relation(12_014, "pg_prepared_statements", Live(pg_prepared_statements), PG_PREPARED_STATEMENTS),
    relation(12_015, "pg_cursors", Live(pg_cursors), PG_CURSORS),
    relation(12_210, "pg_stat_ssl", Live(pg_stat_ssl), PG_STAT_SSL),
    relation(12_211, "pg_wait_events", Live(pg_wait_events), "type name description:text"),
];

const PG_PREPARED_XACTS: &str = "transaction:xid gid:text prepared:timestamptz owner database:name";

fn pg_prepared_xacts(out: &mut Output) -> Result<()> {
    for it in out.session.txn.engine().prepared() {
        let time = timestamp(it.time);
        row! { out; transaction: it.xid as u32, gid: it.gid, prepared: time, owner: out.name(it.owner),
        database: out.name(it.database) }
    }
    Ok(())
}

const PG_LOCKS: &str = "locktype=object:text database relation:oid page:int4 tuple:int2 virtualxid:text transactionid:xid \
     classid objid:oid objsubid:int2 virtualtransaction:text pid:int4 mode:text granted fastpath:bool \
     waitstart:timestamptz";

fn pg_locks(out: &mut Output) -> Result<()> {
    let (locks, catalog) = (out.session.txn.engine().locks(), out.catalog);
    let (mut databases, mut tables) = (HashMap::default(), HashMap::default());
    for database in catalog.members(Namespace::Databases) {
        for relation in catalog.relations(database.oid()) {
            databases.insert(relation.oid(), database.oid());
            tables.extend(relation.file().map(|file| (file, relation.oid())));
        }
    }
    // A relation that is not committed yet is known only to its maker, and a system relation is in every database.
    let own = out.session.database_oid();
    let database_of = |oid: Oid| match catalog.table(oid) {
        Some(table) if table.is_system() => Some(own),
        _ => databases.get(&oid).copied(),
    };
    let spell = |(slot, number)| format!("{slot}/{number}");
    for lock in locks {
        row! { out; virtualtransaction: spell(lock.transaction), pid: Some(lock.pid).filter(|&pid| pid != 0),
        mode: format!("{:?}Lock", lock.mode), granted: lock.granted, fastpath: lock.is_fast_path,
        waitstart: lock.wait_start }
        let mut object = |database: Oid, key: u64, part: i16| {
            set! { out; database: database, classid: (key >> 32) as u32, objid: key as u32, objsubid: part }
        };
        match lock.target {
            Locked::Tag(LockTag::Relation(oid)) => {
                set! { out; locktype: "relation", database: database_of(oid), relation: oid }
            }
            Locked::Tag(LockTag::Extension(file)) => {
                let table = tables.get(&cohort_storage::FileId(file)).copied();
                set! { out; locktype: "extend", database: table.and_then(database_of), relation: table }
            }
            Locked::Tag(LockTag::Object(oid)) => object(own, oid.into(), 0),
            Locked::Tag(LockTag::Name(hash)) => object(own, hash, 0),
            Locked::Tag(LockTag::Advisory { database, key, pair }) => {
                object(database, key, 1 + i16::from(pair));
                set! { out; locktype: "advisory" }
            }
            Locked::Row(file, tid) => {
                let table = tables.get(&file).copied();
                set! { out; locktype: "tuple", database: table.and_then(database_of), relation: table,
                page: tid.page as i32, tuple: tid.slot as i16 + 1 }
            }
            Locked::Xid(xid) => set! { out; locktype: "transactionid", transactionid: xid as u32 },
            Locked::Transaction(id) => set! { out; locktype: "virtualxid", virtualxid: spell(id) },
        }
    }
    Ok(())
}

fn may_watch(session: &Session, other: &SessionInfo) -> bool {
    session.has_privileges_of(predefined::READ_ALL_STATS)
        || other.shown.role != 0 && session.has_privileges_of(other.shown.role)
}

const PG_STAT_ACTIVITY: &str = "datid:oid datname:name pid leader_pid:int4 usesysid:oid usename:name application_name:text \
     client_addr:inet client_hostname:text client_port:int4 backend_start xact_start query_start \
     state_change:timestamptz wait_event_type wait_event state:text backend_xid backend_xmin:xid query_id:int8 \
     query backend_type:text";

fn pg_stat_activity(out: &mut Output) -> Result<()> {
    let session = out.session;
    for other in session.txn.engine().sessions() {
        let (shown, known) = (&other.shown, |oid: Oid| Some(oid).filter(|&oid| oid != 0));
        let is_own = other.pid == session.txn.pid();
        row! { out; datid: known(other.database), datname: out.name(other.database), pid: other.pid,
        usesysid: known(shown.role), usename: out.name(shown.role),
        application_name: if is_own { session.application_name() } else { shown.application.clone() },
        backend_xid: other.xid.map(|xid| xid as u32), backend_xmin: other.xmin.map(|xid| xid as u32) }
        if !may_watch(session, &other) {
            set! { out; query: "<insufficient privilege>" }
            continue;
        }
        let host =
            shown.address.map(|it| text::parse(Type::INET, &it.ip().to_canonical().to_string(), session));
        let port = shown.address.map_or(-1, |address| address.port().into());
        set! { out; client_addr: host.transpose()?, client_port: (shown.kind == SessionKind::Client).then_some(port),
        backend_start: shown.started, xact_start: shown.transaction_start, query_start: shown.query_start,
        state_change: shown.state_change, wait_event_type: shown.wait.map(Wait::class),
        wait_event: shown.wait.map(Wait::name), state: shown.state.map(SessionState::name),
        query: &*without_passwords(&shown.query), backend_type: shown.kind.name() }
    }
    Ok(())
}

const PG_STAT_SSL: &str =
    "pid:int4 ssl:bool version cipher:text bits:int4 client_dn:text client_serial:numeric issuer_dn:text";

fn pg_stat_ssl(out: &mut Output) -> Result<()> {
    let session = out.session;
    let is_listed = |it: &SessionInfo| it.shown.kind == SessionKind::Client && may_watch(session, it);
    for other in session.txn.engine().sessions().filter(is_listed) {
        row! { out; pid: other.pid, ssl: other.shown.tls.is_some() }
        if let Some((version, cipher, bits)) = other.shown.tls {
            set! { out; version: version, cipher: cipher, bits: bits as i32 }
        }
    }
    Ok(())
}

fn pg_wait_events(out: &mut Output) -> Result<()> {
    for wait in Wait::ALL {
        row! { out; type: wait.class(), name: wait.name(), description: wait.description() }
    }
    Ok(())
}

const PG_PREPARED_STATEMENTS: &str = "name statement:text prepare_time:timestamptz parameter_types result_types:_regtype from_sql:bool \
     generic_plans custom_plans:int8";

fn pg_prepared_statements(out: &mut Output) -> Result<()> {
    let oids = |types: Vec<Type>| Array::new(types.iter().map(|ty| ty.oid().into()).collect());
    for it in out.session.prepared_statements() {
        row! { out; name: it.name, statement: it.sql, prepare_time: it.prepared_at,
        parameter_types: oids(it.parameter_types), result_types: it.result_types.map(oids),
        from_sql: it.from_sql }
    }
    Ok(())
}

const PG_CURSORS: &str =
    "name statement:text is_holdable is_binary is_scrollable:bool creation_time:timestamptz";

fn pg_cursors(out: &mut Output) -> Result<()> {
    for it in out.session.cursors() {
        row! { out; name: it.name, statement: it.sql, is_holdable: it.holdable, is_binary: it.binary,
        is_scrollable: it.scrollable, creation_time: it.created_at }
    }
    Ok(())
}
