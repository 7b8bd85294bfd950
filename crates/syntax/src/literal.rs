//! The values of tokens: numbers, strings and their escapes.
//!
//! Each function takes the whole text of a token that the lexer has accepted.

use std::borrow::Cow;
use std::fmt::Write;

use cohort_wire::{Error, Result, error};

use crate::ast::LiteralValue;
use crate::identifier::truncate;
use crate::lexer::{blank_end, continuation, is_space, quoted_end, radix_prefix};

/// Turning a binary, octal or hexadecimal integer into decimal takes quadratic time.
const MAX_RADIX_DIGITS: usize = 4096;

pub fn number(token: &str) -> Result<LiteralValue> {
    let digits = token.replace('_', "");
    let Some(radix) = radix_prefix(digits.as_bytes()) else { return Ok(decimal(digits)) };
    if digits.len() - 2 > MAX_RADIX_DIGITS {
        return Err(error!(
            PROGRAM_LIMIT_EXCEEDED,
            "non-decimal integers can have at most {MAX_RADIX_DIGITS} digits"
        ));
    }
    Ok(decimal(to_decimal(&digits[2..], radix.into())))
}

fn decimal(text: String) -> LiteralValue {
    text.parse().map_or(LiteralValue::Number(text), LiteralValue::Integer)
}

fn to_decimal(digits: &str, radix: u32) -> String {
    const LIMB: u64 = 1_000_000_000;
    let mut limbs = vec![0];
    for digit in digits.chars().filter_map(|c| c.to_digit(radix)) {
        let mut carry = u64::from(digit);
        for limb in &mut limbs {
            carry += *limb * u64::from(radix);
            (*limb, carry) = (carry % LIMB, carry / LIMB);
        }
        limbs.extend((carry > 0).then_some(carry));
    }
    let mut text = limbs.pop().unwrap_or_default().to_string();
    for limb in limbs.iter().rev() {
        let _ = write!(text, "{limb:09}");
    }
    text
}

/// The negative of a number. Other values have none.
pub fn negative(value: &LiteralValue) -> Option<LiteralValue> {
    let flip = |text: &str| decimal(text.strip_prefix('-').map_or_else(|| format!("-{text}"), str::to_owned));
    match value {
        LiteralValue::Integer(n) => {
            Some(n.checked_neg().map_or_else(|| flip(&n.to_string()), LiteralValue::Integer))
        }
        LiteralValue::Number(text) => Some(flip(text)),
        _ => None,
    }
}

/// The contents of a `'...'` in one piece.
pub fn plain_string(token: &str) -> Cow<'_, str> {
    let body = &token[1..token.len() - 1];
    if body.contains('\'') { Cow::Owned(body.replace("''", "'")) } else { Cow::Borrowed(body) }
}

/// The contents of a string in any form. `offset` is the token's, for errors.
pub fn string(token: &str, offset: u32) -> Result<String> {
    match token.as_bytes()[0].to_ascii_lowercase() {
        b'$' => {
            let tag = token[1..].find('$').map_or(0, |length| length + 2);
            Ok(token[tag..token.len() - tag].to_owned())
        }
        b'e' => escape_string(token, offset),
        b'u' => unicode_string(token, offset),
        _ => Ok(pieces(token, 0, false).map(|(_, piece)| plain_string(piece)).collect()),
    }
}

pub fn bits(token: &str) -> String {
    let digits: String = pieces(token, 1, false).map(|(_, piece)| plain_string(piece)).collect();
    token[..1].to_ascii_lowercase() + &digits
}

pub fn unicode_ident(token: &str, offset: u32) -> Result<String> {
    unicode_string(token, offset).map(|name| truncate(&name))
}

/// The quoted pieces of a continued string whose first quote is at `first`, with their positions.
fn pieces(token: &str, first: usize, backslashes: bool) -> impl Iterator<Item = (usize, &str)> {
    let mut next = Some(first);
    std::iter::from_fn(move || {
        let start = next?;
        let end = quoted_end(token.as_bytes(), start, backslashes)?;
        next = continuation(token.as_bytes(), end);
        Some((start, &token[start..end]))
    })
}

/// Reads up to `most` digits from the front of `rest`. Gives their value and their count.
fn take_digits(rest: &mut &[u8], radix: u32, most: usize) -> (u32, usize) {
    let digits = rest.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
    let (value, count) = digits.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1));
    *rest = &rest[count..];
    (value, count)
}

/// Collects bytes and escaped code points, and joins surrogate pairs.
#[derive(Default)]
struct Unescaped {
    bytes: Vec<u8>,
    high_surrogate: Option<u32>,
}

impl Unescaped {
    fn unpaired() -> Error {
        error!(SYNTAX_ERROR, "invalid Unicode surrogate pair")
    }

    fn byte(&mut self, byte: u8) -> Result<()> {
        self.bytes.push(byte);
        self.high_surrogate.map_or(Ok(()), |_| Err(Self::unpaired()))
    }

