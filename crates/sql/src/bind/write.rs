//! INSERT, UPDATE and DELETE.

use cohort_storage::LockMode;
use cohort_syntax::ast::{
    self, Assignment, ExprKind, Ident, Overriding, QualifiedName, QueryBody, Subscript, TargetColumn,
};
use cohort_types::{CastContext, Type};
use cohort_wire::{Error, Result, error};

use super::coerce::{REWRITE_HINT, fit};
use super::expr::{Shared, element_type};
use super::scope::Range;
use super::select::check_row_length;
use super::{Binder, Clause, Query, Relation, Source, Statement, Write, WriteKind};
use crate::catalog::{Column, Table};
use crate::plan::{Expr, Op};

/// The values that go to some columns of a table, by position.
type Assigned = Vec<(usize, Expr)>;

impl Binder<'_> {
    pub(super) fn insert(&mut self, insert: &ast::Insert) -> Result<Statement> {
        self.with(insert.with.as_ref())?;
        let (relation, range) = self.target(&insert.table, insert.alias.as_ref(), "INSERT")?;
        let table = relation.table.clone();
        let mut columns = Vec::new();
        for target in &insert.columns {
            let column = target_column(&table, target)?;
            if !target.subscripts.is_empty() {
                return Err(Error::unsupported("INSERT into an array element").at(target.name.offset));
            }
            if columns.contains(&column) {
                let Ident { name, offset } = &target.name;
                return Err(
                    error!(DUPLICATE_COLUMN, "column \"{name}\" specified more than once").at(*offset)
                );
            }
            columns.push(column);
        }
        if columns.is_empty() {
            columns.extend(table.live_columns().map(|(position, _)| position));
        }
        self.scope().ranges.push(range.clone());
        let mut query = Query::default();
        let given = self.seeing(1, |binder| match insert.source.as_deref() {
            None => Ok(Vec::new()),
            Some(source) => {
                binder.insert_source(source, &mut query, &InsertColumns { insert, table: &table, columns })
            }
        })?;
        let mut values: Vec<_> = table.columns.iter().map(|_| None).collect();
        given.into_iter().for_each(|(column, value)| values[column] = Some(value));
        for (column, value) in table.columns.iter().zip(values) {
            query.targets.push(value.map_or_else(|| self.column_default(column), Ok)?);
        }
        let conflict =
            insert.on_conflict.as_ref().map(|clause| self.on_conflict(clause, &relation)).transpose()?;
        let (conflict, old) =
            conflict.map_or_else(|| (None, absent(&range)), |(conflict, old)| (Some(conflict), old));
        let write = Write { relation, kind: WriteKind::Insert(conflict), returning: Vec::new() };
        self.returning(query, write, insert.returning.as_ref(), [old, range])
    }

    fn insert_source(
        &mut self,
        source: &ast::Query,
        query: &mut Query,
        target: &InsertColumns<'_>,
    ) -> Result<Assigned> {
        let is_bare = source.with.is_none()
            && source.order_by.is_empty()
            && source.limit.is_none()
            && source.skip.is_none()
            && source.locking.is_empty();
        let values = match &source.body {
            QueryBody::Values(rows) if is_bare && rows.len() == 1 => {
                let values =
                    self.within(Clause::InsertRow, |binder| binder.insert_row(&rows[0], None, target))?;
                query.sets = std::mem::take(&mut self.scope().sets);
                values
            }
            QueryBody::Values(rows) if is_bare => {
                let mut bound: Vec<Vec<Expr>> = Vec::with_capacity(rows.len());
                for row in rows {
                    let first = bound.first().map(Vec::len);
                    bound.push(self.within(Clause::Values, |binder| binder.insert_row(row, first, target))?);
                }
                let slots: Vec<_> = bound[0].iter().map(|_| self.column_slot()).collect();
                let values = bound[0].iter().zip(&slots).map(|(value, &slot)| value.stand_in(slot)).collect();
                query.from.push(Source::Values { slots, rows: bound });
                values
            }
            _ => {
                let mut inner = self.untyped_query(source)?;
                target.check_count(inner.outputs().iter().map(Expr::start))?;
                let outputs = inner.names.len();
                for (value, column) in inner.targets[..outputs].iter_mut().zip(target.columns()) {
                    if value.ty == Type::UNKNOWN {
                        *value = self.assign(value.take(), column, "expression")?;
                    }
                }
                let (source, values) = self.expose(inner, None);
                query.from.push(source);
                let values = values.into_iter().zip(target.columns());
                values
                    .map(|(value, column)| {
                        self.assign(value, column, "expression")
                            .and_then(|value| self.overridden(value, column, target))
                    })
                    .collect::<Result<_>>()?
            }
        };
        Ok(target.columns.iter().copied().zip(values).collect())
    }

    /// What an INSERT stores in a column that it gives a value for.
    fn overridden(&mut self, value: Expr, column: &Column, target: &InsertColumns<'_>) -> Result<Expr> {
        match target.insert.overriding {
            Some(Overriding::User) if column.identity.is_some() => self.column_default(column),
            None if is_always_generated(column) => {
                let message = format!("cannot insert a non-DEFAULT value into column \"{}\"", column.name);
                Err(generated_always(&message, column).with_hint("Use OVERRIDING SYSTEM VALUE to override."))
            }
            _ => Ok(value),
        }
    }

    /// `first` is the length of the first row, if this is not it.
    fn insert_row(
        &mut self,
        row: &[ast::Expr],
        first: Option<usize>,
        target: &InsertColumns<'_>,
    ) -> Result<Vec<Expr>> {
        let mut values = Vec::with_capacity(row.len());
        for value in row {
            match value.kind {
                ExprKind::Default => values.push(Err(value.offset)),
                _ => values.extend(self.expanded(std::slice::from_ref(value))?.into_iter().map(Ok)),
            }
        }
        check_row_length(first, values.len(), row)?;
        target.check_count(
            values.iter().map(|value| value.as_ref().map_or_else(|offset| *offset, Expr::start)),
        )?;
        let stored = values.into_iter().zip(target.columns()).map(|(value, column)| match value {
            Ok(value) => self
                .assign(value, column, "expression")
                .and_then(|value| self.overridden(value, column, target)),
            Err(_) => self.column_default(column),
        });
        stored.collect()
    }

    pub(super) fn update(&mut self, update: &ast::Update) -> Result<Statement> {
        self.with(update.with.as_ref())?;
        let (relation, old) = self.target(&update.table, update.alias.as_ref(), "UPDATE")?;
        let mut query = self.rows_to_change(&relation, &old, &update.from, update.filter.as_ref())?;
        let (columns, values) = self.assignments(&relation, &update.assignments)?;
        query.targets = values;

        // The new row is the old one, but for the assigned and the system columns.
        let (first, mut new, mut system) = (self.frame_size(), old.clone(), None);
        for &column in &columns {
            let slot = self.column_slot();
            self.slots[slot] = self.slots[relation.first + column];
            let old =
                new.columns.iter_mut().filter(|(_, old)| old.as_slot() == Some(relation.first + column));
            old.for_each(|(_, value)| value.op = Op::Slot(slot));
        }
        if update.returning.is_some() {
            system = Some(self.frame_size());
            new.system_columns = self.system_columns(&relation.table);
        }
        let write =
            Write { relation, kind: WriteKind::Update { columns, first, system }, returning: Vec::new() };
        self.returning(query, write, update.returning.as_ref(), [old, new])
    }

    /// The columns that a SET clause assigns to, and their values.
    pub(super) fn assignments(
        &mut self,
        relation: &Relation,
        list: &[Assignment],
    ) -> Result<(Vec<usize>, Vec<Expr>)> {
        let mut assigned = Assigned::new();
        for assignment in list {
            self.within(Clause::Update, |binder| binder.assignment(relation, assignment, &mut assigned))?;
        }
        Ok(assigned.into_iter().unzip())
    }

    fn assignment(
        &mut self,
        relation: &Relation,
        assignment: &Assignment,
        assigned: &mut Assigned,
    ) -> Result<()> {
        match assignment {
            Assignment::Value { target, value } => {
                let value = if value.kind == ExprKind::Default { None } else { Some(self.expr(value)?) };
                self.store(relation, target, value, assigned)
            }
            Assignment::Query { targets, query } => {
                let offset = targets.first().map_or(0, |target| target.name.offset);
                let query = self.nested_query(query, offset)?;
                if query.names.len() != targets.len() {
                    return Err(
                        error!(SYNTAX_ERROR, "number of columns does not match number of values").at(offset)
                    );
                }
                let (mut shared, start) = (Shared::default(), assigned.len());
                for (target, value) in targets.iter().zip(self.single_row(query, &mut shared, offset)) {
                    if !target.subscripts.is_empty() {
                        return Err(Error::unsupported("assigning a subquery's column to an array element")
                            .at(offset));
                    }
                    self.store(relation, target, Some(value), assigned)?;
                }
                // Values are computed in order, so the first leaves the subquery's row for the rest.
                assigned[start].1 = shared.around(assigned[start].1.take());
                Ok(())
            }
        }
    }

    /// Adds `target = value`, where `None` stands for DEFAULT.
    fn store(
        &mut self,
        relation: &Relation,
        target: &TargetColumn,
        value: Option<Expr>,
        assigned: &mut Assigned,
    ) -> Result<()> {
        let Ident { name, offset } = &target.name;
        if super::SYSTEM_COLUMNS.iter().any(|(system, ..)| system == name) {
            return Err(
                error!(FEATURE_NOT_SUPPORTED, "cannot assign to system column \"{name}\"").at(*offset)
            );
        }
        let position = target_column(&relation.table, target)?;
        let column = &relation.table.columns[position];
        let earlier = assigned.iter().position(|(done, _)| *done == position);
        if earlier.is_some_and(|at| target.subscripts.is_empty() || assigned[at].1.op != Op::SetElement) {
            return Err(error!(SYNTAX_ERROR, "multiple assignments to same column \"{name}\""));
        }
        if value.is_some() && is_always_generated(column) {
            return Err(generated_always(
                &format!("column \"{name}\" can only be updated to DEFAULT"),
                column,
            ));
        }
        let value = match value {
            Some(value) if target.subscripts.is_empty() => self.assign(value, column, "expression")?,
            None if target.subscripts.is_empty() => self.column_default(column)?,
            None => {
                return Err(
                    error!(FEATURE_NOT_SUPPORTED, "cannot set an array element to DEFAULT").at(*offset)
                );
            }
            Some(value) => {
                let stored = || Expr::slot(relation.first + position, column.ty, *offset);
                let array = earlier.map_or_else(stored, |at| assigned.remove(at).1);
                self.set_element(array, column, target, value)?
            }
        };
        assigned.push((position, value));
        Ok(())
    }

    fn set_element(
        &mut self,
        array: Expr,
        column: &Column,
        target: &TargetColumn,
        value: Expr,
    ) -> Result<Expr> {
        let Ident { name, offset } = &target.name;
        let element = element_type(column.ty, *offset)?;
        let mut args = vec![array];
        for subscript in &target.subscripts {
            let Subscript::Index(index) = subscript else {
                return Err(Error::unsupported("assignment to an array slice").at(*offset));
            };
            args.push(self.subscript(index)?);
        }
        let value = self.cast(value, element, CastContext::Assignment, |from| {
            error!(
                DATATYPE_MISMATCH,
                "subscripted assignment to \"{name}\" requires type {element} but expression is of type {from}"
            )
            .with_hint(REWRITE_HINT)
            .at(*offset)
        })?;
        args.push(fit(value, column.typmod, CastContext::Assignment));
        Ok(Expr::new(Op::SetElement, args, column.ty, *offset))
    }

    pub(super) fn delete(&mut self, delete: &ast::Delete) -> Result<Statement> {
        self.with(delete.with.as_ref())?;
        let (relation, old) = self.target(&delete.table, delete.alias.as_ref(), "DELETE")?;
        let query = self.rows_to_change(&relation, &old, &delete.using, delete.filter.as_ref())?;
        let write = Write { relation, kind: WriteKind::Delete, returning: Vec::new() };
        let new = absent(&old);
        self.returning(query, write, delete.returning.as_ref(), [old, new])
    }

    fn target(
        &mut self,
        name: &QualifiedName,
        alias: Option<&Ident>,
        command: &'static str,
    ) -> Result<(Relation, Range)> {
        self.writes = Some(command);
        let table = self.dependencies.open_table(self.session, name, LockMode::RowExclusive);
        Ok(self.table_range(
            table.map_err(|error| error.at(name.offset))?,
            alias.map(|alias| alias.name.as_str()),
        ))
    }

    fn rows_to_change(
        &mut self,
        relation: &Relation,
        range: &Range,
        from: &[ast::FromItem],
        filter: Option<&ast::Expr>,
    ) -> Result<Query> {
        self.scope().ranges.push(Range { forbidden: true, ..range.clone() });
        let mut from = self.sources(from, &[])?;
        self.scope().ranges[0].forbidden = false;
        from.insert(0, Source::Table(relation.clone()));
        Ok(Query { from, filter: self.conditions(filter, Clause::Where)?, ..Query::default() })
    }

    /// Completes a statement, given its target row before and after.
    fn returning(
        &mut self,
        mut query: Query,
        mut write: Write,
        clause: Option<&ast::Returning>,
        rows: [Range; 2],
    ) -> Result<Statement> {
        query.names = vec![String::new(); query.targets.len()];
        let Some(clause) = clause else {
            self.close_with(&mut query);
            return Ok(Statement { query, write: Some(write), columns: Vec::new(), returns_rows: false });
        };
        let ranges = &mut self.scope().ranges;
        ranges[0] = rows[usize::from(!matches!(write.kind, WriteKind::Delete))].clone();
        for (row, (alias, usual)) in
            rows.into_iter().zip([(&clause.old_alias, "old"), (&clause.new_alias, "new")])
        {
            let name = alias.as_ref().map_or(usual, |alias| &alias.name);
            if ranges.iter().all(|range| range.name.as_deref() != Some(name)) {
                ranges.push(Range {
                    name: Some(name.to_owned()),
                    relation: None,
                    qualified_only: true,
                    ..row
                });
            } else if let Some(alias) = alias {
                return Err(error!(DUPLICATE_ALIAS, "table name \"{name}\" specified more than once")
                    .at(alias.offset));
            }
        }
        let (names, outputs) = self.within(Clause::Returning, |binder| binder.targets(&clause.items))?;
        write.returning = outputs.into_iter().map(|output| self.typed(output)).collect::<Result<_>>()?;
        self.close_with(&mut query);
        let columns = self.output_columns(&write.returning, &names);
        Ok(Statement { query, write: Some(write), columns, returns_rows: true })
    }
}

