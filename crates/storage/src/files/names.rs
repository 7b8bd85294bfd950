//! How tables and indexes are named on disk.
//!
//! ```text
//!  63                   33 32         31    30 29            0
//! | a number, never reused | unlogged | fork | page in the file |    a page's key
//! |<─────────── FileId ─────────────>|
//! |<────────── Part: the file's name, in decimal ─>|
//! ```
//!
//! Fork 0 holds the rows or the index, and fork 2 a table's oversized values. Forks 1 and 3 are
//! their space maps.

use cohort_disk::{Folder, PageFolder};
use cohort_txn::{Clog, Result};
use cohort_wal::record::{Fields, malformed};

pub(crate) const PAGE_BITS: u32 = 30;

/// The tables, indexes and sequences of a data folder.
pub(crate) fn page_files(data: &Folder) -> Result<PageFolder> {
    Ok(PageFolder::new(data.child("pages")?, PAGE_BITS))
}

pub(crate) fn clog_files(data: &Folder) -> Result<PageFolder> {
    Ok(PageFolder::new(data.child("clog")?, Clog::FILE_BITS))
}

/// Reads a file's name from a WAL record, and then a page's number or a number of pages. A
/// `Truncate` record is a list of these.
#[inline]
pub(crate) fn read_extent(fields: &mut Fields<'_>) -> Result<(Part, u32)> {
    let (part, pages) = (Part(fields.int()?), fields.int()?);
    if pages >> PAGE_BITS == 0 { Ok((part, pages)) } else { Err(malformed().into()) }
}

/// The storage of one table or index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

impl FileId {
    pub const CATALOG: Self = Self(2);
    pub const CATALOG_INDEX: Self = Self(4);

    pub(crate) fn new(number: u32, logged: bool) -> Self {
        Self(number << 1 | u32::from(!logged))
    }

    pub(crate) fn main(self) -> Part {
        Part(u64::from(self.0) << 2)
    }

    pub(crate) fn values(self) -> Part {
        Part(self.main().0 | 2)
    }
}

/// One file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Part(pub u64);

impl Part {
    pub fn file(self) -> FileId {
        FileId((self.0 >> 2) as u32)
    }

    pub fn space_map(self) -> Self {
        Self(self.0 | 1)
    }

    pub fn is_space_map(self) -> bool {
        self.0 & 1 != 0
    }

    /// What is not logged is removed after a crash.
    #[inline]
    pub fn is_logged(self) -> bool {
        self.0 & 0b101 == 0
    }

    #[inline]
    pub fn page(self, number: u32) -> PageKey {
        PageKey(self.0 << PAGE_BITS | u64::from(number))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PageKey(pub u64);

impl PageKey {
    #[inline]
    pub fn part(self) -> Part {
        Part(self.0 >> PAGE_BITS)
    }

    #[inline]
    pub fn number(self) -> u32 {
        self.0 as u32 & ((1 << PAGE_BITS) - 1)
    }
}
