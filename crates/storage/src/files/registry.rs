//! What all processes know about each file that has pages. It is rebuilt at start-up.

use std::cell::Cell;

use cohort_shmem::atomic::{AtomicU32, AtomicU64};
use cohort_shmem::{Latch, Latched, Segment, latches};
use cohort_txn::{Error, Result};
use zerocopy::FromZeros;

use super::Part;
use crate::Engine;
use crate::heap::{Activity, Tally};

const MAX_FILES: usize = 1 << 20;
const BUCKETS: usize = 1 << 16;
const CACHE_ENTRIES: usize = 509;

#[derive(FromZeros)]
#[repr(C, align(64))]
pub(crate) struct FileState {
    part: AtomicU64,
    next: AtomicU32,
    pub pages: AtomicU32,
    /// The extension lock, over the number of pages that have disk space.
    pub(super) reserved: Latch<u32, latches::Extension>,
    /// No page below this is listed as having room.
    pub room_from: AtomicU32,
    /// Counts the times that vacuum has freed dead slots. While it stays the same, a TID that was
    /// dead still is.
    pub slot_generation: AtomicU64,
    /// The transaction that copied the rows here without their history, or 0.
    pub copied_by: AtomicU64,
    /// It has rows from before the server started, which no vacuum has counted yet.
    pub is_uncounted: AtomicU32,
    pub activity: Activity,
}

/// Links hold an index plus one.
struct Table {
    buckets: &'static [AtomicU32],
    free: &'static AtomicU32,
    high_water: &'static mut u32,
}

pub(crate) struct Registry {
    states: &'static [FileState],
    table: Latched<Table, latches::FileRegistry>,
}

impl Registry {
    pub fn new(segment: &mut Segment) -> Self {
        let table = Table {
            buckets: segment.shared_slice(BUCKETS),
            free: segment.shared(),
            high_water: segment.exclusive(),
        };
        Self { states: segment.shared_slice(MAX_FILES), table: Latched::new(segment, table) }
    }

    fn follow(&self, link: &AtomicU32) -> Option<&'static FileState> {
        self.states.get((link.load() as usize).wrapping_sub(1))
    }

    /// The link that leads to `part`, or else the one that ends its chain.
    fn link(&self, table: &Table, part: Part) -> &'static AtomicU32 {
        let mut link = &table.buckets[(part.0 >> 3) as usize % BUCKETS];
        while let Some(state) = self.follow(link).filter(|state| state.part.load() != part.0) {
            link = &state.next;
        }
        link
    }

    fn get(&self, part: Part) -> Option<&'static FileState> {
        self.follow(self.link(&self.table.shared(), part))
    }

    fn get_or_add(&self, part: Part) -> Result<&'static FileState> {
        let mut table = self.table.exclusive();
        let link = self.link(&table, part);
        if let Some(state) = self.follow(link) {
            return Ok(state);
        }
        if let Some(state) = self.follow(table.free) {
            link.store(table.free.swap(state.next.swap(0)));
        } else if (*table.high_water as usize) < MAX_FILES {
            *table.high_water += 1;
            link.store(*table.high_water);
        }
        let state = self.follow(link).ok_or(Error::OutOfSharedMemory("tables and indexes"))?;
        state.part.store(part.0);
        Ok(state)
    }

    /// Every file that has pages, with their number.
    pub fn sizes(&self) -> Vec<(Part, u32)> {
        let table = self.table.shared();
        let states = self.states[..*table.high_water as usize].iter();
        states
            .map(|state| (Part(state.part.load()), state.pages.load()))
            .filter(|&(_, pages)| pages > 0)
            .collect()
    }

    pub(super) fn remove(&self, part: Part) {
        if let Some(state) = self.get(part) {
            *state.reserved.exclusive() = 0;
        }
        let table = self.table.exclusive();
        let link = self.link(&table, part);
        let Some(state) = self.follow(link) else { return };
        state.next.store(table.free.swap(link.swap(state.next.load())));
        state.part.store(0);
        state.pages.store(0);
        state.room_from.store(0);
        state.copied_by.store(0);
        state.is_uncounted.store(0);
        state.activity.reset();
    }
}

/// One process's memory of a file that it has used lately.
#[derive(Default)]
pub(crate) struct Cached {
    file: Cell<Option<(Part, &'static FileState)>>,
    /// The heap page that this process is filling.
    pub insert_page: Cell<Option<u32>>,
    pub tally: Cell<Tally>,
}

pub(crate) struct FileCache(Vec<Cached>);

impl FileCache {
    pub fn new() -> Self {
        Self((0..CACHE_ENTRIES).map(|_| Cached::default()).collect())
    }
}

impl Engine {
    /// `None` if the file has never had a page. The entry may serve another file after any wait.
    #[inline]
    pub(crate) fn cached_file(&self, part: Part) -> Option<(&'static FileState, &Cached)> {
        let cached = &self.file_cache.0[(part.0 >> 1) as usize % CACHE_ENTRIES];
        // A state is reused once its file is removed.
        let current = cached.file.get().filter(|(part, state)| state.part.load() == part.0);
        if let Some((_, state)) = current.filter(|(cached, _)| *cached == part) {
            return Some((state, cached));
        }
        let state = self.cluster.files.get(part)?;
        let tally = cached.tally.take();
        if let Some((_, evicted)) = current {
            evicted.activity.add(tally);
        }
        cached.file.set(Some((part, state)));
        cached.insert_page.set(None);
        Some((state, cached))
    }

    #[inline]
    pub(crate) fn file(&self, part: Part) -> Option<&'static FileState> {
        self.cached_file(part).map(|(state, _)| state)
    }

    pub(crate) fn file_or_add(&self, part: Part) -> Result<&'static FileState> {
        self.file(part).map_or_else(|| self.cluster.files.get_or_add(part), Ok)
    }

    #[inline]
    pub(crate) fn pages(&self, part: Part) -> u32 {
        self.file(part).map_or(0, |state| state.pages.load())
    }
}
