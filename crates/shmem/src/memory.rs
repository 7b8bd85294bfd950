//! How much private memory each session holds, and whether it may have more.
//!
//! A backend runs one session at a time. So whatever its heap grows or shrinks by during a session's
//! turn is that session's doing, and no data structure has to keep accounts of its own.
//!
//! ```text
//! heap, MB   10 ──A's turn──▶ 40 ──B's turn──▶ 42 ──A's turn──▶ 17
//! A holds                     30                                 5
//! B holds                                       2
//! ```
//!
//! A cached plan that A made and B evicts stays on A's account. That error cannot build up, because
//! an account is kept between zero and the size of the whole heap.
//!
//! An allocation never fails. Growth rings the [`alarm`], and the session calls [`check`] at the next
//! place where it can stop. Code that is about to allocate a lot at once calls it first.

use std::cell::{Cell, OnceCell};
use std::io;

use crate::atomic::AtomicU64;
use crate::{Segment, alarm, malloc};

/// The alarm rings each time that the heap has grown by this much.
const STEP: isize = 256 << 10;
/// A session may hold this much although the server as a whole is past its limit.
const GUARANTEED: isize = 1 << 20;
/// A message may use this much although its session is past its limit, so that it can clean up.
const MESSAGE_ALLOWANCE: isize = 64 << 10;
/// Free pages go back to the system once the heap is this far below its peak.
const RELEASE_AFTER: isize = 32 << 20;

/// In bytes.
#[derive(Clone, Copy)]
pub struct Limits {
    pub session: usize,
    /// For the heaps of all backends together.
    pub server: usize,
}

/// The limit that a session has run into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exhausted {
    Session(usize),
    Server(usize),
}

/// The size of each backend's heap, in memory that all of them share.
#[derive(Clone, Copy)]
pub struct Ledger(&'static [AtomicU64]);

struct Backend {
    limits: Limits,
    ledger: Ledger,
    index: usize,
}

/// What a session holds, between its turns.
#[derive(Default)]
pub struct Account {
    held: isize,
    held_before_message: isize,
}

thread_local! {
    static BACKEND: OnceCell<Backend> = const { OnceCell::new() };
    /// The part of the heap that is not the running session's.
    static OTHERS: Cell<isize> = const { Cell::new(0) };
    static HELD_BEFORE_MESSAGE: Cell<isize> = const { Cell::new(0) };
    /// What the ledger says of this backend, and the most that it has said since pages were released.
    static PUBLISHED: Cell<isize> = const { Cell::new(0) };
    static PEAK: Cell<isize> = const { Cell::new(0) };
}

impl Ledger {
    /// To be called before the backends are forked.
    pub fn new(backends: usize) -> io::Result<Self> {
        Ok(Self(Segment::new(backends * size_of::<AtomicU64>())?.shared_slice(backends)))
    }

    /// Puts the limits in force in this process, and starts its alarm.
    pub fn join(self, index: usize, limits: Limits) -> io::Result<()> {
        BACKEND.with(|backend| backend.get_or_init(|| Backend { limits, ledger: self, index }).publish());
        malloc::tune();
        alarm::start_timer()
    }
}

impl Backend {
    fn publish(&self) {
        let in_use = alarm::in_use();
        self.ledger.0[self.index].store(in_use.max(0) as u64);
        PUBLISHED.set(in_use);
        PEAK.set(PEAK.get().max(in_use));
    }

    fn check(&self, more: usize) -> Result<(), Exhausted> {
        let Limits { session, server } = self.limits;
        let wanted = held() + more as isize;
        let total = || self.ledger.0.iter().map(|heap| heap.load() as usize).sum::<usize>();
        if wanted > session as isize {
            Err(Exhausted::Session(session))
        } else if wanted > GUARANTEED && total() + more > server {
            Err(Exhausted::Server(server))
        } else {
            Ok(())
        }
    }
}

impl Account {
    /// Runs one turn of the account's session.
    #[inline]
    pub fn charge<T>(&mut self, turn: impl FnOnce() -> T) -> T {
        let before = alarm::in_use();
        OTHERS.set(before - self.held.min(before));
        HELD_BEFORE_MESSAGE.set(self.held_before_message);
        alarm::ring_above(before + STEP);
        let result = turn();
        *self = Self { held: held().max(0), held_before_message: HELD_BEFORE_MESSAGE.get() };
        if is_ledger_stale() {
            settle();
        }
        result
    }
}

#[inline]
fn is_ledger_stale() -> bool {
    (alarm::in_use() - PUBLISHED.get()).abs() > STEP
}

#[cold]
fn settle() {
    BACKEND.with(|backend| backend.get().map(Backend::publish));
    let in_use = alarm::in_use();
    if PEAK.get() - in_use > RELEASE_AFTER.max(in_use / 4) {
        PEAK.set(in_use);
        malloc::release_free_pages();
    }
}

/// The bytes that the running session holds.
#[inline]
fn held() -> isize {
    alarm::in_use() - OTHERS.get()
}

/// Starts a message's allowance. It fails for a session that allowances have taken far past its limit.
#[inline]
pub fn start_message() -> Result<(), Exhausted> {
    let held = held();
    HELD_BEFORE_MESSAGE.set(held);
    match session_limit() {
        limit if held > GUARANTEED && held as usize / 3 > limit / 2 => Err(Exhausted::Session(limit)),
        _ => Ok(()),
    }
}

#[inline]
pub fn session_limit() -> usize {
    BACKEND.with(|backend| backend.get().map_or(usize::MAX, |backend| backend.limits.session))
}

/// Whether the running session may go on, and allocate `more` bytes.
pub fn check(more: usize) -> Result<(), Exhausted> {
    let within_allowance = held() + more as isize - HELD_BEFORE_MESSAGE.get() <= MESSAGE_ALLOWANCE;
    check_lasting(more).or_else(|exhausted| if within_allowance { Ok(()) } else { Err(exhausted) })
}

/// The same for memory that will outlast the message, to which its allowance does not apply.
pub fn check_lasting(more: usize) -> Result<(), Exhausted> {
    BACKEND.with(|backend| {
        let Some(backend) = backend.get() else { return Ok(()) };
        if is_ledger_stale() {
            backend.publish();
        }
        backend.check(more)
    })
}

/// Silences the alarm, and checks. A session that is past a limit hears the alarm again at once.
pub fn answer_alarm() -> Result<(), Exhausted> {
    check(0)?;
    alarm::ring_above(alarm::in_use() + STEP);
    Ok(())
}

impl std::fmt::Display for Exhausted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (who, bytes, setting) = match self {
            Self::Session(bytes) => ("A session", bytes, "max_session_memory"),
            Self::Server(bytes) => ("All sessions together", bytes, "max_total_session_memory"),
        };
        write!(f, "{who} can hold at most {} MB, which is set by \"{setting}\".", bytes >> 20)
    }
}
