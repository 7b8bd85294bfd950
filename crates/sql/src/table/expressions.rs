//! Binding the expressions that a table's definition keeps as text.

use std::rc::Rc;

use cohort_syntax::parse_expr;
use cohort_wire::{Error, Result};

use crate::bind::Clause;
use crate::catalog::{Column, Table};
use crate::plan::RowExpr;
use crate::session::Session;

/// Binds the stored text of a CHECK constraint.
pub fn bind_check(session: &Session, table: &Rc<Table>, text: &str) -> Result<RowExpr> {
    RowExpr::value(session, table, &parse_expr(text)?, Clause::Check).map_err(Error::without_offset)
}

/// Binds the expression of each generated column, cast to the column's type.
pub fn bind_generated(session: &Session, table: &Rc<Table>) -> Result<Vec<(usize, RowExpr)>> {
    let bind = |text, column| {
        RowExpr::converted(session, table, &parse_expr(text)?, column).map_err(Error::without_offset)
    };
    let generated =
        table.live_columns().filter_map(|(at, column)| Some((at, column, column.generated.as_ref()?)));
    generated.map(|(at, column, generated)| Ok((at, bind(&generated.expression, column)?))).collect()
}

/// Binds a column's stored default, if it has one.
pub fn bind_default(session: &Session, column: &Column) -> Result<Option<RowExpr>> {
    let bind = |text| RowExpr::default(session, column, &parse_expr(text)?).map_err(Error::without_offset);
    column.default.as_deref().map(bind).transpose()
}
