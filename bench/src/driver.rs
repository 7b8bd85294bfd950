//! The closed loop: each client starts its next transaction as soon as its last one has committed.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use cohort_client::Client;
use fastrand::Rng;
use futures_util::stream::{self, FuturesUnordered};
use futures_util::{StreamExt, TryStreamExt};

use crate::report::Latencies;
use crate::{Report, Workload};

/// Few enough for any server's listen queue.
const CONNECTIONS_AT_ONCE: usize = 8;

/// How hard, and for how long, to drive a workload.
#[derive(Clone, Copy, Debug)]
pub struct Load {
    pub clients: usize,
    pub length: Length,
    /// Decides every client's random choices.
    pub seed: u64,
}

/// When clients stop starting transactions.
#[derive(Clone, Copy, Debug)]
pub enum Length {
    Time(Duration),
    /// Counted over all clients.
    Transactions(u64),
}

/// Runs `W` on the server at `url`, and then checks its invariants. Connecting is not timed.
pub async fn run<W: Workload>(url: &str, load: Load) -> Result<Report> {
    let inspector = Client::connect(url).await.context("cannot connect")?;
    let workload = W::before_run(&inspector).await?;
    let connections =
        stream::iter(0..load.clients).map(|_| Client::connect(url)).buffered(CONNECTIONS_AT_ONCE);
    let mut clients: Vec<_> = connections.try_collect().await.context("cannot connect all the clients")?;

    let mut seeds = Rng::with_seed(load.seed);
    let race = Race {
        length: load.length,
        start: Instant::now(),
        begun: Cell::new(0),
        latencies: RefCell::default(),
    };
    let loops = clients.iter_mut().map(|client| race.repeat(&workload, client, seeds.fork()));
    loops.collect::<FuturesUnordered<_>>().try_collect::<()>().await.context("a transaction failed")?;
    let report = Report::new(load.clients, race.start.elapsed(), race.latencies.take());

    workload.check(&inspector, report.transactions()).await.context("the check after the run failed")?;
    Ok(report)
}

/// What the clients of one run share.
struct Race {
    length: Length,
    start: Instant,
    begun: Cell<u64>,
    latencies: RefCell<Latencies>,
}

impl Race {
    async fn repeat(&self, workload: &impl Workload, client: &mut Client, mut random: Rng) -> Result<()> {
        while let Some(start) = self.next_start() {
            workload.transaction(client, &mut random).await?;
            self.latencies.borrow_mut().record(start.elapsed());
        }
        Ok(())
    }

    /// The time from which the next transaction's latency counts, or `None` if the run is over.
    fn next_start(&self) -> Option<Instant> {
        let now = Instant::now();
        let begun = self.begun.replace(self.begun.get() + 1);
        match self.length {
            Length::Time(limit) => now - self.start < limit,
            Length::Transactions(limit) => begun < limit,
        }
        .then_some(now)
    }
}
