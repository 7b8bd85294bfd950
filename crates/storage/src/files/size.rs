//! Growing, cutting and removing files.
//!
//! Growth has a light latch per file, outside the lock manager. Disk space is reserved many pages at
//! a time, so most new pages cost no system call, and a full disk stops the writer that asks for a
//! page and not the cleaner that writes it later. Growth is not logged: replaying a page's first
//! change grows the file again. `extension_lock` has the heavier way.

use std::collections::{BTreeSet, HashSet};
use std::hash::BuildHasher;

use cohort_disk::page;
use cohort_shmem::Wait;
use cohort_shmem::counters::Stat;
use cohort_txn::{Error, Result};
use cohort_wal::Need;
use cohort_wal::record::{Kind, Payload};

use super::{ExtensionLock, FileId, FileState, PAGE_BITS, Part};
use crate::Engine;
use crate::buffer::PageMut;
use crate::heap::space_map_pages;

const MAX_GROWTH: u32 = 2048;

fn bytes(pages: u32) -> u64 {
    u64::from(pages) * page::SIZE as u64
}

impl Engine {
    fn reserve(&self, part: Part, reserved: &mut u32, pages: u32) -> Result<()> {
        if pages > *reserved {
            if pages >= 1 << PAGE_BITS {
                return Err(Error::Limit("a table or index cannot grow past 8 TB".into()));
            }
            let (files, _waiting) = (&self.cluster.pool.files, Wait::DataFileExtend.begin());
            let up_to =
                |end: u32| files.reserve(part.page(*reserved).0, (end - *reserved).into()).map(|()| end);
            let spare = match self.cluster.config.switches.extension_lock {
                ExtensionLock::Light => (pages / 4).min(MAX_GROWTH),
                ExtensionLock::LockManager => 0,
            };
            *reserved = up_to(pages + spare).or_else(|_| up_to(pages))?;
            Stat::FileExtensions.add(1);
        }
        Ok(())
    }

    /// Adds a page of zeros, which is latched before anybody else can learn of it.
    pub(crate) fn extend(&self, part: Part) -> Result<PageMut> {
        Ok(self.extend_below(part, u32::MAX)?.expect("no file is that long"))
    }

    fn extend_below(&self, part: Part, limit: u32) -> Result<Option<PageMut>> {
        let state = self.file_or_add(part)?;
        let empty = self.empty_frame()?;
        let mut reserved = state.reserved.exclusive();
        let number = state.pages.load();
        let outcome = self.reserve(part, &mut reserved, limit.min(number + 1));
        if outcome.is_err() || number >= limit {
            self.cluster.pool.give_back(empty);
            return outcome.map(|()| None);
        }
        let page = self.create_page(part.page(number), empty)?;
        state.pages.store(number + 1);
        Stat::PagesAdded.add(1);
        Ok(Some(page))
    }

    /// Gives the file at least `pages` pages.
    #[inline]
    pub(crate) fn extend_to(&self, part: Part, pages: u32) -> Result<()> {
        while self.pages(part) < pages {
            self.extend_below(part, pages)?;
        }
        Ok(())
    }

    /// In recovery: the file is known to have had `pages` pages written.
    pub(crate) fn adopt_written(&self, part: Part, pages: u32) -> Result<()> {
        let state = self.file_or_add(part)?;
        state.pages.store(pages);
        state.is_uncounted.store(1);
        *state.reserved.exclusive() = pages;
        Ok(())
    }

    /// In recovery: takes in the file's pages below `pages`, which the disk may or may not have.
    #[inline]
    pub(crate) fn adopt(&self, part: Part, pages: u32) -> Result<()> {
        let state = self.file_or_add(part)?;
        for number in state.pages.load()..pages {
            state.is_uncounted.store(1);
            self.reserve(part, &mut state.reserved.exclusive(), number + 1)?;
            match self.write(part.page(number)) {
                Ok(mut page) if page::is_blank(&page) => _ = page.dirty(),
                // Damage is reported to whoever needs the page.
                Ok(_) | Err(Error::Corrupt(_)) => {}
                Err(error) => return Err(error),
            }
            state.pages.store(number + 1);
        }
        Ok(())
    }

