//! Transaction blocks and savepoints.
//!
//! ```text
//!         first statement         another before Sync, or several in one Query
//!   Idle ────────────────► Single ─────────────────────────────────────► Implicit
//!    ▲◄─── Sync, end of Query (commit), or an error (abort) ──┴─────────────┤
//!    │                                                                BEGIN │
//!    ├◄─── COMMIT, ROLLBACK ─────────── Explicit ◄──────────────────────────┘
//!    │                                error │  ▲ ROLLBACK TO
//!    └◄─── COMMIT, ROLLBACK ──────────── Failed
//! ```
//!
//! An error in an explicit block takes effect at once: the work since the innermost savepoint, or
//! all of it, is undone and its locks are released. `Failed` only waits for the client to catch up.

use std::cell::{Cell, RefCell};

use cohort_storage::Isolation;
use cohort_syntax::ast::{self, IsolationLevel, TransactionModes};
use cohort_wire::backend::TransactionStatus;
use cohort_wire::{Error, Result, error};

use super::{Session, notify};
use crate::ddl::temporary;
use crate::engine_error::OrSql;
use crate::settings::Characteristics;

const MAX_SAVEPOINTS: usize = 1_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Block {
    #[default]
    Idle,
    Single,
    Implicit,
    Explicit,
    Failed,
}

#[derive(Default)]
pub struct Transaction {
    block: Cell<Block>,
    /// Innermost last. A search by name starts there, and all that it passes over are then removed.
    savepoints: RefCell<Vec<Savepoint>>,
    /// Counts the session's savepoints, so that a portal can tell which ones are older than it is.
    savepoints_made: Cell<u64>,
    /// The running statement may not share its transaction with a later one.
    commit_at_once: Cell<bool>,
}

struct Savepoint {
    name: String,
    number: u64,
    depth: usize,
    settings_mark: usize,
    notify_mark: notify::Mark,
    read_only: bool,
}

fn needs_block(statement: &str) -> Error {
    error!(NO_ACTIVE_SQL_TRANSACTION, "{statement} can only be used in transaction blocks")
}

fn no_transaction() -> Error {
    error!(NO_ACTIVE_SQL_TRANSACTION, "there is no transaction in progress")
}

impl Session {
    fn block(&self) -> Block {
        self.transaction.block.get()
    }

    pub(super) fn status(&self) -> TransactionStatus {
        match self.block() {
            Block::Idle | Block::Single | Block::Implicit => TransactionStatus::Idle,
            Block::Explicit => TransactionStatus::InBlock,
            Block::Failed => TransactionStatus::Failed,
        }
    }

    pub(super) fn in_transaction(&self) -> bool {
        self.block() != Block::Idle
    }

    pub(crate) fn in_transaction_block(&self) -> bool {
        !matches!(self.block(), Block::Idle | Block::Single)
    }

    pub(super) fn has_savepoint(&self) -> bool {
        !self.transaction.savepoints.borrow().is_empty()
    }

    pub(super) fn savepoints_made(&self) -> u64 {
        self.transaction.savepoints_made.get()
    }

