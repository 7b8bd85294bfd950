//! One life of the server: recovery, then the same processes that the real supervisor starts.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use cohort_sql::{Backend, Settings};
use cohort_storage::backup::backup;
use cohort_storage::cipher::Cipher;
use cohort_storage::fiber::Fiber;
use cohort_storage::host;
use cohort_storage::switches::{ClogUpdate, ExtensionLock, HotUpdates, Progress, Supply, Switches};
use cohort_storage::{Cluster, Config, Engine, Folder, Role};

use crate::chance::{self, micros, one_in, pick, within};
use crate::connection::Connection;
use crate::disk::{self, Disk};
use crate::event_loop::run_sessions;
use crate::faults::{self, Ending, Phase};
use crate::model::{Model, WRITERS};
use crate::scheduler::scheduler;
use crate::{check, workload};

const BACKENDS: usize = 2;
const PAGE: u64 = 8192;
const XIDS_PER_CLOG_PAGE: u64 = 32_592;
const POLL: Duration = Duration::from_millis(1);

/// Each life of a server chooses anew, so that one choice recovers what another has written.
fn any_switches() -> Switches {
    Switches {
        clog_update: pick(&[ClogUpdate::Grouped, ClogUpdate::Locked, ClogUpdate::CompareAndSwap]),
        wal_insert_progress: pick(&[Progress::Atomic, Progress::Locked]),
        wal_segments: Supply { zero_fills: one_in(2), recycles: one_in(2) },
        extension_lock: pick(&[ExtensionLock::Light, ExtensionLock::LockManager]),
        hot_updates: pick(&[HotUpdates::On, HotUpdates::Off, HotUpdates::WithoutPruneHint]),
        releases_locks_late: one_in(2),
    }
}

/// What outlasts the server's lives.
pub struct Server {
    path: String,
    cipher: Option<Cipher>,
    /// Where this life has made a backup, if it has finished one.
    backup: Cell<Option<String>>,
    model: RefCell<Model>,
    settings: Rc<Settings>,
    clog_page: Cell<u64>,
    /// Read while the server lives, since a dead one may hold their latches.
    counters: Cell<Vec<(&'static str, u64)>>,
    cluster: Cell<Option<&'static Cluster>>,
}

/// A process that meets an error gives up, and the supervisor starts over.
fn or_halt<T>(outcome: Result<T, impl Display>) -> T {
    outcome.unwrap_or_else(|error| {
        if faults::phase() == Phase::Recovery && faults::lacks_space(&error.to_string()) {
            chance::count("faults: start-ups refused on a full disk");
            tracing::info!("{error}");
        } else {
            assert!(faults::explains(&error.to_string()), "{} failed: {error}", scheduler().running());
        }
        faults::end(Ending::Halt)
    })
}

fn sleep_until(is_over: impl Fn() -> bool) {
    while !is_over() {
        host::sleep(POLL);
    }
}

impl Server {
    pub fn new() -> &'static Self {
        let cipher = one_in(2).then(|| Cipher::new(&[7; 32]));
        chance::add("seeds with encryption", cipher.is_some().into());
        Self::on("/data".into(), cipher, Model::new(), Rc::default())
    }

