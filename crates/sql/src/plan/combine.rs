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
            self.ctes.push(subplan);
        }
        Ok(writers)
    }

    pub(super) fn cte_scan(&self, scan: CteScan) -> (Node, f64, f64) {
        let CteScan { id, slots, outer, .. } = scan;
        let rows = self.ctes.get(id).map_or(UNKNOWN_COUNT, |subplan| subplan.rows);
        let stored =
            Stored { subplan: self.first_cte + id, slots, shared: self.binder.ctes[id].slots.clone(), outer };
        (Node::Stored(Box::new(stored)), rows, rows)
    }

    /// Takes the conditions that it has applied out of `conditions`.
    pub(super) fn set_operation(
        &mut self,
        operation: SetOperation,
        conditions: &mut Vec<Expr>,
    ) -> Result<(Node, f64, f64)> {
        let SetOperation { op, all, sides, columns, working_table } = operation;
        let only_appends = op == SetOperator::Union && all && working_table.is_none();
        let pushed = if only_appends { std::mem::take(conditions) } else { Vec::new() };
        let [left, right] = sides.map(|query| {
            let slots = columns.iter().filter_map(Expr::as_slot).collect();
            self.subquery_source(Subquery { query, name: None, slots }, pushed.clone())
        });
        let (Planned { node: left, rows, cost, .. }, right) = (left?, right?);
        let (both, cost, right) = (rows + right.rows, cost + right.cost, right.node);
        let hashing = cost + both * HASH_BUILD_ROW;
        Ok(if let Some(id) = working_table {
            let recursion =
                Recursion { first: left, step: right, columns, all, working_table: self.first_cte + id };
            (Node::Recursion(Box::new(recursion)), both * UNKNOWN_COUNT, hashing * UNKNOWN_COUNT)
        } else if only_appends {
            (Node::Append(vec![left, right]), both, cost)
        } else if op == SetOperator::Union {
            (
                Node::Distinct { input: Box::new(Node::Append(vec![left, right])), keys: columns },
                both,
                hashing,
            )
        } else {
            let matching =
                Matching { left, right, columns, keeps_matches: op == SetOperator::Intersect, all };
            (Node::Matching(Box::new(matching)), rows, hashing)
        })
    }
}
