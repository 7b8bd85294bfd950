//! Kills a busy server in every way, and audits what it recovers. `bank` has the load and the audit.

mod bank;

use nix::sys::signal::Signal;

use crate::harness::{Server, wait_for, wait_until};
use bank::Bank;

const SETTINGS: [&str; 2] = ["shared_buffers=2MB", "max_wal_size=8MB"];

/// One round of load, crash and audit for each. They differ, so that crashes fall at different
/// distances from a checkpoint.
const COMMITS_PER_ROUND: [usize; 3] = [130, 75, 30];

/// `crash` must leave the server ready again.
fn survives(mut crash: impl FnMut(&mut Server)) {
    let mut server = Server::with(&SETTINGS);
    let bank = Bank::open(&server);
    for commits in COMMITS_PER_ROUND {
        let crowd = bank.get_busy(&server, commits);
        crash(&mut server);
        crowd.wait_until_cut_off();
        bank.audit(&server);
    }
}

#[test]
fn of_the_whole_server() {
    survives(Server::crash_and_start);
}

#[test]
fn of_a_backend() {
    survives(|server| server.crash_child("cohort-backend"));
}

#[test]
fn of_the_wal_writer() {
    survives(|server| server.crash_child("cohort-wal"));
}

#[test]
fn of_the_checkpointer() {
    survives(|server| server.crash_child("cohort-ckpt"));
}

#[test]
fn of_vacuum() {
    survives(|server| server.crash_child("cohort-vacuum"));
}

#[test]
fn of_the_supervisor_alone() {
    survives(|server| {
        server.stop_with(Signal::SIGKILL);
        server.start();
    });
}

#[test]
fn and_again_during_recovery() {
    let mut server = Server::with(&SETTINGS);
    let bank = Bank::open(&server);
    let mut interrupted = 0;
    // A recovery may end before it is caught, so rounds go on until enough have been.
    wait_until("recoveries to be interrupted", || {
        let crowd = bank.get_busy(&server, COMMITS_PER_ROUND[0]);
        server.crash();
        crowd.wait_until_cut_off();
        for sightings in [1, 3, 8, 20, 50] {
            interrupted += usize::from(crash_during_recovery(&mut server, sightings));
        }
        server.start();
        bank.audit(&server);
        interrupted >= 4
    });
}

/// Starts the server and kills it once its recovery has been seen running `sightings` times, or
/// has ended. Says whether the recovery was still running.
fn crash_during_recovery(server: &mut Server, sightings: usize) -> bool {
    server.launch();
    let mut seen = 0;
    let interrupted = wait_for("recovery to run or end", || {
        let children = server.children();
        let is_running = |name| children.iter().any(|child| child.name == name);
        seen += usize::from(is_running("cohort-recover"));
        if is_running("cohort-backend") { Some(false) } else { (seen == sightings).then_some(true) }
    });
    server.crash();
    interrupted
}

#[test]
fn while_xids_cross_32_bits() {
    const BOUNDARY: i64 = 1 << 32;
    let next_xid = |server: &Server| server.connect().number("SELECT pg_current_xact_id()");
    let mut server = Server::with(&[SETTINGS[0], SETTINGS[1], &format!("first_xid={}", BOUNDARY - 100)]);
    let bank = Bank::open(&server);
    assert!((BOUNDARY - 100..BOUNDARY - 50).contains(&next_xid(&server)));

    bank.get_busy(&server, 150).stop();
    assert!(next_xid(&server) > BOUNDARY + 50);
    bank.audit(&server);

    let crowd = bank.get_busy(&server, 30);
    let before_crash = next_xid(&server);
    server.crash_and_start();
    crowd.wait_until_cut_off();
    bank.audit(&server);
    assert!(next_xid(&server) > before_crash, "an XID was handed out twice");
}
