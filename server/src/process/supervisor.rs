//! The supervisor: it starts the other processes, hands them connections, and watches over them.
//!
//! ```text
//! Recovering ─▶ Serving ─ SIGINT, SIGTERM ─▶ EndingSessions ─▶ Checkpointing ─▶ exit
//!     ▲            │
//!     └────────────┘ a child dies
//! ```
//!
//! If a child dies, it may have left shared memory half changed. So the supervisor kills the rest,
//! throws the segment away, and starts over with recovery, while new connections wait. It has one
//! thread, and takes no latch, so that it can always fork and never hangs on a dead child.

use std::net::Shutdown;
use std::os::fd::AsFd;

use cohort_storage::memory::Ledger;
use cohort_storage::{Cluster, Engine, Folder, Role};
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};

use super::child::Child;
use super::listeners::Listener;
use super::{Outcome, backend, background, channel, data_folder, resources, systemd};
use crate::configuration::{Configuration, Origin};

const TICK_MS: u8 = 100;

/// Where the processes of one shared segment are in their life.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Recovering,
    Serving,
    EndingSessions,
    Checkpointing,
}

enum Next {
    Restart,
    Exit,
}

struct Supervisor {
    origin: Origin,
    configuration: Configuration,
    ledger: Ledger,
    signals: SignalFd,
    listeners: Vec<Listener>,
    children: Vec<Child>,
    has_served: bool,
}

pub fn supervise(origin: Origin) -> Outcome {
    let (settings, data) = (origin.read()?, &origin.data);
    crate::logging::use_json(settings.logs_json());
    resources::claim_files(&settings)?;
    resources::check_memory(&settings.engine_config(Folder::at(data)))?;
    let (folder, _claim) = data_folder::claim(data)?;
    let folder = crate::keys::unlock(folder, settings.cluster_key_command())?;
    // The sockets come first, so that a mistyped address does not get a new certificate made for it.
    let listeners = Listener::open_all(&settings, folder.path())?;
    let configuration = Configuration::new(settings.clone(), folder.path())?;
    // Children keep these blocked, so a Ctrl-C at the terminal reaches them only through here.
    let handled = SigSet::from_iter([
        Signal::SIGINT,
        Signal::SIGTERM,
        Signal::SIGQUIT,
        Signal::SIGHUP,
        Signal::SIGCHLD,
    ]);
    handled.thread_block()?;
    let signals = SignalFd::with_flags(&handled, SfdFlags::SFD_NONBLOCK)?;
    let config = settings.engine_config(folder.clone());

    let ledger = Ledger::new(settings.backends())?;
    let mut supervisor = Supervisor {
        origin,
        configuration,
        ledger,
        signals,
        listeners,
        children: Vec::new(),
        has_served: false,
    };
    let outcome = loop {
        let cluster = Cluster::new(&config)?;
        let next = supervisor.run(cluster);
        supervisor.children.iter().for_each(Child::kill);
        for child in supervisor.children.drain(..) {
            waitpid(child.pid, None)?;
        }
        match next {
            Ok(Next::Restart) => cluster.discard()?,
            done => break done.map(drop),
        }
    };
    supervisor.listeners.into_iter().for_each(Listener::close);
    outcome
}

impl Supervisor {
    fn spawn(&mut self, cluster: &'static Cluster, role: Role) -> Outcome {
        let child = Child::spawn(role, |channel| {
            let hosts: Vec<_> =
                self.listeners.drain(..).map(|listener| (listener.transport, listener.host)).collect();
            self.children.clear();
            let (engine, settings) = (Engine::attach(cluster, role), self.configuration.settings.clone());
            match role {
                Role::Recovery => {
                    background::start_up(engine, settings.port(), if self.has_served { &[] } else { &hosts })
                }
                Role::Backend(index) => {
                    self.ledger.join(index, settings.memory_limits())?;
                    backend::run(engine, self.configuration.clone(), channel)
                }
                Role::WalWriter => engine.write_wal(),
                Role::Checkpointer => Ok(engine.run_checkpoints()?),
                Role::Vacuum => background::vacuum(engine, settings, &channel),
            }
        })?;
        self.children.push(child);
        Ok(())
    }

    fn start_serving(&mut self, cluster: &'static Cluster) -> Outcome {
        let backends = (0..self.configuration.settings.backends()).map(Role::Backend);
        for role in [Role::WalWriter, Role::Checkpointer, Role::Vacuum].into_iter().chain(backends) {
            self.spawn(cluster, role)?;
        }
        self.has_served = true;
        tracing::info!("ready to accept connections");
        systemd::report_ready();
        Ok(())
    }

