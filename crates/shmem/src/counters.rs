//! Counts of what the whole server does. Each process has a set of its own, and a reader adds them up.
//!
//! So counting is a plain store to a line that no other process writes. Nor does a reset write to
//! the others' sets: it subtracts the total from its own, and the sums wrap around.
//!
//! ```text
//!               backend 0   backend 1   total
//! before             70          30      100
//! 0 resets          -30          30        0
//! 1 counts 5        -30          35        5
//! ```

use std::cell::Cell;
use std::time::Duration;

use zerocopy::FromZeros;

use crate::Wait;
use crate::atomic::Counter;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stat {
    PageHits,
    PageReads,
    PagesAdded,
    FileExtensions,
    ExtensionLockWaits,
    RowLockWaits,
    HotUpdates,
    NonHotUpdates,
    PruneAttempts,
    PruneSuccesses,
    WalRecords,
    WalBytes,
    WalBuffersFull,
    ClogZeroed,
    ClogHits,
    ClogReads,
    ClogWrites,
    ClogFlushes,
    ClogTruncations,
    CheckpointsTimed,
    CheckpointsRequested,
    CheckpointsDone,
    CheckpointWriteMicros,
    CheckpointSyncMicros,
    CheckpointPages,
    CheckpointClogPages,
}

const STATS: usize = Stat::CheckpointClogPages as usize + 1;

/// Sizes, counted by powers of two: bucket `n` has those from 2^n to 2^(n+1) - 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Histogram {
    CommitGroupMembers,
    FlushBytes,
}

const BUCKETS: usize = 32;

#[derive(FromZeros)]
#[repr(C, align(128))]
pub struct Counters {
    acquisitions: [Counter; Wait::LATCHES.len()],
    stats: [Counter; STATS],
    histograms: [[Counter; BUCKETS]; 2],
    blocks: [Counter; Wait::LATCHES.len()],
    blocked_nanos: [Counter; Wait::LATCHES.len()],
}

thread_local! {
    static OWN: Cell<Option<&'static Counters>> = const { Cell::new(None) };
}

/// Has this thread count in `counters` from now on, and returns those that served before.
pub fn count_in(counters: Option<&'static Counters>) -> Option<&'static Counters> {
    OWN.replace(counters)
}

impl Stat {
    #[inline]
    pub fn add(self, amount: u64) {
        OWN.get().inspect(|own| own.stats[self as usize].add(amount));
    }

    /// This process's share of the total.
    #[inline]
    pub fn own(self) -> u64 {
        OWN.get().map_or(0, |own| own.stats[self as usize].get())
    }
}

impl Histogram {
    #[inline]
    pub fn add(self, size: u64) {
        let bucket = (size.max(1).ilog2() as usize).min(BUCKETS - 1);
        OWN.get().inspect(|own| own.histograms[self as usize][bucket].add(1));
    }
}

#[inline]
pub fn acquired(latch: Wait) {
    OWN.get().inspect(|own| own.acquisitions[latch as usize].add(1));
}

pub(crate) fn blocked(latch: Wait, time: Duration) {
    if let Some(own) = OWN.get() {
        own.blocks[latch as usize].add(1);
        own.blocked_nanos[latch as usize].add(time.as_nanos() as u64);
    }
}

#[derive(Clone, Copy, Debug)]
pub struct LatchTotals {
    pub acquisitions: u64,
    /// How often spinning was not enough.
    pub blocks: u64,
    pub time: Duration,
}

/// The sets of all processes.
#[derive(Clone, Copy)]
pub struct Totals(pub &'static [Counters]);

impl Totals {
    fn sum(self, counter: impl Fn(&Counters) -> &Counter) -> u64 {
        self.0.iter().fold(0, |sum, set| sum.wrapping_add(counter(set).get()))
    }

    /// A sum that races with a reset may come out below zero.
    fn total(self, counter: impl Fn(&Counters) -> &Counter) -> u64 {
        self.sum(counter).cast_signed().max(0).cast_unsigned()
    }

    fn reset(self, counter: impl Fn(&Counters) -> &Counter) {
        OWN.get().inspect(|own| counter(own).add(self.sum(&counter).wrapping_neg()));
    }

    pub fn stat(self, stat: Stat) -> u64 {
        self.total(|set| &set.stats[stat as usize])
    }

    pub fn latch(self, latch: Wait) -> LatchTotals {
        LatchTotals {
            acquisitions: self.total(|set| &set.acquisitions[latch as usize]),
            blocks: self.total(|set| &set.blocks[latch as usize]),
            time: Duration::from_nanos(self.total(|set| &set.blocked_nanos[latch as usize])),
        }
    }

    /// The least size, the greatest size and the count of each bucket.
    pub fn histogram(self, histogram: Histogram) -> impl Iterator<Item = (u64, u64, u64)> {
        let count = move |bucket: usize| self.total(|set| &set.histograms[histogram as usize][bucket]);
        (0..BUCKETS).map(move |bucket| (1 << bucket, (2 << bucket) - 1, count(bucket)))
    }

    /// Resets must take turns, as must the two below.
    pub fn reset_stats(self, first: Stat, last: Stat) {
        (first as usize..=last as usize).for_each(|stat| self.reset(|set| &set.stats[stat]));
    }

    pub fn reset_histogram(self, histogram: Histogram) {
        (0..BUCKETS).for_each(|bucket| self.reset(|set| &set.histograms[histogram as usize][bucket]));
    }

    pub fn reset_latches(self) {
        for latch in 0..Wait::LATCHES.len() {
            self.reset(|set| &set.acquisitions[latch]);
            self.reset(|set| &set.blocks[latch]);
            self.reset(|set| &set.blocked_nanos[latch]);
        }
    }
}
