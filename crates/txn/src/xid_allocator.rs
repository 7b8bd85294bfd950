//! Handing out XIDs. A transaction gets one when it first writes, and only one: savepoints are
//! undone in place, so there are no subtransactions to track.

use crate::csn_ring::RETIREMENT_BATCH;
use crate::{DurableCounter, Fate, ProcId, Result, Transactions, Xid};

impl Transactions {
    pub fn assign_xid(&self, proc: ProcId) -> Result<Xid> {
        self.take_xid(Some(proc))
    }

    /// Uses up an XID, as a transaction that aborts at once would.
    pub fn skip_xid(&self) -> Result<Xid> {
        self.take_xid(None)
    }

    #[inline]
    fn take_xid(&self, owner: Option<ProcId>) -> Result<Xid> {
        // Whoever has an XID must be able to commit, even if the disk fills up.
        self.wal.make_room()?;
        let mut turn = loop {
            let turn = self.xids.turn();
            let upcoming = self.xids.next()..self.xids.next() + DurableCounter::RANGE;
            if self.clog.reaches(upcoming.end) {
                break turn;
            }
            drop(turn);
            self.clog.cover(upcoming)?;
        };
        let xid = Xid(self.xids.next());
        if xid.0.is_multiple_of(RETIREMENT_BATCH) {
            // Read before the snapshots: any that is missed has a CSN at least this high.
            let settled = self.visibility.visible().min(self.wal.flushed());
            self.outwait_lone_commits();
            let views = self.snapshots.views_by_reach();
            let seen_running = |xid, csn| {
                views[..views.partition_point(|view| view.csn < csn)]
                    .last()
                    .is_some_and(|it| xid < it.next_xid)
            };
            self.recent.make_room(xid, |xid, csn| csn > settled || seen_running(xid, csn))?;
        }
        turn.take(self.wal, DurableCounter::XIDS, |_| {
            self.recent.add(xid, owner.map_or(Fate::Aborted, Fate::Running));
            owner.inspect(|&proc| self.procs.get(proc).xid.store_release(xid.0));
        });
        Ok(xid)
    }

    /// In recovery: the range of XIDs that ends at `limit` may have been used.
    pub fn redo_xid_limit(&self, limit: u64) -> Result<()> {
        self.xids.resume_at(limit);
        self.clog.cover(limit.saturating_sub(DurableCounter::RANGE)..limit)
    }

    #[inline]
    pub fn next_xid(&self) -> Xid {
        Xid(self.xids.next())
    }

    /// Every XID below this has finished.
    pub fn oldest_running_xid(&self) -> Xid {
        // No XID moves from one slot to another meanwhile.
        let _turn = self.xids.turn();
        let next = self.next_xid();
        self.procs.ids().map(|id| self.procs.xid(id)).filter(|&xid| xid != Xid::NONE).fold(next, Xid::min)
    }
}
