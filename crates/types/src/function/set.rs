//! Functions that return a set of rows.

use std::cmp::Ordering;
use std::iter::{empty, successors};

use cohort_wire::{Result, error};

use super::{Call, Rows, Table, array};
use crate::ty::names::{ANYARRAY, ANYELEMENT, BOOL, INT4, INT8, INTERVAL, NUMERIC, TIMESTAMP, TIMESTAMPTZ};
use crate::{Numeric, Type, Value, compare, datetime};

pub(super) fn register(t: &mut Table) {
    for count in [2, 3] {
        for ty in [INT4, INT8] {
            t.set("generate_series", &[ty; 3][..count], ty, |a, _| {
                integers(a[0].as_int(), a[1].as_int(), a.get(2).map_or(1, Value::as_int))
            });
        }
        t.set("generate_series", &[NUMERIC; 3][..count], NUMERIC, numerics);
        t.set("generate_subscripts", &[ANYARRAY, INT4, BOOL][..count], INT4, |a, _| {
            match array::dimension(a) {
                Some(bounds) if a.get(2).is_some_and(Value::as_bool) => {
                    integers(bounds.upper(), bounds.lower.into(), -1)
                }
                Some(bounds) => integers(bounds.lower.into(), bounds.upper(), 1),
                None => Ok(Box::new(empty())),
            }
        });
    }
    for ty in [TIMESTAMP, TIMESTAMPTZ] {
        t.set("generate_series", &[ty, ty, INTERVAL], ty, timestamps).zoned();
    }
    t.set("unnest", &[ANYARRAY], ANYELEMENT, |a, _| Ok(elements(a[0].clone())));
}

pub(super) fn elements(array: Value) -> Rows {
    Box::new((0..array.elements().len()).map(move |index| Ok(array.elements()[index].clone())))
}

/// How a value that is past the end compares to the end.
fn direction(step: i64) -> Result<Ordering> {
    if step == 0 {
        Err(error!(INVALID_PARAMETER_VALUE, "step size cannot equal zero"))
    } else {
        Ok(step.cmp(&0))
    }
}

fn integers(start: i64, end: i64, step: i64) -> Result<Rows> {
    let past = direction(step)?;
    let numbers = successors(Some(start), move |number| number.checked_add(step));
    Ok(Box::new(numbers.take_while(move |number| number.cmp(&end) != past).map(|number| Ok(number.into()))))
}

/// From the first argument to the second.
fn series(ty: Type, a: &[Value], past: Ordering, next: impl Fn(&Value) -> Result<Value> + 'static) -> Rows {
    let stop = a[1].clone();
    let values = successors(Some(Ok(a[0].clone())), move |last| last.as_ref().ok().map(&next));
    Box::new(
        values.take_while(move |value| !value.as_ref().is_ok_and(|value| compare(ty, value, &stop) == past)),
    )
}

fn numerics(a: &[Value], _: &Call) -> Result<Rows> {
    for (number, role) in a.iter().map(Value::as_numeric).zip(["start value", "stop value", "step size"]) {
        if !number.is_finite() {
            let what = if number.is_nan() { "NaN" } else { "infinity" };
            return Err(error!(INVALID_PARAMETER_VALUE, "{role} cannot be {what}"));
        }
    }
    let step = a.get(2).map_or_else(|| Numeric::from(1), |step| step.as_numeric().clone());
    Ok(series(NUMERIC, a, direction(step.signum().into())?, move |last| {
        Ok(last.as_numeric().plus(&step)?.into())
    }))
}

fn timestamps(a: &[Value], call: &Call) -> Result<Rows> {
    let (step, zone) = (a[2].as_interval(), datetime::zone_of(call.result, call.context));
    if !step.is_finite() {
        return Err(error!(INVALID_PARAMETER_VALUE, "step size cannot be infinite"));
    }
    let next = move |last: &Value| Ok(datetime::shift(last.as_int(), step, &zone)?.into());
    Ok(series(call.result, a, direction(step.signum())?, next))
}
