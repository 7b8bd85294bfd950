//! SQL sessions, and the catalog, binder, planner and executor behind them.
//!
//! ```text
//! message ─► session ─► plan cache ─ miss ─► syntax ─► bind ─► plan
//!               │            │ hit                               │
//!               │            └──────────────► exec ◄─────────────┘
//!               └─► ddl, copy, maintenance      └─► table ─► storage
//! ```
//!
//! The server makes one [`Backend`] for each process and one [`Session`] for each client, and hands
//! the session every message that its client sends.

#![forbid(unsafe_code)]

mod bind;
mod catalog;
mod copy;
mod ddl;
mod deparse;
mod engine_error;
mod exec;
mod explain;
mod functions;
mod maintenance;
mod plan;
mod sequence;
mod session;
pub mod settings;
mod table;
mod verify;

pub use maintenance::{autovacuum_round, start_up};
pub use session::{Backend, Client, Credentials, Flow, Login, Peer, Session, Throttle, Tls};
pub use settings::Settings;
pub use verify::{file_names, verify};
