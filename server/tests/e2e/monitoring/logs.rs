//! What reaches the log, and what must not.

use super::run_bound;
use crate::harness::{Server, wait_until};

#[test]
fn slow_statements_and_errors_are_logged_without_secrets() {
    let server = Server::with(&["log_min_duration_statement=1h"]);
    let mut session = server.connect();
    session.run("SELECT 'quick'");
    session.run("SET log_min_duration_statement = 0");
    session.run("SELECT 'two\nlines\u{1b}'");
    session.run("CREATE ROLE clerk PASSWORD 'hunter2'");
    session.error("CREATE ROLE clerk PASSWORD 'hunter2' 'hunter2'");
    session.error("SELECT 1 / 0");
    run_bound(&mut session, "SELECT $1::text", "hunter2").unwrap();
    run_bound(&mut session, "SELECT $1::int", "hunter2").unwrap_err();
    run_bound(&mut session, "SELECT $1::text::regclass", "hunter2").unwrap_err();
    session.run(&format!("SELECT '{}'", "\n".repeat(100_000)));

    let log = server.log();
    for expected in [
        r" ms  statement: SELECT 'two\nlines\u001b' pid=",
        " ms  statement: CREATE ROLE clerk PASSWORD '********' pid=",
        " ms  execute: SELECT $1::text pid=",
        "ERROR: division by zero pid=",
        r#"user="postgres" dbname="postgres" state_code="22012" statement="SELECT 1 / 0""#,
        r#"state_code="22P02" statement="SELECT $1::int""#,
        r"\n\n... pid=",
    ] {
        assert!(log.contains(expected), "{expected} is not in {log}");
    }
    assert!(!log.contains("hunter2") && !log.contains("quick"), "{log}");
    assert!(log.lines().all(|line| line.len() < 4096));
}

#[test]
fn log_statement_chooses_by_what_a_statement_changes() {
    let server = Server::new();
    let mut session = server.connect();
    session.run("CREATE TABLE t (a text)");
    for (rank, level) in ["none", "ddl", "mod", "all"].into_iter().enumerate() {
        session.run(&format!("SET log_statement = '{level}'"));
        let statements = [
            (1, format!("SELECT 1; CREATE TABLE t_{level} ()")),
            (2, format!("INSERT INTO t VALUES ('{level}')")),
            (2, format!("EXPLAIN ANALYZE DELETE FROM t AS t_{level}")),
            (3, format!("EXPLAIN DELETE FROM t AS t_{level}")),
            (3, format!("SELECT '{level}'")),
        ];
        for (least, sql) in statements {
            session.run(&sql);
            assert_eq!(server.log().contains(&format!("statement: {sql}")), rank >= least, "{sql}");
        }
        let sql = format!("UPDATE t AS t_{level} SET a = $1");
        run_bound(&mut session, &sql, "hunter2").unwrap();
        assert_eq!(server.log().contains(&format!("execute: {sql}")), rank >= 2, "{sql}");
    }
    session.run("CREATE ROLE clerk PASSWORD 'hunter2'; SET ROLE clerk");
    session.error("SET log_statement = 'none'");
    session.error("DO $$ BEGIN CREATE ROLE other PASSWORD 'hunter2'; END $$");
    session.error("CREATE SUBSCRIPTION s CONNECTION 'postgres://a:hunter2@b/c' PUBLICATION p");
    let log = server.log();
    assert!(
        log.contains("statement: CREATE ROLE clerk PASSWORD '********'") && !log.contains("hunter2"),
        "{log}"
    );
}

#[test]
fn a_flood_of_errors_is_cut_short() {
    let server = Server::new();
    let mut session = server.connect();
    (0..1000).for_each(|_| drop(session.error("SELECT 1 / 0")));
    assert!((100..1000).contains(&server.log().matches("division by zero").count()));
}

#[test]
fn checkpoints_lock_waits_and_sessions_are_logged_as_json() {
    let server = Server::with(&[
        "log_destination=jsonlog",
        "log_lock_waits=on",
        "log_connections=on",
        "log_disconnections=on",
        "deadlock_timeout=1ms",
    ]);
    let (mut holder, mut waiter) = (server.connect(), server.connect());
    let is_logged = |text: &str| wait_until(text, || server.log().contains(text));
    holder.run("SELECT pg_advisory_lock(7)");
    waiter.send("SELECT pg_advisory_lock(7)");
    is_logged(&format!("process {} still waiting for ExclusiveLock on advisory lock [", waiter.pid()));
    drop(holder);
    waiter.finish().unwrap();
    waiter.run("CHECKPOINT");
    waiter.error("SELECT \"a\\\nb\"");
    [
        "stopped waiting",
        "connection authorized",
        "disconnection",
        "checkpoint starting",
        "checkpoint complete",
    ]
    .into_iter()
    .for_each(is_logged);

    let log = server.log();
    let lines: Vec<_> = log.lines().filter(|line| line.contains("timestamp")).collect();
    let errors = format!(
        "SELECT it->>'statement', it->'pid' FROM jsonb_array_elements($$[{}]$$) it WHERE it->>'error_severity' = 'ERROR'",
        lines.join(",")
    );
    assert_eq!(waiter.rows(&errors), [["SELECT \"a\\\nb\"".into(), waiter.pid().to_string()]]);
}
