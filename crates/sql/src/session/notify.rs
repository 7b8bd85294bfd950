//! LISTEN, UNLISTEN and NOTIFY.
//!
//! All three only note what is wanted, and the commit carries it out:
//!
//! ```text
//! join the new channels ─► commit and broadcast ─► leave the channels that were given up
//! ```
//!
//! Joining comes first, so a session hears its own transaction and every commit after it. If the
//! commit fails, it leaves the new channels instead.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::task::Waker;

use cohort_syntax::MAX_IDENTIFIER_BYTES;
use cohort_wire::backend as wire;
use cohort_wire::{Error, Result, error};
use indexmap::IndexSet;

use super::Session;
use super::listeners::{Inbox, MAX_BACKLOG_BYTES, Text, pack};
use crate::engine_error::OrSql;

const MAX_PAYLOAD_BYTES: usize = 7999;

/// What one transaction may ask for. It is less than an inbox holds, so it cannot overflow an empty one.
const MAX_PENDING_BYTES: usize = MAX_BACKLOG_BYTES / 2;

type Channels = IndexSet<Box<str>>;

#[derive(Default)]
pub struct Notifications {
    channels: RefCell<Channels>,
    inbox: Rc<Inbox>,
    changes: RefCell<Vec<Change>>,
    /// In order, and without duplicates.
    outgoing: RefCell<IndexSet<Text>>,
    /// The weight of `changes` and `outgoing`.
    pending_bytes: Cell<usize>,
}

enum Change {
    Listen(Box<str>),
    Unlisten(Box<str>),
    UnlistenAll,
}

/// How much a transaction had asked for at some point. The default is its start.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    changes: usize,
    outgoing: usize,
    pending_bytes: usize,
}

impl Notifications {
    #[inline]
    pub fn are_pending(&self) -> bool {
        self.pending_bytes.get() > 0
    }

    pub fn mark(&self) -> Mark {
        let (changes, outgoing) = (self.changes.borrow().len(), self.outgoing.borrow().len());
        Mark { changes, outgoing, pending_bytes: self.pending_bytes.get() }
    }

    #[inline]
    pub fn roll_back(&self, mark: Mark) {
        if self.pending_bytes.replace(mark.pending_bytes) != mark.pending_bytes {
            self.changes.borrow_mut().truncate(mark.changes);
            self.outgoing.borrow_mut().truncate(mark.outgoing);
            if !self.are_pending() {
                drop((self.changes.take(), self.outgoing.take()));
            }
        }
    }

    fn reserve(&self, bytes: usize) -> Result<()> {
        let total = self.pending_bytes.get() + bytes;
        if total > MAX_PENDING_BYTES {
            return Err(error!(PROGRAM_LIMIT_EXCEEDED, "too many notifications in the NOTIFY queue")
                .with_detail(format!("A transaction can send at most {} MB.", MAX_PENDING_BYTES >> 20)));
        }
        self.pending_bytes.set(total);
        Ok(())
    }

    fn change(&self, change: Change) -> Result<()> {
        self.reserve(size_of::<Change>() + MAX_IDENTIFIER_BYTES)?;
        self.changes.borrow_mut().push(change);
        Ok(())
    }

    /// The reason why the session was told to end, if that is its backlog.
    pub fn overflow(&self) -> Option<Error> {
        self.inbox.overflowed.get().then(|| {
            error!(PROGRAM_LIMIT_EXCEEDED, "terminating connection because of too many unread notifications")
                .with_detail(format!("At most {} MB can wait for one session.", MAX_BACKLOG_BYTES >> 20))
        })
    }
}

impl Session {
    pub(super) fn listen(&self, channel: &str) -> Result<()> {
        self.notifications.change(Change::Listen(channel.into()))
    }

    /// Gives up one channel, or all.
    pub(super) fn unlisten(&self, channel: Option<&str>) -> Result<()> {
        self.notifications.change(channel.map_or(Change::UnlistenAll, |name| Change::Unlisten(name.into())))
    }

    pub(crate) fn notify(&self, channel: &str, payload: &str) -> Result<()> {
        if channel.is_empty() {
            return Err(error!(INVALID_PARAMETER_VALUE, "channel name cannot be empty"));
        } else if channel.len() > MAX_IDENTIFIER_BYTES {
            return Err(error!(INVALID_PARAMETER_VALUE, "channel name too long"));
        } else if payload.len() > MAX_PAYLOAD_BYTES {
            return Err(error!(INVALID_PARAMETER_VALUE, "payload string too long"));
        }
        let (text, mut outgoing) = (Text::new(channel, payload), self.notifications.outgoing.borrow_mut());
        if !outgoing.contains(&text) {
            self.notifications.reserve(text.weight())?;
            outgoing.insert(text);
        }
        Ok(())
    }

