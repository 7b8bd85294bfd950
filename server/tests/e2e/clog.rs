//! The commit log is evicted to disk, read back and truncated, and no row changes its fate.

use crate::harness::{Server, Session, wait_until};

/// `transaction_buffers=32kB` holds this many pages.
const RESIDENT_PAGES: i64 = 4;

/// More than a clog page holds, and more than are answered from memory.
const FAR: i64 = 100_000;

fn current_xid(session: &mut Session) -> i64 {
    session.number("SELECT pg_current_xact_id()")
}

/// Makes the server's next start skip `distance` XIDs.
fn skip_xids(server: &mut Server, distance: i64) {
    let xid = current_xid(&mut server.connect());
    server.set(&format!("first_xid={}", xid + distance));
}

#[test]
fn pages_are_evicted_and_read_back() {
    const PAGES: i64 = 10;
    let mut server = Server::with(&["transaction_buffers=32kB", "autovacuum=off"]);
    server.connect().run("CREATE TABLE first (id int); CREATE TABLE second (id int)");

    // Nothing reads these rows, so they get no hints and only the clog knows their fate.
    for page in 1..=PAGES {
        let insert = |id| format!("BEGIN; INSERT INTO first VALUES ({id}); INSERT INTO second VALUES ({id})");
        server.connect().run(&format!("{}; ROLLBACK; {}; COMMIT", insert(-page), insert(page)));
        skip_xids(&mut server, FAR);
        if page % 2 == 0 { server.restart() } else { server.crash_and_start() }
    }

    // Both tables need the same pages, so the second scan can read only what was evicted.
    let mut session = server.connect();
    for table in ["first", "second"] {
        let [reads, evictions] = ["clog_reads", "clog_evictions"].map(|name| session.counter(name));
        assert_eq!(
            session.numbers(&format!("SELECT id FROM {table} ORDER BY id")),
            (1..=PAGES).collect::<Vec<_>>()
        );
        assert!(session.counter("clog_reads") - reads >= PAGES - RESIDENT_PAGES, "reads for {table}");
        assert!(
            session.counter("clog_evictions") - evictions >= PAGES - RESIDENT_PAGES,
            "evictions for {table}"
        );
    }

    // By now the rows carry hints.
    let reads = session.counter("clog_reads");
    assert_eq!(session.number("SELECT count(*) FROM first"), PAGES);
    assert_eq!(session.counter("clog_reads"), reads);
}

/// Vacuums and checkpoints until the clog holds nothing at or below `xid`.
fn truncate_past(session: &mut Session, xid: i64) {
    wait_until("the clog to be truncated", || {
        session.run("VACUUM");
        session.run("CHECKPOINT");
        session.counter("clog_floor") > xid
    });
}

/// Below the floor every XID counts as committed, so vacuum must have removed the others first.
#[test]
fn truncation_revives_nothing_that_was_aborted() {
    let mut server = Server::with(&["autovacuum=off"]);
    let (mut session, mut unfinished) = (server.connect(), server.connect());
    session.run(
        "CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 10), (2, 20), (3, 30), (4, 40)",
    );
    session.run("BEGIN; INSERT INTO t VALUES (5, 50); UPDATE t SET v = 0 WHERE id = 1; ROLLBACK");
    session.run("BEGIN; DELETE FROM t WHERE id = 2; CREATE TABLE never (id int); ROLLBACK");
    unfinished.run("BEGIN; INSERT INTO t VALUES (6, 60); DELETE FROM t WHERE id = 3");
    session.run("DELETE FROM t WHERE id = 4");
    session.run("CHECKPOINT");
    let last_xid = current_xid(&mut session);
    assert!(session.counter("clog_floor") <= current_xid(&mut unfinished));

    skip_xids(&mut server, 50 * FAR);
    server.set("autovacuum=on");
    server.crash_and_start();
    truncate_past(&mut server.connect(), last_xid);

    for _ in 0..2 {
        let mut session = server.connect();
        assert_eq!(session.numbers("SELECT id, v FROM t ORDER BY v"), [1, 10, 2, 20, 3, 30]);
        assert_eq!(session.error("SELECT * FROM never").code(), "42P01");
        assert!(session.counter("clog_floor") > last_xid);
        server.crash_and_start();
    }
}

#[test]
fn truncation_stops_at_a_running_transaction() {
    let mut server = Server::new();
    server.connect().run("CREATE TABLE t (id int); INSERT INTO t VALUES (1)");
    let old_xid = current_xid(&mut server.connect());
    skip_xids(&mut server, 50 * FAR);
    server.restart();

    let (mut session, mut running) = (server.connect(), server.connect());
    running.run("BEGIN; INSERT INTO t VALUES (2)");
    session.run("INSERT INTO t VALUES (3)");
    truncate_past(&mut session, old_xid);
    assert!(session.counter("clog_floor") <= current_xid(&mut running));
    running.run("ROLLBACK");
    assert_eq!(session.numbers("SELECT id FROM t ORDER BY id"), [1, 3]);
}
