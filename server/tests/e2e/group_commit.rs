//! Committers really do share groups, and every member of a group is committed exactly once.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use crate::harness::{Crowd, Server};

/// Sent in one message, so that backends spend their time committing.
const BATCH: i64 = 20;

#[test]
fn a_lone_committer_is_a_group_of_one() {
    let server = Server::with(&["autovacuum=off"]);
    let mut session = server.connect();
    session.run("CREATE TABLE t (id int)");
    let names = ["commit_groups", "commit_group_members", "commit_groups_across_backends"];
    let before = names.map(|name| session.counter(name));
    for _ in 0..10 {
        session.run("INSERT INTO t VALUES (1)");
    }
    assert_eq!(names.map(|name| session.counter(name)), [before[0] + 10, before[1] + 10, before[2]]);
}

#[test]
fn groups_form_across_backends() {
    let mut server = Server::with(&["clog_update=grouped", "backends=4", "autovacuum=off"]);
    let mut session = server.connect();
    session.run("CREATE TABLE t (id int)");
    let [groups_before, members_before] =
        ["commit_groups", "commit_group_members"].map(|name| session.counter(name));

    let committed = Arc::new(AtomicI64::new(0));
    let mut crowd = Crowd::default();
    for _ in 0..24 {
        let committed = Arc::clone(&committed);
        let batch = "BEGIN; INSERT INTO t VALUES (1); COMMIT;".repeat(BATCH as usize);
        crowd.add(&server, move |session| {
            session.try_rows(&batch)?;
            committed.fetch_add(BATCH, Ordering::Relaxed);
            Ok(())
        });
    }
    crowd.work_until("a group to span backends", || session.counter("commit_groups_across_backends") > 0);
    crowd.stop();

    let committed = committed.load(Ordering::Relaxed);
    assert_eq!(session.counter("commit_group_members") - members_before, committed);
    assert!(session.counter("commit_groups") - groups_before < committed);
    assert_eq!(session.number("SELECT count(*) FROM t"), committed);
    server.crash_and_start();
    assert_eq!(server.connect().number("SELECT count(*) FROM t"), committed);
}
