//! Clients on several backends append to lists and read them, beside VACUUM and old snapshots.
//! The history must hold no anomaly that its isolation level forbids.
//!
//! `COHORT_SEED=number` varies the clients' choices, and `COHORT_REFERENCE=1` runs on PostgreSQL.

mod checker;
mod client;
mod examples;
mod history;

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use fastrand::Rng;

use crate::harness::{Crowd, Session, seed};
use crate::scripts::Target;
use checker::{Anomaly, check};
use client::{Counters, PATHS, Path};
use history::{History, Key, Level, Lists};

const CLIENTS: u64 = 6;
const TRANSACTIONS: usize = 1500;
const ALL_KEYS: std::ops::Range<Key> = 0..1000;

/// Between the rounds of vacuum, and of each holder of a snapshot.
const PAUSE: Duration = Duration::from_millis(20);

/// Holds a snapshot for `rounds` reads by each path, which must all agree, and then takes another.
fn hold_snapshots(crowd: &mut Crowd, mut session: Session, rounds: usize) {
    let take = |session: &mut Session| -> Lists {
        session.run("BEGIN ISOLATION LEVEL REPEATABLE READ");
        client::read(session, Path::FullScan, ALL_KEYS).unwrap()
    };
    let (mut first, mut round) = (take(&mut session), 0);
    crowd.add_session(session, move |session| {
        for path in PATHS {
            thread::sleep(PAUSE);
            for (key, list) in client::read(session, path, ALL_KEYS)? {
                assert_eq!(list, first[&key], "an old snapshot's list {key}, by {path:?}");
            }
        }
        round += 1;
        if round % rounds == 0 {
            session.run("COMMIT");
            first = take(session);
        }
        Ok(())
    });
}

fn record(level: Level) -> History {
    let mut target = Target::from_environment();
    if matches!(target, Target::Cohort { .. }) {
        target.set("backends=3");
    }
    let mut session = target.connect();
    session.run(client::TABLE);

    let mut crowd = Crowd::default();
    hold_snapshots(&mut crowd, target.connect(), usize::MAX);
    hold_snapshots(&mut crowd, target.connect(), 3);
    crowd.add_session(target.connect(), |session| {
        thread::sleep(PAUSE);
        session.try_rows("VACUUM lists").map(drop)
    });
    let (counters, transactions) = (Arc::new(Counters::default()), Arc::new(Mutex::new(Vec::new())));
    for client in 0..CLIENTS {
        let (counters, transactions) = (Arc::clone(&counters), Arc::clone(&transactions));
        let (mut session, mut rng) = (target.connect(), Rng::with_seed(seed() * CLIENTS + client));
        session.run("SET deadlock_timeout = '10ms'");
        crowd.add_session(session, move |session| {
            let transaction = client::transaction(session, level, &counters, &mut rng);
            transactions.lock().unwrap().push(transaction);
            Ok(())
        });
    }
    crowd.work_until("enough transactions", || transactions.lock().unwrap().len() >= TRANSACTIONS);
    crowd.stop();

    let [outcome, others @ ..] = PATHS.map(|path| client::read(&mut session, path, ALL_KEYS).unwrap());
    assert!(others.iter().all(|other| *other == outcome), "an index disagrees with the table");
    let transactions = std::mem::take(&mut *transactions.lock().unwrap());
    let commits = transactions.iter().filter(|transaction| transaction.committed).count();
    assert!(commits > TRANSACTIONS / 4, "only {commits} transactions committed");
    History { transactions, outcome }
}

/// The history passes at its own level, and is contended enough to fail at the next.
fn assert_exactly(level: Level, stronger: Option<Level>) {
    let history = record(level);
    if let Err(violation) = check(&history, level) {
        panic!("{:?} at {level:?}:\n{}", violation.anomaly, violation.evidence);
    }
    if let Some(stronger) = stronger {
        let found = check(&history, stronger).err().map(|violation| violation.anomaly);
        assert_eq!(found, Some(Anomaly::Cycle(stronger)));
    }
}

#[test]
fn read_committed() {
    assert_exactly(Level::ReadCommitted, Some(Level::RepeatableRead));
}

#[test]
fn repeatable_read() {
    assert_exactly(Level::RepeatableRead, Some(Level::Serializable));
}

#[test]
fn serializable() {
    assert_exactly(Level::Serializable, None);
}
