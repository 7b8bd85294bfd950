//! Filling a new index: one pass over the table, a sort, and the B-tree's bulk builder.
//!
//! In sorted order, duplicates are neighbours, so uniqueness costs one comparison a key.

use std::ops::ControlFlow;
use std::rc::Rc;

use cohort_storage::Tid;
use cohort_types::Value;
use cohort_wire::{Error, Result, error};

use crate::catalog::{Index, Table};
use crate::engine_error::OrSql;
use crate::exec::MergeSort;
use crate::session::Session;
use crate::table::{Decoder, Entry, KeyMaker, until_error, with_table};

/// What the sorter carries with each key: `page << 17 | slot << 1 | must be unique`. The sort is stable,
/// so equal keys come out in the order of the scan, which is that of their TIDs.
fn pack(tid: Tid, unique: bool) -> u64 {
    u64::from(tid.page) << 17 | u64::from(tid.slot) << 1 | u64::from(unique)
}

fn unpack(payload: u64) -> (Tid, bool) {
    (Tid { page: (payload >> 17) as u32, slot: (payload >> 1) as u16 }, payload & 1 == 1)
}

/// Returns the CSN from which the index is valid.
pub(super) fn build(session: &Session, table: &Rc<Table>, index: &Rc<Index>) -> Result<u64> {
    let (mut builder, mut previous) = (index.btree().builder(&session.txn), Vec::new());
    let valid_from = in_order(session, table, index, |key, tid, unique| {
        if unique {
            if previous == key {
                return Ok(false);
            }
            key.clone_into(&mut previous);
        }
        builder.push(key, tid).sql().map(|()| true)
    })?;
    builder.finish().sql()?;
    Ok(valid_from)
}

/// Gives `add` each entry, and whether it must be unique. `add` returns false for a duplicate.
fn in_order(
    session: &Session,
    table: &Rc<Table>,
    index: &Rc<Index>,
    mut add: impl FnMut(&[u8], Tid, bool) -> Result<bool>,
) -> Result<u64> {
    let maker = &KeyMaker::new(session, table, index)?;
    let mut sorter = MergeSort::new(session, session.settings.maintenance_work_mem());
    let valid_from = for_each_key(session, table, maker, |key, payload, _| {
        sorter.push(key, |out| {
            out.extend_from_slice(&payload.to_le_bytes());
            Ok(())
        })
    })?;
    sorter.drain(|key, payload| {
        let (tid, unique) = unpack(u64::from_le_bytes(payload.try_into().unwrap_or_default()));
        if add(key, tid, unique)? { Ok(()) } else { Err(duplicate(session, table, maker, key)) }
    })?;
    Ok(valid_from)
}

/// Likewise for an index that writers are adding to.
pub(super) fn fill(session: &Session, table: &Rc<Table>, index: &Rc<Index>) -> Result<u64> {
    // It keeps each row that is read in its place until the row has its entry.
    let _pin = session.txn.latest_snapshot().sql()?;
    in_order(session, table, index, |key, tid, unique| {
        index.btree().insert_missing(&session.txn, table.heap(), key, tid, unique).sql()
    })
}

/// Calls `each` with every live row's key, payload and indexed values.
fn for_each_key(
    session: &Session,
    table: &Rc<Table>,
    maker: &KeyMaker,
    mut each: impl FnMut(&[u8], u64, &[Value]) -> Result<()>,
) -> Result<u64> {
    let decoder = Decoder::in_place(table, maker.index.columns());
    let (mut values, mut key) = (vec![Value::Null; table.columns.len()], Vec::new());
    let mut visit = |tid, row: &[u8]| {
        decoder.decode(&session.txn, row, &mut values)?;
        match maker.encode(session, table, &values, &mut key)? {
            Entry::None => Ok(()),
            entry => each(&key, pack(tid, entry == Entry::Unique), &values),
        }
    };
    match table.heap().scan_for_index(&session.txn, |row| until_error(visit(row.tid, row.data))).sql()? {
        ControlFlow::Continue(valid_from) => Ok(valid_from),
        ControlFlow::Break(error) => Err(error),
    }
}

/// A key cannot be turned back into values, so this looks for a row that has it.
#[cold]
fn duplicate(session: &Session, table: &Rc<Table>, maker: &KeyMaker, wanted: &[u8]) -> Error {
    let index = &maker.index;
    let error = error!(UNIQUE_VIOLATION, "could not create unique index \"{}\"", index.name);
    let error = with_table(error, session, table).with_constraint(&index.name);
    if !session.catalog.may_read(table.oid, index.keys.iter().map(|key| key.column)) {
        return error.with_detail("Duplicate keys exist.");
    }
    let search = for_each_key(session, table, maker, |key, _, values| {
        if key != wanted {
            return Ok(());
        }
        Err(error
            .clone()
            .with_detail(format!("Key {} is duplicated.", maker.describe(session, table, values)?)))
    });
    search.err().unwrap_or(error)
}
