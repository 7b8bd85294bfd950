//! Reader-writer latches that work across processes.
//!
//! ```text
//!  31          30         29 ........ 0
//! | EXCLUSIVE | SLEEPERS | shared holders |
//! ```
//!
//! A latch is held briefly, so a process that finds it taken spins, then sets SLEEPERS and sleeps
//! on the word. Whoever frees the latch clears the bit and wakes them all. SLEEPERS also turns new
//! readers away, so that a writer cannot starve. A process therefore never takes one latch twice.
//!
//! A session may not be suspended while it holds a latch: the next session of its backend could
//! block the whole process on it. Guards count themselves, and [`crate::fiber`] checks the count.

use std::cell::{Cell, UnsafeCell};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use zerocopy::FromZeros;

use crate::atomic::AtomicU32;
use crate::{LatchName, Segment, Wait, counters, futex, spin_until};

const EXCLUSIVE: u32 = 1 << 31;
const SLEEPERS: u32 = 1 << 30;

thread_local! {
    static HELD: Cell<u32> = const { Cell::new(0) };
}

pub(crate) fn any_held() -> bool {
    HELD.get() != 0
}

pub(crate) fn set_aside<T>(during: impl FnOnce() -> T) -> T {
    let held = HELD.take();
    let result = during();
    HELD.set(held);
    result
}

/// Forbids suspending the session while it lives.
struct Held(PhantomData<*const ()>);

impl Held {
    #[inline]
    fn new() -> Self {
        HELD.set(HELD.get() + 1);
        Self(PhantomData)
    }
}

impl Drop for Held {
    #[inline]
    fn drop(&mut self) {
        HELD.set(HELD.get() - 1);
    }
}

/// A stretch of code that changes shared state. A panic in it leaves that state half changed, so
/// it aborts the process, and the supervisor recovers from the WAL.
pub struct Critical {
    _held: Held,
    entered_while_panicking: bool,
}

impl Critical {
    #[inline]
    pub fn enter() -> Self {
        Self { _held: Held::new(), entered_while_panicking: std::thread::panicking() }
    }
}

impl Drop for Critical {
    #[inline]
    fn drop(&mut self) {
        if std::thread::panicking() && !self.entered_while_panicking {
            std::process::abort();
        }
    }
}

#[derive(Default, FromZeros)]
#[repr(transparent)]
struct Word(AtomicU32);

impl Word {
    #[inline]
    fn try_shared(&self) -> bool {
        let state = self.0.load();
        state & (EXCLUSIVE | SLEEPERS) == 0 && self.0.compare_and_set(state, state + 1)
    }

    #[inline]
    fn try_exclusive(&self) -> bool {
        let state = self.0.load();
        state & !SLEEPERS == 0 && self.0.compare_and_set(state, state | EXCLUSIVE)
    }

    /// `blocking` are the bits of the word that keep `attempt` from succeeding.
    #[cold]
    fn acquire(&self, name: Wait, attempt: fn(&Self) -> bool, blocking: u32) {
        let mut waiting = None;
        while !spin_until(|| attempt(self)) {
            waiting.get_or_insert_with(|| name.begin());
            let state = self.0.load();
            if state & blocking != 0 && self.0.compare_and_set(state, state | SLEEPERS) {
                futex::wait(&self.0, state | SLEEPERS, None);
            }
        }
    }

    #[inline]
    fn shared<'a, T>(&'a self, name: Wait, data: &'a UnsafeCell<T>) -> Shared<'a, T> {
        counters::acquired(name);
        if !self.try_shared() {
            self.acquire(name, Self::try_shared, EXCLUSIVE | SLEEPERS);
        }
        Shared { word: self, data, _held: Held::new() }
    }

    #[inline]
    fn exclusive<'a, T>(&'a self, name: Wait, data: &'a UnsafeCell<T>) -> Exclusive<'a, T> {
        counters::acquired(name);
        if !self.try_exclusive() {
            self.acquire(name, Self::try_exclusive, !SLEEPERS);
        }
        Exclusive { _critical: Critical::enter(), _release: Release(self), data }
    }
}

