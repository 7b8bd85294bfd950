//! Serializable snapshot isolation.
//!
//! When R reads a version that a concurrent W replaces, or misses a row that W adds, R must come
//! before W in any serial order: `R ─▶ W`. Every anomaly of snapshot isolation has two such edges
//! in a row, of which the last transaction commits first (Cahill, Röhm and Fekete):
//!
//! ```text
//! T_in ──▶ pivot ──▶ T_out        T_in may be T_out: that is write skew
//! ```
//!
//! One of them is then made to fail, the pivot if it still can. An edge is found from whichever end
//! comes second. A reader locks what it reads and *then* reads, so it meets the versions of earlier
//! writers. A writer writes and *then* looks for read locks, so it meets earlier readers. Read locks
//! block nobody.
//!
//! Two doctors each go off call if the other is on:
//!
//! ```text
//! A reads both rows       B reads both rows       each leaves read locks
//! A updates its row                               A finds B's lock:  B ─▶ A
//!                         B updates its row       B finds A's lock:  A ─▶ B
//! A commits                                       A ─▶ B ─▶ A, so the pivot B is doomed
//!                         B fails with 40001
//! ```
//!
//! Only running transactions have a record, in `graph`. A committed one shrinks to a CSN on its
//! read locks, in `read_locks`, and to two CSNs under its XID. Both are bounded, and what falls out
//! of them is assumed to conflict.

mod graph;
mod read_locks;
mod tracker;

use cohort_shmem::atomic::AtomicU32;
use cohort_shmem::{Latched, Segment, latches};
use cohort_txn::Transactions;
pub use graph::SerialId;
pub use read_locks::Span;
pub use tracker::Tracker;

struct State {
    graph: graph::Graph,
    locks: read_locks::ReadLocks,
}

pub struct Ssi {
    transactions: &'static Transactions,
    /// Read without the latch, at every row.
    doomed: &'static [AtomicU32],
    state: Latched<State, latches::Serializable>,
}

impl Ssi {
    /// The address space that it needs beyond its tables of fixed size.
    pub fn space(procs: usize) -> usize {
        procs * procs.div_ceil(64) * size_of::<u64>()
    }

    pub fn new(segment: &mut Segment, transactions: &'static Transactions) -> Self {
        let procs = transactions.procs.capacity();
        let doomed = segment.shared_slice(procs);
        let state = State {
            graph: graph::Graph::new(segment, doomed),
            locks: read_locks::ReadLocks::new(segment, procs),
        };
        Self { transactions, doomed, state: Latched::new(segment, state) }
    }
}
