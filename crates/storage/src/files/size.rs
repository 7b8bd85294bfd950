//! Growing, cutting and removing files.
//!
//! Growth has a light latch per file, outside the lock manager. Disk space is reserved many pages at
//! a time, so most new pages cost no system call, and a full disk stops the writer that asks for a
//! page and not the cleaner that writes it later. Growth is not logged: replaying a page's first
//! change grows the file again.

use std::collections::{BTreeSet, HashSet};
use std::hash::BuildHasher;

use cohort_disk::page;
use cohort_txn::{Error, Result};
use cohort_wal::record::{Kind, Payload};

use super::{FileId, FileState, PAGE_BITS, Part};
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
            let wanted = pages + (pages / 4).min(MAX_GROWTH);
            self.cluster.pool.files.file(part.0)?.reserve(bytes(*reserved), bytes(wanted - *reserved))?;
            *reserved = wanted;
        }
        Ok(())
    }

    /// Adds a page of zeros, which is latched before anybody else can learn of it.
    pub(crate) fn extend(&self, part: Part) -> Result<PageMut> {
        let state = self.file_or_add(part)?;
        let empty = self.empty_frame()?;
        let mut reserved = state.reserved.exclusive();
        let number = state.pages.load();
        if let Err(error) = self.reserve(part, &mut reserved, number + 1) {
            self.cluster.pool.give_back(empty);
            return Err(error);
        }
        let page = self.create_page(part.page(number), empty)?;
        state.pages.store(number + 1);
        Ok(page)
    }

    /// Gives the file at least `pages` pages.
    #[inline]
    pub(crate) fn extend_to(&self, part: Part, pages: u32) -> Result<()> {
        let state = self.file_or_add(part)?;
        if state.pages.load() < pages {
            let mut reserved = state.reserved.exclusive();
            self.reserve(part, &mut reserved, pages)?;
            state.pages.fetch_max(pages);
        }
        Ok(())
    }

    /// Takes stock of the folder. After a crash, what is not logged cannot be trusted and goes.
    pub(crate) fn survey_files(&self, after_crash: bool) -> Result<()> {
        let files = &self.cluster.pool.files;
        for part in files.folder().numbers()?.into_iter().map(Part) {
            if after_crash && !part.is_logged() {
                files.remove(part.0)?;
            } else if !part.is_space_map() {
                let state = self.file_or_add(part)?;
                state.pages.store(files.file(part.0)?.size()?.div_ceil(page::SIZE as u64) as u32);
                *state.reserved.exclusive() = state.pages.load();
            }
        }
        files.folder().sync();
        Ok(())
    }

    /// Recovery must hear that pages are gone before they go, or it would miss them.
    fn log_truncation(&self, parts: &[Part], pages: u32) {
        let wal = self.cluster.wal;
        let logged = parts.iter().filter(|part| part.is_logged());
        let records = logged.map(|part| wal.append(Payload::new(Kind::Truncate).int(part.0).int(pages)));
        records.max().into_iter().for_each(|lsn| wal.flush(lsn));
    }

    /// Cuts a file that nobody else is using down to `pages`.
    pub(crate) fn truncate(&self, part: Part, state: &FileState, pages: u32) {
        // No checkpoint may pass the record while the disk still has the old pages.
        let _unfinished = self.cluster.checkpoints.delay();
        self.log_truncation(&[part], pages);
        self.cut(part, state, pages).unwrap_or_else(|error| self.cluster.folder.halt(&error));
    }

    pub(crate) fn cut(&self, part: Part, state: &FileState, pages: u32) -> cohort_disk::Result<()> {
        self.cluster.pool.discard(part, pages, state.pages.swap(pages));
        *state.reserved.exclusive() = pages;
        if let Some(file) = self.cluster.pool.files.existing_file(part.0)? {
            file.truncate(bytes(pages).min(file.size()?))?;
            file.sync();
        }
        Ok(())
    }

    /// Removes tables and indexes that nobody can reach any more. One that is left behind, by a
    /// failure or a crash, is removed at the next start.
    pub(crate) fn remove_files(&self, files: impl IntoIterator<Item = FileId>) {
        let parts = files.into_iter().flat_map(|file| [file.main(), file.values()]);
        let parts: Vec<_> = parts.filter(|&part| self.file(part).is_some()).collect();
        self.log_truncation(&parts, 0);
        for part in parts {
            let pages = self.pages(part);
            self.cluster.files.remove(part);
            for (part, pages) in [(part.space_map(), space_map_pages(pages)), (part, pages)] {
                self.cluster.pool.discard(part, 0, pages);
                if let Err(error) = self.cluster.pool.files.remove(part.0) {
                    tracing::warn!("{error}");
                }
            }
        }
    }

    /// At start-up: removes every table and index that is not `live`.
    pub fn remove_orphans(&self, live: &HashSet<FileId, impl BuildHasher>) -> Result<()> {
        let parts = self.cluster.pool.files.folder().numbers()?.into_iter().map(Part);
        let unnamed = [vec![FileId::CATALOG, FileId::CATALOG_INDEX], self.cluster.prepared_files()].concat();
        let is_orphan = |file: &FileId| !live.contains(file) && !unnamed.contains(file);
        let orphans: BTreeSet<_> = parts.map(Part::file).filter(is_orphan).collect();
        self.remove_files(orphans);
        Ok(())
    }
}
