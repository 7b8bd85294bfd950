//! Counts of the work on each database, table and index.
//!
//! As in [`cohort_shmem::counters`], each process writes only entries of its own, and a reader adds
//! up those with the same subject. A process finds its entries through a private map, and takes back
//! those of dropped objects whenever that map has doubled.
//!
//! Live and dead rows are counted by file, so they follow TRUNCATE, a rewrite, and the rollback of
//! either. A write counts as if it will commit, and an abort corrects that:
//!
//! | | live | dead |
//! |---|---|---|
//! | insert | +1 | |
//! | update | | +1 |
//! | delete | -1 | +1 |
//! | abort, of `n` more inserts than deletes | -n | +n |
//! | pruning | | -1 |

use std::cell::{Cell, RefCell};

use cohort_shmem::Segment;
use cohort_shmem::atomic::Counter;
use rustc_hash::FxHashMap;
use zerocopy::FromZeros;

use crate::files::Part;
use crate::{Engine, FileId, Txn};

/// A process that has used more objects than this does not count the rest.
const ENTRIES: usize = 1 << 17;
const FIRST_SWEEP: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    Scans,
    RowsScanned,
    RowsFetched,
    Inserted,
    Updated,
    Deleted,
    HotUpdated,
    Commits,
    PageHits,
    PageReads,
    Rollbacks,
    MovedUpdated,
    Live,
    Dead,
    Vacuums,
    Autovacuums,
    VacuumMicros,
    AutovacuumMicros,
    Analyzes,
    /// The inserts before the last vacuum, and the changes before the last ANALYZE.
    VacuumedInserts,
    AnalyzedChanges,
    Deadlocks,
    ChecksumFailures,
    TemporaryFiles,
    TemporaryBytes,
    Sessions,
    SessionMicros,
    SessionsAbandoned,
    SessionsFatal,
    SessionsKilled,
}

/// When something last happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Vacuum,
    Autovacuum,
    Analyze,
    Reset,
    Scan,
}

const COUNTS: usize = Count::SessionsKilled as usize + 1;
const MOMENTS: usize = Moment::Scan as usize + 1;

/// An OID, or a file's number above that, or 0 for a free entry.
type Subject = u64;

fn file_subject(file: FileId) -> Subject {
    u64::from(file.0) << 32
}

/// One process's counts for one subject.
#[derive(FromZeros)]
#[repr(C, align(64))]
pub struct Counts {
    moments: [Counter; MOMENTS],
    amounts: [Counter; COUNTS],
    subject: Counter,
}

impl Counts {
    #[inline]
    pub fn add(&self, count: Count, amount: u64) {
        self.amounts[count as usize].add(amount);
    }

    #[inline]
    pub fn note(&self, moment: Moment, time: i64) {
        let latest = &self.moments[moment as usize];
        latest.set(latest.get().max(time as u64));
    }
}

/// All processes' counts for one subject.
#[derive(Clone, Copy, Default)]
pub struct Sums {
    moments: [u64; MOMENTS],
    amounts: [u64; COUNTS],
}

impl Sums {
    fn include(&mut self, entry: &Counts) {
        self.moments.iter_mut().zip(&entry.moments).for_each(|(last, it)| *last = it.get().max(*last));
        self.amounts.iter_mut().zip(&entry.amounts).for_each(|(sum, it)| *sum = sum.wrapping_add(it.get()));
    }

    pub fn get(&self, count: Count) -> u64 {
        self.amounts[count as usize].cast_signed().max(0).cast_unsigned()
    }

    /// The rows that were inserted, updated or deleted.
    pub fn changes(&self) -> u64 {
        self.get(Count::Inserted) + self.get(Count::Updated) + self.get(Count::Deleted)
    }

    /// A reset hides the moments before it.
    pub fn last(&self, moment: Moment) -> Option<i64> {
        let time = self.moments[moment as usize];
        (time != 0 && time >= self.moments[Moment::Reset as usize]).then_some(time as i64)
    }
}

/// The sums of every subject.
pub struct AllSums(FxHashMap<Subject, Sums>);

impl AllSums {
    pub fn of(&self, oid: u32) -> Sums {
        self.0.get(&oid.into()).copied().unwrap_or_default()
    }

    pub fn of_file(&self, file: FileId) -> Sums {
        self.0.get(&file_subject(file)).copied().unwrap_or_default()
    }
}

#[derive(FromZeros)]
#[repr(C)]
pub(crate) struct Region {
    used: Counter,
    /// Takes what there is no room for.
    overflow: Counts,
    entries: [Counts; ENTRIES],
}

impl Region {
    pub fn for_each_process(segment: &mut Segment, processes: usize) -> &'static [Self] {
        segment.shared_slice(processes)
    }
}

/// One process's way to its entries.
pub(crate) struct OwnCounts {
    region: &'static Region,
    /// With each entry, whether it has been through a sweep.
    entries: RefCell<FxHashMap<Subject, (&'static Counts, bool)>>,
    free: RefCell<Vec<&'static Counts>>,
    sweep_at: Cell<usize>,
}

impl OwnCounts {
    pub fn new(region: &'static Region) -> Self {
        Self {
            region,
            entries: RefCell::default(),
            free: RefCell::default(),
            sweep_at: Cell::new(FIRST_SWEEP),
        }
    }

    #[inline]
    fn of(&self, subject: Subject) -> &'static Counts {
        let found = self.entries.borrow().get(&subject).map(|&(entry, _)| entry);
        found.unwrap_or_else(|| self.add(subject))
    }

