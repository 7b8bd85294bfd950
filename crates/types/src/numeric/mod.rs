//! Exact decimal numbers, with PostgreSQL's rules for the scale of a result.
//!
//! A number is an integer and a scale: 12.50 is (1250, 2). It is held without an allocation while the
//! integer fits 64 bits, computed on without one while it fits 128, and has no limit beyond that but
//! [`MAX_WHOLE_DIGITS`] and [`MAX_SCALE`].

mod codec;
mod decimal;
mod integer;
mod sum;
mod transcendental;

use std::cmp::Ordering;
use std::rc::Rc;

use cohort_wire::{Error, Result, error};

use self::decimal::Decimal;
pub(crate) use self::decimal::Rounding;
use self::integer::{Integer, POWERS_OF_TEN, shifted};
pub(crate) use self::sum::Sum;
use crate::Type;

const MAX_WHOLE_DIGITS: i32 = 131_072;
const MAX_SCALE: i32 = 16_383;
/// An inexact result gets at least this many significant digits, but at most [`MAX_INEXACT_SCALE`] places.
const SIGNIFICANT_DIGITS: i32 = 16;
const MAX_INEXACT_SCALE: i32 = 1000;

/// A `numeric`. It compares by value, with NaN above everything else.
#[derive(Clone, Debug)]
pub struct Numeric(Repr);

#[derive(Clone, Debug)]
enum Repr {
    Short { unscaled: i64, scale: u16 },
    Long(Rc<Decimal>),
    Infinity { negative: bool },
    NaN,
}

impl Numeric {
    pub const ZERO: Self = Self(Repr::Short { unscaled: 0, scale: 0 });
    pub const NAN: Self = Self(Repr::NaN);

    /// `unscaled / 10^scale`
    pub fn new(unscaled: i128, scale: u8) -> Self {
        Self::pack(Decimal::new(unscaled, scale.into()))
    }

    pub(crate) fn infinity(sign: i32) -> Self {
        Self(Repr::Infinity { negative: sign < 0 })
    }

    #[inline]
    pub(crate) fn assign(&mut self, source: &Self) {
        match source.0 {
            Repr::Short { unscaled, scale } => self.set_short(unscaled, scale),
            _ => *self = source.clone(),
        }
    }

    #[inline]
    fn set_short(&mut self, new_unscaled: i64, new_scale: u16) {
        match &mut self.0 {
            Repr::Short { unscaled, scale } => (*unscaled, *scale) = (new_unscaled, new_scale),
            other => *other = Repr::Short { unscaled: new_unscaled, scale: new_scale },
        }
    }

    /// Both unscaled integers at the greater of the scales, and that scale, if all is short.
    #[inline]
    fn aligned(&self, other: &Self) -> Option<(i64, i64, u16)> {
        let (&Repr::Short { unscaled: a, scale: own }, &Repr::Short { unscaled: b, scale }) =
            (&self.0, &other.0)
        else {
            return None;
        };
        let widen = |number: i64, places: u16| i64::try_from(shifted(number.into(), places.into())?).ok();
        Some(match own.cmp(&scale) {
            Ordering::Equal => (a, b, scale),
            Ordering::Less => (widen(a, scale - own)?, b, scale),
            Ordering::Greater => (a, widen(b, own - scale)?, own),
        })
    }

    #[inline]
    fn pack(decimal: Decimal) -> Self {
        if let Integer::Small(small) = decimal.unscaled
            && let Ok(unscaled) = i64::try_from(small)
        {
            return Self(Repr::Short { unscaled, scale: decimal.scale as u16 });
        }
        Self(Repr::Long(Rc::new(decimal)))
    }

