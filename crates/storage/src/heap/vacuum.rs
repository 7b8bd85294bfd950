//! Vacuum: what pruning in passing cannot do.
//!
//! ```text
//!             index           heap page
//! at first    "ann" ─▶ 1      1: ann, deleted     2: bob
//! step 1      "ann" ─▶ 1      1: dead             2: bob      the row's bytes are free
//! step 2                      1: dead             2: bob
//! step 3                      1: unused           2: bob      its slot is, too
//! ```
//!
//! 1. Prune each page that the space map does not call settled, and collect its dead slots.
//! 2. Remove the index entries that point at those slots.
//! 3. Only then free the slots, or "ann" could lead to the next row in slot 1. Tell the space map.
//! 4. Give an empty tail back to the file system, if nobody is using the table.
//!
//! Afterwards no row has an aborted XID older than the oldest transaction that was running at the
//! start, which is the table's floor for the clog.

use arrayvec::ArrayVec;
use cohort_txn::Result;
use rustc_hash::FxHashMap;

use super::activity::Census;
use super::prune::prune;
use super::scan::TICKS_PER_PAGE;
use super::{Heap, MAX_SLOTS, space_map};
use crate::buffer::PageMut;
use crate::files::{FileState, Part};
use crate::page::{Change, Page, Slot, Slotted};
use crate::{Btree, FileId, LockMode, LockTag, Scope, Tid, Txn};

/// Bounds memory: the indexes are cleaned whenever this many pages have dead slots.
const MAX_DEAD_PAGES: usize = 1 << 20;
/// An automatic vacuum leaves dead slots for later while they are less than one row in this many,
/// since it must read every index whole to free even one.
const ROWS_PER_DEAD_SLOT: u64 = 100;
/// An automatic vacuum locks the table only for a tail of at least this many pages.
const MIN_TAIL: u32 = 64;
const SAMPLED_PAGES: u32 = 32;
const PAGES_BETWEEN_LOOKS_FOR_WAITERS: u32 = 64;

struct Vacuum<'a> {
    txn: &'a Txn,
    part: Part,
    state: &'a FileState,
    indexes: &'a [Btree],
    automatic: bool,
    lock: LockTag,
    dead: FxHashMap<u32, Box<[u8]>>,
    steps: u32,
}

impl Heap {
    /// The caller holds `lock` in `ShareUpdateExclusive` mode. An `automatic` vacuum stops early if
    /// somebody waits for that.
    pub fn vacuum(self, txn: &Txn, indexes: &[Btree], automatic: bool, lock: LockTag) -> Result<()> {
        for (part, indexes) in [(self.part(), indexes), (self.0.values(), &[])] {
            if let Some(state) = txn.engine().file(part) {
                Vacuum { txn, part, state, indexes, automatic, lock, dead: FxHashMap::default(), steps: 0 }
                    .run()?;
            }
        }
        Ok(())
    }
}

fn slots(page: &Page, kind: Slot) -> ArrayVec<u8, MAX_SLOTS> {
    (0..page.count()).filter(|&slot| page.slot(slot) == kind).map(|slot| slot as u8).collect()
}

