//! Time-outs, cancels and terminations, and what a session leaves behind when it ends.

use crate::harness::{Failure, Server, Session, wait_until};

const TEMPORARY_OBJECTS: &str = "SELECT (SELECT count(*) FROM pg_class WHERE relname LIKE 'scratch%')
    + (SELECT count(*) FROM pg_namespace WHERE nspname LIKE 'pg_temp%')";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Activity {
    Idle,
    Computing,
    Sleeping,
    AwaitingRow,
    AwaitingTable,
    AwaitingAdvisoryLock,
}

const WAITING: [Activity; 3] =
    [Activity::AwaitingRow, Activity::AwaitingTable, Activity::AwaitingAdvisoryLock];
const RUNNING: [Activity; 2] = [Activity::Computing, Activity::Sleeping];

struct Stage {
    /// It holds all that the victims wait for.
    holder: Session,
    server: Server,
}

impl Stage {
    fn new() -> Self {
        let server = Server::with(&["backends=2"]);
        let mut holder = server.connect();
        holder.run("CREATE TABLE t (id int); CREATE TABLE u (id int); INSERT INTO t VALUES (1)");
        holder.run("BEGIN; DELETE FROM t; LOCK u; SELECT pg_advisory_lock(1)");
        Self { holder, server }
    }

    /// A session with a temporary table, in a block that holds advisory lock 2.
    fn victim(&mut self, setting: &str, activity: Activity) -> Session {
        let mut victim = self.server.connect();
        victim.run("CREATE TEMP TABLE scratch (id serial PRIMARY KEY)");
        victim.run("BEGIN; SELECT pg_advisory_xact_lock(2)");
        let statement = match activity {
            Activity::Idle => "",
            Activity::Computing => {
                "SELECT count(*) FROM generate_series(1, 1000000) a, generate_series(1, 1000000) b"
            }
            Activity::Sleeping => "SELECT pg_sleep(1000)",
            Activity::AwaitingRow => "DELETE FROM t",
            Activity::AwaitingTable => "SELECT * FROM u",
            Activity::AwaitingAdvisoryLock => "SELECT pg_advisory_lock(1)",
        };
        victim.send(&format!("SET LOCAL {setting}; SELECT pg_advisory_xact_lock(3); {statement}"));
        if activity == Activity::Idle {
            victim.finish().unwrap();
        }
        victim
    }

    /// Calls a function on the victim once it has begun its activity.
    fn signal(&mut self, function: &str, activity: Activity) -> Session {
        let victim = self.victim("lock_timeout = 0", activity);
        if WAITING.contains(&activity) {
            self.holder.wait_until_blocking(&victim);
        }
        let mut sender = self.server.connect();
        wait_until("the statement to begin", || sender.value("SELECT pg_try_advisory_xact_lock(3)") == "f");
        assert_eq!(sender.value(&format!("SELECT {function}({})", victim.pid())), "t");
        victim
    }

    /// The victim gets the error and loses its locks, and its temporary table once it has gone.
    fn expect(&mut self, mut victim: Session, severity: &str, code: &str) {
        let Err(Failure::Error(report)) = victim.finish() else { panic!("no error {code}") };
        assert_eq!((report.severity(), report.code()), (severity, code));
        let mut observer = self.server.connect();
        assert_eq!(observer.value("SELECT pg_try_advisory_xact_lock(2)"), "t");
        if severity == "ERROR" {
            victim.run("ROLLBACK; SELECT * FROM scratch");
        }
        drop(victim);
        wait_until("the temporary objects to go", || observer.number(TEMPORARY_OBJECTS) == 0);
    }
}

#[test]
fn timeouts_reach_a_session_whatever_it_does() {
    let mut stage = Stage::new();
    let busy = [&WAITING[..], &RUNNING].concat();
    let all = [&busy[..], &[Activity::Idle]].concat();
    for (setting, activities, severity, code) in [
        ("lock_timeout = 10", &WAITING[..], "ERROR", "55P03"),
        ("statement_timeout = 10", &busy, "ERROR", "57014"),
        ("transaction_timeout = 100", &all, "FATAL", "25P04"),
        ("idle_in_transaction_session_timeout = 10", &[Activity::Idle], "FATAL", "25P03"),
    ] {
        for &activity in activities {
            let victim = stage.victim(setting, activity);
            stage.expect(victim, severity, code);
        }
    }
}

#[test]
fn signals_reach_a_session_whatever_it_does() {
    let mut stage = Stage::new();
    for activity in WAITING.into_iter().chain(RUNNING).chain([Activity::Idle]) {
        let victim = stage.signal("pg_terminate_backend", activity);
        stage.expect(victim, "FATAL", "57P01");
        let mut victim = stage.signal("pg_cancel_backend", activity);
        if activity == Activity::Idle {
            assert_eq!(victim.number("SELECT count(*) FROM generate_series(1, 1000)"), 1000);
        } else {
            stage.expect(victim, "ERROR", "57014");
        }
    }
}

#[test]
fn temporary_tables_are_private_and_go_in_a_crash() {
    let mut server = Server::new();
    let mut owner = server.connect();
    owner.run("CREATE TEMP TABLE scratch (id serial PRIMARY KEY, parent int REFERENCES scratch)");
    owner.run("CREATE TABLE flushed (id int)");
    let mut other = server.connect();
    assert_eq!(other.error(&format!("SELECT * FROM pg_temp_{}.scratch", owner.pid())).code(), "0A000");
    assert_eq!(other.number(TEMPORARY_OBJECTS), 4);
    server.crash_and_start();
    assert_eq!(server.connect().number(TEMPORARY_OBJECTS), 0);
}

#[test]
fn a_listener_that_falls_too_far_behind_is_cut_off() {
    let server = Server::with(&["backends=2"]);
    let (mut listener, mut sender) = (server.connect(), server.connect());
    listener.run("LISTEN c");
    listener.run("BEGIN");
    let send = |count| {
        format!("SELECT count(pg_notify('c', n || repeat('x', 7990))) FROM generate_series(1, {count}) n")
    };
    sender.run(&send(12_000));
    assert_eq!(sender.value("SELECT pg_notification_queue_usage() > 0"), "t");
    sender.run(&send(12_000));
    sender.run(&send(12_000));
    assert!(matches!(listener.finish(), Err(Failure::Error(report)) if report.code() == "54000"));
    wait_until("the backlog to go", || sender.value("SELECT pg_notification_queue_usage()") == "0");
}
