//! Window functions.
//!
//! The input is sorted, so partitions come one after another. The rows of one are spooled, and then go
//! on one by one, each with the results that the calls work out for it. Ranks need no later row: if a
//! window has nothing else, its rows pass straight through.

use std::ops::Range;

use cohort_types::{Value, equal};
use cohort_wire::{Result, error};

use super::window_frame::{Frames, Totals};
use super::{Consumer, Executor, Flow, Spool};
use crate::bind::{Window, WindowCall, WindowFunction};
use crate::plan::{Expr, Node, Slot};
use crate::session::Session;

/// The rows of one partition.
pub(super) struct Partition<'a> {
    /// The saved slots, and then the number of the row's group of peers.
    rows: Spool<&'a Session>,
    /// The first row of each group, and at last the number of rows.
    pub starts: Spool<&'a Session>,
}

impl Partition<'_> {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    #[inline]
    pub fn group(&self, row: usize) -> Result<usize> {
        self.rows.position(row)
    }

    #[inline]
    pub fn peers(&self, row: usize) -> Result<Range<usize>> {
        let group = self.group(row)?;
        Ok(self.starts.position(group)?..self.starts.position(group + 1)?)
    }
}

/// What a call carries from one row of a partition to the next.
enum Progress<'p, 'a> {
    None,
    /// The argument of `ntile`, unless that is NULL.
    Buckets(Option<usize>),
    Frames(Frames<'p, 'a>),
    Totals(Totals<'p, 'a>),
}

/// A partition, with what it takes to evaluate expressions on its rows.
#[derive(Clone, Copy)]
pub(super) struct Rows<'p, 'a> {
    pub partition: &'p Partition<'a>,
    pub window: &'p Window,
    saved: &'p [Slot],
}

impl<'a> Executor<'a> {
    pub(super) fn window(
        &mut self,
        input: &Node,
        window: &Window,
        saved: &[Slot],
        out: &mut Consumer<'_, 'a>,
    ) -> Flow {
        use WindowFunction::{DenseRank, Rank, RowNumber};
        if window.calls.iter().all(|call| matches!(call.function, RowNumber | Rank | DenseRank)) {
            return self.ranks(input, window, out);
        }
        let (mut partition, mut keys, mut pending) = (self.partition(saved), Vec::new(), Vec::new());
        self.run(input, &mut |executor| {
            let (is_new_partition, is_new_group) = executor.advance(window, &mut keys)?;
            if is_new_partition && partition.len() > 0 {
                pending.clear();
                pending.extend(saved.iter().map(|&slot| executor.frame[slot].clone()));
                let full = std::mem::replace(&mut partition, executor.partition(saved));
                executor.finish_partition(full, window, saved, out)?;
                executor.restore(saved, &pending);
            }
            if is_new_group || partition.len() == 0 {
                partition.starts.push_position(partition.len())?;
            }
            let group = Value::Int(partition.starts.len() as i64 - 1);
            Ok(partition.rows.push(saved.iter().map(|&slot| &executor.frame[slot]).chain([&group]))?)
        })?;
        self.finish_partition(partition, window, saved, out)
    }

