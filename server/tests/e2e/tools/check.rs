//! `cohort check` passes what the engine writes, and finds each kind of damage.

use std::path::Path;

use cohort_disk::page::Page;

use super::{Contents, PAGE, assert_has, assert_sound, edit, file_of, forge, run, stop};
use crate::harness::Server;

/// Offsets in a page, and in a row version.
const LEVEL: usize = 13;
const COUNT: usize = 14;
const HOLES: usize = 18;
const NEXT_FREE: usize = 20;
const SLOTS: usize = 28;
const XMAX: usize = 8;
const NEXT_SLOT: usize = 28;
const FLAGS: usize = 29;
const ROW: usize = 30;

fn get(page: &Page, at: usize) -> usize {
    u16::from_le_bytes([page[at], page[at + 1]]).into()
}

fn put(page: &mut Page, at: usize, value: usize) {
    page[at..at + 2].copy_from_slice(&(value as u16).to_le_bytes());
}

fn item(page: &mut Page, slot: usize) -> &mut [u8] {
    let (offset, len) = (get(page, SLOTS + 4 * slot), get(page, SLOTS + 4 * slot + 2));
    &mut page[offset..offset + len]
}

/// Removes the last slot, tidily.
fn pop(page: &mut Page) {
    let last = get(page, COUNT) - 1;
    let holes = get(page, HOLES) + item(page, last).len();
    put(page, HOLES, holes);
    put(page, COUNT, last);
}

/// Changes the end of an index entry: the child's block, or the row's place.
fn repoint(page: &mut Page, slot: usize, target: &[u8]) {
    let entry = item(page, slot);
    let start = entry.len() - target.len();
    entry[start..].copy_from_slice(target);
}

#[test]
fn whatever_the_engine_writes_is_sound_and_stays_untouched() {
    let mut server = Server::with(&["max_prepared_transactions=2"]);
    let mut session = server.connect();
    for sql in [
        "CREATE TYPE mood AS ENUM ('sad', 'glad')",
        "CREATE TABLE t (id serial PRIMARY KEY, n int UNIQUE DEFERRABLE, mood mood, body text, gone int)",
        "CREATE INDEX ON t (lower(left(body, 900)), mood DESC) WHERE id % 3 <> 0",
        "INSERT INTO t (n, mood, body) SELECT nullif(i, i / 9 * 9), 'glad', repeat(md5(i::text), i % 400)
         FROM generate_series(1, 1500) i",
        "ALTER TABLE t DROP gone, ADD added int DEFAULT 7",
        "UPDATE t SET added = id WHERE id % 2 = 0",
        "CREATE INDEX CONCURRENTLY ON t (added)",
        "DELETE FROM t WHERE id BETWEEN 200 AND 900",
        "VACUUM t",
        "BEGIN; UPDATE t SET n = -n; SAVEPOINT s; DELETE FROM t; ROLLBACK TO s; COMMIT",
        "BEGIN; UPDATE t SET body = body || 'x'; ROLLBACK",
        "CREATE UNLOGGED TABLE u (id int PRIMARY KEY); INSERT INTO u VALUES (1), (2)",
        "CREATE VIEW v AS SELECT id FROM t; CREATE TABLE child (id int REFERENCES t)",
        "CREATE DATABASE other",
        "BEGIN; UPDATE t SET n = NULL WHERE id < 50; CREATE TABLE later AS SELECT 1 AS a; PREPARE TRANSACTION 'p'",
    ] {
        session.run(sql);
    }
    assert_eq!(session.error("CREATE UNIQUE INDEX CONCURRENTLY ON u ((id * 0))").code(), "23505");

    let refused = run(&server.data(), &["check"]);
    assert_eq!(refused.status, 2);
    assert_has(&refused.err, "server is using the data folder");

    stop(&mut server);
    let before = Contents::of(&server.data());
    assert_sound(&server.data());
    assert!(before == Contents::of(&server.data()));

    server.start();
    server.connect().run("UPDATE t SET added = 0 WHERE id > 1000");
    server.crash();
    let recovered = run(&server.data(), &["check"]);
    assert_eq!((recovered.status, recovered.out.as_str()), (0, ""));
    assert_has(&recovered.err, "recovered first");
    server.start();
    server.connect().run("COMMIT PREPARED 'p'");
    assert_eq!(server.connect().number("SELECT count(*) FROM t, later WHERE added = 0"), 500);
}

