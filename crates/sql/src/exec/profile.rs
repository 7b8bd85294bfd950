//! Counts and times the rows of each node, for EXPLAIN ANALYZE.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::{Consumer, Executor, Flow};
use crate::plan::Node;

pub struct Profile {
    is_timed: bool,
    nodes: RefCell<HashMap<*const Node, Activity>>,
}

/// Totals over the runs of a node. They include its inputs, and not its consumers.
#[derive(Clone, Copy, Default)]
pub struct Activity {
    pub runs: u64,
    pub rows: u64,
    pub until_first_row: Duration,
    pub time: Duration,
    pub spilled_bytes: u64,
}

impl Profile {
    pub fn new(is_timed: bool) -> Self {
        Self { is_timed, nodes: RefCell::default() }
    }

    pub fn of(&self, node: &Node) -> Activity {
        self.nodes.borrow().get(&std::ptr::from_ref(node)).copied().unwrap_or_default()
    }
}

impl<'a> Executor<'a> {
    /// Calls `out` for each row of the node.
    #[inline]
    pub(super) fn run(&mut self, node: &Node, out: &mut Consumer<'_, 'a>) -> Flow {
        match self.profile {
            None => self.run_node(node, out),
            Some(profile) => self.run_watched(profile, node, out),
        }
    }

    #[cold]
    fn run_watched(&mut self, profile: &Profile, node: &Node, out: &mut Consumer<'_, 'a>) -> Flow {
        let spilled = &self.session.exec.spilled;
        let mark = || (profile.is_timed.then(Instant::now), spilled.get());
        let (mut activity, mut resumed, mut first_row) = (profile.of(node), mark(), None);
        let (before, mut rows) = (activity.time, 0);
        let mut pause = |(time, bytes): (Option<Instant>, u64)| {
            activity.time += time.map(|time| time.elapsed()).unwrap_or_default();
            activity.spilled_bytes += spilled.get() - bytes;
            first_row.get_or_insert(activity.time.saturating_sub(before));
        };
        let flow = self.run_node(node, &mut |executor| {
            pause(resumed);
            rows += 1;
            let flow = out(executor);
            resumed = mark();
            flow
        });
        pause(resumed);
        activity.runs += 1;
        activity.rows += rows;
        activity.until_first_row += first_row.unwrap_or_default();
        profile.nodes.borrow_mut().insert(node, activity);
        flow
    }
}
