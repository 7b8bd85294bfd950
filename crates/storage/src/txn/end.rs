//! Commit and abort.

use cohort_txn::{Result, Xid};

use super::{Effect, Isolation, Txn};

impl Txn {
    /// Publishes the commit and releases its locks. It does not wait for the flush: the reply rule
    /// does. On an error the transaction has aborted.
    pub fn commit(&self, synchronous: bool) -> Result<()> {
        if !self.effects.borrow().is_empty() || self.locker.holds_strong_table_lock() {
            return self.commit_durably();
        }
        self.publish(synchronous && self.wrote_logged.get())?;
        self.reset();
        Ok(())
    }

    fn publish(&self, synchronous: bool) -> Result<()> {
        if self.xid.get() != Xid::NONE {
            let csn = self
                .transactions
                .commit(self.proc(), self.proc(), synchronous)
                .inspect_err(|_| self.abort())?;
            self.xid.set(Xid::NONE);
            self.depend_on(csn);
        }
        Ok(())
    }

    /// Caches, files and readers of a locked table do not follow the reply rule, so a commit that
    /// touches them keeps its locks until it is visible.
    fn commit_durably(&self) -> Result<()> {
        let effects = self.effects.borrow().clone();
        let changed = effects
            .iter()
            .filter_map(|effect| if let Effect::ChangedCatalog(oid) = effect { Some(*oid) } else { None });
        let changed: Vec<_> = changed.collect();
        let catalog = self.engine.cluster.catalog_changes;
        // Announced before as well as after, so that a cache which reads one of the new definitions
        // in between knows to read them all.
        catalog.announce(&changed);
        self.publish(true)?;
        self.effects.take();
        self.engine.wait_visible(self.needs.get());
        catalog.announce(&changed);
        self.reset();
        let dropped = effects
            .iter()
            .filter_map(|effect| if let Effect::DroppedFile(file) = effect { Some(*file) } else { None });
        self.engine.remove_files(dropped);
        Ok(())
    }

    /// It cannot fail, and never suspends the session.
    pub fn abort(&self) {
        if self.xid.replace(Xid::NONE) != Xid::NONE {
            self.transactions.abort(self.proc());
        }
        self.undo_effects(0);
        self.reset();
    }

    pub(super) fn undo_effects(&self, first: usize) {
        if self.effects.borrow().len() > first {
            let undone = self.effects.borrow_mut().split_off(first).into_iter();
            self.engine.remove_files(
                undone.filter_map(
                    |effect| if let Effect::CreatedFile(file) = effect { Some(file) } else { None },
                ),
            );
        }
    }

    fn reset(&self) {
        self.locker.release(0, self.needs.get());
        self.locker.set_epoch(0);
        self.release(0);
        self.view.take().inspect(|&(_, slot)| self.engine.snapshots.release(slot));
        self.command.set(0);
        self.isolation.set(Isolation::default());
        self.has_snapshot.set(false);
        self.wrote_logged.set(false);
    }
}
