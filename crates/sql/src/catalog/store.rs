//! The catalog on disk: one row per object in [`HEAP`], found by OID through [`INDEX`].
//!
//! ```text
//! row   0x00, then the object as JSON
//!       0x01, then a 12-byte pointer to that JSON, stored as an oversized value
//! key   the OID, four bytes, big-endian
//! ```
//!
//! These are ordinary rows, so DDL commits, aborts, recovers and is vacuumed like any other write.

use std::ops::{Bound, ControlFlow};

use cohort_storage::{Btree, Changes, FileId, Heap, KeyRange, Outcome, RowBuf, Snapshot, Tid, Txn};
use cohort_types::row::Pointer;
use cohort_wire::{Error, Result, error};

use super::{Object, Oid};
use crate::engine_error::OrSql;

pub const HEAP: Heap = Heap(FileId::CATALOG);
pub const INDEX: Btree = Btree(FileId::CATALOG_INDEX);

const INLINE: u8 = 0;
const EXTERNAL: u8 = 1;
const MAX_INLINE_BYTES: usize = 2000;

pub(super) fn read_all(txn: &Txn, snapshot: &Snapshot) -> Result<Vec<Object>> {
    let mut objects = Vec::new();
    let flow = HEAP.scan(txn, snapshot, |row| match decode(txn, row.data) {
        Ok(object) => {
            objects.push(object);
            ControlFlow::Continue(())
        }
        Err(error) => ControlFlow::Break(error),
    });
    flow.sql()?.break_value().map_or(Ok(objects), Err)
}

pub(super) fn read(txn: &Txn, snapshot: &Snapshot, oid: Oid) -> Result<Option<Object>> {
    find(txn, snapshot, oid)?.map(|(_, row)| decode(txn, &row)).transpose()
}

/// Stores, replaces or deletes an object. The caller holds a lock that keeps other writers off it.
pub fn write(txn: &Txn, oid: Oid, object: Option<&Object>) -> Result<()> {
    let snapshot = txn.latest_snapshot().sql()?;
    let old = find(txn, &snapshot, oid)?;
    let new = object.map(|object| encode(txn, object)).transpose()?;
    let newer = &mut RowBuf::default();
    let needs_entry = match (&old, &new) {
        (None, None) => None,
        (None, Some(row)) => Some(HEAP.insert(txn, row).sql()?),
        (Some((tid, _)), None) => {
            uncontended(HEAP.delete(txn, &snapshot, *tid, newer).sql()?).map(|()| None)?
        }
        (Some((tid, _)), Some(row)) => {
            let updated = uncontended(HEAP.update(txn, &snapshot, *tid, row, Changes::Plain, newer).sql()?)?;
            updated.needs_index_entries.then_some(updated.tid)
        }
    };
    if let Some(tid) = needs_entry
        && INDEX.insert_unique(txn, HEAP, &oid.to_be_bytes(), tid).sql()?.is_some()
    {
        return Err(error!(INTERNAL_ERROR, "OID {oid} is already in use"));
    }
    if let Some(pointer) = old.and_then(|(_, row)| pointer_in(&row)) {
        HEAP.delete_value(txn, pointer).sql()?;
    }
    txn.catalog_changed(oid);
    Ok(())
}

fn find(txn: &Txn, snapshot: &Snapshot, oid: Oid) -> Result<Option<(Tid, Vec<u8>)>> {
    let key = oid.to_be_bytes();
    let bound = Bound::Included(&key[..]);
    let range = KeyRange { low: bound, high: bound, backward: false, unique: true };
    let flow = INDEX.scan(txn, snapshot, HEAP, range, |row| ControlFlow::Break((row.tid, row.data.to_vec())));
    Ok(flow.sql()?.break_value())
}

fn uncontended<T>(outcome: Outcome<T>) -> Result<T> {
    match outcome {
        Outcome::Done(result) => Ok(result),
        _ => Err(error!(INTERNAL_ERROR, "tuple concurrently updated")),
    }
}

fn encode(txn: &Txn, object: &Object) -> Result<Vec<u8>> {
    let mut row = vec![INLINE];
    serde_json::to_writer(&mut row, object).map_err(|cause| corrupt(&cause))?;
    if row.len() > MAX_INLINE_BYTES {
        let pointer = HEAP.store_value(txn, &row[1..]).sql()?;
        row = [&[EXTERNAL], &pointer[..]].concat();
    }
    Ok(row)
}

fn decode(txn: &Txn, row: &[u8]) -> Result<Object> {
    let mut json = row.get(1..).unwrap_or_default();
    let mut loaded = Vec::new();
    if let Some(pointer) = pointer_in(row) {
        HEAP.load_value(txn, pointer, &mut loaded).sql()?;
        json = &loaded;
    }
    serde_json::from_slice(json).map_err(|cause| corrupt(&cause))
}

pub fn pointer_in(row: &[u8]) -> Option<Pointer> {
    row.strip_prefix(&[EXTERNAL])?.try_into().ok()
}

fn corrupt(cause: &serde_json::Error) -> Error {
    error!(DATA_CORRUPTED, "catalog row is corrupt: {cause}")
}