    /// Refuses a statement in a failed block.
    #[inline]
    pub(super) fn require_healthy(&self) -> Result<()> {
        if self.block() == Block::Failed {
            let message = "current transaction is aborted, commands ignored until end of transaction block";
            return Err(error!(IN_FAILED_SQL_TRANSACTION, "{message}"));
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn require_writable(&self, statement: &str) -> Result<()> {
        if self.settings.transaction.get().read_only {
            return Err(error!(
                READ_ONLY_SQL_TRANSACTION,
                "cannot execute {statement} in a read-only transaction"
            ));
        }
        Ok(())
    }

    pub(super) fn require_block(&self, statement: &str) -> Result<()> {
        if self.in_transaction_block() { Ok(()) } else { Err(needs_block(statement)) }
    }

    /// For a statement that a rollback could not undo. It is committed as soon as it is done.
    pub(crate) fn forbid_in_block(&self, statement: &str) -> Result<()> {
        if self.in_transaction_block() {
            return Err(error!(ACTIVE_SQL_TRANSACTION, "{statement} cannot run inside a transaction block"));
        }
        self.transaction.commit_at_once.set(true);
        Ok(())
    }

    #[inline]
    pub(super) fn start_transaction(&self) {
        if self.block() == Block::Idle {
            let characteristics = self.settings.hot.borrow().new_transactions;
            self.begin(Block::Single, characteristics);
        }
    }

    fn begin(&self, block: Block, characteristics: Characteristics) {
        self.transaction.block.set(block);
        self.set_characteristics(characteristics);
        self.start_transaction_clock();
    }

    fn set_characteristics(&self, characteristics: Characteristics) {
        self.settings.transaction.set(characteristics);
        self.txn.set_isolation(match characteristics.isolation {
            IsolationLevel::ReadUncommitted | IsolationLevel::ReadCommitted => Isolation::ReadCommitted,
            IsolationLevel::RepeatableRead => Isolation::RepeatableRead,
            IsolationLevel::Serializable => Isolation::Serializable,
        });
        self.txn.set_access(characteristics.read_only, characteristics.deferrable);
    }

    /// Notes that the transaction holds more than one statement.
    pub(super) fn enter_implicit_block(&self) {
        if self.block() == Block::Single {
            self.transaction.block.set(Block::Implicit);
        }
    }

    /// Follows an Execute, whose transaction otherwise stays open until Sync.
    pub(super) fn after_execute(&self) -> Result<()> {
        if self.transaction.commit_at_once.get() {
            return self.commit_implicit();
        }
        self.enter_implicit_block();
        Ok(())
    }

    /// Commits, unless the client has begun a block.
    #[inline]
    pub(super) fn commit_implicit(&self) -> Result<()> {
        if matches!(self.block(), Block::Single | Block::Implicit) { self.commit() } else { Ok(()) }
    }

    /// Lets a statement that has called [`Self::forbid_in_block`] go on in a new transaction.
    pub(crate) fn commit_and_continue(&self) -> Result<()> {
        self.commit()?;
        self.start_transaction();
        self.transaction.commit_at_once.set(true);
        Ok(())
    }

    fn commit(&self) -> Result<()> {
        self.before_commit().inspect_err(|_| self.abort())?;
        let synchronous = self.settings.hot.borrow().synchronous_commit;
        let committed = if self.notifications.are_pending() {
            self.commit_with_notifications(synchronous)
        } else {
            self.txn.commit(synchronous).sql()
        };
        self.end_transaction(committed.is_ok());
        committed
    }

    /// The work that a transaction has put off until its end.
    #[inline]
    fn before_commit(&self) -> Result<()> {
        self.pending.before_commit(self)?;
        self.finish_portals()?;
        if self.catalog.has_used_temporary() { temporary::before_commit(self) } else { Ok(()) }
    }

    pub(super) fn abort(&self) {
        self.close_portals(0);
        self.txn.abort();
        self.end_transaction(false);
    }

    fn end_transaction(&self, committed: bool) {
        if committed {
            self.settings.commit();
        } else {
            self.settings.roll_back(0);
            self.notifications.roll_back(notify::Mark::default());
        }
        self.hold_cursors(committed);
        self.catalog.end_transaction();
        self.pending.end_transaction();
        self.count_transaction(committed);
        self.transaction.block.set(Block::Idle);
        self.transaction.savepoints.take();
        self.transaction.commit_at_once.set(false);
        self.stop_transaction_clock();
        self.follow_search_path();
    }

    /// Undoes what an error makes void.
    pub(super) fn fail(&self) {
        match self.block() {
            Block::Idle | Block::Failed => {}
            Block::Single | Block::Implicit => self.abort(),
            Block::Explicit => {
                if !matches!(self.roll_back_to_innermost(), Ok(true)) {
                    self.abort();
                }
                self.transaction.block.set(Block::Failed);
            }
        }
    }

    /// Returns false if there is no savepoint. After an error the transaction is aborted.
    fn roll_back_to_innermost(&self) -> Result<bool> {
        let Some(&Savepoint { number, depth, settings_mark, notify_mark, read_only, .. }) =
            self.transaction.savepoints.borrow().last()
        else {
            return Ok(false);
        };
        self.close_portals(number);
        self.txn.rollback_to(depth).sql().inspect_err(|_| {
            self.abort();
            self.transaction.block.set(Block::Failed);
        })?;
        self.catalog.rollback_to(depth);
        self.pending.rollback_to(depth);
        self.notifications.roll_back(notify_mark);
        self.settings.roll_back(settings_mark);
        self.settings.transaction.update(|current| Characteristics { read_only, ..current });
        self.follow_search_path();
        Ok(true)
    }

    /// Runs BEGIN, COMMIT and their kin, and gives the command tag.
    pub(super) fn control_transaction(&self, statement: &ast::Transaction) -> Result<&'static str> {
        use ast::Transaction as Control;
        match statement {
            Control::Begin { modes, start } => {
                if self.block() == Block::Explicit {
                    self.warning(error!(
                        ACTIVE_SQL_TRANSACTION,
                        "there is already a transaction in progress"
                    ));
                }
                self.set_modes(*modes)?;
                self.transaction.block.set(Block::Explicit);
                Ok(if *start { "START TRANSACTION" } else { "BEGIN" })
            }
            Control::Commit { chain } => self.end_block("COMMIT", *chain),
            Control::Rollback { chain } => self.end_block("ROLLBACK", *chain),
            Control::Savepoint(name) => self.savepoint(name).map(|()| "SAVEPOINT"),
            Control::Release(name) => {
                self.forget_savepoints(self.find_savepoint("RELEASE SAVEPOINT", name)?);
                Ok("RELEASE")
            }
            Control::RollbackTo(name) => {
                self.forget_savepoints(self.find_savepoint("ROLLBACK TO SAVEPOINT", name)? + 1);
                self.roll_back_to_innermost()?;
                self.transaction.block.set(Block::Explicit);
                Ok("ROLLBACK")
            }
            Control::Prepare(gid) => self.prepare_transaction(gid),
            Control::CommitPrepared(gid) => self.finish_prepared(gid, true),
            Control::RollbackPrepared(gid) => self.finish_prepared(gid, false),
        }
    }

    fn prepare_transaction(&self, gid: &str) -> Result<&'static str> {
        match self.block() {
            Block::Idle | Block::Single | Block::Failed => return self.end_block("ROLLBACK", false),
            Block::Implicit => self.warning(no_transaction()),
            Block::Explicit => {}
        }
        if self.txn.has_exported() {
            self.abort();
            return Err(error!(
                FEATURE_NOT_SUPPORTED,
                "cannot PREPARE a transaction that has exported snapshots"
            ));
        }
        self.hand_over_transaction(gid).inspect_err(|_| self.abort())?;
        self.end_transaction(true);
        Ok("PREPARE TRANSACTION")
    }

