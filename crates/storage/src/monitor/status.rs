//! What each session shows of itself: who it is, what it runs, and what it waits for.
//!
//! Only the session writes its status, and it never waits for a reader. What changes with each
//! statement has a version, which is odd during a change:
//!
//! ```text
//! session:  version = 7   then   the text and the times   then   version = 8
//! reader:   version is 6  then   copies them              then   version is 8, so it starts over
//! ```

use std::net::SocketAddr;
use std::sync::atomic::{Ordering, fence};

use cohort_shmem::atomic::Counter;
use cohort_shmem::{Latch, Segment, Wait, latches, show_waits_in, yield_until};
use cohort_txn::ProcId;
use zerocopy::FromZeros;

/// Long enough for a name, and for an IPv6 address with its scope and port.
const LABEL_BYTES: usize = 63;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SessionKind {
    Client = 1,
    WalWriter,
    Checkpointer,
    VacuumLauncher,
    VacuumWorker,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SessionState {
    Active = 1,
    Idle,
    InTransaction,
    InFailedTransaction,
}

impl SessionKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Client => "client backend",
            Self::WalWriter => "walwriter",
            Self::Checkpointer => "checkpointer",
            Self::VacuumLauncher => "autovacuum launcher",
            Self::VacuumWorker => "autovacuum worker",
        }
    }
}

impl SessionState {
    pub const ALL: [Self; 4] = [Self::Active, Self::Idle, Self::InTransaction, Self::InFailedTransaction];

    pub fn name(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Idle => "idle",
            Self::InTransaction => "idle in transaction",
            Self::InFailedTransaction => "idle in transaction (aborted)",
        }
    }
}

/// Text that is cut to fit.
#[derive(FromZeros)]
#[repr(C)]
struct Label(u8, [u8; LABEL_BYTES]);

impl Label {
    fn set(&mut self, text: &str) {
        let length = text.floor_char_boundary(LABEL_BYTES);
        self.0 = length as u8;
        self.1[..length].copy_from_slice(&text.as_bytes()[..length]);
    }

    fn get(&self) -> String {
        String::from_utf8_lossy(&self.1[..self.0.into()]).into_owned()
    }
}

#[derive(FromZeros)]
#[repr(C)]
struct Details {
    application: Label,
    address: Label,
    tls_version: Label,
    tls_cipher: Label,
    tls_bits: u32,
    started: i64,
}

/// The first cache line has all that a statement writes.
#[derive(FromZeros)]
#[repr(C, align(64))]
struct Slot {
    version: Counter,
    state: Counter,
    state_change: Counter,
    query_start: Counter,
    query_length: Counter,
    transaction_start: Counter,
    wait: Counter,
    /// The wait that shows when `wait` has none.
    background_wait: Counter,
    /// 0 while there is nothing to show.
    kind: Counter,
    role: Counter,
    details: Latch<Details, latches::SessionDetails>,
}

pub(crate) struct Statuses {
    slots: &'static [Slot],
    queries: &'static [Counter],
    query_size: usize,
}

impl Statuses {
    pub fn space(sessions: usize, query_size: usize) -> usize {
        sessions * (size_of::<Slot>() + query_size + 8)
    }

    pub fn new(segment: &mut Segment, sessions: usize, query_size: usize) -> Self {
        let queries = segment.shared_slice(sessions * query_size.div_ceil(8));
        Self { slots: segment.shared_slice(sessions), queries, query_size }
    }

    pub fn of(&self, proc: ProcId) -> Status {
        let words = self.query_size.div_ceil(8);
        let query = &self.queries[proc.index() * words..][..words];
        Status { slot: &self.slots[proc.index()], query, longest_query: self.query_size - 1 }
    }
}

/// A session's own handle on its status. Times count microseconds from 2000, as `timestamptz` does.
#[derive(Clone, Copy)]
pub struct Status {
    slot: &'static Slot,
    query: &'static [Counter],
    longest_query: usize,
}

/// What a reader has found.
#[derive(Clone, Debug)]
pub struct Shown {
    pub kind: SessionKind,
    /// The role that logged in, or 0.
    pub role: u32,
    pub application: String,
    pub address: Option<SocketAddr>,
    /// The version, the cipher and its bits.
    pub tls: Option<(String, String, u32)>,
    pub started: i64,
    pub transaction_start: Option<i64>,
    pub query_start: Option<i64>,
    pub state_change: Option<i64>,
    pub state: Option<SessionState>,
    pub wait: Option<Wait>,
    /// It may be cut short, and may hold a password.
    pub query: String,
}

impl Status {
    /// Makes the session appear.
    pub fn start(&self, kind: SessionKind, address: Option<SocketAddr>, tls: Option<(&str, &str, u32)>) {
        let (version, cipher, bits) = tls.unwrap_or_default();
        let mut details = self.slot.details.exclusive();
        details.application.set("");
        details.address.set(&address.map(|address| address.to_string()).unwrap_or_default());
        details.tls_version.set(version);
        details.tls_cipher.set(cipher);
        (details.tls_bits, details.started) = (bits, super::now());
        self.slot.kind.set(kind as u64);
    }

