//! Checking heaps: each version's XIDs, the HOT chains, and oversized values.

use cohort_txn::{Fate, Xid};

use super::{Problem, Verifier};
use crate::files::{PageKey, Part};
use crate::heap::{CHUNK, MAX_SLOTS, Pointer};
use crate::page::{Flags, HEADER_SIZE, Page, PageKind, Slot, Slotted, Version};
use crate::{Heap, Tid};

/// A version whose creation has committed, and whose end has not.
pub struct LiveRow<'a> {
    pub tid: Tid,
    /// Where index entries point.
    pub root: Tid,
    pub data: &'a [u8],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Committed,
    Aborted,
    /// Prepared, or on a page of the clog that cannot be read.
    Open,
}

/// Follows an oversized value's chunks. `fetch` gives flawless heap pages, and `accept` judges each chunk.
pub(crate) fn read_value(
    pointer: [u8; 12],
    mut fetch: impl FnMut(u32) -> Result<Page, String>,
    accept: impl Fn(&Version) -> bool,
) -> Result<Vec<u8>, String> {
    let pointer = Pointer::from_bytes(pointer);
    let (mut tid, len) = (pointer.first(), pointer.value_len());
    let (mut value, mut seen) = (Vec::new(), std::collections::HashSet::new());
    while value.len() < len {
        let (page, slot) = (fetch(tid.page)?, usize::from(tid.slot));
        let chunk = pointer.chunk(&page, slot).filter(|(_, bytes)| {
            bytes.len() == CHUNK.min(len - value.len())
                && accept(Version::at(&page, slot))
                && seen.insert(tid)
        });
        let (next, bytes) =
            chunk.ok_or_else(|| format!("block {}, slot {slot} is not its chunk", tid.page))?;
        value.extend_from_slice(bytes);
        tid = next;
    }
    Ok(value)
}

