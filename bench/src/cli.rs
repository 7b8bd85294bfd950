//! The command line's options, and the studies that they ask for.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Args, Parser, Subcommand, value_parser};

use crate::experiments::{self, Experiment};
use crate::results::cores;
use crate::server::{Place, Server};
use crate::study::{Files, Method, Study};
use crate::sweep::{self, Case, Sweep};
use crate::throwaway::Setting;
use crate::{Kind, Length};

const MOST_BACKENDS: u32 = 60;
/// "Far more backends than cores" is this many for each.
const CROWD: u32 = 16;
const LONGEST_SECONDS: f64 = 1e6;

const EXAMPLES: &str = "\
Examples:
  cohort-bench run tpcb                          On a throwaway Cohort
  cohort-bench run tpcb --clients 1,8,64 --url postgres://user@host:5432/db
  cohort-bench compare tpcb,tpcc --against postgres://user@host:5432/db --ratio-svg ratio.svg
  cohort-bench experiment early-lock-release";

/// A load generator for Cohort and PostgreSQL
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Load data, run workloads on it, and check their invariants
    Run {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        work: Work,
        #[command(flatten)]
        common: Common,
    },
    /// Run workloads on two servers by turns, and give the first one's figures over the second's
    Compare {
        #[command(flatten)]
        target: Target,
        /// The second server [default: a throwaway Cohort]
        #[arg(long, value_name = "URL", help_heading = "Server")]
        against: Option<String>,
        /// A setting for the second server, if it is a throwaway
        #[arg(long, value_name = "NAME=VALUE", value_parser = setting, conflicts_with = "against")]
        #[arg(help_heading = "Server")]
        against_set: Vec<Setting>,
        /// What to call the second server
        #[arg(long, value_name = "TEXT", help_heading = "Server")]
        against_label: Option<String>,
        #[command(flatten)]
        work: Work,
        #[command(flatten)]
        common: Common,
    },
    /// Run one of Cohort's mechanisms on and off, and draw the result
    Experiment(Experiments),
    /// Load data that stays, for later runs with the same --scale, --unlogged and --tables
    Init {
        /// The server, as postgres://user:password@host:port/database
        #[arg(long)]
        url: String,
        #[command(flatten)]
        work: Work,
    },
}

#[derive(Args)]
#[command(next_help_heading = "Server")]
pub struct Target {
    /// The server, as postgres://user:password@host:port/database [default: a throwaway Cohort]
    #[arg(long, conflicts_with = "set")]
    pub url: Option<String>,
    /// What to call it
    #[arg(long, value_name = "TEXT")]
    pub label: Option<String>,
}

#[derive(Parser)]
pub struct Work {
    /// One workload, or a list such as tpcb,tpcc
    #[arg(required = true, num_args = 1, value_delimiter = ',', value_parser = sweep::workload())]
    #[arg(help_heading = None)]
    workloads: Vec<&'static Kind>,
    #[command(flatten)]
    pub sweep: Sweep,
}

#[derive(Args)]
#[command(next_help_heading = "Measuring")]
pub struct Common {
    /// The measured time of each trial [default: 10 for run, 5 for compare, about 2 for an experiment]
    #[arg(short = 'T', long, value_parser = seconds)]
    seconds: Option<Duration>,
    /// Unmeasured time before it [default: a fifth of --seconds]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    warm_up: Option<Duration>,
    /// End a trial after this many transactions in all, with no warm-up
    #[arg(short, long, value_name = "N", conflicts_with_all = ["seconds", "warm_up"])]
    #[arg(value_parser = value_parser!(u64).range(1..))]
    transactions: Option<u64>,
    /// The trials of each case on each server [default: 1 for run, otherwise 3]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=10_000))]
    rounds: Option<u32>,
    /// The threads that the clients are spread over [default: one for each core]
    #[arg(short = 'j', long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Decides the random choices [default: a new one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// A setting for the throwaway server, such as shared_buffers=4GB
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting, help_heading = "Server")]
    pub set: Vec<Setting>,
    /// Where a throwaway server makes its data folder. The disk matters
    #[arg(long, value_name = "DIR", default_value = ".", help_heading = "Server")]
    data_parent: PathBuf,
    /// The title of the charts
    #[arg(long, value_name = "TEXT", help_heading = "Output")]
    title: Option<String>,
    #[command(flatten)]
    files: Files,
}

#[derive(Args)]
pub struct Experiments {
    /// Without a name, they are listed
    #[arg(value_parser = experiment_names())]
    pub name: Option<String>,
    /// The values of the setting to run with [default: one for each core, and 16 for each, up to 60]
    #[arg(long, value_name = "N", value_delimiter = ',', help_heading = "Server")]
    #[arg(value_parser = value_parser!(u32).range(1..=i64::from(MOST_BACKENDS)))]
    backends: Vec<u32>,
    /// Where NAME.json and NAME.svg go, unless --json and --svg say otherwise
    #[arg(long, value_name = "DIR", default_value = "bench-results", help_heading = "Output")]
    out: PathBuf,
    #[command(flatten)]
    sweep: Sweep,
    #[command(flatten)]
    common: Common,
}

