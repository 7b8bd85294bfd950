//! Appending to the log. Records are copied into a ring of buffers, from which `flush` writes them out.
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

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cohort_disk::{File, Result};
use cohort_shmem::atomic::AtomicU64;
use cohort_shmem::counters::Stat;
use cohort_shmem::{ByteRing, Padded, Segment, Wakeups, Watermark};
use zerocopy::FromZeros;

use crate::flush::{BLOCK_SECTORS, Flushing, Output};
use crate::insertion_locks::{Insertion, InsertionLocks, Progress};
use crate::record::{self, Payload};
use crate::{Lsn, Segments};

/// What room in the log is wanted for.
#[derive(Clone, Copy)]
pub enum Need {
    NewWork,
    FreeingSpace,
}

#[derive(FromZeros)]
#[repr(C)]
pub(crate) struct Shared {
    /// The bytes of the records that have been given room, and are about to take it.
    promised: Padded<AtomicU64>,
    pub insertion: InsertionLocks,
}

pub struct Wal {
    pub(crate) shared: &'static Shared,
    pub(crate) flushing: &'static Flushing,
    pub(crate) ring: ByteRing,
    /// A block's length below this, the ring may be overwritten. It rises only under the flusher's latch.
    pub(crate) flushed: Watermark,
    pub(crate) segments: Segments,
    margin: u64,
    favourite_lock: AtomicUsize,
    pub(crate) output: Mutex<Output>,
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
            flushing: segment.shared(),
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
}
