//! Sessions take random locks in random orders, while another cancels their statements.
//!
//! Each worker notes a lock in a shared ledger after it is granted, and strikes it out before it
//! asks to release it. An error releases locks unannounced, so a worker that finds a conflicting
//! entry has only a suspicion. It is confirmed if the other transaction reaches its COMMIT.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use fastrand::Rng;

use crate::harness::{Crowd, Failure, Session, assert_index_agrees, seed};
use crate::scripts::Target;

const WORKERS: u64 = 8;
const TRANSACTIONS: u64 = 3000;
const KEYS: u8 = 5;

const SCHEMA: &str = "
    CREATE TABLE cell (id int PRIMARY KEY, n int, padding text);
    INSERT INTO cell SELECT generate_series(0, 4), 0, '';
    CREATE TABLE tally (id int PRIMARY KEY, name text UNIQUE, n int);
    CREATE TABLE parent (id int PRIMARY KEY, n int);
    CREATE TABLE child (parent int REFERENCES parent ON DELETE CASCADE ON UPDATE CASCADE);
    CREATE TABLE late_child (parent int REFERENCES parent DEFERRABLE INITIALLY DEFERRED);
    CREATE TABLE job (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY)";

const STRENGTHS: [&str; 4] = ["KEY SHARE", "SHARE", "NO KEY UPDATE", "UPDATE"];
const SHARE: usize = 1;
const NO_KEY_UPDATE: usize = 2;
const UPDATE: usize = 3;

/// Serialization, deadlock, NOWAIT, cancel, unique and foreign key.
const EXPECTED_ERRORS: [&str; 6] = ["40001", "40P01", "55P03", "57014", "23505", "23503"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Object {
    Row(u8),
    Advisory(u8),
}

/// What committed transactions did.
#[derive(Default)]
struct Effects {
    increments: i64,
    upserts: i64,
    jobs_added: Vec<i64>,
    jobs_taken: Vec<i64>,
}

#[derive(Default)]
struct Ledger {
    started: u64,
    held: Vec<(u64, Object, usize)>,
    /// By the transaction whose lock seems to have been ignored.
    suspicions: BTreeMap<u64, String>,
    effects: Effects,
    errors: BTreeSet<String>,
}

struct Worker {
    ledger: Arc<Mutex<Ledger>>,
    rng: Rng,
    transaction: u64,
    effects: Effects,
}

impl Worker {
    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap()
    }

    fn transaction(&mut self, session: &mut Session) {
        self.transaction = {
            let mut ledger = self.ledger();
            ledger.started += 1;
            ledger.started
        };
        let result = self.statements(session);
        let effects = std::mem::take(&mut self.effects);
        let mut ledger = self.ledger();
        ledger.held.retain(|(holder, ..)| *holder != self.transaction);
        let suspicion = ledger.suspicions.remove(&self.transaction);
        drop(ledger);
        let result = result.and_then(|()| {
            assert_eq!(suspicion, None);
            session.try_rows("COMMIT")
        });
        match result {
            Ok(_) => {
                let total = &mut self.ledger().effects;
                total.increments += effects.increments;
                total.upserts += effects.upserts;
                total.jobs_added.extend(effects.jobs_added);
                total.jobs_taken.extend(effects.jobs_taken);
            }
            Err(Failure::Error(error)) if EXPECTED_ERRORS.contains(&error.code()) => {
                self.ledger().errors.insert(error.code().to_owned());
                while let Err(failure) = session.try_rows("ROLLBACK") {
                    assert!(matches!(&failure, Failure::Error(e) if e.code() == "57014"), "{failure:?}");
                }
            }
            Err(failure) => panic!("{failure:?}"),
        }
    }

    fn statements(&mut self, session: &mut Session) -> Result<(), Failure> {
        let level = ["SERIALIZABLE", "REPEATABLE READ"].get(self.rng.usize(..8)).unwrap_or(&"READ COMMITTED");
        session.try_rows(&format!("BEGIN ISOLATION LEVEL {level}"))?;
        (0..self.rng.u8(1..5)).try_for_each(|_| self.statement(session))
    }

    fn statement(&mut self, session: &mut Session) -> Result<(), Failure> {
        let (key, other) = (self.rng.u8(..KEYS), self.rng.u8(..KEYS));
        let mut run = |sql: &str| -> Result<Vec<i64>, Failure> {
            Ok(session.try_rows(sql)?.concat().iter().map(|value| value.parse().unwrap()).collect())
        };
        match self.rng.u8(..14) {
            0..3 => {
                let strength = self.rng.usize(..STRENGTHS.len());
                let policy = *["NOWAIT", "SKIP LOCKED"].get(self.rng.usize(..6)).unwrap_or(&"");
                let rows = run(&format!("SELECT id FROM cell WHERE id = {key} FOR {} {policy}", STRENGTHS[strength]))?;
                if policy != "SKIP LOCKED" || !rows.is_empty() {
                    assert_eq!(rows, [i64::from(key)]);
                    self.note(Object::Row(key), strength);
                }
            }
            3 | 4 => {
                let padding = format!("padding = repeat('x', {})", self.rng.u32(..1900));
                assert_eq!(run(&format!("UPDATE cell SET n = n + 1, {padding} WHERE id = {key} RETURNING 1"))?, [1]);
                self.note(Object::Row(key), NO_KEY_UPDATE);
                self.effects.increments += 1;
            }
            5 => {
                let (suffix, strength) = if self.rng.bool() { ("_shared", SHARE) } else { ("", UPDATE) };
                session.try_rows(&format!("SELECT pg_advisory_xact_lock{suffix}({key})"))?;
                self.note(Object::Advisory(key), strength);
            }
            6 => {
                // Every few transactions a new key comes into use, and its inserters race.
                let id = self.transaction / 16;
                let conflict = "ON CONFLICT (id) DO UPDATE SET n = tally.n + 1";
                assert_eq!(run(&format!("INSERT INTO tally VALUES ({id}, '{id}', 1) {conflict} RETURNING 1"))?, [1]);
                self.effects.upserts += 1;
            }
            7 => self.effects.jobs_added.extend(run("INSERT INTO job DEFAULT VALUES RETURNING id")?),
            8 => self.effects.jobs_taken.extend(run(
                "DELETE FROM job WHERE id = (SELECT id FROM job ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id",
            )?),
            9 => {
                let undone = format!("UPDATE cell SET n = -1 WHERE id = {key}; DELETE FROM cell WHERE id = {other}");
                run(&format!("SAVEPOINT s; {undone}; ROLLBACK TO s"))?;
            }
            _ => {
                let statements = [
                    format!("INSERT INTO parent VALUES ({key}, 0) ON CONFLICT DO NOTHING"),
                    format!("INSERT INTO child SELECT id FROM parent WHERE id = {key}"),
                    format!("INSERT INTO late_child SELECT id FROM parent WHERE id = {key}"),
                    format!("DELETE FROM late_child WHERE parent = {key}; DELETE FROM parent WHERE id = {key}"),
                    format!("UPDATE parent SET id = {other}, n = n + 1 WHERE id = {key}"),
                ];
                run(&statements[self.rng.usize(..statements.len())])?;
            }
        }
        Ok(())
    }

    fn note(&self, object: Object, strength: usize) {
        let Ledger { held, suspicions, .. } = &mut *self.ledger();
        for &(holder, other_object, other_strength) in &*held {
            if holder != self.transaction && other_object == object && strength + other_strength >= UPDATE {
                let [held, granted] = [other_strength, strength].map(|strength| STRENGTHS[strength]);
                suspicions
                    .insert(holder, format!("{object:?} was granted FOR {granted} while held FOR {held}"));
            }
        }
        held.push((self.transaction, object, strength));
    }
}

