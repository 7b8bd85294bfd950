//! Arithmetic and mathematical functions.

use cohort_wire::{Result, error};

use super::{BinaryFn, Call, Table, Tag};
use crate::float::{self, check_logarithm, check_power, check_square_root};
use crate::numeric::{Rounding, division_by_zero};
use crate::ty::names::{FLOAT4, FLOAT8, INT2, INT4, INT8, NUMERIC, PG_LSN};
use crate::{Cast, Numeric, Type, Value, compare};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

impl Arithmetic {
    /// The operation on integers, with the overflow check of `result`.
    #[inline]
    pub fn integers(self, result: Type, left: i64, right: i64) -> Result<i64> {
        result.check_integer(match self {
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => left.checked_mul(right),
            _ if right == 0 => return Err(division_by_zero()),
            Self::Divide => left.checked_div(right),
            Self::Modulo => Some(left.wrapping_rem(right)),
        })
    }

    #[inline]
    pub(super) fn floats(self, result: Type, left: f64, right: f64) -> Result<f64> {
        let infinite = left.is_infinite() || right.is_infinite();
        match self {
            Self::Add => float::check(result, left + right, infinite, true),
            Self::Subtract => float::check(result, left - right, infinite, true),
            Self::Multiply => float::check(result, left * right, infinite, left == 0.0 || right == 0.0),
            _ if right == 0.0 && !left.is_nan() => Err(division_by_zero()),
            Self::Divide => float::check(result, left / right, infinite, left == 0.0 || infinite),
            Self::Modulo => Ok(left % right),
        }
    }
}

/// An operator's name and meaning, and its bodies for integers, floats and numerics.
macro_rules! operator {
    ($name:literal, $arithmetic:ident, $numeric:ident) => {
        (
            $name,
            Arithmetic::$arithmetic,
            |a, b, call| Ok(Arithmetic::$arithmetic.integers(call.result, a.as_int(), b.as_int())?.into()),
            |a, b, call| Ok(Arithmetic::$arithmetic.floats(call.result, a.as_float(), b.as_float())?.into()),
            |a, b, _| Ok(a.as_numeric().$numeric(b.as_numeric())?.into()),
        )
    };
}

const OPERATORS: [(&str, Arithmetic, BinaryFn, BinaryFn, BinaryFn); 6] = [
    operator!("+", Add, plus),
    operator!("-", Subtract, minus),
    operator!("*", Multiply, times),
    operator!("/", Divide, over),
    operator!("%", Modulo, remainder),
    operator!("mod", Modulo, remainder),
];

/// The last number whose factorial a numeric holds.
const MAX_FACTORIAL: i64 = 32_177;
const INTEGERS: [Type; 3] = [INT2, INT4, INT8];
const FLOATS: [Type; 2] = [FLOAT4, FLOAT8];

pub(super) fn register(t: &mut Table) {
    let wider = |a: Type, b: Type| if a.length() > b.length() { a } else { b };
    for (name, arithmetic, integers, floats, numerics) in OPERATORS {
        let modulo = arithmetic == Arithmetic::Modulo;
        for (a, b) in
            INTEGERS.into_iter().flat_map(|a| INTEGERS.map(|b| (a, b))).filter(|(a, b)| !modulo || a == b)
        {
            t.binary(name, [a, b], wider(a, b), integers).tag = Tag::Integer(arithmetic);
        }
        for (a, b) in FLOATS.into_iter().flat_map(|a| FLOATS.map(|b| (a, b))).filter(|_| !modulo) {
            t.binary(name, [a, b], wider(a, b), floats);
        }
        t.binary(name, [NUMERIC; 2], NUMERIC, numerics);
    }
    for ty in [INT2, INT4, INT8, FLOAT4, FLOAT8, NUMERIC] {
        t.scalar("+", &[ty], ty, |a, _| Ok(a[0].clone()));
        t.scalar("-", &[ty], ty, negate);
        t.scalar("@", &[ty], ty, absolute);
        t.scalar("abs", &[ty], ty, absolute);
    }
    register_integers(t);
    register_floats(t);
    register_numerics(t);

    t.scalar("-", &[PG_LSN, PG_LSN], NUMERIC, lsn_difference);
    t.scalar("pg_wal_lsn_diff", &[PG_LSN, PG_LSN], NUMERIC, lsn_difference);
    t.scalar("+", &[PG_LSN, NUMERIC], PG_LSN, |a, _| lsn_plus(&a[0], a[1].as_numeric()));
    t.scalar("+", &[NUMERIC, PG_LSN], PG_LSN, |a, _| lsn_plus(&a[1], a[0].as_numeric()));
    t.scalar("-", &[PG_LSN, NUMERIC], PG_LSN, |a, _| lsn_plus(&a[0], &a[1].as_numeric().negated()));

    register_buckets(t);
}

