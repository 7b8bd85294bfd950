//! A load generator for Cohort, and for any other server that speaks PostgreSQL's protocol.
//!
//! `run`, `compare` and `experiment` differ only in the study that they ask for:
//!
//! ```text
//! commands, cli ────▶ study    for each case (sweep), round and server (server, throwaway):
//! experiments           │        trial ─▶ clients ─▶ workloads ─▶ connection
//!                       ▼                   pace
//!                     results ─▶ table, JSON, chart
//! ```

#![forbid(unsafe_code)]

mod chart;
mod cli;
mod clients;
pub mod commands;
mod connection;
mod experiments;
mod pace;
mod results;
mod server;
mod study;
mod sweep;
mod table;
mod throwaway;
mod trial;
mod workload;
pub mod workloads;

pub use clients::Load;
pub use connection::{Connection, Row, ServerError};
pub use pace::Length;
pub use throwaway::Throwaway;
pub use trial::Trial;
pub use workload::{Kind, Knob, Options, Run, Workload};
