//! The clock, sleeps and threads: the operating system's, unless a simulation has taken its place.
//!
//! A simulation runs each of the server's processes as a [`Process`], all on one thread. One runs
//! until it would block, and the simulation then picks the next, so a run can be repeated exactly.
//!
//! ```text
//! simulation ── resume ──▶ WAL writer ▶ latch is taken ▶ Host::wait ▶ switch_out ─┐
//!     ▲───────────────────────────────────────────────────────────────────────────┘
//! ```
//!
//! Only paths that are about to enter the kernel or read the clock ask whether there is one.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::time::{Duration, Instant};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};

use crate::{counters, fiber, latch, show_waits_in, wakeups};

const STACK_SIZE: usize = 8 << 20;

/// What a process may sleep on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// The address of a word.
    Futex(usize),
    /// The number of a backend.
    Doorbell(usize),
}

pub trait Host {
    fn now(&self) -> Instant;
    /// Lets other processes run, until `event` or for `timeout`.
    fn wait(&self, event: Option<Event>, timeout: Option<Duration>);
    fn wake(&self, event: Event);
    fn spawn(&self, body: Box<dyn FnOnce()>);
}

thread_local! {
    static HOST: Cell<Option<&'static dyn Host>> = const { Cell::new(None) };
    static PROCESS: Cell<Option<*const Yielder<(), ()>>> = const { Cell::new(None) };
}

pub fn simulate(host: &'static dyn Host) {
    HOST.set(Some(host));
}

#[inline]
pub fn simulation() -> Option<&'static dyn Host> {
    HOST.get()
}

#[inline]
pub fn now() -> Instant {
    simulation().map_or_else(Instant::now, Host::now)
}

/// Blocks the process. A server that is serving uses [`crate::Wait::sleep`], which others can see.
pub fn sleep(time: Duration) {
    match simulation() {
        Some(host) => host.wait(None, Some(time)),
        None => std::thread::sleep(time),
    }
}

/// Starts a thread that lives as long as the process does.
pub fn spawn(body: impl FnOnce() + Send + 'static) {
    match simulation() {
        Some(host) => host.spawn(Box::new(body)),
        None => drop(std::thread::spawn(body)),
    }
}

/// A simulated process. Dropping it is like killing one: none of its destructors run.
pub struct Process(ManuallyDrop<Coroutine<(), (), ()>>);

impl Process {
    pub fn new(body: impl FnOnce() + 'static) -> Self {
        let stack = DefaultStack::new(STACK_SIZE).expect("address space for a stack");
        Self(ManuallyDrop::new(Coroutine::with_stack(stack, |yielder, ()| {
            PROCESS.set(Some(yielder));
            body();
        })))
    }

    /// Runs it until it calls [`switch_out`] or ends, and tells whether it has ended.
    pub fn resume(&mut self) -> bool {
        with_fresh_locals(|| matches!(self.0.resume(()), CoroutineResult::Return(())))
    }
}

/// Returns from the [`Process::resume`] that runs the caller, from however deep in its fibers.
pub fn switch_out() {
    let yielder = PROCESS.get().expect("a simulated process is running");
    // SAFETY: `PROCESS` is set only while its coroutine runs, and the yielder lives on that stack.
    with_fresh_locals(|| unsafe { &*yielder }.suspend(()));
}

/// Sets aside, during `switch`, what this crate keeps for each process.
fn with_fresh_locals<T>(switch: impl FnOnce() -> T) -> T {
    struct PutBack(Option<*const Yielder<(), ()>>);
    impl Drop for PutBack {
        fn drop(&mut self) {
            PROCESS.set(self.0);
        }
    }
    let _process = PutBack(PROCESS.take());
    let (word, counters) = (show_waits_in(None), counters::count_in(None));
    let result = fiber::set_aside(|| wakeups::set_aside(|| latch::set_aside(switch)));
    show_waits_in(word);
    counters::count_in(counters);
    result
}
