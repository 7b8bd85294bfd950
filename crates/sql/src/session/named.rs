//! A session's prepared statements or portals, by name. The unnamed one costs no hashing or allocation.

use cohort_wire::{Result, error};
use foldhash::HashMap;

const MAX_NAMES: usize = 100_000;

pub struct Named<T> {
    unnamed: Option<T>,
    named: HashMap<Box<str>, T>,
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

    /// Refuses one more of `what` if there are too many.
    pub fn check_room(&self, what: &str) -> Result<()> {
        if self.named.len() >= MAX_NAMES {
            return Err(error!(PROGRAM_LIMIT_EXCEEDED, "a session can have at most {MAX_NAMES} {what}"));
        }
        Ok(())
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
