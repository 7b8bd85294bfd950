//! A page of variable-length items. Slots grow up from the header, and items down from the end.
//!
//! | Offset | Size | |
//! |---|---|---|
//! | 12 | 1 | kind: 0 never used, 1 heap, 2 B-tree node, 3 link of a B-tree's free list, 4 sequence |
//! | 13 | 1 | a node's height above the leaves |
//! | 14 | 2 | number of slots |
//! | 16 | 2 | offset of the lowest item |
//! | 18 | 2 | bytes in the holes between items |
//! | 20 | 8 | heap: the prune hint; free list: the next free page |
//! | 28 | 4 each | slots: an item's offset and length |
//!
//! A node keeps its slots in key order. A heap slot keeps its number, and with a length of 0 its
//! offset says what it is: 0 unused, 1 dead, or 256 plus the slot that it redirects to.

use cohort_disk::page::{BODY_END, BODY_START, Page};

pub(super) const KIND: usize = BODY_START;
const LEVEL: usize = 13;
const COUNT: usize = 14;
pub(super) const LOWEST: usize = 16;
pub(super) const HOLES: usize = 18;
const EXTRA: usize = 20;
const SLOTS: usize = 28;

pub(crate) const SLOT_SIZE: usize = 4;
/// The room for slots and items in an empty page.
pub(crate) const CAPACITY: usize = BODY_END - SLOTS;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PageKind {
    Heap = 1,
    Node,
    FreeList,
    Sequence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    Unused,
    /// Its row is gone, but index entries may still point here.
    Dead,
    /// Index entries point here, and the row's oldest remaining version is there.
    Redirect(u8),
    Item,
}

#[inline]
pub(super) fn get(page: &Page, at: usize) -> usize {
    u16::from_le_bytes([page[at], page[at + 1]]).into()
}

#[inline]
fn put(page: &mut Page, at: usize, value: usize) {
    page[at..at + 2].copy_from_slice(&(value as u16).to_le_bytes());
}

#[inline]
pub(crate) fn slot_at(index: usize) -> usize {
    SLOTS + index * SLOT_SIZE
}

#[inline]
pub(super) fn span(page: &Page, index: usize) -> (usize, usize) {
    let word = u32::from_le_bytes(*page[slot_at(index)..].first_chunk().expect("in range"));
    ((word & 0xFFFF) as usize, (word >> 16) as usize)
}

#[inline]
fn set_span(page: &mut Page, index: usize, offset: usize, len: usize) {
    put(page, slot_at(index), offset);
    put(page, slot_at(index) + 2, len);
}

/// Closes the holes.
fn compact(page: &mut Page) {
    let old = *page;
    let mut lowest = BODY_END;
    for index in 0..page.count() {
        let (offset, len) = span(&old, index);
        if len > 0 {
            lowest -= len;
            page[lowest..lowest + len].copy_from_slice(&old[offset..offset + len]);
            put(page, slot_at(index), lowest);
        }
    }
    put(page, LOWEST, lowest);
    put(page, HOLES, 0);
}

/// Finds a place for `len` bytes, leaving room for `count` slots.
#[inline]
fn allocate(page: &mut Page, count: usize, len: usize) -> usize {
    if get(page, LOWEST) < slot_at(count) + len {
        compact(page);
        assert!(get(page, LOWEST) >= slot_at(count) + len, "the item fits");
    }
    let offset = get(page, LOWEST) - len;
    put(page, LOWEST, offset);
    offset
}

pub(crate) trait Slotted {
    fn init(&mut self, kind: u8, level: u8);
    fn is_new(&self) -> bool;
    fn level(&self) -> u8;
    fn count(&self) -> usize;
    fn extra(&self) -> u64;
    fn set_extra(&mut self, value: u64);
    /// Bytes left for slots and items, holes included.
    fn free_space(&self) -> usize;
    fn slot(&self, index: usize) -> Slot;
    /// The bytes of these slots.
    fn slot_array(&self, slots: std::ops::Range<usize>) -> &[u8];
    fn item(&self, index: usize) -> &[u8];
    fn item_mut(&mut self, index: usize) -> &mut [u8];
    /// Where the item's bytes are in the page.
    fn item_range(&self, index: usize) -> std::ops::Range<usize>;
    /// Gives an unused heap slot, or the first one past the end, an item to be filled in.
    fn place(&mut self, index: usize, len: usize) -> &mut [u8];
    /// Empties a heap slot.
    fn set_slot(&mut self, index: usize, slot: Slot);
    /// Inserts an item into a node, moving the later slots up.
    fn insert(&mut self, index: usize, item: &[u8]);
    /// Removes items from a node, moving the later slots down.
    fn remove(&mut self, first: usize, count: usize);
}

