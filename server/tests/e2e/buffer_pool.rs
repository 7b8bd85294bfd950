//! Tables, indexes and single values that are larger than the buffer pool.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use fastrand::Rng;

use crate::harness::{Crowd, Server, Session};

/// About 10 MB with their padding.
const ROWS: i64 = 20_000;
const PADDING: usize = 450;

fn assert_contents(session: &mut Session, updates: i64) {
    let totals = session.numbers("SELECT count(*), sum(id), sum(hits) FROM t");
    assert_eq!(totals, [ROWS, ROWS * (ROWS + 1) / 2, updates]);
    for id in (1..=ROWS).step_by(197) {
        let lookups = format!("SELECT mirror FROM t WHERE id = {id}; SELECT id FROM t WHERE mirror = -{id}");
        assert_eq!(session.numbers(&lookups), [-id, id]);
    }
}

#[test]
fn a_table_five_times_the_pool() {
    let mut server = Server::with(&["shared_buffers=2MB"]);
    let mut session = server.connect();
    let padding = "x".repeat(PADDING);
    session.run(&format!(
        "CREATE TABLE t (id int PRIMARY KEY, mirror int, hits int, padding text);
         INSERT INTO t SELECT n, -n, 0, '{padding}' FROM generate_series(1, {ROWS}) AS n;
         CREATE INDEX ON t (mirror)"
    ));
    assert_contents(&mut session, 0);

    let updates = Arc::new(AtomicI64::new(0));
    let mut crowd = Crowd::default();
    for seed in 0..8 {
        let (updates, mut random) = (Arc::clone(&updates), Rng::with_seed(seed));
        crowd.add(&server, move |session| {
            session.try_rows(&format!("UPDATE t SET hits = hits + 1 WHERE id = {}", random.i64(1..=ROWS)))?;
            updates.fetch_add(1, Ordering::Relaxed);
            Ok(())
        });
    }
    crowd.work_until("updates all over the table", || {
        assert_eq!(session.number("SELECT count(*) FROM t"), ROWS);
        updates.load(Ordering::Relaxed) >= 1000
    });
    crowd.stop();
    let updates = updates.load(Ordering::Relaxed);
    assert_contents(&mut session, updates);

    // One transaction changes more pages than the pool holds, and never commits.
    session.run("BEGIN; UPDATE t SET hits = hits + 1 WHERE id % 4 = 0");
    server.crash_and_start();
    assert_contents(&mut server.connect(), updates);
}

#[test]
fn a_value_larger_than_the_pool() {
    let mut server = Server::with(&["shared_buffers=2MB"]);
    let mut random = Rng::with_seed(1);
    let value: String = (0..3_000_000).map(|_| random.alphanumeric()).collect();
    let mut session = server.connect();
    session.run(&format!("CREATE TABLE t (version int, body text); INSERT INTO t VALUES (1, '{value}')"));
    session.run("UPDATE t SET version = 2");
    session.run("BEGIN; UPDATE t SET body = 'short'; ROLLBACK");
    session.run("VACUUM t");
    assert!(session.value("SELECT body FROM t WHERE version = 2") == value);
    server.crash_and_start();
    assert!(server.connect().value("SELECT body FROM t WHERE version = 2") == value);
}
