//! Calls of aggregates, and the query that each belongs to.

use std::rc::Rc;

use cohort_syntax::ast;
use cohort_types::key::Order;
use cohort_wire::{Result, error};

use super::call::LATERAL_HINT;
use super::coerce::require_comparable;
use super::{Aggregate, Binder, Clause, Limit, Origin, WindowFunction};
use crate::functions::Callee;
use crate::plan::{Expr, Op};

impl Binder<'_> {
    pub(super) fn aggregate(
        &mut self,
        call: &ast::Call,
        callee: Rc<Callee>,
        args: Vec<Expr>,
        offset: u32,
    ) -> Result<Expr> {
        if args.is_empty() && !call.star {
            let name = &call.name;
            return Err(error!(
                WRONG_OBJECT_TYPE,
                "{name}(*) must be used to call a parameterless aggregate function"
            )
            .at(offset));
        }
        let ty = callee.result;
        if let Some(over) = &call.over {
            return self.window_call(call, over, WindowFunction::Aggregate(callee), args, ty, offset);
        }
        let filter = self.call_filter(call)?;
        let order = self.aggregate_order(call, &args)?;
        self.add_aggregate(
            Aggregate { slot: 0, callee, args, distinct: call.distinct, order, filter },
            offset,
        )
    }

    /// Adds an aggregate to the innermost query whose columns it reads, and returns a reference to it.
    pub(super) fn add_aggregate(&mut self, mut aggregate: Aggregate, offset: u32) -> Result<Expr> {
        let ty = aggregate.callee.result;
        let depth = self.aggregate_depth(&aggregate)?;
        let clause = self.scopes[depth - 1].clause;
        if !matches!(clause, Clause::Targets | Clause::Having | Clause::Window) {
            return Err(
                error!(GROUPING_ERROR, "aggregate functions are not allowed in {}", clause.name()).at(offset)
            );
        }
        let mut aggregates = std::mem::take(&mut self.scopes[depth - 1].aggregates);
        let known =
            aggregates.iter().find(|known| self.same_aggregate(known, &aggregate)).map(|known| known.slot);
        let slot = known.unwrap_or_else(|| {
            aggregate.slot = self.new_slot(Origin::Aggregate, depth);
            aggregates.push_mut(aggregate).slot
        });
        Limit::AGGREGATES.check(aggregates.len())?;
        self.scopes[depth - 1].aggregates = aggregates;
        Ok(Expr::slot(slot, ty, offset))
    }

    pub(super) fn call_filter(&mut self, call: &ast::Call) -> Result<Option<Expr>> {
        let bind = |filter| self.within(Clause::Filter, |binder| binder.condition(filter, "FILTER"));
        call.filter.as_ref().map(bind).transpose()
    }

    pub(super) fn aggregate_order(&mut self, call: &ast::Call, args: &[Expr]) -> Result<Vec<(Expr, Order)>> {
        let mut order = Vec::new();
        for item in &call.order_by {
            let key = self.expr(&item.expr).and_then(|key| self.typed(key))?;
            require_comparable(&key, true)?;
            let mut is_key = |arg: &Expr| {
                self.same(arg, &key) || (matches!(arg.op, Op::Cast(_)) && self.same(&arg.args[0], &key))
            };
            if call.distinct && !args.iter().any(&mut is_key) {
                let message =
                    "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list";
                return Err(error!(INVALID_COLUMN_REFERENCE, "{message}").at(key.start()));
            }
            order.push((key, Order { descending: item.descending, nulls_first: item.nulls_first }));
        }
        if call.distinct {
            args.iter().try_for_each(|arg| require_comparable(arg, false))?;
        }
        Ok(order)
    }

    fn aggregate_depth(&self, aggregate: &Aggregate) -> Result<usize> {
        let mut depth = 0;
        for input in aggregate.inputs() {
            if let Some(set) = self.find_set(input) {
                return Err(error!(
                    FEATURE_NOT_SUPPORTED,
                    "aggregate function calls cannot contain set-returning function calls"
                )
                .with_hint(LATERAL_HINT)
                .at(set.offset));
            }
            if let Some(call) = self.find_window_call(input) {
                let message = "aggregate function calls cannot contain window function calls";
                return Err(error!(GROUPING_ERROR, "{message}").at(call.offset));
            }
            input.visit(&mut |node| depth = self.slot_info(node).map_or(depth, |info| info.depth.max(depth)));
        }
        let depth = if depth == 0 { self.depth() } else { depth };
        match aggregate.inputs().find_map(|input| self.find_aggregate(input, depth)) {
            Some(inner) => {
                Err(error!(GROUPING_ERROR, "aggregate function calls cannot be nested").at(inner.offset))
            }
            None => Ok(depth),
        }
    }

    /// A reference to an aggregate of the query at `depth`.
    pub(super) fn find_aggregate<'e>(&self, expr: &'e Expr, depth: usize) -> Option<&'e Expr> {
        expr.find(&mut |node| {
            self.slot_info(node).is_some_and(|info| info.origin == Origin::Aggregate && info.depth == depth)
        })
    }

    fn same_aggregate(&mut self, a: &Aggregate, b: &Aggregate) -> bool {
        a.callee == b.callee
            && a.distinct == b.distinct
            && a.filter.is_some() == b.filter.is_some()
            && a.order.iter().map(|(_, order)| order).eq(b.order.iter().map(|(_, order)| order))
            && a.inputs().zip(b.inputs()).all(|(a, b)| !a.is_volatile() && self.same(a, b))
    }
}
