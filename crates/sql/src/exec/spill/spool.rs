//! Rows that are added in order and read by number, within `work_mem`.
//!
//! Window partitions, WITH queries and cursors keep their rows here. Those past the budget are packed
//! into blocks of a temporary file. Readers mostly move a row at a time, in a few places at once, so the
//! blocks that were read last are kept unpacked.
//!
//! ```text
//! row   0           900     1300    1700    2100
//!       | in memory | block | block | block | the block being filled
//! ```

use std::cell::RefCell;
use std::ops::{Deref, Range};

use cohort_types::Value;
use cohort_wire::Result;

use super::memory::{self, Tally};
use super::packing::Packer;
use super::scratch::Scratch;
use crate::session::Session;

const BLOCK_BYTES: usize = 8 << 10;
const UNPACKED_BLOCKS: usize = 12;

/// An execution borrows its session, and a cursor shares it.
pub struct Spool<S: Deref<Target = Session>> {
    session: S,
    width: usize,
    len: usize,
    /// The first `head_rows` rows, laid end to end.
    head: Vec<Value>,
    head_rows: usize,
    memory: Tally,
    budget: usize,
    overflow: Option<Box<Overflow>>,
}

#[derive(Default)]
struct Overflow {
    file: Scratch,
    packer: Packer,
    /// The first row and the offset of each block, the one being filled included.
    starts: Vec<(usize, u64)>,
    filling: Block,
    packed: Vec<u8>,
    /// The most recently used comes first.
    unpacked: RefCell<Vec<Block>>,
}

#[derive(Default)]
struct Block {
    rows: Range<usize>,
    values: Vec<Value>,
}

impl<S: Deref<Target = Session>> Spool<S> {
    pub fn new(session: S, width: usize) -> Self {
        let budget = memory::budget(session.settings.work_mem());
        Self {
            session,
            width,
            len: 0,
            head: Vec::new(),
            head_rows: 0,
            memory: Tally::default(),
            budget,
            overflow: None,
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn push<'v>(&mut self, row: impl IntoIterator<Item = &'v Value>) -> Result<()> {
        self.len += 1;
        if self.memory.bytes() > self.budget {
            let overflow = self.overflow.get_or_insert_with(|| Overflow::starting_at(self.head_rows));
            return overflow.push(&self.session, row);
        }
        let mut bytes = 0;
        for value in row {
            bytes += size_of::<Value>() + value.heap_size();
            self.head.push(value.clone());
        }
        self.head_rows += 1;
        self.memory.grow(bytes)
    }

    /// Lends a row to `body`, which must not read another.
    #[inline]
    pub fn read<T>(&self, number: usize, body: impl FnOnce(&[Value]) -> T) -> Result<T> {
        let Some(overflow) = self.overflow.as_ref().filter(|_| number >= self.head_rows) else {
            return Ok(body(&self.head[number * self.width..][..self.width]));
        };
        let mut unpacked = overflow.unpacked.borrow_mut();
        let block = if overflow.filling.rows.contains(&number) {
            &overflow.filling
        } else {
            if !unpacked.first().is_some_and(|block| block.rows.contains(&number)) {
                overflow.bring_to_front(&mut unpacked, number)?;
            }
            &unpacked[0]
        };
        Ok(body(&block.values[(number - block.rows.start) * self.width..][..self.width]))
    }

    /// Adds a row that is just a position.
    #[inline]
    pub fn push_position(&mut self, position: usize) -> Result<()> {
        self.push([&Value::Int(position as i64)])
    }

    /// The position that a row ends with.
    #[inline]
    pub fn position(&self, number: usize) -> Result<usize> {
        self.read(number, |row| row[self.width - 1].as_int() as usize)
    }
}

impl Overflow {
    fn starting_at(row: usize) -> Box<Self> {
        let filling = Block { rows: row..row, values: Vec::new() };
        Box::new(Self { starts: vec![(row, 0)], filling, ..Self::default() })
    }

    fn push<'v>(&mut self, session: &Session, row: impl IntoIterator<Item = &'v Value>) -> Result<()> {
        for value in row {
            self.packer.pack(&mut self.packed, value)?;
            self.filling.values.push(value.clone());
        }
        self.filling.rows.end += 1;
        if self.packed.len() >= BLOCK_BYTES {
            self.file.append(session, &self.packed)?;
            self.packed.clear();
            self.filling.values.clear();
            self.filling.rows.start = self.filling.rows.end;
            self.starts.push((self.filling.rows.end, self.file.len()));
        }
        Ok(())
    }

    /// Makes the block with this row the first of `unpacked`.
    fn bring_to_front(&self, unpacked: &mut Vec<Block>, number: usize) -> Result<()> {
        if let Some(at) = unpacked.iter().position(|block| block.rows.contains(&number)) {
            unpacked[..=at].rotate_right(1);
            return Ok(());
        }
        let next = self.starts.partition_point(|&(first, _)| first <= number);
        let ((first, start), (last, end)) = (self.starts[next - 1], self.starts[next]);
        let oldest = if unpacked.len() == UNPACKED_BLOCKS { unpacked.pop() } else { None };
        let (mut values, mut bytes) = (oldest.unwrap_or_default().values, Vec::new());
        self.file.read(start..end, &mut bytes)?;
        values.clear();
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            values.push(self.packer.unpack(&mut rest)?);
        }
        unpacked.insert(0, Block { rows: first..last, values });
        Ok(())
    }
}
