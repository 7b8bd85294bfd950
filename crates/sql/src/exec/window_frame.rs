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

use super::window::{Partition, Rows};
use super::{Executor, Spool};
use crate::bind::{Edge, EdgeKind, Frame, WindowCall};
use crate::functions::Callee;
use crate::session::Session;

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
    /// The first row of each frame, and the one after the last. They may cross.
    starts: Edges<'a>,
    ends: Edges<'a>,
    exclusion: FrameExclusion,
}

/// Where one edge lies for each row.
enum Edges<'a> {
    Fixed(usize),
    /// So many rows after the row.
    Rows(isize),
    /// At the start of the group so many after the row's.
    Groups(isize),
    Listed(Box<Spool<&'a Session>>),
}

/// An aggregate on its way through the frames of a partition.
pub(super) struct Totals<'p, 'a> {
    frames: Frames<'p, 'a>,
    callee: &'p Callee,
    method: Method,
    /// The last result, and the first row that it may not serve.
    last: (Value, usize),
}

/// Each accumulator comes with the rows that it has taken in.
enum Method {
    Growing(Accumulator, Range<usize>),
    /// The runs of frames that are still to do, the next one last.
    Halving(Vec<(Range<usize>, Accumulator, Range<usize>)>),
}

impl Frames<'_, '_> {
    #[inline]
    fn edge(&self, edges: &Edges<'_>, row: usize) -> Result<usize> {
        let Partition { starts, .. } = self.partition;
        match edges {
            Edges::Fixed(edge) => Ok(*edge),
            Edges::Rows(step) => Ok(row.saturating_add_signed(*step).min(self.partition.len())),
            Edges::Groups(step) => {
                starts.position(self.partition.group(row)?.saturating_add_signed(*step).min(starts.len() - 1))
            }
            Edges::Listed(list) => list.position(row),
        }
    }

    /// From the start of one row's frame to the end of another's.
    #[inline]
    fn span(&self, from: usize, to: usize) -> Result<Range<usize>> {
        Ok(self.edge(&self.starts, from)?..self.edge(&self.ends, to)?)
    }

    /// The rows of a frame: those before what EXCLUDE takes out, what it spares, and those after.
    #[inline]
    pub fn pieces(&self, row: usize) -> Result<[Range<usize>; 3]> {
        let Range { start, end } = self.span(row, row)?;
        let (hole, spared) = match self.exclusion {
            FrameExclusion::NoOthers => (end..end, 0..0),
            FrameExclusion::CurrentRow => (row..row + 1, 0..0),
            FrameExclusion::Group => (self.partition.peers(row)?, 0..0),
            FrameExclusion::Ties => (self.partition.peers(row)?, row.max(start)..end.min(row + 1)),
        };
        Ok([start..hole.start.min(end), spared, hole.end.max(start)..end])
    }
}

impl<'p, 'a> Totals<'p, 'a> {
    pub fn new(frames: Frames<'p, 'a>, callee: &'p Callee) -> Result<Self> {
        let count = frames.partition.len();
        let is_exact = !callee.args.iter().any(|&ty| matches!(ty, Type::FLOAT4 | Type::FLOAT8));
        let slides = frames.edge(&frames.starts, 0)? != frames.edge(&frames.starts, count - 1)?;
        let halves = slides
            && frames.exclusion == FrameExclusion::NoOthers
            && (matches!(callee.name(), "min" | "max" | "count")
                || (is_exact && COMMUTATIVE.contains(&callee.name())));
        let method = if halves {
            Method::Halving(vec![(0..count, callee.accumulator(), 0..0)])
        } else {
            Method::Growing(callee.accumulator(), 0..0)
        };
        Ok(Self { frames, callee, method, last: (Value::Null, 0) })
    }
}

impl<'a> Executor<'a> {
    pub(super) fn frames<'p>(&mut self, rows: Rows<'p, 'a>, frame: &Frame) -> Result<Frames<'p, 'a>> {
        Ok(Frames {
            partition: rows.partition,
            starts: self.edges(rows, frame.units, &frame.edges[0], false)?,
            ends: self.edges(rows, frame.units, &frame.edges[1], true)?,
            exclusion: frame.exclusion,
        })
    }

    fn edges(
        &mut self,
        rows: Rows<'_, 'a>,
        units: FrameUnits,
        edge: &Edge,
        is_end: bool,
    ) -> Result<Edges<'a>> {
        if edge.kind == EdgeKind::Unbounded {
            return Ok(Edges::Fixed(if is_end { rows.partition.len() } else { 0 }));
        }
        let distance = edge.exprs.first().map_or(Ok(Value::Int(0)), |distance| self.eval(distance))?;
        check_distance(&distance, units, is_end)?;
        if units == FrameUnits::Range && edge.kind != EdgeKind::CurrentRow {
            return self.range_edges(rows, edge, is_end);
        }
        let step = if edge.kind == EdgeKind::Preceding { -distance.as_int() } else { distance.as_int() };
        let step = (step as isize).saturating_add(is_end.into());
        Ok(if units == FrameUnits::Rows { Edges::Rows(step) } else { Edges::Groups(step) })
    }

    fn range_edges(&mut self, rows: Rows<'_, 'a>, edge: &Edge, is_end: bool) -> Result<Edges<'a>> {
        let (count, key, order) = (rows.partition.len(), &edge.exprs[1], rows.window.order[0].1);
        let (mut edges, mut at) = (Spool::new(self.session, 1), 0);
        for row in 0..count {
            let limit = self.eval_at(rows, row, &edge.exprs[2])?;
            while at < count {
                let place = sort_order(key.ty, order, &self.eval_at(rows, at, key)?, &limit);
                if place.is_gt() || (place.is_eq() && !is_end) {
                    break;
                }
                at += 1;
            }
            edges.push_position(at)?;
        }
        Ok(Edges::Listed(Box::new(edges)))
    }

    /// The aggregate of a row's frame. Rows must come in order.
    #[inline]
    pub(super) fn total(
        &mut self,
        rows: Rows<'_, 'a>,
        row: usize,
        call: &WindowCall,
        totals: &mut Totals<'_, 'a>,
    ) -> Result<Value> {
        let Totals { frames, callee, method, last } = totals;
        match method {
            Method::Growing(accumulator, added) => {
                let has_holes = frames.exclusion != FrameExclusion::NoOthers;
                let [frame, spared, after] = frames.pieces(row)?;
                if has_holes || frame != *added || row == 0 {
                    if has_holes || frame.start != added.start {
                        (*accumulator, *added) = (callee.accumulator(), frame.start..frame.start);
                    }
                    let missing = added.end.max(frame.start)..frame.end;
                    self.accumulate(rows, call, accumulator, missing.chain(spared).chain(after))?;
                    *added = frame;
                    *last = (accumulator.result(self.session)?, row + 1);
                }
            }
            Method::Halving(runs) => {
                while row >= last.1
                    && let Some((run, mut accumulator, added)) = runs.pop()
                {
                    let common = frames.span(run.end - 1, run.start)?;
                    let added = if added.is_empty() { common.end..common.end } else { added };
                    let missing = (common.start..added.start).chain(added.end..common.end);
                    self.accumulate(rows, call, &mut accumulator, missing)?;
                    if common == frames.span(run.start, run.end - 1)? {
                        *last = (accumulator.result(self.session)?, run.end);
                    } else {
                        let middle = run.start.midpoint(run.end);
                        runs.push((middle..run.end, accumulator.clone(), common.clone()));
                        runs.push((run.start..middle, accumulator, common));
                    }
                }
            }
        }
        Ok(last.0.clone())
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
