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
//! All of the engine's `unsafe` is in this crate.

#![allow(unsafe_code)]

pub mod alarm;
pub mod atomic;
mod byte_ring;
pub mod counters;
pub mod fiber;
mod fork;
mod futex;
mod heap;
pub mod host;
mod latch;
pub mod memory;
#[cfg(feature = "model")]
pub mod model;
mod prefetcher;
mod segment;
mod wait;
mod wait_list;
mod wakeups;
mod watermark;

pub use byte_ring::ByteRing;
pub use fork::fork;
pub use latch::{Critical, Exclusive, Latch, Latched, Shared};
pub use prefetcher::Prefetcher;
pub use segment::{Padded, Segment, prefetch, use_huge_pages};
pub use wait::{LatchName, Wait, Waiting, latches, show_waits_in};
pub use wait_list::{WaitList, spin_until, yield_until};
pub use wakeups::Wakeups;
pub use watermark::{Watermark, WatermarkWaiters};
