//! The text form of values, as clients send and receive it.

mod composite;
pub(crate) mod literal;

use std::iter::repeat_n;

use cohort_wire::{Error, Result, error};

use self::literal::invalid_syntax;
pub use self::literal::{parse_bool, parse_number};
use crate::network::Network;
use crate::string::clip_name;
use crate::{
    Array, CastContext, Context, Interval, Kind, NO_TYPMOD, Numeric, Type, Value, apply_typmod, datetime,
    enums, float, json,
};

/// Reads the text form. Check raw bytes with [`crate::validate_utf8`] first.
pub fn parse(ty: Type, text: &str, context: &dyn Context) -> Result<Value> {
    if ty.is_vector() {
        let items = text.split_ascii_whitespace().map(|item| parse(ty.scalar(), item, context));
        return Ok(Array::vector(items.collect::<Result<_>>()?).into());
    }
    if let Some(element) = ty.element() {
        return composite::parse_array(text, &|item| parse(element, item, context));
    }
    let invalid = || invalid_syntax(ty, text);
    Ok(match ty.kind() {
        Kind::Int2 | Kind::Int4 | Kind::Int8 | Kind::Oid | Kind::Xid | Kind::Cid | Kind::Xid8 => {
            literal::integer(ty, text)?.into()
        }
        Kind::Text | Kind::Varchar | Kind::Bpchar | Kind::Unknown => text.into(),
        Kind::Name => clip_name(text).into(),
        Kind::Void => Value::VOID,
        Kind::Bool => parse_bool(text).ok_or_else(invalid)?.into(),
        Kind::Float4 | Kind::Float8 => float::parse(ty, text)?.into(),
        Kind::Numeric => Numeric::parse(text)?.into(),
        Kind::Char => literal::single_byte(text).into(),
        Kind::Bytea => literal::bytea(text)?.into(),
        Kind::Date | Kind::Time | Kind::Timetz | Kind::Timestamp | Kind::Timestamptz => {
            datetime::parse(ty, text, context)?.into()
        }
        Kind::Interval => Interval::parse(text, NO_TYPMOD)?.into(),
        Kind::Uuid => Value::Uuid(literal::uuid(text).ok_or_else(invalid)?),
        Kind::PgLsn => literal::lsn(text).ok_or_else(invalid)?.into(),
        Kind::Tid => literal::tid(text).ok_or_else(invalid)?.into(),
        Kind::Json | Kind::Jsonb => json::parse(ty, text)?,
        Kind::Inet | Kind::Cidr => Network::parse(ty, text)?.into(),
        Kind::Aclitem if text.contains('=') => text.into(),
        Kind::Aclitem => return Err(error!(INVALID_TEXT_REPRESENTATION, "missing \"=\" sign")),
        Kind::Enum if ty.is_enum() => enums::parse(ty, text, context)?,
        _ if ty.is_object_name() => match text {
            "-" => Value::Int(0),
            _ if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) => {
                parse(Type::OID, text, context)?
            }
            _ => context.object_oid(ty, text)?.into(),
        },
        _ => return Err(no_input(ty)),
    })
}

/// [`parse`] and then [`apply_typmod`]. An interval's typmod also gives the unit of a bare number, as in
/// `interval '2' day`.
pub fn parse_with_typmod(
    ty: Type,
    typmod: i32,
    cast: CastContext,
    text: &str,
    context: &dyn Context,
) -> Result<Value> {
    if typmod == NO_TYPMOD {
        return parse(ty, text, context);
    }
    let value =
        if ty == Type::INTERVAL { Interval::parse(text, typmod)?.into() } else { parse(ty, text, context)? };
    apply_typmod(value, ty, typmod, cast)
}

pub(crate) fn no_input(ty: Type) -> Error {
    if ty == Type::RECORD {
        return error!(FEATURE_NOT_SUPPORTED, "input of anonymous composite types is not implemented");
    }
    error!(FEATURE_NOT_SUPPORTED, "cannot accept a value of type {}", ty.name())
}

