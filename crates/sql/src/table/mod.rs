//! Rows on their way to and from the engine, which sees only bytes.
//!
//! ```text
//! values -> encode -> NOT NULL, CHECK -> move big fields out -> heap -> index entries -> queued checks
//! ```
//!
//! Every step after the first works on the encoded row and decodes only the columns that it needs,
//! so INSERT, UPDATE and COPY share them. [`Decoder`], [`Writer`] and [`Updater`] are made with a
//! plan and never change; the buffers that they work in come from a pool.

mod batch;
mod decode;
mod enforce;
mod entries;
mod expressions;
mod link;
mod oversized;
mod pending;
mod scratch;
mod update;
mod violation;
mod watch;
mod write;

pub use batch::Batch;
pub use decode::{Decoder, for_each_row, until_error};
pub use entries::{Entry, KeyMaker};
pub use expressions::{bind_check, bind_default, bind_generated};
pub use link::{Conversion, Link};
pub use pending::Pending;
pub use update::Updater;
pub use violation::{clip, with_table};
pub use write::Writer;
