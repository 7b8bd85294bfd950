//! Starting a child process, and the supervisor's record of it.

use std::ffi::CStr;
use std::io::Read;
use std::os::unix::net::UnixStream;

use cohort_storage::Role;
use nix::sys::prctl;
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, getpid, getppid};

use super::Outcome;

pub struct Child {
    pub role: Role,
    pub pid: Pid,
    pub channel: UnixStream,
    /// How many connections it is serving.
    pub load: usize,
    /// Whether it has yet to be sent the configuration in force.
    pub is_stale: bool,
}

fn name(role: Role) -> &'static CStr {
    match role {
        Role::Recovery => c"cohort-recover",
        Role::Backend(_) => c"cohort-backend",
        Role::WalWriter => c"cohort-wal",
        Role::Checkpointer => c"cohort-ckpt",
        Role::Vacuum => c"cohort-vacuum",
    }
}

impl Child {
    /// Runs `body`, with its end of the channel, in a process that dies when this one does.
    pub fn spawn(role: Role, body: impl FnOnce(UnixStream) -> Outcome) -> Outcome<Self> {
        let ((channel, theirs), supervisor) = (UnixStream::pair()?, getpid());
        if let Some(pid) = cohort_storage::fork()? {
            return Ok(Self { role, pid, channel, load: 0, is_stale: false });
        }
        let run = || {
            prctl::set_pdeathsig(Signal::SIGKILL)?;
            prctl::set_name(name(role))?;
            if getppid() == supervisor { body(theirs) } else { Ok(()) }
        };
        // Nothing may unwind into the supervisor's code, of which this process has a copy.
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(run))
            .unwrap_or_else(|_| std::process::abort());
        std::process::exit(outcome.inspect_err(|error| tracing::error!("{error}")).is_err().into())
    }

    /// Reads how many of its connections have ended. The channel must be readable.
    pub fn update_load(&mut self) {
        self.load -= self.channel.read(&mut [0; 4096]).unwrap_or(0);
    }

    pub fn kill(&self) {
        // It fails only for a child that is already gone.
        _ = kill(self.pid, Signal::SIGKILL);
    }
}

impl std::fmt::Display for Child {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} (PID {})", name(self.role).to_string_lossy(), self.pid)
    }
}
