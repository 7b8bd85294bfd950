//! What ties the engine to a backend's event loop: running fibers, collecting wake-ups from other
//! processes, and choosing when to flush.
//!
//! A flush costs as much CPU as a whole transaction, so a busy backend lets commits gather. It asks
//! for a flush when every active session is waiting for one, when it has had nothing to do for a moment,
//! or when the first commit has waited long enough. If it has only one active session, and the disk has
//! been answering quickly, the backend flushes by itself, which saves two switches of process.
//!
//! Going to sleep and being woken costs more than a statement does. So a backend keeps polling for a
//! moment, and offers its core to others, when work is about to come: while one session's requests come
//! close together, and while several sessions wait for a quick flush.
//!
//! Sessions that have used up a time slice queue for their next one, and the sockets are polled between
//! any two of them. So a short statement waits for one slice, however many long ones are running.

use std::cell::{Cell, OnceCell};
use std::future::poll_fn;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::task::Poll;
use std::time::{Duration, Instant};

use cohort_storage::Engine;
use cohort_storage::fiber::{self, Fiber, Step};
use cohort_storage::memory::Account;
use tokio::net::unix::pipe;
use tokio::runtime::{Builder, LocalOptions, LocalRuntime};
use tokio::sync::{Mutex, Notify};
use tokio::task::Id;

const MAX_FLUSH_DELAY: Duration = Duration::from_millis(1);
const IDLE_POLLING: Duration = Duration::from_micros(50);
const FLUSH_POLLING: Duration = Duration::from_micros(300);
const STACK_SHEDDING: Duration = Duration::from_millis(200);

struct EventLoop {
    engine: &'static Engine,
    /// Counts the times that a fiber has run.
    turns: Cell<u64>,
    /// The sessions that have had a turn since the last flush, as one hashed bit each.
    active: Cell<u64>,
    last_task: Cell<Option<Id>>,
    idle_since: Cell<Option<Instant>>,
    /// Whether the last idle spell was a short one between two turns of one session.
    is_busy: Cell<bool>,
    flush_due: Cell<Option<Instant>>,
    housekeeper: Notify,
    /// Held by the session that is to have the next slice. It is granted in order.
    next_slice: Mutex<()>,
}

thread_local! {
    static EVENT_LOOP: OnceCell<&'static EventLoop> = const { OnceCell::new() };
}

fn current() -> &'static EventLoop {
    EVENT_LOOP.with(|cell| *cell.get().expect("this process is a backend"))
}

pub fn start(engine: &'static Engine) -> io::Result<LocalRuntime> {
    let (turns, active, last_task, idle_since, is_busy, flush_due, housekeeper) = Default::default();
    let state = EVENT_LOOP.with(|cell| {
        *cell.get_or_init(|| {
            Box::leak(Box::new(EventLoop {
                engine,
                turns,
                active,
                last_task,
                idle_since,
                is_busy,
                flush_due,
                housekeeper,
                next_slice: Mutex::new(()),
            }))
        })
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
    runtime.spawn_local(state.keep_house());
    runtime.spawn_local(async {
        loop {
            tokio::time::sleep(STACK_SHEDDING).await;
            fiber::shed_stacks();
        }
    });
    Ok(runtime)
}

impl EventLoop {
    fn idle_time(&self) -> Duration {
        let now = Instant::now();
        let since = self.idle_since.get().unwrap_or(now);
        self.idle_since.set(Some(since));
        now - since
    }

    fn expects_work(&self) -> bool {
        let (engine, idle_time) = (self.engine, self.idle_time());
        engine.wants_flush()
            || idle_time < IDLE_POLLING && self.is_busy.get()
            || idle_time < FLUSH_POLLING && engine.flush_waiters() > 1 && engine.is_flush_quick()
    }

    /// The runtime does not sleep if this wakes a task.
    fn before_sleep(&self) {
        if self.expects_work() {
            return self.housekeeper.notify_one();
        }
        self.engine.set_asleep(true);
        self.engine.collect_mail();
    }

    async fn keep_house(&self) {
        loop {
            self.housekeeper.notified().await;
            let turns = self.turns.get();
            std::thread::yield_now();
            self.engine.collect_mail();
            // The first yield polls the sockets, and the second lets the sessions that were ready run.
            tokio::task::yield_now().await;
            if self.engine.wants_flush() {
                tokio::task::yield_now().await;
                let active = self.active.get().count_ones() as usize;
                if self.turns.get() == turns
                    && (self.engine.flush_waiters() >= active || self.idle_time() >= IDLE_POLLING)
                {
                    self.flush(active <= 1);
                }
            }
        }
    }

    fn flush(&self, is_alone: bool) {
        self.flush_due.set(None);
        self.active.set(0);
        self.engine.start_flush(is_alone);
        self.engine.collect_mail();
    }

    #[inline]
    fn after_turn(&self) {
        self.turns.set(self.turns.get() + 1);
        let task = tokio::task::try_id();
        let is_same_task = self.last_task.replace(task) == task;
        self.active
            .update(|bits| bits | 1 << (BuildHasherDefault::<DefaultHasher>::new().hash_one(task) % 64));
        if let Some(since) = self.idle_since.take() {
            self.is_busy.set(is_same_task && since.elapsed() < 4 * IDLE_POLLING);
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

/// Gives each turn of a connection's task a time slice, and charges it for the memory that it takes.
pub fn metered<T>(task: impl Future<Output = T>) -> impl Future<Output = T> {
    let (mut task, mut account) = (Box::pin(task), Account::default());
    poll_fn(move |context| {
        fiber::start_slice();
        account.charge(|| task.as_mut().poll(context))
    })
}

/// Waits until the task is woken, for whatever reason.
fn woken() -> impl Future<Output = ()> {
    let mut is_woken = false;
    poll_fn(move |_| if std::mem::replace(&mut is_woken, true) { Poll::Ready(()) } else { Poll::Pending })
}

/// Waits for another time slice. A session that is woken meanwhile, as by a cancel, skips the queue.
pub async fn give_way() {
    let _place = tokio::select! {
        biased;
        place = current().next_slice.lock() => Some(place),
        () = woken() => None,
    };
    tokio::task::yield_now().await;
}

/// Runs a fiber to its end, as part of the calling task.
pub async fn drive<T: 'static>(mut fiber: Fiber<T>) -> T {
    loop {
        let step = poll_fn(|context| Poll::Ready(fiber.poll(context.waker()))).await;
        current().after_turn();
        match step {
            Step::Done(result) => return result,
            Step::Yield => Box::pin(give_way()).await,
            Step::Wait(deadline) => match deadline {
                Some(deadline) => _ = Box::pin(tokio::time::timeout_at(deadline.into(), woken())).await,
                None => woken().await,
            },
        }
    }
}
