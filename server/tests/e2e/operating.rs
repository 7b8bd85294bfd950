//! Reloading settings, and starting on a machine that lacks something.

use std::fs;
use std::net::TcpListener;
use std::process::Command;

use crate::harness::{Failure, Server, Session, wait_until};

fn write_settings(server: &Server, text: &str) {
    fs::write(server.data().join("cohort.toml"), text).unwrap();
}

fn described(session: &mut Session, name: &str) -> String {
    let columns = "setting, source, sourceline, boot_val, reset_val, pending_restart";
    session.rows(&format!("SELECT {columns} FROM pg_settings WHERE name = '{name}'")).concat().join("|")
}

#[test]
fn sessions_follow_a_reload_unless_they_have_their_own_value() {
    let server = Server::new();
    let [mut plain, mut own, mut undone] = [(); 3].map(|()| server.connect());
    own.run("SET work_mem = '4MB'");
    undone.run("SET work_mem = '1MB'; RESET work_mem; BEGIN; SET work_mem = '2MB'");
    write_settings(
        &server,
        "TimeZone = 'Etc/GMT-2'\nwork_mem = '8MB'\nwal_buffers = '8MB'\nmax_wal_size = '1GB'",
    );
    assert_eq!(plain.value("SELECT pg_reload_conf()"), "t");
    for session in [&mut plain, &mut own, &mut undone] {
        wait_until("the reload", || session.value("SELECT to_timestamp(0)") == "1970-01-01 02:00:00+02");
    }
    undone.run("ROLLBACK");
    for session in [&mut plain, &mut undone, &mut server.connect()] {
        assert_eq!(described(session, "work_mem"), "8192|configuration file|2|4096|8192|f");
    }
    assert_eq!(described(&mut own, "work_mem"), "4096|session|NULL|4096|8192|f");
    assert_eq!(described(&mut plain, "wal_buffers"), "2048|default|NULL|2048|2048|t");
    assert_eq!(described(&mut plain, "max_wal_size"), "32|command line|NULL|4096|32|f");
    assert_eq!(plain.value("SELECT pg_conf_load_time() > pg_postmaster_start_time()"), "t");

    write_settings(&server, "");
    server.reload("parameter \"work_mem\" changed to \"4MB\"");
    wait_until("the default", || described(&mut plain, "work_mem") == "4096|default|NULL|4096|4096|f");
    assert_eq!(described(&mut plain, "wal_buffers"), "2048|default|NULL|2048|2048|f");
}

#[test]
fn a_bad_file_changes_nothing_even_after_a_crash() {
    let mut server = Server::new();
    server.allow_in_log("no settings were changed");
    write_settings(&server, "lock_timeout = '7s'");
    server.reload("lock_timeout");
    for (text, complaint) in
        [("lock_timeout = '9s'\nwork_mem = 'lots'", "lots"), ("\nlock_timeout = = 1", "line 2")]
    {
        write_settings(&server, text);
        server.reload(complaint);
        assert_eq!(server.connect().value("SHOW lock_timeout"), "7s");
    }
    server.crash_child("cohort-backend");
    assert_eq!(server.connect().value("SHOW lock_timeout"), "7s");
}

#[test]
fn vacuum_follows_a_reload() {
    let server = Server::new();
    write_settings(&server, "autovacuum = false");
    server.reload("autovacuum");
    let mut session = server.connect();
    let mut runs_after = |sql: &str| {
        session.run(sql);
        session.number("SELECT autovacuum_count FROM pg_stat_user_tables WHERE relname = 't'")
    };
    let litter =
        "SELECT pg_sleep(0.3); CREATE TABLE t AS SELECT generate_series(1, 50000); COMMIT; DELETE FROM t";
    assert_eq!([runs_after(litter), runs_after("SELECT pg_sleep(1)")], [0, 0]);
    write_settings(&server, "");
    server.reload("autovacuum");
    wait_until("a vacuum", || runs_after("") > 0);
}

#[test]
fn an_ordinary_role_neither_reloads_nor_reads_secrets() {
    let server = Server::with(&["ssl_passphrase_command=echo sesame"]);
    let (mut admin, mut session) = (server.connect(), server.connect());
    session.run("CREATE ROLE ann; SET SESSION AUTHORIZATION ann");
    for sql in [
        "SELECT pg_reload_conf()",
        "SHOW ssl_passphrase_command",
        "SELECT current_setting('cluster_key_command', true)",
    ] {
        assert!(
            matches!(session.try_rows(sql), Err(Failure::Error(report)) if report.code() == "42501"),
            "{sql}"
        );
    }
    let mut sees = |sql| session.rows(sql).concat().concat().contains("sesame");
    assert!(!sees("SHOW ALL") && !sees("SELECT * FROM pg_settings"));
    admin.run("GRANT pg_read_all_settings TO ann");
    assert!(sees("SELECT * FROM pg_settings") && sees("SHOW ssl_passphrase_command"));
}

#[test]
fn the_checkpointer_follows_a_reload() {
    let server = Server::new();
    server.connect().run("CREATE TABLE t (id int)");
    let control = || fs::read(server.data().join("control")).unwrap();
    let before = control();
    write_settings(&server, "checkpoint_timeout = '1s'");
    server.reload("checkpoint_timeout");
    wait_until("a checkpoint", || control() != before);
}

#[test]
fn a_start_that_cannot_work_says_what_to_change() {
    let (folder, taken) = (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let start = |before: &str, setting: &str| {
        let port = taken.local_addr().unwrap().port();
        let script = format!("{before} exec \"$0\" --port {port} --set backends=2 --set {setting}");
        let mut shell = Command::new("sh");
        let output =
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_cohort")]).current_dir(&folder).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(start("", "shared_buffers=8000GB").contains("lower shared_buffers"));
    let few_files = start("ulimit -n 256;", "max_connections=1000");
    assert!(few_files.contains("set max_connections to 384 or less") && !few_files.contains("--port"));
    // The default for max_connections only draws a warning, so this one gets as far as the port.
    assert!(start("ulimit -n 256;", "ssl=off").contains("choose another port with --port"));
}
