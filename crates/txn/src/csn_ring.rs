//! The fates of recent transactions, with their CSNs, in a fixed amount of memory.
//!
//! The newest XIDs each have an entry in a ring. Before an entry is reused it is retired. If its
//! CSN can still matter it moves to the sorted list of kept ones, and otherwise it is forgotten:
//!
//! ```text
//!  XID 70 starts     snapshot S      70 commits        70 leaves the ring
//! ─────┼─────────────────┼───────────────┼────────────────────┼──────▶
//!                  S saw 70 running, so 70 is kept for as long as S lives.
//! ```
//!
//! A forgotten commit was either over before a snapshot was taken, or began after it. The
//! snapshot's `next_xid` tells which, so no CSN is needed. An old snapshot therefore keeps only the
//! few transactions that were running when it was taken, however many come later.

use cohort_shmem::atomic::AtomicU64;
use cohort_shmem::{Latched, Segment, latches};
use cohort_wal::Lsn;
use zerocopy::FromZeros;

use crate::{Csn, Error, Fate, ProcId, Result, Xid};

pub(crate) const RING: u64 = 32_768;
/// Entries are retired this many at a time, to spread the cost of listing the snapshots.
pub(crate) const RETIREMENT_BATCH: u64 = 1024;
const MAX_KEPT: usize = 1 << 20;

const ABORTED: u64 = 0;
const RUNNING: u64 = 1 << 63;

fn encode(fate: Fate) -> u64 {
    match fate {
        Fate::Running(proc) => RUNNING | u64::from(proc.0),
        Fate::Committed(csn) => csn.0,
        Fate::Aborted => ABORTED,
    }
}

#[inline]
fn decode(word: u64) -> Fate {
    match word {
        ABORTED => Fate::Aborted,
        RUNNING.. => Fate::Running(ProcId(word as u32)),
        csn => Fate::Committed(Lsn(csn)),
    }
}

#[derive(FromZeros)]
#[repr(C)]
struct Entry {
    xid: AtomicU64,
    fate: AtomicU64,
}

/// Every method that writes needs the XID allocator's turn.
pub(crate) struct CsnRing {
    ring: &'static [Entry],
    /// `(xid, fate)` in XID order.
    kept: Latched<&'static mut [(u64, u64)], latches::KeptCommits>,
    kept_len: &'static AtomicU64,
    /// Every XID below this has been retired. It spares old rows a cache miss in the ring.
    retired: &'static AtomicU64,
}

impl CsnRing {
    pub fn new(segment: &mut Segment) -> Self {
        let kept = segment.exclusive_slice(MAX_KEPT);
        Self {
            ring: segment.shared_slice(RING as usize),
            kept: Latched::new(segment, kept),
            kept_len: segment.shared(),
            retired: segment.shared(),
        }
    }

    #[inline]
    fn entry(&self, xid: Xid) -> &Entry {
        &self.ring[(xid.0 % RING) as usize]
    }

    /// `None` if `xid` has been forgotten.
    #[inline]
    pub fn get(&self, xid: Xid) -> Option<Fate> {
        // `add` changes the XID first, so a fate read before a matching XID belongs to it.
        let entry = self.entry(xid);
        if xid.0 >= self.retired.load()
            && let fate = entry.fate.load()
            && entry.xid.load() == xid.0
        {
            Some(decode(fate))
        } else if self.kept_len.load() == 0 {
            None
        } else {
            let kept = self.kept.shared();
            self.place(&kept, xid).ok().map(|index| decode(kept[index].1))
        }
    }

    fn place(&self, kept: &[(u64, u64)], xid: Xid) -> Result<usize, usize> {
        kept[..self.kept_len.load() as usize].binary_search_by_key(&xid.0, |&(xid, _)| xid)
    }

    #[inline]
    pub fn add(&self, xid: Xid, fate: Fate) {
        let entry = self.entry(xid);
        entry.xid.store_release(xid.0);
        entry.fate.store_release(encode(fate));
    }

    /// Changes the fate of a running transaction, wherever it is recorded.
    #[inline]
    pub fn set(&self, xid: Xid, fate: Fate, next_xid: Xid) {
        let entry = self.entry(xid);
        let in_ring = entry.xid.load() == xid.0;
        if in_ring {
            entry.fate.store(encode(fate));
        }
        if !in_ring || xid.0 + RING <= next_xid.0 + RETIREMENT_BATCH {
            let mut kept = self.kept.exclusive();
            if let Ok(index) = self.place(&kept, xid) {
                kept[index].1 = encode(fate);
            }
        }
    }

    /// Records a transaction that was running before the server started.
    pub fn keep(&self, xid: Xid, fate: Fate) {
        let mut kept = self.kept.exclusive();
        if let Err(index) = self.place(&kept, xid) {
            kept[index..=self.kept_len.fetch_add(1) as usize].rotate_right(1);
            kept[index] = (xid.0, encode(fate));
        }
    }

    /// Retires the entries that the batch of XIDs from `first` on will overwrite, and drops the
    /// kept ones whose CSN no longer `matters`.
    pub fn make_room(&self, first: Xid, matters: impl Fn(Xid, Csn) -> bool) -> Result<()> {
        let is_needed = |&(xid, fate): &(u64, u64)| match decode(fate) {
            Fate::Running(_) => true,
            Fate::Committed(csn) => matters(Xid(xid), csn),
            Fate::Aborted => false,
        };
        let mut kept = self.kept.exclusive();
        let leaving = (first.0..first.0 + RETIREMENT_BATCH).map(|xid| self.entry(Xid(xid)));
        let leaving = leaving.map(|entry| (entry.xid.load(), entry.fate.load()));
        let staying = kept[..self.kept_len.load() as usize].iter().copied();
        let needed: Vec<_> = staying.chain(leaving).filter(is_needed).collect();
        let room = kept.get_mut(..needed.len()).ok_or(Error::OutOfSharedMemory("long-lived snapshots"))?;
        room.copy_from_slice(&needed);
        self.kept_len.store(needed.len() as u64);
        self.retired.store(first.0.saturating_sub(RING));
        Ok(())
    }
}
