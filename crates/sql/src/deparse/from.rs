//! The FROM clause.
//!
//! Each range is printed under a label that no other of its query or of an enclosing one has, so a
//! qualified column can only mean one thing.

use std::collections::HashSet;
use std::collections::hash_map::Entry;
use std::ptr;

use cohort_syntax::ast::{self, Alias, FromItem, JoinCondition, JoinKind, QueryBody, TableFunction};
use cohort_syntax::{MAX_IDENTIFIER_BYTES, quote_ident};
use cohort_types::Type;
use cohort_wire::{Error, Result, error};

use super::object::relation_name;
use super::query::{Heading, STEP};
use super::scope::{Field, Level, Range};
use super::term::{Shape, Term};
use super::{Printer, Style};
use crate::bind::SourceNote;
use crate::catalog::Table;
use crate::exec::check_stack;

/// `(a, b)`, or nothing if there are no names.
pub fn name_list<'n>(names: impl Iterator<Item = &'n String>) -> String {
    let names: Vec<_> = names.map(|name| quote_ident(name)).collect();
    if names.is_empty() { String::new() } else { format!("({})", names.join(", ")) }
}

/// `name`, or else the first of `name_1`, `name_2`... that is free.
fn unique(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let (mut label, mut number) = (name.to_owned(), 0);
    while is_taken(&label) {
        number += 1;
        let suffix = format!("_{number}");
        label = format!("{}{suffix}", &name[..name.floor_char_boundary(MAX_IDENTIFIER_BYTES - suffix.len())]);
    }
    label
}

fn alias(item: &FromItem) -> Option<&Alias> {
    match item {
        FromItem::Table { alias, .. }
        | FromItem::Subquery { alias, .. }
        | FromItem::Functions { alias, .. } => alias.as_ref(),
        FromItem::Join(join) => join.alias.as_ref(),
        FromItem::Sample(sample) => alias(&sample.table),
    }
}

/// The name by which the source text can refer to an item.
fn written_name(item: &FromItem) -> Option<&str> {
    match (alias(item), item) {
        (Some(alias), _) => Some(&alias.name.name),
        (_, FromItem::Table { name, .. }) => Some(&name.name),
        (_, FromItem::Functions { functions, .. }) => functions.first()?.call.column_name(),
        _ => None,
    }
}

