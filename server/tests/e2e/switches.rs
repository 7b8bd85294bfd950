//! Each switch for experiments takes effect, and a folder opens under any choice.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use crate::harness::{Crowd, Server, Session, assert_index_agrees, wait_until};

const TABLE: &str = "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0)";
const UPDATE: &str = "UPDATE t SET n = n + 1 WHERE id = 1";

/// How much the counters `names` grow during `work`.
fn growth<const N: usize>(
    session: &mut Session,
    names: [&str; N],
    work: impl FnOnce(&mut Session),
) -> [i64; N] {
    let before = names.map(|name| session.counter(name));
    work(session);
    std::array::from_fn(|index| session.counter(names[index]) - before[index])
}

fn acquisitions(session: &mut Session, latch: &str) -> i64 {
    session.number(&format!("SELECT acquisitions FROM cohort_latches WHERE name = '{latch}'"))
}

fn with_table(settings: &[&str]) -> (Server, Session) {
    let server = Server::with(&[settings, &["autovacuum=off"]].concat());
    let mut session = server.connect();
    session.run(TABLE);
    (server, session)
}

/// Has eight sessions repeat `sql` until `is_enough`, and returns how often they ran it.
fn repeat(server: &Server, sql: &'static str, mut is_enough: impl FnMut(i64) -> bool) -> i64 {
    let (mut crowd, runs) = (Crowd::default(), Arc::new(AtomicI64::new(0)));
    for _ in 0..8 {
        let runs = Arc::clone(&runs);
        crowd.add(server, move |session| session.try_rows(sql).map(|_| _ = runs.fetch_add(1, Relaxed)));
    }
    crowd.work_until("enough work", || is_enough(runs.load(Relaxed)));
    crowd.stop();
    runs.load(Relaxed)
}

#[test]
fn without_groups_each_commit_sets_its_own_status() {
    for setting in ["clog_update=locked", "clog_update=compare_and_swap"] {
        let (mut server, mut session) = with_table(&[setting, "backends=4"]);
        let commits = repeat(&server, UPDATE, |runs| runs >= 300);
        assert_eq!(session.counter("commit_groups"), session.counter("commit_group_members"));
        assert!(acquisitions(&mut session, "CommitStatus") >= commits);
        // After a clean stop nothing is replayed, so only the clog knows of the last commits.
        server.restart();
        assert_eq!(server.connect().number("SELECT n FROM t"), commits);
    }
}

#[test]
fn locked_progress_takes_a_latch_for_each_record() {
    for (setting, is_latched) in [("wal_insert_progress=atomic", false), ("wal_insert_progress=locked", true)]
    {
        let (_server, mut session) = with_table(&[setting]);
        let records = session.number("SELECT wal_records FROM pg_stat_wal");
        let latched = acquisitions(&mut session, "WALInsertWaitList");
        assert!(if is_latched { latched >= records } else { latched == 0 }, "{latched} for {records}");
    }
}

/// The bytes that the WAL writer's process, which prepares the segments, has handed to the kernel.
fn bytes_written_by_wal_writer(server: &Server) -> u64 {
    let writer = server.children().into_iter().find(|child| child.name.contains("wal")).unwrap();
    let io = std::fs::read_to_string(format!("/proc/{}/io", writer.pid)).unwrap();
    io.lines().find_map(|line| line.strip_prefix("wchar: ")).unwrap().parse().unwrap()
}

#[test]
fn a_segment_is_written_before_its_use_only_if_zero_filled() {
    const SEGMENT: u64 = 1 << 20;
    for (setting, is_written) in [("wal_init_zero=on", true), ("wal_init_zero=off", false)] {
        let (server, mut session) = with_table(&[setting]);
        wait_until("a spare segment", || session.counter("wal_segments_created") >= 2);
        assert_eq!(bytes_written_by_wal_writer(&server) >= SEGMENT, is_written, "{setting}");
        assert_eq!(std::fs::metadata(server.data().join("wal/2")).unwrap().len(), SEGMENT);
    }
}

