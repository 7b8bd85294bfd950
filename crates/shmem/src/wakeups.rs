//! Waking a session, wherever it lives.
//!
//! Each backend has a mailbox with one bit per session, and an eventfd as its doorbell.
//!
//! ```text
//! waker:    set the bit, set `has_mail`   then   read `asleep`, and ring if it is set
//! backend:  set `asleep`                  then   read `has_mail`, and sleep if it is not
//! ```
//!
//! One of the two sees the other's store, so no wake-up is lost, and a busy backend gets its mail
//! without a system call. A session outside any backend, such as vacuum's, sleeps on a futex.

use std::cell::{Cell, RefCell};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::task::Waker;
use std::time::Instant;

use rustix::event::{EventfdFlags, eventfd};
use zerocopy::FromZeros;

use crate::atomic::{AtomicU32, AtomicU64};
use crate::host::{self, Event};
use crate::{Padded, Segment, Wait, WaitList, fiber};

#[derive(FromZeros)]
#[repr(C)]
struct Sleeper {
    /// The session's backend plus one, or 0 if it has none.
    home: AtomicU32,
    woken: AtomicU32,
    wait_list: WaitList,
}

#[derive(FromZeros)]
#[repr(C)]
struct Flags {
    has_mail: AtomicU32,
    asleep: AtomicU32,
}

struct Mailbox {
    flags: &'static Padded<Flags>,
    sessions: &'static [AtomicU64],
    doorbell: BorrowedFd<'static>,
}

thread_local! {
    static DOORBELLS: RefCell<Vec<BorrowedFd<'static>>> = const { RefCell::new(Vec::new()) };
    static THIS_BACKEND: Cell<Option<usize>> = const { Cell::new(None) };
    static WAKERS: RefCell<Vec<Option<Waker>>> = const { RefCell::new(Vec::new()) };
}

/// A doorbell has no state, so the segment that follows a crash uses the same ones.
fn doorbell(backend: usize) -> io::Result<BorrowedFd<'static>> {
    DOORBELLS.with_borrow_mut(|doorbells| {
        while doorbells.len() <= backend {
            let new: &'static _ =
                Box::leak(Box::new(eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?));
            doorbells.push(new.as_fd());
        }
        Ok(doorbells[backend])
    })
}

pub struct Wakeups {
    sleepers: &'static [Sleeper],
    mailboxes: Vec<Mailbox>,
}

impl Wakeups {
    pub fn new(segment: &mut Segment, backends: usize, sessions: usize) -> io::Result<Self> {
        let mailbox = |backend| {
            Ok(Mailbox {
                flags: segment.shared(),
                sessions: segment.shared_slice(sessions.div_ceil(64)),
                doorbell: doorbell(backend)?,
            })
        };
        let mailboxes = (0..backends).map(mailbox).collect::<io::Result<_>>()?;
        Ok(Self { sleepers: segment.shared_slice(sessions), mailboxes })
    }

    pub fn backends(&self) -> usize {
        self.mailboxes.len()
    }

    /// Makes this process the given backend. Its event loop must watch the returned doorbell.
    pub fn become_backend(&self, backend: usize) -> BorrowedFd<'_> {
        THIS_BACKEND.set(Some(backend));
        WAKERS.with_borrow_mut(|wakers| wakers.resize(self.sleepers.len(), None));
        self.mailboxes[backend].doorbell
    }

    pub fn this_backend() -> Option<usize> {
        THIS_BACKEND.get()
    }

    /// Says that `session` now lives in this process.
    pub fn adopt(&self, session: usize) {
        self.sleepers[session].home.store(THIS_BACKEND.get().map_or(0, |backend| backend as u32 + 1));
    }

    pub fn set_waker(&self, session: usize, waker: Option<Waker>) {
        let _previous =
            WAKERS.with_borrow_mut(|wakers| Some(std::mem::replace(wakers.get_mut(session)?, waker)));
    }

    /// Sleeps until `session`, the caller, is woken or `deadline` passes. It may return early.
    pub fn park(&self, why: Wait, session: usize, deadline: Option<Instant>) {
        if THIS_BACKEND.get().is_some() {
            self.set_waker(session, Some(fiber::waker()));
            fiber::wait(why, deadline);
        } else {
            let sleeper = &self.sleepers[session];
            let timeout = deadline.map(|deadline| deadline.saturating_duration_since(host::now()));
            sleeper.wait_list.wait(why, timeout, || sleeper.woken.swap(0) != 0);
        }
    }

    pub fn wake(&self, session: usize) {
        let sleeper = &self.sleepers[session];
        match (sleeper.home.load() as usize).checked_sub(1) {
            None => {
                sleeper.woken.store(1);
                sleeper.wait_list.notify();
            }
            home if home == THIS_BACKEND.get() => wake_here(session),
            Some(backend) => {
                self.mailboxes[backend].sessions[session / 64].fetch_or(1 << (session % 64));
                self.ring(backend);
            }
        }
    }

    /// Makes `backend` collect its mail soon.
    pub fn ring(&self, backend: usize) {
        let Mailbox { flags, doorbell, .. } = &self.mailboxes[backend];
        flags.has_mail.store(1);
        if flags.asleep.load() != 0 && flags.asleep.swap(0) != 0 {
            if let Some(host) = host::simulation() {
                return host.wake(Event::Doorbell(backend));
            }
            rustix::io::write(doorbell, &1u64.to_ne_bytes()).expect("the doorbell's count cannot overflow");
        }
    }

    /// The event loop says `true`, then collects its mail, then sleeps, then says `false`.
    pub fn set_asleep(&self, backend: usize, asleep: bool) {
        self.mailboxes[backend].flags.asleep.store(asleep.into());
    }

    /// Wakes the sessions that other processes asked for, and tells whether there was any mail.
    #[inline]
    pub fn collect_mail(&self, backend: usize) -> bool {
        let Mailbox { flags, sessions, .. } = &self.mailboxes[backend];
        if flags.has_mail.load() == 0 {
            return false;
        }
        flags.has_mail.store(0);
        for (index, word) in sessions.iter().enumerate().filter(|(_, word)| word.load() != 0) {
            let mut bits = word.swap(0);
            while bits != 0 {
                wake_here(index * 64 + bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
        }
        true
    }
}

pub(crate) fn set_aside<T>(during: impl FnOnce() -> T) -> T {
    let (backend, wakers) = (THIS_BACKEND.take(), WAKERS.take());
    let result = during();
    THIS_BACKEND.set(backend);
    WAKERS.set(wakers);
    result
}

fn wake_here(session: usize) {
    WAKERS.with_borrow(|wakers| wakers[session].iter().for_each(Waker::wake_by_ref));
}
