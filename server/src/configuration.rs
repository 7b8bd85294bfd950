//! What a server runs with: where that is read from, and how a reload reaches the other processes.
//!
//! ```text
//! SIGHUP ─► supervisor reads and checks the files ─┬─► shared memory      checkpointer, WAL writer
//!                                                  └─► a file in memory   backends, vacuum
//! ```
//!
//! No child reads the files itself, so all of them take up the same, valid, values.

use std::error::Error;
use std::fs::File;
use std::io::Write;
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use cohort_sql::Settings;
use rustix::fs::{MemfdFlags, memfd_create};
use serde::{Deserialize, Serialize};

use crate::read_settings;
use crate::tls::{Identity, Occasion};

/// What the command line says.
pub struct Origin {
    pub data: PathBuf,
    pub file: Option<PathBuf>,
    pub given: Vec<(String, String)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Configuration {
    pub settings: Settings,
    /// `None` if TLS is off.
    pub identity: Option<Identity>,
}

impl Origin {
    pub fn read(&self) -> Result<Settings, String> {
        read_settings(&self.data, self.file.clone(), &self.given)
    }
}

fn identity(settings: &Settings, data: &Path, occasion: Occasion) -> Result<Option<Identity>, String> {
    settings.tls(data).map(|tls| Identity::load(&tls, &settings.listen_addresses(), occasion)).transpose()
}

impl Configuration {
    pub fn new(settings: Settings, data: &Path) -> Result<Self, String> {
        Ok(Self { identity: identity(&settings, data, Occasion::Start)?, settings })
    }

    /// Reads the files again, and logs what comes of it. Gives false if the settings file is bad.
    pub fn reload(&mut self, origin: &Origin) -> bool {
        tracing::info!("received SIGHUP, reloading configuration files");
        let fresh =
            origin.read().inspect_err(|problem| tracing::warn!("no settings were changed: {problem}"));
        let Ok(fresh) = fresh else { return false };
        self.settings.update(fresh).iter().for_each(|line| tracing::info!("{line}"));
        match identity(&self.settings, &origin.data, Occasion::Reload) {
            Ok(identity) => self.identity = identity,
            Err(problem) => tracing::warn!("SSL configuration was not reloaded: {problem}"),
        }
        true
    }

    /// Gives a file that has no name and is on no disk.
    pub fn pack(&self) -> Result<OwnedFd, Box<dyn Error>> {
        let mut file = File::from(memfd_create("cohort-settings", MemfdFlags::CLOEXEC)?);
        file.write_all(&serde_json::to_vec(self)?)?;
        Ok(file.into())
    }

    /// Logs a failure, after which the process goes on as it was.
    pub fn unpack(packed: Option<OwnedFd>) -> Option<Self> {
        let unpack = || -> Result<Self, Box<dyn Error>> {
            let file = File::from(packed.ok_or("too many open files")?);
            let mut bytes = vec![0; file.metadata()?.len() as usize];
            // The file's position is shared with other processes.
            file.read_exact_at(&mut bytes, 0)?;
            Ok(serde_json::from_slice(&bytes)?)
        };
        unpack().inspect_err(|error| tracing::warn!("this process keeps its old settings: {error}")).ok()
    }
}
