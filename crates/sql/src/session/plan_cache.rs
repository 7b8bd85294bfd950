//! The commands that a backend's sessions share, by their text.
//!
//! ```text
//! Parse   key: a zero byte, parameter types, text, environment
//! Query   key: text less its literals, environment    + the literals that the plan depends on
//! ```
//!
//! The cache has two generations. New entries go to the young one, and a hit in the old one moves
//! there. When the young one is full, it becomes the old one and the old one is dropped. So memory
//! is bounded, and an entry in regular use stays at no cost per hit.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use cohort_syntax::LiteralSpan;
use foldhash::HashMap;

use super::Session;
use super::command::Command;

/// A longer text is planned each time. It is bulk data, as a rule, and is never sent again.
pub const MAX_TEXT_BYTES: usize = 16 << 10;

/// A generation is full at this weight. An entry weighs its key and its text, plus a fixed amount.
const GENERATION_WEIGHT: usize = 1 << 20;
const ENTRY_WEIGHT: usize = 256;

/// The most commands under one key.
const MAX_VARIANTS: usize = 16;

#[derive(Default)]
pub struct PlanCache {
    generations: RefCell<Generations>,
    spare_lookup: Cell<Lookup>,
}

#[derive(Default)]
struct Generations {
    young: HashMap<Box<[u8]>, Vec<Variant>>,
    young_weight: usize,
    old: HashMap<Box<[u8]>, Vec<Variant>>,
}

struct Variant {
    /// The literals that a text must have, by slot and as written.
    pinned: Vec<(usize, Box<str>)>,
    command: Rc<Command>,
}

/// What a text is looked up by. Its buffers are reused.
#[derive(Default)]
pub struct Lookup {
    pub key: Vec<u8>,
    pub literals: Vec<LiteralSpan>,
}

impl Variant {
    fn serves(&self, lookup: &Lookup, sql: &str) -> bool {
        self.pinned.iter().all(|(slot, text)| sql[lookup.literals[*slot].range.clone()] == **text)
    }
}

impl PlanCache {
    /// Lends an empty [`Lookup`].
    #[inline]
    pub fn with_lookup<T>(&self, body: impl FnOnce(&mut Lookup) -> T) -> T {
        let mut lookup = self.spare_lookup.take();
        lookup.key.clear();
        lookup.literals.clear();
        let result = body(&mut lookup);
        self.spare_lookup.set(lookup);
        result
    }

    /// The command may be stale.
    pub fn get(&self, lookup: &Lookup, sql: &str) -> Option<Rc<Command>> {
        let generations = &mut *self.generations.borrow_mut();
        let find = |variants: &[Variant]| {
            variants.iter().find(|variant| variant.serves(lookup, sql)).map(|it| Rc::clone(&it.command))
        };
        if let Some(variants) = generations.young.get(&*lookup.key) {
            return find(variants);
        }
        let (key, variants) = generations.old.remove_entry(&*lookup.key)?;
        let found = find(&variants);
        generations.make_room(weight(lookup, sql) * variants.len());
        generations.young.insert(key, variants);
        found
    }

    /// Replaces whatever served this text before.
    pub fn insert(&self, lookup: &Lookup, sql: &str, command: &Rc<Command>) {
        let pinned = (lookup.literals.iter().enumerate())
            .filter(|(slot, _)| command.plan().is_none_or(|plan| plan.is_pinned(*slot)))
            .map(|(slot, literal)| (slot, sql[literal.range.clone()].into()))
            .collect();
        let generations = &mut *self.generations.borrow_mut();
        generations.make_room(weight(lookup, sql));
        let variants = generations.young.entry(lookup.key.as_slice().into()).or_default();
        variants.retain(|variant| !variant.serves(lookup, sql));
        variants.truncate(MAX_VARIANTS - 1);
        variants.insert(0, Variant { pinned, command: Rc::clone(command) });
    }
}

fn weight(lookup: &Lookup, sql: &str) -> usize {
    ENTRY_WEIGHT + lookup.key.len() + sql.len()
}

impl Generations {
    fn make_room(&mut self, weight: usize) {
        self.young_weight += weight;
        if self.young_weight > GENERATION_WEIGHT {
            self.old = std::mem::take(&mut self.young);
            self.young_weight = weight;
        }
    }
}

impl Session {
    /// Ends a key with what the text's meaning depends on.
    ///
    /// A transaction that has run DDL adds its session's PID. Its plans name tables that only it can
    /// see, and another session that so much as checked one would wait for their locks.
    pub(super) fn complete_key(&self, key: &mut Vec<u8>) {
        let owner = if self.catalog.has_own_changes() { self.txn.pid() } else { 0 };
        key.push(0);
        key.extend_from_slice(&self.environment.borrow());
        key.extend_from_slice(&owner.to_be_bytes());
    }
}
