//! Locks that last for a transaction or a session, and the waits for them.
//!
//! | Module | Job |
//! |---|---|
//! | `mode` | what can be locked, and which modes conflict |
//! | `manager` | the shared state, and who is woken when it changes |
//! | `holds`, `pool` | who holds what, and the memory for that |
//! | `fast_path` | weak table locks, which touch no shared latch |
//! | `queues` | who waits for what, in what order |
//! | `blockers` | the waits-for graph |
//! | `deadlock` | cycles in it |
//! | `locker` | one session's side: waiting, savepoints, release |
//! | `objects`, `rows` | taking table and advisory locks; taking row locks |
//! | `listing` | all of it, for people to look at |
//! | `prepared` | locks that outlive their session |
//! | `ssi` | the read locks and conflicts of SERIALIZABLE, under a latch of their own |
//!
//! One latch covers the holds and the queues, which gives deadlock detection a still picture. A
//! transaction that reads and writes rows without meeting another never takes it. It comes after
//! page latches in the latch order.

#![forbid(unsafe_code)]

mod blockers;
mod deadlock;
mod fast_path;
mod holds;
mod listing;
mod locker;
mod manager;
mod mode;
mod objects;
mod pool;
mod prepared;
mod queues;
mod rows;
mod ssi;

pub use listing::{Listed, Target};
pub use locker::{Epoch, Locker};
pub use manager::Locks;
pub use mode::{LockMode, LockTag, RowId, RowMode};
pub use objects::Scope;
pub use prepared::SavedLock;
pub use rows::{RowClaim, RowStatus};
pub use ssi::{SerialId, Span, Ssi, Tracker};
