//! `cohort inspect` shows what a running server has written.

use super::{assert_has, edit, file_of, output, run, stop};
use crate::harness::Server;

#[test]
fn wal_records_are_decoded_and_filtered() {
    let server = Server::with(&["autovacuum=off", "max_prepared_transactions=1"]);
    let (data, mut session) = (&server.data(), server.connect());
    session.run("CREATE TABLE t (id int PRIMARY KEY, word text); INSERT INTO t VALUES (0, 'zero')");
    session.run("CHECKPOINT");
    session.run("BEGIN; INSERT INTO t VALUES (1, 'first')");
    let xid = session.value("SELECT pg_current_xact_id()");
    session.run("COMMIT");
    let middle = session.value("SELECT pg_current_wal_insert_lsn()");
    session.run("BEGIN; UPDATE t SET word = 'second' WHERE id = 1; PREPARE TRANSACTION 'gid'");
    let wal = |options: &[&str]| output(data, &[&["inspect", "wal"], options].concat());

    let (table, index) = (file_of(data, "public.t"), file_of(data, "public.t_pkey"));
    let own = wal(&["--xid", &xid]);
    assert_has(&own, &format!("{table} block 0: InsertRow slot 1, xid {xid}"));
    assert_has(&own, &format!("Commit xid {xid}"));
    assert_eq!(own.lines().count(), 3, "{own}");
    assert_has(&wal(&["--file", &index]), "InsertEntry");
    assert!(!wal(&["--file", &index]).contains("InsertRow"));
    let (before, after) = (wal(&["--to", &middle]), wal(&["--from", &middle]));
    assert_has(&before, "first|");
    assert_has(&after, "UpdateRow slot 1 to 2");
    assert_has(&after, "as \"gid\"");
    assert_eq!(before + &after, wal(&[]));
    assert_has(&wal(&["--summary"]), "Pages UpdateRow");
    assert_eq!(run(data, &["inspect", "wal", "--from", "0/1"]).status, 2);
}

#[test]
fn every_kind_of_page_is_printed() {
    let mut server = Server::with(&["autovacuum=off", "hot_updates=on"]);
    let (data, mut session) = (&server.data(), server.connect());
    session.run(
        "CREATE TABLE t (id serial PRIMARY KEY, word text); INSERT INTO t (word) VALUES ('one'), ('two')",
    );
    session.run("UPDATE t SET word = 'uno' WHERE id = 1");
    session.run("VACUUM t");
    session.run("CHECKPOINT");
    let page = |holds, block| output(data, &["inspect", "page", &file_of(data, holds), block]);
    assert_has(&page("public.t", "0"), "0: redirect to 2");
    assert_has(&page("public.t", "0"), "heap-only, 9 bytes 040100000004756e6f |......uno|");
    assert_has(&page("public.t_pkey", "1"), "1: row (0,1), key");
    assert_has(&page("public.t_id_seq", "0"), "logged up to 128");
    assert_has(&output(data, &["inspect", "page", "clog/0"]), ": committed");
    assert_has(&output(data, &["inspect", "control"]), "running");

    stop(&mut server);
    assert_has(&page("public.t: space map", "0"), "settled");
    assert_has(&output(data, &["inspect", "control"]), "stopped cleanly");
    let table = file_of(data, "public.t");
    assert_has(&run(data, &["inspect", "page", &table, "7"]).err, "there is no block 7");
    edit(data, &table, |bytes| bytes[4000] ^= 1);
    let damaged = run(data, &["inspect", "page", &table]);
    assert_eq!(damaged.status, 2);
    assert_has(&damaged.out, "uno");
    assert_has(&damaged.err, "invalid page in block 0");
}
