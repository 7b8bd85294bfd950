//! Who holds what: a hash table of holds, each also on a list of its owner's.
//!
//! A hold on a page has a bit for each row, so locking every row of a table costs one hold per page,
//! writes no page and no WAL, and needs no XID.

use cohort_shmem::Segment;
use cohort_shmem::atomic::{AtomicU32, AtomicU64};
use cohort_txn::{Error, ProcId, Result};
use zerocopy::FromZeros;

use crate::mode::{Key, Modes};
use crate::pool::{Chained, END, Link, Pool};
use crate::{Epoch, RowId};

/// Enough for ten million rows even at one per page. Only the part in use takes memory.
const CAPACITY: usize = 12 << 20;
const BUCKET_BITS: u32 = 17;

/// A bit for each row of a page.
#[derive(Clone, Copy, Default, PartialEq, Eq, FromZeros)]
#[repr(transparent)]
pub(crate) struct Slots(pub [u64; 4]);

impl Slots {
    pub fn contains(&self, slot: u8) -> bool {
        self.0[usize::from(slot / 64)] >> (slot % 64) & 1 != 0
    }

    pub fn add_all(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(word, more)| *word |= more);
    }

    pub fn remove_all(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(word, gone)| *word &= !gone);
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

impl Chained for Hold {
    fn next_in_bucket(&self) -> Link {
        self.next_in_bucket
    }

    fn set_next_in_bucket(&mut self, next: Link) {
        self.next_in_bucket = next;
    }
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
        self.first.load() == END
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

pub(crate) struct Holds {
    pub buckets: Buckets,
    pool: Pool<Hold>,
    /// Each owner's holds on pages. A session remembers its other holds itself, and a prepared
    /// transaction has them here too.
    lists: &'static mut [Link],
}

impl Holds {
    pub fn new(segment: &mut Segment, procs: usize) -> Self {
        Self {
            buckets: Buckets(segment.shared_slice(1 << BUCKET_BITS)),
            pool: Pool::new(segment, CAPACITY),
            lists: segment.exclusive_slice(procs),
        }
    }

    fn in_bucket(&self, key: Key) -> impl Iterator<Item = (Link, &Hold)> {
        self.pool.chain(self.buckets.of(key).first.load())
    }

    pub fn on(&self, key: Key) -> impl Iterator<Item = &Hold> {
        self.in_bucket(key).map(|(_, hold)| hold).filter(move |hold| hold.key == key)
    }

    /// The holds on a row's page that include it.
    pub fn on_row(&self, row: RowId) -> impl Iterator<Item = &Hold> {
        self.on(Key::page(row.page)).filter(move |hold| hold.slots.contains(row.slot))
    }

    pub fn for_each_on(&mut self, key: Key, mut change: impl FnMut(&mut Hold)) {
        let mut link = self.buckets.of(key).first.load();
        while link != END {
            let hold = &mut self.pool[link];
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
        self.pool.has_room_for(holds)
    }

    fn insert(&mut self, key: Key, owner: ProcId, mode: Modes, epoch: Epoch) -> Result<Link> {
        let (first, slots) = (&self.buckets.of(key).first, Slots::default());
        let hold = Hold { key, owner, epoch, mode, next_in_bucket: first.load(), next_of_owner: END, slots };
        let link = self.pool.add(hold).ok_or(Error::OutOfSharedMemory("locks"))?;
        first.store(link);
        Ok(link)
    }

    fn unlink(&mut self, link: Link) {
        let first = &self.buckets.of(self.pool[link].key).first;
        first.store_release(self.pool.remove(first.load(), link));
    }

    pub fn add_object(&mut self, key: Key, owner: ProcId, mode: Modes) -> Result<()> {
        self.insert(key, owner, mode, 0).map(drop)
    }

    pub fn remove_object(&mut self, key: Key, owner: ProcId, mode: Modes) {
        if let Some(link) = self.find(key, owner, mode, 0) {
            self.unlink(link);
        }
    }

    /// The rows of a hold on `owner`'s list, which is added if need be.
    pub fn listed_mut(&mut self, page: Key, owner: ProcId, mode: Modes, epoch: Epoch) -> Result<&mut Slots> {
        let link = if let Some(link) = self.find(page, owner, mode, epoch) {
            link
        } else {
            let link = self.insert(page, owner, mode, epoch)?;
            self.pool[link].next_of_owner = std::mem::replace(&mut self.lists[owner.index()], link);
            link
        };
        Ok(&mut self.pool[link].slots)
    }

    pub fn listed(&self, owner: ProcId) -> impl Iterator<Item = &Hold> {
        self.pool.follow(self.lists[owner.index()], |hold| hold.next_of_owner).map(|(_, hold)| hold)
    }

    pub fn all(&self) -> impl Iterator<Item = &Hold> {
        self.buckets.0.iter().flat_map(|bucket| self.pool.chain(bucket.first.load())).map(|(_, hold)| hold)
    }

    /// Removes up to `limit` of `owner`'s listed holds from `epoch` on, and tells whether that
    /// was all of them.
    pub fn remove_listed(&mut self, owner: ProcId, epoch: Epoch, needs: u64, mut limit: usize) -> bool {
        let (mut before, mut link) = (END, self.lists[owner.index()]);
        while link != END && limit > 0 {
            let hold = self.pool[link];
            if hold.epoch < epoch {
                before = link;
            } else {
                self.buckets.of(hold.key).released_at.fetch_max(needs);
                self.unlink(link);
                limit -= 1;
                match before {
                    END => self.lists[owner.index()] = hold.next_of_owner,
                    _ => self.pool[before].next_of_owner = hold.next_of_owner,
                }
            }
            link = hold.next_of_owner;
        }
        link == END
    }
}
