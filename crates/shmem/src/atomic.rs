//! Atomics for the shared segment.
//!
//! `load`, `store` and the read-modify-write operations are sequentially consistent. Most of the
//! engine's protocols have the shape "publish mine, then look at yours" on both sides, and any
//! weaker ordering lets each side miss the other. `store_release` and `count` are for the places
//! that need less. With the `model` feature, every operation is also a scheduling point.

use std::sync::atomic::{self, Ordering::Relaxed, Ordering::Release, Ordering::SeqCst};

use zerocopy::FromZeros;

#[inline]
fn step() {
    #[cfg(feature = "model")]
    crate::model::step();
}

macro_rules! atomic {
    ($name:ident, $int:ty) => {
        #[derive(Debug, Default, FromZeros)]
        #[repr(transparent)]
        pub struct $name(pub(crate) atomic::$name);

        impl $name {
            #[inline]
            pub fn load(&self) -> $int {
                step();
                self.0.load(SeqCst)
            }

            #[inline]
            pub fn store(&self, value: $int) {
                step();
                self.0.store(value, SeqCst);
            }

            /// Ordered after earlier writes, but a later load may pass it.
            #[inline]
            pub fn store_release(&self, value: $int) {
                step();
                self.0.store(value, Release);
            }

            /// For whoever has it to itself, as under an exclusive latch.
            #[inline]
            pub fn get_mut(&mut self) -> &mut $int {
                self.0.get_mut()
            }

            /// Adds to a statistic that orders nothing.
            #[inline]
            pub fn count(&self, amount: $int) {
                self.0.fetch_add(amount, Relaxed);
            }

            /// Replaces `current` with `new`, and tells whether it did.
            #[inline]
            pub fn compare_and_set(&self, current: $int, new: $int) -> bool {
                step();
                self.0.compare_exchange(current, new, SeqCst, SeqCst).is_ok()
            }

            atomic!(@modify $int: swap fetch_add fetch_sub fetch_or fetch_and fetch_max fetch_min);
        }
    };
    (@modify $int:ty: $($operation:ident)*) => {$(
        #[inline]
        pub fn $operation(&self, value: $int) -> $int {
            step();
            self.0.$operation(value, SeqCst)
        }
    )*};
}

atomic!(AtomicU8, u8);
atomic!(AtomicU32, u32);
atomic!(AtomicU64, u64);

/// A word that only one process writes, and that orders nothing. Sums wrap around.
#[derive(Debug, Default, FromZeros)]
#[repr(transparent)]
pub struct Counter(atomic::AtomicU64);

impl Counter {
    #[inline]
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    #[inline]
    pub fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    #[inline]
    pub fn add(&self, amount: u64) {
        self.set(self.get().wrapping_add(amount));
    }
}

/// Keeps later loads from passing earlier `store_release`s.
#[inline]
pub fn fence() {
    atomic::fence(SeqCst);
}
