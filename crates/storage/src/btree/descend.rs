//! Coming down from the root.

use std::cmp::Ordering;
use std::ops::Range;

use cohort_shmem::prefetch;
use cohort_txn::Result;

use super::{Btree, Bytes, ROOT, assign, split_branch};
use crate::Engine;
use crate::buffer::{Guard, PageRef};
use crate::files::PageKey;
use crate::page::{Page, Slotted};

/// A place between entries.
#[derive(Clone, Copy)]
pub(super) enum Cut<'a> {
    /// Before all that start with these bytes.
    Before(&'a [u8]),
    /// After all that start with them.
    After(&'a [u8]),
}

/// Keys are short and mostly differ early, so a loop beats a call to `memcmp`.
#[inline]
fn compare_prefixes(a: &[u8], b: &[u8]) -> Ordering {
    const SHORT: usize = 12;
    let len = a.len().min(b.len());
    if len > SHORT {
        return a[..len].cmp(&b[..len]);
    }
    a.iter().zip(b).find(|(a, b)| a != b).map_or(Ordering::Equal, |(a, b)| a.cmp(b))
}

impl<'a> Cut<'a> {
    pub const START: Self = Self::Before(&[]);
    pub const END: Self = Self::After(&[]);

    pub fn bytes(self) -> &'a [u8] {
        let (Self::Before(bytes) | Self::After(bytes)) = self;
        bytes
    }

    /// Where `entry` lies. `Equal` says that it starts exactly at the cut.
    #[inline]
    pub fn place_of(self, entry: &[u8]) -> Ordering {
        match self {
            Self::Before(bytes) => compare_prefixes(entry, bytes).then(entry.len().cmp(&bytes.len())),
            Self::After(bytes) => compare_prefixes(entry, bytes).then(Ordering::Less),
        }
    }

    /// How many of a leaf's entries lie before the cut.
    ///
    /// A leaf of a large index is in no CPU cache, and each probe of a binary search would miss twice.
    /// So the first two probes go to either side of where the cut is if the keys are evenly spread.
    #[inline]
    pub fn position(self, leaf: &Page, fences: &Fences) -> usize {
        const NEAR: usize = 6;
        let is_before = |entry: &[u8]| self.place_of(entry).is_lt();
        let mut range = 0..leaf.count();
        if let Some(share) = fences.share_below(self.bytes()).filter(|_| range.end > 2 * NEAR) {
            let guess = ((share * range.end as f32) as usize).clamp(NEAR, range.end - 1 - NEAR);
            let (left, right) = (guess - NEAR, guess + NEAR);
            prefetch(&leaf.item(right)[..1]);
            range = if !is_before(leaf.item(left)) {
                0..left
            } else if is_before(leaf.item(right)) {
                right + 1..range.end
            } else {
                left + 1..right
            };
        }
        prefetch(leaf.slot_array(range.clone()));
        partition_point(leaf, range, is_before)
    }

    /// The child that holds what comes just after the cut or, going `backward`, just before it.
    #[inline]
    pub fn child(self, node: &Page, backward: bool) -> usize {
        let limit = if backward { Ordering::Less } else { Ordering::Equal };
        partition_point(node, 1..node.count(), |entry| self.place_of(split_branch(entry).0) <= limit) - 1
    }
}

/// A binary search that fetches both possible next entries while it compares one.
#[inline]
fn partition_point(node: &Page, range: Range<usize>, is_before: impl Fn(&[u8]) -> bool) -> usize {
    let (mut low, mut high) = (range.start, range.end);
    while low < high {
        let middle = usize::midpoint(low, high);
        if high - low > 8 {
            for next in [usize::midpoint(low, middle), usize::midpoint(middle + 1, high)] {
                prefetch(&node.item(next)[..1]);
            }
        }
        (low, high) = if is_before(node.item(middle)) { (middle + 1, high) } else { (low, middle) };
    }
    low
}

/// A node holds the entries from `low` up to, but without, `high`. An empty fence is no limit.
pub(super) struct Fences {
    pub low: Bytes,
    pub high: Bytes,
}

impl Fences {
    #[inline]
    pub fn new() -> Self {
        Self { low: Bytes::new(), high: Bytes::new() }
    }

    /// Roughly how far along from one fence to the other `key` lies, by the four bytes where they part.
    #[inline]
    fn share_below(&self, key: &[u8]) -> Option<f32> {
        let parting = self.low.iter().zip(&self.high).position(|(low, high)| low != high)?;
        let number = |bytes: &[u8]| {
            (parting..parting + 4).fold(0, |sum, at| sum << 8 | u32::from(*bytes.get(at).unwrap_or(&0)))
        };
        let low = number(&self.low);
        Some(number(key).saturating_sub(low) as f32 / (number(&self.high) - low) as f32)
    }
}

/// `None` if the child must be read first. If the path keeps being evicted meanwhile, it is read
/// with the parent latched.
#[inline]
fn child_page<G: Guard>(engine: &Engine, child: PageKey, restarts: u32) -> Result<Option<G>> {
    const MAX_RESTARTS: u32 = 4;
    if restarts < MAX_RESTARTS {
        Ok(engine.cluster.pool.resident(child))
    } else {
        engine.latch(child).map(Some)
    }
}

impl Btree {
    /// Latches the node at `level` that `cut` leads to, or the root if the tree is not that high.
    #[inline]
    pub(super) fn descend<G: Guard>(
        self,
        engine: &Engine,
        cut: Cut<'_>,
        backward: bool,
        level: u8,
        fences: &mut Fences,
    ) -> Result<G> {
        let mut restarts = 0;
        loop {
            fences.low.clear();
            fences.high.clear();
            let mut node: PageRef = engine.read(self.part().page(ROOT))?;
            if node.level() <= level {
                drop(node);
                let root: G = engine.latch(self.part().page(ROOT))?;
                if root.level() <= level {
                    return Ok(root);
                }
                continue;
            }
            let missing = loop {
                let index = cut.child(&node, backward);
                let (separator, child) = split_branch(node.item(index));
                if index > 0 {
                    assign(&mut fences.low, separator);
                }
                if index + 1 < node.count() {
                    assign(&mut fences.high, split_branch(node.item(index + 1)).0);
                }
                let child = self.part().page(child);
                if node.level() == level + 1 {
                    let Some(found) = child_page(engine, child, restarts)? else { break child };
                    return Ok(found);
                }
                let Some(next) = child_page(engine, child, restarts)? else { break child };
                node = next;
            };
            // The session may be suspended for the read, so it lets go and starts over.
            drop(node);
            engine.load(missing)?;
            restarts += 1;
        }
    }
}
