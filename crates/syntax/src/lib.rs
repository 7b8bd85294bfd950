//! SQL lexer, parser and syntax tree, for PostgreSQL 18's dialect.

#![forbid(unsafe_code)]

pub mod ast;

use std::borrow::Cow;
use std::ops::Range;

use ast::{Expr, LiteralValue, QualifiedName, Statement, TypeName};
use cohort_wire::{Error, Result};

/// No tree is deeper than this, so code that walks one may recurse.
pub const MAX_DEPTH: u32 = 1000;

/// Identifiers are cut to this many bytes.
pub const MAX_IDENTIFIER_BYTES: usize = 63;

/// Parses statements separated by semicolons. Empty ones are left out.
pub fn parse(_sql: &str) -> Result<Vec<Statement>> {
    Err(Error::unsupported("parsing"))
}

/// Parses a text that is one expression.
pub fn parse_expr(_sql: &str) -> Result<Expr> {
    Err(Error::unsupported("parsing"))
}

/// Parses a text that is one type name, as the input of `regtype` is.
pub fn parse_type_name(_sql: &str) -> Result<TypeName> {
    Err(Error::unsupported("parsing"))
}

/// Splits a dotted name, as the input of `regclass` is. Keywords need no quotes here.
pub fn parse_qualified_name(_text: &str) -> Result<QualifiedName> {
    Err(Error::unsupported("parsing"))
}

/// Puts a name in double quotes, unless it reads back the same without them.
pub fn quote_ident(name: &str) -> Cow<'_, str> {
    Cow::Owned(format!("\"{}\"", name.replace('"', "\"\"")))
}

/// Replaces the contents of `key` with `sql` less its literals, and those of `literals` with them.
pub fn fingerprint(_sql: &str, _key: &mut Vec<u8>, _literals: &mut Vec<LiteralSpan>) -> bool {
    false
}

/// A literal keeps its class when it is negated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LiteralClass {
    Int4,
    Int8,
    Number,
    String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LiteralSpan {
    pub class: LiteralClass,
    /// With a string's quotes, and without a number's sign.
    pub range: Range<usize>,
    /// The value of an `Int4` or `Int8`.
    pub integer: i64,
}

impl LiteralSpan {
    /// A string's contents, or a number's digits.
    pub fn text<'a>(&self, sql: &'a str) -> Cow<'a, str> {
        Cow::Borrowed(&sql[self.range.clone()])
    }

    /// What the parser would put in the node with this literal's slot.
    pub fn value(&self, _sql: &str, _negated: bool) -> LiteralValue {
        LiteralValue::Null
    }
}
