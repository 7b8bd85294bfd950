//! The workloads. Each is a schema, a transaction, and the invariants that a run must keep.

mod copy;
mod invariants;
mod queue;
mod savepoints;
mod schemas;
mod tpcb;
mod tpcc;
mod unhinted;
mod wal_message;

use copy::BulkCopy;
use queue::Queue;
use savepoints::Savepoints;
use schemas::{ForeignKeys, HotRow, Indexed, Jsonb, OnSchema, Serializable, TextKeys, Upsert, UuidKeys};
use tpcb::{SelectOnly, SimpleUpdate, Tpcb};
pub use tpcc::Tpcc;
use unhinted::Unhinted;
use wal_message::WalMessage;

use crate::Kind;
use crate::Knob::{self, HoldSnapshot, MessageBytes, Scale, SynchronousCommit, Tables, Unlogged};

const BANK: &[Knob] = &[Scale, Unlogged, SynchronousCommit];
const SCALED: &[Knob] = &[Scale, SynchronousCommit];

pub const ALL: &[Kind] = &[
    Kind::of::<Tpcb>("tpcb", "Three updates, a read and an insert, as in pgbench", BANK),
    Kind::of::<SimpleUpdate>("simple-update", "TPC-B without its tellers and branches", BANK)
        .on_data_of("tpcb"),
    Kind::of::<SelectOnly>("select-only", "One read by primary key", &[Scale, Unlogged]).on_data_of("tpcb"),
    Kind::of::<Savepoints>(
        "savepoints",
        "Row locks under nested savepoints, and one update",
        &[Scale, Unlogged, SynchronousCommit, Knob::Savepoints],
    )
    .on_data_of("tpcb"),
    Kind::of::<WalMessage>("wal-message", "One message in the WAL", &[MessageBytes, SynchronousCommit]),
    Kind::of::<BulkCopy>(
        "copy",
        "COPY of 1,000 rows into one of the tables",
        &[Tables, Unlogged, SynchronousCommit],
    ),
    Kind::of::<OnSchema<HotRow>>("hot-row", "Every client updates the same row", &[SynchronousCommit]),
    Kind::of::<Queue>(
        "queue",
        "Add a job, and take the oldest with SKIP LOCKED",
        &[HoldSnapshot, SynchronousCommit],
    ),
    Kind::of::<Tpcc>("tpcc", "A mix like TPC-C's five transactions; the scale is the warehouses", SCALED),
    Kind::of::<UuidKeys>("uuid-keys", "A session store with random uuid keys", SCALED),
    Kind::of::<OnSchema<TextKeys>>("text-keys", "Reads, a range and writes by e-mail address", SCALED),
    Kind::of::<OnSchema<Indexed>>("indexed", "Updates and lookups of columns with secondary indexes", SCALED),
    Kind::of::<OnSchema<ForeignKeys>>("foreign-keys", "A ledger whose entries refer to accounts", SCALED),
    Kind::of::<OnSchema<Upsert>>("upsert", "Counters kept with ON CONFLICT DO UPDATE", SCALED),
    Kind::of::<OnSchema<Jsonb>>("jsonb", "Read and change fields of a document", SCALED),
    Kind::of::<OnSchema<Serializable>>(
        "serializable",
        "Transfers under a rule that write skew would break",
        SCALED,
    ),
    Kind::of::<Unhinted>("unhinted", "Reads of rows whose fate only the clog knows", &[Scale]),
];

/// The words that start the definition of a table.
fn create_table(options: &crate::Options) -> &'static str {
    if options.unlogged { "CREATE UNLOGGED TABLE" } else { "CREATE TABLE" }
}