/// Appends the text form. NULL appends nothing.
#[inline]
pub fn write(out: &mut Vec<u8>, ty: Type, value: &Value, context: &dyn Context) -> Result<()> {
    match value {
        Value::Null => {}
        Value::Int(number) if ty.is_integer() => write_integer(out, *number),
        Value::Float(order) if ty.is_enum() => enums::write(out, ty, *order, context)?,
        Value::Int(number) => write_coded(out, ty, *number, context),
        Value::Text(text) => out.extend_from_slice(text.as_bytes()),
        Value::Bool(truth) => out.push(if *truth { b't' } else { b'f' }),
        Value::Float(number) => float::write(out, ty, *number, context.extra_float_digits()),
        Value::Numeric(number) => number.write_text(out),
        Value::Interval(interval) => interval.write(out, context.interval_style()),
        Value::Bytes(_) if ty != Type::BYTEA => out.extend(Network::of(value).show(ty).bytes()),
        Value::Bytes(bytes) if context.escapes_bytea() => {
            crate::value::make_room(4 * bytes.len())?;
            for &byte in &**bytes {
                match byte {
                    b'\\' => out.extend(b"\\\\"),
                    b' '..=b'~' => out.push(byte),
                    _ => out.extend(octal_escape(byte)),
                }
            }
        }
        Value::Bytes(bytes) => {
            crate::value::make_room(2 * bytes.len())?;
            out.extend_from_slice(b"\\x");
            out.extend(hex(bytes));
        }
        Value::Uuid(bytes) => {
            let mut buffer = [0; uuid::fmt::Hyphenated::LENGTH];
            out.extend_from_slice(
                uuid::Uuid::from_bytes(*bytes).hyphenated().encode_lower(&mut buffer).as_bytes(),
            );
        }
        Value::Array(vector) if ty.is_vector() => {
            for (index, item) in vector.values().iter().enumerate() {
                out.extend((index > 0).then_some(b' '));
                write_integer(out, item.as_int());
            }
        }
        Value::Array(array) => composite::write_array(out, ty.scalar(), array, context)?,
        Value::Record(record) => composite::write_record(out, record, context)?,
    }
    Ok(())
}

/// The text form, for messages and casts.
pub fn to_string(ty: Type, value: &Value, context: &dyn Context) -> Result<String> {
    let mut out = Vec::new();
    write(&mut out, ty, value, context)?;
    Ok(into_string(out))
}

/// Takes bytes that were put together from whole strings.
pub(crate) fn into_string(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_default()
}

/// Writes a type that is held as an integer but is not one to SQL.
fn write_coded(out: &mut Vec<u8>, ty: Type, number: i64, context: &dyn Context) {
    match ty {
        Type::DATE | Type::TIME | Type::TIMETZ | Type::TIMESTAMP | Type::TIMESTAMPTZ => {
            datetime::write(out, ty, number, context);
        }
        Type::CHAR if number == 0 => {}
        Type::CHAR if number < 0x80 => out.push(number as u8),
        Type::CHAR => out.extend(octal_escape(number as u8)),
        Type::PG_LSN => append(out, format_args!("{:X}/{:X}", (number >> 32) as u32, number as u32)),
        Type::TID => append(out, format_args!("({},{})", number >> 16, number as u16)),
        _ if ty.is_object_name() && number == 0 => out.push(b'-'),
        _ => match ty.is_object_name().then(|| context.object_name(ty, number as u32)).flatten() {
            Some(name) => out.extend_from_slice(name.as_bytes()),
            None => write_integer(out, number as u64),
        },
    }
}

pub(crate) fn append(out: &mut Vec<u8>, formatted: std::fmt::Arguments) {
    // Writing to a vector cannot fail.
    let _ = std::io::Write::write_fmt(out, formatted);
}

#[inline]
fn write_integer(out: &mut Vec<u8>, number: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

/// Writes a number that is not negative, with zeros in front up to `width`.
pub(crate) fn write_padded(out: &mut Vec<u8>, number: i64, width: usize) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number);
    out.extend(repeat_n(b'0', width.saturating_sub(digits.len())).chain(digits.bytes()));
}

pub(crate) fn hex(bytes: &[u8]) -> impl Iterator<Item = u8> {
    bytes.iter().flat_map(|byte| [byte >> 4, byte & 15].map(|half| b"0123456789abcdef"[usize::from(half)]))
}

pub(crate) fn octal_escape(byte: u8) -> [u8; 4] {
    [b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)]
}
