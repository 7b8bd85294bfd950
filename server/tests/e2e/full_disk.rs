//! The server on a real file system that runs out of space.
//!
//! Each test runs itself again in a user and mount namespace of its own, where it may mount a small
//! tmpfs. `COHORT_SMALL_DISK` names a mounted file system of about 48 MB to use instead, with
//! `--test-threads=1`.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::{env, thread};

use nix::sys::signal::Signal;

use crate::harness::{Crowd, Failure, Server, Session, assert_index_agrees, wait_until};
use crate::tools;

const DISK_VARIABLE: &str = "COHORT_SMALL_DISK";
const MOUNT: &str = r#"mount -t tmpfs -o size=48m tmpfs "$COHORT_SMALL_DISK" && exec "$@""#;
const DISK_FULL: &str = "53100";

/// Rows of all sizes, from a few bytes to several pages, follow from their IDs.
const BODY: &str = "repeat(md5(id::text), CASE WHEN id % 10 = 0 THEN 700 ELSE id::int % 50 END)";
const BATCH: i64 = 20;

fn on_a_small_disk(test: fn(&mut Scene)) {
    if let Some(disk) = env::var_os(DISK_VARIABLE) {
        let folder = tempfile::tempdir_in(disk).expect("a folder on the small disk");
        let mut scene = Scene::new(folder.path());
        test(&mut scene);
        tools::stop(&mut scene.server);
        return tools::assert_sound(&scene.server.data());
    }
    let disk = tempfile::tempdir().unwrap();
    let in_namespace = || {
        let mut command = Command::new("unshare");
        command.args(["--user", "--map-root-user", "--mount", "sh", "-c", MOUNT, "sh"]);
        command.env(DISK_VARIABLE, disk.path());
        command
    };
    let name = thread::current().name().expect("the test's name").to_owned();
    let probe = in_namespace().arg("true").output();
    if !probe.as_ref().is_ok_and(|output| output.status.success()) {
        // Not `eprintln!`, whose output is shown only for tests that fail.
        let notice = format!("SKIPPED {name}: cannot mount a tmpfs in a user namespace: {probe:?}\n");
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
        return;
    }
    let output = in_namespace().arg(env::current_exe().unwrap()).args(["--exact", &name]).output().unwrap();
    let report = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && report.contains("1 passed"), "{report}");
}

/// A ledger whose rows are numbered from 1, and a counter that each transaction keeps equal to them.
struct Scene {
    server: Server,
    /// Someone else's file on the same disk.
    ballast: PathBuf,
    acknowledged: Arc<AtomicI64>,
}

impl Scene {
    fn new(folder: &Path) -> Self {
        let settings =
            ["shared_buffers=2MB", "max_wal_size=8MB", "work_mem=64kB", "max_prepared_transactions=1"];
        let mut server = Server::at(folder.join("data"), &settings);
        server.allow_in_log("No space left on device");
        server.connect().run(
            "CREATE TABLE ledger (id bigint PRIMARY KEY, body text);
             CREATE TABLE counter (n bigint); INSERT INTO counter VALUES (0)",
        );
        let scene = Self { server, ballast: folder.join("ballast"), acknowledged: Arc::default() };
        scene.write_again(10);
        scene
    }

    /// Takes every byte that is free.
    fn take_all_space(&self) {
        let mut file = File::options().create(true).append(true).open(&self.ballast).unwrap();
        for size in [1 << 20, 1 << 10] {
            let error = std::iter::repeat_with(|| file.write_all(&vec![1; size])).find_map(Result::err);
            assert_eq!(error.map(|error| error.kind()), Some(ErrorKind::StorageFull));
        }
    }

    fn give_space_back(&self) {
        fs::remove_file(&self.ballast).unwrap();
    }

    /// Appends until that is refused several times in a row.
    fn write_until_refused(&self) {
        let (mut session, mut refusals) = (self.server.connect(), 0);
        wait_until("writes to be refused", || {
            refusals = if append(&mut session, &self.acknowledged).unwrap() { 0 } else { refusals + 1 };
            refusals == 20
        });
    }

    fn write_again(&self, batches: usize) {
        let mut session = self.server.connect();
        for _ in 0..batches {
            wait_until("a write to succeed", || append(&mut session, &self.acknowledged).unwrap());
        }
    }

    /// Reads everything, in a new session. Up to `unanswered` commits may exist unacknowledged.
    fn audit(&self, unanswered: i64) {
        let mut session = self.server.connect();
        let (rows, acknowledged) =
            (session.number("SELECT n FROM counter"), self.acknowledged.load(Ordering::SeqCst));
        assert!(
            (acknowledged..=acknowledged + unanswered * BATCH).contains(&rows),
            "{rows} of {acknowledged} rows"
        );
        self.acknowledged.store(rows, Ordering::SeqCst);
        let found = session
            .numbers(&format!("SELECT count(*), max(id), count(*) FILTER (WHERE body = {BODY}) FROM ledger"));
        assert_eq!(found, [rows; 3]);
        assert_index_agrees(&mut session, "ledger", "id");
    }
}

/// Whether `sql` succeeded. The only error that it may get is that of a full disk.
fn fits(session: &mut Session, sql: &str) -> Result<bool, Failure> {
    match session.try_rows(sql) {
        Err(Failure::Error(report)) if report.code() == DISK_FULL => Ok(false),
        other => other.map(|_| true),
    }
}

fn append(session: &mut Session, acknowledged: &AtomicI64) -> Result<bool, Failure> {
    let sql = format!(
        "UPDATE counter SET n = n + {BATCH};
         INSERT INTO ledger SELECT id, {BODY} FROM counter, generate_series(n - {BATCH} + 1, n) AS id"
    );
    fits(session, &sql)
        .inspect(|&fitted| _ = acknowledged.fetch_add(i64::from(fitted) * BATCH, Ordering::SeqCst))
}