impl Verifier<'_> {
    /// Checks a table's two heaps, and gives `each` the live rows until it fails.
    pub fn heap<E>(&self, heap: Heap, each: impl FnMut(LiveRow<'_>) -> Result<(), E>) -> Result<(), E> {
        self.heap_file(heap.0.values(), |_| Ok(()))?;
        self.heap_file(heap.0.main(), each)
    }

    /// The oversized value of a live row, or what is wrong with it.
    pub fn value(&self, heap: Heap, pointer: [u8; 12]) -> Result<Vec<u8>, String> {
        let part = heap.0.values();
        let fetch = |number| {
            if number >= self.engine.pages(part) {
                return Err(format!("block {number} lies past the end of the file"));
            }
            self.fetch(part.page(number), &[PageKind::Heap])
                .map_err(|cause| format!("block {number} cannot be read: {cause}"))
        };
        let is_kept = |version: &Version| {
            let (created, ended) = self.statuses(version);
            created != Status::Aborted && ended != Status::Committed
        };
        read_value(pointer, fetch, is_kept)
            .map_err(|flaw| format!("an oversized value in pages/{} is broken: {flaw}", part.0))
    }

    fn heap_file<E>(&self, part: Part, mut each: impl FnMut(LiveRow<'_>) -> Result<(), E>) -> Result<(), E> {
        for number in 0..self.begin(part) {
            let key = part.page(number);
            let Some(page) = self.visit(key, &[PageKind::Heap]) else { continue };
            let mut reached = [false; MAX_SLOTS];
            for root in 0..page.count() {
                match self.follow(&page, root, &mut reached) {
                    Ok(Some(slot)) => {
                        let tid = |slot| Tid { page: number, slot: slot as u16 };
                        each(LiveRow {
                            tid: tid(slot),
                            root: tid(root),
                            data: &page.item(slot)[HEADER_SIZE..],
                        })?;
                    }
                    Ok(None) => {}
                    Err(flaw) => self.report_slot(key, root, flaw),
                }
            }
            for slot in (0..page.count()).filter(|&slot| page.slot(slot) == Slot::Item) {
                self.check_version(key, slot, Version::at(&page, slot), reached[slot]);
            }
        }
        Ok(())
    }

    /// Walks the HOT chain at `root`, if there is one, and returns the slot of its live version.
    pub(super) fn follow(
        &self,
        page: &Page,
        root: usize,
        reached: &mut [bool; MAX_SLOTS],
    ) -> Result<Option<usize>, String> {
        let is_heap_only =
            |slot| page.slot(slot) == Slot::Item && Version::at(page, slot).has(Flags::HEAP_ONLY);
        let mut slot = match page.slot(root) {
            Slot::Redirect(target) => target.into(),
            Slot::Item if !is_heap_only(root) => root,
            _ => return Ok(None),
        };
        let (mut live, mut must_exist) = (None, false);
        loop {
            if slot != root && !is_heap_only(slot) || page.slot(slot) != Slot::Item {
                return Err(format!("the HOT chain leads to slot {slot}, which holds no heap-only version"));
            } else if std::mem::replace(&mut reached[slot], true) {
                return Err(format!("the HOT chain leads to slot {slot}, which is in a chain already"));
            }
            let version = Version::at(page, slot);
            let (created, ended) = self.statuses(version);
            if created == Status::Aborted && must_exist {
                return Err(format!("a committed update leads to the aborted version in slot {slot}"));
            } else if created == Status::Committed && ended != Status::Committed {
                live = Some(slot);
            }
            match version.hot_successor() {
                Some(next) if created != Status::Aborted && ended != Status::Aborted => slot = next,
                _ => return Ok(live),
            }
            must_exist = ended == Status::Committed;
        }
    }

    fn check_version(&self, key: PageKey, slot: usize, version: &Version, is_reached: bool) {
        let next = self.engine.cluster.transactions.next_xid();
        let report = |message: std::fmt::Arguments<'_>| self.report_slot(key, slot, message);
        for (name, xid, hint) in
            [("xmin", version.xmin(), Flags::XMIN_COMMITTED), ("xmax", version.xmax(), Flags::XMAX_COMMITTED)]
        {
            if xid != Xid::NONE && !(Xid::FIRST..next).contains(&xid) {
                report(format_args!("{name} {} was never handed out; the next XID is {}", xid.0, next.0));
            } else if version.has(hint) && self.status(xid, false) == Status::Aborted {
                report(format_args!("{name} {} is marked as committed, and the clog disagrees", xid.0));
            }
        }
        match self.statuses(version) {
            (Status::Aborted, Status::Committed) if version.xmin() != Xid::NONE => {
                report(format_args!("its end has committed, and its creation has not"));
            }
            (Status::Committed, Status::Aborted) if !is_reached => {
                report(format_args!("no HOT chain leads to this live version"));
            }
            _ => {}
        }
    }

    /// Of `xmin` and of `xmax`, as a reader would see them.
    fn statuses(&self, version: &Version) -> (Status, Status) {
        (
            self.status(version.xmin(), version.has(Flags::XMIN_COMMITTED)),
            self.status(version.xmax(), version.has(Flags::XMAX_COMMITTED)),
        )
    }

    fn status(&self, xid: Xid, is_hinted: bool) -> Status {
        let transactions = self.engine.cluster.transactions;
        if xid >= transactions.next_xid() {
            return Status::Open;
        }
        match transactions.fate(xid, is_hinted) {
            Ok(Fate::Committed(_)) => Status::Committed,
            Ok(Fate::Aborted) => Status::Aborted,
            Ok(Fate::Running(_)) => Status::Open,
            Err(error) => {
                if self.clog_errors.borrow_mut().insert(error.to_string()) {
                    let message = format_args!("the status of XID {} is needed: {error}", xid.0);
                    self.watcher.borrow_mut().problem(Problem::new("clog", None, message));
                }
                Status::Open
            }
        }
    }
}
