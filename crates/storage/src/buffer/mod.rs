//! The buffer pool: pages in shared memory.
//!
//! A page is used through a guard that holds its frame's latch. The latch is also what keeps the
//! page in the frame, so a hit costs two atomic operations: one to latch and one to let go.
//!
//! `map` finds a page's frame, `pool` latches it, `clock` chooses what to evict, and `cleaner`
//! writes dirty pages back. Backends never write a page themselves.

mod cleaner;
mod clock;
mod frame;
mod map;
mod pool;

pub(crate) use cleaner::Cleaner;
pub(crate) use frame::{Guard, PageMut, PageRef};
pub(crate) use pool::Pool;
