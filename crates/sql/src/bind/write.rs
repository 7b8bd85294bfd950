//! UPDATE and DELETE, and what INSERT shares with them: the target's columns, SET and RETURNING.

use cohort_syntax::ast::{self, Assignment, ExprKind, Ident, QualifiedName, TargetColumn};
use cohort_types::Type;
use cohort_wire::{Error, Result, error};

use super::expr::Shared;
use super::scope::Range;
use super::view::{Target, wording};
use super::{Binder, Clause, Limit, Query, Source, Statement, Write, WriteKind};
use crate::catalog::{Column, Rights};
use crate::plan::{Command, Expr, Op, Slot};

/// The values that go to some columns of a table, by position.
pub(super) type Assigned = Vec<(usize, Expr)>;

impl Binder<'_> {
    pub(super) fn update(&mut self, update: &ast::Update) -> Result<Statement> {
        self.with(update.with.as_ref())?;
        let target = self.named_for(Command::Update, &update.table, update.alias.as_ref())?;
        let mut query =
            self.rows_to_change(&target, &update.from, update.cursor.as_ref(), update.filter.as_ref())?;
        let (columns, values) = self.assignments(&target, &update.assignments)?;
        query.targets = values;

        // The new row is the old one, but for the assigned and the system columns.
        let Target { relation, range: old, .. } = target;
        let mut new = self.with_generated(&relation, old.clone())?;
        let (first, mut system) = (self.frame_size(), None);
        for &column in &columns {
            let slot = self.column_slot();
            self.slots[slot] = self.slots[relation.first + column];
            new.columns.iter_mut().for_each(|(_, value)| redirect(value, relation.first + column, slot));
        }
        if update.returning.is_some() {
            if new.columns.iter().any(|(_, column)| column.has_subquery()) {
                return Err(Error::unsupported("UPDATE ... RETURNING on a view with a subquery as a column"));
            }
            system = Some(self.frame_size());
            new.system_columns = self.system_columns(&relation.table);
            new.system_columns.truncate(old.system_columns.len());
        }
        let write =
            Write { relation, kind: WriteKind::Update { columns, first, system }, returning: Vec::new() };
        self.returning(query, write, update.returning.as_ref(), [old, new])
    }

    /// The columns that a SET clause assigns to, and their values.
    pub(super) fn assignments(
        &mut self,
        named: &Target,
        list: &[Assignment],
    ) -> Result<(Vec<usize>, Vec<Expr>)> {
        Limit::TARGETS.check(list.len())?;
        let mut assigned = Assigned::new();
        for assignment in list {
            self.within(Clause::Update, |binder| binder.assignment(named, assignment, &mut assigned))?;
        }
        let (columns, values): (Vec<_>, _) = assigned.into_iter().unzip();
        named.uses(Rights::UPDATE, &columns);
        Ok((columns, values))
    }

    fn assignment(&mut self, named: &Target, assignment: &Assignment, assigned: &mut Assigned) -> Result<()> {
        match assignment {
            Assignment::Value { target, value } => {
                let value = if value.kind == ExprKind::Default { None } else { Some(self.expr(value)?) };
                self.store(named, target, value, assigned)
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
                    self.store(named, target, Some(value), assigned)?;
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
        named: &Target,
        target: &TargetColumn,
        value: Option<Expr>,
        assigned: &mut Assigned,
    ) -> Result<()> {
        let Ident { name, offset } = &target.name;
        if name == "tableoid" || super::SYSTEM_COLUMNS.iter().any(|(system, ..)| system == name) {
            return Err(
                error!(FEATURE_NOT_SUPPORTED, "cannot assign to system column \"{name}\"").at(*offset)
            );
        }
        let (relation, position) = (&named.relation, target_column(named, target, Command::Update)?);
        let column = &relation.table.columns[position];
        let earlier = assigned.iter().position(|(done, _)| *done == position);
        let is_partial =
            |at: usize| super::subscript::assigns_part(&assigned[at].1) || column.ty == Type::JSONB;
        if earlier.is_some_and(|at| target.subscripts.is_empty() || !is_partial(at)) {
            return Err(error!(SYNTAX_ERROR, "multiple assignments to same column \"{name}\""));
        }
        if value.is_some() && (is_always_generated(column) || column.generated.is_some()) {
            return Err(generated_always(
                &format!("column \"{name}\" can only be updated to DEFAULT"),
                column,
            ));
        }
        let value = match value {
            Some(value) if target.subscripts.is_empty() => self.assign(value, column, "expression")?,
            None if target.subscripts.is_empty() => self.column_default(named.default_source(position))?,
            None => {
                return Err(
                    error!(FEATURE_NOT_SUPPORTED, "cannot set an array element to DEFAULT").at(*offset)
                );
            }
            Some(value) => {
                let stored = || Expr::slot(relation.first + position, column.ty, *offset);
                let array = earlier.map_or_else(stored, |at| assigned.remove(at).1);
                self.with_part(array, column, target, value)?
            }
        };
        assigned.push((position, value));
        Ok(())
    }

    pub(super) fn delete(&mut self, delete: &ast::Delete) -> Result<Statement> {
        self.with(delete.with.as_ref())?;
        let target = self.named_for(Command::Delete, &delete.table, delete.alias.as_ref())?;
        let query =
            self.rows_to_change(&target, &delete.using, delete.cursor.as_ref(), delete.filter.as_ref())?;
        let Target { relation, range: old, .. } = target;
        let write = Write { relation, kind: WriteKind::Delete, returning: Vec::new() };
        let new = absent(&old);
        self.returning(query, write, delete.returning.as_ref(), [old, new])
    }

    pub(super) fn named_for(
        &mut self,
        command: Command,
        name: &QualifiedName,
        alias: Option<&Ident>,
    ) -> Result<Target> {
        self.writes = Some(wording(command).2);
        self.target(name, alias.map(|alias| alias.name.as_str()), command)
    }

    fn rows_to_change(
        &mut self,
        target: &Target,
        from: &[ast::FromItem],
        cursor: Option<&Ident>,
        filter: Option<&ast::Expr>,
    ) -> Result<Query> {
        self.scope().ranges.push(Range { forbidden: true, ..target.range.clone() });
        let mut from = self.sources(from, &[])?;
        self.scope().ranges[0].forbidden = false;
        from.insert(0, Source::Table(target.relation.clone()));
        let mut filter = target.filter_with(self.conditions(filter, Clause::Where)?);
        filter.extend(cursor.map(|cursor| super::current_of::condition(target, cursor)).transpose()?);
        Ok(Query { from, filter, ..Query::default() })
    }

    /// Completes a statement, given its target row before and after.
    pub(super) fn returning(
        &mut self,
        mut query: Query,
        mut write: Write,
        clause: Option<&ast::Returning>,
        rows: [Range; 2],
    ) -> Result<Statement> {
        query.names = vec![String::new(); query.targets.len()];
        let Some(clause) = clause else {
            self.fill_witnesses(&mut query);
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
                    nullable: true,
                    ..row
                });
            } else if let Some(alias) = alias {
                return Err(error!(DUPLICATE_ALIAS, "table name \"{name}\" specified more than once")
                    .at(alias.offset));
            }
        }
        let (names, outputs) = self.within(Clause::Returning, |binder| binder.targets(&clause.items))?;
        write.returning = outputs.into_iter().map(|output| self.typed(output)).collect::<Result<_>>()?;
        self.fill_witnesses(&mut query);
        self.close_with(&mut query);
        let columns = self.output_columns(&write.returning, &names);
        Ok(Statement { query, write: Some(write), columns, returns_rows: true })
    }
}

