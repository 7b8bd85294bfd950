//! `pg_stat_activity` and `pg_locks`, while other sessions are made to wait.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::{activity, await_wait, run_bound};
use crate::harness::{Crowd, PASSWORD, Server, Session, wait_until};

#[test]
fn a_session_shows_who_it_is_and_what_it_does() {
    let server = Server::with(&["track_activity_query_size=100"]);
    let mut observer = server.connect();
    let mut other = Session::open(&server.tcp(), "postgres", "postgres", Some(PASSWORD)).unwrap();
    let pid = other.pid();
    other.run("SET application_name = 'till'");
    let who = "datname, usename, application_name, client_addr, client_port > 0, backend_type";
    assert_eq!(activity(&mut observer, pid, who), "postgres postgres till 127.0.0.1 t client backend");
    assert_eq!(observer.value(&format!("SELECT ssl FROM pg_stat_ssl WHERE pid = {pid}")), "f");
    await_wait(&mut observer, &other, "Client ClientRead");

    let what = "state, xact_start IS NULL, backend_xmin IS NULL, query";
    other.run("BEGIN ISOLATION LEVEL REPEATABLE READ");
    let xid = run_bound(&mut other, "SELECT txid_current(), $1::text", "x").unwrap().remove(0).remove(0);
    assert_eq!(activity(&mut observer, pid, what), "idle in transaction f f SELECT txid_current(), $1::text");
    assert_eq!(activity(&mut observer, pid, "backend_xid, backend_xmin"), format!("{xid} {xid}"));
    other.error("SELECT 1 / 0");
    assert_eq!(activity(&mut observer, pid, what), "idle in transaction (aborted) t t SELECT 1 / 0");
    other.run("ROLLBACK");
    assert_eq!(activity(&mut observer, pid, what), "idle t t ROLLBACK");

    other.run(&format!("SELECT '{}'", "é".repeat(100)));
    assert_eq!(activity(&mut observer, pid, "query"), format!("SELECT '{}", "é".repeat(45)));
    for padding in [0, 60] {
        other.run(&format!("{}ALTER ROLE postgres PASSWORD 'hunter2-hunter2'", " ".repeat(padding)));
        assert_eq!(activity(&mut observer, pid, "trim(query)"), "ALTER ROLE postgres PASSWORD '********'");
    }
    drop(other);
    wait_until("the row to go", || observer.number("SELECT count(*) FROM pg_stat_ssl") == 1);
}

#[test]
fn an_ordinary_role_sees_only_its_own_details() {
    let server = Server::new();
    let mut admin = server.connect();
    admin.run("CREATE ROLE clerk LOGIN PASSWORD 'x'");
    let log_in = || Session::open(&server.tcp(), "clerk", "postgres", Some("x")).unwrap();
    let (mut clerk, mut colleague) = (log_in(), log_in());
    colleague.run("SELECT 1");
    let columns = "usename, state, wait_event, client_port IS NULL, query";
    assert_eq!(activity(&mut clerk, admin.pid(), columns), "postgres t <insufficient privilege>");
    assert_eq!(activity(&mut clerk, colleague.pid(), "usename, state, query"), "clerk idle SELECT 1");
    assert_eq!(clerk.number("SELECT count(*) FROM pg_stat_ssl"), 2);
    for function in ["pg_stat_reset()", "pg_stat_reset_shared()", "pg_stat_reset_slru(NULL)"] {
        assert_eq!(clerk.error(&format!("SELECT {function}")).code(), "42501");
    }
    assert_eq!(clerk.error(&format!("SELECT pg_cancel_backend({})", admin.pid())).code(), "42501");
    admin.run("GRANT pg_monitor TO clerk");
    assert_eq!(activity(&mut clerk, admin.pid(), "query"), "GRANT pg_monitor TO clerk");
    admin.run("REVOKE pg_monitor FROM clerk");
    assert_eq!(activity(&mut clerk, admin.pid(), "query"), "<insufficient privilege>");
}

#[test]
fn background_processes_show_their_idle_loops_and_take_no_signal() {
    let server = Server::new();
    let mut observer = server.connect();
    for (kind, wait) in [
        ("walwriter", "WalWriterMain"),
        ("checkpointer", "CheckpointerMain"),
        ("autovacuum launcher", "AutovacuumMain"),
    ] {
        let row = format!("FROM pg_stat_activity WHERE backend_type = '{kind}'");
        wait_until(wait, || observer.rows(&format!("SELECT wait_event {row}")) == [[wait]]);
        assert_eq!(observer.value(&format!("SELECT pg_terminate_backend(pid) {row}")), "f");
    }
    let distinct = "SELECT count(*) = count(DISTINCT type || name) FROM pg_wait_events";
    assert_eq!(observer.value(distinct), "t");
}

