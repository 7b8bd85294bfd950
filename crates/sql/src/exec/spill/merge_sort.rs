//! Sorts any number of records in bounded memory, for ORDER BY and for index builds.
//!
//! Whenever memory is full, its records are sorted and written to a tape of their own. In the end the
//! tapes are merged in one pass. Records with equal keys stay in the order they came.
//!
//! The merge is a tournament. When the winning run has moved on, only its matches are played again:
//!
//! ```text
//! winners     2           the least record is that of run 2
//!           0   2
//! runs     0 1 2 3
//! ```

use std::hint::select_unpredictable;

use cohort_wire::{Error, Result};

use super::memory::{self, Tally};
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
    memory: Tally,
    /// A record is the length of its key, the key and the payload.
    runs: Tapes<'a>,
}

/// A tape that is being merged, at its least record.
struct Run {
    /// The greatest there is, once the run has ended.
    prefix: u128,
    has_ended: bool,
    key_length: usize,
    reader: Reader,
}

impl<'a> MergeSort<'a> {
    pub fn new(session: &'a Session, budget: usize) -> Self {
        Self {
            session,
            budget: memory::budget(budget),
            keys: Sorter::new(session),
            payloads: Vec::new(),
            memory: Tally::default(),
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
            self.session.txn.tick().sql()?;
            self.runs.push(tape, |out| {
                out.extend_from_slice(&(key.len() as u32).to_le_bytes());
                out.extend_from_slice(key);
                out.extend_from_slice(payload(&self.payloads, place));
                Ok(())
            })?;
        }
        self.keys.clear();
        self.payloads.clear();
        self.memory = Tally::default();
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
        let count = self.runs.count();
        let mut runs = Vec::with_capacity(count);
        for tape in 0..count {
            let run = Run { prefix: 0, has_ended: false, key_length: 0, reader: self.runs.rewind(tape) };
            runs.push_mut(run).advance(&self.runs)?;
        }
        // The root is at 1, and the children of `n` are at `2n` and `2n + 1`.
        let mut winners: Vec<_> = (0..count).chain(0..count).collect();
        for node in (1..count).rev() {
            winners[node] = winner(&runs, winners[2 * node], winners[2 * node + 1]);
        }
        while !runs[winners[1]].has_ended {
            txn.tick().sql()?;
            let mut least = winners[1];
            let (key, payload) = runs[least].record();
            each(key, payload)?;
            runs[least].advance(&self.runs)?;
            let mut node = count + least;
            while node > 1 {
                least = winner(&runs, least, winners[node ^ 1]);
                node /= 2;
                winners[node] = least;
            }
        }
        Ok(())
    }
}

/// Which of two runs comes first.
#[inline(always)]
#[expect(clippy::inline_always, reason = "it is the inner loop of the merge")]
fn winner(runs: &[Run], a: usize, b: usize) -> usize {
    if runs[a].prefix == runs[b].prefix {
        return break_tie(runs, a, b);
    }
    select_unpredictable(runs[a].prefix < runs[b].prefix, a, b)
}

#[inline(never)]
fn break_tie(runs: &[Run], a: usize, b: usize) -> usize {
    let rank = |at: usize| (runs[at].has_ended, (!runs[at].has_ended).then(|| runs[at].record().0), at);
    if rank(a) < rank(b) { a } else { b }
}

#[inline]
fn payload(payloads: &[u8], place: u64) -> &[u8] {
    &payloads[(place >> 32) as usize..][..place as u32 as usize]
}

impl Run {
    #[inline]
    fn advance(&mut self, runs: &Tapes<'_>) -> Result<()> {
        if !runs.advance(&mut self.reader)? {
            (self.prefix, self.has_ended) = (u128::MAX, true);
            return Ok(());
        }
        let mut record = self.reader.record();
        self.key_length = u32::from_le_bytes(take(&mut record)?) as usize;
        self.prefix = prefix(record.get(..self.key_length).ok_or_else(corrupt)?);
        Ok(())
    }

    #[inline]
    fn record(&self) -> (&[u8], &[u8]) {
        self.reader.record()[size_of::<u32>()..].split_at(self.key_length)
    }
}