impl Vacuum<'_> {
    /// Accounts for one page, and tells whether to go on.
    fn step(&mut self) -> Result<bool> {
        self.txn.interrupts.tick(TICKS_PER_PAGE)?;
        self.steps += 1;
        Ok(!(self.automatic
            && self.steps.is_multiple_of(PAGES_BETWEEN_LOOKS_FOR_WAITERS)
            && self.txn.locker.is_wanted(self.lock)))
    }

    fn run(&mut self) -> Result<()> {
        let (txn, engine) = (self.txn, self.txn.engine());
        let xid_floor = engine.oldest_running_xid();
        let mut census =
            Census { xid_floor, held_by: txn.transactions.pins()[0].view.csn.0, ..Census::default() };
        let pages = self.state.pages.load();
        self.state.activity.restart();
        self.state.activity.is_unfinished.store(1);
        let uncounted =
            (self.state.is_uncounted.load() != 0).then(|| engine.counted_versions(self.part.file()));
        engine.horizon.refresh(txn);

        let (mut next, mut visited) = (0, 0);
        while let Some(number) = space_map::next_unsettled(engine, self.part, next, pages)? {
            if !self.step()? || self.dead.len() >= MAX_DEAD_PAGES && !self.free_dead_slots()? {
                return Ok(());
            }
            (next, visited) = (number + 1, visited + 1);
            let mut page = engine.write(self.part.page(number))?;
            let (live, held) = self.tidy(&mut page)?;
            census.rows += live;
            census.held += held;
            let dead = slots(&page, Slot::Dead);
            if !dead.is_empty() {
                self.dead.insert(number, dead[..].into());
            }
        }
        if visited < pages {
            census.rows = self.sample_rows(pages)?;
        }

        let dead_slots = self.dead.values().map(|slots| slots.len() as u64).sum::<u64>();
        let is_worthwhile =
            !self.automatic || self.indexes.is_empty() || dead_slots * ROWS_PER_DEAD_SLOT >= census.rows;
        let finished = !is_worthwhile || self.free_dead_slots()?;
        self.state.activity.record(&census);
        self.state.activity.is_unfinished.store((!finished).into());
        if let Some([live, _]) = uncounted {
            let [_, dead] = engine.counted_versions(self.part.file());
            engine.count_versions(self.part, census.rows as i64 - live, census.held as i64 - dead);
            self.state.is_uncounted.store(0);
        }
        // The catalog is read and written without a table lock, so no lock can make it safe to cut.
        if finished && self.part.file() != FileId::CATALOG { self.cut_tail() } else { Ok(()) }
    }

    /// Prunes a page and reports it to the space map. Returns its live and its held versions.
    fn tidy(&self, page: &mut PageMut) -> Result<(u64, u64)> {
        let left = prune(self.txn, page)?;
        let is_settled = left.held + left.unsettled == 0 && slots(page, Slot::Dead).is_empty();
        space_map::record(self.txn.engine(), page, is_settled)?;
        Ok((left.live as u64, left.held as u64))
    }

    fn sample_rows(&self, pages: u32) -> Result<u64> {
        if let Some(rows) = self.state.activity.counted_rows() {
            return Ok(rows);
        }
        let sample = (0..pages).step_by(pages.div_ceil(SAMPLED_PAGES) as usize);
        let counts = sample
            .map(|number| Ok(slots(&*self.txn.engine().read(self.part.page(number))?, Slot::Item).len()));
        let counts = counts.collect::<Result<Vec<_>>>()?;
        Ok(counts.iter().sum::<usize>() as u64 * u64::from(pages) / counts.len() as u64)
    }

    fn free_dead_slots(&mut self) -> Result<bool> {
        let (txn, dead) = (self.txn, std::mem::take(&mut self.dead));
        if dead.is_empty() {
            return Ok(true);
        }
        for index in self.indexes {
            let is_dead = |tid: Tid| {
                dead.get(&tid.page).is_some_and(|slots| slots.binary_search(&(tid.slot as u8)).is_ok())
            };
            if !index.remove_all(txn, is_dead, || self.step())? {
                return Ok(false);
            }
        }
        self.state.slot_generation.fetch_add(1);
        let mut dead: Vec<_> = dead.into_iter().collect();
        dead.sort_unstable();
        for (number, slots) in dead {
            if !self.step()? {
                return Ok(false);
            }
            let mut page = txn.engine().write(self.part.page(number))?;
            txn.engine().change(&mut page, &[Change::FreeSlots(&slots)])?;
            self.tidy(&mut page)?;
        }
        Ok(true)
    }

    /// How many pages there would be without the empty ones at the end.
    fn pages_in_use(&self) -> Result<u32> {
        for number in (0..self.state.pages.load()).rev() {
            self.txn.interrupts.tick(1)?;
            if self.txn.engine().read(self.part.page(number))?.count() > 0 {
                return Ok(number + 1);
            }
        }
        Ok(0)
    }

    fn cut_tail(&self) -> Result<()> {
        let (txn, pages) = (self.txn, self.state.pages.load());
        let least = if self.automatic { MIN_TAIL.max(pages / 16) } else { 1 };
        if self.pages_in_use()? + least > pages
            || !txn.lock(self.lock, LockMode::AccessExclusive, Scope::Transaction, false)?
        {
            return Ok(());
        }
        let cut = self.pages_in_use().and_then(|kept| txn.engine().truncate(self.part, self.state, kept));
        txn.unlock(self.lock, LockMode::AccessExclusive, Scope::Transaction);
        cut
    }
}
