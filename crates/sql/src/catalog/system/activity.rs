//! The system relations that describe what transactions hold.

use std::time::{Duration, UNIX_EPOCH};

use cohort_storage::{LockInfo, LockTag, Prepared};
use cohort_types::Value;

use super::FIRST_VIEW_OID;
use crate::catalog::Oid;
use crate::session::Session;

/// From 1970 to 2000, where timestamps count from.
const TIMESTAMP_EPOCH: Duration = Duration::from_hours(10_957 * 24);

/// Each with the names of its owner and its database.
fn prepared(session: &Session) -> Vec<(Prepared, [Option<String>; 2])> {
    let catalog = session.catalog.current();
    let describe = |prepared: Prepared| {
        let names =
            [prepared.owner, prepared.database].map(|oid| catalog.get(oid).map(|it| it.name().into()));
        (prepared, names)
    };
    session.txn.engine().prepared().into_iter().map(describe).collect()
}

relation! {
    PG_PREPARED_XACTS = "pg_prepared_xacts", FIRST_VIEW_OID + 10; |session| prepared(session);
    |(prepared, [owner, database])| {
        transaction: XID = prepared.xid as u32,
        gid: TEXT = prepared.gid,
        prepared: TIMESTAMPTZ = prepared.time.duration_since(UNIX_EPOCH + TIMESTAMP_EPOCH).ok().map(|age| age.as_micros() as i64),
        owner: NAME = owner,
        database: NAME = database,
    }
}

/// A lock, and what it is on in the view's terms.
struct Lock {
    info: LockInfo,
    kind: &'static str,
    database: Oid,
    relation: Option<Oid>,
    /// `classid`, `objid` and `objsubid`
    object: Option<(u32, u32, i16)>,
}

fn locks(session: &Session) -> Vec<Lock> {
    let halves = |key: u64, part| Some(((key >> 32) as u32, key as u32, part));
    let describe = |info: LockInfo| {
        let lock =
            Lock { info, kind: "object", database: session.catalog.database(), relation: None, object: None };
        match info.tag {
            LockTag::Relation(oid) => Lock { kind: "relation", relation: Some(oid), ..lock },
            LockTag::Object(oid) => Lock { object: halves(oid.into(), 0), ..lock },
            LockTag::Name(hash) => Lock { object: halves(hash, 0), ..lock },
            LockTag::Advisory { database, key, pair } => {
                Lock { kind: "advisory", database, object: halves(key, 1 + i16::from(pair)), ..lock }
            }
        }
    };
    session.txn.engine().locks().into_iter().map(describe).collect()
}

relation! {
    PG_LOCKS = "pg_locks", FIRST_VIEW_OID + 11; |session| locks(session);
    |lock| {
        locktype: TEXT = lock.kind,
        database: OID = lock.database,
        relation: OID = lock.relation,
        page: INT4 = Value::Null,
        tuple: INT2 = Value::Null,
        virtualxid: TEXT = Value::Null,
        transactionid: XID = Value::Null,
        classid: OID = lock.object.map(|object| object.0),
        objid: OID = lock.object.map(|object| object.1),
        objsubid: INT2 = lock.object.map(|object| object.2),
        virtualtransaction: TEXT = Value::Null,
        pid: INT4 = Some(lock.info.pid).filter(|&pid| pid != 0),
        mode: TEXT = format!("{:?}Lock", lock.info.mode),
        granted: BOOL = lock.info.granted,
        fastpath: BOOL = false,
        waitstart: TIMESTAMPTZ = Value::Null,
    }
}
