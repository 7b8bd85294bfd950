//! Runs the simulation as its users do.

use std::process::Command;

/// Whether it passed, and its report.
fn simulate(arguments: &str) -> (bool, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cohort-simulation"));
    let output = command.args(arguments.split(' ')).env("RUST_BACKTRACE", "0").output().unwrap();
    (output.status.success(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn three_hundred_power_cuts_lose_nothing() {
    let (passed, report) = simulate("--count 30 --cuts 10");
    assert!(passed, "{report}");
    for exercised in [
        "disk: writes torn",
        "disk: creations, renames and removals undone",
        "engine: checkpoints",
        "engine: clog evictions",
        "errors: 53100",
        "faults: EIO",
        "faults: failed syncs",
        "faults: full disks that work went on after",
        "faults: short writes",
        "power cuts: during start-up",
        "recoveries: backups",
        "recoveries: commits in doubt dropped",
        "recoveries: commits in doubt kept",
        "recoveries: prepared transactions restored",
        "statements: reads on a full disk",
    ] {
        let count = report.lines().find_map(|line| line.strip_suffix(exercised));
        assert!(count.is_some_and(|count| count.trim() != "0"), "no {exercised} in\n{report}");
    }
}

#[test]
fn a_seed_replays_exactly() {
    let first = simulate("--seed 100 --count 2");
    assert!(first.0, "{}", first.1);
    assert_eq!(first, simulate("--seed 100 --count 2"));
}

#[test]
fn a_disk_that_skips_any_kind_of_sync_is_caught() {
    for sync in ["wal-sync", "double-write-sync", "directory-sync"] {
        let (passed, report) = simulate(&format!("--count 30 --ignore {sync}"));
        assert!(!passed && report.contains(", 1 failed"), "{sync}: {report}");
    }
}
