//! Random work on a table and its unique index, beside a plain map. It mixes savepoints, aborts, old
//! snapshots, oversized values, vacuum, checkpoints and crashes, in a pool smaller than the data.

use std::collections::BTreeMap;
use std::ops::{Bound, ControlFlow};
use std::task::Waker;
use std::time::Duration;

use cohort_storage::{
    Btree, Changes, Config, Engine, FileId, Heap, Intent, Isolation, KeyRange, LockTag, Outcome, RowBuf,
    Signal, Snapshot, Tid, Txn,
};
use fastrand::Rng;

type Model = BTreeMap<u32, Vec<u8>>;

const INLINE_LIMIT: usize = 2000;

#[derive(Clone, Copy)]
struct Table {
    heap: Heap,
    index: Btree,
    /// Long keys make a tall tree.
    key_padding: usize,
}

impl Table {
    fn key(self, id: u32) -> Vec<u8> {
        [&vec![b'k'; self.key_padding][..], &id.to_be_bytes()].concat()
    }

    fn encode(self, txn: &Txn, id: u32, value: &[u8]) -> Vec<u8> {
        if value.len() <= INLINE_LIMIT {
            return [&id.to_be_bytes()[..], &[0], value].concat();
        }
        [&id.to_be_bytes()[..], &[1], &self.heap.store_value(txn, value).unwrap()].concat()
    }

    fn decode(self, txn: &Txn, row: &[u8]) -> (u32, Vec<u8>) {
        let mut value = row[5..].to_vec();
        if row[4] == 1 {
            value.clear();
            self.heap.load_value(txn, row[5..].try_into().unwrap(), &mut value).unwrap();
        }
        (u32::from_be_bytes(row[..4].try_into().unwrap()), value)
    }

    fn range(
        self,
        txn: &Txn,
        snapshot: &Snapshot,
        low: u32,
        high: u32,
        backward: bool,
    ) -> Vec<(Tid, Vec<u8>)> {
        let (low, high, mut rows) = (self.key(low), self.key(high), Vec::new());
        let range = KeyRange {
            low: Bound::Included(&low),
            high: Bound::Included(&high),
            backward,
            unique: low == high,
        };
        let keep = |row: cohort_storage::Row<'_>| {
            rows.push((row.tid, row.data.to_vec()));
            ControlFlow::<()>::Continue(())
        };
        assert!(self.index.scan(txn, snapshot, self.heap, range, keep).unwrap().is_continue());
        rows
    }

    /// Sets or deletes the row `id`.
    fn put(self, txn: &Txn, id: u32, value: Option<&[u8]>, changes: Changes) {
        let snapshot = txn.snapshot(Intent::Write).unwrap();
        let old = self.range(txn, &snapshot, id, id, false).pop();
        let row = value.map(|value| self.encode(txn, id, value));
        let newer = &mut RowBuf::default();
        let needs_entry = match (&old, row) {
            (None, None) => None,
            (None, Some(row)) => Some(self.heap.insert(txn, &row).unwrap()),
            (Some((tid, _)), None) => {
                assert_eq!(self.heap.delete(txn, &snapshot, *tid, newer).unwrap(), Outcome::Done(()));
                None
            }
            (Some((tid, _)), Some(row)) => {
                match self.heap.update(txn, &snapshot, *tid, &row, changes, newer).unwrap() {
                    Outcome::Done(updated) => updated.needs_index_entries.then_some(updated.tid),
                    other => panic!("{other:?}"),
                }
            }
        };
        if let Some(tid) = needs_entry {
            assert_eq!(self.index.insert_unique(txn, self.heap, &self.key(id), tid).unwrap(), None);
        }
        if let Some((_, old)) = old.filter(|(_, old)| old[4] == 1) {
            self.heap.delete_value(txn, old[5..].try_into().unwrap()).unwrap();
        }
    }

    fn verify(self, txn: &Txn, model: &Model) {
        let snapshot = txn.snapshot(Intent::Read).unwrap();
        let expected: Vec<_> = model.clone().into_iter().collect();
        let mut scanned = Vec::new();
        let keep = |row: cohort_storage::Row<'_>| {
            scanned.push(self.decode(txn, row.data));
            ControlFlow::<()>::Continue(())
        };
        assert!(self.heap.scan(txn, &snapshot, keep).unwrap().is_continue());
        scanned.sort();
        assert!(scanned == expected, "the heap differs");
        for backward in [false, true] {
            let mut rows: Vec<_> = self
                .range(txn, &snapshot, 0, u32::MAX, backward)
                .iter()
                .map(|(_, row)| self.decode(txn, row))
                .collect();
            if backward {
                rows.reverse();
            }
            assert!(rows == expected, "the index differs");
        }
    }

    fn vacuum(self, txn: &Txn) {
        self.heap.vacuum(txn, &[self.index], false, LockTag::Relation(1)).unwrap();
        commit(txn);
    }
}

