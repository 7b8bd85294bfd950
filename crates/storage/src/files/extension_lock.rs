//! Who may add a page to a file.
//!
//! Normally that is whoever has the file's light latch, for the moment that it takes (see `size`). With
//! `extension_lock = lock_manager`, files get their disk space a page at a time, and a session that adds a
//! page to a table first queues in the lock manager, as in PostgreSQL. An index grows while its pages are
//! latched, when no session may sleep, so it keeps to the latch.

use cohort_shmem::counters::Stat;
use cohort_txn::Result;

use super::Part;
use crate::{LockMode, LockTag, Scope, Txn};

/// The setting `extension_lock`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ExtensionLock {
    #[default]
    Light,
    LockManager,
}

/// A hold in the lock manager, until it is dropped.
pub(crate) struct Extending<'a>(&'a Txn, LockTag);

impl Drop for Extending<'_> {
    fn drop(&mut self) {
        self.0.unlock(self.1, LockMode::Exclusive, Scope::Session);
    }
}

impl Txn {
    /// Must come before a page is added to a heap, and with no latch held.
    pub(crate) fn lock_extension(&self, part: Part) -> Result<Option<Extending<'_>>> {
        if self.engine().cluster.config.switches.extension_lock == ExtensionLock::Light {
            return Ok(None);
        }
        // A session can be in only one queue. An update claims its row anew afterwards.
        self.locker.leave_row_queue(None);
        let tag = LockTag::Extension(part.file().0);
        let acquire = |wait| self.locker.acquire(tag, LockMode::Exclusive, Scope::Session, wait);
        if !acquire(None)? {
            Stat::ExtensionLockWaits.add(1);
            acquire(Some(&self.interrupts))?;
        }
        Ok(Some(Extending(self, tag)))
    }
}