    /// Recovery must hear that pages are gone before they go, or it would miss them.
    fn log_truncation(&self, parts: &[Part], pages: u32) -> Result<()> {
        let (wal, mut record) = (self.cluster.wal, Payload::new(Kind::Truncate));
        parts.iter().filter(|part| part.is_logged()).for_each(|part| _ = record.int(part.0).int(pages));
        if record.as_bytes().len() > 1 {
            wal.flush(wal.try_append(&record, Need::FreeingSpace)?);
        }
        Ok(())
    }

    /// Cuts a file that nobody else is using down to `pages`.
    pub(crate) fn truncate(&self, part: Part, state: &FileState, pages: u32) -> Result<()> {
        let _unfinished = self.cluster.checkpoints.delay();
        self.log_truncation(&[part], pages)?;
        self.cut(part, state, pages).unwrap_or_else(|error| self.cluster.folder.halt(&error));
        Ok(())
    }

    pub(crate) fn cut(&self, part: Part, state: &FileState, pages: u32) -> cohort_disk::Result<()> {
        let files = &self.cluster.pool.files;
        let before = state.pages.swap(pages);
        self.cluster.pool.discard(part, pages, before, false);
        // A removal would not know of these, and the cleaner would bring their file back.
        self.cluster.pool.discard(part.space_map(), space_map_pages(pages), space_map_pages(before), false);
        *state.reserved.exclusive() = pages;
        if let Some(file) = files.existing_file(part.0)? {
            let _waiting = Wait::DataFileTruncate.begin();
            // Growing the file to that size keeps the space of pages that have not been written yet.
            file.truncate(bytes(pages))?;
            file.sync();
        }
        Ok(())
    }

    /// Removes tables and indexes that nobody can reach any more. One that is left behind, by a
    /// failure or a crash, is removed at the next start.
    pub(crate) fn remove_files(&self, files: impl IntoIterator<Item = FileId>, may_yield: bool) {
        let parts = files.into_iter().flat_map(|file| [file.main(), file.values()]);
        let parts: Vec<_> = parts.filter(|&part| self.file(part).is_some()).collect();
        if parts.is_empty() {
            return;
        }
        let sizes: Vec<_> = parts.iter().map(|&part| self.pages(part)).collect();
        let unfinished = self.cluster.checkpoints.delay();
        if let Err(error) = self.log_truncation(&parts, 0) {
            return tracing::warn!("{error}");
        }
        parts.iter().for_each(|&part| self.cluster.files.remove(part));
        drop(unfinished);
        for (part, pages) in parts.into_iter().zip(sizes) {
            for (part, pages) in [(part.space_map(), space_map_pages(pages)), (part, pages)] {
                self.cluster.pool.discard(part, 0, pages, may_yield);
                if let Err(error) = Wait::DataFileTruncate.during(|| self.cluster.pool.files.remove(part.0)) {
                    tracing::warn!("{error}");
                }
            }
        }
    }

    /// At start-up: the tables and indexes on disk that are not `live`.
    pub fn orphans(&self, live: &HashSet<FileId, impl BuildHasher>) -> Result<BTreeSet<FileId>> {
        let parts = self.cluster.pool.files.folder().numbers()?.into_iter().map(Part);
        let unnamed = [vec![FileId::CATALOG, FileId::CATALOG_INDEX], self.cluster.prepared_files()].concat();
        Ok(parts.map(Part::file).filter(|file| !live.contains(file) && !unnamed.contains(file)).collect())
    }

    pub fn remove_orphans(&self, live: &HashSet<FileId, impl BuildHasher>) -> Result<()> {
        self.orphans(live).map(|orphans| self.remove_files(orphans, false))
    }
}
