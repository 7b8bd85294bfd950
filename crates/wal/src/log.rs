//! Appending to the log and flushing it.
//!
//! Records are copied into a ring of buffers. Any process may flush the ring, one at a time, and a
//! flush takes everything that is whole, so one fsync serves all the commits that have gathered.
//! Unless flushes are quick, backends leave them to the WAL writer:
//! they [`Wal::request_flush`] and carry on.
//!
//! A record that is in the ring must reach the disk, because shared memory already depends on it. So
//! a full disk has to show before: work starts only if the segments have room for it and for a margin.
//!
//! ```text
//!  ── reserved ──┼── new work ──┼── freeing space ──┼── finishing ──┤ end of the segments
//!                               └─────────────── margin ────────────┘
//! ```
//!
//! Half the margin is for checkpoints and for removing files. The rest is for what cannot be refused
//! any more, such as the commits of the transactions that are running.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use cohort_disk::{File, Result};
use cohort_shmem::atomic::AtomicU64;
use cohort_shmem::counters::{Histogram, Stat};
use cohort_shmem::{ByteRing, Latch, Padded, Segment, Wait, WaitList, Wakeups, Watermark, host, latches};
use zerocopy::{FromBytes, FromZeros};

use crate::insertion_locks::{Insertion, InsertionLocks, Progress};
use crate::record::{self, Payload};
use crate::sector::{self, Sector};
use crate::{Lsn, Segments};

/// Flushes write whole blocks, each of this many sectors.
const BLOCK_SECTORS: u64 = File::BLOCK / sector::SIZE;
/// The most blocks that are handed to the kernel in one call.
const WRITE_BLOCKS: u64 = 64;
const QUICK_FLUSH_MICROS: u64 = 400;
const QUICK_FLUSH_BYTES: u64 = 64 << 10;

/// What room in the log is wanted for.
#[derive(Clone, Copy)]
pub enum Need {
    NewWork,
    FreeingSpace,
}

#[derive(FromZeros)]
#[repr(C)]
struct Shared {
    /// The bytes of the records that have been given room, and are about to take it.
    promised: Padded<AtomicU64>,
    insertion: InsertionLocks,
    flusher: Padded<Latch<(), latches::WalFlusher>>,
    requested: AtomicU64,
    writer: WaitList,
    flushes: AtomicU64,
    flush_micros: AtomicU64,
    /// A moving average of how long a flush takes.
    usual_flush_micros: AtomicU64,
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
    /// A block's length below this, the ring may be overwritten. It rises only under `flusher`.
    flushed: Watermark,
    segments: Segments,
    margin: u64,
    favourite_lock: AtomicUsize,
    output: Mutex<Output>,
}

impl Wal {
    pub fn new(
        segment: &mut Segment,
        wakeups: &'static Wakeups,
        segments: Segments,
        buffers: usize,
        margin: u64,
    ) -> Self {
        Self {
            shared: segment.shared(),
            ring: ByteRing::new(segment, buffers),
            flushed: Watermark::new(segment, wakeups),
            segments,
            margin,
            favourite_lock: AtomicUsize::new(0),
            output: Mutex::default(),
        }
    }

    #[must_use]
    pub fn with_progress(self, progress: Progress) -> Self {
        self.shared.insertion.choose(progress);
        self
    }

    /// Gets ready to append at `end`. The files must hold the log, durably, up to there and no further.
    pub fn open(&self, end: Lsn) -> Result<()> {
        self.shared.insertion.start_at(end.0);
        self.flushed.raise(end.0);
        // A flush writes whole blocks, so the ring needs the start of the last one.
        let (capacity, mut sectors) = (self.segments.capacity(), Vec::new());
        let first = end.0 / capacity / BLOCK_SECTORS * BLOCK_SECTORS;
        self.segments.read(first, end.0.div_ceil(capacity) - first, &mut sectors)?;
        for (number, sector) in (first..).zip(&mut sectors) {
            // What is garbled here lies before the redo point, where nothing needs it.
            self.ring.write(
                number * capacity,
                self.segments.open(number, sector, &mut self.segments.decryptor())?,
            );
        }
        self.segments.adopt(end)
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
        self.shared.usual_flush_micros.load() <= QUICK_FLUSH_MICROS
            && self.reserved().0 - flushed <= QUICK_FLUSH_BYTES
    }

