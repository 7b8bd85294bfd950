//! Looking at other sessions, and signalling them.

use cohort_txn::{ProcId, Signal};

use crate::{Cluster, Engine, LockMode, LockTag};

#[derive(Clone, Copy, Debug)]
pub struct LockInfo {
    pub tag: LockTag,
    pub mode: LockMode,
    /// 0 for a prepared transaction.
    pub pid: i32,
    pub granted: bool,
}

impl Engine {
    fn pid_of(&self, proc: ProcId) -> i32 {
        if self.cluster.prepared_slots().contains(&proc.index()) {
            0
        } else {
            self.cluster.transactions.procs.pid(proc)
        }
    }

    fn session(&self, pid: i32) -> Option<ProcId> {
        self.cluster.transactions.procs.find(pid).filter(|&proc| self.pid_of(proc) == pid)
    }

    /// Tells whether there is such a session, and `secret`, if given, is its cancel key.
    pub fn signal(&self, pid: i32, secret: Option<&[u8]>, signal: Signal) -> bool {
        let procs = &self.cluster.transactions.procs;
        let found = self.session(pid).filter(|&id| secret.is_none_or(|secret| procs.has_secret(id, secret)));
        found.inspect(|&id| procs.signal(id, signal)).is_some()
    }

    /// The PIDs of the sessions that are connected to a database.
    pub fn sessions_in(&self, database: u32) -> Vec<i32> {
        let procs = &self.cluster.transactions.procs;
        procs.ids().filter(|&id| procs.database(id) == database).map(|id| procs.pid(id)).collect()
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
    pub fn started_at(&self) -> std::time::SystemTime {
        self.cluster.started_at
    }

    pub fn locks(&self) -> Vec<LockInfo> {
        let describe = |(tag, mode, proc, granted)| LockInfo { tag, mode, pid: self.pid_of(proc), granted };
        self.cluster.locks.list().into_iter().map(describe).collect()
    }

    pub fn counters(&self) -> Vec<(&'static str, u64)> {
        let Cluster { transactions, wal, pool, checkpoints, .. } = self.cluster;
        let others = [("wal_flushes", wal.flush_count()), ("checkpoints", checkpoints.completed())];
        [&transactions.group_counters()[..], &transactions.clog.counters(), &pool.counters(), &others]
            .concat()
    }
}
