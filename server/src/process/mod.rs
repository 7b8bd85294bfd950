//! The server's processes.
//!
//! ```text
//! supervisor ─┬─ cohort-recover    first, and alone: replays the WAL
//!             ├─ cohort-backend    one per core, each serving many sessions
//!             ├─ cohort-wal        flushes the WAL
//!             ├─ cohort-ckpt       checkpoints, and writes dirty pages
//!             └─ cohort-vacuum
//! ```

mod backend;
mod background;
mod channel;
mod child;
mod data_folder;
mod event_loop;
mod listeners;
mod resources;
mod supervisor;
mod systemd;
pub mod throttle;

use cohort_storage::alarm::CountingAllocator;
pub use data_folder::claim;
pub use event_loop::{drive, give_way, metered};
pub use supervisor::supervise;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;
