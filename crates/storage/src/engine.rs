//! One process's handle on the cluster, with the state that is its own.

use std::cell::{Cell, RefCell};
use std::os::fd::BorrowedFd;
use std::task::{Poll, Waker};

use cohort_shmem::{Wait, WaitList, WatermarkWaiters, fiber, host};
use cohort_txn::{DurableCounter, Error, Result, SnapshotSlots, Xid};
use cohort_wal::Lsn;
use cohort_wal::record::{Kind, Payload};

use crate::broadcast::Receiver;
use crate::buffer::{Cleaner, PageMut};
use crate::files::FileCache;
use crate::heap::Horizon;
use crate::monitor::OwnCounts;
use crate::page::Change;
use crate::{Cluster, Config, Role};

/// OIDs below this belong to built-in objects.
pub(crate) const FIRST_OID: u64 = 16_384;

pub struct Engine {
    pub(crate) cluster: &'static Cluster,
    pub(crate) role: Role,
    pub(crate) snapshots: SnapshotSlots,
    pub(crate) horizon: Horizon,
    pub(crate) file_cache: FileCache,
    pub(crate) own_counts: OwnCounts,
    /// Present in the one process that writes pages.
    pub(crate) cleaner: RefCell<Option<Cleaner>>,
    pub(crate) broadcast_receiver: RefCell<Option<Receiver>>,
    record: RefCell<Payload>,
    visible_waiters: WatermarkWaiters,
    flush_waiters: WatermarkWaiters,
    /// How far this backend's sessions need the WAL flushed, if they have not asked yet.
    flush_wanted: Cell<Option<Lsn>>,
}

impl Engine {
    pub fn attach(cluster: &'static Cluster, role: Role) -> &'static Self {
        // Vacuum and recovery are the only other processes that take snapshots, and never together.
        let process = if let Role::Backend(number) = role { number } else { cluster.config.backends };
        cluster.wal.set_process_number(process);
        Box::leak(Box::new(Self {
            cluster,
            role,
            snapshots: SnapshotSlots::new(cluster.transactions, process),
            horizon: Horizon::default(),
            file_cache: FileCache::new(),
            own_counts: cluster.monitor_process(role),
            cleaner: RefCell::default(),
            broadcast_receiver: RefCell::default(),
            record: RefCell::default(),
            visible_waiters: WatermarkWaiters::new(cluster.transactions.visibility.visible_mark()),
            flush_waiters: WatermarkWaiters::new(cluster.wal.flushed_mark()),
            flush_wanted: Cell::default(),
        }))
    }

    /// Opens a folder for use by this thread alone, which then does the background work itself.
    pub fn open(config: &Config) -> Result<&'static Self> {
        let engine = Self::attach(Cluster::new(config)?, Role::Recovery);
        engine.recover()?;
        Ok(engine)
    }

