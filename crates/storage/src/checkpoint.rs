//! Checkpoints, which bound how much WAL recovery must replay, and the process that runs them.
//!
//! 1. Note the redo point, between two commit groups.
//! 2. Write every page that was dirty then, and the clog, and sync them.
//! 3. Put the redo point in the control file.
//! 4. Recycle the WAL before it, and truncate the clog.
//!
//! Step 2 is spread out, to be done shortly before the next checkpoint is due. All the while the
//! same process keeps the frames ahead of the clock hand clean.

use std::time::{Duration, Instant};

use cohort_shmem::atomic::{AtomicU32, AtomicU64};
use cohort_shmem::{Latch, Shared, WaitList, host};
use cohort_txn::{Error, Result};
use cohort_wal::Lsn;
use zerocopy::FromZeros;

use crate::buffer::Cleaner;
use crate::control::Control;
use crate::{Cluster, Engine, Txn};

/// The share of the time or WAL between checkpoints by which one aims to finish.
const COMPLETION_TARGET: f64 = 0.8;
const PACING_STEP: Duration = Duration::from_millis(20);
const RETRY_DELAY: Duration = Duration::from_secs(1);
const REQUEST_POLL: Duration = Duration::from_millis(2);

#[derive(FromZeros)]
#[repr(C)]
pub(crate) struct Checkpoints {
    /// Requests are numbered. Each attempt answers those made before it began.
    requested: AtomicU64,
    attempted: AtomicU64,
    succeeded: AtomicU64,
    completed: AtomicU64,
    redo: AtomicU64,
    last_crash: AtomicU64,
    stopping: AtomicU32,
    checkpointer: WaitList,
    delays: Latch<()>,
}

impl Checkpoints {
    pub fn wake(&self) {
        self.checkpointer.notify();
    }

    /// No checkpoint completes while this is held.
    pub fn delay(&self) -> Shared<'_, ()> {
        self.delays.shared()
    }

    pub fn completed(&self) -> u64 {
        self.completed.load()
    }

    pub fn set_redo(&self, redo: Lsn) {
        self.redo.store(redo.0);
    }

    /// Where the WAL ended at the last crash. Unlogged changes to older pages may have been lost.
    pub fn last_crash(&self) -> Lsn {
        Lsn(self.last_crash.load())
    }

    pub fn set_last_crash(&self, end: Lsn) {
        self.last_crash.store(end.0);
    }

    pub fn request(&self) -> u64 {
        let number = self.requested.fetch_add(1) + 1;
        self.wake();
        number
    }

    fn is_urgent(&self) -> bool {
        self.requested.load() > self.attempted.load() || self.stopping.load() != 0
    }
}

impl Cluster {
    /// Has the checkpointer write a last checkpoint and return. Nothing else may be writing.
    pub fn stop_checkpointer(&self) {
        self.checkpoints.stopping.store(1);
        self.checkpoints.wake();
    }

    /// How much of the way from `since` to the next checkpoint has passed, by the clock or in WAL.
    /// The log holds up to two such distances.
    fn progress(&self, since: Instant, redo: u64) -> f64 {
        let by_wal = (self.wal.reserved().0 - redo) as f64 / (self.config.max_wal_size / 2) as f64;
        by_wal.max((host::now() - since).div_duration_f64(self.config.checkpoint_timeout))
    }

    /// Keeps frames clean until `is_over` holds or `timeout` passes.
    fn clean_for(&self, cleaner: &mut Cleaner, timeout: Duration, is_over: impl Fn() -> bool) -> Result<()> {
        self.checkpoints.checkpointer.wait(Some(timeout), || self.pool.needs_cleaning() || is_over());
        if self.pool.needs_cleaning() { cleaner.clean_ahead() } else { Ok(()) }
    }

