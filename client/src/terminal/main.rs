//! The command line of `cohort-client`: an SQL shell, and a live screen of what a server does.

#![forbid(unsafe_code)]

mod backslash;
mod connection;
mod copy;
mod describe;
mod input;
mod interrupt;
mod report;
mod shell;
mod table;
mod top;

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{ArgAction, ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use cohort_client::Settings;

use crate::connection::{Connection, Lost};
use crate::input::Input;
use crate::shell::{Halt, Shell};

const EXIT_LOCAL_ERROR: u8 = 1;
const EXIT_NO_CONNECTION: u8 = 2;
const EXIT_SQL_ERROR: u8 = 3;
const EXIT_INTERRUPTED: u8 = 130;
const EXIT_BROKEN_PIPE: u8 = 141;

const AFTER_HELP: &str = "\
Without -c or -f it reads standard input. \\? lists the shell's own commands.
PGHOST, PGPORT, PGUSER, PGPASSWORD, PGDATABASE, PGSSLMODE and their kin, and ~/.pgpass, fill in the rest.

Exit status: 1 for a bad file or backslash command, 2 for bad arguments or no connection, 3 for an SQL
error, 130 after Ctrl-C.";

/// An SQL shell for Cohort and PostgreSQL
#[derive(Parser)]
#[command(name = "cohort-client", version, disable_help_flag = true, after_help = AFTER_HELP)]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
struct Cli {
    #[command(subcommand)]
    screen: Option<Screen>,
    #[command(flatten)]
    target: Target,
    /// Run this SQL, as one transaction, or this backslash command; may be repeated
    #[arg(short, long, value_name = "SQL", allow_hyphen_values = true)]
    command: Vec<String>,
    /// Run this file, or standard input for "-"; may be repeated
    #[arg(short, long)]
    file: Vec<String>,
    /// Run all the commands and files in one transaction
    #[arg(short = '1', long)]
    single_transaction: bool,
    /// Print results as CSV, and no command tags
    #[arg(long, conflicts_with = "expanded")]
    csv: bool,
    /// Print each column on a line of its own
    #[arg(short = 'x', long)]
    expanded: bool,
    /// Print no headings or row counts
    #[arg(short, long)]
    tuples_only: bool,
    /// Print no command tags
    #[arg(short, long)]
    quiet: bool,
    /// Print help
    #[arg(long, global = true, action = ArgAction::Help)]
    help: (),
}

#[derive(Subcommand)]
enum Screen {
    /// Show transactions per second, waits, sessions and who blocks whom, live
    #[command(disable_help_flag = true)]
    Top {
        /// Seconds between samples
        #[arg(short, long, default_value = "1", value_parser = parse_interval)]
        interval: Duration,
    },
}

#[derive(Args)]
struct Target {
    /// A database's name, a postgres:// URL, or key=value settings
    #[arg(global = true)]
    database: Option<String>,
    /// The same as DATABASE
    #[arg(short, long, global = true, conflicts_with = "database")]
    dbname: Option<String>,
    /// The server's name or address, or its socket's folder [default: localhost]
    #[arg(short, long, global = true)]
    host: Option<String>,
    /// The server's port [default: 5454]
    #[arg(short, long, global = true)]
    port: Option<String>,
    /// The role to log in as [default: postgres]
    #[arg(short = 'U', long, global = true)]
    username: Option<String>,
    /// Never ask for a password
    #[arg(short = 'w', long, global = true)]
    no_password: bool,
}

fn parse_interval(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.1..=3600.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected from 0.1 to 3600 seconds")
}

impl Target {
    fn connect(&self) -> Result<Connection> {
        let mut settings = Settings::default();
        if settings.get("application_name").is_none() {
            settings.set("application_name", "cohort-client")?;
        }
        for (name, value) in [("host", &self.host), ("port", &self.port), ("user", &self.username)] {
            value.iter().try_for_each(|value| settings.set(name, value))?;
        }
        match self.database.as_ref().or(self.dbname.as_ref()) {
            Some(text) if Settings::recognizes(text) => settings.extend(text.parse()?),
            Some(name) => settings.set("dbname", name)?,
            None => {}
        }
        if let Some(path) = settings.exposed_password_file() {
            eprintln!(
                "cohort-client: ignoring {}, since others have access to it (chmod 600)",
                path.display()
            );
        }
        Connection::open(settings, !self.no_password)
    }
}

fn main() -> ExitCode {
    let matches = Cli::command().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if cli.screen.is_some() && !(cli.command.is_empty() && cli.file.is_empty()) {
        let message = "top takes no -c or -f; for a database named top, use -d top";
        Cli::command().error(clap::error::ErrorKind::ArgumentConflict, message).exit();
    }
    let result = cli.target.connect().map_err(|error| Lost(format!("{error:#}")).into());
    let Err(error) = result.and_then(|connection| run(&cli, &matches, connection)) else {
        return ExitCode::SUCCESS;
    };
    ExitCode::from(match error.downcast_ref() {
        Some(Halt::Quit) => 0,
        Some(Halt::Failed) => EXIT_SQL_ERROR,
        Some(Halt::Interrupted) => EXIT_INTERRUPTED,
        None if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) => {
            EXIT_BROKEN_PIPE
        }
        None => {
            eprintln!("cohort-client: {}", table::printable(&format!("{error:#}")));
            if error.is::<Lost>() { EXIT_NO_CONNECTION } else { EXIT_LOCAL_ERROR }
        }
    })
}

fn run(cli: &Cli, matches: &ArgMatches, connection: Connection) -> Result<()> {
    if let Some(Screen::Top { interval }) = cli.screen {
        return top::run(connection, interval);
    }
    let style = table::Style { csv: cli.csv, expanded: cli.expanded, bare: cli.tuples_only };
    let mut shell = Shell::new(connection, style, cli.quiet);
    let placed = |name| matches.indices_of(name).into_iter().flatten();
    let mut steps: Vec<_> =
        placed("command").zip(&cli.command).map(|(at, sql)| (at, false, sql.as_str())).collect();
    steps.extend(placed("file").zip(&cli.file).map(|(at, path)| (at, true, path.as_str())));
    steps.sort_unstable();
    let is_interactive = steps.is_empty() && io::stdin().is_terminal() && !cli.single_transaction;
    interrupt::listen(is_interactive)?;
    if is_interactive {
        return shell.converse();
    }
    if steps.is_empty() {
        steps.push((0, true, "-"));
    }
    if cli.single_transaction {
        shell.connection.rows("BEGIN")?;
    }
    let result =
        steps.into_iter().try_for_each(|(_, is_file, text)| match text.trim_start().strip_prefix('\\') {
            _ if is_file => shell.read(&mut Input::file(text)?),
            Some(command) => shell.backslash(command, &mut Input::standard()),
            None => shell.execute_alone(text),
        });
    if cli.single_transaction && result.as_ref().err().is_none_or(|it| it.downcast_ref() == Some(&Halt::Quit))
    {
        shell.quiet = true;
        shell.execute_alone("COMMIT")?;
    }
    result
}
