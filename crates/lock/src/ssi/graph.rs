//! The edges between serializable transactions, and the rules for who must fail.
//!
//! A transaction's *place* is the latest commit that it may have to follow: its own CSN or, if it
//! only reads, its snapshot's. `T_in ─▶ pivot ─▶ T_out` is dangerous only if T_out commits no later
//! than the places of both others.

use cohort_shmem::Segment;
use cohort_shmem::atomic::AtomicU32;
use cohort_txn::{Error, ProcId, Result, Xid};
use zerocopy::FromZeros;

/// How many XIDs back the facts about committed writers reach.
const WRITERS: usize = 1 << 20;
const NEVER: u64 = u64::MAX;

/// A running or prepared serializable transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromZeros)]
#[repr(transparent)]
pub struct SerialId(pub(super) u32);

impl SerialId {
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, PartialEq, Eq, FromZeros)]
#[repr(u8)]
pub(super) enum Kind {
    Unused = 0,
    ReadWrite,
    ReadOnly,
    /// Read-only, and waiting to learn whether its snapshot is safe.
    Deferred,
    /// The same, after learning that it is not.
    Unsafe,
    /// Prepared before a restart. It is taken to have read everything.
    Recovered,
}

#[derive(Clone, Copy, FromZeros)]
#[repr(C)]
pub(super) struct Serial {
    pub kind: Kind,
    pub proc: ProcId,
    pub snapshot: u64,
    /// Orders the starts of transactions.
    number: u64,
    xid: u64,
    /// Once it has passed its last check, the lowest CSN that it can get. Before that, NEVER.
    commits_from: u64,
    /// The lowest `commits_from` among those that it has an edge to.
    earliest_out: u64,
    /// The highest place among the committed transactions that have an edge to it.
    latest_in: u64,
    has_edges_out: bool,
}

impl Serial {
    fn may_write(&self) -> bool {
        matches!(self.kind, Kind::ReadWrite | Kind::Recovered)
    }

    fn place(&self) -> u64 {
        if self.may_write() { NEVER } else { self.snapshot }
    }
}

#[derive(Clone, Copy, FromZeros)]
#[repr(C)]
struct Writer {
    xid: u64,
    /// 0 while it runs as `id`, and NEVER if it aborted.
    csn: u64,
    earliest_out: u64,
    id: SerialId,
}

#[derive(FromZeros)]
#[repr(C)]
struct Header {
    high_water: usize,
    started: u64,
    recovered: usize,
}

pub(super) struct Graph {
    header: &'static mut Header,
    pub serials: &'static mut [Serial],
    /// A row of bits for each writer: the running transactions with an edge to it.
    edges: &'static mut [u64],
    writers: &'static mut [Writer],
    doomed: &'static [AtomicU32],
}

pub(super) fn failure(reason: &'static str) -> Error {
    Error::Serialization { reason }
}

impl Graph {
    pub fn new(segment: &mut Segment, doomed: &'static [AtomicU32]) -> Self {
        let count = doomed.len();
        Self {
            header: segment.exclusive(),
            serials: segment.exclusive_slice(count),
            edges: segment.exclusive_slice(count * count.div_ceil(64)),
            writers: segment.exclusive_slice(WRITERS),
            doomed,
        }
    }

    pub fn running(&self) -> impl Iterator<Item = (SerialId, &Serial)> {
        let all = (0..).map(SerialId).zip(&self.serials[..self.header.high_water]);
        all.filter(|(_, serial)| serial.kind != Kind::Unused)
    }

    pub fn running_writers(&self) -> impl Iterator<Item = (SerialId, &Serial)> {
        self.running().filter(|(_, serial)| serial.may_write())
    }

    pub fn recovered(&self) -> Vec<SerialId> {
        let recovered = self.running().filter(|(_, serial)| serial.kind == Kind::Recovered);
        recovered.take(self.header.recovered).map(|(id, _)| id).collect()
    }

