//! Protection against torn pages, in place of full-page images in the WAL.
//!
//! ```text
//! batch ──▶ append to the area ──▶ sync the area ──▶ write the pages home
//! area full, or checkpoint ──▶ sync the homes ──▶ start a new lap from offset 0
//! ```
//!
//! A page is written home only while a durable copy is in the area, and that copy is overwritten
//! only after the home is synced. So whenever a home is torn, the current lap has the page whole.
//!
//! The space for one batch is reserved for good. On a full disk laps get short, but pages still go home.
//!
//! The area is a sequence of batches, each a header block followed by its pages:
//!
//! | Offset | Size | |
//! |---|---|---|
//! | 0 | 4 | checksum of the rest of the header, bound to the batch's offset |
//! | 4 | 4 | number of pages |
//! | 8 | 8 | the lap's random identifier, which tells its batches from those of earlier laps |
//! | 16 | 12 each | a page's key, and its checksum, which tells it from an earlier lap's copy |

use std::collections::{BTreeMap, BTreeSet};

use crate::page::{self, Page};
use crate::{File, PageFolder, Result, cipher};

pub(crate) const AREA: &str = "double-write";
const ENTRY: usize = 12;
const BLOCK: u64 = page::SIZE as u64;

/// Only one may be in use for a folder at a time.
pub struct DoubleWrite<'a> {
    homes: &'a PageFolder,
    area: File,
    capacity: u64,
    lap: u64,
    offset: u64,
    unsynced: BTreeSet<u64>,
}

impl<'a> DoubleWrite<'a> {
    const MAX_BATCH: usize = 512;

    /// Takes up to `batch` pages at a time, and `capacity` bytes in a lap. Every home must be whole and
    /// synced: by [`Self::recover`], or by the last user's `sync`.
    pub fn new(homes: &'a PageFolder, batch: usize, capacity: u64) -> Result<Self> {
        let area = homes.folder().file(AREA)?;
        if area.size()? == 0 {
            homes.folder().sync();
        }
        area.reserve(0, (batch as u64 + 1) * BLOCK)?;
        Ok(Self { homes, area, capacity, lap: new_lap(), offset: 0, unsynced: BTreeSet::new() })
    }

    /// Writes pages, given in key order. They are durable after the next [`Self::sync`].
    pub fn write(&mut self, keys: &[u64], pages: &mut [Page]) -> Result<()> {
        assert!(keys.len() == pages.len() && keys.len() <= Self::MAX_BATCH);
        let len = (keys.len() as u64 + 1) * BLOCK;
        if self.offset > 0
            && (self.offset + len > self.capacity || self.area.reserve(self.offset, len).is_err())
        {
            self.sync()?;
        }
        let mut header = [0; page::SIZE];
        header[4..8].copy_from_slice(&(keys.len() as u32).to_le_bytes());
        header[8..16].copy_from_slice(&self.lap.to_le_bytes());
        self.homes.seal(keys, pages);
        for ((&key, page), entry) in keys.iter().zip(&*pages).zip(header[16..].chunks_mut(ENTRY)) {
            entry[..8].copy_from_slice(&key.to_le_bytes());
            entry[8..].copy_from_slice(&page[..4]);
        }
        page::seal(self.offset, &mut header);
        self.area.write_at(self.offset, &header)?;
        self.area.write_at(self.offset + BLOCK, pages.as_flattened())?;
        self.area.sync();
        self.offset += len;
        self.unsynced.extend(keys.iter().map(|&key| self.homes.locate(key).0));
        // A home left half written would be forgotten by the next lap, so recovery must mend it.
        self.homes.write_sealed(keys, pages).unwrap_or_else(|error| self.homes.folder().halt(&error));
        Ok(())
    }

    pub fn sync(&mut self) -> Result<()> {
        self.homes.sync(self.unsynced.iter().copied())?;
        self.unsynced.clear();
        (self.lap, self.offset) = (new_lap(), 0);
        Ok(())
    }

    /// Mends the torn homes, syncs every file of the folder, and returns how many it mended.
    pub fn recover(homes: &PageFolder) -> Result<usize> {
        let area = homes.folder().file(AREA)?;
        area.sync();
        area.forget_cache();
        let (mut page, mut mended) = ([0; page::SIZE], 0);
        for (key, offset) in newest_copies(&area)? {
            homes.read_unchecked(key, &mut page)?;
            if !page::is_valid(key, &page) {
                area.read_at(offset, &mut page)?;
                mended += 1;
            }
            // A whole home is written again too. After a failed sync it may be whole only in the cache.
            if !page::is_blank(&page) {
                homes.write_sealed(&[key], &[page])?;
            }
        }
        homes.sync(homes.folder().numbers()?)?;
        if area.size()? > 0 {
            area.write_at(0, &[0; page::SIZE])?;
            area.sync();
        }
        Ok(mended)
    }
}

fn new_lap() -> u64 {
    u64::from_le_bytes(cipher::random())
}

/// Where the area holds the newest whole copy of each page that the last lap wrote.
pub(crate) fn newest_copies(area: &File) -> Result<BTreeMap<u64, u64>> {
    let mut copies = BTreeMap::new();
    let (mut header, mut page) = ([0; page::SIZE], [0; page::SIZE]);
    let (mut offset, mut lap) = (0, None);
    loop {
        area.read_at(offset, &mut header)?;
        let this_lap: [u8; 8] = *header[8..].first_chunk().expect("in range");
        if !page::is_sealed(offset, &header) || *lap.get_or_insert(this_lap) != this_lap {
            return Ok(copies);
        }
        let count = u32::from_le_bytes(*header[4..].first_chunk().expect("in range"));
        for entry in header[16..].chunks_exact(ENTRY).take(count as usize) {
            offset += BLOCK;
            area.read_at(offset, &mut page)?;
            let key = u64::from_le_bytes(*entry.first_chunk().expect("in range"));
            if page[..4] == entry[8..] && page::is_sealed(key, &page) {
                copies.insert(key, offset);
            }
        }
        offset += BLOCK;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Folder;

    #[test]
    fn a_torn_page_is_refused_and_then_mended_from_its_newest_copy() {
        let directory = tempfile::tempdir().unwrap();
        let homes = PageFolder::new(Folder::open(directory.path()).unwrap(), 32);
        let mut writer = DoubleWrite::new(&homes, 1, 5 * BLOCK).unwrap();
        for fill in 1..=3 {
            writer.write(&[7], &mut [[fill; page::SIZE]]).unwrap();
        }
        homes.file(0).unwrap().write_at(7 * BLOCK + 512, &[2; 512]).unwrap();
        let mut page = [0; page::SIZE];
        assert!(homes.read(7, &mut page).unwrap_err().to_string().starts_with("invalid page in block 7"));

        assert_eq!(DoubleWrite::recover(&homes).unwrap(), 1);
        homes.read(7, &mut page).unwrap();
        assert_eq!(page[4..], [3; page::SIZE - 4]);
    }
}
