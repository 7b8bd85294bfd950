//! Choosing a frame for a page that is coming in.
//!
//! Frames that were given back go first, then those never used. After that a clock hand, which is
//! just an atomic counter, goes round: it lowers each frame's usage, and takes the first clean one
//! whose usage has run out. The cleaner works a little ahead of the hand, so there usually is one.

use std::time::Duration;

use cohort_shmem::atomic::{AtomicU32, AtomicU64};
use cohort_shmem::{Latch, Padded, Wait, fiber, host, latches, use_huge_pages, yield_until};
use cohort_txn::{Error, Result};
use zerocopy::FromZeros;

use super::frame::{Frame, Guard, NO_PAGE, PageMut};
use super::{Cleaner, Pool};
use crate::Engine;

pub(super) const MAX_USAGE: u32 = 3;
/// How many unused but dirty frames a search passes before it waits for the cleaner. If it went on,
/// it would evict the useful clean pages in their place.
const PATIENCE: usize = 32;
const CLEANER_WAIT: Duration = Duration::from_micros(200);

#[derive(FromZeros)]
#[repr(C)]
pub(super) struct Clock {
    /// Counts every step. Its first lap hands out the frames that were never used.
    pub hand: Padded<AtomicU64>,
    /// The hand's position at which the cleaner wants to be woken.
    pub clean_until: AtomicU64,
    /// Set while the cleaner cannot write.
    pub is_stuck: AtomicU32,
    free_list: Latch<AtomicU32, latches::BufferFreeList>,
    pub writes: AtomicU64,
}

impl Pool {
    pub(super) fn used_frames(&self) -> &'static [Frame] {
        &self.map.frames[..self.map.frames.len().min(self.clock.hand.load() as usize)]
    }

    pub fn give_back(&self, empty: PageMut) {
        let first = self.clock.free_list.exclusive();
        empty.frame.next.store(first.load());
        first.store(self.map.link_to(empty.frame));
        drop(empty);
    }

    fn take_free(&self) -> Option<&'static Frame> {
        let first = self.clock.free_list.exclusive();
        self.map.follow(&first).inspect(|frame| first.store(frame.next.load()))
    }

    fn sweep(&self) -> Option<PageMut> {
        let frames = self.map.frames;
        if let Some(frame) = self.take_free() {
            yield_until(Wait::BufferPin, || frame.pins.load() == 0);
            return Some(PageMut::latch(frame));
        }
        let mut passed = 0;
        while passed < PATIENCE {
            let step = self.clock.hand.fetch_add(1) as usize;
            let frame = &frames[step % frames.len()];
            if step < frames.len() {
                use_huge_pages(frame);
                return Some(PageMut::latch(frame));
            }
            let usage = frame.usage.load();
            if usage > 0 {
                frame.usage.store_release(usage - 1);
                continue;
            }
            let is_free =
                |page: &PageMut| page.key().0 != NO_PAGE && !frame.is_dirty() && self.map.remove(page);
            if !frame.is_dirty()
                && let Some(page) = PageMut::try_latch(frame).filter(is_free)
            {
                return Some(page);
            }
            passed += 1;
        }
        None
    }

    pub fn needs_cleaning(&self) -> bool {
        self.clock.hand.load() >= self.clock.clean_until.load()
    }

    pub fn pages_written(&self) -> u64 {
        self.clock.writes.load()
    }
}

impl Engine {
    pub(crate) fn empty_frame(&self) -> Result<PageMut> {
        let pool = &self.cluster.pool;
        let mut stuck_rounds = 0;
        loop {
            if pool.needs_cleaning() {
                self.cluster.checkpoints.wake();
                self.cleaner.borrow_mut().as_mut().map_or(Ok(()), Cleaner::clean_ahead)?;
            }
            if let Some(page) = pool.sweep() {
                page.frame.usage.store_release(1);
                return Ok(page);
            }
            stuck_rounds += pool.clock.is_stuck.load() as usize;
            if stuck_rounds * PATIENCE > pool.map.frames.len() {
                return Err(Error::DiskFull("no buffer is free, and dirty pages cannot be written".into()));
            }
            if fiber::can_wait() {
                fiber::wait(Wait::CleanBuffer, Some(host::now() + CLEANER_WAIT));
            } else {
                Wait::CleanBuffer.sleep(CLEANER_WAIT);
            }
        }
    }
}
