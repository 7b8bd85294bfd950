//! Start-up: mend torn pages, then replay the WAL from the last checkpoint's redo point.
//!
//! The log is read twice. The first pass finds its end, or its damage, before anything depends on it,
//! and learns which pages were cut off later, so that the second need not bring those back.
//!
//! A page's LSN says which changes it already has, so replay can be cut off and repeated any number
//! of times. Nothing is undone: a transaction without a commit record counts as aborted.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use cohort_disk::{DoubleWrite, page};
use cohort_txn::{DurableCounter, Error, Result, Xid};
use cohort_wal::record::{Fields, Kind, malformed};
use cohort_wal::{Lsn, Reader};
use rustc_hash::FxHashMap;

use crate::buffer::{Cleaner, PageMut};
use crate::checkpoint::RETENTION;
use crate::control::Control;
use crate::engine::FIRST_OID;
use crate::files::{PAGE_BITS, PageKey, Part};
use crate::page::Change;
use crate::txn::Pending;
use crate::{Cluster, Engine};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);
const RECORDS_PER_CLOCK_READ: u64 = 4096;

/// When each file is cut, and to how many pages. A cut that a later one goes below is left out.
#[derive(Default)]
struct Cuts(FxHashMap<Part, Vec<(Lsn, u32)>>);

impl Cuts {
    fn add(&mut self, part: Part, lsn: Lsn, pages: u32) {
        let cuts = self.0.entry(part).or_default();
        cuts.truncate(cuts.partition_point(|&(_, kept)| kept < pages));
        cuts.push((lsn, pages));
    }

    /// How many of the file's pages outlast everything after `lsn`.
    #[inline]
    fn kept_after(&self, part: Part, lsn: Lsn) -> u32 {
        let next = self.0.get(&part).and_then(|cuts| cuts.get(cuts.partition_point(|&(at, _)| at <= lsn)));
        next.map_or(u32::MAX, |&(_, pages)| pages)
    }
}

/// Reads a file's name and a number of pages.
fn extent(fields: &mut Fields<'_>) -> Result<(Part, u32)> {
    let (part, pages) = (Part(fields.int()?), fields.int()?);
    if pages >> PAGE_BITS == 0 { Ok((part, pages)) } else { Err(malformed().into()) }
}

struct Replay<'a> {
    engine: &'a Engine,
    cuts: Cuts,
    prepared: Pending,
    damaged: BTreeSet<PageKey>,
}

