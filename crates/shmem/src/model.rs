//! Runs production code under shuttle, which tries many interleavings of its threads.
//!
//! Threads stand for processes. Each atomic operation may switch threads, and a futex is a
//! condition variable without time-outs, so a lost wake-up shows as a deadlock. Shuttle's memory
//! is sequentially consistent: it checks the protocols, not the few weaker orderings.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::sync::{Condvar, Mutex};
pub use shuttle::thread::{JoinHandle, spawn};

use crate::atomic::AtomicU32;

#[derive(Default)]
struct Futexes {
    /// The addresses that threads sleep on, each with a ticket that `futex_wake` removes.
    sleepers: Mutex<(u64, Vec<(usize, u64)>)>,
    changed: Condvar,
}

thread_local! {
    static RUN: RefCell<Option<Rc<Futexes>>> = const { RefCell::new(None) };
}

/// Runs `scenario` under `schedules` seeded schedules: half random, half with few preemptions.
pub fn check(schedules: usize, scenario: impl Fn() + Clone + Send + Sync + 'static) {
    let run = move || {
        RUN.set(Some(Rc::default()));
        scenario();
    };
    let mut config = shuttle::Config::new();
    config.stack_size = 1 << 20;
    config.failure_persistence = shuttle::FailurePersistence::Print;
    shuttle::Runner::new(RandomScheduler::new_from_seed(1, schedules / 2), config.clone()).run(run.clone());
    shuttle::Runner::new(PctScheduler::new_from_seed(1, 3, schedules / 2), config).run(run);
    RUN.set(None);
}

/// Runs `setup` without scheduling points.
pub fn unscheduled<T>(setup: impl FnOnce() -> T) -> T {
    let run = RUN.take();
    let result = setup();
    RUN.set(run);
    result
}

pub(crate) fn active() -> bool {
    RUN.with_borrow(Option::is_some) && !std::thread::panicking()
}

pub(crate) fn step() {
    if active() {
        shuttle::thread::sleep(Duration::ZERO);
    }
}

pub(crate) fn yield_now() {
    shuttle::thread::yield_now();
}

fn futexes() -> Rc<Futexes> {
    RUN.with_borrow(Clone::clone).expect("a model run is active")
}

pub(crate) fn futex_wait(word: &AtomicU32, expected: u32) {
    let futexes = futexes();
    let mut state = futexes.sleepers.lock().expect("not poisoned");
    if word.0.load(SeqCst) == expected {
        state.0 += 1;
        let me = (std::ptr::from_ref(word).addr(), state.0);
        state.1.push(me);
        while state.1.contains(&me) {
            state = futexes.changed.wait(state).expect("not poisoned");
        }
    }
}

pub(crate) fn futex_wake(word: &AtomicU32) {
    let futexes = futexes();
    let mut state = futexes.sleepers.lock().expect("not poisoned");
    state.1.retain(|&(address, _)| address != std::ptr::from_ref(word).addr());
    futexes.changed.notify_all();
}
