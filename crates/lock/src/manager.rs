//! The lock manager's shared state, and the rules for who is woken when it changes.

use std::ops::{Deref, DerefMut};

use cohort_shmem::atomic::AtomicU32;
use cohort_shmem::{Exclusive, Latched, Padded, Segment, latches};
use cohort_txn::{ProcId, Transactions};

use crate::fast_path::FastPath;
use crate::holds::{Buckets, Holds};
use crate::mode::{Class, Key, Modes};
use crate::queues::{Queues, State};

pub(crate) struct Tables {
    pub holds: Holds,
    pub queues: Queues,
    /// For each slot, the XID of the prepared transaction that has it, or 0.
    pub prepared: &'static mut [u64],
}

pub struct Locks {
    pub(crate) transactions: &'static Transactions,
    pub(crate) fast_path: FastPath,
    pub(crate) buckets: Buckets,
    /// Per slot: set when somebody starts to watch it, so that a release with no watchers can skip
    /// the latch.
    pub(crate) is_watched: &'static [Padded<AtomicU32>],
    /// Per slot: how many of its transactions have ended.
    pub(crate) ended: &'static [Padded<AtomicU32>],
    tables: Latched<Tables, latches::LockManager>,
}

/// The lock manager with its latch held.
pub(crate) struct Manager<'a> {
    pub locks: &'a Locks,
    tables: Exclusive<'a, Tables>,
    // Dropped after the latch, because a wake-up can be a system call.
    to_wake: ToWake<'a>,
}

struct ToWake<'a>(&'a Transactions, Vec<ProcId>);

impl Drop for ToWake<'_> {
    fn drop(&mut self) {
        self.1.iter().for_each(|&proc| self.0.procs.wake(proc));
    }
}

impl Deref for Manager<'_> {
    type Target = Tables;

    fn deref(&self) -> &Tables {
        &self.tables
    }
}

impl DerefMut for Manager<'_> {
    fn deref_mut(&mut self) -> &mut Tables {
        &mut self.tables
    }
}

impl Locks {
    pub fn new(segment: &mut Segment, transactions: &'static Transactions) -> Self {
        let procs = transactions.procs.capacity();
        let tables = Tables {
            holds: Holds::new(segment, procs),
            queues: Queues::new(segment, procs),
            prepared: segment.exclusive_slice(procs),
        };
        Self {
            transactions,
            fast_path: FastPath::new(segment, procs),
            buckets: tables.holds.buckets,
            ended: segment.shared_slice(procs),
            is_watched: segment.shared_slice(procs),
            tables: Latched::new(segment, tables),
        }
    }

    pub(crate) fn manager(&self) -> Manager<'_> {
        Manager {
            locks: self,
            tables: self.tables.exclusive(),
            to_wake: ToWake(self.transactions, Vec::new()),
        }
    }
}

impl Manager<'_> {
    pub fn wake(&mut self, proc: ProcId) {
        self.queues.stop_watching(proc);
        self.queues.waits[proc.index()].state = State::Woken;
        self.to_wake.1.push(proc);
    }

    pub fn watch(&mut self, watcher: ProcId, target: ProcId) {
        self.queues.watch(watcher, target);
        self.locks.is_watched[target.index()].store(1);
    }

    pub fn wake_watchers(&mut self, target: ProcId) {
        self.locks.is_watched[target.index()].store_release(0);
        while let Some(watcher) = self.queues.first_watcher(target) {
            self.wake(watcher);
        }
    }

    /// Takes `proc` out of its queue, if it is in one.
    pub fn leave_queue(&mut self, proc: ProcId) -> Option<Key> {
        let wait = &mut self.queues.waits[proc.index()];
        let key = wait.key;
        (std::mem::replace(&mut wait.state, State::Idle) != State::Idle).then(|| {
            self.queues.stop_watching(proc);
            self.queues.remove(proc);
            key
        })
    }

    /// The sleepers of a queue that neither watch a transaction nor have a conflicting waiter ahead.
    pub fn front(&self, key: Key) -> Vec<(ProcId, Modes)> {
        let mut ahead = Modes::default();
        let mut front = Vec::new();
        for (proc, wait) in self.queues.queue(key) {
            if wait.state == State::Asleep && wait.watches.get().is_none() && !ahead.conflict_with(wait.mode)
            {
                front.push((proc, wait.mode));
            }
            ahead |= wait.mode;
        }
        front
    }

    /// Wakes the waiters of a queue that may now get on.
    pub fn advance_queue(&mut self, key: Key) {
        for (proc, mode) in self.front(key) {
            if key.class == Class::Row || self.holders_against(key, proc, mode).next().is_none() {
                self.wake(proc);
            }
        }
    }
}
