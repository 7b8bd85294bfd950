//! Watching the server's processes through `/proc`, and making sure that none outlives its test.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use nix::sys::signal::{self, Signal};
use nix::unistd::Pid;

use super::{PATIENCE, wait_until};

/// A server is killed after this long, which ends a test that hangs where no other limit applies.
pub const LONGEST_LIFE: Duration = PATIENCE.saturating_mul(5);

#[derive(Clone, Debug)]
pub struct Process {
    pub pid: i32,
    pub name: String,
}

impl Process {
    /// The living children of `parent`.
    pub fn children_of(parent: i32) -> Vec<Self> {
        let list = fs::read_to_string(format!("/proc/{parent}/task/{parent}/children")).unwrap_or_default();
        let describe = |pid: &str| {
            let name = fs::read_to_string(format!("/proc/{pid}/comm")).ok()?;
            Some(Self { pid: pid.parse().ok()?, name: name.trim_end().to_owned() })
        };
        list.split_whitespace().filter_map(describe).filter(Self::is_alive).collect()
    }

    /// A process keeps its files and locks until the last of its threads has ended.
    pub fn is_alive(&self) -> bool {
        let Ok(threads) = fs::read_dir(format!("/proc/{}/task", self.pid)) else { return false };
        threads
            .flatten()
            .filter_map(|thread| fs::read_to_string(thread.path().join("stat")).ok())
            .any(|stat| stat.rsplit_once(") ").is_some_and(|(_, fields)| !fields.starts_with(['Z', 'X'])))
    }

    #[track_caller]
    pub fn wait_until_gone(&self) {
        wait_until(&format!("{self:?} to exit"), || !self.is_alive());
    }
}

/// A process group that dies when this is dropped, and also when the test binary is killed: its
/// leader is a shell that waits for a pipe from the test to close, and then kills the group.
pub struct Group(Child);

impl Group {
    pub fn new(life: Duration) -> Self {
        let mut shell = Command::new("sh");
        let script = format!("timeout --foreground {} cat; kill -KILL 0", life.as_secs());
        shell.args(["-c", &script]).stdin(Stdio::piped()).process_group(0);
        Self(shell.spawn().expect("a shell to lead the process group"))
    }

    pub fn spawn(&self, command: &mut Command) -> Child {
        command.process_group(self.0.id() as i32).spawn().expect("the server's binary to start")
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // Both fail only if the group is gone already.
        let _ = signal::killpg(Pid::from_raw(self.0.id() as i32), Signal::SIGKILL);
        let _ = self.0.wait();
    }
}
