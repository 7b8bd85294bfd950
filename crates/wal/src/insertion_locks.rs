//! The WAL insertion locks: how many processes append at once, and how a flusher knows which part
//! of the log is whole.
//!
//! An inserter takes one of several locks, reserves its range with one atomic addition, copies its
//! record in, and lets go. Ranges finish out of order:
//!
//! ```text
//!         100          160          230        280 = reserved
//!  ────────┼────────────┼────────────┼──────────┤
//!    done  │ A, copying │ B, done    │ C, copying
//!
//!  lock 0 = 100 (A)     lock 1 = FREE (B was here)     lock 2 = 230 (C)
//! ```
//!
//! B may not be flushed before A is done, or the log would have a hole. Each lock is a single
//! `AtomicU64` that is both the lock and its holder's progress: FREE, or a position below which
//! the holder has nothing left to copy. The rule that makes this enough:
//!
//! > An inserter takes its lock *before* it reserves. A flusher reads `reserved` *before* the locks.
//!
//! So every unfinished range below what the flusher read belongs to a lock that it sees taken.
//! Between taking the lock and learning its range, an inserter shows RESERVING, which is lower than
//! any position, and the flusher waits to hear more.
//!
//! The flusher reads progress without any lock. The inserter publishes it with a full barrier, and
//! touches the wait list only if somebody is on it. [`Progress::Locked`] is the older way.

use cohort_shmem::atomic::{AtomicU32, AtomicU64};
use cohort_shmem::{Critical, Latch, Padded, Wait, WaitList, counters, latches, spin_until};
use zerocopy::FromZeros;

const LOCKS: usize = 8;
const FREE: u64 = 0;
const RESERVING: u64 = 1;

/// The setting `wal_insert_progress`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Progress {
    #[default]
    Atomic,
    /// The progress of a lock that is taken is read and written under a latch on its wait list, as
    /// in PostgreSQL before 17. Every insertion then takes that latch, and competes with flushers for it.
    Locked,
}

#[derive(Default, FromZeros)]
#[repr(C)]
struct Lock {
    progress: AtomicU64,
    wait_list: WaitList,
    uses_latch: AtomicU32,
    wait_list_latch: Latch<(), latches::WalInsertWaitList>,
}

impl Lock {
    #[inline]
    fn try_take(&self) -> bool {
        self.progress.compare_and_set(FREE, RESERVING)
    }

    #[inline]
    fn publish(&self, progress: u64) {
        if self.uses_latch.load() == 0 {
            self.progress.store(progress);
        } else {
            // Letting go of the latch is the full barrier.
            let _latched = self.wait_list_latch.exclusive();
            self.progress.store_release(progress);
        }
        self.wait_list.notify();
    }

    #[inline]
    fn progress(&self) -> u64 {
        let progress = self.progress.load();
        if progress == FREE || self.uses_latch.load() == 0 {
            return progress;
        }
        let _latched = self.wait_list_latch.exclusive();
        self.progress.load()
    }
}

#[derive(Default, FromZeros)]
#[repr(C)]
pub struct InsertionLocks {
    reserved: Padded<AtomicU64>,
    locks: [Padded<Lock>; LOCKS],
}

/// A reserved range that is being filled. Dropping it says that it is whole.
pub struct Insertion<'a> {
    _critical: Critical,
    lock: &'a Lock,
    pub start: u64,
}

impl InsertionLocks {
    /// Must come before the first insertion.
    pub fn choose(&self, progress: Progress) {
        self.locks.iter().for_each(|lock| lock.uses_latch.store((progress == Progress::Locked).into()));
    }

    pub fn start_at(&self, position: u64) {
        assert!(position > RESERVING);
        self.reserved.store(position);
    }

    #[inline]
    pub fn reserved(&self) -> u64 {
        self.reserved.load()
    }

    /// Reserves `len` bytes. A process that always names the same `favourite` lock usually finds
    /// it in its own cache.
    #[inline]
    pub fn reserve(&self, favourite: usize, len: u64) -> Insertion<'_> {
        let mut locks = (0..LOCKS).map(|step| &*self.locks[(favourite + step) % LOCKS]);
        let lock = locks.find(|lock| lock.try_take()).unwrap_or_else(|| {
            let lock = &self.locks[favourite % LOCKS];
            lock.wait_list.wait(Wait::WalInsert, None, || lock.try_take());
            lock
        });
        counters::acquired(Wait::WalInsert);
        Insertion { _critical: Critical::enter(), lock, start: self.reserved.fetch_add(len) }
    }

    /// Waits until the log is whole up to `wanted`, or up to all that is reserved if that is less.
    /// Returns how far it is whole, which may be further.
    pub fn wait_until_whole(&self, wanted: u64) -> u64 {
        let mut whole = self.reserved.load();
        let wanted = wanted.min(whole);
        for lock in &self.locks {
            let mut progress = FREE;
            let mut is_past = || {
                progress = lock.progress();
                progress == FREE || progress >= wanted
            };
            if !spin_until(&mut is_past) {
                lock.wait_list.wait(Wait::WalInsert, None, is_past);
            }
            if progress != FREE {
                whole = whole.min(progress);
            }
        }
        whole
    }
}

impl Insertion<'_> {
    /// Says that this insertion is whole below `position`. An inserter must do so before it waits
    /// for anything, since what it waits for may be a flush that waits for it.
    pub fn advance(&self, position: u64) {
        self.lock.publish(position);
    }
}

impl Drop for Insertion<'_> {
    #[inline]
    fn drop(&mut self) {
        self.lock.publish(FREE);
    }
}
