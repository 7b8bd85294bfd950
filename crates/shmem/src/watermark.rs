//! A rising counter that sessions wait on, such as the flushed end of the WAL.
//!
//! Waiters are queued in their own backend, which publishes only the lowest value that it wants.
//! One flush can then release a thousand sessions at the cost of one doorbell per backend.
//!
//! ```text
//! backend 0 queues 120, 130, 400    wants 120       the level rises from 100 to 150:
//! backend 1 queues 300              wants 300       only backend 0 is rung, and it wakes two sessions
//! ```

use std::cell::RefCell;
use std::collections::VecDeque;
use std::task::{Poll, Waker};

use crate::atomic::AtomicU64;
use crate::{Padded, Segment, Wakeups};

const NOTHING_WANTED: u64 = 0;

#[derive(Clone, Copy)]
pub struct Watermark {
    level: &'static AtomicU64,
    wanted: &'static [Padded<AtomicU64>],
    wakeups: &'static Wakeups,
}

impl Watermark {
    pub fn new(segment: &mut Segment, wakeups: &'static Wakeups) -> Self {
        Self { level: segment.shared(), wanted: segment.shared_slice(wakeups.backends()), wakeups }
    }

    #[inline]
    pub fn get(&self) -> u64 {
        self.level.load()
    }

    pub fn raise(&self, level: u64) {
        if self.level.load() >= level || self.level.fetch_max(level) >= level {
            return;
        }
        for (backend, wanted) in self.wanted.iter().enumerate() {
            if (1..=level).contains(&wanted.load()) {
                self.wakeups.ring(backend);
            }
        }
    }
}

/// One backend's sessions that wait on a [`Watermark`], lowest level first.
pub struct WatermarkWaiters {
    mark: Watermark,
    queue: RefCell<VecDeque<(u64, Waker)>>,
}

impl WatermarkWaiters {
    pub fn new(mark: Watermark) -> Self {
        Self { mark, queue: RefCell::default() }
    }

    pub fn poll(&self, level: u64, waker: &Waker) -> Poll<()> {
        if self.mark.get() >= level {
            return Poll::Ready(());
        }
        let mut queue = self.queue.borrow_mut();
        let place = queue.partition_point(|(queued, _)| *queued <= level);
        queue.insert(place, (level, waker.clone()));
        drop(queue);
        if place == 0 {
            self.release();
        }
        Poll::Pending
    }

    pub fn count(&self) -> usize {
        self.queue.borrow().len()
    }

    /// Wakes those whose level has been reached. The backend calls this whenever it gets mail.
    pub fn release(&self) {
        let Some(backend) = Wakeups::this_backend() else { return };
        let mut queue = self.queue.borrow_mut();
        loop {
            // Publish, then read: a rise in between either sees the wish or is seen here.
            self.mark.wanted[backend].store(queue.front().map_or(NOTHING_WANTED, |(level, _)| *level));
            let reached = self.mark.get();
            let ready = queue.partition_point(|(level, _)| *level <= reached);
            if ready == 0 {
                return;
            }
            queue.drain(..ready).for_each(|(_, waker)| waker.wake());
        }
    }
}
