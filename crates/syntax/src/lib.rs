//! SQL lexer, parser and syntax tree, for PostgreSQL 18's dialect.
//!
//! ```text
//!                    ┌─▶ parser ──────▶ ast
//! text ──▶ lexer ────┤
//!                    └─▶ fingerprint ─▶ key of the plan cache, literals
//! ```
//!
//! Text that PostgreSQL's grammar refuses gets 42601. A feature that PostgreSQL has and Cohort lacks
//! gets 0A000 as soon as its opening words are read.

#![forbid(unsafe_code)]
#![expect(clippy::redundant_closure_for_method_calls, reason = "a method is tied to one `Parser<'a>`")]

pub mod ast;
mod fingerprint;
mod identifier;
pub mod keyword;
mod lexer;
mod literal;
mod parser;
mod password;
mod split;

use ast::{Expr, Statement, TypeName};
use cohort_wire::Result;
pub use fingerprint::{LiteralClass, LiteralSpan, fingerprint};
pub use identifier::{
    MAX_IDENTIFIER_BYTES, long_identifiers, parse_qualified_name, quote_ident, split_identifiers,
};
pub use keyword::{is_bare_label, restricted_keywords};
pub use parser::MAX_DEPTH;
pub use password::without_passwords;
pub use split::{Splitter, Stop, tokens};

/// Parses statements separated by semicolons. Empty ones are left out.
pub fn parse(sql: &str) -> Result<Vec<Statement>> {
    parser::parse_all(sql, |parser| parser.statements())
}

/// Parses a text that is one expression.
pub fn parse_expr(sql: &str) -> Result<Expr> {
    parser::parse_all(sql, |parser| parser.expr())
}

/// Parses a text that is one type name, as the input of `regtype` is.
pub fn parse_type_name(sql: &str) -> Result<TypeName> {
    parser::parse_all(sql, |parser| parser.type_name())
}
