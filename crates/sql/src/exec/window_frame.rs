//! The frames of a window's rows, and aggregates over them.
//!
//! From row to row, neither edge of a frame ever moves back. While the start stays put, one accumulator
//! takes in each row once. An accumulator cannot give a row back, so sliding frames are halved instead:
//! what all the frames of a run have in common is added once, and each half goes on from a copy.
//!
//! ```text
//! frame 0   a b c d e            frames 0-3 share d e
//! frame 1     b c d e f            frames 0-1 add b c, and then a or f
//! frame 2       c d e f g          frames 2-3 add f g, and then c or h
//! frame 3         d e f g h
//! ```
//!
//! That is n log w additions for frames of w rows. It adds rows out of order, so an aggregate whose
//! result depends on their order starts over whenever the start moves.

use std::cmp::Ordering;
use std::ops::Range;

use cohort_syntax::ast::{FrameExclusion, FrameUnits};
use cohort_types::function::Accumulator;
use cohort_types::key::Order;
use cohort_types::{Interval, Type, Value, compare};
use cohort_wire::{Result, error};

use super::Executor;
use super::memory::Reservation;
use super::window::{Partition, Rows};
use crate::bind::{Edge, EdgeKind, Frame, WindowCall};
use crate::functions::Callee;

/// The aggregates whose results do not depend on the order of rows, unless those hold floats.
const COMMUTATIVE: [&str; 15] = [
    "count",
    "sum",
    "avg",
    "bool_and",
    "bool_or",
    "every",
    "bit_and",
    "bit_or",
    "bit_xor",
    "variance",
    "var_pop",
    "var_samp",
    "stddev",
    "stddev_pop",
    "stddev_samp",
];

pub(super) struct Frames<'p, 'a> {
    partition: &'p Partition<'a>,
    /// For each row, the first row of its frame, and the one after the last. They may cross.
    starts: Vec<usize>,
    ends: Vec<usize>,
    exclusion: FrameExclusion,
    _memory: Reservation<'a>,
}

impl Frames<'_, '_> {
    /// The rows of a frame: those before what EXCLUDE takes out, what it spares, and those after.
    pub fn pieces(&self, row: usize) -> [Range<usize>; 3] {
        let (start, end) = (self.starts[row], self.ends[row]);
        let (hole, spared) = match self.exclusion {
            FrameExclusion::NoOthers => (end..end, 0..0),
            FrameExclusion::CurrentRow => (row..row + 1, 0..0),
            FrameExclusion::Group => (self.partition.peers(row), 0..0),
            FrameExclusion::Ties => (self.partition.peers(row), row.max(start)..end.min(row + 1)),
        };
        [start..hole.start.min(end), spared, hole.end.max(start)..end]
    }

    /// The rows that are in every frame of a run.
    fn common(&self, run: &Range<usize>) -> Range<usize> {
        self.starts[run.end - 1]..self.ends[run.start]
    }
}

