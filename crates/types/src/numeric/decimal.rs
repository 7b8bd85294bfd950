//! A finite decimal number with no limits: `unscaled / 10^scale`.

use std::cmp::Ordering;

use super::integer::{Integer, divided, shifted};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    /// Ties go away from zero.
    Nearest,
    TowardZero,
    Floor,
    Ceiling,
}

impl Rounding {
    /// `a * 10^shift / b`, if all of that fits. `b` must not be zero.
    #[inline(always)]
    #[expect(clippy::inline_always, reason = "it shrinks to little once the operands are known to be short")]
    pub(super) fn quotient(self, a: i128, b: i128, shift: i32) -> Option<i128> {
        let sign = if (a ^ b) < 0 { -1 } else { 1 };
        let (a, b) = if shift < 0 { (a, shifted(b, -shift)?) } else { (shifted(a, shift)?, b) };
        let (quotient, rest) = divided(a.unsigned_abs(), b.unsigned_abs());
        let away = rest != 0 && self.goes_away(sign, 2 * rest >= b.unsigned_abs());
        let magnitude = i128::try_from(quotient + u128::from(away)).ok()?;
        Some(if sign < 0 { -magnitude } else { magnitude })
    }

    /// Whether an inexact result of this sign goes away from zero.
    #[inline]
    fn goes_away(self, sign: i32, is_half_way: bool) -> bool {
        match self {
            Self::Nearest => is_half_way,
            Self::TowardZero => false,
            Self::Floor => sign < 0,
            Self::Ceiling => sign > 0,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Decimal {
    pub(super) unscaled: Integer,
    pub(super) scale: i32,
}

impl Decimal {
    pub(super) const ONE: Self = Self::new(1, 0);

    pub(super) const fn new(unscaled: i128, scale: i32) -> Self {
        Self { unscaled: Integer::Small(unscaled), scale }
    }

    pub(super) fn signum(&self) -> i32 {
        self.unscaled.signum()
    }

    pub(super) fn abs(&self) -> Self {
        Self { unscaled: self.unscaled.abs(), scale: self.scale }
    }

    pub(super) fn negated(&self) -> Self {
        Self { unscaled: -&self.unscaled, scale: self.scale }
    }

    /// The `n` for which `10^(n-1) <= |self| < 10^n`. It means nothing for zero.
    pub(super) fn magnitude(&self) -> i32 {
        self.unscaled.digit_count() - self.scale
    }

    /// The unscaled integer at a scale no smaller than the present one.
    #[inline]
    fn widened(&self, scale: i32) -> Integer {
        if scale == self.scale {
            return self.unscaled.clone();
        }
        &self.unscaled * &Integer::power_of_ten((scale - self.scale) as u32)
    }

    #[inline]
    fn aligned(&self, other: &Self, combine: impl FnOnce(&Integer, &Integer) -> Integer) -> Self {
        let scale = self.scale.max(other.scale);
        Self { unscaled: combine(&self.widened(scale), &other.widened(scale)), scale }
    }

    pub(super) fn plus(&self, other: &Self) -> Self {
        self.aligned(other, |a, b| a + b)
    }

    pub(super) fn minus(&self, other: &Self) -> Self {
        self.aligned(other, |a, b| a - b)
    }

    /// `other` must not be zero.
    pub(super) fn remainder(&self, other: &Self) -> Self {
        self.aligned(other, |a, b| a % b)
    }

    pub(super) fn times(&self, other: &Self) -> Self {
        Self { unscaled: &self.unscaled * &other.unscaled, scale: self.scale + other.scale }
    }

    /// The quotient to `scale` places. `other` must not be zero.
    pub(super) fn over(&self, other: &Self, scale: i32, rounding: Rounding) -> Self {
        let shift = scale + other.scale - self.scale;
        if let (&Integer::Small(a), &Integer::Small(b)) = (&self.unscaled, &other.unscaled)
            && let Some(quotient) = rounding.quotient(a, b, shift)
        {
            return Self::new(quotient, scale);
        }
        let dividend = self.widened(self.scale + shift.max(0));
        let divisor = other.widened(other.scale - shift.min(0));
        let quotient = &dividend / &divisor;
        let rest = (&dividend - &(&quotient * &divisor)).abs();
        let sign = self.signum() * other.signum();
        let away = rest.signum() != 0 && rounding.goes_away(sign, &rest + &rest >= divisor.abs());
        Self { unscaled: if away { &quotient + &Integer::Small(sign.into()) } else { quotient }, scale }
    }

    #[inline]
    pub(super) fn rescaled(&self, scale: i32, rounding: Rounding) -> Self {
        if scale >= self.scale {
            return Self { unscaled: self.widened(scale), scale };
        }
        self.over(&Self::ONE, scale, rounding)
    }

    pub(super) fn rounded(&self, scale: i32) -> Self {
        self.rescaled(scale, Rounding::Nearest)
    }

    pub(super) fn compare(&self, other: &Self) -> Ordering {
        self.signum().cmp(&other.signum()).then_with(|| self.minus(other).signum().cmp(&0))
    }

    /// The smallest scale that loses nothing.
    pub(super) fn min_scale(&self) -> i32 {
        let zeros = self.unscaled.with_digits(|digits| digits.len() - digits.trim_end_matches('0').len());
        if self.signum() == 0 { 0 } else { (self.scale - zeros as i32).max(0) }
    }

    /// A short number with the same first digits in the same places.
    pub(super) fn leading_digits(&self) -> (u64, i32) {
        let scale = self.scale - (self.unscaled.digit_count() - 18).max(0);
        match self.rescaled(scale, Rounding::TowardZero).unscaled {
            Integer::Small(digits) => (digits.unsigned_abs() as u64, scale),
            Integer::Big(_) => unreachable!("18 digits are small"),
        }
    }

    /// The nearest float, which may be zero or infinite.
    pub(super) fn to_f64(&self) -> f64 {
        match self.unscaled {
            // Both operands are exact, so the one division rounds correctly.
            Integer::Small(small) if small.unsigned_abs() < 1 << 53 && (0..=15).contains(&self.scale) => {
                small as f64 / 10_i64.pow(self.scale as u32) as f64
            }
            _ => format!("{}e{}", self.unscaled.big(), -self.scale).parse().unwrap_or(f64::NAN),
        }
    }
}