    #[cold]
    fn add(&self, subject: Subject) -> &'static Counts {
        let Region { used, overflow, entries } = self.region;
        let unused = || entries.get(used.get() as usize).inspect(|_| used.add(1));
        let Some(entry) = self.free.borrow_mut().pop().or_else(unused) else { return overflow };
        entry.subject.set(subject);
        self.entries.borrow_mut().insert(subject, (entry, false));
        entry
    }
}

impl Engine {
    /// This process's counts for a catalog object. They may be kept only while it cannot be dropped.
    #[inline]
    pub fn counts(&self, oid: u32) -> &'static Counts {
        self.own_counts.of(oid.into())
    }

    fn entries(&self) -> impl Iterator<Item = &'static Counts> {
        self.cluster.monitor.counts.iter().flat_map(|region| &region.entries[..region.used.get() as usize])
    }

    pub fn all_sums(&self) -> AllSums {
        let mut all = FxHashMap::<_, Sums>::default();
        self.entries().for_each(|entry| all.entry(entry.subject.get()).or_default().include(entry));
        AllSums(all)
    }

    fn sums_of(&self, subject: Subject) -> Sums {
        let mut sums = Sums::default();
        self.entries().filter(|entry| entry.subject.get() == subject).for_each(|entry| sums.include(entry));
        sums
    }

    /// Runs the vacuum of a table, and counts it.
    pub fn count_vacuum<E>(
        &self,
        table: u32,
        automatic: bool,
        vacuum: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        let (before, start) = (self.sums_of(table.into()), super::now());
        vacuum()?;
        let (count, micros, moment) = if automatic {
            (Count::Autovacuums, Count::AutovacuumMicros, Moment::Autovacuum)
        } else {
            (Count::Vacuums, Count::VacuumMicros, Moment::Vacuum)
        };
        let (own, end) = (self.counts(table), super::now());
        own.add(count, 1);
        own.add(micros, (end - start).max(0) as u64);
        own.add(
            Count::VacuumedInserts,
            before.get(Count::Inserted).wrapping_sub(before.get(Count::VacuumedInserts)),
        );
        own.note(moment, end);
        Ok(())
    }

    pub fn count_analyze(&self, table: u32) {
        let (sums, own) = (self.sums_of(table.into()), self.counts(table));
        own.add(Count::Analyzes, 1);
        own.add(Count::AnalyzedChanges, sums.changes().wrapping_sub(sums.get(Count::AnalyzedChanges)));
        own.note(Moment::Analyze, super::now());
    }

    pub fn reset_counts(&self, oids: impl IntoIterator<Item = u32>) {
        let (_turn, now) = (self.cluster.monitor.resets.exclusive(), super::now());
        let all = self.all_sums();
        for oid in oids {
            let own = self.counts(oid);
            own.amounts.iter().zip(all.of(oid).amounts).for_each(|(own, sum)| own.add(sum.wrapping_neg()));
            own.note(Moment::Reset, now);
        }
    }

    #[inline]
    pub fn counts_want_sweeping(&self) -> bool {
        self.own_counts.entries.borrow().len() >= self.own_counts.sweep_at.get()
    }

    /// Frees the entries of what is gone. New ones are spared once, since they may not be committed yet.
    pub fn sweep_counts(&self, exists: impl Fn(u32) -> bool) {
        let OwnCounts { entries, free, sweep_at, .. } = &self.own_counts;
        let is_there = |subject: Subject| match u32::try_from(subject) {
            Ok(oid) => exists(oid),
            Err(_) => self.file(FileId((subject >> 32) as u32).main()).is_some(),
        };
        let mut lasting = 0;
        entries.borrow_mut().retain(|&subject, (entry, is_old)| {
            let is_there = is_there(subject);
            lasting += usize::from(is_there);
            let stays = !std::mem::replace(is_old, true) || is_there;
            if !stays {
                entry.moments.iter().chain(&entry.amounts).chain([&entry.subject]).for_each(|it| it.set(0));
                free.borrow_mut().push(entry);
            }
            stays
        });
        sweep_at.set(entries.borrow().len() + lasting.max(FIRST_SWEEP));
    }

    /// Only a table's rows are counted, and not its oversized values.
    #[inline]
    pub(crate) fn count_versions(&self, part: Part, live: i64, dead: i64) {
        if part == part.file().main() {
            let counts = self.own_counts.of(file_subject(part.file()));
            counts.add(Count::Live, live.cast_unsigned());
            counts.add(Count::Dead, dead.cast_unsigned());
        }
    }

    /// The live and the dead ones. In a file from before the server started, either may be below zero.
    pub(crate) fn counted_versions(&self, file: FileId) -> [i64; 2] {
        let sums = self.sums_of(file_subject(file));
        [Count::Live, Count::Dead].map(|count| sums.amounts[count as usize].cast_signed())
    }
}

impl Txn {
    /// Counts writes of this transaction, which add `live` rows if it commits.
    #[inline]
    pub(crate) fn count_versions(&self, part: Part, live: i64, dead: i64) {
        self.engine().count_versions(part, live, dead);
        if live != 0 {
            *self.added_rows.borrow_mut().entry(part).or_default() += live;
        }
    }

    #[inline]
    pub(crate) fn settle_counts(&self, committed: bool) {
        const KEPT_ENTRIES: usize = 3;
        let mut added = self.added_rows.borrow_mut();
        if !added.is_empty() {
            for (part, rows) in added.drain().filter(|_| !committed) {
                self.engine().count_versions(part, -rows, rows);
            }
            added.shrink_to(KEPT_ENTRIES);
        }
    }
}
