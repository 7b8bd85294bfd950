//! Sleeping on a word of shared memory.

use std::time::Duration;

use rustix::thread::futex::{self, Flags, Timespec};

use crate::atomic::AtomicU32;
use crate::host::{self, Event};

fn event(word: &AtomicU32) -> Event {
    Event::Futex(std::ptr::from_ref(word).addr())
}

/// Sleeps if `word` still holds `expected`. It may return for no reason.
pub(crate) fn wait(word: &AtomicU32, expected: u32, timeout: Option<Duration>) {
    #[cfg(feature = "model")]
    if crate::model::active() {
        return crate::model::futex_wait(word, expected);
    }
    if let Some(host) = host::simulation() {
        if word.load() == expected {
            host.wait(Some(event(word)), timeout);
        }
        return;
    }
    let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
    // A changed word, a signal and a time-out all mean the same to the caller: look again.
    let _ = futex::wait(&word.0, Flags::empty(), expected, timeout.as_ref());
}

#[cold]
pub(crate) fn wake_all(word: &AtomicU32) {
    #[cfg(feature = "model")]
    if crate::model::active() {
        return crate::model::futex_wake(word);
    }
    if let Some(host) = host::simulation() {
        return host.wake(event(word));
    }
    futex::wake(&word.0, Flags::empty(), i32::MAX as u32).expect("the word is mapped and aligned");
}
