//! Runs the production engine on a simulated disk, cuts the power, and checks what is left.
//!
//! ```text
//! workload ◀──▶ model ◀──▶ check          what clients were told, and what they find
//!    connection ▶ Session ▶ Engine        the code under test, started by `server`
//! disk, faults, scheduler, event_loop     the machine
//! ```
//!
//! A seed is the history of one data folder, from its creation through several lives of the server.
//! Each seed runs in a process of its own, because a killed server frees nothing.

#![forbid(unsafe_code)]

mod chance;
mod check;
mod connection;
mod disk;
mod event_loop;
mod faults;
mod model;
mod scheduler;
mod server;
mod workload;

use std::collections::BTreeMap;
use std::io;
use std::process::{Command, ExitCode};
use std::time::Duration;

use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};
use tracing::Level;

use crate::faults::{Ending, Ignored, Phase};
use crate::server::Server;

const FINGERPRINT: &str = "fingerprint";
/// For each seed. It ends a loop that never gives the scheduler a turn.
const TIME_LIMIT: Duration = Duration::from_mins(10);

/// Runs Cohort on a simulated disk, cuts the power, and checks what is left.
#[derive(Parser)]
struct Options {
    /// The first seed.
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many seeds to run.
    #[arg(long, default_value_t = 1)]
    count: u64,
    /// How many times each seed cuts the power.
    #[arg(long, default_value_t = 10)]
    cuts: u64,
    /// Makes the disk skip one kind of sync, which the run should then notice.
    #[arg(long)]
    ignore: Option<Ignored>,
    /// Does not stop at the first seed that fails.
    #[arg(long)]
    keep_going: bool,
    /// Logs to standard error: faults with `info`, statements with `debug`, disk operations with `trace`.
    #[arg(long)]
    log: Option<Level>,
    /// Runs this seed in this process.
    #[arg(long, hide = true)]
    child: Option<u64>,
}

fn main() -> io::Result<ExitCode> {
    let options = Options::parse();
    let Some(seed) = options.child else { return run_all(&options) };
    run_seed(&options, seed);
    chance::counts().iter().for_each(|(name, count)| println!("{name}\t{count}"));
    println!("{FINGERPRINT}\t{}", chance::fingerprint());
    Ok(ExitCode::SUCCESS)
}

/// Panics if anything is wrong.
fn run_seed(options: &Options, seed: u64) {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::exit(1);
    }));
    std::thread::spawn(|| {
        std::thread::sleep(TIME_LIMIT);
        panic!("the seed has not finished in {TIME_LIMIT:?}");
    });
    let log = tracing_subscriber::fmt().with_writer(io::stderr).without_time().with_target(false);
    log.with_max_level(options.log.unwrap_or(Level::ERROR)).init();
    chance::seed(seed);
    faults::ignore(options.ignore);

    let (server, mut cuts) = (Server::new(), 0);
    while cuts < options.cuts {
        faults::plan_trouble();
        server.live(!chance::one_in(3));
        let ending = faults::ended();
        chance::count(match (ending, faults::phase()) {
            (Ending::PowerCut, Phase::Recovery) => "power cuts: during start-up",
            (Ending::PowerCut, Phase::Stop) => "power cuts: during shutdown",
            (Ending::PowerCut, _) => "power cuts: at work",
            (Ending::Kill, _) => "other ends: killed",
            (Ending::Halt, _) => "other ends: halted by an I/O error",
            (Ending::CleanStop, _) => "other ends: shut down",
        });
        let cuts_later = ending == Ending::CleanStop && chance::one_in(2);
        chance::add("power cuts: after shutdown", cuts_later.into());
        if cuts_later || ending == Ending::PowerCut {
            disk::cut_power();
            cuts += 1;
        }
        if let Some(copy) = server.on_backup() {
            faults::plan_calm();
            copy.live(true);
            chance::count("recoveries: backups");
        }
    }
    faults::plan_calm();
    server.live(true);
}

fn run_all(options: &Options) -> io::Result<ExitCode> {
    let style =
        ProgressStyle::with_template("{bar:40} {pos}/{len} seeds, {eta} left").map_err(io::Error::other)?;
    let progress =
        if options.log.is_some() { ProgressBar::hidden() } else { ProgressBar::new(options.count) };
    progress.set_style(style);
    let (mut totals, mut passed, mut failed) = (BTreeMap::<String, u64>::new(), 0, 0);
    for seed in (options.seed..).take(options.count as usize) {
        let mut child = Command::new(std::env::current_exe()?);
        child.args(std::env::args_os().skip(1)).args(["--child", &seed.to_string()]);
        if options.log.is_some() {
            child.stderr(io::stderr());
        }
        let output = child.output()?;
        progress.inc(1);
        if !output.status.success() {
            failed += 1;
            let reason = String::from_utf8_lossy(&output.stderr);
            progress.suspend(|| println!("seed {seed} failed ({}):\n{}\n", output.status, reason.trim()));
            if options.keep_going {
                continue;
            }
            break;
        }
        passed += 1;
        for (name, count) in
            String::from_utf8_lossy(&output.stdout).lines().filter_map(|it| it.split_once('\t'))
        {
            let total = totals.entry(name.into()).or_default();
            *total = total.wrapping_add(count.parse().map_err(io::Error::other)?);
        }
    }
    progress.finish_and_clear();

    let fingerprint = totals.remove(FINGERPRINT).unwrap_or(0);
    totals.iter().for_each(|(name, count)| println!("{count:>10}  {name}"));
    let cuts = passed * options.cuts;
    println!(
        "{passed} seeds with {cuts} power cuts passed, {failed} failed; {FINGERPRINT} {fingerprint:016x}"
    );
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