pub(super) fn is_always_generated(column: &Column) -> bool {
    column.identity.is_some_and(|identity| identity.always)
}

pub(super) fn generated_always(message: &str, column: &Column) -> Error {
    let kind = if column.generated.is_some() {
        "a generated column"
    } else {
        "an identity column defined as GENERATED ALWAYS"
    };
    error!(GENERATED_ALWAYS, "{message}").with_detail(format!("Column \"{}\" is {kind}.", column.name))
}

pub(super) fn target_column(named: &Target, target: &TargetColumn, command: Command) -> Result<usize> {
    let table = named.named();
    let Ident { name, offset } = &target.name;
    let position = table.require_column(name).map_err(|error| error.at(*offset))?;
    if let Some(Ident { name: field, .. }) = &target.field {
        let ty = table.columns[position].ty;
        return Err(error!(
            DATATYPE_MISMATCH,
            "cannot assign to field \"{field}\" of column \"{name}\" because its type {ty} is not a composite type"
        )
        .at(*offset));
    }
    named.stored_column(position, command)
}

/// Makes an expression read another slot.
pub(super) fn redirect(expr: &mut Expr, from: Slot, to: Slot) {
    expr.rewrite(&mut |node| {
        if node.as_slot() == Some(from) {
            node.op = Op::Slot(to);
        }
    });
}

/// The row before an INSERT, or after a DELETE.
pub(super) fn absent(row: &Range) -> Range {
    let mut row = row.clone();
    for (_, column) in row.columns.iter_mut().chain(&mut row.system_columns) {
        (column.op, column.args) = (Op::Const(cohort_types::Value::Null), Vec::new());
    }
    row
}
