//! What every page on disk has in common. Integers are little-endian here and in all other formats.
//!
//! | Offset | Size | |
//! |---|---|---|
//! | 0 | 4 | checksum of the rest of the page, bound to the page's key |
//! | 4 | 8 | LSN: the end of the last WAL record that changed the page |
//! | 12 | 8148 | body, laid out by the page's owner |
//! | 8160 | 32 | zeros; in an encrypted folder, a salt and a tag, and the body is encrypted |
//!
//! A page of nothing but zeros is blank. That is damage unless its owner knows it to be unwritten.

pub const SIZE: usize = 8192;
pub const BODY_START: usize = 12;
pub const BODY_END: usize = SIZE - crate::cipher::OVERHEAD;

pub type Page = [u8; SIZE];

#[inline]
pub fn lsn(page: &Page) -> u64 {
    u64::from_le_bytes(*page[4..].first_chunk().expect("in range"))
}

#[inline]
pub fn set_lsn(page: &mut Page, lsn: u64) {
    page[4..BODY_START].copy_from_slice(&lsn.to_le_bytes());
}

pub(crate) fn seal(key: u64, page: &mut Page) {
    let checksum = crate::checksum(key, &page[4..]);
    page[..4].copy_from_slice(&checksum.to_le_bytes());
}

pub(crate) fn is_sealed(key: u64, page: &Page) -> bool {
    page[..4] == crate::checksum(key, &page[4..]).to_le_bytes()
}

pub(crate) fn is_valid(key: u64, page: &Page) -> bool {
    is_sealed(key, page) || is_blank(page)
}

pub fn is_blank(page: &Page) -> bool {
    *page == [0; SIZE]
}
