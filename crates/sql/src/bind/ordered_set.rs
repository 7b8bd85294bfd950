//! `percentile_cont`, `percentile_disc` and `mode`: the aggregates that take `WITHIN GROUP`.
//!
//! Each is a plain function of its group's sorted values:
//!
//! ```text
//! percentile_cont(0.5) WITHIN GROUP (ORDER BY x)      percentile_cont(0.5, array_agg(x ORDER BY x))
//! ```

use std::sync::LazyLock;

use cohort_syntax::ast;
use cohort_types::function::{self, Body, Call, Function, ScalarFn};
use cohort_types::{DefaultContext, Type, Value, equal, resolve_operator};
use cohort_wire::{Error, Result, error};

use super::{Aggregate, Binder, window};
use crate::functions::{self, Callee, Routine};
use crate::plan::{Expr, Op};

/// The last argument is declared as one value, and is given all of them.
static FUNCTIONS: LazyLock<Vec<Function>> = LazyLock::new(|| {
    let function =
        |name, args: &[Type], result, body: ScalarFn| Function::new(name, args, result, Body::Scalar(body));
    let array = |ty: Type| ty.array().expect("the type has arrays");
    let (one, several, any) = (Type::FLOAT8, array(Type::FLOAT8), Type::ANYNONARRAY);
    let mut all = vec![function("mode", &[any], any, mode)];
    for (fractions, result) in [(one, any), (several, Type::ANYARRAY)] {
        all.push(function("percentile_disc", &[fractions, any], result, |args, _| {
            percentiles(args, discrete)
        }));
    }
    for ty in [Type::FLOAT8, Type::INTERVAL] {
        for (fractions, result) in [(one, ty), (several, array(ty))] {
            all.push(function("percentile_cont", &[fractions, ty], result, |args, _| {
                percentiles(args, continuous)
            }));
        }
    }
    all
});

pub(super) fn is_known(name: &str) -> bool {
    matches!(name, "mode" | "percentile_cont" | "percentile_disc")
}

impl Binder<'_> {
    pub(super) fn ordered_set(&mut self, call: &ast::Call, mut args: Vec<Expr>, offset: u32) -> Result<Expr> {
        check_form(call).map_err(|error| error.at(offset))?;
        let name = call.name.name.as_str();
        let mut order = self.aggregate_order(call, &[])?;
        let direct = args.len();
        args.extend(order.iter().map(|(key, _)| key.clone()));
        let overloads =
            FUNCTIONS.iter().filter(|function| function.name == name && function.args.len() == direct + 1);
        let (callee, mut args) = self.resolve_among(name, overloads.map(Routine::Builtin), args, offset)?;
        let values = args.split_off(direct);
        order[0].0 = values[0].clone();
        let is_known = values[0].clone().wrap(Op::IsAbsent, Type::BOOL).negated_if(true);
        let filter = Some(Expr::boolean(
            Op::And,
            self.call_filter(call)?.into_iter().chain([is_known]).collect(),
            offset,
        ));
        let (collect, values) =
            self.resolve_among("array_agg", functions::named("array_agg"), values, offset)?;
        let sorted = Aggregate { slot: 0, callee: collect, args: values, distinct: false, order, filter };
        args.push(self.add_aggregate(sorted, offset)?);
        let callee = Callee { args: args.iter().map(|arg| arg.ty).collect(), ..*callee };
        let result = callee.result;
        Ok(Expr::new(Op::Call(callee.into()), args, result, offset))
    }
}

fn check_form(call: &ast::Call) -> Result<()> {
    let name = &call.name;
    Err(if !window::overloads(&name.name).is_empty() {
        Error::unsupported("a hypothetical-set aggregate")
    } else if !is_known(&name.name) {
        error!(WRONG_OBJECT_TYPE, "{name} is not an ordered-set aggregate, so it cannot have WITHIN GROUP")
    } else if !call.within_group {
        error!(WRONG_OBJECT_TYPE, "WITHIN GROUP is required for ordered-set aggregate {name}")
    } else if call.over.is_some() {
        error!(FEATURE_NOT_SUPPORTED, "OVER is not supported for ordered-set aggregate {name}")
    } else {
        return Ok(());
    })
}

/// The first of the commonest values.
#[expect(clippy::unnecessary_wraps, reason = "it is the body of a function")]
fn mode(args: &[Value], call: &Call) -> Result<Value> {
    let runs = args[0].elements().chunk_by(|a, b| equal(call.result, a, b));
    Ok(runs.rev().max_by_key(|run| run.len()).map(|run| run[0].clone()).unwrap_or_default())
}

fn percentiles(args: &[Value], pick: fn(&[Value], f64) -> Result<Value>) -> Result<Value> {
    let one = |fraction: &Value| match *fraction {
        Value::Float(fraction @ 0.0..=1.0) => pick(args[1].elements(), fraction),
        Value::Float(fraction) => {
            Err(error!(NUMERIC_VALUE_OUT_OF_RANGE, "percentile value {fraction} is not between 0 and 1"))
        }
        _ => Ok(Value::Null),
    };
    match args[0].as_array() {
        Some(fractions) => Ok(fractions.try_map(one)?.into()),
        None => one(&args[0]),
    }
}

#[expect(clippy::unnecessary_wraps, reason = "it stands in for `continuous`")]
fn discrete(sorted: &[Value], fraction: f64) -> Result<Value> {
    Ok(sorted[((fraction * sorted.len() as f64).ceil() as usize).saturating_sub(1)].clone())
}

fn continuous(sorted: &[Value], fraction: f64) -> Result<Value> {
    let place = fraction * (sorted.len() - 1) as f64;
    let (low, high, share) = (&sorted[place as usize], &sorted[place.ceil() as usize], place.fract());
    if share == 0.0 {
        return Ok(low.clone());
    }
    if let (Value::Float(low), Value::Float(high)) = (low, high) {
        return Ok((low + share * (high - low)).into());
    }
    let apply = |symbol, interval: Value, other: Value, ty| {
        let args = [Type::INTERVAL, ty];
        let call = Call { context: &DefaultContext, args: &args, result: Type::INTERVAL };
        resolve_operator(symbol, function::named(symbol), &args)?.function.call(&[interval, other], &call)
    };
    let gap = apply("-", high.clone(), low.clone(), Type::INTERVAL)?;
    apply("+", apply("*", gap, share.into(), Type::FLOAT8)?, low.clone(), Type::INTERVAL)
}
