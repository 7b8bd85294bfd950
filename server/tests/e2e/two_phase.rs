//! A prepared transaction keeps its writes, its schema changes and its locks through every kind of
//! stop, and its ending is as durable as any other.

use crate::harness::{Server, Session, assert_index_agrees, wait_until};

const SETUP: &str = "
    CREATE TABLE t (id int PRIMARY KEY, v int);
    INSERT INTO t SELECT n, 0 FROM generate_series(1, 6) n;
    CREATE TABLE child (parent int REFERENCES t);
    CREATE TABLE locked (id int);
    CREATE TABLE dropped (id int); INSERT INTO dropped VALUES (1);
    CREATE TABLE emptied (id int PRIMARY KEY); INSERT INTO emptied VALUES (1);
    CREATE TABLE widened (id int); INSERT INTO widened VALUES (1)";

const WORK: &str = "
    BEGIN;
    UPDATE t SET v = 1 WHERE id = 1; DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (7, 1);
    SELECT id FROM t WHERE id = 3 FOR SHARE;
    INSERT INTO child VALUES (4);
    SAVEPOINT s; UPDATE t SET v = 9 WHERE id = 5; SELECT pg_advisory_xact_lock(2); ROLLBACK TO s;
    LOCK locked IN SHARE MODE;
    SELECT pg_advisory_xact_lock(1);
    CREATE TABLE created (id int PRIMARY KEY); INSERT INTO created VALUES (1);
    DROP TABLE dropped;
    TRUNCATE emptied; INSERT INTO emptied VALUES (2);
    ALTER TABLE widened ADD v int DEFAULT 8;
    PREPARE TRANSACTION 'work'";

const ROWS: &str = "SELECT id, v FROM t ORDER BY id";
const ROWS_BEFORE: [i64; 12] = [1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0];
const ROWS_AFTER: [i64; 12] = [1, 1, 3, 0, 4, 0, 5, 0, 6, 0, 7, 1];

fn server() -> Server {
    Server::with(&["max_prepared_transactions=4"])
}

fn assert_pending(session: &mut Session) {
    assert_eq!(session.value("SELECT gid FROM pg_prepared_xacts"), "work");
    session.run("VACUUM t");
    assert_eq!(session.numbers(ROWS), ROWS_BEFORE);
    assert_eq!(session.error("SELECT id FROM created").code(), "42P01");
    for (strength, free) in
        [("KEY SHARE", &[1, 3, 4, 5, 6][..]), ("NO KEY UPDATE", &[4, 5, 6]), ("UPDATE", &[5, 6])]
    {
        assert_eq!(
            session.numbers(&format!("SELECT id FROM t ORDER BY id FOR {strength} SKIP LOCKED")),
            free
        );
    }
    assert_eq!(
        session.rows("SELECT pg_try_advisory_xact_lock(1), pg_try_advisory_xact_lock(2)"),
        [["f", "t"]]
    );
    session.run("SELECT id FROM locked; SET lock_timeout = '10ms'");
    for blocked in [
        "INSERT INTO t VALUES (7, 0)",
        "INSERT INTO locked VALUES (1)",
        "SELECT id FROM dropped",
        "SELECT id FROM emptied",
        "SELECT id FROM widened",
        "CREATE TABLE created (id int)",
    ] {
        assert_eq!(session.error(blocked).code(), "55P03", "{blocked}");
    }
}

fn assert_ended(session: &mut Session, committed: bool) {
    assert_eq!(session.number("SELECT count(*) FROM pg_prepared_xacts"), 0);
    let (rows, present, absent, emptied, widened) = if committed {
        (ROWS_AFTER, "created", "dropped", 2, &[1, 8][..])
    } else {
        (ROWS_BEFORE, "dropped", "created", 1, &[1][..])
    };
    assert_eq!(session.numbers(&format!("{ROWS} FOR UPDATE NOWAIT")), rows);
    assert_index_agrees(session, "t", "id");
    assert_eq!(session.number(&format!("SELECT id FROM {present} WHERE id = 1")), 1);
    assert_eq!(session.error(&format!("SELECT id FROM {absent}")).code(), "42P01");
    assert_eq!(session.number("SELECT id FROM emptied WHERE id > 0"), emptied);
    assert_eq!(session.numbers("SELECT * FROM widened"), widened);
    assert_eq!(session.value("SELECT pg_try_advisory_xact_lock(1)"), "t");
}

fn survives(stop: fn(&mut Server)) {
    for (ending, committed) in [("COMMIT", true), ("ROLLBACK", false)] {
        let mut server = server();
        server.connect().run(SETUP);
        server.connect().run(WORK);
        assert_pending(&mut server.connect());
        for _ in 0..2 {
            stop(&mut server);
            assert_pending(&mut server.connect());
        }

        let (mut waiter, mut session) = (server.connect(), server.connect());
        waiter.send("SELECT v FROM t WHERE id = 1 FOR UPDATE");
        wait_until("the row's lock to block", || session.blockers_of(waiter.pid()) == [0]);
        session.run(&format!("{ending} PREPARED 'work'"));
        assert_eq!(waiter.finish().unwrap(), [[u8::from(committed).to_string()]]);
        assert_ended(&mut session, committed);
        stop(&mut server);
        assert_ended(&mut server.connect(), committed);
    }
}

#[test]
fn across_a_crash() {
    survives(Server::crash_and_start);
}

#[test]
fn across_a_clean_restart() {
    survives(Server::restart);
}

#[test]
fn across_checkpoints_that_recycle_its_wal() {
    survives(|server| {
        let mut session = server.connect();
        for _ in 0..2 {
            session.run("CREATE TABLE filler (v text)");
            session.run("INSERT INTO filler SELECT repeat('x', 1000) FROM generate_series(1, 1500)");
            session.run("DROP TABLE filler");
            session.run("CHECKPOINT");
        }
        server.crash_and_start();
    });
}

#[test]
fn write_skew_with_a_prepared_transaction_fails_after_a_crash() {
    let mut server = server();
    let skew = |id| {
        format!(
            "BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT sum(v) FROM t; UPDATE t SET v = 1 WHERE id = {id}"
        )
    };
    server.connect().run(SETUP);
    server.connect().run(&format!("{}; PREPARE TRANSACTION 'first'", skew(1)));
    server.crash_and_start();
    assert_eq!(server.connect().error(&format!("{}; COMMIT", skew(2))).code(), "40001");
    server.connect().run("COMMIT PREPARED 'first'");
    server.connect().run(&format!("{}; COMMIT", skew(2)));
}
