//! The memory that all of a server's processes share.
//!
//! The supervisor carves it up before it forks, so a reference into it means the same in every
//! process. It starts as zeros, and a page of it costs nothing until it is touched. What lives in
//! it must be valid when zeroed, which rules out anything that points into one process's heap.

use std::cell::UnsafeCell;
use std::io;
use std::ops::Deref;

use memmap2::MmapOptions;
use rustix::fs::MemfdFlags;
use rustix::mm::{Advice, MapFlags, ProtFlags};
use zerocopy::FromZeros;

/// Keeps separate allocations off each other's cache lines, and off the lines prefetched with them.
const ALIGNMENT: usize = 128;

const HUGE_PAGE: usize = 2 << 20;
const MADV_COLLAPSE: i32 = 25;

pub struct Segment {
    memory: &'static [UnsafeCell<u8>],
    used: usize,
}

impl Segment {
    /// Reserves `capacity` bytes of address space, which stay mapped until the process ends.
    pub fn new(capacity: usize) -> io::Result<Self> {
        let file = rustix::fs::memfd_create("cohort", MemfdFlags::CLOEXEC)?;
        rustix::fs::ftruncate(&file, capacity as u64)?;
        let space = Box::leak(Box::new(MmapOptions::new().len(capacity + HUGE_PAGE).map_raw(&file)?));
        // Huge pages need the file to start at an address that is a multiple of their size.
        let start = space.as_mut_ptr().map_addr(|address| address.next_multiple_of(HUGE_PAGE));
        let (protection, flags) = (ProtFlags::READ | ProtFlags::WRITE, MapFlags::SHARED | MapFlags::FIXED);
        // SAFETY: the new mapping replaces part of `space`, which is never used or unmapped.
        let memory = unsafe {
            rustix::mm::mmap(start.cast(), capacity, protection, flags, &file, 0)?;
            std::slice::from_raw_parts(start.cast(), capacity)
        };
        Ok(Self { memory, used: 0 })
    }

    pub fn shared<T: FromZeros + Sync>(&mut self) -> &'static T {
        self.exclusive()
    }

    pub fn shared_slice<T: FromZeros + Sync>(&mut self, len: usize) -> &'static [T] {
        self.exclusive_slice(len)
    }

    /// For use behind a [`crate::Latched`].
    pub fn exclusive<T: FromZeros>(&mut self) -> &'static mut T {
        &mut self.exclusive_slice(1)[0]
    }

    /// For use behind a [`crate::Latched`].
    pub fn exclusive_slice<T: FromZeros>(&mut self, len: usize) -> &'static mut [T] {
        let start = self.used.next_multiple_of(ALIGNMENT.max(align_of::<T>()));
        self.used = start + size_of::<T>() * len;
        assert!(self.used <= self.memory.len(), "the shared segment was sized too small");
        // SAFETY: the range is aligned, inside a mapping that is never unmapped, and handed out
        // once. It holds zeros, which `FromZeros` says are a valid `T`.
        unsafe {
            std::slice::from_raw_parts_mut(UnsafeCell::raw_get(self.memory.as_ptr()).add(start).cast(), len)
        }
    }

    /// Gives the memory back once no process uses it. It reads as zeros afterwards.
    pub fn discard(&self) -> io::Result<()> {
        let start = UnsafeCell::raw_get(self.memory.as_ptr()).cast();
        // SAFETY: the range stays mapped, and zeros are valid for all that is in it.
        Ok(unsafe { rustix::mm::madvise(start, self.memory.len(), Advice::LinuxRemove) }?)
    }
}

/// Asks for the huge pages that begin within `value` to be real ones. That spares most page faults
/// and TLB misses in the buffer pool. Where the kernel declines, nothing changes.
pub fn use_huge_pages<T: ?Sized>(value: &'static T) {
    let start = std::ptr::from_ref(value).cast::<u8>();
    for offset in (start.align_offset(HUGE_PAGE)..size_of_val(value)).step_by(HUGE_PAGE) {
        let page = start.wrapping_add(offset).cast_mut().cast();
        // SAFETY: neither advice changes any contents. The first gives the second a page to start from.
        unsafe {
            nix::libc::madvise(page, 1, nix::libc::MADV_POPULATE_READ);
            nix::libc::madvise(page, HUGE_PAGE, MADV_COLLAPSE);
        }
    }
}

/// A value with a cache line to itself.
#[derive(Default, FromZeros)]
#[repr(C, align(64))]
pub struct Padded<T>(T);

impl<T> Deref for Padded<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
