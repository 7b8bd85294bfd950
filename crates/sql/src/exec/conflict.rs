//! INSERT ... ON CONFLICT.
//!
//! The row in the way is the *live* one, which at READ COMMITTED may be newer than the snapshot. If it
//! changes again before it is locked, its key may have changed too, so the insertion starts over.

use cohort_storage::{Age, Isolation, Outcome, Row, RowBuf, RowMode, WaitPolicy};
use cohort_types::Value;
use cohort_wire::{Result, error};

use super::Executor;
use crate::bind::{ConflictUpdate, Relation};
use crate::engine_error::OrSql;
use crate::plan::{Conflict, Insert};
use crate::table::Updater;

impl Executor<'_> {
    /// Stores the row that is in the relation's slots. Says whether a row was inserted or updated.
    pub(super) fn upsert(
        &mut self,
        insert: &Insert,
        conflict: &Conflict,
        found: &mut RowBuf,
    ) -> Result<bool> {
        let (session, snapshot, relation) = (self.session, self.snapshot(), &insert.relation);
        loop {
            let row = &self.frame[relation.first..relation.ctid()];
            if let Some(tid) =
                insert.writer.insert_unless_conflict(session, row, &conflict.arbiters, found)?
            {
                self.frame[conflict.existing.slots()].fill(Value::Null);
                return self.describe_new_row(relation.ctid(), tid).map(|()| true);
            }
            let age = snapshot.age_of(&session.txn, found).sql()?;
            if age == Age::TooNew && session.txn.isolation() != Isolation::ReadCommitted {
                return Err(cohort_storage::Error::ConcurrentUpdate).sql();
            }
            let Some((update, updater)) = &conflict.update else { return Ok(false) };
            if age == Age::ThisCommand {
                return Err(error!(CARDINALITY_VIOLATION, "ON CONFLICT DO UPDATE command cannot affect row a second time")
                    .with_hint("Ensure that no rows proposed for insertion within the same command have duplicate constrained values."));
            }
            if let Some(is_updated) =
                self.update_existing(relation, conflict, update, updater, found.row())?
            {
                return Ok(is_updated);
            }
            self.tick()?;
        }
    }

    /// `None` if the row is no longer the live one.
    fn update_existing(
        &mut self,
        result: &Relation,
        conflict: &Conflict,
        update: &ConflictUpdate,
        updater: &Updater,
        old: Row<'_>,
    ) -> Result<Option<bool>> {
        let (session, snapshot, mode) = (self.session, self.snapshot(), updater.row_mode());
        // An update that is sure to happen, and leaves the keys alone, is all the lock that is needed.
        if !update.filter.is_empty() || mode == RowMode::Update {
            let locked =
                result.table.heap().lock(&session.txn, snapshot, old.tid, mode, WaitPolicy::Wait, self.newer);
            if locked.sql()? != Outcome::Done(()) {
                return Ok(None);
            }
        }
        self.decode(&conflict.existing, &conflict.read, &old)?;
        if !self.all_hold(&update.filter)? {
            return Ok(Some(false));
        }
        let base = self.push_values(&update.values)?;
        let Outcome::Done(tid) = updater.update(session, snapshot, old, &self.stack[base..], self.newer)?
        else {
            self.stack.truncate(base);
            return Ok(None);
        };
        for (column, value) in update.columns.iter().zip(self.stack.drain(base..)) {
            self.frame[result.first + column] = value;
        }
        for column in &conflict.kept {
            self.frame[result.first + column] = self.frame[conflict.existing.first + column].clone();
        }
        // Clients tell an update from an insertion by `RETURNING xmax = 0`.
        let xid = session.txn.xid().sql()?;
        self.set_system_columns(result.ctid(), tid, xid, xid);
        Ok(Some(true))
    }
}
