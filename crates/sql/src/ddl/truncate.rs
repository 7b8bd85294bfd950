//! TRUNCATE gives a table and its indexes new, empty files. The old ones go at commit.

use std::collections::BTreeMap;
use std::rc::Rc;

use cohort_storage::{FileId, LockMode};
use cohort_syntax::ast::QualifiedName;
use cohort_wire::{Result, SqlState, error};

use super::{new_file, open_for_change};
use crate::catalog::{Index, Object, Table};
use crate::session::Session;

pub(super) fn truncate(session: &Session, names: &[QualifiedName]) -> Result<()> {
    let mut tables = BTreeMap::new();
    for name in names {
        let table =
            open_for_change(session, name, LockMode::AccessExclusive).map_err(|error| match error.code {
                SqlState::WRONG_OBJECT_TYPE => error!(WRONG_OBJECT_TYPE, "\"{}\" is not a table", name.name),
                _ => error,
            })?;
        tables.insert(table.oid, table);
    }
    let (txn, catalog) = (&session.txn, session.catalog.current());
    for table in tables.values() {
        let replace = |old| {
            txn.drop_file(FileId(old));
            new_file(session, table)
        };
        let emptied = Table { file: replace(table.file)?, ..Table::clone(table) };
        session.catalog.put(txn, Object::Table(Rc::new(emptied)))?;
        for index in catalog.indexes(table.oid) {
            let emptied = Index { file: replace(index.file)?, valid_from: 0, ..Index::clone(index) };
            session.catalog.put(txn, Object::Index(Rc::new(emptied)))?;
        }
    }
    Ok(())
}