    /// The writers that were running when `id` began, and still are.
    pub fn elders(&self, id: SerialId) -> impl Iterator<Item = &Serial> {
        let number = self.serials[id.index()].number;
        self.running_writers().map(|(_, serial)| serial).filter(move |serial| serial.number < number)
    }

    fn is_doomed(&self, id: SerialId) -> bool {
        self.doomed[id.index()].load() != 0
    }

    fn edge(&self, reader: SerialId, writer: SerialId) -> (usize, u64) {
        (writer.index() * self.serials.len().div_ceil(64) + reader.index() / 64, 1 << (reader.0 % 64))
    }

    /// The running transactions with an edge to `writer`, that have not been doomed.
    fn readers_of(&self, writer: SerialId) -> impl Iterator<Item = (SerialId, &Serial)> {
        let row = &self.edges[self.edge(SerialId(0), writer).0..][..self.header.high_water.div_ceil(64)];
        let words = (0..).step_by(64).zip(row).filter(|(_, word)| **word != 0);
        let ids = words.flat_map(|(base, word)| {
            (0..64).filter(move |bit| word >> bit & 1 != 0).map(move |bit| SerialId(base + bit))
        });
        ids.filter(|&id| !self.is_doomed(id)).map(|id| (id, &self.serials[id.index()]))
    }

    pub fn add(&mut self, kind: Kind, proc: ProcId, snapshot: u64) -> SerialId {
        let index =
            self.serials.iter().position(|serial| serial.kind == Kind::Unused).expect("one for each slot");
        self.header.high_water = self.header.high_water.max(index + 1);
        self.header.started += 1;
        self.header.recovered += usize::from(kind == Kind::Recovered);
        let (number, known) = (self.header.started, if kind == Kind::Recovered { 0 } else { NEVER });
        self.serials[index] = Serial {
            kind,
            proc,
            snapshot,
            number,
            commits_from: known,
            earliest_out: known,
            ..Serial::new_zeroed()
        };
        self.doomed[index].store_release(0);
        SerialId(index as u32)
    }

    pub fn set_xid(&mut self, id: SerialId, xid: Xid) {
        self.serials[id.index()].xid = xid.0;
        let writer = &mut self.writers[xid.0 as usize % WRITERS];
        if writer.xid < xid.0 {
            *writer = Writer { xid: xid.0, csn: 0, earliest_out: NEVER, id };
        }
    }

    /// Whether an edge from `reader` to a transaction that commits from `commits_from` on makes the
    /// reader a pivot.
    fn becomes_pivot(&self, reader: SerialId, commits_from: u64) -> bool {
        let serial = &self.serials[reader.index()];
        commits_from != NEVER
            && serial.may_write()
            && (serial.latest_in >= commits_from
                || self.readers_of(reader).any(|(_, earlier)| earlier.place() >= commits_from))
    }

    /// Adds an edge between running transactions, one of which is `me`.
    pub fn connect(&mut self, reader: SerialId, writer: SerialId, me: SerialId) -> Result<()> {
        let (word, bit) = self.edge(reader, writer);
        if reader == writer || self.edges[word] & bit != 0 || self.is_doomed(reader) || self.is_doomed(writer)
        {
            return Ok(());
        }
        let Serial { earliest_out, commits_from, .. } = self.serials[writer.index()];
        if earliest_out != NEVER && earliest_out <= self.serials[reader.index()].place()
            || self.becomes_pivot(reader, commits_from)
        {
            if writer == me {
                return Err(failure("Canceled on identification as a pivot, during write"));
            } else if commits_from != NEVER {
                return Err(failure("Canceled on conflict out to pivot, during read"));
            }
            self.doomed[writer.index()].store(1);
        }
        self.edges[word] |= bit;
        let reader = &mut self.serials[reader.index()];
        (reader.has_edges_out, reader.earliest_out) = (true, reader.earliest_out.min(commits_from));
        Ok(())
    }

