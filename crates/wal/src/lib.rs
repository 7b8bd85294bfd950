//! The write-ahead log: one stream of records, in which a position is an [`Lsn`].
//!
//! ```text
//!            flushed               whole              reserved
//! ─────────────┼─────────────────────┼───────────────────┼────▶
//!    durable      in the buffers         being copied in
//! ```
//!
//! | Module | Job |
//! |---|---|
//! | [`insertion_locks`], `log` | who copies where; appending, and room on the disk |
//! | `flush` | writing the buffers out |
//! | `segments` | the files: new ones, and recycled ones |
//! | [`record`], [`sector`] | the format |
//! | `reader`, `tail`, `copy` | reading it back; its end after a crash; backups |

#![forbid(unsafe_code)]

mod copy;
mod flush;
pub mod insertion_locks;
mod log;
mod reader;
pub mod record;
pub mod sector;
mod segments;
mod tail;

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
