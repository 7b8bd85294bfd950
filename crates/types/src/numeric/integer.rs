//! An integer of any size that stays in an `i128` for as long as it fits.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Rem, Sub};

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

const POWERS_OF_TEN: [i128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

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
            Self::Small(number) => number.unsigned_abs().checked_ilog10().map_or(0, |log| log as i32 + 1),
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
