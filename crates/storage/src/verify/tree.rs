//! Walking a B-tree from left to right, and checking its shape on the way.
//!
//! A node is entered only if it has the right level and lies in order between its fences. So the
//! entries that come out are sorted whatever the damage, with a gap for each node that was left out.

use super::Verifier;
use crate::btree::{FREE_LIST, ROOT, split_branch};
use crate::files::{PageKey, Part};
use crate::page::{Page, PageKind, Slotted};

struct Node {
    key: PageKey,
    page: Page,
    next: usize,
    low: Vec<u8>,
    high: Option<Vec<u8>>,
}

pub(super) struct Walk<'a, 'w> {
    verifier: &'a Verifier<'w>,
    part: Part,
    pages: u32,
    path: Vec<Node>,
    /// A bit for each page.
    reached: Vec<u64>,
    /// Whether a node was left out since the last entry.
    pub is_after_gap: bool,
    /// Whether a page that leads to others was left out.
    has_lost_pages: bool,
}

impl Node {
    /// An entry, or a separator.
    fn bound(&self, index: usize) -> &[u8] {
        let item = self.page.item(index);
        if self.page.level() == 0 { item } else { split_branch(item).0 }
    }

    fn flaw(&self, level: Option<u8>) -> Option<String> {
        let first = usize::from(self.page.level() > 0);
        if let Some(level) = level.filter(|&level| self.page.is_new() || level != self.page.level()) {
            return Some(format!("its parent expects a node of level {level} here"));
        }
        (first..self.page.count()).find_map(|index| {
            let bound = self.bound(index);
            if index > first && bound <= self.bound(index - 1) {
                Some(format!("slot {index}: the entry is out of order"))
            } else if bound < &self.low[..] || self.high.as_deref().is_some_and(|high| bound >= high) {
                Some(format!("slot {index}: the entry lies outside the separators that lead here"))
            } else {
                None
            }
        })
    }
}

impl<'a, 'w> Walk<'a, 'w> {
    pub fn new(verifier: &'a Verifier<'w>, part: Part) -> Self {
        let pages = verifier.begin(part);
        let reached = vec![0; pages.div_ceil(64) as usize];
        let mut walk = Self {
            verifier,
            part,
            pages,
            path: Vec::new(),
            reached,
            is_after_gap: false,
            has_lost_pages: false,
        };
        if pages > ROOT {
            walk.enter(part.page(ROOT), ROOT, None, Vec::new(), None);
        }
        walk
    }

    /// Marks a page as reached, and tells whether that is news.
    fn mark(&mut self, number: u32) -> bool {
        let (word, bit) = (&mut self.reached[number as usize / 64], 1 << (number % 64));
        std::mem::replace(word, *word | bit) & bit == 0
    }

    fn reach(&mut self, from: PageKey, number: u32, kind: PageKind) -> Option<Page> {
        if number >= self.pages {
            self.verifier
                .report_page(from, format_args!("it leads to block {number}, past the end of the file"));
        } else if !self.mark(number) {
            self.verifier
                .report_page(from, format_args!("it leads to block {number}, which is in use already"));
        } else {
            return self.verifier.visit(self.part.page(number), &[kind]);
        }
        None
    }

    fn enter(&mut self, from: PageKey, number: u32, level: Option<u8>, low: Vec<u8>, high: Option<Vec<u8>>) {
        let page = self.reach(from, number, PageKind::Node);
        let node = page.map(|page| Node { key: self.part.page(number), page, next: 0, low, high });
        let is_sound = |node: &Node| {
            node.flaw(level).inspect(|flaw| self.verifier.report_page(node.key, flaw)).is_none()
        };
        if let Some(node) = node.filter(is_sound) {
            self.path.push(node);
        } else {
            self.is_after_gap = true;
            self.has_lost_pages |= level != Some(0);
        }
    }

    /// Comes down to the next entry, and gives its leaf, its slot and its bytes.
    pub fn peek(&mut self) -> Option<(PageKey, usize, &[u8])> {
        loop {
            let node = self.path.last_mut()?;
            let (index, count) = (node.next, node.page.count());
            if index == count {
                self.path.pop();
            } else if let Some(level) = node.page.level().checked_sub(1) {
                node.next += 1;
                let low = if index == 0 { node.low.clone() } else { node.bound(index).to_vec() };
                let high =
                    if index + 1 == count { node.high.clone() } else { Some(node.bound(index + 1).to_vec()) };
                let (from, child) = (node.key, split_branch(node.page.item(index)).1);
                self.enter(from, child, Some(level), low, high);
            } else {
                break;
            }
        }
        self.path.last().map(|leaf| (leaf.key, leaf.next, leaf.page.item(leaf.next)))
    }

    /// Steps over the entry that [`Self::peek`] gave.
    pub fn advance(&mut self) {
        if let Some(leaf) = self.path.last_mut() {
            leaf.next += 1;
        }
        self.is_after_gap = false;
    }

    /// After the last entry: every other page must be on the free list, or never used.
    pub fn finish(mut self) {
        let (mut from, mut next) = (self.part.page(FREE_LIST), (self.pages > 0).then_some(FREE_LIST));
        while let Some(number) = next {
            let page = self.reach(from, number, PageKind::FreeList);
            self.has_lost_pages |= page.is_none();
            next = page.map(|page| page.extra() as u32).filter(|&next| next != FREE_LIST);
            from = self.part.page(number.min(self.pages));
        }
        for number in 0..self.pages {
            let key = self.part.page(number);
            if self.mark(number)
                && let Some(page) = self.verifier.visit(key, &[PageKind::Node, PageKind::FreeList])
                && !page.is_new()
                && !self.has_lost_pages
            {
                self.verifier.report_page(key, "neither the root nor the free list leads here");
            }
        }
    }
}
