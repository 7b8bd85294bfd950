//! Damage is reported with its file and place, by the server and by `cohort check`, and is never served.

use std::fs;
use std::path::Path;

use crate::harness::Server;
use crate::tools::{Contents, PAGE, assert_has, assert_sound, edit, file_of, run, stop};

const SECTOR: usize = 512;

type Harm = fn(&Path, &str);
/// A way to damage a file, the first block that suffers, and what is said about it.
type Damage = (Harm, usize, &'static str);

const DAMAGES: [Damage; 5] = [
    (|data, file| edit(data, file, |bytes| bytes[PAGE + 6000] ^= 16), 1, "its checksum is wrong"),
    (|data, file| edit(data, file, |bytes| bytes.copy_within(..PAGE, PAGE)), 1, "its checksum is wrong"),
    (|data, file| edit(data, file, |bytes| bytes[PAGE..][..PAGE].fill(0)), 1, "it is all zeros"),
    (|data, file| edit(data, file, |bytes| bytes.truncate(PAGE)), 1, "the file has been cut short"),
    (|data, file| fs::remove_file(data.join(file)).unwrap(), 0, "the file is missing"),
];

fn filled() -> Server {
    let mut server = Server::with(&["autovacuum=off"]);
    server.allow_in_log("invalid page");
    server.connect().run(
        "CREATE TABLE t (id int PRIMARY KEY, word text); CREATE TABLE spared AS SELECT 7 AS n;
         INSERT INTO t SELECT i, md5(i::text) FROM generate_series(1, 2000) i",
    );
    server
}

#[track_caller]
fn assert_check_finds(data: &Path, problem: &str) {
    let ran = run(data, &["check"]);
    assert_eq!(ran.status, 1, "{ran:?}");
    assert_has(&ran.out, problem);
}

#[test]
fn a_damaged_table_or_index_fails_its_readers_and_nobody_else() {
    let mut server = filled();
    stop(&mut server);
    let (data, intact) = (&server.data(), Contents::of(&server.data()));
    for (holds, query) in
        [("public.t", "SELECT max(word) FROM t"), ("t_pkey", "SELECT word FROM t WHERE id = 9")]
    {
        let file = &file_of(data, holds);
        for (damage, block, reason) in DAMAGES {
            damage(data, file);
            assert_check_finds(data, &format!("{holds}, {file}, block {block}: invalid page: {reason}"));
            server.start();
            let error = server.connect().error(query);
            assert_eq!(error.code(), "XX001");
            assert_has(error.message(), &format!("{file}\": {reason}"));
            assert_eq!(server.connect().number("SELECT n FROM spared"), 7);
            stop(&mut server);
            assert_check_finds(data, reason);
            intact.restore(data);
        }
    }
}

#[test]
fn an_index_can_be_rebuilt_and_a_table_dropped_whatever_their_damage() {
    let mut server = filled();
    stop(&mut server);
    let (data, intact) = (&server.data(), Contents::of(&server.data()));
    for (holds, remedy) in [("t_pkey", "REINDEX INDEX t_pkey"), ("public.t", "DROP TABLE t")] {
        for (damage, ..) in [DAMAGES[0], DAMAGES[4]] {
            damage(data, &file_of(data, holds));
            server.start();
            server.connect().run(remedy);
            stop(&mut server);
            assert_sound(data);
            intact.restore(data);
        }
    }
}

#[test]
fn recovery_does_not_build_on_a_damaged_page() {
    let mut server = filled();
    server.restart();
    server.connect().run("UPDATE t SET word = 'new'; INSERT INTO spared VALUES (1)");
    server.crash();
    let data = &server.data();
    fs::remove_file(data.join("pages/double-write")).unwrap();
    let (file, intact) = (&file_of(data, "public.t"), Contents::of(data));
    for (damage, block, _) in DAMAGES {
        damage(data, file);
        server.start();
        let error = server.connect().error("SELECT max(word) FROM t");
        assert_has(error.message(), &format!("block {block} of file \"{}\"", data.join(file).display()));
        assert_eq!(server.connect().number("SELECT sum(n) FROM spared"), 8);
        server.crash();
        assert_check_finds(data, &format!("{file}, block {block}: invalid page"));
        intact.restore(data);
    }
}

#[test]
fn a_damaged_catalog_or_clog_is_not_taken_for_a_new_one() {
    let mut server = filled();
    stop(&mut server);
    let (data, intact) = (&server.data(), Contents::of(&server.data()));
    let (catalog, table) = (file_of(data, "the catalog"), file_of(data, "public.t"));
    let clog_damages: [Damage; 4] = [
        (|data, file| edit(data, file, |bytes| bytes[13] ^= 1), 0, "its checksum is wrong"),
        (|data, file| edit(data, file, |bytes| bytes.fill(0)), 0, "it is all zeros"),
        (|data, file| edit(data, file, Vec::clear), 0, "the file has been cut short"),
        DAMAGES[4],
    ];
    for (file, damages) in [(catalog.as_str(), &DAMAGES[..]), ("clog/0", &clog_damages)] {
        for (damage, block, reason) in damages {
            damage(data, file);
            assert_check_finds(data, reason);
            let place = format!("block {block} of file \"{}\": {reason}", data.join(file).display());
            assert_has(&server.refused_start(), &place);
            assert!(data.join(&table).exists());
            intact.restore(data);
        }
    }
}

#[test]
fn damage_in_the_wal_is_not_taken_for_its_end() {
    let mut server = filled();
    for _ in 0..25 {
        server.connect().run("INSERT INTO t SELECT max(id) + 1, repeat('w', 100000) FROM t");
    }
    server.crash();
    let (data, intact) = (&server.data(), Contents::of(&server.data()));
    let damages: [(Harm, _); 5] = [
        (
            |data, file| edit(data, file, |bytes| bytes[40 * SECTOR + 99] ^= 1),
            "is damaged in the sector at offset 20480",
        ),
        (
            |data, file| edit(data, file, |bytes| bytes[40 * SECTOR..][..8 * SECTOR].fill(0)),
            "is damaged in the sector at offset 20480",
        ),
        (|data, file| edit(data, file, |bytes| bytes.fill(0)), "is damaged in the sector at offset 0"),
        (|data, file| edit(data, file, |bytes| bytes.truncate(40 * SECTOR)), "has 20480 bytes"),
        (DAMAGES[4].0, "is missing"),
    ];
    for file in ["wal/1", "wal/2", "wal/3"] {
        // The crash may come before `wal/durable` says that the log reached the newest file.
        for (damage, reason) in damages.into_iter().filter(|(_, it)| file != "wal/3" || !it.ends_with(" 0")) {
            damage(data, file);
            let (evidence, problem) = (Contents::of(data), format!("{file}\" {reason}"));
            assert_has(&server.refused_start(), &problem);
            assert_check_finds(data, &problem);
            assert_has(&run(data, &["inspect", "wal", "--summary"]).err, &problem);
            assert!(evidence == Contents::of(data), "the evidence was changed");
            intact.restore(data);
        }
    }
    server.start();
    assert_eq!(server.connect().number("SELECT count(*) FROM t"), 2025);

    stop(&mut server);
    fs::remove_file(data.join("wal/3")).unwrap();
    assert_has(&server.refused_start(), "wal/3\" is missing");
    assert_check_finds(data, "wal/3\" is missing");
}

#[test]
fn a_control_file_that_is_damaged_or_of_another_version_is_refused() {
    let mut server = filled();
    stop(&mut server);
    let data = &server.data();
    edit(data, "control", |bytes| bytes[30] ^= 1);
    assert_has(&server.refused_start(), "has a damaged control file");
    assert_check_finds(data, "has a damaged control file");
    edit(data, "control", |bytes| bytes[8] = 99);
    assert_has(&server.refused_start(), "has format version 99");
    assert_check_finds(data, "has format version 99");
    fs::remove_file(data.join("control")).unwrap();
    assert_has(&server.refused_start(), "has no control file");
}
