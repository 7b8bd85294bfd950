//! Storage parameters: `WITH (name = value)`.
//!
//! `autovacuum_enabled` and those of views take effect. The others only tune how PostgreSQL lays out
//! or maintains its pages, so they are checked and kept for `pg_class.reloptions`, and change nothing.

use std::ops::RangeInclusive;

use cohort_syntax::ast::{AlterAction, NamedOption, OptionValue};
use cohort_types::text::parse_bool;
use cohort_wire::{Error, Result, error};

use crate::catalog::Table;

pub(super) const FOR_TABLES: &[&str] =
    &["fillfactor", "autovacuum_enabled", "vacuum_truncate", "parallel_workers"];
pub(super) const FOR_INDEXES: &[&str] = &["fillfactor", "deduplicate_items"];
pub(super) const FOR_VIEWS: &[&str] = &["security_barrier", "security_invoker"];

/// How the names of PostgreSQL's other storage parameters begin.
const LACKING: &[&str] = &["autovacuum_", "vacuum_", "toast", "log_autovacuum_", "user_catalog_table"];

const FILLFACTORS: RangeInclusive<i32> = 10..=100;
const PARALLEL_WORKERS: RangeInclusive<i32> = 0..=1024;

/// Checks the options, and gives each as `name=value`.
pub(super) fn parse(options: &[NamedOption], known: &[&str]) -> Result<Vec<String>> {
    let mut parsed = Vec::new();
    for (place, option) in options.iter().enumerate() {
        let name = option.name.as_str();
        let value = if option.value == OptionValue::Absent { "true" } else { option.text()? };
        if name == "check_option" && known == FOR_VIEWS {
            return Err(Error::unsupported("WITH CHECK OPTION"));
        } else if !known.contains(&name) {
            return Err(if LACKING.iter().any(|prefix| name.starts_with(prefix)) {
                Error::unsupported(format_args!("storage parameter \"{name}\""))
            } else {
                error!(INVALID_PARAMETER_VALUE, "unrecognized parameter \"{name}\"")
            });
        }
        if options[..place].iter().any(|earlier| earlier.name == name) {
            return Err(error!(INVALID_PARAMETER_VALUE, "parameter \"{name}\" specified more than once"));
        }
        if name == "fillfactor" {
            check_integer(name, value, &FILLFACTORS)?;
        } else if name == "parallel_workers" {
            check_integer(name, value, &PARALLEL_WORKERS)?;
        } else if parse_bool(value).is_none() {
            return Err(error!(
                INVALID_PARAMETER_VALUE,
                "invalid value for boolean option \"{name}\": {value}"
            ));
        }
        parsed.push(format!("{name}={value}"));
    }
    Ok(parsed)
}

/// `SET (...)` and `RESET (...)`
pub(super) fn alter(list: &mut Vec<String>, action: &AlterAction, known: &[&str]) -> Result<()> {
    let (given, new) = match action {
        AlterAction::SetOptions(given) => (given, parse(given, known)?),
        AlterAction::ResetOptions(given) => (given, Vec::new()),
        _ => return Err(Error::unsupported("altering an index in this way")),
    };
    list.retain(|old| given.iter().all(|option| old.split('=').next() != Some(&option.name)));
    list.extend(new);
    Ok(())
}

fn check_integer(name: &str, value: &str, range: &RangeInclusive<i32>) -> Result<()> {
    match value.trim().parse() {
        Ok(number) if range.contains(&number) => Ok(()),
        Ok(_) => Err(error!(INVALID_PARAMETER_VALUE, "value {value} out of bounds for option \"{name}\"")
            .with_detail(format!("Valid values are between \"{}\" and \"{}\".", range.start(), range.end()))),
        Err(_) => {
            Err(error!(INVALID_PARAMETER_VALUE, "invalid value for integer option \"{name}\": {value}"))
        }
    }
}

fn boolean(table: &Table, name: &str) -> Option<bool> {
    table.options.iter().find_map(|option| parse_bool(option.strip_prefix(name)?.strip_prefix('=')?))
}

pub fn is_enabled(table: &Table, name: &str) -> bool {
    boolean(table, name) == Some(true)
}

pub fn autovacuum_enabled(table: &Table) -> bool {
    boolean(table, "autovacuum_enabled").unwrap_or(true)
}
