//! The options of COPY, and which of them go together.

use cohort_syntax::ast::{NamedOption, OptionValue};
use cohort_wire::{Result, error};

use super::encoding::Encoding;
use crate::catalog::Table;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    From,
    To,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Text,
    Csv,
    Binary,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Header {
    Absent,
    Present,
    /// It must name the columns.
    Match,
}

/// What `ON_ERROR ignore` says about the rows that it skips.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verbosity {
    Silent,
    Total,
    EachRow,
}

pub(super) struct Options<'a> {
    pub format: Format,
    pub encoding: Encoding,
    pub header: Header,
    pub delimiter: u8,
    pub quote: u8,
    pub escape: u8,
    pub null: &'a str,
    /// The text that stands for a column's default.
    pub default: Option<&'a str>,
    /// With `ON_ERROR ignore`, how many rows with a malformed value may be skipped.
    pub tolerance: Option<u64>,
    pub verbosity: Verbosity,
    given: Given<'a>,
}

const NAMES: &[&str] = &[
    "format",
    "freeze",
    "delimiter",
    "null",
    "default",
    "header",
    "quote",
    "escape",
    "force_quote",
    "force_not_null",
    "force_null",
    "encoding",
    "on_error",
    "reject_limit",
    "log_verbosity",
];
const CSV_ONLY: &[&str] = &["quote", "escape", "force_quote", "force_not_null", "force_null"];
const FROM_ONLY: &[&str] = &["force_not_null", "force_null", "freeze", "on_error"];
/// In text format these would be read as part of a backslash sequence.
const RESERVED_IN_TEXT: &[u8] = b"\\.abcdefghijklmnopqrstuvwxyz0123456789";

/// The options as written.
#[derive(Clone, Copy)]
struct Given<'a>(&'a [NamedOption]);

impl<'a> Options<'a> {
    pub fn parse(options: &'a [NamedOption], direction: Direction) -> Result<Self> {
        let given = Given(options);
        given.check_names()?;
        let formats = [("text", Format::Text), ("csv", Format::Csv), ("binary", Format::Binary)];
        let format = given.choice("format", &formats)?.unwrap_or(Format::Text);
        given.check_applicable(format, direction)?;
        let encoding = given.text("encoding")?.map_or(Ok(Encoding::Utf8), Encoding::named)?;
        // Vacuum never has to freeze rows, so there is nothing for FREEZE to save.
        given.find("freeze").map(NamedOption::boolean).transpose()?;
        let csv = format == Format::Csv;
        let quote = given.byte("quote")?.unwrap_or(b'"');
        let verbosities =
            [("silent", Verbosity::Silent), ("default", Verbosity::Total), ("verbose", Verbosity::EachRow)];
        let options = Self {
            format,
            encoding: if format == Format::Binary { Encoding::Utf8 } else { encoding },
            header: given.header(format, direction)?,
            delimiter: given.byte("delimiter")?.unwrap_or(if csv { b',' } else { b'\t' }),
            quote,
            escape: given.byte("escape")?.unwrap_or(quote),
            null: given.text("null")?.unwrap_or(if csv { "" } else { "\\N" }),
            default: given.text("default")?,
            tolerance: given.tolerance(format)?,
            verbosity: given.choice("log_verbosity", &verbosities)?.unwrap_or(Verbosity::Total),
            given,
        };
        options.check_unambiguous()?;
        Ok(options)
    }

    /// For each copied column, whether `option`, which is `force_quote` or its like, names it.
    pub fn forced(&self, option: &str, columns: &[&str], table: Option<&Table>) -> Result<Vec<bool>> {
        let Some(given) = self.given.find(option) else { return Ok(vec![false; columns.len()]) };
        let names = match &given.value {
            OptionValue::Star => return Ok(vec![true; columns.len()]),
            OptionValue::List(names) => names,
            _ => {
                let error = error!(
                    INVALID_PARAMETER_VALUE,
                    "argument to option \"{option}\" must be a list of column names"
                );
                return Err(error.at(given.offset));
            }
        };
        if let Some(name) = names.iter().find(|name| !columns.contains(&name.as_str())) {
            let table = table.ok_or_else(|| error!(UNDEFINED_COLUMN, "column \"{name}\" does not exist"))?;
            table.require_column(name)?;
            return Err(error!(
                INVALID_COLUMN_REFERENCE,
                "{} column \"{name}\" not referenced by COPY",
                option.to_uppercase()
            ));
        }
        Ok(columns.iter().map(|column| names.iter().any(|name| name == column)).collect())
    }

