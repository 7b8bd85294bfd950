//! Fibers: what lets the engine be plain, synchronous code although a backend serves many sessions.
//!
//! A session that has messages to handle borrows a stack and runs on it. When something deep in
//! the engine must wait, [`wait`] switches back to the event loop, which runs other sessions.
//!
//! ```text
//! event loop ── poll ──▶ execute ▶ update ▶ row is locked ▶ wait ─┐
//!     ▲─────────────────────── Step::Wait ────────────────────────┘
//!     └── woken: poll ──▶ ... carries on in `update` ... ── Step::Done
//! ```
//!
//! A switch costs a few nanoseconds. An idle session has no stack, and stacks are reused newest
//! first, so a busy backend keeps working in the same few cache lines.

use std::cell::{Cell, RefCell};
use std::task::Waker;
use std::time::{Duration, Instant};

use corosensei::stack::{DefaultStack, Stack};
use corosensei::{Coroutine, CoroutineResult, Yielder};

use crate::Wait;

const STACK_SIZE: usize = 8 << 20;
/// What must be left of a stack for another level of recursion to start.
const STACK_RESERVE: usize = 1 << 20;
/// A stack that has been used deeper than this is given back to the system.
const POOLED_DEPTH: usize = 256 << 10;
/// Giving back this many stacks takes about a time slice.
const STACKS_SHED_AT_ONCE: usize = 128;
/// How long a session may run before the others of its backend get a turn.
const TIME_SLICE: Duration = Duration::from_millis(1);

/// Why a fiber gave control back to the event loop.
pub enum Step<T> {
    Done(T),
    /// Poll again when the waker fires, or at the deadline.
    Wait(Option<Instant>),
    /// Poll again after the others have had a turn.
    Yield,
}

#[derive(Clone, Copy)]
enum Suspension {
    Wait(Option<Instant>),
    Yield,
    Pause,
}

/// The innermost running fiber.
#[derive(Clone, Copy)]
struct Running {
    yielder: *const Yielder<(), Suspension>,
    stack_limit: usize,
}

thread_local! {
    static RUNNING: Cell<Option<Running>> = const { Cell::new(None) };
    static WAKER: RefCell<Waker> = RefCell::new(Waker::noop().clone());
    static SLICE_END: Cell<Option<Instant>> = const { Cell::new(None) };
    static WENT_DEEP: Cell<bool> = const { Cell::new(false) };
    static STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
    /// How many at the bottom of `STACKS` have lain there since the last [`shed_stacks`].
    static UNUSED_STACKS: Cell<usize> = const { Cell::new(0) };
}

pub struct Fiber<T> {
    coroutine: Option<Coroutine<(), Suspension, T>>,
    went_deep: bool,
}

/// Puts the outer fiber back in charge, also when the inner one panics.
struct Restore(Option<Running>);

impl Drop for Restore {
    fn drop(&mut self) {
        RUNNING.set(self.0);
    }
}

impl<T: 'static> Fiber<T> {
    pub fn new(body: impl FnOnce() -> T + 'static) -> Self {
        let (stack, left) = STACKS.with_borrow_mut(|stacks| (stacks.pop(), stacks.len()));
        UNUSED_STACKS.set(UNUSED_STACKS.get().min(left));
        let stack =
            stack.unwrap_or_else(|| DefaultStack::new(STACK_SIZE).expect("address space for a stack"));
        let stack_limit = stack.limit().get();
        let coroutine = Coroutine::with_stack(stack, move |yielder, ()| {
            RUNNING.set(Some(Running { yielder, stack_limit }));
            body()
        });
        Self { coroutine: Some(coroutine), went_deep: false }
    }

    fn resume(&mut self) -> CoroutineResult<Suspension, T> {
        let _outer = Restore(RUNNING.get());
        let result = self.coroutine.as_mut().expect("the fiber has not finished").resume(());
        self.went_deep |= WENT_DEEP.take();
        if let Some(finished) =
            self.coroutine.take_if(|coroutine| coroutine.done()).filter(|_| !self.went_deep)
        {
            STACKS.with_borrow_mut(|stacks| stacks.push(finished.into_stack()));
        }
        result
    }

    /// Runs a session's fiber from the event loop.
    pub fn poll(&mut self, waker: &Waker) -> Step<T> {
        WAKER.with_borrow_mut(|current| current.clone_from(waker));
        match self.resume() {
            CoroutineResult::Return(result) => Step::Done(result),
            CoroutineResult::Yield(Suspension::Wait(deadline)) => Step::Wait(deadline),
            CoroutineResult::Yield(Suspension::Yield | Suspension::Pause) => Step::Yield,
        }
    }

    /// Runs a fiber from inside another, until it calls [`pause`] (`None`) or returns. When it
    /// waits, so does the caller.
    pub fn advance(&mut self) -> Option<T> {
        loop {
            match self.resume() {
                CoroutineResult::Return(result) => return Some(result),
                CoroutineResult::Yield(Suspension::Pause) => return None,
                CoroutineResult::Yield(other) => suspend(other),
            }
        }
    }
}

