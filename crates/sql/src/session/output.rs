//! The replies that a session has yet to send, and when it may send them.
//!
//! A statement can see a commit that is not yet on disk, because row locks are released before the
//! flush. Its client must not learn what a crash could take back, so output waits for
//! [`Txn::poll_reply`](cohort_storage::Txn::poll_reply). The exception is output that says no more
//! than `UPDATE 1` inside a transaction block, which promises nothing until COMMIT.

use std::cell::{Cell, RefCell, RefMut};
use std::io;
use std::task::{Context, Poll};

use cohort_storage::Wait;
use cohort_types::{Type, Value, binary, text};
use cohort_wire::backend::{self as wire, Severity, Signal, TransactionStatus};
use cohort_wire::{Error, Format, Formats, Result, pace};

use super::Session;

/// A running statement sends its output whenever this much has built up.
const SEND_BYTES: usize = 64 << 10;

/// An idle session keeps no larger buffer.
const IDLE_BYTES: usize = 4 << 10;

#[derive(Default)]
pub struct Output {
    buffer: RefCell<Vec<u8>>,
    /// How much of the buffer the socket has taken.
    sent: Cell<usize>,
    /// The buffer holds something that must wait for the flush.
    revealing: Cell<bool>,
    /// The buffer holds something that the client may be waiting for.
    due: Cell<bool>,
}

/// What a finished statement reports: `INSERT 0 3` is the tag `INSERT 0` and a count.
#[derive(Clone, Copy, Debug)]
pub struct Completion {
    pub tag: &'static str,
    pub count: Option<u64>,
}

impl From<&'static str> for Completion {
    fn from(tag: &'static str) -> Self {
        Self { tag, count: None }
    }
}

impl Session {
    #[inline]
    pub(super) fn out(&self) -> RefMut<'_, Vec<u8>> {
        self.out_revealing(true)
    }

    #[inline]
    fn out_revealing(&self, revealing: bool) -> RefMut<'_, Vec<u8>> {
        self.output.revealing.update(|earlier| earlier || revealing);
        self.output.buffer.borrow_mut()
    }

    #[inline]
    pub(super) fn signal(&self, signal: Signal) {
        let bare = matches!(signal, Signal::ParseComplete | Signal::BindComplete | Signal::NoData);
        wire::signal(&mut self.out_revealing(!bare), signal);
    }

    /// Ends the reply to a statement. An empty one has no completion.
    pub(super) fn complete(&self, completion: Option<Completion>) {
        let Some(Completion { tag, count }) = completion else { return self.signal(Signal::EmptyQuery) };
        let provisional =
            self.status() == TransactionStatus::InBlock && matches!(tag, "INSERT 0" | "UPDATE" | "DELETE");
        wire::command_complete(&mut self.out_revealing(!provisional), tag, count);
    }

    pub(super) fn ready_for_query(&self) {
        self.flush_notifications();
        self.settings.report_changes(|name, value| {
            self.show_setting(name, value);
            wire::parameter_status(&mut self.out(), name, value);
        });
        let status = self.status();
        self.show_idle(status);
        wire::ready_for_query(&mut self.out_revealing(status != TransactionStatus::InBlock), status);
        self.mark_output_due();
    }

    #[inline]
    pub(super) fn write_row(&self, types: &[Type], formats: &Formats, row: &[Value]) -> Result<()> {
        wire::data_row(&mut self.out(), types.len(), |out, column| {
            let (ty, value) = (types[column], &row[column]);
            pace::step(out.len())?;
            match formats.get(column) {
                _ if value.is_null() => return Ok(false),
                Format::Text => text::write(out, ty, value, self)?,
                Format::Binary => binary::send(out, ty, value, self)?,
            }
            Ok(true)
        })?;
        self.send_if_full()
    }

    #[inline]
    pub(super) fn send_if_full(&self) -> Result<()> {
        if self.output_is_full() { self.client.send(self) } else { Ok(()) }
    }

    pub(super) fn write_diagnostic(&self, severity: Severity, diagnostic: &Error, sql: &str) {
        if self.settings.admits(severity) {
            wire::diagnostic(&mut self.out(), severity, diagnostic, sql);
            self.mark_output_due();
        }
    }

    #[expect(clippy::needless_pass_by_value, reason = "callers make a diagnostic just for this")]
    fn inform(&self, severity: Severity, diagnostic: Error) {
        self.write_diagnostic(severity, &diagnostic, "");
    }

    pub(crate) fn info(&self, diagnostic: Error) {
        self.inform(Severity::Info, diagnostic);
    }

    pub(crate) fn notice(&self, diagnostic: Error) {
        self.inform(Severity::Notice, diagnostic);
    }

    pub(crate) fn warning(&self, diagnostic: Error) {
        self.inform(Severity::Warning, diagnostic);
    }

    /// Tells the client why the session ends.
    pub fn fatal(&self, error: &Error) {
        self.write_diagnostic(Severity::Fatal, self.notifications.overflow().as_ref().unwrap_or(error), "");
    }

    pub(super) fn mark_output_due(&self) {
        self.output.due.set(true);
    }

    /// Whether there is output that should not wait for a suspended statement to finish.
    pub fn output_is_due(&self) -> bool {
        self.output.due.get() && self.output.buffer.try_borrow_mut().is_ok()
    }

    #[inline]
    pub fn output_is_full(&self) -> bool {
        self.output.buffer.borrow().len() >= SEND_BYTES
    }

    /// Passes the output to `write`, once it may be sent, until none is left.
    pub fn poll_send(
        &self,
        cx: &mut Context<'_>,
        mut write: impl FnMut(&mut Context<'_>, &[u8]) -> Poll<io::Result<usize>>,
    ) -> Poll<io::Result<()>> {
        let Output { buffer, sent, revealing, due } = &self.output;
        if revealing.get() {
            if self.txn.poll_reply(cx.waker()).is_pending() {
                self.show_output_wait(Some(Wait::WalFlush));
                return Poll::Pending;
            }
            revealing.set(false);
        }
        let mut buffer = buffer.borrow_mut();
        while sent.get() < buffer.len() {
            let Poll::Ready(written) = write(cx, &buffer[sent.get()..])? else {
                self.show_output_wait(Some(Wait::ClientWrite));
                return Poll::Pending;
            };
            sent.set(sent.get() + written);
        }
        buffer.clear();
        sent.set(0);
        due.set(false);
        self.show_output_wait(None);
        Poll::Ready(Ok(()))
    }

    /// Gives back the memory of a large reply.
    pub fn shrink_output(&self) {
        self.output.buffer.borrow_mut().shrink_to(IDLE_BYTES);
    }
}
