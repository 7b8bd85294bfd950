//! Advisory locks, and the functions that look at or signal other sessions.

use std::time::Duration;

use cohort_storage::LockMode::{self, Exclusive, Share};
use cohort_storage::{LockTag, Scope, Signal, Wait};
use cohort_types::{Array, Type, Value};
use cohort_wire::{Result, error};

use super::definition::{SessionFunction, volatile};
use crate::engine_error::OrSql;
use crate::session::Session;

const BOOL: Type = Type::BOOL;
const INT4: Type = Type::INT4;
const PIDS: Type = Type::INT4_ARRAY;
const VOID: Type = Type::VOID;

/// Each function takes one 64-bit key or two 32-bit ones.
macro_rules! advisory {
    ($($name:literal -> $result:ident: $body:expr,)*) => {
        &[$(volatile(&[$name], &[Type::INT8], $result, $body), volatile(&[$name], &[INT4, INT4], $result, $body),)*]
    };
}

pub static ADVISORY: &[SessionFunction] = advisory! {
    "pg_advisory_lock" -> VOID: |s, a| lock(s, a, Exclusive, Scope::Session, true),
    "pg_advisory_lock_shared" -> VOID: |s, a| lock(s, a, Share, Scope::Session, true),
    "pg_advisory_xact_lock" -> VOID: |s, a| lock(s, a, Exclusive, Scope::Transaction, true),
    "pg_advisory_xact_lock_shared" -> VOID: |s, a| lock(s, a, Share, Scope::Transaction, true),
    "pg_try_advisory_lock" -> BOOL: |s, a| lock(s, a, Exclusive, Scope::Session, false),
    "pg_try_advisory_lock_shared" -> BOOL: |s, a| lock(s, a, Share, Scope::Session, false),
    "pg_try_advisory_xact_lock" -> BOOL: |s, a| lock(s, a, Exclusive, Scope::Transaction, false),
    "pg_try_advisory_xact_lock_shared" -> BOOL: |s, a| lock(s, a, Share, Scope::Transaction, false),
    "pg_advisory_unlock" -> BOOL: |s, a| Ok(unlock(s, a, Exclusive)),
    "pg_advisory_unlock_shared" -> BOOL: |s, a| Ok(unlock(s, a, Share)),
};

pub static FUNCTIONS: &[SessionFunction] = &[
    volatile(&["pg_advisory_unlock_all"], &[], VOID, |s, _| {
        s.txn.unlock_session();
        Ok(Value::VOID)
    }),
    volatile(&["pg_blocking_pids"], &[INT4], PIDS, |s, a| Ok(pids(s.txn.engine().blocking_pids(pid(&a[0]))))),
    volatile(&["pg_safe_snapshot_blocking_pids"], &[INT4], PIDS, |s, a| {
        Ok(pids(s.txn.engine().safe_snapshot_blocking_pids(pid(&a[0]))))
    }),
    volatile(&["pg_isolation_test_session_is_blocked"], &[INT4, PIDS], BOOL, |s, a| {
        Ok(is_blocked(s, a).into())
    }),
    volatile(&["pg_cancel_backend"], &[INT4], BOOL, |s, a| {
        signal(s, pid(&a[0]), Signal::Cancel).map(Value::from)
    }),
    volatile(&["pg_terminate_backend"], &[INT4], BOOL, |s, a| {
        signal(s, pid(&a[0]), Signal::Terminate).map(Value::from)
    }),
    volatile(&["pg_terminate_backend"], &[INT4, Type::INT8], BOOL, terminate_and_wait),
];

/// How often `pg_terminate_backend` looks whether the session has ended.
const EXIT_POLL_MILLISECONDS: u64 = 10;

fn tag(session: &Session, keys: &[Value]) -> LockTag {
    let key = match keys {
        [high, low] => (high.as_int() as u64) << 32 | u64::from(low.as_int() as u32),
        _ => keys[0].as_int() as u64,
    };
    LockTag::Advisory { database: session.database_oid(), key, pair: keys.len() == 2 }
}

fn lock(session: &Session, keys: &[Value], mode: LockMode, scope: Scope, wait: bool) -> Result<Value> {
    let is_granted = session.txn.lock(tag(session, keys), mode, scope, wait).sql()?;
    Ok(if wait { Value::VOID } else { is_granted.into() })
}

fn unlock(session: &Session, keys: &[Value], mode: LockMode) -> Value {
    let was_held = session.txn.unlock(tag(session, keys), mode, Scope::Session);
    if !was_held {
        session.warning(error!(WARNING, "you don't own a lock of type {mode:?}Lock"));
    }
    was_held.into()
}

fn pid(value: &Value) -> i32 {
    value.as_int() as i32
}

fn pids(list: Vec<i32>) -> Value {
    Array::new(list.into_iter().map(Value::from).collect()).into()
}

/// Whether a session waits for a lock of one of the listed ones, or for a safe snapshot.
fn is_blocked(session: &Session, args: &[Value]) -> bool {
    let (engine, waiter) = (session.txn.engine(), pid(&args[0]));
    engine.blocking_pids(waiter).into_iter().any(|blocker| args[1].elements().contains(&blocker.into()))
        || !engine.safe_snapshot_blocking_pids(waiter).is_empty()
}

fn signal(session: &Session, pid: i32, signal: Signal) -> Result<bool> {
    let engine = session.txn.engine();
    let exists = engine.has_session(pid);
    if exists {
        session.check_signal(engine.role_of(pid).unwrap_or(0), signal == Signal::Terminate)?;
    }
    let exists = exists && engine.signal(pid, None, signal);
    if !exists {
        session.warning(error!(WARNING, "PID {pid} is not a PostgreSQL backend process"));
    }
    // A session that signals itself stops here.
    session.txn.check_interrupts().sql()?;
    Ok(exists)
}

fn terminate_and_wait(session: &Session, args: &[Value]) -> Result<Value> {
    let pid = pid(&args[0]);
    let timeout = u64::try_from(args[1].as_int())
        .map_err(|_| error!(NUMERIC_VALUE_OUT_OF_RANGE, "\"timeout\" must not be negative"))?;
    let exists = signal(session, pid, Signal::Terminate)?;
    if !exists || timeout == 0 {
        return Ok(exists.into());
    }
    for _ in 0..timeout.div_ceil(EXIT_POLL_MILLISECONDS) {
        session.txn.sleep(Wait::BackendTermination, Duration::from_millis(EXIT_POLL_MILLISECONDS)).sql()?;
        if !session.txn.engine().has_session(pid) {
            return Ok(true.into());
        }
    }
    let unit = if timeout == 1 { "millisecond" } else { "milliseconds" };
    session.warning(error!(WARNING, "backend with PID {pid} did not terminate within {timeout} {unit}"));
    Ok(false.into())
}