fn register_buckets(t: &mut Table) {
    for ty in [FLOAT8, NUMERIC] {
        t.scalar("width_bucket", &[ty, ty, ty, INT4], INT4, width_bucket);
    }
    t.scalar("width_bucket", &[Type::ANYCOMPATIBLE, Type::ANYCOMPATIBLEARRAY], INT4, |a, call| {
        if a[1].elements().iter().any(Value::is_null) {
            return Err(error!(NULL_VALUE_NOT_ALLOWED, "thresholds array must not contain NULLs"));
        }
        Ok((a[1].elements().partition_point(|bound| compare(call.args[0], bound, &a[0]).is_le()) as i64)
            .into())
    });
}

/// Which of so many equal parts of a range a number falls in. Before the range is 0.
fn width_bucket(a: &[Value], call: &Call) -> Result<Value> {
    let exact =
        |value| Ok(Cast { from: call.args[0], to: NUMERIC }.apply(value, call.context)?.as_numeric().clone());
    let numbers = a[..3].iter().map(exact).collect::<Result<Vec<_>>>()?;
    let (number, start, end, count) = (&numbers[0], &numbers[1], &numbers[2], a[3].as_int());
    let problem = match () {
        () if count <= 0 => "count must be greater than zero",
        () if numbers.iter().any(Numeric::is_nan) => "operand, lower bound, and upper bound cannot be NaN",
        () if !start.is_finite() || !end.is_finite() => "lower and upper bounds must be finite",
        () if start == end => "lower bound cannot equal upper bound",
        () if number.cmp(start) == start.cmp(end) => return Ok(0.into()),
        () if number.cmp(end) != start.cmp(end) => return Ok(INT4.check_integer(Some(count + 1))?.into()),
        () => {
            let passed = number.minus(start)?.times(&count.into())?.whole_quotient(&end.minus(start)?)?;
            return Ok((passed.to_integer(INT4)?.unwrap_or(0) as i64 + 1).into());
        }
    };
    Err(error!(INVALID_ARGUMENT_FOR_WIDTH_BUCKET_FUNCTION, "{problem}"))
}

fn register_integers(t: &mut Table) {
    for ty in INTEGERS {
        t.scalar("&", &[ty, ty], ty, |a, _| Ok((a[0].as_int() & a[1].as_int()).into()));
        t.scalar("|", &[ty, ty], ty, |a, _| Ok((a[0].as_int() | a[1].as_int()).into()));
        t.scalar("#", &[ty, ty], ty, |a, _| Ok((a[0].as_int() ^ a[1].as_int()).into()));
        t.scalar("~", &[ty], ty, |a, _| Ok((!a[0].as_int()).into()));
        t.scalar("<<", &[ty, INT4], ty, |a, call| Ok(shift(a, call.result, |bits, count| bits << count)));
        t.scalar(">>", &[ty, INT4], ty, |a, call| Ok(shift(a, call.result, |bits, count| bits >> count)));
    }
    for ty in [INT4, INT8] {
        t.scalar("gcd", &[ty, ty], ty, |a, call| {
            Ok(call.result.check_integer(gcd(a).try_into().ok())?.into())
        });
        t.scalar("lcm", &[ty, ty], ty, |a, call| {
            let product = (i128::from(a[0].as_int()) * i128::from(a[1].as_int())).abs();
            Ok(call.result.check_integer((product / gcd(a).max(1)).try_into().ok())?.into())
        });
    }
}