fn commit(txn: &Txn) {
    txn.commit(true).unwrap();
    assert!(txn.poll_reply(Waker::noop()).is_ready());
}

fn config(directory: &tempfile::TempDir) -> Config {
    Config {
        data: cohort_storage::Folder::at(directory.path()),
        backends: 0,
        max_connections: 4,
        max_prepared_transactions: 0,
        shared_buffers: 64 * 8192,
        transaction_buffers: 4 * 8192,
        wal_buffers: 1 << 16,
        wal_segment_size: 1 << 18,
        max_wal_size: 1 << 22,
        checkpoint_timeout: Duration::from_mins(1),
        wal_writer_delay: Duration::from_secs(1),
        logs_checkpoints: false,
        activity_query_size: 1024,
        first_xid: 0,
        switches: cohort_storage::switches::Switches::default(),
    }
}

fn create(txn: &Txn, key_padding: usize) -> Table {
    let table = Table {
        heap: Heap(txn.create_file(true).unwrap()),
        index: Btree(txn.create_file(true).unwrap()),
        key_padding,
    };
    commit(txn);
    table
}

/// Runs one transaction, and returns what the table holds in it at its end.
fn work(table: Table, txn: &Txn, rng: &mut Rng, mut model: Model) -> Model {
    let mut savepoints = Vec::new();
    let (first, spread, deletes) = (rng.u32(..600), [1, 10, 600][rng.usize(..3)], rng.u8(..100));
    for _ in 0..rng.usize(1..200) {
        match rng.u8(..100) {
            0..3 => savepoints.push((txn.savepoint(), model.clone())),
            3..5 if !savepoints.is_empty() => {
                savepoints.truncate(rng.usize(1..=savepoints.len()));
                let (depth, saved) = savepoints.last().unwrap();
                txn.rollback_to(*depth).unwrap();
                model.clone_from(saved);
            }
            5 if !savepoints.is_empty() => txn.release(savepoints.pop().unwrap().0),
            _ => {
                let id = first + rng.u32(..spread);
                let longest = [20, 20, 20, 300, 300, 20_000][rng.usize(..6)];
                let value = (rng.u8(..100) >= deletes).then(|| vec![rng.u8(..); rng.usize(..longest)]);
                table.put(
                    txn,
                    id,
                    value.as_deref(),
                    if rng.u8(..8) == 0 { Changes::Indexed } else { Changes::Plain },
                );
                match value {
                    Some(value) => model.insert(id, value),
                    None => model.remove(&id),
                };
            }
        }
    }
    model
}

#[test]
fn a_table_and_its_index_agree_with_a_map() {
    for (seed, key_padding) in [(1, 0), (2, 700), (3, 2600)] {
        let (directory, mut rng) = (tempfile::tempdir_in("/dev/shm").unwrap(), Rng::with_seed(seed));
        let table = create(&Engine::open(&config(&directory)).unwrap().connect().unwrap(), key_padding);
        let mut model = Model::new();
        for _life in 0..5 {
            let engine = Engine::open(&config(&directory)).unwrap();
            let (txn, holder) = (engine.connect().unwrap(), engine.connect().unwrap());
            let mut held = Model::new();
            for round in 0..40 {
                if round % 15 == 0 {
                    commit(&holder);
                    holder.set_isolation(Isolation::RepeatableRead);
                    held.clone_from(&model);
                    table.verify(&holder, &held);
                }
                let changed = work(table, &txn, &mut rng, model.clone());
                if rng.u8(..6) == 0 {
                    table.verify(&txn, &changed);
                    table.verify(&holder, &held);
                }
                if rng.u8(..5) == 0 {
                    txn.abort();
                } else {
                    commit(&txn);
                    model = changed;
                }
                match rng.u8(..20) {
                    0 => txn.checkpoint().unwrap(),
                    1..4 => table.vacuum(&txn),
                    _ => {}
                }
            }
            table.verify(&holder, &held);
            // The crash cuts a transaction short, and loses all that is only in memory.
            work(table, &txn, &mut rng, model.clone());
            std::mem::forget(txn);
        }
    }
}

#[test]
fn a_hot_row_stays_on_a_few_pages_beside_an_old_snapshot() {
    let directory = tempfile::tempdir_in("/dev/shm").unwrap();
    let engine = Engine::open(&config(&directory)).unwrap();
    let (txn, holder) = (engine.connect().unwrap(), engine.connect().unwrap());
    let table = create(&txn, 0);
    let set = |value: u32| table.put(&txn, 1, Some(&value.to_le_bytes()), Changes::Plain);
    set(0);
    commit(&txn);
    holder.set_isolation(Isolation::RepeatableRead);
    let first = Model::from([(1, vec![0; 4])]);
    table.verify(&holder, &first);
    for value in 1..5000 {
        set(value);
        // One transaction per update at first, and then one for them all.
        if value < 2500 {
            commit(&txn);
        }
    }
    table.verify(&holder, &first);
    table.verify(&txn, &Model::from([(1, 4999u32.to_le_bytes().into())]));
    assert_eq!(table.heap.stats(engine).pages, 1);
}

