//! The `cohort` program: reads the command line and the settings, and starts the supervisor or a tool.
//!
//! It is a library so that `cohort-bench` can carry a server of its own. Linking it installs its allocator.

mod auth;
mod configuration;
mod connection;
mod keys;
mod logging;
mod metrics;
mod process;
mod secret_command;
mod tls;
mod tools;

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};
use cohort_sql::Settings;

use self::configuration::Origin;

const DEFAULT_DATA: &str = "cohort-data";

const GUIDE: &str = "\
Getting started:
  cohort                              Create ./cohort-data, serve on localhost:5454,
                                      and print a psql command with a new password
  cohort --set listen_addresses='*'   Serve the network too. Its clients need TLS:
                                      give them server.crt from the data folder

Common settings, for --set or for cohort.toml (shared_buffers = \"4GB\"):
  listen_addresses                    Where to listen [default: localhost]
  max_connections                     The most sessions [default: 4096]
  shared_buffers                      The page cache [default: a quarter of memory]
  max_wal_size                        WAL between checkpoints [default: 4GB]
  ssl_cert_file, ssl_key_file         Your own certificate [default: a self-signed one]
  SHOW ALL lists every setting, with what it means.

Environment:
  COHORT_PASSWORD                     The password of the role postgres in a new folder

Signals:
  SIGHUP                              Read the settings file and the certificate again
  SIGINT (Ctrl-C), SIGTERM            End the sessions, write a checkpoint and stop
  SIGQUIT                             Stop at once. The next start recovers";

/// A small multi-process MVCC server that speaks PostgreSQL's protocol.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, after_help = GUIDE)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: Serve,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server in the foreground (the default)
    #[command(after_help = GUIDE)]
    Serve(Serve),
    #[command(flatten)]
    Tool(tools::Tool),
}

#[derive(Args)]
struct Serve {
    /// The data folder, which is created on first use
    #[arg(long, value_name = "DIR", default_value = DEFAULT_DATA)]
    data: PathBuf,
    /// The port to listen on [default: 5454]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// A TOML file of settings [default: cohort.toml in the data folder]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A setting, such as shared_buffers=4GB. It overrides the file
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = assignment)]
    settings: Vec<(String, String)>,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().into(), value.into()))
}

/// An error's message, detail and hint, for a terminal.
fn explain(error: &cohort_wire::Error) -> String {
    let lines = [Some(&error.message), error.detail.as_ref(), error.hint.as_ref()];
    lines.into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join("\n")
}

/// The settings of `file`, or else of the folder's own file, with `given` on top.
fn read_settings(data: &Path, file: Option<PathBuf>, given: &[(String, String)]) -> Result<Settings, String> {
    let mut settings = Settings::default();
    if let Some(file) = file.or(Some(data.join("cohort.toml")).filter(|file| file.exists())) {
        let loaded = fs::read_to_string(&file)
            .map_err(|error| error.to_string())
            .and_then(|text| settings.load(&text).map_err(|error| explain(&error)));
        loaded.map_err(|problem| format!("{}: {problem}", file.display()))?;
        settings.file = Some(std::path::absolute(&file).unwrap_or(file).display().to_string());
    }
    for (name, value) in given {
        settings.set(name, value).map_err(|error| explain(&error))?;
    }
    Ok(settings)
}

impl Serve {
    fn run(mut self) -> Result<(), Box<dyn Error>> {
        self.settings.extend(self.port.map(|port| ("port".into(), port.to_string())));
        process::supervise(Origin { data: self.data, file: self.config, given: self.settings })
    }
}

/// The whole program, on the command line of this process. It forks, so no other thread may be running.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    logging::start();
    let serve = match cli.command.unwrap_or(Command::Serve(cli.serve)) {
        Command::Serve(serve) => serve,
        Command::Tool(tool) => return tool.run(),
    };
    match serve.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!("{error}");
            ExitCode::FAILURE
        }
    }
}
