//! A session's prepared statements or portals, by name. The unnamed one costs no hashing or allocation.

use cohort_storage::memory;
use cohort_wire::{Result, error};
use compact_str::CompactString;
use foldhash::HashMap;

use crate::engine_error::OrSql;

pub const MAX_STATEMENTS: usize = 100_000;
/// Each holds one of the backend's snapshot slots.
pub const MAX_PORTALS: usize = 10_000;

pub struct Named<T> {
    unnamed: Option<T>,
    named: HashMap<CompactString, T>,
}

impl<T> Default for Named<T> {
    fn default() -> Self {
        Self { unnamed: None, named: HashMap::default() }
    }
}

impl<T> Named<T> {
    pub fn get(&self, name: &str) -> Option<&T> {
        if name.is_empty() { self.unnamed.as_ref() } else { self.named.get(name) }
    }

    pub fn remove(&mut self, name: &str) -> Option<T> {
        if name.is_empty() { self.unnamed.take() } else { self.named.remove(name) }
    }

    pub fn insert(&mut self, name: &str, item: T) {
        if name.is_empty() {
            self.unnamed = Some(item);
        } else {
            self.named.insert(name.into(), item);
        }
    }

    /// Refuses one more of `what` if there are too many, or they take too much memory.
    pub fn check_room(&self, what: &str, most: usize) -> Result<()> {
        if self.named.len() >= most {
            return Err(error!(PROGRAM_LIMIT_EXCEEDED, "a session can have at most {most} {what}"));
        }
        memory::check_lasting(0).sql()
    }

    pub fn named(&self) -> impl Iterator<Item = &T> {
        self.named.values()
    }

    /// The named ones, in the order of their names.
    pub fn by_name(&self) -> Vec<(&str, &T)> {
        let mut all: Vec<_> = self.named.iter().map(|(name, item)| (&**name, item)).collect();
        all.sort_unstable_by_key(|(name, _)| *name);
        all
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut T> {
        if name.is_empty() { self.unnamed.as_mut() } else { self.named.get_mut(name) }
    }

    pub fn named_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.named.values_mut()
    }

    pub fn clear_named(&mut self) {
        self.named = HashMap::default();
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        self.unnamed.take_if(|item| !keep(item));
        if !self.named.is_empty() {
            self.named.retain(|_, item| keep(item));
        }
    }
}
