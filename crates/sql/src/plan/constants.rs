//! Picks the constant expressions that an execution evaluates before it reads any row.
//!
//! PostgreSQL folds `1 / 0` while it plans, so `SELECT 1 / 0 FROM t` fails even if `t` is empty. Here
//! literals are hidden from the plan, so the nearest thing is to evaluate such expressions first. They
//! are all [`Op::Once`], and so cost nothing more later.
//!
//! What PostgreSQL might drop unevaluated is left alone: subqueries, and all that follows a test that
//! could be folded, as in `CASE WHEN 1 = 0 THEN 1 / 0 ELSE a END`.

use cohort_types::Value;
use cohort_types::function::Volatility;

use super::{Expr, Op, Planner};
use crate::bind::{Query, Source};

impl Planner<'_> {
    /// The query has been simplified.
    pub(super) fn pick_constants(&mut self, query: &mut Query) {
        if !self.is_outermost {
            return;
        }
        let mut picked = Vec::new();
        query.targets.iter().for_each(|target| self.pick(target, &mut picked));
        for window in &mut query.windows {
            window.exprs().for_each(|expr| self.pick(expr, &mut picked));
        }
        if let Some(grouping) = &mut query.grouping {
            grouping.for_each_input(&mut |expr| self.pick(expr, &mut picked));
            self.pick_until_decided(&grouping.having, 1, &mut picked);
        }
        let mut sources: Vec<_> = query.from.iter().collect();
        while let Some(source) = sources.pop() {
            if let Source::Join(join) = source {
                self.pick_until_decided(&join.on, 1, &mut picked);
                sources.extend([&join.left, &join.right]);
            }
        }
        self.pick_until_decided(&query.filter, 1, &mut picked);
        self.constants = picked;
    }

    fn pick(&self, expr: &Expr, picked: &mut Vec<Expr>) {
        let is_mutable = |node: &Expr| node.op.volatility() != Volatility::Immutable;
        match expr.op {
            Op::Once(_) if expr.args[0].find(&mut { is_mutable }).is_none() => picked.push(expr.clone()),
            Op::Once(_) => {}
            Op::And | Op::Or | Op::Coalesce => self.pick_until_decided(&expr.args, 1, picked),
            Op::Case => self.pick_until_decided(&expr.args, 2, picked),
            Op::Let(_) if self.may_fold(&expr.args[0]) => self.pick(&expr.args[0], picked),
            _ => expr.args.iter().for_each(|arg| self.pick(arg, picked)),
        }
    }

    /// Every `stride`th argument is a test that can make the later ones needless.
    fn pick_until_decided(&self, args: &[Expr], stride: usize, picked: &mut Vec<Expr>) {
        for (at, arg) in args.iter().enumerate() {
            self.pick(arg, picked);
            if at % stride == 0 && self.may_fold(arg) {
                break;
            }
        }
    }

    /// Whether the value might be known without a row.
    fn may_fold(&self, expr: &Expr) -> bool {
        let depends_on_some = |arg: &Expr| {
            arg.op == Op::Const(Value::Null)
                || (!arg.args.is_empty() && !matches!(arg.op, Op::Once(_)) && self.may_fold(arg))
        };
        match expr.op {
            Op::Const(_) | Op::Once(_) => true,
            Op::Slot(slot) => self.binder.is_input(slot),
            Op::And | Op::Or | Op::Coalesce | Op::Case | Op::Let(_) => {
                expr.args.iter().any(|arg| self.may_fold(arg))
            }
            _ => expr.args.iter().any(depends_on_some),
        }
    }
}