impl Engine {
    /// Afterwards this process writes pages itself, until [`Self::finish_start_up`].
    pub fn recover(&self) -> Result<()> {
        let Cluster { folder, wal, transactions, pool, oids, checkpoints, config, .. } = self.cluster;
        let mut control =
            Control::read(folder)?.ok_or_else(|| Error::Corrupt("the control file is gone".into()))?;
        let crashed = std::mem::replace(&mut control.stopped_cleanly, 0.into()) == 0;
        let (redo, segments) = (Lsn(control.redo.get()), wal.segments());
        if crashed {
            tracing::info!("the server was not stopped cleanly; recovering from {redo}");
            segments.sync_from(redo)?;
        } else if control.checkpoint == 0 {
            segments.create(redo.0 / segments.size())?;
            folder.file(RETENTION)?;
        }

        let mut replay = Replay {
            engine: self,
            cuts: Cuts::default(),
            prepared: Pending::default(),
            damaged: BTreeSet::new(),
        };
        let end = replay.survey(&control)?;
        let checkpoint_size = replay.read_checkpoint(&control, crashed)?;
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
        if crashed {
            replay.run(redo, end)?;
            checkpoints.request();
        }
        self.adopt_files(crashed)?;
        replay.prepared.restore(self.cluster)?;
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

impl Replay<'_> {
    /// The first pass. Returns the log's end.
    fn survey(&mut self, control: &Control) -> Result<Lsn> {
        let segments = self.engine.cluster.wal.segments();
        let mut reader = Reader::new(segments, Lsn(control.redo.get()));
        if control.log_end != 0 {
            reader = reader.until(Lsn(control.log_end.get()));
        }
        while let Some((lsn, payload)) = reader.next_record()? {
            let (kind, mut fields) = Fields::parse(payload)?;
            while kind == Kind::Truncate && !fields.is_empty() {
                let (part, pages) = extent(&mut fields)?;
                self.cuts.add(part, lsn, pages);
            }
        }
        let end = reader.position();
        if end.0 > control.checkpoint.get() { Ok(end) } else { Err(segments.damage(end).into()) }
    }

    /// Returns the record's size.
    fn read_checkpoint(&mut self, control: &Control, crashed: bool) -> Result<u64> {
        let (segments, start) = (self.engine.cluster.wal.segments(), Lsn(control.checkpoint.get()));
        if start.0 == 0 {
            return Ok(0);
        }
        let mut reader = Reader::new(segments, start);
        let record = reader.next_record()?.map(|(_, payload)| Fields::parse(payload)).transpose()?;
        let Some((Kind::Checkpoint, mut fields)) = record else { return Err(segments.damage(start).into()) };
        for _ in 0..fields.int::<u64>()? {
            let (part, pages) = extent(&mut fields)?;
            let pages = pages.min(self.cuts.kept_after(part, Lsn::default()));
            if pages > 0 && (part.is_logged() || !crashed) {
                self.engine.adopt_written(part, pages)?;
            }
        }
        self.prepared = Pending::load(fields)?;
        Ok(reader.position().0 - start.0)
    }

    fn run(&mut self, redo: Lsn, end: Lsn) -> Result<()> {
        let mut reader = Reader::new(self.engine.cluster.wal.segments(), redo).until(end);
        let (start, mut records, mut reported) = (Instant::now(), 0u64, Instant::now());
        while let Some((lsn, payload)) = reader.next_record()? {
            self.apply(lsn, payload).map_err(|error| match error {
                Error::Corrupt(_) => {
                    Error::Corrupt(format!("could not replay the WAL record at {lsn}: {error}"))
                }
                other => other,
            })?;
            records += 1;
            if records.is_multiple_of(RECORDS_PER_CLOCK_READ) && reported.elapsed() >= PROGRESS_INTERVAL {
                reported = Instant::now();
                let (done, total) = (lsn.0 - redo.0, end.0 - redo.0);
                tracing::info!("recovery has replayed {}% of {} MB of WAL", 100 * done / total, total >> 20);
            }
        }
        let megabytes = (end.0 - redo.0) >> 20;
        tracing::info!("replayed {records} records ({megabytes} MB) in {:.1?}, up to {end}", start.elapsed());
        Ok(())
    }

    fn apply(&mut self, lsn: Lsn, payload: &[u8]) -> Result<()> {
        let Cluster { transactions, oids, .. } = self.engine.cluster;
        let (kind, mut fields) = Fields::parse(payload)?;
        match kind {
            Kind::Commit => self.prepared.forget(&transactions.redo_commit(lsn, fields)?),
            Kind::Prepare | Kind::PreparedLock | Kind::AbortPrepared => self.prepared.replay(payload)?,
            Kind::CounterLimit => match (fields.int()?, fields.int()?) {
                (DurableCounter::XIDS, limit) => transactions.redo_xid_limit(limit)?,
                (_, limit) => oids.resume_at(limit),
            },
            Kind::Pages => {
                while !fields.is_empty() {
                    self.change_page(lsn, &mut fields)?;
                }
            }
            Kind::Truncate => {
                while !fields.is_empty() {
                    let (part, pages) = extent(&mut fields)?;
                    if pages <= self.cuts.kept_after(part, lsn) {
                        self.engine.adopt(part, pages)?;
                        self.engine.cut(part, self.engine.file_or_add(part)?, pages)?;
                    }
                }
            }
            Kind::Message | Kind::Checkpoint => {}
        }
        Ok(())
    }

    /// The page, unless it can do without the record at `lsn`.
    fn page_behind(&mut self, lsn: Lsn, part: Part, number: u32) -> Result<Option<PageMut>> {
        let key = part.page(number);
        if number >= self.cuts.kept_after(part, lsn) || self.damaged.contains(&key) {
            return Ok(None);
        }
        self.engine.adopt(part, number + 1)?;
        match self.engine.write(key) {
            // It stays damaged, so nobody is served it, and the rest of the data can still be had.
            Err(Error::Corrupt(message)) => {
                tracing::error!("{message}");
                self.damaged.insert(key);
                Ok(None)
            }
            page => Ok(Some(page?).filter(|page| page::lsn(page) < lsn.0)),
        }
    }

    fn change_page(&mut self, lsn: Lsn, fields: &mut Fields<'_>) -> Result<()> {
        let (_, (part, number)): (u8, _) = (fields.int()?, extent(fields)?);
        let mut page = self.page_behind(lsn, part, number)?;
        while let Some(change) = Change::decode(fields)? {
            let Some(page) = &mut page else { continue };
            if !change.fits(page) {
                return Err(self
                    .engine
                    .cluster
                    .pool
                    .files
                    .damage(page.key().0, "it has lost earlier changes")
                    .into());
            }
            change.apply(page.dirty(), number);
            page::set_lsn(page.dirty(), lsn.0);
        }
        Ok(())
    }
}
