//! Snapshots, and how pruners learn which ones are alive.
//!
//! A snapshot is two numbers, so taking one costs the same with four sessions as with four
//! thousand. It is published in a slot of its process. Slots belong to live snapshots and not to
//! sessions, so listing them is cheap too.
//!
//! The race to avoid: a reader loads `visible` = 100 and is descheduled. `visible` moves to 200, a
//! pruner finds no snapshot, and removes a version deleted at 150. So:
//!
//! ```text
//! reader:  store TAKING in the slot   then   load `visible`, and store it in the slot
//! pruner:  load `visible`             then   read the slots, waiting out any TAKING
//! ```
//!
//! A snapshot that the pruner does not find was taken at or after the `visible` that it loaded,
//! and the pruner keeps everything that such a snapshot can see.
//!
//! A copy of a snapshot is the exception. A pruner may pass the copy's slot before it is filled, and
//! reach the original's after it is freed. So copies are counted, and a pruner that sees the count
//! change reads the slots again.

use std::cell::RefCell;
use std::collections::HashMap;

use cohort_shmem::atomic::{AtomicU32, AtomicU64};
use cohort_shmem::{Segment, Wait, yield_until};
use cohort_wal::Lsn;
use zerocopy::FromZeros;

use crate::{Csn, Error, ProcId, Result, Transactions, Xid};

const SLOTS_PER_PROCESS: usize = 1 << 18;
const FREE: u64 = 0;
const TAKING: u64 = u64::MAX;

/// The commits that a snapshot sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct View {
    pub csn: Csn,
    pub next_xid: Xid,
}

impl View {
    /// Whether it sees the commit of `xid` at `csn`.
    #[inline]
    pub fn sees(self, xid: Xid, csn: Csn) -> bool {
        csn <= self.csn && xid < self.next_xid
    }
}

/// A live snapshot, as pruners see it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pin {
    pub view: View,
    /// It follows rows to their later versions, so it needs those too.
    pub onward: bool,
}

#[derive(FromZeros)]
#[repr(C)]
struct Slot {
    /// FREE, TAKING, or the CSN shifted left with `onward` in the low bit.
    state: AtomicU64,
    next_xid: AtomicU64,
    /// Only for people to look at.
    owner: AtomicU32,
}

#[derive(FromZeros)]
#[repr(C)]
struct Region {
    /// No slot at or above this is in use.
    high_water: AtomicU32,
    slots: [Slot; SLOTS_PER_PROCESS],
}

pub(crate) struct Registry {
    regions: Vec<&'static Region>,
    copies: &'static AtomicU64,
}

impl Registry {
    pub fn new(segment: &mut Segment, processes: usize) -> Self {
        Self { regions: (0..processes).map(|_| segment.shared()).collect(), copies: segment.shared() }
    }

    fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.regions.iter().flat_map(|it| &it.slots[..it.high_water.load() as usize])
    }

    /// In no particular order.
    pub fn pins(&self) -> Vec<Pin> {
        loop {
            let copies = self.copies.load();
            let pins: Vec<_> = self.slots().filter_map(Slot::read).collect();
            if self.copies.load() == copies {
                break pins;
            }
        }
    }

    /// The views in CSN order, without those whose `next_xid` an earlier one has reached. So the last
    /// one before a CSN has the highest `next_xid` of all that do not see that commit.
    pub fn views_by_reach(&self) -> Vec<View> {
        let mut views: Vec<_> = self.pins().iter().map(|pin| pin.view).collect();
        views.sort_unstable();
        views.dedup_by(|later, earlier| later.next_xid <= earlier.next_xid);
        views
    }
}

impl Transactions {
    /// How many slots a listing of the snapshots has to read.
    pub fn snapshot_slots_in_use(&self) -> usize {
        self.snapshots.regions.iter().map(|region| region.high_water.load() as usize).sum()
    }