    /// Brings a result within the limits, or refuses it.
    #[inline]
    fn finish(mut decimal: Decimal) -> Result<Self> {
        if !(0..=MAX_SCALE).contains(&decimal.scale) {
            decimal = decimal.rounded(decimal.scale.clamp(0, MAX_SCALE));
        }
        // A digit takes more than three bits, which spares most numbers the exact count.
        if matches!(&decimal.unscaled, Integer::Big(big) if big.bits() > 3 * MAX_WHOLE_DIGITS as u64)
            && decimal.magnitude() > MAX_WHOLE_DIGITS
        {
            return Err(overflow());
        }
        Ok(Self::pack(decimal))
    }

    #[inline]
    fn finite(&self) -> Option<Decimal> {
        match &self.0 {
            Repr::Short { unscaled, scale } => Some(Decimal::new((*unscaled).into(), (*scale).into())),
            Repr::Long(decimal) => Some(Decimal::clone(decimal)),
            _ => None,
        }
    }

    /// The unscaled integer and the scale.
    #[inline]
    fn short(&self) -> Option<(i64, i32)> {
        if let Repr::Short { unscaled, scale } = self.0 { Some((unscaled, scale.into())) } else { None }
    }

    pub fn is_nan(&self) -> bool {
        matches!(self.0, Repr::NaN)
    }

    pub fn is_finite(&self) -> bool {
        matches!(self.0, Repr::Short { .. } | Repr::Long(_))
    }

    /// -1, 0 or 1. NaN counts as positive.
    pub fn signum(&self) -> i32 {
        match &self.0 {
            Repr::Short { unscaled, .. } => unscaled.signum() as i32,
            Repr::Long(decimal) => decimal.signum(),
            Repr::Infinity { negative: true } => -1,
            _ => 1,
        }
    }

    /// How many digits are shown after the point.
    pub fn scale(&self) -> i32 {
        match &self.0 {
            Repr::Short { scale, .. } => (*scale).into(),
            Repr::Long(decimal) => decimal.scale,
            _ => 0,
        }
    }

    pub(crate) fn min_scale(&self) -> i32 {
        self.finite().map_or(0, |decimal| decimal.min_scale())
    }

    pub(crate) fn heap_size(&self) -> usize {
        let Repr::Long(decimal) = &self.0 else { return 0 };
        size_of::<Decimal>()
            + if let Integer::Big(big) = &decimal.unscaled { big.bits() as usize / 8 } else { 0 }
    }

    /// The result of an operation on an infinity or NaN, which follows the rules of floats.
    fn special(&self, other: &Self, operation: fn(f64, f64) -> f64) -> Self {
        let stand_in =
            |number: &Self| if number.is_finite() { number.signum().into() } else { number.approximate() };
        Self::from_special(operation(stand_in(self), stand_in(other)))
    }

    /// Converts NaN, an infinity or a small integer.
    fn from_special(float: f64) -> Self {
        match float {
            _ if float.is_nan() => Self::NAN,
            _ if float.is_infinite() => Self::infinity(float.signum() as i32),
            _ => (float as i64).into(),
        }
    }

    fn approximate(&self) -> f64 {
        match self.finite() {
            Some(decimal) => decimal.to_f64(),
            None if self.is_nan() => f64::NAN,
            None => f64::INFINITY * f64::from(self.signum()),
        }
    }

    #[inline]
    pub fn plus(&self, other: &Self) -> Result<Self> {
        if let Some((a, b, scale)) = self.aligned(other)
            && let Some(unscaled) = a.checked_add(b)
        {
            return Ok(Self(Repr::Short { unscaled, scale }));
        }
        self.combine(other, Decimal::plus, |a, b| a + b)
    }

    #[inline]
    pub fn minus(&self, other: &Self) -> Result<Self> {
        if let Some((a, b, scale)) = self.aligned(other)
            && let Some(unscaled) = a.checked_sub(b)
        {
            return Ok(Self(Repr::Short { unscaled, scale }));
        }
        self.combine(other, Decimal::minus, |a, b| a - b)
    }

