//! Checking one table: that each live row can be read, and that each index has just their entries.
//!
//! The heap is read once. The entries go through a sort for each index, which spills to disk.

use std::rc::Rc;

use cohort_storage::verify::{IndexCheck, LiveRow, Verifier};
use cohort_types::Value;
use cohort_types::row::{self, Field};
use cohort_wire::{Error, Result};

use super::objects::fits;
use crate::catalog::{Index, Table};
use crate::exec::MergeSort;
use crate::session::Session;
use crate::table::{Entry, KeyMaker};

/// For the sorts of all of a table's indexes together.
const SORT_MEMORY: usize = 64 << 20;

/// The entries that one index should have.
struct Expected<'a> {
    session: &'a Session,
    maker: KeyMaker,
    sorter: MergeSort<'a>,
    /// Whether every key could be computed.
    is_complete: bool,
}

/// Without a session, the indexes are checked only for their shape and for where they point.
pub(super) fn check(
    verifier: &Verifier<'_>,
    session: Option<&Session>,
    table: &Rc<Table>,
    indexes: &[Rc<Index>],
) -> Result<()> {
    let prepare = |index: &Rc<Index>| {
        // An invalid index may lack any entry.
        let session = session.filter(|_| !index.invalid && fits(index, table))?;
        let report = |error: &Error| verifier.report(index.btree().0, None, &error.message);
        let maker = KeyMaker::new(session, table, index).inspect_err(report).ok()?;
        let sorter = MergeSort::new(session, SORT_MEMORY / indexes.len());
        Some(Expected { session, maker, sorter, is_complete: true })
    };
    let mut all: Vec<_> = indexes.iter().map(prepare).collect();
    let (mut values, mut entry) = (vec![Value::Null; table.columns.len()], Vec::new());
    verifier.heap(table.heap(), |row| {
        let report = |flaw: &str| verifier.report(table.heap().0, Some(row.tid), flaw);
        if let Err(flaw) = decode(verifier, table, &row, &mut values) {
            report(&flaw);
            all.iter_mut().flatten().for_each(|expected| expected.is_complete = false);
            return Ok(());
        }
        for Expected { session, maker, sorter, is_complete } in all.iter_mut().flatten() {
            match maker.encode(session, table, &values, &mut entry) {
                Ok(Entry::None) => {}
                Ok(kind) => {
                    IndexCheck::make_entry(&mut entry, row.root);
                    sorter.push(&entry, |payload| {
                        payload.push((kind == Entry::Unique).into());
                        Ok(())
                    })?;
                }
                Err(error) => {
                    report(&format!("it has no key for the index {}: {}", maker.index.name, error.message));
                    *is_complete = false;
                }
            }
        }
        Ok::<_, Error>(())
    })?;

    for (index, expected) in indexes.iter().zip(all) {
        let is_complete = expected.as_ref().is_some_and(|expected| expected.is_complete);
        let mut check = IndexCheck::new(verifier, index.btree(), table.heap(), is_complete);
        if let Some(expected) = expected {
            expected.sorter.drain(|entry, is_unique| {
                check.expect(entry, is_unique == [1]);
                Ok::<_, Error>(())
            })?;
        }
        check.finish();
    }
    Ok(())
}

fn decode(
    verifier: &Verifier<'_>,
    table: &Table,
    row: &LiveRow<'_>,
    values: &mut [Value],
) -> Result<(), String> {
    let mut reader = table.layout().reader(row.data).map_err(|error| error.message.clone())?;
    for (position, column) in table.live_columns() {
        let flaw = |error: Error| format!("column {}: {}", column.name, error.message);
        values[position] = match table.field(&mut reader, position).map_err(flaw)? {
            Field::Null => Ok(Value::Null),
            Field::Inline(contents) => row::decode(column.ty, contents),
            Field::External(pointer) => row::decode(column.ty, &verifier.value(table.heap(), pointer)?),
        }
        .map_err(flaw)?;
    }
    Ok(())
}
