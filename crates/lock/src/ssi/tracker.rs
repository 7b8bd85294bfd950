//! What one serializable transaction reports: its start, its reads and writes, and its end.
//!
//! Tables and indexes are named by their files. Where the whole of one is meant, an index counts as a table.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, Hash};

use cohort_shmem::Wait;
use cohort_txn::{Csn, Error, Interrupts, ProcId, Result, Xid};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::graph::{Kind, failure};
use super::{SerialId, Span, Ssi, State};
use crate::RowId;

/// Past this many locks in one table, a transaction locks the table instead.
const LOCKS_PER_TABLE: u32 = 2048;
const WHOLE_TABLE: u32 = u32::MAX;
/// An exact key is locked by this much of its start at most.
const MAX_KEY_PREFIX: usize = 63;

#[derive(Hash)]
enum Target<'a> {
    Table(u32),
    Row(u64, u8),
    Key(u32, &'a [u8]),
    Index(u32),
}

impl Target<'_> {
    fn id(&self) -> u64 {
        FxBuildHasher.hash_one(self)
    }
}

pub struct Tracker {
    ssi: &'static Ssi,
    id: SerialId,
    locks_in_table: RefCell<FxHashMap<u32, u32>>,
    locked: RefCell<FxHashSet<u64>>,
    last_writer: Cell<Xid>,
}

impl Ssi {
    /// Begins a transaction with the snapshot that `take` gives, and that `release` gives back. A
    /// read-only one needs no tracker if no writer could make its snapshot unsafe; a `deferrable`
    /// one waits until that is so.
    pub fn begin<S>(
        &'static self,
        interrupts: &Interrupts,
        (read_only, deferrable): (bool, bool),
        take: impl Fn() -> Result<(S, Csn)>,
        release: impl Fn(S),
    ) -> Result<(S, Option<Tracker>)> {
        loop {
            let mut state = self.state.exclusive();
            let (snapshot, csn) = take()?;
            let kind = match (read_only, deferrable) {
                (false, _) => Kind::ReadWrite,
                _ if state.graph.running_writers().next().is_none() => return Ok((snapshot, None)),
                (true, false) => Kind::ReadOnly,
                (true, true) => Kind::Deferred,
            };
            let id = state.graph.add(kind, interrupts.proc, csn.0);
            drop(state);
            if kind != Kind::Deferred {
                let (locks_in_table, locked, last_writer) = Default::default();
                return Ok((snapshot, Some(Tracker { ssi: self, id, locks_in_table, locked, last_writer })));
            }
            let is_safe = self.await_verdict(id, interrupts);
            self.finish(id, None);
            if is_safe == Ok(true) {
                return Ok((snapshot, None));
            }
            release(snapshot);
            is_safe?;
        }
    }

    fn await_verdict(&self, id: SerialId, interrupts: &Interrupts) -> Result<bool> {
        loop {
            let state = self.state.shared();
            let is_unsafe = state.graph.serials[id.index()].kind == Kind::Unsafe;
            if is_unsafe || state.graph.elders(id).next().is_none() {
                return Ok(!is_unsafe);
            }
            drop(state);
            interrupts.park(Wait::SafeSnapshot, None)?;
        }
    }

    /// Whom `proc` waits for, if it waits for a safe snapshot.
    pub fn blockers(&self, proc: ProcId) -> Vec<ProcId> {
        let graph = &self.state.shared().graph;
        let waiting =
            graph.running().filter(|(_, serial)| (serial.kind, serial.proc) == (Kind::Deferred, proc));
        waiting.flat_map(|(id, _)| graph.elders(id)).map(|serial| serial.proc).collect()
    }

    /// Ends a transaction: committed, with its CSN or else the default if it wrote nothing, or aborted.
    pub fn finish(&self, id: SerialId, commit: Option<Csn>) {
        let mut state = self.state.exclusive();
        let State { graph, locks } = &mut *state;
        let place = commit.map(|csn| csn.0.max(graph.serials[id.index()].snapshot));
        let deferred = graph.remove(id, place);
        // A transaction yet to begin sees every commit that has been published.
        let horizon = graph.running_writers().map(|(_, serial)| serial.snapshot).min();
        locks.release(id, place, horizon.unwrap_or(self.transactions.visibility.published().0));
        drop(state);
        deferred.into_iter().for_each(|proc| self.transactions.procs.wake(proc));
    }

    /// Brings back a transaction that was prepared before a restart.
    pub fn restore(&self, proc: ProcId, xid: Xid) -> SerialId {
        let graph = &mut self.state.exclusive().graph;
        let id = graph.add(Kind::Recovered, proc, 0);
        graph.set_xid(id, xid);
        id
    }

    /// Must be called when a table or index is dropped or replaced.
    pub fn forget_file(&self) {
        self.state.exclusive().locks.fold_everything();
    }
}

impl Tracker {
    pub fn id(&self) -> SerialId {
        self.id
    }

    pub fn set_xid(&self, xid: Xid) {
        self.ssi.state.exclusive().graph.set_xid(self.id, xid);
    }

