//! The commands that work on a data folder from outside a server.

mod backup;
mod check;
mod inspect;
mod progress;
mod rotate_key;

use std::error::Error;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Subcommand};
use cohort_storage::Folder;

type Outcome<T = ExitCode> = Result<T, Box<dyn Error>>;

/// The exit status of a command that could not do its job, which is that of a usage error too.
const TROUBLE: u8 = 2;

#[derive(Subcommand)]
pub enum Tool {
    Check(check::Check),
    Inspect(inspect::Inspect),
    Backup(backup::Backup),
    RotateKey(rotate_key::RotateKey),
}

#[derive(Args)]
struct Data {
    /// The data folder
    #[arg(long = "data", value_name = "DIR", default_value = crate::DEFAULT_DATA, global = true)]
    path: PathBuf,
    /// A TOML file of settings [default: cohort.toml in the data folder]
    #[arg(long, value_name = "FILE", global = true)]
    config: Option<PathBuf>,
    /// A setting that the folder needs, such as cluster_key_command or max_prepared_transactions
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = crate::assignment, global = true)]
    settings: Vec<(String, String)>,
}

impl Data {
    fn settings(&self) -> Outcome<cohort_sql::Settings> {
        Ok(crate::read_settings(&self.path, self.config.clone(), &self.settings)?)
    }

    fn folder(&self) -> Outcome<Folder> {
        crate::keys::unlock(self.locked_folder()?, self.settings()?.cluster_key_command())
    }

    /// The folder without its key. Unlike a server, a tool never creates it.
    fn locked_folder(&self) -> Outcome<Folder> {
        let folder = Folder::at(&self.path);
        if !folder.names()?.iter().any(|name| name == "control") {
            let path = self.path.display();
            return Err(format!(
                "\"{path}\" has no control file: it is no data folder, or an unfinished backup"
            )
            .into());
        }
        Ok(folder)
    }
}

impl Tool {
    pub fn run(&self) -> ExitCode {
        let outcome = match self {
            Self::Check(check) => check.run(),
            Self::Inspect(inspect) => inspect.run(),
            Self::Backup(backup) => backup.run(),
            Self::RotateKey(rotate) => rotate.run(),
        };
        outcome.unwrap_or_else(|error| {
            // Whoever reads the output, such as `head`, has seen enough.
            if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
                return ExitCode::SUCCESS;
            }
            eprintln!("error: {error}");
            ExitCode::from(TROUBLE)
        })
    }
}
