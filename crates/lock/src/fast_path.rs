//! Weak table locks without a shared latch.
//!
//! Every statement locks its tables, and those locks almost never conflict. So a session notes a
//! weak lock in its own slots, and it falls to the rare strong locker to read everybody's.
//!
//! ```text
//! weak:    fill a slot          then   read the table's strong count; if it is not 0, go the slow way
//! strong:  raise that count     then   read every session's slots
//! ```
//!
//! At least one sees the other. Letting go has the same shape: clear the slot, then read the count,
//! and wake the queue if it is not 0.

use cohort_shmem::Segment;
use cohort_shmem::atomic::{AtomicU32, AtomicU64};
use cohort_txn::ProcId;
use zerocopy::FromZeros;

use crate::mode::Modes;

pub(crate) const SLOTS: usize = 16;
/// Tables share strong counts by their OID modulo this.
const PARTITIONS: usize = 1024;

/// Each slot is a table's OID above a mode, or 0.
#[derive(FromZeros)]
#[repr(C, align(128))]
struct Slots([AtomicU64; SLOTS]);

pub(crate) struct FastPath {
    sessions: &'static [Slots],
    strong: &'static [AtomicU32],
}

impl FastPath {
    pub fn new(segment: &mut Segment, procs: usize) -> Self {
        Self { sessions: segment.shared_slice(procs), strong: segment.shared_slice(PARTITIONS) }
    }

    #[inline]
    pub fn strong_count(&self, table: u32) -> &AtomicU32 {
        &self.strong[table as usize % PARTITIONS]
    }

    #[inline]
    pub fn fill(&self, proc: ProcId, slot: usize, table: u32, mode: Modes) {
        self.sessions[proc.index()].0[slot].store(u64::from(table) << 16 | u64::from(mode.0));
    }

    /// A fence must follow before the strong count is read.
    #[inline]
    pub fn clear(&self, proc: ProcId, slot: usize) {
        self.sessions[proc.index()].0[slot].store_release(0);
    }

    pub fn held(&self, proc: ProcId) -> impl Iterator<Item = (u32, Modes)> {
        let slots = self.sessions[proc.index()].0.iter().map(AtomicU64::load);
        slots.filter(|&slot| slot != 0).map(|slot| ((slot >> 16) as u32, Modes(slot as u16)))
    }

    pub fn modes(&self, proc: ProcId, table: u32) -> Modes {
        Modes(self.held(proc).filter(|(held, _)| *held == table).fold(0, |modes, (_, mode)| modes | mode.0))
    }
}
