//! Transactions: who is running, who committed, in what order, and who may see it.
//!
//! A transaction's life, and where each step is:
//!
//! | Step | Module |
//! |---|---|
//! | a session takes a slot | `proc_array` |
//! | a statement takes a snapshot | `snapshot` |
//! | the first write takes an XID | `xid_allocator`, `durable_counter` |
//! | it commits along with others | `group_commit` |
//! | its fate is recorded, for now and for good | `csn_ring`; `clog`, `slru` |
//! | it becomes visible once it is durable | `visibility` |
//! | at any time, a cancel or a time-out stops it | `interrupts` |
//!
//! `lone_commit` and `late_release` are what the settings `clog_update` and `early_lock_release` can put in
//! the place of groups and of early release.
//!
//! Latch order: commit group, XID allocator, commit status, kept CSNs, clog I/O, clog bank. The WAL comes
//! after all of them.

#![forbid(unsafe_code)]

mod clog;
mod csn_ring;
mod durable_counter;
mod error;
mod group_commit;
mod interrupts;
mod late_release;
mod lone_commit;
mod proc_array;
mod slru;
mod snapshot;
mod transactions;
mod visibility;
mod xid_allocator;

pub use clog::Clog;
pub use durable_counter::DurableCounter;
pub use error::{Error, Result};
pub use interrupts::{Interrupts, Limits, Signal};
pub use lone_commit::ClogUpdate;
pub use proc_array::{ProcArray, ProcId};
pub use snapshot::{Pin, SnapshotSlots, View};
pub use transactions::{Sizes, Transactions};
pub use visibility::Visibility;

/// A transaction's identifier. It has 64 bits on disk too, so it never wraps around.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Xid(pub u64);

impl Xid {
    /// Stands for a transaction that never happened.
    pub const NONE: Self = Self(0);
    pub const FIRST: Self = Self(3);
}

/// A commit's sequence number: the LSN of its record, so that commits become visible in WAL order.
pub type Csn = cohort_wal::Lsn;

/// What has become of a transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Running(ProcId),
    Committed(Csn),
    Aborted,
}

impl Fate {
    /// Committed and durable, and no snapshot saw it running, so its place in the order is forgotten.
    pub const LONG_COMMITTED: Self = Self::Committed(cohort_wal::Lsn(1));
}
