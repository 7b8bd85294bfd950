//! Whether two expressions are written alike, as one in the select list and one in GROUP BY must be.

use super::{Aggregate, Binder, Origin, Query, Source};
use crate::plan::{Expr, Op, Slot};

impl Binder<'_> {
    /// Pins the literals that the answer depends on.
    pub(super) fn same(&mut self, a: &Expr, b: &Expr) -> bool {
        let mut matching = Matching::default();
        if !self.same_shape(a, b, &mut matching) {
            return false;
        }
        matching.literals.into_iter().for_each(|position| self.literals.pin(position));
        !matching.values_differ
    }

    fn same_shape(&mut self, a: &Expr, b: &Expr, matching: &mut Matching) -> bool {
        if a.ty != b.ty || a.args.len() != b.args.len() {
            return false;
        }
        let same_op = match (&a.op, &b.op) {
            (Op::Slot(x), Op::Slot(y)) if x == y || matching.temporaries.contains(&(*x, *y)) => true,
            (Op::Slot(x), Op::Slot(y)) => match (self.slots[*x].origin, self.slots[*y].origin) {
                (Origin::Literal(x), Origin::Literal(y)) => {
                    let (x, y) = (self.literals.written(x), self.literals.written(y));
                    matching.compare([Some(x.0), Some(y.0)], x.1 == y.1)
                }
                _ => false,
            },
            (Op::Untyped(x, x_position), Op::Untyped(y, y_position)) => {
                matching.compare([*x_position, *y_position], x == y)
            }
            (Op::Let(x), Op::Let(y)) => matching.pair(*x, *y),
            (Op::Each { slot: x, all }, Op::Each { slot: y, all: other }) => {
                all == other && matching.pair(*x, *y)
            }
            (&Op::Subquery { id: x, result, .. }, &Op::Subquery { id: y, result: other, .. }) if x != y => {
                result == other && self.same_subquery(x, y, matching)
            }
            (x, y) => x == y,
        };
        same_op && a.args.iter().zip(&b.args).all(|(a, b)| self.same_shape(a, b, matching))
    }

    fn same_subquery(&mut self, a: usize, b: usize, matching: &mut Matching) -> bool {
        let (a, b) = (Outline::of(&mut self.subqueries[a]), Outline::of(&mut self.subqueries[b]));
        a.form == b.form
            && a.exprs.len() == b.exprs.len()
            && a.slots.iter().zip(&b.slots).all(|(&a, &b)| matching.pair(a, b))
            && a.exprs.iter().zip(&b.exprs).all(|(a, b)| self.same_shape(a, b, matching))
    }
}

/// What has been learned in comparing two expressions.
#[derive(Default)]
struct Matching {
    temporaries: Vec<(Slot, Slot)>,
    literals: Vec<Option<u32>>,
    values_differ: bool,
}

impl Matching {
    fn pair(&mut self, a: Slot, b: Slot) -> bool {
        self.temporaries.push((a, b));
        true
    }

    fn compare(&mut self, positions: [Option<u32>; 2], equal: bool) -> bool {
        self.literals.extend(positions);
        self.values_differ |= !equal;
        true
    }
}

/// A query taken apart for comparing.
#[derive(Default)]
struct Outline {
    exprs: Vec<Expr>,
    /// Those that the query fills.
    slots: Vec<Slot>,
    /// A description of all the rest.
    form: Vec<String>,
}

impl Outline {
    fn of(query: &mut Query) -> Self {
        let mut outline = Self::default();
        query.for_each_expr(&mut |expr, _| outline.exprs.push(expr.clone()));
        outline.add_query(query);
        outline
    }

    fn add_query(&mut self, query: &Query) {
        let counts = [query.from.len(), query.filter.len(), query.targets.len(), query.names.len()];
        let limit = (query.limit.is_some(), query.skip.is_some(), query.with_ties);
        self.form.push(format!("{:?}", (counts, limit, &query.distinct, &query.order)));
        if !query.windows.is_empty() || !query.locks.is_empty() {
            // These are not compared, so the query equals no other.
            self.form.push(format!("{query:p}"));
        }
        self.slots.extend(query.sets.iter().chain(&query.key_sets).flatten().map(|(slot, _)| slot));
        if let Some(grouping) = &query.grouping {
            self.slots.extend(grouping.slots());
            self.form
                .push(format!("{:?}", (grouping.keys.len(), grouping.carried.len(), grouping.having.len())));
            for Aggregate { callee, args, distinct, order, filter, .. } in &grouping.aggregates {
                let order: Vec<_> = order.iter().map(|(_, order)| order).collect();
                self.form
                    .push(format!("{:?}", (callee.name(), args.len(), distinct, order, filter.is_some())));
            }
        }
        query.from.iter().for_each(|source| self.add_source(source));
    }

    fn add_source(&mut self, source: &Source) {
        let form = match source {
            Source::Table(relation) => format!("table {}", relation.table.oid),
            Source::Cte(scan) => format!("with {}", scan.id),
            Source::Values { slots, rows } => format!("values {} {}", slots.len(), rows.len()),
            Source::Functions { calls, ordinality } => {
                format!("functions {} {}", calls.len(), ordinality.is_some())
            }
            Source::Subquery(subquery) => {
                self.add_query(&subquery.query);
                return self.slots.extend(&subquery.slots);
            }
            Source::Join(join) => {
                self.add_source(&join.left);
                self.add_source(&join.right);
                return self.form.push(format!("{:?} {}", join.kind, join.on.len()));
            }
            Source::SetOperation(operation) => {
                operation.sides.iter().for_each(|side| self.add_query(side));
                format!("{:?} {}", operation.op, operation.all)
            }
        };
        self.form.push(form);
        self.slots.extend(source.slots().iter());
    }
}
