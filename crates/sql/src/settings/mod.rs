//! Settings: the table of them, the server's values, and each session's changes to those.
//!
//! ```text
//! built-in default ◄ cohort.toml ◄ --set      Settings, shared by a process's sessions
//!                  ◄ start-up packet ◄ SET    SessionSettings, which holds only what differs
//! ```
//!
//! A reload replaces a process's `Settings` whole. Each session moves to the new ones before its next statement.

mod definition;
mod machine;
mod reload;
mod server;
mod session;
mod table;
mod value;

pub(crate) use definition::{Context, Name, Source};
pub use machine::memory_bytes;
pub use server::{Settings, TlsSettings};
pub(crate) use session::{Characteristics, Lifetime};
pub use session::{Description, SessionSettings};
pub(crate) use table::Id;
pub(crate) use value::{Kind, Value, split_names};
