//! Upkeep of the data folder: start-up, VACUUM and ANALYZE, and the automatic vacuum.

mod autovacuum;
mod start_up;
mod vacuum;

use std::rc::Rc;

use cohort_storage::{Btree, Heap, LockMode};

pub use self::autovacuum::autovacuum_round;
pub use self::start_up::start_up;
pub use self::vacuum::{analyze, vacuum};
use crate::catalog::{Catalog, Object, Oid, Table, store, system};

/// Vacuum's lock admits readers and writers, and keeps out DDL and other vacuums.
const VACUUM_LOCK: LockMode = LockMode::ShareUpdateExclusive;

/// Vacuuming `pg_class` means vacuuming the heap that holds the whole catalog.
const CATALOG_TABLE: Oid = system::PG_CLASS_OID;

fn stored_table(object: &Object) -> Option<&Rc<Table>> {
    match object {
        Object::Table(table) if table.is_stored() => Some(table),
        _ => None,
    }
}

/// A table's heap and indexes, unless it has been dropped.
fn files(catalog: &Catalog, oid: Oid) -> Option<(Heap, Vec<Btree>)> {
    if oid == CATALOG_TABLE {
        return Some((store::HEAP, vec![store::INDEX]));
    }
    Some((catalog.table(oid)?.heap(), catalog.indexes(oid).iter().map(|index| index.btree()).collect()))
}
