//! Order, equality and hashing, as SQL defines them for each type.

use std::cmp::Ordering;
use std::hash::Hasher;

use cohort_wire::{Result, error};

use crate::json::Node;
use crate::network::Network;
use crate::string::unpadded;
use crate::{Array, Kind, Type, Value, float};

/// SQL's order, made total: NULL equals NULL and follows everything else.
#[inline]
pub fn compare(ty: Type, a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) if is_unsigned(ty) => (*a as u64).cmp(&(*b as u64)),
        (Value::Int(a), Value::Int(b)) => a.cmp(b),
        _ => compare_other(ty, a, b),
    }
}

fn compare_other(ty: Type, a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::Float(a), Value::Float(b)) => float::rank(*a).cmp(&float::rank(*b)),
        (Value::Numeric(a), Value::Numeric(b)) => a.cmp(b),
        (Value::Text(a), Value::Text(b)) if sorts_as_bytes(ty) => a.compare(b),
        _ => compare_rest(ty, a, b),
    }
}

#[inline]
fn sorts_as_bytes(string: Type) -> bool {
    !matches!(string.kind(), Kind::Bpchar | Kind::Jsonb)
}

/// Apart from [`compare_other`], so that the commoner types do not pay for its stack frame.
#[inline(never)]
fn compare_rest(ty: Type, a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::Null, _) | (_, Value::Null) => a.is_null().cmp(&b.is_null()),
        (Value::Bool(a), Value::Bool(b)) => a.cmp(b),
        (Value::Interval(a), Value::Interval(b)) => a.span().cmp(&b.span()),
        (Value::Array(a), Value::Array(b)) => {
            let orders = a.values().iter().zip(b.values()).map(|(a, b)| compare(ty.scalar(), a, b));
            first_difference(orders)
                .then_with(|| a.values().len().cmp(&b.values().len()))
                .then_with(|| shape(a).cmp(shape(b)))
        }
        (Value::Record(a), Value::Record(b)) => {
            let orders = a.fields().zip(&b.values).map(|((ty, a), b)| compare(ty, a, b));
            first_difference(orders).then_with(|| a.values.len().cmp(&b.values.len()))
        }
        _ if has_sort_key(ty) => sort_key(ty, a).cmp(&sort_key(ty, b)),
        _ => significant_bytes(ty, a).cmp(significant_bytes(ty, b)),
    }
}

/// `IS NOT DISTINCT FROM`
#[inline]
pub fn equal(ty: Type, a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => a == b,
        (Value::Text(a), Value::Text(b)) if sorts_as_bytes(ty) => a == b,
        _ => compare_other(ty, a, b).is_eq(),
    }
}

/// Feeds a hasher so that [`equal`] values hash alike.
pub fn hash(ty: Type, value: &Value, state: &mut impl Hasher) {
    match value {
        Value::Null => state.write_u8(u8::MAX),
        Value::Bool(truth) => state.write_u8((*truth).into()),
        Value::Int(number) => state.write_i64(*number),
        Value::Float(number) => state.write_i64(float::rank(*number)),
        Value::Interval(interval) => state.write_i128(interval.span()),
        Value::Numeric(number) => number.with_significand(|digits, magnitude| {
            state.write(digits);
            state.write_i32(magnitude << 2 | (number.signum() + 1));
        }),
        Value::Text(_) | Value::Bytes(_) if has_sort_key(ty) => state.write(&sort_key(ty, value)),
        Value::Text(_) | Value::Bytes(_) | Value::Uuid(_) => {
            let bytes = significant_bytes(ty, value);
            state.write_usize(bytes.len());
            state.write(bytes);
        }
        Value::Array(array) => array.values().iter().for_each(|item| hash(ty.scalar(), item, state)),
        Value::Record(record) => record.fields().for_each(|(ty, field)| hash(ty, field, state)),
    }
}

/// Refuses records of different make, which their one type cannot rule out beforehand.
#[inline]
pub(crate) fn check_comparable(a: &Value, b: &Value) -> Result<()> {
    let (Value::Record(a), Value::Record(b)) = (a, b) else { return Ok(()) };
    if let Some((column, (a, b))) = (1..).zip(a.types.iter().zip(&*b.types)).find(|(_, (a, b))| a != b) {
        return Err(error!(
            DATATYPE_MISMATCH,
            "cannot compare dissimilar column types {a} and {b} at record column {column}"
        ));
    }
    if a.types.len() != b.types.len() {
        return Err(error!(
            DATATYPE_MISMATCH,
            "cannot compare record types with different numbers of columns"
        ));
    }
    Ok(())
}

#[inline]
pub(crate) fn is_unsigned(ty: Type) -> bool {
    matches!(ty.kind(), Kind::Xid8 | Kind::PgLsn)
}

#[inline]
pub(crate) fn significant_bytes(ty: Type, value: &Value) -> &[u8] {
    if ty == Type::BPCHAR { unpadded(value.as_bytes()) } else { value.as_bytes() }
}

/// Whether values of this type do not sort as the bytes that hold them, but as their [`sort_key`].
#[inline]
pub(crate) fn has_sort_key(ty: Type) -> bool {
    matches!(ty.kind(), Kind::Jsonb | Kind::Inet | Kind::Cidr)
}

pub(crate) fn sort_key(ty: Type, value: &Value) -> Vec<u8> {
    if ty == Type::JSONB { Node::sort_key(value.as_str()) } else { Network::of(value).sort_key() }
}

/// What orders arrays with the same elements: the dimension count, the lengths, the lower bounds.
pub(crate) fn shape(array: &Array) -> impl Iterator<Item = i32> {
    let dimensions = array.dimensions().iter();
    let lengths = dimensions.clone().map(|dimension| dimension.length);
    [dimensions.len() as i32].into_iter().chain(lengths).chain(dimensions.map(|dimension| dimension.lower))
}

fn first_difference(mut orders: impl Iterator<Item = Ordering>) -> Ordering {
    orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}
