//! Tallies the memory of sorts and hash tables, so that they know when to go to disk.

use cohort_storage::{alarm, fiber, host, memory};
use cohort_types::Value;
use cohort_wire::Result;

use crate::engine_error::OrSql;

/// Offsets into a sort's memory have 32 bits.
const MAX_BUDGET: usize = 1 << 30;

/// What one operation may keep in memory, if a setting asks for `bytes`. A query has several of them,
/// and their lists grow by doubling, so each gets only a part of the session's limit.
pub fn budget(bytes: usize) -> usize {
    bytes.min(memory::session_limit() / 8).min(MAX_BUDGET)
}

/// Lets other sessions run now and then, in a loop over many items that cannot fail.
#[inline]
pub fn share_cpu_at(item: usize) {
    const ITEMS_PER_LOOK: usize = 4096;
    if item % ITEMS_PER_LOOK == ITEMS_PER_LOOK - 1 {
        fiber::share_cpu(host::now());
    }
}

#[derive(Default)]
pub struct Tally {
    bytes: usize,
}

impl Tally {
    #[inline]
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Fails if the session is out of memory.
    #[inline]
    pub fn grow(&mut self, bytes: usize) -> Result<()> {
        self.bytes += bytes;
        if alarm::is_ringing() { memory::check(bytes).sql() } else { Ok(()) }
    }

    #[inline]
    pub fn add_value(&mut self, value: &Value) -> Result<()> {
        self.grow(size_of::<Value>() + value.heap_size())
    }
}

/// Rows of one width, laid end to end.
pub struct RowStore {
    values: Vec<Value>,
    width: usize,
    len: usize,
    memory: Tally,
}

impl RowStore {
    pub fn new(width: usize) -> Self {
        Self { values: Vec::new(), width, len: 0, memory: Tally::default() }
    }

    /// Returns the row's number.
    #[inline]
    pub fn push<'v>(&mut self, row: impl IntoIterator<Item = &'v Value>) -> Result<usize> {
        for value in row {
            if let &Value::Int(number) = value {
                self.memory.grow(size_of::<Value>())?;
                self.values.push(Value::Int(number));
            } else {
                self.memory.add_value(value)?;
                self.values.push(value.clone());
            }
        }
        self.len += 1;
        Ok(self.len - 1)
    }

    #[inline]
    pub fn row(&self, number: usize) -> &[Value] {
        &self.values[number * self.width..][..self.width]
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        self.memory.bytes()
    }
}

impl Drop for RowStore {
    fn drop(&mut self) {
        self.values.drain(..).enumerate().for_each(|(item, _)| share_cpu_at(item));
    }
}
