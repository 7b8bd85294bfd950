//! `cohort backup`

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use cohort_storage::backup::{Copied, Stage, backup};
use cohort_storage::{Error, Folder};
use indicatif::HumanBytes;

use super::progress::Progress;
use super::{Data, Outcome};

/// Make a consistent copy of a data folder, whether or not a server is using it
///
/// The copy has every transaction that committed before the command began. It is itself a data folder,
/// which recovers when it is first started or checked. Unlogged tables come out empty.
///
/// A server keeps all its WAL for as long as the backup runs. An unfinished copy does not start.
#[derive(Args)]
#[command(
    after_help = "Exit status: 0 if the copy is complete and on disk, 1 if the data folder is damaged, \
                        2 after any other failure."
)]
pub struct Backup {
    #[command(flatten)]
    data: Data,
    /// Where the copy goes: an empty folder, or one that does not exist yet
    #[arg(value_name = "DEST")]
    destination: PathBuf,
}

impl Backup {
    pub fn run(&self) -> Outcome {
        let (source, path) = (self.data.folder()?, self.destination.display());
        let names = Folder::at(&self.destination).names().unwrap_or_default();
        if names.iter().any(|name| name != "lost+found") {
            return Err(format!("\"{path}\" is not empty").into());
        }
        let destination = Folder::open(&self.destination)?;
        let mut progress = Progress::new("copying");
        let copied = backup(&source, &destination, move |stage| match stage {
            Stage::Pages { done, total } => progress.set(done, total),
            Stage::Wal => progress.aside(|| eprintln!("Copying the WAL.")),
        });
        match copied {
            Ok(Copied { page_bytes, redo, end }) => {
                let (pages, wal) = (HumanBytes(page_bytes), HumanBytes(end.0 - redo.0));
                eprintln!("Copied {pages} of pages and {wal} of WAL to \"{path}\", as of {end}.");
                Ok(ExitCode::SUCCESS)
            }
            Err(error) => {
                eprintln!("error: {error}\nThe copy in \"{path}\" is unfinished, and can be removed.");
                Ok(ExitCode::from(if matches!(error, Error::Corrupt(_)) { 1 } else { super::TROUBLE }))
            }
        }
    }
}
