//! Claiming the data folder, so that only one server uses it.

use std::path::Path;
use std::time::{Duration, Instant};

use cohort_storage::Folder;

use super::Outcome;

const LOCK: &str = "lock";
/// What a folder may hold before its first server has run.
const HARMLESS: [&str; 4] = ["cohort.toml", "server.crt", "server.key", "lost+found"];
/// How long the processes of a server that was just killed get to finish dying.
const GRACE: Duration = Duration::from_secs(2);

/// The claim lasts until the returned value is closed, here and in every child.
pub fn claim(path: &Path) -> Outcome<(Folder, impl Sized + use<>)> {
    let names: Vec<_> =
        std::fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.file_name()).collect();
    let is_ours = names.iter().any(|name| name == LOCK || name == "control");
    if !is_ours && names.iter().any(|name| HARMLESS.iter().all(|harmless| name != harmless)) {
        return Err(format!("\"{}\" is neither empty nor a Cohort data folder", path.display()).into());
    }
    let folder = Folder::open(path)?;
    let start = Instant::now();
    while start.elapsed() < GRACE {
        if let Some(lock) = folder.try_lock(LOCK)? {
            return Ok((folder, lock));
        }
        std::thread::sleep(GRACE / 200);
    }
    Err(format!("another server is using the data folder \"{}\"", folder.path().display()).into())
}
