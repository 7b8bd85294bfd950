//! Where sorts and hash tables put what does not fit in `work_mem`.
//!
//! A tape is a list of records, written once and then read in order. The tapes of one operation
//! share a temporary file, which is only made when the first block is full:
//!
//! ```text
//! file     | tape 0 | tape 2 | tape 0 | tape 1 | ...         blocks, in the order they filled up
//! block    | length record | length record | ...             a record never spans blocks
//! ```

use std::ops::Range;

use cohort_wire::{Result, error};

use super::temporary_file::TemporaryFile;
use crate::session::Session;

pub const BLOCK_BYTES: usize = 16 << 10;
const LENGTH_BYTES: usize = size_of::<u32>();

pub struct Tapes<'a> {
    session: &'a Session,
    file: Option<TemporaryFile>,
    list: Vec<Tape>,
}

#[derive(Default)]
struct Tape {
    blocks: Vec<Range<u64>>,
    /// The records after those of the blocks.
    tail: Vec<u8>,
}

/// A place on a tape.
pub struct Reader {
    blocks: std::vec::IntoIter<Range<u64>>,
    tail: Vec<u8>,
    block: Vec<u8>,
    record: Range<usize>,
}

impl<'a> Tapes<'a> {
    pub fn new(session: &'a Session) -> Self {
        Self { session, file: None, list: Vec::new() }
    }

    pub fn count(&self) -> usize {
        self.list.len()
    }

    /// Returns the number of a new, empty tape.
    pub fn add(&mut self) -> usize {
        self.list.push(Tape::default());
        self.list.len() - 1
    }

    /// Adds the record that `write` appends to a buffer.
    #[inline]
    pub fn push(&mut self, tape: usize, write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
        let tail = &mut self.list[tape].tail;
        let start = tail.len() + LENGTH_BYTES;
        tail.extend_from_slice(&[0; LENGTH_BYTES]);
        write(tail)?;
        let length = u32::try_from(tail.len() - start)
            .map_err(|_| error!(PROGRAM_LIMIT_EXCEEDED, "row is too big for a temporary file"))?;
        tail[start - LENGTH_BYTES..start].copy_from_slice(&length.to_le_bytes());
        if tail.len() >= BLOCK_BYTES { self.flush(tape) } else { Ok(()) }
    }

    fn flush(&mut self, tape: usize) -> Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(TemporaryFile::new(self.session)?),
        };
        let Tape { blocks, tail } = &mut self.list[tape];
        blocks.push(file.append(self.session, tail)?);
        tail.clear();
        Ok(())
    }

    /// Takes a tape's records, and leaves it empty.
    pub fn rewind(&mut self, tape: usize) -> Reader {
        let Tape { blocks, tail } = std::mem::take(&mut self.list[tape]);
        Reader { blocks: blocks.into_iter(), tail, block: Vec::new(), record: 0..0 }
    }

    /// Moves to the next record, and tells whether there is one.
    #[inline]
    pub fn advance(&self, reader: &mut Reader) -> Result<bool> {
        if reader.record.end >= reader.block.len() {
            self.next_block(reader)?;
        }
        let Some((length, rest)) = reader.block[reader.record.end..].split_first_chunk() else {
            return Ok(false);
        };
        let (start, length) = (reader.record.end + LENGTH_BYTES, u32::from_le_bytes(*length) as usize);
        reader.record = start..start + length;
        if length <= rest.len() { Ok(true) } else { Err(corrupt()) }
    }

    fn next_block(&self, reader: &mut Reader) -> Result<()> {
        reader.record = 0..0;
        let Some((block, file)) = reader.blocks.next().zip(self.file.as_ref()) else {
            reader.block = std::mem::take(&mut reader.tail);
            return Ok(());
        };
        reader.block.resize((block.end - block.start) as usize, 0);
        file.read_at(block.start, &mut reader.block)
    }
}

impl Reader {
    #[inline]
    pub fn record(&self) -> &[u8] {
        &self.block[self.record.clone()]
    }
}

#[cold]
pub fn corrupt() -> cohort_wire::Error {
    error!(DATA_CORRUPTED, "temporary file is corrupt")
}
