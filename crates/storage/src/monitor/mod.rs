//! Looking at other sessions and at the counters, and signalling sessions.

mod counts;
mod status;

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use cohort_lock::{Listed, Target};
use cohort_shmem::counters::{self, Counters, Histogram, Stat, Totals};
use cohort_shmem::{Latch, Segment, Wait, latches};
use cohort_txn::{ProcId, Signal, Xid};
pub(crate) use counts::OwnCounts;
use counts::Region;
pub use counts::{AllSums, Count, Counts, Moment, Sums};
use status::Statuses;
pub use status::{SessionKind, SessionState, Shown, Status};

use crate::cluster::BACKGROUND_SLOTS;
use crate::files::PageKey;
use crate::{Cluster, Config, Engine, FileId, LockMode, LockTag, Role, Tid};

/// Recovery, the WAL writer, the checkpointer and vacuum.
const OTHER_PROCESSES: usize = 4;

/// From 1970 to 2000, where timestamps count from.
const TIMESTAMP_EPOCH: Duration = Duration::from_hours(10_957 * 24);

/// A moment as a `timestamptz`.
pub fn timestamp(time: SystemTime) -> Option<i64> {
    time.duration_since(UNIX_EPOCH + TIMESTAMP_EPOCH).ok().map(|age| age.as_micros() as i64)
}

fn now() -> i64 {
    timestamp(SystemTime::now()).unwrap_or_default()
}

/// The counters that are reset together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Wal,
    Clog,
    Checkpointer,
    Latches,
    CommitGroups,
    Flushes,
}

pub(crate) struct Monitor {
    pub statuses: Statuses,
    counters: &'static [Counters],
    counts: &'static [Region],
    /// When each [`Group`] was last reset.
    resets: &'static Latch<[i64; Group::Flushes as usize + 1], latches::StatisticsReset>,
}

impl Monitor {
    pub fn space(config: &Config, sessions: usize) -> usize {
        (config.backends + OTHER_PROCESSES) * (size_of::<Counters>() + size_of::<Region>())
            + Statuses::space(sessions, config.activity_query_size)
    }

    pub fn new(segment: &mut Segment, config: &Config, sessions: usize) -> Self {
        let processes = config.backends + OTHER_PROCESSES;
        Self {
            statuses: Statuses::new(segment, sessions, config.activity_query_size),
            counters: segment.shared_slice(processes),
            counts: Region::for_each_process(segment, processes),
            resets: segment.shared(),
        }
    }
}

impl Cluster {
    /// Has this process count its work. A background process also gets a slot, to show its waits in.
    pub(crate) fn monitor_process(&self, role: Role) -> OwnCounts {
        let (process, kind) = match role {
            Role::Recovery => (0, None),
            Role::WalWriter => (1, Some(SessionKind::WalWriter)),
            Role::Checkpointer => (2, Some(SessionKind::Checkpointer)),
            Role::Vacuum => (3, Some(SessionKind::VacuumLauncher)),
            Role::Backend(number) => (OTHER_PROCESSES + number, None),
        };
        counters::count_in(Some(&self.monitor.counters[process]));
        if let Some(kind) = kind
            && let Ok(proc) = self.transactions.procs.register(0..BACKGROUND_SLOTS)
        {
            let status = self.monitor.statuses.of(proc);
            status.start(kind, None, None);
            status.attend_always();
        }
        OwnCounts::new(&self.monitor.counts[process])
    }
}

#[derive(Clone, Debug)]
pub struct SessionInfo {
    pub pid: i32,
    /// Its OID, or 0.
    pub database: u32,
    pub xid: Option<u64>,
    /// The oldest transaction that is still running, or that one of its snapshots cannot see.
    pub xmin: Option<u64>,
    pub shown: Shown,
}

/// A slot, and the number of its transaction.
pub type VirtualXid = (u32, u32);

