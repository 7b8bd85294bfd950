//! The text, protocol and stored forms of a `numeric`.

use std::fmt;
use std::iter::repeat_n;

use cohort_wire::{Result, error};
use num_bigint::BigInt;

use super::{Decimal, Integer, MAX_SCALE, MAX_WHOLE_DIGITS, Numeric, Repr, Rounding, overflow};
use crate::binary::Input;
use crate::string::trim_space;
use crate::text::literal::{digit_values, invalid_syntax, is_digit_run, split_radix, split_sign};
use crate::{Type, varint};

/// The sign field of the protocol's form.
const POSITIVE: u16 = 0;
const NEGATIVE: u16 = 0x4000;
const NAN: u16 = 0xC000;
const INFINITY: u16 = 0xD000;
const NEGATIVE_INFINITY: u16 = 0xF000;

/// In the stored form, the codes below this stand for NaN and the infinities.
const FIRST_SCALE_CODE: usize = 3;

impl Numeric {
    pub fn parse(text: &str) -> Result<Self> {
        let invalid = || invalid_syntax(Type::NUMERIC, text);
        let (negative, body) = split_sign(trim_space(text));
        let decimal = match split_radix(body) {
            (10, _) if trim_space(text).eq_ignore_ascii_case("nan") => return Ok(Self::NAN),
            (10, _) if body.eq_ignore_ascii_case("inf") || body.eq_ignore_ascii_case("infinity") => {
                return Ok(Self(Repr::Infinity { negative }));
            }
            (10, _) => parse_decimal(body).ok_or_else(invalid)??,
            (radix, digits) if !is_digit_run(digits, radix) => return Err(invalid()),
            (_, digits) if digits.trim_start_matches('0').len() > 8 * MAX_WHOLE_DIGITS as usize => {
                return Err(overflow());
            }
            (radix, digits) => {
                Decimal { unscaled: Integer::from_digits(digit_values(digits), radix), scale: 0 }
            }
        };
        Self::finish(if negative { decimal.negated() } else { decimal })
    }

    pub(crate) fn write_text(&self, out: &mut Vec<u8>) {
        if self.signum() < 0 {
            out.push(b'-');
        }
        let Some(Decimal { unscaled, scale }) = self.finite() else {
            return out.extend_from_slice(if self.is_nan() { b"NaN" } else { b"Infinity" });
        };
        unscaled.with_digits(|digits| {
            let (whole, fraction) = digits.as_bytes().split_at(digits.len().saturating_sub(scale as usize));
            out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
            if scale > 0 {
                out.push(b'.');
                out.extend(repeat_n(b'0', scale as usize - fraction.len()));
                out.extend_from_slice(fraction);
            }
        });
    }

    /// Lends out `d` and `n` such that the magnitude is `0.d * 10^n` and `d` does not end in a zero.
    /// Zero, NaN and the infinities have no digits.
    pub(crate) fn with_significand<T>(&self, consume: impl FnOnce(&[u8], i32) -> T) -> T {
        match self.finite() {
            Some(Decimal { unscaled, scale }) if self.signum() != 0 => unscaled.with_digits(|digits| {
                consume(digits.trim_end_matches('0').as_bytes(), digits.len() as i32 - scale)
            }),
            _ => consume(&[], 0),
        }
    }

    /// The protocol's form: digit count, weight, sign and scale, then the digits in base 10,000.
    pub(crate) fn write_binary(&self, out: &mut Vec<u8>) {
        let sign = match self.0 {
            Repr::NaN => NAN,
            Repr::Infinity { negative: false } => INFINITY,
            Repr::Infinity { negative: true } => NEGATIVE_INFINITY,
            _ if self.signum() < 0 => NEGATIVE,
            _ => POSITIVE,
        };
        self.with_significand(|digits, magnitude| {
            let weight = if digits.is_empty() { 0 } else { (magnitude - 1).div_euclid(4) };
            let lead = if digits.is_empty() { 0 } else { (4 * (weight + 1) - magnitude) as usize };
            let groups = (lead + digits.len()).div_ceil(4);
            let digit =
                |at: usize| digits.get(at.wrapping_sub(lead)).map_or(0, |digit| u16::from(digit - b'0'));
            let group = |index: usize| (4 * index..4 * index + 4).fold(0, |group, at| group * 10 + digit(at));
            let header = [groups as u16, weight as u16, sign, self.scale() as u16];
            out.extend(header.into_iter().chain((0..groups).map(group)).flat_map(u16::to_be_bytes));
        });
    }

