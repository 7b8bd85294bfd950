//! Finds what a part of a query takes from outside, and so whether its rows can be kept for another run.

use cohort_syntax::ast::{JoinKind, SetOperator};

use super::query::push_down;
use super::{BitSet, Expr, Op, Planner};
use crate::bind::{Query, Source};

#[derive(Default)]
pub struct Correlation {
    /// The slots that it reads and does not fill, apart from parameters. A working table counts as one.
    pub reads: BitSet,
    /// It locks rows or calls a volatile function.
    pub is_volatile: bool,
    fills: BitSet,
}

impl Planner<'_> {
    /// Adds the slots that an expression reads, apart from parameters and its own temporaries.
    pub(super) fn add_free_slots(&self, expr: &Expr, slots: &mut BitSet) {
        let mut own = BitSet::default();
        expr.visit(&mut |node| match node.op {
            Op::Let(slot) | Op::Each { slot, .. } => own.insert(slot),
            Op::Slot(slot) if !own.contains(slot) && !self.binder.is_input(slot) => slots.insert(slot),
            _ => {}
        });
    }

    pub(super) fn correlation(&self, source: &mut Source) -> Correlation {
        let (mut found, mut reads) = (Correlation::default(), BitSet::default());
        source.for_each_expr(&mut |expr, _| {
            self.add_free_slots(expr, &mut reads);
            found.is_volatile |= expr.is_volatile();
        });
        found.survey(source);
        found.reads = reads.iter().filter(|&slot| !found.fills.contains(slot)).collect();
        found
    }
}

impl Correlation {
    fn survey(&mut self, source: &Source) {
        match source {
            Source::Join(join) => {
                self.survey(&join.left);
                return self.survey(&join.right);
            }
            Source::Subquery(subquery) => self.survey_query(&subquery.query),
            Source::SetOperation(operation) => {
                operation.sides.iter().for_each(|side| self.survey_query(side));
            }
            _ => {}
        }
        self.fills.extend(source.slots().iter());
    }

    fn survey_query(&mut self, query: &Query) {
        query.from.iter().for_each(|source| self.survey(source));
        self.is_volatile |= !query.locks.is_empty();
        self.fills.extend(query.sets.iter().chain(&query.key_sets).flatten().map(|(slot, _)| *slot));
        self.fills.extend(query.windows.iter().flat_map(|window| &window.calls).map(|call| call.slot));
        if let Some(grouping) = &query.grouping {
            let computed = grouping.keys.iter().filter(|(slot, key)| key.as_slot() != Some(*slot));
            self.fills.extend(
                computed.map(|(slot, _)| *slot).chain(grouping.aggregates.iter().map(|call| call.slot)),
            );
        }
    }
}

/// Whether a condition would get inside the source, instead of filtering its result.
pub fn absorbs(source: &Source, condition: &Expr) -> bool {
    match source {
        Source::Subquery(subquery) => push_down(&subquery.query, &subquery.slots, condition).is_some(),
        Source::SetOperation(operation) => {
            let slots: Vec<_> = operation.columns.iter().filter_map(Expr::as_slot).collect();
            operation.op == SetOperator::Union
                && operation.all
                && operation.working_table.is_none()
                && operation.sides.iter().all(|side| push_down(side, &slots, condition).is_some())
        }
        Source::Join(join) => join.kind != JoinKind::Full,
        _ => false,
    }
}
