//! The clients of a run. They are dealt out to threads, and each thread has an event loop of its own.

use std::cell::RefCell;
use std::ops::Range;
use std::os::fd::AsFd;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use cohort_client::Settings;
use fastrand::Rng;
use futures_util::future::join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use nix::sys::time::TimeSpec;
use nix::sys::timerfd::{ClockId, Expiration, TimerFd, TimerFlags, TimerSetTimeFlags};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::runtime::{Builder, LocalOptions};
use tokio::sync::{Mutex, mpsc, watch};
use tokio::task::JoinSet;

use crate::pace::{Length, Pace, Tally};
use crate::{Connection, Run, ServerError};

/// For each thread. Few enough for any server's listen queue.
const CONNECTIONS_AT_ONCE: usize = 4;

/// How hard, and for how long, to drive a workload.
#[derive(Clone, Copy, Debug)]
pub struct Load {
    pub clients: usize,
    /// No more are used than there are clients.
    pub threads: usize,
    /// Transactions per second, or `None` for a closed loop.
    pub rate: Option<f64>,
    pub length: Length,
    /// Decides every random choice.
    pub seed: u64,
}

/// Connected clients. Dropping this ends their sessions, wherever they are.
pub(crate) struct Clients {
    threads: usize,
    start: watch::Sender<Option<Instant>>,
    /// Each thread reports twice: when it has connected, and when it has finished.
    reports: mpsc::UnboundedReceiver<Result<Tally>>,
}

impl Clients {
    pub async fn connect(settings: &Settings, run: &Arc<dyn Run>, load: Load) -> Result<Self> {
        let threads = load.threads.min(load.clients);
        let ((start, started), (reporter, reports)) = (watch::channel(None), mpsc::unbounded_channel());
        let mut seeds = Rng::with_seed(load.seed);
        for thread in 0..threads {
            let clients = load.clients * thread / threads..load.clients * (thread + 1) / threads;
            let share = Share { settings: settings.clone(), run: run.clone(), load, clients };
            let (random, started, reporter) = (seeds.fork(), started.clone(), reporter.clone());
            std::thread::Builder::new().name("clients".into()).spawn(move || {
                let runtime = Builder::new_current_thread().enable_all().build_local(LocalOptions::default());
                let outcome =
                    runtime.map(|runtime| runtime.block_on(share.serve(random, started, &reporter)));
                if let Err(error) = outcome.unwrap_or_else(|error| Err(error.into())) {
                    _ = reporter.send(Err(error));
                }
            })?;
        }
        drop(reporter);
        let mut clients = Self { threads, start, reports };
        clients.gather().await.with_context(|| format!("cannot connect {} clients", load.clients))?;
        Ok(clients)
    }

    /// Runs them all to the end.
    pub async fn run(&mut self, start: Instant) -> Result<Tally> {
        self.start.send_replace(Some(start));
        self.gather().await.context("a transaction failed")
    }

    /// Returns when the server has room for as many clients again.
    pub async fn close(mut self) {
        drop(self.start);
        while self.reports.recv().await.is_some() {}
    }

    async fn gather(&mut self) -> Result<Tally> {
        let mut sum = Tally::default();
        for _ in 0..self.threads {
            sum.add(&self.reports.recv().await.context("a thread of clients has died")??);
        }
        Ok(sum)
    }
}

/// One thread's part of a run.
struct Share {
    settings: Settings,
    run: Arc<dyn Run>,
    load: Load,
    clients: Range<usize>,
}