    /// Adds an edge to `me` from a committed transaction with this `place`.
    pub fn connect_committed_reader(&mut self, place: u64, me: SerialId) -> Result<()> {
        let serial = &mut self.serials[me.index()];
        if place > serial.snapshot {
            if serial.earliest_out <= place {
                return Err(failure("Canceled on identification as a pivot, during write"));
            }
            serial.latest_in = serial.latest_in.max(place);
        }
        Ok(())
    }

    /// Adds an edge from `me` to whoever wrote as `xid`, if that was serializable too.
    pub fn connect_to_xid(&mut self, me: SerialId, xid: Xid) -> Result<()> {
        let mut writer = self.writers[xid.0 as usize % WRITERS];
        if writer.xid > xid.0 {
            let running = self.running().find(|(_, serial)| serial.xid == xid.0).map(|(id, _)| id);
            let Some(id) = running else { return Err(failure("Canceled on conflict out to old pivot")) };
            writer = Writer { xid: xid.0, csn: 0, id, ..writer };
        }
        if writer.xid != xid.0 || writer.csn == NEVER {
            return Ok(());
        } else if writer.csn == 0 {
            return self.connect(me, writer.id, me);
        }
        if writer.earliest_out <= writer.csn.min(self.serials[me.index()].place())
            || self.becomes_pivot(me, writer.csn)
        {
            return Err(failure("Canceled on conflict out to pivot, during read"));
        }
        let serial = &mut self.serials[me.index()];
        serial.earliest_out = serial.earliest_out.min(writer.csn);
        Ok(())
    }

    /// The last check. `me` is about to be the first of its neighbours to commit, so each pivot
    /// that leads to it must fail.
    pub fn prepare(&mut self, me: SerialId, commits_from: u64) -> Result<()> {
        if self.is_doomed(me) {
            return Err(failure("Canceled on identification as a pivot, during commit attempt"));
        }
        let readers: Vec<_> = self.readers_of(me).map(|(id, _)| id).collect();
        for &pivot in &readers {
            if self.readers_of(pivot).any(|(id, earlier)| id == me || earlier.may_write()) {
                if self.serials[pivot.index()].commits_from != NEVER {
                    return Err(failure("Canceled on commit attempt with conflict in from prepared pivot"));
                }
                self.doomed[pivot.index()].store(1);
            }
        }
        self.serials[me.index()].commits_from = commits_from;
        for reader in readers {
            let reader = &mut self.serials[reader.index()];
            reader.earliest_out = reader.earliest_out.min(commits_from);
        }
        Ok(())
    }

    /// Removes a transaction that has committed, at a `place`, or else aborted. Returns the
    /// deferred transactions that should look again.
    pub fn remove(&mut self, me: SerialId, place: Option<u64>) -> Vec<ProcId> {
        let gone = self.serials[me.index()];
        let writer = &mut self.writers[gone.xid as usize % WRITERS];
        if writer.xid == gone.xid {
            (writer.csn, writer.earliest_out) = (place.unwrap_or(NEVER), gone.earliest_out);
        }
        let row = self.edge(SerialId(0), me).0;
        self.edges[row..][..self.header.high_water.div_ceil(64)].fill(0);
        self.serials[me.index()].kind = Kind::Unused;
        self.header.recovered -= usize::from(gone.kind == Kind::Recovered);

        let mut deferred = Vec::new();
        for index in 0..self.header.high_water {
            let (word, bit) = self.edge(me, SerialId(index as u32));
            let other = &mut self.serials[index];
            if gone.has_edges_out && self.edges[word] & bit != 0 {
                self.edges[word] &= !bit;
                other.latest_in = other.latest_in.max(place.unwrap_or(0));
            }
            if other.kind == Kind::Deferred && gone.number < other.number && gone.may_write() {
                if place.is_some() && gone.xid != 0 && gone.earliest_out <= other.snapshot {
                    other.kind = Kind::Unsafe;
                }
                deferred.push(other.proc);
            }
        }
        while self.header.high_water > 0 && self.serials[self.header.high_water - 1].kind == Kind::Unused {
            self.header.high_water -= 1;
        }
        deferred
    }
}
