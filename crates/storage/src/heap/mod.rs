//! Tables: row versions in no particular order.
//!
//! An update leaves the old version in place for the snapshots that still see it. If the new one
//! fits on the same page and no indexed column changed, it is *heap-only* (HOT): the indexes keep
//! pointing at the chain's root, and readers walk from there.
//!
//! ```text
//! index entry ─▶ slot 1: v1 ─▶ slot 4: v2 ─▶ slot 5: v3        after two updates
//! index entry ─▶ slot 1: redirect ─────────▶ slot 5: v3        after pruning
//! index entry ─▶ slot 1: dead                                  after a delete and pruning
//!                slot 1: unused                                after vacuum
//! ```
//!
//! Pruning is done by whoever passes by, so a row that is updated all day needs no vacuum.

mod activity;
mod chain;
mod claim;
mod found;
mod horizon;
mod insert;
mod oversized;
mod prune;
mod scan;
mod space_map;
mod successors;
mod update;
mod vacuum;

pub use activity::TableStats;
pub(crate) use activity::{Activity, Tally};
pub(crate) use chain::Liveness;
use cohort_lock::RowId;
pub(crate) use found::Found;
pub(crate) use horizon::Horizon;
pub(crate) use oversized::{CHUNK, Pointer};
pub(crate) use space_map::{SETTLED, UNIT, space_map_pages};
pub use update::HotUpdates;
pub(crate) use update::undo;
use zerocopy::FromBytes;

use crate::FileId;
use crate::files::{PageKey, Part};
use crate::page::{CAPACITY, HEADER_SIZE, Page, SLOT_SIZE, Slotted, Version};

/// Slot numbers fit a byte.
pub(crate) const MAX_SLOTS: usize = 256;
pub const MAX_ROW: usize = CAPACITY - SLOT_SIZE - HEADER_SIZE;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Heap(pub FileId);

/// Where a row version is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tid {
    pub page: u32,
    pub slot: u16,
}

impl Tid {
    pub(crate) const ENCODED_SIZE: usize = 5;

    /// Big-endian, so that the bytes sort as TIDs do.
    #[inline]
    pub(crate) fn to_bytes(self) -> [u8; Self::ENCODED_SIZE] {
        let [a, b, c, d] = self.page.to_be_bytes();
        [a, b, c, d, self.slot as u8]
    }

    #[inline]
    pub(crate) fn from_bytes([a, b, c, d, slot]: [u8; Self::ENCODED_SIZE]) -> Self {
        Self { page: u32::from_be_bytes([a, b, c, d]), slot: slot.into() }
    }
}

fn row_id(page: PageKey, slot: usize) -> RowId {
    RowId { page: page.0, slot: slot as u8 }
}

#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    pub tid: Tid,
    pub xmin: u64,
    pub xmax: u64,
    pub data: &'a [u8],
}

impl<'a> Row<'a> {
    /// `item` is a version with its header.
    #[inline]
    fn new(tid: Tid, item: &'a [u8]) -> Self {
        let (version, data) = Version::ref_from_prefix(item).expect("a whole version");
        Self { tid, xmin: version.xmin.get(), xmax: version.xmax.get(), data }
    }
}

/// A copy of a row version.
#[derive(Default)]
pub struct RowBuf {
    tid: Tid,
    item: Vec<u8>,
}

impl RowBuf {
    /// It must have been filled.
    pub fn row(&self) -> Row<'_> {
        Row::new(self.tid, &self.item)
    }

    pub(crate) fn version(&self) -> &Version {
        Version::ref_from_prefix(&self.item).expect("a whole version").0
    }

    fn fill(&mut self, page: &Page, tid: Tid) {
        self.tid = tid;
        page.item(tid.slot.into()).clone_into(&mut self.item);
    }
}

/// What an update does to the columns that indexes use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Changes {
    Plain,
    Indexed,
    /// It changes a column that a foreign key could refer to.
    Key,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Updated {
    pub tid: Tid,
    pub needs_index_entries: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitPolicy {
    Wait,
    GiveUp,
}

/// How an attempt to update, delete or lock a row ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome<T> {
    Done(T),
    /// READ COMMITTED only: a later commit replaced the version. The caller has been given the
    /// newest, and must check its conditions on that one.
    Newer,
    /// It was deleted meanwhile, or this command has changed it already.
    Gone,
    /// It is locked, and the caller would not wait.
    Busy,
}

impl Heap {
    #[inline]
    fn part(self) -> Part {
        self.0.main()
    }
}
