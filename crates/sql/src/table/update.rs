//! Replacing a row by a new version.
//!
//! The new version starts as a copy of the old one's bytes, and only the assigned columns are
//! encoded. Whether an index is affected is then a comparison of bytes: `SET id = id` changes none.

use std::rc::Rc;

use cohort_storage::{Changes, Count, Outcome, Row, RowBuf, RowMode, Snapshot, Tid};
use cohort_types::Value;
use cohort_wire::Result;

use super::scratch::{Scratch, Work};
use super::{Decoder, Writer, oversized};
use crate::catalog::Table;
use crate::engine_error::OrSql;
use crate::session::Session;

/// Assigns to a fixed set of a table's columns.
pub struct Updater {
    writer: Writer,
    assigned: Box<[usize]>,
    /// For each column of the table, its place in `assigned`.
    sources: Box<[Option<u16>]>,
    /// The assigned columns that can be out of line.
    variable: Box<[usize]>,
    /// The assigned columns that are in an index, each with whether a foreign key could refer to it.
    indexed: Box<[(usize, bool)]>,
    /// The columns that the assigned generated columns read.
    inputs: Decoder,
}

impl Updater {
    /// The caller has opened the table.
    pub fn new(session: &Session, table: &Rc<Table>, assigned: &[usize]) -> Result<Self> {
        let mut writer = Writer::new(session, table)?;
        // A generated column is assigned along with any column that it reads, whatever the caller gives for it.
        writer.generated.retain(|(at, value)| value.columns().chain([*at]).any(|it| assigned.contains(&it)));
        let added = writer.generated.iter().map(|&(at, _)| at).filter(|at| !assigned.contains(at));
        let assigned: Vec<_> = assigned.iter().copied().chain(added).collect();
        let inputs = Decoder::in_place(table, writer.generated.iter().flat_map(|(_, value)| value.columns()));
        let mut sources = vec![None; table.columns.len()];
        for (place, &column) in assigned.iter().enumerate() {
            sources[column] = Some(place as u16);
        }
        let in_order = || (0..sources.len()).filter(|&column| sources[column].is_some());
        writer.not_null.retain(|&column| sources[column].is_some());
        for watches in [&mut writer.as_child, &mut writer.as_parent] {
            watches.retain(|watch| watch.columns.iter().any(|&column| sources[column].is_some()));
        }
        let indexed = in_order().filter_map(|column| {
            let indexes = writer.indexes.iter().map(|maker| &maker.index);
            let holders = indexes.filter(|index| index.columns().any(|other| other == column));
            Some((
                column,
                holders.map(|index| (index.unique || index.is_deferrable()) && index.is_plain()).max()?,
            ))
        });
        let (indexed, variable) = (indexed.collect(), oversized::variable_columns(table, in_order()));
        Ok(Self { writer, assigned: assigned.into(), sources: sources.into(), variable, indexed, inputs })
    }

    /// The strongest row lock that an update may need.
    pub fn row_mode(&self) -> RowMode {
        if self.indexed.iter().any(|&(_, is_key)| is_key) { RowMode::Update } else { RowMode::NoKeyUpdate }
    }

    /// Takes a value for each assigned column, of the column's type and typmod. Unless the outcome is
    /// `Done`, nothing has changed, and the caller may try again with a newer version.
    pub fn update(
        &self,
        session: &Session,
        snapshot: &Snapshot,
        old: Row<'_>,
        values: &[Value],
        newer: &mut RowBuf,
    ) -> Result<Outcome<Tid>> {
        let (txn, table) = (&session.txn, &*self.writer.table);
        let values = if self.writer.generated.is_empty() {
            values
        } else {
            &self.generate(session, old.data, values)?
        };
        Scratch::with(|Scratch { row, work }| {
            if !self.patch(old.data, values, row)? {
                self.rebuild(old.data, values, row)?;
            }
            let changes = self.changes(old.data, row)?;
            self.writer.admit(session, row, 0, work)?;
            let outcome = table.heap().update(txn, snapshot, old.tid, row, changes, newer).sql()?;
            if !matches!(outcome, Outcome::Done(_)) {
                // No row points to the values that were stored for this attempt.
                work.stored.iter().try_for_each(|&pointer| table.heap().delete_value(txn, pointer).sql())?;
            }
            outcome.and_then(|updated| {
                let counts = session.count_rows(table.oid, Count::Updated, 1);
                counts.add(Count::HotUpdated, (!updated.needs_index_entries).into());
                counts.add(Count::MovedUpdated, (updated.tid.page != old.tid.page).into());
                self.queue_checks(session, old.data, row, work)?;
                oversized::delete(txn, table, old.data, &self.variable)?;
                if updated.needs_index_entries {
                    self.writer.index(session, row, updated.tid, changes == Changes::Plain, work)?;
                }
                Ok(updated.tid)
            })
        })
    }

    /// The caller's values, and then those of the generated columns that follow from them.
    fn generate(&self, session: &Session, old: &[u8], values: &[Value]) -> Result<Vec<Value>> {
        let mut row = vec![Value::Null; self.sources.len()];
        self.inputs.decode(&session.txn, old, &mut row)?;
        for (&column, value) in self.assigned.iter().zip(values) {
            row[column] = value.clone();
        }
        self.writer.generate(session, &mut row)?;
        Ok(self.assigned.iter().map(|&column| row[column].clone()).collect())
    }

    /// Queues the foreign keys whose columns have changed.
    #[inline]
    fn queue_checks(&self, session: &Session, old: &[u8], new: &[u8], work: &mut Work) -> Result<()> {
        for watch in &self.writer.as_parent {
            if watch.differs(old, new)? {
                watch.parent_ended(session, old, Some(new), work)?;
            }
        }
        for watch in &self.writer.as_child {
            if watch.differs(old, new)? {
                watch.child_written(session, new, work)?;
            }
        }
        Ok(())
    }

    /// Overwrites the fields in a copy of the row, if none of them changes its width.
    #[inline]
    fn patch(&self, old: &[u8], values: &[Value], new: &mut Vec<u8>) -> Result<bool> {
        if !self.variable.is_empty() {
            return Ok(false);
        }
        new.extend_from_slice(old);
        for (&column, value) in self.assigned.iter().zip(values) {
            if !self.writer.table.layout().overwrite(new, column, value)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn rebuild(&self, old: &[u8], values: &[Value], new: &mut Vec<u8>) -> Result<()> {
        new.clear();
        let layout = self.writer.table.layout();
        let (mut reader, mut writer) = (layout.reader(old)?, layout.writer(new));
        for (column, source) in self.sources.iter().enumerate() {
            match *source {
                Some(place) => writer.value(&values[usize::from(place)])?,
                None => writer.field(self.writer.table.field(&mut reader, column)?),
            }
        }
        Ok(())
    }

    /// An assigned field that was out of line counts as changed, which is always safe.
    #[inline]
    fn changes(&self, old: &[u8], new: &[u8]) -> Result<Changes> {
        let mut changes = Changes::Plain;
        if !self.indexed.is_empty() {
            let table = &self.writer.table;
            let (mut old, mut new) = (table.layout().reader(old)?, table.layout().reader(new)?);
            for &(column, unique) in &self.indexed {
                if table.field(&mut old, column)? != table.field(&mut new, column)? {
                    if unique {
                        return Ok(Changes::Key);
                    }
                    changes = Changes::Indexed;
                }
            }
        }
        Ok(changes)
    }
}
