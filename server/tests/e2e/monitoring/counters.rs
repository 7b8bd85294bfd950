//! The counts are exact as soon as the work is answered, whichever backends did it.

use crate::harness::{Server, Session, wait_until};

#[track_caller]
fn table(session: &mut Session, columns: &str) -> String {
    session.value(&format!("SELECT concat_ws(' ', {columns}) FROM pg_stat_user_tables WHERE relname = 't'"))
}

const WRITES: &str = "n_tup_ins, n_tup_upd, n_tup_del";
const ROWS: &str = "n_live_tup, n_dead_tup";

#[test]
fn a_table_counts_its_scans_and_writes() {
    let server = Server::with(&["autovacuum=off"]);
    let (mut a, mut b) = (server.connect(), server.connect());
    a.run("CREATE TABLE t (id int PRIMARY KEY, n int)");
    a.run("INSERT INTO t SELECT id, 0 FROM generate_series(1, 20) id");
    b.run("INSERT INTO t VALUES (21, 0), (1, 0) ON CONFLICT DO NOTHING");
    for id in 1..=3 {
        b.run(&format!("UPDATE t SET n = 1 WHERE id = {id}"));
    }
    a.run("UPDATE t SET id = 100 WHERE id = 4");
    b.run("DELETE FROM t WHERE id = 5");
    a.run("SELECT sum(n) FROM t");
    assert_eq!(table(&mut a, WRITES), "21 4 1");
    assert_eq!(table(&mut b, ROWS), "20 5");
    assert_eq!(table(&mut a, "seq_scan, seq_tup_read, idx_scan, idx_tup_fetch"), "1 20 5 5");
    assert_eq!(a.value("SELECT indexrelname || ' ' || idx_scan FROM pg_stat_user_indexes"), "t_pkey 5");

    let upkeep = "vacuum_count, analyze_count, n_ins_since_vacuum, n_mod_since_analyze, last_vacuum IS NULL";
    assert_eq!(table(&mut a, upkeep), "0 0 21 26 t");
    b.run("VACUUM ANALYZE t");
    assert_eq!(table(&mut a, upkeep), "1 1 0 0 f");
    assert_eq!(table(&mut a, ROWS), "20 0");

    a.run("SELECT pg_stat_reset_single_table_counters('t'::regclass)");
    b.run("DELETE FROM t WHERE id = 6");
    assert_eq!(table(&mut a, WRITES), "0 0 1");
    assert_eq!(table(&mut a, upkeep), "0 0 0 1 t");
}

#[test]
fn live_and_dead_rows_follow_rollbacks_rewrites_and_restarts() {
    let mut server = Server::with(&["autovacuum=off"]);
    let mut session = server.connect();
    session.run("CREATE TABLE t (n int)");
    for (sql, rows) in [
        ("INSERT INTO t SELECT generate_series(1, 10)", "10 0"),
        ("BEGIN; INSERT INTO t VALUES (0), (0); DELETE FROM t WHERE n = 1; ROLLBACK", "10 2"),
        ("VACUUM FULL t", "10 0"),
        ("BEGIN; SAVEPOINT s; UPDATE t SET n = n WHERE n < 4; ROLLBACK TO s; COMMIT", "10 3"),
        ("ALTER TABLE t ALTER n TYPE bigint", "10 0"),
        ("BEGIN; TRUNCATE t; ROLLBACK", "10 0"),
        ("TRUNCATE t", "0 0"),
        ("INSERT INTO t VALUES (1), (2), (3)", "3 0"),
    ] {
        session.run(sql);
        assert_eq!(table(&mut session, ROWS), rows, "{sql}");
    }
    assert_eq!(table(&mut session, WRITES), "15 3 1");

    server.set("autovacuum=on");
    server.restart();
    let mut session = server.connect();
    wait_until("a vacuum", || table(&mut session, "autovacuum_count") != "0");
    assert_eq!(table(&mut session, &format!("{WRITES}, {ROWS}")), "0 0 0 3 0");
}

