//! `cohort rotate-key`

use std::process::ExitCode;

use clap::Args;

use super::{Data, Outcome};

/// Wrap an encrypted folder's data key with a new key, whether or not a server is using it
///
/// It gets the present key from cluster_key_command, and the new one from COMMAND, which it runs twice.
/// Only the file "keys" is rewritten. Backups that were made before still need the old key.
#[derive(Args)]
pub struct RotateKey {
    #[command(flatten)]
    data: Data,
    /// A shell command that prints the new key as 64 hexadecimal digits
    #[arg(value_name = "COMMAND")]
    new_command: String,
}

impl RotateKey {
    pub fn run(&self) -> Outcome {
        let settings = self.data.settings()?;
        crate::keys::rotate(&self.data.locked_folder()?, settings.cluster_key_command(), &self.new_command)?;
        eprintln!("The key is changed. Set cluster_key_command to the new command before the next start.");
        Ok(ExitCode::SUCCESS)
    }
}
