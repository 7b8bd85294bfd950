//! Keeping a commit's rows locked until its flush: what early release (see `visibility`) is measured against.
//!
//! A written row is locked by having a running transaction as its `xmax`, so publishing the commit frees
//! it. With `early_lock_release = off` the commit is published all the same, but its XID stays in its
//! slot, and other writers take it for running until it has gone:
//!
//! ```text
//! early:  A publishes ─▶ B updates the row ─▶ flush of A and B
//! late:   A publishes ─▶ flush of A ─▶ A lets go ─▶ B updates the row ─▶ flush of B
//! ```

use cohort_shmem::Segment;
use cohort_shmem::atomic::AtomicU32;

use crate::csn_ring::RING;
use crate::{ProcId, Transactions, Xid};

/// The slot from which each recent XID committed. If an entry is reused too soon, its rows are released
/// early, which is safe.
#[derive(Clone, Copy)]
pub(crate) struct Committers(&'static [AtomicU32]);

impl Committers {
    fn of(self, xid: Xid) -> &'static AtomicU32 {
        &self.0[(xid.0 % RING) as usize]
    }
}

impl Transactions {
    /// From now on, each commit must be followed by [`Self::let_go`].
    pub fn release_locks_late(&mut self, segment: &mut Segment) {
        self.committers = Some(Committers(segment.shared_slice(RING as usize)));
    }

    #[inline]
    pub fn releases_locks_late(&self) -> bool {
        self.committers.is_some()
    }

    #[inline]
    pub(crate) fn note_committer(&self, owner: ProcId) {
        self.committers.inspect(|all| all.of(self.procs.xid(owner)).store(owner.0));
    }

    /// The slot that still has the rows of `xid` locked, although that has committed.
    #[inline]
    pub fn late_holder(&self, xid: Xid) -> Option<ProcId> {
        Some(ProcId(self.committers?.of(xid).load())).filter(|&owner| self.procs.xid(owner) == xid)
    }

    /// Frees the rows of the commit in the slot `owner`. Waking their waiters is the lock manager's job.
    pub fn let_go(&self, owner: ProcId) {
        self.procs.get(owner).xid.store(Xid::NONE.0);
    }
}
