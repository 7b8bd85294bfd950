//! The real `cohort` binary, on a temporary folder and a port of its own.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use nix::sys::signal::{self, Signal};
use nix::unistd::Pid;
use tempfile::TempDir;

use super::log::Log;
use super::port::Port;
use super::process::{Group, LONGEST_LIFE, Process};
use super::{Address, Session, wait_for, wait_until};

/// The password of the role `postgres`.
pub const PASSWORD: &str = "tests-only";

/// Small, so that servers start fast and segments are switched and recycled often. Those in
/// `COHORT_TEST_SETTINGS` override these, and a test's own override both.
const DEFAULT_SETTINGS: &[&str] = &[
    "backends=2",
    "max_connections=100",
    "shared_buffers=32MB",
    "wal_segment_size=1MB",
    "max_wal_size=32MB",
];

/// Dropping it kills its processes, and fails the test if its log holds an unexpected complaint.
pub struct Server {
    running: Option<Running>,
    settings: BTreeMap<String, String>,
    life: Duration,
    log: Log,
    port: Port,
    home: TempDir,
    data: PathBuf,
}

struct Running {
    supervisor: Child,
    group: Group,
}

impl Server {
    /// A running server with the default test settings.
    pub fn new() -> Self {
        Self::with(&[])
    }

    /// A running server with further settings, each as `name=value`.
    pub fn with(settings: &[&str]) -> Self {
        Self::at("data", settings)
    }

    /// Like `with`, on the data folder `data`. A relative one lies in the server's temporary folder.
    pub fn at(data: impl AsRef<Path>, settings: &[&str]) -> Self {
        let home = tempfile::Builder::new().prefix("cohort-test-").tempdir().expect("a temporary folder");
        let log = Log::new(home.path().join("log"));
        let mut server = Self {
            running: None,
            settings: BTreeMap::new(),
            life: LONGEST_LIFE,
            log,
            port: Port::reserve(),
            data: home.path().join(data),
            home,
        };
        let extra = std::env::var("COHORT_TEST_SETTINGS").unwrap_or_default();
        let common = DEFAULT_SETTINGS.iter().copied().chain(extra.split_whitespace());
        common.chain(settings.iter().copied()).for_each(|setting| server.set(setting));
        server.start();
        server
    }

    /// Changes a setting, given as `name=value`, from the next start on.
    pub fn set(&mut self, setting: &str) {
        let (name, value) = setting.split_once('=').expect("a setting of the form name=value");
        self.settings.insert(name.to_owned(), value.to_owned());
    }

    /// Changes how long the server may run before it is taken to hang, from the next start on.
    pub fn let_live(&mut self, life: Duration) {
        self.life = life;
    }

    /// Tolerates warnings and errors in the log that contain `fragment`.
    pub fn allow_in_log(&mut self, fragment: &str) {
        self.log.allow(fragment);
    }

    pub fn log(&self) -> String {
        self.log.text()
    }

    pub fn data(&self) -> PathBuf {
        self.data.clone()
    }

    pub fn port(&self) -> u16 {
        self.port.number
    }

    pub fn tcp(&self) -> Address {
        Address::Tcp(Ipv4Addr::LOCALHOST.to_string(), self.port())
    }

    pub fn unix(&self) -> Address {
        Address::Unix(self.data().join(format!(".s.PGSQL.{}", self.port())))
    }

    pub fn url(&self) -> String {
        format!("postgres://postgres:{PASSWORD}@127.0.0.1:{}/postgres", self.port())
    }

    /// A new session. It uses the Unix socket, which spares it the cost of SCRAM.
    #[track_caller]
    pub fn connect(&self) -> Session {
        self.try_connect().expect("the server to accept a session")
    }

    /// A new session, if the server is ready for one.
    pub fn try_connect(&self) -> Option<Session> {
        Session::open(&self.unix(), "postgres", "postgres", None).ok()
    }

    /// The supervisor's living children.
    pub fn children(&self) -> Vec<Process> {
        self.running.as_ref().map_or_else(Vec::new, |running| Process::children_of(running.pid()))
    }

    /// The supervisor and its children.
    pub fn pids(&self) -> Vec<i32> {
        self.running.iter().map(Running::pid).chain(self.children().iter().map(|child| child.pid)).collect()
    }

    pub fn start(&mut self) {
        self.launch();
        self.wait_until_ready();
    }

    /// Starts the server and returns at once, while it may still be recovering.
    pub fn launch(&mut self) {
        assert!(self.running.is_none(), "the server is running already");
        self.running = Some(self.spawn(self.port(), &self.log));
    }

