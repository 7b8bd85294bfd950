//! Sleeping on a word of shared memory.

use std::time::Duration;

use rustix::thread::futex::{self, Flags, Timespec};

use crate::atomic::AtomicU32;

/// Sleeps if `word` still holds `expected`. It may return for no reason.
pub(crate) fn wait(word: &AtomicU32, expected: u32, timeout: Option<Duration>) {
    #[cfg(feature = "model")]
    if crate::model::active() {
        return crate::model::futex_wait(word, expected);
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
    futex::wake(&word.0, Flags::empty(), i32::MAX as u32).expect("the word is mapped and aligned");
}