#[test]
fn a_queue_reuses_its_pages_and_an_emptied_table_gives_them_back() {
    let directory = tempfile::tempdir_in("/dev/shm").unwrap();
    let engine = Engine::open(&config(&directory)).unwrap();
    let txn = engine.connect().unwrap();
    let table = create(&txn, 100);
    let sizes: Vec<_> = (0..6)
        .map(|round| {
            for value in [Some(&[7; 100][..]), None] {
                (round * 3000..(round + 1) * 3000).for_each(|id| table.put(&txn, id, value, Changes::Plain));
                commit(&txn);
            }
            table.vacuum(&txn);
            (table.heap.stats(engine).pages, table.index.pages(engine))
        })
        .collect();
    assert!(sizes.iter().all(|&(heap, index)| heap == 0 && index <= sizes[0].1 + 2), "{sizes:?}");
}

#[test]
fn vacuum_never_cuts_the_catalog_whose_users_take_no_lock() {
    let directory = tempfile::tempdir_in("/dev/shm").unwrap();
    let engine = Engine::open(&config(&directory)).unwrap();
    let txn = engine.connect().unwrap();
    let catalog = Table { heap: Heap(FileId::CATALOG), index: Btree(FileId::CATALOG_INDEX), key_padding: 0 };
    (0..100).for_each(|id| catalog.put(&txn, id, Some(&[7; 1000]), Changes::Plain));
    txn.abort();
    let pages = catalog.heap.stats(engine).pages;
    catalog.vacuum(&txn);
    assert!(pages > 10 && catalog.heap.stats(engine).pages == pages);
}

#[test]
fn a_bulk_build_finds_every_row() {
    let directory = tempfile::tempdir_in("/dev/shm").unwrap();
    let engine = Engine::open(&config(&directory)).unwrap();
    let txn = engine.connect().unwrap();
    for (rows, key_padding) in [(0, 0), (1, 0), (5000, 0), (700, 2600)] {
        let table = create(&txn, key_padding);
        let model: Model = (0..rows).map(|id| (id * 2, vec![1])).collect();
        let mut builder = table.index.builder(&txn);
        for (&id, value) in &model {
            builder
                .push(&table.key(id), table.heap.insert(&txn, &table.encode(&txn, id, value)).unwrap())
                .unwrap();
        }
        builder.finish().unwrap();
        table.verify(&txn, &model);
        let snapshot = txn.snapshot(Intent::Read).unwrap();
        assert!(
            (0..rows * 2)
                .all(|id| table.range(&txn, &snapshot, id, id, false).len() == usize::from(id % 2 == 0))
        );
    }
}

#[test]
fn a_table_whose_vacuum_was_cut_short_still_wants_one() {
    let directory = tempfile::tempdir_in("/dev/shm").unwrap();
    let engine = Engine::open(&config(&directory)).unwrap();
    let txn = engine.connect().unwrap();
    let table = Table { heap: Heap(FileId::CATALOG), index: Btree(FileId::CATALOG_INDEX), key_padding: 0 };
    table.put(&txn, 0, Some(&[7]), Changes::Plain);
    commit(&txn);
    table.vacuum(&txn);
    assert!(!table.heap.wants_vacuum(engine));

    (1..2000).for_each(|id| table.put(&txn, id, Some(&[7; 1000]), Changes::Plain));
    txn.abort();
    engine.signal(txn.pid(), None, Signal::Cancel);
    assert!(table.heap.vacuum(&txn, &[table.index], true, LockTag::Relation(1)).is_err());
    txn.abort();
    txn.clear_cancel();
    assert!(table.heap.wants_vacuum(engine));
    table.vacuum(&txn);
    assert!(!table.heap.wants_vacuum(engine));
}

#[test]
fn a_rollback_logs_nothing_for_a_page_with_nothing_to_undo() {
    let directory = tempfile::tempdir_in("/dev/shm").unwrap();
    let engine = Engine::open(&config(&directory)).unwrap();
    let (txn, heap) = (engine.connect().unwrap(), Heap(FileId::CATALOG));
    let savepoint = txn.savepoint();
    let _command = txn.snapshot(Intent::Write).unwrap();
    heap.retract(&txn, heap.insert(&txn, &[7]).unwrap()).unwrap();
    let end = engine.insert_lsn();
    txn.rollback_to(savepoint).unwrap();
    assert_eq!(engine.insert_lsn(), end);
}
