//! `pg_export_snapshot` and SET TRANSACTION SNAPSHOT.
//!
//! An identifier is the four numbers of an [`Export`] in hexadecimal, with hyphens between.

use cohort_storage::{Export, Isolation};
use cohort_wire::{Error, Result, error};

use super::Session;
use crate::engine_error::OrSql;

fn parse(identifier: &str) -> Option<Export> {
    let numbers = identifier.split('-').map(|part| u64::from_str_radix(part, 16).ok());
    let [database, pid, csn, next_xid] = numbers.collect::<Option<Vec<_>>>()?.try_into().ok()?;
    Some(Export { database: database.try_into().ok()?, pid: pid.try_into().ok()?, csn, next_xid })
}

impl Session {
    pub(crate) fn export_snapshot(&self) -> Result<String> {
        if self.has_savepoint() {
            return Err(error!(ACTIVE_SQL_TRANSACTION, "cannot export a snapshot from a subtransaction"));
        }
        let Export { database, pid, csn, next_xid } = self.txn.export_snapshot().sql()?;
        Ok(format!("{database:08X}-{pid:08X}-{csn:X}-{next_xid:X}"))
    }

    pub(super) fn import_snapshot(&self, identifier: &str) -> Result<()> {
        self.warn_outside_block("SET TRANSACTION");
        if self.txn.has_snapshot() || self.has_savepoint() {
            let message = "SET TRANSACTION SNAPSHOT must be called before any query";
            return Err(error!(ACTIVE_SQL_TRANSACTION, "{message}"));
        }
        match self.txn.isolation() {
            Isolation::RepeatableRead => {}
            Isolation::ReadCommitted => {
                return Err(error!(
                    FEATURE_NOT_SUPPORTED,
                    "a snapshot-importing transaction must have isolation level SERIALIZABLE or REPEATABLE READ"
                ));
            }
            Isolation::Serializable => {
                return Err(Error::unsupported("importing a snapshot into a serializable transaction")
                    .with_hint("Use REPEATABLE READ."));
            }
        }
        if !identifier.chars().all(|it| matches!(it, '0'..='9' | 'A'..='F' | '-')) {
            return Err(error!(INVALID_PARAMETER_VALUE, "invalid snapshot identifier: \"{identifier}\""));
        }
        match parse(identifier) {
            Some(export) if export.database != self.catalog.database() => {
                Err(error!(FEATURE_NOT_SUPPORTED, "cannot import a snapshot from a different database"))
            }
            Some(export) if self.txn.import_snapshot(export).sql()? => Ok(()),
            _ => Err(error!(UNDEFINED_OBJECT, "snapshot \"{identifier}\" does not exist")),
        }
    }
}
