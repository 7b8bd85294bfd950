//! Building an index from sorted entries, from the leaves up. Each page is written once.

use cohort_txn::Result;

use super::insert::{ASCENDING_FILL, node_with};
use super::{Btree, Bytes, ROOT, branch_entry, leaf_entry, separator};
use crate::page::{CAPACITY, Page, PageKind, SLOT_SIZE, Slotted};
use crate::{Tid, Txn};

/// The node of one level that is being filled.
struct Open {
    page: Page,
    /// What parts it from the node before it.
    separator: Vec<u8>,
}

pub struct Builder<'a> {
    tree: Btree,
    txn: &'a Txn,
    levels: Vec<Open>,
}

impl Btree {
    /// The index must be empty, and nobody else may be using it.
    pub fn builder(self, txn: &Txn) -> Builder<'_> {
        Builder { tree: self, txn, levels: Vec::new() }
    }
}

impl Builder<'_> {
    /// Entries must come in ascending order of key, then TID.
    pub fn push(&mut self, key: &[u8], tid: Tid) -> Result<()> {
        let mut entry = Bytes::new();
        leaf_entry(&mut entry, key, tid)?;
        self.add(0, &entry)
    }

    fn add(&mut self, level: usize, entry: &[u8]) -> Result<()> {
        if level == self.levels.len() {
            self.levels.push(Open { page: [0; _], separator: Vec::new() });
            self.levels[level].page.init(PageKind::Node as u8, level as u8);
        }
        let page = &self.levels[level].page;
        if page.count() > 1
            && page.free_space() < entry.len() + SLOT_SIZE + CAPACITY * (100 - ASCENDING_FILL) / 100
        {
            let next = separator(level as u8, page.item(page.count() - 1), entry).to_vec();
            self.close(level)?;
            self.levels[level].page.init(PageKind::Node as u8, level as u8);
            self.levels[level].separator = next;
        }
        let page = &mut self.levels[level].page;
        page.insert(page.count(), entry);
        Ok(())
    }

    /// Writes a level's node, as the root or to a new page, and returns where.
    fn write(&self, level: usize, is_root: bool) -> Result<u32> {
        let (engine, part, node) = (self.txn.engine(), self.tree.part(), &self.levels[level].page);
        self.txn.interrupts.tick(node.count() as u32)?;
        engine.extend_to(part, ROOT + 1)?;
        let mut page = if is_root { engine.write(part.page(ROOT)) } else { engine.extend(part) }?;
        engine
            .change(&mut page, &node_with(node.level(), (0..node.count()).map(|index| node.item(index))))?;
        Ok(page.key().number())
    }

    fn close(&mut self, level: usize) -> Result<()> {
        let entry = branch_entry(&self.levels[level].separator, self.write(level, false)?);
        self.add(level + 1, &entry)
    }

    pub fn finish(mut self) -> Result<()> {
        let mut level = 0;
        while level + 1 < self.levels.len() {
            self.close(level)?;
            level += 1;
        }
        if self.levels.is_empty() { Ok(()) } else { self.write(level, true).map(drop) }
    }
}
