//! Two-phase commit. A prepared transaction leaves its session for a proc array slot of its own,
//! and to everybody else it is simply still running.
//!
//! ```text
//! PREPARE TRANSACTION   log a Prepare record    move the XID and locks to the slot    flush
//! checkpoint            copy the record into its own, so that the WAL before it can go
//! COMMIT PREPARED       commit the slot's XID   flush                                 release the locks
//! ```

use std::time::{Duration, SystemTime};

use cohort_lock::{SavedLock, SerialId};
use cohort_shmem::{Latched, Segment, latches};
use cohort_txn::{Error, Fate, ProcId, Result, Xid};
use cohort_wal::Need;
use cohort_wal::record::{Kind, Payload, malformed};
use zerocopy::FromZeros;

use super::effects::{Effect, EffectKind, of_kind};
use super::{PrepareRecord, Txn};
use crate::cluster::BACKGROUND_SLOTS;
use crate::{Cluster, Engine, FileId};

const MAX_GID: usize = 199;
const MAX_EFFECTS: usize = 8192;

#[derive(Clone, Debug)]
pub struct Prepared {
    pub gid: String,
    pub xid: u64,
    pub time: SystemTime,
    pub database: u32,
    pub owner: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, FromZeros)]
#[repr(u8)]
enum Stage {
    Unused = 0,
    /// Logged, but not yet flushed.
    Preparing,
    Ready,
    Finishing,
}

#[derive(FromZeros)]
#[repr(C)]
struct Entry {
    stage: Stage,
    gid_len: usize,
    gid: [u8; MAX_GID],
    xid: u64,
    micros: u64,
    database: u32,
    owner: u32,
    /// Whether it is serializable, and as what.
    serial: (bool, SerialId),
    effect_count: usize,
    effects: [Effect; MAX_EFFECTS],
}

