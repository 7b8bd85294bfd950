//! What one command sees.
//!
//! ```text
//!  CSN:       10          20           30
//!  row:  ──── v1 ──────── v2 ───────── deleted
//!                  ▲            ▲            ▲
//!             sees v1       sees v2     sees nothing
//! ```
//!
//! A version is visible if its `xmin` committed at or before the snapshot's CSN and its `xmax` did
//! not. For the transaction's own writes, command numbers take the place of CSNs.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use cohort_lock::Tracker;
use cohort_txn::{Csn, Error, Fate, Result, View, Xid};

use super::Txn;
use crate::files::FileState;
use crate::page::{Flags, Version};
use crate::{Engine, RowBuf};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Isolation {
    #[default]
    ReadCommitted,
    RepeatableRead,
    Serializable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    Read,
    /// The command writes or locks rows, so it may follow them to versions after its snapshot.
    Write,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sight {
    /// Created too late, or by a transaction that aborted.
    Unborn,
    Visible,
    Ended,
}

/// How a row that was found without a snapshot relates to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Age {
    Visible,
    TooNew,
    ThisCommand,
}

/// Keeps what it can see from being pruned, until it is dropped.
pub struct Snapshot {
    engine: &'static Engine,
    view: View,
    command: u32,
    /// `None` if the view is the transaction's, which has the slot.
    slot: Option<usize>,
    readers: Rc<RefCell<Vec<u32>>>,
    /// The last XID asked about, and the answer. Neighbouring rows often share one.
    last: Cell<(Xid, bool)>,
    missed_hint: Cell<bool>,
    is_tracked: bool,
}

impl Drop for Snapshot {
    #[inline]
    fn drop(&mut self) {
        if let Some(slot) = self.slot {
            self.engine.snapshots.release(slot);
        }
        let mut readers = self.readers.borrow_mut();
        if let Some(place) = readers.iter().rposition(|&command| command == self.command) {
            readers.remove(place);
        }
    }
}

impl Snapshot {
    pub fn csn(&self) -> u64 {
        self.view.csn.0
    }

    /// Whether a concurrent change to a row is an error, as opposed to a reason to look again.
    pub(crate) fn is_repeatable(&self) -> bool {
        self.slot.is_none()
    }

    /// Whether a version examined since the last call lacked a hint, at the cost of a look in the clog.
    #[inline]
    pub(crate) fn has_missed_hint(&self) -> bool {
        self.missed_hint.take()
    }

    #[inline]
    fn sees(&self, txn: &Txn, xid: Xid, command: u32, known_committed: bool) -> Result<bool> {
        if txn.is_mine(xid) {
            return Ok(command < self.command);
        }
        let (last, answer) = self.last.get();
        if xid == last {
            return Ok(answer);
        }
        let fate = txn.transactions.fate(xid, known_committed)?;
        if !known_committed && matches!(fate, Fate::LONG_COMMITTED | Fate::Aborted) {
            self.missed_hint.set(self.missed_hint.get() || xid >= txn.transactions.clog.floor());
        }
        let answer = matches!(fate, Fate::Committed(csn) if self.view.sees(xid, csn));
        self.last.set((xid, answer));
        Ok(answer)
    }

    /// Refuses a heap whose rows were copied in after the snapshot. It would look empty.
    #[inline]
    pub(crate) fn require_history(&self, txn: &Txn, heap: &FileState) -> Result<()> {
        match Xid(heap.copied_by.load()) {
            Xid::NONE => Ok(()),
            copier if self.sees(txn, copier, 0, false)? => Ok(()),
            _ => Err(Error::ConcurrentUpdate),
        }
    }

    pub fn age_of(&self, txn: &Txn, row: &RowBuf) -> Result<Age> {
        let version = row.version();
        let is_visible =
            self.sees(txn, version.xmin(), version.cmin.get(), version.has(Flags::XMIN_COMMITTED))?;
        Ok(match (is_visible, txn.is_mine(version.xmin())) {
            (true, _) => Age::Visible,
            (false, true) => Age::ThisCommand,
            (false, false) => Age::TooNew,
        })
    }

    /// Reports a read, if it is one that SERIALIZABLE must know of.
    #[inline]
    pub(crate) fn track<T: Default>(
        &self,
        txn: &Txn,
        report: impl FnOnce(&Tracker) -> Result<T>,
    ) -> Result<T> {
        if self.is_tracked { txn.track(report) } else { Ok(T::default()) }
    }

    /// Examines a version for a scan.
    #[inline]
    pub(crate) fn sight(&self, txn: &Txn, version: &Version) -> Result<Sight> {
        if version.xmax() == Xid::NONE && self.last.get() == (version.xmin(), true) && !self.is_tracked {
            return Ok(Sight::Visible);
        }
        self.examine(txn, version)
    }

