//! What values need to know about the session they are used in.

use cohort_wire::{Error, Result};

use crate::{DateStyle, IntervalStyle, Text, TimeZone, Type, datetime};

/// A session's settings, clock and catalog. The defaults are those of a session that set nothing.
pub trait Context {
    fn time_zone(&self) -> TimeZone {
        TimeZone::UTC
    }

    fn date_style(&self) -> DateStyle {
        DateStyle::default()
    }

    fn interval_style(&self) -> IntervalStyle {
        IntervalStyle::default()
    }

    /// Whether `bytea_output` is `escape` rather than `hex`.
    fn escapes_bytea(&self) -> bool {
        false
    }

    /// The sort order of a label of the enum with this OID.
    fn enum_order(&self, _oid: u32, _label: &str) -> Option<f32> {
        None
    }

    /// The reverse of [`Context::enum_order`].
    fn enum_label(&self, _oid: u32, _order: f32) -> Option<Text> {
        None
    }

    /// Above zero, floats print in the shortest form that reads back exactly.
    fn extra_float_digits(&self) -> i32 {
        1
    }

    /// When the transaction began, as a timestamptz. See [`datetime::now`].
    fn transaction_time(&self) -> i64;

    /// When the statement began, as a timestamptz.
    fn statement_time(&self) -> i64;

    /// The OID that `name` stands for as input to `ty`, which is regclass or another reg* type.
    /// The name is as the user wrote it, with any quotes and schema. Numbers never get here.
    fn object_oid(&self, ty: Type, name: &str) -> Result<u32> {
        if ty != Type::REGTYPE {
            return Err(Error::unsupported(format_args!("{ty} input without a catalog")));
        }
        Type::all().find(|ty| ty.to_string() == name).map_or_else(|| Type::lookup(name), Ok).map(Type::oid)
    }

    /// The reverse of [`Context::object_oid`]. Given `None`, the number is shown.
    fn object_name(&self, ty: Type, oid: u32) -> Option<String> {
        Type::from_oid(oid).filter(|_| ty == Type::REGTYPE).map(|ty| ty.to_string())
    }
}

/// The context of work done outside any session.
#[derive(Clone, Copy, Debug)]
pub struct DefaultContext;

impl Context for DefaultContext {
    fn transaction_time(&self) -> i64 {
        datetime::now()
    }

    fn statement_time(&self) -> i64 {
        datetime::now()
    }
}