    pub fn wait_until_ready(&mut self) {
        wait_until("the server to be ready", || {
            let running = self.running.as_mut().expect("a launched server");
            assert_eq!(running.exit_status(), None, "the server exited");
            self.try_connect().is_some()
        });
    }

    /// Starts a server on this folder and another port, expects it to fail, and gives what it printed.
    pub fn refused_start(&self) -> String {
        let (port, log) = (Port::reserve(), Log::new(self.home.path().join("refusal")));
        let mut running = self.spawn(port.number, &log);
        let status = wait_for("the server to refuse to start", || running.exit_status());
        let output = log.text();
        assert!(status.code().is_some_and(|code| code != 0), "{status}:\n{output}");
        assert!(!output.contains("panicked at"), "{output}");
        output
    }

    /// Sends `signal` to the supervisor alone, and waits until it and its children have exited.
    pub fn stop_with(&mut self, signal: Signal) -> ExitStatus {
        let children = self.children();
        let running = self.running.as_mut().expect("a running server");
        signal::kill(Pid::from_raw(running.pid()), signal).expect("the supervisor to exist");
        let status = wait_for("the supervisor to exit", || running.exit_status());
        children.iter().for_each(Process::wait_until_gone);
        self.running = None;
        status
    }

    /// Sends SIGHUP to the supervisor, and waits until the log has another line with `fragment`.
    #[track_caller]
    pub fn reload(&self, fragment: &str) {
        let count = || self.log.text().matches(fragment).count();
        let before = count();
        signal::kill(Pid::from_raw(self.pids()[0]), Signal::SIGHUP).expect("the supervisor to exist");
        wait_until(fragment, || count() > before);
    }

    /// Shuts down cleanly, and starts again.
    pub fn restart(&mut self) {
        let status = self.stop_with(Signal::SIGINT);
        assert!(status.success(), "a clean shutdown ended with {status}");
        self.start();
    }

    /// Sends SIGKILL to all of the server's processes at once, and waits until they are gone.
    pub fn crash(&mut self) {
        let Some(mut running) = self.running.take() else { return };
        let mut children = Vec::new();
        if running.exit_status().is_none() {
            // Stopped, it cannot fork behind the listing.
            signal::kill(Pid::from_raw(running.pid()), Signal::SIGSTOP).expect("the supervisor to exist");
            children = Process::children_of(running.pid());
        }
        drop(running.group);
        running.supervisor.wait().expect("the supervisor to be reaped");
        children.iter().for_each(Process::wait_until_gone);
    }

    pub fn crash_and_start(&mut self) {
        self.crash();
        self.start();
    }

    /// Sends SIGKILL to one child called `name`, and waits until the supervisor has replaced them all.
    pub fn crash_child(&mut self, name: &str) {
        let children = self.children();
        let victim = children.iter().find(|child| child.name == name);
        let victim = victim.unwrap_or_else(|| panic!("no {name} among {children:?}"));
        self.allow_in_log(name);
        self.allow_in_log(&victim.pid.to_string());
        signal::kill(Pid::from_raw(victim.pid), Signal::SIGKILL).expect("the child to exist");
        children.iter().for_each(Process::wait_until_gone);
        self.wait_until_ready();
    }

    fn spawn(&self, port: u16, log: &Log) -> Running {
        let mut command = Command::new(binary());
        command.arg("serve").arg("--data").arg(self.data()).args(["--port", &port.to_string()]);
        for (name, value) in &self.settings {
            command.args(["--set", &format!("{name}={value}")]);
        }
        command.env("COHORT_PASSWORD", PASSWORD).env("NO_COLOR", "1").env("RUST_BACKTRACE", "1");
        command.current_dir(&self.home).stdin(Stdio::null()).stdout(log.writer()).stderr(log.writer());
        let group = Group::new(self.life);
        Running { supervisor: group.spawn(&mut command), group }
    }
}

/// The build under test: Cargo's, unless `COHORT_TEST_BIN` names another.
fn binary() -> PathBuf {
    std::env::var_os("COHORT_TEST_BIN").map_or_else(|| env!("CARGO_BIN_EXE_cohort").into(), PathBuf::from)
}

impl Running {
    fn pid(&self) -> i32 {
        self.supervisor.id() as i32
    }

    fn exit_status(&mut self) -> Option<ExitStatus> {
        self.supervisor.try_wait().expect("the supervisor's status")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.crash();
        let complaints = self.log.complaints();
        if std::thread::panicking() || !complaints.is_empty() {
            eprintln!("--- the end of the server's log ---\n{}", self.log.tail());
        }
        if !std::thread::panicking() {
            assert!(complaints.is_empty(), "the server complained:\n{}", complaints.join("\n"));
        }
    }
}
