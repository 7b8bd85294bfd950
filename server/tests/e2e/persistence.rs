//! What a crash and a clean stop leave of sequences, unlogged tables and temporary tables.

use std::collections::BTreeSet;
use std::fs;
use std::sync::{Arc, Mutex};

use crate::harness::{Crowd, Server, assert_index_agrees, wait_until};

#[test]
fn a_sequence_never_repeats_a_value_after_a_crash() {
    let mut server = Server::new();
    server.connect().run("CREATE SEQUENCE s");
    let seen = Arc::new(Mutex::new(BTreeSet::new()));
    for round in 0..4 {
        let mut crowd = Crowd::default();
        // A value counts as used once a client has it, whatever becomes of its transaction.
        for sql in ["SELECT nextval('s')", "BEGIN; SELECT nextval('s'); ROLLBACK"].repeat(2) {
            let seen = Arc::clone(&seen);
            crowd.add(&server, move |session| {
                let value = session.try_rows(sql)?.concat().concat();
                assert!(seen.lock().unwrap().insert(value.clone()), "{value} came twice");
                Ok(())
            });
        }
        let goal = seen.lock().unwrap().len() + 300;
        crowd.work_until("values to be drawn", || seen.lock().unwrap().len() > goal);
        if round % 2 == 0 {
            server.connect().run("CHECKPOINT");
        }
        server.crash();
        crowd.wait_until_cut_off();
        server.start();
    }
}

#[test]
fn values_drawn_just_after_a_checkpoint_do_not_come_again() {
    let mut server = Server::new();
    let mut session = server.connect();
    session.run("CREATE SEQUENCE s; SELECT nextval('s')");
    session.run("CHECKPOINT");
    let last = session.numbers("SELECT nextval('s') FROM generate_series(1, 3)")[2];
    server.crash_and_start();
    assert!(server.connect().number("SELECT nextval('s')") > last);
    server.connect().run("SELECT setval('s', 5000)");
    server.crash_and_start();
    assert_eq!(server.connect().number("SELECT nextval('s')"), 5001);
}

#[test]
fn a_sequence_skips_nothing_after_a_clean_stop() {
    let mut server = Server::new();
    server.connect().run("CREATE SEQUENCE s");
    for value in 1..=3 {
        assert_eq!(server.connect().number("SELECT nextval('s')"), value);
        server.restart();
    }
    assert_eq!(server.connect().number("SELECT nextval('s')"), 4);
    server.crash_and_start();
    assert!(server.connect().number("SELECT nextval('s')") > 4);
}

#[test]
fn an_unlogged_table_survives_only_a_clean_stop() {
    const FILL: &str = "INSERT INTO u SELECT n, n % 7, repeat('x', 200) FROM generate_series(1, 1000) n;
                        INSERT INTO u VALUES (0, 0, repeat('y', 50000))";
    let mut server = Server::new();
    server
        .connect()
        .run("CREATE UNLOGGED TABLE u (id int PRIMARY KEY, k int, v text); CREATE INDEX ON u (k)");
    for checkpoint in [false, true] {
        server.connect().run(FILL);
        server.restart();
        let mut session = server.connect();
        assert_eq!(session.numbers("SELECT count(*), sum(length(v)) FROM u"), [1001, 250_000]);
        assert_index_agrees(&mut session, "u", "id");
        assert_index_agrees(&mut session, "u", "k");
        if checkpoint {
            session.run("UPDATE u SET k = k + 1");
            session.run("CHECKPOINT");
        }
        server.crash_and_start();
        for condition in ["true", "id = 1", "k >= 0"] {
            assert_eq!(server.connect().number(&format!("SELECT count(*) FROM u WHERE {condition}")), 0);
        }
    }
    server.connect().run(FILL);
    assert_index_agrees(&mut server.connect(), "u", "k");
}

#[test]
fn a_temporary_table_and_its_files_are_gone_after_a_crash() {
    const CREATE: &str = "CREATE TEMP TABLE scratch (id int PRIMARY KEY)";
    let mut server = Server::new();
    let pages = server.data().join("pages");
    let files = || fs::read_dir(&pages).unwrap().count();
    let mut session = server.connect();
    session.run("CHECKPOINT");
    let files_before = files();
    session.run(CREATE);
    session.run("INSERT INTO scratch SELECT generate_series(1, 5000)");
    session.run("CHECKPOINT");
    assert!(files() > files_before);

    server.crash_and_start();
    let mut session = server.connect();
    assert_eq!(session.error("SELECT id FROM scratch").code(), "42P01");
    wait_until("the table to be removed", || {
        session.run("CHECKPOINT");
        session.number("SELECT count(*) FROM pg_class WHERE relname = 'scratch'") == 0
            && files() <= files_before
    });
    session.run(CREATE);
    assert_eq!(session.number("SELECT count(*) FROM scratch"), 0);
}
