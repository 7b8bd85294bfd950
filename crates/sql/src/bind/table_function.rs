//! Functions in FROM.

use cohort_storage::LockMode;
use cohort_syntax::ast::{self, Alias, ExprKind, Ident, LiteralValue, TableFunction, TypeName};
use cohort_types::{CastContext, NO_TYPMOD, Type};
use cohort_wire::{Error, Result, error};

use super::coerce::fit;
use super::scope::Range;
use super::{Binder, Clause, Limit, Query, Source, Subquery};
use crate::plan::{Expr, Op};

/// These learn the shape of their results from a last argument that the binder adds: a record of NULLs.
const SHAPED_BY_CALLER: [&str; 4] =
    ["json_to_record", "jsonb_to_record", "json_to_recordset", "jsonb_to_recordset"];

impl Binder<'_> {
    pub(super) fn functions(
        &mut self,
        functions: &[TableFunction],
        ordinality: bool,
        alias: Option<&Alias>,
    ) -> Result<(Source, Range)> {
        let alias = alias.filter(|_| functions.len() == 1).map(|alias| alias.name.name.as_str());
        let (mut calls, mut columns) = (Vec::new(), Vec::new());
        for TableFunction { call, columns: definitions } in functions {
            let bound = self.within(Clause::FromFunction, |binder| binder.table_call(call, definitions))?;
            let slot = self.column_slot();
            let result = bound.stand_in(slot);
            if let Some(fields) = self.known_fields(&result) {
                // The function reads each field as its type, but knows nothing of a declared length.
                let fitted = |mut field: Expr| {
                    let typmod = std::mem::replace(&mut field.typmod, NO_TYPMOD);
                    fit(field, typmod, CastContext::Assignment)
                };
                let is_declared =
                    matches!(&bound.op, Op::Call(callee) if SHAPED_BY_CALLER.contains(&callee.name()));
                columns.extend(
                    fields
                        .into_iter()
                        .map(|(name, field)| (name, if is_declared { fitted(field) } else { field })),
                );
            } else {
                let own = match &bound.op {
                    Op::Call(callee) => callee.columns().first().map(|(name, _)| *name),
                    _ => None,
                };
                columns.push((own.or(alias).or(call.column_name()).unwrap_or("?column?").to_owned(), result));
            }
            Limit::TARGETS.check(columns.len())?;
            calls.push((slot, bound));
        }
        let is_scalar = matches!(&calls[..], [(_, call)] if call.ty != Type::RECORD) && !ordinality;
        let ordinality = ordinality.then(|| self.column_slot());
        columns.extend(ordinality.map(|slot| ("ordinality".to_owned(), Expr::slot(slot, Type::INT8, 0))));
        let name = functions.first().map(|first| first.call.column_name().unwrap_or("?column?").to_owned());
        let source = self.with_fields_in_slots(Source::Functions { calls, ordinality }, &mut columns);
        Ok((source, Range { name, columns, is_scalar, ..Range::default() }))
    }

    /// Puts a subquery around the source, if some of its columns are yet to be taken out of records.
    fn with_fields_in_slots(&mut self, source: Source, columns: &mut [(String, Expr)]) -> Source {
        if columns.iter().all(|(_, column)| column.as_slot().is_some()) {
            return source;
        }
        let (names, targets) = columns.iter().cloned().unzip();
        let mut slots = Vec::new();
        for (_, column) in columns {
            *column =
                column.stand_in(*slots.push_mut(column.as_slot().unwrap_or_else(|| self.column_slot())));
        }
        let query = Query { from: vec![source], targets, names, ..Query::default() };
        Source::Subquery(Box::new(Subquery { query, name: None, slots }))
    }

    fn table_call(&mut self, call: &ast::Expr, definitions: &[(Ident, TypeName)]) -> Result<Expr> {
        let offset = call.offset;
        let required = || {
            let message = "a column definition list is required for functions returning \"record\"";
            error!(SYNTAX_ERROR, "{message}").at(offset)
        };
        let bound = match &call.kind {
            ExprKind::Call(inner) if SHAPED_BY_CALLER.contains(&inner.name.name.as_str()) => {
                if definitions.is_empty() {
                    return Err(required());
                }
                let (mut args, row) = (self.exprs(&inner.args)?, self.defined_row(definitions, offset)?);
                let typmod = args.push_mut(row).typmod;
                return Ok(self.apply(inner, args, offset)?.with_typmod(typmod));
            }
            ExprKind::Call(inner) if let Some(bound) = self.populate(inner, offset)? => bound,
            ExprKind::Call(inner) => self.set_or_value(inner, offset)?,
            _ => self.expr(call).and_then(|value| self.typed(value))?,
        };
        let (is_record, is_known) = (bound.ty == Type::RECORD, self.known_fields(&bound).is_some());
        let is_unnest = call.column_name() == Some("unnest");
        let message = match definitions.first() {
            None if is_record && !is_known => return Err(required()),
            None => return Ok(bound),
            Some(_) if is_known && !is_unnest => "is redundant for a function with OUT parameters",
            Some(_) if is_known => {
                let row = self.defined_row(definitions, offset)?;
                let types = self.known_fields(&bound).into_iter().flatten().map(|(_, field)| field.ty);
                if !types.eq(row.args.iter().map(|field| field.ty)) {
                    return Err(error!(
                        DATATYPE_MISMATCH,
                        "function return row and query-specified return row do not match"
                    ));
                }
                return Ok(bound.with_typmod(row.typmod));
            }
            Some(_) if !is_record => "is only allowed for functions returning \"record\"",
            Some(_) => {
                return Err(Error::unsupported("a column definition list for this function").at(offset));
            }
        };
        Err(error!(SYNTAX_ERROR, "a column definition list {message}").at(definitions[0].0.offset))
    }

    /// `json_populate_record(NULL::t, json)` and its kin are `json_to_record(json)` with the columns of `t`.
    fn populate(&mut self, call: &ast::Call, offset: u32) -> Result<Option<Expr>> {
        let name = call.name.name.replace("_populate_", "_to_");
        let ([base, json], true) = (&call.args[..], SHAPED_BY_CALLER.contains(&name.as_str())) else {
            return Ok(None);
        };
        let table = match &base.kind {
            ExprKind::Cast { operand, to } if matches!(&operand.kind, ExprKind::Literal(it) if it.value == LiteralValue::Null) => {
                &to.name
            }
            _ => {
                return Err(
                    Error::unsupported("populating a record other than a table's NULL row").at(base.offset)
                );
            }
        };
        self.use_schema(table)?;
        let table = self.dependencies.open_table(self.session, table, LockMode::AccessShare)?;
        self.depend_on_row_type(&table);
        let fields = table
            .live_columns()
            .map(|(_, it)| (it.name.clone(), Expr::null(it.ty, offset).with_typmod(it.typmod)));
        let (row, json) = (self.named_row(fields.collect(), offset), self.expr(json)?);
        let typmod = row.typmod;
        Ok(Some(self.builtin(&name, vec![json, row], offset)?.with_typmod(typmod)))
    }

    /// A record of NULLs, with the fields of a column definition list.
    fn defined_row(&mut self, definitions: &[(Ident, TypeName)], offset: u32) -> Result<Expr> {
        Limit::TARGETS.check(definitions.len())?;
        let mut fields: Vec<(String, Expr)> = Vec::new();
        for (Ident { name, .. }, ty) in definitions {
            if fields.iter().any(|(earlier, _)| earlier == name) {
                return Err(error!(DUPLICATE_COLUMN, "column name \"{name}\" specified more than once"));
            }
            self.use_schema(&ty.name)?;
            let (ty, typmod) = self.session.catalog.resolve_type(ty)?;
            if ty.is_pseudo() {
                return Err(error!(INVALID_TABLE_DEFINITION, "column \"{name}\" has pseudo-type {ty}"));
            }
            fields.push((name.clone(), Expr::null(ty, offset).with_typmod(typmod)));
        }
        Ok(self.named_row(fields, offset))
    }
}