#[test]
fn each_wait_for_another_session_has_its_name() {
    let server = Server::new();
    let (mut observer, mut holder, mut waiter) = (server.connect(), server.connect(), server.connect());
    holder.run("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0)");
    let deferrable = "BEGIN ISOLATION LEVEL SERIALIZABLE READ ONLY DEFERRABLE; SELECT * FROM t; COMMIT";
    for (held, wanted, wait, lock) in [
        ("LOCK t", "SELECT * FROM t", "Lock relation", "relation"),
        ("SELECT pg_advisory_xact_lock(1)", "SELECT pg_advisory_xact_lock(1)", "Lock advisory", "advisory"),
        ("UPDATE t SET n = 1", "UPDATE t SET n = 2", "Lock transactionid", "transactionid"),
        ("SELECT * FROM t FOR SHARE", "UPDATE t SET n = 2", "Lock transactionid", "virtualxid"),
        ("INSERT INTO t VALUES (2)", "INSERT INTO t VALUES (2)", "Lock transactionid", "transactionid"),
        ("CREATE SCHEMA s", "CREATE SCHEMA s", "Lock object", "object"),
        ("UPDATE t SET n = 1", "CREATE INDEX CONCURRENTLY ON t (n)", "Lock virtualxid", "virtualxid"),
        (
            "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; UPDATE t SET n = 1",
            deferrable,
            "IPC SafeSnapshot",
            "",
        ),
    ] {
        holder.run(&format!("BEGIN; {held}"));
        waiter.send(wanted);
        await_wait(&mut observer, &waiter, wait);
        assert_eq!(activity(&mut observer, waiter.pid(), "state, query"), format!("active {wanted}"));
        let identity =
            |it| format!("({it}.relation, {it}.objid, {it}.virtualxid, {it}.transactionid::text)::text");
        let pairs = format!(
            "SELECT DISTINCT w.locktype, w.pid, h.pid FROM pg_locks w JOIN pg_locks h ON {} = {} \
             WHERE h.granted AND NOT w.granted AND w.waitstart IS NOT NULL",
            identity("w"),
            identity("h"),
        );
        let expected =
            (!lock.is_empty()).then(|| vec![lock.into(), waiter.pid().to_string(), holder.pid().to_string()]);
        assert_eq!(observer.rows(&pairs), Vec::from_iter(expected), "{wanted}");
        holder.run("ROLLBACK");
        waiter.finish().unwrap();
    }
}

#[test]
fn the_second_waiter_at_a_row_waits_for_the_tuple() {
    let server = Server::new();
    let [mut holder, mut first, mut second] = [(); 3].map(|()| server.connect());
    let mut observer = server.connect();
    holder.run("CREATE TABLE t (n int); INSERT INTO t VALUES (0)");
    holder.run("BEGIN; UPDATE t SET n = 1");
    first.send("BEGIN; UPDATE t SET n = 2");
    await_wait(&mut observer, &first, "Lock transactionid");
    second.send("UPDATE t SET n = 3");
    await_wait(&mut observer, &second, "Lock tuple");
    let turns = "SELECT concat_ws(' ', relation::regclass, page, tuple, mode, granted) FROM pg_locks \
                 WHERE locktype = 'tuple' ORDER BY granted";
    assert_eq!(observer.rows(turns), [["t 0 1 ExclusiveLock f"], ["t 0 1 ExclusiveLock t"]]);
    holder.run("COMMIT");
    await_wait(&mut observer, &second, "Lock transactionid");
}

#[test]
fn waits_for_time_and_for_the_client_have_their_names() {
    let server = Server::new();
    let mut observer = server.connect();
    observer.run("CREATE TABLE t (n int)");
    for (sql, wait) in [
        ("SELECT pg_sleep(1000)", "Timeout PgSleep"),
        ("COPY t FROM STDIN", "Client ClientRead"),
        ("SELECT repeat('x', 10000) FROM generate_series(1, 100000)", "Client ClientWrite"),
    ] {
        let mut waiter = server.connect();
        waiter.send(sql);
        let (pid, expected) = (waiter.pid(), format!("active {wait}"));
        wait_until(wait, || activity(&mut observer, pid, "state, wait_event_type, wait_event") == expected);
    }
}

#[test]
fn waits_for_stopped_background_processes_have_their_names() {
    let server = Server::with(&["backends=1", "autovacuum=off", "wal_segment_size=16MB"]);
    let (mut observer, mut waiter) = (server.connect(), server.connect());
    observer.run("CREATE TABLE t (v text)");
    for (process, idle, sql, wait) in [
        // A backend leaves a flush of this size to the WAL writer.
        (
            "cohort-wal",
            "WalWriterMain",
            "INSERT INTO t SELECT repeat('x', 500) FROM generate_series(1, 400)",
            "IPC WalFlush",
        ),
        ("cohort-ckpt", "CheckpointerMain", "CHECKPOINT", "IPC CheckpointDone"),
    ] {
        let child = server.children().into_iter().find(|child| child.name == process).unwrap();
        let send = |signal| kill(Pid::from_raw(child.pid), signal).unwrap();
        let is_idle = format!("SELECT count(*) FROM pg_stat_activity WHERE wait_event = '{idle}'");
        wait_until(idle, || observer.number(&is_idle) == 1);
        send(Signal::SIGSTOP);
        waiter.send(sql);
        await_wait(&mut observer, &waiter, wait);
        assert_eq!(activity(&mut observer, waiter.pid(), "state"), "active");
        send(Signal::SIGCONT);
        waiter.finish().unwrap();
    }
}

#[test]
fn a_commit_that_waits_for_its_group_says_so() {
    let server =
        Server::with(&["clog_update=grouped", "backends=4", "autovacuum=off", "synchronous_commit=off"]);
    let mut observer = server.connect();
    observer.run("CREATE TABLE t (id int)");
    let mut crowd = Crowd::default();
    for _ in 0..24 {
        let batch = "BEGIN; INSERT INTO t VALUES (1); COMMIT;".repeat(20);
        crowd.add(&server, move |session| session.try_rows(&batch).map(drop));
    }
    let followers = "SELECT count(*) FROM pg_stat_activity WHERE wait_event LIKE '%GroupUpdate'";
    crowd.work_until("a member to wait for its leader", || observer.number(followers) > 0);
    crowd.stop();
    assert_eq!(observer.number(followers), 0);
    assert!(observer.number("SELECT max(size_from) FROM cohort_commit_groups") > 1);
}
