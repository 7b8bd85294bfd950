//! What a plan took from the catalog, and whether it still holds.
//!
//! A plan is shared by the sessions of a backend. It is valid for one of them if each name in it
//! still leads to a table with the same definition and the same indexes and
//! foreign keys. Once that has been found
//! true, it stays true for every session with the same stamp, so the usual check is one comparison.

use std::cell::Cell;
use std::rc::Rc;

use cohort_storage::{LockMode, LockTag, Scope};
use cohort_syntax::ast::QualifiedName;
use cohort_wire::{Result, SqlState, error};

use super::{ForeignKey, Index, Object, Oid, SessionCatalog, Table, TableKind, system};
use crate::engine_error::OrSql;
use crate::session::Session;

#[derive(Debug)]
pub struct Dependencies {
    /// What the names and labels of enum types meant. A plan does not say which of them it uses.
    types: (u64, u64),
    tables: Vec<OpenedTable>,
    /// The last stamp under which it was found valid.
    valid_for: Cell<(u64, u64)>,
}

#[derive(Debug)]
struct OpenedTable {
    name: QualifiedName,
    mode: LockMode,
    table: Rc<Table>,
    indexes: Vec<Rc<Index>>,
    foreign_keys: Vec<Rc<ForeignKey>>,
}

/// A sequence can be read like a table. `None` if the name leads to something else.
fn open_sequence(session: &Session, name: &QualifiedName, mode: LockMode) -> Result<Option<Rc<Table>>> {
    let catalog = session.catalog.current();
    let Some(Object::Sequence(sequence)) = session.catalog.find_relation(&catalog, name)? else {
        return Ok(None);
    };
    session.check_not_others_temporary(sequence)?;
    if mode != LockMode::AccessShare {
        let verb = if mode == LockMode::RowShare { "lock rows in" } else { "change" };
        return Err(error!(WRONG_OBJECT_TYPE, "cannot {verb} sequence \"{}\"", sequence.name));
    }
    Ok(Some(Rc::new(system::sequences::as_table(sequence))))
}

fn types_stamp(view: &SessionCatalog) -> (u64, u64) {
    match view.current().types_stamp() {
        0 => (0, 0),
        types => (types, view.stamp().1),
    }
}

impl Dependencies {
    pub fn new(session: &Session) -> Self {
        Self { types: types_stamp(&session.catalog), tables: Vec::new(), valid_for: Cell::default() }
    }

    /// Finds and locks a table for the plan being made.
    pub fn open_table(
        &mut self,
        session: &Session,
        name: &QualifiedName,
        mode: LockMode,
    ) -> Result<Rc<Table>> {
        let mut table = (session.catalog.open_table(&session.txn, name, mode))
            .or_else(|refusal| match refusal.code {
                SqlState::WRONG_OBJECT_TYPE => open_sequence(session, name, mode)?.ok_or(refusal),
                _ => Err(refusal),
            })
            .map_err(|error| error.at(name.offset))?;
        if let Some(view) = &table.view {
            // Whoever renames one of these writes the view's query anew, without keeping its readers out.
            for used in &view.relations {
                session.catalog.lock(&session.txn, used.oid, LockMode::AccessShare)?;
            }
            table = session.catalog.open_table(&session.txn, name, mode)?;
        }
        let catalog = session.catalog.current();
        let (indexes, foreign_keys) =
            (catalog.indexes(table.oid).to_vec(), catalog.foreign_keys(table.oid).to_vec());
        self.tables.push(OpenedTable {
            name: name.clone(),
            mode,
            table: Rc::clone(&table),
            indexes,
            foreign_keys,
        });
        Ok(table)
    }

    pub fn uses(&self, table: Oid) -> bool {
        self.tables.iter().any(|opened| opened.table.oid == table)
    }

    /// If so, a read-only transaction may run the plan.
    pub fn writes_only_temporary(&self) -> bool {
        self.tables.iter().all(|it| it.mode == LockMode::AccessShare || it.table.kind == TableKind::Temporary)
    }

    /// Takes the plan's table locks. Returns whether it may run, or must be made again.
    #[inline]
    pub fn acquire(&self, session: &Session) -> Result<bool> {
        for OpenedTable { table, mode, .. } in &self.tables {
            session.txn.lock(LockTag::Relation(table.oid), *mode, Scope::Transaction, true).sql()?;
            session.catalog.note_use(table.kind);
        }
        session.catalog.refresh(&session.txn)?;
        Ok(self.valid_for.get() == session.catalog.stamp() || self.revalidate(&session.catalog))
    }

    #[cold]
    fn revalidate(&self, view: &SessionCatalog) -> bool {
        let catalog = view.current();
        let unchanged = |opened: &OpenedTable| {
            let is_same = match view.find_relation(&catalog, &opened.name) {
                Ok(Some(Object::Table(now))) => *now == opened.table,
                Ok(Some(Object::Sequence(now))) => now.oid == opened.table.oid,
                _ => false,
            };
            is_same
                && catalog.indexes(opened.table.oid) == opened.indexes
                && catalog.foreign_keys(opened.table.oid) == opened.foreign_keys
        };
        let valid = self.types == types_stamp(view) && self.tables.iter().all(unchanged);
        if valid {
            self.valid_for.set(view.stamp());
        }
        valid
    }
}
