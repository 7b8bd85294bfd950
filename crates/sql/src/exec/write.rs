//! INSERT, UPDATE and DELETE.

use cohort_storage::{Outcome, Row, RowBuf, Tid};
use cohort_wire::Result;

use super::lock::StoredRow;
use super::{Consumer, Executor, Flow};
use crate::engine_error::OrSql;
use crate::plan::{Action, Change, Expr, Insert, Slot};

impl<'a> Executor<'a> {
    pub(super) fn insert(&mut self, insert: &Insert, out: &mut Consumer<'_, 'a>) -> Flow {
        let (session, relation) = (self.session, &insert.relation);
        let mut batch = insert.batched.then(|| insert.writer.batch());
        let mut found = RowBuf::default();
        self.run(&insert.input, &mut |executor| {
            executor.assign(relation.first, &insert.values)?;
            insert.writer.generate(session, &mut executor.frame[relation.first..relation.ctid()])?;
            if let Some(conflict) = &insert.conflict {
                return if executor.upsert(insert, conflict, &mut found)? { out(executor) } else { Ok(()) };
            }
            let row = &executor.frame[relation.first..relation.ctid()];
            if let Some(batch) = &mut batch {
                batch.push(session, row)?;
            } else {
                let tid = insert.writer.insert(session, row)?;
                executor.describe_new_row(relation.ctid(), tid)?;
            }
            out(executor)
        })?;
        Ok(batch.map_or(Ok(()), |mut batch| batch.finish(session))?)
    }

    /// Updates or deletes the row that the scan of the target has come to.
    pub(super) fn change(&mut self, change: &Change, out: &mut Consumer<'_, 'a>) -> Flow {
        let scanned = std::mem::take(self.target);
        let outcome = self.apply(change, scanned.row());
        *self.target = scanned;
        match outcome? {
            Outcome::Done(()) => out(self),
            Outcome::Gone | Outcome::Busy => Ok(()),
            Outcome::Newer => {
                self.preserving(&std::iter::once(&change.reload), &change.recheck, |executor| {
                    executor.change_newer(change, out)
                })
            }
        }
    }

    /// Follows a row from version to version, until one is changed or no longer qualifies.
    fn change_newer(&mut self, change: &Change, out: &mut Consumer<'_, 'a>) -> Flow {
        let mut current = StoredRow::with_buffer(self.spare.pop().unwrap_or_default());
        let outcome = loop {
            current.set(&self.newer.row());
            self.decode(&change.relation, &change.reload.columns, &current.row())?;
            if !self.recheck(&change.recheck)? {
                break Outcome::Gone;
            }
            match self.apply(change, current.row())? {
                Outcome::Newer => self.tick()?,
                outcome => break outcome,
            }
        };
        self.spare.push(current.into_buffer());
        if matches!(outcome, Outcome::Done(())) { out(self) } else { Ok(()) }
    }

    #[inline]
    fn apply(&mut self, change: &Change, old: Row<'_>) -> Result<Outcome<()>> {
        let (session, snapshot) = (self.session, self.snapshot());
        match &change.action {
            Action::Delete(writer) => writer.delete(session, snapshot, old, self.newer),
            Action::Update { updater, values, first, system } => {
                self.assign(*first, values)?;
                let values = &self.frame[*first..][..values.len()];
                updater
                    .update(session, snapshot, old, values, self.newer)?
                    .and_then(|tid| system.map_or(Ok(()), |ctid| self.describe_new_row(ctid, tid)))
            }
        }
    }

    /// Evaluates expressions into consecutive slots.
    #[inline]
    fn assign(&mut self, first: Slot, values: &[Expr]) -> Result<()> {
        for (slot, value) in (first..).zip(values) {
            self.frame[slot] = self.eval(value)?;
        }
        Ok(())
    }

    pub(super) fn describe_new_row(&mut self, ctid: Slot, tid: Tid) -> Result<()> {
        self.set_system_columns(ctid, tid, self.session.txn.xid().sql()?, 0);
        Ok(())
    }
}
