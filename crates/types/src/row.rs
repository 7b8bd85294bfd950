//! The stored form of a table row.
//!
//! ```text
//! header   varint: column count << 1 | 1 if there is a bitmap
//! bitmap   only if some column is NULL: one bit per column, lowest first, set for NULL
//! fields   the columns that are not NULL, in order, with no padding
//! ```
//!
//! A varint holds seven bits a byte, lowest first, with the top bit set if more follow. A column past
//! the count was added after the row was written. Fixed-width fields are bare and little-endian, so
//! that changing one moves no other byte:
//!
//! | Bytes | Types |
//! |---|---|
//! | 1 | bool, "char" |
//! | 2 | int2 |
//! | 4 | int4, float4, date, oid, xid, reg*, enums |
//! | 8 | int8, float8, time, timestamp, timestamptz, xid8, pg_lsn, tid, timetz |
//! | 16 | uuid; interval (microseconds 8, days 4, months 4) |
//!
//! Any other field is either a varint of its length plus one and then its contents, or a zero and
//! then a 12-byte pointer to contents stored elsewhere. The contents are:
//!
//! | Types | Contents |
//! |---|---|
//! | text, varchar, name, json, jsonb, bytea, inet, cidr | the bytes that hold the value in memory |
//! | bpchar | one byte that counts the trailing blanks left out, then the rest |
//! | numeric | a varint: 0 NaN, 1 Infinity, 2 -Infinity, or the scale plus 3 and then the unscaled integer in little-endian two's complement |
//! | arrays, record | the protocol's binary form |
//!
//! So `(7, NULL, 'hi')` of `(int4, int8, text)` is `07 02  07 00 00 00  03 68 69`.

use cohort_wire::{Error, Result, error};

use crate::string::unpadded;
use crate::text::literal;
use crate::typmod::string_length;
use crate::value::{MAX_VALUE_BYTES, check_size};
use crate::{Interval, Kind, Numeric, Text, Type, Value, binary, varint};

/// Where storage keeps the contents of an oversized field.
pub type Pointer = [u8; 12];

const EXTERNAL: u8 = 0;

/// A column as it is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field<'a> {
    Null,
    /// The contents, as [`encode`] writes them and [`decode`] reads them.
    Inline(&'a [u8]),
    External(Pointer),
}

/// How many bytes every stored value of the type takes, if that does not vary.
pub fn fixed_width(ty: Type) -> Option<usize> {
    match ty {
        Type::TID | Type::TIMETZ => Some(8),
        Type::NAME | Type::ACLITEM => None,
        _ if ty.is_pseudo() => None,
        _ => usize::try_from(ty.length()).ok(),
    }
}

/// The types of a table's columns, dropped ones included, prepared for reading and writing rows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    columns: Vec<Column>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Column {
    ty: Type,
    /// Zero if it varies.
    width: u8,
    /// The first column from this one on whose width varies, or the column count.
    run_end: u32,
    /// The total width of the fixed-width columns before this one.
    fixed_before: u32,
}

impl Layout {
    pub fn new(types: impl IntoIterator<Item = Type>) -> Self {
        let mut total = 0;
        let column = |ty| {
            let (width, fixed_before) = (fixed_width(ty).unwrap_or(0) as u8, total);
            total += u32::from(width);
            Column { ty, width, run_end: 0, fixed_before }
        };
        let mut columns: Vec<_> = types.into_iter().map(column).collect();
        let mut run_end = columns.len();
        for (index, column) in columns.iter_mut().enumerate().rev() {
            if column.width == 0 {
                run_end = index;
            }
            column.run_end = run_end as u32;
        }
        Self { columns }
    }

    pub fn column_count(&self) -> usize {
        self.columns.len()
    }

    pub fn column_type(&self, column: usize) -> Type {
        self.columns[column].ty
    }

    #[inline]
    pub fn reader<'a>(&'a self, row: &'a [u8]) -> Result<Reader<'a>> {
        let (header, rest) = varint::read(row).ok_or_else(corrupt)?;
        let columns = self.columns.get(..header >> 1).ok_or_else(corrupt)?;
        let bitmap_bytes = if header & 1 == 0 { 0 } else { columns.len().div_ceil(8) };
        let (nulls, fields) = rest.split_at_checked(bitmap_bytes).ok_or_else(corrupt)?;
        Ok(Reader { columns, nulls, fields, next: 0, offset: 0 })
    }