    pub(crate) fn listening_channels(&self) -> Vec<String> {
        self.notifications.channels.borrow().iter().map(ToString::to_string).collect()
    }

    /// The largest backlog of any backend, as a fraction of what an inbox holds.
    pub(crate) fn notification_queue_usage(&self) -> f64 {
        self.backend.engine.receive_broadcasts();
        (self.backend.engine.broadcast_backlog() as f64 / MAX_BACKLOG_BYTES as f64).min(1.0)
    }

    /// Commits a transaction that has run LISTEN, UNLISTEN or NOTIFY.
    pub(super) fn commit_with_notifications(&self, synchronous: bool) -> Result<()> {
        let Notifications { channels, inbox, changes, outgoing, pending_bytes } = &self.notifications;
        pending_bytes.set(0);
        let (mut wanted, mut unwanted, mut keeps_others) = (Channels::new(), Channels::new(), true);
        // Backwards, since the last word on a channel is the one that counts.
        for change in changes.take().into_iter().rev() {
            match change {
                Change::Listen(name) if !unwanted.contains(&name) => drop(wanted.insert(name)),
                Change::Unlisten(name) if !wanted.contains(&name) => drop(unwanted.insert(name)),
                Change::UnlistenAll => {
                    keeps_others = false;
                    break;
                }
                _ => {}
            }
        }
        if !keeps_others {
            unwanted.extend(channels.borrow().difference(&wanted).cloned());
        }
        let joined: Channels = wanted.difference(&channels.borrow()).rev().cloned().collect();
        if !joined.is_empty() {
            // What has arrived by now is from before the session listened.
            self.backend.engine.receive_broadcasts();
        }
        for name in &joined {
            self.backend.listeners.subscribe(self.database_oid(), name, self.txn.pid(), inbox);
            channels.borrow_mut().insert(name.clone());
        }
        let messages = pack(self.database_oid(), self.txn.pid(), outgoing.take().iter());
        let committed = if messages.is_empty() {
            self.txn.commit(synchronous)
        } else {
            self.txn.commit_and_broadcast(synchronous, &messages)
        };
        self.leave_channels(if committed.is_ok() { &unwanted } else { &joined });
        committed.sql()
    }

    fn leave_channels(&self, names: &Channels) {
        let mut channels = self.notifications.channels.borrow_mut();
        for name in names.iter().filter(|&name| channels.swap_remove(name)) {
            self.backend.listeners.unsubscribe(self.database_oid(), name, self.txn.pid());
        }
        if channels.is_empty() {
            while self.notifications.inbox.pop().is_some() {}
        }
    }

    pub(super) fn stop_listening(&self) {
        let all = self.notifications.channels.borrow().clone();
        self.leave_channels(&all);
    }

    #[inline]
    pub fn is_listening(&self) -> bool {
        !self.notifications.channels.borrow().is_empty()
    }

    #[inline]
    fn takes_notifications(&self) -> bool {
        self.is_listening() && !self.in_transaction()
    }

    /// Writes out every notification so far, if the session is between transactions.
    #[inline]
    pub(super) fn flush_notifications(&self) {
        if self.takes_notifications() {
            self.backend.engine.receive_broadcasts();
            // Whatever makes a send fail is met again as soon as the session is idle.
            while self.write_notifications() && self.send_if_full().is_ok() {}
        }
    }

    /// For an idle session: writes out some notifications and returns true, or has `waker` woken when
    /// there are any.
    #[inline]
    pub fn poll_notifications(&self, waker: &Waker) -> bool {
        self.takes_notifications() && {
            self.notifications.inbox.waker.set(Some(waker.clone()));
            self.write_notifications()
        }
    }

    /// Goes on until the output is full. Returns false if the inbox was empty.
    fn write_notifications(&self) -> bool {
        let mut found = false;
        while let Some(notification) = self.notifications.inbox.pop() {
            found = true;
            let (channel, payload) = notification.text.channel_and_payload();
            if self.notifications.channels.borrow().contains(channel) {
                self.txn.depend_on_commit(notification.csn);
                wire::notification(&mut self.out(), notification.sender, channel, payload);
            }
            if self.output_is_full() {
                break;
            }
        }
        found
    }
}
