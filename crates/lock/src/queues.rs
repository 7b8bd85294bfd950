//! Who waits for what. A session waits for one thing at a time, so each has one [`Wait`].

use cohort_shmem::Segment;
use cohort_txn::ProcId;
use zerocopy::FromZeros;

use crate::mode::{Class, Key, Modes};

const BUCKET_BITS: u32 = 12;

/// A slot's number plus one, or 0 for none.
#[derive(Clone, Copy, Default, PartialEq, Eq, FromZeros)]
#[repr(transparent)]
pub(crate) struct Link(u32);

impl Link {
    pub fn to(proc: ProcId) -> Self {
        Self(proc.0 + 1)
    }

    pub fn get(self) -> Option<ProcId> {
        self.0.checked_sub(1).map(ProcId)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, FromZeros)]
#[repr(u8)]
pub(crate) enum State {
    /// In no queue.
    Idle = 0,
    Asleep,
    /// Told to try again. It keeps its place until it has succeeded.
    Woken,
}

#[derive(Clone, Copy, FromZeros)]
#[repr(C)]
pub(crate) struct Wait {
    /// The queue.
    pub key: Key,
    /// For a row, the version whose locks are in the way, which may be later than the queue's.
    pub version: Key,
    /// A queue is in ticket order.
    pub ticket: i64,
    /// When it went to sleep, in microseconds from 1970.
    pub since: u64,
    pub mode: Modes,
    pub state: State,
    /// For a row: it already holds a lock on it, so it waits for nobody in the queue.
    pub is_upgrade: bool,
    /// For a row: the transaction whose next release wakes this waiter.
    pub watches: Link,
    next_watcher: Link,
    first_watcher: Link,
    next: Link,
}

impl Wait {
    pub fn name(&self) -> cohort_shmem::Wait {
        use cohort_shmem::Wait as Name;
        match self.key.class {
            Class::Relation => Name::Relation,
            Class::Extension => Name::Extend,
            Class::Object | Class::Name => Name::Object,
            Class::Advisory | Class::AdvisoryPair => Name::Advisory,
            Class::Page | Class::Row if self.mode.lock_mode().is_some() => Name::VirtualXid,
            Class::Page | Class::Row => Name::Tuple,
        }
    }
}

pub(crate) struct Queues {
    pub waits: &'static mut [Wait],
    buckets: &'static mut [Link],
    tickets: &'static mut i64,
}

impl Queues {
    pub fn new(segment: &mut Segment, procs: usize) -> Self {
        Self {
            waits: segment.exclusive_slice(procs),
            buckets: segment.exclusive_slice(1 << BUCKET_BITS),
            tickets: segment.exclusive(),
        }
    }

    /// A ticket behind all so far. Its negative is ahead of all so far.
    pub fn new_ticket(&mut self) -> i64 {
        *self.tickets += 1;
        *self.tickets
    }

    fn bucket(&self, key: Key) -> impl Iterator<Item = ProcId> {
        std::iter::successors(self.buckets[key.hash(BUCKET_BITS)].get(), |proc| {
            self.waits[proc.index()].next.get()
        })
    }

    pub fn queue(&self, key: Key) -> impl Iterator<Item = (ProcId, &Wait)> {
        self.bucket(key)
            .map(|proc| (proc, &self.waits[proc.index()]))
            .filter(move |(_, wait)| wait.key == key)
    }

    fn link_after(&mut self, key: Key, before: Option<ProcId>) -> &mut Link {
        match before {
            Some(before) => &mut self.waits[before.index()].next,
            None => &mut self.buckets[key.hash(BUCKET_BITS)],
        }
    }

    /// Queues `proc` as its `Wait` says, ahead of any with an equal ticket.
    pub fn insert(&mut self, proc: ProcId) {
        self.waits[proc.index()].since = 0;
        let Wait { key, ticket, .. } = self.waits[proc.index()];
        let before = self.bucket(key).take_while(|other| self.waits[other.index()].ticket < ticket).last();
        self.waits[proc.index()].next = std::mem::replace(self.link_after(key, before), Link::to(proc));
    }

    pub fn remove(&mut self, proc: ProcId) {
        let Wait { key, next, .. } = self.waits[proc.index()];
        let before = self.bucket(key).take_while(|&other| other != proc).last();
        *self.link_after(key, before) = next;
    }

    /// Merges one queue into another, in one pass over each.
    pub fn merge(&mut self, from: Key, into: Key) {
        if from == into {
            return;
        }
        let mut moving = Vec::new();
        let mut before = None;
        while let Some(proc) = self.link_after(from, before).get() {
            if self.waits[proc.index()].key == from {
                *self.link_after(from, before) = self.waits[proc.index()].next;
                moving.push(proc);
            } else {
                before = Some(proc);
            }
        }
        before = None;
        for proc in moving {
            while let Some(next) = self.link_after(into, before).get()
                && self.waits[next.index()].ticket < self.waits[proc.index()].ticket
            {
                before = Some(next);
            }
            self.waits[proc.index()].key = into;
            self.waits[proc.index()].next = std::mem::replace(self.link_after(into, before), Link::to(proc));
            before = Some(proc);
        }
    }

    pub fn watch(&mut self, watcher: ProcId, target: ProcId) {
        let next = std::mem::replace(&mut self.waits[target.index()].first_watcher, Link::to(watcher));
        let wait = &mut self.waits[watcher.index()];
        (wait.watches, wait.next_watcher) = (Link::to(target), next);
    }

    pub fn first_watcher(&self, target: ProcId) -> Option<ProcId> {
        self.waits[target.index()].first_watcher.get()
    }

    pub fn stop_watching(&mut self, watcher: ProcId) {
        let Some(target) = std::mem::take(&mut self.waits[watcher.index()].watches).get() else { return };
        let watchers = std::iter::successors(self.first_watcher(target), |proc| {
            self.waits[proc.index()].next_watcher.get()
        });
        let next = self.waits[watcher.index()].next_watcher;
        match watchers.take_while(|&other| other != watcher).last() {
            Some(before) => self.waits[before.index()].next_watcher = next,
            None => self.waits[target.index()].first_watcher = next,
        }
    }
}
