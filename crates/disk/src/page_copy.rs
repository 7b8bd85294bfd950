//! Reading pages from outside the server, which may be writing them.
//!
//! A read that overlaps a write can see half of each version, so a page that fails its checksum is
//! read again. If it stays bad, a power cut may have torn it, and the double-write area has it whole.

use std::time::Duration;

use crate::double_write::{AREA, newest_copies};
use crate::page::{self, Page};
use crate::{Folder, PageFolder, Result};

const BATCH: u64 = 128;
const PAGE: u64 = page::SIZE as u64;
/// The pauses before each further read, in milliseconds.
const PAUSES: [u64; 5] = [0, 1, 10, 50, 250];

fn patiently(mut read: impl FnMut() -> Result<()>) -> Result<()> {
    for pause in PAUSES {
        if read().is_ok() {
            return Ok(());
        }
        cohort_shmem::host::sleep(Duration::from_millis(pause));
    }
    read()
}

impl PageFolder {
    /// How many pages a file has on disk, counting a partial one.
    pub fn pages_on_disk(&self, number: u64) -> Result<u64> {
        Ok(self.existing_file(number)?.map_or(Ok(0), |file| file.size())?.div_ceil(PAGE))
    }

    /// Like [`Self::read`], beside a writer. After an error, `page` holds what the disk has.
    pub fn read_patiently(&self, key: u64, page: &mut Page) -> Result<()> {
        patiently(|| self.read(key, page))
    }

    fn spare_copy(&self, key: u64) -> Result<Option<Page>> {
        let Some(area) = self.folder().existing_file(AREA)? else { return Ok(None) };
        let Some(&offset) = newest_copies(&area)?.get(&key) else { return Ok(None) };
        let mut page = [0; page::SIZE];
        area.read_at(offset, &mut page)?;
        Ok(page::is_sealed(key, &page).then_some(page))
    }

    fn read_or_mend(&self, key: u64, page: &mut Page) -> Result<()> {
        let as_stored = || self.read_unchecked(key, page).and_then(|()| self.verify(key, page));
        let Err(error) = patiently(as_stored) else { return Ok(()) };
        // A new lap can cut one search short at an older copy, but the next then finds another.
        match self.spare_copy(key)? {
            Some(copy) if self.spare_copy(key)? == Some(copy) => *page = copy,
            _ => return Err(error),
        }
        Ok(())
    }

    /// Copies the file that starts with the page `first`, byte for byte, and syncs the copy. What is
    /// cut off or removed meanwhile is copied as zeros. `copied` is shown each batch of pages.
    /// Returns how many pages there were before the first blank one.
    pub fn copy_file(&self, first: u64, to: &Folder, mut copied: impl FnMut(&[Page])) -> Result<u64> {
        let (number, _) = self.locate(first);
        let Some(source) = self.existing_file(number)? else { return Ok(0) };
        let (pages, target) = (source.size()?.div_ceil(PAGE), to.file(&number.to_string())?);
        let mut buffer = vec![[0; page::SIZE]; BATCH.min(pages) as usize];
        let mut written = pages;
        for start in (0..pages).step_by(BATCH as usize) {
            let batch = &mut buffer[..BATCH.min(pages - start) as usize];
            source.read_at(start * PAGE, batch.as_flattened_mut())?;
            for (key, page) in (first + start..).zip(&mut *batch) {
                if !page::is_valid(key, page) {
                    self.read_or_mend(key, page)?;
                }
                if page::is_blank(page) {
                    written = written.min(key - first);
                }
            }
            target.write_at(start * PAGE, batch.as_flattened())?;
            copied(batch);
        }
        target.sync();
        Ok(written)
    }
}