    pub fn counters(&self) -> [(&'static str, u64); 4] {
        let [created, recycled] = self.segments.counters();
        let Shared { flushes, flush_micros, .. } = self.shared;
        [("wal_flushes", flushes.load()), ("wal_flush_micros", flush_micros.load()), created, recycled]
    }

    #[inline]
    fn room_wanted(&self, need: Need) -> Lsn {
        let margin = if matches!(need, Need::NewWork) { self.margin } else { self.margin / 2 };
        Lsn(self.shared.promised.load() + self.reserved().0 + margin)
    }

    /// Whether [`Self::make_room`] would have nothing to do.
    #[inline]
    pub fn has_room(&self) -> bool {
        self.segments.is_ready(self.room_wanted(Need::NewWork))
    }

    /// Must come before work that will append a record of a few pages at most.
    #[inline]
    pub fn make_room(&self) -> Result<()> {
        if self.has_room() { Ok(()) } else { self.segments.prepare(self.room_wanted(Need::NewWork)) }
    }

    /// Fills segments before anybody has to wait for them.
    pub fn make_spare_room(&self) -> Result<()> {
        self.segments.prepare(Lsn(self.reserved().0 + self.segments.size().max(2 * self.margin)))
    }

    /// Appends a record of any size, unless the disk is full.
    pub fn try_append(&self, payload: &Payload, need: Need) -> Result<Lsn> {
        let len = payload.as_bytes().len() as u64;
        self.shared.promised.fetch_add(len);
        let appended = self.segments.prepare(self.room_wanted(need)).map(|()| self.append(payload));
        self.shared.promised.fetch_sub(len);
        appended
    }

    /// Appends a record that has room, and returns its LSN. It blocks only if the ring is full.
    pub fn append(&self, payload: &Payload) -> Lsn {
        let payload = payload.as_bytes();
        assert!((1..=record::MAX_PAYLOAD).contains(&payload.len()));
        let len = (record::HEADER + payload.len()) as u64;
        let insertion = self.shared.insertion.reserve(self.favourite_lock.load(Relaxed), len);
        let start = insertion.start;
        self.copy_in(&insertion, start, &(payload.len() as u32).to_le_bytes());
        self.copy_in(&insertion, start + record::HEADER as u64, payload);
        drop(insertion);
        Stat::WalRecords.add(1);
        Stat::WalBytes.add(len);
        // Each quarter of the ring is written out while the next ones fill.
        if (start ^ (start + len)) >= self.ring.capacity() / 4 {
            self.request_flush(Lsn(start + len));
        }
        Lsn(start + len)
    }

    #[inline]
    fn copy_in(&self, insertion: &Insertion<'_>, mut position: u64, mut bytes: &[u8]) {
        loop {
            let room = (self.flushed.get() + self.ring.capacity() - File::BLOCK).saturating_sub(position);
            let (now, later) = bytes.split_at(bytes.len().min(room as usize));
            self.ring.write(position, now);
            if later.is_empty() {
                return;
            }
            (position, bytes) = (position + now.len() as u64, later);
            insertion.advance(position);
            Stat::WalBuffersFull.add(1);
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
        self.count_flush(whole - flushed, (host::now() - start).as_micros() as u64);
        self.flushed.raise(whole);
    }

    fn count_flush(&self, bytes: u64, micros: u64) {
        let Shared { flushes, flush_micros, usual_flush_micros: usual, .. } = self.shared;
        flushes.count(1);
        flush_micros.count(micros);
        usual.store_release((7 * usual.load() + micros) / 8);
        Histogram::FlushBytes.add(bytes);
    }

    fn write_and_sync(&self, mut durable: u64, end: u64) -> Result<()> {
        self.segments.prepare(Lsn(end))?;
        let (capacity, mut encryptor) = (self.segments.capacity(), self.segments.encryptor());
        let block = BLOCK_SECTORS * capacity;
        let mut position = durable - durable % block;
        let mut output = self.output.lock().unwrap_or_else(PoisonError::into_inner);
        let Output { segment, chunk } = &mut *output;
        chunk.resize(((WRITE_BLOCKS + 1) * File::BLOCK) as usize, 0);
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
                let count = (stop - position).div_ceil(block).min(WRITE_BLOCKS);
                let blocks = &mut chunk[aligned..][..(count * File::BLOCK) as usize];
                let offset = self.segments.offset(position / capacity);
                for sector in <[Sector]>::mut_from_bytes(blocks).expect("a block is whole sectors") {
                    let used = stop.saturating_sub(position).min(capacity);
                    self.ring.read(position, &mut sector.bytes[..used as usize]);
                    sector.seal(position / capacity, used, durable, encryptor.as_mut());
                    position += capacity;
                }
                Wait::WalWrite.during(|| file.write_at(offset, blocks))?;
            }
            Wait::WalSync.during(|| file.sync());
            durable = stop;
        }
        Ok(())
    }

    /// Notes beside the log how far it is durable, so that a loss of its tail shows.
    pub fn note_flushed(&self) -> Result<()> {
        self.segments.note_durable(self.flushed()).map(drop)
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
        self.shared.writer.wait(Wait::WalWriterMain, Some(delay), || self.shared.requested.load() > served.0);
        let requested = Lsn(self.shared.requested.load());
        self.flush(if requested > *served { requested } else { self.reserved() });
        *served = requested;
    }
}
