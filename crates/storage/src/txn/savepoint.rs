//! Savepoints, without subtransactions.
//!
//! A savepoint is just a command number. While there is one, the transaction lists the heap pages
//! that it writes. ROLLBACK TO revisits those written since, and wipes its XID from the rows that
//! later commands created or deleted:
//!
//! ```text
//! INSERT a   SAVEPOINT s   INSERT b   DELETE a        ROLLBACK TO s
//! command 1  command 2     command 3  command 4
//!
//! a: xmin me/1, xmax me/4      ──────────────▶        a: xmin me/1
//! b: xmin me/3                                        b: xmin nobody
//! ```
//!
//! Other sessions never learn of savepoints, so no number of them can slow anybody down, and a
//! commit always sets exactly one status in the clog.

use cohort_txn::Result;
use rustc_hash::FxHashMap;

use super::Txn;
use crate::files::PageKey;
use crate::heap;
use crate::page::Version;

#[derive(Clone, Copy)]
struct Savepoint {
    command: u32,
    /// How long the lists were when it was set.
    pages: usize,
    effects: usize,
}

#[derive(Default)]
pub(super) struct Savepoints {
    stack: Vec<Savepoint>,
    pages: Vec<PageKey>,
    /// Each page's last place in `pages`, which may have been cut short since.
    places: FxHashMap<PageKey, usize>,
}

impl Txn {
    /// Returns its depth.
    pub fn savepoint(&self) -> usize {
        let command = self.command.get().saturating_add(1);
        self.command.set(command);
        self.locker.set_epoch(command);
        let mut savepoints = self.savepoints.borrow_mut();
        let savepoint =
            Savepoint { command, pages: savepoints.pages.len(), effects: self.effects.borrow().len() };
        savepoints.stack.push(savepoint);
        savepoints.stack.len() - 1
    }

    /// Forgets a savepoint and those after it.
    #[inline]
    pub fn release(&self, depth: usize) {
        let mut savepoints = self.savepoints.borrow_mut();
        savepoints.stack.truncate(depth);
        if depth == 0 && !savepoints.pages.is_empty() {
            *savepoints = Savepoints::default();
        }
    }

    /// Undoes all since a savepoint, which stays. After an error the transaction must abort.
    pub fn rollback_to(&self, depth: usize) -> Result<()> {
        self.locker.leave_row_queue(None);
        let (savepoint, mut pages) = {
            let mut savepoints = self.savepoints.borrow_mut();
            let savepoint = savepoints.stack[depth];
            savepoints.stack.truncate(depth);
            (savepoint, savepoints.pages.split_off(savepoint.pages))
        };
        pages.sort_unstable();
        pages.dedup();
        for key in pages {
            let is_recent = |xid, command| self.is_mine(xid) && command >= savepoint.command;
            heap::undo(
                self,
                key,
                |_, version| is_recent(version.xmin(), version.cmin.get()),
                |version| is_recent(version.xmax(), version.cmax.get()),
            )?;
            cohort_shmem::fiber::share_cpu(cohort_shmem::host::now());
        }
        self.undo_effects(savepoint.effects);
        self.locker.release(savepoint.command, self.needs.get());
        self.savepoint();
        Ok(())
    }

    #[inline]
    pub(crate) fn remember_write(&self, key: PageKey) {
        let savepoints = &mut *self.savepoints.borrow_mut();
        let Some(latest) = savepoints.stack.last() else { return };
        let place = savepoints.places.entry(key).or_insert(usize::MAX);
        if *place < latest.pages || savepoints.pages.get(*place) != Some(&key) {
            *place = savepoints.pages.len();
            savepoints.pages.push(key);
        }
    }

    /// Whether this transaction both created and ended `version`, and has no snapshot or savepoint
    /// in between. Then nobody can ever see it.
    pub(crate) fn has_outgrown(&self, version: &Version) -> bool {
        let (created, ended) = (version.cmin.get(), version.cmax.get());
        if !self.is_mine(version.xmin()) || !self.is_mine(version.xmax()) || ended >= self.command.get() {
            return false;
        }
        let stack = &self.savepoints.borrow().stack;
        let next_savepoint = stack.get(stack.partition_point(|savepoint| savepoint.command <= created));
        next_savepoint.is_none_or(|savepoint| savepoint.command > ended)
            && !self.readers.borrow().iter().any(|&command| created < command && command <= ended)
    }
}
