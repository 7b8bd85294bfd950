//! From a page's key to its frame: a chained hash table whose links are in the frames.
//!
//! Changes take the latch of one of many partitions. A lookup takes none. It can go astray when a
//! frame moves to another chain under it, so a hit must be confirmed under the frame's latch, and
//! a miss is confirmed under the partition's.

use cohort_shmem::atomic::AtomicU32;
use cohort_shmem::{Latch, Padded, Prefetcher, Segment, latches, use_huge_pages};

use super::frame::{Frame, NO_PAGE, PageMut};
use crate::files::PageKey;

const PARTITIONS: usize = 128;
/// How far a lookup without the latch goes before it suspects that it has gone astray.
const UNLATCHED_STEPS: usize = 16;

/// Links hold a frame's index plus one.
pub(super) struct Map {
    pub frames: &'static [Frame],
    buckets: &'static [AtomicU32],
    partitions: &'static [Padded<Latch<(), latches::BufferMapping>>],
}

impl Map {
    pub fn new(segment: &mut Segment, frames: usize) -> Self {
        let buckets = segment.shared_slice((4 * frames).next_power_of_two());
        use_huge_pages(buckets);
        Self { buckets, partitions: segment.shared_slice(PARTITIONS), frames: segment.shared_slice(frames) }
    }

    #[inline]
    fn bucket(&self, key: PageKey) -> usize {
        (key.0.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize & (self.buckets.len() - 1)
    }

    #[inline]
    pub fn follow(&self, link: &AtomicU32) -> Option<&'static Frame> {
        self.frames.get((link.load() as usize).wrapping_sub(1))
    }

    pub fn link_to(&self, frame: &Frame) -> u32 {
        self.frames.element_offset(frame).expect("a frame of this pool") as u32 + 1
    }

    #[inline]
    fn search(&self, key: PageKey, steps: usize) -> Option<&'static Frame> {
        let mut link = &self.buckets[self.bucket(key)];
        for _ in 0..steps {
            let frame = self.follow(link)?;
            // The page's header is wanted next, and lies in the line after the tag's.
            Prefetcher::new(frame).advance(2);
            if frame.tag.load() == key.0 {
                return Some(frame);
            }
            link = &frame.next;
        }
        None
    }

    #[inline]
    pub fn find(&self, key: PageKey) -> Option<&'static Frame> {
        self.search(key, UNLATCHED_STEPS).or_else(|| {
            let _partition = self.partitions[self.bucket(key) % PARTITIONS].shared();
            self.search(key, usize::MAX)
        })
    }

    /// The frame that most likely holds the page, found without waiting for any frame to reach the CPU.
    /// It also readies the same question about the page after it.
    #[inline]
    pub fn guess(&self, key: PageKey) -> Option<&'static Frame> {
        Prefetcher::new(&self.buckets[self.bucket(PageKey(key.0.wrapping_add(1)))]).advance(1);
        self.first_in_bucket(key)
    }

    #[inline]
    pub fn first_in_bucket(&self, key: PageKey) -> Option<&'static Frame> {
        self.follow(&self.buckets[self.bucket(key)])
    }

    /// Gives an empty frame to `key`, unless another frame has it already.
    pub fn insert(&self, key: PageKey, empty: &PageMut) -> bool {
        let bucket = self.bucket(key);
        let _partition = self.partitions[bucket % PARTITIONS].exclusive();
        if self.search(key, usize::MAX).is_some() {
            return false;
        }
        empty.frame.tag.store(key.0);
        empty.frame.next.store(self.buckets[bucket].load());
        self.buckets[bucket].store(self.link_to(empty.frame));
        true
    }

    /// Empties a frame, unless it is pinned.
    pub fn remove(&self, page: &PageMut) -> bool {
        self.unlink(page, true)
    }

    /// Empties a frame whose page could not be read. Those who have pinned it will get the latch
    /// and see that; the frame is not used again until they have.
    pub fn abandon(&self, page: &PageMut) {
        self.unlink(page, false);
    }

    fn unlink(&self, page: &PageMut, respect_pins: bool) -> bool {
        let (key, frame) = (page.key(), page.frame);
        let bucket = self.bucket(key);
        let _partition = self.partitions[bucket % PARTITIONS].exclusive();
        // Clear the tag, then read the pins. A waiter pins, then reads the tag.
        frame.tag.store(NO_PAGE);
        if respect_pins && frame.pins.load() != 0 {
            frame.tag.store(key.0);
            return false;
        }
        let mut link = &self.buckets[bucket];
        while link.load() != self.link_to(frame) {
            link = &self.follow(link).expect("the frame is in its bucket").next;
        }
        link.store(frame.next.load());
        frame.state.store(0);
        true
    }
}
