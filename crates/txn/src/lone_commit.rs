//! Committing without groups: what `group_commit` is measured against.
//!
//! Commits must still become visible in WAL order, so each takes the leader's latch to log and publish
//! itself. Its status goes into the clog afterwards, where committers meet only at the bank's latch:
//!
//! ```text
//! A:  [ log, publish ][ set status ]
//! B:                  [ log, publish ][ set status ]
//!      └ the leader's latch            └ `setting_status`, shared, and the bank's latch
//! ```
//!
//! In between, only the CSN ring knows that A has committed. A checkpoint must not then put its redo
//! point past A's record, nor may the ring forget A. Both first wait out `setting_status`, which A takes
//! before it publishes.

use cohort_shmem::Critical;

use crate::{Csn, Fate, ProcId, Transactions};

/// The setting `clog_update`: who sets a commit's status, and how.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ClogUpdate {
    /// A group's leader, for all its members.
    #[default]
    Grouped,
    /// Each committer, with the bank's latch to itself.
    Locked,
    /// Each committer, by compare-and-swap, with the bank's latch shared.
    CompareAndSwap,
}

impl Transactions {
    pub(crate) fn commit_alone(&self, owner: ProcId, synchronous: bool) -> Csn {
        let (_critical, xid) = (Critical::enter(), self.procs.xid(owner));
        let mut counters = self.groups.leader.exclusive();
        let csn = self.log_commit(&[xid]);
        self.finish([owner].into_iter(), Fate::Committed(csn));
        let _setting = self.groups.setting_status.shared();
        self.visibility.publish(csn, synchronous);
        counters.add_group(1, false);
        drop(counters);

        if self.clog_update == ClogUpdate::CompareAndSwap {
            self.clog.commit_pinned_shared(xid, csn);
        } else {
            self.clog.commit_pinned(&mut [xid], csn);
        }
        csn
    }

    /// Returns once every commit that has been published is in the clog.
    pub(crate) fn outwait_lone_commits(&self) {
        drop(self.groups.setting_status.exclusive());
    }
}
