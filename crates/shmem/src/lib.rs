//! The shared segment, and the ways in which processes and sessions wait for each other.
//!
//! | To wait for | Use | What stops meanwhile |
//! |---|---|---|
//! | a few instructions of another process | [`Latch`] | the process |
//! | a condition on atomics | [`WaitList`] | the process |
//! | another session | [`Wakeups`] | one session |
//! | a counter to reach a value | [`Watermark`] | one session |
//!
//! Each wait has a name, a [`Wait`], which other sessions can see.
//!
//! | The rest | Job |
//! |---|---|
//! | `segment`, [`atomic`], `byte_ring`, `fork` | the shared memory, and what can be in it |
//! | [`fiber`] | suspending one session |
//! | [`alarm`], [`memory`], `malloc` | bounding a session's time and private memory |
//! | [`counters`] | counting without contention |
//! | [`host`], `model` | standing in for the kernel, in the simulation and under shuttle |
//!
//! All of the engine's `unsafe` is in this crate.

#![allow(unsafe_code)]

pub mod alarm;
pub mod atomic;
mod byte_ring;
pub mod counters;
pub mod fiber;
mod fork;
mod futex;
pub mod host;
mod latch;
mod malloc;
pub mod memory;
#[cfg(feature = "model")]
pub mod model;
mod prefetch;
mod segment;
mod wait;
mod wait_list;
mod wakeups;
mod watermark;

pub use byte_ring::ByteRing;
pub use fork::fork;
pub use latch::{Critical, Exclusive, Latch, Latched, Shared};
pub use prefetch::{Prefetcher, prefetch};
pub use segment::{Padded, Segment, use_huge_pages};
pub use wait::{LatchName, Wait, Waiting, latches, show_waits_in};
pub use wait_list::{WaitList, spin_until, yield_until};
pub use wakeups::Wakeups;
pub use watermark::{Watermark, WatermarkWaiters};
