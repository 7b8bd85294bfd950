//! Inserting and deleting rows, and the constraints and indexes that every new row goes through.

use std::rc::Rc;

use cohort_storage::{Count, Outcome, Row, RowBuf, Snapshot, Tid};
use cohort_types::Value;
use cohort_types::row::Field;
use cohort_wire::{Error, Result};

use super::pending::{Event, Kind};
use super::scratch::{Scratch, Work};
use super::watch::Watch;
use super::{Batch, Decoder, Entry, KeyMaker, bind_check, bind_generated, oversized, violation};
use crate::catalog::{KeyConstraint, Oid, Table};
use crate::engine_error::OrSql;
use crate::plan::RowExpr;
use crate::session::Session;

/// All that can be worked out about writing to a table before any row is known.
pub struct Writer {
    pub(super) table: Rc<Table>,
    pub(super) indexes: Box<[KeyMaker]>,
    /// The foreign keys that the table has, and those that refer to it.
    pub(super) as_child: Vec<Watch>,
    pub(super) as_parent: Vec<Watch>,
    /// The columns to test for NULL.
    pub(super) not_null: Vec<usize>,
    /// By name, which is the order that they are tested in.
    checks: Box<[(String, RowExpr)]>,
    checked_columns: Decoder,
    /// The generated columns, with their expressions.
    pub(super) generated: Vec<(usize, RowExpr)>,
    indexed_columns: Decoder,
    variable_columns: Box<[usize]>,
}

impl Writer {
    /// The caller has opened the table.
    pub fn new(session: &Session, table: &Rc<Table>) -> Result<Self> {
        if table.is_system() {
            return Err(Error::unsupported("changing a system relation"));
        }
        let catalog = session.catalog.current();
        let indexes = catalog.indexes(table.oid).iter().map(|index| KeyMaker::new(session, table, index));
        let indexes: Box<[_]> = indexes.collect::<Result<_>>()?;
        let keys = || catalog.foreign_keys(table.oid).iter();
        let checks = table
            .checks
            .iter()
            .map(|check| Ok((check.name.clone(), bind_check(session, table, &check.expression)?)));
        let mut checks: Box<[_]> = checks.collect::<Result<_>>()?;
        checks.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(Self {
            table: Rc::clone(table),
            not_null: table
                .live_columns()
                .filter(|(_, column)| column.not_null.is_some())
                .map(|(at, _)| at)
                .collect(),
            checked_columns: Decoder::in_place(table, checks.iter().flat_map(|(_, check)| check.columns())),
            indexed_columns: Decoder::in_place(table, indexes.iter().flat_map(|maker| maker.index.columns())),
            variable_columns: oversized::variable_columns(table, 0..table.columns.len()),
            as_child: keys()
                .filter(|key| key.table == table.oid)
                .map(|key| Watch::new(key, table, &key.columns))
                .collect(),
            as_parent: keys()
                .filter(|key| key.parent == table.oid)
                .map(|key| Watch::new(key, table, &key.referenced))
                .collect(),
            generated: bind_generated(session, table)?,
            checks,
            indexes,
        })
    }

    /// Stores rows in the heap alone, and tests nothing.
    pub fn unchecked(table: &Rc<Table>) -> Self {
        Self {
            table: Rc::clone(table),
            indexes: Box::default(),
            as_child: Vec::new(),
            as_parent: Vec::new(),
            not_null: Vec::new(),
            checks: Box::default(),
            generated: Vec::new(),
            checked_columns: Decoder::in_place(table, []),
            indexed_columns: Decoder::in_place(table, []),
            variable_columns: oversized::variable_columns(table, 0..table.columns.len()),
        }
    }

    /// Fills in the generated columns of a row that has a value for every column.
    #[inline]
    pub fn generate(&self, session: &Session, row: &mut [Value]) -> Result<()> {
        for (column, expression) in &self.generated {
            row[*column] = expression.eval(session, row)?;
        }
        Ok(())
    }

    /// Takes a value for every column, of the column's type and typmod, after [`Self::generate`].
    pub fn insert(&self, session: &Session, values: &[Value]) -> Result<Tid> {
        Scratch::with(|Scratch { row, work }| {
            self.table.layout().write(row, values)?;
            self.admit(session, row, 0, work)?;
            let tid = self.table.heap().insert(&session.txn, row).sql()?;
            session.count_rows(self.table.oid, Count::Inserted, 1);
            self.add_entries(session, values, tid, &mut work.key)?;
            self.queue_checks(session, row, work)?;
            Ok(tid)
        })
    }

