//! Waiting for a condition on atomics, at no cost to the other side while nobody waits.
//!
//! ```text
//! waiter:    count += 1   then   read the condition   then   sleep
//! notifier:  change it    then   read count           then   wake, unless count is 0
//! ```
//!
//! If either load could pass the store before it, the waiter might see the old condition while
//! the notifier sees no waiter. So the change must be a full barrier: `store`, not `store_release`.

use std::time::Duration;

use zerocopy::FromZeros;

use crate::atomic::AtomicU32;
use crate::{Wait, futex, host};

/// About two microseconds: longer than most latches are held, shorter than a sleep costs.
const SPINS: u32 = 100;

/// Retries `ready` for a moment without leaving the CPU.
#[inline]
pub fn spin_until(mut ready: impl FnMut() -> bool) -> bool {
    #[cfg(feature = "model")]
    if crate::model::active() {
        return ready();
    }
    (0..SPINS).any(|_| {
        ready() || {
            std::hint::spin_loop();
            false
        }
    })
}

/// Waits out a few instructions of another process, which may have lost its CPU among them.
#[inline]
pub fn yield_until(why: Wait, mut ready: impl FnMut() -> bool) {
    let mut waiting = None;
    while !spin_until(&mut ready) {
        waiting.get_or_insert_with(|| why.begin());
        #[cfg(feature = "model")]
        if crate::model::active() {
            crate::model::yield_now();
            continue;
        }
        match host::simulation() {
            Some(host) => host.wait(None, Some(Duration::ZERO)),
            None => std::thread::yield_now(),
        }
    }
}

#[derive(Default, FromZeros)]
#[repr(C)]
pub struct WaitList {
    waiters: AtomicU32,
    notifications: AtomicU32,
}

impl WaitList {
    /// Blocks the process until `ready` holds or `timeout` passes, and tells whether it holds.
    pub fn wait(&self, why: Wait, timeout: Option<Duration>, mut ready: impl FnMut() -> bool) -> bool {
        let deadline = timeout.map(|timeout| host::now() + timeout);
        self.waiters.fetch_add(1);
        let outcome = loop {
            let seen = self.notifications.load();
            if ready() {
                break true;
            }
            let left = deadline.map(|deadline| deadline.saturating_duration_since(host::now()));
            if left == Some(Duration::ZERO) {
                break false;
            }
            why.during(|| futex::wait(&self.notifications, seen, left));
        };
        self.waiters.fetch_sub(1);
        outcome
    }

    #[inline]
    pub fn notify(&self) {
        if self.waiters.load() != 0 {
            self.notifications.fetch_add(1);
            futex::wake_all(&self.notifications);
        }
    }
}
