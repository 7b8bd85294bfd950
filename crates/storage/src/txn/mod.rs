//! A session's handle on the engine, which serves one transaction after another.

mod effects;
mod end;
mod export;
mod prepare_record;
mod savepoint;
mod snapshot;
mod two_phase;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::task::{Poll, Waker};
use std::time::Duration;

use cohort_lock::{Locker, Tracker};
use cohort_shmem::Wait;
use cohort_txn::{Csn, Error, Fate, Interrupts, Limits, ProcId, Result, Transactions, View, Xid};
use cohort_wal::record::{Kind, MAX_PAYLOAD, Payload};
use cohort_wal::{Lsn, Need};
use effects::{Effect, EffectKind};
pub use export::Export;
pub(crate) use prepare_record::PrepareRecord;
use rustc_hash::FxHashMap;
use savepoint::Savepoints;
pub(crate) use snapshot::Sight;
pub use snapshot::{Age, Intent, Isolation, Snapshot};
pub use two_phase::Prepared;
pub(crate) use two_phase::PreparedTable;

use crate::cluster::BACKGROUND_SLOTS;
use crate::files::Part;
use crate::page::Stamp;
use crate::{Engine, FileId, LockMode, LockTag, Role, Scope, Status};

pub struct Txn {
    engine: &'static Engine,
    pub(crate) transactions: &'static Transactions,
    pub(crate) interrupts: Interrupts,
    pub(crate) locker: Locker,
    status: Status,
    /// The newest commit that the session has seen or made. It outlasts the transaction.
    needs: Cell<Csn>,
    /// The newest record other than a commit that its output depends on.
    needs_flushed: Cell<Lsn>,

    xid: Cell<Xid>,
    /// Counts the transaction's commands. A command sees the writes of lower ones.
    command: Cell<u32>,
    isolation: Cell<Isolation>,
    /// Whether it is READ ONLY, and whether DEFERRABLE.
    access: Cell<(bool, bool)>,
    tracker: RefCell<Option<Box<Tracker>>>,
    has_snapshot: Cell<bool>,
    /// Above READ COMMITTED, the snapshot of the whole transaction, with its slot.
    view: Cell<Option<(View, usize)>>,
    /// The slots of the snapshots that it has exported.
    exports: RefCell<Vec<usize>>,
    /// The commands of its live snapshots.
    readers: Rc<RefCell<Vec<u32>>>,
    wrote_logged: Cell<bool>,
    savepoints: RefCell<Savepoints>,
    effects: RefCell<Vec<Effect>>,
    /// For each heap, how many more rows it has inserted than deleted.
    pub(crate) added_rows: RefCell<FxHashMap<Part, i64>>,
}

impl Engine {
    pub fn connect(&'static self) -> Result<Txn> {
        let transactions = self.cluster.transactions;
        let first_user = self.cluster.prepared_slots().end;
        let slots = if self.role == Role::Vacuum {
            0..BACKGROUND_SLOTS
        } else {
            first_user..transactions.procs.capacity()
        };
        let proc = transactions.procs.register(slots)?;
        Ok(Txn {
            engine: self,
            transactions,
            interrupts: Interrupts::new(&transactions.procs, proc),
            locker: Locker::new(&self.cluster.locks, proc),
            status: self.cluster.monitor.statuses.of(proc),
            added_rows: RefCell::default(),
            needs: Cell::default(),
            needs_flushed: Cell::default(),
            access: Cell::default(),
            tracker: RefCell::default(),
            xid: Cell::default(),
            command: Cell::default(),
            isolation: Cell::default(),
            has_snapshot: Cell::default(),
            view: Cell::default(),
            exports: RefCell::default(),
            readers: Rc::default(),
            wrote_logged: Cell::default(),
            savepoints: RefCell::default(),
            effects: RefCell::default(),
        })
    }
}

impl Drop for Txn {
    fn drop(&mut self) {
        self.abort();
        self.locker.unlock_session();
        self.status.end();
        self.transactions.procs.unregister(self.proc());
    }
}

