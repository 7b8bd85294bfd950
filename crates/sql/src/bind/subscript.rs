//! Subscripts of arrays, jsonb and names, to read and to assign to.

use cohort_syntax::ast::{self, Ident, Subscript, TargetColumn};
use cohort_types::{CastContext, NO_TYPMOD, Type};
use cohort_wire::{Result, error};

use super::coerce::{REWRITE_HINT, fit};
use super::expr::Shared;
use super::{Binder, Limit};
use crate::catalog::Column;
use crate::functions::Routine;
use crate::plan::{Expr, Op};

const ASSIGN_SLICE: &str = "cohort_array_assign";

impl Binder<'_> {
    pub(super) fn subscripted(&mut self, base: &ast::Expr, subscripts: &[Subscript]) -> Result<Expr> {
        let array = self.expr(base)?;
        let (ty, typmod, offset) = (array.ty, array.typmod, array.offset);
        if ty == Type::JSONB {
            let steps = self.json_steps(subscripts)?;
            return self.json_part(array, steps);
        }
        if let (Type::NAME, [Subscript::Index(index)]) = (ty, subscripts) {
            return self.name_letter(array, index);
        }
        let element = element_type(ty, array.start())?;
        let is_slice = has_slice(subscripts);
        let (mut args, given) = self.bounds(subscripts, offset)?;
        args.insert(0, array);
        let (op, ty) = if is_slice { (Op::Slice(given.into()), ty) } else { (Op::Element, element) };
        Ok(Expr::new(op, args, ty, offset).with_typmod(typmod))
    }

    /// The subscripts that are written. For a slice, also which of the lower and upper bounds they are.
    fn bounds(&mut self, subscripts: &[Subscript], offset: u32) -> Result<(Vec<Expr>, Vec<bool>)> {
        let is_slice = has_slice(subscripts);
        let (mut args, mut given) = (Vec::new(), Vec::new());
        for subscript in subscripts {
            let bounds = match subscript {
                Subscript::Index(index) => {
                    if is_slice {
                        args.push(Expr::constant(1, Type::INT4, offset));
                    }
                    given.push(true);
                    vec![Some(index)]
                }
                Subscript::Slice { lower, upper } => vec![lower.as_ref(), upper.as_ref()],
            };
            for bound in bounds {
                given.push(bound.is_some());
                args.extend(bound.map(|bound| self.subscript(bound)).transpose()?);
            }
        }
        Ok((args, given))
    }

    fn subscript(&mut self, subscript: &ast::Expr) -> Result<Expr> {
        let subscript = self.expr(subscript)?;
        let refusal = |_| error!(DATATYPE_MISMATCH, "array subscript must have type integer");
        self.cast(subscript, Type::INT4, CastContext::Assignment, refusal)
    }

    /// The letters of a name count from zero.
    fn name_letter(&mut self, name: Expr, index: &ast::Expr) -> Result<Expr> {
        let offset = name.offset;
        let (index, one) = (self.subscript(index)?, Expr::constant(1, Type::INT4, offset));
        let place = self.operator("+", vec![index, one.clone()], offset)?;
        let letter = self.builtin("substr", vec![name, place, one], offset)?;
        self.explicit(letter, Type::CHAR, NO_TYPMOD, offset)
    }

    /// Each is a key as text, or a position as an integer.
    fn json_steps(&mut self, subscripts: &[Subscript]) -> Result<Vec<Expr>> {
        Limit::PATH_STEPS.check(subscripts.len())?;
        let step = |subscript: &Subscript| match subscript {
            Subscript::Index(index) => {
                let step = self.expr(index)?;
                let ty = if step.ty.is_integer() { Type::INT4 } else { Type::TEXT };
                self.cast(step, ty, CastContext::Implicit, |from| {
                    error!(DATATYPE_MISMATCH, "subscript type {from} is not supported")
                        .with_hint("jsonb subscript must be coercible to either integer or text.")
                })
            }
            Subscript::Slice { lower, upper } => {
                let error = error!(DATATYPE_MISMATCH, "jsonb subscript does not support slices");
                Err(upper.iter().chain(lower).take(1).fold(error, |error, bound| error.at(bound.offset)))
            }
        };
        subscripts.iter().map(step).collect()
    }

    fn json_path(&mut self, steps: Vec<Expr>, offset: u32) -> Result<Expr> {
        let texts = steps.into_iter().map(|step| self.explicit(step, Type::TEXT, NO_TYPMOD, offset));
        Ok(Expr::new(Op::Array, texts.collect::<Result<_>>()?, Type::TEXT_ARRAY, offset))
    }

    fn json_part(&mut self, json: Expr, steps: Vec<Expr>) -> Result<Expr> {
        let offset = json.offset;
        let path = self.json_path(steps, offset)?;
        self.operator("#>", vec![json, path], offset)
    }

    /// `whole`, which is the value of `column`, with `value` at the target's subscripts.
    pub(super) fn with_part(
        &mut self,
        whole: Expr,
        column: &Column,
        target: &TargetColumn,
        value: Expr,
    ) -> Result<Expr> {
        let Ident { name, offset } = &target.name;
        let is_slice = column.ty.is_array() && has_slice(&target.subscripts);
        let part =
            if is_slice || column.ty == Type::JSONB { column.ty } else { element_type(column.ty, *offset)? };
        let value = self.cast(value, part, CastContext::Assignment, |from| {
            error!(
                DATATYPE_MISMATCH,
                "subscripted assignment to \"{name}\" requires type {part} but expression is of type {from}"
            )
            .with_hint(REWRITE_HINT)
            .at(*offset)
        })?;
        if column.ty == Type::JSONB {
            let steps = self.json_steps(&target.subscripts)?;
            return self.with_json_part(whole, &steps, or_json(value, "null"));
        }
        let (mut args, given) = self.bounds(&target.subscripts, *offset)?;
        let value = fit(value, column.typmod, CastContext::Assignment);
        if is_slice {
            let marks: String = given.iter().map(|&is_given| if is_given { '+' } else { '-' }).collect();
            let bounds = Expr::new(Op::Array, args, Type::INT4_ARRAY, *offset);
            let args = vec![whole, bounds, Expr::constant(marks, Type::TEXT, *offset), value];
            return self.builtin(ASSIGN_SLICE, args, *offset);
        }
        args.insert(0, whole);
        args.push(value);
        Ok(Expr::new(Op::SetElement, args, column.ty, *offset))
    }

    /// Each step assigns to one member of a container that is made if it is missing.
    fn with_json_part(&mut self, json: Expr, steps: &[Expr], value: Expr) -> Result<Expr> {
        let Some((step, rest)) = steps.split_first() else { return Ok(value) };
        let (mut shared, offset) = (Shared::default(), step.offset);
        let json = self.share(or_json(json, if step.ty == Type::INT4 { "[]" } else { "{}" }), &mut shared);
        let step = self.share(step.clone(), &mut shared);
        let inner = self.json_part(json.clone(), vec![step.clone()])?;
        let inner = self.with_json_part(inner, rest, value)?;
        let path = self.json_path(vec![step], offset)?;
        Ok(shared.around(self.builtin("cohort_jsonb_assign", vec![json, path, inner], offset)?))
    }
}

fn has_slice(subscripts: &[Subscript]) -> bool {
    subscripts.iter().any(|subscript| matches!(subscript, Subscript::Slice { .. }))
}

/// Whether the expression is an assignment to an element or a slice of an array.
pub(super) fn assigns_part(expr: &Expr) -> bool {
    match &expr.op {
        Op::Call(callee) => {
            matches!(callee.routine, Routine::Builtin(function) if function.name == ASSIGN_SLICE)
        }
        op => *op == Op::SetElement,
    }
}

fn or_json(value: Expr, default: &str) -> Expr {
    let offset = value.offset;
    Expr::new(Op::Coalesce, vec![value, Expr::constant(default, Type::JSONB, offset)], Type::JSONB, offset)
}

fn element_type(array: Type, offset: u32) -> Result<Type> {
    array.element().ok_or_else(|| {
        error!(DATATYPE_MISMATCH, "cannot subscript type {array} because it does not support subscripting")
            .at(offset)
    })
}
