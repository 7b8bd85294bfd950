//! Runs random transactions, and records what they see.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use fastrand::Rng;

use super::history::{Key, Level, Lists, Statement, Transaction};
use crate::harness::{Failure, Session};

/// `slot` is ten times the key plus a digit that changes, so its index finds the same ranges.
/// The even keys exist from the start, and the odd ones are inserted by their first append.
pub const TABLE: &str = "
    CREATE TABLE lists (key int PRIMARY KEY, slot int, elements text, padding text);
    CREATE INDEX ON lists (slot);
    INSERT INTO lists SELECT 2 * n, 20 * n, '', '' FROM generate_series(0, 200) n";

/// Clients work on this many neighbouring keys, and move on by one key every few ticks.
const WINDOW: Key = 12;
const TICKS_PER_KEY: usize = 20;

/// A serialization failure, a deadlock, and the loss of a race to insert a key.
const CONFLICTS: [&str; 3] = ["40001", "40P01", "23505"];

#[derive(Default)]
pub struct Counters {
    clock: AtomicUsize,
    elements: AtomicU32,
}

/// The ways to reach a range of keys.
#[derive(Clone, Copy, Debug)]
pub enum Path {
    PrimaryKey,
    SlotIndex,
    FullScan,
}

pub const PATHS: [Path; 3] = [Path::PrimaryKey, Path::SlotIndex, Path::FullScan];

impl Path {
    fn random(rng: &mut Rng) -> Self {
        // Full scans conflict with every writer, so many of them would hide faults in finer locks.
        if rng.u8(..20) == 0 { Self::FullScan } else { PATHS[rng.usize(..2)] }
    }

    fn condition(self, Range { start, end }: Range<Key>) -> String {
        match self {
            Self::PrimaryKey if start + 1 == end => format!("key = {start}"),
            Self::PrimaryKey => format!("key >= {start} AND key < {end}"),
            Self::SlotIndex => format!("slot >= {} AND slot < {}", 10 * start, 10 * end),
            Self::FullScan => format!("key + 0 >= {start} AND key + 0 < {end}"),
        }
    }
}

pub fn read(session: &mut Session, path: Path, keys: Range<Key>) -> Result<Lists, Failure> {
    let sql = format!("SELECT key, elements FROM lists WHERE {}", path.condition(keys.clone()));
    let mut lists = Lists::new();
    for row in session.try_rows(&sql)? {
        let key = row[0].parse().unwrap();
        let list = row[1].split_whitespace().map(|element| element.parse().unwrap()).collect();
        assert!(keys.contains(&key) && lists.insert(key, list).is_none(), "{sql} gave a stray {row:?}");
    }
    for key in keys {
        lists.entry(key).or_default();
    }
    Ok(lists)
}

pub fn transaction(session: &mut Session, level: Level, counters: &Counters, rng: &mut Rng) -> Transaction {
    let began = counters.clock.fetch_add(1, Ordering::SeqCst);
    let first_key = (began / TICKS_PER_KEY) as Key;
    let mut client = Client { session, counters, rng, first_key, statements: Vec::new() };
    let committed = client.run(level).unwrap_or_else(|failure| {
        assert!(
            matches!(&failure, Failure::Error(error) if CONFLICTS.contains(&error.code())),
            "{failure:?}"
        );
        client.session.run("ROLLBACK");
        false
    });
    let ended = counters.clock.fetch_add(1, Ordering::SeqCst);
    Transaction { statements: client.statements, committed, began, ended }
}

struct Client<'a> {
    session: &'a mut Session,
    counters: &'a Counters,
    rng: &'a mut Rng,
    first_key: Key,
    statements: Vec<Statement>,
}

impl Client<'_> {
    /// Whether the transaction committed.
    fn run(&mut self, level: Level) -> Result<bool, Failure> {
        let access = match self.rng.u8(..20) {
            0 => "READ ONLY DEFERRABLE",
            1..4 => "READ ONLY",
            _ => "READ WRITE",
        };
        self.session.try_rows(&format!("BEGIN ISOLATION LEVEL {} {access}", level.sql()))?;
        let mut has_savepoint = false;
        for _ in 0..self.rng.u8(2..7) {
            let key = self.first_key + self.rng.u32(..WINDOW);
            match self.rng.u8(..10) {
                0..4 if access == "READ WRITE" => self.append(key)?,
                4 | 5 if has_savepoint => {
                    self.session.try_rows("ROLLBACK TO s")?;
                    self.statements.push(Statement::RollbackTo);
                }
                4 | 5 => {
                    self.session.try_rows("SAVEPOINT s")?;
                    self.statements.push(Statement::Savepoint);
                    has_savepoint = true;
                }
                choice => {
                    let keys = key..key + if choice == 9 { self.rng.u32(2..6) } else { 1 };
                    let lists = read(self.session, Path::random(self.rng), keys)?;
                    self.statements.push(Statement::Read(lists));
                }
            }
        }
        let commit = self.rng.u8(..10) > 0;
        self.session.try_rows(if commit { "COMMIT" } else { "ROLLBACK" })?;
        Ok(commit)
    }

    fn append(&mut self, key: Key) -> Result<(), Failure> {
        let element = self.counters.elements.fetch_add(1, Ordering::Relaxed);
        let slot = 10 * key + self.rng.u32(..10);
        let also = match self.rng.u8(..4) {
            0 => format!(", slot = {slot}"),
            // Wide rows fill their pages, so that updates move them.
            1 => format!(", padding = repeat('x', {})", self.rng.u32(..1800)),
            _ => String::new(),
        };
        let set = format!("SET elements = lists.elements || ' {element}'{also}");
        let insert = format!("INSERT INTO lists VALUES ({key}, {slot}, '{element}', '')");
        if self.rng.u8(..5) == 0 {
            self.session.try_rows(&format!("{insert} ON CONFLICT (key) DO UPDATE {set}"))?;
        } else {
            let condition = Path::random(self.rng).condition(key..key + 1);
            if self.session.try_rows(&format!("UPDATE lists {set} WHERE {condition} RETURNING 1"))?.is_empty()
            {
                self.statements.push(Statement::Read(Lists::from([(key, Vec::new())])));
                self.session.try_rows(&insert)?;
            }
        }
        self.statements.push(Statement::Append(key, element));
        Ok(())
    }
}
