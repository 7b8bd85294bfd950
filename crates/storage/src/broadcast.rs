//! Messages from a committing transaction to every backend that listens, for NOTIFY.
//!
//! They are appended to a ring after the commit is published and before its locks are released. So
//! of two commits that anybody could tell apart, the earlier one's come first, although no lock is
//! held across a commit. Backends empty the ring into their own memory as soon as they are rung.

use std::rc::Rc;
use std::time::Duration;

use cohort_shmem::atomic::AtomicU64;
use cohort_shmem::{ByteRing, Latch, Segment, Wait, fiber, latches};
use cohort_txn::Csn;

use crate::{Engine, Role};

const CAPACITY: usize = 4 << 20;
/// A message's length in 4 bytes, and its commit's CSN in 8.
const HEADER: usize = 12;
const NOT_LISTENING: u64 = 0;
const FULL_RING_WAIT: Duration = Duration::from_millis(1);

/// Takes a message and its commit's CSN. It must not wait.
pub type Receiver = Rc<dyn Fn(&[u8], u64)>;

pub(crate) struct Broadcasts {
    ring: ByteRing,
    /// How many bytes have ever been appended. Positions count from 1, since 0 is `NOT_LISTENING`.
    end: &'static Latch<u64, latches::NotifyQueue>,
    /// How far each backend has read.
    cursors: &'static [AtomicU64],
    /// How many bytes each has read but not yet delivered.
    backlogs: &'static [AtomicU64],
}

impl Broadcasts {
    pub fn new(segment: &mut Segment, backends: usize) -> Self {
        Self {
            ring: ByteRing::new(segment, CAPACITY),
            end: segment.shared(),
            cursors: segment.shared_slice(backends),
            backlogs: segment.shared_slice(backends),
        }
    }

    fn listeners(&self) -> impl Iterator<Item = (usize, u64)> {
        self.cursors.iter().map(AtomicU64::load).enumerate().filter(|&(_, cursor)| cursor != NOT_LISTENING)
    }

    /// Appends as many as fit, and returns the rest.
    fn append<'a>(&self, mut messages: &'a [Vec<u8>], csn: Csn) -> &'a [Vec<u8>] {
        let mut end = self.end.exclusive();
        let Some(slowest) = self.listeners().map(|(_, cursor)| cursor).min() else { return &[] };
        while let [message, rest @ ..] = messages
            && *end + 1 + (HEADER + message.len()) as u64 <= slowest + self.ring.capacity()
        {
            for piece in [&(message.len() as u32).to_le_bytes()[..], &csn.0.to_le_bytes(), message] {
                self.ring.write(*end + 1, piece);
                *end += piece.len() as u64;
            }
            messages = rest;
        }
        messages
    }
}

impl Engine {
    pub(crate) fn broadcast(&self, mut messages: &[Vec<u8>], csn: Csn) {
        let broadcasts = &self.cluster.broadcasts;
        while !messages.is_empty() {
            messages = broadcasts.append(messages, csn);
            broadcasts
                .listeners()
                .for_each(|(backend, _)| self.cluster.transactions.procs.wakeups.ring(backend));
            if !messages.is_empty() {
                fiber::wait(Wait::NotifyQueueRoom, Some(cohort_shmem::host::now() + FULL_RING_WAIT));
            }
        }
    }

    /// This backend gets the messages sent from now on, or with `None` no more.
    pub fn set_broadcast_receiver(&self, receiver: Option<Receiver>) {
        let (Role::Backend(backend), broadcasts) = (self.role, &self.cluster.broadcasts) else { return };
        let (end, cursor) = (broadcasts.end.exclusive(), &broadcasts.cursors[backend]);
        if receiver.is_some() {
            cursor.compare_and_set(NOT_LISTENING, *end + 1);
        } else {
            cursor.store(NOT_LISTENING);
        }
        drop(end);
        self.broadcast_receiver.replace(receiver);
    }

    pub fn receive_broadcasts(&self) {
        let (Role::Backend(backend), Some(receiver)) = (self.role, self.broadcast_receiver.borrow().clone())
        else {
            return;
        };
        let Broadcasts { ring, end, cursors, .. } = &self.cluster.broadcasts;
        let (start, end) = (cursors[backend].load(), *end.shared() + 1);
        let mut bytes = vec![0; (end - start) as usize];
        ring.read(start, &mut bytes);
        let mut rest = &bytes[..];
        while let Some((len, after)) = rest.split_first_chunk()
            && let Some((csn, after)) = after.split_first_chunk()
        {
            let message;
            (message, rest) = after.split_at(u32::from_le_bytes(*len) as usize);
            receiver(message, u64::from_le_bytes(*csn));
        }
        cursors[backend].compare_and_set(start, end);
    }

    pub fn set_broadcast_backlog(&self, bytes: usize) {
        if let Role::Backend(backend) = self.role {
            self.cluster.broadcasts.backlogs[backend].store(bytes as u64);
        }
    }

    /// The most that any backend has yet to deliver.
    pub fn broadcast_backlog(&self) -> usize {
        let broadcasts = &self.cluster.broadcasts;
        let end = broadcasts.end.shared();
        broadcasts
            .listeners()
            .map(|(backend, cursor)| *end + 1 - cursor + broadcasts.backlogs[backend].load())
            .max()
            .unwrap_or(0) as usize
    }
}
