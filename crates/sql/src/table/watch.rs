//! Noticing the writes that a foreign key must hear of, and queueing their keys.

use std::rc::Rc;

use cohort_types::Value;
use cohort_types::row::Layout;
use cohort_wire::Result;

use super::Decoder;
use super::pending::{Event, Kind};
use super::scratch::Work;
use crate::catalog::{Action, ForeignKey, Table, Timing};
use crate::session::Session;

/// One end of a foreign key.
pub(super) struct Watch {
    key: Rc<ForeignKey>,
    table: Rc<Table>,
    pub columns: Box<[usize]>,
    decoder: Decoder,
    /// Of an event with one key, and of one with two. The second can read both.
    single: Layout,
    double: Layout,
}

impl Watch {
    pub fn new(key: &Rc<ForeignKey>, table: &Rc<Table>, columns: &[usize]) -> Self {
        let types = || columns.iter().map(|&column| table.columns[column].ty);
        Self {
            key: Rc::clone(key),
            table: Rc::clone(table),
            columns: columns.into(),
            decoder: Decoder::new(table, columns.iter().copied().zip(0..)),
            single: Layout::new(types()),
            double: Layout::new(types().chain(types())),
        }
    }

    /// Puts the row's key at the start of `values`.
    #[inline]
    pub fn key_of<'v>(
        &self,
        session: &Session,
        row: &[u8],
        values: &'v mut Vec<Value>,
    ) -> Result<&'v [Value]> {
        values.resize(values.len().max(2 * self.columns.len()), Value::Null);
        self.decoder.decode(&session.txn, row, values)?;
        Ok(&values[..self.columns.len()])
    }

    /// Replaces `values` with the key of an event, and then the new key if it has one.
    #[inline]
    pub fn read(&self, event: Event<'_>, values: &mut Vec<Value>) -> Result<()> {
        let mut reader = self.double.reader(event.key)?;
        values.clear();
        for column in 0..reader.column_count() {
            values.push(reader.value(column, |_| Ok(Vec::new()))?);
        }
        Ok(())
    }

    pub fn differs(&self, old: &[u8], new: &[u8]) -> Result<bool> {
        let (mut old, mut new) = (self.table.layout().reader(old)?, self.table.layout().reader(new)?);
        for &column in &self.columns {
            if self.table.field(&mut old, column)? != self.table.field(&mut new, column)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A child has been inserted, or given a new key.
    #[inline]
    pub fn child_written(&self, session: &Session, row: &[u8], work: &mut Work) -> Result<()> {
        let values = self.key_of(session, row, &mut work.values)?;
        if is_exempt(&self.key, values) || session.settings.hot.borrow().is_replica {
            return Ok(());
        }
        work.key.clear();
        self.single.write(&mut work.key, values)?;
        session
            .pending
            .push(Event { kind: Kind::Child, constraint: self.key.oid, key: &work.key }, self.key.timing)
    }

    /// A parent has been deleted, or given the key of `new`.
    pub fn parent_ended(
        &self,
        session: &Session,
        old: &[u8],
        new: Option<&[u8]>,
        work: &mut Work,
    ) -> Result<()> {
        if self.key_of(session, old, &mut work.values)?.iter().any(Value::is_null)
            || session.settings.hot.borrow().is_replica
        {
            return Ok(());
        }
        let width = self.columns.len();
        work.key.clear();
        let (kind, action) = if let Some(new) = new {
            self.decoder.decode(&session.txn, new, &mut work.values[width..])?;
            self.double.write(&mut work.key, &work.values[..2 * width])?;
            (Kind::ParentUpdated, self.key.on_update)
        } else {
            self.single.write(&mut work.key, &work.values[..width])?;
            (Kind::ParentDeleted, self.key.on_delete)
        };
        let timing = if action == Action::Check { self.key.timing } else { Timing::NotDeferrable };
        session.pending.push(Event { kind, constraint: self.key.oid, key: &work.key }, timing)
    }
}

/// Whether a child with these values needs no parent.
#[inline]
pub(super) fn is_exempt(key: &ForeignKey, values: &[Value]) -> bool {
    if key.match_full { values.iter().all(Value::is_null) } else { values.iter().any(Value::is_null) }
}
