//! Removing entries whose rows are dead, and unlinking the leaves that this empties.

use std::ops::Range;

use cohort_txn::Result;

use super::descend::{Cut, Fences};
use super::{Btree, Bytes, FREE_LIST, ROOT, split_branch, tid_of};
use crate::buffer::PageMut;
use crate::page::{Change, PageKind, Slotted};
use crate::{Engine, Tid, Txn};

impl Btree {
    /// Removes the dead entries among `range` of a leaf, which `cut` led to.
    pub(super) fn remove_from(
        self,
        engine: &Engine,
        mut leaf: PageMut,
        (cut, backward): (Cut<'_>, bool),
        range: Range<usize>,
        is_dead: impl Fn(Tid) -> bool,
    ) -> Result<()> {
        let mut changes = Vec::new();
        for index in range.rev().filter(|&index| is_dead(tid_of(leaf.item(index)))) {
            match changes.last_mut() {
                Some(Change::RemoveEntries { first, count }) if *first == index + 1 => {
                    (*first, *count) = (index, *count + 1);
                }
                _ => changes.push(Change::RemoveEntries { first: index, count: 1 }),
            }
        }
        if !changes.is_empty() {
            engine.change(&mut leaf, &changes)?;
        }
        if leaf.count() > 0 || leaf.key().number() == ROOT {
            return Ok(());
        }
        drop(leaf);
        self.unlink(engine, cut, backward)
    }

    /// Unlinks an empty leaf, with those ancestors that have no other child. Its range of keys
    /// falls to a neighbour, which need not be told.
    fn unlink(self, engine: &Engine, cut: Cut<'_>, backward: bool) -> Result<()> {
        let mut level = 1;
        let mut top = loop {
            let node: PageMut = self.descend(engine, cut, backward, level, &mut Fences::new())?;
            if node.count() > 1 && node.level() > 0 {
                break node;
            } else if node.key().number() == ROOT {
                return Ok(());
            }
            level += 1;
        };
        let index = cut.child(&top, backward);
        let mut doomed = vec![engine.write(self.part().page(split_branch(top.item(index)).1))?];
        while let Some(node) = doomed.last().filter(|node| node.count() > 0) {
            if node.level() == 0 || node.count() > 1 {
                return Ok(());
            }
            doomed.push(engine.write(self.part().page(split_branch(node.item(0)).1))?);
        }

        let list = engine.write(self.part().page(FREE_LIST))?;
        let mut next = list.extra() as u32;
        doomed.push(list);
        let link = |page: &PageMut| {
            [
                Change::init(PageKind::FreeList, 0),
                Change::SetNextFree(std::mem::replace(&mut next, page.key().number())),
            ]
        };
        let links: Vec<_> = doomed.iter().map(link).collect();
        let cut_off = [Change::RemoveEntries { first: index, count: 1 }];
        let mut pages: Vec<_> = doomed.iter_mut().zip(&links).map(|(page, link)| (page, &link[..])).collect();
        pages.push((&mut top, &cut_off));
        engine.change_pages(&mut pages)
    }

    /// Goes through the whole index, for as long as `carry_on` says so, and tells whether it finished.
    pub(crate) fn remove_all(
        self,
        txn: &Txn,
        is_dead: impl Fn(Tid) -> bool,
        mut carry_on: impl FnMut() -> Result<bool>,
    ) -> Result<bool> {
        let (mut from, mut fences) = (Bytes::new(), Fences::new());
        while self.pages(txn.engine()) > ROOT {
            if !carry_on()? {
                return Ok(false);
            }
            let leaf: PageMut = self.descend(txn.engine(), Cut::Before(&from), false, 0, &mut fences)?;
            let all = 0..leaf.count();
            self.remove_from(txn.engine(), leaf, (Cut::Before(&from), false), all, &is_dead)?;
            if fences.high.is_empty() {
                break;
            }
            from.clone_from(&fences.high);
        }
        Ok(true)
    }
}
