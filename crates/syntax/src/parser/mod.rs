//! A recursive descent parser. This file has the cursor and the depth limit; the others have the rules.
//!
//! Rules name what they look for as lower-case phrases: `self.eat("if not exists")`. A quoted name or
//! a string keeps its quotes in its token's text, so it never matches. No rule backtracks. A phrase
//! that matches only in part leaves a mark, and a syntax error points at the furthest mark, which is
//! the first token that no statement could go on with.

mod alter;
mod call;
mod constraint;
mod copy;
mod create;
mod dml;
mod from;
mod grant;
mod group_by;
mod json;
mod name;
mod object;
mod operator;
mod primary;
mod query;
mod role;
mod sequence;
mod setting;
mod special;
mod statement;
mod table;
mod token;
mod type_name;
mod utility;
mod value;
mod window;

use std::fmt::Display;

use cohort_wire::{Error, Result, SqlState, error, pace};

use crate::ast::Sourced;
use crate::lexer::Kind;
use crate::password;
use query::SelectInto;
use token::Token;

/// No tree nests expressions, queries and joins deeper than this, so code that walks one may recurse.
/// Parentheses count as a level.
pub const MAX_DEPTH: u32 = 1000;

pub struct Parser<'a> {
    sql: &'a str,
    /// The last one is [`Kind::End`] or [`Kind::Invalid`], and is never passed.
    tokens: Vec<Token<'a>>,
    next: usize,
    /// The furthest token at which a phrase stopped matching.
    furthest: usize,
    /// The level of the node being parsed.
    depth: u32,
    /// The level of the deepest node below it so far.
    deepest: u32,
    select_into: SelectInto,
}

/// Applies a rule that must consume the whole text.
pub fn parse_all<T>(sql: &str, rule: impl FnOnce(&mut Parser) -> Result<T>) -> Result<T> {
    if u32::try_from(sql.len()).is_err() {
        return Err(error!(PROGRAM_LIMIT_EXCEEDED, "a query can have at most {} bytes", u32::MAX));
    }
    pace::reserve(sql.len())?;
    let folded = sql.to_ascii_lowercase();
    let tokens = token::tokenize(&folded, sql)?;
    let select_into = SelectInto::Forbidden;
    let mut parser = Parser { sql, tokens, next: 0, furthest: 0, depth: 0, deepest: 0, select_into };
    let parsed = rule(&mut parser)?;
    if parser.kind() == Kind::End { Ok(parsed) } else { Err(parser.unexpected()) }
}

fn syntax_error(message: impl Into<String>, offset: u32) -> Error {
    Error::new(SqlState::SYNTAX_ERROR, message).at(offset)
}

/// Fills the field of an option that may be given only once.
fn set_once<T>(field: &mut Option<T>, value: T, offset: u32) -> Result<()> {
    field.replace(value).map_or(Ok(()), |_| Err(redundant_option(offset)))
}

fn redundant_option(offset: u32) -> Error {
    syntax_error("conflicting or redundant options", offset)
}

impl<'a> Parser<'a> {
    /// The token that lies `ahead` after the next one.
    fn token(&self, ahead: usize) -> &Token<'a> {
        &self.tokens[(self.next + ahead).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> &'a str {
        self.token(0).text
    }

