//! The kinds of setting, and how a value of each is read and shown.

use std::rc::Rc;

use cohort_wire::{Error, Result, error};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Bool(bool),
    /// A count of the setting's [`Unit`].
    Integer(i64),
    Real(f64),
    /// A string, or the first name of an enum's choice.
    Text(Rc<str>),
}

/// Each accessor serves a caller that knows the setting's kind.
impl Value {
    pub fn as_bool(&self) -> bool {
        *self == Self::Bool(true)
    }

    pub fn as_integer(&self) -> i64 {
        if let Self::Integer(number) = self { *number } else { 0 }
    }

    pub fn as_str(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Bool,
    /// The unit, the least value and the greatest.
    Integer(Unit, i64, i64),
    Real(f64, f64),
    Enum(&'static [&'static str]),
    Text,
    /// Items between commas. SET takes several arguments for it.
    List,
    /// A list of identifiers, which SET quotes as needed.
    Names,
}

/// What a bare number counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Count,
    Bytes,
    Kilobytes,
    Pages,
    Megabytes,
    Milliseconds,
    Seconds,
}

/// Suffixes and their sizes, largest first.
type Suffixes = &'static [(&'static str, i64)];

const MEMORY: Suffixes = &[("TB", 1 << 40), ("GB", 1 << 30), ("MB", 1 << 20), ("kB", 1 << 10), ("B", 1)];
const TIME: Suffixes = &[
    ("d", 86_400_000_000),
    ("h", 3_600_000_000),
    ("min", 60_000_000),
    ("s", 1_000_000),
    ("ms", 1000),
    ("us", 1),
];

impl Unit {
    /// Its name, its size in bytes or microseconds, and the suffixes that it admits.
    fn facts(self) -> (&'static str, i64, Suffixes) {
        match self {
            Self::Count => ("", 1, &[]),
            Self::Bytes => ("B", 1, MEMORY),
            Self::Kilobytes => ("kB", 1 << 10, MEMORY),
            Self::Pages => ("8kB", 8 << 10, MEMORY),
            Self::Megabytes => ("MB", 1 << 20, MEMORY),
            Self::Milliseconds => ("ms", 1000, TIME),
            Self::Seconds => ("s", 1_000_000, TIME),
        }
    }

    pub fn name(self) -> &'static str {
        self.facts().0
    }

    /// Reads `64`, `1.5GB` or `30 min`, to the nearest whole unit.
    fn parse(self, text: &str) -> Option<i64> {
        let (_, size, suffixes) = self.facts();
        let text = text.trim();
        if let Ok(exact) = text.parse() {
            return Some(exact);
        }
        let (number, suffix) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
        let scale =
            if suffix.is_empty() { size } else { suffixes.iter().find(|(name, _)| *name == suffix)?.1 };
        let number: f64 = number.trim_end().parse().ok()?;
        Some((number * scale as f64 / size as f64).round_ties_even() as i64)
    }

    /// Uses the largest suffix that leaves a whole number.
    fn show(self, count: i64) -> String {
        let (_, size, suffixes) = self.facts();
        let total = count.saturating_mul(size);
        match suffixes.iter().find(|(_, scale)| count > 0 && total % scale == 0) {
            Some((suffix, scale)) => format!("{}{suffix}", total / scale),
            None => count.to_string(),
        }
    }

    fn hint(self) -> Option<String> {
        let names: Vec<_> = self.facts().2.iter().map(|(name, _)| format!("\"{name}\"")).collect();
        let (largest, others) = names.split_first()?;
        let others: Vec<_> = others.iter().rev().map(String::as_str).collect();
        Some(format!("Valid units for this parameter are {}, and {largest}.", others.join(", ")))
    }
}

pub fn invalid(name: &str, text: &str) -> Error {
    error!(INVALID_PARAMETER_VALUE, "invalid value for parameter \"{name}\": \"{text}\"")
}

impl Kind {
    /// Reads a value of the setting `name`.
    pub fn parse(self, name: &str, text: &str) -> Result<Value> {
        let outside = |value: String, min: String, max: String| {
            error!(
                INVALID_PARAMETER_VALUE,
                "{value} is outside the valid range for parameter \"{name}\" ({min} .. {max})"
            )
        };
        match self {
            Self::Bool => cohort_types::text::parse_bool(text).map(Value::Bool).ok_or_else(|| {
                error!(INVALID_PARAMETER_VALUE, "parameter \"{name}\" requires a Boolean value")
            }),
            Self::Integer(unit, min, max) => {
                let Some(number) = unit.parse(text) else {
                    let mut error = invalid(name, text);
                    error.hint = unit.hint();
                    return Err(error);
                };
                if !(min..=max).contains(&number) {
                    let show = |number| format!("{number} {}", unit.name()).trim_end().to_owned();
                    return Err(outside(show(number), show(min), show(max)));
                }
                Ok(Value::Integer(number))
            }
            Self::Real(min, max) => match text.trim().parse() {
                Ok(number) if (min..=max).contains(&number) => Ok(Value::Real(number)),
                Ok(number) => Err(outside(show_real(number), show_real(min), show_real(max))),
                Err(_) => Err(invalid(name, text)),
            },
            Self::Enum(choices) => {
                let switch = cohort_types::text::parse_bool(text).map(switch_name);
                let chosen = choices.iter().find(|&&it| it.eq_ignore_ascii_case(text) || Some(it) == switch);
                chosen.map(|&choice| choice.into()).ok_or_else(|| {
                    invalid(name, text).with_hint(format!("Available values: {}.", choices.join(", ")))
                })
            }
            Self::Names if split_names(text).is_none() => {
                Err(invalid(name, text).with_detail("List syntax is invalid."))
            }
            Self::Text | Self::List | Self::Names => Ok(text.into()),
        }
    }

