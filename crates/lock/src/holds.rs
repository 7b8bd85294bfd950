//! Who holds what: a hash table of holds, each also on a list of its owner's.
//!
//! A hold on a page has a bit for each row, so locking every row of a table costs one hold per page,
//! writes no page and no WAL, and needs no XID.

use cohort_shmem::Segment;
use cohort_shmem::atomic::{AtomicU32, AtomicU64};
use cohort_txn::{Error, ProcId, Result};
use zerocopy::FromZeros;

use crate::Epoch;
use crate::mode::{Key, Modes};

/// Enough for ten million rows even at one per page. Only the part in use takes memory.
const CAPACITY: usize = 12 << 20;
const BUCKET_BITS: u32 = 17;

/// An index into the pool. 0 is the end of a list.
type Link = u32;

#[derive(Clone, Copy, Default, PartialEq, Eq, FromZeros)]
#[repr(transparent)]
pub(crate) struct Slots(pub [u64; 4]);

impl Slots {
    pub fn contains(&self, slot: u8) -> bool {
        self.0[usize::from(slot / 64)] >> (slot % 64) & 1 != 0
    }

    pub fn set(&mut self, slot: u8, value: bool) {
        let word = &mut self.0[usize::from(slot / 64)];
        *word = *word & !(1 << (slot % 64)) | u64::from(value) << (slot % 64);
    }
}

#[derive(Clone, Copy, FromZeros)]
#[repr(C)]
pub(crate) struct Hold {
    pub key: Key,
    pub owner: ProcId,
    pub epoch: Epoch,
    pub mode: Modes,
    next_in_bucket: Link,
    next_of_owner: Link,
    pub slots: Slots,
}

#[derive(FromZeros)]
#[repr(C)]
pub(crate) struct Bucket {
    /// Changed under the latch. Read without it to learn that a page has no row locks.
    first: AtomicU32,
    /// The highest `needs` of a transaction that has released row locks here. Whoever comes next
    /// may depend on all that it did.
    pub released_at: AtomicU64,
}

impl Bucket {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.first.load() == 0
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Buckets(&'static [Bucket]);

impl Buckets {
    #[inline]
    pub fn of(self, key: Key) -> &'static Bucket {
        &self.0[key.hash(BUCKET_BITS)]
    }
}

#[derive(FromZeros)]
#[repr(C)]
struct Allocation {
    free: Link,
    high_water: Link,
}

pub(crate) struct Holds {
    pub buckets: Buckets,
    pool: &'static mut [Hold],
    allocation: &'static mut Allocation,
    /// Each owner's holds on pages. A session remembers its other holds itself, and a prepared
    /// transaction has them here too.
    lists: &'static mut [Link],
}

impl Holds {
    pub fn new(segment: &mut Segment, procs: usize) -> Self {
        Self {
            buckets: Buckets(segment.shared_slice(1 << BUCKET_BITS)),
            pool: segment.exclusive_slice(CAPACITY),
            allocation: segment.exclusive(),
            lists: segment.exclusive_slice(procs),
        }
    }

    fn follow(&self, first: Link, next: fn(&Hold) -> Link) -> impl Iterator<Item = (Link, &Hold)> {
        let get = |link: Link| (link != 0).then(|| (link, &self.pool[link as usize]));
        std::iter::successors(get(first), move |(_, hold)| get(next(hold)))
    }

    fn in_bucket(&self, key: Key) -> impl Iterator<Item = (Link, &Hold)> {
        self.follow(self.buckets.of(key).first.load(), |hold| hold.next_in_bucket)
    }

    pub fn on(&self, key: Key) -> impl Iterator<Item = &Hold> {
        self.in_bucket(key).map(|(_, hold)| hold).filter(move |hold| hold.key == key)
    }

    pub fn for_each_on(&mut self, key: Key, mut change: impl FnMut(&mut Hold)) {
        let mut link = self.buckets.of(key).first.load();
        while link != 0 {
            let hold = &mut self.pool[link as usize];
            if hold.key == key {
                change(hold);
            }
            link = hold.next_in_bucket;
        }
    }

