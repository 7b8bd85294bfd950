//! A value in memory.

use std::rc::Rc;

use cohort_wire::{Result, error, pace};

use crate::{Array, Interval, Numeric, Text, Type};

/// No string, byte string or array may be larger.
pub const MAX_VALUE_BYTES: usize = (1 << 30) - 5;

/// A value of some [`Type`] that the holder knows. Cloning never copies more than its 24 bytes.
///
/// `==` tells whether two values are identical, so `1.0` differs from `1.00` and NULL equals NULL.
/// SQL's equality is [`crate::equal`].
#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    /// | Type | Meaning |
    /// |---|---|
    /// | int2, int4, int8, oid, xid, reg*, "char" | the number; all but the first three are unsigned |
    /// | xid8, pg_lsn | the bits of a `u64` |
    /// | tid | `page << 16 \| slot` |
    /// | date | days since 2000-01-01; the extremes of `i32` are the infinities |
    /// | time | microseconds since midnight |
    /// | timestamp, timestamptz | microseconds since 2000-01-01; the extremes of `i64` are the infinities |
    /// | timetz | the time and the zone, packed so as to order rightly |
    Int(i64),
    /// A float8, or a float4 widened exactly, or the sort order of an enum's label.
    Float(f64),
    /// Any string type, an unknown literal, or void (empty). A bpchar holds its padding.
    /// Also the text form of a json, jsonb, aclitem, pg_node_tree, or catalog column of type anyarray.
    Text(Text),
    /// A bytea, inet or cidr.
    Bytes(Rc<[u8]>),
    Numeric(Numeric),
    Interval(Interval),
    Uuid([u8; 16]),
    Array(Rc<Array>),
    Record(Rc<Record>),
}

const _: () = assert!(size_of::<Value>() == 24 && size_of::<Result<Value>>() == 24);

/// An anonymous row. Its type says nothing about its fields, so it carries their types itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub types: Rc<[Type]>,
    pub values: Vec<Value>,
    /// The names of the fields, if they are not `f1`, `f2` and so on.
    pub names: Option<Rc<[Text]>>,
}

impl Record {
    pub fn name(&self, field: usize) -> Text {
        let given = self.names.as_ref().and_then(|names| names.get(field));
        given.cloned().unwrap_or_else(|| format!("f{}", field + 1).into())
    }

    pub fn fields(&self) -> impl Iterator<Item = (Type, &Value)> {
        self.types.iter().copied().zip(&self.values)
    }
}

/// The accessors serve callers that know the type. Any other variant, NULL too, reads as zero or empty.
impl Value {
    pub const VOID: Self = Self::Text(Text::EMPTY);

    pub fn record(types: Rc<[Type]>, values: Vec<Self>) -> Self {
        Self::Record(Rc::new(Record { types, values, names: None }))
    }

    pub fn named_record(names: Rc<[Text]>, types: Rc<[Type]>, values: Vec<Self>) -> Self {
        Self::Record(Rc::new(Record { types, values, names: Some(names) }))
    }

    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    #[inline]
    pub fn as_bool(&self) -> bool {
        matches!(self, Self::Bool(true))
    }

    #[inline]
    pub fn as_int(&self) -> i64 {
        if let Self::Int(number) = self { *number } else { 0 }
    }

    #[inline]
    pub fn as_float(&self) -> f64 {
        if let Self::Float(number) = self { *number } else { 0.0 }
    }

    #[inline]
    pub fn as_str(&self) -> &str {
        if let Self::Text(text) = self { text.as_str() } else { "" }
    }

