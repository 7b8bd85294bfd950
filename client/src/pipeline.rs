//! Many statements in one round trip.
//!
//! ```text
//! one by one   client  A . . . B . . . C . . .
//!              server  . . A . . . B . . . C .
//! pipelined    client  A B C . .
//!              server  . . A B C
//! ```

use std::pin::pin;

use futures_util::future::maybe_done;
use futures_util::{FutureExt, TryStreamExt};
use tokio_postgres::types::ToSql;
use tokio_postgres::{Row, Statement};

use crate::{Client, Params, Result};

/// Statements that are sent together, and run in order.
///
/// Outside a transaction each one commits by itself, even after an earlier one has failed. For all
/// or nothing, run the pipeline inside [`Client::transaction`].
///
/// ```no_run
/// # async fn example(client: &cohort_client::Client) -> cohort_client::Result<()> {
/// let outcomes = client
///     .pipeline()
///     .push("UPDATE accounts SET balance = balance + $1 WHERE id = $2", &[&5, &1])
///     .push("SELECT balance FROM accounts WHERE id = $1", &[&1])
///     .run()
///     .await?;
/// let balance: i32 = outcomes[1].rows[0].get("balance");
/// # Ok(())
/// # }
/// ```
#[must_use = "nothing is sent until `run` is awaited"]
pub struct Pipeline<'a> {
    client: &'a Client,
    steps: Vec<(&'a str, Vec<&'a (dyn ToSql + Sync)>)>,
}

/// What one statement of a pipeline gave.
#[derive(Debug)]
pub struct Outcome {
    /// The rows that it returned.
    pub rows: Vec<Row>,
    /// The number of rows that it returned or changed.
    pub affected: u64,
}

impl Client {
    /// Starts an empty pipeline.
    pub fn pipeline(&self) -> Pipeline<'_> {
        Pipeline { client: self, steps: Vec::new() }
    }

    async fn outcome(&self, sql: &str, statement: Statement, params: &Params<'_>) -> Result<Outcome> {
        let outcome = async {
            let mut stream = pin!(self.connection.query_raw(&statement, params.iter().copied()).await?);
            let rows = stream.as_mut().try_collect().await?;
            Ok(Outcome { rows, affected: stream.rows_affected().unwrap_or(0) })
        };
        self.checked(sql, outcome.await)
    }
}

impl<'a> Pipeline<'a> {
    /// Adds a statement.
    pub fn push(mut self, sql: &'a str, params: &Params<'a>) -> Self {
        self.steps.push((sql, params.to_vec()));
        self
    }

    /// Waits for all of the statements, and gives an outcome for each or the first error.
    ///
    /// Those that are not cached yet are prepared before any runs, so a statement cannot use a
    /// table that the same pipeline creates.
    pub async fn run(self) -> Result<Vec<Outcome>> {
        let mut calls = Vec::with_capacity(self.steps.len());
        for (sql, params) in &self.steps {
            let statement = self.client.prepare(sql).await?;
            calls.push(Box::pin(maybe_done(self.client.outcome(sql, statement, params))));
        }
        // A call queues its request when it is first polled, so this loop fixes their order.
        for call in &mut calls {
            call.now_or_never();
        }
        let mut outcomes = Vec::with_capacity(calls.len());
        for call in &mut calls {
            call.as_mut().await;
            outcomes.extend(call.as_mut().take_output());
        }
        outcomes.into_iter().collect()
    }
}
