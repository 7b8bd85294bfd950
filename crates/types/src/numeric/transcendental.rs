//! Roots, powers and logarithms of a `numeric`.
//!
//! Each estimates the size of its result in floating point, picks PostgreSQL's scale from that, and
//! computes with [`GUARD_DIGITS`] to spare before rounding once.

use std::f64::consts::{LN_10, LOG10_E};

use cohort_wire::Result;

use super::{Decimal, Integer, MAX_INEXACT_SCALE, MAX_WHOLE_DIGITS, Numeric, Rounding};
use super::{SIGNIFICANT_DIGITS, division_by_zero, inexact_scale, overflow};
use crate::float::{check_logarithm, check_power, check_square_root};

const GUARD_DIGITS: i32 = 24;
/// `e^x` overflows from here on.
const MAX_EXP_ARGUMENT: f64 = 6000.0;

impl Numeric {
    pub(crate) fn sqrt(&self) -> Result<Self> {
        self.sqrt_to(
            self.finite()
                .map_or(0, |x| inexact_scale(2 * super::leading_group(x.leading_digits()).0 + 1, x.scale)),
        )
    }

    pub(crate) fn sqrt_to(&self, scale: i32) -> Result<Self> {
        check_square_root(self.signum().into())?;
        let Some(x) = self.finite() else { return Ok(self.clone()) };
        Self::finish(sqrt(&x, scale + 1).rounded(scale))
    }

    pub(crate) fn exp(&self) -> Result<Self> {
        let estimate = self.approximate();
        let Some(x) = self.finite() else { return Ok(Self::from_special(estimate.exp())) };
        let exponent = (estimate.clamp(-MAX_EXP_ARGUMENT, MAX_EXP_ARGUMENT) * LOG10_E) as i32;
        Self::finish(exp(&x, inexact_scale(exponent, x.scale))?)
    }

    pub(crate) fn ln(&self) -> Result<Self> {
        check_logarithm(self.signum().into())?;
        let Some(x) = self.finite() else { return Ok(self.clone()) };
        let scale = inexact_scale(ln_exponent(&x), x.scale);
        Self::finish(ln(&x, scale).rounded(scale))
    }

    pub(crate) fn log(&self, base: &Self) -> Result<Self> {
        if self.is_nan() || base.is_nan() {
            return Ok(Self::NAN);
        }
        check_logarithm(base.signum().into())?;
        check_logarithm(self.signum().into())?;
        let (Some(x), Some(base)) = (self.finite(), base.finite()) else {
            return Ok(self.special(base, |x, base| x / base));
        };
        if base.compare(&Decimal::ONE).is_eq() {
            return Err(division_by_zero());
        }
        let scale = inexact_scale(ln_exponent(&x) - ln_exponent(&base), x.scale.max(base.scale));
        let working = scale + 2 * (-ln_exponent(&base)).max(0);
        Self::finish(ln(&x, working).over(&ln(&base, working), scale, Rounding::Nearest))
    }

    pub(crate) fn power(&self, exponent: &Self) -> Result<Self> {
        if !self.is_nan() && !exponent.is_nan() {
            check_power(self.signum().into(), exponent.signum().into(), exponent.min_scale() == 0)?;
        }
        let (Some(x), Some(y)) = (self.finite(), exponent.finite()) else {
            return Ok(Self::from_special(self.approximate().powf(exponent.approximate())));
        };
        let whole = (y.min_scale() == 0).then(|| y.rounded(0).unscaled);
        let small = if let Some(Integer::Small(small)) = whole { i32::try_from(small).ok() } else { None };
        let least_scale = x.scale.max(y.scale);
        if x.signum() == 0 {
            let scale = small.map_or(SIGNIFICANT_DIGITS, |_| inexact_scale(0, least_scale));
            return Self::finish(Decimal::new((y.signum() == 0).into(), 0).rounded(scale));
        }
        let logarithm = |scale: i32| ln(&x.abs(), scale + y.magnitude().clamp(0, super::MAX_SCALE)).times(&y);
        let estimate = small.map_or_else(|| logarithm(0).to_f64() * LOG10_E, |n| f64::from(n) * log10(&x));
        if estimate > MAX_WHOLE_DIGITS.into() || small.is_none() && estimate * LN_10 >= MAX_EXP_ARGUMENT {
            return Err(overflow());
        }
        if estimate + 1.0 < (-MAX_INEXACT_SCALE).into() {
            return Self::finish(Decimal::new(0, MAX_INEXACT_SCALE));
        }
        let scale = inexact_scale(estimate as i32, least_scale);
        let digits = (scale + estimate as i32).max(0);
        let size = match small {
            Some(n) if n < 0 => {
                Decimal::ONE.over(&raise(x.abs(), n.unsigned_abs(), digits), scale, Rounding::Nearest)
            }
            Some(n) => raise(x.abs(), n.unsigned_abs(), digits).rounded(scale),
            None => exp(&logarithm(digits), scale)?,
        };
        let odd = whole.is_some_and(|whole| (&whole % &Integer::Small(2)).signum() != 0);
        Self::finish(if odd && x.signum() < 0 { size.negated() } else { size })
    }
}

