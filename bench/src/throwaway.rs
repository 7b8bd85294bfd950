//! A Cohort server that lasts as long as a value does.
//!
//! `cohort-bench` has the server linked in, and runs itself again to be one. So the engine that is
//! measured is always the one in the source tree.

use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use cohort_client::Settings;
use nix::sys::prctl;
use nix::sys::signal::{Signal, killpg};
use nix::time::clock_getcpuclockid;
use nix::unistd::{Pid, getpgid, getppid};
use tempfile::TempDir;

/// Holds the generator's PID, in a process that is to be its server.
const OWNER: &str = "COHORT_BENCH_OWNER";
const POLL: Duration = Duration::from_millis(10);
const REMOVAL_ATTEMPTS: usize = 200;

/// A setting's name and value.
pub type Setting = (String, String);

pub struct Throwaway {
    /// The supervisor, which leads a process group.
    process: Child,
    folder: TempDir,
    settings: Settings,
}

impl Throwaway {
    /// Runs `program`, which is `cohort-bench`, as a server with a new folder inside `parent`. The kernel
    /// kills it when the calling thread ends.
    pub async fn start(program: &Path, parent: &Path, server_settings: &[Setting]) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("cohort-bench-").tempdir_in(parent);
        let folder = folder.with_context(|| format!("cannot make a data folder in {}", parent.display()))?;
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
        let random = || getrandom::u64().map_err(|error| anyhow!("no random password: {error}"));
        let password = format!("{:016x}{:016x}", random()?, random()?);
        // Every setting that decides where a client goes is given, so that no PG* variable does.
        let settings = format!(
            "host=127.0.0.1 hostaddr=127.0.0.1 port={port} user=postgres dbname=postgres password={password} \
             sslmode=disable channel_binding=disable options=''"
        );
        let (settings, log) = (settings.parse()?, folder.path().join("log"));
        let process = Command::new(program)
            .arg0("cohort")
            .args(["--set=listen_addresses=127.0.0.1", "--set=unix_socket_directories="])
            .args(server_settings.iter().map(|(name, value)| format!("--set={name}={value}")))
            .args(["--port", &port.to_string(), "--data"])
            .arg(folder.path().join("data"))
            .env(OWNER, std::process::id().to_string())
            .env("COHORT_PASSWORD", password)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(File::create(&log)?)
            .process_group(0)
            .spawn()?;
        let mut server = Self { process, folder, settings };
        loop {
            let has_ended = server.process.try_wait()?.is_some();
            match fs::read_to_string(&log)? {
                log if has_ended => bail!("the throwaway server did not start:\n{}", log.trim_end()),
                log if log.contains("ready to accept connections") => return Ok(server),
                _ => tokio::time::sleep(POLL).await,
            }
        }
    }

    /// Whether this process was started to be a throwaway server. If so, it now dies with its owner.
    pub fn is_this_process() -> Result<bool> {
        let Ok(owner) = std::env::var(OWNER) else { return Ok(false) };
        prctl::set_pdeathsig(Signal::SIGKILL)?;
        prctl::set_name(c"cohort")?;
        ensure!(getppid().to_string() == owner, "the process that wanted this server has ended");
        Ok(true)
    }

    /// How to connect.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    fn group(&self) -> Pid {
        Pid::from_raw(self.process.id() as i32)
    }

    /// The CPU time that its processes have used so far.
    pub(crate) fn cpu(&self) -> Result<Duration> {
        let pids = fs::read_dir("/proc")?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        let own = pids.map(Pid::from_raw).filter(|&pid| getpgid(Some(pid)) == Ok(self.group()));
        Ok(own.filter_map(|pid| clock_getcpuclockid(pid).ok()?.now().ok()).map(Duration::from).sum())
    }
}

impl Drop for Throwaway {
    fn drop(&mut self) {
        if let Ok(None) = self.process.try_wait() {
            _ = killpg(self.group(), Signal::SIGKILL);
            _ = self.process.wait();
        }
        // A child of the supervisor may still be creating a file as it dies.
        for _ in 0..REMOVAL_ATTEMPTS {
            if fs::remove_dir_all(self.folder.path()).is_ok() {
                break;
            }
            std::thread::sleep(POLL);
        }
    }
}
