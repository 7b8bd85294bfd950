//! An integer of any size that stays in an `i128` for as long as it fits.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Rem, Sub};

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

pub(super) const POWERS_OF_TEN: [i128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// `number * 10^places`, if that fits.
#[inline]
pub(super) fn shifted(number: i128, places: i32) -> Option<i128> {
    let power = *POWERS_OF_TEN.get(places as usize)?;
    match (i64::try_from(number), i64::try_from(power)) {
        (Ok(number), Ok(power)) => Some(i128::from(number) * i128::from(power)),
        _ => number.checked_mul(power),
    }
}

/// The quotient and the remainder. The CPU divides 64 bits itself, where 128 take a call.
#[inline]
pub(super) fn divided(dividend: u128, divisor: u128) -> (u128, u128) {
    let quotient = match (u64::try_from(dividend), u64::try_from(divisor)) {
        (Ok(dividend), Ok(divisor)) => (dividend / divisor).into(),
        _ => dividend / divisor,
    };
    (quotient, dividend - quotient * divisor)
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Integer {
    Small(i128),
    /// Never a number that fits `Small`.
    Big(BigInt),
}

impl Integer {
    pub(super) fn power_of_ten(exponent: u32) -> Self {
        match POWERS_OF_TEN.get(exponent as usize) {
            Some(&power) => Self::Small(power),
            None => Self::Big(BigInt::from(10).pow(exponent)),
        }
    }

    /// Reads digits given as numbers, most significant first.
    pub(super) fn from_digits(digits: impl Iterator<Item = u8> + Clone, radix: u32) -> Self {
        let push = |number: i128, digit: u8| number.checked_mul(radix.into())?.checked_add(digit.into());
        digits.clone().try_fold(0, push).map_or_else(
            || {
                let digits: Vec<u8> = digits.collect();
                BigInt::from_radix_be(num_bigint::Sign::Plus, &digits, radix).unwrap_or_default().into()
            },
            Self::Small,
        )
    }

    pub(super) fn big(&self) -> Cow<'_, BigInt> {
        match self {
            Self::Small(number) => Cow::Owned((*number).into()),
            Self::Big(number) => Cow::Borrowed(number),
        }
    }

    #[inline]
    pub(super) fn signum(&self) -> i32 {
        match self {
            Self::Small(number) => number.signum() as i32,
            Self::Big(number) if number.is_negative() => -1,
            Self::Big(_) => 1,
        }
    }

    pub(super) fn abs(&self) -> Self {
        if self.signum() < 0 { -self } else { self.clone() }
    }

    /// How many decimal digits it has. Zero has none.
    pub(super) fn digit_count(&self) -> i32 {
        match self {
            Self::Small(number) => {
                // 1233 / 4096 is the decimal logarithm of two.
                let at_least = ((u128::BITS - number.unsigned_abs().leading_zeros()) * 1233) >> 12;
                at_least as i32 + i32::from(number.unsigned_abs() >= POWERS_OF_TEN[at_least as usize] as u128)
            }
            Self::Big(number) => {
                let at_least = ((number.bits() - 1) as f64 * std::f64::consts::LOG10_2) as u32 + 1;
                at_least as i32 + i32::from(self.abs() >= Self::power_of_ten(at_least))
            }
        }
    }

    /// Lends out the decimal digits of the magnitude.
    pub(super) fn with_digits<T>(&self, consume: impl FnOnce(&str) -> T) -> T {
        match self {
            Self::Small(number) => match u64::try_from(number.unsigned_abs()) {
                Ok(narrow) => consume(itoa::Buffer::new().format(narrow)),
                Err(_) => consume(itoa::Buffer::new().format(number.unsigned_abs())),
            },
            Self::Big(number) => consume(&number.magnitude().to_string()),
        }
    }
}

impl From<BigInt> for Integer {
    fn from(number: BigInt) -> Self {
        number.to_i128().map_or(Self::Big(number), Self::Small)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $checked:ident),*) => {$(
        impl $operator for &Integer {
            type Output = Integer;

            #[inline]
            fn $method(self, other: Self) -> Integer {
                if let (Integer::Small(a), Integer::Small(b)) = (self, other)
                    && let Some(result) = a.$checked(*b)
                {
                    return Integer::Small(result);
                }
                $operator::$method(&*self.big(), &*other.big()).into()
            }
        }
    )*};
}

operators!(
    Add add checked_add, Sub sub checked_sub, Mul mul checked_mul, Div div checked_div, Rem rem checked_rem
);

impl Neg for &Integer {
    type Output = Integer;

    fn neg(self) -> Integer {
        &Integer::Small(0) - self
    }
}

impl Ord for Integer {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Small(a), Self::Small(b)) => a.cmp(b),
            _ => self.big().cmp(&other.big()),
        }
    }
}

impl PartialOrd for Integer {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