impl Slotted for Page {
    fn init(&mut self, kind: u8, level: u8) {
        self[BODY_START..SLOTS].fill(0);
        (self[KIND], self[LEVEL]) = (kind, level);
        put(self, LOWEST, BODY_END);
    }

    #[inline]
    fn is_new(&self) -> bool {
        self[KIND] == 0
    }

    #[inline]
    fn level(&self) -> u8 {
        self[LEVEL]
    }

    #[inline]
    fn count(&self) -> usize {
        get(self, COUNT)
    }

    #[inline]
    fn extra(&self) -> u64 {
        u64::from_le_bytes(*self[EXTRA..].first_chunk().expect("in range"))
    }

    #[inline]
    fn set_extra(&mut self, value: u64) {
        self[EXTRA..SLOTS].copy_from_slice(&value.to_le_bytes());
    }

    #[inline]
    fn free_space(&self) -> usize {
        if self.is_new() { CAPACITY } else { get(self, LOWEST) + get(self, HOLES) - slot_at(self.count()) }
    }

    #[inline]
    fn slot(&self, index: usize) -> Slot {
        if index >= self.count() {
            return Slot::Unused;
        }
        match span(self, index) {
            (_, 1..) => Slot::Item,
            (0, _) => Slot::Unused,
            (1, _) => Slot::Dead,
            (target, _) => Slot::Redirect(target as u8),
        }
    }

    #[inline]
    fn slot_array(&self, slots: std::ops::Range<usize>) -> &[u8] {
        &self[slot_at(slots.start)..slot_at(slots.end)]
    }

    #[inline]
    fn item(&self, index: usize) -> &[u8] {
        &self[self.item_range(index)]
    }

    #[inline]
    fn item_mut(&mut self, index: usize) -> &mut [u8] {
        let range = self.item_range(index);
        &mut self[range]
    }

    #[inline]
    fn item_range(&self, index: usize) -> std::ops::Range<usize> {
        let (offset, len) = span(self, index);
        offset..offset + len
    }

    #[inline]
    fn place(&mut self, index: usize, len: usize) -> &mut [u8] {
        assert!(index <= self.count() && self.slot(index) == Slot::Unused);
        let count = self.count().max(index + 1);
        let offset = allocate(self, count, len);
        put(self, COUNT, count);
        set_span(self, index, offset, len);
        &mut self[offset..offset + len]
    }

    fn set_slot(&mut self, index: usize, slot: Slot) {
        assert!(index < self.count());
        put(self, HOLES, get(self, HOLES) + span(self, index).1);
        let offset = match slot {
            Slot::Unused | Slot::Item => 0,
            Slot::Dead => 1,
            Slot::Redirect(target) => 256 + usize::from(target),
        };
        set_span(self, index, offset, 0);
        let count = (0..self.count()).rfind(|&index| span(self, index) != (0, 0)).map_or(0, |last| last + 1);
        put(self, COUNT, count);
    }

    #[inline]
    fn insert(&mut self, index: usize, item: &[u8]) {
        let count = self.count();
        let offset = allocate(self, count + 1, item.len());
        self[offset..offset + item.len()].copy_from_slice(item);
        self.copy_within(slot_at(index)..slot_at(count), slot_at(index + 1));
        set_span(self, index, offset, item.len());
        put(self, COUNT, count + 1);
    }

    fn remove(&mut self, first: usize, count: usize) {
        let freed: usize = (first..first + count).map(|index| span(self, index).1).sum();
        put(self, HOLES, get(self, HOLES) + freed);
        let end = slot_at(self.count());
        self.copy_within(slot_at(first + count)..end, slot_at(first));
        put(self, COUNT, self.count() - count);
    }
}
