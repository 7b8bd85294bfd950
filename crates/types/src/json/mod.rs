//! JSON. A value of either type is held as valid JSON text.
//!
//! A json keeps its text as it was given. A jsonb holds the one spelling that it prints as: keys sorted by
//! length and then by bytes, the last of equal keys, one space after `:` and `,`, numbers as numerics.
//!
//! ```text
//! json    {"bb":1e2, "a":0, "a":[ true ]}
//! jsonb   {"a": [true], "bb": 100}
//! ```
//!
//! Any part of such a text is again in that spelling. So reading a field is the same for both types: [`Raw`]
//! skips to it and returns a slice. Only what compares or changes a jsonb builds a [`Node`] tree.

mod convert;
mod node;
mod raw;
mod validate;

use cohort_wire::{Result, error};

pub(crate) use self::convert::{read, write};
pub(crate) use self::node::Node;
pub(crate) use self::raw::Raw;
use crate::text::append;
use crate::{Type, Value};

/// How deep arrays and objects may nest.
const MAX_DEPTH: usize = 1000;

/// Reads a json or jsonb.
pub(crate) fn parse(ty: Type, text: &str) -> Result<Value> {
    validate::check(text)?;
    from_valid(ty, text)
}

/// Makes a json or jsonb of text that is known to be valid.
pub(crate) fn from_valid(ty: Type, text: &str) -> Result<Value> {
    if ty == Type::JSONB { Node::parse(text)?.to_value() } else { Ok(text.into()) }
}

/// The depth inside one more array or object.
fn deeper(depth: usize) -> Result<usize> {
    if depth == MAX_DEPTH {
        return Err(error!(
            STATEMENT_TOO_COMPLEX,
            "JSON nesting depth exceeds the maximum allowed ({MAX_DEPTH})"
        ));
    }
    Ok(depth + 1)
}

pub(crate) fn write_string(out: &mut Vec<u8>, text: &[u8]) {
    out.push(b'"');
    for &byte in text {
        match byte {
            b'"' | b'\\' => out.extend([b'\\', byte]),
            8..=10 | 12 | 13 => out.extend([b'\\', b"btn fr"[usize::from(byte - 8)]]),
            ..b' ' => append(out, format_args!("\\u{byte:04x}")),
            _ => out.push(byte),
        }
    }
    out.push(b'"');
}