    #[inline]
    pub fn times(&self, other: &Self) -> Result<Self> {
        if let (Repr::Short { unscaled: a, scale: own }, Repr::Short { unscaled: b, scale }) =
            (&self.0, &other.0)
            && let Some(unscaled) = a.checked_mul(*b)
            && own + scale <= MAX_SCALE as u16
        {
            return Ok(Self(Repr::Short { unscaled, scale: own + scale }));
        }
        self.combine(other, Decimal::times, |a, b| a * b)
    }

    fn combine(
        &self,
        other: &Self,
        finite: fn(&Decimal, &Decimal) -> Decimal,
        special: fn(f64, f64) -> f64,
    ) -> Result<Self> {
        match (self.finite(), other.finite()) {
            (Some(a), Some(b)) => Self::finish(finite(&a, &b)),
            _ => Ok(self.special(other, special)),
        }
    }

    #[inline]
    fn divide(&self, other: &Self, quotient: impl FnOnce(&Decimal, &Decimal) -> Decimal) -> Result<Self> {
        match (self.finite(), other.finite()) {
            _ if other.signum() == 0 && !self.is_nan() => Err(division_by_zero()),
            (Some(a), Some(b)) => Self::finish(quotient(&a, &b)),
            _ => Ok(self.special(other, |a, b| a / b)),
        }
    }

    #[inline]
    pub fn over(&self, other: &Self) -> Result<Self> {
        let scale_for = |a: (u64, i32), b: (u64, i32), scale: i32| {
            let ((a_weight, a_group), (b_weight, b_group)) = (leading_group(a), leading_group(b));
            inexact_scale(4 * (a_weight - b_weight - i32::from(a_group <= b_group)), scale)
        };
        if let (Some((a, own)), Some((b, others))) = (self.short(), other.short())
            && b != 0
            && let scale = scale_for((a.unsigned_abs(), own), (b.unsigned_abs(), others), own.max(others))
            && let Some(quotient) = Rounding::Nearest.quotient(a.into(), b.into(), scale + others - own)
        {
            return Ok(Self::pack(Decimal::new(quotient, scale)));
        }
        self.divide(other, |a, b| {
            a.over(
                b,
                scale_for(a.leading_digits(), b.leading_digits(), a.scale.max(b.scale)),
                Rounding::Nearest,
            )
        })
    }

    /// The quotient, cut to an integer.
    pub(crate) fn whole_quotient(&self, other: &Self) -> Result<Self> {
        self.divide(other, |a, b| a.over(b, 0, Rounding::TowardZero))
    }

    pub(crate) fn remainder(&self, other: &Self) -> Result<Self> {
        if self.is_finite() && matches!(other.0, Repr::Infinity { .. }) {
            return Ok(self.clone());
        }
        let remainder = self.divide(other, Decimal::remainder)?;
        Ok(if self.is_finite() { remainder } else { Self::NAN })
    }

    pub fn negated(&self) -> Self {
        match self.finite() {
            Some(decimal) => Self::pack(decimal.negated()),
            None => Self::from_special(-self.approximate()),
        }
    }

    pub(crate) fn abs(&self) -> Self {
        if self.signum() < 0 { self.negated() } else { self.clone() }
    }

    /// Rounds to `scale` places, or to tens, hundreds and so on if that is negative.
    #[inline]
    pub(crate) fn round(&self, scale: i64, rounding: Rounding) -> Result<Self> {
        let scale = scale.clamp((-MAX_WHOLE_DIGITS - 1).into(), MAX_SCALE.into()) as i32;
        if let (Some((unscaled, own)), 0..) = (self.short(), scale)
            && let Some(rounded) = rounding.quotient(unscaled.into(), 1, scale - own)
        {
            return Ok(Self::pack(Decimal::new(rounded, scale)));
        }
        self.finite()
            .map_or_else(|| Ok(self.clone()), |decimal| Self::finish(decimal.rescaled(scale, rounding)))
    }

    /// The same number without zeros at the end of its fraction.
    pub(crate) fn trimmed(&self) -> Result<Self> {
        self.round(self.min_scale().into(), Rounding::Nearest)
    }

