//! Row locks, and the READ COMMITTED recheck that UPDATE and DELETE share with them.
//!
//! A scan finds the version of a row that its snapshot sees. By the time the row is locked, another
//! transaction may have committed a newer one, and that is what the statement must act on:
//!
//! ```text
//! A: UPDATE t SET n = n + 1 WHERE n < 10       scans n = 5, waits for B
//! B: UPDATE t SET n = 9; COMMIT
//! A:                                           loads n = 9 into the frame, rechecks 9 < 10, stores 10
//! ```
//!
//! The rest of the frame still holds the rows that this one was joined to, so the join's conditions can
//! be rechecked just as well. Afterwards the scanned version is put back, because the join goes on from it.

use cohort_storage::{Outcome, Row, RowMode, Tid, WaitPolicy};
use cohort_syntax::ast::{LockStrength, LockWait};
use cohort_wire::{Result, error};

use super::{Consumer, Executor, Flow};
use crate::bind::{Relation, RowLock};
use crate::engine_error::OrSql;
use crate::plan::{Lock, Recheck, Reload, Slot};

/// A copy of a row that outlives the scan's hold on it.
#[derive(Default)]
pub struct StoredRow {
    tid: (u32, u16),
    xmin: u64,
    xmax: u64,
    data: Vec<u8>,
}

impl StoredRow {
    pub fn with_buffer(data: Vec<u8>) -> Self {
        Self { data, ..Self::default() }
    }

    pub fn into_buffer(self) -> Vec<u8> {
        self.data
    }

    #[inline]
    pub fn set(&mut self, row: &Row<'_>) {
        (self.tid, self.xmin, self.xmax) = ((row.tid.page, row.tid.slot), row.xmin, row.xmax);
        row.data.clone_into(&mut self.data);
    }

    #[inline]
    pub fn row(&self) -> Row<'_> {
        Row {
            tid: Tid { page: self.tid.0, slot: self.tid.1 },
            xmin: self.xmin,
            xmax: self.xmax,
            data: &self.data,
        }
    }
}

/// The slots that a recheck may overwrite.
fn rechecked_slots<'p>(
    reloaded: impl Iterator<Item = &'p Slot>,
    steps: &'p [Recheck],
) -> impl Iterator<Item = Slot> {
    let written = steps.iter().flat_map(|step| match step {
        Recheck::Require(_) => &[],
        Recheck::Pad { slots, .. } => &slots[..],
        Recheck::Compute(slot, _) => std::slice::from_ref(slot),
    });
    reloaded.chain(written).copied()
}

impl<'a> Executor<'a> {
    /// Locks the rows that make up the current one, and passes it on if it still qualifies.
    pub(super) fn lock(&mut self, lock: &Lock, out: &mut Consumer<'_, 'a>) -> Flow {
        for (at, (row, _)) in lock.locks.iter().enumerate() {
            match self.lock_row(row)? {
                Outcome::Done(()) => {}
                Outcome::Gone | Outcome::Busy => return Ok(()),
                Outcome::Newer => {
                    let reloads = lock.locks.iter().map(|(_, reload)| reload);
                    return self
                        .preserving(&reloads, &lock.recheck, |executor| executor.lock_newer(lock, at, out));
                }
            }
        }
        out(self)
    }

    /// Goes on from the lock at `first`, which has found a newer version.
    fn lock_newer(&mut self, lock: &Lock, first: usize, out: &mut Consumer<'_, 'a>) -> Flow {
        for (at, (row, reload)) in lock.locks.iter().enumerate().skip(first) {
            match if at == first { Outcome::Newer } else { self.lock_row(row)? } {
                Outcome::Done(()) => {}
                Outcome::Gone | Outcome::Busy => return Ok(()),
                Outcome::Newer => self.load_newer(&row.relation, reload)?,
            }
        }
        if self.recheck(&lock.recheck)? { out(self) } else { Ok(()) }
    }

    fn lock_row(&mut self, lock: &RowLock) -> Result<Outcome<()>> {
        let mode = match lock.strength {
            LockStrength::KeyShare => RowMode::KeyShare,
            LockStrength::Share => RowMode::Share,
            LockStrength::NoKeyUpdate => RowMode::NoKeyUpdate,
            LockStrength::Update => RowMode::Update,
        };
        let policy = if lock.wait == LockWait::Block { WaitPolicy::Wait } else { WaitPolicy::GiveUp };
        let (table, tid) = (&lock.relation.table, self.tid(&lock.relation));
        match table.heap().lock(&self.session.txn, self.snapshot(), tid, mode, policy, self.newer).sql()? {
            Outcome::Busy if lock.wait == LockWait::NoWait => {
                Err(error!(LOCK_NOT_AVAILABLE, "could not obtain lock on row in relation \"{}\"", table.name))
            }
            outcome => Ok(outcome),
        }
    }

    /// Runs `body`, and then undoes what its reloads and rechecks did to the frame.
    pub(super) fn preserving<'p>(
        &mut self,
        reloads: &(impl Iterator<Item = &'p Reload> + Clone),
        steps: &'p [Recheck],
        body: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let slots = || rechecked_slots(reloads.clone().flat_map(|reload| &reload.slots), steps);
        let base = self.stack.len();
        self.stack.extend(slots().map(|slot| self.frame[slot].clone()));
        let flow = body(self);
        slots().zip(self.stack.drain(base..)).for_each(|(slot, value)| self.frame[slot] = value);
        flow
    }

    /// Puts the version that the engine has just handed over in the relation's slots.
    fn load_newer(&mut self, relation: &Relation, reload: &Reload) -> Result<()> {
        let newer = std::mem::take(self.newer);
        let result = self.decode(relation, &reload.columns, &newer.row());
        *self.newer = newer;
        result
    }

    pub(super) fn recheck(&mut self, steps: &[Recheck]) -> Result<bool> {
        for step in steps {
            match step {
                Recheck::Require(condition) if self.truth(condition)? == Some(true) => {}
                Recheck::Require(_) => return Ok(false),
                Recheck::Pad { conditions, .. } if self.all_hold(conditions)? => {}
                Recheck::Pad { slots, .. } => self.set_null(slots),
                Recheck::Compute(slot, value) => self.frame[*slot] = self.eval(value)?,
            }
        }
        Ok(true)
    }
}
