//! Tables and indexes stay small with no VACUUM command, whatever old transactions are open.

use crate::harness::{Server, Session, assert_index_agrees, wait_until};

const PAGE: i64 = 8192;

const HELD_SNAPSHOT: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ";
const IDLE_WRITER: &str = "BEGIN; INSERT INTO other VALUES (1)";

/// A table `t` with the unique column `id`, and work that leaves dead rows in it.
struct Workload {
    setup: &'static str,
    step: &'static str,
}

const QUEUE: Workload = Workload {
    setup: "CREATE TABLE t (id serial PRIMARY KEY, v text);
            INSERT INTO t (v) SELECT repeat('x', 100) FROM generate_series(1, 200)",
    step: "INSERT INTO t (v) SELECT repeat('x', 100) FROM generate_series(1, 50);
           DELETE FROM t WHERE id IN (SELECT id FROM t ORDER BY id LIMIT 50 FOR UPDATE SKIP LOCKED)",
};

const HOT_ROWS: Workload = Workload {
    setup: "CREATE TABLE t (id int PRIMARY KEY, n int, v text);
            INSERT INTO t SELECT generate_series(1, 10), 0, repeat('x', 100)",
    step: "UPDATE t SET n = n + 1",
};

const HOT_ROWS_WITH_A_CHANGING_KEY: Workload = Workload {
    setup: "CREATE TABLE t (id int PRIMARY KEY, n int, v text); CREATE INDEX ON t (n);
            INSERT INTO t SELECT generate_series(1, 10), 0, repeat('x', 100)",
    step: "UPDATE t SET n = n + 1",
};

fn size(session: &mut Session) -> i64 {
    session.number("SELECT pg_total_relation_size('t')")
}

/// Waits for a long run of steps in which the size reaches no new peak. Without reuse, such a run
/// would add more than a hundred pages.
fn stops_growing(workload: &Workload, old_transaction: &str) {
    const STEADY_STEPS: u32 = 1000;
    const READ: &str = "SELECT * FROM t ORDER BY id + 0; SELECT * FROM t WHERE id > 0 ORDER BY id";
    let server = Server::with(&["synchronous_commit=off"]);
    let (mut session, mut holder) = (server.connect(), server.connect());
    session.run("CREATE TABLE other (id int)");
    session.run(workload.setup);
    holder.run(old_transaction);
    let first_read = holder.rows(READ);

    let (mut peak, mut steady) = (0, 0);
    wait_until("the table and its indexes to stop growing", || {
        for _ in 0..20 {
            session.run(workload.step);
        }
        let size = size(&mut session);
        steady = if size > peak { 0 } else { steady + 20 };
        peak = peak.max(size);
        steady >= STEADY_STEPS
    });
    let expected = if old_transaction == HELD_SNAPSHOT { first_read } else { session.rows(READ) };
    assert_eq!(holder.rows(READ), expected);
    holder.run("COMMIT");
    assert_index_agrees(&mut session, "t", "id");
}

#[test]
fn a_queue_beside_a_held_snapshot() {
    stops_growing(&QUEUE, HELD_SNAPSHOT);
}

#[test]
fn a_queue_beside_an_idle_writer() {
    stops_growing(&QUEUE, IDLE_WRITER);
}

#[test]
fn hot_rows_beside_a_held_snapshot() {
    stops_growing(&HOT_ROWS, HELD_SNAPSHOT);
    stops_growing(&HOT_ROWS_WITH_A_CHANGING_KEY, HELD_SNAPSHOT);
}

#[test]
fn hot_rows_beside_an_idle_writer() {
    stops_growing(&HOT_ROWS, IDLE_WRITER);
    stops_growing(&HOT_ROWS_WITH_A_CHANGING_KEY, IDLE_WRITER);
}

#[test]
fn an_emptied_table_gives_its_space_back() {
    const FILL: &str = "INSERT INTO t SELECT generate_series(1, 10000), repeat('x', 300)";
    const HEAP: &str = "SELECT pg_relation_size('t')";
    let mut server = Server::new();
    let mut session = server.connect();
    session.run("CREATE TABLE t (id int PRIMARY KEY, v text)");
    session.run(FILL);
    session.run("CHECKPOINT");
    let pages = server.data().join("pages");
    let on_disk = || -> i64 {
        let files =
            std::fs::read_dir(&pages).unwrap().flatten().filter(|file| file.file_name() != "double-write");
        files.filter_map(|file| file.metadata().ok()).map(|file| file.len() as i64).sum()
    };
    let (heap, disk) = (session.number(HEAP), on_disk());
    session.run("DELETE FROM t");
    wait_until("the table to shrink", || session.number(HEAP) <= PAGE);
    wait_until("its file to shrink", || {
        session.run("CHECKPOINT");
        on_disk() < disk - heap / 2
    });

    session.run(FILL);
    server.crash_and_start();
    assert_eq!(server.connect().number("SELECT count(*) FROM t"), 10_000);
    assert_index_agrees(&mut server.connect(), "t", "id");
}

#[test]
fn ten_thousand_hot_updates_of_a_row_in_one_transaction() {
    let server = Server::with(&["hot_updates=on"]);
    let (mut session, mut reader) = (server.connect(), server.connect());
    for key in ["", "PRIMARY KEY"] {
        session.run(&format!("CREATE TABLE t (id int {key}, n int); INSERT INTO t VALUES (1, 0)"));
        for (ending, outcome) in [("ROLLBACK", 0), ("COMMIT", 10_000)] {
            session.run("BEGIN");
            for _ in 0..100 {
                session.run(&"UPDATE t SET n = n + 1 WHERE id = 1;".repeat(100));
            }
            assert_eq!(session.number("SELECT n FROM t"), 10_000);
            assert_eq!(reader.number("SELECT n FROM t WHERE id = 1"), 0);
            let heap = session.number("SELECT pg_relation_size('t')");
            assert!(heap <= 8 * PAGE, "{heap} bytes with the key {key:?}");
            session.run(ending);
            assert_eq!(reader.number("SELECT n FROM t WHERE id = 1"), outcome);
        }
        session.run("DROP TABLE t");
    }
}