#[test]
fn filled_by_another_file() {
    on_a_small_disk(|scene| {
        let processes = scene.server.pids();
        for _ in 0..2 {
            scene.take_all_space();
            scene.write_until_refused();
            scene.audit(0);
            fits(&mut scene.server.connect(), "CHECKPOINT").unwrap();
            scene.audit(0);
            scene.give_space_back();
            scene.write_again(40);
        }
        scene.server.connect().run("CHECKPOINT");
        assert_eq!(scene.server.pids(), processes, "no process had to be restarted");
        scene.server.crash_and_start();
        scene.audit(0);
    });
}

#[test]
fn filled_by_the_server_and_freed_by_drop_table() {
    on_a_small_disk(|scene| {
        let (processes, mut session) = (scene.server.pids(), scene.server.connect());
        session.run("CREATE TABLE hog AS SELECT repeat('x', 1000) FROM generate_series(1, 20000)");
        scene.write_until_refused();
        scene.audit(0);
        wait_until("DROP TABLE to succeed", || fits(&mut session, "DROP TABLE hog").unwrap());
        scene.write_again(100);
        assert_eq!(scene.server.pids(), processes, "no process had to be restarted");
        scene.server.crash_and_start();
        scene.audit(0);
    });
}

/// The table does not grow, so it is the log that meets the end of the disk.
#[test]
fn the_log_cannot_grow() {
    on_a_small_disk(|scene| {
        let (processes, mut session) = (scene.server.pids(), scene.server.connect());
        session.run("CREATE TABLE hot (n int, v text); INSERT INTO hot VALUES (0, '')");
        scene.take_all_space();
        let update = "UPDATE hot SET n = n + 1, v = repeat(md5(n::text), 50);".repeat(100);
        let fitted = (0..100).filter(|_| fits(&mut session, &update).unwrap()).count();
        assert_eq!(session.number("SELECT n FROM hot"), fitted as i64 * 100);
        assert_eq!(scene.server.pids(), processes, "no process had to be restarted");
        scene.server.crash_and_start();
        assert_eq!(scene.server.connect().number("SELECT n FROM hot"), fitted as i64 * 100);
        scene.give_space_back();
        scene.write_again(10);
        scene.audit(0);
    });
}

#[test]
fn killed_and_restarted_while_full() {
    const WRITERS: i64 = 4;
    on_a_small_disk(|scene| {
        scene.take_all_space();
        for _ in 0..3 {
            let (mut crowd, refusals) = (Crowd::default(), Arc::new(AtomicI64::new(0)));
            for _ in 0..WRITERS {
                let (acknowledged, refusals) = (Arc::clone(&scene.acknowledged), Arc::clone(&refusals));
                crowd.add(&scene.server, move |session| {
                    refusals.fetch_add((!append(session, &acknowledged)?).into(), Ordering::SeqCst);
                    Ok(())
                });
            }
            crowd.work_until("writes to be refused", || refusals.load(Ordering::SeqCst) > 50);
            scene.server.crash();
            crowd.wait_until_cut_off();
            scene.take_all_space();
            scene.server.start();
            scene.audit(WRITERS);
        }
        scene.server.stop_with(Signal::SIGINT);
        scene.take_all_space();
        scene.server.start();
        scene.audit(0);
        scene.give_space_back();
        scene.write_again(40);
        scene.server.crash_and_start();
        scene.audit(0);
    });
}

#[test]
fn open_transactions_end_while_full() {
    on_a_small_disk(|scene| {
        scene.server.connect().run("CREATE TABLE t (id int PRIMARY KEY)");
        let endings = ["COMMIT", "ROLLBACK", "ROLLBACK TO s; COMMIT", "PREPARE TRANSACTION 'p'"];
        let mut sessions = [1, 2, 3, 4].map(|id| {
            let mut session = scene.server.connect();
            session.run(&format!(
                "BEGIN; INSERT INTO t VALUES ({id}); SAVEPOINT s; INSERT INTO t VALUES (-{id})"
            ));
            session
        });
        scene.take_all_space();
        scene.write_until_refused();
        sessions.iter_mut().zip(endings).for_each(|(session, ending)| session.run(ending));
        scene.server.crash_and_start();
        let mut session = scene.server.connect();
        session.run("COMMIT PREPARED 'p'");
        assert_eq!(session.numbers("SELECT id FROM t ORDER BY id"), [-4, -1, 1, 3, 4]);
    });
}

#[test]
fn spills_and_builds_are_refused() {
    const NEED_SPACE: [&str; 5] = [
        "SELECT count(*) FROM (SELECT md5(n::text) FROM generate_series(1, 30000) AS n ORDER BY 1 OFFSET 1) AS sorted",
        "SELECT count(*) FROM (SELECT DISTINCT md5(n::text) FROM generate_series(1, 30000) AS n) AS hashed",
        "CREATE TABLE copied AS SELECT * FROM ledger",
        "CREATE TEMP TABLE passing AS SELECT * FROM ledger",
        "CREATE INDEX ON ledger (md5(body))",
    ];
    on_a_small_disk(|scene| {
        let mut session = scene.server.connect();
        for sql in NEED_SPACE {
            scene.take_all_space();
            assert_eq!(session.error(sql).code(), DISK_FULL, "{sql}");
        }
        scene.give_space_back();
        NEED_SPACE.into_iter().for_each(|sql| session.run(sql));
        scene.server.crash_and_start();
        scene.audit(0);
    });
}
