//! Checks that an index holds exactly its table's rows.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::Session;

const LOOKUPS_PER_QUERY: usize = 200;

/// Compares a full scan of `table` with a lookup of each value of the indexed column `key`, and
/// with a scan of the key's whole range. Both `key` and the unique column `id` must be integers.
#[track_caller]
pub fn assert_index_agrees(session: &mut Session, table: &str, key: &str) {
    let select = format!("SELECT {key}, id FROM {table}");
    let mut ids_by_key = BTreeMap::<i64, Vec<i64>>::new();
    for (key, id) in sorted_pairs(session, &select) {
        ids_by_key.entry(key).or_default().push(id);
    }
    let pairs_of = |keys: &[i64]| -> Vec<_> {
        keys.iter().flat_map(|key| ids_by_key[key].iter().map(|&id| (*key, id))).collect()
    };
    let keys: Vec<_> = ids_by_key.keys().copied().collect();
    assert!(!keys.is_empty(), "{table} is empty");

    for batch in keys.chunks(LOOKUPS_PER_QUERY) {
        let mut lookups = String::new();
        for value in batch {
            write!(lookups, "{select} WHERE {key} = {value};").unwrap();
        }
        assert_eq!(sorted_pairs(session, &lookups), pairs_of(batch), "lookups by {table}.{key}");
    }
    let range = format!("{select} WHERE {key} > {} ORDER BY {key}", i32::MIN);
    assert!(sorted_pairs(session, &range) == pairs_of(&keys), "a range scan of {table}.{key} differs");
}

fn sorted_pairs(session: &mut Session, sql: &str) -> Vec<(i64, i64)> {
    let mut pairs: Vec<_> = session.numbers(sql).chunks(2).map(|pair| (pair[0], pair[1])).collect();
    pairs.sort_unstable();
    pairs
}