    /// Starts a row at the end of `out`. It is complete once every column has been given, in order.
    #[inline]
    pub fn writer<'a>(&'a self, out: &'a mut Vec<u8>) -> Writer<'a> {
        let header = out.len();
        varint::write(out, self.columns.len() << 1);
        Writer { columns: &self.columns, header, bitmap: out.len(), out, next: 0 }
    }

    /// Appends a whole row, with every field inline.
    pub fn write(&self, out: &mut Vec<u8>, values: &[Value]) -> Result<()> {
        let mut writer = self.writer(out);
        values.iter().try_for_each(|value| writer.value(value))
    }

    /// Changes one column in place, if it has a fixed width and is NULL neither before nor after.
    /// Returns whether it did.
    #[inline]
    pub fn overwrite(&self, row: &mut [u8], column: usize, value: &Value) -> Result<bool> {
        let Column { ty, width, .. } = self.columns[column];
        if width == 0 || value.is_null() {
            return Ok(false);
        }
        let mut reader = self.reader(row)?;
        if reader.field(column)? == Field::Null {
            return Ok(false);
        }
        let (end, width) = (row.len() - reader.fields.len() + reader.offset, usize::from(width));
        row[end - width..end].copy_from_slice(&fixed_bytes(ty, value)[..width]);
        Ok(true)
    }
}

/// Finds columns in a row. Any order works, and ascending order passes over the row only once.
#[derive(Clone, Debug)]
pub struct Reader<'a> {
    columns: &'a [Column],
    nulls: &'a [u8],
    fields: &'a [u8],
    /// Column `next` starts at `offset` in `fields`.
    next: usize,
    offset: usize,
}

impl<'a> Reader<'a> {
    /// How many columns the table had when the row was written. Later ones read as NULL.
    pub fn column_count(&self) -> usize {
        self.columns.len()
    }

    #[inline]
    pub fn field(&mut self, column: usize) -> Result<Field<'a>> {
        if column >= self.columns.len() {
            return Ok(Field::Null);
        }
        if column < self.next {
            (self.next, self.offset) = (0, 0);
        }
        while self.next < column {
            let here = &self.columns[self.next];
            if here.width != 0 && self.nulls.is_empty() {
                self.next = column.min(here.run_end as usize);
                self.offset += (self.columns[self.next].fixed_before - here.fixed_before) as usize;
            } else {
                self.step().ok_or_else(corrupt)?;
            }
        }
        self.step().ok_or_else(corrupt)
    }

    /// Decodes a column. `fetch` is asked for the contents of an external one.
    #[inline]
    pub fn value(&mut self, column: usize, fetch: impl FnOnce(Pointer) -> Result<Vec<u8>>) -> Result<Value> {
        match self.field(column)? {
            Field::Null => Ok(Value::Null),
            Field::Inline(contents) => decode(self.columns[column].ty, contents),
            Field::External(pointer) => decode(self.columns[column].ty, &fetch(pointer)?),
        }
    }

    #[inline]
    fn step(&mut self) -> Option<Field<'a>> {
        let column = self.next;
        if self.nulls.get(column / 8).is_some_and(|bits| bits >> (column % 8) & 1 == 1) {
            self.next += 1;
            return Some(Field::Null);
        }
        let rest = self.fields.get(self.offset..)?;
        let (contents, rest) = match self.columns[column].width {
            0 => match varint::read(rest)? {
                (0, rest) => {
                    rest.split_first_chunk().map(|(pointer, rest)| (Field::External(*pointer), rest))
                }
                (length, rest) => inline(rest, length - 1),
            },
            width => inline(rest, width.into()),
        }?;
        (self.next, self.offset) = (column + 1, self.fields.len() - rest.len());
        Some(contents)
    }
}

#[inline]
fn inline(bytes: &[u8], length: usize) -> Option<(Field<'_>, &[u8])> {
    bytes.split_at_checked(length).map(|(contents, rest)| (Field::Inline(contents), rest))
}

/// Appends a row's columns one by one.
#[derive(Debug)]
pub struct Writer<'a> {
    columns: &'a [Column],
    out: &'a mut Vec<u8>,
    /// Where in `out` the header is, and where the bitmap is or would go.
    header: usize,
    bitmap: usize,
    next: usize,
}

