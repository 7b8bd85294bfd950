//! The format of a record. Records follow each other without padding, across sectors and segments.
//!
//! | Offset | Size | |
//! |---|---|---|
//! | 0 | 4 | length of the payload, at least 1 |
//! | 4 | 1 | the payload's first byte: its [`Kind`] |
//! | 5 | | fields, which the kind's owner defines: LEB128 integers and length-prefixed bytes |
//!
//! A record has no checksum of its own, since each sector has one.

use cohort_disk::{Error, Result};

pub const HEADER: usize = 4;
pub const MAX_PAYLOAD: usize = 1 << 30;
const KEPT_CAPACITY: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The XIDs of one commit group.
    Commit = 1,
    /// A counter's number, and the value below which it may have been used.
    CounterLimit,
    /// Changes to one or more pages, which happen together or not at all.
    Pages,
    /// Files, each with the number of pages that it keeps.
    Truncate,
    /// A prefix and a content, from `pg_logical_emit_message`.
    Message,
    /// Two-phase commit: a transaction is prepared, gains or loses a row lock, or is rolled back.
    Prepare,
    PreparedLock,
    AbortPrepared,
    /// What recovery must know of the time before a redo point.
    Checkpoint,
}

impl Kind {
    const ALL: [Self; 9] = [
        Self::Commit,
        Self::CounterLimit,
        Self::Pages,
        Self::Truncate,
        Self::Message,
        Self::Prepare,
        Self::PreparedLock,
        Self::AbortPrepared,
        Self::Checkpoint,
    ];
}

/// A payload being built.
#[derive(Default)]
pub struct Payload(Vec<u8>);

impl Payload {
    pub fn new(kind: Kind) -> Self {
        Self(vec![kind as u8])
    }

    /// Starts afresh in the same memory.
    #[inline]
    pub fn restart(&mut self, kind: Kind) -> &mut Self {
        self.0.clear();
        self.0.shrink_to(KEPT_CAPACITY);
        self.0.push(kind as u8);
        self
    }

    #[inline]
    pub fn int(&mut self, value: impl Into<u64>) -> &mut Self {
        let mut value = value.into();
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
        self
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.int(bytes.len() as u64).0.extend_from_slice(bytes);
        self
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

/// The fields of a payload that have not been read yet.
#[derive(Clone, Copy)]
pub struct Fields<'a>(&'a [u8]);

pub fn malformed() -> Error {
    Error::Corrupt("malformed WAL record".into())
}

impl<'a> Fields<'a> {
    pub fn parse(payload: &'a [u8]) -> Result<(Kind, Self)> {
        let (&first, fields) = payload.split_first().ok_or_else(malformed)?;
        let kind = Kind::ALL.into_iter().find(|&kind| kind as u8 == first).ok_or_else(malformed)?;
        Ok((kind, Self(fields)))
    }

    pub fn rest(&self) -> &'a [u8] {
        self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn int<T: TryFrom<u64>>(&mut self) -> Result<T> {
        let mut value = 0;
        for (index, &byte) in self.0.iter().take(10).enumerate() {
            value |= u64::from(byte & 0x7F) << (7 * index);
            if byte < 0x80 {
                self.0 = &self.0[index + 1..];
                return T::try_from(value).map_err(|_| malformed());
            }
        }
        Err(malformed())
    }

    #[inline]
    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        let len = self.int()?;
        self.0.split_off(..len).ok_or_else(malformed)
    }
}
