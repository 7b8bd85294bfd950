//! What serializable transactions have read.
//!
//! A lock's target is a hash: of a table, a row version, an exact key, or an index, in which case
//! the lock also has a span of keys. Locks outlast their transaction's commit for as long as a
//! writer that overlapped it is running. If too many pile up, the oldest are folded into a CSN per
//! table, which may cause a needless failure but never misses one.

use cohort_shmem::Segment;
use zerocopy::FromZeros;

use super::SerialId;
use crate::pool::{Chained, END, Link, Pool};

const CAPACITY: usize = 1 << 21;
const BUCKETS: usize = 1 << 17;
const TABLES: usize = 4096;
/// How many locks of committed transactions are kept: without a span, and with one. Those with one
/// share their index's bucket, which every insertion walks.
const KEPT: [usize; 2] = [1 << 18, 1 << 10];

/// The first 16 bytes of the lowest and the highest key.
#[derive(Clone, Copy, PartialEq, Eq, Hash, FromZeros)]
#[repr(C)]
pub struct Span {
    low: u128,
    high: u128,
}

impl Span {
    pub(super) const ALL: Self = Self { low: 0, high: u128::MAX };

    /// All keys from those that start with `low` to those that start with `high`.
    pub fn between(low: &[u8], high: &[u8]) -> Self {
        let pad = |key: &[u8], filler| {
            u128::from_be_bytes(std::array::from_fn(|index| *key.get(index).unwrap_or(&filler)))
        };
        Self { low: pad(low, 0), high: pad(high, 0xFF) }
    }
}

#[derive(Clone, Copy, FromZeros)]
#[repr(C)]
struct Lock {
    span: Span,
    target: u64,
    /// 0 while `owner` runs.
    place: u64,
    owner: SerialId,
    table: u32,
    next_in_bucket: Link,
    /// In its owner's list, or in a queue of committed ones.
    next: Link,
}

impl Chained for Lock {
    fn next_in_bucket(&self) -> Link {
        self.next_in_bucket
    }

    fn set_next_in_bucket(&mut self, next: Link) {
        self.next_in_bucket = next;
    }
}

#[derive(Clone, Copy, FromZeros)]
#[repr(C)]
struct Queue {
    first: Link,
    last: Link,
    len: usize,
}

#[derive(FromZeros)]
#[repr(C)]
struct Header {
    committed: [Queue; 2],
    latest_place: u64,
    /// Some transaction with this place may have read anything at all, or anything in a table.
    folded_everywhere: u64,
    folded: [u64; TABLES],
    /// For each index, the lengths of the exact keys that have been locked in it.
    key_lengths: [u64; TABLES],
}

pub(super) struct ReadLocks {
    header: &'static mut Header,
    pool: Pool<Lock>,
    buckets: &'static mut [Link],
    owned: &'static mut [Link],
}

/// Who has read something that is being written.
#[derive(Default)]
pub(super) struct Readers {
    pub running: Vec<SerialId>,
    /// The highest place among the committed ones.
    pub place: u64,
}

/// Tables may share an entry of the header. The low bit of a file's number only says whether it is logged.
fn table_index(table: u32) -> usize {
    (table / 2) as usize % TABLES
}

impl ReadLocks {
    pub fn new(segment: &mut Segment, procs: usize) -> Self {
        Self {
            header: segment.exclusive(),
            pool: Pool::new(segment, CAPACITY),
            buckets: segment.exclusive_slice(BUCKETS),
            owned: segment.exclusive_slice(procs),
        }
    }

    fn bucket(&self, target: u64) -> impl Iterator<Item = (Link, &Lock)> {
        self.pool.chain(self.buckets[target as usize % BUCKETS])
    }

    pub fn key_lengths(&mut self, table: u32) -> &mut u64 {
        &mut self.header.key_lengths[table_index(table)]
    }

    /// Whether fine locks should give way to locks on whole tables.
    pub fn is_crowded(&self) -> bool {
        self.pool.is_crowded()
    }

