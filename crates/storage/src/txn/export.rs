//! Handing a snapshot to other sessions.
//!
//! The exporter pins the snapshot and then locks its name, both until its transaction ends. The lock
//! goes first. So an importer that pins the snapshot and *then* finds the name locked knows that it
//! has been pinned all along.

use std::hash::{DefaultHasher, Hash, Hasher};

use cohort_txn::{Error, Result, View, Xid};
use cohort_wal::Lsn;

use super::Txn;
use crate::{LockMode, LockTag, Scope};

const MAX_EXPORTS: usize = 1024;

/// Names an exported snapshot.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Export {
    pub database: u32,
    pub pid: i32,
    pub csn: u64,
    pub next_xid: u64,
}

impl Export {
    fn tag(self) -> LockTag {
        // A hasher made by `new` has fixed keys, so all backends agree on the result.
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        LockTag::Name(hasher.finish())
    }
}

impl Txn {
    /// Offers the transaction's snapshot, or under READ COMMITTED a new one. There must be no savepoint.
    pub fn export_snapshot(&self) -> Result<Export> {
        if self.exports.borrow().len() == MAX_EXPORTS {
            return Err(Error::Limit(format!("a transaction can export at most {MAX_EXPORTS} snapshots")));
        }
        let slots = &self.engine.snapshots;
        let (view, slot) = match self.view.get() {
            Some((view, _)) => (view, slots.copy(self.proc(), view)?),
            None => slots.take(self.proc(), self.needs.get(), false)?,
        };
        self.exports.borrow_mut().push(slot);
        let database = self.transactions.procs.database(self.proc());
        let export = Export { database, pid: self.pid(), csn: view.csn.0, next_xid: view.next_xid.0 };
        self.lock(export.tag(), LockMode::Exclusive, Scope::Transaction, true).map(|_| export)
    }

    pub fn has_exported(&self) -> bool {
        !self.exports.borrow().is_empty()
    }

    /// Makes it the first snapshot of a REPEATABLE READ transaction. Returns false if it is not on offer.
    pub fn import_snapshot(&self, export: Export) -> Result<bool> {
        if !self.is_on_offer(export)? {
            return Ok(false);
        }
        let view = View { csn: Lsn(export.csn), next_xid: Xid(export.next_xid) };
        let slot = self.engine.snapshots.copy(self.proc(), view)?;
        let verdict = self.is_on_offer(export);
        if verdict == Ok(true) {
            self.depend_on(view.csn);
            self.view.set(Some((view, slot)));
            self.has_snapshot.set(true);
        } else {
            self.engine.snapshots.release(slot);
        }
        verdict
    }

    fn is_on_offer(&self, export: Export) -> Result<bool> {
        let is_free = self.lock(export.tag(), LockMode::Share, Scope::Transaction, false)?;
        if is_free {
            self.unlock(export.tag(), LockMode::Share, Scope::Transaction);
        }
        Ok(!is_free)
    }
}
