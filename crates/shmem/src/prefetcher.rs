//! Prefetching that is spread over other work.

use std::ops::Range;

const CACHE_LINE: usize = 64;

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
    pub fn advance(&mut self, lines: usize) {
        if self.0.is_empty() {
            return;
        }
        for _ in 0..lines {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: it has no effect that a program can observe, whatever the address.
            unsafe {
                use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
                _mm_prefetch(std::ptr::without_provenance(self.0.start), _MM_HINT_T0);
            }
            self.0.start += CACHE_LINE;
        }
    }
}
