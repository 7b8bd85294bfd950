//! COPY, with its options in both spellings.

use cohort_wire::Result;

use super::value::option;
use super::{Parser, syntax_error};
use crate::ast::{CopyKind, CopyStatement, NamedOption, OptionValue, StatementKind};

impl Parser<'_> {
    pub(super) fn copy(&mut self) -> Result<StatementKind> {
        let mut options = Vec::new();
        let kind = if self.at("(") {
            let statement = self.parens(|p| p.data_statement(false))?;
            self.expect("to")?;
            self.copy_endpoint_and_options(&mut options)?;
            CopyKind::OutOfStatement(statement)
        } else {
            if self.at("binary") {
                options.extend(self.unparenthesized_option()?);
            }
            let (table, columns) = (self.qualified_name()?, self.optional_column_list()?);
            let from = self.expect_choice(&[("from", true), ("to", false)])?;
            self.copy_endpoint_and_options(&mut options)?;
            if from {
                CopyKind::In { table, columns, filter: self.after("where", Self::expr)? }
            } else if self.at("where") {
                return Err(syntax_error("WHERE clause not allowed with COPY TO", self.offset()));
            } else {
                CopyKind::Out { table, columns }
            }
        };
        Ok(StatementKind::Copy(Box::new(CopyStatement { kind, options })))
    }

    fn copy_endpoint_and_options(&mut self, options: &mut Vec<NamedOption>) -> Result<()> {
        self.refuse("program", "COPY with a program")?;
        if self.at_string() {
            return Err(self
                .unsupported("COPY with a file on the server")
                .with_hint("Use STDIN or STDOUT, as psql's \\copy does."));
        }
        self.expect_any(&["stdin", "stdout"])?;
        let offset = self.offset();
        if self.eat_any(&["using delimiters", "delimiters"]) {
            options.push(option("delimiter", OptionValue::Text(self.string()?), offset));
        }
        self.eat("with");
        if self.at("(") {
            options.extend(self.utility_options()?);
        } else {
            while let Some(option) = self.unparenthesized_option()? {
                options.push(option);
            }
        }
        Ok(())
    }

    fn unparenthesized_option(&mut self) -> Result<Option<NamedOption>> {
        let (offset, word) = (self.offset(), self.peek());
        let forced = [
            ("force quote", "force_quote"),
            ("force not null", "force_not_null"),
            ("force null", "force_null"),
        ];
        let (name, value) = if self.eat_any(&["binary", "csv"]) {
            ("format", OptionValue::Text(word.into()))
        } else if self.eat_any(&["freeze", "header"]) {
            (word, OptionValue::Absent)
        } else if self.eat_any(&["delimiter", "null", "quote", "escape", "encoding"]) {
            if word != "encoding" {
                self.eat("as");
            }
            (word, OptionValue::Text(self.string()?))
        } else if let Some(name) = self.choose(&forced) {
            (name, if self.eat("*") { OptionValue::Star } else { OptionValue::List(self.list(Self::name)?) })
        } else {
            return Ok(None);
        };
        Ok(Some(option(name, value, offset)))
    }
}
