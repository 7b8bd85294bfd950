//! The command line of `cohort-bench`.

#![forbid(unsafe_code)]

use std::num::{NonZeroU64, NonZeroUsize};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::{Args, Parser, Subcommand, ValueEnum};
use cohort_bench::workloads::Tpcb;
use cohort_bench::{Length, Load, Workload};
use cohort_client::Client;

/// A load generator for Cohort and PostgreSQL
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Create and fill a workload's tables, replacing any of the same names
    Init {
        #[command(flatten)]
        target: Target,
        /// The size of the data; for TPC-B, the number of branches of 100,000 accounts
        #[arg(short, long, default_value_t = 1)]
        scale: u32,
    },
    /// Run a workload on its tables, then check its invariants
    Run {
        #[command(flatten)]
        target: Target,
        /// How many sessions run transactions at once
        #[arg(short, long, default_value = "8")]
        clients: NonZeroUsize,
        /// How long to run
        #[arg(short = 'T', long, default_value = "10")]
        seconds: NonZeroU64,
        /// Stop after this many transactions in all, instead of after a time
        #[arg(short, long, conflicts_with = "seconds")]
        transactions: Option<NonZeroU64>,
        /// Seed for the random choices [default: a new one for each run]
        #[arg(long)]
        seed: Option<u64>,
    },
}

#[derive(Args)]
struct Target {
    workload: WorkloadName,
    /// The server, as postgres://user:password@host:port/database
    #[arg(long, env = "COHORT_URL", hide_env_values = true)]
    url: String,
}

#[derive(Clone, Copy, ValueEnum)]
enum WorkloadName {
    /// Three updates, a read and an insert, as in pgbench
    Tpcb,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let command = Cli::parse().command;
    let (Command::Init { target, .. } | Command::Run { target, .. }) = &command;
    let result = match target.workload {
        WorkloadName::Tpcb => perform::<Tpcb>(&command).await,
    };
    if let Err(error) = result {
        eprintln!("cohort-bench: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

async fn perform<W: Workload>(command: &Command) -> Result<()> {
    match command {
        Command::Init { target, scale } => {
            let start = Instant::now();
            W::init(&Client::connect(&target.url).await.context("cannot connect")?, *scale).await?;
            println!("loaded scale {scale} in {:.1} s", start.elapsed().as_secs_f64());
        }
        Command::Run { target, clients, seconds, transactions, seed } => {
            let length = match transactions {
                Some(count) => Length::Transactions(count.get()),
                None => Length::Time(Duration::from_secs(seconds.get())),
            };
            let load =
                Load { clients: clients.get(), length, seed: seed.unwrap_or_else(|| fastrand::u64(..)) };
            let report = cohort_bench::run::<W>(&target.url, load).await?;
            println!("{report}\ninvariants    hold");
        }
    }
    Ok(())
}
