//! The client's data as one stream of bytes. A message may end anywhere, even inside a character.

use std::ops::Range;

use cohort_wire::{Result, error};

use super::encoding::Encoding;
use crate::engine_error::OrSql;
use crate::session::Session;

/// A row is held whole, so it must end within this many bytes.
const MAX_ROW_BYTES: usize = 1 << 30;

pub(super) struct Input<'a> {
    session: &'a Session,
    encoding: Encoding,
    buffer: Vec<u8>,
    /// What lies before this has been taken.
    start: usize,
    ended: bool,
}

impl<'a> Input<'a> {
    pub fn new(session: &'a Session, encoding: Encoding) -> Self {
        Self { session, encoding, buffer: Vec::new(), start: 0, ended: false }
    }

    /// What has arrived and has not been taken.
    #[inline]
    pub fn rest(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    /// Takes `length` bytes, and passes over `then_skip` more. The range is good until the next read.
    #[inline]
    pub fn take(&mut self, length: usize, then_skip: usize) -> Range<usize> {
        let start = self.start;
        self.start += length + then_skip;
        start..start + length
    }

    #[inline]
    pub fn taken(&self, range: Range<usize>) -> &[u8] {
        &self.buffer[range]
    }

    /// Reads until [`Self::rest`] is at least so long. Returns false if the data ends first.
    #[inline]
    pub fn need(&mut self, length: usize) -> Result<bool> {
        while self.buffer.len() - self.start < length {
            if length > MAX_ROW_BYTES {
                return Err(error!(PROGRAM_LIMIT_EXCEEDED, "COPY row is longer than {MAX_ROW_BYTES} bytes"));
            }
            if !self.read()? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Throws away whatever the client still sends.
    pub fn drain(&mut self) -> Result<()> {
        while self.read()? {
            self.start = self.buffer.len();
        }
        Ok(())
    }

    fn read(&mut self) -> Result<bool> {
        if !self.ended {
            self.session.txn.tick().sql()?;
            self.buffer.drain(..std::mem::take(&mut self.start));
            match self.session.read_copy_data()? {
                Some(data) => self.encoding.decode(&data, &mut self.buffer)?,
                None => self.ended = true,
            }
        }
        Ok(!self.ended)
    }
}
