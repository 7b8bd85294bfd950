//! Copying a table's rows into new files, under a new definition.
//!
//! The copies are this transaction's own rows, so a snapshot from before its commit finds the table
//! empty, as in PostgreSQL. Where PostgreSQL would show such a snapshot its rows, it gets an error.

use std::rc::Rc;

use cohort_types::{Array, Value};
use cohort_wire::Result;

use super::{build_index, current_table, put, truncate};
use crate::catalog::{Index, Table};
use crate::engine_error::OrSql;
use crate::plan::RowExpr;
use crate::session::Session;
use crate::table::{Decoder, Writer, for_each_row};

/// `computed` gives one column's new value from the old row. Of the constraints, only keys are tested.
pub(super) fn rewrite(
    session: &Session,
    old: &Rc<Table>,
    new: Table,
    computed: Option<(usize, &RowExpr)>,
) -> Result<()> {
    rewrite_with(session, old, new, |row| {
        if let Some((column, value)) = computed {
            row[column] = value.eval(session, row)?;
        }
        Ok(())
    })
}

/// Likewise, with any change to each row.
fn rewrite_with(
    session: &Session,
    old: &Rc<Table>,
    mut new: Table,
    edit: impl Fn(&mut [Value]) -> Result<()>,
) -> Result<()> {
    for column in new.columns.edit() {
        column.missing = None;
    }
    truncate::empty(session, &new)?;
    fill(session, old, &current_table(session, new.oid)?, edit)
}

/// Copies the rows of `old` into `new`, whose files are empty, and builds its valid indexes.
pub(super) fn fill(
    session: &Session,
    old: &Rc<Table>,
    new: &Rc<Table>,
    edit: impl Fn(&mut [Value]) -> Result<()>,
) -> Result<()> {
    let (decoder, writer) =
        (Decoder::in_place(old, old.live_columns().map(|(at, _)| at)), Writer::unchecked(new));
    let (mut values, mut batch) = (vec![Value::Null; new.columns.len()], writer.batch());
    batch.is_rewrite = true;
    for_each_row(&session.txn, old, &session.txn.latest_snapshot().sql()?, |row| {
        decoder.decode(&session.txn, row.data, &mut values)?;
        edit(&mut values)?;
        batch.push(session, &values)
    })?;
    batch.finish(session)?;
    for index in session.catalog.current().indexes(new.oid).iter().filter(|index| !index.invalid) {
        let built = Index { valid_from: build_index::build(session, new, index)?, ..Index::clone(index) };
        put(session, built)?;
    }
    Ok(())
}

/// Replaces the values in these columns, or the elements if they are arrays. NULL stays.
pub(super) fn map_columns(row: &mut [Value], columns: &[usize], map: &dyn Fn(&Value) -> Value) -> Result<()> {
    let scalar = |value: &Value| if value.is_null() { Value::Null } else { map(value) };
    for &at in columns {
        row[at] = match &row[at] {
            Value::Array(array) => Array::with_dimensions(
                array.dimensions().to_vec(),
                array.values().iter().map(scalar).collect(),
            )?
            .into(),
            value => scalar(value),
        };
    }
    Ok(())
}

/// VACUUM FULL of a table that the caller has locked.
pub fn compact(session: &Session, table: &Rc<Table>) -> Result<()> {
    super::check_idle(session, table, "VACUUM")?;
    rewrite_in_kind(session, table, |_| Ok(()))
}

/// A rewrite that changes nothing that users can see.
pub(super) fn rewrite_in_kind(
    session: &Session,
    table: &Rc<Table>,
    edit: impl Fn(&mut [Value]) -> Result<()>,
) -> Result<()> {
    rewrite_with(session, table, Table::clone(table), edit)?;
    current_table(session, table.oid)?.heap().mark_as_copy(&session.txn).sql()
}
