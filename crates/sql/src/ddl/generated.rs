//! Defining a generated column. [`crate::table::Writer`] computes it.

use std::rc::Rc;

use cohort_syntax::ast::{ColumnDef, ColumnDefault, Expr, Sourced};
use cohort_wire::{Result, error};

use super::stored;
use crate::catalog::{Generated, Table};
use crate::plan::RowExpr;
use crate::session::Session;

/// Checks the expression of a new column if it has one. That has to wait until the table has all its columns.
pub(super) fn complete(
    session: &Session,
    table: &mut Rc<Table>,
    definition: &ColumnDef,
) -> Result<Option<RowExpr>> {
    match (&definition.default, table.find_column(&definition.name.name)) {
        (Some(ColumnDefault::Generated { expr, stored }), Some(at)) => {
            define(session, table, at, expr, *stored).map(Some)
        }
        _ => Ok(None),
    }
}

/// Returns the expression, bound.
pub(super) fn define(
    session: &Session,
    table: &mut Rc<Table>,
    at: usize,
    expr: &Sourced<Expr>,
    is_stored: bool,
) -> Result<RowExpr> {
    let value = RowExpr::converted(session, table, &expr.node, &table.columns[at])?;
    if let Some(other) = value.columns().map(|at| &table.columns[at]).find(|other| other.generated.is_some())
    {
        return Err(error!(
            INVALID_OBJECT_DEFINITION,
            "cannot use generated column \"{}\" in column generation expression", other.name
        )
        .with_detail("A generated column cannot reference another generated column.")
        .at(expr.node.offset));
    } else if !value.is_immutable() {
        return Err(error!(INVALID_OBJECT_DEFINITION, "generation expression is not immutable"));
    }
    let stored = stored::value(session, &expr.node, Some(table), Some(&table.columns[at]))?;
    let column = &mut Rc::make_mut(table).columns.edit()[at];
    (column.generated, column.types) =
        (Some(Generated { expression: stored.text, stored: is_stored }), stored.types);
    Ok(value)
}
