//! Aggregates, with or without GROUP BY.
//!
//! A hash table numbers the groups, and each group has an accumulator for each aggregate. An aggregate
//! with DISTINCT or ORDER BY first collects the arguments of all groups, and is fed once they are sorted.

use std::mem::ManuallyDrop;

use cohort_types::function::Accumulator;
use cohort_types::key::{self, Order};
use cohort_types::{Type, Value};
use cohort_wire::Result;
use foldhash::HashSet;

use super::partitions::{Input, Keyed, PARTITIONS, Partitions};
use super::spill::memory::Tally;
use super::spill::packing::Packer;
use super::{Consumer, Executor, Flow, MergeSort, finished};
use crate::bind::{Aggregate, Grouping};
use crate::plan::{BitSet, Expr, Node, Slot};

/// How many keys a DISTINCT aggregate remembers so as not to sort their repeats, and how long they may be.
const MAX_SEEN: usize = 1 << 14;
const MAX_SEEN_BYTES: usize = 64;

/// One aggregate over all groups.
struct State<'p, 'a> {
    aggregate: &'p Aggregate,
    accumulators: Vec<Accumulator>,
    shortcut: Shortcut<'p>,
    deferred: Option<Box<Deferred<'a>>>,
    /// An accumulator may keep what it is given.
    grows: bool,
    memory: Tally,
}

/// How the arguments can go straight to an accumulator.
#[derive(Clone, Copy)]
enum Shortcut<'p> {
    /// Where in the frame they are, and how many.
    Slots(Slot, usize),
    Integer(&'p Expr),
    None,
}

struct Deferred<'a> {
    /// Each is a group's number and then the arguments.
    rows: MergeSort<'a>,
    packer: Packer,
    key: Vec<u8>,
    seen: HashSet<Box<[u8]>>,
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

    fn add_deferred(&mut self) -> Result<()> {
        let Some(deferred) = self.deferred.take() else { return Ok(()) };
        let (mut previous, mut args) = (Vec::new(), vec![Value::Null; self.aggregate.args.len()]);
        deferred.rows.drain(|key, mut row| {
            if self.aggregate.distinct && key == previous {
                return Ok(());
            }
            key.clone_into(&mut previous);
            let group = deferred.packer.unpack(&mut row)?.as_int() as usize;
            for arg in &mut args {
                deferred.packer.unpack_to(&mut row, arg)?;
            }
            self.add(group, &args)
        })
    }
}

impl<'a> Executor<'a> {
    pub(super) fn aggregate(
        &mut self,
        input: &Node,
        grouping: &Grouping,
        out: &mut Consumer<'_, 'a>,
    ) -> Flow {
        if grouping.keys.is_empty() {
            let mut states = self.states(grouping);
            states.iter_mut().try_for_each(State::add_group)?;
            finished(self.run(input, &mut |executor| Ok(executor.add_to_group(&mut states, 0)?)))?;
            states.iter_mut().try_for_each(State::add_deferred)?;
            return self.emit(&states, 0, out);
        }
        let mut read: BitSet = grouping.carried.iter().copied().collect();
        grouping.aggregates.iter().flat_map(Aggregate::inputs).for_each(|expr| expr.add_slots_to(&mut read));
        let slots: Vec<_> = read.iter().collect();
        self.group(
            Input::Node(input),
            &Keyed::new(grouping.keys.iter().map(|(_, key)| key), &slots),
            grouping,
            out,
        )
    }

    fn group(
        &mut self,
        input: Input<'_, 'a>,
        keyed: &Keyed<'_>,
        grouping: &Grouping,
        out: &mut Consumer<'_, 'a>,
    ) -> Flow {
        let (mut states, mut groups) =
            (self.states(grouping), keyed.table(self.session, grouping.carried.len()));
        let mut overflow = None::<Partitions<'a>>;
        finished(self.feed(input, keyed, |executor, keys| {
            let group = match (groups.find(keys), &mut overflow) {
                (Some(group), _) => group,
                (None, Some(overflow)) => return Ok(overflow.push(keys, keyed.values(executor.frame))?),
                (None, None) => {
                    states.iter_mut().try_for_each(State::add_group)?;
                    if groups.is_full(states.iter().map(|state| state.memory.bytes()).sum()) {
                        overflow = Some(keyed.partitions(executor.session));
                    }
                    groups.insert(keys, grouping.carried.iter().map(|&slot| &executor.frame[slot]))?
                }
            };
            Ok(executor.add_to_group(&mut states, group)?)
        }))?;
        states.iter_mut().try_for_each(State::add_deferred)?;
        for group in 0..groups.len() {
            self.tick()?;
            let (keys, carried) = groups.row(group);
            grouping.keys.iter().zip(keys).for_each(|((slot, _), key)| self.frame[*slot].assign(key));
            self.restore(&grouping.carried, carried);
            self.emit(&states, group, out)?;
        }
        drop((states, groups));
        let Some(mut overflow) = overflow else { return Ok(()) };
        (0..PARTITIONS)
            .try_for_each(|number| self.group(Input::Partition(&mut overflow, number), keyed, grouping, out))
    }