    /// For each session that has snapshots, the first XID that came too late for the oldest.
    pub fn snapshot_horizons(&self) -> HashMap<ProcId, Xid> {
        let mut horizons = HashMap::new();
        for (slot, pin) in self.snapshots.slots().filter_map(|slot| Some((slot, slot.read()?))) {
            let horizon = horizons.entry(ProcId(slot.owner.load())).or_insert(pin.view.next_xid);
            *horizon = pin.view.next_xid.min(*horizon);
        }
        horizons
    }
}

impl Slot {
    fn read(&self) -> Option<Pin> {
        let mut state = FREE;
        yield_until(Wait::SnapshotPublication, || {
            state = self.state.load();
            state != TAKING
        });
        let view = View { csn: Lsn(state >> 1), next_xid: Xid(self.next_xid.load()) };
        // If it changed, that snapshot is gone, and its successor is too new to matter.
        (state != FREE && self.state.load() | 1 == state | 1).then_some(Pin { view, onward: state & 1 != 0 })
    }
}

/// One process's slots.
pub struct SnapshotSlots {
    transactions: &'static Transactions,
    region: &'static Region,
    /// One bit per slot in use, without trailing zero words. The lowest free one is taken.
    used: RefCell<Vec<u64>>,
}

impl SnapshotSlots {
    pub fn new(transactions: &'static Transactions, process: usize) -> Self {
        Self { transactions, region: transactions.snapshots.regions[process], used: RefCell::default() }
    }

    /// Takes a snapshot that sees at least the commit at `needs`, and returns it with its slot.
    #[inline]
    pub fn take(&self, owner: ProcId, needs: Csn, onward: bool) -> Result<(View, usize)> {
        let visibility = &self.transactions.visibility;
        let index = self.allocate(owner)?;
        let slot = &self.region.slots[index];
        slot.state.store(TAKING);
        let mut csn = visibility.visible();
        if needs > csn {
            // A session can learn a CSN from a group's first member before the last has it.
            yield_until(Wait::SnapshotPublication, || visibility.published() >= needs);
            csn = needs;
        }
        let view = View { csn, next_xid: self.transactions.next_xid() };
        slot.next_xid.store_release(view.next_xid.0);
        slot.state.store_release(csn.0 << 1 | u64::from(onward));
        Ok((view, index))
    }

    /// Gives `view` another slot. That protects it only if it is still pinned elsewhere on return.
    pub fn copy(&self, owner: ProcId, view: View) -> Result<usize> {
        let index = self.allocate(owner)?;
        let slot = &self.region.slots[index];
        slot.next_xid.store(view.next_xid.0);
        slot.state.store(view.csn.0 << 1);
        self.transactions.snapshots.copies.fetch_add(1);
        Ok(index)
    }

    #[inline]
    fn allocate(&self, owner: ProcId) -> Result<usize> {
        let mut used = self.used.borrow_mut();
        let word = used.iter().position(|&word| word != u64::MAX).unwrap_or(used.len());
        if word == used.len() {
            if word * 64 == SLOTS_PER_PROCESS {
                return Err(Error::OutOfSharedMemory("snapshots"));
            }
            used.push(0);
        }
        let index = word * 64 + used[word].trailing_ones() as usize;
        used[word] |= 1 << (index % 64);
        self.region.slots[index].owner.store_release(owner.0);
        if index as u32 >= self.region.high_water.load() {
            self.region.high_water.store_release(index as u32 + 1);
        }
        Ok(index)
    }

    /// Says that a snapshot will not follow rows onward after all.
    pub fn narrow(&self, index: usize) {
        self.region.slots[index].state.fetch_and(!1);
    }

    #[inline]
    pub fn release(&self, index: usize) {
        self.region.slots[index].state.store_release(FREE);
        let mut used = self.used.borrow_mut();
        used[index / 64] &= !(1 << (index % 64));
        while used.pop_if(|word| *word == 0).is_some() {}
        let high_water = used.last().map_or(0, |word| used.len() as u32 * 64 - word.leading_zeros());
        self.region.high_water.store_release(high_water);
    }
}