    pub(crate) fn checkpoint(&self, cleaner: &mut Cleaner, is_paced: bool, is_last: bool) -> Result<()> {
        let (start, clog) = (host::now(), &self.transactions.clog);
        // Read first, so that the pruning which earned it lies before the redo point.
        let xid_floor = clog.floor();
        let redo = self.transactions.between_groups(|| self.wal.reserved());

        let mut pending = cleaner.dirty_pages();
        pending.retain(|key| is_last || key.part().is_logged());
        let total = pending.len();
        while !pending.is_empty() {
            let done = (total - pending.len()) as f64 / total as f64;
            let is_behind = || {
                !is_paced
                    || self.checkpoints.is_urgent()
                    || self.progress(start, redo.0) >= done * COMPLETION_TARGET
            };
            self.clean_for(cleaner, PACING_STEP, is_behind)?;
            if is_behind() {
                let mut batch = pending.split_off(pending.len().saturating_sub(Cleaner::BATCH));
                batch.sort_unstable();
                pending.append(&mut cleaner.write(&batch)?);
            }
        }
        clog.write_all()?;
        self.save_prepared()?;
        cleaner.sync()?;
        if is_last {
            self.pool.files.sync(self.pool.files.folder().numbers()?)?;
        }

        let mut control = Control::new(self.wal.segments().size());
        control.stopped_cleanly = u32::from(is_last).into();
        (control.redo, control.xid_floor) = (redo.0.into(), xid_floor.0.into());
        (control.xid_limit, control.oid_limit) =
            (self.transactions.xids.limit().into(), self.oids.limit().into());
        control.last_crash = self.checkpoints.last_crash().0.into();
        drop(self.checkpoints.delays.exclusive());
        self.wal.flush(redo);
        control.write(&self.folder)?;
        self.checkpoints.set_redo(redo);
        self.checkpoints.completed.count(1);

        self.wal.segments().recycle(redo, Lsn(redo.0 + self.config.max_wal_size))?;
        clog.truncate(xid_floor)?;
        tracing::debug!(
            "checkpoint complete: {total} pages in {:.1?}, redo point {redo}",
            host::now() - start
        );
        Ok(())
    }
}

impl Engine {
    /// The checkpointer's life, until [`Cluster::stop_checkpointer`].
    pub fn run_checkpoints(&self) -> Result<()> {
        let cluster = self.cluster;
        let state = cluster.checkpoints;
        let mut cleaner = Cleaner::new(&cluster.pool, cluster.wal)?;
        let mut last = host::now();
        while state.stopping.load() == 0 {
            let is_due = || {
                cluster.wal.reserved().0 > state.redo.load()
                    && cluster.progress(last, state.redo.load()) >= 1.0
            };
            let mut outcome = cluster.clean_for(&mut cleaner, RETRY_DELAY, || state.is_urgent() || is_due());
            let requested = state.requested.load();
            let is_requested = requested > state.attempted.load();
            if is_requested || is_due() {
                last = host::now();
                outcome = cluster.checkpoint(&mut cleaner, !is_requested, false);
                outcome.iter().for_each(|()| state.succeeded.store(requested));
                state.attempted.store(requested);
            }
            if let Err(error) = outcome {
                tracing::warn!("{error}");
                host::sleep(RETRY_DELAY);
            }
        }
        cluster.checkpoint(&mut cleaner, false, true)
    }
}

impl Txn {
    /// Waits for a checkpoint that starts after this call.
    pub fn checkpoint(&self) -> Result<()> {
        let cluster = self.engine().cluster;
        if let Some(cleaner) = self.engine().cleaner.borrow_mut().as_mut() {
            return cluster.checkpoint(cleaner, false, false);
        }
        let request = cluster.checkpoints.request();
        while cluster.checkpoints.attempted.load() < request {
            self.sleep(REQUEST_POLL)?;
        }
        if cluster.checkpoints.succeeded.load() < request {
            return Err(Error::Io("checkpoint request failed".into()));
        }
        Ok(())
    }
}
