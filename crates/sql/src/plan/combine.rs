//! Plans WITH queries and set operations.

use cohort_syntax::ast::SetOperator;
use cohort_wire::Result;

use super::estimate::{HASH_BUILD_ROW, UNKNOWN_COUNT};
use super::{Expr, Matching, Node, Planned, Planner, Recursion, Stored, Subplan};
use crate::bind::{CteScan, Query, SetOperation, Source, Subquery};
use crate::exec::check_stack;

impl Planner<'_> {
    /// Puts the WITH queries that need not be stored in the place of their mentions.
    pub(super) fn inline_ctes(&mut self, query: &mut Query) -> Result<()> {
        if self.binder.ctes.is_empty() {
            return Ok(());
        }
        query.for_each_source(&mut |source| {
            if let Source::Cte(scan) = source
                && self.binder.ctes[scan.id].may_inline
            {
                *source = Source::Subquery(Box::new(self.binder.ctes[scan.id].inline()));
            }
            check_stack()
        })
    }

    /// Makes a subplan of each WITH query. Returns the places of those that change rows.
    pub(super) fn plan_ctes(&mut self) -> Result<Vec<usize>> {
        let mut writers = Vec::new();
        for id in 0..self.binder.ctes.len() {
            let cte = &mut self.binder.ctes[id];
            let subplan = match cte.statement.take_if(|_| !cte.may_inline) {
                Some(statement) => {
                    writers.extend(statement.write.is_some().then_some(self.first_cte + id));
                    self.statement(statement)?
                }
                // It is inlined, or it is a working table: only the place is needed.
                None => Subplan::new(Node::Single, Vec::new(), UNKNOWN_COUNT),
            };
            self.ctes.push(Subplan { name: self.binder.ctes[id].name.clone(), ..subplan });
        }
        Ok(writers)
    }

    pub(super) fn cte_scan(&self, scan: CteScan) -> Planned {
        let CteScan { id, slots, outer, .. } = scan;
        let rows = self.ctes.get(id).map_or(UNKNOWN_COUNT, |subplan| subplan.rows);
        let stored =
            Stored { subplan: self.first_cte + id, slots, shared: self.binder.ctes[id].slots.clone(), outer };
        Planned::unordered(Node::Stored(Box::new(stored)), rows, rows)
    }

    /// Takes the conditions that it has applied out of `conditions`.
    pub(super) fn set_operation(
        &mut self,
        operation: SetOperation,
        conditions: &mut Vec<Expr>,
    ) -> Result<Planned> {
        let SetOperation { op, all, sides, columns, working_table } = operation;
        let only_appends = op == SetOperator::Union && all && working_table.is_none();
        let pushed = if only_appends { std::mem::take(conditions) } else { Vec::new() };
        let is_plain_union = op == SetOperator::Union && working_table.is_none();
        let (mut inputs, mut rows, mut cost) = (Vec::new(), Vec::new(), 0.0);
        let mut pending: Vec<_> = sides.into_iter().rev().collect();
        while let Some(mut query) = pending.pop() {
            if is_plain_union
                && is_bare_union(&query, all)
                && let Some(Source::SetOperation(inner)) = query.from.pop()
            {
                pending.extend(inner.sides.into_iter().rev());
                continue;
            }
            let slots = columns.iter().filter_map(Expr::as_slot).collect();
            let planned = self.subquery_source(Subquery { query, name: None, slots }, pushed.clone())?;
            inputs.push(planned.node);
            rows.push(planned.rows);
            cost += planned.cost;
        }
        let (both, rows) = (rows.iter().sum::<f64>(), rows[0]);
        let hashing = cost + both * HASH_BUILD_ROW;
        if only_appends {
            return Ok(Planned::unordered(Node::Append(inputs), both, cost));
        } else if is_plain_union {
            return Ok(Planned::unordered(Node::Append(inputs).distinct(columns, &[]), both, hashing));
        }
        let (right, left) = (inputs.remove(1), inputs.remove(0));
        Ok(if let Some(id) = working_table {
            let recursion =
                Recursion { first: left, step: right, columns, all, working_table: self.first_cte + id };
            Planned::unordered(
                Node::Recursion(Box::new(recursion)),
                both * UNKNOWN_COUNT,
                hashing * UNKNOWN_COUNT,
            )
        } else {
            let matching =
                Matching { left, right, columns, keeps_matches: op == SetOperator::Intersect, all };
            Planned::unordered(Node::Matching(Box::new(matching)), rows, hashing)
        })
    }
}

/// Whether the query is just a UNION, whose sides can take its place in another one that has ALL or not.
fn is_bare_union(query: &Query, all: bool) -> bool {
    let [Source::SetOperation(inner)] = &query.from[..] else { return false };
    inner.op == SetOperator::Union
        && (inner.all || !all)
        && inner.working_table.is_none()
        && query.order.is_empty()
        && query.limit.is_none()
        && query.skip.is_none()
        && query.correlated_ctes.is_empty()
}
