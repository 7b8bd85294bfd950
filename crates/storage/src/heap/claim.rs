//! Getting the right to change or lock a row: what UPDATE, DELETE and `SELECT ... FOR` share.
//!
//! The command starts from the version that its snapshot sees, and looks at who ended it:
//!
//! | `xmax` | READ COMMITTED | REPEATABLE READ |
//! |---|---|---|
//! | none, or aborted | take it, once no conflicting lock is held | the same |
//! | running | queue | the same |
//! | committed update | go on to the next version, and have the caller recheck | 40001 |
//! | committed delete | skip the row | 40001 |
//!
//! FOR KEY SHARE does not conflict with an update that leaves the key alone. It goes on past one,
//! committed or not, without a recheck, and locks each version that may turn out to be the newest.

use cohort_lock::{RowClaim, RowId};
use cohort_txn::{Error, Fate, Result, Xid};

use super::chain::moved_successor;
use super::{Heap, Outcome, RowBuf, Tid, WaitPolicy, row_id};
use crate::buffer::PageMut;
use crate::page::{Flags, Slot, Slotted, Version};
use crate::{RowMode, Snapshot, Txn};

#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub snapshot: &'a Snapshot,
    pub mode: RowMode,
    pub policy: WaitPolicy,
    /// The caller wants an explicit lock, and will not write the row.
    pub only_lock: bool,
}

/// How one walk along a row's versions ended.
enum Walk {
    Over(Outcome<PageMut>),
    /// The session is in the row's queue.
    Queued,
    /// A version led to a slot on another page that does not hold its successor.
    BrokenLink(Tid, Xid),
}

/// Where a walk stands.
struct Position {
    /// The newest committed version so far.
    tid: Tid,
    /// Whether a change that the caller must recheck lies behind.
    is_newer: bool,
}

impl Heap {
    /// `Done` comes with the page latched, and a caller that writes must then leave the row's queue.
    #[inline]
    pub(super) fn claim(
        self,
        txn: &Txn,
        tid: Tid,
        request: Request<'_>,
        newer: &mut RowBuf,
    ) -> Result<Outcome<PageMut>> {
        let mut position = Position { tid, is_newer: false };
        let mut broken = None;
        let outcome = loop {
            match self.walk(txn, &mut position, request, newer) {
                Ok(Walk::Over(Outcome::Done(page))) if !request.only_lock => return Ok(Outcome::Done(page)),
                Ok(Walk::Over(outcome)) => break Ok(outcome),
                Ok(Walk::Queued) => txn.locker.sleep(&txn.interrupts)?,
                // An update that was undone meanwhile leaves no link. One that is still there was
                // cut by pruning, which only a snapshot that pins no later versions can meet.
                Ok(Walk::BrokenLink(to, xid)) if broken.replace((to, xid)) != Some((to, xid)) => {}
                Ok(Walk::BrokenLink(..)) => break Err(Error::ConcurrentUpdate),
                Err(error) => break Err(error),
            }
        };
        let taken = matches!(outcome, Ok(Outcome::Done(_) | Outcome::Newer));
        txn.locker.leave_row_queue(taken.then(|| self.id(position.tid)));
        outcome
    }

    #[inline]
    pub(super) fn id(self, tid: Tid) -> RowId {
        row_id(self.part().page(tid.page), tid.slot.into())
    }

    #[inline]
    fn walk(
        self,
        txn: &Txn,
        position: &mut Position,
        request: Request<'_>,
        newer: &mut RowBuf,
    ) -> Result<Walk> {
        let Request { snapshot, mode, policy, only_lock } = request;
        let mut tid = position.tid;
        let mut page = txn.engine().write(self.part().page(tid.page))?;
        if page.slot(tid.slot.into()) != Slot::Item {
            return Err(Error::ConcurrentUpdate);
        }
        let (mut is_committed, mut is_upgrade) = (true, false);
        loop {
            let version = *Version::at(&page, tid.slot.into());
            let conflicts = mode.conflicts_with(version.writer_mode());
            let fate = txn.writer_fate(version.xmax(), version.has(Flags::XMAX_COMMITTED))?;
            match fate {
                Fate::Running(_) if txn.is_mine(version.xmax()) => return Ok(Walk::Over(Outcome::Gone)),
                Fate::Committed(_) if conflicts => {
                    match (snapshot.is_repeatable(), version.has(Flags::UPDATED)) {
                        (true, false) if !only_lock => return Err(Error::ConcurrentDelete),
                        (true, _) => return Err(Error::ConcurrentUpdate),
                        (false, false) => return Ok(Walk::Over(Outcome::Gone)),
                        (false, true) => (position.is_newer, is_committed) = (true, true),
                    }
                }
                Fate::Committed(_) => is_committed = true,
                Fate::Running(_) | Fate::Aborted => {
                    let status = txn.locker.row_status(self.id(tid), mode);
                    txn.depend_on(status.released_at);
                    is_upgrade |= status.is_held_by_me && is_committed;
                    let writer = if let (Fate::Running(proc), true) = (fate, conflicts) {
                        Some((proc, version.xmax()))
                    } else {
                        None
                    };
                    if writer.is_some() || status.is_blocked {
                        if policy == WaitPolicy::GiveUp {
                            return Ok(Walk::Over(Outcome::Busy));
                        }
                        txn.locker.join_row_queue(RowClaim {
                            row: self.id(position.tid),
                            version: self.id(tid),
                            mode,
                            writer,
                            is_upgrade,
                        });
                        return Ok(Walk::Queued);
                    }
                    // A writer that has queued must not lose its turn while it rechecks.
                    if only_lock || position.is_newer && txn.locker.is_in_row_queue() {
                        txn.locker.lock_row(self.id(tid), mode)?;
                    }
                    if position.is_newer && is_committed {
                        newer.fill(&page, tid);
                    }
                    if fate == Fate::Aborted {
                        return Ok(Walk::Over(if position.is_newer {
                            Outcome::Newer
                        } else {
                            Outcome::Done(page)
                        }));
                    }
                    is_committed = false;
                }
            }

            tid = version.next();
            if !version.has(Flags::HOT) {
                drop(page);
                page = txn.engine().write(self.part().page(tid.page))?;
                let Some(moved) = moved_successor(&page, &version) else {
                    return Ok(Walk::BrokenLink(tid, version.xmax()));
                };
                tid = moved;
            }
            if is_committed {
                position.tid = tid;
            }
        }
    }

    /// Locks a row until the transaction ends. With `Newer`, it is the newest version that is locked.
    pub fn lock(
        self,
        txn: &Txn,
        snapshot: &Snapshot,
        tid: Tid,
        mode: RowMode,
        policy: WaitPolicy,
        newer: &mut RowBuf,
    ) -> Result<Outcome<()>> {
        self.claim(txn, tid, Request { snapshot, mode, policy, only_lock: true }, newer)?.and_then(|_| Ok(()))
    }
}

impl<T> Outcome<T> {
    /// Goes on with `next` if the row was had.
    #[inline]
    pub fn and_then<U, E>(self, next: impl FnOnce(T) -> Result<U, E>) -> Result<Outcome<U>, E> {
        Ok(match self {
            Self::Done(value) => Outcome::Done(next(value)?),
            Self::Newer => Outcome::Newer,
            Self::Gone => Outcome::Gone,
            Self::Busy => Outcome::Busy,
        })
    }
}