#[test]
fn only_a_data_folder_is_checked() {
    let home = tempfile::tempdir().unwrap();
    assert_has(&run(home.path(), &["check"]).err, "no data folder");
    assert_eq!(run(&home.path().join("absent"), &["check"]).status, 2);
    assert_eq!(std::fs::read_dir(home.path()).unwrap().count(), 0);
}

/// A stopped server, whose folder is put back after each piece of damage.
struct Victim {
    server: Server,
    intact: Contents,
}

impl Victim {
    fn new(script: &[&str]) -> Self {
        // Some of the damage is to HOT chains.
        let mut server = Server::with(&["autovacuum=off", "hot_updates=on"]);
        let mut session = server.connect();
        script.iter().for_each(|sql| session.run(sql));
        stop(&mut server);
        assert_sound(&server.data());
        Self { intact: Contents::of(&server.data()), server }
    }

    fn file(&self, holds: &str) -> String {
        file_of(&self.server.data(), holds)
    }

    /// Gives the problems that `damage` causes.
    #[track_caller]
    fn after(&self, damage: impl FnOnce(&Path)) -> String {
        let data = &self.server.data();
        damage(data);
        let ran = run(data, &["check"]);
        assert_eq!(ran.status, 1, "{ran:?}");
        self.intact.restore(data);
        ran.out
    }

    #[track_caller]
    fn finds(&self, problem: &str, file: &str, block: u64, change: impl FnOnce(&mut Page)) {
        assert_has(&self.after(|data| forge(data, file, block, change)), problem);
    }
}

const NUMBERS: &[&str] = &[
    "CREATE TABLE t (id int PRIMARY KEY, n int)",
    "INSERT INTO t SELECT i, i FROM generate_series(1, 3000) i",
];

#[test]
fn each_bad_checksum_is_one_problem() {
    let victim = Victim::new(&[NUMBERS[0], NUMBERS[1], "VACUUM t"]);
    let files = ["public.t", "public.t_pkey", "public.t: space map"].map(|holds| victim.file(holds));
    let [table, index, map] = &files;
    let problems = victim.after(|data| {
        for (file, block) in [(table, 1), (table, 3), (index, 2), (map, 0)] {
            edit(data, file, |bytes| bytes[block * PAGE + 5000] ^= 4);
        }
    });
    assert_has(&problems, &format!("table postgres.public.t, {table}, block 1: invalid page"));
    assert_has(&problems, &format!("table postgres.public.t, {table}, block 3: invalid page"));
    assert_has(&problems, &format!("index postgres.public.t_pkey, {index}, block 2: invalid page"));
    assert_has(&problems, &format!("{map}, block 0: invalid page"));
    assert_eq!(problems.lines().count(), 4, "{problems}");
}

#[test]
fn damage_to_a_heap_is_found_under_a_valid_checksum() {
    let victim = Victim::new(&[
        NUMBERS[0],
        NUMBERS[1],
        "CREATE TABLE hot AS SELECT 1 AS n, repeat('wide', 5000) AS body",
        "UPDATE hot SET n = 2",
        "CREATE SEQUENCE s; SELECT nextval('s')",
    ]);
    let [t, hot, values, s] =
        &["public.t", "public.hot", "hot: oversized values", "public.s"].map(|holds| victim.file(holds));
    victim.finds("block 2: a heap page cannot have 9000 slots", t, 2, |page| put(page, COUNT, 9000));
    victim.finds("slots 0 and 1 overlap", t, 2, |page| page.copy_within(SLOTS..SLOTS + 4, SLOTS + 4));
    victim.finds("a B-tree node does not belong here", t, 2, |page| page[12] = 2);
    victim.finds("newer than the end of the WAL", t, 2, |page| page[10] = 1);
    victim.finds("slot 4: xmin 1099511627", t, 2, |page| item(page, 4)[5] = 1);
    victim.finds("slot 4: xmax 0 is marked as committed", t, 2, |page| item(page, 4)[FLAGS] |= 2);
    victim.finds("slot 4: stored row is corrupt", t, 2, |page| item(page, 4)[ROW] = 100);
    victim.finds("whose row lacks that key", t, 2, |page| item(page, 4)[ROW + 4] = 1);
    victim.finds("have the same key", t, 0, |page| item(page, 4)[ROW + 1] = 1);
    victim.finds("which is unused", t, 0, pop);
    victim.finds("holds no heap-only version", hot, 0, |page| item(page, 0)[NEXT_SLOT] = 9);
    victim.finds("slot 1: no HOT chain leads", hot, 0, |page| item(page, 0)[XMAX..][..8].fill(0));
    victim.finds("is not its chunk", values, 1, pop);
    victim.finds("a sequence page cannot have 0 slots", s, 0, pop);
    victim.finds("has lost its first role", "clog/0", 0, |page| page[12..100].fill(0));
    victim.finds("is both committed and aborted", "clog/0", 0, |page| page[13] = 0xFF);
    victim.finds("has a status, and the next XID is", "clog/0", 0, |page| page[8000] = 1);
}

