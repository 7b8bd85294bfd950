//! The parts of this crate put together, and the question that they answer: what became of an XID.

use cohort_disk::Folder;
use cohort_shmem::{Segment, Wakeups};
use cohort_wal::Wal;

use crate::csn_ring::CsnRing;
use crate::group_commit::Groups;
use crate::late_release::Committers;
use crate::snapshot::Registry;
use crate::{Clog, ClogUpdate, DurableCounter, Fate, Pin, ProcArray, ProcId, Result, View, Visibility, Xid};

#[derive(Clone, Copy)]
pub struct Sizes {
    pub processes: usize,
    pub proc_slots: usize,
    pub clog_buffers: usize,
}

pub struct Transactions {
    pub procs: ProcArray,
    pub xids: &'static DurableCounter,
    pub clog: Clog,
    pub visibility: Visibility,
    pub(crate) recent: CsnRing,
    pub(crate) snapshots: Registry,
    pub(crate) groups: &'static Groups,
    pub clog_update: ClogUpdate,
    /// Present if row locks are held until the flush.
    pub(crate) committers: Option<Committers>,
    pub wal: &'static Wal,
}

impl Transactions {
    pub fn new(
        segment: &mut Segment,
        wakeups: &'static Wakeups,
        wal: &'static Wal,
        clog: Folder,
        sizes: Sizes,
    ) -> Self {
        Self {
            procs: ProcArray::new(segment, wakeups, sizes.proc_slots),
            xids: segment.shared(),
            clog: Clog::new(segment, wal, clog, sizes.clog_buffers),
            visibility: Visibility::new(segment, wakeups, wal.flushed_mark()),
            recent: CsnRing::new(segment),
            snapshots: Registry::new(segment, sizes.processes),
            groups: segment.shared(),
            clog_update: ClogUpdate::default(),
            committers: None,
            wal,
        }
    }

    /// Opens for business, once the WAL has been replayed.
    pub fn start(&self) {
        self.xids.resume_at(Xid::FIRST.0);
        self.visibility.publish(self.wal.flushed(), false);
    }

    /// `known_committed` spares a look at the clog.
    #[inline]
    pub fn fate(&self, xid: Xid, known_committed: bool) -> Result<Fate> {
        Ok(match self.recent.get(xid) {
            _ if xid == Xid::NONE => Fate::Aborted,
            Some(fate) => fate,
            None if known_committed || self.clog.is_committed(xid)? => Fate::LONG_COMMITTED,
            None => Fate::Aborted,
        })
    }

    /// An abort needs no record and no flush: after a crash it looks the same without them.
    pub fn abort(&self, owner: ProcId) {
        self.clog.abort(self.procs.xid(owner));
        self.finish([owner].into_iter(), Fate::Aborted);
    }

    /// Records a fate, and only then clears the slots: whoever finds a slot cleared finds the fate.
    pub(crate) fn finish(&self, owners: impl Iterator<Item = ProcId>, fate: Fate) {
        let _turn = self.xids.turn();
        for owner in owners {
            self.recent.set(self.procs.xid(owner), fate, self.next_xid());
            if fate == Fate::Aborted || !self.releases_locks_late() {
                self.let_go(owner);
            }
        }
    }

    /// Gives a running transaction to the slot `to`: from a session, or from before a restart.
    pub fn hand_over(&self, xid: Xid, from: Option<ProcId>, to: ProcId) {
        let _turn = self.xids.turn();
        self.procs.get(to).xid.store(xid.0);
        if let Some(from) = from {
            self.recent.set(xid, Fate::Running(to), self.next_xid());
            self.procs.get(from).xid.store(Xid::NONE.0);
        } else {
            self.recent.keep(xid, Fate::Running(to));
        }
    }

    /// The live snapshots, oldest first, up to the first that needs everything after it. If none does,
    /// the last stands for all that may be taken from now on.
    pub fn pins(&self) -> Vec<Pin> {
        let future = View { csn: self.visibility.visible(), next_xid: self.next_xid() };
        let mut pins = self.snapshots.pins();
        pins.retain(|pin| pin.view.csn < future.csn);
        let last = pins.iter().filter(|pin| pin.onward).map(|pin| pin.view).min().unwrap_or(future);
        pins.retain(|pin| pin.view < last);
        pins.sort_unstable();
        pins.dedup();
        pins.push(Pin { view: last, onward: true });
        pins
    }
}
