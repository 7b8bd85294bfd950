//! The header of a row version. The row's own bytes follow it.
//!
//! | Offset | Size | |
//! |---|---|---|
//! | 0 | 8 | `xmin`: who created it; 0 if that was undone |
//! | 8 | 8 | `xmax`: who deleted or replaced it; 0 if nobody. Locks are not kept here |
//! | 16 | 4 + 4 | the command of `xmin` and of `xmax`, which only that transaction reads |
//! | 24 | 4 + 1 | page and slot of the version that replaced it |
//! | 29 | 1 | [`Flags`] |

use cohort_txn::Xid;
use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::{Page, Slotted};
use crate::{RowMode, Tid};

pub(crate) const HEADER_SIZE: usize = size_of::<Version>();

pub(crate) struct Flags;

impl Flags {
    /// Hints that spare a look at the clog. They are not logged, and are set only once the commit
    /// is flushed, since the page may reach the disk at any time.
    pub const XMIN_COMMITTED: u8 = 1;
    pub const XMAX_COMMITTED: u8 = 2;
    /// No index entry points at it. It is reached from an earlier version on the same page.
    pub const HEAP_ONLY: u8 = 4;
    /// `xmax` updated it rather than deleted it.
    pub const UPDATED: u8 = 8;
    /// The version that replaced it is heap-only.
    pub const HOT: u8 = 16;
    /// `xmax` deleted it or changed a key, which conflicts with FOR KEY SHARE.
    pub const KEY_CHANGED: u8 = 32;
    /// The flags that belong to `xmax`.
    pub const OF_XMAX: u8 = Self::XMAX_COMMITTED | Self::UPDATED | Self::HOT | Self::KEY_CHANGED;
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(crate) struct Version {
    pub xmin: U64,
    pub xmax: U64,
    pub cmin: U32,
    pub cmax: U32,
    pub next_page: U32,
    pub next_slot: u8,
    pub flags: u8,
}

impl Version {
    #[inline]
    pub fn at(page: &Page, slot: usize) -> &Self {
        Self::ref_from_prefix(page.item(slot)).expect("the slot holds a version").0
    }

    #[inline]
    pub fn at_mut(page: &mut Page, slot: usize) -> &mut Self {
        Self::mut_from_prefix(page.item_mut(slot)).expect("the slot holds a version").0
    }

    #[inline]
    pub fn xmin(&self) -> Xid {
        Xid(self.xmin.get())
    }

    #[inline]
    pub fn xmax(&self) -> Xid {
        Xid(self.xmax.get())
    }

    #[inline]
    pub fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    pub fn next(&self) -> Tid {
        Tid { page: self.next_page.get(), slot: self.next_slot.into() }
    }

    /// The slot of the next version of its HOT chain.
    #[inline]
    pub fn hot_successor(&self) -> Option<usize> {
        self.has(Flags::HOT).then_some(self.next_slot.into())
    }

    /// Whether one command inserted and deleted it, as a running upsert does when it loses a race.
    /// Then it will never be live. After a restart the commands are unknown, and both are 0.
    pub fn is_withdrawn(&self) -> bool {
        (self.xmin, self.cmin) == (self.xmax, self.cmax) && self.cmin != 0 && !self.has(Flags::UPDATED)
    }

    /// The lock that `xmax` holds by having written it.
    pub fn writer_mode(&self) -> RowMode {
        if self.has(Flags::KEY_CHANGED) { RowMode::Update } else { RowMode::NoKeyUpdate }
    }
}
