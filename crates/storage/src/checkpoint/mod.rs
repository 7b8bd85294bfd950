//! Checkpoints, which bound how much WAL recovery must replay, and the process that runs them.
//!
//! ```text
//! WAL    ──┬─────────────────────────────┬─────────────┬──▶
//!          redo point                    record        a crash here replays from the redo point
//! pages    └─ all that were dirty there ─┘
//! ```
//!
//! 1. Note the redo point, between two commit groups, and then the size of each file.
//! 2. Write every page that was dirty then, and the clog, and sync them.
//! 3. Log the checkpoint's record, and put the redo point in the control file.
//! 4. Recycle the WAL before it, and truncate the clog, unless a backup is being made.
//!
//! None of this needs new disk space, so a checkpoint is how a server on a full disk gets room for
//! more WAL.
//!
//! Step 2 is spread out, to be done shortly before the next checkpoint is due. All the while the
//! same process keeps the frames ahead of the clock hand clean.

mod record;

use std::time::{Duration, Instant};

use cohort_shmem::atomic::{AtomicU32, AtomicU64};
use cohort_shmem::counters::Stat;
use cohort_shmem::{Latch, Shared, Wait, WaitList, host, latches};
use cohort_txn::{Error, Result, Xid};
use cohort_wal::record::HEADER;
use cohort_wal::{Lsn, Need};
pub(crate) use record::CheckpointRecord;
use zerocopy::FromZeros;

use crate::buffer::Cleaner;
use crate::control::Control;
use crate::files::PageKey;
use crate::{Cluster, Engine, Txn};

/// While somebody has this file locked, no WAL and no clog is removed.
pub(crate) const RETENTION: &str = "retention";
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
    /// Where the WAL ends if it has nothing but the checkpoint's record since the redo point.
    idle_end: AtomicU64,
    last_crash: AtomicU64,
    stopping: AtomicU32,
    checkpointer: WaitList,
    delays: Latch<(), latches::CheckpointStart>,
}

impl Checkpoints {
    pub fn wake(&self) {
        self.checkpointer.notify();
    }