#[test]
fn a_commit_that_the_clog_has_forgotten_is_found() {
    let victim = Victim::new(&[NUMBERS[0], NUMBERS[1], "VACUUM t"]);
    // The insertion has XID 5, whose status is in the body's second byte.
    victim.finds("xmin 5 is marked as committed, and the clog disagrees", "clog/0", 0, |page| page[13] &= 3);
}

#[test]
fn damage_to_an_index_is_found_under_a_valid_checksum() {
    let victim = Victim::new(&[NUMBERS[0], NUMBERS[1], "DELETE FROM t WHERE id > 1500", "VACUUM t"]);
    let index = &victim.file("public.t_pkey");
    let (list, root, leaf) = (0, 1, 2);
    victim.finds("block 2: slot 6: the entry is out of order", index, leaf, |page| {
        page[SLOTS + 20..][..8].rotate_left(4);
    });
    victim.finds("outside the separators", index, root, |page| item(page, 1)[0] = 0);
    victim.finds("expects a node of level 1", index, root, |page| page[LEVEL] = 2);
    victim.finds("past the end of the file", index, root, |page| repoint(page, 1, &[0, 9, 0, 0]));
    victim.finds("in use already", index, root, |page| repoint(page, 1, &[1, 0, 0, 0]));
    victim.finds("neither the root nor the free list", index, root, pop);
    victim.finds("neither the root nor the free list", index, list, |page| put(page, NEXT_FREE, 0));
    victim
        .finds("block 0: it leads to block 2, which is in use", index, list, |page| put(page, NEXT_FREE, 2));
    victim.finds("has no entry with its key", index, leaf, pop);
    victim.finds("lies past its end", index, leaf, |page| repoint(page, 3, &[9, 0, 0, 0, 0]));
}

#[test]
fn damage_to_the_catalog_is_found() {
    let victim = Victim::new(NUMBERS);
    let (catalog, table) = (&victim.file("the catalog"), victim.file("public.t"));
    let replacing = |old: &str, new: &str| {
        victim.after(|data| {
            forge(data, catalog, 1, |page| {
                let places = (0..PAGE).filter(|&at| page[at..].starts_with(old.as_bytes()));
                for at in places.collect::<Vec<_>>() {
                    page[at..][..new.len()].copy_from_slice(new.as_bytes());
                }
            });
        })
    };
    let problems = replacing("{\"Table\"", "{\"Fable\"");
    assert_has(&problems, "the row is no definition");
    assert_has(&problems, "index postgres.public.t_pkey refers to the object");
    assert_has(&replacing("\"column\":0", "\"column\":7"), "reads a column that its table lacks");
    assert_has(&replacing("\"file\":3", "\"file\":9"), "has not been handed out yet");

    let problems = victim.after(|data| {
        edit(data, catalog, |bytes| bytes[4000] ^= 1);
        edit(data, &table, |bytes| bytes[4000] ^= 1);
    });
    assert_has(&problems, &format!("the catalog, {catalog}, block 0: invalid page"));
    assert_has(&problems, &format!("{table}, block 0: invalid page"));
}

#[test]
fn no_bytes_make_the_tools_panic() {
    let victim = Victim::new(&[NUMBERS[0], "INSERT INTO t SELECT i, i FROM generate_series(1, 900) i"]);
    let files = ["public.t", "public.t_pkey", "the catalog"].map(|holds| victim.file(holds));
    let (data, mut random) = (&victim.server.data(), fastrand::Rng::with_seed(crate::harness::seed()));
    for _ in 0..30 {
        let file = &files[random.usize(..files.len())];
        let block = random.u64(..data.join(file).metadata().unwrap().len() / PAGE as u64);
        let range = [12..60, 12..PAGE, 7000..PAGE][random.usize(..3)].clone();
        forge(data, file, block, |page| {
            (0..4).for_each(|_| page[random.usize(range.clone())] = random.u8(..));
        });
        assert!(run(data, &["check"]).status < 2);
        assert_eq!(run(data, &["inspect", "page", file, &block.to_string()]).status, 0);
        victim.intact.restore(data);
    }
}