    /// Inserts unless a live row has the same key in one of the `arbiters`, and then puts that row in `found`.
    ///
    /// Having found no such row, it may still lose a race for the key. It then deletes its own row and
    /// looks again. It never waits while it holds an arbiter's key, so two inserters cannot deadlock.
    pub fn insert_unless_conflict(
        &self,
        session: &Session,
        values: &[Value],
        arbiters: &[Oid],
        found: &mut RowBuf,
    ) -> Result<Option<Tid>> {
        let (txn, table, heap) = (&session.txn, &*self.table, self.table.heap());
        let among =
            |wanted| self.indexes.iter().filter(move |maker| arbiters.contains(&maker.index.oid) == wanted);
        Scratch::with(|Scratch { row, work }| {
            self.table.layout().write(row, values)?;
            self.admit(session, row, 0, work)?;
            let key = &mut work.key;
            let tid = 'attempt: loop {
                for maker in among(true) {
                    if maker.encode(session, table, values, key)? == Entry::Unique
                        && maker.index.btree().find_live(txn, heap, key, None, found).sql()?
                    {
                        return oversized::delete(txn, table, row, &self.variable_columns).map(|()| None);
                    }
                }
                let tid = heap.insert(txn, row).sql()?;
                for maker in among(true) {
                    let tree = maker.index.btree();
                    match maker.encode(session, table, values, key)? {
                        Entry::Shared => tree.insert(txn, key, tid).sql()?,
                        Entry::Unique if !tree.try_insert_unique(txn, heap, key, tid).sql()? => {
                            heap.retract(txn, tid).sql()?;
                            txn.tick().sql()?;
                            continue 'attempt;
                        }
                        Entry::Unique | Entry::None => {}
                    }
                }
                break tid;
            };
            session.count_rows(table.oid, Count::Inserted, 1);
            among(false).try_for_each(|maker| self.add_entry(session, maker, values, tid, key))?;
            self.queue_checks(session, row, work)?;
            Ok(Some(tid))
        })
    }

    /// For inserting many rows.
    pub fn batch(&self) -> Batch<'_> {
        Batch::new(self)
    }

    pub fn delete(
        &self,
        session: &Session,
        snapshot: &Snapshot,
        old: Row<'_>,
        newer: &mut RowBuf,
    ) -> Result<Outcome<()>> {
        let outcome = self.table.heap().delete(&session.txn, snapshot, old.tid, newer).sql()?;
        if let Outcome::Done(()) = outcome {
            session.count_rows(self.table.oid, Count::Deleted, 1);
            for watch in &self.as_parent {
                Scratch::with(|scratch| watch.parent_ended(session, old.data, None, &mut scratch.work))?;
            }
            oversized::delete(&session.txn, &self.table, old.data, &self.variable_columns)?;
        }
        Ok(outcome)
    }

    /// Tests the row that takes up `buffer` from `start` on, and shrinks it to fit a page.
    #[inline]
    pub(super) fn admit(
        &self,
        session: &Session,
        buffer: &mut Vec<u8>,
        start: usize,
        work: &mut Work,
    ) -> Result<()> {
        let row = &buffer[start..];
        if !self.not_null.is_empty() {
            let mut reader = self.table.layout().reader(row)?;
            for &column in &self.not_null {
                if matches!(reader.field(column)?, Field::Null) {
                    return Err(violation::not_null(session, &self.table, column, row));
                }
            }
        }
        if !self.checks.is_empty() {
            work.values.resize(self.table.columns.len(), Value::Null);
            self.checked_columns.decode(&session.txn, row, &mut work.values)?;
            for (name, check) in &self.checks {
                if check.eval(session, &work.values)? == Value::Bool(false) {
                    return Err(violation::check(session, &self.table, name, row));
                }
            }
        }
        work.stored.clear();
        oversized::shrink(&session.txn, &self.table, buffer, start, &mut work.stored)
    }

    /// Enters a stored row in every index. One that has only `moved` has the keys of its old version. They need
    /// no test for uniqueness, since a rival for them waits on that version.
    #[inline]
    pub(super) fn index(
        &self,
        session: &Session,
        row: &[u8],
        tid: Tid,
        moved: bool,
        work: &mut Work,
    ) -> Result<()> {
        work.values.resize(self.table.columns.len(), Value::Null);
        self.indexed_columns.decode(&session.txn, row, &mut work.values)?;
        for maker in &self.indexes {
            if !moved || maker.index.invalid || maker.index.is_deferrable() {
                self.add_entry(session, maker, &work.values, tid, &mut work.key)?;
            } else if maker.encode(session, &self.table, &work.values, &mut work.key)? != Entry::None {
                maker.index.btree().insert(&session.txn, &work.key, tid).sql()?;
            }
        }
        Ok(())
    }

    fn add_entries(&self, session: &Session, row: &[Value], tid: Tid, key: &mut Vec<u8>) -> Result<()> {
        self.indexes.iter().try_for_each(|maker| self.add_entry(session, maker, row, tid, key))
    }

    #[inline]
    fn add_entry(
        &self,
        session: &Session,
        maker: &KeyMaker,
        row: &[Value],
        tid: Tid,
        key: &mut Vec<u8>,
    ) -> Result<()> {
        let (txn, index) = (&session.txn, &maker.index);
        match (maker.encode(session, &self.table, row, key)?, index.constraint) {
            (Entry::None, _) => Ok(()),
            (Entry::Shared, _) => index.btree().insert(txn, key, tid).sql(),
            (Entry::Unique, Some(KeyConstraint { timing, .. })) if !index.unique => {
                if index.btree().insert_deferred(txn, key, tid).sql()? {
                    session
                        .pending
                        .push(Event { kind: Kind::Duplicate, constraint: index.oid, key }, timing)?;
                }
                Ok(())
            }
            (Entry::Unique, _) => {
                match index.btree().insert_unique(txn, self.table.heap(), key, tid).sql()? {
                    Some(_) => Err(violation::unique(session, &self.table, maker, row)),
                    None => Ok(()),
                }
            }
        }
    }

    /// Queues the foreign key checks of a new row.
    #[inline]
    pub(super) fn queue_checks(&self, session: &Session, row: &[u8], work: &mut Work) -> Result<()> {
        self.as_child.iter().try_for_each(|watch| watch.child_written(session, row, work))
    }
}
