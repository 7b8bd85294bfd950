//! Moves work out of expressions' inner loops.
//!
//! In `a < 2 * 3 AND b < now() - $1`, the product is folded now. The difference cannot be, since the
//! plan is shared, so it is wrapped in [`Op::Once`]. So is a subquery that reads no outer row.

use cohort_types::Type;
use cohort_types::function::Volatility;

use super::{Expr, Op, Planner};
use crate::bind::{Query, Use};
use crate::exec;

/// How often a value can change.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Changes {
    Never,
    PerExecution,
    PerRow,
}

impl Planner<'_> {
    pub(super) fn simplify_query(&mut self, query: &mut Query) {
        let runs_once = query.from.is_empty()
            && query.outer.is_empty()
            && query.filter.is_empty()
            && query.limit.is_none();
        query.for_each_expr(&mut |expr, usage| match usage {
            Use::SetCall if matches!(&expr.op, Op::Call(callee) if callee.returns_set()) => {
                expr.args.iter_mut().for_each(|arg| self.simplify(arg));
            }
            _ if (runs_once || usage == Use::ValuesRow) && !expr.has_subquery() => {
                self.fold(expr);
            }
            _ => self.simplify(expr),
        });
        self.pick_constants(query);
    }

    pub(super) fn simplify(&mut self, expr: &mut Expr) {
        if self.fold(expr) == Changes::PerExecution {
            self.evaluate_once(expr);
        }
    }

    fn fold(&mut self, expr: &mut Expr) -> Changes {
        match &mut expr.op {
            Op::Const(_) => return Changes::Never,
            Op::Untyped(text, literal) => {
                self.binder.literals.pin(*literal);
                expr.op = Op::Const(std::mem::take(text));
                return Changes::Never;
            }
            Op::Slot(slot) if self.binder.is_input(*slot) => return Changes::PerExecution,
            Op::Slot(_) => return Changes::PerRow,
            // An index on a varchar serves text, but bpchar compares in a way of its own.
            Op::Cast(cast) if cast.is_identity() && ![cast.from, cast.to].contains(&Type::BPCHAR) => {
                let changes = self.fold(&mut expr.args[0]);
                if matches!(expr.args[0].op, Op::Slot(_) | Op::Const(_)) {
                    *expr = Expr { ty: expr.ty, ..expr.args[0].take() };
                }
                return changes;
            }
            _ => {}
        }
        let args: Vec<_> = expr.args.iter_mut().map(|arg| self.fold(arg)).collect();
        let own = match expr.op.volatility() {
            _ if matches!(expr.op, Op::Let(_) | Op::Each { .. }) => Changes::PerRow,
            Volatility::Immutable => Changes::Never,
            Volatility::Stable => Changes::PerExecution,
            Volatility::Volatile if matches!(expr.op, Op::Subquery { .. }) => Changes::PerExecution,
            Volatility::Volatile => Changes::PerRow,
        };
        match args.iter().copied().fold(own, Changes::max) {
            // An error is left for execution to raise, since a CASE may never get there.
            Changes::Never => {
                exec::evaluate_constant(self.binder.session, expr).map_or(Changes::PerExecution, |value| {
                    (expr.op, expr.args) = (Op::Const(value), Vec::new());
                    Changes::Never
                })
            }
            Changes::PerExecution => Changes::PerExecution,
            Changes::PerRow => {
                if let Op::In(hashed) | Op::RowIn(hashed) = &mut expr.op
                    && args[1] != Changes::PerRow
                {
                    *hashed = Some(self.hashed_arrays);
                    self.hashed_arrays += 1;
                }
                for (arg, changes) in expr.args.iter_mut().zip(args) {
                    if changes == Changes::PerExecution {
                        self.evaluate_once(arg);
                    }
                }
                Changes::PerRow
            }
        }
    }

    fn evaluate_once(&mut self, expr: &mut Expr) {
        if expr.as_slot().is_none() {
            let (slot, ty) = (self.binder.temporary(), expr.ty);
            self.binder.temporary();
            *expr = expr.take().wrap(Op::Once(slot), ty);
        }
    }
}
