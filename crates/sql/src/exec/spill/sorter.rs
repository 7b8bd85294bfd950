//! Sorts byte keys in memory.
//!
//! Keys lie end to end in an arena. What is sorted is a small entry for each, which begins with the
//! key's first sixteen bytes as an integer, so that most comparisons never touch the arena.

use std::cmp::Ordering;

use cohort_wire::{Result, error};

use super::memory::Tally;
use crate::engine_error::OrSql;
use crate::session::Session;

const PREFIX_BYTES: usize = 16;
/// At most this many entries are sorted in one go, with no chance to cancel or to serve other sessions.
const UNINTERRUPTED_ENTRIES: usize = 1 << 14;
/// Likewise for dividing them in two.
const UNINTERRUPTED_SPLIT: usize = 1 << 17;

pub struct Sorter<'a> {
    session: &'a Session,
    arena: Vec<u8>,
    entries: Vec<Entry>,
    memory: Tally,
}

#[derive(Clone, Copy)]
struct Entry {
    prefix: u128,
    start: u32,
    length: u32,
    payload: u64,
}

impl Entry {
    #[inline]
    fn key<'k>(&self, arena: &'k [u8]) -> &'k [u8] {
        &arena[self.start as usize..][..self.length as usize]
    }

    #[inline]
    fn compare(&self, other: &Self, arena: &[u8]) -> Ordering {
        if self.prefix == other.prefix {
            self.break_tie(other, arena)
        } else {
            self.prefix.cmp(&other.prefix)
        }
    }

    fn break_tie(&self, other: &Self, arena: &[u8]) -> Ordering {
        let order = if self.length.min(other.length) as usize <= PREFIX_BYTES {
            self.length.cmp(&other.length)
        } else {
            self.key(arena).cmp(other.key(arena))
        };
        order.then(self.payload.cmp(&other.payload))
    }
}

impl<'a> Sorter<'a> {
    pub fn new(session: &'a Session) -> Self {
        Self { session, arena: Vec::new(), entries: Vec::new(), memory: Tally::default() }
    }

    #[inline]
    pub fn push(&mut self, key: &[u8], payload: u64) -> Result<()> {
        self.memory.grow(size_of::<Entry>() + key.len())?;
        if self.memory.bytes() > u32::MAX as usize {
            return Err(error!(PROGRAM_LIMIT_EXCEEDED, "a sort can keep at most 4 GB in memory"));
        }
        let (start, length) = (self.arena.len() as u32, key.len() as u32);
        self.entries.push(Entry { prefix: prefix(key), start, length, payload });
        self.arena.extend_from_slice(key);
        Ok(())
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        self.memory.bytes()
    }

    pub fn clear(&mut self) {
        self.arena.clear();
        self.entries.clear();
        self.memory = Tally::default();
    }

    /// Sorts by key, then by payload.
    pub fn sort(&mut self) -> Result<()> {
        let compare = |a: &Entry, b: &Entry| a.compare(b, &self.arena);
        if self.entries.is_sorted_by(|a, b| compare(a, b).is_le()) {
            return Ok(());
        }
        let mut parts = vec![&mut self.entries[..]];
        while let Some(part) = parts.pop() {
            (0..part.len().min(UNINTERRUPTED_ENTRIES)).try_for_each(|_| self.session.txn.tick()).sql()?;
            if part.len() <= UNINTERRUPTED_ENTRIES {
                part.sort_unstable_by(compare);
            } else if part.len() > UNINTERRUPTED_SPLIT
                && let lower @ 1.. = split(self.session, part, compare)?
            {
                let (lower, upper) = part.split_at_mut(lower);
                parts.extend([upper, lower]);
            } else {
                let (lower, _, upper) = part.select_nth_unstable_by(part.len() / 2, compare);
                parts.extend([upper, lower]);
            }
        }
        Ok(())
    }

    /// The keys with their payloads.
    pub fn iter(&self) -> impl Iterator<Item = (&[u8], u64)> {
        self.entries.iter().map(|entry| (entry.key(&self.arena), entry.payload))
    }
}

/// Moves the entries that are below the median of a sample to the front, and gives their number.
fn split(
    session: &Session,
    part: &mut [Entry],
    compare: impl Fn(&Entry, &Entry) -> Ordering,
) -> Result<usize> {
    let mut sample: [Entry; 63] = std::array::from_fn(|at| part[at * (part.len() / 63)]);
    let pivot = *sample.select_nth_unstable_by(31, &compare).1;
    let mut lower = 0;
    for at in 0..part.len() {
        session.heed_alarm()?;
        let is_lower = compare(&part[at], &pivot).is_lt();
        part.swap(lower, at);
        lower += usize::from(is_lower);
    }
    Ok(lower)
}

/// A key's first bytes, as a number that orders as they do.
#[inline]
pub fn prefix(key: &[u8]) -> u128 {
    let word = |bytes: &[u8]| match bytes.first_chunk() {
        Some(word) => u64::from_be_bytes(*word),
        None => {
            bytes.iter().zip((0..8).rev()).fold(0, |word, (&byte, at)| word | u64::from(byte) << (8 * at))
        }
    };
    u128::from(word(key)) << 64 | u128::from(word(key.get(PREFIX_BYTES / 2..).unwrap_or_default()))
}