    #[inline(always)]
    #[expect(clippy::inline_always, reason = "it is the inner loop of aggregation")]
    fn add_to_group(&mut self, states: &mut [State<'_, 'a>], group: usize) -> Result<()> {
        for state in states {
            match state.shortcut {
                Shortcut::Slots(slot, count) => {
                    state.accumulators[group].add(&self.frame[slot..slot + count])?;
                }
                Shortcut::Integer(arg) => self.add_integer(arg, &mut state.accumulators[group])?,
                Shortcut::None => self.add_computed(state, group)?,
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn add_integer(&mut self, arg: &Expr, accumulator: &mut Accumulator) -> Result<()> {
        // An integer has nothing to drop, and this spares the call that would find that out.
        accumulator.add(&*ManuallyDrop::new([self.number(arg)?.into()]))
    }

    #[inline(never)]
    fn add_computed(&mut self, state: &mut State<'_, 'a>, group: usize) -> Result<()> {
        let aggregate = state.aggregate;
        match (&aggregate.args[..], &mut state.deferred) {
            _ if !self.all_hold(aggregate.filter.as_slice())? => Ok(()),
            (_, Some(deferred)) => self.defer(aggregate, group, deferred),
            ([arg], None) => self.with_value(arg, |arg| state.add(group, std::slice::from_ref(arg)))?,
            (args, None) => self.with_values(args, |args| state.add(group, args)),
        }
    }

    fn emit(&mut self, states: &[State<'_, 'a>], group: usize, out: &mut Consumer<'_, 'a>) -> Flow {
        for state in states {
            self.frame[state.aggregate.slot] = state.accumulators[group].result(self.session)?;
        }
        out(self)
    }

    fn states<'p>(&self, grouping: &'p Grouping) -> Vec<State<'p, 'a>> {
        let state = |aggregate: &'p Aggregate| {
            let is_sorted = aggregate.distinct || !aggregate.order.is_empty();
            let grows = aggregate.callee.result.length() < 0 && aggregate.callee.result != Type::NUMERIC;
            let shortcut = match &aggregate.args[..] {
                _ if is_sorted || grows || aggregate.filter.is_some() => Shortcut::None,
                [] => Shortcut::Slots(0, 0),
                [arg] if let Some(slot) = arg.as_slot() => Shortcut::Slots(slot, 1),
                [arg] if arg.ty.is_integer() => Shortcut::Integer(arg),
                _ => Shortcut::None,
            };
            let deferred = is_sorted.then(|| {
                Box::new(Deferred {
                    rows: self.merge_sort(),
                    packer: Packer::default(),
                    key: Vec::new(),
                    seen: HashSet::default(),
                })
            });
            let memory = Tally::default();
            State { aggregate, accumulators: Vec::new(), shortcut, deferred, grows, memory }
        };
        grouping.aggregates.iter().map(state).collect()
    }

    #[inline(never)]
    fn defer(&mut self, aggregate: &Aggregate, group: usize, deferred: &mut Deferred<'a>) -> Result<()> {
        let (group, Deferred { rows, packer, key, seen }) = (Value::Int(group as i64), deferred);
        key.clear();
        key::append(key, Type::INT8, &group, Order::ASC);
        aggregate.order.iter().try_for_each(|(value, order)| self.append_key(key, value, *order))?;
        self.with_values(&aggregate.args, |args| {
            if aggregate.distinct {
                aggregate
                    .args
                    .iter()
                    .zip(args)
                    .for_each(|(expr, arg)| key::append(key, expr.ty, arg, Order::ASC));
                // Once it is full, repeats are too rare to be worth looking for.
                if seen.len() < MAX_SEEN && seen.contains(&key[..]) {
                    return Ok(());
                } else if seen.len() < MAX_SEEN && key.len() <= MAX_SEEN_BYTES {
                    seen.insert(key[..].into());
                }
            }
            rows.push(key, |row| {
                std::iter::once(&group).chain(args).try_for_each(|value| packer.pack(row, value))
            })
        })
    }
}
