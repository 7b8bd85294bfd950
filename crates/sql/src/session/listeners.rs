//! Carries notifications from a commit to the sessions of this backend that listen for them.
//!
//! ```text
//! commit ─► broadcast ─► each backend: channel ─┬─► inbox of session 7 ─► its client
//!                                               └─► inbox of session 9    (in a block: it waits)
//! ```
//!
//! A backend holds one copy of a notification, however many inboxes it is in. A sender never waits
//! for a listener. Instead a listener that falls [`MAX_BACKLOG_BYTES`] behind loses its connection,
//! which tells it that it has missed something.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::task::Waker;

use cohort_storage::{Engine, Signal};
use foldhash::HashMap;

/// How much may wait in one inbox.
pub const MAX_BACKLOG_BYTES: usize = 256 << 20;

/// What the engine takes in one broadcast.
const MESSAGE_BYTES: usize = 16 << 10;

/// A channel, a zero byte and a payload. Neither can hold a zero byte itself.
#[derive(PartialEq, Eq, Hash)]
pub struct Text(Box<str>);

impl Text {
    pub fn new(channel: &str, payload: &str) -> Self {
        Self([channel, "\0", payload].concat().into())
    }

    pub fn channel_and_payload(&self) -> (&str, &str) {
        self.0.split_once('\0').unwrap_or_default()
    }

    /// The memory that it takes, with the structures that hold it.
    pub fn weight(&self) -> usize {
        self.0.len() + 64
    }
}

/// Makes broadcasts of a transaction's notifications. Each holds the database's OID, the sender's
/// PID, and then as many texts as fit, each followed by a zero byte.
pub fn pack<'a>(database: u32, sender: i32, texts: impl Iterator<Item = &'a Text>) -> Vec<Vec<u8>> {
    let mut messages: Vec<Vec<u8>> = Vec::new();
    for Text(text) in texts {
        let mut message = (messages.pop_if(|last| last.len() + text.len() < MESSAGE_BYTES))
            .unwrap_or_else(|| [database.to_le_bytes(), sender.to_le_bytes()].concat());
        message.extend_from_slice(text.as_bytes());
        message.push(0);
        messages.push(message);
    }
    messages
}

fn unpack(message: &[u8]) -> Option<(u32, i32, impl Iterator<Item = (&str, &str)>)> {
    let (database, rest) = message.split_first_chunk()?;
    let (sender, rest) = rest.split_first_chunk()?;
    let mut parts = str::from_utf8(rest).ok()?.split_terminator('\0');
    let texts = std::iter::from_fn(move || parts.next().zip(parts.next()));
    Some((u32::from_le_bytes(*database), i32::from_le_bytes(*sender), texts))
}

pub struct Notification {
    pub sender: i32,
    /// The commit that sent it.
    pub csn: u64,
    pub text: Text,
    listeners: Rc<Listeners>,
}

impl Drop for Notification {
    fn drop(&mut self) {
        self.listeners.change_backlog(|bytes| bytes - self.text.weight());
    }
}

/// The notifications that one session has yet to pass to its client.
#[derive(Default)]
pub struct Inbox {
    queue: RefCell<VecDeque<Rc<Notification>>>,
    bytes: Cell<usize>,
    pub overflowed: Cell<bool>,
    /// Set while the session is idle.
    pub waker: Cell<Option<Waker>>,
}

impl Inbox {
    pub fn pop(&self) -> Option<Rc<Notification>> {
        const KEPT_SLOTS: usize = 64;
        let mut queue = self.queue.borrow_mut();
        let Some(first) = queue.pop_front() else {
            queue.shrink_to(KEPT_SLOTS);
            return None;
        };
        self.bytes.update(|bytes| bytes - first.text.weight());
        Some(first)
    }
}

/// The inboxes on each channel of one database, by PID.
type Channels = HashMap<Box<str>, HashMap<i32, Rc<Inbox>>>;

pub struct Listeners {
    engine: &'static Engine,
    /// No map in it is empty.
    databases: RefCell<HashMap<u32, Channels>>,
    /// The weight of the notifications that are in some inbox.
    backlog: Cell<usize>,
}

impl Listeners {
    pub fn new(engine: &'static Engine) -> Rc<Self> {
        Rc::new(Self { engine, databases: RefCell::default(), backlog: Cell::new(0) })
    }

    pub fn subscribe(self: &Rc<Self>, database: u32, channel: &str, pid: i32, inbox: &Rc<Inbox>) {
        if self.databases.borrow().is_empty() {
            let this = Rc::clone(self);
            self.engine.set_broadcast_receiver(Some(Rc::new(move |message, csn| this.receive(message, csn))));
        }
        let mut databases = self.databases.borrow_mut();
        databases
            .entry(database)
            .or_default()
            .entry(channel.into())
            .or_default()
            .insert(pid, Rc::clone(inbox));
    }

    pub fn unsubscribe(&self, database: u32, channel: &str, pid: i32) {
        let mut databases = self.databases.borrow_mut();
        let Some(channels) = databases.get_mut(&database) else { return };
        let Some(inboxes) = channels.get_mut(channel) else { return };
        inboxes.remove(&pid);
        if inboxes.is_empty() {
            channels.remove(channel);
        }
        if channels.is_empty() {
            databases.remove(&database);
        }
        if databases.is_empty() {
            drop(databases);
            self.engine.set_broadcast_receiver(None);
        }
    }

    fn receive(self: &Rc<Self>, message: &[u8], csn: u64) {
        let Some((database, sender, texts)) = unpack(message) else { return };
        let databases = self.databases.borrow();
        let Some(channels) = databases.get(&database) else { return };
        for (channel, payload) in texts {
            let Some(inboxes) = channels.get(channel) else { continue };
            let text = Text::new(channel, payload);
            self.change_backlog(|bytes| bytes + text.weight());
            let notification = Rc::new(Notification { sender, csn, text, listeners: Rc::clone(self) });
            for (&pid, inbox) in inboxes.iter().filter(|(_, inbox)| !inbox.overflowed.get()) {
                self.deliver(pid, inbox, &notification);
            }
        }
    }

    fn deliver(&self, pid: i32, inbox: &Inbox, notification: &Rc<Notification>) {
        inbox.queue.borrow_mut().push_back(Rc::clone(notification));
        inbox.bytes.update(|bytes| bytes + notification.text.weight());
        if inbox.bytes.get() > MAX_BACKLOG_BYTES {
            inbox.queue.take();
            inbox.overflowed.set(true);
            self.engine.signal(pid, None, Signal::Terminate);
        } else if let Some(waker) = inbox.waker.take() {
            waker.wake();
        }
    }

    fn change_backlog(&self, change: impl FnOnce(usize) -> usize) {
        self.backlog.update(change);
        self.engine.set_broadcast_backlog(self.backlog.get());
    }
}
