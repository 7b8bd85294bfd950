//! Type names, and SQL's spellings of the built-in ones.

use cohort_wire::{Result, error};

use super::name::qualified;
use super::{Parser, syntax_error};
use crate::ast::interval_fields::{ALL, DAY, HOUR, MINUTE, MONTH, SECOND, YEAR};
use crate::ast::{ExprKind, Ident, Literal, LiteralValue, QualifiedName, TypeName};

/// The catalog name of the type that a keyword begins, before any words that follow change it.
fn keyword_type(word: &str) -> Option<&'static str> {
    Some(match word {
        "smallint" => "int2",
        "int" | "integer" => "int4",
        "bigint" => "int8",
        "real" => "float4",
        "float" => "float8",
        "dec" | "decimal" | "numeric" => "numeric",
        "boolean" => "bool",
        "bit" => "bit",
        "char" | "character" | "nchar" | "national" => "bpchar",
        "varchar" => "varchar",
        "time" => "time",
        "timestamp" => "timestamp",
        "interval" => "interval",
        "json" => "json",
        _ => return None,
    })
}

pub(super) fn builtin_type(name: &str, modifiers: Vec<i32>, offset: u32) -> TypeName {
    TypeName { name: QualifiedName::builtin(name, offset), modifiers, array_dimensions: 0 }
}

impl Parser<'_> {
    pub fn type_name(&mut self) -> Result<TypeName> {
        self.refuse("setof", "SETOF")?;
        let mut type_name = self.element_type(Some(1))?;
        self.interval_qualifier(&mut type_name)?;
        if self.eat("array") {
            self.after("[", |p| p.integer().and_then(|_| p.expect("]")))?;
            type_name.array_dimensions = 1;
            return Ok(type_name);
        }
        while self.eat("[") {
            if !self.at("]") {
                self.integer()?;
            }
            self.expect("]")?;
            type_name.array_dimensions += 1;
        }
        Ok(type_name)
    }

    /// Whether a keyword such as `time` begins a typed literal here, and is no column's name.
    pub(super) fn at_keyword_type(&self) -> bool {
        let goes_on = match (self.peek(), self.peek_at(1)) {
            ("double", next) => return next == "precision",
            ("time" | "timestamp", "with" | "without") => self.peek_at(2) == "time",
            ("national", next) => matches!(next, "char" | "character"),
            (_, "(" | "varying") => true,
            _ => self.token(1).is_string(),
        };
        goes_on && keyword_type(self.peek()).is_some()
    }

    /// A type without array bounds or interval fields. `char` and `bit` get the `default_length`.
    pub(super) fn element_type(&mut self, default_length: Option<i32>) -> Result<TypeName> {
        let offset = self.offset();
        if self.eat("double precision") {
            return Ok(builtin_type("float8", Vec::new(), offset));
        }
        let Some(mut name) = keyword_type(self.peek()) else {
            let first = self.ident_if(self.at_function_name())?.name;
            let name = qualified(self.dotted(first)?, offset)?;
            return Ok(TypeName { name, modifiers: self.type_modifiers()?, array_dimensions: 0 });
        };
        if self.advance() == "national" {
            self.expect_any(&["character", "char"])?;
        }
        if matches!(name, "bit" | "bpchar") && self.eat("varying") {
            name = if name == "bit" { "varbit" } else { "varchar" };
        }
        let mut modifiers = match name {
            "numeric" | "bit" | "varbit" => self.type_modifiers()?,
            "bpchar" | "varchar" | "time" | "timestamp" => self.precision()?.into_iter().collect(),
            "interval" => self.precision()?.map_or_else(Vec::new, |precision| vec![ALL, precision]),
            _ => Vec::new(),
        };
        match name {
            "bit" | "bpchar" if modifiers.is_empty() => modifiers.extend(default_length),
            "float8" => name = self.float_by_precision()?,
            "time" if self.with_time_zone() => name = "timetz",
            "timestamp" if self.with_time_zone() => name = "timestamptz",
            _ => {}
        }
        Ok(builtin_type(name, modifiers, offset))
    }

    fn with_time_zone(&mut self) -> bool {
        self.peek_at(1) == "time" && !self.eat("without time zone") && self.eat("with time zone")
    }

    pub(super) fn precision(&mut self) -> Result<Option<i32>> {
        self.at("(").then(|| self.parens(Self::integer)).transpose()
    }

    fn float_by_precision(&mut self) -> Result<&'static str> {
        let offset = self.token(1).start;
        let bound = match self.precision()? {
            Some(1..=24) => return Ok("float4"),
            Some(25..=53) | None => return Ok("float8"),
            Some(0) => "at least 1 bit",
            Some(_) => "less than 54 bits",
        };
        Err(error!(INVALID_PARAMETER_VALUE, "precision for type float must be {bound}").at(offset))
    }

    fn type_modifiers(&mut self) -> Result<Vec<i32>> {
        self.optional_paren_list(|p| {
            let offset = p.offset();
            let text = match p.expr()?.kind {
                ExprKind::Literal(Literal { value: LiteralValue::Integer(value), .. }) => value.to_string(),
                ExprKind::Literal(Literal {
                    value: LiteralValue::Number(text) | LiteralValue::String(text),
                    ..
                }) => text,
                ExprKind::Column(mut parts) if parts.len() == 1 => parts.remove(0),
                _ => {
                    return Err(syntax_error(
                        "type modifiers must be simple constants or identifiers",
                        offset,
                    ));
                }
            };
            text.trim().parse().map_err(|_| {
                error!(INVALID_TEXT_REPRESENTATION, "invalid input syntax for type integer: \"{text}\"")
                    .at(offset)
            })
        })
    }

    /// Adds any `DAY TO SECOND(3)` or the like to a plain `interval`. Other types take none.
    pub(super) fn interval_qualifier(&mut self, type_name: &mut TypeName) -> Result<()> {
        let QualifiedName { schema, name, .. } = &type_name.name;
        if name != "interval" || schema.is_none() || !type_name.modifiers.is_empty() {
            return Ok(());
        }
        let fields = self.choose(&[
            ("year to month", YEAR | MONTH),
            ("day to hour", DAY | HOUR),
            ("day to minute", DAY | HOUR | MINUTE),
            ("day to second", DAY | HOUR | MINUTE | SECOND),
            ("hour to minute", HOUR | MINUTE),
            ("hour to second", HOUR | MINUTE | SECOND),
            ("minute to second", MINUTE | SECOND),
            ("year", YEAR),
            ("month", MONTH),
            ("day", DAY),
            ("hour", HOUR),
            ("minute", MINUTE),
            ("second", SECOND),
        ]);
        type_name.modifiers.extend(fields);
        if fields.is_some_and(|fields| fields & SECOND != 0) {
            type_name.modifiers.extend(self.precision()?);
        }
        Ok(())
    }

    /// `name type`
    pub(super) fn typed_column(&mut self) -> Result<(Ident, TypeName)> {
        Ok((self.ident()?, self.type_name()?))
    }
}