impl<'a> Executor<'a> {
    pub(super) fn frames<'p>(&mut self, rows: Rows<'p, 'a>, frame: &Frame) -> Result<Frames<'p, 'a>> {
        let mut memory = Reservation::new(self.session);
        memory.grow(2 * rows.partition.len() * size_of::<usize>())?;
        Ok(Frames {
            partition: rows.partition,
            starts: self.edges(rows, frame.units, &frame.edges[0], false)?,
            ends: self.edges(rows, frame.units, &frame.edges[1], true)?,
            exclusion: frame.exclusion,
            _memory: memory,
        })
    }

    /// Where one edge lies for each row.
    fn edges(
        &mut self,
        rows: Rows<'_, 'a>,
        units: FrameUnits,
        edge: &Edge,
        is_end: bool,
    ) -> Result<Vec<usize>> {
        let (partition, count) = (rows.partition, rows.partition.len());
        if edge.kind == EdgeKind::Unbounded {
            return Ok(vec![if is_end { count } else { 0 }; count]);
        }
        let distance = edge.exprs.first().map_or(Ok(Value::Int(0)), |distance| self.eval(distance))?;
        check_distance(&distance, units, is_end)?;
        if units == FrameUnits::Range && edge.kind != EdgeKind::CurrentRow {
            return self.range_edges(rows, edge, is_end);
        }
        let step = if edge.kind == EdgeKind::Preceding { -distance.as_int() } else { distance.as_int() };
        let moved = |from: usize, most: usize| {
            (from + usize::from(is_end)).saturating_add_signed(step as isize).min(most)
        };
        let edge = |row| match units {
            FrameUnits::Rows => moved(row, count),
            _ => partition.starts[moved(partition.groups[row], partition.starts.len() - 1)],
        };
        Ok((0..count).map(edge).collect())
    }

    fn range_edges(&mut self, rows: Rows<'_, 'a>, edge: &Edge, is_end: bool) -> Result<Vec<usize>> {
        let (count, key, order) = (rows.partition.len(), &edge.exprs[1], rows.window.order[0].1);
        let (mut edges, mut at) = (Vec::with_capacity(count), 0);
        for row in 0..count {
            let limit = self.eval_at(rows, row, &edge.exprs[2])?;
            while at < count {
                let place = sort_order(key.ty, order, &self.eval_at(rows, at, key)?, &limit);
                if place.is_gt() || (place.is_eq() && !is_end) {
                    break;
                }
                at += 1;
            }
            edges.push(at);
        }
        Ok(edges)
    }

    pub(super) fn aggregate_frames(
        &mut self,
        rows: Rows<'_, 'a>,
        call: &WindowCall,
        callee: &Callee,
        frames: &Frames<'_, 'a>,
        memory: &mut Reservation<'a>,
    ) -> Result<Vec<Value>> {
        let count = rows.partition.len();
        let has_holes = frames.exclusion != FrameExclusion::NoOthers;
        let is_exact = !callee.args.iter().any(|&ty| matches!(ty, Type::FLOAT4 | Type::FLOAT8));
        let commutes = matches!(callee.name(), "min" | "max" | "count")
            || (is_exact && COMMUTATIVE.contains(&callee.name()));
        if commutes && !has_holes && frames.starts[0] != frames.starts[count - 1] {
            return self.halve_frames(rows, call, callee, frames);
        }
        let mut results: Vec<Value> = Vec::with_capacity(count);
        let (mut accumulator, mut added) = (callee.accumulator(), 0..0);
        for row in 0..count {
            let [frame, spared, after] = frames.pieces(row);
            if !has_holes
                && frame == added
                && let Some(last) = results.last()
            {
                results.push(last.clone());
                continue;
            }
            if has_holes || frame.start != added.start {
                (accumulator, added) = (callee.accumulator(), frame.start..frame.start);
            }
            let missing = added.end.max(frame.start)..frame.end;
            self.accumulate(rows, call, &mut accumulator, missing.chain(spared).chain(after))?;
            added = frame;
            memory.grow(results.push_mut(accumulator.result(self.session)?).heap_size())?;
        }
        Ok(results)
    }

    fn halve_frames(
        &mut self,
        rows: Rows<'_, 'a>,
        call: &WindowCall,
        callee: &Callee,
        frames: &Frames<'_, 'a>,
    ) -> Result<Vec<Value>> {
        let mut results = Vec::with_capacity(rows.partition.len());
        let mut runs = vec![(0..rows.partition.len(), callee.accumulator(), 0..0)];
        while let Some((run, mut accumulator, added)) = runs.pop() {
            let common = frames.common(&run);
            let added = if added.is_empty() { common.end..common.end } else { added };
            self.accumulate(
                rows,
                call,
                &mut accumulator,
                (common.start..added.start).chain(added.end..common.end),
            )?;
            if common == (frames.starts[run.start]..frames.ends[run.end - 1]) {
                results.resize(run.end, accumulator.result(self.session)?);
            } else {
                let middle = run.start.midpoint(run.end);
                runs.push((middle..run.end, accumulator.clone(), common.clone()));
                runs.push((run.start..middle, accumulator, common));
            }
        }
        Ok(results)
    }

    #[inline]
    fn accumulate(
        &mut self,
        rows: Rows<'_, 'a>,
        call: &WindowCall,
        accumulator: &mut Accumulator,
        numbers: impl Iterator<Item = usize>,
    ) -> Result<()> {
        for row in numbers {
            self.go_to(rows, row)?;
            if self.all_hold(call.filter.as_slice())? {
                self.with_values(&call.args, |args| accumulator.add(args))?;
            }
        }
        Ok(())
    }
}

fn check_distance(distance: &Value, units: FrameUnits, is_end: bool) -> Result<()> {
    let edge = if is_end { "ending" } else { "starting" };
    let is_valid = match distance {
        Value::Null => return Err(error!(NULL_VALUE_NOT_ALLOWED, "frame {edge} offset must not be null")),
        Value::Float(distance) => *distance >= 0.0,
        Value::Numeric(distance) => distance.signum() >= 0,
        Value::Interval(_) => compare(Type::INTERVAL, distance, &Interval::ZERO.into()).is_ge(),
        _ => distance.as_int() >= 0,
    };
    match units {
        _ if is_valid => Ok(()),
        FrameUnits::Range => Err(error!(
            INVALID_PRECEDING_OR_FOLLOWING_SIZE,
            "invalid preceding or following size in window function"
        )),
        _ => Err(error!(INVALID_PRECEDING_OR_FOLLOWING_SIZE, "frame {edge} offset must not be negative")),
    }
}

fn sort_order(ty: Type, order: Order, a: &Value, b: &Value) -> Ordering {
    match (a.is_null(), b.is_null()) {
        (false, false) if order.descending => compare(ty, b, a),
        (false, false) => compare(ty, a, b),
        (a, b) if order.nulls_first => b.cmp(&a),
        (a, b) => a.cmp(&b),
    }
}
