//! How a function that needs the session is declared, and what its body has to work with.

use std::rc::Rc;

use cohort_types::function::Volatility;
use cohort_types::{Array, Type, Value};
use cohort_wire::Result;

use super::{Callee, Routine};
use crate::catalog::Oid;
use crate::session::Session;

type Plain = fn(&Session, &[Value]) -> Result<Value>;

type Typed = fn(&Session, &[Value], &Callee) -> Result<Value>;

#[derive(Clone, Copy, Debug)]
pub enum Body {
    Plain(Plain),
    /// It needs the types of its call.
    Typed(Typed),
}

#[derive(Clone, Copy, Debug)]
pub struct SessionFunction {
    pub names: &'static [&'static str],
    pub args: &'static [Type],
    pub result: Type,
    pub strict: bool,
    /// The body returns an array, whose elements are the rows.
    pub returns_set: bool,
    /// The named columns of its rows. With several, the body gives each row as an array.
    pub columns: &'static [(&'static str, Type)],
    pub volatility: Volatility,
    pub body: Body,
}

pub(super) const fn stable(
    names: &'static [&'static str],
    args: &'static [Type],
    result: Type,
    body: Plain,
) -> SessionFunction {
    SessionFunction {
        names,
        args,
        result,
        strict: true,
        returns_set: false,
        columns: &[],
        volatility: Volatility::Stable,
        body: Body::Plain(body),
    }
}

pub(super) const fn typed(
    names: &'static [&'static str],
    args: &'static [Type],
    result: Type,
    body: Typed,
) -> SessionFunction {
    SessionFunction { body: Body::Typed(body), ..stable(names, args, result, |_, _| Ok(Value::Null)) }
}

pub(super) const fn records(
    columns: &'static [(&'static str, Type)],
    function: SessionFunction,
) -> SessionFunction {
    SessionFunction { columns, ..set_of(function) }
}

pub(super) const fn volatile(
    names: &'static [&'static str],
    args: &'static [Type],
    result: Type,
    body: Plain,
) -> SessionFunction {
    SessionFunction { volatility: Volatility::Volatile, ..stable(names, args, result, body) }
}

pub(super) const fn lenient(function: SessionFunction) -> SessionFunction {
    SessionFunction { strict: false, ..function }
}

pub(super) const fn set_of(function: SessionFunction) -> SessionFunction {
    SessionFunction { returns_set: true, ..function }
}

impl SessionFunction {
    pub fn callee(&'static self, args: Vec<Type>) -> Rc<Callee> {
        Rc::new(Callee { routine: Routine::Session(self), args, result: self.result })
    }

    pub fn is(&'static self, callee: &Callee) -> bool {
        callee.routine == Routine::Session(self)
    }
}

pub(super) fn oid(value: &Value) -> Oid {
    value.as_int() as Oid
}

/// What a function with several [columns](SessionFunction::columns) returns.
pub(super) fn rows(rows: impl Iterator<Item = Vec<Value>>) -> Value {
    Array::new(rows.map(|row| Array::new(row).into()).collect()).into()
}
