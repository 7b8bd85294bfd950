//! Aggregates, with or without GROUP BY.
//!
//! A hash table numbers the groups, and each group has an accumulator for each aggregate. An aggregate
//! with DISTINCT or ORDER BY first collects the arguments of all groups, and is fed once they are sorted.

use cohort_types::function::Accumulator;
use cohort_types::key::{self, Order};
use cohort_types::{Type, Value};
use cohort_wire::Result;

use super::hash_table::HashTable;
use super::memory::Reservation;
use super::sort::SortedRows;
use super::{Consumer, Executor, Flow, finished};
use crate::bind::{Aggregate, Grouping};
use crate::plan::{Expr, Node};

/// One aggregate over all groups.
struct State<'p, 'a> {
    aggregate: &'p Aggregate,
    accumulators: Vec<Accumulator>,
    /// Each row is a group's number and then the arguments.
    deferred: Option<SortedRows<'a>>,
    /// An accumulator may keep what it is given.
    grows: bool,
    memory: Reservation<'a>,
}

impl State<'_, '_> {
    fn add_group(&mut self) -> Result<()> {
        self.accumulators.push(self.aggregate.callee.accumulator());
        self.memory.grow(size_of::<Accumulator>())
    }

    #[inline]
    fn add(&mut self, group: usize, args: &[Value]) -> Result<()> {
        let accumulator = &mut self.accumulators[group];
        if !self.grows {
            return accumulator.add(args);
        }
        let before = accumulator.heap_size();
        accumulator.add(args)?;
        self.memory.grow(accumulator.heap_size().saturating_sub(before))
    }
}

impl<'a> Executor<'a> {
    pub(super) fn aggregate(
        &mut self,
        input: &Node,
        grouping: &Grouping,
        out: &mut Consumer<'_, 'a>,
    ) -> Flow {
        let mut states: Vec<_> = grouping.aggregates.iter().map(|aggregate| self.state(aggregate)).collect();
        let mut groups =
            HashTable::new(self.session, grouping.keys.iter().map(|(_, key)| key.ty), grouping.carried.len());
        if grouping.keys.is_empty() {
            groups.insert(&[], [])?;
            states.iter_mut().try_for_each(State::add_group)?;
        }
        let (mut keys, mut sort_key) = (vec![Value::Null; grouping.keys.len()], Vec::new());
        finished(self.run(input, &mut |executor| {
            let mut group = 0;
            if !keys.is_empty() {
                for (key, (_, expr)) in keys.iter_mut().zip(&grouping.keys) {
                    *key = executor.eval(expr)?;
                }
                let is_new;
                (group, is_new) = groups
                    .find_or_insert(&keys, grouping.carried.iter().map(|&slot| &executor.frame[slot]))?;
                if is_new {
                    states.iter_mut().try_for_each(State::add_group)?;
                }
            }
            for state in &mut states {
                let aggregate = state.aggregate;
                if !executor.all_hold(aggregate.filter.as_slice())? {
                    continue;
                }
                match &mut state.deferred {
                    None => executor.with_values(&aggregate.args, |args| state.add(group, args))?,
                    Some(rows) => executor.defer(aggregate, group, &mut sort_key, rows)?,
                }
            }
            Ok(())
        }))?;
        states.iter_mut().try_for_each(|state| self.add_deferred(state))?;

        for group in 0..groups.len() {
            self.tick()?;
            let (keys, carried) = groups.row(group);
            grouping.keys.iter().zip(keys).for_each(|((slot, _), key)| self.frame[*slot] = key.clone());
            self.restore(&grouping.carried, carried);
            for state in &states {
                self.frame[state.aggregate.slot] = state.accumulators[group].result(self.session)?;
            }
            out(self)?;
        }
        Ok(())
    }

    fn state<'p>(&self, aggregate: &'p Aggregate) -> State<'p, 'a> {
        let is_sorted = aggregate.distinct || !aggregate.order.is_empty();
        State {
            aggregate,
            accumulators: Vec::new(),
            deferred: is_sorted.then(|| SortedRows::new(self.session, 1 + aggregate.args.len())),
            grows: aggregate.callee.result.length() < 0 && aggregate.callee.result != Type::NUMERIC,
            memory: Reservation::new(self.session),
        }
    }

    fn defer(
        &mut self,
        aggregate: &Aggregate,
        group: usize,
        key: &mut Vec<u8>,
        rows: &mut SortedRows<'a>,
    ) -> Result<()> {
        let group = Value::Int(group as i64);
        key.clear();
        key::append(key, Type::INT8, &group, Order::ASC);
        aggregate.order.iter().try_for_each(|(value, order)| self.append_key(key, value, *order))?;
        self.with_values(&aggregate.args, |args| {
            for (Expr { ty, .. }, arg) in aggregate.args.iter().zip(args).filter(|_| aggregate.distinct) {
                key::append(key, *ty, arg, Order::ASC);
            }
            rows.push(key, std::iter::once(&group).chain(args))
        })
    }

    fn add_deferred(&self, state: &mut State<'_, 'a>) -> Result<()> {
        let Some(mut rows) = state.deferred.take() else { return Ok(()) };
        let mut previous = None;
        for (key, row) in rows.sorted()? {
            self.tick()?;
            if !state.aggregate.distinct || previous.replace(key) != Some(key) {
                state.add(row[0].as_int() as usize, &row[1..])?;
            }
        }
        Ok(())
    }
}
