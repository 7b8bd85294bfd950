//! What roles mean for logging in. Their privileges are tested by the scripts in `sql/roles`.

use crate::harness::{Failure, PASSWORD, Server, Session, wait_for};

fn log_in(server: &Server, user: &str, database: &str, password: &str) -> Result<Session, String> {
    Session::open(&server.tcp(), user, database, Some(password)).map_err(|failure| match failure {
        Failure::Error(report) => report.code().to_owned(),
        Failure::Lost => panic!("the connection of {user} was lost"),
    })
}

fn refusal(server: &Server, user: &str, password: &str) -> Option<String> {
    log_in(server, user, "postgres", password).err()
}

#[test]
fn a_password_works_until_it_changes_or_expires() {
    let mut server = Server::new();
    server.allow_in_log("password authentication failed");
    server.connect().run("CREATE USER ann PASSWORD 'first secret'");
    server.crash_and_start();
    let mut ann = log_in(&server, "ann", "postgres", "first secret").unwrap();
    let verifier = postgres_protocol::password::scram_sha_256(b"second secret");
    ann.run(&format!("ALTER USER ann PASSWORD '{verifier}'"));
    assert_eq!(refusal(&server, "ann", "first secret").unwrap(), "28P01");
    assert_eq!(refusal(&server, "ann", &verifier).unwrap(), "28P01");
    let mut admin = server.connect();
    for (change, expected) in [
        ("VALID UNTIL '2001-01-01'", Some("28P01")),
        ("VALID UNTIL 'infinity'", None),
        ("PASSWORD NULL", Some("28P01")),
    ] {
        admin.run(&format!("ALTER ROLE ann {change}"));
        assert_eq!(refusal(&server, "ann", "second secret").as_deref(), expected, "{change}");
    }
}

#[test]
fn logging_in_takes_login_connect_and_a_free_place() {
    let mut server = Server::new();
    for fragment in ["not permitted to log in", "permission denied for database", "too many connections"] {
        server.allow_in_log(fragment);
    }
    let mut admin = server.connect();
    admin.run("CREATE ROLE ann PASSWORD 'x' CONNECTION LIMIT 1; REVOKE ALL ON DATABASE postgres FROM PUBLIC");
    assert_eq!(refusal(&server, "ann", "x").unwrap(), "28000");
    admin.run("ALTER ROLE ann LOGIN");
    assert_eq!(refusal(&server, "ann", "x").unwrap(), "42501");
    admin.run("GRANT CONNECT ON DATABASE postgres TO ann");
    let mut ann = wait_for("a place", || log_in(&server, "ann", "postgres", "x").ok());
    assert_eq!(refusal(&server, "ann", "x").unwrap(), "53300");
    for sql in ["CREATE TEMP TABLE t ()", "SET SESSION AUTHORIZATION postgres", "SET ROLE postgres"] {
        assert_eq!(ann.error(sql).code(), "42501", "{sql}");
    }
    admin.run("GRANT TEMP ON DATABASE postgres TO ann");
    ann.run("CREATE TEMP TABLE t (a serial PRIMARY KEY); INSERT INTO pg_temp.t DEFAULT VALUES; DROP TABLE t");
}

#[test]
fn the_most_specific_stored_setting_applies() {
    let server = Server::new();
    let mut admin = server.connect();
    admin.run("CREATE USER ann PASSWORD 'x'; ALTER ROLE ann SET deadlock_timeout = '7s'");
    for (scope, value) in [
        ("ROLE ALL", "1MB"),
        ("DATABASE postgres", "2MB"),
        ("ROLE ann", "3MB"),
        ("ROLE ann IN DATABASE postgres", "5MB"),
    ] {
        admin.run(&format!("ALTER {scope} SET work_mem = '{value}'"));
        let mut ann = log_in(&server, "ann", "postgres", "x").unwrap();
        assert_eq!([ann.value("SHOW work_mem"), ann.value("SHOW deadlock_timeout")], [value, "7s"]);
    }
}

#[test]
fn a_database_belongs_to_its_owner() {
    let server = Server::new();
    let mut admin = server.connect();
    admin.run("CREATE USER ann PASSWORD 'x'; CREATE USER bob PASSWORD 'x'");
    admin.run("CREATE DATABASE shop OWNER ann");
    log_in(&server, "ann", "shop", "x").unwrap().run("CREATE TABLE t (); GRANT SELECT ON t TO bob");
    assert_eq!(log_in(&server, "bob", "shop", "x").unwrap().error("CREATE TABLE u ()").code(), "42501");
    assert_eq!(admin.error("DROP ROLE bob").field('D'), Some("1 object in database shop"));
    admin.run("DROP DATABASE shop");
    admin.run("DROP ROLE ann, bob");
}

#[test]
fn two_grants_cannot_close_a_cycle_between_them() {
    let server = Server::new();
    let [mut first, mut second] = [(); 2].map(|()| server.connect());
    first.run("CREATE ROLE a; CREATE ROLE b; CREATE ROLE c IN ROLE b; CREATE ROLE d ROLE a");
    first.run("BEGIN; GRANT a TO b");
    second.send("GRANT c TO d");
    first.wait_until_blocking(&second);
    first.run("COMMIT");
    assert!(matches!(second.finish(), Err(Failure::Error(report)) if report.code() == "0LP01"));
}

#[test]
fn only_the_privileged_signal_the_sessions_of_others() {
    let server = Server::new();
    let mut admin = server.connect();
    admin.run("CREATE USER ann PASSWORD 'x'; CREATE USER bob PASSWORD 'x'");
    let [mut ann, other_ann, bob] =
        ["ann", "ann", "bob"].map(|user| log_in(&server, user, "postgres", "x").unwrap());
    let cancel = |target: &Session| format!("SELECT pg_cancel_backend({})", target.pid());
    assert_eq!(ann.value(&cancel(&other_ann)), "t");
    assert_eq!(ann.error(&cancel(&bob)).code(), "42501");
    admin.run("GRANT pg_signal_backend TO ann");
    assert_eq!(ann.value(&cancel(&bob)), "t");
    assert_eq!(ann.error(&format!("SELECT pg_terminate_backend({})", admin.pid())).code(), "42501");
    assert_eq!(ann.error("DROP DATABASE template1").code(), "42501");
}

#[test]
fn a_copy_of_a_template_keeps_its_owners_and_grants() {
    let server = Server::new();
    server.connect().run("CREATE USER ann PASSWORD 'x' CREATEDB");
    log_in(&server, "postgres", "template1", PASSWORD).unwrap().run(
        "CREATE SCHEMA closed; CREATE TYPE closed.e AS ENUM ('a'); CREATE TABLE closed.t (e closed.e);
         CREATE INDEX ON closed.t (e) WHERE e = 'a'; INSERT INTO closed.t VALUES ('a');
         CREATE VIEW w AS TABLE closed.t; GRANT SELECT ON w TO ann",
    );
    log_in(&server, "ann", "postgres", "x").unwrap().run("CREATE DATABASE shop");
    let mut ann = log_in(&server, "ann", "shop", "x").unwrap();
    assert_eq!(ann.value("TABLE w"), "a");
    assert_eq!(ann.error("TABLE closed.t").code(), "42501");
}
