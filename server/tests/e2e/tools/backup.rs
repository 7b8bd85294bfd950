//! `cohort backup` makes a copy that starts and is consistent, whatever the server is doing.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use cohort_storage::Folder;

use super::{PAGE, Ran, assert_has, assert_sound, edit, file_of, run, stop};
use crate::harness::{Crowd, Server, seed};

const SETTINGS: &[&str] = &["shared_buffers=2MB", "max_wal_size=4MB", "max_prepared_transactions=2"];
const ROWS: &str = "CREATE TABLE t AS SELECT i AS id, md5(i::text) AS word FROM generate_series(1, 2000) i";

/// A server that is not running, to start on the copies.
fn spare() -> Server {
    let mut spare = Server::with(SETTINGS);
    spare.crash();
    spare
}

fn try_backup(from: &Server, to: &Server) -> Ran {
    fs::remove_dir_all(to.data()).unwrap();
    run(&from.data(), &["backup", to.data().to_str().unwrap()])
}

#[track_caller]
fn backup(from: &Server, to: &Server) {
    let ran = try_backup(from, to);
    assert_eq!(ran.status, 0, "{}", ran.err);
}

#[test]
fn a_copy_made_under_load_is_consistent() {
    let (server, mut copy) = (Server::with(SETTINGS), spare());
    let mut session = server.connect();
    session.run(
        "CREATE TABLE account (id int PRIMARY KEY, balance int, note text);
         CREATE INDEX ON account (balance);
         INSERT INTO account SELECT i, 0, repeat('x', 200) FROM generate_series(1, 10000) i;
         CREATE TABLE transfer (id serial PRIMARY KEY, payee int, amount int);
         CREATE TABLE tide (id int PRIMARY KEY, body text);
         CREATE TABLE renewed AS SELECT generate_series(1, 1000) AS id",
    );
    let (mut crowd, acknowledged) = (Crowd::default(), Arc::new(AtomicI64::new(0)));
    for number in 0..3 {
        let (mut random, acknowledged) = (fastrand::Rng::with_seed(seed() + number), acknowledged.clone());
        crowd.add(&server, move |session| {
            let (debtor, payee, amount) =
                (random.i32(1..=5000), random.i32(5001..=10000), random.i32(1..100));
            session.try_rows(&format!(
                "BEGIN; UPDATE account SET balance = balance - {amount} WHERE id = {debtor};
                 UPDATE account SET balance = balance + {amount} WHERE id = {payee};
                 INSERT INTO transfer (payee, amount) VALUES ({payee}, {amount})"
            ))?;
            let end: &[_] =
                if number == 0 { &["PREPARE TRANSACTION 'p'", "COMMIT PREPARED 'p'"] } else { &["COMMIT"] };
            end.iter().try_for_each(|sql| session.try_rows(sql).map(drop))?;
            acknowledged.fetch_add(1, Ordering::SeqCst);
            Ok(())
        });
    }
    let routines: [&[&str]; 3] = [
        &["CHECKPOINT", "SELECT pg_sleep(0.01)"],
        &[
            "INSERT INTO tide SELECT i, repeat('w', i * 20) FROM generate_series(1, 300) i",
            "DELETE FROM tide",
            "VACUUM tide",
        ],
        &[
            "DROP TABLE renewed; CREATE TABLE renewed AS SELECT generate_series(1, 1000) AS id",
            "CREATE UNIQUE INDEX ON renewed (id)",
            "TRUNCATE renewed; INSERT INTO renewed SELECT generate_series(1, 1000)",
        ],
    ];
    for routine in routines {
        crowd.add(&server, move |session| routine.iter().try_for_each(|sql| session.try_rows(sql).map(drop)));
    }

    let mut before = 0;
    for round in 0..6 {
        crowd.work_until("more transfers", || acknowledged.load(Ordering::SeqCst) > before + 20);
        before = acknowledged.load(Ordering::SeqCst);
        backup(&server, &copy);
        if round % 2 == 0 {
            assert_sound(&copy.data());
        }
        copy.start();
        let mut session = copy.connect();
        if session.number("SELECT count(*) FROM pg_prepared_xacts") > 0 {
            session.run("COMMIT PREPARED 'p'");
        }
        assert!(session.number("SELECT count(*) FROM transfer") >= before);
        assert_eq!(session.rows("SELECT count(*), sum(balance) FROM account"), [["10000", "0"]]);
        assert_eq!(
            session.rows("SELECT id, balance FROM account WHERE balance > 0 ORDER BY 1"),
            session.rows("SELECT payee, sum(amount) FROM transfer GROUP BY 1 ORDER BY 1"),
        );
        assert!(
            session.number("SELECT nextval('transfer_id_seq')")
                > session.number("SELECT max(id) FROM transfer")
        );
        assert!([0, 903_000].contains(&session.number("SELECT coalesce(sum(length(body)), 0) FROM tide")));
        assert_eq!(session.number("SELECT sum(id) FROM renewed"), 500_500);
        stop(&mut copy);
        assert_sound(&copy.data());
    }
    crowd.stop();
}