    /// The bytes of a string, bytea or uuid.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
            Self::Uuid(bytes) => bytes,
            _ => &[],
        }
    }

    #[inline]
    pub fn as_numeric(&self) -> &Numeric {
        if let Self::Numeric(number) = self { number } else { &Numeric::ZERO }
    }

    #[inline]
    pub fn as_text(&self) -> &Text {
        if let Self::Text(text) = self { text } else { &Text::EMPTY }
    }

    pub fn as_interval(&self) -> Interval {
        if let Self::Interval(interval) = self { *interval } else { Interval::ZERO }
    }

    pub fn as_array(&self) -> Option<&Array> {
        if let Self::Array(array) = self { Some(array) } else { None }
    }

    /// The elements of an array of any shape, in storage order.
    pub fn elements(&self) -> &[Self] {
        self.as_array().map_or(&[], Array::values)
    }

    /// Roughly how much memory the value keeps alive beyond its own 24 bytes.
    #[inline]
    pub fn heap_size(&self) -> usize {
        if let Self::Text(text) = self { text.heap_size() } else { self.other_heap_size() }
    }

    fn other_heap_size(&self) -> usize {
        let total = |values: &[Self]| size_of_val(values) + values.iter().map(Self::heap_size).sum::<usize>();
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Numeric(number) => number.heap_size(),
            Self::Array(array) => size_of::<Array>() + total(array.values()),
            Self::Record(record) => size_of::<Record>() + total(&record.values),
            _ => 0,
        }
    }
}

/// A place that is filled for each row mostly keeps its variant, so these overwrite only the contents. That
/// spares a drop and a move. The move is the dearer: the CPU stalls when it reads in wide pieces what it has
/// just written in narrow ones.
impl Value {
    #[inline]
    pub fn assign(&mut self, source: &Self) {
        match (self, source) {
            (Self::Int(place), Self::Int(number)) => *place = *number,
            (place, _) => place.assign_other(source),
        }
    }

    fn assign_other(&mut self, source: &Self) {
        match (self, source) {
            (Self::Text(place), Self::Text(text)) => place.assign(text),
            (Self::Float(place), Self::Float(number)) => *place = *number,
            (Self::Numeric(place), Self::Numeric(number)) => place.assign(number),
            (place, _) => *place = source.clone(),
        }
    }

    #[inline]
    pub fn set_int(&mut self, number: i64) {
        match self {
            Self::Int(place) => *place = number,
            _ => *self = Self::Int(number),
        }
    }

    #[inline]
    pub(crate) fn set_float(&mut self, number: f64) {
        match self {
            Self::Float(place) => *place = number,
            _ => *self = Self::Float(number),
        }
    }
}

/// Refuses a result of `bytes` bytes if that is past [`MAX_VALUE_BYTES`].
pub(crate) fn check_size(bytes: usize) -> Result<()> {
    if bytes > MAX_VALUE_BYTES {
        return Err(error!(PROGRAM_LIMIT_EXCEEDED, "requested length too large"));
    }
    Ok(())
}

/// The same for a result that a statement computes, which its session must also have memory and time for.
#[inline]
pub(crate) fn make_room(bytes: usize) -> Result<()> {
    check_size(bytes)?;
    pace::reserve(bytes)
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::Bytes(a), Self::Bytes(b)) => a == b,
            (Self::Numeric(a), Self::Numeric(b)) => a == b && a.scale() == b.scale(),
            (Self::Interval(a), Self::Interval(b)) => a == b,
            (Self::Uuid(a), Self::Uuid(b)) => a == b,
            (Self::Array(a), Self::Array(b)) => a == b,
            (Self::Record(a), Self::Record(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Value {}

macro_rules! conversions {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            #[inline]
            fn from(source: $source) -> Self {
                Self::$variant(source.into())
            }
        }
    )*};
}

conversions!(
    bool => Bool, i16 => Int, i32 => Int, u32 => Int, i64 => Int, f64 => Float, &str => Text, String => Text,
    Text => Text, &[u8] => Bytes, Vec<u8> => Bytes, Numeric => Numeric, Interval => Interval, Array => Array
);

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(source: Option<T>) -> Self {
        source.map_or(Self::Null, Into::into)
    }
}
