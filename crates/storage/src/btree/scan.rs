//! Reading a range of keys.
//!
//! TIDs are copied out of a leaf in batches, and the heap is visited with no index latch held. A
//! batch starts small, for the many scans that want one row, and grows. Entries that turn out to be
//! dead are removed on the spot, so the head of a queue stays short without waiting for vacuum.

use std::ops::{Bound, ControlFlow};

use arrayvec::ArrayVec;
use cohort_lock::Span;
use cohort_txn::Result;

use super::descend::{Cut, Fences};
use super::{Btree, Bytes, ROOT, assign, tid_of};
use crate::buffer::{PageMut, PageRef};
use crate::heap::Found;
use crate::page::Slotted;
use crate::{Engine, Heap, Row, Snapshot, Tid, Txn};

const FIRST_BATCH: usize = 8;
const MAX_BATCH: usize = 512;
/// How many visits to the heap are prefetched, so that their cache misses overlap.
const VISITS_AHEAD: usize = 6;

/// Bounds are prefixes: `Included` takes in every key that starts with it, and `Excluded` none.
#[derive(Clone, Copy, Debug)]
pub struct KeyRange<'a> {
    pub low: Bound<&'a [u8]>,
    pub high: Bound<&'a [u8]>,
    pub backward: bool,
    /// At most one row can match.
    pub unique: bool,
}

/// A walk over the entries between two cuts.
pub(super) struct Walk<'a> {
    tree: Btree,
    start: Cut<'a>,
    end: Cut<'a>,
    backward: bool,
    size: usize,
    /// Where the current batch began, and where the next will. Each is bytes and whether the cut is
    /// after them, or empty for the start.
    places: [(Bytes, bool); 2],
    current: usize,
    is_over: bool,
    pub tids: ArrayVec<Tid, MAX_BATCH>,
}

impl<'a> Walk<'a> {
    #[inline]
    pub fn new(tree: Btree, low: Cut<'a>, high: Cut<'a>, backward: bool) -> Self {
        let (start, end) = if backward { (high, low) } else { (low, high) };
        let places = [(Bytes::new(), false), (Bytes::new(), false)];
        Self {
            tree,
            start,
            end,
            backward,
            size: FIRST_BATCH,
            places,
            current: 0,
            is_over: false,
            tids: ArrayVec::new(),
        }
    }

    #[inline]
    fn batch_start(&self) -> Cut<'_> {
        match &self.places[self.current] {
            (bytes, _) if bytes.is_empty() => self.start,
            (bytes, true) => Cut::After(bytes),
            (bytes, false) => Cut::Before(bytes),
        }
    }

    /// Fills `tids` with the next batch, which may be empty, and tells whether there was one.
    #[inline]
    pub fn advance(&mut self, engine: &Engine) -> Result<bool> {
        if self.is_over || self.tree.pages(engine) <= ROOT {
            return Ok(false);
        }
        self.current = 1 - self.current;
        let (backward, end, mut fences) = (self.backward, self.end, Fences::new());
        let leaf: PageRef = self.tree.descend(engine, self.batch_start(), backward, 0, &mut fences)?;
        let position = self.batch_start().position(&leaf, &fences);
        let available = if backward { position } else { leaf.count() - position };
        let entry = |step: usize| leaf.item(if backward { position - 1 - step } else { position + step });
        let is_inside = |entry: &[u8]| end.place_of(entry).is_lt() != backward;

        let wanted = available.min(self.size);
        let all_inside = self.size > FIRST_BATCH && wanted > 0 && is_inside(entry(wanted - 1));
        self.tids.clear();
        self.tids
            .extend((0..wanted).map(entry).take_while(|entry| all_inside || is_inside(entry)).map(tid_of));
        self.size = MAX_BATCH.min(self.size * 4);

        let (next, is_after) = &mut self.places[1 - self.current];
        let fence = if backward { &fences.low } else { &fences.high };
        if self.tids.len() < wanted {
            self.is_over = true;
        } else if wanted < available {
            assign(next, entry(wanted - 1));
            *is_after = !backward;
        } else {
            self.is_over = fence.is_empty() || !is_inside(fence);
            assign(next, fence);
            *is_after = false;
        }
        Ok(true)
    }

    /// Removes the current batch's entries for `dead` rows, unless `is_unchanged` says that their
    /// slots may have been reused since they were found dead.
    #[cold]
    pub fn kill(
        &self,
        engine: &Engine,
        dead: &mut Vec<Tid>,
        is_unchanged: impl FnOnce() -> bool,
    ) -> Result<()> {
        let cut = self.batch_start();
        engine.in_passing(|| {
            let mut fences = Fences::new();
            let leaf: PageMut = self.tree.descend(engine, cut, self.backward, 0, &mut fences)?;
            if !is_unchanged() {
                return Ok(());
            }
            let (position, reach) = (cut.position(&leaf, &fences), 2 * self.tids.len());
            let range = if self.backward {
                position.saturating_sub(reach)..position
            } else {
                position..leaf.count().min(position + reach)
            };
            dead.sort_unstable();
            self.tree.remove_from(engine, leaf, (cut, self.backward), range, |tid| {
                dead.binary_search(&tid).is_ok()
            })
        })?;
        dead.clear();
        Ok(())
    }
}