impl<'a> Printer<'a> {
    fn note(&self, item: &FromItem) -> Result<&'a SourceNote> {
        self.notes
            .sources
            .get(&ptr::from_ref(item))
            .ok_or_else(|| error!(INTERNAL_ERROR, "a FROM item was not bound"))
    }

    /// The names that the live columns of `table` have by now.
    fn current_names(&self, table: &Table) -> Vec<String> {
        let catalog = self.session.catalog.current();
        let current = catalog.table(table.oid).map_or(&table.columns, |current| &current.columns);
        table.live_columns().map(|(at, column)| current.get(at).unwrap_or(column).name.clone()).collect()
    }

    /// Starts an expression over one table.
    pub(super) fn enter_table(&mut self, table: &Table) {
        let columns = table.live_columns().zip(self.current_names(table));
        let columns = columns.map(|((_, column), label)| Field {
            name: column.name.clone(),
            label,
            range: None,
            ty: column.ty,
            is_dropped: false,
        });
        let range = Range {
            name: Some(table.name.clone()),
            label: table.name.clone(),
            columns: columns.collect(),
            ..Range::default()
        };
        self.levels.push(Level { ranges: vec![range], ..Level::default() });
    }

    /// Starts a query, and chooses the labels of its ranges.
    pub(super) fn enter(&mut self, query: &ast::Query) -> Result<()> {
        let ctes = query.with.iter().flat_map(|with| &with.ctes).map(|cte| cte.name.name.clone()).collect();
        let with_range = self.is_stored() || !self.levels.is_empty();
        self.levels.push(Level { ctes, qualifies: with_range, ..Level::default() });
        if let QueryBody::Select(select) = &query.body {
            select.from.iter().try_for_each(|item| self.choose_labels(item))?;
        }
        let level = self.level();
        level.qualifies |= level.labels.len() > 1;
        Ok(())
    }

    fn choose_labels(&mut self, item: &FromItem) -> Result<()> {
        check_stack()?;
        if let FromItem::Join(join) = item {
            self.choose_labels(&join.left)?;
            self.choose_labels(&join.right)?;
            self.level().keeps_names |= join.alias.is_some()
                || matches!(join.condition, JoinCondition::Using { .. } | JoinCondition::Natural);
            if let JoinCondition::Using { alias: Some(alias), .. } = &join.condition {
                self.choose_label(&alias.name);
            }
            if join.alias.is_none() {
                return Ok(());
            }
        }
        let catalog = self.session.catalog.current();
        let table = self
            .note(item)?
            .table
            .as_ref()
            .filter(|_| alias(item).is_none())
            .and_then(|table| catalog.table(table.oid));
        self.choose_label(
            table.map(|table| table.name.as_str()).or(written_name(item)).unwrap_or("unnamed_subquery"),
        );
        Ok(())
    }

    fn choose_label(&mut self, name: &str) {
        let label = unique(name, |label| self.levels.iter().any(|level| level.labels.contains(label)));
        self.level().labels.insert(label.clone());
        self.level().waiting.push_back(label);
    }

    /// Makes the columns of a VALUES list known, and returns them.
    pub(super) fn enter_values(&mut self, types: &[Type]) -> Vec<(String, Term)> {
        let field = |(at, &ty)| {
            let name = format!("column{}", at + 1);
            Field { label: name.clone(), name, range: None, ty, is_dropped: false }
        };
        let columns: Vec<_> = types.iter().enumerate().map(field).collect();
        let terms = columns.iter().map(|field| (field.name.clone(), field.term(false))).collect();
        self.level().ranges.push(Range { name: Some("*VALUES*".into()), columns, ..Range::default() });
        terms
    }

    /// Prints an item. The last of the ranges that it adds has all its columns.
    pub(super) fn source(&mut self, item: &FromItem) -> Result<String> {
        check_stack()?;
        let note = self.note(item)?;
        let mut labels: Vec<_> = note.columns.iter().map(|(name, _)| name.clone()).collect();
        let mut lists_columns = alias(item).is_some_and(|alias| !alias.columns.is_empty());
        let (mut own_name, mut schema, mut dropped) = (None, None, vec![false; labels.len()]);
        let mut text = match (item, &note.table) {
            (FromItem::Table { .. }, Some(table)) => {
                let (catalog, current) = (self.session.catalog.current(), self.current_names(table));
                if let Some(now) = catalog.table(table.oid).filter(|now| now.is_stored()) {
                    dropped = table.live_columns().map(|(at, _)| now.columns[at].dropped).collect();
                }
                lists_columns |= self.level().keeps_names && current != labels;
                if !lists_columns {
                    labels = current;
                }
                own_name = catalog
                    .get(table.oid)
                    .map(|relation| relation.name().to_owned())
                    .filter(|_| alias(item).is_none());
                schema = catalog.schema(table.schema).map(|schema| schema.name.clone());
                let is_hidden = self.levels.iter().any(|level| level.ctes.contains(&table.name));
                relation_name(self.session, table.oid, is_hidden || self.is_stored())
            }
            (FromItem::Table { name, .. }, None) => {
                own_name = Some(name.name.clone());
                quote_ident(&name.name).into()
            }
            (FromItem::Subquery { query, lateral, .. }, _) => {
                let first = if *lateral { 0 } else { self.level().ranges.len() };
                let query = self.seeing(first, |p| p.query(query, Heading::VISIBLE))?;
                format!("{}({query})", if *lateral { "LATERAL " } else { "" })
            }
            (FromItem::Functions { functions, ordinality, .. }, _) => {
                lists_columns = true;
                self.functions(functions, *ordinality)?
            }
            (FromItem::Sample(_), _) => return Err(Error::unsupported("TABLESAMPLE in a view")),
            (FromItem::Join(join), _) => {
                let text = self.join(join, note)?;
                if join.alias.is_none() {
                    return Ok(text);
                }
                let joined = self.level().ranges.pop().unwrap_or_default();
                dropped = joined.columns.iter().map(|field| field.is_dropped).collect();
                text
            }
        };
        let mut taken = HashSet::new();
        for label in &mut labels {
            let free = unique(label, |label| taken.contains(label));
            lists_columns |= free != *label;
            taken.insert(free.clone());
            *label = free;
        }
        let label = self.level().waiting.pop_front().unwrap_or_default();
        if lists_columns || own_name.as_ref() != Some(&label) {
            text.extend([" ", &quote_ident(&label)]);
        }
        if let FromItem::Functions { functions, ordinality: false, .. } = item
            && let [only] = &functions[..]
            && !only.columns.is_empty()
        {
            text += &self.column_definitions(only)?;
        } else if lists_columns {
            text += &name_list(labels.iter().zip(&dropped).filter(|it| !it.1).map(|it| it.0));
        }
        let field = |(((name, ty), own), is_dropped): ((&(String, Type), String), bool)| Field {
            name: name.clone(),
            label: own,
            range: Some(label.clone()),
            ty: *ty,
            is_dropped,
        };
        let columns = note.columns.iter().zip(labels).zip(dropped).map(field).collect();
        self.level().ranges.push(Range {
            name: written_name(item).map(str::to_owned),
            schema,
            label,
            columns,
            is_member: false,
        });
        Ok(text)
    }

    fn functions(&mut self, functions: &[TableFunction], ordinality: bool) -> Result<String> {
        let (before, mut calls) = (self.references(), Vec::new());
        let is_single = matches!(functions, [only] if only.columns.is_empty() || !ordinality);
        for function in functions {
            let call = self.expr_as(&function.call, Type::TEXT)?;
            let mut text = match call.shape {
                Shape::Call => call.text,
                _ => format!("CAST({} AS {})", call.text, self.type_name(call.ty, call.typmod)),
            };
            if !is_single && !function.columns.is_empty() {
                text.extend([" AS ", &self.column_definitions(function)?]);
            }
            calls.push(text);
        }
        let calls = if is_single { calls.concat() } else { format!("ROWS FROM({})", calls.join(", ")) };
        let lateral = if self.references() > before { "LATERAL " } else { "" };
        Ok(format!("{lateral}{calls}{}", if ordinality { " WITH ORDINALITY" } else { "" }))
    }

    fn column_definitions(&mut self, function: &TableFunction) -> Result<String> {
        let column = |(name, ty): &(ast::Ident, ast::TypeName)| {
            let (ty, typmod) = match self.declared.entry(ptr::from_ref(ty)) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(entry) => *entry.insert(self.session.catalog.resolve_type(ty)?),
            };
            Ok(format!("{} {}", quote_ident(&name.name), self.type_name(ty, typmod)))
        };
        Ok(format!("({})", function.columns.iter().map(column).collect::<Result<Vec<_>>>()?.join(", ")))
    }

    fn join(&mut self, join: &ast::Join, note: &SourceNote) -> Result<String> {
        let start = self.level().ranges.len();
        let side = |p: &mut Self, item| {
            let text = p.source(item)?;
            Ok::<_, Error>((
                text,
                p.level().ranges.last().map(|range| range.columns.clone()).unwrap_or_default(),
            ))
        };
        let ((left, mut left_columns), (mut right, mut right_columns)) =
            (side(self, &join.left)?, side(self, &join.right)?);
        let is_plain = matches!(&join.right, FromItem::Join(inner) if inner.alias.is_none());
        if self.style == Style::Pretty && is_plain {
            right = format!("({right})");
        }
        let (names, mut columns) = merge_columns(join, note, &mut left_columns, &mut right_columns);
        let mut condition = match &join.condition {
            JoinCondition::On(on) => self
                .seeing(start, |p| p.expr_as(on, Type::BOOL))
                .map(|on| format!(" ON {}", self.enclosed(on.text)))?,
            _ if !names.is_empty() => format!(" USING {}", name_list(names.iter())),
            _ if join.kind == JoinKind::Inner => String::new(),
            _ => format!(" ON {}", self.enclosed("true".into())),
        };
        if let JoinCondition::Using { alias: Some(alias), .. } = &join.condition {
            let label = self.level().waiting.pop_front().unwrap_or_default();
            condition.extend([" AS ", &quote_ident(&label)]);
            let columns =
                columns.iter().map(|field| Field { range: Some(label.clone()), ..field.clone() }).collect();
            self.level().ranges.push(Range {
                name: Some(alias.name.clone()),
                label,
                columns,
                ..Range::default()
            });
        }
        for range in &mut self.level().ranges[start..] {
            range.is_member = true;
            range.name.take_if(|_| join.alias.is_some());
        }
        columns.extend(left_columns.into_iter().chain(right_columns));
        self.level().ranges.push(Range { columns, ..Range::default() });
        let kind = match join.kind {
            JoinKind::Inner if condition.is_empty() => "CROSS ",
            JoinKind::Inner => "",
            JoinKind::Left => "LEFT ",
            JoinKind::Right => "RIGHT ",
            JoinKind::Full => "FULL ",
        };
        let text = format!("{left}{} {kind}JOIN {right}{condition}", self.line(4 - STEP));
        Ok(if join.alias.is_some() { format!("({text})") } else { self.enclosed(text) })
    }
}

