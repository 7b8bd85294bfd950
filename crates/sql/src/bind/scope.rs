//! Which tables and columns a name can mean.

use std::rc::Rc;

use cohort_types::Type;
use cohort_wire::{Error, Result, error};

use super::window::Definition;
use super::with::Meaning;
use super::{Aggregate, Binder, Clause, Origin, Relation, SYSTEM_COLUMNS, Window};
use crate::catalog::{Requirement, Rights, Table};
use crate::plan::{Expr, Op, Slot};

/// One level of query.
#[derive(Default)]
pub(super) struct Scope {
    /// The FROM items and joins so far. A join follows its members.
    pub ranges: Vec<Range>,
    /// The ranges before this one are out of reach, as they are for an ON clause or a subquery in FROM.
    pub first_visible: usize,
    /// How many of the ranges are not joins.
    pub relations: usize,
    pub clause: Clause,
    /// The names that WITH has defined here. Later entries hide earlier ones.
    pub ctes: Vec<(String, Meaning)>,
    pub aggregates: Vec<Aggregate>,
    /// The positions of the ranges whose [`Range::witness`] nothing fills yet.
    pub unwitnessed: Vec<usize>,
    pub window_names: Vec<(String, Definition)>,
    pub windows: Vec<Window>,
    pub sets: Vec<Vec<(Slot, Expr)>>,
}

/// Something that has columns.
#[derive(Clone, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(super) struct Range {
    /// `None` if it has no name, or the alias of a join hides it.
    pub name: Option<String>,
    pub columns: Vec<(String, Expr)>,
    pub system_columns: Vec<(String, Expr)>,
    pub relation: Option<Relation>,
    pub view: Option<Rc<Table>>,
    /// For a row of the statement's target, where to note the columns that are read.
    pub requirement: Option<Rc<Requirement>>,
    /// It is a function of one column, and its name stands for that column rather than for a record.
    pub is_scalar: bool,
    /// It is a subquery, view, function or WITH query in FROM.
    pub is_derived: bool,
    pub is_join: bool,
    pub is_cte: bool,
    /// Its columns can only be named with a qualifier, because a join stands for them.
    pub qualified_only: bool,
    /// A LATERAL item sees it, but may not use it.
    pub forbidden: bool,
    /// Its row may be absent, as on the inner side of an outer join.
    pub nullable: bool,
    /// A slot that is NULL only where the row is absent, for a range that has no `ctid` to tell by.
    pub witness: Option<Slot>,
}

impl Range {
    /// A table's ordinary columns.
    pub fn of_columns(relation: &Relation, name: &str) -> Self {
        let columns = relation.table.live_columns().map(|(position, column)| {
            (
                column.name.clone(),
                Expr::slot(relation.first + position, column.ty, 0).with_typmod(column.typmod),
            )
        });
        Self {
            name: Some(name.to_owned()),
            columns: columns.collect(),
            relation: Some(relation.clone()),
            ..Self::default()
        }
    }

    pub fn of_view(view: Rc<Table>, name: &str, columns: Vec<Expr>) -> Self {
        let columns = view.columns.iter().map(|column| column.name.clone()).zip(columns).collect();
        Self { name: Some(name.to_owned()), columns, view: Some(view), ..Self::default() }
    }

    /// The table or view that it is a mention of.
    pub fn table(&self) -> Option<&Rc<Table>> {
        self.view.as_ref().or(self.relation.as_ref().map(|relation| &relation.table))
    }

    fn find(&self, name: &str, offset: u32) -> Result<Option<Expr>> {
        let mut matches = self.columns.iter().filter(|(column, _)| column == name);
        let found = matches.next().or_else(|| self.system_columns.iter().find(|(column, _)| column == name));
        if matches.next().is_some() {
            return Err(ambiguous(name, offset));
        }
        if let (Some(requirement), Some(_)) = (&self.requirement, found) {
            let position = requirement.positions().zip(&self.columns).find(|(_, (column, _))| column == name);
            requirement.add(Rights::SELECT, [position.map_or(Requirement::SYSTEM_COLUMN, |(at, _)| at)]);
        }
        Ok(match (found, &self.relation) {
            (None, Some(relation)) if name == "tableoid" => {
                Some(self.if_present(Expr::constant(relation.table.oid, Type::OID, offset)))
            }
            _ => found.map(|(_, expr)| located(expr, offset)),
        })
    }

