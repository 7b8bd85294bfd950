//! How much has happened in a heap: estimates for the planner, and the decision to vacuum.

use std::time::Duration;

use cohort_shmem::atomic::AtomicU64;
use zerocopy::FromZeros;

use super::{Heap, space_map_pages};
use crate::files::{FileState, Part};
use crate::{AllSums, Count, Engine};

/// A process adds its counts to the shared ones once they reach this.
const TALLY_LIMIT: u32 = 32;
/// What a page is assumed to hold until vacuum has counted.
const GUESSED_ROWS_PER_PAGE: u64 = 50;
/// Vacuum runs when dead rows pass this plus a tenth of the table,
const MIN_DEAD: u64 = 500;
/// when inserts, which may have aborted, pass this plus half the table,
const MIN_INSERTED: u64 = 10_000;
/// when the table has changed and then been left alone for this long,
const QUIET: Duration = Duration::from_secs(5);
/// and when it holds back more XIDs than the clog's cache has room for, plus this many for each
/// page that vacuum would have to read,
const FLOOR_AGE_PER_PAGE: u64 = 1024;
/// or this many in any case.
const MAX_FLOOR_AGE: u64 = 16 << 20;

#[derive(Clone, Copy, Debug, Default)]
pub struct TableStats {
    pub pages: u32,
    /// An estimate.
    pub rows: u64,
    pub dead: u64,
    /// No row has an aborted XID below this.
    pub xid_floor: u64,
}

/// Counts of versions. An update that is not HOT is both an insert and a delete.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub inserted: u32,
    pub deleted: u32,
    pub hot_updated: u32,
}

#[derive(FromZeros)]
#[repr(C, align(64))]
pub(crate) struct Activity {
    /// Since the last vacuum began.
    inserted: AtomicU64,
    deleted: AtomicU64,
    hot_updated: AtomicU64,
    /// As the last vacuum left it. A floor of 0 says that there has been none.
    rows: AtomicU64,
    xid_floor: AtomicU64,
    held: AtomicU64,
    /// The CSN of the oldest snapshot then.
    held_by: AtomicU64,
    /// The sum of the counts when it last moved, and when that was.
    last_total: AtomicU64,
    last_change_ms: AtomicU64,
    /// Set from a vacuum's start to its end, so it stays set if that gave way or failed.
    pub(super) is_unfinished: AtomicU64,
}

/// What a vacuum found.
#[derive(Default)]
pub(super) struct Census {
    pub rows: u64,
    pub held: u64,
    pub held_by: u64,
    pub xid_floor: u64,
}

impl Activity {
    pub fn add(&self, tally: Tally) {
        self.inserted.count(tally.inserted.into());
        self.deleted.count(tally.deleted.into());
        self.hot_updated.count(tally.hot_updated.into());
    }

    pub fn reset(&self) {
        self.restart();
        self.record(&Census::default());
    }

    /// Starts the counts afresh, as a vacuum begins.
    pub(super) fn restart(&self) {
        self.rows.store((self.rows.load() + self.inserted.swap(0)).saturating_sub(self.deleted.swap(0)));
        self.hot_updated.store(0);
    }

    pub(super) fn record(&self, census: &Census) {
        self.rows.store(census.rows);
        self.held.store(census.held);
        self.held_by.store(census.held_by);
        self.xid_floor.store(census.xid_floor);
    }

    /// The rows as of the last vacuum's start, if there has been one.
    pub(super) fn counted_rows(&self) -> Option<u64> {
        self.has_been_counted().then(|| self.rows.load())
    }

    fn has_been_counted(&self) -> bool {
        self.xid_floor.load() != 0
    }

    /// Whether `total` is not 0, and has stood still for a while.
    fn has_gone_quiet(&self, total: u64, uptime: Duration) -> bool {
        let now = uptime.as_millis() as u64;
        if self.last_total.swap(total) != total {
            self.last_change_ms.store(now);
        }
        total > 0 && now.abs_diff(self.last_change_ms.load()) >= QUIET.as_millis() as u64
    }
}

