//! Copying a table's rows into new files, under a new definition.
//!
//! The copies are this transaction's own rows, so a snapshot from before its commit finds the table
//! empty, as in PostgreSQL.

use std::rc::Rc;

use cohort_types::Value;
use cohort_wire::Result;

use super::{build_index, current_table, truncate};
use crate::catalog::{Index, Object, Table};
use crate::engine_error::OrSql;
use crate::plan::RowExpr;
use crate::session::Session;
use crate::table::{Decoder, Writer, for_each_row};

/// `computed` gives one column's new value from the old row. Of the constraints, only keys are tested.
pub(super) fn rewrite(
    session: &Session,
    old: &Rc<Table>,
    mut new: Table,
    computed: Option<(usize, &RowExpr)>,
) -> Result<()> {
    for column in new.columns.edit() {
        column.missing = None;
    }
    truncate::empty(session, &new)?;
    let new = current_table(session, new.oid)?;
    let (decoder, writer) =
        (Decoder::in_place(old, old.live_columns().map(|(at, _)| at)), Writer::unchecked(&new));
    let (mut values, mut batch) = (vec![Value::Null; new.columns.len()], writer.batch());
    for_each_row(&session.txn, old, &session.txn.latest_snapshot().sql()?, |row| {
        decoder.decode(&session.txn, row.data, &mut values)?;
        if let Some((column, value)) = computed {
            values[column] = value.eval(session, &values)?;
        }
        batch.push(session, &values)
    })?;
    batch.finish(session)?;
    for index in session.catalog.current().indexes(new.oid) {
        let built = Index { valid_from: build_index::build(session, &new, index)?, ..Index::clone(index) };
        session.catalog.put(&session.txn, Object::Index(Rc::new(built)))?;
    }
    Ok(())
}

/// VACUUM FULL of a table that the caller has locked.
pub fn compact(session: &Session, table: &Rc<Table>) -> Result<()> {
    super::check_idle(session, table, "VACUUM")?;
    rewrite(session, table, Table::clone(table), None)
}
