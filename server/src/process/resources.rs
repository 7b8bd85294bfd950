//! Checking at start that the machine has what the settings ask for.

use cohort_sql::Settings;
use cohort_storage::Config;
use nix::sys::resource::{Resource, getrlimit, setrlimit};

use super::Outcome;

/// The descriptors that a backend needs besides those of its clients.
const OWN_FILES: u64 = 64;

/// Raises the limit on open files as far as it goes, and compares it with each backend's share of the clients.
pub fn claim_files(settings: &Settings) -> Outcome {
    let (_, limit) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, limit, limit)?;
    let (sessions, backends) = (settings.max_connections() as u64, settings.backends() as u64);
    let needed = sessions.div_ceil(backends) + OWN_FILES;
    if needed <= limit {
        return Ok(());
    }
    let possible = limit.saturating_sub(OWN_FILES) * backends;
    let mut problem = format!(
        "max_connections = {sessions} needs {needed} open files in each backend, and the limit is {limit}; \
         raise it with \"ulimit -Hn\", or LimitNOFILE under systemd"
    );
    if possible > 0 {
        problem = format!("{problem}, or set max_connections to {possible} or less");
    }
    // Nobody asked for the default, and few servers reach it.
    if settings.is_max_connections_given() || possible == 0 {
        return Err(problem.into());
    }
    tracing::warn!("{problem}");
    Ok(())
}

/// Shared memory is taken only as it is touched, so too much of it would get the server killed later.
pub fn check_memory(config: &Config) -> Outcome {
    let wanted = config.shared_buffers + config.wal_buffers + config.transaction_buffers;
    match cohort_sql::settings::memory_bytes() {
        Some(memory) if wanted >= memory => Err(format!(
            "shared_buffers, wal_buffers and transaction_buffers come to {}MB, and the machine or its control \
             group allows {}MB; lower shared_buffers, for example with --set shared_buffers={}MB",
            wanted >> 20,
            memory >> 20,
            memory >> 22,
        )
        .into()),
        _ => Ok(()),
    }
}
