//! Compares a recovered database with the model.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use crate::chance::{self, one_in};
use crate::connection::{Connection, pause};
use crate::model::{ACCOUNTS, Model, Row, SHARED_TABLE, Table, WRITERS};
use crate::workload::{self, INTACT, RETRY_PAUSE, Writer, number};

/// Learns what became of the transactions that were in doubt. If `is_thorough`, it then reads every
/// row. That is left out at times, since it also prunes and loads what the work would have met cold.
pub fn after_recovery(connection: &Connection, model: &RefCell<Model>, is_thorough: bool) {
    while connection.read("SELECT 1 FROM pg_class WHERE relname = 'progress'").is_empty() {
        assert!(!model.borrow().has_schema, "the tables are lost");
        if connection.write(&workload::schema()).is_err() {
            pause(RETRY_PAUSE);
        }
    }
    model.borrow_mut().has_schema = true;
    if model.borrow().is_backup {
        for row in connection.read("SELECT gid FROM pg_prepared_xacts") {
            connection.read(&format!("ROLLBACK PREPARED '{}'", row[0]));
        }
    }
    settle_doubts(connection, model);
    if model.borrow().loses_notes {
        assert!(connection.read("SELECT 1 FROM notes").is_empty(), "an unlogged table outlived a crash");
    }
    if is_thorough {
        for owner in 0..WRITERS {
            let has_ddl = model.borrow().writers[owner].prepared.as_ref().map(|prepared| prepared.has_ddl);
            if has_ddl.is_some_and(|has_ddl| has_ddl || one_in(4)) {
                Writer { connection, model, owner }.finish_prepared();
            }
        }
        compare_balances(connection, model);
        compare_tables(connection, model);
        connection.read("SELECT count(*) FROM notes");
        chance::count("recoveries: compared row by row");
    }
}

fn settle_doubts(connection: &Connection, model: &RefCell<Model>) {
    let progress = connection.read("SELECT stamp FROM progress ORDER BY owner");
    let pending = connection.read("SELECT gid FROM pg_prepared_xacts");
    let mut pending: BTreeSet<u64> = pending.iter().map(|row| number(&row[0])).collect();
    assert_eq!(progress.len(), WRITERS, "rows in progress");
    let is_backup = model.borrow().is_backup;
    for (writer, row) in model.borrow_mut().writers.iter_mut().zip(progress) {
        let reached = number(&row[0]);
        if writer.states.len() > 1 && !is_backup {
            let fate = if reached == writer.latest().stamp { "kept" } else { "dropped" };
            chance::count(&format!("recoveries: commits in doubt {fate}"));
        }
        writer.recover_to(reached);
        let Some(mut prepared) = writer.prepared.take() else { continue };
        let stamp = prepared.state.stamp;
        if pending.remove(&stamp) {
            assert_ne!(stamp, reached, "a transaction is both prepared and committed");
            prepared.must_survive = true;
            writer.prepared = Some(prepared);
            chance::count("recoveries: prepared transactions restored");
        } else {
            assert!(!prepared.must_survive || stamp == reached, "prepared transaction {stamp} is lost");
        }
    }
    assert!(pending.is_empty(), "transactions {pending:?} had ended, and are prepared again");
}

fn compare_balances(connection: &Connection, model: &RefCell<Model>) {
    let rows = connection.read("SELECT balance FROM accounts ORDER BY id");
    let found: Vec<i64> = rows.iter().map(|row| number(&row[0])).collect();
    let balance = |id| model.borrow().writers.iter().map(|writer| writer.latest().balances[id]).sum();
    assert_eq!(found, (0..ACCOUNTS).map(balance).collect::<Vec<i64>>(), "the balances differ from the model");
}

fn compare_tables(connection: &Connection, model: &RefCell<Model>) {
    let mut tables = BTreeMap::<String, Vec<(usize, Table)>>::new();
    for (owner, writer) in model.borrow().writers.iter().enumerate() {
        for (name, table) in &writer.latest().tables {
            tables.entry(name.clone()).or_default().push((owner, table.clone()));
        }
    }
    let mut relations = BTreeSet::new();
    for (name, shares) in &tables {
        relations.extend([name.clone(), format!("{name}_pkey")]);
        relations.extend(shares[0].1.is_indexed.then(|| format!("{name}_tag")));
    }
    let sql =
        format!("SELECT relname FROM pg_class WHERE relname LIKE 'own%' OR relname LIKE '{SHARED_TABLE}%'");
    let found: BTreeSet<_> = connection.read(&sql).into_iter().flatten().collect();
    assert_eq!(found, relations, "the tables and indexes differ from the model");

    for (name, shares) in &tables {
        let share = |(owner, table): &(usize, Table)| {
            table.rows.iter().map(|(&id, &row)| (*owner, id, row)).collect::<Vec<_>>()
        };
        let expected: Vec<_> = shares.iter().flat_map(share).collect();
        let rows = connection.read(&format!("SELECT owner, id, stamp, repeats FROM {name} WHERE {INTACT}"));
        let parse = |row: &Vec<String>| {
            (number(&row[0]), number(&row[1]), Row { stamp: number(&row[2]), repeats: number(&row[3]) })
        };
        let mut found: Vec<_> = rows.iter().map(parse).collect();
        found.sort_by_key(|&(owner, id, _)| (owner, id));
        assert!(
            found == expected,
            "{name} has {} rows for {}: it lacks {:?}, and adds {:?}",
            found.len(),
            expected.len(),
            expected.iter().filter(|row| !found.contains(row)).collect::<Vec<_>>(),
            found.iter().filter(|row| !expected.contains(row)).collect::<Vec<_>>(),
        );
    }
}
