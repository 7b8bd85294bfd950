//! What `top` reads from a server, and what it works out from that.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Instant;

use anyhow::Result;

use crate::connection::{Connection, Row};

/// Only a session that waits for a lock is asked who blocks it, since that takes the lock table's latches.
const SESSIONS: &str = "SELECT pid, usename, state, wait_event_type, wait_event,
    extract(epoch FROM clock_timestamp() - CASE WHEN state LIKE 'idle in%' THEN xact_start
        WHEN state = 'idle' THEN state_change ELSE query_start END),
    CASE WHEN wait_event_type = 'Lock' THEN array_to_string(pg_blocking_pids(pid), ' ') END, left(query, 300)
    FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND datname IS NOT NULL";

const TRANSACTIONS: &str = "SELECT 'commits', sum(xact_commit) FROM pg_stat_database
    UNION ALL SELECT 'rollbacks', sum(xact_rollback) FROM pg_stat_database";

/// Each gives a name and some running totals per row.
const COHORT_TOTALS: &str = "SELECT name, value FROM cohort_counters;
    SELECT name, acquisitions, blocks, wait_time FROM cohort_latches;
    SELECT size_from, count FROM cohort_commit_groups;
    SELECT bytes_from, count FROM cohort_flushes";

/// Rows of totals, by name.
#[derive(Default)]
pub struct Totals(pub BTreeMap<String, Vec<f64>>);

impl Totals {
    fn read(rows: Vec<Row>) -> Self {
        let row = |row: Row| {
            let mut values = row.into_iter().map(Option::unwrap_or_default);
            Some((values.next()?, values.map(|it| it.parse().unwrap_or(0.0)).collect()))
        };
        Self(rows.into_iter().filter_map(row).collect())
    }

    /// A total that has fallen was reset, and counts as no change.
    fn per_second(&self, earlier: &Self, seconds: f64) -> Self {
        let rates = |(name, now): (&String, &Vec<f64>)| {
            let rate = |(at, now): (usize, &f64)| (now - earlier.get(name, at)).max(0.0) / seconds;
            (name.clone(), now.iter().enumerate().map(rate).collect())
        };
        Self(self.0.iter().map(rates).collect())
    }

    pub fn get(&self, name: &str, column: usize) -> f64 {
        self.0.get(name).and_then(|row| row.get(column)).copied().unwrap_or(0.0)
    }
}

#[derive(Default)]
pub struct Session {
    pub pid: String,
    pub role: String,
    pub state: String,
    /// Such as `Lock:tuple`. Empty if it does not wait.
    pub wait: String,
    pub seconds: Option<f64>,
    pub blockers: Vec<String>,
    pub query: String,
    /// How many sessions are above it in the tree of who blocks whom.
    pub depth: usize,
    pub blocks_others: bool,
}

impl Session {
    fn read(row: Row) -> Option<Self> {
        let texts: Vec<_> = row.into_iter().map(Option::unwrap_or_default).collect();
        let [pid, role, state, kind, event, seconds, blockers, query] = texts.try_into().ok()?;
        Some(Self {
            pid,
            role,
            state,
            wait: if kind.is_empty() { kind } else { format!("{kind}:{event}") },
            seconds: seconds.parse().ok(),
            blockers: blockers.split_whitespace().map(str::to_owned).collect(),
            query: query.split_whitespace().collect::<Vec<_>>().join(" "),
            ..Self::default()
        })
    }
}

/// The server at one moment, with rates since the moment before.
#[derive(Default)]
pub struct Sample {
    pub is_cohort: bool,
    pub sessions: Vec<Session>,
    /// Transactions, counters, latches, commit groups and flushes. `None` in the first sample.
    pub rates: Option<[Totals; 5]>,
}

#[derive(Default)]
pub struct Sampler {
    is_cohort: Option<bool>,
    previous: Option<(Instant, [Totals; 5])>,
}

impl Sampler {
    pub fn take(&mut self, connection: &mut Connection) -> Result<Sample> {
        if self.is_cohort.is_none() {
            let found = connection.rows("SELECT 1 WHERE to_regclass('cohort_latches') IS NOT NULL")?;
            self.is_cohort = Some(!found.is_empty());
        }
        let is_cohort = self.is_cohort == Some(true);
        let sql = format!("{SESSIONS}; {TRANSACTIONS}; {}", if is_cohort { COHORT_TOTALS } else { "" });
        let (mut results, now) = (connection.results(&sql)?.into_iter(), Instant::now());
        let sessions = arrange(results.next().into_iter().flatten().filter_map(Session::read).collect());
        let totals: [Totals; 5] = std::array::from_fn(|_| Totals::read(results.next().unwrap_or_default()));
        let rates = self.previous.as_ref().map(|(then, earlier)| {
            std::array::from_fn(|at| totals[at].per_second(&earlier[at], (now - *then).as_secs_f64()))
        });
        self.previous = Some((now, totals));
        Ok(Sample { is_cohort, sessions, rates })
    }
}

/// Puts blockers first, each followed by those that it blocks, and then the rest from the oldest on.
/// A session with several blockers is listed under the first that is reached.
fn arrange(mut sessions: Vec<Session>) -> Vec<Session> {
    let blockers: HashSet<_> = sessions.iter().flat_map(|it| it.blockers.clone()).collect();
    sessions.iter_mut().for_each(|it| it.blocks_others = blockers.contains(&it.pid));
    // In a deadlock every blocker is blocked, so those come next as roots.
    sessions.sort_by_key(|it| {
        let age = Reverse(it.seconds.map(|seconds| (seconds * 1e6) as i64));
        (!it.blocks_others, it.blocks_others && !it.blockers.is_empty(), it.state == "idle", age)
    });
    let mut blocked: HashMap<String, Vec<usize>> = HashMap::new();
    for (at, session) in sessions.iter().enumerate().rev() {
        session.blockers.iter().for_each(|pid| blocked.entry(pid.clone()).or_default().push(at));
    }
    let mut pending: Vec<_> = (0..sessions.len()).rev().map(|at| (at, 0)).collect();
    let (mut unplaced, mut arranged): (Vec<_>, _) = (sessions.into_iter().map(Some).collect(), Vec::new());
    while let Some((at, depth)) = pending.pop() {
        if let Some(session) = unplaced[at].take() {
            pending.extend(blocked.remove(&session.pid).into_iter().flatten().map(|at| (at, depth + 1)));
            arranged.push(Session { depth, ..session });
        }
    }
    arranged
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blockers_head_their_trees_even_in_a_deadlock() {
        let session = |(pid, blockers): (&str, &str)| Session {
            pid: pid.into(),
            blockers: blockers.chars().map(String::from).collect(),
            ..Session::default()
        };
        let all =
            [("a", ""), ("b", "c"), ("c", "d"), ("d", ""), ("e", "dc"), ("x", "y"), ("y", "x"), ("z", "0")];
        let arranged = arrange(all.map(session).into());
        let shape: Vec<_> = arranged.iter().map(|it| format!("{}{}", it.pid, it.depth)).collect();
        assert_eq!(shape.join(" "), "d0 c1 b2 e2 x0 y1 a0 z0");
    }

    #[test]
    fn a_reset_gives_no_negative_rate() {
        let totals = |a, b| Totals([("it".to_owned(), vec![a, b])].into());
        assert_eq!(totals(30.0, 1.0).per_second(&totals(10.0, 9.0), 2.0).0["it"], [10.0, 0.0]);
    }
}
