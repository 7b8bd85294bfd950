//! Reading the text forms of the simple types: integers, booleans, byte strings and identifiers.

use cohort_wire::{Error, Result, error};

use crate::string::trim_space;
use crate::{Numeric, Type, Value};

#[cold]
pub(crate) fn invalid_syntax(ty: Type, text: &str) -> Error {
    error!(INVALID_TEXT_REPRESENTATION, "invalid input syntax for type {ty}: \"{text}\"")
}

/// Whether there is a minus sign, and what follows any sign.
pub(crate) fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text))
}

/// The radix that a prefix such as `0x` announces, and the digits.
pub(crate) fn split_radix(text: &str) -> (u32, &str) {
    let radix = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => 16,
        [b'0', b'o' | b'O', ..] => 8,
        [b'0', b'b' | b'B', ..] => 2,
        _ => return (10, text),
    };
    (radix, text[2..].strip_prefix('_').unwrap_or(&text[2..]))
}

/// Whether this is one or more digits, with at most single underscores between them.
pub(crate) fn is_digit_run(text: &str, radix: u32) -> bool {
    let is_group =
        |group: &[u8]| !group.is_empty() && group.iter().all(|&byte| char::from(byte).is_digit(radix));
    text.as_bytes().split(|&byte| byte == b'_').all(is_group)
}

pub(crate) fn digit_values(text: &str) -> impl Iterator<Item = u8> + Clone {
    text.bytes().filter_map(hex_value)
}

fn hex_value(byte: u8) -> Option<u8> {
    char::from(byte).to_digit(16).map(|value| value as u8)
}

/// Reads an integer in any of SQL's spellings. One far too large comes out as merely too large.
fn any_integer(text: &str) -> Option<i128> {
    if let Ok(plain) = text.parse::<i64>() {
        return Some(plain.into());
    }
    let (negative, body) = split_sign(trim_space(text));
    let (radix, digits) = split_radix(body);
    let push = |size: i128, digit| (size * i128::from(radix) + i128::from(digit)).min(1 << 100);
    is_digit_run(digits, radix).then(|| digit_values(digits).fold(0, push) * if negative { -1 } else { 1 })
}

/// Reads an int2, int4, int8, oid, xid or xid8. The unsigned ones also take their signed twin's range.
#[inline]
pub(crate) fn integer(ty: Type, text: &str) -> Result<i64> {
    let half = 1 << (8 * ty.length() - 1);
    // Digits that are far too many are reported before whatever follows them.
    let overflow = || {
        let digits = split_sign(trim_space(text)).1.split(|next: char| !next.is_ascii_digit()).next()?;
        any_integer(digits).filter(|size| ty.is_integer() && size / 10 > half / 10)
    };
    let number = any_integer(text).or_else(overflow).ok_or_else(|| invalid_syntax(ty, text))?;
    match number {
        _ if ty.is_integer() && (-half..half).contains(&number) => Ok(number as i64),
        _ if !ty.is_integer() && (-half..2 * half).contains(&number) => Ok((number & (2 * half - 1)) as i64),
        _ => Err(error!(NUMERIC_VALUE_OUT_OF_RANGE, "value \"{text}\" is out of range for type {ty}")),
    }
}

/// Reads a numeric constant of SQL text, sign included, as the first of int4, int8 and numeric that holds it.
pub fn parse_number(text: &str) -> Result<(Type, Value)> {
    Ok(match any_integer(text).and_then(|number| i64::try_from(number).ok()) {
        Some(number) => (if i32::try_from(number).is_ok() { Type::INT4 } else { Type::INT8 }, number.into()),
        None => (Type::NUMERIC, Numeric::parse(text)?.into()),
    })
}

/// Reads `true`, `off`, `y`, `0` and the like.
pub fn parse_bool(text: &str) -> Option<bool> {
    let text = trim_space(text);
    let begins = |word: &str| word.get(..text.len()).is_some_and(|start| start.eq_ignore_ascii_case(text));
    let is_true = ["true", "yes", "on", "1"].into_iter().any(begins);
    let is_false = ["false", "no", "off", "0"].into_iter().any(begins);
    (is_true != is_false).then_some(is_true)
}

/// Reads a `"char"`: its first byte, or `\ooo`.
pub(crate) fn single_byte(text: &str) -> i64 {
    let escaped = text
        .strip_prefix('\\')
        .filter(|digits| digits.len() == 3)
        .and_then(|digits| octal(digits.as_bytes()));
    escaped.or(text.bytes().next()).unwrap_or(0).into()
}

fn octal(digits: &[u8]) -> Option<u8> {
    let [a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] = digits else { return None };
    Some((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'))
}

pub(crate) fn bytea(text: &str) -> Result<Vec<u8>> {
    text.strip_prefix("\\x").map_or_else(|| unescape_bytes(text), unhex)
}

pub(crate) fn unhex(text: &str) -> Result<Vec<u8>> {
    let value = |digit: char| {
        digit
            .to_digit(16)
            .ok_or_else(|| error!(INVALID_PARAMETER_VALUE, "invalid hexadecimal digit: \"{digit}\""))
    };
    let odd = || error!(INVALID_PARAMETER_VALUE, "invalid hexadecimal data: odd number of digits");
    let mut bytes = Vec::with_capacity(text.len() / 2);
    let mut digits = text.chars();
    while let Some(high) = digits.find(|digit| !matches!(digit, ' ' | '\t' | '\n' | '\r')) {
        bytes.push((value(high)? << 4 | value(digits.next().ok_or_else(odd)?)?) as u8);
    }
    Ok(bytes)
}

pub(crate) fn unescape_bytes(text: &str) -> Result<Vec<u8>> {
    let invalid = || error!(INVALID_TEXT_REPRESENTATION, "invalid input syntax for type bytea");
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    loop {
        let (byte, length) = match rest {
            [] => return Ok(bytes),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', digits @ ..] => (octal(digits).ok_or_else(invalid)?, 4),
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// Reads 32 hexadecimal digits, perhaps in braces, with a hyphen allowed after any group of four.
pub(crate) fn uuid(text: &str) -> Option<[u8; 16]> {
    let mut rest = text.strip_prefix('{').map_or(Some(text), |inner| inner.strip_suffix('}'))?.as_bytes();
    let mut bytes = [0; 16];
    for (index, byte) in bytes.iter_mut().enumerate() {
        if index > 0 && index % 2 == 0 {
            rest = rest.strip_prefix(b"-").unwrap_or(rest);
        }
        let (&[high, low], after) = rest.split_first_chunk()?;
        (*byte, rest) = (hex_value(high)? << 4 | hex_value(low)?, after);
    }
    rest.is_empty().then_some(bytes)
}

pub(crate) fn lsn(text: &str) -> Option<i64> {
    let half = |digits: &str| {
        u32::from_str_radix(digits, 16).ok().filter(|_| digits.len() <= 8 && !digits.starts_with('+'))
    };
    let (high, low) = text.split_once('/')?;
    Some(i64::from(half(high)?) << 32 | i64::from(half(low)?))
}

pub(crate) fn tid(text: &str) -> Option<i64> {
    let (page, slot) = trim_space(text).strip_prefix('(')?.strip_suffix(')')?.split_once(',')?;
    Some(
        i64::from(page.trim_start().parse::<u32>().ok()?) << 16
            | i64::from(slot.trim_start().parse::<u16>().ok()?),
    )
}
