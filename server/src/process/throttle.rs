//! Keeps what anybody on the network can cause from flooding the log.

use cohort_sql::Throttle;

const LINES_PER_PERIOD: u64 = 20;

thread_local!(static FAILURES: Throttle = const { Throttle::new("failed connections", LINES_PER_PERIOD) });

/// Whether this process may log another line about a connection that failed.
pub fn may_log() -> bool {
    FAILURES.with(Throttle::admits)
}
