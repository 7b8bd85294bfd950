//! The only door to files. Nothing above this crate opens, writes or syncs one by itself.
//!
//! | Module | Job |
//! |---|---|
//! | `device`, `os`, `frozen` | what a disk promises; the real one; one that forgets every change |
//! | `folder`, `file` | names, reads, writes and syncs, with their errors |
//! | [`page`], `page_folder`, `read_ahead` | checksummed pages in numbered files |
//! | `double_write` | mending pages that a power cut has torn |
//! | `page_copy` | reading pages beside a running server |
//! | [`cipher`], `keyring`, `encrypted_temporary` | encryption |

#![forbid(unsafe_code)]

pub mod cipher;
mod device;
mod double_write;
mod encrypted_temporary;
mod error;
mod file;
mod folder;
mod frozen;
mod keyring;
mod os;
pub mod page;
mod page_copy;
mod page_folder;
mod read_ahead;

pub use device::{Device, Handle};
pub use double_write::DoubleWrite;
pub use error::{Error, Result};
pub use file::File;
pub use folder::Folder;
pub use keyring::Keyring;
pub use os::Os;
pub use page_folder::PageFolder;

/// The CRC-32C of `bytes`, bound to the place where they belong, so that bytes which are intact
/// but stale or misplaced fail the check too.
#[inline]
pub fn checksum(place: u64, bytes: &[u8]) -> u32 {
    crc_fast::crc32_iscsi(bytes) ^ (place.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32
}