    /// Returns the lock, or `None` if there is no room.
    pub fn add(&mut self, owner: SerialId, table: u32, target: u64, span: Span) -> Option<u32> {
        let (bucket, list) = (&mut self.buckets[target as usize % BUCKETS], &mut self.owned[owner.index()]);
        let link = self.pool.add(Lock {
            span,
            target,
            place: 0,
            owner,
            table,
            next_in_bucket: *bucket,
            next: *list,
        })?;
        (*bucket, *list) = (link, link);
        Some(link)
    }

    pub fn narrow(&mut self, lock: u32, span: Span) {
        self.pool[lock].span = span;
    }

    fn free(&mut self, link: Link) {
        let first = &mut self.buckets[self.pool[link].target as usize % BUCKETS];
        *first = self.pool.remove(*first, link);
    }

    pub fn readers(&self, table: u32) -> Readers {
        Readers {
            running: Vec::new(),
            place: self.header.folded_everywhere.max(self.header.folded[table_index(table)]),
        }
    }

    pub fn find(&self, target: u64, key: Span, except: SerialId, readers: &mut Readers) {
        let covers =
            |lock: &Lock| lock.target == target && lock.span.low <= key.high && key.low <= lock.span.high;
        for (_, lock) in self.bucket(target).filter(|(_, lock)| covers(lock)) {
            readers.place = readers.place.max(lock.place);
            readers.running.extend((lock.place == 0 && lock.owner != except).then_some(lock.owner));
        }
    }

    /// Committed transactions' locks on a file that is being dropped no longer stop anybody.
    pub fn fold_everything(&mut self) {
        self.header.folded_everywhere = self.header.latest_place;
    }

    fn enqueue(&mut self, link: Link) {
        let lock = &mut self.pool[link];
        lock.next = END;
        let queue = &mut self.header.committed[usize::from(lock.span != Span::ALL)];
        match std::mem::replace(&mut queue.last, link) {
            last if queue.len > 0 => self.pool[last].next = link,
            _ => queue.first = link,
        }
        queue.len += 1;
    }

    /// Ends `owner`'s locks, or keeps them if it committed at a `place`. No running writer has a
    /// snapshot below `horizon`, so nothing at or below it is kept.
    pub fn release(&mut self, owner: SerialId, place: Option<u64>, horizon: u64) {
        let place = place.filter(|&place| place > horizon);
        self.header.latest_place = self.header.latest_place.max(place.unwrap_or(0));
        let mut link = std::mem::take(&mut self.owned[owner.index()]);
        while link != END {
            let lock = self.pool[link];
            let is_twin =
                |other: &Lock| other.place != 0 && (other.target, other.span) == (lock.target, lock.span);
            let twin = place
                .and_then(|_| self.bucket(lock.target).find(|(_, other)| is_twin(other)))
                .map(|(twin, _)| twin);
            let kept = &mut self.pool[twin.unwrap_or(link)].place;
            *kept = place.unwrap_or(0).max(*kept);
            if place.is_some() && twin.is_none() {
                self.enqueue(link);
            } else {
                self.free(link);
            }
            link = lock.next;
        }
        for (index, limit) in KEPT.into_iter().enumerate() {
            self.expire(index, limit, horizon);
        }
    }

    fn expire(&mut self, index: usize, limit: usize, horizon: u64) {
        // A lock that later readers keep renewing must not hold up those behind it.
        let mut skips = 1;
        while self.header.committed[index].len > 0 {
            let queue = &mut self.header.committed[index];
            let (link, is_over_limit) = (queue.first, queue.len > limit);
            let lock = self.pool[link];
            (queue.first, queue.len) = (lock.next, queue.len - 1);
            if lock.place <= horizon || is_over_limit {
                let folded = &mut self.header.folded[table_index(lock.table)];
                *folded = lock.place.max(*folded);
                self.free(link);
            } else {
                self.enqueue(link);
                if skips == 0 {
                    return;
                }
                skips -= 1;
            }
        }
    }
}
