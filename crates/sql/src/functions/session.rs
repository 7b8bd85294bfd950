//! The functions that tell of the session and its transaction, or act on them.

use std::time::Duration;

use cohort_storage::{Wait, timestamp};
use cohort_syntax::keyword::Category;
use cohort_types::{Array, Type, Value};
use cohort_wire::{Result, error};

use super::definition::{SessionFunction, lenient, oid, records, rows, set_of, stable, volatile};
use crate::engine_error::OrSql;
use crate::session::Session;

/// A sleep that is asked to be longer lasts this long, which is as good as for ever.
const LONGEST_SLEEP_SECONDS: f64 = 1e9;

const BOOL: Type = Type::BOOL;
const BYTEA: Type = Type::BYTEA;
const INT8: Type = Type::INT8;
const LSN: Type = Type::PG_LSN;
const NAME: Type = Type::NAME;
const NAMES: Type = NAME.array().expect("there are arrays of names");
const TEXT: Type = Type::TEXT;

pub static FUNCTIONS: &[SessionFunction] = &[
    stable(&["version"], &[], TEXT, version),
    stable(&["pg_backend_pid"], &[], Type::INT4, |s, _| Ok(s.txn.pid().into())),
    stable(&["current_user", "current_role", "user"], &[], NAME, |s, _| s.current_user().map(Value::from)),
    stable(&["session_user"], &[], NAME, |s, _| s.session_user().map(Value::from)),
    volatile(&["pg_export_snapshot"], &[], TEXT, |s, _| s.export_snapshot().map(Value::from)),
    volatile(&["pg_is_in_recovery"], &[], BOOL, |_, _| Ok(false.into())),
    stable(&["pg_postmaster_start_time"], &[], Type::TIMESTAMPTZ, |s, _| {
        Ok(timestamp(s.txn.engine().started_at()).into())
    }),
    stable(&["inet_server_port"], &[], Type::INT4, |s, _| {
        Ok(s.settings.show("port")?.parse::<i32>().ok().into())
    }),
    stable(&["getdatabaseencoding"], &[], NAME, |s, _| Ok(s.settings.show("server_encoding")?.into())),
    stable(&["pg_client_encoding"], &[], NAME, |s, _| Ok(s.settings.show("client_encoding")?.into())),
    stable(&["pg_is_other_temp_schema"], &[Type::OID], BOOL, |s, a| {
        let (catalog, oid) = (s.catalog.current(), oid(&a[0]));
        let is_temporary = catalog.schema(oid).is_some_and(|schema| schema.is_temporary());
        Ok((is_temporary && s.catalog.temporary_schema() != Some(oid)).into())
    }),
    stable(&["pg_my_temp_schema"], &[], Type::OID, |s, _| {
        Ok(s.catalog.temporary_schema().unwrap_or(0).into())
    }),
    records(
        &[("word", TEXT), ("catcode", Type::CHAR), ("barelabel", BOOL)],
        stable(&["pg_get_keywords"], &[], Type::RECORD, |_, _| Ok(keywords())),
    ),
    stable(&["current_database", "current_catalog"], &[], NAME, |s, _| Ok(s.database().into())),
    stable(&["current_schema"], &[], NAME, |s, _| Ok(schemas(s, false).into_iter().next().into())),
    stable(&["current_schemas"], &[BOOL], NAMES, |s, a| Ok(Array::new(schemas(s, a[0].as_bool())).into())),
    lenient(volatile(&["pg_notify"], &[TEXT, TEXT], Type::VOID, |s, a| {
        let text = |at: usize| if a[at].is_null() { "" } else { a[at].as_str() };
        s.notify(text(0), text(1)).map(|()| Value::VOID)
    })),
    set_of(stable(&["pg_listening_channels"], &[], TEXT, |s, _| {
        Ok(Array::new(s.listening_channels().into_iter().map(Value::from).collect()).into())
    })),
    volatile(&["pg_notification_queue_usage"], &[], Type::FLOAT8, |s, _| {
        Ok(s.notification_queue_usage().into())
    }),
    volatile(&["pg_sleep"], &[Type::FLOAT8], Type::VOID, sleep),
    stable(&["txid_current"], &[], INT8, xid),
    stable(&["pg_current_xact_id"], &[], Type::XID8, xid),
    stable(&["txid_current_if_assigned"], &[], INT8, xid_if_assigned),
    stable(&["pg_current_xact_id_if_assigned"], &[], Type::XID8, xid_if_assigned),
    volatile(&["consume_xids"], &[INT8], Type::XID8, consume_xids),
    volatile(&["pg_current_wal_insert_lsn"], &[], LSN, |s, _| Ok(unsigned(s.txn.engine().insert_lsn()))),
    // WAL is flushed as it is written, so the two positions are one.
    volatile(&["pg_current_wal_lsn", "pg_current_wal_flush_lsn"], &[], LSN, |s, _| {
        Ok(unsigned(s.txn.engine().flush_lsn()))
    }),
    volatile(&["pg_logical_emit_message"], &[BOOL, TEXT, TEXT], LSN, emit_message),
    volatile(&["pg_logical_emit_message"], &[BOOL, TEXT, BYTEA], LSN, emit_message),
    volatile(&["pg_logical_emit_message"], &[BOOL, TEXT, TEXT, BOOL], LSN, emit_message),
    volatile(&["pg_logical_emit_message"], &[BOOL, TEXT, BYTEA, BOOL], LSN, emit_message),
];

