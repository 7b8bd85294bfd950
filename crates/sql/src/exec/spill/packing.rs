//! Values as bytes, for sorts and tapes. Slots have no types, so each value starts with a tag.

use std::rc::Rc;

use cohort_types::row::Form;
use cohort_types::{Array, Dimension, Record, Type, Value, row};
use cohort_wire::Result;

use super::tapes::corrupt;
use crate::exec::check_stack;

const NULL: u8 = 0;
const SMALL_INT: u8 = 1;
const INT: u8 = 2;
const ARRAY: u8 = 3;
const RECORD: u8 = 4;
/// This and higher tags stand for [`STORED_AS`], and are followed by a length and a field's contents.
const STORED: u8 = 5;
const STORED_AS: [Type; 7] =
    [Type::TEXT, Type::BYTEA, Type::BOOL, Type::FLOAT8, Type::NUMERIC, Type::INTERVAL, Type::UUID];

/// Only the packer that wrote some bytes can read them.
#[derive(Default)]
pub struct Packer {
    /// A record without values for each kind of record that has been packed.
    shapes: Vec<Record>,
}

impl Packer {
    #[inline]
    pub fn pack(&mut self, out: &mut Vec<u8>, value: &Value) -> Result<()> {
        match *value {
            Value::Int(number) => pack_int(out, number),
            Value::Null => out.push(NULL),
            Value::Text(ref text) => {
                let [a, b, c, d] = (text.as_bytes().len() as u32).to_le_bytes();
                out.extend_from_slice(&[STORED, a, b, c, d]);
                out.extend_from_slice(text.as_bytes());
            }
            _ => return self.pack_other(out, value),
        }
        Ok(())
    }

    fn pack_other(&mut self, out: &mut Vec<u8>, value: &Value) -> Result<()> {
        let kind = match value {
            Value::Null | Value::Int(_) | Value::Text(_) => return self.pack(out, value),
            Value::Bytes(_) => 1,
            Value::Bool(_) => 2,
            Value::Float(_) => 3,
            Value::Numeric(_) => 4,
            Value::Interval(_) => 5,
            Value::Uuid(_) => 6,
            Value::Array(array) => {
                out.push(ARRAY);
                pack_int(out, array.dimensions().len() as i64);
                let bounds =
                    array.dimensions().iter().flat_map(|dimension| [dimension.lower, dimension.length]);
                bounds.for_each(|number| pack_int(out, number.into()));
                return self.pack_list(out, array.values());
            }
            Value::Record(record) => {
                let shape = Record {
                    types: Rc::clone(&record.types),
                    names: record.names.clone(),
                    values: Vec::new(),
                };
                let known = self.shapes.iter().position(|known| *known == shape);
                out.push(RECORD);
                pack_int(out, known.unwrap_or(self.shapes.len()) as i64);
                self.shapes.extend(known.is_none().then_some(shape));
                return self.pack_list(out, &record.values);
            }
        };
        out.extend_from_slice(&[STORED + kind, 0, 0, 0, 0]);
        let start = out.len();
        row::encode(out, STORED_AS[usize::from(kind)], value)?;
        let length = (out.len() - start) as u32;
        out[start - size_of::<u32>()..start].copy_from_slice(&length.to_le_bytes());
        Ok(())
    }

    fn pack_list(&mut self, out: &mut Vec<u8>, values: &[Value]) -> Result<()> {
        check_stack()?;
        pack_int(out, values.len() as i64);
        values.iter().try_for_each(|value| self.pack(out, value))
    }

    /// Takes a value off the front of `bytes`.
    #[inline]
    pub fn unpack(&self, bytes: &mut &[u8]) -> Result<Value> {
        let mut value = Value::Null;
        self.unpack_to(bytes, &mut value)?;
        Ok(value)
    }

    /// Like [`Self::unpack`], and quicker for a place that is filled again and again.
    #[inline]
    pub fn unpack_to(&self, bytes: &mut &[u8], place: &mut Value) -> Result<()> {
        if let Some((&[SMALL_INT, a, b, c, d], rest)) = bytes.split_first_chunk() {
            place.set_int(i32::from_le_bytes([a, b, c, d]).into());
            *bytes = rest;
            return Ok(());
        }
        self.unpack_other(bytes, place)
    }

    fn unpack_other(&self, bytes: &mut &[u8], place: &mut Value) -> Result<()> {
        match take(bytes)? {
            [NULL] => *place = Value::Null,
            [INT] => place.set_int(i64::from_le_bytes(take(bytes)?)),
            [tag @ (ARRAY | RECORD)] => *place = self.unpack_composite(tag, bytes)?,
            [tag] => {
                let length = u32::from_le_bytes(take(bytes)?) as usize;
                let ty = STORED_AS.get(usize::from(tag.wrapping_sub(STORED))).ok_or_else(corrupt)?;
                Form::of(*ty).decode(bytes.split_off(..length).ok_or_else(corrupt)?, place)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn unpack_composite(&self, tag: u8, bytes: &mut &[u8]) -> Result<Value> {
        let mut number = || Ok(self.unpack(bytes)?.as_int() as i32);
        if tag == RECORD {
            let shape = self.shapes.get(number()? as usize).ok_or_else(corrupt)?;
            return Ok(Value::Record(Rc::new(Record { values: self.unpack_list(bytes)?, ..shape.clone() })));
        }
        let dimensions = (0..number()?).map(|_| Ok(Dimension { lower: number()?, length: number()? }));
        let dimensions = dimensions.collect::<Result<_>>()?;
        Ok(Array::with_dimensions(dimensions, self.unpack_list(bytes)?)?.into())
    }

    fn unpack_list(&self, bytes: &mut &[u8]) -> Result<Vec<Value>> {
        check_stack()?;
        (0..self.unpack(bytes)?.as_int()).map(|_| self.unpack(bytes)).collect()
    }
}

#[inline]
fn pack_int(out: &mut Vec<u8>, number: i64) {
    if let Ok([a, b, c, d]) = i32::try_from(number).map(i32::to_le_bytes) {
        out.extend_from_slice(&[SMALL_INT, a, b, c, d]);
    } else {
        out.push(INT);
        out.extend_from_slice(&number.to_le_bytes());
    }
}

#[inline]
pub fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N]> {
    let (first, rest) = bytes.split_first_chunk().ok_or_else(corrupt)?;
    *bytes = rest;
    Ok(*first)
}
