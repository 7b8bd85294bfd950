//! Moves work out of expressions' inner loops.
//!
//! In `a < 2 * 3 AND b < now() - $1`, the product is folded now. The difference cannot be, since the
//! plan is shared, so it is wrapped in [`Op::Once`]. So is a subquery that reads no outer row.
//!
//! As in PostgreSQL, an operand whose value cannot matter is dropped, and so cannot fail: `a / 0 + NULL`
//! is NULL, and `a / 0 = 1 AND 1 = 0` is false. Hidden literals that decide such a thing are pinned.

use cohort_types::function::Volatility;
use cohort_types::{Type, Value};
use cohort_wire::Result;

use super::{Expr, Op, Planner};
use crate::bind::{Query, Use};
use crate::exec;
use crate::functions::Routine;

/// How often a value can change.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Changes {
    Never,
    /// From one text that shares the plan to the next.
    PerText,
    PerExecution,
    PerRow,
}

/// What is left of an operation once its operands are folded.
enum Operands {
    Kept(Vec<Changes>),
    /// This takes the place of the whole operation.
    Chosen(Expr, Changes),
}

const NULL: Op = Op::Const(Value::Null);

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
        if matches!(self.fold(expr), Changes::PerText | Changes::PerExecution) {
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
            Op::Slot(slot) if self.binder.is_literal(*slot) => return Changes::PerText,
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
        let args = match self.fold_operands(expr) {
            Operands::Kept(args) => args,
            Operands::Chosen(chosen, changes) => {
                *expr = Expr { ty: expr.ty, typmod: expr.typmod, ..chosen };
                return changes;
            }
        };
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
                exec::evaluate_constant(self.binder.session, expr).map_or(Changes::PerText, |value| {
                    (expr.op, expr.args) = (Op::Const(value), Vec::new());
                    Changes::Never
                })
            }
            changes @ (Changes::PerText | Changes::PerExecution) => changes,
            Changes::PerRow => {
                if let Op::In(hashed) | Op::RowIn(hashed) = &mut expr.op
                    && args[1] != Changes::PerRow
                {
                    *hashed = Some(self.hashed_arrays);
                    self.hashed_arrays += 1;
                }
                for (arg, changes) in expr.args.iter_mut().zip(args) {
                    if matches!(changes, Changes::PerText | Changes::PerExecution) {
                        self.evaluate_once(arg);
                    }
                }
                Changes::PerRow
            }
        }
    }

    fn fold_operands(&mut self, expr: &mut Expr) -> Operands {
        match expr.op {
            Op::And | Op::Or => return self.fold_connective(expr),
            Op::Case => return self.fold_case(expr),
            Op::Let(slot) => {
                let value = self.fold_test(&mut expr.args[0]);
                if value != Changes::Never {
                    return Operands::Kept(vec![value, self.fold(&mut expr.args[1])]);
                }
                let mut body = expr.args[1].take();
                body.rewrite(&mut |node| {
                    if node.as_slot() == Some(slot) {
                        node.op = expr.args[0].op.clone();
                    }
                });
                let changes = self.fold(&mut body);
                return Operands::Chosen(body, changes);
            }
            _ => {}
        }
        let mut args: Vec<_> = expr.args.iter_mut().map(|arg| self.fold(arg)).collect();
        if expr.op == Op::Coalesce {
            let first = expr.args.iter().position(|arg| arg.op != NULL).unwrap_or(0);
            let is_last = expr.args[first + 1..].iter().all(|arg| arg.op == NULL);
            if is_last || expr.args[first].as_slot().is_some_and(|slot| self.binder.is_literal(slot)) {
                return Operands::Chosen(expr.args[first].take(), args[first]);
            }
        } else if is_strict(&expr.op) && expr.args.iter().any(|arg| arg.op == NULL) {
            // A constant that fails is kept, to fail the statement.
            let mut operands = expr.args.iter_mut().zip(&mut args);
            if operands.all(|(arg, changes)| match changes {
                Changes::PerText => arg.args.is_empty() || self.reveal(arg, changes),
                _ => arg
                    .find(&mut |node| matches!(node.op, Op::Once(_)) && self.fails(&node.args[0]))
                    .is_none(),
            }) {
                return Operands::Chosen(Expr::null(expr.ty, expr.offset), Changes::Never);
            }
        }
        Operands::Kept(args)
    }

    fn fold_connective(&mut self, expr: &mut Expr) -> Operands {
        let (decisive, mut args) = (Op::Const(Value::Bool(expr.op == Op::Or)), Vec::new());
        for arg in &mut expr.args {
            let changes = self.fold_test(arg);
            if arg.op == decisive && !args.contains(&Changes::PerText) {
                return Operands::Chosen(arg.take(), changes);
            }
            args.push(changes);
        }
        Operands::Kept(args)
    }

    fn fold_case(&mut self, expr: &mut Expr) -> Operands {
        let (mut rest, mut args) = (std::mem::take(&mut expr.args).into_iter(), Vec::new());
        while let Some(mut next) = rest.next() {
            if let Some(mut result) = rest.next() {
                let test = self.fold_test(&mut next);
                if test != Changes::Never {
                    args.extend([test, self.fold(&mut result)]);
                    expr.args.extend([next, result]);
                    continue;
                } else if next.op != Op::Const(Value::Bool(true)) {
                    continue;
                }
                next = result;
            }
            let changes = self.fold(&mut next);
            if args.is_empty() {
                return Operands::Chosen(next, changes);
            }
            args.push(changes);
            expr.args.push(next);
            break;
        }
        Operands::Kept(args)
    }

    /// Folds an operand that decides whether others are evaluated.
    fn fold_test(&mut self, test: &mut Expr) -> Changes {
        let mut changes = self.fold(test);
        if changes == Changes::PerText {
            self.reveal(test, &mut changes);
        }
        changes
    }

    /// Makes a constant of an expression of hidden literals, and pins those. Says whether it could.
    fn reveal(&mut self, expr: &mut Expr, changes: &mut Changes) -> bool {
        let Some((Ok(value), positions)) = self.present_value(expr) else { return false };
        positions.into_iter().for_each(|position| self.binder.literals.pin(Some(position)));
        (expr.op, expr.args, *changes) = (Op::Const(value), Vec::new(), Changes::Never);
        true
    }

    fn fails(&self, expr: &Expr) -> bool {
        matches!(self.present_value(expr), Some((Err(_), _)))
    }

    /// The value in the text being planned, if hidden literals alone decide it, and the positions of those.
    fn present_value(&self, expr: &Expr) -> Option<(Result<Value>, Vec<u32>)> {
        let (mut plain, mut positions, mut is_known) = (expr.clone(), Vec::new(), true);
        plain.rewrite(&mut |node| match node.as_slot().map(|slot| self.binder.hidden_literal(slot)) {
            Some(Some((position, value))) => {
                positions.push(position);
                node.op = Op::Const(value);
            }
            Some(None) => is_known = false,
            None => is_known &= node.op.volatility() == Volatility::Immutable,
        });
        is_known.then(|| (exec::evaluate_constant(self.binder.session, &plain), positions))
    }

    fn evaluate_once(&mut self, expr: &mut Expr) {
        if expr.as_slot().is_none() {
            let (slot, ty) = (self.binder.temporary(), expr.ty);
            self.binder.temporary();
            *expr = expr.take().wrap(Op::Once(slot), ty);
        }
    }
}

/// Whether a NULL operand makes the result NULL.
fn is_strict(op: &Op) -> bool {
    match op {
        Op::Compare(_) | Op::Integer(_) => true,
        Op::Call(callee) => matches!(callee.routine, Routine::Builtin(function) if function.strict),
        _ => false,
    }
}