    /// Fits the number to `numeric(precision, scale)`.
    pub(crate) fn constrain(&self, precision: i32, scale: i32) -> Result<Self> {
        let whole = precision - scale;
        let problem = match self.finite().map(|decimal| decimal.rounded(scale)) {
            Some(rounded) if rounded.signum() == 0 || rounded.magnitude() <= whole => {
                return Self::finish(rounded);
            }
            None if self.is_nan() => return Ok(Self::NAN),
            None => "cannot hold an infinite value".to_owned(),
            Some(_) if whole == 0 => "must round to an absolute value less than 1".to_owned(),
            Some(_) => format!("must round to an absolute value less than 10^{whole}"),
        };
        Err(error!(NUMERIC_VALUE_OUT_OF_RANGE, "numeric field overflow")
            .with_detail(format!("A field with precision {precision}, scale {scale} {problem}.")))
    }

    /// The nearest integer, on its way to becoming a `ty`. `None` if it is past 128 bits.
    pub(crate) fn to_integer(&self, ty: Type) -> Result<Option<i128>> {
        let Some(decimal) = self.finite() else {
            let what = if self.is_nan() { "NaN" } else { "infinity" };
            return Err(error!(FEATURE_NOT_SUPPORTED, "cannot convert {what} to {ty}"));
        };
        Ok(if let Integer::Small(small) = decimal.rounded(0).unscaled { Some(small) } else { None })
    }

    /// The nearest float4 or float8.
    pub(crate) fn to_float(&self, ty: Type) -> Result<f64> {
        let float = self.approximate();
        if ty == Type::FLOAT8 && float.is_normal() {
            Ok(float)
        } else {
            crate::float::parse(ty, &self.to_string())
        }
    }

    /// Keeps as many digits of a float4 or float8 as that type is sure of.
    pub(crate) fn from_float(ty: Type, float: f64) -> Result<Self> {
        if !float.is_finite() {
            return Ok(Self::from_special(float));
        }
        Self::parse(&format!("{float:.*e}", crate::float::sure_digits(ty) as usize - 1))?.trimmed()
    }

    fn compare_long(&self, other: &Self) -> Ordering {
        match (self.finite(), other.finite()) {
            (Some(a), Some(b)) => a.compare(&b),
            _ => self.class().cmp(&other.class()),
        }
    }

    /// Orders -Infinity, the finite numbers, Infinity and NaN.
    fn class(&self) -> i32 {
        match self.0 {
            Repr::NaN => 2,
            Repr::Infinity { .. } => self.signum(),
            _ => 0,
        }
    }
}

/// The position and value of the first digit in base 10,000, on which PostgreSQL's scales depend.
#[inline]
fn leading_group((magnitude, scale): (u64, i32)) -> (i32, u64) {
    let Some(log) = magnitude.checked_ilog10() else { return (0, 0) };
    let weight = (log as i32 - scale).div_euclid(4);
    let places = scale + 4 * weight;
    let power = POWERS_OF_TEN[places.unsigned_abs() as usize] as u64;
    (weight, if places <= 0 { magnitude * power } else { magnitude / power })
}

/// The scale for an inexact result of about `10^exponent`, from operands with at most `scale` places.
fn inexact_scale(exponent: i32, scale: i32) -> i32 {
    (SIGNIFICANT_DIGITS - exponent).max(scale).clamp(0, MAX_INEXACT_SCALE)
}

fn overflow() -> Error {
    error!(NUMERIC_VALUE_OUT_OF_RANGE, "value overflows numeric format")
}

#[cold]
pub(crate) fn division_by_zero() -> Error {
    error!(DIVISION_BY_ZERO, "division by zero")
}

impl From<i64> for Numeric {
    fn from(unscaled: i64) -> Self {
        Self(Repr::Short { unscaled, scale: 0 })
    }
}

impl Ord for Numeric {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.aligned(other).map_or_else(|| self.compare_long(other), |(a, b, _)| a.cmp(&b))
    }
}

impl PartialOrd for Numeric {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Numeric {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Numeric {}