#[test]
fn dropped_tables_leave_nothing_to_the_next() {
    let server = Server::with(&["backends=1", "autovacuum=off"]);
    let mut session = server.connect();
    session.run("CREATE TABLE t (n int); INSERT INTO t VALUES (1)");
    for _ in 0..22 {
        session.run(&"BEGIN; CREATE TEMP TABLE u (n int); SELECT * FROM u; ROLLBACK;".repeat(100));
    }
    assert_eq!(table(&mut session, "n_tup_ins, n_live_tup"), "1 1");
    session.run("DROP TABLE t; CREATE TABLE t (n int); SELECT * FROM t");
    assert_eq!(table(&mut session, "seq_scan, n_tup_ins"), "1 0");
}

#[test]
fn a_database_counts_its_transactions_and_sessions() {
    let server = Server::with(&["deadlock_timeout=1ms"]);
    let mut observer = server.connect();
    observer.run("CREATE DATABASE shop");
    let [mut a, mut b] = [(); 2].map(|()| Session::open(&server.unix(), "postgres", "shop", None).unwrap());
    let mut shop = |columns: &str| {
        observer
            .value(&format!("SELECT concat_ws(' ', {columns}) FROM pg_stat_database WHERE datname = 'shop'"))
    };
    a.run("CREATE TABLE t (n int); INSERT INTO t VALUES (1), (2)");
    b.run("BEGIN; DELETE FROM t; ROLLBACK");
    b.error("BEGIN; SELECT 1 / 0");
    b.run("ROLLBACK");
    assert_eq!(shop("numbackends, sessions, xact_commit, xact_rollback"), "2 2 1 2");
    assert_eq!(shop("tup_inserted, tup_deleted, tup_returned, blks_hit > 0, stats_reset"), "2 2 2 t");

    a.run("SET work_mem = 64; SELECT count(*) FROM (SELECT * FROM generate_series(1, 20000) ORDER BY random()) s");
    assert_eq!(shop("temp_files > 0, temp_bytes > 0"), "t t");
    a.run("BEGIN; SELECT pg_advisory_xact_lock(1)");
    b.run("BEGIN; SELECT pg_advisory_xact_lock(2)");
    a.send("SELECT pg_advisory_xact_lock(2); COMMIT");
    b.send("SELECT pg_advisory_xact_lock(1); COMMIT");
    assert_ne!(a.finish().is_ok(), b.finish().is_ok());
    assert_eq!(shop("deadlocks"), "1");

    a.run("ROLLBACK");
    a.run("SELECT pg_stat_reset()");
    assert_eq!(shop("xact_commit, deadlocks, stats_reset IS NULL"), "1 0 f");
    drop(b);
    wait_until("the session to be missed", || shop("numbackends, sessions_abandoned") == "1 1");
}

#[test]
fn the_server_counts_its_commits_flushes_and_checkpoints() {
    let server = Server::with(&["autovacuum=off"]);
    let (mut a, mut b) = (server.connect(), server.connect());
    a.run("CREATE TABLE t (n int); INSERT INTO t VALUES (0)");
    b.run("SELECT pg_stat_reset_shared()");
    let start = a.value("SELECT pg_current_wal_insert_lsn()");
    for _ in 0..5 {
        a.run("INSERT INTO t VALUES (1)");
        b.run("INSERT INTO t VALUES (2)");
    }
    assert_eq!(a.rows("SELECT * FROM cohort_commit_groups"), [["1", "1", "10"]]);
    assert!(a.number("SELECT sum(count) FROM cohort_flushes") >= 10);
    assert_eq!(a.number("SELECT acquisitions FROM cohort_latches WHERE name = 'WALInsert'"), 20);
    let wal =
        format!("SELECT wal_records, wal_bytes = pg_current_wal_insert_lsn() - '{start}' FROM pg_stat_wal");
    assert_eq!(a.rows(&wal), [["20", "t"]]);

    a.run("CHECKPOINT");
    let checkpoints =
        "SELECT num_requested, num_done, buffers_written > 0, slru_written FROM pg_stat_checkpointer";
    assert_eq!(a.rows(checkpoints), [["1", "1", "t", "1"]]);
    let slru = "SELECT blks_hit >= 10, blks_written, flushes FROM pg_stat_slru WHERE name = 'transaction'";
    assert_eq!(a.rows(slru), [["t", "1", "1"]]);
    a.run("SELECT pg_stat_reset_slru('transaction')");
    assert_eq!(a.rows(slru), [["f", "0", "0"]]);
    assert_eq!(a.rows(checkpoints), [["1", "1", "t", "1"]]);
    assert_eq!(a.error("SELECT pg_stat_reset_shared('nothing')").code(), "22023");
}
