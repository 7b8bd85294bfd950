//! Writing dirty pages back, in batches: copy them, flush the WAL that they depend on, and hand
//! them to the double-write area. One process does this at a time, normally the checkpointer.
//!
//! ```text
//! frames   | c | c | c | D | c | D | D | c | D |       D is dirty, and c is clean
//!            ▲ clock hand  ▲ cleaner
//!
//! a batch  copy, mark clean ─▶ flush WAL ─▶ double-write area, sync ─▶ each page's own place
//! ```
//!
//! The cleaner stays ahead of the hand, so a backend that needs a frame finds a clean one. A page that
//! changes after its copy is simply dirty again. Its frame is pinned until the write is done, or
//! somebody could evict it and read the older page back.
//!
//! It never waits for a page's latch, because the holder may be waiting for a clean frame.

use cohort_disk::{DoubleWrite, page};
use cohort_shmem::Wait;
use cohort_txn::Result;
use cohort_wal::{Lsn, Wal};

use super::Pool;
use super::frame::{Frame, Guard, PageRef};
use crate::files::PageKey;
use crate::page::Page;

const DOUBLE_WRITE_AREA: u64 = 64 << 20;

pub(crate) struct Cleaner {
    pool: &'static Pool,
    wal: &'static Wal,
    double_write: DoubleWrite<'static>,
    /// How far ahead of the clock hand it has got.
    position: u64,
    copies: Vec<Page>,
}

impl Cleaner {
    pub const BATCH: usize = 256;

    pub fn new(pool: &'static Pool, wal: &'static Wal) -> Result<Self> {
        let double_write =
            DoubleWrite::new(&pool.files, Self::BATCH.min(pool.map.frames.len()), DOUBLE_WRITE_AREA)?;
        Ok(Self { pool, wal, double_write, position: 0, copies: Vec::new() })
    }

    /// Writes one batch of the pages that the clock hand would otherwise find dirty.
    pub fn clean_ahead(&mut self) -> Result<()> {
        let (frames, clock) = (self.pool.map.frames, self.pool.clock);
        let lead = (frames.len() as u64 / 8)
            .clamp(Self::BATCH as u64, 16 * Self::BATCH as u64)
            .min(frames.len() as u64);
        let hand = clock.hand.load();
        self.position = self.position.max(hand).max(frames.len() as u64);
        let mut keys = Vec::new();
        while self.position < hand + lead && keys.len() < Self::BATCH {
            let frame = &frames[self.position as usize % frames.len()];
            if frame.is_dirty() && frame.usage.load() <= 1 {
                keys.push(PageKey(frame.tag.load()));
            }
            self.position += 1;
        }
        clock.clean_until.store(self.position - lead / 2);
        keys.sort_unstable();
        self.write(&keys).map(drop)
    }

    /// The dirty pages, in key order.
    pub fn dirty_pages(&self) -> Vec<PageKey> {
        let dirty = self.pool.used_frames().iter().filter(|frame| frame.is_dirty());
        let mut keys: Vec<_> = dirty.map(|frame| PageKey(frame.tag.load())).collect();
        keys.sort_unstable();
        keys
    }

    /// Writes those of `keys`, which are in order, that are dirty. Returns the ones that were in use.
    pub fn write(&mut self, keys: &[PageKey]) -> Result<Vec<PageKey>> {
        let mut busy = Vec::new();
        let outcome = [true, false].into_iter().try_for_each(|logged| {
            self.copies.clear();
            let (mut pinned, mut copied) = (Vec::<&Frame>::new(), Vec::new());
            for &key in keys.iter().filter(|key| key.part().is_logged() == logged) {
                let Some(frame) = self.pool.map.find(key) else { continue };
                match PageRef::try_latch(frame) {
                    None => busy.push(key),
                    Some(page) if frame.tag.load() == key.0 && frame.is_dirty() => {
                        frame.pins.fetch_add(1);
                        frame.set_dirty(false);
                        self.copies.extend_from_slice(std::slice::from_ref(&page));
                        pinned.push(frame);
                        copied.push(key.0);
                    }
                    Some(_) => {}
                }
            }
            let written = self.write_copies(&copied, logged);
            for frame in pinned {
                if written.is_err() {
                    frame.set_dirty(true);
                }
                frame.pins.fetch_sub(1);
            }
            written
        });
        self.pool.clock.is_stuck.store(outcome.is_err().into());
        outcome.map(|()| busy)
    }

    fn write_copies(&mut self, keys: &[u64], logged: bool) -> Result<()> {
        let Some(newest) = self.copies.iter().map(page::lsn).max() else { return Ok(()) };
        let _waiting = Wait::DataFileWrite.begin();
        if logged {
            self.wal.flush(Lsn(newest));
            self.double_write.write(keys, &mut self.copies)?;
        } else {
            self.pool.files.write_unprotected(keys, &mut self.copies)?;
        }
        self.pool.clock.writes.count(keys.len() as u64);
        Ok(())
    }

    /// Makes every logged page written so far durable.
    pub fn sync(&mut self) -> Result<()> {
        Ok(Wait::DataFileSync.during(|| self.double_write.sync())?)
    }
}
