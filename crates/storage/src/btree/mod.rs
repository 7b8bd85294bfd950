//! B-tree indexes over keys that compare as bytes.
//!
//! ```text
//!                 root (always page 1)
//!                  | ··  | "g" | "pe" |          separator, then a child's page in 4 bytes
//!              ┌─────┘      │      └─────┐
//!   | ant | cow |     | goat | owl |    | pear | yak |      key, then a TID in 5 bytes
//! ```
//!
//! With its TID every leaf entry is distinct. A separator is the shortest prefix that parts two
//! leaves, and the first of each node counts as lower than anything.
//!
//! There are no links between siblings. Every visit comes down from the root, latching each child
//! before it lets go of the parent, and learns on the way where the leaf's range ends. To go on, a
//! scan comes down again from that fence. So nobody can arrive at a page that has been split or
//! unlinked behind their back, each split is one WAL record, and an unlinked page can be reused at
//! once. Page 0 heads the list of those.

mod build;
mod descend;
mod insert;
mod remove;
mod scan;
mod unique;

use arrayvec::ArrayVec;
pub use build::Builder;
use cohort_txn::{Error, Result};
pub use scan::KeyRange;

use crate::files::Part;
use crate::{Engine, FileId, Tid};

/// Any node has room for three of the largest entries.
pub const MAX_KEY: usize = 2688;
pub(crate) const CHILD_SIZE: usize = 4;
pub(crate) const MAX_ENTRY: usize = MAX_KEY + Tid::ENCODED_SIZE + CHILD_SIZE;
pub(crate) const FREE_LIST: u32 = 0;
pub(crate) const ROOT: u32 = 1;

type Bytes = ArrayVec<u8, MAX_ENTRY>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Btree(pub FileId);

impl Btree {
    #[inline]
    fn part(self) -> Part {
        self.0.main()
    }

    pub fn pages(self, engine: &Engine) -> u32 {
        engine.pages(self.part())
    }
}

#[inline]
fn assign(target: &mut Bytes, bytes: &[u8]) {
    target.clear();
    target.try_extend_from_slice(bytes).expect("no entry is longer");
}

#[inline]
fn leaf_entry(entry: &mut Bytes, key: &[u8], tid: Tid) -> Result<()> {
    if key.len() > MAX_KEY {
        return Err(Error::Limit(format!("index row size {} exceeds maximum {MAX_KEY}", key.len())));
    }
    assign(entry, key);
    entry.extend(tid.to_bytes());
    Ok(())
}

#[inline]
pub(crate) fn tid_of(entry: &[u8]) -> Tid {
    Tid::from_bytes(*entry.last_chunk().expect("a leaf entry ends with a TID"))
}

fn branch_entry(separator: &[u8], child: u32) -> Vec<u8> {
    [separator, &child.to_le_bytes()].concat()
}

/// The separator and the child.
#[inline]
pub(crate) fn split_branch(entry: &[u8]) -> (&[u8], u32) {
    let (separator, child) = entry.split_last_chunk().expect("a branch entry ends with a child");
    (separator, u32::from_le_bytes(*child))
}

/// What parts a node that ends with `left` from one that starts with `right`.
fn separator<'a>(level: u8, left: &[u8], right: &'a [u8]) -> &'a [u8] {
    if level > 0 {
        return split_branch(right).0;
    }
    &right[..=left.iter().zip(right).take_while(|(a, b)| a == b).count()]
}
