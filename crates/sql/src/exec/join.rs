//! Nested loops and hash joins.
//!
//! A join whose table outgrows memory partitions both its sides. If it has no keys, must keep the order of
//! its probe side, or keeps its table for later runs, then the table moves to a file instead.

use std::rc::Rc;

use cohort_types::{Value, equal};
use cohort_wire::Result;

use super::partitions::{Input, Keyed, PARTITIONS, Partitions};
use super::spill::hash_file::FileSearch;
use super::spill::lookup::{Lookup, LookupBuilder};
use super::{Consumer, Executor, Flow, Stop, finished};
use crate::plan::{HashJoin, Kept, Node, Slot};

/// How often a join's rows are partitioned. What is still too large then has few keys, and cannot be split.
const MAX_SPLITS: usize = 3;

struct Sides<'p> {
    probe: Keyed<'p>,
    build: Keyed<'p>,
}

impl<'a> Executor<'a> {
    pub(super) fn nested_loop(
        &mut self,
        outer: &Node,
        inner: &Node,
        padding: Option<&[Slot]>,
        out: &mut Consumer<'_, 'a>,
    ) -> Flow {
        self.run(outer, &mut |executor| {
            let Some(padding) = padding else { return executor.run(inner, out) };
            let mut is_matched = false;
            executor.run(inner, &mut |executor| {
                is_matched = true;
                out(executor)
            })?;
            if is_matched {
                return Ok(());
            }
            executor.set_null(padding);
            out(executor)
        })
    }

    pub(super) fn hash_join(&mut self, join: &HashJoin, out: &mut Consumer<'_, 'a>) -> Flow {
        let sides = Sides {
            probe: Keyed::new(&join.probe_keys, join.probed.as_deref().unwrap_or_default()),
            build: Keyed::new(&join.build_keys, &join.saved),
        };
        let (probe, build) = (Input::Node(&join.probe), Input::Node(&join.build));
        let Some(Kept { slot, is_lazy }) = join.kept else {
            let may_split = join.probed.is_some() && !join.build_keys.is_empty();
            return self.join_inputs(
                join,
                &sides,
                [probe, build],
                if may_split { MAX_SPLITS } else { 0 },
                out,
            );
        };
        let table = match self.frame[slot] {
            Value::Int(number) => Rc::clone(&self.kept[number as usize]),
            Value::Null if is_lazy => {
                self.frame[slot] = Value::Bool(true);
                return self.join_one_row(join, &sides, out);
            }
            _ => {
                let table = Rc::new(self.build(join, &sides.build, build, false)?.0);
                self.frame[slot] = Value::Int(self.kept.len() as i64);
                Rc::clone(self.kept.push_mut(table))
            }
        };
        self.probe(join, &sides.probe, probe, &table, out)
    }

    /// For a single probe row, a table would cost more than it saves.
    fn join_one_row(&mut self, join: &HashJoin, sides: &Sides<'_>, out: &mut Consumer<'_, 'a>) -> Flow {
        self.feed(Input::Node(&join.probe), &sides.probe, |executor, wanted| {
            if wanted.iter().any(Value::is_null) {
                return Ok(());
            }
            executor.feed(Input::Node(&join.build), &sides.build, |executor, keys| {
                let mut pairs = join.build_keys.iter().zip(keys).zip(wanted);
                let joins =
                    pairs.all(|((key, a), b)| equal(key.ty, a, b)) && executor.all_hold(&join.conditions)?;
                if joins { out(executor) } else { Ok(()) }
            })
        })
    }

    fn join_inputs(
        &mut self,
        join: &HashJoin,
        sides: &Sides<'_>,
        [probe, build]: [Input<'_, 'a>; 2],
        splits: usize,
        out: &mut Consumer<'_, 'a>,
    ) -> Flow {
        let (table, overflow) = self.build(join, &sides.build, build, splits > 0)?;
        let Some(mut builds) = overflow else { return self.probe(join, &sides.probe, probe, &table, out) };
        let mut probes = sides.probe.partitions(self.session).aligned_with(&builds);
        self.feed(probe, &sides.probe, |executor, keys| {
            Ok(probes.push(keys, sides.probe.values(executor.frame))?)
        })?;
        (0..PARTITIONS).try_for_each(|number| {
            let inputs = [Input::Partition(&mut probes, number), Input::Partition(&mut builds, number)];
            self.join_inputs(join, sides, inputs, splits - 1, out)
        })
    }

    /// The rows are all in the table, or else all in the partitions.
    fn build(
        &mut self,
        join: &HashJoin,
        keyed: &Keyed<'_>,
        input: Input<'_, 'a>,
        may_split: bool,
    ) -> Result<(Lookup, Option<Partitions<'a>>)> {
        let key_types = join.build_keys.iter().map(|key| key.ty).collect();
        let mut table = LookupBuilder::new(self.session, key_types, join.saved.len());
        let mut overflow = None::<Partitions<'a>>;
        finished(self.feed(input, keyed, |executor, keys| {
            if join.keeps_build.is_none() && keys.iter().any(Value::is_null) {
                return Ok(());
            }
            if let Some(overflow) = &mut overflow {
                return Ok(overflow.push(keys, keyed.values(executor.frame))?);
            }
            table.push(keys, keyed.values(executor.frame))?;
            if !may_split {
                table.spill_if_full()?;
            } else if let Some(full) = table.take_if_full() {
                let overflow = overflow.insert(keyed.partitions(executor.session));
                (0..full.len())
                    .map(|number| full.row(number))
                    .try_for_each(|(keys, row)| overflow.push(keys, row))?;
            }
            Ok(())
        }))?;
        Ok((table.finish()?, overflow))
    }

    fn probe(
        &mut self,
        join: &HashJoin,
        keyed: &Keyed<'_>,
        input: Input<'_, 'a>,
        table: &Lookup,
        out: &mut Consumer<'_, 'a>,
    ) -> Flow {
        if table.len() == 0 && !join.keeps_probe {
            return Ok(());
        }
        let mut matched = vec![false; if join.keeps_build.is_some() { table.len() } else { 0 }];
        let mut search = FileSearch::default();
        self.feed(input, keyed, |executor, keys| {
            let mut is_matched = false;
            if !keys.iter().any(Value::is_null) {
                table.any_match(&mut search, keys, |number, values| -> Result<_, Stop> {
                    executor.tick()?;
                    executor.restore(&join.saved, values);
                    if !executor.all_hold(&join.conditions)? {
                        return Ok(false);
                    }
                    is_matched = true;
                    if let Some(matched) = matched.get_mut(number) {
                        *matched = true;
                    }
                    if join.wants_match != Some(false) {
                        out(executor)?;
                    }
                    Ok(join.wants_match.is_some())
                })?;
            }
            if is_matched || !join.keeps_probe {
                return Ok(());
            }
            executor.set_null(&join.saved);
            out(executor)
        })?;
        let Some(padding) = &join.keeps_build else { return Ok(()) };
        self.set_null(padding);
        let unmatched = table.any_row(|number, (_, values)| {
            if !matched[number] {
                self.tick()?;
                self.restore(&join.saved, values);
                out(self)?;
            }
            Ok(false)
        });
        unmatched.map(drop)
    }
}
