//! A short cut to the columns that come before a stored row's first NULL.
//!
//! There, the way from one field to the next is known beforehand but for the lengths of varying fields: see
//! [`crate::row`]. To read `b` and `d` of `(a int4, b int8, c text, d text)`:
//!
//! ```text
//! skip 4, decode 8 bytes;   read a length, pass over that much;   read a length, decode that much
//! ```

use crate::row::{Form, Layout, fixed_width};
use crate::{Value, varint};

/// A row with more columns has a longer header, and takes the long way.
const MAX_COLUMNS: usize = 63;

/// Decodes some wanted columns of the rows that suit it.
#[derive(Clone, Debug)]
pub struct Leading {
    /// The integers at the start of the wanted columns, if no varying field comes before them.
    integers: Vec<Integer>,
    steps: Vec<Step>,
    /// How many columns there are up to and with the last wanted one.
    span: usize,
}

#[derive(Clone, Copy, Debug)]
struct Integer {
    offset: usize,
    is_wide: bool,
    slot: usize,
}

#[derive(Clone, Copy, Debug)]
struct Step {
    /// The bytes between the previous step's field and this one.
    skip: usize,
    /// Zero if it varies.
    width: usize,
    /// `None` if the field is only in the way.
    slot: Option<usize>,
    form: Form,
}

impl Leading {
    /// Takes columns in ascending order, each with the slot that its value goes to.
    pub fn new(layout: &Layout, wanted: &[(usize, usize)]) -> Self {
        let span = wanted.last().map_or(0, |(column, _)| column + 1);
        let mut leading = Self { integers: Vec::new(), steps: Vec::new(), span };
        if wanted.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            return Self { span: usize::MAX, ..leading };
        }
        let (mut wanted, mut skip) = (wanted.iter().peekable(), 0);
        for column in 0..span.min(MAX_COLUMNS) {
            let ty = layout.column_type(column);
            let (width, form) = (fixed_width(ty).unwrap_or(0), Form::of(ty));
            match (wanted.next_if(|(own, _)| *own == column).map(|(_, slot)| *slot), form) {
                (Some(slot), Form::Int4 | Form::Int8) if leading.steps.is_empty() => {
                    leading.integers.push(Integer { offset: skip, is_wide: width == size_of::<i64>(), slot });
                    skip += width;
                }
                (None, _) if width > 0 => skip += width,
                (slot, _) => leading.steps.push(Step { skip: std::mem::take(&mut skip), width, slot, form }),
            }
        }
        leading
    }

    /// Declines a row with a NULL or an external field in the way, a row that is older than a wanted column,
    /// and a corrupt one. It may have written to some of the slots by then.
    #[inline(always)]
    #[expect(clippy::inline_always, reason = "it is the inner loop of scans")]
    pub fn decode(&self, row: &[u8], slots: &mut [Value]) -> Option<()> {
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
        for &Integer { offset, is_wide, slot } in &self.integers {
            let bytes = fields.get(offset..)?;
            let number = if is_wide {
                i64::from_le_bytes(*bytes.first_chunk()?)
            } else {
                i32::from_le_bytes(*bytes.first_chunk()?).into()
            };
            slots[slot].set_int(number);
        }
        if self.steps.is_empty() { Some(()) } else { self.walk(fields, slots) }
    }

    #[inline(never)]
    fn walk(&self, mut fields: &[u8], slots: &mut [Value]) -> Option<()> {
        for step in &self.steps {
            let (mut width, mut rest) = (step.width, fields.get(step.skip..)?);
            if width == 0 {
                (width, rest) = varint::read(rest)?;
                width = width.checked_sub(1)?;
            }
            let contents = rest.split_off(..width)?;
            fields = rest;
            if let Some(slot) = step.slot {
                step.form.try_decode(contents, &mut slots[slot])?;
            }
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Type;

    #[test]
    fn it_decodes_any_columns_before_the_first_null() {
        let layout = Layout::new([Type::BOOL, Type::INT4, Type::INT8, Type::TEXT, Type::INT4, Type::TEXT]);
        let mut slots = vec![Value::Null; 6];
        for (null, chosen) in (0..=6).flat_map(|null| (1..64).map(move |chosen| (null, chosen))) {
            let text = |letter: &str| Value::from(letter.repeat(chosen));
            let mut values =
                [true.into(), (-7).into(), Value::Int(1 << 40), text("xyz"), 9.into(), text("x")];
            values.iter_mut().skip(null).take(1).for_each(|value| *value = Value::Null);
            let mut row = Vec::new();
            layout.write(&mut row, &values).unwrap();
            let wanted: Vec<_> = (0..6).filter(|at| chosen >> at & 1 == 1).map(|at| (at, at)).collect();
            let is_decoded = Leading::new(&layout, &wanted).decode(&row, &mut slots).is_some();
            assert_eq!(is_decoded, chosen >> null == 0);
            assert!(!is_decoded || wanted.iter().all(|&(at, _)| slots[at] == values[at]));
        }
    }

    #[test]
    fn a_string_read_in_place_leaves_nothing_of_the_last_and_must_be_utf8() {
        let mut place = Value::Null;
        for length in (0..30).rev() {
            for at in 0..length {
                let mut bytes: Vec<_> = (b'A'..).take(length).collect();
                Form::Text.decode(&bytes, &mut place).unwrap();
                assert_eq!((place.as_bytes(), &place), (&bytes[..], &str::from_utf8(&bytes).unwrap().into()));
                bytes[at] = 0xFF;
                assert!(Form::Text.decode(&bytes, &mut place).is_err());
            }
        }
    }
}