    pub fn show(self, value: &Value) -> String {
        match (self, value) {
            (Self::Integer(unit, ..), Value::Integer(count)) => unit.show(*count),
            (_, Value::Integer(count)) => count.to_string(),
            (_, Value::Bool(on)) => switch_name(*on).into(),
            (_, Value::Real(number)) => show_real(*number),
            (_, Value::Text(text)) => text.to_string(),
        }
    }

    /// A memory setting's value in bytes.
    pub fn bytes(self, value: &Value) -> u64 {
        let size = if let Self::Integer(unit, ..) = self { unit.facts().1 } else { 1 };
        (value.as_integer().max(0) * size) as u64
    }
}

/// Splits a list such as `"$user", Public`. Names are folded to lower case, unless they are quoted.
pub fn split_names(list: &str) -> Option<Vec<String>> {
    let mut names = Vec::new();
    let mut rest = list.trim();
    while !rest.is_empty() {
        if !names.is_empty() {
            rest = rest.strip_prefix(',')?.trim_start();
        }
        let mut name = String::new();
        if rest.starts_with('"') {
            // A doubled quote reads as two quoted parts with nothing between them.
            let mut parts = Vec::new();
            while let Some(opened) = rest.strip_prefix('"') {
                let (part, after) = opened.split_once('"')?;
                parts.push(part);
                rest = after;
            }
            name += &parts.join("\"");
        } else {
            let word = rest.split([',', ' ', '\t', '\n', '\r']).next().filter(|word| !word.is_empty())?;
            name += &word.to_ascii_lowercase();
            rest = &rest[word.len()..];
        }
        name.truncate(name.floor_char_boundary(cohort_syntax::MAX_IDENTIFIER_BYTES));
        names.push(name);
        rest = rest.trim_start();
    }
    Some(names)
}

fn switch_name(on: bool) -> &'static str {
    if on { "on" } else { "off" }
}

fn show_real(number: f64) -> String {
    if number.abs() < 1e15 { number.to_string() } else { format!("{number:.5e}").replace('e', "e+") }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn round_trip(kind: Kind, text: &str) -> String {
        kind.parse("x", text).map_or_else(|error| error.message.clone(), |value| kind.show(&value))
    }

    #[test]
    fn units_are_converted_and_rounded() {
        let (pages, time) =
            (Kind::Integer(Unit::Pages, 0, 1 << 30), Kind::Integer(Unit::Milliseconds, 0, 1 << 30));
        for (kind, text, shown) in [
            (pages, "4GB", "4GB"),
            (pages, "128", "1MB"),
            (pages, "1.5 GB", "1536MB"),
            (pages, "17kB", "16kB"),
            (time, "1800s", "30min"),
            (time, "1500", "1500ms"),
            (time, "100us", "0"),
        ] {
            assert_eq!(round_trip(kind, text), shown);
        }
    }

    #[test]
    fn bad_numbers_are_refused() {
        let kind = Kind::Integer(Unit::Kilobytes, 64, 1024);
        assert_eq!(
            round_trip(kind, "1"),
            "1 kB is outside the valid range for parameter \"x\" (64 kB .. 1024 kB)"
        );
        for text in ["", "MB", "1mb", "1s", "nan", "1 2"] {
            assert_eq!(round_trip(kind, text), format!("invalid value for parameter \"x\": \"{text}\""));
        }
    }

    #[test]
    fn names_are_split_as_identifiers() {
        assert_eq!(split_names(r#""$user",Public , "a"",b", """#).unwrap(), ["$user", "public", "a\",b", ""]);
        for list in ["a b", "a,", ",a", "\"a"] {
            assert_eq!(split_names(list), None, "{list}");
        }
    }

    #[test]
    fn an_enum_with_on_and_off_takes_any_boolean() {
        let kind = Kind::Enum(&["local", "on", "off"]);
        assert_eq!([round_trip(kind, "LOCAL"), round_trip(kind, "false")], ["local", "off"]);
        assert!(Kind::Enum(&["hex"]).parse("x", "true").is_err());
    }
}
