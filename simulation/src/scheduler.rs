//! Takes the kernel's place: a clock that moves only when told to, and a seeded choice of the next
//! process to run.
//!
//! A process loses its turn whenever it waits or uses the disk, and now and then when it reads the
//! clock or wakes another. When none can run, the clock jumps to the earliest deadline.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use cohort_storage::host::{self, Event, Host, Process};

use crate::chance::{self, micros, one_in};

/// A server that is up for this long has stopped getting anywhere.
const LONGEST_LIFE: Duration = Duration::from_mins(1);

struct Slot {
    name: &'static str,
    /// Taken out while it runs, and gone once it has ended.
    process: Option<Process>,
    event: Option<Event>,
    deadline: Duration,
}

pub struct Scheduler {
    start: Instant,
    clock: Cell<Duration>,
    slots: RefCell<Vec<Slot>>,
    running: Cell<Option<usize>>,
    /// Doorbells that rang while their backend was busy.
    rung: RefCell<Vec<Event>>,
    is_down: Cell<bool>,
}

thread_local! {
    static SCHEDULER: &'static Scheduler = Box::leak(Box::new(Scheduler {
        start: Instant::now(),
        clock: Cell::default(),
        slots: RefCell::default(),
        running: Cell::default(),
        rung: RefCell::default(),
        is_down: Cell::default(),
    }));
}

pub fn scheduler() -> &'static Scheduler {
    SCHEDULER.with(|scheduler| *scheduler)
}

impl Scheduler {
    pub fn clock(&self) -> Duration {
        self.clock.get()
    }

    pub fn running(&self) -> &'static str {
        self.running.get().map_or("", |index| self.slots.borrow()[index].name)
    }

    pub fn start(&self, name: &'static str, body: impl FnOnce() + 'static) {
        let process = Some(Process::new(body));
        self.slots.borrow_mut().push(Slot { name, process, event: None, deadline: Duration::ZERO });
    }

    pub fn is_alive(&self, name: &str) -> bool {
        self.slots.borrow().iter().any(|slot| slot.name == name && slot.process.is_some())
    }

    /// Runs `first` and all that it starts, until one of them calls [`Self::kill_all`].
    pub fn run(&'static self, first: impl FnOnce() + 'static) {
        host::simulate(self);
        self.start("supervisor", first);
        let limit = self.clock() + LONGEST_LIFE;
        while !self.is_down.take() {
            let index = self.choose(limit);
            let mut process = self.slots.borrow_mut()[index].process.take().expect("it was chosen");
            self.running.set(Some(index));
            let has_ended = process.resume();
            self.running.set(None);
            self.slots.borrow_mut()[index].process = (!has_ended).then_some(process);
        }
        self.slots.take();
        self.rung.take();
    }

    fn choose(&self, limit: Duration) -> usize {
        let slots = self.slots.borrow();
        let alive = || slots.iter().enumerate().filter(|(_, slot)| slot.process.is_some());
        let earliest = alive().map(|(_, slot)| slot.deadline).min().unwrap_or(Duration::MAX);
        let now = earliest.max(self.clock() + micros(1..10));
        assert!(
            now < limit,
            "the server is stuck: {:?}",
            alive().map(|(_, slot)| (slot.name, slot.event, slot.deadline)).collect::<Vec<_>>()
        );
        self.clock.set(now);
        let ready = || alive().filter(|(_, slot)| slot.deadline <= now);
        ready().nth(chance::within(0..ready().count() as u64) as usize).expect("in range").0
    }

    pub fn kill_all(&self) -> ! {
        self.is_down.set(true);
        host::switch_out();
        unreachable!("a dead process is not resumed")
    }

    /// As when a process loses its core, mostly for a moment.
    fn maybe_preempt(&self) {
        if one_in(8) {
            self.wait(None, Some(micros(0..if one_in(20) { 3000 } else { 50 })));
        }
    }
}

impl Host for Scheduler {
    fn now(&self) -> Instant {
        self.maybe_preempt();
        self.start + self.clock()
    }

    fn wait(&self, event: Option<Event>, timeout: Option<Duration>) {
        let index = self.running.get().expect("only a process can wait");
        if self.rung.borrow_mut().extract_if(.., |rung| Some(*rung) == event).count() > 0 {
            return;
        }
        {
            let slot = &mut self.slots.borrow_mut()[index];
            slot.event = event;
            slot.deadline = timeout.map_or(Duration::MAX, |timeout| self.clock() + timeout + micros(0..30));
        }
        host::switch_out();
        self.slots.borrow_mut()[index].event = None;
    }

    fn wake(&self, event: Event) {
        let mut is_heard = false;
        for slot in self.slots.borrow_mut().iter_mut().filter(|slot| slot.event == Some(event)) {
            (slot.deadline, is_heard) = (Duration::ZERO, true);
        }
        if !is_heard && matches!(event, Event::Doorbell(_)) {
            self.rung.borrow_mut().push(event);
        }
        self.maybe_preempt();
    }

    fn spawn(&self, body: Box<dyn FnOnce()>) {
        self.start("thread", body);
    }
}
