//! Settings: the table of them, the server's values, and each session's changes to those.
//!
//! ```text
//! built-in default ◄ cohort.toml ◄ --set      Settings, shared by a process's sessions
//!                  ◄ start-up packet ◄ SET    SessionSettings, which holds only what differs
//! ```

mod definition;
mod server;
mod session;
mod table;
mod value;

pub(crate) use definition::Name;
pub use server::Settings;
pub(crate) use session::{Characteristics, Lifetime};
pub use session::{Description, SessionSettings};
pub(crate) use table::Id;
pub(crate) use value::{Kind, Value, split_names};
