//! Keeps what anybody on the network can cause from flooding the log.

use std::cell::Cell;
use std::time::{Duration, Instant};

const PERIOD: Duration = Duration::from_secs(10);
const LINES_PER_PERIOD: u64 = 20;

thread_local! {
    /// When the period began, and how many lines were wanted in it.
    static RECENT: Cell<Option<(Instant, u64)>> = const { Cell::new(None) };
}

/// Whether this process may log another line about a connection that failed.
pub fn may_log() -> bool {
    let now = Instant::now();
    let (mut since, mut wanted) = RECENT.get().unwrap_or((now, 0));
    if now - since >= PERIOD {
        if wanted > LINES_PER_PERIOD {
            tracing::info!("{} more failed connections were not logged", wanted - LINES_PER_PERIOD);
        }
        (since, wanted) = (now, 0);
    }
    RECENT.set(Some((since, wanted + 1)));
    wanted < LINES_PER_PERIOD
}
