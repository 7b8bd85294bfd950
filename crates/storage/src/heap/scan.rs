//! Reading a whole table. Each page's rows are copied out, so callers run with no latch held.

use std::ops::ControlFlow;

use cohort_shmem::prefetch;
use cohort_txn::{Fate, Result};

use super::chain::chain;
use super::prune::prune_in_passing;
use super::{Found, Heap, Row, Tid};
use crate::page::{Flags, Page, Slot, Slotted, Version};
use crate::txn::Sight;
use crate::{Snapshot, Txn};

/// What a page counts for in a session's time slice, in rows.
pub(super) const TICKS_PER_PAGE: u32 = 32;
/// How many cache lines of the next page are asked for with each row of this one.
const LINES_PER_ROW: usize = 2;

impl Heap {
    /// `choose` copies out a page's rows, and returns how many ended versions it saw.
    fn for_each_page<B>(
        self,
        txn: &Txn,
        snapshot: Option<&Snapshot>,
        mut choose: impl FnMut(&Page, u32, &mut Found) -> Result<usize>,
        mut each: impl FnMut(Row<'_>) -> ControlFlow<B>,
    ) -> Result<ControlFlow<B>> {
        let mut found = Found::new();
        // A page added later holds nothing that the caller can see.
        for number in 0..txn.engine().pages(self.part()) {
            txn.interrupts.tick(TICKS_PER_PAGE)?;
            let key = self.part().page(number);
            let page = txn.engine().read(key)?;
            prefetch(&page[..]);
            let ended = choose(&page, number, &mut found)?;
            found.copy(&page);
            drop(page);
            snapshot.map_or(Ok(()), |snapshot| prune_in_passing(txn, snapshot, key, ended))?;
            let mut next = txn.engine().prefetcher(self.part().page(number + 1));
            if let ControlFlow::Break(reason) = found.drain(&mut |row| {
                next.advance(LINES_PER_ROW);
                each(row)
            }) {
                return Ok(ControlFlow::Break(reason));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    pub fn scan<B>(
        self,
        txn: &Txn,
        snapshot: &Snapshot,
        each: impl FnMut(Row<'_>) -> ControlFlow<B>,
    ) -> Result<ControlFlow<B>> {
        txn.engine().file(self.part()).map_or(Ok(()), |state| snapshot.require_history(txn, state))?;
        snapshot.track(txn, |tracker| tracker.read_table(self.0.0))?;
        let choose = |page: &Page, number, found: &mut Found| {
            let mut ended = 0;
            for slot in (0..page.count()).filter(|&slot| page.slot(slot) == Slot::Item) {
                match snapshot.sight(txn, Version::at(page, slot))? {
                    Sight::Visible => found.add(page, slot, Tid { page: number, slot: slot as u16 }),
                    Sight::Ended => ended += 1,
                    Sight::Unborn => {}
                }
            }
            Ok(ended)
        };
        self.for_each_page(txn, Some(snapshot), choose, each)
    }

    /// Gives every live row, under the TID of its chain's root. Writers must be locked out, or
    /// else be adding their own entries to the new index.
    ///
    /// Older versions are left out, and may differ in the new index's columns. So the index is valid
    /// only for snapshots at or after the returned CSN.
    pub fn scan_for_index<B>(
        self,
        txn: &Txn,
        each: impl FnMut(Row<'_>) -> ControlFlow<B>,
    ) -> Result<ControlFlow<B, u64>> {
        let mut valid_from = 0;
        let choose = |page: &Page, number, found: &mut Found| {
            for root in 0..page.count() {
                for (slot, version) in chain(page, root) {
                    // What another transaction has not committed counts for nothing.
                    let fate = |xid, hint| match txn.current_fate(xid, version.has(hint)) {
                        Ok(Fate::Running(_)) if !txn.is_mine(xid) => Ok(Fate::Aborted),
                        other => other,
                    };
                    if fate(version.xmin(), Flags::XMIN_COMMITTED)? == Fate::Aborted {
                        break;
                    }
                    match fate(version.xmax(), Flags::XMAX_COMMITTED)? {
                        Fate::Aborted => {
                            found.add(page, slot, Tid { page: number, slot: root as u16 });
                            break;
                        }
                        Fate::Committed(csn) if Fate::Committed(csn) != Fate::LONG_COMMITTED => {
                            valid_from = valid_from.max(csn.0);
                        }
                        _ => valid_from = txn.transactions.visibility.published().0,
                    }
                }
            }
            Ok(0)
        };
        Ok(self.for_each_page(txn, None, choose, each)?.map_continue(|()| valid_from))
    }
}