fn register_floats(t: &mut Table) {
    t.scalar("sinh", &[FLOAT8], FLOAT8, |a, _| Ok(a[0].as_float().sinh().into()));
    t.scalar("cosh", &[FLOAT8], FLOAT8, |a, _| Ok(a[0].as_float().cosh().into()));
    t.scalar("tanh", &[FLOAT8], FLOAT8, |a, _| Ok(a[0].as_float().tanh().into()));
    t.scalar("asinh", &[FLOAT8], FLOAT8, |a, _| Ok(a[0].as_float().asinh().into()));
    t.scalar("cot", &[FLOAT8], FLOAT8, |a, _| Ok(within_domain(a[0].as_float(), |x| 1.0 / x.tan())?.into()));
    t.scalar("acosh", &[FLOAT8], FLOAT8, |a, _| Ok(within_domain(a[0].as_float(), f64::acosh)?.into()));
    t.scalar("atanh", &[FLOAT8], FLOAT8, |a, _| Ok(within_domain(a[0].as_float(), f64::atanh)?.into()));
    macro_rules! unary {
        ($($($name:literal)|+ => $function:expr),* $(,)?) => {$(
            for name in [$($name),+] {
                t.scalar(name, &[FLOAT8], FLOAT8, |a, _| {
                    let function: fn(f64) -> Result<f64> = $function;
                    let x = a[0].as_float();
                    Ok(float::check(FLOAT8, function(x)?, x.is_infinite(), true)?.into())
                });
            }
        )*};
    }
    unary! {
        "ceil" | "ceiling" => |x| Ok(x.ceil()),
        "floor" => |x| Ok(x.floor()),
        "round" => |x| Ok(x.round_ties_even()),
        "trunc" => |x| Ok(x.trunc()),
        "sign" => |x| Ok(f64::from(i8::from(x > 0.0) - i8::from(x < 0.0))),
        "sqrt" | "|/" => |x| check_square_root(x).map(|()| x.sqrt()),
        "cbrt" | "||/" => |x| Ok(x.cbrt()),
        "exp" => |x| float::check(FLOAT8, x.exp(), true, x.is_infinite()),
        "ln" => |x| check_logarithm(x).map(|()| x.ln()),
        "log" | "log10" => |x| check_logarithm(x).map(|()| x.log10()),
        "degrees" => |x| Ok(x / 1_f64.to_radians()),
        "radians" => |x| Ok(x.to_radians()),
        "sin" => |x| within_domain(x, f64::sin),
        "cos" => |x| within_domain(x, f64::cos),
        "tan" => |x| within_domain(x, f64::tan),
        "asin" => |x| within_domain(x, f64::asin),
        "acos" => |x| within_domain(x, f64::acos),
        "atan" => |x| Ok(x.atan()),
        "sind" => |x| within_domain(x, sine_of_degrees),
        "cosd" => |x| within_domain(x, cosine_of_degrees),
        "asind" => |x| within_domain(x, |x| if x.abs().total_cmp(&0.5).is_eq() { 60.0 * x } else { x.asin().to_degrees() }),
        "acosd" => |x| within_domain(x, |x| if x.abs().total_cmp(&0.5).is_eq() { 90.0 - 60.0 * x } else { x.acos().to_degrees() }),
        "atand" => |x| Ok(x.atan().to_degrees()),
    }
    t.scalar("atan2", &[FLOAT8, FLOAT8], FLOAT8, |a, _| Ok(a[0].as_float().atan2(a[1].as_float()).into()));
    t.scalar("tand", &[FLOAT8], FLOAT8, |a, _| {
        Ok(within_domain(a[0].as_float(), |x| sine_of_degrees(x) / cosine_of_degrees(x) + 0.0)?.into())
    });
    t.scalar("cotd", &[FLOAT8], FLOAT8, |a, _| {
        Ok(within_domain(a[0].as_float(), |x| cosine_of_degrees(x) / sine_of_degrees(x) + 0.0)?.into())
    });
    t.scalar("atan2d", &[FLOAT8; 2], FLOAT8, |a, _| {
        Ok(a[0].as_float().atan2(a[1].as_float()).to_degrees().into())
    });
    t.scalar("pi", &[], FLOAT8, |_, _| Ok(std::f64::consts::PI.into()));
    for name in ["^", "power", "pow"] {
        t.scalar(name, &[FLOAT8, FLOAT8], FLOAT8, |a, _| Ok(power(a[0].as_float(), a[1].as_float())?.into()));
        t.scalar(name, &[NUMERIC, NUMERIC], NUMERIC, |a, _| {
            Ok(a[0].as_numeric().power(a[1].as_numeric())?.into())
        });
    }
}

