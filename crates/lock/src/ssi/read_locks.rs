//! What serializable transactions have read.
//!
//! A lock's target is a hash: of a table, a row version, an exact key, or an index, in which case
//! the lock also has a span of keys. Locks outlast their transaction's commit for as long as a
//! writer that overlapped it is running. If too many pile up, the oldest are folded into a CSN per
//! table, which may cause a needless failure but never misses one.

use cohort_shmem::Segment;
use zerocopy::FromZeros;

use super::SerialId;

const CAPACITY: usize = 1 << 21;
const BUCKETS: usize = 1 << 17;
const TABLES: usize = 4096;
/// How many locks of committed transactions are kept: without a span, and with one. Those with one
/// share their index's bucket, which every insertion walks.
const KEPT: [usize; 2] = [1 << 18, 1 << 10];

/// An index into the pool. 0 is the end of a list.
type Link = u32;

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
    free: Link,
    high_water: Link,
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
    pool: &'static mut [Lock],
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

impl ReadLocks {
    pub fn new(segment: &mut Segment, procs: usize) -> Self {
        Self {
            header: segment.exclusive(),
            pool: segment.exclusive_slice(CAPACITY),
            buckets: segment.exclusive_slice(BUCKETS),
            owned: segment.exclusive_slice(procs),
        }
    }

    fn bucket(&self, target: u64) -> impl Iterator<Item = (Link, &Lock)> {
        let get = |link: Link| (link != 0).then(|| (link, &self.pool[link as usize]));
        std::iter::successors(get(self.buckets[target as usize % BUCKETS]), move |(_, lock)| {
            get(lock.next_in_bucket)
        })
    }

    pub fn key_lengths(&mut self, table: u32) -> &mut u64 {
        &mut self.header.key_lengths[(table / 2) as usize % TABLES]
    }

    /// Whether fine locks should give way to locks on whole tables.
    pub fn is_crowded(&self) -> bool {
        self.header.free == 0 && self.header.high_water as usize > CAPACITY / 2
    }

    /// Returns the lock, or `None` if there is no room.
    pub fn add(&mut self, owner: SerialId, table: u32, target: u64, span: Span) -> Option<u32> {
        let mut link = self.header.free;
        if link != 0 {
            self.header.free = self.pool[link as usize].next;
        } else {
            link = Some(self.header.high_water + 1).filter(|&link| (link as usize) < CAPACITY)?;
            self.header.high_water = link;
        }
        let next_in_bucket = std::mem::replace(&mut self.buckets[target as usize % BUCKETS], link);
        let next = std::mem::replace(&mut self.owned[owner.index()], link);
        self.pool[link as usize] = Lock { span, target, place: 0, owner, table, next_in_bucket, next };
        Some(link)
    }

    pub fn narrow(&mut self, lock: u32, span: Span) {
        self.pool[lock as usize].span = span;
    }

    fn free(&mut self, link: Link) {
        let Lock { target, next_in_bucket, .. } = self.pool[link as usize];
        let before =
            self.bucket(target).find(|(_, lock)| lock.next_in_bucket == link).map(|(before, _)| before);
        match before {
            Some(before) => self.pool[before as usize].next_in_bucket = next_in_bucket,
            None => self.buckets[target as usize % BUCKETS] = next_in_bucket,
        }
        self.pool[link as usize].next = std::mem::replace(&mut self.header.free, link);
    }

    pub fn readers(&self, table: u32) -> Readers {
        Readers {
            running: Vec::new(),
            place: self.header.folded_everywhere.max(self.header.folded[(table / 2) as usize % TABLES]),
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
        let lock = &mut self.pool[link as usize];
        lock.next = 0;
        let queue = &mut self.header.committed[usize::from(lock.span != Span::ALL)];
        match std::mem::replace(&mut queue.last, link) {
            last if queue.len > 0 => self.pool[last as usize].next = link,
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
        while link != 0 {
            let lock = self.pool[link as usize];
            let is_twin =
                |other: &Lock| other.place != 0 && (other.target, other.span) == (lock.target, lock.span);
            let twin = place
                .and_then(|_| self.bucket(lock.target).find(|(_, other)| is_twin(other)))
                .map(|(twin, _)| twin);
            let kept = &mut self.pool[twin.unwrap_or(link) as usize].place;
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
            let lock = self.pool[link as usize];
            (queue.first, queue.len) = (lock.next, queue.len - 1);
            if lock.place <= horizon || is_over_limit {
                let folded = &mut self.header.folded[(lock.table / 2) as usize % TABLES];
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