impl Writer<'_> {
    #[inline]
    pub fn value(&mut self, value: &Value) -> Result<()> {
        let Column { ty, width, .. } = self.columns[self.next];
        if value.is_null() {
            self.null();
        } else if width == 0 {
            let start = self.out.len();
            self.out.push(0);
            encode(self.out, ty, value)?;
            let length = self.out.len() - start - 1;
            varint::replace_byte(self.out, start, length + 1);
        } else {
            self.fixed(fixed_bytes(ty, value));
        }
        self.next += 1;
        Ok(())
    }

    /// Copying all sixteen bytes is two stores, where a copy of the column's width is a call.
    #[inline]
    fn fixed(&mut self, bytes: [u8; 16]) {
        let end = self.out.len() + usize::from(self.columns[self.next].width);
        self.out.extend_from_slice(&bytes);
        self.out.truncate(end);
    }

    /// Writes a text form as it would be stored once fitted to `typmod`, without making a [`Value`] of it.
    /// Unless the column is an integer or a string that it plainly fits, writes nothing and says so.
    #[inline]
    pub fn text_form(&mut self, text: &str, typmod: i32) -> bool {
        let limit = string_length(typmod);
        match self.columns[self.next].ty {
            ty @ (Type::INT2 | Type::INT4 | Type::INT8) => {
                let Ok(number) = literal::integer(ty, text) else { return false };
                self.fixed(fixed_bytes(ty, &number.into()));
                self.next += 1;
            }
            _ if text.len() > limit.unwrap_or(MAX_VALUE_BYTES - 1) => return false,
            Type::TEXT | Type::VARCHAR => self.field(Field::Inline(text.as_bytes())),
            Type::BPCHAR => {
                let kept = unpadded(text.as_bytes());
                let padding = limit.map_or(0, |limit| limit - text.chars().count());
                let Ok(blanks) = u8::try_from(text.len() - kept.len() + padding) else { return false };
                varint::write(self.out, kept.len() + 2);
                self.out.push(blanks);
                self.out.extend_from_slice(kept);
                self.next += 1;
            }
            _ => return false,
        }
        true
    }

    /// Copies a field of the same type. Only a column without a [`fixed_width`] can be external.
    #[inline]
    pub fn field(&mut self, field: Field<'_>) {
        let width = usize::from(self.columns[self.next].width);
        match field {
            Field::Null => self.null(),
            Field::Inline(contents) => {
                debug_assert!(width == 0 || width == contents.len());
                if width == 0 {
                    varint::write(self.out, contents.len() + 1);
                }
                self.out.extend_from_slice(contents);
            }
            Field::External(pointer) => {
                debug_assert_eq!(width, 0);
                self.out.push(EXTERNAL);
                self.out.extend_from_slice(&pointer);
            }
        }
        self.next += 1;
    }

    fn null(&mut self) {
        if self.out[self.header] & 1 == 0 {
            self.out[self.header] |= 1;
            let bytes = self.columns.len().div_ceil(8);
            self.out.resize(self.out.len() + bytes, 0);
            self.out[self.bitmap..].rotate_right(bytes);
        }
        self.out[self.bitmap + self.next / 8] |= 1 << (self.next % 8);
    }
}

/// A fixed-width value, in as many of the leading bytes as its type takes.
#[inline]
fn fixed_bytes(ty: Type, value: &Value) -> [u8; 16] {
    let bits = match value {
        Value::Int(number) => u128::from(*number as u64),
        Value::Bool(truth) => u128::from(*truth),
        Value::Float(number) if ty != Type::FLOAT8 => (*number as f32).to_bits().into(),
        Value::Float(number) => number.to_bits().into(),
        Value::Uuid(bytes) => return *bytes,
        Value::Interval(Interval { months, days, micros }) => {
            u128::from(*months as u32) << 96 | u128::from(*days as u32) << 64 | u128::from(*micros as u64)
        }
        _ => 0,
    };
    bits.to_le_bytes()
}

/// Appends the contents of a field. The value must not be NULL.
pub fn encode(out: &mut Vec<u8>, ty: Type, value: &Value) -> Result<()> {
    let start = out.len();
    match value {
        Value::Text(text) if ty == Type::BPCHAR => {
            let bytes = text.as_bytes();
            let blanks = (bytes.len() - unpadded(bytes).len()).min(u8::MAX.into());
            out.push(blanks as u8);
            out.extend_from_slice(&bytes[..bytes.len() - blanks]);
        }
        Value::Text(_) | Value::Bytes(_) => out.extend_from_slice(value.as_bytes()),
        Value::Numeric(number) => number.write_stored(out),
        Value::Array(_) | Value::Record(_) => binary::write(out, ty, value)?,
        _ => out.extend_from_slice(&fixed_bytes(ty, value)[..fixed_width(ty).unwrap_or(0)]),
    }
    check_size(out.len() - start)
}

