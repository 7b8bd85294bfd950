//! Inserting many rows, so that each page takes one latch and one WAL record.

use cohort_storage::{Count, Tid};
use cohort_types::Value;
use cohort_wire::Result;

use super::scratch::Work;
use super::{Decoder, Writer};
use crate::engine_error::OrSql;
use crate::session::Session;

/// Rows are stored once they fill this much: enough for many pages, and little enough to stay in cache.
const BATCH_BYTES: usize = 64 * 1024;

/// Rows that have passed NOT NULL and CHECK, and wait to be stored.
pub struct Batch<'a> {
    writer: &'a Writer,
    /// The rows, end to end.
    bytes: Vec<u8>,
    ends: Vec<usize>,
    tids: Vec<Tid>,
    work: Work,
    failed: Option<usize>,
    /// Its rows only move, so they do not count as inserted.
    pub is_rewrite: bool,
    /// For a table with generated columns.
    whole_row: Option<Decoder>,
}

impl<'a> Batch<'a> {
    pub(super) fn new(writer: &'a Writer) -> Self {
        Self {
            writer,
            bytes: Vec::new(),
            ends: Vec::new(),
            tids: Vec::new(),
            work: Work::default(),
            failed: None,
            is_rewrite: false,
            whole_row: (!writer.generated.is_empty())
                .then(|| Decoder::in_place(&writer.table, 0..writer.table.columns.len())),
        }
    }

    /// Adds a row as [`Writer::insert`] does, and stores the batch if that fills it.
    pub fn push(&mut self, session: &Session, values: &[Value]) -> Result<()> {
        let start = self.bytes.len();
        self.writer.table.layout().write(&mut self.bytes, values)?;
        self.admit(session, start)?;
        if self.is_full() { self.finish(session) } else { Ok(()) }
    }

    /// Adds a row that is already encoded, with every field inline. It stores nothing.
    #[inline]
    pub fn push_encoded(&mut self, session: &Session, row: &[u8]) -> Result<()> {
        let start = self.bytes.len();
        if let Some(decoder) = &self.whole_row {
            let values = &mut self.work.values;
            values.resize(self.writer.table.columns.len(), Value::Null);
            decoder.decode(&session.txn, row, values)?;
            self.writer.generate(session, values)?;
            self.writer.table.layout().write(&mut self.bytes, values)?;
        } else {
            self.bytes.extend_from_slice(row);
        }
        self.admit(session, start)
    }

    #[inline]
    fn admit(&mut self, session: &Session, start: usize) -> Result<()> {
        self.writer.admit(session, &mut self.bytes, start, &mut self.work)?;
        self.ends.push(self.bytes.len());
        Ok(())
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.bytes.len() >= BATCH_BYTES
    }

    /// Stores the waiting rows and enters them in the indexes. The batch can then take more.
    pub fn finish(&mut self, session: &Session) -> Result<()> {
        if self.ends.is_empty() {
            return Ok(());
        }
        let mut start = 0;
        let rows: Vec<_> =
            self.ends.iter().map(|&end| &self.bytes[std::mem::replace(&mut start, end)..end]).collect();
        self.tids.clear();
        self.writer.table.heap().insert_many(&session.txn, &rows, &mut self.tids).sql()?;
        if !self.is_rewrite {
            session.count_rows(self.writer.table.oid, Count::Inserted, rows.len() as u64);
        }
        if !self.writer.indexes.is_empty() {
            for (place, (row, &tid)) in rows.iter().zip(&self.tids).enumerate() {
                self.writer
                    .index(session, row, tid, false, &mut self.work)
                    .inspect_err(|_| self.failed = Some(place))?;
                session.txn.tick().sql()?;
            }
        }
        if !self.writer.as_child.is_empty() {
            rows.iter().try_for_each(|row| self.writer.queue_checks(session, row, &mut self.work))?;
        }
        self.bytes.clear();
        self.ends.clear();
        Ok(())
    }

    /// If an index refused one of the waiting rows, its place among them.
    pub fn failed_row(&self) -> Option<usize> {
        self.failed
    }
}