    #[inline]
    fn check(&self, reason: &'static str) -> Result<()> {
        if self.ssi.doomed[self.id.index()].load() == 0 { Ok(()) } else { Err(failure(reason)) }
    }

    /// Returns the lock if it is a new one on `target` itself.
    fn lock(&self, table: u32, target: &Target<'_>, span: Span) -> Result<Option<u32>> {
        let mut counts = self.locks_in_table.borrow_mut();
        let count = counts.entry(table).or_default();
        let is_repeat =
            || !matches!(target, Target::Index(_)) && !self.locked.borrow_mut().insert(target.id());
        if *count == WHOLE_TABLE || is_repeat() {
            return Ok(None);
        }
        let locks = &mut self.ssi.state.exclusive().locks;
        let is_whole = matches!(target, Target::Table(_)) || *count == LOCKS_PER_TABLE || locks.is_crowded();
        let (id, span) = if is_whole { (Target::Table(table).id(), Span::ALL) } else { (target.id(), span) };
        if let Target::Key(_, key) = target {
            *locks.key_lengths(table) |= 1 << key.len();
        }
        let Some(lock) = locks.add(self.id, table, id, span) else {
            self.locked.borrow_mut().remove(&target.id());
            return Err(Error::OutOfSharedMemory("predicate locks"));
        };
        *count = if is_whole { WHOLE_TABLE } else { *count + 1 };
        Ok(Some(lock).filter(|_| !is_whole))
    }

    pub fn read_table(&self, table: u32) -> Result<()> {
        self.lock(table, &Target::Table(table), Span::ALL).map(drop)
    }

    /// The row's page must still be latched.
    pub fn read_row(&self, table: u32, row: RowId) -> Result<()> {
        self.lock(table, &Target::Row(row.page, row.slot), Span::ALL).map(drop)
    }

    /// Locks the keys that start with `prefix`.
    pub fn read_key(&self, index: u32, prefix: &[u8]) -> Result<()> {
        self.lock(index, &Target::Key(index, &prefix[..prefix.len().min(MAX_KEY_PREFIX)]), Span::ALL)
            .map(drop)
    }

    /// Returns what [`Self::narrow`] needs.
    pub fn read_span(&self, index: u32, span: Span) -> Result<Option<u32>> {
        self.lock(index, &Target::Index(index), span)
    }

    /// Says that a scan stopped early, and has read only `span`.
    pub fn narrow(&self, lock: u32, span: Span) {
        self.ssi.state.exclusive().locks.narrow(lock, span);
    }

    /// Called for each version that a scan examines, with the writer whose change to it the snapshot
    /// does not see, if any.
    #[inline]
    pub fn meet(&self, writer: Option<Xid>) -> Result<()> {
        self.check("Canceled on identification as a pivot, during conflict out checking")?;
        if let Some(xid) = writer.filter(|&xid| xid != self.last_writer.get()) {
            self.ssi.state.exclusive().graph.connect_to_xid(self.id, xid)?;
            self.last_writer.set(xid);
        }
        Ok(())
    }

    /// `targets` lists what the write touches besides the table, given the lengths of locked keys.
    fn wrote<I: IntoIterator<Item = u64>>(
        &self,
        table: u32,
        key: Span,
        targets: impl FnOnce(u64) -> I,
    ) -> Result<()> {
        self.check("Canceled on identification as a pivot, during conflict in checking")?;
        let mut state = self.ssi.state.exclusive();
        let State { graph, locks } = &mut *state;
        let mut readers = locks.readers(table);
        for target in targets(*locks.key_lengths(table)).into_iter().chain([Target::Table(table).id()]) {
            locks.find(target, key, self.id, &mut readers);
        }
        graph.connect_committed_reader(readers.place, self.id)?;
        readers
            .running
            .into_iter()
            .chain(graph.recovered())
            .try_for_each(|reader| graph.connect(reader, self.id, self.id))
    }

    /// Called after adding rows to a table or, with `replaced`, after ending a version.
    pub fn wrote_row(&self, table: u32, replaced: Option<RowId>) -> Result<()> {
        self.wrote(table, Span::ALL, |_| replaced.map(|row| Target::Row(row.page, row.slot).id()))
    }

    /// Called after adding an index entry.
    pub fn wrote_key(&self, index: u32, key: &[u8]) -> Result<()> {
        self.wrote(index, Span::between(key, key), |lengths| {
            let lengths =
                (0..=key.len().min(MAX_KEY_PREFIX)).filter(move |length| lengths >> length & 1 != 0);
            lengths.map(|length| Target::Key(index, &key[..length]).id()).chain([Target::Index(index).id()])
        })
    }

    /// The last check before a commit or PREPARE TRANSACTION. After it the transaction cannot be doomed.
    pub fn prepare(&self, owner: ProcId) -> Result<()> {
        let graph = &mut self.ssi.state.exclusive().graph;
        graph.serials[self.id.index()].proc = owner;
        graph.prepare(self.id, self.ssi.transactions.visibility.published().0 + 1)
    }
}
