//! The binary form of values, as clients send and receive it. Numbers are big-endian.
//!
//! Rows store arrays and records in nearly the same form. The stored form needs no catalog: it has an enum's
//! sort order for its label, and a record says all there is to know of its fields.

use cohort_wire::{Result, error};

use crate::array::{check_dimension_count, element_count};
use crate::datetime::ZonedTime;
use crate::network::Network;
use crate::string::clip_name;
use crate::value::check_size;
use crate::{
    Array, Context, Dimension, Interval, Kind, Numeric, Record, Text, Type, Value, datetime, enums, json,
    text, validate_utf8,
};

const NULL_LENGTH: i32 = -1;
const JSONB_VERSION: u8 = 1;
const MAX_RECORD_DEPTH: usize = 100;

/// The bytes of a value that are still to be read.
pub(crate) struct Input<'a> {
    bytes: &'a [u8],
    /// How many more levels of records may follow. A client may send none.
    records: usize,
    /// `None` for the stored form.
    context: Option<&'a dyn Context>,
}

impl<'a> Input<'a> {
    pub(crate) fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.bytes
            .split_off(..count)
            .ok_or_else(|| error!(PROTOCOL_VIOLATION, "insufficient data left in message"))
    }

    pub(crate) fn chunk<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut chunk = [0; N];
        chunk.copy_from_slice(self.take(N)?);
        Ok(chunk)
    }

    fn rest(&mut self) -> &'a [u8] {
        std::mem::take(&mut self.bytes)
    }

    fn int4(&mut self) -> Result<i32> {
        self.chunk().map(i32::from_be_bytes)
    }

    fn int8(&mut self) -> Result<i64> {
        self.chunk().map(i64::from_be_bytes)
    }
}

/// Reads a client's value, which must fill `bytes`.
pub fn receive(ty: Type, bytes: &[u8], context: &dyn Context) -> Result<Value> {
    let value = read(ty, Input { bytes, records: 0, context: Some(context) })?;
    if let Some(array) = value.as_array().filter(|_| ty.is_vector())
        && (!matches!(array.dimensions(), [] | [Dimension { lower: 0, .. }])
            || array.values().iter().any(Value::is_null))
    {
        return Err(error!(INVALID_BINARY_REPRESENTATION, "invalid {ty} data"));
    }
    Ok(value)
}

/// Reads the stored form of anything but a record.
pub fn parse(ty: Type, bytes: &[u8]) -> Result<Value> {
    read(ty, Input { bytes, records: 0, context: None })
}

/// Reads what [`write`] wrote, anonymous records included.
pub(crate) fn parse_stored(ty: Type, bytes: &[u8]) -> Result<Value> {
    read(ty, Input { bytes, records: MAX_RECORD_DEPTH, context: None })
}

fn read(ty: Type, mut input: Input) -> Result<Value> {
    let value = match ty.element() {
        Some(element) => read_array(element, &mut input)?.into(),
        None => read_scalar(ty, &mut input)?,
    };
    if !input.bytes.is_empty() {
        return Err(error!(INVALID_BINARY_REPRESENTATION, "incorrect binary data format"));
    }
    Ok(value)
}

