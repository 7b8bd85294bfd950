//! The Prometheus endpoint, which the first backend serves beside its sessions.
//!
//! It asks for no password, so it tells only counts and the names of databases. It serves a few
//! clients at a time, each for a few seconds, and lets the sessions run between any two.

use std::fmt::{Display, Write};
use std::io;
use std::rc::Rc;
use std::time::Duration;

use cohort_sql::Backend;
use cohort_storage::counters::{Histogram, Stat};
use cohort_storage::fiber::Fiber;
use cohort_storage::{Count, Engine, Role, SessionState, Wait};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::LocalRuntime;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use crate::process::drive;

const MAX_CLIENTS: usize = 16;
const MAX_REQUEST_BYTES: u64 = 8 << 10;
const CLIENT_TIME: Duration = Duration::from_secs(5);
/// Bounds the share of the backend that scrapes can take.
const ACCEPT_INTERVAL: Duration = Duration::from_millis(20);

const STATS: &[(Stat, &str, &str)] = &[
    (Stat::PageHits, "page_hits", "Pages found in the buffer pool."),
    (Stat::WalRecords, "wal_records", "Records appended to the WAL."),
    (Stat::WalBytes, "wal_bytes", "Bytes appended to the WAL."),
    (Stat::WalBuffersFull, "wal_buffers_full", "Appends that found the WAL's ring full."),
    (Stat::ClogHits, "clog_hits", "Pages found in the commit log's cache."),
    (Stat::CheckpointsTimed, "checkpoints_timed", "Checkpoints begun by checkpoint_timeout."),
    (Stat::CheckpointsRequested, "checkpoints_requested", "Checkpoints begun for other reasons."),
    (Stat::CheckpointPages, "checkpoint_pages", "Pages written by checkpoints."),
];

const DATABASE_COUNTS: &[(Count, &str)] = &[
    (Count::Commits, "xact_commit"),
    (Count::Rollbacks, "xact_rollback"),
    (Count::PageReads, "blks_read"),
    (Count::PageHits, "blks_hit"),
    (Count::RowsScanned, "tup_returned"),
    (Count::RowsFetched, "tup_fetched"),
    (Count::Inserted, "tup_inserted"),
    (Count::Updated, "tup_updated"),
    (Count::Deleted, "tup_deleted"),
    (Count::TemporaryBytes, "temp_bytes"),
    (Count::Deadlocks, "deadlocks"),
    (Count::Sessions, "sessions"),
];

pub fn start(runtime: &LocalRuntime, backend: &Rc<Backend>) {
    if let (Role::Backend(0), Some(address)) = (backend.engine.role(), backend.settings().metrics_address()) {
        runtime.spawn_local(serve(Rc::clone(backend), address));
    }
}

/// A server that cannot have the port serves its sessions all the same.
async fn serve(backend: Rc<Backend>, (host, port): (String, u16)) {
    let listener = match std::net::TcpListener::bind((&*host, port)).and_then(|listener| {
        listener.set_nonblocking(true)?;
        TcpListener::from_std(listener)
    }) {
        Ok(listener) => listener,
        Err(error) => return tracing::warn!("could not serve metrics on {host}, port {port}: {error}"),
    };
    let places: &'static _ = Box::leak(Box::new(Semaphore::new(MAX_CLIENTS)));
    while let Ok(place) = places.acquire().await {
        if let Ok((stream, _)) = listener.accept().await {
            let answered = timeout(CLIENT_TIME, answer(Rc::clone(&backend), stream));
            tokio::task::spawn_local(async move { drop((answered.await, place)) });
        }
        sleep(ACCEPT_INTERVAL).await;
    }
}

