//! The space map: one byte for each page of a heap, in the bodies of the map's own pages.
//!
//! The low seven bits give the page's free space in units of 64 bytes, as vacuum last saw it. The
//! high bit says that vacuum has nothing to do there: every version is committed and none has ended.
//! The map is not logged. After a crash it is all zeros, and vacuum visits every page to refill it.

use cohort_disk::page::{self, BODY_END, BODY_START};
use cohort_txn::Result;

use crate::buffer::PageMut;
use crate::files::{PageKey, Part};
use crate::page::{CAPACITY, Slotted};
use crate::{Engine, Txn};

const ENTRIES: u32 = (BODY_END - BODY_START) as u32;
pub(crate) const SETTLED: u8 = 0x80;
pub(crate) const UNIT: usize = 64;
/// A page with less room than this keeps it for its own rows' updates.
const MIN_ROOM: usize = CAPACITY / 8;

pub(crate) fn space_map_pages(pages: u32) -> u32 {
    pages.div_ceil(ENTRIES)
}

/// The map's page, and the place in it, for a heap page.
fn locate(key: PageKey) -> (PageKey, usize) {
    (key.part().space_map().page(key.number() / ENTRIES), BODY_START + (key.number() % ENTRIES) as usize)
}

/// Must come before a transaction's change to a heap page, under the same latch.
#[inline]
pub(super) fn before_write(txn: &Txn, page: &mut PageMut) -> Result<()> {
    txn.remember_write(page.key());
    if !page.is_noted_in_map() {
        let (key, place) = locate(page.key());
        let mut map = txn.engine().write(key)?;
        if map[place] & SETTLED != 0 {
            map.dirty()[place] &= !SETTLED;
        }
        page.set_noted_in_map(true);
    }
    Ok(())
}

pub(super) fn record(engine: &Engine, page: &mut PageMut, is_settled: bool) -> Result<()> {
    let (key, place) = locate(page.key());
    let room = if page.free_space() >= MIN_ROOM { page.free_space() / UNIT } else { 0 };
    let mut map = engine.write(key)?;
    // Without disk space the page stays blank, which promises nothing.
    if page::is_blank(&map) && engine.cluster.pool.files.reserve(key.0, 1).is_err() {
        return Ok(());
    }
    // Any LSN keeps it from being blank.
    page::set_lsn(map.dirty(), 1);
    map.dirty()[place] = room.min(127) as u8 | if is_settled { SETTLED } else { 0 };
    page.set_noted_in_map(!is_settled);
    if room > 0 {
        engine.file(page.key().part()).inspect(|state| _ = state.room_from.fetch_min(page.key().number()));
    }
    Ok(())
}

/// The first page from `first` on that vacuum should visit.
pub(super) fn next_unsettled(engine: &Engine, part: Part, mut first: u32, pages: u32) -> Result<Option<u32>> {
    while first < pages {
        let (key, place) = locate(part.page(first));
        match engine.read(key)?[place..BODY_END].iter().position(|entry| entry & SETTLED == 0) {
            Some(skipped) => return Ok(Some(first + skipped as u32).filter(|&number| number < pages)),
            None => first += (BODY_END - place) as u32,
        }
    }
    Ok(None)
}

/// Finds a page that probably has `room`, and strikes it off, so that no other process gets it too.
/// Low pages go first, which lets the tail of a shrinking table empty.
pub(super) fn take_page_with_room(engine: &Engine, part: Part, room: usize) -> Result<Option<u32>> {
    let Some(state) = engine.file(part) else { return Ok(None) };
    let (units, pages) = (room.div_ceil(UNIT).min(127) as u8, state.pages.load());
    loop {
        let first = state.room_from.load();
        if first >= pages {
            return Ok(None);
        }
        let (key, place) = locate(part.page(first));
        let mut map = engine.write(key)?;
        let entries = &map[place..BODY_END.min(place + (pages - first) as usize)];
        let full = entries.iter().take_while(|&entry| entry & !SETTLED == 0).count();
        let found =
            entries[full..].iter().position(|entry| entry & !SETTLED >= units).map(|index| full + index);
        state.room_from.compare_and_set(first, first + full as u32);
        if full < entries.len() {
            found.inspect(|index| map.dirty()[place + index] &= SETTLED);
            return Ok(found.map(|index| first + index as u32));
        }
    }
}
