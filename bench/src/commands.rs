//! Carrying out a command, and cleaning up after it however it ends.

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use clap::Parser;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::statfs::{TMPFS_MAGIC, statfs};
use tokio::signal::unix::{SignalKind, signal};

use crate::cli::{Cli, Command, Experiments};
use crate::experiments;
use crate::server::{Place, Server};
use crate::study::Study;

const INTERRUPTED: u8 = 130;

pub fn main() -> Result<ExitCode> {
    let cli = Cli::try_parse().or_else(|error| {
        let text = error.to_string();
        // The message would quote the password.
        if text.starts_with("error") && (text.contains("://") || text.contains("password=")) {
            bail!("a URL belongs after --url or --against");
        }
        error.exit()
    })?;
    let (_, most_files) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, most_files, most_files)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    match runtime.block_on(perform(cli.command)) {
        Err(error) if error.is::<Interrupted>() => Ok(INTERRUPTED.into()),
        outcome => outcome.map(|()| ExitCode::SUCCESS),
    }
}

async fn perform(command: Command) -> Result<()> {
    let mut out = std::io::stdout();
    let studies = match command {
        Command::Run { target, work, common } => {
            let server = common.server(target.label.as_deref(), target.url.as_deref(), &common.set)?;
            vec![common.study(vec![server], work.cases()?, 10.0, 1)?]
        }
        Command::Compare { target, against, against_set, against_label, work, common } => {
            let first = common.server(target.label.as_deref(), target.url.as_deref(), &common.set)?;
            let second = common.server(against_label.as_deref(), against.as_deref(), &against_set)?;
            vec![common.study(vec![first, second], work.cases()?, 5.0, 3)?]
        }
        Command::Experiment(ref experiments @ Experiments { name: Some(ref name), .. }) => {
            experiments.studies(name)?
        }
        Command::Experiment(_) => {
            return experiments::ALL
                .iter()
                .try_for_each(|it| Ok(writeln!(out, "{:21}{}", it.name, it.title)?));
        }
        Command::Init { url, work } => {
            ensure!(work.sweep.is_about_data(), "init takes only --scale, --unlogged and --tables");
            let mut server = Server::new("", Place::Url(url.parse()?));
            let init = async {
                for case in work.cases()? {
                    let (schema, is_new) = server.keep(&case).await?;
                    writeln!(out, "{}loaded the schema {schema}", if is_new { "" } else { "already " })?;
                }
                Ok(())
            };
            let outcome = interruptible(init).await;
            return clean_up(std::slice::from_mut(&mut server), outcome).await;
        }
    };
    studies.first().map(inspect).transpose()?;
    for mut study in studies {
        if study.fresh_start.is_some() {
            writeln!(out, "{}\n", study.title)?;
        }
        let outcome = interruptible(study.run()).await;
        clean_up(&mut study.servers, outcome).await?;
        for path in study.files.paths() {
            writeln!(out, "wrote {}", path.display())?;
        }
    }
    Ok(())
}

/// Says beforehand what would spoil a study.
fn inspect(study: &Study) -> Result<()> {
    for path in study.files.paths() {
        let is_placed = std::path::absolute(path)?.parent().is_some_and(std::path::Path::is_dir);
        ensure!(
            is_placed && !path.is_dir(),
            "cannot write {}: expected a file in a folder that exists",
            path.display()
        );
    }
    if cfg!(debug_assertions) {
        eprintln!("warning: this is a debug build, whose figures mean nothing; build with --release");
    }
    let is_in_memory = |server: &Server| match &server.place {
        Place::Throwaway { parent, .. } => statfs(parent).is_ok_and(|it| it.filesystem_type() == TMPFS_MAGIC),
        Place::Url(_) => false,
    };
    if study.servers.iter().any(is_in_memory) {
        eprintln!("warning: a flush costs nothing on tmpfs; choose a disk with --data-parent");
    }
    Ok(())
}

#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
struct Interrupted;

async fn interruptible(work: impl Future<Output = Result<()>>) -> Result<()> {
    let [interrupt, terminate, hangup] =
        [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()].map(signal);
    let (mut interrupt, mut terminate, mut hangup) = (interrupt?, terminate?, hangup?);
    tokio::select! {
        outcome = work => return outcome,
        _ = interrupt.recv() => {}
        _ = terminate.recv() => {}
        // Under nohup there is no terminal, and the run goes on.
        _ = hangup.recv(), if std::io::stderr().is_terminal() => {}
    }
    Err(Interrupted.into())
}

/// Stops the servers, and passes on `outcome`. A failure to stop one comes second to it.
async fn clean_up(servers: &mut [Server], mut outcome: Result<()>) -> Result<()> {
    for server in servers {
        match interruptible(server.stop()).await {
            Err(error) if outcome.is_err() => eprintln!("cohort-bench: {error:#}"),
            stopped => outcome = outcome.and(stopped),
        }
    }
    outcome
}
