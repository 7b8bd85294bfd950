//! Constants and options where the grammar takes no expression.

use cohort_wire::{Error, Result, error};

use super::Parser;
use crate::ast::{Ident, LiteralValue, NamedOption, OptionValue};
use crate::literal;

pub(super) fn option(name: &str, value: OptionValue, offset: u32) -> NamedOption {
    NamedOption { name: name.into(), value, offset }
}

impl Parser<'_> {
    pub(super) fn at_string(&self) -> bool {
        self.token(0).is_string()
    }

    pub(super) fn string(&mut self) -> Result<String> {
        if !self.at_string() {
            return Err(self.unexpected());
        }
        let text = literal::string(self.source(), self.offset())?;
        self.advance();
        Ok(text)
    }

    pub(super) fn string_or_null(&mut self) -> Result<Option<String>> {
        if self.eat("null") { Ok(None) } else { self.string().map(Some) }
    }

    /// An integer without a sign that fits 32 bits.
    pub(super) fn integer(&mut self) -> Result<i32> {
        if self.token(0).is_number()
            && let Ok(LiteralValue::Integer(value)) = literal::number(self.source())
            && let Ok(value) = i32::try_from(value)
        {
            self.advance();
            return Ok(value);
        }
        Err(self.unexpected())
    }

    fn minus_sign(&mut self) -> bool {
        self.choose(&[("-", true), ("+", false)]) == Some(true)
    }

    pub(super) fn signed_integer(&mut self) -> Result<i32> {
        let sign = if self.minus_sign() { -1 } else { 1 };
        Ok(sign * self.integer()?)
    }

    pub(super) fn at_signed_number(&self) -> bool {
        matches!(self.peek(), "+" | "-") || self.token(0).is_number()
    }

    /// A number of any size, in decimal.
    fn signed_number(&mut self) -> Result<String> {
        let sign = if self.minus_sign() { "-" } else { "" };
        let text = match self.token(0).is_number().then(|| literal::number(self.source())).transpose()? {
            Some(LiteralValue::Integer(value)) => format!("{sign}{value}"),
            Some(LiteralValue::Number(digits)) => format!("{sign}{digits}"),
            _ => return Err(self.unexpected()),
        };
        self.advance();
        Ok(text)
    }

    pub(super) fn bigint(&mut self) -> Result<i64> {
        let text = self.signed_number()?;
        text.parse().map_err(|_| {
            if text.contains(['.', 'e', 'E']) {
                error!(INVALID_TEXT_REPRESENTATION, "invalid input syntax for type bigint: \"{text}\"")
            } else {
                error!(NUMERIC_VALUE_OUT_OF_RANGE, "value \"{text}\" is out of range for type bigint")
            }
        })
    }

    /// A word, a string or a signed number.
    pub(super) fn scalar(&mut self) -> Result<String> {
        if self.at_string() {
            self.string()
        } else if self.at_unreserved() || matches!(self.peek(), "true" | "false" | "on") {
            self.label()
        } else {
            self.signed_number()
        }
    }

    /// `(name [value], ...)`, as COPY, EXPLAIN, VACUUM and REINDEX take it.
    pub(super) fn utility_options(&mut self) -> Result<Vec<NamedOption>> {
        self.optional_paren_list(|p| {
            let Ident { name, offset } = p.ident_if(true)?;
            let value = match p.peek() {
                "," | ")" => OptionValue::Absent,
                "(" => OptionValue::List(p.paren_list(Self::scalar)?),
                "default" => OptionValue::Text(p.label()?),
                _ if p.eat("*") => OptionValue::Star,
                _ => OptionValue::Text(p.scalar()?),
            };
            Ok(NamedOption { name: if name == "analyse" { "analyze".into() } else { name }, value, offset })
        })
    }

    /// The options in parentheses, or else those of `words` that are there, in that order.
    pub(super) fn options_or_words(&mut self, words: &[&str]) -> Result<Vec<NamedOption>> {
        if self.at("(") && !self.token(0).holds_query {
            return self.utility_options();
        }
        let present = words.iter().filter_map(|&word| {
            let offset = self.offset();
            let found = self.eat(word) || (word == "analyze" && self.eat("analyse"));
            found.then(|| option(word, OptionValue::Absent, offset))
        });
        Ok(present.collect())
    }

    /// `(name [= value], ...)`
    pub(super) fn storage_parameters(&mut self) -> Result<Vec<NamedOption>> {
        self.paren_list(|p| {
            let Ident { name, offset } = p.ident_if(true)?;
            let name = p.dotted(name)?.join(".");
            let value = p.after("=", |p| if p.token(0).is_label() { p.label() } else { p.scalar() })?;
            Ok(NamedOption { name, value: value.map_or(OptionValue::Absent, OptionValue::Text), offset })
        })
    }

    pub(super) fn with_storage_parameters(&mut self) -> Result<Vec<NamedOption>> {
        Ok(self.after("with", Self::storage_parameters)?.unwrap_or_default())
    }

    /// `[CASCADE | RESTRICT]`
    pub(super) fn cascade(&mut self) -> bool {
        !self.eat("restrict") && self.eat("cascade")
    }

    /// `[phrase name]`, where Cohort has only the one choice `only`, such as a tablespace.
    pub(super) fn sole_choice(&mut self, phrase: &str, only: &str, what: &str) -> Result<()> {
        match self.after(phrase, Self::ident)? {
            Some(Ident { name, offset }) if name != only => {
                Err(Error::unsupported(format_args!("{what} \"{name}\"")).at(offset))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn tablespace(&mut self, phrase: &str) -> Result<()> {
        self.sole_choice(phrase, "pg_default", "tablespace")
    }
}