    /// No checkpoint gets past step 1 while this is held. Whoever cuts a file holds it, since a redo
    /// point must not pass the record while the file still has its old size.
    pub fn delay(&self) -> Shared<'_, ()> {
        self.delays.shared()
    }

    pub fn completed(&self) -> u64 {
        self.completed.load()
    }

    pub fn set_redo(&self, redo: Lsn, record_size: u64) {
        self.redo.store(redo.0);
        self.idle_end.store(redo.0 + record_size);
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
        let by_wal = (self.wal.reserved().0 - redo) as f64 / (self.tuning.max_wal_size() / 2) as f64;
        by_wal.max((host::now() - since).div_duration_f64(self.tuning.checkpoint_timeout()))
    }

    /// Whether the disk has no room for more WAL, and a checkpoint would free a segment.
    fn is_short_of_wal(&self) -> bool {
        let segment = |lsn: u64| lsn / self.wal.segments().size();
        self.wal.segments().is_disk_full()
            && segment(self.checkpoints.redo.load()) < segment(self.wal.reserved().0)
    }

    /// Keeps frames clean until `is_over` holds or `timeout` passes.
    fn clean_for(
        &self,
        why: Wait,
        cleaner: &mut Cleaner,
        timeout: Duration,
        is_over: impl Fn() -> bool,
    ) -> Result<()> {
        self.checkpoints.checkpointer.wait(why, Some(timeout), || self.pool.needs_cleaning() || is_over());
        if self.pool.needs_cleaning() { cleaner.clean_ahead() } else { Ok(()) }
    }

    /// The control file of a checkpoint that begins now, but for the place of its record.
    fn control_at(&self, redo: Lsn, xid_floor: Xid, is_last: bool) -> Control {
        let mut control = Control::new(&self.folder, self.wal.segments().file_size());
        control.stopped_cleanly = u32::from(is_last).into();
        (control.redo, control.xid_floor) = (redo.0.into(), xid_floor.0.into());
        (control.xid_limit, control.oid_limit) =
            (self.transactions.xids.limit().into(), self.oids.limit().into());
        // After the limit: an XID that has no page yet then lies in a range that recovery hears of.
        control.clog_pages = self.transactions.clog.created().into();
        control.last_crash = self.checkpoints.last_crash().0.into();
        control
    }

    /// Writes `pending` no faster than `progress`, which goes from 0 to 1, demands.
    fn write_paced(
        &self,
        cleaner: &mut Cleaner,
        mut pending: Vec<PageKey>,
        progress: impl Fn() -> f64,
    ) -> Result<()> {
        let total = pending.len();
        while !pending.is_empty() {
            let done = (total - pending.len()) as f64 / total as f64;
            let is_behind = || {
                self.checkpoints.is_urgent()
                    || self.is_short_of_wal()
                    || progress() >= done * COMPLETION_TARGET
            };
            self.clean_for(Wait::CheckpointWriteDelay, cleaner, PACING_STEP, is_behind)?;
            if is_behind() {
                let mut batch = pending.split_off(pending.len().saturating_sub(Cleaner::BATCH));
                batch.sort_unstable();
                pending.append(&mut cleaner.write(&batch)?);
            }
        }
        Ok(())
    }

    pub(crate) fn checkpoint(&self, cleaner: &mut Cleaner, is_paced: bool, is_last: bool) -> Result<()> {
        let (start, clog) = (host::now(), &self.transactions.clog);
        // Read first, so that the pruning which earned it lies before the redo point.
        let xid_floor = clog.floor();
        let redo = self.transactions.between_groups(|| self.wal.reserved());
        let sizes = {
            let _no_cuts = self.checkpoints.delays.exclusive();
            self.files.sizes()
        };
        let mut control = self.control_at(redo, xid_floor, is_last);

        let mut pending = cleaner.dirty_pages();
        pending.retain(|key| is_last || key.part().is_logged());
        let total = pending.len();
        self.write_paced(cleaner, pending, || {
            if is_paced { self.progress(start, redo.0) } else { f64::INFINITY }
        })?;
        let clog_pages = Stat::ClogWrites.own();
        clog.write_all()?;
        let (clog_pages, written) = (Stat::ClogWrites.own() - clog_pages, host::now());
        cleaner.sync()?;
        if is_last {
            self.pool.files.sync(self.pool.files.folder().numbers()?)?;
        }
        let (write_time, sync_time) = (written - start, host::now() - written);

        let record = CheckpointRecord { sizes, prepared: self.save_prepared() }.encode();
        let size = (HEADER + record.as_bytes().len()) as u64;
        let end = self.wal.try_append(&record, Need::FreeingSpace)?;
        self.wal.flush(end);
        control.checkpoint = (end.0 - size).into();
        Wait::ControlFileSyncUpdate.during(|| control.write(&self.folder))?;
        let distance = redo.0.saturating_sub(self.checkpoints.redo.load());
        self.checkpoints.set_redo(redo, size);
        Stat::CheckpointsDone.add(1);
        Stat::CheckpointPages.add(total as u64);
        Stat::CheckpointClogPages.add(clog_pages);
        Stat::CheckpointWriteMicros.add(write_time.as_micros() as u64);
        Stat::CheckpointSyncMicros.add(sync_time.as_micros() as u64);
        self.checkpoints.completed.count(1);

        if let Some(_no_backup) = self.folder.try_lock(RETENTION)? {
            let keep_until = Lsn(redo.0 + self.tuning.max_wal_size());
            Wait::WalRecycle.during(|| self.wal.segments().recycle(redo, keep_until))?;
            clog.truncate(xid_floor)?;
        }
        if self.tuning.logs_checkpoints() {
            let [write, sync, all] = [write_time, sync_time, host::now() - start].map(|it| it.as_secs_f64());
            tracing::info!(
                "checkpoint complete: wrote {total} buffers, wrote {clog_pages} SLRU buffers; write={write:.3} s, \
                 sync={sync:.3} s, total={all:.3} s; distance={} kB; redo lsn={redo}",
                distance >> 10
            );
        }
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
                cluster.wal.reserved().0 > state.idle_end.load()
                    && (cluster.progress(last, state.redo.load()) >= 1.0 || cluster.is_short_of_wal())
            };
            let mut outcome = cluster.clean_for(Wait::CheckpointerMain, &mut cleaner, RETRY_DELAY, || {
                state.is_urgent() || is_due()
            });
            let requested = state.requested.load();
            let is_requested = requested > state.attempted.load();
            if is_requested || is_due() {
                let cause = match host::now() - last {
                    _ if is_requested => "immediate",
                    time if time >= cluster.tuning.checkpoint_timeout() => "time",
                    _ => "wal",
                };
                if cause == "time" { Stat::CheckpointsTimed } else { Stat::CheckpointsRequested }.add(1);
                if cluster.tuning.logs_checkpoints() {
                    tracing::info!("checkpoint starting: {cause}");
                }
                last = host::now();
                outcome = cluster.checkpoint(&mut cleaner, !is_requested, false);
                if outcome.is_ok() {
                    state.succeeded.store(requested);
                }
                state.attempted.store(requested);
            }
            if let Err(error) = outcome {
                tracing::warn!("{error}");
                Wait::CheckpointRetry.sleep(RETRY_DELAY);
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
            self.sleep(Wait::CheckpointDone, REQUEST_POLL)?;
        }
        if cluster.checkpoints.succeeded.load() < request {
            return Err(Error::Io("checkpoint request failed".into()));
        }
        Ok(())
    }
}
