//! The one source of every choice in a run, and the count of what the run did.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;

thread_local! {
    static RNG: RefCell<Rng> = const { RefCell::new(Rng::with_seed(0)) };
    static COUNTS: RefCell<BTreeMap<String, u64>> = const { RefCell::new(BTreeMap::new()) };
    static FINGERPRINT: Cell<u64> = const { Cell::new(0) };
}

pub fn seed(seed: u64) {
    RNG.set(Rng::with_seed(seed));
}

pub fn within(range: Range<u64>) -> u64 {
    RNG.with_borrow_mut(|rng| rng.u64(range))
}

pub fn one_in(times: u64) -> bool {
    within(0..times) == 0
}

pub fn pick<T: Clone>(choices: &[T]) -> T {
    choices[within(0..choices.len() as u64) as usize].clone()
}

pub fn micros(range: Range<u64>) -> Duration {
    Duration::from_micros(within(range))
}

pub fn count(name: &str) {
    add(name, 1);
}

pub fn add(name: &str, amount: u64) {
    COUNTS.with_borrow_mut(|counts| *counts.entry(name.into()).or_default() += amount);
}

pub fn counts() -> BTreeMap<String, u64> {
    COUNTS.take()
}

/// Folds an event into the [`fingerprint`].
pub fn note(event: impl Hash) {
    let mut hasher = DefaultHasher::new();
    (FINGERPRINT.get(), event).hash(&mut hasher);
    FINGERPRINT.set(hasher.finish());
}

/// Equal for two runs only if they did the same things at the same moments.
pub fn fingerprint() -> u64 {
    FINGERPRINT.get()
}