    fn permitted(&self, offset: u32) -> Result<&Self> {
        if !self.forbidden {
            return Ok(self);
        }
        let name = self.name.as_deref().unwrap_or("unnamed_join");
        Err(error!(INVALID_COLUMN_REFERENCE, "invalid reference to FROM-clause entry for table \"{name}\"")
            .with_detail("The combining JOIN type must be INNER or LEFT for a LATERAL reference.")
            .at(offset))
    }

    pub fn expand(&self, offset: u32) -> impl Iterator<Item = (String, Expr)> {
        self.requirement
            .iter()
            .for_each(|requirement| requirement.add(Rights::SELECT, requirement.positions()));
        self.columns.iter().map(move |(name, expr)| (name.clone(), located(expr, offset)))
    }

    /// The value, or NULL where the row is absent. Lacking a witness, that is where all its columns are NULL.
    pub fn if_present(&self, value: Expr) -> Expr {
        if !self.nullable {
            return value;
        }
        let (ty, typmod, offset) = (value.ty, value.typmod, value.offset);
        let witness = match (self.system_columns.first(), self.witness) {
            (Some((_, ctid)), _) => located(ctid, offset),
            (None, Some(slot)) => Expr::slot(slot, Type::TID, offset),
            (None, None) => Expr::row(self.expand(offset).map(|(_, expr)| expr).collect(), offset),
        };
        let args = vec![witness.wrap(Op::IsNull(true), Type::BOOL), Expr::null(ty, offset), value];
        Expr::new(Op::Case, args, ty, offset).with_typmod(typmod)
    }
}

fn located(expr: &Expr, offset: u32) -> Expr {
    let mut expr = expr.clone();
    expr.rewrite(&mut |node| node.offset = offset);
    expr
}

fn ambiguous(name: &str, offset: u32) -> Error {
    error!(AMBIGUOUS_COLUMN, "column reference \"{name}\" is ambiguous").at(offset)
}

impl Scope {
    fn visible(&self) -> &[Range] {
        &self.ranges[self.first_visible..]
    }

    /// The column of this query that an unqualified name means, if any.
    pub fn find_column(&self, name: &str, offset: u32) -> Result<Option<Expr>> {
        let mut found = None;
        for range in self.visible().iter().filter(|range| !range.qualified_only) {
            if let Some(column) = range.find(name, offset)? {
                range.permitted(offset)?;
                if found.replace(column).is_some() {
                    return Err(ambiguous(name, offset));
                }
            }
        }
        Ok(found)
    }

    /// `range.column`, as errors spell a slot.
    pub fn column_name(&self, slot: Slot) -> String {
        let names = self.ranges.iter().find_map(|range| {
            let mut columns = range.columns.iter().chain(&range.system_columns);
            let (column, _) = columns.find(|(_, expr)| expr.as_slot() == Some(slot))?;
            let table = range.name.as_ref().or(range.relation.as_ref().map(|relation| &relation.name));
            Some(format!("{}.{column}", table.map_or("unnamed_subquery", String::as_str)))
        });
        names.unwrap_or_default()
    }
}