impl Btree {
    /// Gives the visible rows of `range` in key order.
    pub fn scan<B>(
        self,
        txn: &Txn,
        snapshot: &Snapshot,
        heap: Heap,
        range: KeyRange<'_>,
        mut each: impl FnMut(Row<'_>) -> ControlFlow<B>,
    ) -> Result<ControlFlow<B>> {
        let engine = txn.engine();
        let low = match range.low {
            Bound::Included(key) => Cut::Before(key),
            Bound::Excluded(key) => Cut::After(key),
            Bound::Unbounded => Cut::START,
        };
        let high = match range.high {
            Bound::Included(key) => Cut::After(key),
            Bound::Excluded(key) => Cut::Before(key),
            Bound::Unbounded => Cut::END,
        };
        let lock = snapshot.track(txn, |tracker| match (low, high) {
            (Cut::Before(low), Cut::After(high)) if low == high && !low.is_empty() => {
                tracker.read_key(self.0.0, low).map(|()| None)
            }
            _ => tracker.read_span(self.0.0, Span::between(low.bytes(), high.bytes())),
        })?;
        let Some(table) = engine.file(heap.0.main()) else { return Ok(ControlFlow::Continue(())) };
        snapshot.require_history(txn, table)?;
        let mut walk = Walk::new(self, low, high, range.backward);
        let (mut found, mut dead) = (Found::new(), Vec::new());
        let mut flow = None;
        while flow.is_none() {
            let generation = table.slot_generation.load();
            if !walk.advance(engine)? {
                break;
            }
            txn.interrupts.tick(walk.tids.len() as u32 + 1)?;
            let visits = walk.tids.chunk_by(|a, b| a.page == b.page && !range.unique);
            let mut ahead = visits.clone().map(|roots| heap.prefetch(engine, roots[0]));
            ahead.by_ref().take(VISITS_AHEAD).for_each(drop);
            for roots in visits {
                ahead.next();
                heap.fetch_roots(txn, snapshot, roots, &mut found, &mut dead)?;
                let is_last = range.unique && !found.is_empty();
                flow = Some(found.drain(&mut each)).filter(|flow| flow.is_break() || is_last);
                if flow.is_some() {
                    break;
                }
            }
            if !dead.is_empty() {
                walk.kill(engine, &mut dead, || table.slot_generation.load() == generation)?;
            }
        }
        if let Some(lock) = lock.filter(|_| !walk.is_over && flow.is_some()) {
            let reached = &walk.places[1 - walk.current].0;
            let span = if range.backward {
                Span::between(reached, high.bytes())
            } else {
                Span::between(low.bytes(), reached)
            };
            txn.track(|tracker| {
                tracker.narrow(lock, span);
                Ok(())
            })?;
        }
        Ok(flow.unwrap_or(ControlFlow::Continue(())))
    }
}
