//! A running total of numerics.

use cohort_wire::Result;

use super::{Decimal, Numeric, Repr, shifted};

/// The numbers of a column are mostly short and of one scale. Those take one addition of integers each.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sum {
    unscaled: i128,
    scale: u16,
    /// The total of the numbers that did not fit in with the others.
    rest: Option<Box<Numeric>>,
}

impl Sum {
    #[inline]
    pub(crate) fn add(&mut self, number: &Numeric) -> Result<()> {
        if let Repr::Short { unscaled, scale } = number.0
            && scale == self.scale
            && let Some(total) = self.unscaled.checked_add(unscaled.into())
        {
            self.unscaled = total;
        } else if self.add_rescaled(number).is_none() {
            let rest = self.rest.get_or_insert_with(|| Numeric::ZERO.into());
            **rest = rest.plus(number)?;
        }
        Ok(())
    }

    fn add_rescaled(&mut self, number: &Numeric) -> Option<()> {
        let Repr::Short { unscaled, scale: own } = number.0 else { return None };
        let scale = self.scale.max(own);
        let total = shifted(self.unscaled, (scale - self.scale).into())?;
        self.unscaled = total.checked_add(shifted(unscaled.into(), (scale - own).into())?)?;
        self.scale = scale;
        Some(())
    }

    pub(crate) fn total(&self) -> Result<Numeric> {
        let short = Numeric::pack(Decimal::new(self.unscaled, self.scale.into()));
        short.plus(self.rest.as_deref().unwrap_or(&Numeric::ZERO))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_repeated_addition() {
        let texts =
            "1.50 -7 9223372036854775807 1e-19 0.125 1e-30 9223372036854775807 1e40 -2.5 Infinity NaN";
        let numbers: Vec<_> = texts.split(' ').map(|text| Numeric::parse(text).unwrap()).collect();
        for start in 0..numbers.len() {
            let (mut sum, mut expected) = (Sum::default(), Numeric::ZERO);
            for number in numbers[start..].iter().flat_map(|number| [number; 3]) {
                sum.add(number).unwrap();
                expected = expected.plus(number).unwrap();
                assert_eq!(sum.total().unwrap().to_string(), expected.to_string());
            }
        }
    }
}
