//! What every test needs: a real server, sessions with it, and a way to wait for a condition.
//!
//! ```text
//! let mut server = Server::with(&["shared_buffers=2MB"]);
//! server.connect().run("CREATE TABLE t (id int); INSERT INTO t VALUES (7)");
//! server.crash_and_start();
//! assert_eq!(server.connect().number("SELECT id FROM t"), 7);
//! ```

mod crowd;
mod indexes;
mod log;
mod port;
mod process;
mod reply;
mod server;
mod session;

use std::time::{Duration, Instant};

pub use crowd::Crowd;
pub use indexes::assert_index_agrees;
pub use port::Port;
pub use reply::{Event, Failure, Report};
pub use server::{PASSWORD, Server};
pub use session::{Address, Session};

/// How long anything may take before a test calls it a hang.
pub const PATIENCE: Duration = Duration::from_mins(1);

const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// Calls `attempt` until it gives a value. Fails the test if that never happens.
#[track_caller]
pub fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Returns once `condition` holds. Fails the test if that never happens.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    wait_for(what, || condition().then_some(()));
}

/// The seed of a randomized test: 1, unless `COHORT_SEED` gives another.
pub fn seed() -> u64 {
    std::env::var("COHORT_SEED").map_or(1, |seed| seed.parse().expect("a number in COHORT_SEED"))
}
