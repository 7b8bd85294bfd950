//! One run of one workload on one server: drive it, watch the server meanwhile, and check the invariants.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use cohort_client::Settings;
use nix::time::ClockId;
use serde::Serialize;

use crate::clients::Clients;
use crate::{Connection, Kind, Length, Load, Options, Throwaway};

pub(crate) const PERCENTILES: [(&str, f64); 5] =
    [("p50", 50.0), ("p90", 90.0), ("p99", 99.0), ("p99.9", 99.9), ("max", 100.0)];

const SAMPLE_INTERVAL: Duration = Duration::from_millis(100);
/// A sample costs the server time for each session, so with many of them there are fewer samples.
const SAMPLE_INTERVAL_PER_CLIENT: Duration = Duration::from_micros(500);

const WAITS: &str = "SELECT coalesce(wait_event_type || ':' || wait_event, 'CPU'), count(*)
                     FROM pg_stat_activity WHERE application_name = $1 GROUP BY 1";

const COUNTERS: &str = "
    SELECT name, value::float8 FROM cohort_counters WHERE name <> 'clog_floor'
    UNION ALL SELECT name || '_acquisitions', acquisitions::float8 FROM cohort_latches
    UNION ALL SELECT name || '_blocks', blocks::float8 FROM cohort_latches
    UNION ALL SELECT name || '_wait_us', wait_time::float8 * 1000 FROM cohort_latches
    UNION ALL SELECT 'wal_bytes', wal_bytes::float8 FROM pg_stat_wal";

type Figures = BTreeMap<String, f64>;

/// The result of a run whose invariants held. Figures per transaction cover the warm-up too.
#[derive(Debug, Serialize)]
pub struct Trial {
    /// The commits within the measured time.
    pub transactions: u64,
    pub seconds: f64,
    pub tps: f64,
    /// By percentile. Retries are included.
    pub latency_ms: BTreeMap<&'static str, f64>,
    pub retries_per_transaction: f64,
    /// At a fixed rate, the transactions that fell due and never found a free client.
    pub unstarted: u64,
    pub generator_cpu_us: f64,
    /// Known only of a throwaway server.
    pub server_cpu_us: Option<f64>,
    /// The share of the sampled sessions that each wait event had. `CPU` stands for none.
    pub waits: Figures,
    /// Those of a throwaway server's counters that moved, per transaction.
    pub counters: Figures,
}

impl Trial {
    /// Runs `kind` on the tables that a session with `settings` finds. Connecting is not timed.
    ///
    /// `throwaway` is the server, if it is one. `progress` is told how much time has passed.
    pub async fn run(
        settings: &Settings,
        throwaway: Option<&Throwaway>,
        (kind, options): (&Kind, &Options),
        load: Load,
        progress: impl Fn(Duration),
    ) -> Result<Self> {
        let mut db = Connection::open(settings).await.context("cannot connect")?;
        let run = Arc::from(kind.before_run(&mut db, options, load.clients).await?);
        let (mut marked, mark) = (settings.clone(), format!("cohort-bench {:08x}", fastrand::u32(..)));
        marked.set("application_name", &mark)?;
        let mut sampler = db.another().await?;
        let mut clients = Clients::connect(&marked, &run, load).await?;

        let counters_before = counters(&mut db, throwaway).await?;
        let (cpu_before, start, mut waits) = (cpu(throwaway)?, Instant::now(), Figures::new());
        let warm_up = if let Length::Time { warm_up, .. } = load.length { warm_up } else { Duration::ZERO };
        let watch = async {
            let mut next_sample = warm_up;
            loop {
                tokio::time::sleep(SAMPLE_INTERVAL).await;
                progress(start.elapsed());
                if start.elapsed() >= next_sample {
                    next_sample = start.elapsed() + SAMPLE_INTERVAL_PER_CLIENT * load.clients as u32;
                    for row in sampler.query(WAITS, &[&mark]).await? {
                        *waits.entry(row.get(0)?).or_default() += row.get::<f64>(1)?;
                    }
                }
            }
        };
        let tally = tokio::select! {
            biased;
            tally = clients.run(start) => tally,
            failure = watch => Result::<_>::context(failure, "cannot sample the wait events"),
        }?;
        let (elapsed, cpu_after) = (start.elapsed(), cpu(throwaway)?);
        let mut counters = counters(&mut db, throwaway).await?;
        clients.close().await;

        run.check(&mut db, tally.committed).await.context("an invariant does not hold")?;
        ensure!(tally.committed > 0, "no transaction ran: give it more time, or a higher rate");
        let each = |total: f64| total / tally.committed as f64;
        let micros = |after: Duration, before| each(after.saturating_sub(before).as_secs_f64() * 1e6);
        counters.retain(|name, value| {
            *value = each(*value - counters_before.get(name).unwrap_or(&0.0));
            *value != 0.0
        });
        let total: f64 = waits.values().sum();
        waits.values_mut().for_each(|count| *count /= total);
        let seconds =
            if let Length::Time { measured, .. } = load.length { measured } else { elapsed }.as_secs_f64();
        let latency = |(name, at)| (name, tally.latencies.value_at_percentile(at) as f64 / 1e3);
        Ok(Self {
            transactions: tally.measured,
            seconds,
            tps: tally.measured as f64 / seconds,
            latency_ms: PERCENTILES.map(latency).into(),
            retries_per_transaction: each(tally.retries as f64),
            unstarted: tally.unstarted,
            generator_cpu_us: micros(cpu_after.0, cpu_before.0),
            server_cpu_us: cpu_after.1.zip(cpu_before.1).map(|(after, before)| micros(after, before)),
            waits,
            counters,
        })
    }
}

/// The CPU time of the generator and of the server so far.
fn cpu(server: Option<&Throwaway>) -> Result<(Duration, Option<Duration>)> {
    Ok((ClockId::CLOCK_PROCESS_CPUTIME_ID.now()?.into(), server.map(Throwaway::cpu).transpose()?))
}

async fn counters(db: &mut Connection, server: Option<&Throwaway>) -> Result<Figures> {
    let rows = if server.is_some() { db.query(COUNTERS, &[]).await? } else { Vec::new() };
    rows.iter().map(|row| Ok((row.get(0)?, row.get(1)?))).collect()
}
