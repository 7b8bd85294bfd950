//! The write-ahead log: one stream of records, in which a position is an [`Lsn`].
//!
//! ```text
//!            flushed               whole              reserved
//! ─────────────┼─────────────────────┼───────────────────┼────▶
//!    durable      in the buffers         being copied in
//! ```
//!
//! [`insertion_locks`] decides who copies where, `log` owns the buffers and flushes them,
//! `segments` keeps the files, [`record`] and [`sector`] are the format, and [`Reader`] reads it back.

#![forbid(unsafe_code)]

pub mod insertion_locks;
mod log;
mod reader;
pub mod record;
pub mod sector;
mod segments;

pub use insertion_locks::Progress;
pub use log::{Need, Wal};
pub use reader::Reader;
pub use segments::{Segments, Supply};

/// A byte offset in the log. A record's LSN is the offset of its end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lsn(pub u64);

impl std::fmt::Display for Lsn {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:X}/{:X}", self.0 >> 32, self.0 as u32)
    }
}
