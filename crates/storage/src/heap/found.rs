//! The rows that a scan has chosen from one page, copied out so that the page's latch can go.

use std::ops::ControlFlow;

use arrayvec::ArrayVec;
use cohort_disk::page::SIZE;

use super::{MAX_SLOTS, Row, Tid};
use crate::page::{Page, Slotted};

pub(crate) struct Found {
    /// Each with its start and end in the page.
    rows: ArrayVec<(Tid, u16, u16), MAX_SLOTS>,
    /// The part of the page that holds them all. One copy costs less than one for each row.
    start: usize,
    end: usize,
    bytes: ArrayVec<u8, SIZE>,
}

impl Found {
    #[inline]
    pub fn new() -> Self {
        Self { rows: ArrayVec::new(), start: SIZE, end: 0, bytes: ArrayVec::new() }
    }

    /// Chooses the version in `slot`, to be given out as `tid`.
    #[inline]
    pub(super) fn add(&mut self, page: &Page, slot: usize, tid: Tid) {
        let range = page.item_range(slot);
        (self.start, self.end) = (self.start.min(range.start), self.end.max(range.end));
        self.rows.push((tid, range.start as u16, range.end as u16));
    }

    /// Must follow the last `add`, under the same latch.
    #[inline]
    pub(super) fn copy(&mut self, page: &Page) {
        self.bytes
            .try_extend_from_slice(page.get(self.start..self.end).unwrap_or_default())
            .expect("it was empty");
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Hands the rows over, and is empty afterwards unless `each` breaks.
    #[inline]
    pub fn drain<B>(&mut self, each: &mut impl FnMut(Row<'_>) -> ControlFlow<B>) -> ControlFlow<B> {
        for &(tid, start, end) in &self.rows {
            each(Row::new(tid, &self.bytes[usize::from(start) - self.start..usize::from(end) - self.start]))?;
        }
        self.rows.clear();
        self.bytes.clear();
        (self.start, self.end) = (SIZE, 0);
        ControlFlow::Continue(())
    }
}
