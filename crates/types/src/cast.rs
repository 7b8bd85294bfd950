//! Casts: which exist, where each may be used, and what it does.

use cohort_wire::{Result, error};

use crate::function::Volatility;
use crate::json::Raw;
use crate::network::Network;
use crate::string::clip_name;
use crate::{Category, Context, Interval, Numeric, Type, Value, datetime, float, text};

/// Where a cast may be used. Each allows all that the ones before it allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CastContext {
    Implicit,
    Assignment,
    Explicit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cast {
    pub from: Type,
    pub to: Type,
}

/// Along each ladder, going up is implicit and going down takes an assignment.
const LADDERS: [&[Type]; 5] = [
    &[Type::INT2, Type::INT4, Type::INT8, Type::NUMERIC, Type::FLOAT4, Type::FLOAT8],
    &[Type::DATE, Type::TIMESTAMP, Type::TIMESTAMPTZ],
    &[Type::TIME, Type::INTERVAL],
    &[Type::TIME, Type::TIMETZ],
    &[Type::CIDR, Type::INET],
];

fn is_oid(ty: Type) -> bool {
    ty == Type::OID || ty.is_object_name()
}

/// The first context in which the cast is allowed.
fn least_context(from: Type, to: Type) -> Option<CastContext> {
    use CastContext::{Assignment, Explicit, Implicit};
    if let (Some(element), Some(target)) = (from.element(), to.element()) {
        return least_context(element, target).filter(|_| from == to || !to.is_vector());
    }
    let rung = |ladder: &[Type], ty| ladder.iter().position(|&other| other == ty);
    if let Some((from, to)) = LADDERS.iter().find_map(|ladder| rung(ladder, from).zip(rung(ladder, to))) {
        return Some(if from <= to { Implicit } else { Assignment });
    }
    Some(match (from, to) {
        _ if from == to => Implicit,
        (Type::NAME, Type::VARCHAR | Type::BPCHAR) => Assignment,
        _ if from.is_string() && to.is_string() => Implicit,
        (Type::UNKNOWN, _)
        | (Type::CHAR | Type::PG_NODE_TREE, Type::TEXT)
        | (Type::TEXT | Type::VARCHAR, Type::REGCLASS)
        | (Type::REGPROC | Type::REGPROCEDURE, Type::REGPROC | Type::REGPROCEDURE)
        | (Type::REGOPER | Type::REGOPERATOR, Type::REGOPER | Type::REGOPERATOR) => Implicit,
        (Type::OID, _) if to.is_object_name() => Implicit,
        (_, Type::OID) if from.is_object_name() => Implicit,
        _ if from.is_integer() && is_oid(to) => Implicit,
        (_, Type::INT4 | Type::INT8) if is_oid(from) => Assignment,
        (Type::TEXT | Type::VARCHAR | Type::BPCHAR, Type::CHAR)
        | (Type::TIMESTAMP | Type::TIMESTAMPTZ, Type::TIME)
        | (Type::TIMESTAMPTZ, Type::TIMETZ)
        | (Type::JSON, Type::JSONB)
        | (Type::JSONB, Type::JSON) => Assignment,
        (Type::JSONB, _) if to == Type::BOOL || LADDERS[0].contains(&to) => Explicit,
        (Type::INT4, Type::BOOL | Type::CHAR)
        | (Type::BOOL | Type::CHAR, Type::INT4)
        | (Type::XID8, Type::XID) => Explicit,
        (Type::BYTEA, other) | (other, Type::BYTEA) if other.is_integer() => Explicit,
        // Anything else can only go by way of its text form.
        _ if to.is_string() => Assignment,
        _ if from.is_string() => Explicit,
        _ => return None,
    })
}

impl Cast {
    /// Finds the cast, also from a type to itself and from unknown to anything.
    pub fn find(from: Type, to: Type, context: CastContext) -> Option<Self> {
        (least_context(from, to)? <= context).then_some(Self { from, to })
    }

    /// Whether every value stays as it is, so that the cast need not run (int4 to int8, varchar to text).
    pub fn is_identity(self) -> bool {
        match (self.from, self.to) {
            (from, to) if from.is_array() && to.is_array() => {
                Self { from: from.scalar(), to: to.scalar() }.is_identity()
            }
            (Type::INT2, Type::INT4)
            | (Type::INT2 | Type::INT4, Type::INT8)
            | (Type::FLOAT4, Type::FLOAT8)
            | (Type::CIDR, Type::INET)
            | (Type::JSONB, Type::JSON)
            | (
                Type::UNKNOWN | Type::TEXT | Type::VARCHAR | Type::NAME,
                Type::TEXT | Type::VARCHAR | Type::BPCHAR,
            ) => true,
            (from, to) => from == to || is_oid(from) && (is_oid(to) || to == Type::INT8),
        }
    }

