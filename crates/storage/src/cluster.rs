//! Everything that a server's processes share. The supervisor builds it, then forks.

use std::time::{Duration, Instant, SystemTime};

use cohort_disk::{Folder, PageFolder, page};
use cohort_lock::{Locks, Ssi};
use cohort_shmem::{Latch, Padded, Segment, Wakeups, latches};
use cohort_txn::{DurableCounter, Error, Result, Signal, Sizes, Transactions};
use cohort_wal::{Segments, Wal};

use crate::broadcast::Broadcasts;
use crate::buffer::Pool;
use crate::catalog_changes::CatalogChanges;
use crate::checkpoint::Checkpoints;
use crate::control::Control;
use crate::files::{PAGE_BITS, Registry};
use crate::monitor::Monitor;
use crate::switches::Switches;
use crate::tuning::Tuning;
use crate::txn::PreparedTable;

/// Address space for the tables of fixed size, and more for each process and session. Only what is
/// touched takes memory.
const FIXED_SPACE: usize = 2 << 30;
const PROCESS_SPACE: usize = 8 << 20;
const SESSION_SPACE: usize = 4 << 10;
/// The most WAL that each process, and each transaction, may write once it has seen that there is room.
const PROCESS_WAL: usize = 4 * page::SIZE;
const COMMIT_WAL: usize = 32;
const UNIQUE_KEY_LATCHES: usize = 1024;
/// Slots for the background processes, and for vacuum's sessions.
pub(crate) const BACKGROUND_SLOTS: usize = 6;

/// Sizes are in bytes.
#[derive(Clone, Debug)]
pub struct Config {
    pub data: Folder,
    pub backends: usize,
    pub max_connections: usize,
    pub max_prepared_transactions: usize,
    pub shared_buffers: u64,
    pub transaction_buffers: u64,
    pub wal_buffers: u64,
    /// Counts only when the folder is created.
    pub wal_segment_size: u64,
    pub max_wal_size: u64,
    pub checkpoint_timeout: Duration,
    pub wal_writer_delay: Duration,
    pub logs_checkpoints: bool,
    /// The room for a session's query text, one byte of which stays unused.
    pub activity_query_size: usize,
    /// XIDs below this are skipped.
    pub first_xid: u64,
    pub switches: Switches,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Runs alone, before the others.
    Recovery,
    Backend(usize),
    WalWriter,
    Checkpointer,
    Vacuum,
}

pub struct Cluster {
    pub(crate) config: Config,
    pub(crate) tuning: &'static Tuning,
    pub(crate) folder: Folder,
    pub(crate) wal: &'static Wal,
    pub(crate) transactions: &'static Transactions,
    pub(crate) locks: Locks,
    pub(crate) ssi: Ssi,
    pub(crate) prepared: PreparedTable,
    pub(crate) broadcasts: Broadcasts,
    pub(crate) pool: Pool,
    pub(crate) files: Registry,
    pub(crate) monitor: Monitor,
    pub(crate) oids: &'static DurableCounter,
    pub(crate) catalog_changes: &'static CatalogChanges,
    pub(crate) checkpoints: &'static Checkpoints,
    pub(crate) unique_keys: &'static [Padded<Latch<(), latches::UniqueKey>>],
    pub(crate) started_at: SystemTime,
    pub(crate) started: Instant,
    segment: Segment,
}

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

impl Cluster {
    /// Fills the data folder if it is new, and creates a fresh shared segment. Recovery must run next.
    pub fn new(config: &Config) -> Result<&'static Self> {
        let folder = config.data.clone();
        let control = Control::read(&folder)?.map_or_else(|| initialize(&folder, config), Ok)?;

        let frames = config.shared_buffers as usize / page::SIZE;
        let sizes = Sizes {
            processes: config.backends + 1,
            proc_slots: BACKGROUND_SLOTS + config.max_prepared_transactions + config.max_connections,
            clog_buffers: config.transaction_buffers as usize / page::SIZE,
        };
        let space = FIXED_SPACE
            + sizes.processes * PROCESS_SPACE
            + sizes.proc_slots * SESSION_SPACE
            + Ssi::space(sizes.proc_slots)
            + Monitor::space(config, sizes.proc_slots)
            + config.max_prepared_transactions * PreparedTable::ENTRY_SIZE
            + frames * (Pool::FRAME_SIZE + 32)
            + 2 * (config.wal_buffers + config.transaction_buffers) as usize;
        let failed = |error| Error::Io(format!("could not create the shared segment: {error}"));
        let mut segment = Segment::new(space).map_err(failed)?;

        let wakeups = leak(Wakeups::new(&mut segment, config.backends, sizes.proc_slots).map_err(failed)?);
        let switches = config.switches;
        let segments = Segments::new(&mut segment, folder.child("wal")?, control.segment_size.get())
            .with_supply(switches.wal_segments);
        let margin = 2 * (sizes.processes * PROCESS_WAL + sizes.proc_slots * COMMIT_WAL) as u64;
        let wal = Wal::new(&mut segment, wakeups, segments, config.wal_buffers as usize, margin);
        let wal = leak(wal.with_progress(switches.wal_insert_progress));
        let mut transactions = Transactions::new(&mut segment, wakeups, wal, folder.child("clog")?, sizes);
        transactions.clog_update = switches.clog_update;
        if switches.releases_locks_late {
            transactions.release_locks_late(&mut segment);
        }
        let transactions = leak(transactions);
        Ok(leak(Self {
            config: config.clone(),
            tuning: segment.shared::<Tuning>().set(config),
            wal,
            transactions,
            oids: segment.shared(),
            checkpoints: segment.shared(),
            catalog_changes: segment.shared(),
            unique_keys: segment.shared_slice(UNIQUE_KEY_LATCHES),
            locks: Locks::new(&mut segment, transactions),
            ssi: Ssi::new(&mut segment, transactions),
            prepared: PreparedTable::new(&mut segment, config.max_prepared_transactions),
            broadcasts: Broadcasts::new(&mut segment, config.backends),
            files: Registry::new(&mut segment),
            monitor: Monitor::new(&mut segment, config, sizes.proc_slots),
            pool: Pool::new(&mut segment, PageFolder::new(folder.child("pages")?, PAGE_BITS), frames),
            started_at: SystemTime::now(),
            started: cohort_shmem::host::now(),
            folder,
            segment,
        }))
    }

    /// Tells every session to end.
    pub fn end_sessions(&self) {
        let procs = &self.transactions.procs;
        procs.ids().for_each(|id| procs.signal(id, Signal::Shutdown));
    }

    /// Frees the shared segment, once every process that used it is gone.
    pub fn discard(&self) -> std::io::Result<()> {
        self.segment.discard()
    }
}

fn initialize(folder: &Folder, config: &Config) -> Result<Control> {
    // The control file is made first, so data without one has lost it.
    if folder.names()?.iter().any(|name| ["wal", "pages", "clog"].contains(&name.as_str())) {
        return Err(Error::Corrupt(format!(
            "data folder \"{}\" has no control file",
            folder.path().display()
        )));
    }
    let control = Control::new(folder, config.wal_segment_size);
    control.write(folder)?;
    Ok(control)
}