/// An estimate of `log10 |x|` that holds outside the range of floats too.
fn log10(x: &Decimal) -> f64 {
    let exponent = x.magnitude() - 1;
    let mantissa = Decimal { unscaled: x.unscaled.abs(), scale: x.scale + exponent };
    mantissa.rescaled(15, Rounding::TowardZero).to_f64().log10() + f64::from(exponent)
}

/// Roughly `log10 |ln x|`.
fn ln_exponent(x: &Decimal) -> i32 {
    let distance = x.minus(&Decimal::ONE);
    match distance.signum() {
        0 => 0,
        _ if distance.abs().compare(&Decimal::new(1, 1)).is_le() => distance.magnitude() - 1,
        _ => (log10(x) * LN_10).abs().log10() as i32,
    }
}

/// The root, cut off after `scale` places.
fn sqrt(x: &Decimal, scale: i32) -> Decimal {
    Decimal { unscaled: x.rescaled(2 * scale, Rounding::TowardZero).unscaled.big().sqrt().into(), scale }
}

/// `x^n` by repeated squaring, good to `digits` significant digits.
fn raise(mut x: Decimal, mut n: u32, digits: i32) -> Decimal {
    let trim = |x: Decimal| x.rounded(x.scale.min(digits + GUARD_DIGITS - x.magnitude()));
    let mut product = Decimal::ONE;
    while n > 0 {
        if n & 1 == 1 {
            product = trim(product.times(&x));
        }
        n >>= 1;
        if n > 0 {
            x = trim(x.times(&x));
        }
    }
    product
}

/// `e^x` to `scale` places: the series for `x / 2^HALVINGS`, squared that many times.
fn exp(x: &Decimal, scale: i32) -> Result<Decimal> {
    const HALVINGS: u32 = 20;
    let estimate = x.to_f64();
    if estimate >= MAX_EXP_ARGUMENT {
        return Err(overflow());
    }
    if estimate <= -MAX_EXP_ARGUMENT {
        return Ok(Decimal::new(0, scale));
    }
    let digits = (scale + (estimate * LOG10_E) as i32).max(0);
    let working = digits + GUARD_DIGITS;
    let small = x.over(&Decimal::new(1 << HALVINGS, 0), working, Rounding::Nearest);
    let (mut sum, mut term, mut n) = (Decimal::ONE, Decimal::ONE, 0);
    while term.signum() != 0 {
        n += 1;
        term = term.times(&small).over(&Decimal::new(n, 0), working, Rounding::TowardZero);
        sum = sum.plus(&term);
    }
    Ok(raise(sum, 1 << HALVINGS, digits).rounded(scale))
}

/// `ln x`, good to well past `scale` places. With `x = m * 10^k`, that is `ln m + k ln 10`.
fn ln(x: &Decimal, scale: i32) -> Decimal {
    let (working, exponent) = (scale + GUARD_DIGITS, x.magnitude() - 1);
    let mantissa = Decimal { unscaled: x.unscaled.clone(), scale: x.scale + exponent };
    let tens = ln_of_mantissa(Decimal::new(10, 0), working).times(&Decimal::new(exponent.into(), 0));
    ln_of_mantissa(mantissa, working).plus(&tens)
}

/// Takes roots until `x` is near 1, where `ln x = 2 (z + z^3/3 + ...)` with `z = (x-1)/(x+1)` is quick.
fn ln_of_mantissa(mut x: Decimal, scale: i32) -> Decimal {
    const ROOTS: u32 = 16;
    for _ in 0..ROOTS {
        x = sqrt(&x, scale);
    }
    let z = x.minus(&Decimal::ONE).over(&x.plus(&Decimal::ONE), scale, Rounding::Nearest);
    let square = z.times(&z).rounded(scale);
    let (mut sum, mut power, mut n) = (z.clone(), z, 1);
    while power.signum() != 0 {
        n += 2;
        power = power.times(&square).rescaled(scale, Rounding::TowardZero);
        sum = sum.plus(&power.over(&Decimal::new(n, 0), scale, Rounding::Nearest));
    }
    sum.times(&Decimal::new(2 << ROOTS, 0))
}
