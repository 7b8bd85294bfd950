//! A statement's text less its literals, as the key of a plan cache.
//!
//! ```text
//! text      UPDATE t SET n = n + -42 WHERE name = 'it''s'
//! key       UPDATE t SET n = n + -<Int4> WHERE name = <String>
//! literals  slot 0: 42, slot 1: it's
//! ```
//!
//! Texts with equal keys have the same tokens, apart from the values of literals. So their trees
//! differ only in offsets and in the [`Literal`](crate::ast::Literal) nodes that have slots, provided
//! that the literals without a node are equal too. The 10 of `varchar(10)` is such a literal: a cache
//! must compare the text of every slot that its plan does not take as a parameter.

use std::borrow::Cow;
use std::ops::Range;

use crate::ast::LiteralValue;
use crate::lexer::{Kind, Lexer};
use crate::literal;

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
    /// A string's contents, or a number's digits. `sql` is the text that was fingerprinted.
    pub fn text<'a>(&self, sql: &'a str) -> Cow<'a, str> {
        let token = &sql[self.range.clone()];
        if self.class == LiteralClass::String { literal::plain_string(token) } else { Cow::Borrowed(token) }
    }

    /// What the parser would put in the node with this literal's slot.
    pub fn value(&self, sql: &str, negated: bool) -> LiteralValue {
        match self.class {
            LiteralClass::Int4 | LiteralClass::Int8 => {
                LiteralValue::Integer(if negated { -self.integer } else { self.integer })
            }
            LiteralClass::Number if negated => LiteralValue::Number(format!("-{}", self.text(sql))),
            LiteralClass::Number => LiteralValue::Number(self.text(sql).into_owned()),
            LiteralClass::String => LiteralValue::String(self.text(sql).into_owned()),
        }
    }
}

/// A literal's marker is this plus its class. UTF-8 has no such bytes, so no text can forge one.
const FIRST_MARKER: u8 = 0xF8;

/// Replaces the contents of `key` with `sql` less its literals, and those of `literals` with them.
/// It allocates only to grow the two.
///
/// Returns false for a text that should not be cached: one with a lexical error, with a literal in
/// an unusual form, or with 2^31 or 2^63, whose type depends on their sign.
pub fn fingerprint(sql: &str, key: &mut Vec<u8>, literals: &mut Vec<LiteralSpan>) -> bool {
    key.clear();
    literals.clear();
    let mut lexer = Lexer::new(sql);
    let mut copied = 0;
    loop {
        match lexer.next_token() {
            Kind::Word | Kind::QuotedIdent | Kind::Parameter | Kind::Operator | Kind::Punctuation => {}
            Kind::Literal(class) => {
                let range = lexer.start..lexer.end;
                let integer = match class {
                    LiteralClass::Int8 if lexer.integer == 1 << 31 => return false,
                    LiteralClass::Number if sql[range.clone()].parse() == Ok(1_u64 << 63) => return false,
                    LiteralClass::Int4 | LiteralClass::Int8 => lexer.integer,
                    LiteralClass::Number | LiteralClass::String => 0,
                };
                key.extend_from_slice(&sql.as_bytes()[copied..range.start]);
                key.push(FIRST_MARKER + class as u8);
                copied = range.end;
                literals.push(LiteralSpan { class, range, integer });
            }
            Kind::End => {
                key.extend_from_slice(&sql.as_bytes()[copied..]);
                return true;
            }
            Kind::FancyNumber | Kind::FancyString | Kind::Bits | Kind::UnicodeIdent | Kind::Invalid(_) => {
                return false;
            }
        }
    }
}