/// Exact at the multiples of 30 degrees where the sine is rational.
#[expect(clippy::float_cmp, reason = "only the exact angle has the exact sine")]
fn sine_of_degrees(angle: f64) -> f64 {
    let turn = angle.abs() % 360.0;
    let acute = (turn % 180.0).min(180.0 - turn % 180.0);
    let size = if acute == 30.0 { 0.5 } else { acute.to_radians().sin() };
    if (angle < 0.0) == (turn > 180.0) { size } else { -size }
}

fn cosine_of_degrees(angle: f64) -> f64 {
    sine_of_degrees(90.0 - angle.abs() % 360.0) + 0.0
}

fn register_numerics(t: &mut Table) {
    t.scalar("factorial", &[INT8], NUMERIC, |a, _| match a[0].as_int() {
        ..0 => Err(error!(NUMERIC_VALUE_OUT_OF_RANGE, "factorial of a negative number is undefined")),
        last @ 0..=MAX_FACTORIAL => {
            Ok((2..=last).try_fold(Numeric::from(1), |product, next| product.times(&next.into()))?.into())
        }
        _ => Err(error!(NUMERIC_VALUE_OUT_OF_RANGE, "value overflows numeric format")),
    });
    for args in [&[NUMERIC][..], &[NUMERIC, INT4]] {
        t.scalar("round", args, NUMERIC, |a, _| round(a, Rounding::Nearest));
        t.scalar("trunc", args, NUMERIC, |a, _| round(a, Rounding::TowardZero));
    }
    t.scalar("floor", &[NUMERIC], NUMERIC, |a, _| round(a, Rounding::Floor));
    for name in ["ceil", "ceiling"] {
        t.scalar(name, &[NUMERIC], NUMERIC, |a, _| round(a, Rounding::Ceiling));
    }
    t.scalar("sign", &[NUMERIC], NUMERIC, |a, _| {
        let number = a[0].as_numeric();
        Ok(if number.is_nan() { Numeric::NAN } else { i64::from(number.signum()).into() }.into())
    });
    t.scalar("div", &[NUMERIC, NUMERIC], NUMERIC, |a, _| {
        Ok(a[0].as_numeric().whole_quotient(a[1].as_numeric())?.into())
    });
    t.scalar("sqrt", &[NUMERIC], NUMERIC, |a, _| Ok(a[0].as_numeric().sqrt()?.into()));
    t.scalar("exp", &[NUMERIC], NUMERIC, |a, _| Ok(a[0].as_numeric().exp()?.into()));
    t.scalar("ln", &[NUMERIC], NUMERIC, |a, _| Ok(a[0].as_numeric().ln()?.into()));
    t.scalar("log", &[NUMERIC, NUMERIC], NUMERIC, |a, _| {
        Ok(a[1].as_numeric().log(a[0].as_numeric())?.into())
    });
    for name in ["log", "log10"] {
        t.scalar(name, &[NUMERIC], NUMERIC, |a, _| Ok(a[0].as_numeric().log(&10.into())?.into()));
    }
    t.scalar("scale", &[NUMERIC], INT4, |a, _| Ok(if_finite(&a[0], Numeric::scale)));
    t.scalar("min_scale", &[NUMERIC], INT4, |a, _| Ok(if_finite(&a[0], Numeric::min_scale)));
    t.scalar("trim_scale", &[NUMERIC], NUMERIC, |a, _| Ok(a[0].as_numeric().trimmed()?.into()));
}

