//! Flattens a FROM clause into a list of members and a pool of conditions.
//!
//! The right side of a left join is one member, which keeps its ON clause to itself. A subquery or view
//! that only joins and filters is merged in, and the columns that it computes become a member of one row:
//!
//! ```text
//! a JOIN b ON p LEFT JOIN c ON q, d WHERE r       members a, b, c (optional, on q), d; pool p, r
//! a, (SELECT x, f(y) FROM b WHERE p) WHERE q      members a, b, f(y) (after b); pool p, q
//! ```

use std::ops::Range;

use cohort_syntax::ast::JoinKind;

use super::{BitSet, Expr, Op, Slot};
use crate::bind::{Join, Source, Subquery};

#[derive(Default)]
pub struct Flattened {
    pub parts: Vec<Part>,
    pub pool: Vec<Expr>,
}

pub struct Part {
    pub source: Source,
    /// The ON clause of the left join that this is the right side of.
    pub on: Option<Vec<Expr>>,
    /// If it is the computed columns of a subquery, the members that the subquery has become.
    pub after: Range<usize>,
}

pub fn split(conditions: Vec<Expr>) -> Vec<Expr> {
    let mut parts = Vec::new();
    conditions.into_iter().for_each(|condition| condition.split_into(&mut parts));
    parts
}

/// Whether the expression is sure not to be true when all of `slots` are NULL.
fn rejects_nulls(expr: &Expr, slots: &BitSet) -> bool {
    let is_null = |arg: &Expr| arg.as_slot().is_some_and(|slot| slots.contains(slot));
    match &expr.op {
        Op::Compare(_) => expr.args.iter().any(is_null),
        Op::Call(callee) if callee.name().starts_with("~~") => expr.args.iter().any(is_null),
        Op::In(_) | Op::IsNull(false) => is_null(&expr.args[0]),
        _ => is_null(expr),
    }
}

/// Whether the subquery would be transparent, if it did not compute columns.
fn only_computes(subquery: &mut Subquery) -> bool {
    let targets = std::mem::take(&mut subquery.query.targets);
    let is_plain = subquery.is_transparent() && !subquery.query.from.is_empty();
    subquery.query.targets = targets;
    is_plain && !subquery.query.targets.iter().any(Expr::is_volatile)
}

impl Flattened {
    pub fn new(from: Vec<Source>, filter: Vec<Expr>) -> Self {
        let mut flattened = Self { parts: Vec::new(), pool: split(filter) };
        from.into_iter().for_each(|source| flattened.add(source));
        flattened
    }

    fn add(&mut self, mut source: Source) {
        let merges = match &mut source {
            Source::Subquery(subquery) => subquery.is_transparent() || only_computes(subquery),
            _ => false,
        };
        match source {
            Source::Subquery(subquery) if merges => self.merge(*subquery),
            Source::Join(join) if join.kind != JoinKind::Full => {
                let Join { kind, left, right, on } = *join;
                let right_slots = right.slots();
                if kind == JoinKind::Inner
                    || self.pool.iter().any(|condition| rejects_nulls(condition, &right_slots))
                {
                    self.pool.extend(split(on));
                    self.add(left);
                    self.add(right);
                } else {
                    self.add(left);
                    self.parts.push(Part { source: right, on: Some(split(on)), after: 0..0 });
                }
            }
            source => self.parts.push(Part { source, on: None, after: 0..0 }),
        }
    }

    fn merge(&mut self, Subquery { query, slots, .. }: Subquery) {
        let columns = slots.into_iter().zip(query.targets);
        let (slots, values): (Vec<Slot>, Vec<Expr>) =
            columns.filter(|(slot, value)| value.as_slot() != Some(*slot)).unzip();
        // Indexes can then serve. Going no deeper than a condition's own arguments keeps its size linear.
        let tests = self
            .pool
            .iter_mut()
            .filter(|test| matches!(test.op, Op::Compare(_) | Op::In(_) | Op::IsNull(_) | Op::Call(_)));
        for arg in tests.flat_map(|test| &mut test.args) {
            if let Some(column) = slots.iter().position(|&slot| arg.as_slot() == Some(slot))
                && !values[column].has_subquery()
            {
                *arg = Expr {
                    ty: if values[column].args.is_empty() { arg.ty } else { values[column].ty },
                    ..values[column].clone()
                };
            }
        }
        // Its own conditions come first, since they may keep the others from failing.
        self.pool.splice(..0, split(query.filter));
        let first = self.parts.len();
        query.from.into_iter().for_each(|source| self.add(source));
        if !slots.is_empty() {
            let after = first..self.parts.len();
            self.parts.push(Part { source: Source::Values { slots, rows: vec![values] }, on: None, after });
        }
    }
}
