//! INSERT.

use cohort_syntax::ast::{self, ExprKind, Ident, Overriding, QueryBody};
use cohort_types::Type;
use cohort_wire::{Error, Result, error};

use super::select::check_row_length;
use super::view::Target;
use super::write::{Assigned, absent, generated_always, is_always_generated, target_column};
use super::{Binder, Clause, Query, Source, Statement, Write, WriteKind};
use crate::catalog::{Column, Rights};
use crate::plan::{Command, Expr};

/// The columns that an INSERT's values go to.
struct InsertColumns<'a> {
    insert: &'a ast::Insert,
    named: &'a Target,
    columns: Vec<usize>,
}

impl InsertColumns<'_> {
    fn columns(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().map(|&position| &self.named.relation.table.columns[position])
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

impl Binder<'_> {
    pub(super) fn insert(&mut self, insert: &ast::Insert) -> Result<Statement> {
        self.with(insert.with.as_ref())?;
        let named = self.named_for(Command::Insert, &insert.table, insert.alias.as_ref())?;
        let (relation, range) =
            (&named.relation, &self.with_generated(&named.relation, named.range.clone())?);
        let table = relation.table.clone();
        let mut columns = Vec::new();
        for target in &insert.columns {
            let column = target_column(&named, target, Command::Insert)?;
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
            let stored = named
                .named()
                .live_columns()
                .map(|(position, _)| named.stored_column(position, Command::Insert));
            columns.extend(stored.map_while(Result::ok));
        }
        self.scope().ranges.push(range.clone());
        let mut query = Query::default();
        let given = self.seeing(1, |binder| match insert.source.as_deref() {
            None => Ok(Vec::new()),
            Some(source) => {
                binder.insert_source(source, &mut query, &InsertColumns { insert, named: &named, columns })
            }
        })?;
        named.uses(Rights::INSERT, &given.iter().map(|&(column, _)| column).collect::<Vec<_>>());
        let mut values: Vec<_> = table.columns.iter().map(|_| None).collect();
        for (position, value) in given {
            // Two columns of a view may stand for one of the table.
            if values[position].replace(value).is_some() {
                let name = &table.columns[position].name;
                return Err(error!(SYNTAX_ERROR, "multiple assignments to same column \"{name}\""));
            }
        }
        for (position, value) in values.into_iter().enumerate() {
            query
                .targets
                .push(value.map_or_else(|| self.column_default(named.default_source(position)), Ok)?);
        }
        let conflict =
            insert.on_conflict.as_ref().map(|clause| self.on_conflict(clause, &named)).transpose()?;
        let (conflict, old) =
            conflict.map_or_else(|| (None, absent(range)), |(conflict, old)| (Some(conflict), old));
        let (relation, range) = (relation.clone(), range.clone());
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
        let refusal = || {
            generated_always(
                &format!("cannot insert a non-DEFAULT value into column \"{}\"", column.name),
                column,
            )
        };
        match target.insert.overriding {
            _ if column.generated.is_some() => Err(refusal()),
            Some(Overriding::User) if column.identity.is_some() => self.column_default(column),
            None if is_always_generated(column) => {
                Err(refusal().with_hint("Use OVERRIDING SYSTEM VALUE to override."))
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
        let stored = values.into_iter().zip(&target.columns).map(|(value, &position)| {
            let Ok(value) = value else { return self.column_default(target.named.default_source(position)) };
            let column = &target.named.relation.table.columns[position];
            let value = self.assign(value, column, "expression")?;
            self.overridden(value, column, target)
        });
        stored.collect()
    }
}