fn read_scalar(ty: Type, input: &mut Input) -> Result<Value> {
    Ok(match ty.kind() {
        Kind::Int4 => input.int4()?.into(),
        Kind::Int8 | Kind::Xid8 | Kind::PgLsn => input.int8()?.into(),
        Kind::Int2 => i16::from_be_bytes(input.chunk()?).into(),
        kind if matches!(kind, Kind::Oid | Kind::Xid | Kind::Cid) || ty.is_object_name() => {
            (input.int4()? as u32).into()
        }
        Kind::Json | Kind::Jsonb => {
            if ty == Type::JSONB
                && let [version] = input.chunk()?
                && version != JSONB_VERSION
            {
                return Err(error!(INTERNAL_ERROR, "unsupported jsonb version number {version}"));
            }
            let text = validate_utf8(input.rest())?;
            if input.context.is_some() { json::parse(ty, text)? } else { text.into() }
        }
        Kind::Enum if ty.is_enum() => match input.context {
            Some(context) => enums::parse(ty, validate_utf8(input.rest())?, context)?,
            None => read_scalar(Type::FLOAT4, input)?,
        },
        Kind::Inet | Kind::Cidr => Network::read_binary(ty, input)?.into(),
        Kind::Timetz => datetime::check_zoned_time(input.int8()?, -i64::from(input.int4()?))?.into(),
        Kind::Aclitem | Kind::PgNodeTree | Kind::AnyArray if input.context.is_none() => {
            validate_utf8(input.rest())?.into()
        }
        Kind::Bool => (input.chunk()? != [0]).into(),
        Kind::Char => Value::Int(u8::from_be_bytes(input.chunk()?).into()),
        Kind::Float4 => f64::from(f32::from_be_bytes(input.chunk()?)).into(),
        Kind::Float8 => f64::from_be_bytes(input.chunk()?).into(),
        Kind::Numeric => Numeric::read_binary(input)?.into(),
        Kind::Text | Kind::Varchar | Kind::Bpchar | Kind::Unknown => validate_utf8(input.rest())?.into(),
        Kind::Name => match validate_utf8(input.rest())? {
            name if clip_name(name) == name => name.into(),
            _ => return Err(error!(NAME_TOO_LONG, "identifier too long")),
        },
        Kind::Void => Value::VOID,
        Kind::Bytea => input.rest().into(),
        Kind::Date => datetime::check_received(ty, input.int4()?.into())?.into(),
        Kind::Time | Kind::Timestamp | Kind::Timestamptz => {
            datetime::check_received(ty, input.int8()?)?.into()
        }
        Kind::Interval => {
            Interval { micros: input.int8()?, days: input.int4()?, months: input.int4()? }.into()
        }
        Kind::Uuid => Value::Uuid(input.chunk()?),
        Kind::Tid => input.take(6)?.iter().fold(0, |tid, &byte| tid << 8 | i64::from(byte)).into(),
        Kind::Record if input.records > 0 => read_record(input)?,
        _ => return Err(text::no_input(ty)),
    })
}

/// Dimension count, a flag for NULLs and the element OID; each length and lower bound; the elements.
fn read_array(element: Type, input: &mut Input) -> Result<Array> {
    let (count, flags, oid) = (input.int4()?, input.int4()?, input.int4()? as u32);
    let count = usize::try_from(count)
        .map_err(|_| error!(INVALID_BINARY_REPRESENTATION, "invalid number of dimensions: {count}"))?;
    check_dimension_count(count)?;
    if !matches!(flags, 0 | 1) {
        return Err(error!(INVALID_BINARY_REPRESENTATION, "invalid array flags"));
    }
    if oid != element.oid() {
        let found = Type::from_oid(oid).map_or_else(|| "???".to_owned(), |ty| ty.to_string());
        return Err(error!(
            DATATYPE_MISMATCH,
            "binary data has array element type {oid} ({found}) instead of expected {} ({element})",
            element.oid()
        ));
    }
    let dimension = |_| Ok(Dimension { length: input.int4()?, lower: input.int4()? });
    let dimensions = (0..count).map(dimension).collect::<Result<Vec<_>>>()?;
    let values =
        (0..element_count(&dimensions)?).map(|_| read_item(element, input)).collect::<Result<_>>()?;
    Array::with_dimensions(dimensions, values)
}

/// The field count, then each field after the OID of its type. In the stored form, that OID is followed by
/// an enum's own and its array's (or two zeros), and the fields by their names.
fn read_record(input: &mut Input) -> Result<Value> {
    input.records -= 1;
    let (types, values): (Vec<_>, _) = (0..input.int4()?)
        .map(|_| {
            let ty = match [input.int4()?, input.int4()?, input.int4()?].map(|word| word as u32) {
                [oid, 0, _] => Type::from_oid(oid),
                [oid, scalar, array] if oid == scalar => Some(Type::enumeration(scalar, array)),
                [_, scalar, array] => Type::enumeration(scalar, array).array(),
            };
            let ty = ty.ok_or_else(|| text::no_input(Type::RECORD))?;
            Ok((ty, read_item(ty, input)?))
        })
        .collect::<Result<_>>()?;
    if input.bytes.is_empty() {
        return Ok(Value::record(types.into(), values));
    }
    let names = types.iter().map(|_| Ok(Text::from(read_item(Type::TEXT, input)?.as_str())));
    Ok(Value::named_record(names.collect::<Result<_>>()?, types.into(), values))
}

