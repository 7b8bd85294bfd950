//! Window functions.
//!
//! The input is sorted, so partitions come one after another. The rows of one are stored, each call
//! works out a column of results, and the rows go on with those. Ranks need no later row: if a window
//! has nothing else, its rows pass straight through.

use std::ops::Range;

use cohort_types::{Value, equal};
use cohort_wire::{Result, error};

use super::memory::{Reservation, RowStore};
use super::window_frame::Frames;
use super::{Consumer, Executor, Flow};
use crate::bind::{Window, WindowCall, WindowFunction};
use crate::plan::{Expr, Node, Slot};

/// The rows of one partition.
pub(super) struct Partition<'a> {
    /// The saved slots.
    rows: RowStore<'a>,
    /// For each row, the number of its group of peers.
    pub groups: Vec<usize>,
    /// The first row of each group, and at last the number of rows.
    pub starts: Vec<usize>,
    memory: Reservation<'a>,
}

impl Partition<'_> {
    pub fn len(&self) -> usize {
        self.groups.len()
    }

    #[inline]
    pub fn peers(&self, row: usize) -> Range<usize> {
        self.starts[self.groups[row]]..self.starts[self.groups[row] + 1]
    }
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
                partition.starts.push(partition.len());
            }
            partition.groups.push(partition.starts.len() - 1);
            partition.memory.grow(2 * size_of::<usize>())?;
            partition.rows.push(saved.iter().map(|&slot| &executor.frame[slot]))?;
            Ok(())
        })?;
        self.finish_partition(partition, window, saved, out)
    }

    fn partition(&self, saved: &[Slot]) -> Partition<'a> {
        let (rows, memory) = (RowStore::new(self.session, saved.len()), Reservation::new(self.session));
        Partition { rows, groups: Vec::new(), starts: Vec::new(), memory }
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
        partition.starts.push(partition.len());
        let (rows, mut memory) =
            (Rows { partition: &partition, window, saved }, Reservation::new(self.session));
        memory.grow(window.calls.len() * partition.len() * size_of::<Value>())?;
        let results = window.calls.iter().map(|call| self.results(rows, call, &mut memory));
        let mut results: Vec<_> = results.collect::<Result<_>>()?;
        for row in 0..partition.len() {
            self.tick()?;
            self.restore(saved, partition.rows.row(row));
            for (call, results) in window.calls.iter().zip(&mut results) {
                self.frame[call.slot] = std::mem::take(&mut results[row]);
            }
            out(self)?;
        }
        Ok(())
    }

    /// Makes a stored row the current one.
    #[inline]
    pub(super) fn go_to(&mut self, rows: Rows<'_, 'a>, row: usize) -> Result<()> {
        self.restore(rows.saved, rows.partition.rows.row(row));
        self.tick()
    }

    #[inline]
    pub(super) fn eval_at(&mut self, rows: Rows<'_, 'a>, row: usize, expr: &Expr) -> Result<Value> {
        self.go_to(rows, row)?;
        self.eval(expr)
    }

    /// A call's result for each row. `memory` is charged for what those keep alive.
    fn results(
        &mut self,
        rows: Rows<'_, 'a>,
        call: &WindowCall,
        memory: &mut Reservation<'a>,
    ) -> Result<Vec<Value>> {
        let (partition, count) = (rows.partition, rows.partition.len());
        let whole =
            |each: &dyn Fn(usize) -> usize| Ok((0..count).map(|row| Value::Int(each(row) as i64)).collect());
        let share = |each: &dyn Fn(usize) -> usize, of: usize| {
            Ok((0..count).map(|row| Value::Float(each(row) as f64 / of as f64)).collect())
        };
        match &call.function {
            WindowFunction::RowNumber => whole(&|row| row + 1),
            WindowFunction::Rank => whole(&|row| partition.peers(row).start + 1),
            WindowFunction::DenseRank => whole(&|row| partition.groups[row] + 1),
            WindowFunction::PercentRank => share(&|row| partition.peers(row).start, (count - 1).max(1)),
            WindowFunction::CumeDist => share(&|row| partition.peers(row).end, count),
            WindowFunction::Ntile => match self.eval_at(rows, 0, &call.args[0])? {
                Value::Int(buckets @ 1..) => whole(&|row| bucket(row, count, buckets as usize) + 1),
                Value::Null => Ok(vec![Value::Null; count]),
                _ => Err(error!(INVALID_ARGUMENT_FOR_NTILE, "argument of ntile must be greater than zero")),
            },
            WindowFunction::Lag | WindowFunction::Lead => {
                (0..count).map(|row| self.neighbor(rows, row, call)).collect()
            }
            WindowFunction::FirstValue | WindowFunction::LastValue | WindowFunction::NthValue => {
                let frames = self.frames(rows, &call.frame)?;
                (0..count).map(|row| self.pick(rows, row, call, &frames)).collect()
            }
            WindowFunction::Aggregate(callee) => {
                let frames = self.frames(rows, &call.frame)?;
                self.aggregate_frames(rows, call, callee, &frames, memory)
            }
        }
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
        let [before, own, after] = frames.pieces(row);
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
