//! A counter that never repeats a value, even after a crash.
//!
//! Values are handed out from a range whose end is already in the WAL, durably. After a crash the
//! counter resumes at that end, and the rest of the range is skipped.
//!
//! ```text
//! WAL:     "below 16,387"                "below 32,771"              crash
//! values:                 3, 4 ... 16,386               16,387, 16,388       32,771 ...
//! ```

use cohort_shmem::atomic::AtomicU64;
use cohort_shmem::{Exclusive, Latch, Padded, latches};
use cohort_wal::Wal;
use cohort_wal::record::{Kind, Payload};
use zerocopy::FromZeros;

#[derive(FromZeros)]
#[repr(C)]
pub struct DurableCounter {
    next: Padded<AtomicU64>,
    /// The end of the logged range.
    limit: Padded<Latch<u64, latches::XidGen>>,
}

/// The right to take the next value.
pub struct Turn<'a> {
    next: &'a AtomicU64,
    limit: Exclusive<'a, u64>,
}

impl DurableCounter {
    /// The number of each counter in the WAL.
    pub const XIDS: u8 = 0;
    pub const OIDS: u8 = 1;
    /// How many values one flush pays for.
    pub const RANGE: u64 = 16_384;

    /// Skips ahead to `next`, if that is ahead.
    pub fn resume_at(&self, next: u64) {
        let mut limit = self.limit.exclusive();
        *limit = next.max(*limit);
        self.next.store(*limit);
    }

    #[inline]
    pub fn next(&self) -> u64 {
        self.next.load()
    }

    /// Where a checkpoint says to resume.
    pub fn limit(&self) -> u64 {
        *self.limit.shared()
    }

    #[inline]
    pub fn turn(&self) -> Turn<'_> {
        Turn { next: &self.next, limit: self.limit.exclusive() }
    }
}

impl Turn<'_> {
    /// Takes a value. Others learn of it only after `announce` has run.
    #[inline]
    pub fn take(&mut self, wal: &Wal, counter: u8, announce: impl FnOnce(u64)) -> u64 {
        let value = self.next.load();
        if value == *self.limit {
            *self.limit += DurableCounter::RANGE;
            wal.flush(wal.append(Payload::new(Kind::CounterLimit).int(counter).int(*self.limit)));
        }
        announce(value);
        self.next.store_release(value + 1);
        value
    }
}
