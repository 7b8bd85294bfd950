//! An async client for Cohort, and for any other server that speaks PostgreSQL's protocol.
//!
//! It adds three things to [`tokio_postgres`]: every statement is prepared once and cached,
//! a [`Pipeline`] sends many statements in one round trip, and [`Client::transaction`] runs a
//! transaction again when it loses a conflict.
//!
//! ```no_run
//! use cohort_client::{Client, Error, Isolation};
//!
//! # async fn example() -> Result<(), Error> {
//! let mut client = Client::connect("postgres://postgres:secret@localhost:5454/postgres").await?;
//! client.batch("CREATE TABLE counters (name text PRIMARY KEY, value int)").await?;
//! client.execute("INSERT INTO counters VALUES ($1, 0)", &[&"visits"]).await?;
//!
//! let visits = client
//!     .transaction(Isolation::RepeatableRead, async |tx| {
//!         let row = tx.query_one("SELECT value FROM counters WHERE name = $1", &[&"visits"]).await?;
//!         let visits = row.get::<_, i32>("value") + 1;
//!         tx.execute("UPDATE counters SET value = $1 WHERE name = $2", &[&visits, &"visits"]).await?;
//!         Ok::<_, Error>(visits)
//!     })
//!     .await?;
//! assert_eq!(visits, 1);
//! # Ok(())
//! # }
//! ```
//!
//! `examples/transfer.rs` is a whole program. Depend on the crate with `default-features = false`, which
//! leaves out the terminal client.

#![forbid(unsafe_code)]

mod client;
mod error;
mod login;
mod pipeline;
mod settings;
mod tls;
mod transaction;
mod transport;

pub use client::{CACHED_STATEMENTS, Client, Params};
pub use error::{Error, Result};
pub use pipeline::{Outcome, Pipeline};
pub use settings::Settings;
pub use tokio_postgres::error::{DbError, SqlState};
pub use tokio_postgres::{Row, types};
pub use transaction::{Isolation, Retry};
pub use transport::Transport;
