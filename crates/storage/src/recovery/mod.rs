//! Start-up: mend torn pages, then replay the WAL from the last checkpoint's redo point.
//!
//! The log is read twice: `survey` finds its end, or its damage, before anything depends on it, and
//! `replay` then applies it.

mod replay;
mod survey;

use cohort_disk::{DoubleWrite, page};
use cohort_txn::{Result, Xid};
use cohort_wal::Lsn;
use replay::Replay;
pub(crate) use survey::Survey;

use crate::buffer::Cleaner;
use crate::checkpoint::RETENTION;
use crate::control::Control;
use crate::engine::FIRST_OID;
use crate::files::Part;
use crate::{Cluster, Engine};

impl Engine {
    /// Afterwards this process writes pages itself, until [`Self::finish_start_up`].
    pub fn recover(&self) -> Result<()> {
        let Cluster { folder, wal, transactions, pool, oids, checkpoints, config, .. } = self.cluster;
        let mut control = Control::require(folder)?;
        let crashed = std::mem::replace(&mut control.stopped_cleanly, 0.into()) == 0;
        let (redo, segments) = (Lsn(control.redo.get()), wal.segments());
        if crashed {
            tracing::info!("the server was not stopped cleanly; recovering from {redo}");
            segments.sync_from(redo)?;
        } else if control.checkpoint == 0 {
            segments.create(redo.0 / segments.size())?;
            folder.file(RETENTION)?;
        }

        let Survey { end, cuts, checkpoint, checkpoint_size } = Survey::of(&control, segments)?;
        for (part, pages) in checkpoint.sizes {
            if pages > 0 && (part.is_logged() || !crashed) {
                self.adopt_written(part, pages)?;
            }
        }
        if crashed {
            (control.log_end, control.last_crash) = (end.0.into(), end.0.into());
            control.write(folder)?;
            segments.erase_after(end)?;
            control.log_end = 0.into();
        }
        control.write(folder)?;
        wal.open(end)?;
        checkpoints.set_redo(redo, checkpoint_size);
        checkpoints.set_last_crash(Lsn(control.last_crash.get()));

        let mut mended =
            transactions.clog.open(Xid(control.xid_floor.get()), control.clog_pages.get(), crashed)?;
        if crashed {
            mended += DoubleWrite::recover(&pool.files)?;
            tracing::debug!("mended {mended} torn pages");
        }
        transactions.redo_xid_limit(control.xid_limit.get())?;
        oids.resume_at(control.oid_limit.get().max(FIRST_OID));
        self.cleaner.replace(Some(Cleaner::new(pool, wal)?));
        let mut replay = Replay::new(self, cuts, checkpoint.prepared);
        if crashed {
            replay.run(redo, end)?;
            checkpoints.request();
        }
        self.adopt_files(crashed)?;
        replay.prepared.values().try_for_each(|record| self.cluster.restore_prepared(record))?;
        transactions.xids.resume_at(config.first_xid);
        transactions.start();
        Ok(())
    }

    /// Takes in the pages that no record mentions. After a crash, what is not logged cannot be trusted and goes.
    fn adopt_files(&self, crashed: bool) -> Result<()> {
        let files = &self.cluster.pool.files;
        for part in files.folder().numbers()?.into_iter().map(Part) {
            if crashed && !part.is_logged() {
                files.remove(part.0)?;
            } else if !part.is_space_map() {
                self.adopt(part, files.file(part.0)?.size()?.div_ceil(page::SIZE as u64) as u32)?;
            }
        }
        files.folder().sync();
        Ok(())
    }

    /// Leaves the writing of pages to the checkpointer.
    pub fn finish_start_up(&self) -> Result<()> {
        self.cleaner.take().map_or(Ok(()), |mut cleaner| cleaner.sync())
    }
}
