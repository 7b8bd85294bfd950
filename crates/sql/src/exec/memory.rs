//! Accounts for the memory of sorts and hash tables.

use std::cell::Cell;

use cohort_types::Value;
use cohort_wire::{Error, Result, error};

use crate::session::Session;

/// What one session's sorts, hash tables and subquery results may hold at a time.
pub const MAX_SESSION_MEMORY: usize = 2 << 30;

/// A share of the session's allowance, given back on drop.
pub struct Reservation<'a> {
    used: &'a Cell<usize>,
    bytes: usize,
}

impl<'a> Reservation<'a> {
    pub fn new(session: &'a Session) -> Self {
        Self { used: &session.exec.memory, bytes: 0 }
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    #[inline]
    pub fn grow(&mut self, bytes: usize) -> Result<()> {
        self.bytes += bytes;
        self.used.set(self.used.get() + bytes);
        if self.used.get() > MAX_SESSION_MEMORY { Err(exhausted()) } else { Ok(()) }
    }

    #[inline]
    pub fn add_value(&mut self, value: &Value) -> Result<()> {
        self.grow(size_of::<Value>() + value.heap_size())
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.used.set(self.used.get() - self.bytes);
    }
}

/// The same account, for what outlives an execution.
impl super::Resources {
    /// The bytes count even if this fails.
    pub fn charge(&self, bytes: usize) -> Result<()> {
        self.memory.update(|used| used + bytes);
        if self.memory.get() > MAX_SESSION_MEMORY { Err(exhausted()) } else { Ok(()) }
    }

    pub fn refund(&self, bytes: usize) {
        self.memory.update(|used| used - bytes);
    }
}

#[cold]
fn exhausted() -> Error {
    let megabytes = MAX_SESSION_MEMORY >> 20;
    error!(OUT_OF_MEMORY, "out of memory").with_detail(format!(
        "The sorts, hash tables and cursors of one session can hold at most {megabytes} MB."
    ))
}

/// Rows of one width, laid end to end.
pub struct RowStore<'a> {
    values: Vec<Value>,
    width: usize,
    len: usize,
    memory: Reservation<'a>,
}

impl<'a> RowStore<'a> {
    pub fn new(session: &'a Session, width: usize) -> Self {
        Self { values: Vec::new(), width, len: 0, memory: Reservation::new(session) }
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
