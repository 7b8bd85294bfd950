//! The alarm: one comparison that tells running code to stop and look at its limits.
//!
//! Counting rows says little about time or memory, since one row can take a second or a gigabyte. So
//! two more things ring the alarm, at no cost to the code that causes them:
//!
//! ```text
//! the allocator   adds each block to IN_USE        ─┐
//! a CPU timer     lowers THRESHOLD below any value ─┴─▶ IN_USE > THRESHOLD
//! ```
//!
//! The timer counts CPU time, so the kernel serves it from its own tick, and it never wakes an idle process.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::io;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};
use std::time::Duration;

use nix::sys::signal::{SaFlags, SigAction, SigEvent, SigHandler, SigSet, SigevNotify, Signal, sigaction};
use nix::sys::timer::{Expiration, Timer, TimerSetTimeFlags};
use nix::time::ClockId;

use crate::malloc;

/// The kernel rounds this up to its tick, which is 1 to 10 ms.
const TIMER_PERIOD: Duration = Duration::from_millis(2);

thread_local! {
    static IN_USE: Cell<isize> = const { Cell::new(0) };
    static THRESHOLD: AtomicIsize = const { AtomicIsize::new(isize::MAX) };
}

#[inline]
pub fn is_ringing() -> bool {
    in_use() > THRESHOLD.with(|threshold| threshold.load(Relaxed))
}

/// The bytes that this thread has allocated, less those that it has freed.
#[inline]
pub(crate) fn in_use() -> isize {
    IN_USE.get()
}

/// Silences the alarm until [`in_use`] passes `bytes`, or the timer fires.
#[inline]
pub(crate) fn ring_above(bytes: isize) {
    THRESHOLD.with(|threshold| threshold.store(bytes, Relaxed));
}

/// Starts the timer. The process must have only one thread.
pub(crate) fn start_timer() -> io::Result<()> {
    extern "C" fn ring(_: i32) {
        ring_above(isize::MIN);
    }
    let signal = Signal::SIGVTALRM;
    // SAFETY: the handler only stores to an atomic, which has no initializer or destructor to run.
    unsafe {
        sigaction(signal, &SigAction::new(SigHandler::Handler(ring), SaFlags::SA_RESTART, SigSet::empty()))
    }?;
    let event = SigEvent::new(SigevNotify::SigevSignal { signal, si_value: 0 });
    let timer = Box::leak(Box::new(Timer::new(ClockId::CLOCK_THREAD_CPUTIME_ID, event)?));
    Ok(timer.set(Expiration::Interval(TIMER_PERIOD.into()), TimerSetTimeFlags::empty())?)
}

/// The system's allocator, counted. A program that does not install it has no memory limits.
pub struct CountingAllocator;

/// What a block takes up, with the allocator's own header and rounding.
#[inline]
fn footprint(size: usize) -> isize {
    size as isize + 16
}

// SAFETY: every call goes to `System` unchanged, and counting neither allocates nor unwinds.
unsafe impl GlobalAlloc for CountingAllocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        IN_USE.set(IN_USE.get().wrapping_add(footprint(layout.size())));
        malloc::made(unsafe { System.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        IN_USE.set(IN_USE.get().wrapping_add(footprint(layout.size())));
        malloc::made(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        IN_USE.set(IN_USE.get().wrapping_add(size as isize - layout.size() as isize));
        malloc::made(unsafe { System.realloc(block, layout, size) }, size)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        IN_USE.set(IN_USE.get().wrapping_sub(footprint(layout.size())));
        unsafe { System.dealloc(block, layout) }
    }
}
