//! The hash table behind joins, grouping, DISTINCT and IN.
//!
//! Rows are numbered in the order they were added, and start with their keys. Those of one bucket are
//! chained by number:
//!
//! ```text
//! buckets   [ 2 | - | 1 | - ]
//! links     0: (hash, -)   1: (hash, -)   2: (hash, 0)
//! rows      key key value | key key value | key key value
//! ```

use std::hash::{BuildHasher, Hasher};

use cohort_types::{Type, Value, equal, hash};
use cohort_wire::Result;
use foldhash::fast::RandomState;

use super::memory::{self, RowStore, Tally};
use crate::session::Session;

/// Ends a chain. The budget keeps row numbers far below it.
const END: u32 = u32::MAX;
const FIRST_BUCKETS: usize = 16;
/// A hash table gets more memory than a sort, since it loses more by spilling.
const WORK_MEMS: usize = 2;

/// NULL keys are equal to each other here.
pub struct HashTable {
    key_types: Vec<Type>,
    hasher: RandomState,
    /// At least twice as many as there are rows, and a power of two.
    buckets: Vec<u32>,
    links: Vec<Link>,
    rows: RowStore,
    memory: Tally,
    budget: usize,
}

#[derive(Clone, Copy)]
struct Link {
    hash: u32,
    next: u32,
}

/// A search for the rows with some key.
pub struct Cursor {
    hash: u32,
    next: u32,
}

impl HashTable {
    /// Each row has `values` values after its keys.
    pub fn new(session: &Session, key_types: impl IntoIterator<Item = Type>, values: usize) -> Self {
        let key_types: Vec<_> = key_types.into_iter().collect();
        Self {
            rows: RowStore::new(key_types.len() + values),
            key_types,
            hasher: RandomState::default(),
            buckets: vec![END; FIRST_BUCKETS],
            links: Vec::new(),
            memory: Tally::default(),
            budget: memory::budget(session.settings.work_mem() * WORK_MEMS),
        }
    }

    pub fn len(&self) -> usize {
        self.links.len()
    }

    /// A row's keys and values.
    #[inline]
    pub fn row(&self, number: usize) -> (&[Value], &[Value]) {
        self.rows.row(number).split_at(self.key_types.len())
    }

    #[inline]
    pub fn search(&self, keys: &[Value]) -> Cursor {
        let hash = hash_keys(&self.hasher, &self.key_types, keys);
        Cursor { hash, next: self.buckets[hash as usize & (self.buckets.len() - 1)] }
    }

    /// The number of the next row with the keys that the cursor was made for.
    #[inline(always)]
    #[expect(clippy::inline_always, reason = "it is the inner loop of joins and grouping")]
    pub fn next(&self, cursor: &mut Cursor, keys: &[Value]) -> Option<usize> {
        while cursor.next != END {
            let number = cursor.next as usize;
            let link = self.links[number];
            cursor.next = link.next;
            if link.hash == cursor.hash && self.has_keys(number, keys) {
                return Some(number);
            }
        }
        None
    }

    #[inline]
    fn has_keys(&self, number: usize, keys: &[Value]) -> bool {
        match (self.rows.row(number), keys) {
            ([Value::Int(own), ..], [Value::Int(key)]) => own == key,
            (row, _) => self.starts_with(row, keys),
        }
    }

    #[inline(never)]
    fn starts_with(&self, row: &[Value], keys: &[Value]) -> bool {
        self.key_types.iter().zip(row).zip(keys).all(|((&ty, own), key)| equal(ty, own, key))
    }

    #[inline]
    pub fn find(&self, keys: &[Value]) -> Option<usize> {
        self.next(&mut self.search(keys), keys)
    }

    #[inline]
    pub fn contains(&self, keys: &[Value]) -> bool {
        self.find(keys).is_some()
    }

    /// Whether it should take no more rows, given the bytes that its user holds for them.
    #[inline]
    pub fn is_full(&self, other_bytes: usize) -> bool {
        self.memory.bytes() + self.rows.bytes() + other_bytes > self.budget
    }

    /// Adds a row that searches will only find after [`Self::link_all`].
    #[inline]
    pub fn append<'v>(
        &mut self,
        keys: &'v [Value],
        values: impl IntoIterator<Item = &'v Value>,
    ) -> Result<usize> {
        self.memory.grow(size_of::<Link>() + 4 * size_of::<u32>())?;
        self.links.push(Link { hash: hash_keys(&self.hasher, &self.key_types, keys), next: END });
        self.rows.push(keys.iter().chain(values))
    }

    /// Adds a row, even if others have its keys.
    pub fn insert<'v>(
        &mut self,
        keys: &'v [Value],
        values: impl IntoIterator<Item = &'v Value>,
    ) -> Result<usize> {
        let number = self.append(keys, values)?;
        if self.links.len() * 2 > self.buckets.len() {
            self.link_all();
        } else {
            self.link(number);
        }
        Ok(number)
    }

    /// The number of the row with these keys, and whether it had to be added.
    #[inline]
    pub fn find_or_insert<'v>(
        &mut self,
        keys: &'v [Value],
        values: impl IntoIterator<Item = &'v Value>,
    ) -> Result<(usize, bool)> {
        match self.find(keys) {
            Some(number) => Ok((number, false)),
            None => Ok((self.insert(keys, values)?, true)),
        }
    }

    /// Makes searches find the rows so far in the order they were added.
    pub fn link_all(&mut self) {
        self.buckets.clear();
        self.buckets.resize((self.links.len() * 2).next_power_of_two().max(FIRST_BUCKETS), END);
        for number in (0..self.links.len()).rev() {
            memory::share_cpu_at(number);
            self.link(number);
        }
    }

    #[inline]
    fn link(&mut self, number: usize) {
        let bucket = self.links[number].hash as usize & (self.buckets.len() - 1);
        self.links[number].next = std::mem::replace(&mut self.buckets[bucket], number as u32);
    }
}

#[inline]
pub fn hash_keys(seed: &RandomState, types: &[Type], keys: &[Value]) -> u32 {
    if let [Value::Int(number)] = keys {
        return (seed.hash_one(number) >> 32) as u32;
    }
    hash_other_keys(seed, types, keys)
}

fn hash_other_keys(seed: &RandomState, types: &[Type], keys: &[Value]) -> u32 {
    let mut hasher = seed.build_hasher();
    for (&ty, key) in types.iter().zip(keys) {
        match key {
            Value::Int(number) => hasher.write_i64(*number),
            _ => hash(ty, key, &mut hasher),
        }
    }
    (hasher.finish() >> 32) as u32
}
