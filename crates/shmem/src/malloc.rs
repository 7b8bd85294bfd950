//! Keeping the system's allocator from pausing a backend.
//!
//! Copying a growing list of 64 MB, or unmapping it in small pages, takes over 10 ms, during which no
//! other session runs. So a large block has a mapping of its own, which grows without a copy, in huge pages.

use nix::libc;

const LARGE_BLOCK: usize = 4 << 20;
const PAGE: usize = 4096;

pub(crate) fn tune() {
    // SAFETY: these have no preconditions.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, LARGE_BLOCK as i32);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * LARGE_BLOCK as i32);
        // Small free blocks would otherwise pile up, to be merged all at once.
        libc::mallopt(libc::M_MXFAST, 0);
    }
}

/// Passes on what the system's allocator has just returned.
#[inline]
pub(crate) fn made(block: *mut u8, size: usize) -> *mut u8 {
    if size >= LARGE_BLOCK && !block.is_null() {
        let before = block.addr() % PAGE;
        // SAFETY: the block is the allocator's, and the advice changes no contents.
        unsafe {
            let len = before + libc::malloc_usable_size(block.cast());
            libc::madvise(block.wrapping_sub(before).cast(), len, libc::MADV_HUGEPAGE);
        }
    }
    block
}

/// Returns free pages to the system. Only glibc keeps them until it is asked.
pub(crate) fn release_free_pages() {
    // SAFETY: it has no preconditions.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0);
    }
}