fn estimated_rows(state: &FileState) -> u64 {
    let (activity, pages) = (&state.activity, u64::from(state.pages.load()));
    let counted = (activity.rows.load() + activity.inserted.load()).saturating_sub(activity.deleted.load());
    counted.max(if activity.has_been_counted() { pages.min(1) } else { pages * GUESSED_ROWS_PER_PAGE })
}

impl Engine {
    #[inline]
    pub(super) fn tally(&self, part: Part, more: Tally) {
        let Some((state, cached)) = self.cached_file(part) else { return };
        let mut tally = cached.tally.take();
        tally.inserted += more.inserted;
        tally.deleted += more.deleted;
        tally.hot_updated += more.hot_updated;
        let activity = &state.activity;
        // The first change after a vacuum is reported at once, so that even one row gets its turn.
        if tally.inserted + tally.deleted + tally.hot_updated >= TALLY_LIMIT
            || activity.inserted.load() | activity.deleted.load() | activity.hot_updated.load() == 0
        {
            activity.add(tally);
        } else {
            cached.tally.set(tally);
        }
    }

    fn wants_vacuum(&self, state: &FileState) -> bool {
        let (activity, transactions, rows) =
            (&state.activity, self.cluster.transactions, estimated_rows(state));
        let is_released =
            activity.held.load() > 0 && transactions.pins()[0].view.csn.0 != activity.held_by.load();
        let dead = activity.deleted.load() + if is_released { activity.held.load() } else { 0 };
        let inserted = activity.inserted.load().saturating_sub(activity.deleted.load());
        let floor = activity.xid_floor.load();
        let cached = self.cluster.config.transaction_buffers * 4;
        let age = MAX_FLOOR_AGE.min(cached + u64::from(state.pages.load()) * FLOOR_AGE_PER_PAGE);
        floor == 0
            || activity.is_unfinished.load() != 0
            || dead > MIN_DEAD + rows / 10
            || inserted > MIN_INSERTED + rows / 2
            || activity.has_gone_quiet(
                dead + inserted + activity.hot_updated.load(),
                cohort_shmem::host::now() - self.cluster.started,
            )
            || transactions.next_xid().0 - floor > age && self.oldest_running_xid() - floor > age
    }
}

impl Heap {
    fn states(self, engine: &Engine) -> impl Iterator<Item = &'static FileState> {
        [self.part(), self.0.values()].into_iter().filter_map(|part| engine.file(part))
    }

    pub fn stats(self, engine: &Engine) -> TableStats {
        let xid_floor =
            self.states(engine).map(|state| state.activity.xid_floor.load()).min().unwrap_or(u64::MAX);
        let Some(state) = engine.file(self.part()) else {
            return TableStats { xid_floor, ..TableStats::default() };
        };
        let dead = state.activity.deleted.load() + state.activity.held.load();
        TableStats { pages: state.pages.load(), rows: estimated_rows(state), dead, xid_floor }
    }

    /// The pages of its space map, and those of its oversized values and their map.
    pub fn other_pages(self, engine: &Engine) -> (u32, u32) {
        let values = engine.pages(self.0.values());
        (space_map_pages(engine.pages(self.part())), values + space_map_pages(values))
    }

    /// The live and the dead rows. For a table from before the server started, they are estimates.
    pub fn row_counts(self, engine: &Engine, all: &AllSums) -> (u64, u64) {
        let sums = all.of_file(self.0);
        match engine.file(self.part()).filter(|state| state.is_uncounted.load() != 0) {
            Some(state) => (estimated_rows(state), sums.get(Count::Dead)),
            None => (sums.get(Count::Live), sums.get(Count::Dead)),
        }
    }

    pub fn wants_vacuum(self, engine: &Engine) -> bool {
        self.states(engine).any(|state| engine.wants_vacuum(state))
    }
}
