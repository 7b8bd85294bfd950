//! How operations that hash their input get by with `work_mem`.
//!
//! Rows that find no room in the hash table are dealt out to tapes by the hash of their keys. Equal keys
//! land on the same tape, so each tape is then a smaller input for the same operation:
//!
//! ```text
//! input --> table (full) --> output
//!             `--> tape 0 .. tape 63 --> each in turn: a new table, and new tapes if it fills up too
//! ```

use cohort_types::{Type, Value};
use cohort_wire::Result;
use foldhash::fast::RandomState;

use super::spill::hash_table::{HashTable, hash_keys};
use super::spill::packing::Packer;
use super::spill::tapes::Tapes;
use super::{Executor, Flow};
use crate::plan::{Expr, Node, Slot};
use crate::session::Session;

pub const PARTITIONS: usize = 64;

/// What an operation needs of each input row.
pub struct Keyed<'p> {
    pub keys: Vec<&'p Expr>,
    pub slots: &'p [Slot],
}

pub enum Input<'i, 'a> {
    Node(&'i Node),
    Partition(&'i mut Partitions<'a>, usize),
}

pub struct Partitions<'a> {
    tapes: Tapes<'a>,
    key_types: Vec<Type>,
    hasher: RandomState,
    packer: Packer,
}

impl<'p> Keyed<'p> {
    pub fn new(keys: impl IntoIterator<Item = &'p Expr>, slots: &'p [Slot]) -> Self {
        Self { keys: keys.into_iter().collect(), slots }
    }

    /// Its rows have `values` values after the keys.
    pub fn table(&self, session: &Session, values: usize) -> HashTable {
        HashTable::new(session, self.keys.iter().map(|key| key.ty), values)
    }

    pub fn partitions<'a>(&self, session: &'a Session) -> Partitions<'a> {
        let mut tapes = Tapes::new(session);
        (0..PARTITIONS).for_each(|_| _ = tapes.add());
        let key_types = self.keys.iter().map(|key| key.ty).collect();
        Partitions { tapes, key_types, hasher: RandomState::default(), packer: Packer::default() }
    }

    #[inline]
    pub fn values<'v>(&'v self, frame: &'v [Value]) -> impl Iterator<Item = &'v Value> {
        self.slots.iter().map(|&slot| &frame[slot])
    }
}

impl Partitions<'_> {
    /// Makes it deal out keys as `other` does.
    pub fn aligned_with(self, other: &Self) -> Self {
        Self { hasher: other.hasher.clone(), ..self }
    }

    #[inline]
    pub fn push<'v>(&mut self, keys: &'v [Value], values: impl IntoIterator<Item = &'v Value>) -> Result<()> {
        let tape = hash_keys(&self.hasher, &self.key_types, keys) as usize % PARTITIONS;
        self.tapes
            .push(tape, |out| keys.iter().chain(values).try_for_each(|value| self.packer.pack(out, value)))
    }
}

impl<'a> Executor<'a> {
    /// Calls `each` with the keys of every row, while its slots are in the frame.
    #[inline]
    pub(super) fn feed(
        &mut self,
        input: Input<'_, 'a>,
        keyed: &Keyed<'_>,
        mut each: impl FnMut(&mut Self, &[Value]) -> Flow,
    ) -> Flow {
        let mut keys = vec![Value::Null; keyed.keys.len()];
        match input {
            Input::Node(node) => self.run(node, &mut |executor| {
                for (key, expr) in keys.iter_mut().zip(&keyed.keys) {
                    executor.eval_to(expr, key)?;
                }
                each(executor, &keys)
            }),
            Input::Partition(partitions, number) => {
                let mut reader = partitions.tapes.rewind(number);
                while partitions.tapes.advance(&mut reader)? {
                    self.tick()?;
                    let mut record = reader.record();
                    for key in &mut keys {
                        partitions.packer.unpack_to(&mut record, key)?;
                    }
                    for &slot in keyed.slots {
                        partitions.packer.unpack_to(&mut record, &mut self.frame[slot])?;
                    }
                    each(self, &keys)?;
                }
                Ok(())
            }
        }
    }
}
