//! The parser's tokens, with what it must know about each parenthesis before it enters it.
//!
//! The second token alone does not tell `((SELECT 1) UNION SELECT 2)`, a query, from
//! `((SELECT 1) + 2)`, an expression. One pass from right to left pairs the parentheses and settles
//! that for all of them, so the parser never has to try one reading and then the other.

use cohort_wire::{Result, pace};

use crate::LiteralClass;
use crate::keyword::{self, Category};
use crate::lexer::{Kind, Lexer};

#[derive(Clone, Copy)]
pub struct Token<'a> {
    /// In lower case, and empty for the last token.
    pub text: &'a str,
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
    /// Of a word. Every other token counts as reserved, except quoted identifiers.
    pub category: Category,
    /// Of a [`Kind::Literal`].
    pub slot: u32,
    /// Of `(`: how far ahead the token after its `)` lies.
    pub extent: u32,
    /// Of `(`: it holds a query and nothing else.
    pub holds_query: bool,
}

impl Token<'_> {
    pub fn is_string(&self) -> bool {
        matches!(self.kind, Kind::Literal(LiteralClass::String) | Kind::FancyString)
    }

    pub fn is_number(&self) -> bool {
        matches!(self.kind, Kind::Literal(_) | Kind::FancyNumber) && !self.is_string()
    }

    /// A word of any category, or a quoted identifier.
    pub fn is_label(&self) -> bool {
        matches!(self.kind, Kind::Word | Kind::QuotedIdent | Kind::UnicodeIdent)
    }
}

/// `folded` is `sql` in lower case. A lexical error becomes the last token, so that a syntax error
/// before it is reported first.
pub fn tokenize<'a>(folded: &'a str, sql: &str) -> Result<Vec<Token<'a>>> {
    let mut lexer = Lexer::new(sql);
    let mut tokens = Vec::with_capacity(32);
    let mut slot = 0;
    loop {
        pace::step(sql.len())?;
        let kind = lexer.next_token();
        let last = matches!(kind, Kind::End | Kind::Invalid(_));
        let text = match &folded[lexer.start..lexer.end] {
            _ if last => "",
            "n" if folded[lexer.end..].starts_with('\'') => "nchar",
            "!=" => "<>",
            text => text,
        };
        let category = match kind {
            Kind::Word => keyword::category(text),
            Kind::QuotedIdent | Kind::UnicodeIdent => Category::Unreserved,
            _ => Category::Reserved,
        };
        let (start, end) = (lexer.start as u32, lexer.end as u32);
        tokens.push(Token { text, kind, start, end, category, slot, extent: 0, holds_query: false });
        slot += u32::from(matches!(kind, Kind::Literal(_)));
        if last {
            pair_parentheses(&mut tokens)?;
            return Ok(tokens);
        }
    }
}

fn pair_parentheses(tokens: &mut [Token]) -> Result<()> {
    let last = tokens.len() - 1;
    let mut after_closers = Vec::new();
    for index in (0..last).rev() {
        pace::step(last)?;
        match tokens[index].text {
            ")" => after_closers.push(index + 1),
            "(" => {
                let first = &tokens[index + 1];
                tokens[index].holds_query = match first.text {
                    "select" | "with" | "table" => true,
                    "values" => tokens[index + 2].text == "(",
                    "(" => {
                        first.holds_query && continues_query(tokens[index + 1 + first.extent as usize].text)
                    }
                    _ => false,
                };
                tokens[index].extent = (after_closers.pop().unwrap_or(last) - index) as u32;
            }
            _ => {}
        }
    }
    Ok(())
}

fn continues_query(text: &str) -> bool {
    matches!(text, ")" | "union" | "intersect" | "except" | "order" | "limit" | "offset" | "fetch" | "for")
}