    fn find(&self, key: Key, owner: ProcId, mode: Modes, epoch: Epoch) -> Option<Link> {
        let is_it = |hold: &Hold| (hold.key, hold.owner, hold.mode, hold.epoch) == (key, owner, mode, epoch);
        self.in_bucket(key).find(|(_, hold)| is_it(hold)).map(|(link, _)| link)
    }

    pub fn has_room_for(&self, holds: usize) -> bool {
        let unused = CAPACITY - 1 - self.allocation.high_water as usize;
        let mut freed = self.follow(self.allocation.free, |hold| hold.next_in_bucket);
        unused >= holds || freed.nth(holds - unused - 1).is_some()
    }

    fn insert(&mut self, key: Key, owner: ProcId, mode: Modes, epoch: Epoch) -> Result<Link> {
        if !self.has_room_for(1) {
            return Err(Error::OutOfSharedMemory("locks"));
        }
        let mut link = self.allocation.free;
        if link == 0 {
            self.allocation.high_water += 1;
            link = self.allocation.high_water;
        } else {
            self.allocation.free = self.pool[link as usize].next_in_bucket;
        }
        let next_in_bucket = self.buckets.of(key).first.swap(link);
        let slots = Slots::default();
        self.pool[link as usize] = Hold { key, owner, epoch, mode, next_in_bucket, next_of_owner: 0, slots };
        Ok(link)
    }

    fn unlink(&mut self, link: Link) {
        let Hold { key, next_in_bucket, .. } = self.pool[link as usize];
        let before = self.in_bucket(key).find(|(_, hold)| hold.next_in_bucket == link).map(|(link, _)| link);
        match before {
            Some(before) => self.pool[before as usize].next_in_bucket = next_in_bucket,
            None => self.buckets.of(key).first.store_release(next_in_bucket),
        }
        self.pool[link as usize].next_in_bucket = std::mem::replace(&mut self.allocation.free, link);
    }

    pub fn add_object(&mut self, key: Key, owner: ProcId, mode: Modes) -> Result<()> {
        self.insert(key, owner, mode, 0).map(drop)
    }

    pub fn remove_object(&mut self, key: Key, owner: ProcId, mode: Modes) {
        self.find(key, owner, mode, 0).into_iter().for_each(|link| self.unlink(link));
    }

    /// The rows of a hold on `owner`'s list, which is added if need be.
    pub fn listed_mut(&mut self, page: Key, owner: ProcId, mode: Modes, epoch: Epoch) -> Result<&mut Slots> {
        let link = if let Some(link) = self.find(page, owner, mode, epoch) {
            link
        } else {
            let link = self.insert(page, owner, mode, epoch)?;
            self.pool[link as usize].next_of_owner = std::mem::replace(&mut self.lists[owner.index()], link);
            link
        };
        Ok(&mut self.pool[link as usize].slots)
    }

    pub fn listed(&self, owner: ProcId) -> impl Iterator<Item = &Hold> {
        self.follow(self.lists[owner.index()], |hold| hold.next_of_owner).map(|(_, hold)| hold)
    }

    pub fn all(&self) -> impl Iterator<Item = &Hold> {
        let chains = self
            .buckets
            .0
            .iter()
            .flat_map(|bucket| self.follow(bucket.first.load(), |hold| hold.next_in_bucket));
        chains.map(|(_, hold)| hold)
    }

    /// Removes up to `limit` of `owner`'s listed holds from `epoch` on, and tells whether that
    /// was all of them.
    pub fn remove_listed(&mut self, owner: ProcId, epoch: Epoch, needs: u64, mut limit: usize) -> bool {
        let (mut before, mut link) = (0, self.lists[owner.index()]);
        while link != 0 && limit > 0 {
            let hold = self.pool[link as usize];
            if hold.epoch < epoch {
                before = link;
            } else {
                self.buckets.of(hold.key).released_at.fetch_max(needs);
                self.unlink(link);
                limit -= 1;
                match before {
                    0 => self.lists[owner.index()] = hold.next_of_owner,
                    _ => self.pool[before as usize].next_of_owner = hold.next_of_owner,
                }
            }
            link = hold.next_of_owner;
        }
        link == 0
    }
}
