//! TRUNCATE gives a table and its indexes new, empty files. The old ones go at commit.

use std::collections::HashSet;
use std::rc::Rc;

use cohort_storage::{FileId, LockMode};
use cohort_syntax::ast::{ObjectKind, QualifiedName};
use cohort_wire::{Result, SqlState, error};

use super::{check_idle, new_file, open_for_change, put, sequence};
use crate::catalog::{Demand, Index, Object, Rights, Table};
use crate::session::Session;

const DEMAND: Demand = Demand::AnyOf(Rights::TRUNCATE);

pub fn truncate(
    session: &Session,
    names: &[QualifiedName],
    restart_identity: bool,
    cascade: bool,
) -> Result<()> {
    session.catalog.refresh(&session.txn)?;
    session.require_writable("TRUNCATE TABLE")?;
    let (mut tables, mut listed) = (Vec::new(), HashSet::new());
    for name in names {
        let table = match open_for_change(session, name, LockMode::AccessExclusive, DEMAND) {
            Err(error) if error.code == SqlState::WRONG_OBJECT_TYPE => {
                return Err(error!(WRONG_OBJECT_TYPE, "\"{}\" is not a table", name.name));
            }
            opened => opened?,
        };
        super::drop::check_kind(&Object::Table(Rc::clone(&table)), ObjectKind::Table)?;
        tables.extend(listed.insert(table.oid).then_some(table));
    }
    let mut next = 0;
    while let Some(table) = tables.get(next).cloned() {
        next += 1;
        check_idle(session, &table, "TRUNCATE")?;
        let catalog = session.catalog.current();
        for key in catalog.foreign_keys(table.oid).iter().filter(|key| listed.insert(key.table)) {
            let child = catalog.table(key.table).map_or("", |child| &child.name);
            if !cascade {
                return Err(error!(
                    FEATURE_NOT_SUPPORTED,
                    "cannot truncate a table referenced in a foreign key constraint"
                )
                .with_detail(format!("Table \"{child}\" references \"{}\".", table.name))
                .with_hint(format!(
                    "Truncate table \"{child}\" at the same time, or use TRUNCATE ... CASCADE."
                )));
            }
            session.notice(error!(SUCCESSFUL_COMPLETION, "truncate cascades to table \"{child}\""));
            session.catalog.require_on(key.table, DEMAND)?;
            if let Some(Object::Table(child)) =
                session.catalog.open_oid(&session.txn, key.table, LockMode::AccessExclusive)?
            {
                tables.push(child);
            }
        }
    }
    for table in &tables {
        empty(session, table)?;
        for owned in session.catalog.current().owned_sequences(table.oid).iter().filter(|_| restart_identity)
        {
            session.catalog.require_on(owned.oid, Demand::Owner)?;
            sequence::restart(session, owned)?;
        }
    }
    Ok(())
}

/// Stores this definition of a table, which the caller has locked, with empty files.
pub(super) fn empty(session: &Session, table: &Table) -> Result<()> {
    let replace = |old| {
        session.txn.drop_file(FileId(old));
        new_file(session, table)
    };
    let emptied = Table { file: replace(table.file)?, ..table.clone() };
    put(session, emptied)?;
    for index in session.catalog.current().indexes(table.oid) {
        let emptied =
            Index { file: replace(index.file)?, valid_from: 0, invalid: false, ..Index::clone(index) };
        put(session, emptied)?;
    }
    Ok(())
}
