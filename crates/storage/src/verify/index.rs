//! Comparing an index with its table: a merge of the entries that it has with those that it should have.

use std::cmp::Ordering;

use super::Verifier;
use super::tree::Walk;
use crate::btree::tid_of;
use crate::heap::MAX_SLOTS;
use crate::page::{Flags, PageKind, Slot, Slotted, Version};
use crate::{Btree, Heap, Tid};

pub struct IndexCheck<'a, 'w> {
    verifier: &'a Verifier<'w>,
    tree: Btree,
    heap: Heap,
    walk: Walk<'a, 'w>,
    /// Whether the entry of every live row is expected. If not, any live row may have one.
    is_complete: bool,
    /// The last entry that had to be unique.
    last_unique: Vec<u8>,
}

fn key_of(entry: &[u8]) -> Option<&[u8]> {
    entry.split_last_chunk::<{ Tid::ENCODED_SIZE }>().map(|(key, _)| key)
}

fn place(tid: Tid) -> String {
    format!("block {}, slot {} of the table", tid.page, tid.slot)
}

impl<'a, 'w> IndexCheck<'a, 'w> {
    pub fn new(verifier: &'a Verifier<'w>, tree: Btree, heap: Heap, is_complete: bool) -> Self {
        let walk = Walk::new(verifier, tree.0.main());
        Self { verifier, tree, heap, walk, is_complete, last_unique: Vec::new() }
    }

    /// Turns a key into the entry for the row at `root`.
    pub fn make_entry(key: &mut Vec<u8>, root: Tid) {
        key.extend(root.to_bytes());
    }

    /// Takes the entry of a live row. They must come in ascending order.
    pub fn expect(&mut self, entry: &[u8], is_unique: bool) {
        if is_unique {
            if key_of(&self.last_unique) == key_of(entry) {
                let [first, second] = [&self.last_unique, entry].map(|entry| place(tid_of(entry)));
                let message = format_args!("the live rows in {first} and in {second} have the same key");
                self.verifier.report(self.tree.0, None, message);
            }
            entry.clone_into(&mut self.last_unique);
        }
        loop {
            match self.walk.peek().map(|(.., found)| found.cmp(entry)) {
                Some(Ordering::Less) => self.pass_unclaimed(),
                Some(Ordering::Equal) => return self.walk.advance(),
                _ => break,
            }
        }
        if !self.walk.is_after_gap {
            let message = format_args!("the live row in {} has no entry with its key", place(tid_of(entry)));
            self.verifier.report(self.tree.0, None, message);
        }
    }

    pub fn finish(mut self) {
        while self.walk.peek().is_some() {
            self.pass_unclaimed();
        }
        self.walk.finish();
    }

    /// Steps over an entry that no live row has asked for. It must lead to one that is not live.
    fn pass_unclaimed(&mut self) {
        let Some((leaf, slot, tid)) = self.walk.peek().map(|(leaf, slot, entry)| (leaf, slot, tid_of(entry)))
        else {
            return;
        };
        self.walk.advance();
        if let Some(flaw) = self.flaw_of_target(tid) {
            self.verifier.report_slot(leaf, slot, format_args!("the entry leads to {}, {flaw}", place(tid)));
        }
    }

    fn flaw_of_target(&self, tid: Tid) -> Option<&'static str> {
        let (verifier, part, root) = (self.verifier, self.heap.0.main(), tid.slot.into());
        if tid.page >= verifier.engine.pages(part) {
            return Some("which lies past its end");
        }
        let page = verifier.fetch(part.page(tid.page), &[PageKind::Heap]).ok()?;
        match page.slot(root) {
            Slot::Unused => Some("which is unused"),
            Slot::Item if Version::at(&page, root).has(Flags::HEAP_ONLY) => Some("which is heap-only"),
            _ if !self.is_complete => None,
            _ => verifier
                .follow(&page, root, &mut [false; MAX_SLOTS])
                .ok()?
                .map(|_| "whose row lacks that key"),
        }
    }
}
