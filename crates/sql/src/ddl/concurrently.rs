//! Building and dropping an index beside writers.
//!
//! ```text
//! build   commit it as invalid ─ wait ─ add the entries that writers have not ─ commit it as valid
//! drop    commit it as invalid ─ wait ─ commit its removal ─ wait ─ remove its file
//! ```
//!
//! Writers maintain an invalid index, and readers pass it by. Each wait outlasts the transactions that
//! may not have seen the commit before it. After a failure, the index stays invalid.

use std::rc::Rc;

use cohort_storage::{FileId, LockMode, LockTag, Scope};
use cohort_syntax::ast::DropObjects;
use cohort_wire::{Result, error};

use super::dependency::{Item, check_unneeded};
use super::{build_index, current_table, drop, put};
use crate::catalog::{Index, Oid};
use crate::engine_error::OrSql;
use crate::session::Session;

/// It keeps out DDL and vacuum.
pub(super) const LOCK: LockMode = LockMode::ShareUpdateExclusive;

/// Keeps the table locked through the commits of `work`.
pub(super) fn holding(session: &Session, table: Oid, work: impl FnOnce() -> Result<()>) -> Result<()> {
    let tag = LockTag::Relation(table);
    session.txn.lock(tag, LOCK, Scope::Session, true).sql()?;
    let outcome = work().and_then(|()| session.commit_and_continue());
    session.txn.unlock(tag, LOCK, Scope::Session);
    outcome
}

/// Commits, and waits for those who hold the table in conflict with `mode`.
fn announce(session: &Session, table: Oid, mode: LockMode) -> Result<()> {
    session.commit_and_continue()?;
    session.txn.wait_for_lockers(LockTag::Relation(table), mode).sql()?;
    session.catalog.refresh(&session.txn)
}

fn invalidate(session: &Session, index: &Index, outlast: LockMode) -> Result<()> {
    put(session, Index { invalid: true, valid_from: u64::MAX, ..index.clone() })?;
    announce(session, index.table, outlast)
}

/// Fills a new, empty index. Returns the definition under which it is valid.
pub(super) fn build(session: &Session, index: Index) -> Result<Index> {
    invalidate(session, &index, LockMode::Share)?;
    let valid_from =
        build_index::fill(session, &current_table(session, index.table)?, &Rc::new(index.clone()))?;
    Ok(Index { valid_from, invalid: false, ..index })
}

pub(super) fn remove(session: &Session, index: &Index) -> Result<()> {
    invalidate(session, index, LockMode::AccessExclusive)?;
    session.catalog.forget(&session.txn, index.oid)?;
    announce(session, index.table, LockMode::AccessExclusive)?;
    session.txn.drop_file(FileId(index.file));
    Ok(())
}

pub(super) fn drop_index(session: &Session, statement: &DropObjects) -> Result<()> {
    session.forbid_in_block("DROP INDEX CONCURRENTLY")?;
    if statement.names.len() > 1 || statement.cascade {
        let what = if statement.cascade { "CASCADE" } else { "dropping multiple objects" };
        return Err(error!(FEATURE_NOT_SUPPORTED, "DROP INDEX CONCURRENTLY does not support {what}"));
    }
    let found = drop::open_all(session, statement, LOCK)?;
    match found[..] {
        [Item::Object(oid)] if let Some(index) = session.catalog.current().index(oid) => {
            check_unneeded(session, found[0])?;
            holding(session, index.table, || remove(session, index))
        }
        _ => Ok(()),
    }
}