/// Takes the columns of USING or NATURAL out of both sides. Gives their names, and the merged columns.
fn merge_columns(
    join: &ast::Join,
    note: &SourceNote,
    left_columns: &mut Vec<Field>,
    right_columns: &mut Vec<Field>,
) -> (Vec<String>, Vec<Field>) {
    let names: Vec<_> = match &join.condition {
        JoinCondition::Using { columns, .. } => columns.iter().map(|column| column.name.clone()).collect(),
        JoinCondition::Natural => {
            let common =
                left_columns.iter().filter(|left| right_columns.iter().any(|right| right.name == left.name));
            common.map(|field| field.name.clone()).collect()
        }
        _ => Vec::new(),
    };
    let mut columns = Vec::new();
    for (name, &(_, ty)) in names.iter().zip(&note.columns) {
        let mut sides = [&mut *left_columns, &mut *right_columns]
            .map(|side| side.extract_if(.., |field| field.name == *name).next());
        let is_left_cast = sides[0].as_ref().is_some_and(|left| left.ty != ty);
        let side = sides
            [usize::from(join.kind == JoinKind::Right || (join.kind == JoinKind::Inner && is_left_cast))]
        .take()
        .filter(|side| side.ty == ty && join.kind != JoinKind::Full);
        columns.push(side.unwrap_or_else(|| Field {
            name: name.clone(),
            label: name.clone(),
            range: None,
            ty,
            is_dropped: false,
        }));
    }
    (names, columns)
}
