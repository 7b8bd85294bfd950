//! From an index entry to a row: walking the HOT chain at its TID.

use cohort_lock::RowClaim;
use cohort_txn::{Fate, Result, Xid};

use super::prune::prune_in_passing;
use super::{Found, Heap, RowBuf, Tid, WaitPolicy, row_id};
use crate::page::{Flags, Page, Slot, Slotted, Version, slot_at};
use crate::txn::Sight;
use crate::{Engine, RowMode, Snapshot, Txn};

/// The slots of the versions of the chain whose root is at `root`, oldest first.
#[inline]
pub(super) fn chain(page: &Page, root: usize) -> impl Iterator<Item = (usize, &Version)> {
    let at = |slot: usize| (page.slot(slot) == Slot::Item).then(|| (slot, Version::at(page, slot)));
    let first = match page.slot(root) {
        Slot::Redirect(target) => at(target.into()),
        // An entry that was read a while ago may point at a slot that has been reused since.
        _ => at(root).filter(|(_, version)| !version.has(Flags::HEAP_ONLY)),
    };
    std::iter::successors(first, move |(_, version)| at(version.hot_successor()?))
}

/// Where the successor of `version` is now, if it is not heap-only. `page` is the one that it names.
#[inline]
pub(super) fn moved_successor(page: &Page, version: &Version) -> Option<Tid> {
    let (slot, next) = chain(page, version.next().slot.into()).next()?;
    (next.xmin() == version.xmax()).then_some(Tid { slot: slot as u16, ..version.next() })
}

/// Whether no snapshot can ever see a version through this root.
fn is_dead(txn: &Txn, page: &Page, root: usize) -> Result<bool> {
    if page.slot(root) == Slot::Dead {
        return Ok(true);
    }
    let horizon = &txn.engine().horizon;
    horizon.catch_up(txn);
    let judge = horizon.judge(txn);
    let mut is_dead = false;
    for (_, version) in chain(page, root) {
        is_dead = judge.is_dead(version, judge.fates(version)?) || txn.has_outgrown(version);
        if !is_dead {
            break;
        }
    }
    Ok(is_dead)
}

/// Whether an index entry stands for a row, as of now.
pub(crate) enum Liveness {
    Live,
    Ended,
    /// Ended, and visible to nobody.
    Dead,
    /// A running transaction is writing it, and the caller would not wait.
    Busy,
}

impl Heap {
    #[inline]
    pub(crate) fn prefetch(self, engine: &Engine, root: Tid) {
        engine.cluster.pool.prefetch(self.part().page(root.page), slot_at(root.slot.into()));
    }

    /// Finds the visible version behind each of `roots`, which are on one page, and lists the roots
    /// that are dead.
    #[inline]
    pub(crate) fn fetch_roots(
        self,
        txn: &Txn,
        snapshot: &Snapshot,
        roots: &[Tid],
        found: &mut Found,
        dead: &mut Vec<Tid>,
    ) -> Result<()> {
        let key = self.part().page(roots[0].page);
        let page = txn.engine().read(key)?;
        if roots.len() > 8 {
            cohort_shmem::prefetch(&page[..]);
        }
        let mut longest_walk = 0;
        'roots: for &root in roots {
            for (steps, (slot, version)) in chain(&page, root.slot.into()).enumerate() {
                longest_walk = longest_walk.max(steps);
                match snapshot.sight(txn, version)? {
                    Sight::Visible => {
                        snapshot.track(txn, |tracker| tracker.read_row(self.0.0, row_id(key, slot)))?;
                        found.add(&page, slot, Tid { slot: slot as u16, ..root });
                        continue 'roots;
                    }
                    Sight::Unborn => break,
                    Sight::Ended => {}
                }
            }
            if is_dead(txn, &page, root.slot.into())? {
                dead.push(root);
            }
        }
        found.copy(&page);
        drop(page);
        prune_in_passing(txn, snapshot, key, longest_walk)
    }

    /// Copies the version at `tid`, which may be any TID at all, and tells whether it is visible.
    pub fn fetch(self, txn: &Txn, snapshot: &Snapshot, tid: Tid, found: &mut RowBuf) -> Result<bool> {
        if tid.page >= txn.engine().pages(self.part()) {
            return Ok(false);
        }
        let (page, slot) = (txn.engine().read(self.part().page(tid.page))?, tid.slot.into());
        if page.slot(slot) != Slot::Item || snapshot.sight(txn, Version::at(&page, slot))? != Sight::Visible {
            return Ok(false);
        }
        found.fill(&page, tid);
        snapshot.track(txn, |tracker| tracker.read_row(self.0.0, self.id(tid))).map(|()| true)
    }

    /// Waits for any transaction that is writing the row at `root`. A live one is put in `found`.
    pub(crate) fn liveness(
        self,
        txn: &Txn,
        root: Tid,
        policy: WaitPolicy,
        found: &mut RowBuf,
    ) -> Result<Liveness> {
        let key = self.part().page(root.page);
        loop {
            let page = txn.engine().write(key)?;
            let mut running = None;
            for (slot, version) in chain(&page, root.slot.into()) {
                if version.is_withdrawn() {
                    break;
                }
                let created = txn.current_fate(version.xmin(), version.has(Flags::XMIN_COMMITTED))?;
                let ended = txn.current_fate(version.xmax(), version.has(Flags::XMAX_COMMITTED))?;
                let other = |fate, xid: Xid| match fate {
                    Fate::Running(proc) if !txn.is_mine(xid) => Some((slot, (proc, xid))),
                    _ => None,
                };
                running = other(created, version.xmin()).or_else(|| other(ended, version.xmax()));
                if running.is_some() || created == Fate::Aborted {
                    break;
                } else if ended == Fate::Aborted {
                    found.fill(&page, Tid { slot: slot as u16, ..root });
                    return Ok(Liveness::Live);
                }
            }
            let Some((slot, writer)) = running else {
                return Ok(if is_dead(txn, &page, root.slot.into())? {
                    Liveness::Dead
                } else {
                    Liveness::Ended
                });
            };
            if policy == WaitPolicy::GiveUp {
                return Ok(Liveness::Busy);
            }
            let row = row_id(key, slot);
            txn.locker.join_row_queue(RowClaim {
                row,
                version: row,
                mode: RowMode::KeyShare,
                writer: Some(writer),
                is_upgrade: true,
            });
            drop(page);
            txn.locker.sleep(&txn.interrupts)?;
            txn.locker.leave_row_queue(None);
        }
    }
}