#[derive(Clone, Copy, Debug)]
pub enum Locked {
    Tag(LockTag),
    Row(FileId, Tid),
    Xid(u64),
    Transaction(VirtualXid),
}

#[derive(Clone, Copy, Debug)]
pub struct LockInfo {
    pub target: Locked,
    pub mode: LockMode,
    /// 0 for a prepared transaction.
    pub pid: i32,
    pub transaction: VirtualXid,
    pub granted: bool,
    pub is_fast_path: bool,
    pub wait_start: Option<i64>,
}

impl Engine {
    fn pid_of(&self, proc: ProcId) -> i32 {
        if self.cluster.prepared_slots().contains(&proc.index()) {
            0
        } else {
            self.cluster.transactions.procs.pid(proc)
        }
    }

    fn status(&self, proc: ProcId) -> Status {
        self.cluster.monitor.statuses.of(proc)
    }

    /// The slot of a background process is no session.
    fn session(&self, pid: i32) -> Option<ProcId> {
        use SessionKind::{Client, VacuumWorker};
        let proc = self.cluster.transactions.procs.find(pid).filter(|&proc| self.pid_of(proc) == pid)?;
        matches!(self.status(proc).kind(), None | Some(Client | VacuumWorker)).then_some(proc)
    }

    /// Tells whether there is such a session, and `secret`, if given, is its cancel key.
    pub fn signal(&self, pid: i32, secret: Option<&[u8]>, signal: Signal) -> bool {
        let procs = &self.cluster.transactions.procs;
        let found = self.session(pid).filter(|&id| secret.is_none_or(|secret| procs.has_secret(id, secret)));
        found.inspect(|&id| procs.signal(id, signal)).is_some()
    }

    pub fn has_session(&self, pid: i32) -> bool {
        self.session(pid).is_some()
    }

    /// The PIDs of the sessions that are connected to a database.
    pub fn sessions_in(&self, database: u32) -> Vec<i32> {
        let procs = &self.cluster.transactions.procs;
        procs.ids().filter(|&id| procs.database(id) == database).map(|id| procs.pid(id)).collect()
    }

    /// How many sessions a role has logged in.
    pub fn sessions_of(&self, role: u32) -> usize {
        self.cluster.transactions.procs.ids().filter(|&id| self.status(id).role() == role).count()
    }

    /// The role that a session logged in as.
    pub fn role_of(&self, pid: i32) -> Option<u32> {
        self.session(pid).map(|id| self.status(id).role()).filter(|&role| role != 0)
    }

    /// Every session and background process.
    pub fn sessions(&self) -> impl Iterator<Item = SessionInfo> {
        let Cluster { transactions, locks, .. } = self.cluster;
        let (procs, horizons) = (&transactions.procs, transactions.snapshot_horizons());
        let oldest = self.oldest_running_xid();
        procs.ids().filter_map(move |id| {
            let (pid, database, xid) = (procs.pid(id), procs.database(id), procs.xid(id));
            let mut shown = self.status(id).read()?;
            // Others move these two waits on, without waking the waiter.
            shown.wait = match shown.wait {
                Some(Wait::Tuple) if locks.watches_transaction(id) => Some(Wait::TransactionId),
                Some(Wait::XactGroupUpdate) if transactions.is_in_clog(id) => {
                    Some(Wait::ProcarrayGroupUpdate)
                }
                other => other,
            };
            let xmin = horizons.get(&id).map(|xid| xid.0.min(oldest));
            let xid = (xid != Xid::NONE).then_some(xid.0);
            (procs.pid(id) == pid).then_some(SessionInfo { pid, database, xid, xmin, shown })
        })
    }

    pub fn blocking_pids(&self, pid: i32) -> Vec<i32> {
        self.session(pid)
            .into_iter()
            .flat_map(|id| self.cluster.locks.blockers(id))
            .map(|id| self.pid_of(id))
            .collect()
    }

