//! A fixed array in shared memory whose entries are handed out and chained by index. The holds and
//! the read locks are each a hash table of such chains.
//!
//! ```text
//! entries   0    1    2    3    4    5 ...
//! a bucket ─────▶ ●─────────────▶ ●            entry 0 is never used, so a link of 0 ends a chain
//! free     ──────────▶ ●──▶ ●         ▲ those above the high water have never been touched
//! ```

use std::ops::{Index, IndexMut};

use cohort_shmem::Segment;
use zerocopy::FromZeros;

pub(crate) type Link = u32;
pub(crate) const END: Link = 0;

pub(crate) trait Chained: FromZeros + 'static {
    /// A free entry has the next free one here.
    fn next_in_bucket(&self) -> Link;
    fn set_next_in_bucket(&mut self, next: Link);
}

#[derive(FromZeros)]
#[repr(C)]
struct Allocation {
    free: Link,
    high_water: Link,
}

pub(crate) struct Pool<T: Chained> {
    entries: &'static mut [T],
    allocation: &'static mut Allocation,
}

impl<T: Chained> Pool<T> {
    pub fn new(segment: &mut Segment, capacity: usize) -> Self {
        Self { entries: segment.exclusive_slice(capacity), allocation: segment.exclusive() }
    }

    /// Walks a list that runs through any link of the entries.
    pub fn follow(&self, first: Link, next: impl Fn(&T) -> Link) -> impl Iterator<Item = (Link, &T)> {
        let get = |link: Link| (link != END).then(|| (link, &self[link]));
        std::iter::successors(get(first), move |(_, entry)| get(next(entry)))
    }

    pub fn chain(&self, first: Link) -> impl Iterator<Item = (Link, &T)> {
        self.follow(first, T::next_in_bucket)
    }

    pub fn has_room_for(&self, count: usize) -> bool {
        let untouched = self.entries.len() - 1 - self.allocation.high_water as usize;
        untouched >= count || self.chain(self.allocation.free).nth(count - untouched - 1).is_some()
    }

    /// Whether over half of the entries have been touched, and none of those is free.
    pub fn is_crowded(&self) -> bool {
        self.allocation.free == END && self.allocation.high_water as usize > self.entries.len() / 2
    }

    /// Stores an entry that already links to the rest of its chain. `None` if there is no room.
    pub fn add(&mut self, entry: T) -> Option<Link> {
        let mut link = self.allocation.free;
        if link != END {
            self.allocation.free = self[link].next_in_bucket();
        } else if self.has_room_for(1) {
            self.allocation.high_water += 1;
            link = self.allocation.high_water;
        } else {
            return None;
        }
        self[link] = entry;
        Some(link)
    }

    /// Frees an entry of the chain that starts at `first`, and returns the chain's new start.
    #[must_use]
    pub fn remove(&mut self, first: Link, link: Link) -> Link {
        let (next, free) = (self[link].next_in_bucket(), std::mem::replace(&mut self.allocation.free, link));
        let before =
            self.chain(first).take_while(|&(other, _)| other != link).last().map(|(before, _)| before);
        self[link].set_next_in_bucket(free);
        let Some(before) = before else { return next };
        self[before].set_next_in_bucket(next);
        first
    }
}

impl<T: Chained> Index<Link> for Pool<T> {
    type Output = T;

    fn index(&self, link: Link) -> &T {
        &self.entries[link as usize]
    }
}

impl<T: Chained> IndexMut<Link> for Pool<T> {
    fn index_mut(&mut self, link: Link) -> &mut T {
        &mut self.entries[link as usize]
    }
}
