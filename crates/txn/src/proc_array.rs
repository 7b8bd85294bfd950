//! The proc array: one slot per session, for what other sessions need to know of it.
//!
//! Snapshots do not scan it (see `snapshot`), so its size costs a transaction nothing.

use cohort_shmem::atomic::{AtomicU32, AtomicU64};
use cohort_shmem::{Latch, Segment, Wakeups, latches};
use zerocopy::FromZeros;

use crate::group_commit::Member;
use crate::{Error, Result, Signal, Xid};

const MAX_SECRET: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, FromZeros)]
#[repr(transparent)]
pub struct ProcId(pub u32);

impl ProcId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(FromZeros)]
#[repr(C, align(128))]
pub(crate) struct Proc {
    /// The running transaction, if it has written.
    pub xid: AtomicU64,
    /// Bits of [`Signal`].
    pub signals: AtomicU32,
    /// The session's virtual PID, or 0 if the slot is free.
    pid: AtomicU32,
    /// The OID of the session's database, or 0.
    database: AtomicU32,
    pub member: Member,
    /// The cancel key, after its length.
    secret: Latch<(u8, [u8; MAX_SECRET]), latches::SessionDetails>,
}

#[derive(FromZeros)]
#[repr(C)]
struct Header {
    /// How many sessions there have been. Held to take a slot.
    sessions_started: Latch<u64, latches::ProcArray>,
    /// No slot at or above this has ever been used.
    high_water: AtomicU32,
}

pub struct ProcArray {
    header: &'static Header,
    procs: &'static [Proc],
    pub wakeups: &'static Wakeups,
}

impl ProcArray {
    pub(crate) fn new(segment: &mut Segment, wakeups: &'static Wakeups, slots: usize) -> Self {
        Self { header: segment.shared(), procs: segment.shared_slice(slots), wakeups }
    }

    #[inline]
    pub(crate) fn get(&self, id: ProcId) -> &'static Proc {
        &self.procs[id.index()]
    }

    pub fn capacity(&self) -> usize {
        self.procs.len()
    }

    /// Every slot that may be in use.
    pub fn ids(&self) -> impl Iterator<Item = ProcId> + use<> {
        (0..self.header.high_water.load()).map(ProcId)
    }

    /// Takes the first free one of `slots`.
    pub fn register(&self, slots: std::ops::Range<usize>) -> Result<ProcId> {
        let mut started = self.header.sessions_started.exclusive();
        let mut ids = slots.map(|index| ProcId(index as u32));
        let id = ids.find(|&id| self.pid(id) == 0).ok_or(Error::TooManySessions)?;
        // A PID names its slot, and differs from those of the slot's recent users.
        let stride = self.procs.len() as u64;
        let generation = 1 + *started % (i32::MAX as u64 / stride - 1);
        *started += 1;
        let proc = self.get(id);
        proc.signals.store(0);
        proc.secret.exclusive().0 = 0;
        proc.pid.store((generation * stride) as u32 + id.0);
        self.header.high_water.fetch_max(id.0 + 1);
        self.wakeups.adopt(id.index());
        Ok(id)
    }

    pub fn unregister(&self, id: ProcId) {
        self.wakeups.set_waker(id.index(), None);
        self.set_database(id, 0);
        self.get(id).pid.store(0);
    }

    pub fn set_database(&self, id: ProcId, database: u32) {
        self.get(id).database.store(database);
    }

    pub fn database(&self, id: ProcId) -> u32 {
        self.get(id).database.load()
    }

    pub fn pid(&self, id: ProcId) -> i32 {
        self.get(id).pid.load() as i32
    }

    pub fn find(&self, pid: i32) -> Option<ProcId> {
        let id = ProcId(u32::try_from(pid).ok()? % self.procs.len() as u32);
        (pid != 0 && self.pid(id) == pid).then_some(id)
    }

    #[inline]
    pub fn xid(&self, id: ProcId) -> Xid {
        Xid(self.get(id).xid.load())
    }

    pub fn set_secret(&self, id: ProcId, secret: &[u8]) {
        let mut stored = self.get(id).secret.exclusive();
        stored.0 = secret.len().min(MAX_SECRET) as u8;
        stored.1.iter_mut().zip(secret).for_each(|(to, from)| *to = *from);
    }

    /// Takes the same time wherever the first wrong byte is.
    pub fn has_secret(&self, id: ProcId, secret: &[u8]) -> bool {
        let stored = self.get(id).secret.shared();
        let difference =
            stored.1.iter().zip(secret).fold(0, |bits, (a, b)| std::hint::black_box(bits | (a ^ b)));
        !secret.is_empty() && secret.len() == usize::from(stored.0) && difference == 0
    }

    pub fn signal(&self, id: ProcId, signal: Signal) {
        self.get(id).signals.fetch_or(signal as u32);
        self.wake(id);
    }

    #[inline]
    pub fn wake(&self, id: ProcId) {
        self.wakeups.wake(id.index());
    }
}