    fn end_block(&self, verb: &'static str, chain: bool) -> Result<&'static str> {
        if self.status() == TransactionStatus::Idle {
            if chain {
                return Err(needs_block(&format!("{verb} AND CHAIN")));
            }
            self.warning(no_transaction());
        }
        let characteristics = self.settings.transaction.get();
        let tag = if self.block() == Block::Failed { "ROLLBACK" } else { verb };
        if tag == "COMMIT" {
            self.commit()?;
        } else {
            self.abort();
        }
        if chain {
            self.begin(Block::Explicit, characteristics);
        }
        Ok(tag)
    }

    fn savepoint(&self, name: &str) -> Result<()> {
        if self.block() != Block::Explicit {
            return Err(needs_block("SAVEPOINT"));
        }
        let mut savepoints = self.transaction.savepoints.borrow_mut();
        if savepoints.len() >= MAX_SAVEPOINTS {
            return Err(error!(
                PROGRAM_LIMIT_EXCEEDED,
                "a transaction can have at most {MAX_SAVEPOINTS} savepoints"
            ));
        }
        cohort_storage::memory::check_lasting(0).sql()?;
        self.transaction.savepoints_made.update(|count| count + 1);
        let depth = self.txn.savepoint();
        self.catalog.savepoint(depth);
        self.pending.savepoint(depth);
        savepoints.push(Savepoint {
            name: name.into(),
            number: self.savepoints_made(),
            depth,
            settings_mark: self.settings.mark(),
            notify_mark: self.notifications.mark(),
            read_only: self.settings.transaction.get().read_only,
        });
        Ok(())
    }

    fn find_savepoint(&self, statement: &str, name: &str) -> Result<usize> {
        if self.status() == TransactionStatus::Idle {
            return Err(needs_block(statement));
        }
        let found = self.transaction.savepoints.borrow().iter().rposition(|it| it.name == name);
        found.ok_or_else(|| error!(INVALID_SAVEPOINT_SPECIFICATION, "savepoint \"{name}\" does not exist"))
    }

    /// Releases the savepoint at this position and those inside it.
    fn forget_savepoints(&self, position: usize) {
        let Some(Savepoint { depth, read_only, .. }) =
            self.transaction.savepoints.borrow_mut().drain(position..).next()
        else {
            return;
        };
        self.txn.release(depth);
        self.catalog.release(depth);
        self.pending.release(depth);
        self.settings.transaction.update(|current| Characteristics { read_only, ..current });
    }

    /// Changes the characteristics of the transaction, as far as it is not too late.
    pub(super) fn set_modes(&self, modes: TransactionModes) -> Result<()> {
        if modes == TransactionModes::default() {
            return Ok(());
        }
        let old = self.settings.transaction.get();
        let new = Characteristics {
            isolation: modes.isolation.unwrap_or(old.isolation),
            read_only: modes.read_only.unwrap_or(old.read_only),
            deferrable: modes.deferrable.unwrap_or(old.deferrable),
        };
        let (started, nested) = (self.txn.has_snapshot(), self.has_savepoint());
        let (isolation, writable, deferrable) =
            (new.isolation != old.isolation, old.read_only && !new.read_only, modes.deferrable.is_some());
        let refusals = [
            (isolation && started, "SET TRANSACTION ISOLATION LEVEL must be called before any query"),
            (isolation && nested, "SET TRANSACTION ISOLATION LEVEL must not be called in a subtransaction"),
            (writable && nested, "cannot set transaction read-write mode inside a read-only transaction"),
            (writable && started, "transaction read-write mode must be set before any query"),
            (
                deferrable && nested,
                "SET TRANSACTION [NOT] DEFERRABLE cannot be called within a subtransaction",
            ),
            (deferrable && started, "SET TRANSACTION [NOT] DEFERRABLE must be called before any query"),
        ];
        if let Some((_, message)) = refusals.iter().find(|(applies, _)| *applies) {
            return Err(error!(ACTIVE_SQL_TRANSACTION, "{message}"));
        }
        // The engine treats a READ ONLY transaction more leniently, so it is told only what will last.
        if started || nested {
            self.settings.transaction.set(new);
        } else {
            self.set_characteristics(new);
        }
        Ok(())
    }

    /// Warns that a statement's effect will not outlast the statement.
    pub(super) fn warn_outside_block(&self, statement: &str) {
        if !self.in_transaction_block() {
            self.warning(needs_block(statement));
        }
    }
}
