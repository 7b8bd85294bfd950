//! What each name in the source text means, and what it is printed as.

use std::collections::{HashSet, VecDeque};

use cohort_syntax::quote_ident;
use cohort_types::Type;
use cohort_wire::{Error, Result, error};

use super::Printer;
use super::term::{Shape, Term};

/// One level of query.
#[derive(Default)]
pub struct Level {
    /// The items printed so far. A join follows its members.
    pub ranges: Vec<Range>,
    /// The ranges before this one are out of reach.
    pub first_visible: usize,
    pub labels: HashSet<String>,
    /// The labels of the items that have yet to be printed.
    pub waiting: VecDeque<String>,
    pub ctes: Vec<String>,
    /// Whether columns are printed with the label of their range.
    pub qualifies: bool,
    /// Whether a join relies on the names of columns, so that they must outlast a rename.
    pub keeps_names: bool,
    /// How often its columns have been referred to.
    pub references: usize,
}

#[derive(Default)]
pub struct Range {
    /// What the source text calls it, and the schema of its table.
    pub name: Option<String>,
    pub schema: Option<String>,
    pub label: String,
    pub columns: Vec<Field>,
    /// A join stands for its columns.
    pub is_member: bool,
}

#[derive(Clone)]
pub struct Field {
    /// What the source text calls it.
    pub name: String,
    pub label: String,
    /// The label of its range. A column that a join merges may have none.
    pub range: Option<String>,
    pub ty: Type,
    /// It has been dropped since the query was bound, and so loses its place in a list of aliases.
    pub is_dropped: bool,
}

fn unbound(name: &[String]) -> Error {
    error!(INTERNAL_ERROR, "could not find \"{}\" in a definition", name.join("."))
}

impl Printer<'_> {
    pub(super) fn level(&mut self) -> &mut Level {
        self.levels.last_mut().expect("ranges are printed within a query")
    }

    pub(super) fn seeing<T>(
        &mut self,
        first: usize,
        print: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = std::mem::replace(&mut self.level().first_visible, first);
        let printed = print(self);
        self.level().first_visible = outer;
        printed
    }

    /// How often the current query's columns have been referred to.
    pub(super) fn references(&self) -> usize {
        self.levels.last().map_or(0, |level| level.references)
    }

    pub(super) fn has_input(&self, name: &str) -> bool {
        self.levels.last().is_some_and(|level| level.unqualified().any(|field| field.name == name))
    }

    /// The range that `[[database.]schema.]name` means, and whether its columns are to be qualified.
    fn range(&mut self, parts: &[String]) -> Result<(&Range, bool)> {
        let schema = parts.iter().nth_back(1);
        let is_meant = |range: &Range| {
            range.name.as_ref() == parts.last()
                && (schema.is_none() || range.schema.is_none() || range.schema.as_ref() == schema)
        };
        let level = self
            .levels
            .iter()
            .rposition(|level| level.visible().iter().any(is_meant))
            .ok_or_else(|| unbound(parts))?;
        self.levels[level].references += 1;
        let range = self.levels[level]
            .visible()
            .iter()
            .find(|range| is_meant(range))
            .ok_or_else(|| unbound(parts))?;
        Ok((range, self.qualifies()))
    }

    fn qualifies(&self) -> bool {
        self.levels.last().is_some_and(|level| level.qualifies)
    }

    pub(super) fn range_label(&mut self, parts: &[String]) -> Result<String> {
        Ok(quote_ident(&self.range(parts)?.0.label).into())
    }

    pub(super) fn whole_row(&mut self, parts: &[String]) -> Result<Term> {
        let label = self.range_label(parts)?;
        Ok(Term::new(format!("{label}.*"), Type::RECORD, Shape::WholeRow(label)))
    }

    pub(super) fn column(&mut self, parts: &[String]) -> Result<Term> {
        let (name, qualifier) = parts.split_last().ok_or_else(|| unbound(parts))?;
        let system = |range: Option<String>| Field {
            is_dropped: false,
            name: name.clone(),
            label: name.clone(),
            range,
            ty: Type::UNKNOWN,
        };
        if !qualifier.is_empty() {
            let (range, with_range) = self.range(qualifier)?;
            let field = range.columns.iter().find(|field| field.name == *name).cloned();
            return Ok(field.unwrap_or_else(|| system(Some(range.label.clone()))).term(with_range));
        }
        let with_range = self.qualifies();
        for level in self.levels.iter_mut().rev() {
            let term =
                level.unqualified().find(|field| field.name == *name).map(|field| field.term(with_range));
            if let Some(term) = term {
                level.references += 1;
                return Ok(term);
            }
        }
        self.whole_row(parts).or_else(|_| Ok(system(None).term(false)))
    }

    /// The columns that `*` or `qualifier.*` stands for.
    pub(super) fn star(&mut self, qualifier: &[String]) -> Result<Vec<(String, Term)>> {
        let with_range = self.qualifies();
        let column = |field: &Field| (field.name.clone(), field.term(with_range));
        if qualifier.is_empty() {
            return Ok(self.level().unqualified().map(column).collect());
        }
        Ok(self.range(qualifier)?.0.columns.iter().map(column).collect())
    }
}

impl Level {
    fn visible(&self) -> &[Range] {
        &self.ranges[self.first_visible..]
    }

    /// The columns that can be named without a qualifier.
    fn unqualified(&self) -> impl Iterator<Item = &Field> {
        self.visible().iter().filter(|range| !range.is_member).flat_map(|range| &range.columns)
    }
}

impl Field {
    pub fn term(&self, with_range: bool) -> Term {
        let bare = quote_ident(&self.label).into_owned();
        let qualified = self
            .range
            .as_ref()
            .map_or_else(|| bare.clone(), |range| format!("{}.{bare}", quote_ident(range)));
        let text = if with_range { qualified.clone() } else { bare };
        Term::new(text, self.ty, Shape::Column { name: self.label.clone(), qualified })
    }
}
