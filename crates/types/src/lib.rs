//! SQL values: text and binary forms, operators, row and key encoding.
//!
//! A [`Value`] does not know its [`Type`]: types are settled when a statement is planned, and every
//! operation here is told which one it works on.
//!
//! | To | Use |
//! |---|---|
//! | name a type, build or print a typmod | [`Type`], [`Type::lookup`], [`Type::typmod`], [`Type::format`] |
//! | read or write a client's value | [`text::parse`], [`text::write`], [`binary::receive`], [`binary::send`] |
//! | compare or hash | [`compare`], [`equal`], [`hash`] |
//! | convert | [`Cast`], [`apply_typmod`], [`common_type`] |
//! | find a function, aggregate or operator | [`function::named`], [`resolve_function`], [`resolve_operator`] |
//! | call it | [`function::Body`], [`function::Call`], [`function::Accumulator`] |
//! | store a row | [`row`] |
//! | build an index, sort or hash key | [`key`] |
//! | supply the time zone, the clock and catalog names | [`Context`] |

#![forbid(unsafe_code)]

mod array;
pub mod binary;
mod cast;
mod context;
pub mod datetime;
mod enums;
mod float;
pub mod function;
mod json;
pub mod key;
pub mod leading;
mod network;
mod numeric;
mod order;
mod resolve;
pub mod row;
mod string;
pub mod text;
mod ty;
mod typmod;
mod value;
mod varint;

pub use array::{Array, Dimension};
pub use cast::{Cast, CastContext};
pub use context::{Context, DefaultContext};
pub use datetime::{DateStyle, Interval, IntervalStyle, TimeZone};
pub use numeric::Numeric;
pub use order::{compare, equal, hash};
pub use resolve::{Resolved, Signature, common_type, resolve_function, resolve_operator};
pub use string::{Text, validate_utf8};
pub use ty::{Category, Kind, Type};
pub use typmod::{NO_TYPMOD, apply_typmod};
pub use value::{MAX_VALUE_BYTES, Record, Value};