/// The words that cannot name everything. The parser keeps no list of the others.
fn keywords() -> Value {
    rows(cohort_syntax::restricted_keywords().map(|(word, category)| {
        let code = match category {
            Category::Unreserved => 'U',
            Category::ColumnName => 'C',
            Category::FunctionName => 'T',
            Category::Reserved => 'R',
        };
        vec![word.into(), u32::from(code).into(), cohort_syntax::is_bare_label(word).into()]
    }))
}

fn unsigned(number: u64) -> Value {
    Value::Int(number as i64)
}

/// Clients read the version of the dialect from the start of this.
fn version(session: &Session, _: &[Value]) -> Result<Value> {
    let dialect = session.settings.show("server_version")?;
    let (arch, os) = (std::env::consts::ARCH, std::env::consts::OS);
    Ok(format!("PostgreSQL {dialect} on {arch}-{os}, {}-bit", usize::BITS).into())
}

fn schemas(session: &Session, implicit: bool) -> Vec<Value> {
    session.catalog.search_schemas(implicit).iter().map(|schema| schema.name.as_str().into()).collect()
}

fn sleep(session: &Session, args: &[Value]) -> Result<Value> {
    let seconds = args[0].as_float();
    if seconds > 0.0 {
        session
            .txn
            .sleep(Wait::PgSleep, Duration::from_secs_f64(seconds.min(LONGEST_SLEEP_SECONDS)))
            .sql()?;
    }
    Ok(Value::VOID)
}

fn xid(session: &Session, _: &[Value]) -> Result<Value> {
    session.txn.xid().sql().map(unsigned)
}

#[expect(clippy::unnecessary_wraps, reason = "all bodies have one signature")]
fn xid_if_assigned(session: &Session, _: &[Value]) -> Result<Value> {
    Ok(session.txn.xid_if_assigned().map(unsigned).into())
}

/// As in PostgreSQL's test module `xid_wraparound`. It spreads rows over the clog's pages.
fn consume_xids(session: &Session, args: &[Value]) -> Result<Value> {
    super::require_superuser(session, "consume_xids")?;
    let count = args[0].as_int();
    let count =
        count.try_into().map_err(|_| error!(INVALID_PARAMETER_VALUE, "invalid nxids argument: {count}"))?;
    session.txn.skip_xids(count).sql().map(unsigned)
}

fn emit_message(session: &Session, args: &[Value]) -> Result<Value> {
    let flush = args.get(3).is_some_and(Value::as_bool);
    session
        .txn
        .emit_message(args[0].as_bool(), args[1].as_str(), args[2].as_bytes(), flush)
        .sql()
        .map(unsigned)
}
