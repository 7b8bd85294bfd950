//! Keys: values written so that comparing bytes gives SQL's order.
//!
//! Equal values give equal bytes, and no value's bytes begin another's. So the columns of a key are
//! simply laid end to end, and its first few columns are a prefix of it. Keys are never decoded.
//!
//! NULL is the single byte `00` (nulls first) or `FF` (nulls last). Every other value starts with a
//! byte between those, and has all its bytes inverted in a descending column.
//!
//! | Value | Bytes |
//! |---|---|
//! | bool; any integer, date or time | from -119 to 118, the one byte `80 + n`; otherwise a byte for sign and length, then the low 1 to 8 bytes, big-endian |
//! | float | an integer made of its bits that orders as the float does |
//! | interval | its length in days, then the microseconds left over, as integers |
//! | string | `01`, the bytes, `00`; a bpchar without its trailing blanks |
//! | bytea | `01`, the bytes with each `00` as `00 FF`, then `00 00` |
//! | uuid | `01` and the 16 bytes |
//! | numeric | a class from -Infinity to NaN; unless zero or special, the decimal exponent, the digits in pairs and `00`, all inverted if negative |
//! | jsonb | a byte for the kind of value; then a scalar as a key, or a count and the contents |
//! | inet, cidr | the IP version, the network, the length of its prefix, the address |
//! | record | `01`, the fields as keys, `00` |
//! | array | `01`, the elements as keys, `00`, the shape as integers |
//!
//! So `(5, 1000, 'ab')` is `85  F8 03 E8  01 61 62 00`, whatever the widths of the two integers.

use serde::{Deserialize, Serialize};

use crate::datetime::MICROS_PER_DAY;
use crate::order::{has_sort_key, is_unsigned, shape, significant_bytes, sort_key};
use crate::{Numeric, Type, Value, float};

const NULL_FIRST: u8 = 0x00;
const NULL_LAST: u8 = 0xFF;
const BEGIN: u8 = 0x01;
const END: u8 = 0x00;
/// The range of first bytes that are a whole integer. Longer ones count their length outward from it.
const LOWEST_TINY: u8 = 0x09;
const HIGHEST_TINY: u8 = 0xF6;
const ZERO: u8 = 0x80;

/// How one column of a key sorts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Order {
    pub descending: bool,
    pub nulls_first: bool,
}

impl Order {
    pub const ASC: Self = Self { descending: false, nulls_first: false };
    pub const DESC: Self = Self { descending: true, nulls_first: true };
}

/// Appends one column of a key.
#[inline]
pub fn append(out: &mut Vec<u8>, ty: Type, value: &Value, order: Order) {
    let start = out.len();
    match value {
        Value::Null => return out.push(if order.nulls_first { NULL_FIRST } else { NULL_LAST }),
        Value::Int(number) if !is_unsigned(ty) => integer(out, *number),
        _ => ascending(out, ty, value),
    }
    if order.descending {
        invert(&mut out[start..]);
    }
}

fn ascending(out: &mut Vec<u8>, ty: Type, value: &Value) {
    match value {
        Value::Null => out.push(NULL_LAST),
        Value::Bool(truth) => integer(out, (*truth).into()),
        Value::Int(number) => integer(out, if is_unsigned(ty) { number ^ i64::MIN } else { *number }),
        Value::Float(number) => integer(out, float::rank(*number)),
        Value::Numeric(number) => numeric(out, number),
        Value::Interval(interval) => {
            integer(out, interval.span().div_euclid(MICROS_PER_DAY.into()) as i64);
            integer(out, interval.span().rem_euclid(MICROS_PER_DAY.into()) as i64);
        }
        Value::Text(_) | Value::Bytes(_) if has_sort_key(ty) => out.extend(sort_key(ty, value)),
        Value::Text(_) => {
            out.push(BEGIN);
            out.extend_from_slice(significant_bytes(ty, value));
            out.push(END);
        }
        Value::Bytes(bytes) => {
            out.push(BEGIN);
            for run in bytes.split_inclusive(|&byte| byte == END) {
                out.extend_from_slice(run);
                out.extend(run.ends_with(&[END]).then_some(0xFF));
            }
            out.extend([END, END]);
        }
        Value::Uuid(bytes) => {
            out.push(BEGIN);
            out.extend_from_slice(bytes);
        }
        Value::Array(array) => {
            out.push(BEGIN);
            array.values().iter().for_each(|item| ascending(out, ty.scalar(), item));
            out.push(END);
            shape(array).for_each(|number| integer(out, number.into()));
        }
        Value::Record(record) => {
            out.push(BEGIN);
            record.fields().for_each(|(ty, field)| ascending(out, ty, field));
            out.push(END);
        }
    }
}

#[inline]
fn integer(out: &mut Vec<u8>, number: i64) {
    if let Ok(tiny @ LOWEST_TINY..=HIGHEST_TINY) = u8::try_from(number.saturating_add(ZERO.into())) {
        return out.push(tiny);
    }
    let spare = (number ^ (number >> 63)).leading_zeros() / 8;
    let length = 8 - spare as u8;
    out.push(if number < 0 { LOWEST_TINY - length } else { HIGHEST_TINY + length });
    out.extend_from_slice(&(number << (8 * spare)).to_be_bytes());
    out.truncate(out.len() - spare as usize);
}

fn numeric(out: &mut Vec<u8>, number: &Numeric) {
    let class = if number.is_nan() { 3 } else { number.signum() * if number.is_finite() { 1 } else { 2 } };
    integer(out, class.into());
    if class.abs() != 1 {
        return;
    }
    let start = out.len();
    number.with_significand(|digits, magnitude| {
        integer(out, magnitude.into());
        let pair = |pair: &[u8]| 1 + 10 * (pair[0] - b'0') + pair.get(1).map_or(0, |low| low - b'0');
        out.extend(digits.chunks(2).map(pair).chain([END]));
    });
    if class < 0 {
        invert(&mut out[start..]);
    }
}

fn invert(bytes: &mut [u8]) {
    for byte in bytes {
        *byte = !*byte;
    }
}