    pub(crate) fn read_binary(input: &mut Input) -> Result<Self> {
        let invalid =
            |what| error!(INVALID_BINARY_REPRESENTATION, "invalid {what} in external \"numeric\" value");
        let mut field = || input.chunk().map(u16::from_be_bytes);
        let (count, weight, sign, scale) = (field()?, field()? as i16, field()?, i32::from(field()?));
        let groups =
            input.take(2 * usize::from(count))?.as_chunks().0.iter().map(|&pair| u16::from_be_bytes(pair));
        match sign {
            NAN => return Ok(Self::NAN),
            INFINITY | NEGATIVE_INFINITY => return Ok(Self(Repr::Infinity { negative: sign != INFINITY })),
            POSITIVE | NEGATIVE => {}
            _ => return Err(invalid("sign")),
        }
        if scale > MAX_SCALE {
            return Err(invalid("scale"));
        }
        if groups.clone().any(|group| group > 9999) {
            return Err(invalid("digit"));
        }
        let digits = groups.flat_map(|group| [(group / 100) as u8, (group % 100) as u8]);
        let unscaled = Integer::from_digits(digits, 100);
        let exact = Decimal { unscaled, scale: 4 * (i32::from(count) - 1 - i32::from(weight)) };
        let decimal = exact.rescaled(scale, Rounding::TowardZero);
        Self::finish(if sign == NEGATIVE { decimal.negated() } else { decimal })
    }

    /// The stored form, which [`crate::row`] specifies.
    pub(crate) fn write_stored(&self, out: &mut Vec<u8>) {
        let Some(Decimal { unscaled, scale }) = self.finite() else {
            return out.push(if self.is_nan() { 0 } else { 1 + u8::from(self.signum() < 0) });
        };
        varint::write(out, scale as usize + FIRST_SCALE_CODE);
        match unscaled {
            Integer::Small(small) => {
                let bits = 1 + i128::BITS - (small ^ (small >> 127)).leading_zeros();
                // Copying all sixteen bytes is two stores, where a copy of some is a call.
                let end = out.len() + bits.div_ceil(8) as usize;
                out.extend_from_slice(&small.to_le_bytes());
                out.truncate(end);
            }
            Integer::Big(big) => out.extend(big.to_signed_bytes_le()),
        }
    }

    /// Takes the place of the number, if the bytes are a stored form.
    #[inline]
    pub(crate) fn set_stored(&mut self, bytes: &[u8]) -> Option<()> {
        let (code, bytes) = varint::read(bytes)?;
        match (code.wrapping_sub(FIRST_SCALE_CODE), bytes) {
            (scale, [rest @ .., top]) if scale <= MAX_SCALE as usize && bytes.len() <= size_of::<i64>() => {
                let unscaled =
                    rest.iter().rfold(i64::from(*top as i8), |number, &byte| number << 8 | i64::from(byte));
                self.set_short(unscaled, scale as u16);
            }
            _ => *self = Self::read_unusual(code, bytes)?,
        }
        Some(())
    }

    fn read_unusual(code: usize, bytes: &[u8]) -> Option<Self> {
        let Some(scale) = code.checked_sub(FIRST_SCALE_CODE) else {
            return Some(if code == 0 { Self::NAN } else { Self(Repr::Infinity { negative: code == 2 }) });
        };
        let scale = i32::try_from(scale).ok().filter(|&scale| scale <= MAX_SCALE && !bytes.is_empty())?;
        Self::finish(Decimal { unscaled: BigInt::from_signed_bytes_le(bytes).into(), scale }).ok()
    }
}

/// Reads `12_345.67e-8`. `None` is bad syntax. The size is checked before any long arithmetic.
fn parse_decimal(text: &str) -> Option<Result<Decimal>> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let (negative, exponent) = split_sign(exponent);
    let optional = |digits: &str| digits.is_empty() || is_digit_run(digits, 10);
    if !(optional(whole) && optional(fraction) && is_digit_run(exponent, 10))
        || whole.len() + fraction.len() == 0
    {
        return None;
    }
    let exponent =
        digit_values(exponent).fold(0, |sum: i64, digit| (sum * 10 + i64::from(digit)).min(1 << 40));
    let scale = digit_values(fraction).count() as i64 + if negative { exponent } else { -exponent };
    let digits = digit_values(whole).chain(digit_values(fraction)).skip_while(|&digit| digit == 0);
    let count = digits.clone().count() as i64;
    if scale > MAX_SCALE.into()
        || exponent > (i32::MAX / 2).into()
        || count > 0 && count - scale > MAX_WHOLE_DIGITS.into()
    {
        return Some(Err(overflow()));
    }
    let scale = if count == 0 { scale.max(0) } else { scale };
    Some(Ok(Decimal { unscaled: Integer::from_digits(digits, 10), scale: scale as i32 }))
}

impl fmt::Display for Numeric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        self.write_text(&mut text);
        f.write_str(&String::from_utf8_lossy(&text))
    }
}
