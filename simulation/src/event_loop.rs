//! Stands in for a backend's event loop. It chooses at random which session runs next, and when to flush.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Wake, Waker};
use std::time::Instant;

use cohort_storage::Engine;
use cohort_storage::fiber::{Fiber, Step};
use cohort_storage::host::{self, Event, Host};

use crate::chance::{one_in, pick};
use crate::scheduler::scheduler;

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

struct Task {
    fiber: Fiber<()>,
    woken: Arc<Woken>,
    deadline: Option<Instant>,
}

/// Serves as the backend `number` until all of `fibers` are done.
pub fn run_sessions(engine: &Engine, number: usize, fibers: Vec<Fiber<()>>) {
    let task = |fiber| Task { fiber, woken: Arc::new(Woken(true.into())), deadline: None };
    let mut tasks: Vec<_> = fibers.into_iter().map(task).collect();
    while !tasks.is_empty() {
        let now = host::now();
        engine.set_asleep(true);
        engine.collect_mail();
        let is_ready = |task: &Task| task.woken.0.load(Relaxed) || task.deadline.is_some_and(|at| at <= now);
        let ready: Vec<_> = (0..tasks.len()).filter(|&index| is_ready(&tasks[index])).collect();
        if ready.is_empty() && !engine.wants_flush() {
            let deadline = tasks.iter().filter_map(|task| task.deadline).min();
            scheduler().wait(Some(Event::Doorbell(number)), deadline.map(|deadline| deadline - now));
        }
        engine.set_asleep(false);
        if ready.is_empty() || one_in(4) {
            engine.start_flush(ready.is_empty() && one_in(2));
        } else {
            let index = pick(&ready);
            let task = &mut tasks[index];
            task.woken.0.store(false, Relaxed);
            match task.fiber.poll(&Waker::from(task.woken.clone())) {
                Step::Done(()) => drop(tasks.remove(index)),
                Step::Wait(deadline) => task.deadline = deadline,
                Step::Yield => task.deadline = Some(now),
            }
        }
    }
}
