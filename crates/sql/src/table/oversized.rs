//! Moving big fields out of a row, and deleting them with it.
//!
//! A row past [`TARGET_BYTES`] gives up its fields, largest first, each for a pointer:
//!
//! ```text
//! before   | id | title: 40 bytes | body: 90,000 bytes | notes: 900 bytes |
//! after    | id | title: 40 bytes | pointer            | notes: 900 bytes |
//! ```
//!
//! An update copies the pointers of the columns that it leaves alone, so several versions of a row
//! share a value. The value is deleted by the update that replaces it, or with the row.

use std::cmp::Reverse;

use cohort_storage::{MAX_ROW, Txn};
use cohort_types::row::{Field, Pointer, fixed_width};
use cohort_wire::{Result, error};

use crate::catalog::Table;
use crate::engine_error::OrSql;

/// About a quarter of a page, which leaves room there for updates.
const TARGET_BYTES: usize = 2000;
/// A shorter field is not worth a separate read. It is moved only if the row would not fit a page.
const MIN_MOVED_BYTES: usize = 128;

/// Shrinks the row that takes up `buffer` from `start` on, and adds any new pointers to `stored`.
#[inline]
pub(super) fn shrink(
    txn: &Txn,
    table: &Table,
    buffer: &mut Vec<u8>,
    start: usize,
    stored: &mut Vec<Pointer>,
) -> Result<()> {
    if buffer.len() - start <= TARGET_BYTES { Ok(()) } else { move_out(txn, table, buffer, start, stored) }
}

#[cold]
fn move_out(
    txn: &Txn,
    table: &Table,
    buffer: &mut Vec<u8>,
    start: usize,
    stored: &mut Vec<Pointer>,
) -> Result<()> {
    let row = &buffer[start..];
    let mut reader = table.layout().reader(row)?;
    let mut fields = (0..table.columns.len())
        .map(|column| table.field(&mut reader, column))
        .collect::<Result<Vec<_>>>()?;
    let mut candidates: Vec<_> = (variable_columns(table, 0..fields.len()).into_iter())
        .filter_map(|column| {
            if let Field::Inline(contents) = fields[column] { Some((column, contents)) } else { None }
        })
        .collect();
    candidates.sort_by_key(|(_, contents)| Reverse(contents.len()));

    let mut size = row.len();
    for (column, contents) in candidates {
        let goal = if contents.len() < MIN_MOVED_BYTES { MAX_ROW } else { TARGET_BYTES };
        if size <= goal || contents.len() <= size_of::<Pointer>() {
            break;
        }
        let pointer = table.heap().store_value(txn, contents).sql()?;
        stored.push(pointer);
        fields[column] = Field::External(pointer);
        size -= contents.len() - size_of::<Pointer>();
    }

    let mut shrunk = Vec::with_capacity(size);
    let mut writer = table.layout().writer(&mut shrunk);
    for field in fields {
        writer.field(field);
    }
    if shrunk.len() > MAX_ROW {
        return Err(error!(
            PROGRAM_LIMIT_EXCEEDED,
            "row is too big: size {}, maximum size {MAX_ROW}",
            shrunk.len()
        ));
    }
    buffer.truncate(start);
    buffer.extend_from_slice(&shrunk);
    Ok(())
}

/// Those of `columns` that can be out of line.
pub(super) fn variable_columns(table: &Table, columns: impl IntoIterator<Item = usize>) -> Box<[usize]> {
    columns.into_iter().filter(|&column| fixed_width(table.columns[column].ty).is_none()).collect()
}

/// Deletes what these columns of the row have out of line.
#[inline]
pub(super) fn delete(txn: &Txn, table: &Table, row: &[u8], columns: &[usize]) -> Result<()> {
    if !columns.is_empty() {
        let mut reader = table.layout().reader(row)?;
        for &column in columns {
            if let Field::External(pointer) = reader.field(column)? {
                table.heap().delete_value(txn, pointer).sql()?;
            }
        }
    }
    Ok(())
}
