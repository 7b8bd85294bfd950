//! Every table, object and advisory lock, for people to look at.

use cohort_txn::ProcId;

use crate::mode::{Key, Modes};
use crate::queues::State;
use crate::{LockMode, LockTag, Locks};

impl Locks {
    /// Each lock with its holder or waiter, and whether it is granted.
    pub fn list(&self) -> Vec<(LockTag, LockMode, ProcId, bool)> {
        let manager = self.manager();
        let mut all: Vec<(Key, Modes, ProcId, bool)> =
            manager.holds.all().map(|hold| (hold.key, hold.mode, hold.owner, true)).collect();
        for proc in self.transactions.procs.ids() {
            all.extend(
                self.fast_path
                    .held(proc)
                    .map(|(table, mode)| (LockTag::Relation(table).into(), mode, proc, true)),
            );
            let wait = &manager.queues.waits[proc.index()];
            all.extend((wait.state != State::Idle).then_some((wait.key, wait.mode, proc, false)));
        }
        drop(manager);
        all.into_iter()
            .filter_map(|(key, mode, proc, granted)| Some((key.tag()?, mode.lock_mode()?, proc, granted)))
            .collect()
    }
}