    /// Runs the processes of one shared segment. Those that are left on return are to be killed.
    fn run(&mut self, cluster: &'static Cluster) -> Outcome<Next> {
        let mut phase = Phase::Recovering;
        self.retune(cluster);
        self.spawn(cluster, Role::Recovery)?;
        loop {
            self.wait_and_dispatch(phase == Phase::Serving)?;
            while let Some(signal) = self.signals.read_signal()? {
                match (Signal::try_from(signal.ssi_signo as i32)?, phase) {
                    (Signal::SIGQUIT, _) | (Signal::SIGINT | Signal::SIGTERM, Phase::Recovering) => {
                        return Ok(Next::Exit);
                    }
                    (Signal::SIGINT | Signal::SIGTERM, Phase::Serving) => {
                        tracing::info!("stopping");
                        self.listeners.drain(..).for_each(Listener::close);
                        self.children.iter().try_for_each(|child| child.channel.shutdown(Shutdown::Write))?;
                        phase = Phase::EndingSessions;
                    }
                    (Signal::SIGHUP, Phase::Recovering | Phase::Serving) => self.reload(cluster),
                    _ => {}
                }
            }
            self.send_configuration();
            while let Some((child, status)) = self.reap()? {
                match (phase, status) {
                    (Phase::Recovering, WaitStatus::Exited(_, 0)) => {
                        self.start_serving(cluster)?;
                        phase = Phase::Serving;
                    }
                    (Phase::EndingSessions, WaitStatus::Exited(_, 0)) => {}
                    (Phase::Checkpointing, WaitStatus::Exited(_, 0)) => return Ok(Next::Exit),
                    // Unless recovery was killed from outside, it would only fail again.
                    (Phase::Recovering, WaitStatus::Signaled(_, Signal::SIGKILL, _))
                    | (Phase::Serving, _) => {
                        tracing::warn!("{child} {}; restarting with recovery", describe(status));
                        return Ok(Next::Restart);
                    }
                    _ => return Err(format!("{child} {}", describe(status)).into()),
                }
            }
            if phase == Phase::EndingSessions {
                cluster.end_sessions();
                let has_no_sessions =
                    |child: &Child| matches!(child.role, Role::WalWriter | Role::Checkpointer);
                if self.children.iter().all(has_no_sessions) {
                    cluster.stop_checkpointer();
                    phase = Phase::Checkpointing;
                }
            }
        }
    }

    fn retune(&self, cluster: &Cluster) {
        cluster.retune(&self.configuration.settings.engine_config(Folder::at(&self.origin.data)));
    }

    fn reload(&mut self, cluster: &Cluster) {
        if self.configuration.reload(&self.origin) {
            self.retune(cluster);
            for child in &mut self.children {
                child.is_stale = matches!(child.role, Role::Backend(_) | Role::Vacuum);
            }
        }
    }

    /// A child that cannot be sent it now is tried again at the next tick.
    fn send_configuration(&mut self) {
        if self.children.iter().any(|child| child.is_stale)
            && let Ok(packed) = self.configuration.pack()
        {
            for child in self.children.iter_mut().filter(|child| child.is_stale) {
                child.is_stale = channel::send_reload(&child.channel, &packed).is_err();
            }
        }
    }

    fn reap(&mut self) -> Outcome<Option<(Child, WaitStatus)>> {
        if self.children.is_empty() {
            return Ok(None);
        }
        let status = waitpid(None, Some(WaitPidFlag::WNOHANG))?;
        let place = self.children.iter().position(|child| Some(child.pid) == status.pid());
        Ok(place.map(|place| (self.children.remove(place), status)))
    }

    /// Waits for something to happen, and gives each new connection to the least loaded backend.
    fn wait_and_dispatch(&mut self, is_serving: bool) -> Outcome {
        let listeners = if is_serving { &self.listeners[..] } else { &[] };
        let channels = self.children.iter().map(|child| child.channel.as_fd());
        let watched = channels.chain(listeners.iter().map(AsFd::as_fd)).chain([self.signals.as_fd()]);
        let mut watched: Vec<_> = watched.map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
        match poll(&mut watched, TICK_MS) {
            Ok(_) | Err(nix::Error::EINTR) => {}
            Err(error) => return Err(error.into()),
        }
        let is_ready: Vec<_> = watched.iter().map(|fd| fd.any() == Some(true)).collect();
        for (child, _) in self.children.iter_mut().zip(is_ready).filter(|(_, is_ready)| *is_ready) {
            child.update_load();
        }

        for listener in listeners {
            let backends = self.children.iter_mut().filter(|child| matches!(child.role, Role::Backend(_)));
            if let (Some(connection), Some(backend)) =
                (listener.accept(), backends.min_by_key(|child| child.load))
            {
                // It fails if the backend has just died, and then all connections are lost anyway.
                backend.load +=
                    usize::from(channel::send(&backend.channel, listener.transport, &connection).is_ok());
            }
        }
        Ok(())
    }
}

fn describe(status: WaitStatus) -> String {
    match status {
        WaitStatus::Signaled(_, signal, _) => format!("was killed by {signal}"),
        WaitStatus::Exited(_, code) => format!("exited with status {code}"),
        other => format!("reported {other:?}"),
    }
}
