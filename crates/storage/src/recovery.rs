//! Start-up: mend torn pages, then replay the WAL from the last checkpoint's redo point.
//!
//! A page's LSN says which changes it already has, so replay can be cut off and repeated any number
//! of times. Nothing is undone: a transaction without a commit record counts as aborted.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use cohort_disk::{DoubleWrite, page};
use cohort_txn::{DurableCounter, Error, Result, Xid};
use cohort_wal::record::{Fields, Kind};
use cohort_wal::{Lsn, Reader};

use crate::buffer::Cleaner;
use crate::control::Control;
use crate::engine::FIRST_OID;
use crate::files::{PageKey, Part};
use crate::page::{Change, Slotted};
use crate::txn::Pending;
use crate::{Cluster, Engine};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);
const RECORDS_PER_CLOCK_READ: u64 = 4096;

struct Replay<'a> {
    engine: &'a Engine,
    /// Pages that had changes but do not exist. A later truncation must account for each.
    missing: HashSet<PageKey>,
    prepared: &'a mut Pending,
}

impl Engine {
    /// Afterwards this process writes pages itself, until [`Self::finish_start_up`].
    pub fn recover(&self) -> Result<()> {
        let Cluster { folder, wal, transactions, pool, oids, checkpoints, config, .. } = self.cluster;
        let mut control =
            Control::read(folder)?.ok_or_else(|| Error::Corrupt("the control file is gone".into()))?;
        let crashed = std::mem::replace(&mut control.stopped_cleanly, 0.into()) == 0;
        let redo = Lsn(control.redo.get());
        transactions.xids.resume_at(control.xid_limit.get());
        transactions.clog.raise_floor(Xid(control.xid_floor.get()));
        oids.resume_at(control.oid_limit.get().max(FIRST_OID));
        checkpoints.set_redo(redo);
        wal.start_at(redo);

        if crashed {
            tracing::info!("the server was not stopped cleanly; recovering from {redo}");
            let mended = DoubleWrite::recover(&pool.files)? + transactions.clog.mend_torn_pages()?;
            tracing::debug!("mended {mended} torn pages");
            wal.segments().sync_from(redo)?;
        } else {
            control.write(folder)?;
        }
        self.survey_files(crashed)?;
        self.cleaner.replace(Some(Cleaner::new(pool, wal)?));
        let mut prepared = Pending::load(self.cluster)?;
        if crashed {
            Replay { engine: self, missing: HashSet::new(), prepared: &mut prepared }.run(redo)?;
            wal.segments().erase_after(wal.flushed())?;
            checkpoints.request();
        }
        checkpoints.set_last_crash(if crashed { wal.flushed() } else { Lsn(control.last_crash.get()) });
        prepared.restore(self.cluster)?;
        wal.open()?;
        transactions.xids.resume_at(config.first_xid);
        transactions.start();
        Ok(())
    }

    /// Leaves the writing of pages to the checkpointer.
    pub fn finish_start_up(&self) -> Result<()> {
        self.cleaner.take().map_or(Ok(()), |mut cleaner| cleaner.sync())
    }
}

impl Replay<'_> {
    fn run(&mut self, redo: Lsn) -> Result<()> {
        let wal = self.engine.cluster.wal;
        let mut reader = Reader::new(wal.segments(), redo);
        let (start, mut records, mut reported) = (Instant::now(), 0u64, Instant::now());
        while let Some((lsn, payload)) = reader.next_record()? {
            wal.start_at(lsn);
            self.apply(lsn, payload).map_err(|error| {
                Error::Corrupt(format!("could not replay the WAL record at {lsn}: {error}"))
            })?;
            records += 1;
            if records.is_multiple_of(RECORDS_PER_CLOCK_READ) && reported.elapsed() >= PROGRESS_INTERVAL {
                reported = Instant::now();
                tracing::info!("recovery has replayed {} MB of WAL, up to {lsn}", (lsn.0 - redo.0) >> 20);
            }
        }
        if let Some(key) = self.missing.iter().min() {
            let (page, file) = (key.number(), key.part().0);
            return Err(Error::Corrupt(format!(
                "the WAL refers to page {page} of file {file}, which is missing"
            )));
        }
        tracing::info!("replayed {records} records in {:.1?}, up to {}", start.elapsed(), reader.position());
        Ok(())
    }

    fn apply(&mut self, lsn: Lsn, payload: &[u8]) -> Result<()> {
        let Cluster { transactions, oids, .. } = self.engine.cluster;
        let (kind, mut fields) = Fields::parse(payload)?;
        match kind {
            Kind::Commit => self.prepared.forget(&transactions.redo_commit(lsn, fields)?),
            Kind::Prepare | Kind::PreparedLock | Kind::AbortPrepared => self.prepared.replay(payload)?,
            Kind::CounterLimit => {
                let counter =
                    if fields.int::<u8>()? == DurableCounter::XIDS { transactions.xids } else { oids };
                counter.resume_at(fields.int()?);
            }
            Kind::Pages => {
                while !fields.is_empty() {
                    self.change_page(lsn, &mut fields)?;
                }
            }
            Kind::Truncate => {
                let (part, pages) = (Part(fields.int()?), fields.int()?);
                self.missing.retain(|key| key.part() != part || key.number() < pages);
                if let Some(state) = self.engine.file(part) {
                    self.engine.cut(part, state, pages)?;
                }
            }
            Kind::Message => {}
        }
        Ok(())
    }

    fn change_page(&mut self, lsn: Lsn, fields: &mut Fields<'_>) -> Result<()> {
        let (_, part, number): (u8, _, u32) = (fields.int()?, Part(fields.int()?), fields.int()?);
        self.engine.extend_to(part, number + 1)?;
        let mut page = self.engine.write(part.page(number))?;
        let mut is_needed = page::lsn(&page) < lsn.0;
        while let Some(change) = Change::decode(fields)? {
            if is_needed && page.is_new() && !matches!(change, Change::Init { .. }) {
                self.missing.insert(page.key());
                is_needed = false;
            }
            if is_needed {
                change.apply(page.dirty(), number);
            }
        }
        if is_needed {
            page::set_lsn(page.dirty(), lsn.0);
        }
        Ok(())
    }
}