/// A latch beside the data that it guards, both in the segment. `N` is one of [`crate::latches`].
#[derive(Default, FromZeros)]
#[repr(C)]
pub struct Latch<T, N> {
    name: PhantomData<fn() -> N>,
    word: Word,
    data: UnsafeCell<T>,
}

// SAFETY: as for `RwLock`: the word admits one writer or any number of readers to `data`.
unsafe impl<T: Send + Sync, N> Sync for Latch<T, N> {}

impl<T, N: LatchName> Latch<T, N> {
    #[inline]
    pub fn shared(&self) -> Shared<'_, T> {
        self.word.shared(N::WAIT, &self.data)
    }

    #[inline]
    pub fn exclusive(&self) -> Exclusive<'_, T> {
        self.word.exclusive(N::WAIT, &self.data)
    }

    #[inline]
    pub fn try_shared(&self) -> Option<Shared<'_, T>> {
        self.word.try_shared().then(|| {
            counters::acquired(N::WAIT);
            Shared { word: &self.word, data: &self.data, _held: Held::new() }
        })
    }

    #[inline]
    pub fn try_exclusive(&self) -> Option<Exclusive<'_, T>> {
        self.word.try_exclusive().then(|| {
            counters::acquired(N::WAIT);
            Exclusive { _critical: Critical::enter(), _release: Release(&self.word), data: &self.data }
        })
    }
}

/// One latch over several parts of the segment. `T` is private to each process, so its fields must
/// all be the references that [`Segment::exclusive`] and [`Segment::exclusive_slice`] hand out.
pub struct Latched<T, N> {
    name: PhantomData<fn() -> N>,
    word: &'static Word,
    view: UnsafeCell<T>,
}

// SAFETY: as for `Latch`.
unsafe impl<T: Send + Sync, N> Sync for Latched<T, N> {}

impl<T, N: LatchName> Latched<T, N> {
    pub fn new(segment: &mut Segment, view: T) -> Self {
        Self { name: PhantomData, word: segment.shared(), view: UnsafeCell::new(view) }
    }

    #[inline]
    pub fn shared(&self) -> Shared<'_, T> {
        self.word.shared(N::WAIT, &self.view)
    }

    #[inline]
    pub fn exclusive(&self) -> Exclusive<'_, T> {
        self.word.exclusive(N::WAIT, &self.view)
    }
}

pub struct Shared<'a, T> {
    word: &'a Word,
    data: &'a UnsafeCell<T>,
    _held: Held,
}

impl<T> Deref for Shared<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: this guard is counted in the word, which keeps writers out.
        unsafe { &*self.data.get() }
    }
}

impl<T> Drop for Shared<'_, T> {
    #[inline]
    fn drop(&mut self) {
        // If the exchange fails, a writer has slipped in and will do the waking.
        if self.word.0.fetch_sub(1) == SLEEPERS | 1 && self.word.0.compare_and_set(SLEEPERS, 0) {
            futex::wake_all(&self.word.0);
        }
    }
}

pub struct Exclusive<'a, T> {
    // Dropped first, so that a panic aborts before anybody else gets in.
    _critical: Critical,
    _release: Release<'a>,
    data: &'a UnsafeCell<T>,
}

struct Release<'a>(&'a Word);

impl Drop for Release<'_> {
    #[inline]
    fn drop(&mut self) {
        let Word(word) = self.0;
        if word.swap(0) & SLEEPERS != 0 {
            futex::wake_all(word);
        }
    }
}

impl<T> Deref for Exclusive<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: this guard holds EXCLUSIVE, which keeps everybody else out.
        unsafe { &*self.data.get() }
    }
}

impl<T> DerefMut for Exclusive<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as above, and the borrow of the guard is unique.
        unsafe { &mut *self.data.get() }
    }
}
