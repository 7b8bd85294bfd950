//! A place for one page, and the guards through which it is read and changed.

use std::ops::Deref;

use cohort_shmem::atomic::{AtomicU32, AtomicU64};
use cohort_shmem::{Exclusive, Latch, Shared, latches};
use zerocopy::FromZeros;

use crate::files::PageKey;
use crate::page::Page;

/// The tag of a frame without a page. No file has the number 0.
pub(super) const NO_PAGE: u64 = 0;

const DIRTY: u32 = 1;
const NOTED_IN_MAP: u32 = 2;

#[derive(FromZeros)]
#[repr(C, align(64))]
pub(crate) struct Frame {
    /// The page's key. It changes only under the exclusive latch and the map's partition latch.
    pub(super) tag: AtomicU64,
    /// The next frame in its bucket of the map, or on the free list.
    pub(super) next: AtomicU32,
    /// Keeps the page here for those who wait for the latch, and while the cleaner writes a copy.
    pub(super) pins: AtomicU32,
    /// Raised by use, and lowered by the clock.
    pub(super) usage: AtomicU32,
    pub(super) state: AtomicU32,
    /// Puts the latch at the end of this cache line, and the page at the start of the next.
    _padding: [u8; 36],
    pub(super) page: Latch<Page, latches::BufferContent>,
}

impl Frame {
    pub(super) fn is_dirty(&self) -> bool {
        self.state.load() & DIRTY != 0
    }

    pub(super) fn set_dirty(&self, dirty: bool) {
        self.set(DIRTY, dirty);
    }

    #[inline]
    fn set(&self, bit: u32, value: bool) {
        match (self.state.load() & bit != 0, value) {
            (false, true) => _ = self.state.fetch_or(bit),
            (true, false) => _ = self.state.fetch_and(!bit),
            _ => {}
        }
    }
}

pub(crate) struct PageRef(Shared<'static, Page>);

pub(crate) struct PageMut {
    pub(super) frame: &'static Frame,
    page: Exclusive<'static, Page>,
}

/// A way of latching a page.
pub(crate) trait Guard: Deref<Target = Page> + Sized {
    fn try_latch(frame: &'static Frame) -> Option<Self>;
    fn latch(frame: &'static Frame) -> Self;
}

impl Guard for PageRef {
    #[inline]
    fn try_latch(frame: &'static Frame) -> Option<Self> {
        frame.page.try_shared().map(Self)
    }

    fn latch(frame: &'static Frame) -> Self {
        Self(frame.page.shared())
    }
}

impl Guard for PageMut {
    #[inline]
    fn try_latch(frame: &'static Frame) -> Option<Self> {
        frame.page.try_exclusive().map(|page| Self { frame, page })
    }

    fn latch(frame: &'static Frame) -> Self {
        Self { frame, page: frame.page.exclusive() }
    }
}

impl Deref for PageRef {
    type Target = Page;

    #[inline]
    fn deref(&self) -> &Page {
        &self.0
    }
}

impl Deref for PageMut {
    type Target = Page;

    #[inline]
    fn deref(&self) -> &Page {
        &self.page
    }
}

impl PageMut {
    #[inline]
    pub fn key(&self) -> PageKey {
        PageKey(self.frame.tag.load())
    }

    /// The page, for a change that must reach the disk. It is marked before the change is logged,
    /// so a checkpoint that starts after the record finds it dirty.
    #[inline]
    pub fn dirty(&mut self) -> &mut Page {
        self.frame.set_dirty(true);
        &mut self.page
    }

    /// The page, for a hint that may be lost.
    #[inline]
    pub fn hint(&mut self) -> &mut Page {
        &mut self.page
    }

    /// Whether the space map is known to say that this page needs vacuum's attention.
    #[inline]
    pub fn is_noted_in_map(&self) -> bool {
        self.frame.state.load() & NOTED_IN_MAP != 0
    }

    pub fn set_noted_in_map(&mut self, noted: bool) {
        self.frame.set(NOTED_IN_MAP, noted);
    }
}
