//! Latching pages, and reading in those that are not here.

use cohort_disk::{PageFolder, page};
use cohort_shmem::counters::Stat;
use cohort_shmem::{Prefetcher, Segment, Wait, fiber, yield_until};
use cohort_txn::Result;

use super::clock::{Clock, MAX_USAGE};
use super::frame::{Frame, Guard, PageMut, PageRef};
use super::map::Map;
use crate::Engine;
use crate::files::{PageKey, Part};

pub(crate) struct Pool {
    pub(super) map: Map,
    pub(super) clock: &'static Clock,
    pub files: PageFolder,
}

impl Pool {
    pub const FRAME_SIZE: usize = size_of::<Frame>();

    pub fn new(segment: &mut Segment, files: PageFolder, frames: usize) -> Self {
        Self { clock: segment.shared(), map: Map::new(segment, frames), files }
    }

    /// Latches a page if it is here.
    #[inline]
    pub fn resident<G: Guard>(&self, key: PageKey) -> Option<G> {
        loop {
            let frame = self.map.find(key)?;
            let guard = G::try_latch(frame).or_else(|| wait_for_latch(frame, key));
            if guard.is_some() && frame.tag.load() == key.0 {
                let usage = frame.usage.load();
                if usage < MAX_USAGE {
                    frame.usage.store_release(usage + 1);
                }
                return guard;
            }
        }
    }

    /// Starts to bring a page's frame, and its byte at `offset`, into the CPU's cache.
    #[inline]
    pub fn prefetch(&self, key: PageKey, offset: usize) {
        if let Some(frame) = self.map.first_in_bucket(key) {
            Prefetcher::new(frame).advance(2);
            Prefetcher::new(frame).skip(size_of::<Frame>() - page::SIZE + offset).advance(1);
        }
    }

    /// Latches a page if it is here and nobody is using it.
    pub fn idle(&self, key: PageKey) -> Option<PageMut> {
        self.map.find(key).and_then(PageMut::try_latch).filter(|page| page.key() == key)
    }

    /// Forgets the pages of `part` from `first` on, dirty or not. It has `pages` in all.
    pub fn discard(&self, part: Part, first: u32, pages: u32, may_yield: bool) {
        let used = self.used_frames();
        let keys: Vec<_> = if (pages.saturating_sub(first) as usize) < used.len() {
            (first..pages).map(|number| part.page(number)).collect()
        } else {
            let keys = used.iter().map(|frame| PageKey(frame.tag.load()));
            keys.filter(|key| key.part() == part && key.number() >= first).collect()
        };
        for (index, key) in keys.into_iter().enumerate() {
            if may_yield && index % 1024 == 1023 {
                fiber::share_cpu(cohort_shmem::host::now());
            }
            // The cleaner's pin is waited out, or its write could land after the file is cut.
            yield_until(Wait::BufferPin, || {
                self.resident::<PageMut>(key).is_none_or(|page| {
                    let removed = self.map.remove(&page);
                    if removed {
                        self.give_back(page);
                    }
                    removed
                })
            });
        }
    }
}

/// Blocking on a frame that has been given to another page would break the latch order.
#[cold]
fn wait_for_latch<G: Guard>(frame: &'static Frame, key: PageKey) -> Option<G> {
    frame.pins.fetch_add(1);
    let guard = (frame.tag.load() == key.0).then(|| G::latch(frame));
    frame.pins.fetch_sub(1);
    guard
}

impl Engine {
    /// Latches a page. If it has to come from the disk, the session is suspended meanwhile, unless
    /// it holds another latch.
    #[inline]
    pub(crate) fn latch<G: Guard>(&self, key: PageKey) -> Result<G> {
        let mut is_hit = true;
        loop {
            if let Some(guard) = self.cluster.pool.resident(key) {
                Stat::PageHits.add(is_hit.into());
                return Ok(guard);
            }
            self.load(key)?;
            is_hit = false;
        }
    }

    #[inline]
    pub(crate) fn read(&self, key: PageKey) -> Result<PageRef> {
        self.latch(key)
    }

    /// For a page that will soon be read. It does nothing if the page is not in the pool.
    #[inline]
    pub(crate) fn prefetcher(&self, key: PageKey) -> Prefetcher {
        self.cluster.pool.map.guess(key).map(Prefetcher::new).unwrap_or_default()
    }

    #[inline]
    pub(crate) fn write(&self, key: PageKey) -> Result<PageMut> {
        self.latch(key)
    }

    #[cold]
    pub(crate) fn load(&self, key: PageKey) -> Result<()> {
        let pool = &self.cluster.pool;
        let mut may_block = !fiber::can_wait();
        loop {
            let mut page = self.empty_frame()?;
            if !pool.map.insert(key, &page) {
                pool.give_back(page);
                return Ok(());
            }
            let reading = Wait::DataFileRead.begin();
            let read = if may_block {
                pool.files.read(key.0, page.hint()).map(|()| true)
            } else {
                pool.files.try_read(key.0, page.hint())
            };
            drop(reading);
            let read = read
                .and_then(|is_read| if is_read { self.vet(key, &page).map(|()| true) } else { Ok(false) });
            if matches!(read, Ok(true)) {
                Stat::PageReads.add(1);
                return Ok(());
            }
            pool.map.abandon(&page);
            pool.give_back(page);
            read?;
            pool.files.warm(key.0)?;
            may_block = true;
        }
    }

    /// Looks for the damage that a checksum does not show. Every page of a file starts out dirty, so
    /// one that is read back has been written.
    fn vet(&self, key: PageKey, page: &page::Page) -> cohort_disk::Result<()> {
        let (files, part) = (&self.cluster.pool.files, key.part());
        if page::is_blank(page) && !part.is_space_map() && key.number() < self.pages(part) {
            Err(files.loss(key.0))
        } else if page::lsn(page) > self.cluster.wal.reserved().0 {
            Err(files.damage(key.0, "it is newer than the end of the WAL"))
        } else {
            Ok(())
        }
    }

    /// Makes `empty` the page `key`, which has never been written.
    pub(crate) fn create_page(&self, key: PageKey, mut empty: PageMut) -> Result<PageMut> {
        if !self.cluster.pool.map.insert(key, &empty) {
            self.cluster.pool.give_back(empty);
            empty = self.write(key)?;
        }
        empty.dirty().fill(0);
        Ok(empty)
    }
}