    fn code_point(&mut self, code: u32) -> Result<()> {
        let code = match (self.high_surrogate.take(), code) {
            (None, 0xD800..0xDC00) => {
                self.high_surrogate = Some(code);
                return Ok(());
            }
            (Some(high), 0xDC00..0xE000) => 0x10000 + ((high & 0x3FF) << 10) + (code & 0x3FF),
            (Some(_), _) | (None, 0xDC00..0xE000) => return Err(Self::unpaired()),
            (None, _) => code,
        };
        let c = char::from_u32(code).filter(|&c| c != '\0');
        let c = c.ok_or_else(|| error!(SYNTAX_ERROR, "invalid Unicode escape value"))?;
        self.bytes.extend(c.encode_utf8(&mut [0; 4]).bytes());
        Ok(())
    }

    fn finish(self) -> Result<String> {
        if self.high_surrogate.is_some() {
            return Err(Self::unpaired());
        }
        match String::from_utf8(self.bytes) {
            Ok(text) if text.contains('\0') => Err(Error::invalid_utf8(&[0])),
            Ok(text) => Ok(text),
            Err(error) => Err(Error::invalid_utf8(&error.as_bytes()[error.utf8_error().valid_up_to()..])),
        }
    }
}

/// `E'...'`
fn escape_string(token: &str, offset: u32) -> Result<String> {
    let mut out = Unescaped::default();
    for (start, piece) in pieces(token, 1, true) {
        let mut rest = &piece.as_bytes()[1..piece.len() - 1];
        while !rest.is_empty() {
            let position = offset + (start + piece.len() - 1 - rest.len()) as u32;
            escape_step(&mut rest, &mut out).map_err(|error| error.at(position))?;
        }
    }
    out.finish()
}

/// Moves one byte or one escape from `rest` to `out`.
fn escape_step(rest: &mut &[u8], out: &mut Unescaped) -> Result<()> {
    let (length, byte) = match **rest {
        [b'\\', letter @ (b'u' | b'U'), ..] => {
            let width = if letter == b'u' { 4 } else { 8 };
            *rest = &rest[2..];
            let (code, count) = take_digits(rest, 16, width);
            if count < width {
                return Err(error!(INVALID_ESCAPE_SEQUENCE, "invalid Unicode escape")
                    .with_hint("Unicode escapes must be \\uXXXX or \\UXXXXXXXX."));
            }
            return out.code_point(code);
        }
        [b'\\', b'0'..=b'7', ..] => {
            *rest = &rest[1..];
            (0, take_digits(rest, 8, 3).0 as u8)
        }
        [b'\\', b'x', digit, ..] if digit.is_ascii_hexdigit() => {
            *rest = &rest[2..];
            (0, take_digits(rest, 16, 2).0 as u8)
        }
        [b'\\', b'b', ..] => (2, 0x08),
        [b'\\', b'f', ..] => (2, 0x0C),
        [b'\\', b'n', ..] => (2, b'\n'),
        [b'\\', b'r', ..] => (2, b'\r'),
        [b'\\', b't', ..] => (2, b'\t'),
        [b'\\', b'v', ..] => (2, 0x0B),
        [b'\\' | b'\'', byte, ..] => (2, byte),
        _ => (1, rest[0]),
    };
    *rest = &rest[length..];
    out.byte(byte)
}

/// `U&'...'` or `U&"..."`, with any `UESCAPE` clause.
fn unicode_string(token: &str, offset: u32) -> Result<String> {
    let (quote, doubled) = if token.as_bytes()[2] == b'"' { ("\"", "\"\"") } else { ("'", "''") };
    let (mut body, mut end) = (String::new(), 0);
    for (start, piece) in pieces(token, 2, false) {
        body += &piece[1..piece.len() - 1].replace(doubled, quote);
        end = start + piece.len();
    }
    let escape = escape_character(token, end, offset)?;
    let mut out = Unescaped::default();
    let mut rest = body.as_bytes();
    while let [first, tail @ ..] = rest {
        let position = offset + (3 + body.len() - rest.len()) as u32;
        rest = tail;
        let step = if *first != escape || take_byte(&mut rest, escape) {
            out.byte(*first)
        } else {
            let width = if take_byte(&mut rest, b'+') { 6 } else { 4 };
            match take_digits(&mut rest, 16, width) {
                (code, count) if count == width => out.code_point(code),
                _ => Err(error!(SYNTAX_ERROR, "invalid Unicode escape")
                    .with_hint("Unicode escapes must be \\XXXX or \\+XXXXXX.")),
            }
        };
        step.map_err(|error| error.at(position))?;
    }
    out.finish()
}

fn take_byte(rest: &mut &[u8], byte: u8) -> bool {
    rest.strip_prefix(&[byte]).map(|tail| *rest = tail).is_some()
}

/// The character that a `UESCAPE` clause after `end` names, or a backslash.
fn escape_character(token: &str, end: usize, offset: u32) -> Result<u8> {
    if end == token.len() {
        return Ok(b'\\');
    }
    let bytes = token.as_bytes();
    let quote = blank_end(bytes, blank_end(bytes, end) + "uescape".len());
    match bytes[quote..] {
        [_, c, _] if !(c.is_ascii_hexdigit() || is_space(c) || b"+'\"".contains(&c)) => Ok(c),
        _ => Err(error!(SYNTAX_ERROR, "invalid Unicode escape character at or near \"{}\"", &token[quote..])
            .at(offset + quote as u32)),
    }
}