/// The copy pauses after each batch of pages, while the server does its worst and recycles its WAL.
#[test]
fn files_may_be_cut_regrown_and_removed_at_any_point_of_the_copy() {
    let (server, mut copy) = (Server::with(SETTINGS), spare());
    let mut session = server.connect();
    let fill = |table, first| {
        format!("INSERT INTO {table} SELECT i, repeat('w', 1500) FROM generate_series({first}, 1500) i")
    };
    let renew = format!("CREATE TABLE doomed (id int, body text); {}", fill("doomed", 800));
    session.run(&format!("CREATE TABLE tide (id int PRIMARY KEY, body text); {}; {renew}", fill("tide", 1)));
    session.run("CHECKPOINT");

    fs::remove_dir_all(copy.data()).unwrap();
    let (from, to, mut pauses) = (Folder::at(&server.data()), Folder::open(&copy.data()).unwrap(), 0);
    let copied = cohort_storage::backup::backup(&from, &to, |_| {
        pauses += 1;
        let kept = [100, 900, 0][pauses % 3];
        session.run(&format!("DELETE FROM tide WHERE id > {kept}"));
        session.run("VACUUM tide");
        session.run(&fill("tide", kept + 1));
        if pauses == 5 {
            session.run(&format!("DROP TABLE doomed; {renew}"));
        }
        if pauses % 2 == 0 {
            session.run("CHECKPOINT");
        }
    })
    .unwrap();
    assert!(pauses > 5 && copied.end.0 - copied.redo.0 > 8 << 20, "{pauses} pauses");

    assert_sound(&copy.data());
    copy.start();
    let totals = "SELECT count(*), sum(id), (SELECT count(*) FROM doomed) FROM tide";
    assert_eq!(copy.connect().rows(totals), [["1500", "1125750", "701"]]);
}

#[test]
fn a_stopped_folder_a_crashed_one_and_a_backup_can_be_copied() {
    let (mut server, mut copy, mut second) = (Server::new(), spare(), spare());
    server.connect().run(&format!("{ROWS}; CREATE UNLOGGED TABLE u AS SELECT 1"));
    stop(&mut server);
    fs::write(server.data().join("cohort.toml"), "lock_timeout = '7s'").unwrap();
    backup(&server, &copy);
    copy.start();
    assert_eq!(copy.connect().rows("SELECT count(*), (SELECT count(*) FROM u) FROM t"), [["2000", "0"]]);
    assert_eq!(copy.connect().value("SHOW lock_timeout"), "7s");
    copy.crash();

    server.start();
    server.connect().run("DELETE FROM t WHERE id > 500");
    server.crash();
    backup(&server, &copy);
    backup(&copy, &second);
    second.start();
    assert_eq!(second.connect().number("SELECT count(*) FROM t"), 500);
}

#[test]
fn a_torn_page_is_taken_from_the_double_write_area() {
    let (mut server, copy) = (Server::with(&["autovacuum=off"]), spare());
    server.connect().run(ROWS);
    server.connect().run("CHECKPOINT");
    server.crash();
    edit(&server.data(), &file_of(&server.data(), "public.t"), |bytes| bytes[PAGE + 4096..][..512].fill(0));
    backup(&server, &copy);
    assert_sound(&copy.data());
}

#[test]
fn damage_fails_the_backup_and_what_is_left_does_not_start() {
    let (mut server, copy) = (Server::new(), spare());
    server.connect().run(ROWS);
    stop(&mut server);
    let (data, table) = (&server.data(), &file_of(&server.data(), "public.t"));
    fs::remove_file(data.join("pages/double-write")).unwrap();
    let fails_at = |block: usize, reason: &str| {
        let ran = try_backup(&server, &copy);
        assert_eq!(ran.status, 1);
        assert_has(&ran.err, &format!("block {block} of file \"{}\": {reason}", data.join(table).display()));
        assert_has(&copy.refused_start(), "data folder");
        assert_has(&run(&copy.data(), &["check"]).err, "unfinished backup");
    };
    edit(data, table, |bytes| bytes[3 * PAGE + 99] ^= 1);
    fails_at(3, "its checksum is wrong");
    edit(data, table, |bytes| bytes[3 * PAGE..][..PAGE].fill(0));
    fails_at(3, "it is all zeros");
    fs::remove_file(data.join(table)).unwrap();
    fails_at(0, "the file is missing");
}

#[test]
fn nothing_is_overwritten() {
    let (server, home) = (Server::new(), tempfile::tempdir().unwrap());
    fs::write(home.path().join("precious"), "1").unwrap();
    for destination in [home.path(), &server.data()] {
        let ran = run(&server.data(), &["backup", destination.to_str().unwrap()]);
        assert_eq!(ran.status, 2);
        assert_has(&ran.err, "is not empty");
    }
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 1);
}
