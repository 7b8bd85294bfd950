//! A circular buffer that several processes fill at once, each in a range of its own.

use std::cell::UnsafeCell;

use crate::Segment;

/// Positions grow without end, and wrap around the capacity. The caller's protocol keeps a range
/// from being written while it is read or written elsewhere. No reference to the bytes is ever
/// made, so a fault in that protocol yields wrong bytes and nothing worse.
#[derive(Clone, Copy)]
pub struct ByteRing(&'static [UnsafeCell<u8>]);

// SAFETY: see above.
unsafe impl Sync for ByteRing {}
// SAFETY: see above.
unsafe impl Send for ByteRing {}

impl ByteRing {
    /// The capacity is rounded up to a power of two.
    pub fn new(segment: &mut Segment, capacity: usize) -> Self {
        Self(segment.exclusive_slice(capacity.next_power_of_two()))
    }

    pub fn capacity(self) -> u64 {
        self.0.len() as u64
    }

    /// The ring's base, the offset of `position`, and how much of `len` fits before the wrap.
    #[inline]
    fn locate(self, position: u64, len: usize) -> (*mut u8, usize, usize) {
        assert!(len <= self.0.len());
        let offset = position as usize & (self.0.len() - 1);
        (UnsafeCell::raw_get(self.0.as_ptr()), offset, len.min(self.0.len() - offset))
    }

    #[inline]
    pub fn write(self, position: u64, bytes: &[u8]) {
        let (base, offset, first) = self.locate(position, bytes.len());
        // SAFETY: `locate` keeps both pieces inside the ring, which `bytes` cannot overlap.
        unsafe {
            base.add(offset).copy_from_nonoverlapping(bytes.as_ptr(), first);
            if first < bytes.len() {
                base.copy_from_nonoverlapping(bytes.as_ptr().add(first), bytes.len() - first);
            }
        }
    }

    pub fn read(self, position: u64, bytes: &mut [u8]) {
        let (base, offset, first) = self.locate(position, bytes.len());
        // SAFETY: as in `write`.
        unsafe {
            base.add(offset).copy_to_nonoverlapping(bytes.as_mut_ptr(), first);
            base.copy_to_nonoverlapping(bytes.as_mut_ptr().add(first), bytes.len() - first);
        }
    }
}
