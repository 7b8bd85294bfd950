//! From a version of a row to all that have replaced it.

use cohort_txn::{Error, Fate, Result};

use super::chain::moved_successor;
use super::{Heap, Tid};
use crate::Txn;
use crate::page::{Flags, Slot, Slotted, Version};

impl Heap {
    /// `tid` and the later versions of its row, of which a snapshot sees at most one. The caller must hold
    /// a snapshot that keeps the version at `tid` from being pruned.
    pub fn with_successors(self, txn: &Txn, mut tid: Tid) -> Result<Vec<Tid>> {
        let mut page = txn.engine().read(self.part().page(tid.page))?;
        let mut tids = Vec::new();
        while page.slot(tid.slot.into()) == Slot::Item {
            tids.push(tid);
            let version = *Version::at(&page, tid.slot.into());
            let is_undone = || {
                txn.current_fate(version.xmax(), version.has(Flags::XMAX_COMMITTED))
                    .map(|fate| fate == Fate::Aborted)
            };
            if !version.has(Flags::UPDATED) || is_undone()? {
                return Ok(tids);
            }
            tid = version.next();
            if !version.has(Flags::HOT) {
                drop(page);
                page = txn.engine().read(self.part().page(tid.page))?;
                match moved_successor(&page, &version) {
                    Some(moved) => tid = moved,
                    _ if is_undone()? => return Ok(tids),
                    _ => break,
                }
            }
        }
        // Pruning has cut the chain.
        Err(Error::ConcurrentUpdate)
    }
}