    /// Stable if the result depends on the time zone, the date style or the catalog.
    pub fn volatility(self) -> Volatility {
        let (from, to) = (self.from.scalar(), self.to.scalar());
        let textual = |ty: Type| ty.is_string() || ty == Type::UNKNOWN;
        let local = |ty: Type| {
            ty.category() == Category::DateTime
                || ty.is_object_name()
                || ty.is_enum()
                || matches!(ty, Type::RECORD | Type::INTERVAL)
        };
        let zoned = (from == Type::TIMESTAMPTZ) != (to == Type::TIMESTAMPTZ)
            || (from, to) == (Type::TIME, Type::TIMETZ);
        if zoned || textual(from) && local(to) || local(from) && textual(to) {
            Volatility::Stable
        } else {
            Volatility::Immutable
        }
    }

    /// NULL stays NULL.
    pub fn apply(self, value: &Value, context: &dyn Context) -> Result<Value> {
        let Self { from, to } = self;
        Ok(match value {
            Value::Null => Value::Null,
            &Value::Int(number) if from.is_integer() && to.is_integer() => {
                to.check_integer(Some(number))?.into()
            }
            &Value::Int(number) if from.is_integer() && to.is_string() => {
                itoa::Buffer::new().format(number).into()
            }
            _ if self.is_identity() => value.clone(),
            Value::Array(array) if to.is_array() => {
                let each = Self { from: from.scalar(), to: to.scalar() };
                array.try_map(|item| each.apply(item, context))?.into()
            }
            Value::Text(string) if from == Type::BPCHAR && to.is_string() => {
                text::parse(to, string.trim_end_matches(' '), context)?
            }
            Value::Text(json) if from == Type::JSONB && !to.is_string() => match (Raw(json).kind(), to) {
                ("null", _) => Value::Null,
                ("boolean", Type::BOOL) => text::parse(to, json, context)?,
                ("number", _) if to != Type::BOOL => {
                    Self { from: Type::NUMERIC, to }.apply(&Numeric::parse(json)?.into(), context)?
                }
                (kind, _) => {
                    let kind = kind.replace("number", "numeric");
                    return Err(error!(INVALID_PARAMETER_VALUE, "cannot cast jsonb {kind} to type {to}"));
                }
            },
            Value::Bytes(_) if to == Type::CIDR => Network::of(value).without_host().into(),
            Value::Bytes(_) if from == Type::INET && to != Type::NAME => {
                Network::of(value).show(Type::CIDR).into()
            }
            Value::Text(string) => text::parse(to, string, context)?,
            Value::Bool(truth) if to == Type::INT4 => Value::Int((*truth).into()),
            Value::Bool(truth) if to != Type::NAME => if *truth { "true" } else { "false" }.into(),
            _ if to == Type::NAME => clip_name(&text::to_string(from, value, context)?).into(),
            _ if to.is_string() => text::to_string(from, value, context)?.into(),
            &Value::Int(number) => self.convert_integer(number, context)?,
            &Value::Float(number) => self.convert_float(number)?,
            Value::Numeric(number) if to.is_integer() => {
                to.check_integer(number.to_integer(to)?.and_then(|wide| wide.try_into().ok()))?.into()
            }
            Value::Numeric(number) => number.to_float(to)?.into(),
            Value::Interval(interval) if interval.is_finite() => {
                interval.micros.rem_euclid(datetime::MICROS_PER_DAY).into()
            }
            Value::Interval(_) => {
                return Err(error!(DATETIME_FIELD_OVERFLOW, "cannot convert infinite interval to time"));
            }
            Value::Bytes(bytes) if bytes.len() <= to.length() as usize => {
                let spare = 64 - 8 * to.length();
                (bytes.iter().fold(0, |number: i64, &byte| number << 8 | i64::from(byte)) << spare >> spare)
                    .into()
            }
            Value::Bytes(_) => return Err(to.out_of_range()),
            _ => return Err(error!(CANNOT_COERCE, "cannot cast type {from} to {to}")),
        })
    }

    fn convert_integer(self, number: i64, context: &dyn Context) -> Result<Value> {
        Ok(match (self.from, self.to) {
            (_, Type::NUMERIC) => Numeric::from(number).into(),
            (_, Type::FLOAT8) => (number as f64).into(),
            (_, Type::FLOAT4) => f64::from(number as f32).into(),
            (_, Type::BOOL) => (number != 0).into(),
            (from, Type::BYTEA) => number.to_be_bytes()[8 - from.length() as usize..].into(),
            (_, Type::CHAR) => {
                Value::Int((i8::try_from(number).map_err(|_| Type::CHAR.out_of_range())? as u8).into())
            }
            (Type::CHAR, _) => Value::Int((number as i8).into()),
            (_, Type::INT4) => (number as i32).into(),
            (_, Type::INTERVAL) => Interval::from_micros(number).into(),
            (from, to) if from.category() == Category::DateTime => {
                datetime::convert(from, to, number, context)?.into()
            }
            (Type::INT8, _) => u32::try_from(number)
                .map_err(|_| error!(NUMERIC_VALUE_OUT_OF_RANGE, "OID out of range"))?
                .into(),
            _ => (number as u32).into(),
        })
    }

    fn convert_float(self, number: f64) -> Result<Value> {
        Ok(match self.to {
            Type::NUMERIC => Numeric::from_float(self.from, number)?.into(),
            Type::FLOAT4 => float::check(self.to, number, number.is_infinite(), number == 0.0)?.into(),
            to => to.check_integer(float::to_integer(number))?.into(),
        })
    }
}
