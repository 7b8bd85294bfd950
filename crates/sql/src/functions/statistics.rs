//! The functions that set counters back to zero.

use cohort_storage::Group;
use cohort_types::{Type, Value};
use cohort_wire::{Result, error};

use super::definition::{SessionFunction, lenient, oid, volatile};
use super::require_superuser;
use crate::catalog::Object;
use crate::session::Session;

const GROUPS: [(&str, Group); 6] = [
    ("checkpointer", Group::Checkpointer),
    ("slru", Group::Clog),
    ("wal", Group::Wal),
    ("cohort_commit_groups", Group::CommitGroups),
    ("cohort_flushes", Group::Flushes),
    ("cohort_latches", Group::Latches),
];

/// PostgreSQL's other targets, which have no counters here.
const EMPTY_GROUPS: [&str; 4] = ["archiver", "bgwriter", "io", "recovery_prefetch"];

pub static FUNCTIONS: &[SessionFunction] = &[
    volatile(&["pg_stat_reset"], &[], Type::VOID, reset_database),
    volatile(&["pg_stat_reset_single_table_counters"], &[Type::OID], Type::VOID, reset_relation),
    volatile(&["pg_stat_reset_shared"], &[], Type::VOID, reset_shared),
    lenient(volatile(&["pg_stat_reset_shared"], &[Type::TEXT], Type::VOID, reset_shared)),
    volatile(&["pg_stat_reset_slru"], &[], Type::VOID, reset_slru),
    lenient(volatile(&["pg_stat_reset_slru"], &[Type::TEXT], Type::VOID, reset_slru)),
    // Counts are neither held back by their writers nor cached by their readers.
    volatile(&["pg_stat_clear_snapshot", "pg_stat_force_next_flush"], &[], Type::VOID, |_, _| {
        Ok(Value::VOID)
    }),
];

fn target(args: &[Value]) -> Option<&str> {
    args.first().filter(|target| !target.is_null()).map(Value::as_str)
}

fn reset_database(session: &Session, _: &[Value]) -> Result<Value> {
    require_superuser(session, "pg_stat_reset")?;
    let (catalog, database) = (session.catalog.current(), session.database_oid());
    let relations = catalog.relations(database).filter(|it| it.file().is_some()).map(Object::oid);
    session.txn.engine().reset_counts(relations.chain([database]));
    Ok(Value::VOID)
}

fn reset_relation(session: &Session, args: &[Value]) -> Result<Value> {
    require_superuser(session, "pg_stat_reset_single_table_counters")?;
    let catalog = session.catalog.current();
    let relation = catalog.get(oid(&args[0])).filter(|it| it.file().is_some());
    session.txn.engine().reset_counts(relation.map(Object::oid));
    Ok(Value::VOID)
}

fn reset_shared(session: &Session, args: &[Value]) -> Result<Value> {
    require_superuser(session, "pg_stat_reset_shared")?;
    let known = || GROUPS.iter().map(|(name, _)| *name).chain(EMPTY_GROUPS);
    if let Some(unknown) = target(args).filter(|target| known().all(|name| name != *target)) {
        let names: Vec<_> = known().map(|name| format!("\"{name}\"")).collect();
        return Err(error!(INVALID_PARAMETER_VALUE, "unrecognized reset target: \"{unknown}\"")
            .with_hint(format!("Target must be one of {}.", names.join(", "))));
    }
    let chosen = GROUPS.iter().filter(|(name, _)| target(args).is_none_or(|target| target == *name));
    chosen.for_each(|&(_, group)| session.txn.engine().reset(group));
    Ok(Value::VOID)
}

fn reset_slru(session: &Session, args: &[Value]) -> Result<Value> {
    require_superuser(session, "pg_stat_reset_slru")?;
    if target(args).is_none_or(|name| name == "transaction") {
        session.txn.engine().reset(Group::Clog);
    }
    Ok(Value::VOID)
}
