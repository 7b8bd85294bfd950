//! Names, by the keywords that each kind admits.

use cohort_wire::Result;

use super::{Parser, syntax_error};
use crate::ast::{Ident, QualifiedName};
use crate::identifier::{qualify, truncate, unquote};
use crate::keyword::Category;
use crate::lexer::Kind;
use crate::literal;

pub(super) fn qualified(parts: Vec<String>, offset: u32) -> Result<QualifiedName> {
    qualify(parts, offset).map_err(|name| {
        syntax_error(format!("improper qualified name (too many dotted names): {name}"), offset)
    })
}

impl Parser<'_> {
    /// Any word or quoted identifier.
    pub(super) fn label(&mut self) -> Result<String> {
        let name = match self.kind() {
            Kind::Word => truncate(self.peek()),
            Kind::QuotedIdent => unquote(self.source()),
            Kind::UnicodeIdent => literal::unicode_ident(self.source(), self.offset())?,
            _ => return Err(self.unexpected()),
        };
        self.advance();
        Ok(name)
    }

    pub(super) fn ident_if(&mut self, admitted: bool) -> Result<Ident> {
        let offset = self.offset();
        if admitted { Ok(Ident { name: self.label()?, offset }) } else { Err(self.unexpected()) }
    }

    pub(super) fn at_name(&self) -> bool {
        matches!(self.token(0).category, Category::Unreserved | Category::ColumnName)
    }

    pub(super) fn at_function_name(&self) -> bool {
        matches!(self.token(0).category, Category::Unreserved | Category::FunctionName)
    }

    pub(super) fn at_unreserved(&self) -> bool {
        self.token(0).category != Category::Reserved
    }

    /// The name of a column, a table or most other things.
    pub(super) fn ident(&mut self) -> Result<Ident> {
        self.ident_if(self.at_name())
    }

    pub(super) fn name(&mut self) -> Result<String> {
        Ok(self.ident()?.name)
    }

    /// A name, or nothing for `wildcard`.
    pub(super) fn name_or(&mut self, wildcard: &str) -> Result<Option<String>> {
        if self.eat(wildcard) { Ok(None) } else { self.name().map(Some) }
    }

    /// Any name but a fully reserved word.
    pub(super) fn unreserved(&mut self) -> Result<Ident> {
        self.ident_if(self.at_unreserved())
    }

    pub(super) fn column_list(&mut self) -> Result<Vec<Ident>> {
        self.paren_list(Self::ident)
    }

    pub(super) fn optional_column_list(&mut self) -> Result<Vec<Ident>> {
        self.optional_paren_list(Self::ident)
    }

    /// The parts of a dotted name, given the first.
    pub(super) fn dotted(&mut self, first: String) -> Result<Vec<String>> {
        let mut parts = vec![first];
        while self.eat(".") {
            parts.push(self.label()?);
        }
        Ok(parts)
    }

    /// A dotted name, as one string.
    pub(super) fn dotted_text(&mut self) -> Result<String> {
        let first = self.name()?;
        Ok(self.dotted(first)?.join("."))
    }

    pub(super) fn qualified_name(&mut self) -> Result<QualifiedName> {
        let Ident { name, offset } = self.ident()?;
        qualified(self.dotted(name)?, offset)
    }

    /// `[schema.]table.column`. `lone` is the error for a name of one part.
    pub(super) fn table_and_column(&mut self, lone: &str) -> Result<(QualifiedName, Ident)> {
        let Ident { name, offset } = self.ident()?;
        let mut parts = self.dotted(name)?;
        match parts.pop() {
            Some(name) if !parts.is_empty() => Ok((qualified(parts, offset)?, Ident { name, offset })),
            _ => Err(syntax_error(lone, offset)),
        }
    }

    /// A table, with the marks that would leave out or take in its descendants if it had any.
    pub(super) fn relation(&mut self) -> Result<QualifiedName> {
        if self.eat("only") {
            return if self.at("(") { self.parens(Self::qualified_name) } else { self.qualified_name() };
        }
        let name = self.qualified_name()?;
        self.eat("*");
        Ok(name)
    }
}
