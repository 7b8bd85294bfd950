//! Commit and abort.

use cohort_txn::{Csn, Result, Xid};

use super::{Isolation, Txn};

impl Txn {
    /// Publishes the commit and releases its locks. It does not wait for the flush: the reply rule
    /// does. On an error the transaction has aborted.
    #[inline]
    pub fn commit(&self, synchronous: bool) -> Result<()> {
        self.commit_and_broadcast(synchronous, &[])
    }

    /// Also sends `messages` to the backends that listen.
    pub fn commit_and_broadcast(&self, synchronous: bool, messages: &[Vec<u8>]) -> Result<()> {
        // Caches, files and readers of a locked table do not follow the reply rule, so a commit that
        // touches them keeps its locks until it is visible.
        let must_wait = !self.effects.borrow().is_empty() || self.locker.holds_strong_table_lock();
        if must_wait {
            self.engine.announce(&self.effects.borrow());
        }
        self.publish(must_wait || synchronous && self.wrote_logged.get()).inspect_err(|_| self.abort())?;
        let effects = self.effects.take();
        if must_wait {
            self.engine.wait_visible(self.needs.get());
            self.engine.announce(&effects);
        }
        if !messages.is_empty() {
            self.engine.broadcast(messages, self.needs.get());
        }
        self.hold_locks_if_late();
        self.reset();
        if must_wait {
            self.engine.clear_away(&effects, true);
        }
        Ok(())
    }

    /// With `early_lock_release = off`, a transaction that has written keeps all its locks until it is visible.
    #[inline]
    fn hold_locks_if_late(&self) {
        if self.transactions.releases_locks_late() && self.transactions.procs.xid(self.proc()) != Xid::NONE {
            self.engine.wait_visible(self.needs.get());
            self.transactions.let_go(self.proc());
        }
    }

    fn publish(&self, synchronous: bool) -> Result<()> {
        self.track(|tracker| tracker.prepare(self.proc()))?;
        let mut csn = Csn::default();
        if self.xid.get() != Xid::NONE {
            csn = self.transactions.commit(self.proc(), self.proc(), synchronous)?;
            self.xid.set(Xid::NONE);
            self.depend_on(csn);
        }
        self.stop_tracking(Some(csn));
        Ok(())
    }

    #[inline]
    fn stop_tracking(&self, commit: Option<Csn>) {
        self.tracker.take().inspect(|tracker| self.engine.cluster.ssi.finish(tracker.id(), commit));
    }

    /// It cannot fail, and never suspends the session.
    pub fn abort(&self) {
        if self.xid.replace(Xid::NONE) != Xid::NONE {
            self.transactions.abort(self.proc());
        }
        self.stop_tracking(None);
        self.settle_counts(false);
        self.undo_effects(0);
        self.reset();
    }

    pub(super) fn undo_effects(&self, first: usize) {
        if self.effects.borrow().len() > first {
            self.engine.clear_away(&self.effects.borrow_mut().split_off(first), false);
        }
    }

    pub(super) fn reset(&self) {
        self.settle_counts(true);
        self.locker.release(0, self.needs.get());
        self.locker.set_epoch(0);
        self.release(0);
        self.view.take().inspect(|&(_, slot)| self.engine.snapshots.release(slot));
        self.exports.borrow_mut().drain(..).for_each(|slot| self.engine.snapshots.release(slot));
        self.command.set(0);
        self.isolation.set(Isolation::default());
        self.access.take();
        self.has_snapshot.set(false);
        self.wrote_logged.set(false);
    }
}
