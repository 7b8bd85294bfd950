//! Adding rows. Each process fills a page of its own, so inserters do not meet.

use cohort_txn::{Error, Result};

use super::{Heap, MAX_ROW, MAX_SLOTS, Tally, Tid, row_id, space_map};
use crate::Txn;
use crate::buffer::PageMut;
use crate::files::Part;
use crate::page::{CAPACITY, Change, HEADER_SIZE, Page, PageKind, SLOT_SIZE, Slot, Slotted};

/// Inserts leave room for one more row of up to this size, so that a page's first update is HOT.
const MAX_SPARE: usize = CAPACITY / 16;

/// The space that a row takes in a page.
pub(super) fn footprint(row: &[u8]) -> Result<usize> {
    if row.len() > MAX_ROW {
        return Err(Error::Limit(format!("row is too big: size {}, maximum size {MAX_ROW}", row.len())));
    }
    Ok(SLOT_SIZE + HEADER_SIZE + row.len())
}

/// The space that a page must have to be given a new row.
fn room_needed(row: &[u8]) -> Result<usize> {
    footprint(row).map(|size| if size <= MAX_SPARE { 2 * size } else { size })
}

#[inline]
pub(super) fn unused_slots(page: &Page) -> impl Iterator<Item = u8> {
    (0..MAX_SLOTS).filter(|&slot| page.slot(slot) == Slot::Unused).map(|slot| slot as u8)
}

fn page_with_room(txn: &Txn, part: Part, room: usize) -> Result<PageMut> {
    let engine = txn.engine();
    let being_filled = || engine.cached_file(part).and_then(|(_, cached)| cached.insert_page.get());
    let mut tried = being_filled();
    let (mut candidate, mut extending) = (tried, None);
    let page = loop {
        if let Some(number) = candidate.filter(|&number| number < engine.pages(part)) {
            let page = engine.write(part.page(number))?;
            if page.free_space() >= room && (page.count() < MAX_SLOTS || unused_slots(&page).next().is_some())
            {
                break page;
            }
        }
        candidate = space_map::take_page_with_room(engine, part, room)?;
        if candidate.is_none() {
            if extending.is_none() {
                extending = txn.lock_extension(part)?;
            }
            // During a wait, another session of this process may have started a page.
            candidate = being_filled();
            if std::mem::replace(&mut tried, candidate) == candidate {
                break engine.extend(part)?;
            }
        }
    };
    engine.cached_file(part).inspect(|(_, cached)| cached.insert_page.set(Some(page.key().number())));
    Ok(page)
}

/// Puts as many of `rows` as fit on one page, which is at least one, and returns how many.
fn fill_page(txn: &Txn, part: Part, rows: &[&[u8]], mut placed: impl FnMut(Tid)) -> Result<usize> {
    let stamp = txn.stamp(part)?;
    let mut page = page_with_room(txn, part, room_needed(rows[0])?)?;
    space_map::before_write(txn, &mut page)?;
    let (key, mut free) = (page.key(), page.free_space());
    let mut changes = arrayvec::ArrayVec::<_, { MAX_SLOTS + 1 }>::new();
    changes.extend(page.is_new().then(|| Change::init(PageKind::Heap, 0)));
    let mut count = 0;
    for (&data, slot) in rows.iter().zip(unused_slots(&page)) {
        if free < room_needed(data)? {
            break;
        }
        free -= footprint(data)?;
        txn.locker.start_version(row_id(key, slot.into()), None)?;
        changes.push(Change::InsertRow { slot, stamp, data });
        placed(Tid { page: key.number(), slot: slot.into() });
        count += 1;
    }
    txn.engine().change(&mut page, &changes)?;
    txn.engine().tally(part, Tally { inserted: count as u32, ..Tally::default() });
    txn.count_versions(part, count as i64, 0);
    Ok(count)
}

pub(super) fn insert(txn: &Txn, part: Part, row: &[u8]) -> Result<Tid> {
    let mut tid = Tid::default();
    fill_page(txn, part, &[row], |placed| tid = placed)?;
    Ok(tid)
}

impl Heap {
    pub fn insert(self, txn: &Txn, row: &[u8]) -> Result<Tid> {
        let tid = insert(txn, self.part(), row)?;
        txn.track(|tracker| tracker.wrote_row(self.0.0, None)).map(|()| tid)
    }

    /// Says that this new heap stands for another, so that a snapshot from before the commit gets an error.
    pub fn mark_as_copy(self, txn: &Txn) -> Result<()> {
        txn.engine().file_or_add(self.part())?.copied_by.store(txn.xid()?);
        Ok(())
    }

    /// Appends the rows' TIDs to `tids`. Each page takes one latch and one WAL record.
    pub fn insert_many(self, txn: &Txn, mut rows: &[&[u8]], tids: &mut Vec<Tid>) -> Result<()> {
        while !rows.is_empty() {
            let count = fill_page(txn, self.part(), rows, |tid| tids.push(tid))?;
            txn.interrupts.tick(count as u32)?;
            rows = &rows[count..];
        }
        txn.track(|tracker| tracker.wrote_row(self.0.0, None))
    }
}