fn negate(a: &[Value], call: &Call) -> Result<Value> {
    Ok(match &a[0] {
        Value::Int(number) => call.result.check_integer(number.checked_neg())?.into(),
        Value::Float(number) => (-number).into(),
        number => number.as_numeric().negated().into(),
    })
}

fn absolute(a: &[Value], call: &Call) -> Result<Value> {
    Ok(match &a[0] {
        Value::Int(number) => call.result.check_integer(number.checked_abs())?.into(),
        Value::Float(number) => number.abs().into(),
        number => number.as_numeric().abs().into(),
    })
}

/// Shifts as the processor does: the count wraps at 32 or 64, and bits that leave the type are lost.
fn shift(a: &[Value], ty: Type, operation: fn(i64, i64) -> i64) -> Value {
    let spare = 64 - 8 * ty.length();
    (operation(a[0].as_int(), a[1].as_int() & if ty == INT8 { 63 } else { 31 }) << spare >> spare).into()
}

fn gcd(args: &[Value]) -> i128 {
    let (mut a, mut b) = (args[0].as_int().unsigned_abs(), args[1].as_int().unsigned_abs());
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a.into()
}

fn within_domain(x: f64, function: fn(f64) -> f64) -> Result<f64> {
    let y = function(x);
    if y.is_nan() && !x.is_nan() {
        Err(error!(NUMERIC_VALUE_OUT_OF_RANGE, "input is out of range"))
    } else {
        Ok(y)
    }
}

fn power(x: f64, y: f64) -> Result<f64> {
    if !x.is_nan() && !y.is_nan() {
        check_power(x, y, y.is_infinite() || y.fract() == 0.0)?;
    }
    let infinite = x.is_infinite() || y.is_infinite();
    float::check(FLOAT8, x.powf(y), infinite, infinite || x == 0.0)
}

fn round(a: &[Value], rounding: Rounding) -> Result<Value> {
    Ok(a[0].as_numeric().round(a.get(1).map_or(0, Value::as_int), rounding)?.into())
}

fn if_finite(number: &Value, property: fn(&Numeric) -> i32) -> Value {
    Some(number.as_numeric()).filter(|number| number.is_finite()).map(property).into()
}

fn lsn_as_numeric(lsn: &Value) -> Numeric {
    Numeric::new((lsn.as_int() as u64).into(), 0)
}

fn lsn_difference(a: &[Value], _: &Call) -> Result<Value> {
    Ok(lsn_as_numeric(&a[0]).minus(&lsn_as_numeric(&a[1]))?.into())
}

fn lsn_plus(lsn: &Value, bytes: &Numeric) -> Result<Value> {
    let sum = lsn_as_numeric(lsn).plus(bytes)?.to_integer(PG_LSN)?.and_then(|sum| u64::try_from(sum).ok());
    Ok(Value::Int(sum.ok_or_else(|| error!(INVALID_PARAMETER_VALUE, "pg_lsn out of range"))? as i64))
}