    /// Applies changes to latched pages and logs them as one record. On a full disk nothing changes.
    pub(crate) fn change_pages(&self, pages: &mut [(&mut PageMut, &[Change<'_>])]) -> Result<()> {
        let is_logged = pages[0].0.key().part().is_logged();
        if is_logged {
            self.cluster.wal.make_room()?;
        }
        let mut record = self.record.borrow_mut();
        record.restart(Kind::Pages);
        for (page, changes) in pages.iter_mut() {
            let key = page.key();
            changes.iter().for_each(|change| change.apply(page.dirty(), key.number()));
            if is_logged {
                record.int(0u8).int(key.part().0).int(key.number());
                changes.iter().for_each(|change| change.encode(&mut record));
            }
        }
        if is_logged {
            let lsn = self.cluster.wal.append(&record);
            pages.iter_mut().for_each(|(page, _)| cohort_disk::page::set_lsn(page.dirty(), lsn.0));
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn change(&self, page: &mut PageMut, changes: &[Change<'_>]) -> Result<()> {
        self.change_pages(&mut [(page, changes)])
    }

    /// Runs a reader's tidying of what it passes, which a full disk must not turn into an error.
    pub(crate) fn in_passing(&self, tidy: impl FnOnce() -> Result<()>) -> Result<()> {
        match self.cluster.wal.has_room().then(tidy) {
            None | Some(Err(Error::DiskFull(_))) => Ok(()),
            Some(outcome) => outcome,
        }
    }

    pub fn role(&self) -> Role {
        self.role
    }

    pub fn allocate_oid(&self) -> Result<u32> {
        let oid = self.cluster.oids.turn().take(self.cluster.wal, DurableCounter::OIDS, |_| ());
        i32::try_from(oid)
            .map(i32::cast_unsigned)
            .map_err(|_| Error::Limit("all object identifiers are used up".into()))
    }

    /// For a sort or a hash that outgrows its memory.
    pub fn temporary_file(&self) -> Result<cohort_disk::File> {
        Ok(self.cluster.folder.temporary_file()?)
    }

    pub fn insert_lsn(&self) -> u64 {
        self.cluster.wal.reserved().0
    }

    pub fn flush_lsn(&self) -> u64 {
        self.cluster.wal.flushed().0
    }

    pub fn oldest_running_xid(&self) -> u64 {
        self.cluster.transactions.oldest_running_xid().0
    }

    /// Says that no row anywhere has an aborted XID below `floor`. The next checkpoint truncates
    /// the clog accordingly.
    pub fn raise_xid_floor(&self, floor: u64) {
        self.cluster.transactions.clog.raise_floor(Xid(floor));
    }
}

/// Waiting for the WAL. A backend gathers its sessions' wishes, and its event loop decides when to
/// act on them.
impl Engine {
    fn poll_mark(&self, waiters: &WatermarkWaiters, lsn: Lsn, waker: &Waker) -> Poll<()> {
        if !matches!(self.role, Role::Backend(_)) {
            self.flush_now(lsn);
        }
        let poll = waiters.poll(lsn.0, waker);
        if poll.is_pending() {
            self.flush_wanted.set(self.flush_wanted.get().max(Some(lsn)));
        }
        poll
    }

    #[inline]
    pub(crate) fn poll_visible(&self, csn: Lsn, waker: &Waker) -> Poll<()> {
        if self.cluster.transactions.visibility.visible() >= csn {
            return Poll::Ready(());
        }
        self.poll_mark(&self.visible_waiters, csn, waker)
    }

    pub(crate) fn wait_visible(&self, csn: Lsn) {
        while self.poll_visible(csn, &fiber::waker()).is_pending() {
            fiber::wait(Wait::WalFlush, None);
        }
    }

    #[inline]
    pub(crate) fn poll_flushed(&self, lsn: Lsn, waker: &Waker) -> Poll<()> {
        if self.cluster.wal.flushed() >= lsn {
            Poll::Ready(())
        } else {
            self.poll_mark(&self.flush_waiters, lsn, waker)
        }
    }

    pub(crate) fn wait_flushed(&self, lsn: Lsn) {
        while self.poll_flushed(lsn, &fiber::waker()).is_pending() {
            fiber::wait(Wait::WalFlush, None);
        }
    }

    fn flush_now(&self, lsn: Lsn) {
        self.cluster.wal.flush(lsn);
        self.cluster.transactions.visibility.advance();
    }

    /// How many of this backend's sessions wait for a flush.
    pub fn flush_waiters(&self) -> usize {
        self.visible_waiters.count() + self.flush_waiters.count()
    }

    pub fn wants_flush(&self) -> bool {
        self.flush_wanted.get().is_some()
    }

    pub fn is_flush_quick(&self) -> bool {
        self.cluster.wal.is_flush_quick()
    }

    /// Gets the wanted flush under way. A backend that `can_block` does a quick one itself.
    pub fn start_flush(&self, can_block: bool) {
        match self.flush_wanted.take() {
            Some(lsn) if can_block && self.is_flush_quick() => self.flush_now(lsn),
            Some(lsn) => self.cluster.wal.request_flush(lsn),
            None => {}
        }
    }

    /// The WAL writer's life. A thread of its own fills segments, so that commits never wait for that.
    pub fn write_wal(&self) -> ! {
        let Cluster { wal, transactions, checkpoints, tuning, .. } = self.cluster;
        let (wal, checkpoints): (&'static _, &'static _) = (*wal, *checkpoints);
        let (segments, tuning) = (wal.segments(), *tuning);
        let filler: &'static WaitList = Box::leak(Box::default());
        host::spawn(move || {
            loop {
                let segment = wal.flushed().0 / segments.size();
                if let Err(error) = wal.make_spare_room() {
                    tracing::warn!("{error}");
                    checkpoints.wake();
                }
                let mut noted = Lsn::default();
                while !filler.wait(Wait::WalWriterMain, Some(tuning.wal_writer_delay()), || {
                    wal.flushed().0 / segments.size() != segment
                }) {
                    if std::mem::replace(&mut noted, wal.flushed()) != noted {
                        // Nothing depends on the note.
                        _ = wal.note_flushed();
                    }
                }
            }
        });
        let (mut served, mut segment) = (Lsn::default(), 0);
        loop {
            wal.serve_requests(&mut served, tuning.wal_writer_delay());
            transactions.visibility.advance();
            if std::mem::replace(&mut segment, wal.flushed().0 / segments.size()) != segment {
                filler.notify();
                checkpoints.wake();
            }
        }
    }
}

/// What a backend's event loop needs.
impl Engine {
    fn backend(&self) -> usize {
        let Role::Backend(number) = self.role else { panic!("only a backend has an event loop") };
        number
    }

    /// Readable when another process has woken one of this backend's sessions while it slept.
    pub fn doorbell(&self) -> BorrowedFd<'static> {
        self.cluster.transactions.procs.wakeups.become_backend(self.backend())
    }

    pub fn set_asleep(&self, asleep: bool) {
        self.cluster.transactions.procs.wakeups.set_asleep(self.backend(), asleep);
    }

    /// Wakes the sessions that other processes have something for.
    #[inline]
    pub fn collect_mail(&self) {
        if self.cluster.transactions.procs.wakeups.collect_mail(self.backend()) {
            self.visible_waiters.release();
            self.flush_waiters.release();
            self.receive_broadcasts();
        }
    }
}