    fn peek_at(&self, ahead: usize) -> &'a str {
        self.token(ahead).text
    }

    fn kind(&self) -> Kind {
        self.token(0).kind
    }

    fn offset(&self) -> u32 {
        self.token(0).start
    }

    /// The next token as it was written.
    fn source(&self) -> &'a str {
        &self.sql[self.token(0).start as usize..self.token(0).end as usize]
    }

    /// Where the latest consumed token ends.
    fn consumed_end(&self) -> usize {
        self.tokens[self.next.saturating_sub(1)].end as usize
    }

    /// Consumes a token and gives its text.
    fn advance(&mut self) -> &'a str {
        let text = self.peek();
        self.next = (self.next + 1).min(self.tokens.len() - 1);
        text
    }

    /// How many tokens spell the phrase, or else how many spell a start of it.
    fn matching(&self, mut phrase: &str) -> Result<usize, usize> {
        let mut count = 0;
        loop {
            match phrase.strip_prefix(self.peek_at(count)) {
                Some("") => return Ok(count + 1),
                Some(rest) if let Some(rest) = rest.strip_prefix(' ') => phrase = rest,
                _ => return Err(count),
            }
            count += 1;
        }
    }

    fn at(&self, phrase: &str) -> bool {
        self.matching(phrase).is_ok()
    }

    /// Consumes the whole phrase or nothing.
    fn eat(&mut self, phrase: &str) -> bool {
        let matched = self.matching(phrase);
        match matched {
            Ok(count) => self.next += count,
            Err(count) => self.furthest = self.furthest.max(self.next + count),
        }
        matched.is_ok()
    }

    /// Consumes the first of the phrases that is there.
    fn eat_any(&mut self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.eat(phrase))
    }

    fn expect(&mut self, phrase: &str) -> Result<()> {
        self.expect_any(&[phrase])
    }

    fn expect_any(&mut self, phrases: &[&str]) -> Result<()> {
        if self.eat_any(phrases) { Ok(()) } else { Err(self.unexpected()) }
    }

    /// Consumes the first of the phrases that is there, and gives its meaning.
    fn choose<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(phrase, _)| self.eat(phrase)).map(|&(_, meaning)| meaning)
    }

    fn expect_choice<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<T> {
        self.choose(choices).ok_or_else(|| self.unexpected())
    }

    /// Applies the rule if the phrase comes first.
    fn after<T>(&mut self, phrase: &str, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        if self.eat(phrase) { rule(self).map(Some) } else { Ok(None) }
    }

    /// One item or more, separated by commas.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        loop {
            pace::step(self.sql.len())?;
            items.push(item(self)?);
            if !self.eat(",") {
                return Ok(items);
            }
        }
    }

    /// A list if the phrase comes first, or else no items.
    fn list_after<T>(&mut self, phrase: &str, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.eat(phrase) { self.list(item) } else { Ok(Vec::new()) }
    }

    fn parens<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let parsed = rule(self);
        if parsed.is_ok() {
            self.expect(")")?;
        }
        parsed
    }

    fn paren_list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.parens(|p| p.list(item))
    }

    /// A list in parentheses if one is there, or else no items.
    fn optional_paren_list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.at("(") { self.paren_list(item) } else { Ok(Vec::new()) }
    }

    /// Applies the rule and keeps the text that it consumed.
    fn sourced<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<Sourced<T>> {
        let start = self.offset() as usize;
        let node = rule(self)?;
        Ok(Sourced { node, text: self.sql[start..self.consumed_end()].to_owned() })
    }

    /// Applies a rule one level further down the tree. Every cycle of rules passes through here.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let deepest_sibling = std::mem::replace(&mut self.deepest, self.depth);
        self.sink()?;
        pace::step(self.sql.len())?;
        self.depth += 1;
        let parsed = rule(self);
        self.depth -= 1;
        self.deepest = self.deepest.max(deepest_sibling);
        parsed
    }

    /// Notes that what the innermost [`Self::nested`] has parsed so far gets a new parent. A loop that
    /// builds `((a + b) + c) + d` deepens the tree in this way, without recursing.
    fn sink(&mut self) -> Result<()> {
        self.deepest += 1;
        if self.deepest > MAX_DEPTH { Err(self.too_deep()) } else { Ok(()) }
    }

    fn too_deep(&self) -> Error {
        error!(STATEMENT_TOO_COMPLEX, "stack depth limit exceeded")
            .with_detail(format!("A statement can nest at most {MAX_DEPTH} levels deep."))
            .at(self.offset())
    }

    fn unexpected(&self) -> Error {
        self.error_near("syntax error")
    }

    fn is_in_password(&self, offset: u32) -> bool {
        password::spans(self.sql).iter().any(|span| span.contains(&(offset as usize)))
    }

    fn error_near(&self, message: &str) -> Error {
        let token = self.token(self.furthest.saturating_sub(self.next));
        let message = if let Kind::Invalid(fault) = token.kind { fault.message() } else { message };
        match &self.sql[token.start as usize..token.end as usize] {
            "" => syntax_error(format!("{message} at end of input"), token.start),
            _ if self.is_in_password(token.start) => {
                syntax_error(format!("{message} at or near \"{}\"", password::MASK), token.start)
            }
            text => syntax_error(format!("{message} at or near \"{text}\""), token.start),
        }
    }

    fn unsupported(&self, feature: impl Display) -> Error {
        Error::unsupported(feature).at(self.offset())
    }

    /// Fails with 0A000 if the phrase is next.
    fn refuse(&mut self, phrase: &str, feature: &str) -> Result<()> {
        let offset = self.offset();
        if self.eat(phrase) { Err(Error::unsupported(feature).at(offset)) } else { Ok(()) }
    }

    /// Fails with 0A000 if one of the phrases is next. The feature's name is `context` and the phrase.
    fn refuse_any(&mut self, context: &str, phrases: &[&str]) -> Result<()> {
        let offset = self.offset();
        let Some(phrase) = phrases.iter().find(|phrase| self.eat(phrase)) else { return Ok(()) };
        let feature = format!("{context} {}", phrase.trim_end_matches(" (").to_ascii_uppercase());
        Err(Error::unsupported(feature.trim_start()).at(offset))
    }
}
