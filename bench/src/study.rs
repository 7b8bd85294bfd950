//! A study puts each case on each server, for some rounds.
//!
//! A machine's speed drifts, so the servers take turns within a round, and ratios are taken round by round.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use fastrand::Rng;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::chart::{self, Quantity};
use crate::results::{Outcome, Results};
use crate::server::Server;
use crate::sweep::Case;
use crate::{Length, Load, Trial, table};

const STEPS_PER_TRIAL: u64 = 1000;

pub struct Study {
    /// An empty one is made from the servers' labels.
    pub title: String,
    pub servers: Vec<Server>,
    /// The server that ratios are relative to.
    pub baseline: usize,
    pub cases: Vec<Case>,
    pub method: Method,
    /// If there is one, each trial gets a new server that first runs this SQL, and turns are in random order.
    pub fresh_start: Option<&'static str>,
    /// Those that the table shows.
    pub counters: &'static [&'static str],
    pub files: Files,
}

#[derive(Clone, Copy)]
pub struct Method {
    pub rounds: u32,
    pub length: Length,
    pub threads: usize,
    pub seed: u64,
}

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Output")]
pub struct Files {
    /// Write all the figures to this file
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Draw the throughput, or with --rate the 99th percentile of latency
    #[arg(long, value_name = "FILE")]
    pub svg: Option<PathBuf>,
    /// Draw the same as a ratio between servers
    #[arg(long, value_name = "FILE")]
    pub ratio_svg: Option<PathBuf>,
}

impl Files {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.json, &self.svg, &self.ratio_svg].into_iter().flatten()
    }
}

impl Study {
    /// The caller stops the servers afterwards, however this ends.
    pub async fn run(&mut self) -> Result<()> {
        let trials = (self.cases.len() * self.servers.len()) as u64 * u64::from(self.method.rounds);
        let bar = ProgressBar::new(trials * STEPS_PER_TRIAL)
            .with_style(
                ProgressStyle::with_template("{elapsed:>4} [{bar:24}] {wide_msg}")?.progress_chars("=> "),
            )
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(250));
        if self.fresh_start.is_none() {
            self.start_all().await?;
        }
        let (mut outcomes, mut random) = (Vec::new(), Rng::with_seed(self.method.seed));
        for case in self.cases.clone() {
            let mut trials: Vec<_> = self.servers.iter().map(|_| Vec::new()).collect();
            let mut turns: Vec<_> = (0..self.servers.len()).collect();
            for _ in 0..self.method.rounds {
                if self.fresh_start.is_some() {
                    random.shuffle(&mut turns);
                }
                let seed = random.u64(..);
                for &turn in &turns {
                    let name = format!("{}: {}", self.servers[turn].label, case.words().join(", "));
                    bar.set_message(name.clone());
                    trials[turn].push(self.trial(turn, &case, seed, &bar).await.context(name)?);
                }
            }
            let outcome = Outcome::new(case, &self.servers, trials, self.baseline);
            bar.suspend(|| writeln!(std::io::stdout(), "{}", table::show(&outcome, self.counters)))?;
            outcomes.push(outcome);
            // After each case, so that a study that is cut short keeps what it has.
            self.save(&outcomes)?;
        }
        Ok(())
    }

    async fn start_all(&mut self) -> Result<()> {
        let clients = self.cases.iter().map(|case| case.clients).max().unwrap_or(0);
        for server in &mut self.servers {
            server.start(clients, None).await?;
        }
        if let [first, second] = &mut self.servers[..]
            && first.label == second.label
        {
            first.label += " (first)";
            second.label += " (second)";
        }
        if self.title.is_empty() {
            let labels: Vec<_> = self.servers.iter().map(|server| server.label.as_str()).collect();
            self.title = labels.join(" and ");
        }
        Ok(())
    }

    async fn trial(&mut self, turn: usize, case: &Case, seed: u64, bar: &ProgressBar) -> Result<Trial> {
        let (server, Method { length, threads, .. }) = (&mut self.servers[turn], self.method);
        if let Some(sql) = self.fresh_start {
            server.start(case.clients, case.backends).await?;
            server.connect().await?.batch(sql).await?;
        }
        let load =
            Load { clients: case.clients as usize, threads, rate: case.rate.map(f64::from), length, seed };
        let before = bar.position();
        let progress = |elapsed: Duration| {
            if let Length::Time { warm_up, measured } = length {
                let share = elapsed.div_duration_f64(warm_up + measured).min(1.0);
                bar.set_position(before + (share * STEPS_PER_TRIAL as f64) as u64);
            }
        };
        let trial = server.trial(case, load, progress).await?;
        bar.set_position(before + STEPS_PER_TRIAL);
        if self.fresh_start.is_some() {
            server.stop().await?;
        }
        Ok(trial)
    }

    fn save(&self, outcomes: &[Outcome]) -> Result<()> {
        let results = Results::new(self, outcomes);
        let write = |path: &Option<PathBuf>, text: &dyn Fn() -> Result<String>| {
            let Some(path) = path else { return Ok(()) };
            std::fs::write(path, text()?).with_context(|| format!("cannot write {}", path.display()))
        };
        write(&self.files.json, &|| Ok(serde_json::to_string_pretty(&results)? + "\n"))?;
        write(&self.files.svg, &|| chart::draw(&results, Quantity::Absolute))?;
        write(&self.files.ratio_svg, &|| chart::draw(&results, Quantity::Ratio))
    }
}
