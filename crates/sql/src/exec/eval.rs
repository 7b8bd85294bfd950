//! Evaluates expressions.
//!
//! Moving a [`Value`] costs more than most operations on it, so values move as little as they can:
//!
//! - Slots and constants, which most operands are, are looked at where they are.
//! - A computed value is lent from where its function left it.
//! - Conditions and integer arithmetic yield a plain `bool` or `i64`, and never make a `Value`.

#![expect(clippy::inline_always, reason = "these are the inner loops of scans")]

use std::cmp::Ordering;
use std::rc::Rc;

use cohort_types::function::{Arithmetic, BinaryFn, Body, Call, Comparison, Function};
use cohort_types::{Array, Numeric, Record, Type, Value, apply_typmod, compare, equal};
use cohort_wire::{Error, Result, error};

use super::subquery::MIN_HASHED_ELEMENTS;
use super::{Executor, check_stack};
use crate::functions::{Callee, Routine};
use crate::plan::{Expr, Op, Slot};
use crate::session::Session;

impl Executor<'_> {
    #[inline]
    pub(super) fn eval(&mut self, expr: &Expr) -> Result<Value> {
        match self.peek(expr) {
            Some(Value::Int(number)) => Ok(Value::Int(*number)),
            Some(value) => Ok(value.clone()),
            None => self.compute(expr),
        }
    }

    /// Evaluates the expression into a place that is filled again and again.
    #[inline(always)]
    pub(super) fn eval_to(&mut self, expr: &Expr, place: &mut Value) -> Result<()> {
        self.with_value(expr, |value| place.assign(value))
    }

    /// The expression's value, if it is already somewhere.
    #[inline(always)]
    pub(super) fn peek<'v>(&'v self, expr: &'v Expr) -> Option<&'v Value> {
        peek(self.frame, expr)
    }

    #[inline(always)]
    pub(super) fn with_value<T>(&mut self, expr: &Expr, body: impl FnOnce(&Value) -> T) -> Result<T> {
        let computed;
        Ok(body(if let Some(value) = self.peek(expr) {
            value
        } else {
            computed = self.compute(expr);
            lend(&computed)?
        }))
    }

    /// Evaluates the expressions and lends their values to `body`.
    #[inline]
    pub(super) fn with_values<T>(
        &mut self,
        exprs: &[Expr],
        body: impl FnOnce(&[Value]) -> Result<T>,
    ) -> Result<T> {
        if let [expr] = exprs {
            let computed;
            return body(std::slice::from_ref(if let Some(value) = self.peek(expr) {
                value
            } else {
                computed = self.compute(expr);
                lend(&computed)?
            }));
        }
        let base = self.push_values(exprs)?;
        let pushed = Pushed { stack: self.stack, base };
        body(&pushed.stack[base..])
    }

    /// Evaluates the expressions onto the stack, and returns where they start.
    #[inline]
    pub(super) fn push_values(&mut self, exprs: &[Expr]) -> Result<usize> {
        let base = self.stack.len();
        for expr in exprs {
            let computed;
            let value = if let Some(value) = peek(self.frame, expr) {
                value
            } else {
                computed = self.compute(expr);
                lend(&computed)?
            };
            match value {
                Value::Int(number) => self.stack.push(Value::Int(*number)),
                Value::Text(_) => self.stack.push_mut(Value::VOID).assign(value),
                Value::Numeric(_) => self.stack.push_mut(Numeric::ZERO.into()).assign(value),
                _ => self.stack.push(value.clone()),
            }
        }
        Ok(base)
    }

    #[inline(always)]
    pub(super) fn all_hold(&mut self, conditions: &[Expr]) -> Result<bool> {
        for condition in conditions {
            if self.truth(condition)? != Some(true) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The value of a boolean expression.
    #[inline(always)]
    pub(super) fn truth(&mut self, expr: &Expr) -> Result<Option<bool>> {
        match expr.op {
            Op::Compare(comparison) => self.compare(comparison, &expr.args),
            Op::Call(_) | Op::Slot(_) => self.truth_of_value(expr),
            _ => self.test(expr),
        }
    }

    #[inline(never)]
    fn truth_of_value(&mut self, expr: &Expr) -> Result<Option<bool>> {
        self.with_value(expr, |value| if let Value::Bool(truth) = value { Some(*truth) } else { None })
    }

    #[inline(never)]
    fn test(&mut self, expr: &Expr) -> Result<Option<bool>> {
        check_stack()?;
        let args = &expr.args[..];
        match &expr.op {
            Op::And => decide(false, args, |arg| self.truth(arg)),
            Op::Or => decide(true, args, |arg| self.truth(arg)),
            Op::Not => Ok(self.truth(&args[0])?.map(|truth| !truth)),
            Op::Is(wanted) => Ok(Some(self.truth(&args[0])? == Some(*wanted))),
            Op::IsNull(wanted) => self.with_value(&args[0], |value| Some(is_null(value, *wanted))),
            Op::IsAbsent => self.with_value(&args[0], |value| Some(value.is_null())),
            Op::Each { slot, all } => self.each(*slot, *all, args),
            Op::In(hashed) => match self.peek_pair(args) {
                Some((value, Value::Array(array))) if array.values().len() < MIN_HASHED_ELEMENTS => {
                    Ok(is_among(args[0].ty, value, array.values()))
                }
                _ => self.is_in(&args[0], &args[1], *hashed),
            },
            Op::RowIn(hashed) => self.is_row_in(&args[0], &args[1], *hashed),
            _ => self.truth_of_value(expr),
        }
    }

    #[inline(never)]
    fn each(&mut self, slot: Slot, all: bool, args: &[Expr]) -> Result<Option<bool>> {
        let Value::Array(array) = self.eval(&args[0])? else { return Ok(None) };
        decide(!all, array.values(), |element| {
            self.tick()?;
            self.frame[slot].assign(element);
            self.truth(&args[1])
        })
    }

    #[inline(always)]
    fn peek_pair<'v>(&'v self, args: &'v [Expr]) -> Option<(&'v Value, &'v Value)> {
        let [left, right] = args else { return None };
        Some((self.peek(left)?, self.peek(right)?))
    }

    /// Evaluating one operand never changes a slot that is the other.
    #[inline]
    fn with_pair<T>(&mut self, args: &[Expr], body: impl FnOnce(&Value, &Value) -> Result<T>) -> Result<T> {
        let (first, second);
        let (mut left, mut right) = (None, None);
        if self.peek(&args[0]).is_none() {
            first = self.compute(&args[0]);
            left = Some(lend(&first)?);
        }
        if self.peek(&args[1]).is_none() {
            second = self.compute(&args[1]);
            right = Some(lend(&second)?);
        }
        let (left, right) = (left.or_else(|| self.peek(&args[0])), right.or_else(|| self.peek(&args[1])));
        body(left.unwrap_or(&Value::Null), right.unwrap_or(&Value::Null))
    }

    #[inline(always)]
    fn compare(&mut self, comparison: Comparison, args: &[Expr]) -> Result<Option<bool>> {
        match self.peek_pair(args) {
            // With no sign bit set, signed and unsigned types order alike.
            Some((Value::Int(left), Value::Int(right))) if left | right >= 0 => {
                Ok(Some(comparison.holds(left.cmp(right))))
            }
            Some((left, right)) => Ok(holds(comparison, &args[0], left, right)),
            None => self.compare_computed(comparison, args),
        }
    }

    #[inline(never)]
    fn compare_computed(&mut self, comparison: Comparison, args: &[Expr]) -> Result<Option<bool>> {
        if args[0].ty.is_integer() && args[1].ty.is_integer() {
            let pair = self.number(&args[0])?.zip(self.number(&args[1])?);
            return Ok(pair.map(|(left, right)| comparison.holds(left.cmp(&right))));
        }
        self.with_pair(args, |left, right| Ok(holds(comparison, &args[0], left, right)))
    }

    /// The value of an integer expression.
    #[inline(always)]
    pub(super) fn number(&mut self, expr: &Expr) -> Result<Option<i64>> {
        match (self.peek(expr), &expr.op) {
            (Some(value), _) => Ok(as_number(value)),
            (_, Op::Integer(arithmetic)) => self.integer(*arithmetic, expr),
            _ => self.other_number(expr),
        }
    }

    fn integer(&mut self, arithmetic: Arithmetic, expr: &Expr) -> Result<Option<i64>> {
        let [left, right] = &expr.args[..] else { return Ok(None) };
        let pair = self.number(left)?.zip(self.number(right)?);
        pair.map(|(left, right)| arithmetic.integers(expr.ty, left, right)).transpose()
    }

    #[inline(never)]
    fn other_number(&mut self, expr: &Expr) -> Result<Option<i64>> {
        if let Op::Case = expr.op {
            let branch = self.branch(&expr.args)?;
            return self.number(branch);
        }
        self.with_value(expr, as_number)
    }

    /// Each case that is at all long has a function of its own, so that this one needs next to no stack frame.
    fn compute(&mut self, expr: &Expr) -> Result<Value> {
        match &expr.op {
            Op::Integer(arithmetic) => Ok(self.integer(*arithmetic, expr)?.into()),
            Op::Call(callee) => match callee.routine {
                Routine::Builtin(&Function { body: Body::Binary(body), .. }) => {
                    self.call_binary(callee, body, &expr.args)
                }
                _ => self.call(callee, &expr.args),
            },
            Op::Case => self.case(&expr.args),
            _ => self.compute_other(expr),
        }
    }

    #[inline(never)]
    fn call_binary(&mut self, callee: &Callee, body: BinaryFn, args: &[Expr]) -> Result<Value> {
        let session = self.session;
        let call = Call { context: session, args: &callee.args, result: callee.result };
        let apply = |left: &Value, right: &Value| {
            session.heed_alarm()?;
            if left.is_null() || right.is_null() { Ok(Value::Null) } else { body(left, right, &call) }
        };
        if let Some((left, right)) = self.peek_pair(args) {
            return apply(left, right);
        }
        check_stack()?;
        self.with_pair(args, apply)
    }

    #[inline(never)]
    fn call(&mut self, callee: &Callee, args: &[Expr]) -> Result<Value> {
        check_stack()?;
        let session = self.session;
        self.with_values(args, |args| {
            session.heed_alarm()?;
            callee.call(session, args)
        })
    }

    #[inline(never)]
    fn compute_other(&mut self, expr: &Expr) -> Result<Value> {
        check_stack()?;
        let (session, args) = (self.session, &expr.args[..]);
        match &expr.op {
            Op::Const(value) | Op::Untyped(value, _) => Ok(value.clone()),
            Op::Slot(slot) => Ok(self.frame[*slot].clone()),
            Op::Integer(_) | Op::Call(_) | Op::Case => self.compute(expr),
            Op::Compare(_)
            | Op::And
            | Op::Or
            | Op::Not
            | Op::Is(_)
            | Op::IsNull(_)
            | Op::IsAbsent
            | Op::Each { .. }
            | Op::In(_)
            | Op::RowIn(_) => Ok(self.truth(expr)?.into()),
            Op::Spread(callee) => self.with_values(args, |args| spread(session, callee, args)),
            Op::Cast(cast) => self.with_values(args, |values| {
                session.heed_alarm()?;
                cast.apply(&values[0], session)
            }),
            Op::Fit(context, typmod) => apply_typmod(self.eval(&args[0])?, expr.ty, *typmod, *context),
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
            Op::Subquery { id, result, .. } => self.subquery(*id, *result),
            Op::Once(slot) => {
                self.frame[*slot] = self.eval(&args[0])?;
                self.frame[slot + 1] = Value::Bool(true);
                Ok(self.frame[*slot].clone())
            }
        }
    }

    #[inline(never)]
    fn case(&mut self, args: &[Expr]) -> Result<Value> {
        let branch = self.branch(args)?;
        self.eval(branch)
    }

    /// The result that a CASE chooses.
    #[inline(always)]
    fn branch<'e>(&mut self, mut args: &'e [Expr]) -> Result<&'e Expr> {
        check_stack()?;
        while let [condition, result, rest @ ..] = args {
            if self.truth(condition)? == Some(true) {
                return Ok(result);
            }
            args = rest;
        }
        Ok(&args[0])
    }
}

