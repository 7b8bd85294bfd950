//! When the statement and the transaction began, and when they must end.
//!
//! A statement's time runs from its first message, be it Query, Parse, Bind or Describe, until it
//! has been executed. So the clock is read once for it, and a second time only under a timeout.

use std::cell::Cell;
use std::time::{Duration, Instant};

use cohort_storage::Limits;
use cohort_types::datetime;
use cohort_wire::backend::TransactionStatus;
use cohort_wire::{Error, Result, error};

use super::Session;
use crate::engine_error::to_sql;

#[derive(Default)]
pub struct Timing {
    pub statement_start: Cell<i64>,
    pub transaction_start: Cell<i64>,
    in_statement: Cell<bool>,
    statement_deadline: Cell<Option<Instant>>,
    transaction_deadline: Cell<Option<Instant>>,
}

fn after(timeout: Option<Duration>) -> Option<Instant> {
    timeout.map(|timeout| cohort_storage::host::now() + timeout)
}

impl Session {
    /// Starts the statement's clock and a transaction, unless they are running.
    #[inline]
    pub(super) fn start_statement(&self) {
        if !self.timing.in_statement.replace(true) {
            self.timing.statement_start.set(datetime::now());
            self.note_clock_read();
            self.restart_statement_timeout();
        }
        self.start_transaction();
    }

    pub(super) fn restart_statement_timeout(&self) {
        self.timing.statement_deadline.set(after(self.settings.hot.borrow().statement_timeout));
        self.apply_limits();
    }

    #[inline]
    pub(super) fn end_statement(&self) {
        self.timing.in_statement.set(false);
        if self.timing.statement_deadline.take().is_some() {
            self.apply_limits();
        }
    }

    pub(super) fn start_transaction_clock(&self) {
        self.timing.transaction_start.set(self.timing.statement_start.get());
        self.txn.status().set_transaction_start(Some(self.timing.statement_start.get()));
        self.follow_transaction_timeout();
    }

    /// Starts or stops the transaction's timer to suit the setting. A running one is left as it is.
    pub(super) fn follow_transaction_timeout(&self) {
        let timeout = self.settings.hot.borrow().transaction_timeout;
        if timeout.is_some() != self.timing.transaction_deadline.get().is_some() {
            self.timing.transaction_deadline.set(after(timeout));
            self.apply_limits();
        }
    }

    pub(super) fn stop_transaction_clock(&self) {
        if self.timing.transaction_deadline.take().is_some() {
            self.apply_limits();
        }
    }

    pub(super) fn apply_limits(&self) {
        let settings = self.settings.hot.borrow();
        self.txn.set_limits(Limits {
            statement_deadline: self.timing.statement_deadline.get(),
            transaction_deadline: self.timing.transaction_deadline.get(),
            lock_timeout: settings.lock_timeout,
            deadlock_timeout: settings.deadlock_timeout,
            logs_lock_waits: settings.logs_lock_waits,
        });
    }

    /// When a statement that waits for the socket has to look at its timeouts.
    pub fn deadline(&self) -> Option<Instant> {
        self.timing.statement_deadline.get().into_iter().chain(self.timing.transaction_deadline.get()).min()
    }

    /// When a session that is idle from now on must end, and why.
    pub fn idle_limit(&self) -> Option<(Instant, Error)> {
        let settings = self.settings.hot.borrow();
        let idle = if self.status() == TransactionStatus::Idle {
            after(settings.idle_timeout.filter(|_| !self.in_transaction())).map(|deadline| {
                (deadline, error!(IDLE_SESSION_TIMEOUT, "terminating connection due to idle-session timeout"))
            })
        } else {
            after(settings.idle_in_transaction_timeout).map(|deadline| {
                let message = "terminating connection due to idle-in-transaction timeout";
                (deadline, error!(IDLE_IN_TRANSACTION_SESSION_TIMEOUT, "{message}"))
            })
        };
        match self.timing.transaction_deadline.get() {
            Some(deadline) if idle.as_ref().is_none_or(|(other, _)| deadline < *other) => {
                Some((deadline, to_sql(cohort_storage::Error::TransactionTimeout)))
            }
            _ => idle,
        }
    }

    /// Fails if the running statement has been cancelled or has timed out, or the session must end.
    pub fn check_interrupts(&self) -> Result<()> {
        self.txn.check_interrupts().map_err(to_sql)
    }

    /// The same between statements, when there is nothing to cancel.
    pub fn check_termination(&self) -> Result<()> {
        self.txn.clear_cancel();
        self.check_interrupts()
            .or_else(|error| if super::messages::is_fatal(&error) { Err(error) } else { Ok(()) })
    }
}
