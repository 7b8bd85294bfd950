//! Hands each node to the code for its kind. The small ones, such as LIMIT, are run right here.

use cohort_types::function::Rows;
use cohort_types::{Value, equal};
use cohort_wire::{Error, Result, SqlState};

use super::{Consumer, Executor, Flow, Stop, check_stack};
use crate::bind::Grouping;
use crate::plan::{Expr, Limit, Node, Op, Slot};

impl<'a> Executor<'a> {
    /// See [`Self::run`].
    pub(super) fn run_node(&mut self, node: &Node, out: &mut Consumer<'_, 'a>) -> Flow {
        check_stack()?;
        match node {
            Node::Single => out(self),
            Node::Values { slots, rows } => rows.iter().try_for_each(|row| {
                self.tick()?;
                for (&slot, value) in slots.iter().zip(row) {
                    self.frame[slot] = self.eval(value)?;
                }
                out(self)
            }),
            Node::Scan(scan) => self.scan(scan, out),
            Node::Filter { input, conditions } => self.run(input, &mut |executor| {
                if executor.all_hold(conditions)? { out(executor) } else { Ok(()) }
            }),
            Node::Compute { input, values } => self.run(input, &mut |executor| {
                for (slot, value) in values {
                    executor.frame[*slot] = executor.eval(value)?;
                }
                out(executor)
            }),
            Node::Expand { input, calls, ordinality } => {
                self.run(input, &mut |executor| executor.expand(calls, *ordinality, out))
            }
            Node::NestedLoop { outer, inner, padding } => {
                self.nested_loop(outer, inner, padding.as_deref(), out)
            }
            Node::HashJoin(join) => self.hash_join(join, out),
            Node::Append(inputs) => inputs.iter().try_for_each(|input| self.run(input, out)),
            Node::Matching(matching) => self.matching(matching, out),
            Node::Recursion(recursion) => self.recursion(recursion, out),
            Node::Stored(stored) => self.stored(stored, out),
            Node::Forget { input, subplans } => {
                subplans.iter().for_each(|&subplan| *self.stored_rows(subplan) = None);
                self.run(input, out)
            }
            Node::Aggregate { input, grouping } if grouping.empty_sets.is_empty() => {
                self.aggregate(input, grouping, out)
            }
            Node::Aggregate { input, grouping } => self.aggregate_sets(input, grouping, out),
            Node::Window { input, window, saved } => self.window(input, window, saved, out),
            Node::Distinct(distinct) => self.distinct(distinct, out),
            Node::Sort(sort) => self.sort(sort, out),
            Node::Limit(limit) => self.limit(limit, out),
            Node::Lock(lock) => self.run(&lock.input, &mut |executor| executor.lock(lock, out)),
            Node::Insert(insert) => self.insert(insert, out),
            Node::Change(change) => self.run(&change.input, &mut |executor| executor.change(change, out)),
        }
    }

    /// Without input, each empty grouping set still has a row.
    fn aggregate_sets(&mut self, input: &Node, grouping: &Grouping, out: &mut Consumer<'_, 'a>) -> Flow {
        let mut has_input = false;
        self.aggregate(input, grouping, &mut |executor| {
            has_input = true;
            out(executor)
        })?;
        let Some(slot) = grouping.set_number.filter(|_| !has_input) else { return Ok(()) };
        let whole = Grouping { aggregates: grouping.aggregates.clone(), ..Grouping::default() };
        grouping.empty_sets.iter().try_for_each(|&number| {
            self.frame[slot] = number.into();
            for (slot, key) in &grouping.keys {
                self.frame[*slot] = self.eval(key)?;
            }
            self.aggregate(&Node::Append(Vec::new()), &whole, out)
        })
    }

    fn expand(
        &mut self,
        calls: &[(Slot, Expr)],
        ordinality: Option<Slot>,
        out: &mut Consumer<'_, 'a>,
    ) -> Flow {
        let mut sets: Vec<_> =
            calls.iter().map(|(_, call)| self.set(call).map(Iterator::fuse)).collect::<Result<_>>()?;
        for number in 1.. {
            let mut any = false;
            for ((slot, _), set) in calls.iter().zip(&mut sets) {
                let value = set.next().transpose()?;
                any |= value.is_some();
                self.frame[*slot] = value.unwrap_or_default();
            }
            if !any {
                break;
            }
            if let Some(slot) = ordinality {
                self.frame[slot] = Value::Int(number);
            }
            self.tick()?;
            out(self)?;
        }
        Ok(())
    }

    fn set(&mut self, call: &Expr) -> Result<Rows> {
        let session = self.session;
        match &call.op {
            Op::Call(callee) if callee.returns_set() => {
                self.with_values(&call.args, |args| callee.rows(session, args))
            }
            _ => Ok(Box::new(std::iter::once(self.eval(call)))),
        }
    }

    fn limit(&mut self, limit: &Limit, out: &mut Consumer<'_, 'a>) -> Flow {
        let skip = self.row_count(
            limit.skip.as_ref(),
            SqlState::INVALID_ROW_COUNT_IN_RESULT_OFFSET_CLAUSE,
            "OFFSET",
        )?;
        let count =
            self.row_count(limit.count.as_ref(), SqlState::INVALID_ROW_COUNT_IN_LIMIT_CLAUSE, "LIMIT")?;
        if count == Some(0) {
            return Ok(());
        }
        let skip = skip.unwrap_or(0);
        let end = count.map(|count| count.saturating_add(skip));
        if let Some(slot) = limit.bound {
            self.frame[slot] = end.into();
        }
        let (mut seen, mut is_done, mut last_keys) = (0, false, None::<Vec<Value>>);
        let flow = self.run(&limit.input, &mut |executor| {
            seen += 1;
            if let Some(last) = &last_keys {
                let ties = |keys: &[Value]| {
                    Ok(limit.ties.iter().zip(keys).zip(last).all(|((key, a), b)| equal(key.ty, a, b)))
                };
                is_done = !executor.with_values(&limit.ties, ties)?;
            } else if Some(seen) == end && !limit.ties.is_empty() {
                last_keys = Some(executor.with_values(&limit.ties, |keys| Ok(keys.to_vec()))?);
            }
            if seen > skip && !is_done {
                out(executor)?;
            }
            // Stopping now rather than at the next row keeps that row from being locked.
            is_done |= Some(seen) == end && limit.ties.is_empty();
            if is_done { Err(Stop::Enough) } else { Ok(()) }
        });
        if is_done { Ok(()) } else { flow }
    }

    fn row_count(&mut self, count: Option<&Expr>, code: SqlState, clause: &str) -> Result<Option<i64>> {
        match count.map(|count| self.eval(count)).transpose()? {
            Some(Value::Int(count)) if count < 0 => {
                Err(Error::new(code, format!("{clause} must not be negative")))
            }
            Some(Value::Int(count)) => Ok(Some(count)),
            _ => Ok(None),
        }
    }
}