/// The columns that an INSERT's values go to.
struct InsertColumns<'a> {
    insert: &'a ast::Insert,
    table: &'a Table,
    columns: Vec<usize>,
}

impl InsertColumns<'_> {
    fn columns(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().map(|&position| &self.table.columns[position])
    }

    /// Checks the number of values, given where each is.
    fn check_count(&self, mut offsets: impl ExactSizeIterator<Item = u32>) -> Result<()> {
        if let Some(extra) = self.insert.columns.get(offsets.len()) {
            return Err(
                error!(SYNTAX_ERROR, "INSERT has more target columns than expressions").at(extra.name.offset)
            );
        }
        offsets.nth(self.columns.len()).map_or(Ok(()), |offset| {
            Err(error!(SYNTAX_ERROR, "INSERT has more expressions than target columns").at(offset))
        })
    }
}

fn is_always_generated(column: &Column) -> bool {
    column.identity.is_some_and(|identity| identity.always)
}

fn generated_always(message: &str, column: &Column) -> Error {
    error!(GENERATED_ALWAYS, "{message}")
        .with_detail(format!("Column \"{}\" is an identity column defined as GENERATED ALWAYS.", column.name))
}

fn target_column(table: &Table, target: &TargetColumn) -> Result<usize> {
    let Ident { name, offset } = &target.name;
    let position = table.find_column(name).ok_or_else(|| {
        error!(UNDEFINED_COLUMN, "column \"{name}\" of relation \"{}\" does not exist", table.name)
            .at(*offset)
    })?;
    if let Some(Ident { name: field, .. }) = &target.field {
        let ty = table.columns[position].ty;
        return Err(error!(
            DATATYPE_MISMATCH,
            "cannot assign to field \"{field}\" of column \"{name}\" because its type {ty} is not a composite type"
        )
        .at(*offset));
    }
    Ok(position)
}

/// The row before an INSERT, or after a DELETE.
fn absent(row: &Range) -> Range {
    let mut row = row.clone();
    for (_, column) in row.columns.iter_mut().chain(&mut row.system_columns) {
        column.op = Op::Const(cohort_types::Value::Null);
    }
    row
}
