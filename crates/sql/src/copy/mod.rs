//! COPY, from and to the client.
//!
//! ```text
//! FROM   CopyData -> input -> lines -> fields -> load -> table::Batch
//!                          -> binary ---------->
//! TO     the executor's rows -> output -> CopyData
//! ```
//!
//! Both directions stream, and reuse their buffers from row to row.

mod binary;
mod encoding;
mod fields;
mod input;
mod lines;
mod load;
mod options;
mod output;

use cohort_syntax::ast::{CopyKind, CopyStatement, Ident};
use cohort_wire::{Result, error};

use crate::catalog::Table;
use crate::session::Session;
use options::{Direction, Options};

/// Returns the number of rows copied.
pub fn execute(session: &Session, statement: &CopyStatement) -> Result<u64> {
    let options = |direction| Options::parse(&statement.options, direction);
    match &statement.kind {
        CopyKind::In { table, columns, filter } => {
            load::copy_from(session, table, columns, filter.as_ref(), &options(Direction::From)?)
        }
        CopyKind::Out { table, columns } => {
            output::copy_table(session, table, columns, &options(Direction::To)?)
        }
        CopyKind::OutOfStatement(query) => output::copy_query(session, query, None, &options(Direction::To)?),
    }
}

/// The positions of the listed columns, or of all if none are listed.
fn column_positions(table: &Table, listed: &[Ident]) -> Result<Vec<usize>> {
    if listed.is_empty() {
        return Ok(table
            .live_columns()
            .filter(|(_, column)| column.generated.is_none())
            .map(|(position, _)| position)
            .collect());
    }
    let mut positions = Vec::new();
    for Ident { name, .. } in listed {
        let position = table.require_column(name)?;
        if table.columns[position].generated.is_some() {
            return Err(error!(INVALID_COLUMN_REFERENCE, "column \"{name}\" is a generated column")
                .with_detail("Generated columns cannot be used in COPY."));
        }
        if positions.contains(&position) {
            return Err(error!(DUPLICATE_COLUMN, "column \"{name}\" specified more than once"));
        }
        positions.push(position);
    }
    Ok(positions)
}
