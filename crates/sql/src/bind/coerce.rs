//! Casts, both written and implied.

use cohort_types::{Cast, CastContext, NO_TYPMOD, Type, common_type, text};
use cohort_wire::{Error, Result, error};

use super::Binder;
use crate::catalog::Column;
use crate::plan::{Expr, Op};

pub(super) const REWRITE_HINT: &str = "You will need to rewrite or cast the expression.";

impl Binder<'_> {
    /// Casts to `to`. If `context` allows no such cast, `refusal` is given the expression's type.
    pub(super) fn cast(
        &mut self,
        expr: Expr,
        to: Type,
        context: CastContext,
        refusal: impl FnOnce(Type) -> Error,
    ) -> Result<Expr> {
        if expr.ty == to {
            return Ok(expr);
        }
        match Cast::find(expr.ty, to, context) {
            None => Err(refusal(expr.ty).at(expr.start())),
            Some(cast) if expr.ty == Type::UNKNOWN => self.settle(expr, cast),
            Some(cast) => Ok(expr.wrap(Op::Cast(cast), to)),
        }
    }

    /// Applies a cast that resolution has chosen.
    pub(super) fn implicit(&mut self, expr: Expr, to: Type) -> Result<Expr> {
        self.cast(expr, to, CastContext::Implicit, |from| cannot_cast(from, to))
    }

    pub(super) fn explicit(&mut self, expr: Expr, to: Type, typmod: i32, offset: u32) -> Result<Expr> {
        let expr = self.interval_literal(expr, to, typmod)?;
        let expr = self.cast(expr, to, CastContext::Explicit, |from| cannot_cast(from, to).at(offset))?;
        Ok(fit(expr, typmod, CastContext::Explicit).with_typmod(typmod))
    }

    /// Casts a value that is to be stored in `column`. `what` is how an error calls the value.
    pub fn assign(&mut self, expr: Expr, column: &Column, what: &str) -> Result<Expr> {
        let Column { name, ty, .. } = column;
        let expr = self.interval_literal(expr, *ty, column.typmod)?;
        let expr = self.cast(expr, *ty, CastContext::Assignment, |from| {
            error!(DATATYPE_MISMATCH, "column \"{name}\" is of type {ty} but {what} is of type {from}")
                .with_hint(REWRITE_HINT)
        })?;
        Ok(fit(expr, column.typmod, CastContext::Assignment))
    }

    /// An interval's typmod decides how its text is read: `interval '1' day` is not a second.
    fn interval_literal(&mut self, expr: Expr, to: Type, typmod: i32) -> Result<Expr> {
        match &expr.op {
            Op::Untyped(written, position) if to == Type::INTERVAL && typmod != NO_TYPMOD => {
                self.literals.pin(*position);
                let value = text::parse_with_typmod(
                    to,
                    typmod,
                    CastContext::Explicit,
                    written.as_str(),
                    self.session,
                );
                Ok(Expr::constant(value.map_err(|error| error.at(expr.offset))?, to, expr.offset))
            }
            _ => Ok(expr),
        }
    }

    /// Casts the argument of a construct such as `WHERE` or `LIMIT`.
    pub(super) fn argument(&mut self, expr: Expr, to: Type, construct: &str) -> Result<Expr> {
        self.cast(expr, to, CastContext::Assignment, |from| {
            error!(DATATYPE_MISMATCH, "argument of {construct} must be type {to}, not type {from}")
        })
    }

    /// Makes text of an expression that still has no type.
    pub(super) fn typed(&mut self, expr: Expr) -> Result<Expr> {
        if expr.ty == Type::UNKNOWN { self.implicit(expr, Type::TEXT) } else { Ok(expr) }
    }

    /// Casts the alternatives of a construct such as `CASE` to one type. Returns it, with their typmod.
    pub(super) fn unify(&mut self, construct: &str, exprs: &mut [&mut Expr]) -> Result<(Type, i32)> {
        let types: Vec<_> = exprs.iter().map(|expr| expr.ty).collect();
        let ty = common_type(construct, &types).map_err(|error| {
            let first = types.iter().find(|&&ty| ty != Type::UNKNOWN).map(|ty| ty.category());
            let misfit =
                exprs.iter().find(|expr| expr.ty != Type::UNKNOWN && Some(expr.ty.category()) != first);
            misfit.into_iter().fold(error, |error, expr| error.at(expr.start()))
        })?;
        for expr in exprs.iter_mut() {
            **expr = self.cast(expr.take(), ty, CastContext::Implicit, |from| {
                error!(CANNOT_COERCE, "{construct} could not convert type {from} to {ty}")
            })?;
        }
        let typmod = exprs.iter().map(|expr| expr.typmod).reduce(|a, b| if a == b { a } else { NO_TYPMOD });
        Ok((ty, typmod.unwrap_or(NO_TYPMOD)))
    }
}

fn cannot_cast(from: Type, to: Type) -> Error {
    error!(CANNOT_COERCE, "cannot cast type {from} to {to}")
}

pub(super) fn fit(expr: Expr, typmod: i32, context: CastContext) -> Expr {
    if typmod == NO_TYPMOD || typmod == expr.typmod {
        return expr;
    }
    let ty = expr.ty;
    expr.wrap(Op::Fit(context, typmod), ty).with_typmod(typmod)
}

/// Refuses a key that cannot be sorted, or grouped if `sorted` is false.
pub(super) fn require_comparable(key: &Expr, sorted: bool) -> Result<()> {
    let ty = key.ty;
    if ty.is_orderable() || (!sorted && ty.scalar() == Type::XID) {
        return Ok(());
    }
    let error = if sorted {
        error!(UNDEFINED_FUNCTION, "could not identify an ordering operator for type {ty}")
            .with_hint("Use an explicit ordering operator or modify the query.")
    } else {
        error!(UNDEFINED_FUNCTION, "could not identify an equality operator for type {ty}")
    };
    Err(error.at(key.start()))
}
