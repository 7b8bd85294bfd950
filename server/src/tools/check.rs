//! `cohort check`

use std::io::{Write, stdout};
use std::process::ExitCode;

use clap::Args;
use cohort_storage::verify::{self, Problem, Watcher};
use cohort_storage::{Cluster, Config, Engine, Error, PAGE_SIZE, Role, inspect};

use super::progress::Progress;
use super::{Data, Outcome};
use crate::process::claim;

/// Pages are read once, so a larger pool would gain nothing.
const SHARED_BUFFERS: u64 = 128 << 20;
/// The server may have been given more on its command line than its file says.
const MIN_PREPARED: usize = 1024;

/// Look for damage in a data folder that no server is using
///
/// It verifies every checksum, the layout of every page, the order of every B-tree, and that tables,
/// indexes, the catalog and the commit log agree. Each problem is one line on standard output.
///
/// A folder that was not stopped cleanly, such as a backup, is recovered first. Nothing else is changed.
#[derive(Args)]
#[command(
    after_help = "Exit status: 0 if the folder is sound, 1 if it has problems, 2 if it could not be checked."
)]
pub struct Check {
    #[command(flatten)]
    data: Data,
}

struct Report {
    progress: Progress,
    pages: u64,
    problems: u64,
}

impl Watcher for Report {
    fn problem(&mut self, problem: Problem) {
        self.problems += 1;
        // Without a reader, the exit status still tells.
        self.progress.aside(|| _ = writeln!(stdout(), "{problem}"));
    }

    fn note(&mut self, text: &str) {
        self.progress.aside(|| eprintln!("note: {text}"));
    }

    fn progress(&mut self, done: u64, total: u64) {
        self.pages = done;
        self.progress.set(done * PAGE_SIZE as u64, total * PAGE_SIZE as u64);
    }
}

/// Replays the WAL and stops cleanly, so that every page is on disk.
fn recover(config: &Config) -> Result<(), Error> {
    let cluster = Cluster::new(config)?;
    let engine = Engine::attach(cluster, Role::Recovery);
    engine.recover()?;
    engine.finish_start_up()?;
    cluster.stop_checkpointer();
    engine.run_checkpoints()?;
    cluster.discard().map_err(|error| Error::Io(error.to_string()))
}

impl Check {
    pub fn run(&self) -> Outcome {
        let folder = self.data.folder()?;
        let settings = self.data.settings()?;
        let _claim =
            claim(&self.data.path).map_err(|error| format!("{error}; stop it, or check a backup"))?;
        let mut config = settings.engine_config(folder.clone());
        config.shared_buffers = config.shared_buffers.min(SHARED_BUFFERS);
        config.max_prepared_transactions = config.max_prepared_transactions.max(MIN_PREPARED);

        let opened = inspect::was_stopped_cleanly(&folder).and_then(|is_clean| {
            if !is_clean {
                eprintln!("The folder was not stopped cleanly, so it is recovered first.");
                recover(&config)?;
            }
            Engine::open(&Config { data: folder.frozen(), ..config })
        });
        let mut report = Report { progress: Progress::new("checking"), pages: 0, problems: 0 };
        let scope = match opened {
            Ok(engine) => {
                cohort_sql::verify(engine, &mut report).map_err(|error| crate::explain(&error))?;
                format!("Checked {} pages of tables and indexes", report.pages)
            }
            Err(Error::Corrupt(message)) => {
                report.problem(Problem::new("", None, message));
                // The checksums of another format would all look wrong.
                if inspect::was_stopped_cleanly(&folder).is_ok() {
                    verify::checksums(&folder.frozen(), &mut report)?;
                }
                "The folder cannot be opened, so its tables were not checked".into()
            }
            Err(error) => return Err(error.into()),
        };
        let problems = report.problems;
        drop(report);
        match problems {
            0 => eprintln!("{scope}: no problems."),
            1 => eprintln!("{scope}: 1 problem."),
            _ => eprintln!("{scope}: {problems} problems."),
        }
        Ok(if problems == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
