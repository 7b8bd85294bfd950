//! What a plan took from the catalog, and whether it still holds.
//!
//! A plan is shared by the sessions of a backend. It is valid for one of them if each name in it
//! still leads to a table with the same definition and the same indexes and foreign keys. Once that has
//! been found true, it stays true for every session with the same stamp, so the usual check is one comparison.

use std::cell::Cell;
use std::rc::Rc;

use cohort_storage::{LockMode, LockTag, Scope};
use cohort_syntax::ast::QualifiedName;
use cohort_wire::{Result, SqlState, error};

use super::{ForeignKey, Index, Object, Oid, Requirement, Rights, SessionCatalog, Table, TableKind, system};
use crate::engine_error::OrSql;
use crate::session::Session;

#[derive(Debug)]
pub struct Dependencies {
    /// What the names and labels of enum types meant. A plan does not say which of them it uses.
    types: (u64, u64),
    tables: Vec<OpenedTable>,
    /// The last stamp under which it was found valid.
    valid_for: Cell<(u64, u64)>,
    requirements: Vec<Rc<Requirement>>,
    /// The names that the statement itself qualifies by a schema.
    qualified: Vec<QualifiedName>,
    /// The last stamp under which the role was found to have the privileges. A stamp tells the role too.
    authorized_for: Cell<(u64, u64)>,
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
    session.catalog.check_not_others(sequence.kind, sequence.schema)?;
    if mode != LockMode::AccessShare {
        let verb = if mode == LockMode::RowShare { "lock rows in" } else { "change" };
        return Err(error!(WRONG_OBJECT_TYPE, "cannot {verb} sequence \"{}\"", sequence.name));
    }
    Ok(Some(Rc::new(system::sequences::as_table(sequence))))
}

fn types_stamp(names: &SessionCatalog) -> (u64, u64) {
    match names.current().types_stamp() {
        0 => (0, 0),
        types => (types, names.stamp().1),
    }
}

impl Dependencies {
    pub fn new(session: &Session) -> Self {
        Self {
            types: types_stamp(&session.catalog),
            tables: Vec::new(),
            valid_for: Cell::default(),
            requirements: Vec::new(),
            qualified: Vec::new(),
            authorized_for: Cell::default(),
        }
    }

    /// Finds and locks a table for the plan being made.
    pub fn open_table(
        &mut self,
        session: &Session,
        name: &QualifiedName,
        mode: LockMode,
    ) -> Result<Rc<Table>> {
        let names = &session.catalog;
        let open = || names.usable_table(name, names.lock_named(&session.txn, name, mode, true, |_| Ok(()))?);
        let mut table = open()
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
            table = open()?;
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

    /// The plan locks rows of an open table. One in a subquery or a view has been opened only for reading.
    pub fn lock_rows_of(&mut self, session: &Session, table: Oid) -> Result<()> {
        let mentions = self.tables.iter_mut().filter(|opened| opened.table.oid == table);
        mentions.for_each(|opened| opened.mode = opened.mode.max(LockMode::RowShare));
        session.catalog.lock(&session.txn, table, LockMode::RowShare)
    }

    /// Fails unless the role may look in the schema that qualifies the name, if one does.
    pub fn use_schema(&mut self, session: &Session, name: &QualifiedName) -> Result<()> {
        if name.schema.as_ref().is_some_and(|schema| schema != "pg_catalog") {
            session.catalog.refresh(&session.txn)?;
            session.catalog.check_usage(name)?;
            self.qualified.push(name.clone());
        }
        Ok(())
    }

    pub fn require(&mut self, table: Rc<Table>, role: Option<Oid>, rights: Rights) -> Rc<Requirement> {
        let requirement = Rc::new(Requirement::new(table, role, rights));
        self.requirements.push(Rc::clone(&requirement));
        requirement
    }

    /// Fails unless the current role may run the plan, which is valid. As a rule it is one comparison.
    #[inline]
    pub fn authorize(&self, names: &SessionCatalog) -> Result<()> {
        if self.authorized_for.get() == names.stamp() { Ok(()) } else { self.check_privileges(names) }
    }

    #[cold]
    fn check_privileges(&self, names: &SessionCatalog) -> Result<()> {
        self.qualified.iter().try_for_each(|name| names.check_usage(name))?;
        self.requirements.iter().try_for_each(|requirement| requirement.check(names))?;
        self.authorized_for.set(names.stamp());
        Ok(())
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
    fn revalidate(&self, names: &SessionCatalog) -> bool {
        let catalog = names.current();
        let unchanged = |opened: &OpenedTable| {
            let is_same = match names.find_relation(&catalog, &opened.name) {
                Ok(Some(Object::Table(now))) => *now == opened.table,
                Ok(Some(Object::Sequence(now))) => now.oid == opened.table.oid,
                _ => false,
            };
            is_same
                && catalog.indexes(opened.table.oid) == opened.indexes
                && catalog.foreign_keys(opened.table.oid) == opened.foreign_keys
        };
        let valid = self.types == types_stamp(names) && self.tables.iter().all(unchanged);
        if valid {
            self.valid_for.set(names.stamp());
        }
        valid
    }
}