/// Entry `n` belongs to the slot `BACKGROUND_SLOTS + n`.
pub(crate) struct PreparedTable(Latched<&'static mut [Entry], latches::TwoPhaseState>);

impl PreparedTable {
    pub const ENTRY_SIZE: usize = size_of::<Entry>();

    pub fn new(segment: &mut Segment, capacity: usize) -> Self {
        let entries = segment.exclusive_slice(capacity);
        Self(Latched::new(segment, entries))
    }
}

fn refusal(code: &'static str, message: impl Into<String>) -> Error {
    Error::Prepared { code, message: message.into() }
}

fn in_use(entries: &[Entry]) -> impl Iterator<Item = (ProcId, &Entry)> {
    (BACKGROUND_SLOTS as u32..).map(ProcId).zip(entries).filter(|(_, entry)| entry.stage != Stage::Unused)
}

impl Entry {
    fn gid(&self) -> &[u8] {
        &self.gid[..self.gid_len]
    }

    fn effects(&self) -> &[Effect] {
        &self.effects[..self.effect_count]
    }

    fn set(&mut self, gid: &[u8], effects: &[Effect]) -> Option<()> {
        self.gid.get_mut(..gid.len())?.copy_from_slice(gid);
        self.effects.get_mut(..effects.len())?.copy_from_slice(effects);
        (self.gid_len, self.effect_count) = (gid.len(), effects.len());
        Some(())
    }

    fn set_serial(&mut self, id: Option<SerialId>) {
        self.serial = (id.is_some(), id.unwrap_or_else(SerialId::new_zeroed));
    }

    fn record(&self, locks: Vec<SavedLock>) -> PrepareRecord {
        PrepareRecord {
            xid: Xid(self.xid),
            gid: self.gid().into(),
            database: self.database,
            owner: self.owner,
            micros: self.micros,
            is_serializable: self.serial.0,
            effects: self.effects().into(),
            locks,
        }
    }
}

impl Cluster {
    pub(crate) fn prepared_slots(&self) -> std::ops::Range<usize> {
        BACKGROUND_SLOTS..BACKGROUND_SLOTS + self.config.max_prepared_transactions
    }

    fn take_prepared_slot(&self) -> Result<ProcId> {
        let slots = self.prepared_slots();
        self.transactions
            .procs
            .register(slots)
            .map_err(|_| refusal("53200", "maximum number of prepared transactions reached"))
    }

    /// A checkpoint's part. It must come after the redo point is taken.
    pub(crate) fn save_prepared(&self) -> Vec<PrepareRecord> {
        in_use(&self.prepared.0.shared()).map(|(proc, entry)| entry.record(self.locks.saved(proc))).collect()
    }

    /// Brings back a transaction that recovery has found prepared.
    pub(crate) fn restore_prepared(&self, record: &PrepareRecord) -> Result<()> {
        const TOO_MANY: &str = "there are more prepared transactions than max_prepared_transactions allows";
        let xid = record.xid;
        // A checkpoint can save one whose commit lies just before its redo point.
        if self.transactions.fate(xid, false)? != Fate::Aborted {
            return Ok(());
        }
        let proc = self.take_prepared_slot().map_err(|_| Error::Limit(TOO_MANY.into()))?;
        let entry = &mut self.prepared.0.exclusive()[proc.index() - BACKGROUND_SLOTS];
        entry.set(&record.gid, &record.effects).ok_or_else(malformed)?;
        (entry.xid, entry.micros) = (xid.0, record.micros);
        (entry.database, entry.owner) = (record.database, record.owner);
        entry.set_serial(record.is_serializable.then(|| self.ssi.restore(proc, xid)));
        record.locks.iter().try_for_each(|&lock| self.locks.restore(proc, xid, lock))?;
        entry.stage = Stage::Ready;
        self.transactions.hand_over(xid, None, proc);
        Ok(())
    }

    /// The files that prepared transactions have created, which no catalog names yet.
    pub(crate) fn prepared_files(&self) -> Vec<FileId> {
        in_use(&self.prepared.0.shared())
            .flat_map(|(_, entry)| of_kind(entry.effects(), EffectKind::CreatedFile))
            .map(FileId)
            .collect()
    }
}

impl Engine {
    pub fn prepared(&self) -> Vec<Prepared> {
        let entries = self.cluster.prepared.0.shared();
        let describe = |(_, entry): (_, &Entry)| Prepared {
            gid: String::from_utf8_lossy(entry.gid()).into(),
            xid: entry.xid,
            time: SystemTime::UNIX_EPOCH + Duration::from_micros(entry.micros),
            database: entry.database,
            owner: entry.owner,
        };
        in_use(&entries).filter(|(_, entry)| entry.stage != Stage::Preparing).map(describe).collect()
    }
}

impl Txn {
    /// Ends the session's transaction: it is prepared or, after an error, aborted.
    pub fn prepare(&self, gid: &str, database: u32, owner: u32) -> Result<()> {
        let cluster = self.engine.cluster;
        let proc =
            self.check_gid(gid).and_then(|()| cluster.take_prepared_slot()).inspect_err(|_| self.abort())?;
        if let Err(error) = self.hand_over(proc, gid, database, owner) {
            cluster.transactions.procs.unregister(proc);
            self.abort();
            return Err(error);
        }
        self.reset();
        self.engine.wait_flushed(cluster.wal.reserved());
        cluster.prepared.0.exclusive()[proc.index() - BACKGROUND_SLOTS].stage = Stage::Ready;
        Ok(())
    }

    fn check_gid(&self, gid: &str) -> Result<()> {
        if gid.len() > MAX_GID {
            return Err(refusal("22023", format!("transaction identifier \"{gid}\" is too long")));
        } else if self.engine.cluster.prepared_slots().is_empty() {
            return Err(refusal("55000", "prepared transactions are disabled"));
        }
        Ok(())
    }

    fn hand_over(&self, proc: ProcId, gid: &str, database: u32, owner: u32) -> Result<()> {
        let (cluster, xid) = (self.engine.cluster, self.xid()?);
        // The record and the entry appear together, so a checkpoint has one or the other.
        let mut entries = cluster.prepared.0.exclusive();
        if in_use(&entries).any(|(_, entry)| entry.gid() == gid.as_bytes()) {
            return Err(refusal("42710", format!("transaction identifier \"{gid}\" is already in use")));
        }
        let entry = &mut entries[proc.index() - BACKGROUND_SLOTS];
        let too_many =
            || Error::Limit(format!("a prepared transaction can make at most {MAX_EFFECTS} catalog changes"));
        entry.set(gid.as_bytes(), &self.effects.borrow()).ok_or_else(too_many)?;
        self.track(|tracker| tracker.prepare(proc))?;
        (entry.xid, entry.database, entry.owner) = (xid, database, owner);
        entry.micros = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        entry.set_serial(self.tracker.borrow().as_ref().map(|tracker| tracker.id()));
        self.locker.share_with(proc, Xid(xid), |locks| {
            Ok(cluster.wal.try_append(&entry.record(locks.into()).encode(), Need::NewWork).map(drop)?)
        })?;
        entry.stage = Stage::Preparing;
        self.transactions.hand_over(self.xid.replace(Xid::NONE), Some(self.proc()), proc);
        self.tracker.take();
        self.effects.take();
        Ok(())
    }

    /// Commits or rolls back a prepared transaction, and waits until that is durable.
    pub fn finish_prepared(&self, gid: &str, commit: bool) -> Result<()> {
        let (engine, cluster) = (self.engine, self.engine.cluster);
        let mut entries = cluster.prepared.0.exclusive();
        let found = in_use(&entries)
            .find(|(_, entry)| entry.gid() == gid.as_bytes() && entry.stage != Stage::Preparing);
        let missing =
            || refusal("42704", format!("prepared transaction with identifier \"{gid}\" does not exist"));
        let (proc, entry) = found.ok_or_else(missing)?;
        if entry.stage == Stage::Finishing {
            return Err(refusal("55000", format!("prepared transaction with identifier \"{gid}\" is busy")));
        }
        let (index, xid, serial, effects) =
            (proc.index() - BACKGROUND_SLOTS, entry.xid, entry.serial, entry.effects().to_vec());
        let set_stage = |stage| cluster.prepared.0.exclusive()[index].stage = stage;

        let csn = if commit {
            entries[index].stage = Stage::Finishing;
            drop(entries);
            engine.announce(&effects);
            let csn =
                self.transactions.commit(self.proc(), proc, true).inspect_err(|_| set_stage(Stage::Ready))?;
            engine.wait_visible(csn);
            self.transactions.let_go(proc);
            engine.announce(&effects);
            set_stage(Stage::Unused);
            Some(csn)
        } else {
            let lsn = cluster.wal.append(Payload::new(Kind::AbortPrepared).int(xid));
            entries[index].stage = Stage::Unused;
            drop(entries);
            engine.wait_flushed(lsn);
            self.transactions.abort(proc);
            None
        };
        if let (true, id) = serial {
            cluster.ssi.finish(id, csn);
        }
        cluster.locks.release_prepared(proc, self.transactions.visibility.published());
        self.transactions.procs.unregister(proc);
        engine.clear_away(&effects, commit);
        Ok(())
    }
}