    pub fn safe_snapshot_blocking_pids(&self, pid: i32) -> Vec<i32> {
        self.session(pid)
            .into_iter()
            .flat_map(|id| self.cluster.ssi.blockers(id))
            .map(|id| self.pid_of(id))
            .collect()
    }

    /// When the server started, or last restarted after a crash.
    pub fn started_at(&self) -> SystemTime {
        self.cluster.started_at
    }

    pub fn locks(&self) -> Vec<LockInfo> {
        let Cluster { transactions, locks, .. } = self.cluster;
        let number = |proc: ProcId| (proc.0, locks.transactions_ended(proc).wrapping_add(1));
        let running = transactions.procs.ids().filter(|&proc| self.status(proc).is_in_transaction());
        let running = running.map(|proc| Listed {
            target: Target::Transaction(proc),
            mode: LockMode::Exclusive,
            proc,
            is_fast_path: true,
            waits_since: None,
        });
        let describe = |Listed { target, mode, proc, is_fast_path, waits_since }| LockInfo {
            target: match target {
                Target::Tag(tag) => Locked::Tag(tag),
                Target::Row(row) => {
                    let page = PageKey(row.page);
                    Locked::Row(page.part().file(), Tid { page: page.number(), slot: row.slot.into() })
                }
                Target::Xid(xid) => Locked::Xid(xid.0),
                Target::Transaction(proc) => Locked::Transaction(number(proc)),
            },
            mode,
            pid: self.pid_of(proc),
            transaction: number(proc),
            granted: waits_since.is_none(),
            is_fast_path,
            wait_start: waits_since.and_then(|since| timestamp(UNIX_EPOCH + Duration::from_micros(since))),
        };
        locks.list().into_iter().chain(running).map(describe).collect()
    }

    /// These are never reset.
    pub fn counters(&self) -> Vec<(&'static str, u64)> {
        let Cluster { transactions, wal, pool, checkpoints, .. } = self.cluster;
        let stats = [
            ("page_reads", Stat::PageReads),
            ("pages_added", Stat::PagesAdded),
            ("file_extensions", Stat::FileExtensions),
            ("extension_lock_waits", Stat::ExtensionLockWaits),
            ("row_lock_waits", Stat::RowLockWaits),
            ("hot_updates", Stat::HotUpdates),
            ("non_hot_updates", Stat::NonHotUpdates),
            ("prune_attempts", Stat::PruneAttempts),
            ("prune_successes", Stat::PruneSuccesses),
        ];
        let stats = stats.map(|(name, stat)| (name, self.totals().stat(stat)));
        let others = [("page_writes", pool.pages_written()), ("checkpoints", checkpoints.completed())];
        [&transactions.group_counters()[..], &transactions.clog.counters(), &wal.counters(), &stats, &others]
            .concat()
    }

    pub fn totals(&self) -> Totals {
        Totals(self.cluster.monitor.counters)
    }

    pub fn reset(&self, group: Group) {
        let (totals, mut times) = (self.totals(), self.cluster.monitor.resets.exclusive());
        match group {
            Group::Wal => totals.reset_stats(Stat::WalRecords, Stat::WalBuffersFull),
            Group::Clog => totals.reset_stats(Stat::ClogZeroed, Stat::ClogTruncations),
            Group::Checkpointer => totals.reset_stats(Stat::CheckpointsTimed, Stat::CheckpointClogPages),
            Group::Latches => totals.reset_latches(),
            Group::CommitGroups => totals.reset_histogram(Histogram::CommitGroupMembers),
            Group::Flushes => totals.reset_histogram(Histogram::FlushBytes),
        }
        times[group as usize] = now();
    }

    /// Since when a group has been counting.
    pub fn reset_at(&self, group: Group) -> Option<i64> {
        timestamp(self.started_at()).max(Some(self.cluster.monitor.resets.shared()[group as usize]))
    }
}
