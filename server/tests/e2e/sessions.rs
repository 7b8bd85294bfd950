//! Bad SQL or a vanished client costs that session an error at most, and no other session notices.

use fastrand::Rng;
use postgres_protocol::message::frontend;

use crate::harness::{Failure, Server, Session, wait_until};

/// A server with one backend, on which a bystander is in the middle of a transaction.
struct Stage {
    bystander: Session,
    server: Server,
}

impl Stage {
    fn new() -> Self {
        let server = Server::with(&["backends=1"]);
        let mut bystander = server.connect();
        bystander.run("CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 10), (2, 20)");
        bystander.run("CREATE TABLE bystander (id int)");
        bystander.run("BEGIN; INSERT INTO bystander VALUES (1)");
        Self { bystander, server }
    }

    fn assert_unnoticed(mut self) {
        self.bystander.run("COMMIT");
        assert_eq!(self.server.connect().number("SELECT id FROM bystander"), 1);
    }
}

#[test]
fn mangled_sql_gets_an_ordinary_error() {
    const STATEMENTS: [&str; 8] = [
        "SELECT id , v + 1 AS next FROM t WHERE id = 1 AND NOT v IS NULL ORDER BY 2 DESC LIMIT 1",
        "SELECT count ( * ) , sum ( v ) , ( SELECT max ( id ) FROM t ) FROM t WHERE v > - 1",
        "SELECT CASE WHEN v = 10 THEN 'a' ELSE 'b' END , CAST ( id AS text ) , '1' :: int FROM t FOR UPDATE",
        "INSERT INTO t ( id , v ) SELECT n , n * 2 FROM generate_series ( 3 , 5 ) AS n",
        "UPDATE t SET v = v / 2 , id = DEFAULT WHERE id IN ( 1 , 2 )",
        "DELETE FROM t WHERE id BETWEEN 1 AND 2 OR v <> NULL",
        "CREATE TABLE u ( a int NOT NULL PRIMARY KEY , b char ( 3 ) DEFAULT 'é' )",
        "CREATE UNIQUE INDEX i ON t ( v , id )",
    ];
    let mut vocabulary: Vec<_> = STATEMENTS.iter().flat_map(|sql| sql.split(' ')).collect();
    vocabulary.extend(["'", "\"", "$1", "$$", "/*", "\\", ".", "[", "]", "1e", "0x", "0", "E'\\u12'"]);

    let stage = Stage::new();
    let mut session = stage.server.connect();
    let mut random = Rng::with_seed(7);
    let mut errors = 0;
    for _ in 0..2000 {
        let mut words: Vec<_> = random.choice(STATEMENTS).unwrap().split(' ').collect();
        for _ in 0..random.usize(1..=2) {
            let (at, word) = (random.usize(..words.len()), *random.choice(&vocabulary).unwrap());
            match random.u8(..3) {
                0 => words.insert(at, word),
                1 => words[at] = word,
                _ => drop(words.remove(at)),
            }
        }
        let sql = words.join(" ");
        session.run("BEGIN");
        match session.try_rows(&sql) {
            Ok(_) => {}
            Err(Failure::Error(report))
                if report.severity() == "ERROR" && !report.code().starts_with("XX") =>
            {
                errors += 1;
            }
            Err(failure) => panic!("{sql}\ngave {failure:?}"),
        }
        session.run("ROLLBACK");
    }
    assert!(errors > 1000);
    assert_eq!(session.numbers("SELECT id, v FROM t ORDER BY id"), [1, 10, 2, 20]);
    stage.assert_unnoticed();
}

#[test]
fn deep_nesting_is_refused() {
    const DEPTH: usize = 100_000;
    let stage = Stage::new();
    let mut session = stage.server.connect();
    for (open, close) in
        [("(", ")"), ("(SELECT ", ")"), ("abs(", ")"), ("- ", ""), ("", " + id"), ("", "::text::int")]
    {
        let report = session.error(&format!("SELECT {}id{} FROM t", open.repeat(DEPTH), close.repeat(DEPTH)));
        assert!(matches!(report.code(), "54001" | "42601"), "{open}id{close} gave {report:?}");
    }
    assert_eq!(session.number("SELECT 1"), 1);
    stage.assert_unnoticed();
}

#[test]
fn invalid_utf8_is_refused() {
    let stage = Stage::new();
    let mut session = stage.server.connect();
    session.write(|out| out.extend_from_slice(b"Q\0\0\0\x0fSELECT '\xff'\0"));
    assert!(matches!(session.finish(), Err(Failure::Error(report)) if report.code() == "22021"));
    assert_eq!(session.number("SELECT 1"), 1);
    stage.assert_unnoticed();
}

/// Lets a client lock a row, do `last_act` and vanish. Its work must be undone and its lock released.
fn vanish_after(last_act: impl FnOnce(&mut Session)) {
    let mut stage = Stage::new();
    let (mut client, mut waiter) = (stage.server.connect(), stage.server.connect());
    client.run("BEGIN; UPDATE t SET v = 0 WHERE id = 1; INSERT INTO t VALUES (3, 30)");
    waiter.send("UPDATE t SET v = v + 1 WHERE id = 1");
    client.wait_until_blocking(&waiter);
    last_act(&mut client);
    assert_eq!(stage.bystander.number("SELECT count(*) FROM t"), 2);
    drop(client);

    waiter.finish().unwrap();
    assert_eq!(waiter.numbers("SELECT id, v FROM t ORDER BY id"), [1, 11, 2, 20]);
    stage.assert_unnoticed();
}

#[test]
fn a_client_vanishes_while_idle() {
    vanish_after(|_| {});
}

#[test]
fn a_client_vanishes_during_copy() {
    vanish_after(|client| {
        client.send("COPY t FROM STDIN");
        client.write(|out| frontend::CopyData::new(&b"4\t40\n5\t"[..]).unwrap().write(out));
    });
}

#[test]
fn a_client_vanishes_without_reading_a_large_result() {
    vanish_after(|client| client.send("SELECT repeat('x', 10000) FROM generate_series(1, 100000)"));
}

#[test]
fn vanished_clients_give_back_their_slots() {
    let server = Server::with(&["max_connections=10"]);
    for _ in 0..3 {
        let mut sessions = Vec::new();
        wait_until("ten free slots", || {
            sessions.extend(server.try_connect());
            sessions.len() == 10
        });
        let extra = Session::open(&server.unix(), "postgres", "postgres", None).map(drop);
        assert!(matches!(&extra, Err(Failure::Error(report)) if report.code() == "53300"), "{extra:?}");
    }
}
