//! A load generator for Cohort, and for any other server that speaks PostgreSQL's protocol.
//!
//! A [`Workload`] says what one transaction does and what must hold afterwards. [`run`] repeats
//! that transaction from many clients, and gives a [`Report`].

#![forbid(unsafe_code)]

mod driver;
mod report;
pub mod workloads;

pub use driver::{Length, Load, run};
pub use report::Report;
pub use workloads::Workload;