    /// Leaves nothing for the slot's next session to show.
    pub(crate) fn end(&self) {
        let slot = self.slot;
        slot.kind.set(0);
        self.change(|| {
            let times = [&slot.state_change, &slot.query_start, &slot.transaction_start];
            let others = [&slot.role, &slot.state, &slot.query_length, &slot.wait, &slot.background_wait];
            times.into_iter().chain(others).for_each(|word| word.set(0));
        });
    }

    /// Whoever counts a role's sessions afterwards, this one included, misses none that did the same.
    pub fn set_role(&self, role: u32) {
        self.slot.role.set(role.into());
        fence(Ordering::SeqCst);
    }

    pub(super) fn role(&self) -> u32 {
        self.slot.role.get() as u32
    }

    pub fn set_application(&self, name: &str) {
        self.slot.details.exclusive().application.set(name);
    }

    #[inline]
    fn change(&self, write: impl FnOnce()) {
        self.slot.version.add(1);
        fence(Ordering::Release);
        write();
        fence(Ordering::Release);
        self.slot.version.add(1);
    }

    /// Says that a statement has been running since `start`. Without a `query`, it is the last one.
    #[inline]
    pub fn set_active(&self, query: Option<&str>, start: i64) {
        let slot = self.slot;
        self.change(|| {
            slot.state.set(SessionState::Active as u64);
            slot.state_change.set(start as u64);
            slot.query_start.set(start as u64);
            let Some(query) = query else { return };
            let bytes = &query.as_bytes()[..query.floor_char_boundary(self.longest_query)];
            let (words, rest) = bytes.as_chunks();
            words.iter().zip(self.query).for_each(|(word, to)| to.set(u64::from_le_bytes(*word)));
            self.query[words.len()].set(rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)));
            slot.query_length.set(bytes.len() as u64);
        });
    }

    #[inline]
    pub fn set_state(&self, state: SessionState, since: i64) {
        self.change(|| {
            self.slot.state.set(state as u64);
            self.slot.state_change.set(since as u64);
        });
    }

    #[inline]
    pub fn set_transaction_start(&self, start: Option<i64>) {
        self.slot.transaction_start.set(start.unwrap_or(0) as u64);
    }

    /// For what a session waits for while it has no fiber.
    #[inline]
    pub fn set_background_wait(&self, wait: Option<Wait>) {
        self.slot.background_wait.set(Wait::encode(wait));
    }

    /// Shows the waits of `work` as this session's.
    #[inline]
    pub fn attend<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = show_waits_in(Some(&self.slot.wait));
        let result = work();
        show_waits_in(before);
        result
    }

    /// Shows all of this thread's waits from now on.
    pub(super) fn attend_always(&self) {
        show_waits_in(Some(&self.slot.wait));
    }

    pub(super) fn kind(&self) -> Option<SessionKind> {
        use SessionKind::{Checkpointer, Client, VacuumLauncher, VacuumWorker, WalWriter};
        let kind = self.slot.kind.get();
        [Client, WalWriter, Checkpointer, VacuumLauncher, VacuumWorker]
            .into_iter()
            .find(|&it| it as u64 == kind)
    }

    #[inline]
    pub fn is_in_transaction(&self) -> bool {
        self.slot.transaction_start.get() != 0
    }

    pub(super) fn read(&self) -> Option<Shown> {
        let (slot, kind) = (self.slot, self.kind()?);
        let (mut words, mut query) = ([0; 4], Vec::new());
        yield_until(Wait::SessionStatus, || {
            let version = slot.version.get();
            fence(Ordering::Acquire);
            words =
                [&slot.state, &slot.state_change, &slot.query_start, &slot.query_length].map(Counter::get);
            query.clear();
            query.extend(self.query.iter().flat_map(|word| word.get().to_le_bytes()).take(words[3] as usize));
            fence(Ordering::Acquire);
            version % 2 == 0 && slot.version.get() == version
        });
        let [state, state_change, query_start, _] = words;
        let time = |word: u64| Some(word as i64).filter(|&time| time != 0);
        let wait = match [&slot.wait, &slot.background_wait].map(|word| Wait::decode(word.get())) {
            // Output may be held back for a flush before the client gets a chance to take it.
            [Some(Wait::ClientWrite), Some(Wait::WalFlush)] => Some(Wait::WalFlush),
            [wait, background] => wait.or(background),
        };
        let state = SessionState::ALL.into_iter().find(|&it| it as u64 == state);
        let details = slot.details.shared();
        let tls = (details.tls_version.get(), details.tls_cipher.get(), details.tls_bits);
        Some(Shown {
            kind,
            role: self.role(),
            application: details.application.get(),
            address: details.address.get().parse().ok(),
            tls: Some(tls).filter(|tls| !tls.0.is_empty()),
            started: details.started,
            transaction_start: time(slot.transaction_start.get()),
            query_start: time(query_start),
            state_change: time(state_change),
            // For its client, a statement is not over until the reply can leave.
            state: if wait == Some(Wait::WalFlush) { Some(SessionState::Active) } else { state },
            wait,
            query: String::from_utf8_lossy(&query).into_owned(),
        })
    }
}
