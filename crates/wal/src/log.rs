//! Appending to the log and flushing it.
//!
//! Records are copied into a ring of buffers. Any process may flush the ring, one at a time, and a
//! flush takes everything that is whole, so one fsync serves all the commits that have gathered.
//! Unless flushes are quick, backends leave them to the WAL writer:
//! they [`Wal::request_flush`] and carry on.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use cohort_disk::{File, Result};
use cohort_shmem::atomic::AtomicU64;
use cohort_shmem::{ByteRing, Latch, Padded, Segment, WaitList, Wakeups, Watermark, host};
use zerocopy::FromZeros;

use crate::insertion_locks::{Insertion, InsertionLocks};
use crate::record::{self, Payload};
use crate::{Lsn, Segments};

/// The most that is handed to the kernel in one call.
const WRITE_SIZE: u64 = 256 << 10;
const QUICK_FLUSH_MICROS: u64 = 400;
const QUICK_FLUSH_BYTES: u64 = 64 << 10;

#[derive(FromZeros)]
#[repr(C)]
struct Shared {
    insertion: InsertionLocks,
    flusher: Padded<Latch<()>>,
    requested: AtomicU64,
    writer: WaitList,
    flushes: AtomicU64,
    /// A moving average of how long they take.
    flush_micros: AtomicU64,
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
    /// Below this one's block the ring may be overwritten. It rises only under `flusher`.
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

    /// Gets ready to append where [`Self::start_at`] said.
    pub fn open(&self) -> Result<()> {
        let (end, size) = (self.flushed.get(), self.segments.size());
        // A flush writes whole blocks, so the ring needs the start of the last one.
        let mut tail = vec![0; (end % File::BLOCK) as usize];
        let start = end - end % File::BLOCK;
        self.segments.existing(end / size)?.map_or(Ok(()), |file| file.read_at(start % size, &mut tail))?;
        self.ring.write(start, &tail);
        self.segments.adopt(Lsn(end))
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

    /// Whether a flush now would be over about as soon as another process could be woken to do it.
    pub fn is_flush_quick(&self) -> bool {
        let flushed = self.flushed.get();
        self.shared.flush_micros.load() <= QUICK_FLUSH_MICROS
            && self.reserved().0 - flushed <= QUICK_FLUSH_BYTES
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
            let room = (self.flushed.get() / File::BLOCK * File::BLOCK + self.ring.capacity())
                .saturating_sub(position);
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
        // More may have become whole during the wait for the latch.
        let whole = whole.max(self.shared.insertion.wait_until_whole(0));
        let start = host::now();
        self.write_and_sync(flushed, whole).unwrap_or_else(|error| self.segments.folder.halt(&error));
        self.shared.flushes.count(1);
        self.shared.flush_micros.store_release(
            (7 * self.shared.flush_micros.load() + (host::now() - start).as_micros() as u64) / 8,
        );
        self.flushed.raise(whole);
    }

    fn write_and_sync(&self, start: u64, end: u64) -> Result<()> {
        let mut position = start - start % File::BLOCK;
        let mut output = self.output.lock().unwrap_or_else(PoisonError::into_inner);
        let Output { segment, chunk } = &mut *output;
        chunk.resize((WRITE_SIZE + File::BLOCK) as usize, 0);
        let aligned = chunk.as_ptr().align_offset(File::BLOCK as usize);
        let size = self.segments.size();
        while position < end {
            let number = position / size;
            let (_, file) = match segment.take().filter(|(open, _)| *open == number) {
                Some(open) => segment.insert(open),
                None => segment.insert((number, self.segments.open_for_writing(number)?)),
            };
            let stop = end.min((number + 1) * size);
            while position < stop {
                let len = (stop - position).min(WRITE_SIZE);
                let blocks = &mut chunk[aligned..][..len.next_multiple_of(File::BLOCK) as usize];
                let (filled, padding) = blocks.split_at_mut(len as usize);
                self.ring.read(position, filled);
                padding.fill(0);
                file.write_at(position % size, blocks)?;
                position += len;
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
