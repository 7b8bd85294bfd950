//! The errors for a name that means no table or column, with hints at what was meant.

use cohort_wire::{Error, error};

use super::scope::Range;
use super::{Binder, Clause};

/// A misspelled column is only suggested if it is at most this many edits away.
const MAX_SUGGESTION_DISTANCE: usize = 3;

impl Binder<'_> {
    /// All ranges, in reach or not, innermost query first, each with whether it is in reach and whether
    /// LATERAL would bring it there.
    fn all_ranges(&self) -> impl Iterator<Item = (&Range, bool, bool)> {
        self.scopes.iter().rev().flat_map(|scope| {
            scope.ranges.iter().enumerate().map(move |(at, range)| {
                let is_visible = at >= scope.first_visible;
                (range, is_visible, !is_visible && scope.clause == Clause::FromSubquery && !range.forbidden)
            })
        })
    }

    pub(super) fn no_range(&self, name: &str) -> Error {
        let is_meant = |range: &Range| {
            range.name.as_deref() == Some(name)
                || range.relation.as_ref().is_some_and(|own| own.name == name)
                || range.table().is_some_and(|table| table.name == name)
        };
        let Some((range, is_visible, needs_lateral)) = self.all_ranges().find(|(range, ..)| is_meant(range))
        else {
            return error!(UNDEFINED_TABLE, "missing FROM-clause entry for table \"{name}\"");
        };
        let error = error!(UNDEFINED_TABLE, "invalid reference to FROM-clause entry for table \"{name}\"");
        if let Some(alias) = range.name.as_ref().filter(|alias| is_visible && *alias != name) {
            return error.with_hint(format!("Perhaps you meant to reference the table alias \"{alias}\"."));
        }
        let name = range.relation.as_ref().map_or(name, |relation| &relation.name);
        let error = error.with_detail(format!(
            "There is an entry for table \"{name}\", but it cannot be referenced from this part of the query."
        ));
        if needs_lateral {
            return error.with_hint("To reference that table, you must mark this subquery with LATERAL.");
        }
        error
    }

    pub(super) fn no_column(&self, qualifier: Option<&String>, name: &str) -> Error {
        if ["cmin", "cmax"].contains(&name) && self.all_ranges().any(|(range, ..)| range.relation.is_some()) {
            return Error::unsupported(format_args!("system column {name}"));
        }
        let error = match qualifier {
            Some(table) => error!(UNDEFINED_COLUMN, "column {table}.{name} does not exist"),
            None => error!(UNDEFINED_COLUMN, "column \"{name}\" does not exist"),
        };
        let mut near = Vec::new();
        for (range, is_visible, needs_lateral) in self.all_ranges() {
            let Some(table) = &range.name else { continue };
            let penalty = qualifier.map_or(0, |qualifier| strsim::levenshtein(qualifier, table));
            for (column, _) in
                range.columns.iter().chain(range.system_columns.iter().filter(|own| own.0 == name))
            {
                let distance = strsim::levenshtein(name, column);
                if distance + penalty == 0 {
                    let error = error.with_detail(format!(
                        "There is a column named \"{name}\" in table \"{table}\", \
                         but it cannot be referenced from this part of the query."
                    ));
                    return match (needs_lateral, is_visible) {
                        (true, _) => error
                            .with_hint("To reference that column, you must mark this subquery with LATERAL."),
                        (_, true) => {
                            error.with_hint("To reference that column, you must use a table-qualified name.")
                        }
                        _ => error,
                    };
                }
                if distance <= name.len() / 2 && distance + penalty <= MAX_SUGGESTION_DISTANCE {
                    near.push((distance + penalty, format!("the column \"{table}.{column}\"")));
                }
            }
        }
        let least = near.iter().map(|(distance, _)| *distance).min();
        let nearest: Vec<_> =
            near.into_iter().filter(|near| Some(near.0) == least).map(|near| near.1).collect();
        if matches!(nearest.len(), 1 | 2) {
            return error.with_hint(format!("Perhaps you meant to reference {}.", nearest.join(" or ")));
        }
        error
    }
}
