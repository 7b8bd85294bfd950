//! Floats: their text form, their order, and the errors that stand in for IEEE's special results.

use std::io::Write;
use std::iter::repeat_n;

use cohort_wire::{Error, Result, error};

use crate::Type;
use crate::string::trim_space;
use crate::text::literal::{invalid_syntax, split_sign};
use crate::text::write_padded;

/// How many decimal digits always survive a trip through the type.
pub(crate) fn sure_digits(ty: Type) -> i32 {
    (if ty == Type::FLOAT4 { f32::DIGITS } else { f64::DIGITS }) as i32
}

/// An integer that orders as SQL orders floats: -0 equals 0, and every NaN is the one greatest value.
#[inline]
pub(crate) fn rank(float: f64) -> i64 {
    if float.is_nan() {
        return i64::MAX;
    }
    let size = float.abs().to_bits() as i64;
    if float < 0.0 { -size } else { size }
}

pub(crate) fn parse(ty: Type, text: &str) -> Result<f64> {
    let trimmed = trim_space(text);
    let parsed = if ty == Type::FLOAT4 { trimmed.parse::<f32>().map(f64::from) } else { trimmed.parse() };
    let float = parsed.map_err(|_| invalid_syntax(ty, text))?;
    let mut mantissa = trimmed.bytes().take_while(|byte| !matches!(byte, b'e' | b'E'));
    if (float == 0.0 || float.is_infinite()) && mantissa.any(|byte| matches!(byte, b'1'..=b'9')) {
        return Err(error!(NUMERIC_VALUE_OUT_OF_RANGE, "\"{trimmed}\" is out of range for type {ty}"));
    }
    Ok(float)
}

pub(crate) fn write(out: &mut Vec<u8>, ty: Type, float: f64, extra_digits: i32) {
    if float.is_nan() {
        return out.extend_from_slice(b"NaN");
    }
    if float.is_sign_negative() {
        out.push(b'-');
    }
    let (size, sure) = (float.abs(), sure_digits(ty));
    if size.is_infinite() {
        out.extend_from_slice(b"Infinity");
    } else if extra_digits <= 0 {
        let digits = (sure + extra_digits).max(1);
        lay_out(out, &format!("{size:.*e}", digits as usize - 1), digits);
    } else if size
        >= 2_f64.powi(if ty == Type::FLOAT4 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS } as i32)
    {
        write_large(out, ty, size);
    } else if ty == Type::FLOAT4 {
        lay_out(out, ryu::Buffer::new().format_finite(size as f32), sure);
    } else {
        lay_out(out, ryu::Buffer::new().format_finite(size), sure);
    }
}

/// Among floats more than 1 apart, the shortest decimal that reads back may lie exactly halfway to a
/// neighbour, as 1e23 does. PostgreSQL never prints such a one, and takes more digits instead.
fn write_large(out: &mut Vec<u8>, ty: Type, size: f64) {
    let (below, above) = if ty == Type::FLOAT4 {
        ((size as f32).next_down().into(), (size as f32).next_up().into())
    } else {
        (size.next_down(), size.next_up())
    };
    let reads_back = |text: &str| parse(ty, text).is_ok_and(|float| float.to_bits() == size.to_bits());
    let is_halfway = |text: &str| {
        let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
        let exponent = exponent.parse::<u32>().unwrap_or(0) + 1;
        let digits = mantissa.replace('.', "");
        let power = 10_u128.checked_pow(exponent.saturating_sub(digits.len() as u32));
        let exact =
            power.zip(digits.parse::<u128>().ok()).and_then(|(power, digits)| power.checked_mul(digits));
        [below, above].iter().any(|&other| exact == Some((size as u128).midpoint(other as u128)))
    };
    let mut text = Vec::new();
    for places in 0..=f64::DIGITS as usize + 1 {
        text.clear();
        let _ = write!(text, "{size:.places$e}");
        if str::from_utf8(&text).is_ok_and(|text| reads_back(text) && !is_halfway(text)) {
            break;
        }
    }
    lay_out(out, &String::from_utf8_lossy(&text), sure_digits(ty));
}

/// Rewrites Rust's rendering of a float as C's `%g` would, with an exponent from `10^limit` on.
fn lay_out(out: &mut Vec<u8>, rendered: &str, limit: i32) {
    let (mantissa, exponent) = rendered.split_once('e').unwrap_or((rendered, "0"));
    let (negative, exponent) = split_sign(exponent);
    let exponent = exponent.parse::<i32>().unwrap_or(0) * if negative { -1 } else { 1 };
    let point = mantissa.find('.').unwrap_or(mantissa.len());
    let significant = mantissa.trim_end_matches(['0', '.']).bytes().filter(u8::is_ascii_digit);
    let zeros = significant.clone().take_while(|&digit| digit == b'0').count();
    let mut digits = significant.skip(zeros).peekable();
    if digits.peek().is_none() {
        return out.push(b'0');
    }
    let exponent = exponent + point as i32 - zeros as i32 - 1;
    let plain = (-4..limit).contains(&exponent);
    if plain && exponent < 0 {
        out.extend_from_slice(b"0.");
        return out.extend(repeat_n(b'0', (-exponent - 1) as usize).chain(digits));
    }
    out.extend((0..=if plain { exponent } else { 0 }).map(|_| digits.next().unwrap_or(b'0')));
    if digits.peek().is_some() {
        out.push(b'.');
        out.extend(digits);
    }
    if !plain {
        out.extend_from_slice(if exponent < 0 { b"e-" } else { b"e+" });
        write_padded(out, exponent.abs().into(), 2);
    }
}

/// Rounds a result to its type. It may be infinite, or zero, only if the operands account for that.
#[inline]
pub(crate) fn check(ty: Type, result: f64, may_be_infinite: bool, may_be_zero: bool) -> Result<f64> {
    let result = if ty == Type::FLOAT4 { f64::from(result as f32) } else { result };
    if result.is_infinite() && !may_be_infinite {
        Err(out_of_range("overflow"))
    } else if result == 0.0 && !may_be_zero {
        Err(out_of_range("underflow"))
    } else {
        Ok(result)
    }
}

#[cold]
fn out_of_range(direction: &str) -> Error {
    error!(NUMERIC_VALUE_OUT_OF_RANGE, "value out of range: {direction}")
}

pub(crate) fn check_square_root(x: f64) -> Result<()> {
    if x < 0.0 {
        return Err(error!(
            INVALID_ARGUMENT_FOR_POWER_FUNCTION,
            "cannot take square root of a negative number"
        ));
    }
    Ok(())
}

pub(crate) fn check_logarithm(x: f64) -> Result<()> {
    if x <= 0.0 {
        let what = if x == 0.0 { "zero" } else { "a negative number" };
        return Err(error!(INVALID_ARGUMENT_FOR_LOG, "cannot take logarithm of {what}"));
    }
    Ok(())
}

pub(crate) fn check_power(base: f64, exponent: f64, exponent_is_whole: bool) -> Result<()> {
    let problem = if base == 0.0 && exponent < 0.0 {
        "zero raised to a negative power is undefined"
    } else if base < 0.0 && !exponent_is_whole {
        "a negative number raised to a non-integer power yields a complex result"
    } else {
        return Ok(());
    };
    Err(error!(INVALID_ARGUMENT_FOR_POWER_FUNCTION, "{problem}"))
}

/// The nearest integer, the even one in a tie, if it fits 64 bits.
pub(crate) fn to_integer(float: f64) -> Option<i64> {
    let rounded = float.round_ties_even();
    (i64::MIN as f64..-(i64::MIN as f64)).contains(&rounded).then_some(rounded as i64)
}
