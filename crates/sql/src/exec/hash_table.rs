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

use super::memory::{Reservation, RowStore};
use crate::session::Session;

/// Ends a chain. The limit on memory keeps row numbers far below it.
const END: u32 = u32::MAX;
const FIRST_BUCKETS: usize = 16;

/// NULL keys are equal to each other here.
pub struct HashTable<'a> {
    key_types: Vec<Type>,
    hasher: RandomState,
    /// At least twice as many as there are rows, and a power of two.
    buckets: Vec<u32>,
    links: Vec<Link>,
    rows: RowStore<'a>,
    memory: Reservation<'a>,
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

impl<'a> HashTable<'a> {
    /// Each row has `values` values after its keys.
    pub fn new(session: &'a Session, key_types: impl IntoIterator<Item = Type>, values: usize) -> Self {
        let key_types: Vec<_> = key_types.into_iter().collect();
        Self {
            rows: RowStore::new(session, key_types.len() + values),
            key_types,
            hasher: RandomState::default(),
            buckets: vec![END; FIRST_BUCKETS],
            links: Vec::new(),
            memory: Reservation::new(session),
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
        let mut hasher = self.hasher.build_hasher();
        for (&ty, key) in self.key_types.iter().zip(keys) {
            match key {
                Value::Int(number) => hasher.write_i64(*number),
                _ => hash(ty, key, &mut hasher),
            }
        }
        let hash = (hasher.finish() >> 32) as u32;
        Cursor { hash, next: self.buckets[hash as usize & (self.buckets.len() - 1)] }
    }

    /// The number of the next row with the keys that the cursor was made for.
    #[inline]
    pub fn next(&self, cursor: &mut Cursor, keys: &[Value]) -> Option<usize> {
        while cursor.next != END {
            let number = cursor.next as usize;
            let link = self.links[number];
            cursor.next = link.next;
            let mut pairs = self.key_types.iter().zip(self.rows.row(number)).zip(keys);
            if link.hash == cursor.hash && pairs.all(|((&ty, own), key)| equal(ty, own, key)) {
                return Some(number);
            }
        }
        None
    }

    #[inline]
    pub fn contains(&self, keys: &[Value]) -> bool {
        self.next(&mut self.search(keys), keys).is_some()
    }

    /// Adds a row, even if others have its keys.
    pub fn insert<'v>(
        &mut self,
        keys: &'v [Value],
        values: impl IntoIterator<Item = &'v Value>,
    ) -> Result<usize> {
        let Cursor { hash, .. } = self.search(keys);
        self.memory.grow(size_of::<Link>() + 4 * size_of::<u32>())?;
        let number = self.rows.push(keys.iter().chain(values))?;
        self.links.push(Link { hash, next: END });
        if self.links.len() * 2 > self.buckets.len() {
            self.relink(self.buckets.len() * 2);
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
        match self.next(&mut self.search(keys), keys) {
            Some(number) => Ok((number, false)),
            None => Ok((self.insert(keys, values)?, true)),
        }
    }

    /// Makes searches find rows in the order they were added.
    pub fn order_chains(&mut self) {
        self.relink(self.buckets.len());
    }

    fn relink(&mut self, buckets: usize) {
        self.buckets.clear();
        self.buckets.resize(buckets, END);
        (0..self.links.len()).rev().for_each(|number| self.link(number));
    }

    #[inline]
    fn link(&mut self, number: usize) {
        let bucket = self.links[number].hash as usize & (self.buckets.len() - 1);
        self.links[number].next = std::mem::replace(&mut self.buckets[bucket], number as u32);
    }
}
