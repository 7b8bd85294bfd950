//! The workloads, one to a file.

mod tpcb;

use anyhow::Result;
use cohort_client::Client;
use fastrand::Rng;

pub use tpcb::Tpcb;

/// A schema, a transaction on it, and invariants. A value of the type stands for one run.
#[expect(async_fn_in_trait, reason = "all clients of a run share one thread")]
pub trait Workload: Sized {
    /// Creates and fills the tables, replacing any of the same names.
    async fn init(client: &Client, scale: u32) -> Result<()>;

    /// Reads what the transactions and the final check need to know about the tables.
    async fn before_run(client: &Client) -> Result<Self>;

    /// Runs one transaction, up to its commit.
    async fn transaction(&self, client: &mut Client, random: &mut Rng) -> Result<()>;

    /// Fails unless the tables are as `committed` transactions must leave them.
    async fn check(&self, client: &Client, committed: u64) -> Result<()>;
}
