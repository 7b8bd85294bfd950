//! Encryption at rest.

use std::fs;
use std::path::{Path, PathBuf};

use crate::harness::{Server, Session};
use crate::tools::{PAGE, assert_has, edit, output, run, stop};

const MARKER: &str = "the-marker-string";

fn command(digit: char) -> String {
    format!("echo {}", String::from(digit).repeat(64))
}

fn key(digit: char) -> String {
    format!("cluster_key_command={}", command(digit))
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] })
        .filter(|it| it.is_file())
        .collect()
}

fn with_marker(paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let has_marker = |bytes: Vec<u8>| memchr::memmem::find(&bytes, MARKER.as_bytes()).is_some();
    paths.into_iter().filter(|path| fs::read(path).is_ok_and(has_marker)).collect()
}

/// Puts the marker in rows, keys, an oversized value, the catalog, a WAL message and an open temporary
/// file. Returns the files that show it: of the folder, of a backup, and temporary.
fn spread_marker(server: &Server, backup: &Path, options: &[&str]) -> [Vec<PathBuf>; 3] {
    let mut session = server.connect();
    session.run(&format!(
        "CREATE TABLE t (v text PRIMARY KEY, wide text DEFAULT '{MARKER}');
         INSERT INTO t SELECT '{MARKER}' || n FROM generate_series(1, 5000) n;
         INSERT INTO t VALUES ('wide', repeat('{MARKER}', 5000));
         CREATE UNLOGGED TABLE u AS TABLE t"
    ));
    session.run("CHECKPOINT");
    session.run(&format!("SELECT pg_logical_emit_message(true, 'p', '{MARKER}')"));
    session
        .run("SET work_mem = '64kB'; BEGIN; DECLARE c CURSOR FOR SELECT v FROM t ORDER BY v || ''; FETCH c");
    let descriptors =
        server.pids().into_iter().flat_map(|pid| fs::read_dir(format!("/proc/{pid}/fd")).unwrap());
    let is_temporary = |link: &PathBuf| {
        fs::read_link(link)
            .is_ok_and(|it| it.starts_with(server.data()) && it.to_string_lossy().ends_with("(deleted)"))
    };
    let temporary: Vec<_> = descriptors.map(|entry| entry.unwrap().path()).filter(is_temporary).collect();
    assert!(!temporary.is_empty());
    output(&server.data(), &[&["backup", backup.to_str().unwrap()], options].concat());
    let shown = [files(&server.data()), files(backup), temporary].map(with_marker);
    assert_eq!(session.try_rows("FETCH ALL FROM c").unwrap().len(), 5000);
    shown
}

fn rows(session: &mut Session) -> i64 {
    session.number(&format!("SELECT count(*) FROM t WHERE wide LIKE '{MARKER}%'"))
}

#[test]
fn no_file_shows_the_data() {
    let backups = tempfile::tempdir().unwrap();
    let plain = spread_marker(&Server::new(), &backups.path().join("plain"), &[]);
    assert!(plain.iter().all(|shown| !shown.is_empty()), "{plain:?}");

    let (mut server, backup) = (Server::with(&[&key('a')]), backups.path().join("encrypted"));
    assert_eq!(spread_marker(&server, &backup, &["--set", &key('a')]).concat(), Vec::<PathBuf>::new());
    server.crash_and_start();
    assert_eq!(rows(&mut server.connect()), 5001);
    server.connect().run("INSERT INTO u TABLE t");
    stop(&mut server);
    assert_eq!(with_marker(files(&server.data())), Vec::<PathBuf>::new());
    assert_has(&output(&server.data(), &["inspect", "wal", "--set", &key('a')]), "heckpoint");

    assert_eq!(output(&backup, &["check", "--set", &key('a')]), "");
    assert_eq!(rows(&mut Server::at(&backup, &[&key('a')]).connect()), 5001);
}

#[test]
fn the_key_rotates_and_a_wrong_one_is_refused() {
    let mut server = Server::with(&[&key('a')]);
    let (data, mut session) = (server.data(), server.connect());
    session.run("CREATE TABLE t AS SELECT 7 AS v");
    let rotate = |old, new: &str| run(&data, &["rotate-key", new, "--set", &key(old)]);
    assert_has(&rotate('b', &command('c')).err, "is encrypted with another key");
    assert_has(&rotate('a', "od -An -N32 -tx1 /dev/urandom | tr -d ' \\n'").err, "two different keys");
    assert_eq!(rotate('a', &command('b')).status, 0);
    session.run("UPDATE t SET v = v + 1");
    stop(&mut server);

    for (setting, refusal) in [
        (&*key('a'), "is encrypted with another key"),
        ("cluster_key_command=", "is encrypted; set cluster_key_command"),
        ("cluster_key_command=echo hunter2", "must print a key of 64 hexadecimal digits"),
        ("cluster_key_command=exit 3", "cluster_key_command failed (exit status: 3)"),
    ] {
        server.set(setting);
        let said = server.refused_start();
        assert_has(&said, refusal);
        assert!(!said.contains("hunter2"));
    }
    server.set(&key('B'));
    server.start();
    assert_eq!(server.connect().number("SELECT v FROM t"), 8);

    stop(&mut server);
    fs::remove_file(data.join("keys")).unwrap();
    assert_has(&server.refused_start(), "encryption is chosen when a folder is created");
    server.set("cluster_key_command=");
    assert_has(&server.refused_start(), "has lost its file \"keys\"");
}

#[test]
fn a_change_under_a_right_checksum_is_refused() {
    let mut server = Server::with(&[&key('a')]);
    server.connect().run("CREATE TABLE t AS SELECT 7 AS v");
    stop(&mut server);
    let change = |path: PathBuf, change: &dyn Fn(&mut [u8])| {
        let mut bytes = fs::read(&path).unwrap();
        change(&mut bytes);
        fs::write(path, bytes).unwrap();
    };
    let pages = cohort_disk::Folder::at(&server.data().join("pages"));
    let table = pages.numbers().unwrap().into_iter().rfind(|number| number % 4 == 0).unwrap();
    change(pages.path().join(table.to_string()), &|bytes| {
        bytes[8100] ^= 1;
        let checksum = cohort_disk::checksum(table << 30, &bytes[4..PAGE]);
        bytes[..4].copy_from_slice(&checksum.to_le_bytes());
    });
    server.allow_in_log("fails authentication");
    server.start();
    assert_has(
        &format!("{:?}", server.connect().try_rows("TABLE t").unwrap_err()),
        "it fails authentication",
    );

    server.crash();
    change(server.data().join("wal/1"), &|bytes| {
        for sector in bytes.chunks_mut(512).filter(|sector| sector[496..498] != [0, 0]) {
            sector[0] ^= 1;
            let checksum = cohort_disk::checksum(0, &sector[..508]);
            sector[508..].copy_from_slice(&checksum.to_le_bytes());
        }
    });
    assert_has(&server.refused_start(), "wal/1\" is damaged");
}

#[test]
fn the_keys_of_another_format_version_are_left_alone() {
    let mut server = Server::with(&[&key('1')]);
    stop(&mut server);
    let data = &server.data();
    edit(data, "control", |bytes| bytes[8] = 99);
    let keys = fs::read(data.join("keys")).unwrap();
    assert_has(&run(data, &["rotate-key", "--set", &key('1'), &command('2')]).err, "has format version 99");
    assert_eq!(fs::read(data.join("keys")).unwrap(), keys);
    edit(data, "keys", |bytes| bytes.push(0));
    assert_has(&server.refused_start(), "has format version 99");
}
