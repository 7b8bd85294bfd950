//! Starting a process that shares the segment.

use std::io;

use nix::unistd::{ForkResult, Pid};

/// Returns the child's PID in the parent, and `None` in the child. Refuses if threads are running.
pub fn fork() -> io::Result<Option<Pid>> {
    if std::fs::read_dir("/proc/self/task")?.count() != 1 {
        return Err(io::Error::other("a process with threads cannot fork"));
    }
    // SAFETY: this is the only thread, so the child inherits no lock that somebody else holds.
    match unsafe { nix::unistd::fork() }? {
        ForkResult::Parent { child } => Ok(Some(child)),
        ForkResult::Child => Ok(None),
    }
}
