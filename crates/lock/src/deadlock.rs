//! Finding and breaking cycles in the waits-for graph.
//!
//! A session that has waited for `deadlock_timeout` looks for a path back to itself. Some cycles
//! exist only because of the order of a queue:
//!
//! ```text
//! A holds t1 (shared)    B wants t1 (exclusive)    C wants t1 (shared), behind B
//! C holds t2             A wants t2
//!
//! A ──holder──▶ C ──queue──▶ B ──holder──▶ A
//! ```
//!
//! Moving C to the front lets it in beside A, and nobody has to fail. Only a cycle that no such
//! move breaks is a deadlock, and the session that found it is the one that gives up.

use std::collections::hash_map::Entry;
use std::fmt::Write;

use cohort_txn::{Error, ProcId, Result};
use rustc_hash::FxHashMap;

use crate::blockers::Edge;
use crate::manager::Manager;

impl Manager<'_> {
    /// A cycle from `start` on, as each waiter with the kind of its edge to the next.
    fn find_cycle(&self, start: ProcId, follow: impl Fn(Edge) -> bool) -> Option<Vec<(ProcId, Edge)>> {
        let mut reached_from = FxHashMap::default();
        let mut pending = vec![start];
        while let Some(waiter) = pending.pop() {
            for (blocker, edge) in self.blockers(waiter, true).into_iter().filter(|&(_, edge)| follow(edge)) {
                if blocker == start {
                    let earlier = |(proc, _): &(ProcId, Edge)| reached_from.get(proc).copied();
                    let mut cycle: Vec<_> = std::iter::successors(Some((waiter, edge)), earlier).collect();
                    cycle.reverse();
                    return Some(cycle);
                }
                if let Entry::Vacant(entry) = reached_from.entry(blocker) {
                    entry.insert((waiter, edge));
                    pending.push(blocker);
                }
            }
        }
        None
    }

    /// Breaks the cycles through `me` by reordering queues, or reports a deadlock.
    pub fn resolve_deadlock(&mut self, me: ProcId) -> Result<()> {
        if let Some(cycle) = self.find_cycle(me, |edge| edge == Edge::Holder) {
            return Err(self.deadlock(&cycle));
        }
        let mut moved = Vec::new();
        while let Some(cycle) = self.find_cycle(me, |_| true) {
            let movable = cycle.iter().rfind(|(proc, edge)| *edge == Edge::Queue && !moved.contains(proc));
            let Some(&(proc, _)) = movable else { return Err(self.deadlock(&cycle)) };
            moved.push(proc);
            self.queues.remove(proc);
            self.queues.waits[proc.index()].ticket = -self.queues.new_ticket();
            self.queues.insert(proc);
            self.advance_queue(self.queues.waits[proc.index()].key);
        }
        Ok(())
    }

    fn deadlock(&self, cycle: &[(ProcId, Edge)]) -> Error {
        let pid = |proc| self.locks.transactions.procs.pid(proc);
        let mut detail = String::new();
        for (&(waiter, _), &(blocker, _)) in cycle.iter().zip(cycle.iter().cycle().skip(1)) {
            let wait = &self.queues.waits[waiter.index()];
            let (waiter, blocker, mode) = (pid(waiter), pid(blocker), wait.mode.name());
            _ = writeln!(
                detail,
                "Process {waiter} waits for {mode} on {}; blocked by process {blocker}.",
                wait.key
            );
        }
        detail.pop();
        Error::Deadlock { detail }
    }
}