fn read_item(ty: Type, input: &mut Input) -> Result<Value> {
    match input.int4()? {
        NULL_LENGTH => Ok(Value::Null),
        length => match input.take(length as u32 as usize) {
            Ok(bytes) => read(ty, Input { bytes, ..*input }),
            Err(short) => Err(error!(INVALID_BINARY_REPRESENTATION, "{}", short.message)),
        },
    }
}

/// Appends a value for a client, without a length. NULL appends nothing.
pub fn send(out: &mut Vec<u8>, ty: Type, value: &Value, context: &dyn Context) -> Result<()> {
    write_value(out, ty, value, Some(context))
}

/// Appends the stored form.
pub fn write(out: &mut Vec<u8>, ty: Type, value: &Value) -> Result<()> {
    write_value(out, ty, value, None)
}

fn write_value(out: &mut Vec<u8>, ty: Type, value: &Value, context: Option<&dyn Context>) -> Result<()> {
    let start = out.len();
    match value {
        Value::Null => {}
        Value::Int(number) if ty == Type::INT4 => out.extend((*number as i32).to_be_bytes()),
        Value::Float(order) if ty.is_enum() => match context {
            Some(context) => enums::write(out, ty, *order, context)?,
            None => out.extend((*order as f32).to_be_bytes()),
        },
        Value::Int(packed) if ty == Type::TIMETZ => {
            let ZonedTime { time, seconds_east } = ZonedTime::unpack(*packed);
            out.extend(time.to_be_bytes());
            write_words(out, [-seconds_east as i32]);
        }
        Value::Text(text) if ty == Type::JSONB => {
            out.push(JSONB_VERSION);
            out.extend_from_slice(text.as_bytes());
        }
        Value::Bytes(_) if ty != Type::BYTEA => Network::of(value).write_binary(out, ty),
        Value::Int(number) => {
            out.extend_from_slice(&number.to_be_bytes()[8 - ty.length().clamp(0, 8) as usize..]);
        }
        Value::Bool(truth) => out.push((*truth).into()),
        Value::Float(number) if ty == Type::FLOAT4 => out.extend((*number as f32).to_be_bytes()),
        Value::Float(number) => out.extend(number.to_be_bytes()),
        Value::Text(_) | Value::Bytes(_) | Value::Uuid(_) => out.extend_from_slice(value.as_bytes()),
        Value::Numeric(number) => number.write_binary(out),
        Value::Interval(interval) => {
            out.extend(interval.micros.to_be_bytes());
            write_words(out, [interval.days, interval.months]);
        }
        Value::Array(array) => {
            let has_nulls = array.values().iter().any(Value::is_null);
            write_words(out, [array.dimensions().len() as i32, has_nulls.into(), ty.scalar().oid() as i32]);
            write_words(
                out,
                array.dimensions().iter().flat_map(|dimension| [dimension.length, dimension.lower]),
            );
            for item in array.values() {
                write_item(out, ty.scalar(), item, context)?;
                check_size(out.len() - start)?;
            }
        }
        Value::Record(record) => write_record(out, record, context)?,
    }
    Ok(())
}

fn write_record(out: &mut Vec<u8>, record: &Record, context: Option<&dyn Context>) -> Result<()> {
    let start = out.len();
    write_words(out, [record.values.len() as i32]);
    for (ty, field) in record.fields() {
        out.extend(ty.oid().to_be_bytes());
        if context.is_none() {
            write_words(out, ty.enum_oids().map(|oid| oid as i32));
        }
        write_item(out, ty, field, context)?;
        check_size(out.len() - start)?;
    }
    let names = record.names.as_deref().filter(|_| context.is_none()).unwrap_or_default();
    names.iter().try_for_each(|name| write_item(out, Type::TEXT, &name.clone().into(), None))
}

fn write_words(out: &mut Vec<u8>, words: impl IntoIterator<Item = i32>) {
    out.extend(words.into_iter().flat_map(i32::to_be_bytes));
}

fn write_item(out: &mut Vec<u8>, ty: Type, value: &Value, context: Option<&dyn Context>) -> Result<()> {
    out.extend(NULL_LENGTH.to_be_bytes());
    let start = out.len();
    if !value.is_null() {
        write_value(out, ty, value, context)?;
        let length = (out.len() - start) as u32;
        out[start - 4..start].copy_from_slice(&length.to_be_bytes());
    }
    Ok(())
}