/// Gives back some of the stacks that nobody has needed since the last call, and tells how many.
pub fn shed_stacks() -> usize {
    STACKS.with_borrow_mut(|stacks| {
        let shed = stacks.drain(..UNUSED_STACKS.get().min(STACKS_SHED_AT_ONCE)).count();
        UNUSED_STACKS.set(stacks.len());
        shed
    })
}

/// Outside a fiber there is nothing to switch to, and this returns at once.
fn suspend(why: Suspension) {
    let Some(running) = RUNNING.get() else { return };
    assert!(!crate::latch::any_held(), "a session was about to wait while it held a latch");
    // SAFETY: `RUNNING` is set only while its fiber runs, and the yielder lives on that stack.
    unsafe { &*running.yielder }.suspend(why);
    RUNNING.set(Some(running));
}

pub(crate) fn set_aside<T>(during: impl FnOnce() -> T) -> T {
    let _running = Restore(RUNNING.take());
    let (waker, slice_end) = (waker(), SLICE_END.take());
    let result = during();
    WAKER.set(waker);
    SLICE_END.set(slice_end);
    result
}

/// Whether the caller may [`wait`]. If not, it has to block its process.
#[inline]
pub fn can_wait() -> bool {
    RUNNING.get().is_some() && !crate::latch::any_held() && !std::thread::panicking()
}

/// Suspends the session until its [`waker`] fires or `deadline` passes. It may return early.
pub fn wait(why: Wait, deadline: Option<Instant>) {
    why.during(|| suspend(Suspension::Wait(deadline)));
}

/// Returns from the [`Fiber::advance`] that runs this fiber.
pub fn pause() {
    suspend(Suspension::Pause);
}

pub fn waker() -> Waker {
    WAKER.with_borrow(Clone::clone)
}

/// To be called when the event loop gives a session a turn.
#[inline]
pub fn start_slice() {
    SLICE_END.set(Some(Instant::now() + TIME_SLICE));
}

pub fn slice_is_over() -> bool {
    SLICE_END.get().is_some_and(|end| Instant::now() >= end)
}

/// Lets the backend's other sessions run if this one has had its time slice.
pub fn share_cpu(now: Instant) {
    match SLICE_END.get() {
        None => SLICE_END.set(Some(now + TIME_SLICE)),
        Some(end) if now >= end && can_wait() => {
            SLICE_END.set(None);
            suspend(Suspension::Yield);
        }
        Some(_) => {}
    }
}

#[inline]
pub fn stack_is_low() -> bool {
    let here = 0u8;
    let left = RUNNING.get().map_or(usize::MAX, |running| (&raw const here).addr() - running.stack_limit);
    if left >= STACK_SIZE - POOLED_DEPTH {
        return false;
    }
    WENT_DEEP.set(true);
    left < STACK_RESERVE
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stacks_of_a_burst_go_back_and_the_one_in_use_stays() {
        let mut burst: Vec<_> = (0..200).map(|_| Fiber::new(|| ())).collect();
        burst.iter_mut().for_each(|fiber| fiber.advance().unwrap());
        let shed = [(); 4].map(|()| {
            Fiber::new(|| ()).advance().unwrap();
            shed_stacks()
        });
        assert_eq!(shed, [0, STACKS_SHED_AT_ONCE, 199 - STACKS_SHED_AT_ONCE, 0]);
    }
}
