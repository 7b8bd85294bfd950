//! PREPARE TRANSACTION, COMMIT PREPARED and ROLLBACK PREPARED.
//!
//! The engine keeps a prepared transaction. Any session may finish it, even after a restart, so it
//! can have no part in anything that lives in one session.

use cohort_wire::{Result, error};

use super::Session;
use crate::engine_error::OrSql;

impl Session {
    /// Hands the transaction to the engine. After an error the caller must abort it.
    pub(super) fn hand_over_transaction(&self, gid: &str) -> Result<()> {
        self.pending.before_commit(self)?;
        let refusals = [
            (self.has_cursors_to_hold(), "created a cursor WITH HOLD"),
            (self.catalog.has_used_temporary(), "operated on temporary objects"),
            (self.notifications.are_pending(), "executed LISTEN, UNLISTEN, or NOTIFY"),
        ];
        if let Some((_, deed)) = refusals.iter().find(|(applies, _)| *applies) {
            return Err(error!(FEATURE_NOT_SUPPORTED, "cannot PREPARE a transaction that has {deed}"));
        }
        self.close_portals(0);
        self.txn.prepare(gid, self.database_oid(), self.catalog.role()).sql()
    }

    pub(super) fn finish_prepared(&self, gid: &str, commit: bool) -> Result<&'static str> {
        let tag = if commit { "COMMIT PREPARED" } else { "ROLLBACK PREPARED" };
        self.forbid_in_block(tag)?;
        if let Some(prepared) = self.backend.engine.prepared().iter().find(|prepared| prepared.gid == gid) {
            self.catalog.refresh(&self.txn)?;
            if prepared.owner != self.current_role() && !self.is_superuser() {
                return Err(error!(
                    INSUFFICIENT_PRIVILEGE,
                    "permission denied to finish prepared transaction"
                )
                .with_hint("Must be superuser or the user that prepared the transaction."));
            }
            if prepared.database != self.database_oid() {
                return Err(error!(
                    FEATURE_NOT_SUPPORTED,
                    "prepared transaction belongs to another database"
                )
                .with_hint("Connect to the database where the transaction was prepared to finish it."));
            }
        }
        self.txn.finish_prepared(gid, commit).sql().map(|()| tag)
    }
}
