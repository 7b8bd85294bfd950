//! The automatic vacuum.

use std::rc::Rc;

use cohort_storage::{LockTag, Scope, SessionKind, Txn};
use cohort_wire::Result;

use super::{CATALOG_TABLE, VACUUM_LOCK, files, stored_table};
use crate::catalog::{Catalog, CatalogCache, Object, Oid, store};
use crate::ddl::autovacuum_enabled;
use crate::engine_error::OrSql;
use crate::session::Backend;

/// Vacuums each table that needs it and can be locked at once, and then lets the commit log forget
/// the XIDs that no table needs. A table that fails does not hold up the others.
pub fn autovacuum_round(backend: &Rc<Backend>) -> Result<()> {
    let engine = backend.engine;
    let txn = engine.connect().sql()?;
    // Taken first: a table that the catalog below does not have yet holds no older XID.
    let mut floor = engine.oldest_running_xid();
    let catalog = backend.catalog.refresh(&txn)?;
    let tables = catalog
        .objects()
        .filter_map(stored_table)
        .map(|table| (table.oid, table.heap(), autovacuum_enabled(table)));
    let mut outcome = Ok(());
    for (oid, heap, enabled) in tables.chain([(CATALOG_TABLE, store::HEAP, true)]) {
        if enabled && heap.wants_vacuum(engine) {
            let vacuumed = as_worker(&txn, &catalog, oid, || vacuum_if_free(&backend.catalog, &txn, oid));
            outcome = outcome.and(vacuumed.inspect_err(|_| txn.abort()));
        }
        floor = floor.min(heap.stats(engine).xid_floor);
    }
    engine.raise_xid_floor(floor);
    if engine.counts_want_sweeping() {
        engine.sweep_counts(|oid| catalog.get(oid).is_some());
    }
    outcome
}

/// Shows the vacuum of a table in `pg_stat_activity`.
fn as_worker<T>(txn: &Txn, catalog: &Catalog, oid: Oid, vacuum: impl FnOnce() -> T) -> T {
    let name = |oid| catalog.get(oid).map_or("", Object::name);
    let (status, now) = (txn.status(), cohort_types::datetime::now());
    let schema = catalog.table(oid).map_or("", |table| name(table.schema));
    status.set_active(Some(&format!("autovacuum: VACUUM {schema}.{}", name(oid))), now);
    status.set_transaction_start(Some(now));
    status.start(SessionKind::VacuumWorker, None, None);
    status.attend(vacuum)
}

fn vacuum_if_free(cache: &CatalogCache, txn: &Txn, oid: Oid) -> Result<()> {
    let tag = LockTag::Relation(oid);
    if txn.lock(tag, VACUUM_LOCK, Scope::Transaction, false).sql()?
        && let Some((heap, indexes)) = files(&*cache.refresh(txn)?, oid)
    {
        txn.engine().count_vacuum(oid, true, || heap.vacuum(txn, &indexes, true, tag)).sql()?;
    }
    txn.commit(false).sql()
}
