//! Buffers for writing a row, reused so that the steady state allocates nothing.
//!
//! A write can wait for a lock with its buffers in use, while other sessions write. Hence a pool.

use std::cell::RefCell;

use cohort_types::Value;
use cohort_types::row::Pointer;

/// Buffers that have grown past this are freed, and not kept.
const MAX_KEPT_BYTES: usize = 32 * 1024;

#[derive(Debug, Default)]
pub(super) struct Scratch {
    pub row: Vec<u8>,
    pub work: Work,
}

#[derive(Debug, Default)]
pub(super) struct Work {
    /// Columns decoded for checks and keys, by position.
    pub values: Vec<Value>,
    pub key: Vec<u8>,
    /// The fields that were just moved out of line.
    pub stored: Vec<Pointer>,
}

thread_local!(static POOL: RefCell<Vec<Scratch>> = const { RefCell::new(Vec::new()) });

impl Scratch {
    /// Lends empty buffers to `body`.
    #[inline]
    pub fn with<T>(body: impl FnOnce(&mut Self) -> T) -> T {
        let mut scratch = POOL.with_borrow_mut(Vec::pop).unwrap_or_default();
        let result = body(&mut scratch);
        if scratch.row.capacity() + scratch.work.key.capacity() <= MAX_KEPT_BYTES {
            scratch.row.clear();
            scratch.work.values.clear();
            scratch.work.stored.clear();
            POOL.with_borrow_mut(|pool| pool.push(scratch));
        }
        result
    }
}
