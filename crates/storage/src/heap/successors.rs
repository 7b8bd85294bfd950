//! From a version of a row to all that have replaced it.

use cohort_txn::{Error, Fate, Result};

use super::chain::chain;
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
                Ok::<_, Error>(
                    txn.current_fate(version.xmax(), version.has(Flags::XMAX_COMMITTED))? == Fate::Aborted,
                )
            };
            if !version.has(Flags::UPDATED) || is_undone()? {
                return Ok(tids);
            }
            tid = version.next();
            if !version.has(Flags::HOT) {
                drop(page);
                page = txn.engine().read(self.part().page(tid.page))?;
                match chain(&page, tid.slot.into()).next() {
                    Some((slot, next)) if next.xmin() == version.xmax() => tid.slot = slot as u16,
                    _ if is_undone()? => return Ok(tids),
                    _ => break,
                }
            }
        }
        // Pruning has cut the chain.
        Err(Error::ConcurrentUpdate)
    }
}
