//! Works out which slots are read, so that scans decode and sorts and hashes store no others.
//!
//! The walk goes from consumers to producers. On the way down it gathers the slots that are needed,
//! and on the way up it learns which of them each input produces.

use cohort_wire::Result;

use super::{
    Action, BitSet, Columns, Conflict, Expr, HashJoin, KeyMatch, Node, Recheck, Reload, Scan, Slot, Subplan,
};
use crate::bind::{Aggregate, Grouping, Relation};
use crate::exec::check_stack;
use crate::table::Decoder;

pub fn finish(mut subplan: Subplan) -> Result<Subplan> {
    let mut needed = Needed::default();
    needed.add(&subplan.outputs);
    needed.node(&mut subplan.node)?;
    Ok(subplan)
}

#[derive(Default)]
struct Needed(BitSet);

impl Needed {
    fn add<'a>(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        exprs.into_iter().for_each(|expr| expr.add_slots_to(&mut self.0));
    }

    /// Returns the slots that the node writes.
    fn node(&mut self, node: &mut Node) -> Result<BitSet> {
        check_stack()?;
        match node {
            Node::Single => Ok(BitSet::default()),
            Node::Values { slots, rows } => {
                self.add(rows.iter().flatten());
                Ok(slots.iter().copied().collect())
            }
            Node::Scan(scan) => Ok(self.scan(scan)),
            Node::Filter { input, conditions: exprs } => {
                self.add(&*exprs);
                self.node(input)
            }
            Node::Distinct(distinct) => {
                let above = self.0.clone();
                self.add(&distinct.keys);
                let written = self.node(&mut distinct.input)?;
                distinct.saved = written.common(&above);
                Ok(written)
            }
            Node::Compute { input, values } => {
                values.retain(|(slot, value)| self.0.contains(*slot) || value.is_volatile());
                self.assignments(input, values, None)
            }
            Node::Expand { input, calls, ordinality } => self.assignments(input, calls, *ordinality),
            Node::NestedLoop { outer, inner, padding } => {
                let mut written = self.node(inner)?;
                if let Some(padding) = padding {
                    *padding = written.common(&self.0);
                }
                written.extend(self.node(outer)?.iter());
                Ok(written)
            }
            Node::HashJoin(join) => self.hash_join(join),
            Node::Append(inputs) => inputs.iter_mut().try_fold(BitSet::default(), |mut written, input| {
                written.extend(self.node(input)?.iter());
                Ok(written)
            }),
            Node::Matching(matching) => {
                self.sides(&matching.columns, &mut matching.left, &mut matching.right)
            }
            Node::Recursion(recursion) => {
                self.sides(&recursion.columns, &mut recursion.first, &mut recursion.step)
            }
            Node::Stored(stored) => {
                self.add(&stored.outer);
                Ok(stored.slots.iter().copied().collect())
            }
            Node::Forget { input, .. } => self.node(input),
            Node::Aggregate { input, grouping } => self.aggregate(input, grouping),
            Node::Window { input, window, saved } => {
                window.exprs().for_each(|expr| expr.add_slots_to(&mut self.0));
                let above = self.0.clone();
                let mut written = self.node(input)?;
                *saved = written.common(&above);
                written.extend(window.calls.iter().map(|call| call.slot));
                Ok(written)
            }
            Node::Sort(sort) => {
                let above = self.0.clone();
                self.add(sort.keys.iter().map(|(key, _)| key));
                let written = self.node(&mut sort.input)?;
                sort.saved = written.common(&above);
                Ok(written)
            }
            Node::Limit(limit) => {
                self.add(limit.count.iter().chain(&limit.skip).chain(&limit.ties));
                self.node(&mut limit.input)
            }
            Node::Lock(lock) => {
                self.recheck(&lock.recheck);
                for (lock, reload) in &mut lock.locks {
                    self.0.insert(lock.relation.ctid());
                    *reload = self.reload(&lock.relation);
                }
                self.node(&mut lock.input)
            }
            Node::Insert(insert) => {
                if let Some(conflict) = &mut insert.conflict {
                    self.conflict(conflict, &insert.relation);
                }
                self.add(&insert.values);
                self.node(&mut insert.input)?;
                Ok(insert.relation.slots().collect())
            }
            Node::Change(change) => {
                self.recheck(&change.recheck);
                if let Action::Update { values, .. } = &change.action {
                    self.add(values);
                }
                change.reload = self.reload(&change.relation);
                self.node(&mut change.input)
            }
        }
    }

    fn conflict(&mut self, conflict: &mut Conflict, result: &Relation) {
        let Some((update, _)) = &conflict.update else { return };
        let is_kept =
            |column: &usize| self.0.contains(result.first + column) && !update.columns.contains(column);
        conflict.kept = (0..result.table.columns.len()).filter(is_kept).collect();
        self.0.extend(conflict.kept.iter().map(|column| conflict.existing.first + column));
        self.add(update.values.iter().chain(&update.filter));
        conflict.read = columns(&conflict.existing, |slot| self.0.contains(slot));
    }

    fn sides(&mut self, columns: &[Expr], left: &mut Node, right: &mut Node) -> Result<BitSet> {
        self.add(columns);
        self.node(left)?;
        self.node(right)?;
        Ok(columns.iter().filter_map(Expr::as_slot).collect())
    }

    fn assignments(
        &mut self,
        input: &mut Node,
        values: &[(Slot, Expr)],
        also: Option<Slot>,
    ) -> Result<BitSet> {
        self.add(values.iter().map(|(_, value)| value));
        let mut written = self.node(input)?;
        written.extend(values.iter().map(|(slot, _)| *slot).chain(also));
        Ok(written)
    }

    fn scan(&mut self, scan: &mut Scan) -> BitSet {
        if let Some(fallback) = &mut scan.fallback {
            self.scan(fallback);
        }
        let mut early = Self::default();
        early.add(scan.conditions.iter().chain(&scan.bar));
        scan.early = columns(&scan.relation, |slot| early.0.contains(slot));
        scan.late = columns(&scan.relation, |slot| self.0.contains(slot) && !early.0.contains(slot));
        // The conditions may also read an outer row, which must be kept for them.
        self.0.extend(early.0.iter().filter(|slot| !scan.relation.slots().contains(slot)));
        self.add(scan.tids.iter().map(KeyMatch::expr));
        if let Some(index) = &scan.index {
            self.add(index.prefix.iter().map(KeyMatch::expr));
            self.add(index.low.iter().chain(&index.high).map(|bound| &bound.value));
        }
        scan.relation.slots().collect()
    }

    fn hash_join(&mut self, join: &mut HashJoin) -> Result<BitSet> {
        self.add(&join.conditions);
        let above = self.0.clone();
        self.add(join.probe_keys.iter().chain(&join.build_keys));
        let mut written = self.node(&mut join.probe)?;
        for slots in join.keeps_build.iter_mut().chain(&mut join.probed) {
            *slots = written.common(&above);
        }
        let built = self.node(&mut join.build)?;
        join.saved = built.common(&above);
        written.extend(built.iter());
        Ok(written)
    }

    fn aggregate(&mut self, input: &mut Node, grouping: &mut Grouping) -> Result<BitSet> {
        let is_needed = |own: &Aggregate| self.0.contains(own.slot) || own.inputs().any(Expr::is_volatile);
        grouping.aggregates.retain(is_needed);
        grouping.for_each_input(&mut |expr| expr.add_slots_to(&mut self.0));
        self.0.extend(grouping.carried.iter().copied());
        self.node(input)?;
        Ok(grouping.slots().collect())
    }

    fn recheck(&mut self, steps: &[Recheck]) {
        for step in steps {
            match step {
                Recheck::Require(expr) | Recheck::Compute(_, expr) => self.add([expr]),
                Recheck::Pad { conditions, .. } => self.add(conditions),
            }
        }
    }

    fn reload(&self, relation: &Relation) -> Reload {
        let columns = columns(relation, |slot| self.0.contains(slot));
        let is_written = |&slot: &Slot| self.0.contains(slot) || (columns.system && slot >= relation.ctid());
        Reload { slots: relation.slots().filter(is_written).collect(), columns }
    }
}

fn columns(relation: &Relation, is_wanted: impl Fn(Slot) -> bool) -> Columns {
    let ordinary = (relation.first..relation.ctid()).enumerate();
    let wanted: Vec<_> = ordinary.filter(|&(_, slot)| is_wanted(slot)).collect();
    Columns {
        decoder: (!wanted.is_empty()).then(|| Decoder::new(&relation.table, wanted)),
        system: (relation.ctid()..relation.slots().end).any(is_wanted),
    }
}
