//! The second pass over the log, which applies each record.
//!
//! A page's LSN says which changes it already has, so replay can be cut off and repeated any number
//! of times. Nothing is undone: a transaction without a commit record counts as aborted.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use cohort_disk::page;
use cohort_lock::SavedLock;
use cohort_txn::{DurableCounter, Error, Result, Xid};
use cohort_wal::record::{Fields, Kind};
use cohort_wal::{Lsn, Reader};

use super::survey::Cuts;
use crate::buffer::PageMut;
use crate::files::{PageKey, Part, read_extent};
use crate::page::Change;
use crate::txn::PrepareRecord;
use crate::{Cluster, Engine};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);
const RECORDS_PER_CLOCK_READ: u64 = 4096;

pub(super) struct Replay<'a> {
    engine: &'a Engine,
    cuts: Cuts,
    /// The transactions that are prepared so far.
    pub prepared: BTreeMap<Xid, PrepareRecord>,
    damaged: BTreeSet<PageKey>,
}

impl<'a> Replay<'a> {
    pub fn new(engine: &'a Engine, cuts: Cuts, prepared: Vec<PrepareRecord>) -> Self {
        let prepared = prepared.into_iter().map(|record| (record.xid, record)).collect();
        Self { engine, cuts, prepared, damaged: BTreeSet::new() }
    }

    pub fn run(&mut self, redo: Lsn, end: Lsn) -> Result<()> {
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
            Kind::Commit => {
                for xid in transactions.redo_commit(lsn, fields)? {
                    self.prepared.remove(&xid);
                }
            }
            Kind::Prepare => {
                let record = PrepareRecord::decode(&mut fields)?;
                self.prepared.insert(record.xid, record);
            }
            Kind::PreparedLock => {
                if let Some(record) = self.prepared.get_mut(&Xid(fields.int()?)) {
                    record.locks.extend(SavedLock::decode_all(&mut fields)?);
                }
            }
            Kind::AbortPrepared => _ = self.prepared.remove(&Xid(fields.int()?)),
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
                    let (part, pages) = read_extent(&mut fields)?;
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
        let (_, (part, number)): (u8, _) = (fields.int()?, read_extent(fields)?);
        let mut page = self.page_behind(lsn, part, number)?;
        while let Some(change) = Change::decode(fields)? {
            let Some(page) = &mut page else { continue };
            if !change.fits(page) {
                let files = &self.engine.cluster.pool.files;
                return Err(files.damage(page.key().0, "it has lost earlier changes").into());
            }
            change.apply(page.dirty(), number);
            page::set_lsn(page.dirty(), lsn.0);
        }
        Ok(())
    }
}
