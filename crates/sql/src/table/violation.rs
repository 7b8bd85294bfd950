//! The errors for rows that break a constraint.

use std::borrow::Cow;
use std::rc::Rc;

use cohort_types::{Type, Value, text};
use cohort_wire::{Error, Result, error};

use super::{Decoder, KeyMaker};
use crate::catalog::{Requirement, Table};
use crate::session::Session;

/// How much of each value a failing row shows.
const MAX_SHOWN_BYTES: usize = 64;

#[cold]
pub(super) fn not_null(session: &Session, table: &Rc<Table>, column: usize, row: &[u8]) -> Error {
    let (column, name) = (&table.columns[column].name, &table.name);
    let error = error!(
        NOT_NULL_VIOLATION,
        "null value in column \"{column}\" of relation \"{name}\" violates not-null constraint"
    );
    with_failing_row(error.with_column(column), session, table, row)
}

#[cold]
pub(super) fn check(session: &Session, table: &Rc<Table>, check: &str, row: &[u8]) -> Error {
    let error = error!(
        CHECK_VIOLATION,
        "new row for relation \"{}\" violates check constraint \"{check}\"", table.name
    );
    with_failing_row(error.with_constraint(check), session, table, row)
}

#[cold]
pub(super) fn unique(session: &Session, table: &Rc<Table>, maker: &KeyMaker, row: &[Value]) -> Error {
    let index = &maker.index;
    let error = error!(UNIQUE_VIOLATION, "duplicate key value violates unique constraint \"{}\"", index.name);
    match maker.describe(session, table, row) {
        Ok(_) if !session.catalog.may_read(table.oid, index.keys.iter().map(|key| key.column)) => {
            with_table(error, session, table).with_constraint(&index.name)
        }
        Ok(key) => with_table(error, session, table)
            .with_constraint(&index.name)
            .with_detail(format!("Key {key} already exists.")),
        Err(other) => other,
    }
}

/// Fills in the fields that name the table.
pub fn with_table(mut error: Error, session: &Session, table: &Table) -> Error {
    error.schema = session.catalog.current().schema(table.schema).map(|schema| schema.name.clone());
    error.with_table(&table.name)
}

/// `(a, b)=(1, 2)`
pub(super) fn describe_key(session: &Session, parts: Vec<(String, Type, Value)>) -> Result<String> {
    let values = parts.iter().map(|(_, ty, value)| show(session, *ty, value)).collect::<Result<Vec<_>>>()?;
    let names: Vec<_> = parts.into_iter().map(|(name, ..)| name).collect();
    Ok(format!("({})=({})", names.join(", "), values.join(", ")))
}

fn with_failing_row(error: Error, session: &Session, table: &Rc<Table>, row: &[u8]) -> Error {
    let readable: Vec<_> =
        table.live_columns().filter(|&(at, _)| session.catalog.may_read(table.oid, [at])).collect();
    let names = if session.catalog.may_read(table.oid, [Requirement::SYSTEM_COLUMN]) {
        String::new()
    } else if readable.is_empty() {
        return with_table(error, session, table);
    } else {
        format!(
            "({}) = ",
            readable.iter().map(|(_, column)| column.name.as_str()).collect::<Vec<_>>().join(", ")
        )
    };
    let describe = || {
        let columns = || readable.iter().map(|&(column, _)| column);
        let mut values = vec![Value::Null; table.columns.len()];
        Decoder::in_place(table, columns()).decode(&session.txn, row, &mut values)?;
        let shown = columns().map(|column| {
            if table.columns[column].is_virtual() {
                return Ok("virtual".into());
            }
            Ok(clip(&show(session, table.columns[column].ty, &values[column])?, MAX_SHOWN_BYTES).into_owned())
        });
        shown.collect::<Result<Vec<_>>>()
    };
    match describe() {
        Ok(shown) => with_table(error, session, table)
            .with_detail(format!("Failing row contains {names}({}).", shown.join(", "))),
        Err(other) => other,
    }
}

fn show(session: &Session, ty: Type, value: &Value) -> Result<String> {
    if value.is_null() { Ok("null".into()) } else { text::to_string(ty, value, session) }
}

/// Cuts a text for a message, and marks the cut.
pub fn clip(text: &str, max_bytes: usize) -> Cow<'_, str> {
    if text.len() <= max_bytes {
        text.into()
    } else {
        format!("{}...", &text[..text.floor_char_boundary(max_bytes)]).into()
    }
}
