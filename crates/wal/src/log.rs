//! Appending to the log and flushing it.
//!
//! Records are copied into a ring of buffers. Any process may flush the ring, one at a time, and a
//! flush takes everything that is whole, so one fsync serves all the commits that have gathered.
//! Backends normally leave that to the WAL writer: they [`Wal::request_flush`] and carry on.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use cohort_disk::{File, Result};
use cohort_shmem::atomic::AtomicU64;
use cohort_shmem::{ByteRing, Latch, Padded, Segment, WaitList, Wakeups, Watermark};
use zerocopy::FromZeros;

use crate::insertion_locks::{Insertion, InsertionLocks};
use crate::record::{self, Payload};
use crate::{Lsn, Segments};

/// The most that is handed to the kernel in one call.
const WRITE_SIZE: u64 = 256 << 10;

#[derive(FromZeros)]
#[repr(C)]
struct Shared {
    insertion: InsertionLocks,
    flusher: Padded<Latch<()>>,
    requested: AtomicU64,
    writer: WaitList,
    flushes: AtomicU64,
}

/// What a process needs only while it is the flusher.
#[derive(Default)]
struct Output {
    segment: Option<(u64, File)>,
    chunk: Vec<u8>,
}

pub struct Wal {
    shared: &'static Shared,
    ring: ByteRing,
    /// Below this the ring may be overwritten. It rises only under `flusher`.
    flushed: Watermark,
    segments: Segments,
    favourite_lock: AtomicUsize,
    output: Mutex<Output>,
}

impl Wal {
    pub fn new(segment: &mut Segment, wakeups: &'static Wakeups, segments: Segments, buffers: usize) -> Self {
        Self {
            shared: segment.shared(),
            ring: ByteRing::new(segment, buffers),
            flushed: Watermark::new(segment, wakeups),
            segments,
            favourite_lock: AtomicUsize::new(0),
            output: Mutex::default(),
        }
    }

    /// Says that the files hold the log, durably, up to `end`, and that appends go there.
    pub fn start_at(&self, end: Lsn) {
        self.shared.insertion.start_at(end.0);
        self.flushed.raise(end.0);
    }

    pub fn set_process_number(&self, number: usize) {
        self.favourite_lock.store(number, Relaxed);
    }

    pub fn segments(&self) -> &Segments {
        &self.segments
    }

    #[inline]
    pub fn reserved(&self) -> Lsn {
        Lsn(self.shared.insertion.reserved())
    }

    #[inline]
    pub fn flushed(&self) -> Lsn {
        Lsn(self.flushed.get())
    }

    pub fn flushed_mark(&self) -> Watermark {
        self.flushed
    }

    pub fn flush_count(&self) -> u64 {
        self.shared.flushes.load()
    }

    /// Appends a record and returns its LSN. It blocks only if the ring is full.
    pub fn append(&self, payload: &Payload) -> Lsn {
        let payload = payload.as_bytes();
        assert!((1..=record::MAX_PAYLOAD).contains(&payload.len()));
        let len = (record::HEADER + payload.len()) as u64;
        let insertion = self.shared.insertion.reserve(self.favourite_lock.load(Relaxed), len);
        let start = insertion.start;
        self.copy_in(&insertion, start, &record::header(start, payload));
        self.copy_in(&insertion, start + record::HEADER as u64, payload);
        drop(insertion);
        // Each quarter of the ring is written out while the next ones fill.
        if (start ^ (start + len)) >= self.ring.capacity() / 4 {
            self.request_flush(Lsn(start + len));
        }
        Lsn(start + len)
    }

    #[inline]
    fn copy_in(&self, insertion: &Insertion<'_>, mut position: u64, mut bytes: &[u8]) {
        loop {
            let room = (self.flushed.get() + self.ring.capacity()).saturating_sub(position);
            let (now, later) = bytes.split_at(bytes.len().min(room as usize));
            self.ring.write(position, now);
            if later.is_empty() {
                return;
            }
            (position, bytes) = (position + now.len() as u64, later);
            insertion.advance(position);
            self.flush(Lsn(position));
        }
    }

    /// Blocks the process until the log is durable up to `lsn`. A log that cannot be written is
    /// fatal, because pages in shared memory already depend on it.
    pub fn flush(&self, lsn: Lsn) {
        if self.flushed() >= lsn {
            return;
        }
        // Wait for inserters first: one of them may need the latch to make room for itself.
        let whole = self.shared.insertion.wait_until_whole(lsn.0);
        let _flusher = self.shared.flusher.exclusive();
        let flushed = self.flushed.get();
        if flushed >= lsn.0.min(whole) {
            return;
        }
        self.write_and_sync(flushed, whole).unwrap_or_else(|error| error.fatal());
        self.shared.flushes.count(1);
        self.flushed.raise(whole);
    }

    fn write_and_sync(&self, mut position: u64, end: u64) -> Result<()> {
        let mut output = self.output.lock().unwrap_or_else(PoisonError::into_inner);
        let Output { segment, chunk } = &mut *output;
        let size = self.segments.size();
        while position < end {
            let number = position / size;
            let (_, file) = match segment.take().filter(|(open, _)| *open == number) {
                Some(open) => segment.insert(open),
                None => segment.insert((number, self.segments.open_for_writing(number)?)),
            };
            let stop = end.min((number + 1) * size);
            while position < stop {
                chunk.resize((stop - position).min(WRITE_SIZE) as usize, 0);
                self.ring.read(position, chunk);
                file.write_at(position % size, chunk)?;
                position += chunk.len() as u64;
            }
            file.sync();
        }
        Ok(())
    }

    /// Asks the WAL writer to flush up to `lsn`.
    pub fn request_flush(&self, lsn: Lsn) {
        if self.shared.requested.fetch_max(lsn.0) < lsn.0 {
            self.shared.writer.notify();
        }
    }

    /// One round of the WAL writer: it flushes when asked, and every `delay` regardless, which
    /// bounds what a crash can take from asynchronous commits. Each new request ends a round, even
    /// if somebody else has flushed that far meanwhile.
    pub fn serve_requests(&self, served: &mut Lsn, delay: Duration) {
        self.shared.writer.wait(Some(delay), || self.shared.requested.load() > served.0);
        let requested = Lsn(self.shared.requested.load());
        self.flush(if requested > *served { requested } else { self.reserved() });
        *served = requested;
    }
}
