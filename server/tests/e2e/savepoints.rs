//! ROLLBACK TO undoes exactly what followed its savepoint, however many savepoints there are and
//! however the commit is grouped with others.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use crate::harness::{Crowd, Failure, Server, assert_index_agrees};

const TABLE: &str = "CREATE TABLE t (id int PRIMARY KEY, step int)";

/// Inserts the IDs `3n`, `3n + 1` and `3n + 2`, and keeps the first.
fn transaction(n: i64) -> String {
    format!(
        "BEGIN;
         SAVEPOINT first; INSERT INTO t VALUES (3 * {n}, 1);
         SAVEPOINT second; INSERT INTO t VALUES (3 * {n} + 1, 2);
         SAVEPOINT third; INSERT INTO t VALUES (3 * {n} + 2, 3);
         ROLLBACK TO second;
         COMMIT"
    )
}

fn assert_only_first_rows(server: &Server, transactions: i64) {
    let mut session = server.connect();
    let expected: Vec<_> = (0..transactions).flat_map(|n| [3 * n, 1]).collect();
    assert_eq!(session.numbers("SELECT id, step FROM t ORDER BY id + 0"), expected);
    assert_index_agrees(&mut session, "t", "id");
}

#[test]
fn alone() {
    let mut server = Server::new();
    server.connect().run(TABLE);
    server.connect().run(&transaction(0));
    assert_only_first_rows(&server, 1);
    server.restart();
    assert_only_first_rows(&server, 1);
}

#[test]
fn after_a_crash() {
    let mut server = Server::new();
    let mut session = server.connect();
    session.run(TABLE);
    session.run(&transaction(0));

    // The rows that will be rolled back reach the disk first.
    let second = transaction(1);
    let (inserts, ending) = second.split_at(second.find("ROLLBACK").unwrap());
    session.run(inserts);
    server.connect().run("CHECKPOINT");
    session.run(ending);

    server.crash_and_start();
    assert_only_first_rows(&server, 2);
}

#[test]
fn in_a_group_with_other_committers() {
    /// Sent in one message, so that backends spend their time on transactions.
    const BATCH: i64 = 10;
    // A leader that waits for its turn stops its backend. Of two backends, that leaves none to join it
    // unless both have a core at that moment.
    let mut server = Server::with(&["clog_update=grouped", "backends=8", "synchronous_commit=off"]);
    let mut session = server.connect();
    session.run(TABLE);

    let next = Arc::new(AtomicI64::new(0));
    let mut crowd = Crowd::default();
    for _ in 0..16 {
        let next = Arc::clone(&next);
        crowd.add(&server, move |session| {
            let first = next.fetch_add(BATCH, Ordering::Relaxed);
            session.try_rows(&(first..first + BATCH).map(transaction).collect::<Vec<_>>().join(";")).map(drop)
        });
    }
    // One statement reads both counters at the same moment.
    let sql = "SELECT value FROM cohort_counters WHERE name = 'commit_groups' OR name = 'commit_group_members' ORDER BY name";
    crowd.work_until("commits to share groups", || {
        let [members, groups] = session.numbers(sql)[..] else { panic!("a counter is missing") };
        members - groups >= 5
    });
    crowd.stop();

    session.run("SET synchronous_commit = on; CREATE TABLE flushes_the_rest (id int)");
    let transactions = next.load(Ordering::Relaxed);
    assert_only_first_rows(&server, transactions);
    server.crash_and_start();
    assert_only_first_rows(&server, transactions);
}

#[test]
fn ten_thousand_in_one_transaction() {
    let mut server = Server::new();
    let (mut session, mut other) = (server.connect(), server.connect());
    session.run(TABLE);
    session.run("INSERT INTO t VALUES (0, 0)");
    session.run("BEGIN");
    for n in 1..=10_000 {
        session.run(&format!("SAVEPOINT s{n}; INSERT INTO t VALUES ({n}, 0)"));
        if n % 100 == 0 {
            session.run(&format!("UPDATE t SET step = {n} WHERE id = 0"));
        }
    }
    assert_eq!(other.numbers("SELECT id, step FROM t"), [0, 0]);

    // Rolling back frees the keys of the later savepoints, and only those.
    other.send("INSERT INTO t VALUES (9000, 1)");
    session.wait_until_blocking(&other);
    session.run("ROLLBACK TO s5001");
    other.finish().unwrap();
    other.send("INSERT INTO t VALUES (5000, 1)");
    session.wait_until_blocking(&other);
    session.run("RELEASE s1; COMMIT");
    assert!(matches!(other.finish(), Err(Failure::Error(error)) if error.code() == "23505"));

    server.crash_and_start();
    let mut session = server.connect();
    assert_eq!(session.numbers("SELECT count(*), sum(step) FROM t"), [5002, 5001]);
    assert_index_agrees(&mut session, "t", "id");
}