/// Takes values off the stack when it is dropped, so that a result need not be held, and moved, meanwhile.
struct Pushed<'s> {
    stack: &'s mut Vec<Value>,
    base: usize,
}

impl Drop for Pushed<'_> {
    #[inline]
    fn drop(&mut self) {
        self.stack.truncate(self.base);
    }
}

#[inline(always)]
fn peek<'v>(frame: &'v [Value], expr: &'v Expr) -> Option<&'v Value> {
    match expr.op {
        Op::Slot(slot) => Some(&frame[slot]),
        Op::Const(ref value) => Some(value),
        Op::Once(slot) if frame[slot + 1].as_bool() => Some(&frame[slot]),
        _ => None,
    }
}

/// Like `?`, but leaves the value where it is.
#[inline(always)]
fn lend(result: &Result<Value>) -> Result<&Value> {
    result.as_ref().map_err(Error::clone)
}

#[inline]
fn as_number(value: &Value) -> Option<i64> {
    if let Value::Int(number) = value { Some(*number) } else { None }
}

/// `operand` tells the type.
fn holds(comparison: Comparison, operand: &Expr, left: &Value, right: &Value) -> Option<bool> {
    (!left.is_null() && !right.is_null()).then(|| match comparison {
        Comparison::Eq | Comparison::Ne => equal(operand.ty, left, right) == (comparison == Comparison::Eq),
        _ => comparison.holds(compare(operand.ty, left, right)),
    })
}

/// `value IN (elements)`
#[inline]
pub(super) fn is_among(ty: Type, value: &Value, elements: &[Value]) -> Option<bool> {
    if value.is_null() {
        return elements.is_empty().then_some(false);
    }
    let test = |element: &Value| Ok((!element.is_null()).then(|| equal(ty, value, element)));
    decide(true, elements, test).unwrap_or_default()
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
