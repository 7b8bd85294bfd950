//! Sorts any number of records in bounded memory, for ORDER BY and for index builds.
//!
//! Whenever memory is full, its records are sorted and written to a tape of their own. In the end the
//! tapes are merged in one pass. Records with equal keys stay in the order they came.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use cohort_wire::{Error, Result};

use super::memory::{MAX_SESSION_MEMORY, Reservation};
use super::packing::take;
use super::sorter::{Sorter, prefix};
use super::tapes::{BLOCK_BYTES, Reader, Tapes, corrupt};
use crate::engine_error::OrSql;
use crate::session::Session;

pub struct MergeSort<'a> {
    session: &'a Session,
    budget: usize,
    /// A key's payload is `start << 32 | length` in `payloads`.
    keys: Sorter<'a>,
    payloads: Vec<u8>,
    memory: Reservation<'a>,
    /// A record is the length of its key, the key and the payload.
    runs: Tapes<'a>,
}

/// A tape that is being merged, at its least record.
struct Run {
    prefix: (u64, u64),
    tape: usize,
    key_length: usize,
    reader: Box<Reader>,
}

impl<'a> MergeSort<'a> {
    pub fn new(session: &'a Session, budget: usize) -> Self {
        Self {
            session,
            budget: budget.min(MAX_SESSION_MEMORY / 4),
            keys: Sorter::new(session),
            payloads: Vec::new(),
            memory: Reservation::new(session),
            runs: Tapes::new(session),
        }
    }

    /// Adds a record, whose payload is what `write` appends to a buffer.
    #[inline]
    pub fn push(&mut self, key: &[u8], write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
        let start = self.payloads.len();
        write(&mut self.payloads)?;
        let length = self.payloads.len() - start;
        self.memory.grow(length)?;
        self.keys.push(key, (start << 32 | length) as u64)?;
        if self.keys.bytes() + self.payloads.len() > self.budget { self.write_run() } else { Ok(()) }
    }

    fn write_run(&mut self) -> Result<()> {
        self.keys.sort()?;
        let tape = self.runs.add();
        for (key, place) in self.keys.iter() {
            self.runs.push(tape, |out| {
                out.extend_from_slice(&(key.len() as u32).to_le_bytes());
                out.extend_from_slice(key);
                out.extend_from_slice(payload(&self.payloads, place));
                Ok(())
            })?;
        }
        self.keys.clear();
        self.payloads.clear();
        self.memory = Reservation::new(self.session);
        // The merge needs a block for each run, so a tiny budget would only defer the use of memory.
        self.budget = self.budget.max(self.runs.count() * BLOCK_BYTES);
        Ok(())
    }

    /// Calls `each` with the keys and their payloads, in order.
    #[inline]
    pub fn drain<E: From<Error>>(
        mut self,
        mut each: impl FnMut(&[u8], &[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let txn = &self.session.txn;
        if self.runs.count() == 0 {
            self.keys.sort()?;
            return self.keys.iter().try_for_each(|(key, place)| {
                txn.tick().sql()?;
                each(key, payload(&self.payloads, place))
            });
        }
        self.write_run()?;
        drop((self.keys, self.payloads));
        let mut heap = BinaryHeap::new();
        for tape in 0..self.runs.count() {
            let mut run =
                Run { prefix: (0, 0), tape, key_length: 0, reader: Box::new(self.runs.rewind(tape)) };
            if run.advance(&self.runs)? {
                heap.push(run);
            }
        }
        while let Some(mut least) = heap.peek_mut() {
            txn.tick().sql()?;
            let (key, payload) = least.record();
            each(key, payload)?;
            if !least.advance(&self.runs)? {
                PeekMut::pop(least);
            }
        }
        Ok(())
    }
}

#[inline]
fn payload(payloads: &[u8], place: u64) -> &[u8] {
    &payloads[(place >> 32) as usize..][..place as u32 as usize]
}

impl Run {
    #[inline]
    fn advance(&mut self, runs: &Tapes<'_>) -> Result<bool> {
        if !runs.advance(&mut self.reader)? {
            return Ok(false);
        }
        let mut record = self.reader.record();
        self.key_length = u32::from_le_bytes(take(&mut record)?) as usize;
        self.prefix = prefix(record.get(..self.key_length).ok_or_else(corrupt)?);
        Ok(true)
    }

    #[inline]
    fn record(&self) -> (&[u8], &[u8]) {
        self.reader.record()[size_of::<u32>()..].split_at(self.key_length)
    }
}

/// Reversed, since a [`BinaryHeap`] yields its greatest item.
impl Ord for Run {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let rest = || other.record().0.cmp(self.record().0).then(other.tape.cmp(&self.tape));
        other.prefix.cmp(&self.prefix).then_with(rest)
    }
}

impl PartialOrd for Run {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Run {
    fn eq(&self, other: &Self) -> bool {
        self.tape == other.tape
    }
}

impl Eq for Run {}
