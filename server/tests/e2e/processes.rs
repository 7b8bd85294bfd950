//! The supervisor: its children, its folder, and the signals that stop it.

use nix::sys::signal::Signal;

use crate::harness::{Server, wait_until};

fn wait_for_children(server: &Server, backends: usize) {
    let mut expected = vec!["cohort-backend"; backends];
    expected.extend(["cohort-ckpt", "cohort-vacuum", "cohort-wal"]);
    wait_until(&format!("the children to be {expected:?}"), || {
        let mut names: Vec<_> = server.children().into_iter().map(|child| child.name).collect();
        names.sort();
        names == expected
    });
}

#[test]
fn a_few_backends_serve_many_sessions() {
    let server = Server::with(&["backends=3"]);
    let mut sessions: Vec<_> = (0..40).map(|_| server.connect()).collect();
    let mut pids: Vec<_> =
        sessions.iter_mut().map(|session| session.number("SELECT pg_backend_pid()")).collect();
    pids.sort_unstable();
    pids.dedup();
    assert_eq!(pids.len(), sessions.len());
    wait_for_children(&server, 3);
}

#[test]
fn a_waiting_session_does_not_hold_up_its_backend() {
    let server = Server::with(&["backends=1"]);
    let (mut holder, mut waiter) = (server.connect(), server.connect());
    holder.run("CREATE TABLE t (v int); INSERT INTO t VALUES (0)");
    holder.run("BEGIN; UPDATE t SET v = v + 1");
    waiter.send("UPDATE t SET v = v + 1");
    holder.wait_until_blocking(&waiter);
    assert_eq!(server.connect().number("SELECT v FROM t"), 0);
    holder.run("COMMIT");
    waiter.finish().unwrap();
    assert_eq!(holder.number("SELECT v FROM t"), 2);
}

#[test]
fn all_children_are_replaced_when_one_dies() {
    let mut server = Server::new();
    wait_for_children(&server, 2);
    let mut sessions = [server.connect(), server.connect()];
    server.crash_child("cohort-backend");
    wait_for_children(&server, 2);
    for session in &mut sessions {
        assert!(session.try_rows("SELECT 1").unwrap_err().is_shutdown());
    }
}

#[test]
fn restarts_cost_the_supervisor_no_descriptors() {
    let mut server = Server::new();
    let counts = [(); 3].map(|()| {
        server.crash_child("cohort-backend");
        assert_eq!(server.connect().number("SELECT 1"), 1);
        let links = std::fs::read_dir(format!("/proc/{}/fd", server.pids()[0])).unwrap();
        let targets = links.filter_map(|link| std::fs::read_link(link.ok()?.path()).ok());
        targets.filter(|target| !target.to_string_lossy().starts_with("socket:")).count()
    });
    assert_eq!(counts, [counts[0]; 3]);
}

#[test]
fn children_exit_with_the_supervisor() {
    let mut server = Server::new();
    wait_for_children(&server, 2);
    let (children, mut session) = (server.children(), server.connect());
    server.stop_with(Signal::SIGKILL);
    for child in children {
        assert!(!child.is_alive(), "{child:?} outlived the supervisor");
    }
    assert!(session.try_rows("SELECT 1").unwrap_err().is_shutdown());
}

#[test]
fn a_second_server_on_the_folder_is_refused() {
    let mut server = Server::new();
    let mut session = server.connect();
    session.run("CREATE TABLE t (id int); INSERT INTO t VALUES (1)");
    let output = server.refused_start();
    assert!(
        output.contains(server.data().to_str().unwrap()),
        "the refusal does not name the folder: {output}"
    );

    session.run("INSERT INTO t VALUES (2)");
    assert_eq!(server.connect().number("SELECT count(*) FROM t"), 2);
    server.crash_and_start();
    assert_eq!(server.connect().number("SELECT count(*) FROM t"), 2);
}

#[test]
fn an_unknown_setting_is_refused_with_the_nearest_name() {
    let mut server = Server::new();
    server.stop_with(Signal::SIGINT);
    server.set("shared_bufers=8MB");
    let output = server.refused_start();
    assert!(output.contains("shared_bufers") && output.contains("shared_buffers"), "{output}");
}

/// Stops a server that has an open transaction, a blocked session and a commit that may not have
/// been flushed. Gives the exit code and the rows that the next start finds.
fn stop_in_mid_work(signal: Signal) -> (Option<i32>, Vec<i64>) {
    let mut server = Server::with(&["wal_writer_delay=10s"]);
    let [mut holder, mut waiter, mut hasty] = [(); 3].map(|()| server.connect());
    holder.run("CREATE TABLE t (id int); INSERT INTO t VALUES (1)");
    holder.run("BEGIN; UPDATE t SET id = -1");
    waiter.send("BEGIN; UPDATE t SET id = -2");
    holder.wait_until_blocking(&waiter);
    hasty.run("SET synchronous_commit = off");
    hasty.run("INSERT INTO t VALUES (2)");

    let status = server.stop_with(signal);
    assert!(holder.try_rows("COMMIT").unwrap_err().is_shutdown());
    server.start();
    (status.code(), server.connect().numbers("SELECT id FROM t ORDER BY id"))
}

#[test]
fn sigint_saves_everything_and_exits() {
    assert_eq!(stop_in_mid_work(Signal::SIGINT), (Some(0), vec![1, 2]));
}

#[test]
fn sigterm_saves_everything_and_exits() {
    assert_eq!(stop_in_mid_work(Signal::SIGTERM), (Some(0), vec![1, 2]));
}

#[test]
fn sigquit_exits_at_once_and_keeps_what_was_durable() {
    let (code, rows) = stop_in_mid_work(Signal::SIGQUIT);
    assert!(code.is_some(), "the signal killed the supervisor");
    assert!(rows == [1] || rows == [1, 2], "{rows:?}");
}
