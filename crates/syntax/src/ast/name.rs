//! Names of objects and types, and the `name value` options that many statements take.

use std::fmt;

use cohort_wire::{Result, error};

/// A name of one part.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ident {
    pub name: String,
    pub offset: u32,
}

/// `[[database.]schema.]name`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct QualifiedName {
    pub database: Option<String>,
    pub schema: Option<String>,
    pub name: String,
    pub offset: u32,
}

impl QualifiedName {
    pub fn unqualified(name: impl Into<String>, offset: u32) -> Self {
        Self { database: None, schema: None, name: name.into(), offset }
    }

    /// `pg_catalog.name`, which the search path cannot redirect.
    pub fn builtin(name: impl Into<String>, offset: u32) -> Self {
        Self { schema: Some("pg_catalog".into()), ..Self::unqualified(name, offset) }
    }
}

/// Joins the parts with dots and no quotes, as error messages do.
impl fmt::Display for QualifiedName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for part in [&self.database, &self.schema].into_iter().flatten() {
            write!(f, "{part}.")?;
        }
        f.write_str(&self.name)
    }
}

/// A type by its catalog name.
///
/// | Written | Name | Modifiers |
/// |---|---|---|
/// | `integer`, `double precision` | `pg_catalog.int4`, `pg_catalog.float8` | |
/// | `decimal(10, 2)` | `pg_catalog.numeric` | 10, 2 |
/// | `char` | `pg_catalog.bpchar` | 1 |
/// | `timestamp(3) with time zone` | `pg_catalog.timestamptz` | 3 |
/// | `interval(3)` | `pg_catalog.interval` | [`interval_fields::ALL`], 3 |
/// | `interval year` | `pg_catalog.interval` | [`interval_fields::YEAR`] |
/// | `text`, `serial`, `"char"` | `text`, `serial`, `char` | |
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypeName {
    pub name: QualifiedName,
    pub modifiers: Vec<i32>,
    /// How many `[]` follow. Any number above zero names the same array type.
    pub array_dimensions: u32,
}

/// The bits of an interval's first modifier. Clients see them in `atttypmod`.
pub mod interval_fields {
    pub const MONTH: i32 = 1 << 1;
    pub const YEAR: i32 = 1 << 2;
    pub const DAY: i32 = 1 << 3;
    pub const HOUR: i32 = 1 << 10;
    pub const MINUTE: i32 = 1 << 11;
    pub const SECOND: i32 = 1 << 12;
    pub const ALL: i32 = 0x7fff;
}

/// An option of COPY, EXPLAIN, VACUUM or CREATE DATABASE, or a storage parameter.
///
/// The grammar admits any name. The statement that takes the option must refuse unknown ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedOption {
    /// A storage parameter's namespace is part of it: `toast.autovacuum_enabled`.
    pub name: String,
    pub value: OptionValue,
    pub offset: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OptionValue {
    Absent,
    /// A word, a string or a signed number.
    Text(String),
    /// `*`
    Star,
    /// `(a, b)`
    List(Vec<String>),
}

impl NamedOption {
    /// The value as a switch. A name alone turns it on.
    pub fn boolean(&self) -> Result<bool> {
        let among = |text: &str, words: [&str; 3]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
        match &self.value {
            OptionValue::Absent => Ok(true),
            OptionValue::Text(text) if among(text, ["true", "on", "1"]) => Ok(true),
            OptionValue::Text(text) if among(text, ["false", "off", "0"]) => Ok(false),
            _ => Err(error!(SYNTAX_ERROR, "{} requires a Boolean value", self.name)),
        }
    }

    pub fn text(&self) -> Result<&str> {
        match &self.value {
            OptionValue::Text(text) => Ok(text),
            OptionValue::Star => Ok("*"),
            _ => Err(error!(SYNTAX_ERROR, "{} requires a parameter", self.name)),
        }
    }
}
