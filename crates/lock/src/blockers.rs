//! The waits-for graph. It is never stored: a waiter's edges are read off the holds and queues.

use cohort_txn::ProcId;

use crate::Locks;
use crate::manager::Manager;
use crate::mode::{Class, Key, Modes};
use crate::objects::strong_table;
use crate::queues::State;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Edge {
    /// The other session holds something in the way.
    Holder,
    /// It is merely ahead in the queue, which another order would cure.
    Queue,
}

impl Manager<'_> {
    /// The sessions other than `me` that hold `key`, a row or an object, in conflict with `mode`.
    pub fn holders_against(&self, key: Key, me: ProcId, mode: Modes) -> impl Iterator<Item = ProcId> {
        let is_row = key.class == Class::Row;
        let holds = self.holds.on(if is_row { Key::page(key.id) } else { key });
        let holds = holds.filter(move |hold| {
            hold.mode.conflict_with(mode) && (!is_row || hold.slots.contains(key.detail as u8))
        });
        let weak = strong_table(key, mode).into_iter().flat_map(move |table| {
            let everybody = self.locks.transactions.procs.ids();
            everybody.filter(move |&proc| self.locks.fast_path.modes(proc, table).conflict_with(mode))
        });
        holds.map(|hold| hold.owner).chain(weak).filter(move |&proc| proc != me)
    }

    /// Whom `waiter` waits for. With `skip_equals`, a waiter ahead that wants the same mode gives
    /// way to what it waits for: any cycle through it has a shortcut past it.
    pub fn blockers(&self, waiter: ProcId, skip_equals: bool) -> Vec<(ProcId, Edge)> {
        let wait = &self.queues.waits[waiter.index()];
        if wait.state != State::Asleep {
            return Vec::new();
        }
        let holders = self.holders_against(wait.version, waiter, wait.mode).chain(wait.watches.get());
        let mut blockers: Vec<_> = holders.map(|proc| (proc, Edge::Holder)).collect();
        let ahead = self.queues.queue(wait.key).take_while(|(proc, _)| *proc != waiter && !wait.is_upgrade);
        for (proc, other) in ahead.filter(|(_, other)| other.mode.conflict_with(wait.mode)) {
            if skip_equals && other.mode == wait.mode && !other.is_upgrade {
                blockers.extend(
                    other.watches.get().filter(|&proc| proc != waiter).map(|proc| (proc, Edge::Holder)),
                );
            } else {
                blockers.push((proc, Edge::Queue));
            }
        }
        blockers
    }
}

impl Locks {
    /// The sessions that `waiter` waits for.
    pub fn blockers(&self, waiter: ProcId) -> Vec<ProcId> {
        let manager = self.manager();
        let wait = &manager.queues.waits[waiter.index()];
        // While somebody ahead is taking its turn at a row, what this waiter will wait for is open.
        let mut ahead = manager.queues.queue(wait.key).take_while(|(proc, _)| *proc != waiter);
        if wait.key.class == Class::Row
            && wait.watches.get().is_none()
            && ahead.any(|(_, other)| other.state == State::Woken)
        {
            return Vec::new();
        }
        let mut blockers: Vec<_> =
            manager.blockers(waiter, false).into_iter().map(|(proc, _)| proc).collect();
        blockers.sort_unstable();
        blockers.dedup();
        blockers
    }
}
