//! The memory that all of a server's processes share.
//!
//! The supervisor carves it up before it forks, so a reference into it means the same in every
//! process. It starts as zeros, and a page of it costs nothing until it is touched. What lives in
//! it must be valid when zeroed, which rules out anything that points into one process's heap.

use std::io;
use std::ops::Deref;
use std::os::fd::OwnedFd;

use memmap2::{MmapOptions, MmapRaw};
use rustix::fs::{FallocateFlags, MemfdFlags};
use zerocopy::FromZeros;

/// Keeps separate allocations off each other's cache lines, and off the lines prefetched with them.
const ALIGNMENT: usize = 128;

pub struct Segment {
    file: OwnedFd,
    map: &'static MmapRaw,
    used: usize,
}

impl Segment {
    /// Reserves `capacity` bytes of address space, which stay mapped until the process ends.
    pub fn new(capacity: usize) -> io::Result<Self> {
        let file = rustix::fs::memfd_create("cohort", MemfdFlags::CLOEXEC)?;
        rustix::fs::ftruncate(&file, capacity as u64)?;
        let map = MmapOptions::new().map_raw(&file)?;
        Ok(Self { file, map: Box::leak(Box::new(map)), used: 0 })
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
        assert!(self.used <= self.map.len(), "the shared segment was sized too small");
        // SAFETY: the range is aligned, inside a mapping that is never unmapped, and handed out
        // once. It holds zeros, which `FromZeros` says are a valid `T`.
        unsafe { std::slice::from_raw_parts_mut(self.map.as_mut_ptr().add(start).cast(), len) }
    }

    /// Gives the memory back once no process uses it. It reads as zeros afterwards.
    pub fn discard(&self) -> io::Result<()> {
        let punch = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
        Ok(rustix::fs::fallocate(&self.file, punch, 0, self.map.len() as u64)?)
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
