//! The system relations that describe what sessions are doing, and what they hold.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use cohort_storage::LockTag;
use cohort_types::{Array, Context, Type};
use cohort_wire::Result;

use super::is_view;
use super::relation::Source::Live;
use super::relation::{Output, Relation, relation};
use crate::catalog::Namespace;

/// From 1970 to 2000, where timestamps count from.
const TIMESTAMP_EPOCH: Duration = Duration::from_hours(10_957 * 24);

pub(super) const RELATIONS: &[Relation] = &[
    relation(12_001, "cohort_counters", Live(cohort_counters), "name:text value:int8"),
    relation(12_010, "pg_prepared_xacts", Live(pg_prepared_xacts), PG_PREPARED_XACTS),
    relation(12_011, "pg_locks", Live(pg_locks), PG_LOCKS),
    relation(12_012, "pg_stat_activity", Live(pg_stat_activity), PG_STAT_ACTIVITY),
    relation(12_013, "pg_stat_user_tables", Live(pg_stat_user_tables), PG_STAT_USER_TABLES),
    relation(12_014, "pg_prepared_statements", Live(pg_prepared_statements), PG_PREPARED_STATEMENTS),
    relation(12_015, "pg_cursors", Live(pg_cursors), PG_CURSORS),
    relation(12_016, "pg_stat_user_indexes", Live(pg_stat_user_indexes), PG_STAT_USER_INDEXES),
    relation(12_017, "pg_statio_all_tables", Live(pg_statio_tables), PG_STATIO_TABLES),
    relation(12_018, "pg_statio_user_tables", Live(pg_statio_tables), PG_STATIO_TABLES),
];

/// A moment as a `timestamptz`.
pub fn timestamp(time: SystemTime) -> Option<i64> {
    time.duration_since(UNIX_EPOCH + TIMESTAMP_EPOCH).ok().map(|age| age.as_micros() as i64)
}

fn cohort_counters(out: &mut Output) -> Result<()> {
    for (name, value) in out.session.txn.engine().counters() {
        row! { out; name: name, value: value }
    }
    Ok(())
}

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
     classid objid:oid objsubid:int2 virtualtransaction:text pid:int4 mode:text granted fastpath=f:bool \
     waitstart:timestamptz";

fn pg_locks(out: &mut Output) -> Result<()> {
    for lock in out.session.txn.engine().locks() {
        row! { out; database: out.session.database_oid(), pid: Some(lock.pid).filter(|&pid| pid != 0),
        mode: format!("{:?}Lock", lock.mode), granted: lock.granted }
        let (key, part) = match lock.tag {
            LockTag::Relation(oid) => {
                set! { out; locktype: "relation", relation: oid }
                continue;
            }
            LockTag::Object(oid) => (oid.into(), 0),
            LockTag::Name(hash) => (hash, 0),
            LockTag::Advisory { database, key, pair } => {
                set! { out; locktype: "advisory", database: database }
                (key, 1 + i16::from(pair))
            }
        };
        set! { out; classid: (key >> 32) as u32, objid: key as u32, objsubid: part }
    }
    Ok(())
}

const PG_STAT_ACTIVITY: &str = "datid:oid datname:name pid leader_pid:int4 usesysid:oid usename:name application_name client_addr \
     client_hostname:text client_port:int4 backend_start xact_start query_start state_change:timestamptz \
     wait_event_type wait_event state:text backend_xid backend_xmin:xid query_id:int8 query \
     backend_type:text";

/// Of another session, only its database and whether it waits for a lock are known.
fn pg_stat_activity(out: &mut Output) -> Result<()> {
    let session = out.session;
    let (engine, databases) = (session.txn.engine(), out.catalog.members(Namespace::Databases));
    for (database, pid) in
        databases.flat_map(|it| engine.sessions_in(it.oid()).into_iter().map(move |pid| (it, pid)))
    {
        row! { out; datid: database.oid(), datname: database.name(), pid: pid, backend_type: "client backend" }
        if pid == session.txn.pid() {
            set! { out; usesysid: session.catalog.role(), usename: session.user(),
            application_name: session.settings.show("application_name")?,
            xact_start: session.transaction_time(), query_start: session.statement_time(), state: "active",
            backend_xid: session.txn.xid_if_assigned().map(|xid| xid as u32) }
        } else if !engine.blocking_pids(pid).is_empty() {
            set! { out; wait_event_type: "Lock", state: "active" }
        }
    }
    Ok(())
}

const PG_STAT_USER_TABLES: &str = "relid:oid schemaname relname:name seq_scan:int8 last_seq_scan:timestamptz seq_tup_read idx_scan:int8 \
     last_idx_scan:timestamptz idx_tup_fetch n_tup_ins n_tup_upd n_tup_del n_tup_hot_upd n_tup_newpage_upd \
     n_live_tup n_dead_tup n_mod_since_analyze n_ins_since_vacuum:int8 last_vacuum last_autovacuum \
     last_analyze last_autoanalyze:timestamptz vacuum_count autovacuum_count analyze_count \
     autoanalyze_count:int8";

/// What is not counted is NULL.
fn pg_stat_user_tables(out: &mut Output) -> Result<()> {
    for table in out.tables().filter(|table| !table.is_system() && !is_view(table)) {
        let stats = table.heap().stats(out.session.txn.engine());
        row! { out; relid: table.oid, schemaname: out.name(table.schema), relname: &table.name,
        n_live_tup: stats.rows, n_dead_tup: stats.dead }
    }
    Ok(())
}

const PG_STAT_USER_INDEXES: &str = "relid indexrelid:oid schemaname relname indexrelname:name idx_scan:int8 \
     last_idx_scan:timestamptz idx_tup_read idx_tup_fetch:int8";

fn pg_stat_user_indexes(out: &mut Output) -> Result<()> {
    for table in out.tables() {
        for index in out.catalog.indexes(table.oid) {
            row! { out; relid: table.oid, indexrelid: index.oid, schemaname: out.name(table.schema),
            relname: &table.name, indexrelname: &index.name }
        }
    }
    Ok(())
}

const PG_STATIO_TABLES: &str = "relid:oid schemaname relname:name heap_blks_read heap_blks_hit idx_blks_read \
     idx_blks_hit toast_blks_read toast_blks_hit tidx_blks_read tidx_blks_hit:int8";

/// Only users' tables have pages to read.
fn pg_statio_tables(out: &mut Output) -> Result<()> {
    for table in out.tables().filter(|table| table.is_stored()) {
        row! { out; relid: table.oid, schemaname: out.name(table.schema), relname: &table.name }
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
