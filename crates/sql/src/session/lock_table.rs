//! LOCK TABLE.

use std::collections::HashSet;
use std::rc::Rc;

use cohort_storage::{LockMode, LockTag, Scope};
use cohort_syntax::ast::{QualifiedName, TableLockMode};
use cohort_wire::{Result, error};

use super::Session;
use crate::catalog::{Actor, Demand, Object, Rights, Table, permission_denied};
use crate::ddl::is_enabled;
use crate::engine_error::OrSql;

impl Session {
    pub(super) fn lock_tables(&self, names: &[QualifiedName], mode: TableLockMode, wait: bool) -> Result<()> {
        self.require_block("LOCK TABLE")?;
        let mode = lock_mode(mode);
        for name in names {
            let found = self.catalog.open_relation(&self.txn, name, mode, demand(mode), wait)?;
            self.lock_below(self.catalog.usable_table(name, found)?, mode, wait)?;
        }
        Ok(())
    }

    /// Locks all that a view reads, at any depth, on the authority of whoever the view reads it as.
    fn lock_below(&self, table: Rc<Table>, mode: LockMode, wait: bool) -> Result<()> {
        let (mut views, mut seen) = (vec![table], HashSet::new());
        while let Some(view) = views.pop() {
            let role = if is_enabled(&view, "security_invoker") { self.current_role() } else { view.owner };
            for used in view.view.iter().flat_map(|view| &view.relations) {
                let catalog = self.catalog.current();
                let Some(table @ Object::Table(_)) = catalog.get(used.oid) else { continue };
                if !Actor::new(&catalog, self.database_oid(), role, None).meets(table, demand(mode)) {
                    return Err(permission_denied(table));
                }
                if !self.txn.lock(LockTag::Relation(used.oid), mode, Scope::Transaction, wait).sql()? {
                    return Err(error!(
                        LOCK_NOT_AVAILABLE,
                        "could not obtain lock on relation \"{}\"",
                        table.name()
                    ));
                }
                self.catalog.refresh(&self.txn)?;
                views
                    .extend(self.catalog.current().table(used.oid).filter(|it| seen.insert(it.oid)).cloned());
            }
        }
        Ok(())
    }
}

/// A role may take the lock that its own statements would, and any lock if it can remove rows.
fn demand(mode: LockMode) -> Demand {
    let any = Rights::UPDATE | Rights::DELETE | Rights::TRUNCATE | Rights::MAINTAIN;
    let (reads, inserts) = (mode == LockMode::AccessShare, mode <= LockMode::RowExclusive);
    Demand::AnyOf(any | Rights::SELECT.when(reads) | Rights::INSERT.when(inserts))
}

/// The parser has its own list of the modes, so that it need not depend on the engine.
fn lock_mode(mode: TableLockMode) -> LockMode {
    match mode {
        TableLockMode::AccessShare => LockMode::AccessShare,
        TableLockMode::RowShare => LockMode::RowShare,
        TableLockMode::RowExclusive => LockMode::RowExclusive,
        TableLockMode::ShareUpdateExclusive => LockMode::ShareUpdateExclusive,
        TableLockMode::Share => LockMode::Share,
        TableLockMode::ShareRowExclusive => LockMode::ShareRowExclusive,
        TableLockMode::Exclusive => LockMode::Exclusive,
        TableLockMode::AccessExclusive => LockMode::AccessExclusive,
    }
}