impl Share {
    async fn serve(
        self,
        mut random: Rng,
        mut started: watch::Receiver<Option<Instant>>,
        reporter: &mpsc::UnboundedSender<Result<Tally>>,
    ) -> Result<()> {
        let opened = stream::iter(self.clients.clone()).map(|_| Connection::open(&self.settings));
        let connections: Vec<_> = opened.buffered(CONNECTIONS_AT_ONCE).try_collect().await?;
        _ = reporter.send(Ok(Tally::default()));
        let start = started.wait_for(Option::is_some).await?.expect("it was waited for");

        let race = Rc::new(Race {
            run: self.run.clone(),
            start,
            pace: RefCell::new(self.pace(random.fork())),
            alarm: self.load.rate.map(|_| Alarm::new().map(Mutex::new)).transpose()?,
        });
        let mut loops = JoinSet::new();
        for (client, db) in self.clients.zip(connections) {
            loops.spawn_local(race.clone().repeat(client, db, random.fork()));
        }
        let mut connections = Vec::new();
        loop {
            tokio::select! {
                ended = loops.join_next() => match ended {
                    Some(ended) => connections.push(ended??),
                    None => break,
                },
                _ = started.changed() => return Ok(()),
            }
        }
        _ = reporter.send(Ok(std::mem::take(&mut race.pace.borrow_mut().tally)));
        // Ending sessions takes CPU, so it waits until the run has been measured.
        _ = started.changed().await;
        join_all(connections.into_iter().map(Connection::close)).await;
        Ok(())
    }

    fn pace(&self, random: Rng) -> Pace {
        let Load { clients: all, rate, mut length, .. } = self.load;
        if let Length::Transactions(count) = &mut length {
            let up_to = |client| (u128::from(*count) * client as u128 / all as u128) as u64;
            *count = up_to(self.clients.end) - up_to(self.clients.start);
        }
        Pace::new(length, rate.map(|rate| rate * self.clients.len() as f64 / all as f64), random)
    }
}

/// What the clients of one thread share.
struct Race {
    run: Arc<dyn Run>,
    start: Instant,
    pace: RefCell<Pace>,
    /// At a fixed rate, free clients queue for this, and the first sleeps until a transaction is due.
    alarm: Option<Mutex<Alarm>>,
}

impl Race {
    async fn repeat(
        self: Rc<Self>,
        client: usize,
        mut db: Connection,
        mut random: Rng,
    ) -> Result<Connection> {
        while let Some(due) = self.next_due().await? {
            let before = random.clone();
            while let Err(error) = self.run.transaction(&mut db, client, &mut random).await {
                if !error.downcast_ref().is_some_and(ServerError::is_conflict) {
                    return Err(error);
                }
                db.batch("ROLLBACK").await?;
                self.pace.borrow_mut().tally.retries += 1;
                random = before.clone();
            }
            self.pace.borrow_mut().commit(due, self.start.elapsed());
        }
        Ok(db)
    }

    async fn next_due(&self) -> Result<Option<Duration>> {
        let next = || self.pace.borrow_mut().next_due(self.start.elapsed());
        let Some(alarm) = &self.alarm else { return Ok(next()) };
        let mut alarm = alarm.lock().await;
        let Some(due) = next() else { return Ok(None) };
        alarm.sleep_until(self.start + due).await?;
        Ok(Some(due))
    }
}

/// tokio's timer rounds up to milliseconds, which would be most of a fast transaction's latency.
struct Alarm {
    timer: TimerFd,
    /// The same timer. It reads like a pipe.
    expiries: pipe::Receiver,
}

impl Alarm {
    fn new() -> Result<Self> {
        let timer =
            TimerFd::new(ClockId::CLOCK_MONOTONIC, TimerFlags::TFD_NONBLOCK | TimerFlags::TFD_CLOEXEC)?;
        let expiries = pipe::Receiver::from_owned_fd_unchecked(timer.as_fd().try_clone_to_owned()?)?;
        Ok(Self { timer, expiries })
    }

    async fn sleep_until(&mut self, time: Instant) -> Result<()> {
        if let Some(left) = time.checked_duration_since(Instant::now()).filter(|left| !left.is_zero()) {
            self.timer.set(Expiration::OneShot(TimeSpec::from(left)), TimerSetTimeFlags::empty())?;
            // With room for more than the 8 bytes that come, tokio knows that it need not read again.
            _ = self.expiries.read(&mut [0; 16]).await?;
        }
        Ok(())
    }
}
