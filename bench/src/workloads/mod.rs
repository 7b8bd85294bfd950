//! The workloads, one to a file.

mod tpcb;

use crate::{Kind, Knob};

pub const ALL: &[Kind] = &[Kind::of::<tpcb::Tpcb>(
    "tpcb",
    "Three updates, a read and an insert, as in pgbench",
    &[Knob::Scale, Knob::SynchronousCommit],
)];
