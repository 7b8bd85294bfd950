//! A short cut to the integers at the start of a stored row.
//!
//! Until the first NULL or field of varying width, every column is at a known offset: see [`crate::row`].

use crate::row::{Layout, fixed_width};
use crate::{Type, Value};

/// A row with more columns has a longer header, and takes the long way.
const MAX_COLUMNS: usize = 63;

/// Decodes the first few of some wanted columns.
#[derive(Clone, Debug)]
pub struct LeadingIntegers {
    fields: Box<[Place]>,
    /// How many columns there are up to and with the last of them.
    span: usize,
}

#[derive(Clone, Copy, Debug)]
struct Place {
    offset: usize,
    is_wide: bool,
    slot: usize,
}

impl LeadingIntegers {
    /// Takes columns in ascending order, each with the slot that its value goes to.
    pub fn new(layout: &Layout, wanted: &[(usize, usize)]) -> Self {
        let place = |&(column, slot): &(usize, usize)| {
            let is_wide = match layout.column_type(column) {
                _ if column >= MAX_COLUMNS => return None,
                Type::INT4 | Type::DATE => false,
                Type::INT8 | Type::TIMESTAMP | Type::TIMESTAMPTZ => true,
                _ => return None,
            };
            let offset =
                (0..column).map(|earlier| fixed_width(layout.column_type(earlier))).sum::<Option<_>>()?;
            Some(Place { offset, is_wide, slot })
        };
        let fields: Box<[_]> = wanted.iter().map_while(place).collect();
        Self { span: wanted[..fields.len()].last().map_or(0, |(column, _)| column + 1), fields }
    }

    /// Returns how many of the wanted columns it has decoded. That is none if the row does not suit.
    #[inline]
    pub fn decode(&self, row: &[u8], slots: &mut [Value]) -> usize {
        self.try_decode(row, slots).map_or(0, |()| self.fields.len())
    }

    #[inline]
    fn try_decode(&self, row: &[u8], slots: &mut [Value]) -> Option<()> {
        let (&header, mut fields) = row.split_first()?;
        let columns = usize::from(header >> 1);
        if !(self.span..=MAX_COLUMNS).contains(&columns) {
            return None;
        }
        if header & 1 == 1 {
            let bitmap = fields.split_off(..columns.div_ceil(8))?;
            let nulls = bitmap.iter().rfold(0, |nulls, &byte| nulls << 8 | u64::from(byte));
            if (nulls.trailing_zeros() as usize) < self.span {
                return None;
            }
        }
        for &Place { offset, is_wide, slot } in &self.fields {
            let bytes = fields.get(offset..)?;
            let number = if is_wide {
                i64::from_le_bytes(*bytes.first_chunk()?)
            } else {
                i32::from_le_bytes(*bytes.first_chunk()?).into()
            };
            set_integer(&mut slots[slot], number);
        }
        Some(())
    }
}

/// A slot that held an integer takes the next one without a drop or a copy of a whole value.
#[inline]
pub fn set_integer(place: &mut Value, number: i64) {
    match place {
        Value::Int(place) => *place = number,
        _ => *place = Value::Int(number),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_stops_at_a_varying_width_and_declines_rows_with_early_nulls() {
        let layout = Layout::new([Type::BOOL, Type::INT4, Type::INT8, Type::TEXT, Type::INT4]);
        let leading = LeadingIntegers::new(&layout, &[(1, 0), (2, 1), (4, 2)]);
        for null in 0..=5 {
            let mut values = [true.into(), Value::Int(-7), Value::Int(1 << 40), "x".into(), Value::Int(9)];
            values.iter_mut().skip(null).take(1).for_each(|value| *value = Value::Null);
            let (mut row, mut slots) = (Vec::new(), vec![Value::Null; 3]);
            layout.write(&mut row, &values).unwrap();
            let count = leading.decode(&row, &mut slots);
            assert_eq!(count, if null < 3 { 0 } else { 2 });
            assert_eq!(slots[..count], values[1..=count]);
        }
    }
}