#[test]
fn invariants_hold_and_everyone_finishes() {
    let mut target = Target::from_environment();
    let mut session = target.connect();
    session.run(SCHEMA);
    let (ledger, mut crowd, mut pids) = (Arc::<Mutex<Ledger>>::default(), Crowd::default(), Vec::new());
    for number in 0..WORKERS {
        let rng = Rng::with_seed(seed() * WORKERS + number);
        let mut worker =
            Worker { ledger: Arc::clone(&ledger), rng, transaction: 0, effects: Effects::default() };
        let mut session = target.connect();
        session.run("SET deadlock_timeout = '5ms'");
        pids.push(session.pid());
        crowd.add_session(session, move |session| {
            worker.transaction(session);
            Ok(())
        });
    }
    // Half of the workers are never cancelled, so a lost wake-up leaves one of them stuck.
    let mut rng = Rng::with_seed(seed());
    crowd.add_session(target.connect(), move |session| {
        thread::sleep(Duration::from_millis(3));
        session.run(&format!("SELECT pg_cancel_backend({})", pids[rng.usize(..pids.len() / 2)]));
        for table in ["child", "late_child"] {
            let orphans = format!("SELECT parent FROM {table} WHERE parent NOT IN (SELECT id FROM parent)");
            assert_eq!(session.numbers(&orphans), [0; 0], "orphans in {table}");
        }
        Ok(())
    });
    crowd.add_session(target.connect(), |session| {
        thread::sleep(Duration::from_millis(50));
        session.try_rows("VACUUM cell, tally, parent, job").map(drop)
    });
    crowd.work_until("enough transactions", || ledger.lock().unwrap().started >= TRANSACTIONS);
    crowd.stop();

    let Ledger { mut effects, errors, .. } = std::mem::take(&mut *ledger.lock().unwrap());
    assert!(
        ["40P01", "55P03", "57014"].iter().all(|code| errors.contains(*code)),
        "only {errors:?} occurred"
    );
    assert_eq!(session.numbers("SELECT count(*), sum(n) FROM cell"), [KEYS.into(), effects.increments]);
    assert_eq!(session.number("SELECT sum(n) FROM tally"), effects.upserts);
    for table in ["cell", "tally", "parent"] {
        assert_eq!(
            session.numbers(&format!("SELECT id FROM {table} GROUP BY id HAVING count(*) > 1")),
            [0; 0]
        );
    }
    assert_index_agrees(&mut session, "tally", "id");
    effects.jobs_taken.extend(session.numbers("SELECT id FROM job FOR UPDATE NOWAIT"));
    effects.jobs_taken.sort_unstable();
    effects.jobs_added.sort_unstable();
    assert_eq!(effects.jobs_taken, effects.jobs_added);
    session.run("SELECT id FROM cell FOR UPDATE NOWAIT");
}
