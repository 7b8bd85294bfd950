//! The catalog across backends, and at sizes that a script cannot reach.

use std::{fs, thread};

use crate::harness::{Crowd, Failure, Server, Session, assert_index_agrees};

fn list(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

#[test]
fn readers_always_find_a_table_that_is_replaced_in_one_transaction() {
    const ROUNDS: i64 = 100;
    let server = Server::with(&["backends=3"]);
    let mut writer = server.connect();
    writer.run("CREATE TABLE t (id int PRIMARY KEY, round int); INSERT INTO t VALUES (1, 0)");
    thread::scope(|scope| {
        for mut reader in (0..5).map(|_| server.connect()) {
            scope.spawn(move || {
                let mut seen = 0;
                while seen < ROUNDS {
                    let round = reader.number("SELECT round FROM t WHERE id = 1");
                    assert!(round >= seen);
                    seen = round;
                }
            });
        }
        for round in 1..=ROUNDS {
            writer.run(&format!(
                "DROP TABLE t; CREATE TABLE t (id int PRIMARY KEY, round int); INSERT INTO t VALUES (1, {round})"
            ));
        }
    });
}

#[test]
fn of_many_creators_of_one_name_exactly_one_succeeds() {
    let server = Server::with(&["backends=3"]);
    let sessions: Vec<_> = (0..6).map(|_| server.connect()).collect();
    let created: usize = thread::scope(|scope| {
        let creators = sessions.into_iter().map(|mut session| {
            let create = move |number: &usize| match session
                .try_rows(&format!("CREATE TABLE t{number} (a int UNIQUE)"))
            {
                Ok(_) => true,
                Err(Failure::Error(report)) if report.code() == "42P07" => false,
                Err(other) => panic!("{other:?}"),
            };
            scope.spawn(|| (0..30).filter(create).count())
        });
        creators.collect::<Vec<_>>().into_iter().map(|creator| creator.join().unwrap()).sum()
    });
    assert_eq!(created, 30);
}

#[test]
fn a_transaction_keeps_its_own_tables_while_it_catches_up_with_many_others() {
    let server = Server::with(&["backends=2"]);
    let (mut busy, mut idle) = (server.connect(), server.connect());
    idle.run("BEGIN; CREATE TABLE own ()");
    busy.run(&list(1500, ";", |number| format!("CREATE TABLE t{number} (a int)")));
    let count = "SELECT count(*) FROM pg_class WHERE relnamespace = 'public'::regnamespace";
    assert_eq!((busy.number(count), idle.number(count)), (1500, 1501));
    busy.run(&format!("DROP TABLE {}", list(1500, ",", |number| format!("t{number}"))));
    assert_eq!((busy.number(count), idle.number(count)), (0, 1));
}

#[test]
fn the_widest_table_survives_redefinition_and_a_crash() {
    let mut server = Server::new();
    let mut session = server.connect();
    let create =
        |name, count, ty| format!("CREATE TABLE {name} ({})", list(count, ",", |n| format!("c{n} {ty}")));
    assert_eq!(session.error(&create("wide", 1601, "int2")).code(), "54011");
    session.run(&create("too_long", 1600, "int8 DEFAULT 1"));
    assert_eq!(session.error("INSERT INTO too_long DEFAULT VALUES").code(), "54000");

    session.run(&create("wide", 1600, "int2 DEFAULT 7"));
    session.run("ALTER TABLE wide ADD CHECK (c1599 > 0); TRUNCATE wide; INSERT INTO wide DEFAULT VALUES");
    session.run("VACUUM");
    server.crash_and_start();
    let mut session = server.connect();
    assert_eq!(session.number("SELECT c1599 FROM wide"), 7);
    assert_eq!(session.error("UPDATE wide SET c1599 = 0").code(), "23514");
}

#[test]
fn no_file_outlives_its_table() {
    let mut server = Server::new();
    let files = |server: &Server| fs::read_dir(server.data().join("pages")).unwrap().count();
    let create = "BEGIN; CREATE TABLE t (id int PRIMARY KEY, body text);
        INSERT INTO t VALUES (1, repeat('x', 20000)); CHECKPOINT";
    let mut session = server.connect();
    session.run("CHECKPOINT");
    let before = files(&server);
    for ending in ["ROLLBACK", "COMMIT; TRUNCATE t; DROP TABLE t"] {
        session.run(create);
        assert!(files(&server) > before);
        session.run(ending);
        session.run("CHECKPOINT");
        assert_eq!(files(&server), before, "after {ending}");
    }
    session.run(create);
    server.crash_and_start();
    server.connect().run("CHECKPOINT");
    assert_eq!(files(&server), before);
}

#[test]
fn indexes_built_beside_writers_have_every_row() {
    let server = Server::with(&["backends=2"]);
    let mut session = server.connect();
    session.run("CREATE TABLE t AS SELECT n AS id, n AS a, n AS b, '' AS pad FROM generate_series(0, 599) n");
    session.run("ALTER TABLE t ADD PRIMARY KEY (id)");
    let mut crowd = Crowd::default();
    for writer in 0..3 {
        let mut round = 0;
        crowd.add(&server, move |session| {
            round += 1;
            let id = round * 7 % 200 * 3 + writer;
            let change = match round % 4 {
                0 => format!("UPDATE t SET a = a + 600, b = b + 1 WHERE id = {id}"),
                1 => format!("UPDATE t SET pad = repeat('x', {}) WHERE id = {id}", round % 900),
                2 => format!("DELETE FROM t WHERE id = {id}; INSERT INTO t VALUES ({id}, {id}, 0, '')"),
                _ => format!("BEGIN; UPDATE t SET a = -1 - a WHERE id = {id}; ROLLBACK"),
            };
            session.try_rows(&change).map(drop)
        });
    }
    for _ in 0..10 {
        for name in ["by_a", "by_b"] {
            session.run(&format!("DROP INDEX CONCURRENTLY IF EXISTS {name}"));
        }
        session.run("CREATE UNIQUE INDEX CONCURRENTLY by_a ON t (a)");
        session.run("CREATE INDEX CONCURRENTLY by_b ON t (b)");
        session.run("REINDEX INDEX CONCURRENTLY t_pkey");
    }
    crowd.stop();
    for key in ["id", "a", "b"] {
        assert_index_agrees(&mut session, "t", key);
    }
}

#[test]
fn a_database_goes_only_once_its_sessions_have() {
    let mut server = Server::with(&["backends=2"]);
    server.connect().run("CREATE DATABASE shop");
    let mut guest = Session::open(&server.unix(), "postgres", "shop", None).unwrap();
    guest.run(
        "CREATE TYPE size AS ENUM ('s'); CREATE TABLE t (id serial, a size); CREATE TEMP TABLE u (a size)",
    );
    assert_eq!(server.connect().error("SELECT * FROM t").code(), "42P01");

    let mut owner = server.connect();
    assert_eq!(owner.error("DROP DATABASE shop").code(), "55006");
    owner.run("DROP DATABASE shop WITH (FORCE)");
    assert!(guest.try_rows("SELECT 1").is_err());
    assert!(Session::open(&server.unix(), "postgres", "shop", None).is_err());

    owner.run("CREATE DATABASE shop");
    server.crash_and_start();
    let mut guest = Session::open(&server.unix(), "postgres", "shop", None).unwrap();
    assert_eq!(guest.error("SELECT * FROM t").code(), "42P01");
}
