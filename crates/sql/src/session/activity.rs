//! What a session shows of itself in `pg_stat_activity`, and what it adds to the statistics.
//!
//! None of it reads the clock for a statement that runs in one turn. That ends within a time slice
//! of its start, which therefore serves as the time of its end too.

use std::cell::Cell;

use cohort_storage::counters::Stat;
use cohort_storage::{Count, Counts, Moment, SessionKind, SessionState, Wait};
use cohort_types::{Context, datetime};
use cohort_wire::backend::TransactionStatus;
use cohort_wire::{Error, SqlState};

use super::Session;
use super::command::Command;
use crate::catalog::Oid;

pub struct Activity {
    database: &'static Counts,
    started: i64,
    /// The address of the command whose text is shown, or 0.
    shown: Cell<usize>,
    /// The session has had another turn since its statement began.
    has_resumed: Cell<bool>,
    is_handling: Cell<bool>,
}

impl Activity {
    pub fn new(database: &'static Counts) -> Self {
        let (shown, has_resumed, is_handling) = Default::default();
        Self { database, started: datetime::now(), shown, has_resumed, is_handling }
    }
}

impl Session {
    pub(super) fn appear(&self) {
        let tls = self.peer.tls.map(|tls| (tls.version, tls.cipher, tls.bits.into()));
        self.txn.status().start(SessionKind::Client, self.peer.address, tls);
        self.show_setting("application_name", &self.application_name());
        self.activity.has_resumed.set(true);
        self.set_handling(false);
        self.count(Count::Sessions, 1);
        self.log_connection();
    }

    /// Counts the session's end. There is a `cause` unless the client said goodbye.
    pub fn disappear(&self, cause: Option<&Error>) {
        let micros = (datetime::now() - self.activity.started).max(0);
        self.count(Count::SessionMicros, micros as u64);
        match cause.map(|error| error.code) {
            None => {}
            Some(SqlState::CONNECTION_FAILURE) => self.count(Count::SessionsAbandoned, 1),
            Some(SqlState::ADMIN_SHUTDOWN) => self.count(Count::SessionsKilled, 1),
            Some(_) => self.count(Count::SessionsFatal, 1),
        }
        self.log_end(cause, micros);
    }

    /// Follows a setting that the client is told about.
    pub(super) fn show_setting(&self, name: &str, value: &str) {
        if name == "application_name" {
            self.txn.status().set_application(value);
        }
    }

    /// Puts the waits and the pages of `turn` down to this session.
    #[inline]
    pub(super) fn observe_turn<T>(&self, turn: impl FnOnce() -> T) -> T {
        self.activity.has_resumed.set(true);
        let (hits, reads) = (Stat::PageHits.own(), Stat::PageReads.own());
        let result = self.txn.status().attend(turn);
        self.count(Count::PageHits, Stat::PageHits.own() - hits);
        self.count(Count::PageReads, Stat::PageReads.own() - reads);
        result
    }

    #[inline]
    pub(super) fn note_clock_read(&self) {
        self.activity.has_resumed.set(false);
    }

    #[inline]
    pub(super) fn set_handling(&self, is_handling: bool) {
        self.activity.is_handling.set(is_handling);
        self.show_output_wait(None);
    }

    /// A session that has nothing to send and no message to handle waits for its client.
    #[inline]
    pub(super) fn show_output_wait(&self, wait: Option<Wait>) {
        let idle = (!self.activity.is_handling.get()).then_some(Wait::ClientRead);
        self.txn.status().set_background_wait(wait.or(idle));
    }

    #[inline]
    pub(super) fn show_text(&self, sql: &str) {
        self.activity.shown.set(0);
        self.txn.status().set_active(Some(sql), self.statement_time());
    }

    /// For Bind. The Execute that follows need not copy the text again.
    #[inline]
    pub(super) fn show_bound(&self, command: &Command) {
        self.show_text(&command.sql);
        self.activity.shown.set(std::ptr::from_ref(command).addr());
    }

    #[inline]
    pub(super) fn show_executed(&self, command: &Command) {
        let is_shown = self.activity.shown.take() == std::ptr::from_ref(command).addr();
        self.txn.status().set_active((!is_shown).then_some(&command.sql), self.statement_time());
    }

    #[inline]
    pub(super) fn show_idle(&self, status: TransactionStatus) {
        let state = match status {
            TransactionStatus::Idle => SessionState::Idle,
            TransactionStatus::InBlock => SessionState::InTransaction,
            TransactionStatus::Failed => SessionState::InFailedTransaction,
        };
        let since = if self.activity.has_resumed.get() { datetime::now() } else { self.statement_time() };
        self.txn.status().set_state(state, since);
    }

    /// Adds to a count of the session's database.
    #[inline]
    pub(crate) fn count(&self, count: Count, amount: u64) {
        self.activity.database.add(count, amount);
    }

    #[inline]
    pub(super) fn count_transaction(&self, committed: bool) {
        // A failed block has been rolled back before its ROLLBACK comes.
        if !self.txn.status().is_in_transaction() {
            return;
        }
        self.txn.status().set_transaction_start(None);
        self.count(if committed { Count::Commits } else { Count::Rollbacks }, 1);
        if self.backend.engine.counts_want_sweeping() {
            let catalog = self.catalog.current();
            self.backend.engine.sweep_counts(|oid| catalog.get(oid).is_some());
        }
    }

    pub(super) fn count_error(&self, error: &Error) {
        if error.code == SqlState::DEADLOCK_DETECTED {
            self.count(Count::Deadlocks, 1);
        } else if error.code == SqlState::DATA_CORRUPTED && error.message.starts_with("invalid page") {
            self.count(Count::ChecksumFailures, 1);
        }
    }

    /// Counts a scan of a table or an index, which has come upon `rows` visible rows.
    #[inline]
    pub(crate) fn count_scan(&self, relation: Oid, is_index: bool, rows: u64) {
        let counts = self.backend.engine.counts(relation);
        counts.add(Count::Scans, 1);
        counts.add(Count::RowsScanned, rows);
        counts.note(Moment::Scan, self.statement_time());
        self.count(Count::RowsScanned, rows);
        self.count(Count::RowsFetched, if is_index { rows } else { 0 });
    }

    /// Adds to a count of both a table and its database, and gives the table's counts.
    #[inline]
    pub(crate) fn count_rows(&self, table: Oid, count: Count, rows: u64) -> &Counts {
        let counts = self.backend.engine.counts(table);
        counts.add(count, rows);
        self.count(count, rows);
        counts
    }
}
