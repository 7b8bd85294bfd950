//! With `synchronous_commit=off`, a crash may take back the latest commits, but only whole and in order.

use crate::harness::{Server, Session, wait_until};

const COMMITS: i64 = 200;

/// Commits the pairs of rows (1, -1), (2, -2) and so on without waiting for the disk.
fn commit_hastily(server: &Server) -> Session {
    let mut session = server.connect();
    session.run("CREATE TABLE t (id int PRIMARY KEY)");
    session.run("SET synchronous_commit = off");
    for id in 1..=COMMITS {
        session.run(&format!("INSERT INTO t VALUES ({id}); INSERT INTO t VALUES (-{id})"));
    }
    session
}

/// Crashes the server, checks that the first so many commits are left, and gives their number.
fn commits_after_crash(server: &mut Server) -> i64 {
    server.crash_and_start();
    let ids = server.connect().numbers("SELECT id FROM t ORDER BY id");
    let commits = ids.len() as i64 / 2;
    assert_eq!(ids, (-commits..0).chain(1..=commits).collect::<Vec<_>>());
    commits
}

#[test]
fn commits_are_visible_before_they_are_flushed() {
    let mut server = Server::with(&["wal_writer_delay=10s"]);
    let mut other = server.connect();
    let flushes = other.counter("wal_flushes");
    commit_hastily(&server);
    assert_eq!(other.number("SELECT count(*) FROM t"), 2 * COMMITS);
    assert!(other.counter("wal_flushes") - flushes < COMMITS / 2);
    assert!(commits_after_crash(&mut server) <= COMMITS);
}

#[test]
fn the_wal_writer_flushes_them_unasked() {
    let mut server = Server::new();
    let mut session = commit_hastily(&server);
    let end = session.value("SELECT pg_current_wal_insert_lsn()");
    wait_until("the WAL writer", || {
        session.value(&format!("SELECT pg_current_wal_flush_lsn() >= '{end}'")) == "t"
    });
    assert_eq!(commits_after_crash(&mut server), COMMITS);
}

#[test]
fn a_synchronous_commit_makes_earlier_ones_durable() {
    let mut server = Server::with(&["wal_writer_delay=10s"]);
    server.connect().run("CREATE TABLE other (id int)");
    commit_hastily(&server);
    server.connect().run("INSERT INTO other VALUES (1)");
    assert_eq!(commits_after_crash(&mut server), COMMITS);
}