#[test]
fn old_segments_are_recycled_or_removed() {
    for (setting, recycles) in [("wal_recycle=on", true), ("wal_recycle=off", false)] {
        let (server, mut session) = with_table(&[setting]);
        session.run("SELECT pg_logical_emit_message(true, '', repeat('x', 3000000))");
        session.run("CHECKPOINT");
        assert!(!server.data().join("wal/1").exists());
        assert_eq!(session.counter("wal_segments_recycled") > 0, recycles, "{setting}");
    }
}

#[test]
fn the_lock_manager_extends_a_page_at_a_time() {
    const LOAD: &str = "INSERT INTO wide SELECT repeat('x', 1500) FROM generate_series(1, 500)";
    for (setting, is_heavy) in [("extension_lock=light", false), ("extension_lock=lock_manager", true)] {
        let (server, mut session) = with_table(&[setting]);
        session.run("CREATE UNLOGGED TABLE wide (body text)");
        let locks = acquisitions(&mut session, "LockManager");
        let [pages, extensions] = growth(&mut session, ["pages_added", "file_extensions"], |it| it.run(LOAD));
        let locks = acquisitions(&mut session, "LockManager") - locks;
        assert!(pages >= 100);
        assert_eq!((extensions == pages, locks >= pages), (is_heavy, is_heavy), "{setting}");

        let loads = repeat(&server, LOAD, |runs| runs >= 16);
        assert_eq!(session.number("SELECT count(*) FROM wide"), 500 * (loads + 1));
    }
}

#[test]
fn hot_updates_and_the_prune_hint_can_be_turned_off() {
    let count = |setting| {
        let (_server, mut session) = with_table(&[setting]);
        let [hot, others] = growth(&mut session, ["hot_updates", "non_hot_updates"], |it| it.run(UPDATE));
        assert_index_agrees(&mut session, "t", "id");
        session.run("UPDATE t SET id = 0");
        assert_eq!(session.numbers("SELECT n_tup_upd, n_tup_hot_upd FROM pg_stat_user_tables"), [2, hot]);
        // Nothing on these pages can be pruned while the update that fills them runs.
        session.run("INSERT INTO t SELECT generate_series(2, 1000), 0");
        let [attempts] = growth(&mut session, ["prune_attempts"], |it| it.run("UPDATE t SET n = 1"));
        (hot, others, attempts > 500)
    };
    assert_eq!(count("hot_updates=on"), (1, 0, false));
    assert_eq!(count("hot_updates=off"), (0, 1, false));
    assert_eq!(count("hot_updates=without_prune_hint"), (1, 0, true));
}

#[test]
fn commits_to_one_row_share_a_flush_only_with_early_release() {
    let (server, mut session) = with_table(&["early_lock_release=on", "backends=1"]);
    repeat(&server, UPDATE, |runs| runs > session.counter("wal_flushes") + 100);

    let (server, mut session) = with_table(&["early_lock_release=off", "backends=1"]);
    let commits = repeat(&server, UPDATE, |runs| runs >= 300);
    assert!(session.counter("wal_flushes") >= commits);
    assert!(session.counter("row_lock_waits") > 0);
    assert_eq!(session.number("SELECT n FROM t"), commits);
}

#[test]
fn a_folder_recovers_under_other_choices() {
    let (mut server, _) = with_table(&[]);
    let choices = [
        "clog_update=locked wal_insert_progress=locked wal_init_zero=off hot_updates=off",
        "clog_update=compare_and_swap wal_recycle=off extension_lock=lock_manager early_lock_release=off",
        "clog_update=grouped wal_insert_progress=atomic wal_init_zero=on hot_updates=without_prune_hint",
        "wal_recycle=on extension_lock=light early_lock_release=on hot_updates=on",
    ];
    let mut commits = 0;
    for choice in choices {
        commits += repeat(&server, UPDATE, |runs| runs >= 300);
        server.connect().run("SELECT pg_logical_emit_message(true, '', repeat('x', 1500000))");
        choice.split(' ').for_each(|setting| server.set(setting));
        server.crash_and_start();
        let mut session = server.connect();
        assert_eq!(session.numbers("SELECT n FROM t WHERE id = 1"), [commits], "{choice}");
        assert_index_agrees(&mut session, "t", "id");
    }
}