    fn examine(&self, txn: &Txn, version: &Version) -> Result<Sight> {
        let sight = self.judge(txn, version)?;
        self.track(txn, |tracker| {
            let unseen = match sight {
                Sight::Unborn => version.xmin(),
                Sight::Visible => version.xmax(),
                Sight::Ended => Xid::NONE,
            };
            let is_concurrent =
                !txn.is_mine(unseen) && txn.transactions.fate(unseen, false)? != Fate::Aborted;
            tracker.meet(is_concurrent.then_some(unseen))
        })?;
        Ok(sight)
    }

    #[inline]
    fn judge(&self, txn: &Txn, version: &Version) -> Result<Sight> {
        Ok(if !self.sees(txn, version.xmin(), version.cmin.get(), version.has(Flags::XMIN_COMMITTED))? {
            Sight::Unborn
        } else if version.xmax() != Xid::NONE
            && self.sees(txn, version.xmax(), version.cmax.get(), version.has(Flags::XMAX_COMMITTED))?
        {
            Sight::Ended
        } else {
            Sight::Visible
        })
    }
}

impl Txn {
    /// It must be set before the transaction's first snapshot.
    #[inline]
    pub fn set_isolation(&self, isolation: Isolation) {
        self.isolation.set(isolation);
    }

    pub fn isolation(&self) -> Isolation {
        self.isolation.get()
    }

    pub fn has_snapshot(&self) -> bool {
        self.has_snapshot.get()
    }

    #[inline]
    fn next_command(&self) -> Result<u32> {
        let too_many = || Error::Limit("cannot have more than 2^32-2 commands in a transaction".into());
        self.command.set(self.command.get().checked_add(1).ok_or_else(too_many)?);
        Ok(self.command.get())
    }

    #[inline]
    fn wrap(&self, view: View, slot: Option<usize>, command: u32) -> Snapshot {
        self.readers.borrow_mut().push(command);
        Snapshot {
            engine: self.engine,
            view,
            command,
            slot,
            readers: self.readers.clone(),
            last: Cell::default(),
            missed_hint: Cell::default(),
            is_tracked: slot.is_none() && self.tracker.borrow().is_some(),
        }
    }

    #[inline]
    fn fresh(&self, needs: Csn, onward: bool, command: u32) -> Result<Snapshot> {
        let (view, slot) = self.engine.snapshots.take(self.proc(), needs, onward)?;
        Ok(self.wrap(view, Some(slot), command))
    }

    /// Matters under SERIALIZABLE, and must be set before the first snapshot.
    #[inline]
    pub fn set_access(&self, read_only: bool, deferrable: bool) {
        self.access.set((read_only, deferrable));
    }

    /// Above READ COMMITTED, fixes the transaction's snapshot if it has none yet.
    #[inline]
    pub fn start_snapshot(&self) -> Result<()> {
        if self.isolation.get() != Isolation::ReadCommitted && self.view.get().is_none() {
            self.view.set(Some(self.first_snapshot()?));
            self.has_snapshot.set(true);
        }
        Ok(())
    }

    fn first_snapshot(&self) -> Result<(View, usize)> {
        let slots = &self.engine.snapshots;
        if self.isolation.get() == Isolation::RepeatableRead {
            return slots.take(self.proc(), self.needs.get(), false);
        }
        // A serializable snapshot includes commits that are not flushed yet. Its first output may
        // have to wait for them, but it cannot conflict with them.
        let take = || {
            self.depend_on(self.transactions.visibility.published());
            slots.take(self.proc(), self.needs.get(), true).map(|taken| (taken, taken.0.csn))
        };
        let (ssi, release) = (&self.engine.cluster.ssi, |(_, slot)| slots.release(slot));
        let (taken, tracker) = ssi.begin(&self.interrupts, self.access.get(), take, release)?;
        match (&tracker, self.xid.get()) {
            (None, _) => slots.narrow(taken.1),
            (Some(_), Xid::NONE) => {}
            (Some(tracker), xid) => tracker.set_xid(xid),
        }
        self.tracker.replace(tracker.map(Box::new));
        Ok(taken)
    }

    /// Starts a command. Its table locks must be taken first.
    #[inline]
    pub fn snapshot(&self, intent: Intent) -> Result<Snapshot> {
        let command = self.next_command()?;
        self.start_snapshot()?;
        self.has_snapshot.set(true);
        match self.view.get() {
            Some((view, _)) => Ok(self.wrap(view, None, command)),
            None => self.fresh(self.needs.get(), intent == Intent::Write, command),
        }
    }

    /// Starts a command that sees every commit so far, at any isolation level.
    pub fn latest_snapshot(&self) -> Result<Snapshot> {
        self.depend_on(self.transactions.visibility.published());
        self.fresh(self.needs.get(), true, self.next_command()?)
    }

    /// The transaction's snapshot, if it has fixed one, without its own writes. SERIALIZABLE does not watch it.
    pub fn past_catalog_snapshot(&self) -> Option<Snapshot> {
        let mut snapshot = self.wrap(self.view.get()?.0, None, 0);
        snapshot.is_tracked = false;
        Some(snapshot)
    }

    /// Sees what is durable, and none of this transaction's own writes.
    pub fn catalog_snapshot(&self) -> Result<Snapshot> {
        self.fresh(Csn::default(), false, 0)
    }
}