    fn on(path: String, cipher: Option<Cipher>, model: Model, settings: Rc<Settings>) -> &'static Self {
        let (backup, clog_page, counters, cluster) = Default::default();
        Box::leak(Box::new(Self {
            path,
            cipher,
            backup,
            model: model.into(),
            settings,
            clog_page,
            counters,
            cluster,
        }))
    }

    /// A server for the backup that the last life made.
    pub fn on_backup(&self) -> Option<&'static Self> {
        Some(Self::on(
            self.backup.take()?,
            self.cipher.clone(),
            self.model.borrow().of_backup(),
            self.settings.clone(),
        ))
    }

    /// Runs until the planned fault, or a shutdown.
    pub fn live(&'static self, is_thorough: bool) {
        scheduler().run(move || self.supervise(is_thorough));
        disk::release_locks();
        if let Some(cluster) = self.cluster.take() {
            cluster.discard().expect("the segment can be freed");
        }
        for (name, count) in self.counters.take().into_iter().filter(|(name, _)| *name != "clog_floor") {
            chance::add(&format!("engine: {}", name.replace('_', " ")), count);
        }
    }

    /// Everything is tiny, so that a short life sees evictions, checkpoints and recycled segments.
    /// XIDs jump ahead to just before a new page of the clog, at times in a new file.
    fn config(&self, data: Folder) -> Config {
        self.clog_page.update(|page| page + pick(&[0, 1, 2, 20]));
        Config {
            backends: BACKENDS,
            max_connections: 16,
            max_prepared_transactions: WRITERS,
            shared_buffers: pick(&[48, 64, 256]) * PAGE,
            transaction_buffers: pick(&[2, 3]) * PAGE,
            wal_buffers: pick(&[8, 32]) * PAGE,
            wal_segment_size: pick(&[64 << 10, 256 << 10]),
            max_wal_size: pick(&[512 << 10, 2 << 20]),
            checkpoint_timeout: micros(20_000..500_000),
            wal_writer_delay: micros(2000..50_000),
            first_xid: (self.clog_page.get() * XIDS_PER_CLOG_PAGE).saturating_sub(within(0..40)).max(3),
            switches: if one_in(2) { Switches::default() } else { any_switches() },
            ..self.settings.engine_config(data)
        }
    }

    fn supervise(&'static self, is_thorough: bool) {
        let config = self.config(
            or_halt(Folder::on(Arc::new(Disk), Path::new(&self.path))).with_cipher(self.cipher.clone()),
        );
        let cluster = or_halt(Cluster::new(&config));
        self.cluster.set(Some(cluster));
        let engine = Engine::attach(cluster, Role::Recovery);
        or_halt(engine.recover());
        or_halt(cohort_sql::start_up(engine, String::new));
        if is_thorough {
            let mut problems = Vec::new();
            or_halt(cohort_sql::verify(engine, &mut problems));
            let problems: String = problems.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n");
            assert!(problems.is_empty() || faults::explains(&problems), "the checker found:\n{problems}");
        }
        or_halt(engine.finish_start_up());
        faults::enter(Phase::Check);

        let start = |name, role, body: Box<dyn FnOnce(&'static Engine)>| {
            scheduler().start(name, move || body(Engine::attach(cluster, role)));
        };
        start("wal", Role::WalWriter, Box::new(|engine| engine.write_wal()));
        start("checkpointer", Role::Checkpointer, Box::new(|engine| or_halt(engine.run_checkpoints())));
        if one_in(2) {
            start("vacuum", Role::Vacuum, Box::new(|engine| self.vacuum(engine)));
        }
        for number in 0..BACKENDS {
            start(
                "backend",
                Role::Backend(number),
                Box::new(move |engine| self.serve(engine, number, is_thorough)),
            );
        }

        if one_in(6) {
            scheduler().start("backup", move || self.back_up(&config.data));
        }

        sleep_until(|| {
            self.counters.set(engine.counters());
            faults::wants_stop()
        });
        faults::enter(Phase::Stop);
        sleep_until(|| !scheduler().is_alive("backend") && !scheduler().is_alive("vacuum"));
        self.model.borrow_mut().loses_notes = false;
        cluster.stop_checkpointer();
        sleep_until(|| !scheduler().is_alive("checkpointer"));
        self.model.borrow_mut().stop_cleanly();
        faults::end(Ending::CleanStop)
    }

    fn back_up(&self, data: &Folder) {
        sleep_until(|| faults::phase() >= Phase::Work);
        host::sleep(micros(0..20_000));
        self.model.borrow_mut().start_backup();
        let path = format!("/backup-{}", scheduler().clock().as_micros());
        let to = Folder::on(Arc::new(Disk), Path::new(&path)).map_err(Into::into);
        match to.and_then(|to| backup(data, &to, |_| ())).map_err(|error| error.to_string()) {
            Ok(_) => self.backup.set(Some(path)),
            Err(error) => {
                assert!(faults::explains(&error) || faults::lacks_space(&error), "backup failed: {error}");
            }
        }
    }

    fn vacuum(&self, engine: &'static Engine) {
        let backend = Backend::new(engine, self.settings.clone());
        while faults::phase() < Phase::Stop {
            host::sleep(micros(0..40_000));
            if let Err(error) = cohort_sql::autovacuum_round(&backend) {
                assert!(
                    faults::has_failed() || faults::may_refuse_writes(),
                    "automatic vacuum failed: {error}"
                );
            }
        }
    }

    fn serve(&'static self, engine: &'static Engine, number: usize, is_thorough: bool) {
        engine.doorbell();
        let (backend, model) = (Backend::new(engine, self.settings.clone()), &self.model);
        let client = |body: Box<dyn FnOnce(&Connection)>| {
            let backend = backend.clone();
            Fiber::new(move || body(&Connection::open(&backend)))
        };
        if number == 0 {
            let checker = client(Box::new(move |it| check::after_recovery(it, model, is_thorough)));
            run_sessions(engine, number, vec![checker]);
            faults::enter(Phase::Work);
        }
        sleep_until(|| faults::phase() >= Phase::Work);
        let writer =
            |owner| client(Box::new(move |connection| workload::Writer { connection, model, owner }.run()));
        let mut clients: Vec<_> = (number..WRITERS).step_by(BACKENDS).map(writer).collect();
        let other = if number == 0 { workload::administer } else { workload::read };
        clients.push(client(Box::new(move |connection| other(connection, model))));
        run_sessions(engine, number, clients);
    }
}
