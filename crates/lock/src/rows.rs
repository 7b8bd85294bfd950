//! Row locks, and the queue at a contended row.
//!
//! An UPDATE or DELETE locks a row just by being its `xmax`. Only `SELECT ... FOR` and foreign keys
//! leave holds here. Everything in this file is called with the row's page latched exclusively,
//! which is what makes "look, then take or queue" one step.
//!
//! Only the front of a queue watches the transaction in its way. The rest sleep on, and the queue
//! follows its front from version to version:
//!
//! ```text
//! A updates v1 to v2      queue at v1:  B (watches A), C, D
//! A commits               B alone wakes, and updates v2 to v3
//!                         queue at v2:  C (watches B), D        neither was woken
//! ```
//!
//! So each commit wakes one waiter, however long the queue. As in PostgreSQL, a newcomer that no
//! holder stands in the way of does not queue.

use cohort_shmem::counters::Stat;
use cohort_txn::{Csn, Error, ProcId, Result, Xid};
use cohort_wal::Lsn;

use crate::mode::{Key, Modes};
use crate::queues::State;
use crate::{Locker, RowId, RowMode};

/// What the explicit locks on a row version mean for one session.
#[derive(Clone, Copy, Default)]
pub struct RowStatus {
    pub is_blocked: bool,
    pub is_held_by_me: bool,
    /// Whoever takes the row next depends on the commits up to here.
    pub released_at: Csn,
}

/// A row that a session must wait for.
#[derive(Clone, Copy)]
pub struct RowClaim {
    /// The newest committed version.
    pub row: RowId,
    /// The version at which it is blocked: `row`, or a later one that is not committed yet.
    pub version: RowId,
    pub mode: RowMode,
    /// The running transaction that wrote `version`, if that is in the way.
    pub writer: Option<(ProcId, Xid)>,
    pub is_upgrade: bool,
}

impl Locker {
    #[inline]
    pub fn row_status(&self, row: RowId, mode: RowMode) -> RowStatus {
        let bucket = self.locks.buckets.of(Key::page(row.page));
        let mut status = RowStatus::default();
        if !bucket.is_empty() {
            for hold in self.locks.manager().holds.on_row(row) {
                status.is_held_by_me |= hold.owner == self.proc;
                status.is_blocked |= hold.owner != self.proc && hold.mode.conflict_with(mode.into());
            }
        }
        status.released_at = Lsn(bucket.released_at.load());
        status
    }

    /// The caller has found that nothing is in the way.
    pub fn lock_row(&self, row: RowId, mode: RowMode) -> Result<()> {
        let (page, mode) = (Key::page(row.page), Modes::from(mode));
        let mut manager = self.locks.manager();
        if !manager.holds.on_row(row).any(|hold| hold.owner == self.proc && hold.mode.0 >= mode.0) {
            self.row_epoch.set(self.row_epoch.get().max(Some(self.epoch.get())));
            manager.holds.listed_mut(page, self.proc, mode, self.epoch.get())?.set(row.slot, true);
        }
        Ok(())
    }

    /// Prepares a slot for a new version: it loses the locks of whatever it held before, and gains
    /// those of the version that it replaces.
    #[inline]
    pub fn start_version(&self, new: RowId, replaces: Option<RowId>) -> Result<()> {
        let has_locks = |row: &RowId| !self.locks.buckets.of(Key::page(row.page)).is_empty();
        let replaces = replaces.filter(has_locks);
        if replaces.is_none() && !has_locks(&new) {
            return Ok(());
        }
        let mut manager = self.locks.manager();
        for hold in manager.holds.on_row(new) {
            manager.log_if_prepared(hold.owner, new, Modes::default());
        }
        manager.holds.for_each_on(Key::page(new.page), |hold| hold.slots.set(new.slot, false));
        let Some(old) = replaces else { return Ok(()) };
        let carried: Vec<_> = manager.holds.on_row(old).copied().collect();
        if !manager.holds.has_room_for(carried.len()) {
            return Err(Error::OutOfSharedMemory("locks"));
        }
        for hold in carried {
            manager.log_if_prepared(hold.owner, new, hold.mode);
            manager
                .holds
                .listed_mut(Key::page(new.page), hold.owner, hold.mode, hold.epoch)?
                .set(new.slot, true);
        }
        Ok(())
    }

    /// Joins the row's queue, or keeps the place that the session has. Then unlatch the page and
    /// [`Self::sleep`].
    pub fn join_row_queue(&self, claim: RowClaim) {
        let (me, key, mode) = (self.proc, Key::row(claim.row), Modes::from(claim.mode));
        let mut manager = self.locks.manager();
        if self.is_in_row_queue.replace(true) {
            let previous = manager.queues.waits[me.index()].key;
            manager.queues.merge(previous, key);
        } else {
            Stat::RowLockWaits.add(1);
            let ticket = manager.queues.new_ticket();
            let wait = &mut manager.queues.waits[me.index()];
            (wait.key, wait.ticket) = (key, if claim.is_upgrade { -ticket } else { ticket });
            manager.queues.insert(me);
        }
        let wait = &mut manager.queues.waits[me.index()];
        (wait.version, wait.mode, wait.is_upgrade, wait.state) =
            (Key::row(claim.version), mode, claim.is_upgrade, State::Asleep);

        let mut ahead = manager.queues.queue(key).take_while(|(proc, _)| *proc != me);
        if !claim.is_upgrade && ahead.any(|(_, other)| other.mode.conflict_with(mode)) {
            return;
        }
        drop(ahead);
        if let Some((writer, xid)) = claim.writer {
            // Watch, then look: the writer clears its XID, then looks for watchers.
            manager.watch(me, writer);
            if self.locks.transactions.procs.xid(writer) == xid {
                return;
            }
            manager.queues.stop_watching(me);
        } else if let Some(holder) = { manager.holders_against(Key::row(claim.version), me, mode).next() } {
            return manager.watch(me, holder);
        }
        manager.queues.waits[me.index()].state = State::Woken;
    }

    pub fn is_in_row_queue(&self) -> bool {
        self.is_in_row_queue.get()
    }

    /// Leaves the queue, if the session is in one, and hands it the version that it has `taken`.
    #[inline]
    pub fn leave_row_queue(&self, taken: Option<RowId>) {
        if !self.is_in_row_queue.replace(false) {
            return;
        }
        let mut manager = self.locks.manager();
        let mine = manager.queues.waits[self.proc.index()].mode;
        let Some(key) = manager.leave_queue(self.proc) else { return };
        let Some(taken) = taken.map(Key::row) else { return manager.advance_queue(key) };
        manager.queues.merge(key, taken);
        for (proc, mode) in manager.front(taken) {
            if mine.conflict_with(mode) {
                manager.queues.waits[proc.index()].version = taken;
                manager.watch(proc, self.proc);
            } else {
                manager.wake(proc);
            }
        }
    }
}
