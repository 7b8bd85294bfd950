//! One session's side of the lock manager: sleeping in a queue, and letting go.

use std::cell::{Cell, RefCell};
use std::time::{Duration, UNIX_EPOCH};

use cohort_txn::{Csn, Error, Interrupts, ProcId, Result};

use crate::mode::{Key, Modes};
use crate::objects::HeldObjects;
use crate::queues::{State, Wait};
use crate::{LockMode, LockTag, Locks, RowId};

/// Says which savepoints a lock was taken under. It grows with each savepoint of a transaction, and
/// rolling back to one releases the locks of its epoch and later ones.
pub type Epoch = u32;

/// How many holds are removed in one acquisition of the latch.
const RELEASE_BATCH: usize = 1024;

pub struct Locker {
    pub(crate) locks: &'static Locks,
    pub(crate) proc: ProcId,
    pub(crate) epoch: Cell<Epoch>,
    pub(crate) objects: RefCell<HeldObjects>,
    /// The latest epoch in which this transaction locked a row.
    pub(crate) row_epoch: Cell<Option<Epoch>>,
    pub(crate) is_in_row_queue: Cell<bool>,
}

impl Locker {
    pub fn new(locks: &'static Locks, proc: ProcId) -> Self {
        let (epoch, objects, row_epoch, is_in_row_queue) = Default::default();
        Self { locks, proc, epoch, objects, row_epoch, is_in_row_queue }
    }

    pub fn set_epoch(&self, epoch: Epoch) {
        self.epoch.set(epoch);
    }

    /// Sleeps in the queue that the session has joined, until it is told to try again. After an
    /// error it is in no queue.
    pub fn sleep(&self, interrupts: &Interrupts) -> Result<()> {
        let limits = interrupts.limits.get();
        let start = cohort_shmem::host::now();
        let give_up = limits.lock_timeout.map(|timeout| start + timeout);
        // A cycle can also close later, when a queue moves on, so the search is repeated.
        let mut search_after = limits.deadlock_timeout;
        let (mut outcome, mut is_logged) = (Ok(()), false);
        loop {
            let mut manager = self.locks.manager();
            let entry = &mut manager.queues.waits[self.proc.index()];
            if entry.since == 0 {
                entry.since = UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
            }
            let wait = *entry;
            if outcome.is_ok() {
                if wait.state != State::Asleep {
                    drop(manager);
                    if is_logged {
                        self.log_wait("stopped waiting for", &wait, cohort_shmem::host::now() - start);
                    }
                    return Ok(());
                }
                let now = cohort_shmem::host::now();
                if give_up.is_some_and(|give_up| now >= give_up) {
                    outcome = Err(Error::LockTimeout);
                } else if now >= start + search_after {
                    search_after = 2 * (now - start);
                    outcome = manager.resolve_deadlock(self.proc);
                }
            }
            if outcome.is_err() {
                if let Some(key) = manager.leave_queue(self.proc) {
                    manager.advance_queue(key);
                }
                self.is_in_row_queue.set(false);
                return outcome;
            }
            drop(manager);
            if limits.logs_lock_waits && !is_logged && search_after != limits.deadlock_timeout {
                is_logged = true;
                self.log_wait("still waiting for", &wait, cohort_shmem::host::now() - start);
            }
            let until = [give_up, Some(start + search_after)].into_iter().flatten().min();
            outcome = interrupts.park(wait.name(), until);
        }
    }

    #[cold]
    fn log_wait(&self, news: &str, wait: &Wait, time: Duration) {
        let procs = &self.locks.transactions.procs;
        let (pid, mode, ms) = (procs.pid(self.proc), wait.mode.name(), time.as_secs_f64() * 1e3);
        let blockers: Vec<_> = self.locks.blockers(self.proc).into_iter().map(|it| procs.pid(it)).collect();
        tracing::info!(pid, ?blockers, "process {pid} {news} {mode} on {} after {ms:.3} ms", wait.key);
    }

    /// Waits for the transactions that now hold `tag` in conflict with `mode`, without standing in
    /// the way of later ones.
    pub fn outwait(&self, tag: LockTag, mode: LockMode, interrupts: &Interrupts) -> Result<()> {
        let (me, key, mode) = (self.proc, Key::from(tag), Modes::from(mode));
        let ended = |proc: ProcId| self.locks.ended[proc.index()].load();
        // The second round is for those that were prepared meanwhile.
        for only_prepared in [false, true] {
            let manager = self.locks.manager();
            let counts: Vec<_> = self.locks.transactions.procs.ids().map(ended).collect();
            let holders = manager
                .holders_against(key, me, mode)
                .filter(|proc| !only_prepared || manager.prepared[proc.index()] != 0);
            let holders: Vec<_> =
                holders.filter_map(|proc| Some((proc, *counts.get(proc.index())?))).collect();
            drop(manager);
            for (holder, count) in holders {
                while ended(holder) == count {
                    // It waits in a queue of its own, on a row of no table.
                    let key = Key::row(RowId { page: me.0.into(), slot: 0 });
                    let mut manager = self.locks.manager();
                    let wait = &mut manager.queues.waits[me.index()];
                    (wait.key, wait.version, wait.mode, wait.state) = (key, key, mode, State::Asleep);
                    manager.queues.insert(me);
                    manager.watch(me, holder);
                    drop(manager);
                    if ended(holder) == count {
                        self.sleep(interrupts)?;
                    }
                    self.locks.manager().leave_queue(me);
                }
            }
        }
        Ok(())
    }

    /// Releases the transaction's locks from `epoch` on, and wakes those who wait for its rows. Its
    /// writes of that time must already be committed, aborted or undone. `needs` is what the
    /// transaction has seen or committed.
    pub fn release(&self, epoch: Epoch, needs: Csn) {
        self.leave_row_queue(None);
        let ended = &self.locks.ended[self.proc.index()];
        let is_whole_transaction = epoch == 0;
        ended.store_release(ended.load().wrapping_add(is_whole_transaction.into()));
        if self.row_epoch.get().is_some_and(|latest| latest >= epoch) {
            while !self.locks.manager().holds.remove_listed(self.proc, epoch, needs.0, RELEASE_BATCH) {}
            self.row_epoch.set(epoch.checked_sub(1));
        }
        self.release_objects(epoch);
        self.wake_watchers();
    }

    /// Has everybody who waits for one of this transaction's rows look again.
    #[inline]
    pub fn wake_watchers(&self) {
        if self.locks.is_watched[self.proc.index()].load() != 0 {
            self.locks.manager().wake_watchers(self.proc);
        }
    }
}