impl Binder<'_> {
    pub(super) fn depth(&self) -> usize {
        self.scopes.len()
    }

    pub(super) fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("expressions are bound within a scope")
    }

    /// Binds something in a new level of query.
    pub(super) fn scoped<T>(&mut self, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.scopes.push(Scope::default());
        let bound = bind(self);
        self.scopes.pop();
        bound
    }

    pub(super) fn within<T>(
        &mut self,
        clause: Clause,
        bind: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = std::mem::replace(&mut self.scope().clause, clause);
        let bound = bind(self);
        self.scope().clause = outer;
        bound
    }

    /// Binds something that sees only the current query's ranges from `first` on.
    pub(super) fn seeing<T>(&mut self, first: usize, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::replace(&mut self.scope().first_visible, first);
        let bound = bind(self);
        self.scope().first_visible = outer;
        bound
    }

    /// Gives slots to a mention of a table.
    pub(super) fn table_range(&mut self, table: Rc<Table>, alias: Option<&str>) -> (Relation, Range) {
        let name = alias.unwrap_or(&table.name).to_owned();
        let relation = Relation { table, name: name.clone(), first: self.frame_size(), requirement: None };
        for number in 1..=relation.table.columns.len() as i16 {
            self.new_slot(Origin::Column(Some((relation.table.oid, number))), self.depth());
        }
        let mut system_columns = self.system_columns(&relation.table);
        if relation.table.is_system() {
            system_columns.clear();
        }
        let range = Range { system_columns, ..Range::of_columns(&relation, &name) };
        (relation, range)
    }

    /// Gives consecutive slots to the system columns of a row.
    pub(super) fn system_columns(&mut self, table: &Table) -> Vec<(String, Expr)> {
        let column = |(name, ty, number): (&str, Type, i16)| {
            let slot = self.new_slot(Origin::Column(Some((table.oid, number))), self.depth());
            (name.to_owned(), Expr::slot(slot, ty, 0))
        };
        SYSTEM_COLUMNS.map(column).into()
    }

    pub(super) fn column(&mut self, parts: &[String], offset: u32) -> Result<Expr> {
        if self.scope().clause == Clause::Default {
            return Err(
                error!(FEATURE_NOT_SUPPORTED, "cannot use column reference in DEFAULT expression").at(offset)
            );
        }
        let (name, qualifier) = parts.split_last().expect("a column's name has a part");
        if !qualifier.is_empty() {
            let range = self.range(qualifier, offset)?;
            return range
                .find(name, offset)?
                .ok_or_else(|| self.no_column(qualifier.last(), name).at(offset));
        }
        for scope in self.scopes[self.first_scope..].iter().rev() {
            if let Some(column) = scope.find_column(name, offset)? {
                return Ok(column);
            }
        }
        self.whole_row(parts, offset).map_err(|_| self.no_column(None, name).at(offset))
    }

    /// The range that `[[database.]schema.]name` means.
    pub(super) fn range(&self, parts: &[String], offset: u32) -> Result<&Range> {
        let (schema, name) = match parts {
            [name] => (None, name),
            [schema, name] => (Some(schema), name),
            [database, schema, name] if database == self.session.database() => (Some(schema), name),
            [_, _, _] => return Err(super::cross_database(parts.join(".")).at(offset)),
            _ => {
                let name = parts.join(".");
                return Err(error!(SYNTAX_ERROR, "improper qualified name (too many dotted names): {name}")
                    .at(offset));
            }
        };
        let is_in_schema = |range: &Range, schema: &str| {
            range.table().is_some_and(|table| {
                let catalog = self.session.catalog.current();
                table.name == *name && catalog.schema(table.schema).is_some_and(|own| own.name == schema)
            })
        };
        for scope in self.scopes[self.first_scope..].iter().rev() {
            let named = scope.visible().iter().filter(|range| range.name.as_ref() == Some(name));
            let mut matches = named.filter(|range| schema.is_none_or(|schema| is_in_schema(range, schema)));
            match (matches.next(), matches.next()) {
                (Some(range), None) => return range.permitted(offset),
                (Some(_), Some(_)) => {
                    return Err(error!(AMBIGUOUS_ALIAS, "table reference \"{name}\" is ambiguous").at(offset));
                }
                _ => {}
            }
        }
        Err(self.no_range(name).at(offset))
    }

    /// The columns that `*` or `qualifier.*` stands for.
    pub(super) fn star(&mut self, qualifier: &[String], offset: u32) -> Result<Vec<(String, Expr)>> {
        if !qualifier.is_empty() {
            return Ok(self.range(qualifier, offset)?.expand(offset).collect());
        }
        let mut ranges = self.scope().visible().iter().filter(|range| !range.qualified_only).peekable();
        if ranges.peek().is_none() {
            return Err(error!(SYNTAX_ERROR, "SELECT * with no tables specified is not valid").at(offset));
        }
        Ok(ranges.flat_map(|range| range.expand(offset)).collect())
    }
}
