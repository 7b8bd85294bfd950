//! Evaluates expressions.
//!
//! Most operands are slots or constants. Those are looked at where they are, not copied, and the
//! comparisons and integer arithmetic over them are done here without a call.

use std::cmp::Ordering;
use std::rc::Rc;

use cohort_types::function::{Arithmetic, Comparison};
use cohort_types::{Array, Record, Type, Value, apply_typmod, compare};
use cohort_wire::{Result, error};

use super::{Executor, check_stack};
use crate::functions::Callee;
use crate::plan::{Expr, Op};
use crate::session::Session;

impl Executor<'_> {
    #[inline]
    pub(super) fn eval(&mut self, expr: &Expr) -> Result<Value> {
        match self.peek(expr) {
            Some(value) => Ok(value.clone()),
            None => self.compute(expr),
        }
    }

    /// The expression's value, if it is already somewhere.
    #[inline]
    pub(super) fn peek<'v>(&'v self, expr: &'v Expr) -> Option<&'v Value> {
        match expr.op {
            Op::Slot(slot) => Some(&self.frame[slot]),
            Op::Const(ref value) => Some(value),
            Op::Once(slot) if self.frame[slot + 1].as_bool() => Some(&self.frame[slot]),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn with_value<T>(&mut self, expr: &Expr, body: impl FnOnce(&Value) -> T) -> Result<T> {
        Ok(match self.peek(expr) {
            Some(value) => body(value),
            None => body(&self.compute(expr)?),
        })
    }

    /// Evaluates the expressions and lends their values to `body`.
    #[inline]
    pub(super) fn with_values<T>(
        &mut self,
        exprs: &[Expr],
        body: impl FnOnce(&[Value]) -> Result<T>,
    ) -> Result<T> {
        if let [expr] = exprs
            && let Some(value) = self.peek(expr)
        {
            return body(std::slice::from_ref(value));
        }
        let base = self.push_values(exprs)?;
        let result = body(&self.stack[base..]);
        self.stack.truncate(base);
        result
    }

    /// Evaluates the expressions onto the stack, and returns where they start.
    #[inline]
    pub(super) fn push_values(&mut self, exprs: &[Expr]) -> Result<usize> {
        let base = self.stack.len();
        for expr in exprs {
            let value = self.eval(expr)?;
            self.stack.push(value);
        }
        Ok(base)
    }

    #[inline]
    pub(super) fn all_hold(&mut self, conditions: &[Expr]) -> Result<bool> {
        for condition in conditions {
            if self.truth(condition)? != Some(true) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The value of a boolean expression.
    #[inline]
    pub(super) fn truth(&mut self, expr: &Expr) -> Result<Option<bool>> {
        match expr.op {
            Op::Compare(comparison) => self.compare(comparison, &expr.args),
            _ => self
                .with_value(expr, |value| if let Value::Bool(truth) = value { Some(*truth) } else { None }),
        }
    }

    #[inline]
    fn with_pair<T>(&mut self, args: &[Expr], body: impl FnOnce(&Value, &Value) -> T) -> Result<T> {
        if let (Some(left), Some(right)) = (self.peek(&args[0]), self.peek(&args[1])) {
            return Ok(body(left, right));
        }
        let left = self.eval(&args[0])?;
        self.with_value(&args[1], |right| body(&left, right))
    }

    #[inline]
    fn compare(&mut self, comparison: Comparison, args: &[Expr]) -> Result<Option<bool>> {
        self.with_pair(args, |left, right| {
            (!left.is_null() && !right.is_null()).then(|| comparison.holds(compare(args[0].ty, left, right)))
        })
    }

    #[inline]
    fn integer(&mut self, arithmetic: Arithmetic, expr: &Expr) -> Result<Value> {
        self.with_pair(&expr.args, |left, right| match (left, right) {
            (Value::Int(left), Value::Int(right)) => {
                arithmetic.integers(expr.ty, *left, *right).map(Value::Int)
            }
            _ => Ok(Value::Null),
        })?
    }

    fn compute(&mut self, expr: &Expr) -> Result<Value> {
        match expr.op {
            Op::Integer(arithmetic) => self.integer(arithmetic, expr),
            Op::Compare(comparison) => Ok(self.compare(comparison, &expr.args)?.into()),
            _ => self.compute_other(expr),
        }
    }

    /// Apart from [`Self::compute`], so that the commonest operations do not pay for its stack frame.
    #[inline(never)]
    fn compute_other(&mut self, expr: &Expr) -> Result<Value> {
        check_stack()?;
        let (session, args) = (self.session, &expr.args[..]);
        match &expr.op {
            Op::Const(value) | Op::Untyped(value, _) => Ok(value.clone()),
            Op::Slot(slot) => Ok(self.frame[*slot].clone()),
            Op::Integer(_) | Op::Compare(_) => self.compute(expr),
            Op::Call(callee) => self.with_values(args, |args| callee.call(session, args)),
            Op::Spread(callee) => self.with_values(args, |args| spread(session, callee, args)),
            Op::Cast(cast) => self.with_value(&args[0], |value| cast.apply(value, session))?,
            Op::Fit(context, typmod) => apply_typmod(self.eval(&args[0])?, expr.ty, *typmod, *context),
            Op::And => Ok(decide(false, args, |arg| self.truth(arg))?.into()),
            Op::Or => Ok(decide(true, args, |arg| self.truth(arg))?.into()),
            Op::Not => Ok(self.truth(&args[0])?.map(|truth| !truth).into()),
            Op::Is(wanted) => Ok((self.truth(&args[0])? == Some(*wanted)).into()),
            Op::IsNull(wanted) => self.with_value(&args[0], |value| is_null(value, *wanted).into()),
            Op::IsAbsent => self.with_value(&args[0], |value| value.is_null().into()),
            Op::Case => self.case(args),
            Op::Coalesce => {
                let mut values = args.iter().map(|arg| self.eval(arg));
                values.find(|value| !matches!(value, Ok(Value::Null))).unwrap_or(Ok(Value::Null))
            }
            Op::Extreme(wanted) => self.with_values(args, |values| Ok(extreme(expr.ty, values, *wanted))),
            Op::Array if args.first().is_some_and(|arg| arg.ty.is_array()) => {
                self.with_values(args, |rows| Array::from_rows(rows).map(Value::from))
            }
            Op::Array => self.with_values(args, |elements| Ok(Array::new(elements.to_vec()).into())),
            Op::Row(row) => self.with_values(args, |fields| {
                let (types, names) = (row.types.clone(), row.names.clone());
                Ok(Value::Record(Rc::new(Record { types, names, values: fields.to_vec() })))
            }),
            Op::Field(at) => self.with_value(&args[0], |value| match value {
                Value::Record(record) => record.values.get(*at).cloned().unwrap_or_default(),
                _ => Value::Null,
            }),
            Op::Element => self.with_values(args, |values| Ok(element(values).unwrap_or_default())),
            Op::Slice(given) => self.with_values(args, |values| Ok(slice(values, given).into())),
            Op::SetElement => self.with_values(args, set_element),
            Op::Let(slot) => {
                self.frame[*slot] = self.eval(&args[0])?;
                self.eval(&args[1])
            }
            Op::Each { slot, all } => {
                let Value::Array(array) = self.eval(&args[0])? else { return Ok(Value::Null) };
                let test = |element: &Value| {
                    self.tick()?;
                    self.frame[*slot] = element.clone();
                    self.truth(&args[1])
                };
                Ok(decide(!all, array.values(), test)?.into())
            }
            Op::In(hashed) => Ok(self.is_in(&args[0], &args[1], *hashed)?.into()),
            Op::RowIn(hashed) => Ok(self.is_row_in(&args[0], &args[1], *hashed)?.into()),
            Op::Subquery { id, result, .. } => self.subquery(*id, *result),
            Op::Once(slot) => {
                self.frame[*slot] = self.eval(&args[0])?;
                self.frame[slot + 1] = Value::Bool(true);
                Ok(self.frame[*slot].clone())
            }
        }
    }

    fn case(&mut self, mut args: &[Expr]) -> Result<Value> {
        while let [condition, result, rest @ ..] = args {
            if self.truth(condition)? == Some(true) {
                return self.eval(result);
            }
            args = rest;
        }
        self.eval(&args[0])
    }
}

/// Three-valued OR if `decisive` is true, or else AND. It stops at the first test that decides.
#[inline]
pub(super) fn decide<T>(
    decisive: bool,
    items: &[T],
    mut test: impl FnMut(&T) -> Result<Option<bool>>,
) -> Result<Option<bool>> {
    let mut result = Some(!decisive);
    for item in items {
        match test(item)? {
            Some(truth) if truth == decisive => return Ok(Some(decisive)),
            Some(_) => {}
            None => result = None,
        }
    }
    Ok(result)
}

fn spread(session: &Session, callee: &Callee, args: &[Value]) -> Result<Value> {
    let Some((Value::Array(array), fixed)) = args.split_last() else { return Ok(Value::Null) };
    let values = [fixed, array.values()].concat();
    let mut types = callee.args.clone();
    types.resize(values.len(), callee.args[fixed.len()]);
    Callee { args: types, ..*callee }.call(session, &values)
}

fn is_null(value: &Value, wanted: bool) -> bool {
    match value {
        Value::Record(record) => record.values.iter().all(|field| field.is_null() == wanted),
        _ => value.is_null() == wanted,
    }
}

fn extreme(ty: Type, values: &[Value], wanted: Ordering) -> Value {
    let known = values.iter().filter(|value| !value.is_null());
    known
        .reduce(|best, value| if compare(ty, value, best) == wanted { value } else { best })
        .cloned()
        .unwrap_or_default()
}

/// The subscripts as numbers, unless one is NULL.
fn subscripts(values: &[Value]) -> Option<Vec<i64>> {
    values.iter().map(|value| (!value.is_null()).then(|| value.as_int())).collect()
}

fn element(values: &[Value]) -> Option<Value> {
    Some(values[0].as_array()?.get(&subscripts(&values[1..])?))
}

fn slice(values: &[Value], given: &[bool]) -> Option<Array> {
    let mut numbers = subscripts(&values[1..])?.into_iter();
    let mut bound = |is_given| if is_given { numbers.next() } else { None };
    let bounds: Vec<_> = given.chunks(2).map(|given| (bound(given[0]), bound(given[1]))).collect();
    Some(values[0].as_array()?.slice(&bounds))
}

fn set_element(values: &[Value]) -> Result<Value> {
    let last = values.len() - 1;
    let subscripts = subscripts(&values[1..last])
        .ok_or_else(|| error!(NULL_VALUE_NOT_ALLOWED, "array subscript in assignment must not be null"))?;
    let mut array = values[0].as_array().cloned().unwrap_or_default();
    array.set(&subscripts, values[last].clone())?;
    Ok(array.into())
}