impl Txn {
    #[inline]
    pub fn engine(&self) -> &'static Engine {
        self.engine
    }

    #[inline]
    pub(crate) fn proc(&self) -> ProcId {
        self.interrupts.proc
    }

    /// What other sessions see of this one.
    #[inline]
    pub fn status(&self) -> &Status {
        &self.status
    }

    pub fn pid(&self) -> i32 {
        self.transactions.procs.pid(self.proc())
    }

    /// Sets the key that a cancel request must give.
    pub fn set_secret(&self, secret: &[u8]) {
        self.transactions.procs.set_secret(self.proc(), secret);
    }

    pub fn set_database(&self, database: u32) {
        self.transactions.procs.set_database(self.proc(), database);
    }

    /// Sets the waker that a signal fires.
    pub fn set_waker(&self, waker: &Waker) {
        self.transactions.procs.wakeups.set_waker(self.proc().index(), Some(waker.clone()));
    }

    #[inline]
    pub fn set_limits(&self, limits: Limits) {
        self.interrupts.limits.set(limits);
    }

    /// For each row of a long loop: now and then it checks for interrupts and lets others run.
    #[inline]
    pub fn tick(&self) -> Result<()> {
        self.interrupts.tick(1)
    }

    pub fn check_interrupts(&self) -> Result<()> {
        self.interrupts.check()
    }

    /// Forgets a cancel that came while there was nothing to cancel.
    #[inline]
    pub fn clear_cancel(&self) {
        self.interrupts.clear_cancel();
    }

    /// Forgets the order to end the session too, so that it can clean up first.
    pub fn clear_signals(&self) {
        self.interrupts.clear_signals();
    }

    pub fn sleep(&self, why: Wait, time: Duration) -> Result<()> {
        let end = cohort_shmem::host::now().checked_add(time);
        while end.is_none_or(|end| cohort_shmem::host::now() < end) {
            self.interrupts.park(why, end)?;
        }
        Ok(())
    }

    /// The transaction's XID, assigned now if it has none.
    #[inline]
    pub fn xid(&self) -> Result<u64> {
        if self.xid.get() == Xid::NONE {
            self.xid.set(self.transactions.assign_xid(self.proc())?);
            if let Some(tracker) = &*self.tracker.borrow() {
                tracker.set_xid(self.xid.get());
            }
        }
        Ok(self.xid.get().0)
    }

    /// Uses up `count` XIDs, and gives the last one.
    pub fn skip_xids(&self, count: u64) -> Result<u64> {
        let last = Xid(self.transactions.next_xid().0 - 1);
        let skip = |_, _| self.interrupts.tick(1).and_then(|()| self.transactions.skip_xid());
        Ok((0..count).try_fold(last, skip)?.0)
    }

    pub fn xid_if_assigned(&self) -> Option<u64> {
        Some(self.xid.get().0).filter(|&xid| xid != Xid::NONE.0)
    }

    #[inline]
    pub(crate) fn is_mine(&self, xid: Xid) -> bool {
        xid == self.xid.get() && xid != Xid::NONE
    }

    /// What to write on the rows of `part`.
    #[inline]
    pub(crate) fn stamp(&self, part: Part) -> Result<Stamp> {
        self.wrote_logged.set(self.wrote_logged.get() || part.is_logged());
        Ok(Stamp { xid: Xid(self.xid()?), command: self.command.get() })
    }

    /// Notes that the session has looked at the commit `csn`, which may not be durable yet.
    #[inline]
    pub(crate) fn depend_on(&self, csn: Csn) {
        self.needs.set(self.needs.get().max(csn));
    }

    pub fn depend_on_commit(&self, csn: u64) {
        self.depend_on(Lsn(csn));
    }

    #[inline]
    pub(crate) fn depend_on_record(&self, lsn: Lsn) {
        self.needs_flushed.set(self.needs_flushed.get().max(lsn));
    }

    /// Reports a read or a write, if the transaction is serializable and needs watching.
    #[inline]
    pub(crate) fn track<T: Default>(&self, report: impl FnOnce(&Tracker) -> Result<T>) -> Result<T> {
        self.tracker.borrow().as_deref().map_or_else(|| Ok(T::default()), report)
    }

    /// The fate of `xid` as of now, whatever the snapshot. The session then depends on it.
    #[inline]
    pub(crate) fn current_fate(&self, xid: Xid, known_committed: bool) -> Result<Fate> {
        let fate = self.transactions.fate(xid, known_committed)?;
        if let Fate::Committed(csn) = fate {
            self.depend_on(csn);
        }
        Ok(fate)
    }

    /// The same for the `xmax` of a row to lock. A commit that has not let go of its rows counts as running.
    #[inline]
    pub(crate) fn writer_fate(&self, xid: Xid, known_committed: bool) -> Result<Fate> {
        let fate = self.transactions.fate(xid, known_committed)?;
        if let Fate::Committed(csn) = fate {
            match self.transactions.late_holder(xid) {
                Some(holder) => return Ok(Fate::Running(holder)),
                None => self.depend_on(csn),
            }
        }
        Ok(fate)
    }

    /// The reply rule: output may leave only once this is ready, that is, once everything that the
    /// session has seen or committed is safe from a crash.
    #[inline]
    pub fn poll_reply(&self, waker: &Waker) -> Poll<()> {
        std::task::ready!(self.engine.poll_visible(self.needs.get(), waker));
        self.engine.poll_flushed(self.needs_flushed.get(), waker)
    }

    /// Returns false only if the lock is taken and the caller will not `wait`.
    #[inline]
    pub fn lock(&self, tag: LockTag, mode: LockMode, scope: Scope, wait: bool) -> Result<bool> {
        if self.locker.try_quickly(tag, mode, scope) {
            return Ok(true);
        }
        let granted = self.locker.acquire(tag, mode, scope, wait.then_some(&self.interrupts));
        // The last holder may have let go before its flush. One that had a table locked against
        // ordinary use has not, so ordinary use depends on nothing.
        if !matches!(tag, LockTag::Relation(_)) || mode > LockMode::RowExclusive {
            self.depend_on(self.transactions.visibility.published());
        }
        granted
    }

    /// Waits for the transactions that now hold `tag` in conflict with `mode`, and blocks nobody.
    pub fn wait_for_lockers(&self, tag: LockTag, mode: LockMode) -> Result<()> {
        self.locker.outwait(tag, mode, &self.interrupts)
    }

    /// Undoes one [`Self::lock`], and tells whether there was one.
    pub fn unlock(&self, tag: LockTag, mode: LockMode, scope: Scope) -> bool {
        self.locker.unlock(tag, mode, scope)
    }

    pub fn unlock_session(&self) {
        self.locker.unlock_session();
    }

    /// Storage for a new table or index. It is removed if the transaction does not commit.
    pub fn create_file(&self, logged: bool) -> Result<FileId> {
        let file = FileId::new(self.engine.allocate_oid()?, logged);
        self.effects.borrow_mut().push((EffectKind::CreatedFile, file.0));
        Ok(file)
    }

    /// Removes the file if the transaction commits.
    pub fn drop_file(&self, file: FileId) {
        self.effects.borrow_mut().push((EffectKind::DroppedFile, file.0));
        self.engine.cluster.ssi.forget_file();
    }

    /// Has the commit tell every backend that this catalog object changed.
    pub fn catalog_changed(&self, oid: u32) {
        self.effects.borrow_mut().push((EffectKind::ChangedCatalog, oid));
    }

    /// Writes a `Message` record, and returns its LSN. The fields are the XID or 0, then the prefix and
    /// the content as bytes.
    pub fn emit_message(
        &self,
        transactional: bool,
        prefix: &str,
        content: &[u8],
        flush: bool,
    ) -> Result<u64> {
        if prefix.len() + content.len() > MAX_PAYLOAD / 2 {
            return Err(Error::Limit(format!(
                "a WAL message cannot be longer than {} bytes",
                MAX_PAYLOAD / 2
            )));
        }
        let xid = if transactional { self.stamp(FileId::CATALOG.main())?.xid } else { Xid::NONE };
        let mut record = Payload::new(Kind::Message);
        record.int(xid.0).bytes(prefix.as_bytes()).bytes(content);
        let lsn = self.transactions.wal.try_append(&record, Need::NewWork)?;
        if flush && !transactional {
            self.engine.wait_flushed(lsn);
        }
        Ok(lsn.0)
    }
}