/// The value that the contents of a field stand for.
#[inline]
pub fn decode(ty: Type, contents: &[u8]) -> Result<Value> {
    let mut value = Value::Null;
    Form::of(ty).decode(contents, &mut value)?;
    Ok(value)
}

/// How the contents of a type's fields are read, worked out once for many rows.
#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub enum Form {
    Int4,
    Int8,
    Float8,
    Bool,
    Text,
    Numeric,
    Other(Type),
}

impl Form {
    #[inline]
    pub fn of(ty: Type) -> Self {
        match ty {
            Type::INT4 | Type::DATE => Self::Int4,
            Type::INT8
            | Type::TIMESTAMP
            | Type::TIMESTAMPTZ
            | Type::XID8
            | Type::PG_LSN
            | Type::TID
            | Type::TIME
            | Type::TIMETZ => Self::Int8,
            Type::FLOAT8 => Self::Float8,
            Type::BOOL => Self::Bool,
            Type::TEXT
            | Type::VARCHAR
            | Type::NAME
            | Type::UNKNOWN
            | Type::VOID
            | Type::JSON
            | Type::JSONB => Self::Text,
            Type::NUMERIC => Self::Numeric,
            _ => Self::Other(ty),
        }
    }

    /// Overwrites `place` with the value that the contents stand for.
    #[inline]
    pub fn decode(&self, contents: &[u8], place: &mut Value) -> Result<()> {
        self.try_decode(contents, place).ok_or_else(corrupt)
    }

    #[inline(always)]
    #[expect(clippy::inline_always, reason = "it is the inner loop of scans")]
    pub(crate) fn try_decode(&self, contents: &[u8], place: &mut Value) -> Option<()> {
        match (self, place) {
            (Self::Int4, place) => place.set_int(i32::from_le_bytes(contents.try_into().ok()?).into()),
            (Self::Int8, place) => place.set_int(i64::from_le_bytes(contents.try_into().ok()?)),
            (Self::Float8, place) => place.set_float(f64::from_le_bytes(contents.try_into().ok()?)),
            (Self::Bool, place) => *place = Value::Bool(u8::from_le_bytes(contents.try_into().ok()?) != 0),
            (Self::Text, Value::Text(text)) => text.set_utf8(contents)?,
            (Self::Numeric, Value::Numeric(number)) => number.set_stored(contents)?,
            (_, place) => self.replace(contents, place)?,
        }
        Some(())
    }

    #[inline(never)]
    fn replace(&self, contents: &[u8], place: &mut Value) -> Option<()> {
        *place = match *self {
            Self::Other(ty) => decode_other(ty, contents)?,
            Self::Numeric => Numeric::ZERO.into(),
            _ => Text::EMPTY.into(),
        };
        if let Self::Other(_) = self { Some(()) } else { self.try_decode(contents, place) }
    }
}

fn decode_other(ty: Type, contents: &[u8]) -> Option<Value> {
    if ty.is_array() {
        return binary::parse_stored(ty, contents).ok();
    }
    Some(match ty.kind() {
        Kind::Bpchar => {
            let (&blanks, rest) = contents.split_first()?;
            Text::padded(simdutf8::basic::from_utf8(rest).ok()?, blanks.into()).into()
        }
        Kind::Int2 => i16::from_le_bytes(contents.try_into().ok()?).into(),
        Kind::Inet | Kind::Cidr => contents.into(),
        kind if matches!(kind, Kind::Oid | Kind::Xid | Kind::Cid) || ty.is_object_name() => {
            u32::from_le_bytes(contents.try_into().ok()?).into()
        }
        Kind::Float4 | Kind::Enum => f64::from(f32::from_le_bytes(contents.try_into().ok()?)).into(),
        Kind::Interval => {
            let bits = u128::from_le_bytes(contents.try_into().ok()?);
            Interval { months: (bits >> 96) as i32, days: (bits >> 64) as i32, micros: bits as i64 }.into()
        }
        // The rest, such as bytea and uuid, are stored as the protocol sends them.
        _ => binary::parse_stored(ty, contents).ok()?,
    })
}

#[cold]
fn corrupt() -> Error {
    error!(DATA_CORRUPTED, "stored row is corrupt")
}
