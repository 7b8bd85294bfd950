//! What ties the engine to a backend's event loop: running fibers, collecting wake-ups from other
//! processes, and choosing when to flush.
//!
//! A flush costs as much CPU as a whole transaction, so a busy backend lets commits gather. It asks
//! for a flush when it has run out of other work, or when the first of them has waited long enough.
//! A backend with one active session flushes by itself, which saves two switches of process.

use std::cell::{Cell, OnceCell};
use std::future::poll_fn;
use std::io;
use std::task::Poll;
use std::time::{Duration, Instant};

use cohort_storage::Engine;
use cohort_storage::fiber::{Fiber, Step};
use tokio::net::unix::pipe;
use tokio::runtime::{Builder, LocalOptions, LocalRuntime};
use tokio::sync::Notify;
use tokio::task::Id;

const MAX_FLUSH_DELAY: Duration = Duration::from_millis(1);
/// A session counts as alone once it has had this many turns in a row.
const TURNS_ALONE: u64 = 64;

struct EventLoop {
    engine: &'static Engine,
    /// Counts the times that a fiber has run.
    turns: Cell<u64>,
    /// The task that ran last, and the turn from which no other has.
    streak: Cell<(Option<Id>, u64)>,
    flush_due: Cell<Option<Instant>>,
    flusher: Notify,
}

thread_local! {
    static EVENT_LOOP: OnceCell<&'static EventLoop> = const { OnceCell::new() };
}

fn current() -> &'static EventLoop {
    EVENT_LOOP.with(|cell| *cell.get().expect("this process is a backend"))
}

pub fn start(engine: &'static Engine) -> io::Result<LocalRuntime> {
    let (turns, streak, flush_due, flusher) = Default::default();
    let state = EVENT_LOOP.with(|cell| {
        *cell.get_or_init(|| Box::leak(Box::new(EventLoop { engine, turns, streak, flush_due, flusher })))
    });
    let runtime = Builder::new_current_thread()
        .enable_all()
        .on_thread_park(|| current().before_sleep())
        .on_thread_unpark(|| current().engine.set_asleep(false))
        .build_local(LocalOptions::default())?;
    let _entered = runtime.enter();
    let doorbell = pipe::Receiver::from_owned_fd_unchecked(engine.doorbell().try_clone_to_owned()?)?;
    runtime.spawn_local(async move {
        // Each ring is an edge of its own, so the eventfd need never be read.
        while doorbell.readable().await.is_ok() {
            _ = doorbell.try_io(|| Err::<(), _>(io::ErrorKind::WouldBlock.into()));
            engine.collect_mail();
        }
    });
    runtime.spawn_local(state.flush_when_dry());
    Ok(runtime)
}

impl EventLoop {
    /// The runtime does not sleep if this wakes a task.
    fn before_sleep(&self) {
        if self.engine.wants_flush() {
            if self.turns.get() - self.streak.get().1 < TURNS_ALONE {
                return self.flusher.notify_one();
            }
            self.flush(true);
        }
        self.engine.set_asleep(true);
        self.engine.collect_mail();
    }

    async fn flush_when_dry(&self) {
        loop {
            self.flusher.notified().await;
            // Yielding polls the sockets, and comes back after the sessions that were ready.
            let mut seen = None;
            while self.engine.wants_flush() && seen.replace(self.turns.get()) != Some(self.turns.get()) {
                tokio::task::yield_now().await;
                tokio::task::yield_now().await;
            }
            self.flush(false);
        }
    }

    fn flush(&self, here: bool) {
        self.flush_due.set(None);
        self.engine.start_flush(here);
    }

    #[inline]
    fn after_turn(&self) {
        self.turns.set(self.turns.get() + 1);
        let task = tokio::task::try_id();
        if self.streak.get().0 != task {
            self.streak.set((task, self.turns.get()));
        }
        self.engine.collect_mail();
        if self.engine.wants_flush() {
            let now = Instant::now();
            match self.flush_due.get() {
                None => self.flush_due.set(Some(now + MAX_FLUSH_DELAY)),
                Some(due) if now >= due => self.flush(false),
                Some(_) => {}
            }
        }
    }
}

/// Runs a fiber to its end, as part of the calling task.
pub async fn drive<T: 'static>(mut fiber: Fiber<T>) -> T {
    loop {
        let step = poll_fn(|context| Poll::Ready(fiber.poll(context.waker()))).await;
        current().after_turn();
        match step {
            Step::Done(result) => return result,
            Step::Yield => tokio::task::yield_now().await,
            Step::Wait(deadline) => {
                let mut is_woken = false;
                let woken = poll_fn(|_| {
                    if std::mem::replace(&mut is_woken, true) { Poll::Ready(()) } else { Poll::Pending }
                });
                match deadline {
                    Some(deadline) => _ = Box::pin(tokio::time::timeout_at(deadline.into(), woken)).await,
                    None => woken.await,
                }
            }
        }
    }
}