fn experiment_names() -> PossibleValuesParser {
    let each = experiments::ALL.iter().map(|it| PossibleValue::new(it.name).help(it.title));
    PossibleValuesParser::new(each.chain([PossibleValue::new("all").help("Each of them in turn")]))
}

fn seconds(text: &str) -> Result<Duration> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=LONGEST_SECONDS).contains(seconds));
    Ok(Duration::from_secs_f64(seconds.with_context(|| format!("expected 0 to {LONGEST_SECONDS} seconds"))?))
}

fn setting(text: &str) -> Result<Setting> {
    let (name, value) = text.split_once('=').context("expected NAME=VALUE")?;
    match name.trim().to_lowercase().as_str() {
        "port" | "listen_addresses" | "search_path" => bail!("cohort-bench chooses that itself"),
        "synchronous_commit" => bail!("use --synchronous-commit"),
        name => Ok((name.into(), value.into())),
    }
}

impl Work {
    pub fn cases(&self) -> Result<Vec<Case>> {
        self.sweep.cases(&self.workloads, &Sweep::default())
    }
}

impl Common {
    pub fn server(&self, label: Option<&str>, url: Option<&str>, settings: &[Setting]) -> Result<Server> {
        let place = match url {
            Some(url) => Place::Url(url.parse()?),
            None => Place::Throwaway { parent: self.data_parent.clone(), settings: settings.to_vec() },
        };
        Ok(Server::new(label.unwrap_or_default(), place))
    }

    /// Its baseline is the last server. `seconds` and `rounds` are the defaults.
    pub fn study(&self, servers: Vec<Server>, cases: Vec<Case>, seconds: f64, rounds: u32) -> Result<Study> {
        let measured = self.seconds.unwrap_or(Duration::from_secs_f64(seconds));
        ensure!(!measured.is_zero(), "--seconds must be more than 0");
        ensure!(
            self.files.ratio_svg.is_none() || servers.len() > 1,
            "--ratio-svg needs two servers to compare"
        );
        let timed = Length::Time { warm_up: self.warm_up.unwrap_or(measured / 5), measured };
        let method = Method {
            rounds: self.rounds.unwrap_or(rounds),
            length: self.transactions.map_or(timed, Length::Transactions),
            threads: self.threads.map_or_else(cores, usize::from),
            seed: self.seed.unwrap_or_else(|| fastrand::u64(..)),
        };
        let (title, baseline) = (self.title.clone().unwrap_or_default(), servers.len() - 1);
        Ok(Study {
            title,
            servers,
            baseline,
            cases,
            method,
            fresh_start: None,
            counters: &[],
            files: self.files.clone(),
        })
    }
}

impl Experiments {
    pub fn studies(&self, name: &str) -> Result<Vec<Study>> {
        let Files { json, svg, ratio_svg } = &self.common.files;
        ensure!(name != "all" || [json, svg, ratio_svg] == [&None; 3], "for all experiments, use --out");
        let chosen = experiments::ALL.iter().filter(|it| [it.name, "all"].contains(&name));
        let studies = chosen.map(|it| self.study(it).context(it.name)).collect::<Result<_>>()?;
        if json.is_none() || svg.is_none() {
            std::fs::create_dir_all(&self.out)
                .with_context(|| format!("cannot make {}", self.out.display()))?;
        }
        Ok(studies)
    }

    fn study(&self, experiment: &Experiment) -> Result<Study> {
        let work = Work::try_parse_from([""].into_iter().chain(experiment.load.split(' ')))?;
        let cases = self.sweep.cases(&work.workloads, &work.sweep)?;
        let usual = [1, CROWD].map(|each| (each * cores() as u32).min(MOST_BACKENDS));
        let cases =
            sweep::multiply(&cases, &self.backends, &usual, |case, it| Case { backends: Some(it), ..case })?;

        let parse = |settings: &str| settings.split_whitespace().map(setting).collect::<Result<Vec<_>>>();
        let mut servers = Vec::new();
        for (label, own) in experiment.variants {
            let own = parse(own)?;
            for (name, _) in &self.common.set {
                ensure!(name != "backends", "use --backends");
                ensure!(own.iter().all(|(varied, _)| varied != name), "the experiment varies {name} itself");
            }
            let settings = [parse(experiment.settings)?, self.common.set.clone(), own].concat();
            servers.push(self.common.server(Some(label), None, &settings)?);
        }
        let mut study = self.common.study(servers, cases, experiment.seconds, 3)?;
        study.title = self.common.title.as_deref().unwrap_or(experiment.title).into();
        (study.baseline, study.fresh_start, study.counters) =
            (0, Some(experiment.first_sql), experiment.counters);
        study.files.json.get_or_insert(self.out.join(experiment.name).with_extension("json"));
        study.files.svg.get_or_insert(self.out.join(experiment.name).with_extension("svg"));
        Ok(study)
    }
}