    /// Refuses choices under which the data could be read in two ways.
    fn check_unambiguous(&self) -> Result<()> {
        let invalid = |message: &str| Err(error!(INVALID_PARAMETER_VALUE, "{message}"));
        let csv = self.format == Format::Csv;
        if matches!(self.delimiter, b'\r' | b'\n') {
            return invalid("COPY delimiter cannot be newline or carriage return");
        }
        if !csv && RESERVED_IN_TEXT.contains(&self.delimiter) {
            return invalid(&format!("COPY delimiter cannot be \"{}\"", char::from(self.delimiter)));
        }
        if csv && self.delimiter == self.quote {
            return invalid("COPY delimiter and quote must be different");
        }
        for (name, marker) in [("NULL", Some(self.null)), ("DEFAULT", self.default)] {
            let has = |byte| marker.is_some_and(|marker| marker.as_bytes().contains(&byte));
            if has(b'\r') || has(b'\n') {
                return invalid(&format!(
                    "COPY {} representation cannot use newline or carriage return",
                    name.to_lowercase()
                ));
            } else if has(self.delimiter) {
                return invalid(&format!(
                    "COPY delimiter character must not appear in the {name} specification"
                ));
            } else if csv && has(self.quote) {
                return invalid(&format!("CSV quote character must not appear in the {name} specification"));
            }
        }
        if self.default == Some(self.null) {
            return Err(error!(
                FEATURE_NOT_SUPPORTED,
                "NULL specification and DEFAULT specification cannot be the same"
            ));
        }
        Ok(())
    }
}

impl<'a> Given<'a> {
    fn find(self, name: &str) -> Option<&'a NamedOption> {
        self.0.iter().find(|option| option.name == name)
    }

    fn text(self, name: &str) -> Result<Option<&'a str>> {
        self.find(name).map(NamedOption::text).transpose()
    }

    fn byte(self, name: &str) -> Result<Option<u8>> {
        match self.text(name)?.map(str::as_bytes) {
            None => Ok(None),
            Some(&[byte]) => Ok(Some(byte)),
            Some(_) => Err(error!(FEATURE_NOT_SUPPORTED, "COPY {name} must be a single one-byte character")),
        }
    }

    fn choice<T: Copy>(self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let Some(option) = self.find(name) else { return Ok(None) };
        let text = option.text()?;
        let chosen = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(text)).ok_or_else(|| {
            let name = if name == "format" { name.into() } else { name.to_uppercase() };
            error!(INVALID_PARAMETER_VALUE, "COPY {name} \"{text}\" not recognized").at(option.offset)
        })?;
        Ok(Some(chosen.1))
    }

    fn check_names(self) -> Result<()> {
        for (place, NamedOption { name, offset, .. }) in self.0.iter().enumerate() {
            if !NAMES.contains(&name.as_str()) {
                return Err(error!(SYNTAX_ERROR, "option \"{name}\" not recognized").at(*offset));
            }
            if Self(&self.0[..place]).find(name).is_some() {
                return Err(error!(SYNTAX_ERROR, "conflicting or redundant options").at(*offset));
            }
        }
        Ok(())
    }

    fn check_applicable(self, format: Format, direction: Direction) -> Result<()> {
        let first = |names: &[&str]| {
            names.iter().find(|name| self.find(name).is_some()).map(|name| name.to_uppercase())
        };
        if let Some(name) = first(&["delimiter", "null", "default"]).filter(|_| format == Format::Binary) {
            return Err(error!(SYNTAX_ERROR, "cannot specify {name} in BINARY mode"));
        }
        if let Some(name) = first(CSV_ONLY).filter(|_| format != Format::Csv) {
            return Err(error!(FEATURE_NOT_SUPPORTED, "COPY {name} requires CSV mode"));
        }
        let (one_way, word) =
            if direction == Direction::From { ("force_quote", "FROM") } else { ("default", "TO") };
        if let Some(name) = first(&[one_way]) {
            return Err(error!(FEATURE_NOT_SUPPORTED, "COPY {name} cannot be used with COPY {word}"));
        }
        if let Some(name) = first(FROM_ONLY).filter(|_| direction == Direction::To) {
            return Err(error!(INVALID_PARAMETER_VALUE, "COPY {name} cannot be used with COPY TO"));
        }
        Ok(())
    }

    fn header(self, format: Format, direction: Direction) -> Result<Header> {
        let Some(option) = self.find("header") else { return Ok(Header::Absent) };
        let header = match option.boolean() {
            Ok(false) => return Ok(Header::Absent),
            Ok(true) => Header::Present,
            Err(_) if option.text()?.eq_ignore_ascii_case("match") => Header::Match,
            Err(_) => return Err(error!(SYNTAX_ERROR, "header requires a Boolean value or \"match\"")),
        };
        if header == Header::Match && direction == Direction::To {
            return Err(error!(
                FEATURE_NOT_SUPPORTED,
                "cannot use \"{}\" with HEADER in COPY TO",
                option.text()?
            ));
        }
        if format == Format::Binary {
            return Err(error!(FEATURE_NOT_SUPPORTED, "cannot specify HEADER in BINARY mode"));
        }
        Ok(header)
    }

    fn tolerance(self, format: Format) -> Result<Option<u64>> {
        let ignore = self.choice("on_error", &[("stop", false), ("ignore", true)])? == Some(true);
        if ignore && format == Format::Binary {
            return Err(error!(SYNTAX_ERROR, "only ON_ERROR STOP is allowed in BINARY mode"));
        }
        let Some(text) = self.text("reject_limit")? else { return Ok(ignore.then_some(u64::MAX)) };
        match text.parse() {
            Ok(limit @ 1..) if ignore => Ok(Some(limit)),
            Ok(1..) => Err(error!(
                INVALID_PARAMETER_VALUE,
                "COPY REJECT_LIMIT requires ON_ERROR to be set to IGNORE"
            )),
            _ => Err(error!(INVALID_PARAMETER_VALUE, "REJECT_LIMIT ({text}) must be greater than zero")),
        }
    }
}
