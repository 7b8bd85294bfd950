//! Adding entries, and splitting nodes to make room.
//!
//! ```text
//! parent   | ·· | "m" |                              | ·· | "e" | "m" |
//! leaf     | ant | cow | elk | goat |   is full      | ant | cow |    | elk | goat |
//! ```
//!
//! A split is an operation of its own, done before the insertion tries again. It latches only the
//! full node and its parent. If the parent has no room for the separator, the parent is split first.

use cohort_txn::Result;

use super::descend::{Cut, Fences};
use super::{Btree, Bytes, FREE_LIST, ROOT, branch_entry, leaf_entry, separator, split_branch};
use crate::buffer::PageMut;
use crate::page::{CAPACITY, Change, Page, PageKind, SLOT_SIZE, Slotted};
use crate::{Engine, Tid, Txn};

/// How full a node is left, in percent, when keys arrive in ascending order.
pub(super) const ASCENDING_FILL: usize = 90;

/// The changes that make a page a node with these entries.
pub(super) fn node_with<'a>(level: u8, entries: impl Iterator<Item = &'a [u8]>) -> Vec<Change<'a>> {
    let inserts = entries.enumerate().map(|(index, entry)| Change::InsertEntry { index, entry });
    std::iter::once(Change::init(PageKind::Node, level)).chain(inserts).collect()
}

/// The first entry of the right half.
fn split_point(node: &Page, is_ascending: bool) -> usize {
    let mut left = (CAPACITY - node.free_space()) * if is_ascending { ASCENDING_FILL } else { 50 } / 100;
    let fits = |index: &usize| {
        left.checked_sub(node.item(*index).len() + SLOT_SIZE).inspect(|rest| left = *rest).is_some()
    };
    (0..node.count()).take_while(fits).count().clamp(1, node.count() - 1)
}

/// A page for a new node. If it came off the free list, that is still to be logged.
struct NewNode {
    page: PageMut,
    free_list: Option<(PageMut, [Change<'static>; 1])>,
}

impl NewNode {
    fn commit(
        mut self,
        engine: &Engine,
        contents: &[Change<'_>],
        others: &mut [(&mut PageMut, &[Change<'_>])],
    ) -> Result<()> {
        let mut pages: Vec<_> = others.iter_mut().map(|(page, changes)| (&mut **page, *changes)).collect();
        pages.push((&mut self.page, contents));
        pages.extend(self.free_list.as_mut().map(|(page, changes)| (page, &changes[..])));
        engine.change_pages(&mut pages)
    }
}

impl Btree {
    pub fn insert(self, txn: &Txn, key: &[u8], tid: Tid) -> Result<()> {
        let mut entry = Bytes::new();
        leaf_entry(&mut entry, key, tid)?;
        let mut fences = Fences::new();
        let mut leaf = self.leaf_with_room(txn.engine(), &entry, &mut fences)?;
        let index = Cut::Before(&entry).position(&leaf, &fences);
        Self::put(txn.engine(), &mut leaf, index, &entry)?;
        drop(leaf);
        txn.track(|tracker| tracker.wrote_key(self.0.0, key))
    }

    /// An entry that is there already is not added again.
    #[inline]
    pub(super) fn put(engine: &Engine, leaf: &mut PageMut, index: usize, entry: &[u8]) -> Result<()> {
        if index < leaf.count() && leaf.item(index) == entry {
            return Ok(());
        }
        let changes = [Change::init(PageKind::Node, 0), Change::InsertEntry { index, entry }];
        let first = usize::from(!leaf.is_new());
        engine.change(leaf, &changes[first..])
    }

    #[inline]
    pub(super) fn leaf_with_room(
        self,
        engine: &Engine,
        entry: &[u8],
        fences: &mut Fences,
    ) -> Result<PageMut> {
        engine.extend_to(self.part(), ROOT + 1)?;
        loop {
            let leaf: PageMut = self.descend(engine, Cut::Before(entry), false, 0, fences)?;
            if leaf.free_space() >= entry.len() + SLOT_SIZE {
                return Ok(leaf);
            }
            drop(leaf);
            self.split(engine, Cut::Before(entry), 0, entry.len() + SLOT_SIZE)?;
        }
    }

    fn new_node(self, engine: &Engine) -> Result<NewNode> {
        let list = engine.write(self.part().page(FREE_LIST))?;
        if list.extra() == 0 {
            drop(list);
            return Ok(NewNode { page: engine.extend(self.part())?, free_list: None });
        }
        let page = engine.write(self.part().page(list.extra() as u32))?;
        let next = Change::SetNextFree(page.extra() as u32);
        Ok(NewNode { page, free_list: Some((list, [next])) })
    }

    /// Takes one step towards `room` in the node at `level` that `cut` leads to.
    #[cold]
    fn split(self, engine: &Engine, cut: Cut<'_>, level: u8, room: usize) -> Result<()> {
        let mut fences = Fences::new();
        let mut parent: PageMut = self.descend(engine, cut, false, level + 1, &mut fences)?;
        if parent.level() == level {
            return if parent.free_space() < room {
                self.push_root_down(engine, &mut parent)
            } else {
                Ok(())
            };
        }
        let index = cut.child(&parent, false);
        let mut node = engine.write(self.part().page(split_branch(parent.item(index)).1))?;
        if node.free_space() >= room {
            return Ok(());
        }
        let old: Page = *node;
        let count = old.count();
        let is_rightmost = fences.high.is_empty() && index + 1 == parent.count();
        let first =
            split_point(&old, is_rightmost && cut.place_of(old.item(count - count.div_ceil(10))).is_lt());
        let separator = separator(level, old.item(first - 1), old.item(first));
        let needed = branch_entry(separator, 0).len() + SLOT_SIZE;
        if parent.free_space() < needed {
            drop((node, parent));
            return self.split(engine, cut, level + 1, needed);
        }
        let right = self.new_node(engine)?;
        let entry = branch_entry(separator, right.page.key().number());
        let link = [Change::InsertEntry { index: index + 1, entry: &entry }];
        let shorten = [Change::RemoveEntries { first, count: count - first }];
        let contents = node_with(level, (first..count).map(|index| old.item(index)));
        right.commit(engine, &contents, &mut [(&mut parent, &link), (&mut node, &shorten)])
    }

    /// Moves the root's entries to a new only child, which can then be split like any other.
    fn push_root_down(self, engine: &Engine, root: &mut PageMut) -> Result<()> {
        let old: Page = **root;
        let child = self.new_node(engine)?;
        let entry = branch_entry(&[], child.page.key().number());
        let contents = node_with(old.level(), (0..old.count()).map(|index| old.item(index)));
        child.commit(engine, &contents, &mut [(root, &node_with(old.level() + 1, [&entry[..]].into_iter()))])
    }
}