    fn partition(&self, saved: &[Slot]) -> Partition<'a> {
        Partition { rows: Spool::new(self.session, saved.len() + 1), starts: Spool::new(self.session, 1) }
    }

    /// Replaces the last row's keys with this one's. Says whether it starts a partition, and a group of peers.
    #[inline]
    fn advance(&mut self, window: &Window, keys: &mut Vec<Value>) -> Result<(bool, bool)> {
        let mut first_change = None;
        for (at, key) in window.partition.iter().chain(window.order.iter().map(|(key, _)| key)).enumerate() {
            let value = self.eval(key)?;
            if keys.get(at).is_none_or(|last| !equal(key.ty, last, &value)) {
                first_change.get_or_insert(at);
                keys.resize(keys.len().max(at + 1), Value::Null);
                keys[at] = value;
            }
        }
        Ok((first_change.is_some_and(|at| at < window.partition.len()), first_change.is_some()))
    }

    fn ranks(&mut self, input: &Node, window: &Window, out: &mut Consumer<'_, 'a>) -> Flow {
        let (mut keys, mut number, mut rank, mut dense_rank) = (Vec::new(), 0, 0, 0);
        self.run(input, &mut |executor| {
            let (is_new_partition, is_new_group) = executor.advance(window, &mut keys)?;
            if is_new_partition {
                (number, dense_rank) = (0, 0);
            }
            number += 1;
            if is_new_group || number == 1 {
                (rank, dense_rank) = (number, dense_rank + 1);
            }
            for call in &window.calls {
                executor.frame[call.slot] = Value::Int(match call.function {
                    WindowFunction::Rank => rank,
                    WindowFunction::DenseRank => dense_rank,
                    _ => number,
                });
            }
            out(executor)
        })
    }

    fn finish_partition(
        &mut self,
        mut partition: Partition<'a>,
        window: &Window,
        saved: &[Slot],
        out: &mut Consumer<'_, 'a>,
    ) -> Flow {
        if partition.len() == 0 {
            return Ok(());
        }
        partition.starts.push_position(partition.len())?;
        let rows = Rows { partition: &partition, window, saved };
        let progress = window.calls.iter().map(|call| self.begin(rows, call));
        let mut progress: Vec<_> = progress.collect::<Result<_>>()?;
        for row in 0..partition.len() {
            for (call, progress) in window.calls.iter().zip(&mut progress) {
                self.frame[call.slot] = self.result(rows, row, call, progress)?;
            }
            self.go_to(rows, row)?;
            out(self)?;
        }
        Ok(())
    }

    /// Makes a stored row the current one.
    #[inline]
    pub(super) fn go_to(&mut self, rows: Rows<'_, 'a>, row: usize) -> Result<()> {
        rows.partition.rows.read(row, |values| self.restore(rows.saved, values))?;
        self.tick()
    }

    #[inline]
    pub(super) fn eval_at(&mut self, rows: Rows<'_, 'a>, row: usize, expr: &Expr) -> Result<Value> {
        self.go_to(rows, row)?;
        self.eval(expr)
    }

    fn begin<'p>(&mut self, rows: Rows<'p, 'a>, call: &'p WindowCall) -> Result<Progress<'p, 'a>> {
        Ok(match &call.function {
            WindowFunction::Ntile => match self.eval_at(rows, 0, &call.args[0])? {
                Value::Int(buckets @ 1..) => Progress::Buckets(Some(buckets as usize)),
                Value::Null => Progress::Buckets(None),
                _ => {
                    return Err(error!(
                        INVALID_ARGUMENT_FOR_NTILE,
                        "argument of ntile must be greater than zero"
                    ));
                }
            },
            WindowFunction::FirstValue | WindowFunction::LastValue | WindowFunction::NthValue => {
                Progress::Frames(self.frames(rows, &call.frame)?)
            }
            WindowFunction::Aggregate(callee) => {
                Progress::Totals(Totals::new(self.frames(rows, &call.frame)?, callee)?)
            }
            _ => Progress::None,
        })
    }

    /// A call's result for a row. Rows must come in order.
    #[inline]
    fn result(
        &mut self,
        rows: Rows<'_, 'a>,
        row: usize,
        call: &WindowCall,
        progress: &mut Progress<'_, 'a>,
    ) -> Result<Value> {
        let (partition, count) = (rows.partition, rows.partition.len());
        let ordinal = |position: usize| Value::Int(position as i64 + 1);
        let share = |part: usize, of: usize| Value::Float(part as f64 / of as f64);
        Ok(match (progress, &call.function) {
            (Progress::Totals(totals), _) => self.total(rows, row, call, totals)?,
            (Progress::Frames(frames), _) => self.pick(rows, row, call, frames)?,
            (Progress::Buckets(buckets), _) => {
                buckets.map_or(Value::Null, |buckets| ordinal(bucket(row, count, buckets)))
            }
            (_, WindowFunction::RowNumber) => ordinal(row),
            (_, WindowFunction::Rank) => ordinal(partition.peers(row)?.start),
            (_, WindowFunction::DenseRank) => ordinal(partition.group(row)?),
            (_, WindowFunction::PercentRank) => share(partition.peers(row)?.start, (count - 1).max(1)),
            (_, WindowFunction::CumeDist) => share(partition.peers(row)?.end, count),
            _ => self.neighbor(rows, row, call)?,
        })
    }

    /// `lag` or `lead`
    fn neighbor(&mut self, rows: Rows<'_, 'a>, row: usize, call: &WindowCall) -> Result<Value> {
        let distance = call.args.get(1).map_or(Ok(Value::Int(1)), |arg| self.eval_at(rows, row, arg))?;
        let Value::Int(distance) = distance else { return Ok(Value::Null) };
        let step = if call.function == WindowFunction::Lag { -distance } else { distance };
        match row.checked_add_signed(step as isize).filter(|&other| other < rows.partition.len()) {
            Some(other) => self.eval_at(rows, other, &call.args[0]),
            None => call.args.get(2).map_or(Ok(Value::Null), |default| self.eval(default)),
        }
    }

    /// `first_value`, `last_value` or `nth_value`
    fn pick(
        &mut self,
        rows: Rows<'_, 'a>,
        row: usize,
        call: &WindowCall,
        frames: &Frames<'_, 'a>,
    ) -> Result<Value> {
        let [before, own, after] = frames.pieces(row)?;
        let mut frame = before.chain(own).chain(after);
        let picked = match call.args.get(1).map(|place| self.eval_at(rows, row, place)).transpose()? {
            None if call.function == WindowFunction::LastValue => frame.next_back(),
            None => frame.next(),
            Some(Value::Int(place @ 1..)) => frame.nth(place as usize - 1),
            Some(Value::Null) => None,
            Some(_) => {
                let message = "argument of nth_value must be greater than zero";
                return Err(error!(INVALID_ARGUMENT_FOR_NTH_VALUE, "{message}"));
            }
        };
        picked.map_or(Ok(Value::Null), |other| self.eval_at(rows, other, &call.args[0]))
    }
}

/// Which of the buckets a row falls in, from zero. The first ones take a row more than the rest.
fn bucket(row: usize, rows: usize, buckets: usize) -> usize {
    let (size, larger) = (rows / buckets, rows % buckets);
    if row < larger * (size + 1) { row / (size + 1) } else { (row - larger) / size }
}