async fn answer(backend: Rc<Backend>, mut stream: TcpStream) -> io::Result<()> {
    let mut lines = BufReader::new((&mut stream).take(MAX_REQUEST_BYTES)).lines();
    let request = lines.next_line().await?.unwrap_or_default();
    while !lines.next_line().await?.ok_or(io::ErrorKind::UnexpectedEof)?.is_empty() {}
    let (status, body) = match request.split([' ', '?']).take(2).collect::<Vec<_>>()[..] {
        // A task of its own, so that the time-out cannot drop a fiber halfway.
        ["GET", "/metrics"] => {
            ("200 OK", tokio::task::spawn_local(drive(Fiber::new(move || page(&backend)))).await?)
        }
        ["GET", _] => ("404 Not Found", "Try /metrics.\n".into()),
        _ => ("405 Method Not Allowed", String::new()),
    };
    let head = "Content-Type: text/plain; version=0.0.4; charset=utf-8\r\nConnection: close";
    let response = format!("HTTP/1.1 {status}\r\n{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    stream.write_all(response.as_bytes()).await
}

#[derive(Default)]
struct Page(String);

impl Page {
    /// Each sample comes with what follows the name: its labels, and perhaps a suffix before them.
    fn family<T: Display>(
        &mut self,
        name: &str,
        kind: &str,
        help: &str,
        samples: impl IntoIterator<Item = (String, T)>,
    ) {
        _ = writeln!(self.0, "# HELP cohort_{name} {help}\n# TYPE cohort_{name} {kind}");
        samples.into_iter().for_each(|(labels, value)| _ = writeln!(self.0, "cohort_{name}{labels} {value}"));
    }

    fn counter<T: Display>(
        &mut self,
        name: &str,
        help: &str,
        samples: impl IntoIterator<Item = (String, T)>,
    ) {
        self.family(&format!("{name}_total"), "counter", help, samples);
    }

    fn histogram(&mut self, engine: &Engine, histogram: Histogram, name: &str, help: &str) {
        let (mut samples, mut total) = (Vec::new(), 0);
        for (_, greatest, count) in engine.totals().histogram(histogram) {
            total += count;
            samples.push((format!("_bucket{{le=\"{greatest}\"}}"), total));
        }
        samples.extend([("_bucket{le=\"+Inf\"}".into(), total), ("_count".into(), total)]);
        self.family(name, "histogram", help, samples);
    }
}

fn label(name: &str, value: &str) -> String {
    format!("{{{name}=\"{}\"}}", value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

fn page(backend: &Backend) -> String {
    let (engine, mut page) = (backend.engine, Page::default());
    let totals = engine.totals();
    for (name, value) in engine.counters().into_iter().filter(|(name, _)| *name != "clog_floor") {
        page.counter(name, "As in cohort_counters.", [(String::new(), value)]);
    }
    for &(stat, name, help) in STATS {
        page.counter(name, help, [(String::new(), totals.stat(stat))]);
    }

    let (databases, sums) = (backend.databases(), engine.all_sums());
    for &(count, name) in DATABASE_COUNTS {
        let samples = databases.iter().map(|(oid, name)| (label("datname", name), sums.of(*oid).get(count)));
        page.counter(&format!("database_{name}"), "As in pg_stat_database.", samples);
    }

    let sessions: Vec<_> = engine.sessions().map(|it| (it.shown.state, it.shown.wait)).collect();
    let in_state = |state| sessions.iter().filter(|it| it.0 == Some(state)).count();
    let states = SessionState::ALL.map(|state| (label("state", state.name()), in_state(state)));
    page.family("sessions", "gauge", "Sessions in each state.", states);
    let waits = Wait::ALL.iter().map(|&wait| {
        let labels = format!("{{type=\"{}\",event=\"{}\"}}", wait.class(), wait.name());
        (labels, sessions.iter().filter(|it| it.1 == Some(wait)).count())
    });
    page.family("waiting", "gauge", "Sessions and processes in each wait.", waits);

    let latches = || Wait::LATCHES.iter().map(|&latch| (label("latch", latch.name()), totals.latch(latch)));
    page.counter("latch_acquisitions", "Acquisitions.", latches().map(|(name, it)| (name, it.acquisitions)));
    page.counter("latch_blocks", "Acquisitions that slept.", latches().map(|(name, it)| (name, it.blocks)));
    page.counter(
        "latch_wait_seconds",
        "Time asleep.",
        latches().map(|(name, it)| (name, it.time.as_secs_f64())),
    );
    page.histogram(engine, Histogram::CommitGroupMembers, "commit_group_size", "Commits in a group.");
    page.histogram(engine, Histogram::FlushBytes, "flush_bytes", "Bytes in a flush of the WAL.");
    page.0
}
