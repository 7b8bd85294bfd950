//! Asking for memory to be in the CPU's cache before it is read.

use std::ops::Range;

const CACHE_LINE: usize = 64;

#[inline]
fn prefetch_line(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it has no effect that a program can observe, whatever the address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch(std::ptr::without_provenance(address), _MM_HINT_T0);
    }
    _ = address;
}

/// Asks for all of `bytes` at once.
#[inline]
pub fn prefetch(bytes: &[u8]) {
    bytes.chunks(CACHE_LINE).for_each(|line| prefetch_line(line.as_ptr().addr()));
}

/// Brings a value into the CPU's cache a few lines at a time, between other work. Asking for many lines at
/// once would stall, since the CPU tracks only so many. It reads nothing, so it needs no latch.
#[derive(Default)]
pub struct Prefetcher(Range<usize>);

impl Prefetcher {
    #[inline]
    pub fn new<T: ?Sized>(value: &T) -> Self {
        let start = std::ptr::from_ref(value).addr();
        Self(start..start + size_of_val(value))
    }

    #[inline]
    pub fn skip(self, bytes: usize) -> Self {
        Self(self.0.start + bytes..self.0.end)
    }

    #[inline]
    pub fn advance(&mut self, lines: usize) {
        if self.0.is_empty() {
            return;
        }
        for _ in 0..lines {
            prefetch_line(self.0.start);
            self.0.start += CACHE_LINE;
        }
    }
}
