//! Flushing the log: from the ring of buffers to the disk.
//!
//! Any process may flush, one at a time, and a flush takes everything that is whole. So one fsync serves
//! all the commits that have gathered during the one before:
//!
//! ```text
//! commits:   A    B   C  D       E
//! flushes:   [ A          ][ B C D      ][ E          ]
//! ```
//!
//! Unless flushes are quick, backends leave them to the WAL writer: they [`Wal::request_flush`] and carry on.

use std::sync::PoisonError;
use std::time::Duration;

use cohort_disk::{File, Result};
use cohort_shmem::atomic::AtomicU64;
use cohort_shmem::counters::Histogram;
use cohort_shmem::{Latch, Padded, Wait, WaitList, host, latches};
use zerocopy::{FromBytes, FromZeros};

use crate::sector::{self, Sector};
use crate::{Lsn, Wal};

/// Flushes write whole blocks, each of this many sectors.
pub(crate) const BLOCK_SECTORS: u64 = File::BLOCK / sector::SIZE;
/// The most blocks that are handed to the kernel in one call.
const WRITE_BLOCKS: u64 = 64;
const QUICK_FLUSH_MICROS: u64 = 400;
const QUICK_FLUSH_BYTES: u64 = 64 << 10;

#[derive(FromZeros)]
#[repr(C)]
pub(crate) struct Flushing {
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
pub(crate) struct Output {
    segment: Option<(u64, File)>,
    chunk: Vec<u8>,
}

impl Wal {
    /// Whether a flush now would be over about as soon as another process could be woken to do it.
    pub fn is_flush_quick(&self) -> bool {
        let flushed = self.flushed.get();
        self.flushing.usual_flush_micros.load() <= QUICK_FLUSH_MICROS
            && self.reserved().0 - flushed <= QUICK_FLUSH_BYTES
    }

    pub fn counters(&self) -> [(&'static str, u64); 4] {
        let [created, recycled] = self.segments.counters();
        let Flushing { flushes, flush_micros, .. } = self.flushing;
        [("wal_flushes", flushes.load()), ("wal_flush_micros", flush_micros.load()), created, recycled]
    }

    /// Blocks the process until the log is durable up to `lsn`. A log that cannot be written is
    /// fatal, because pages in shared memory already depend on it.
    pub fn flush(&self, lsn: Lsn) {
        if self.flushed() >= lsn {
            return;
        }
        // Wait for inserters first: one of them may need the latch to make room for itself.
        let whole = self.shared.insertion.wait_until_whole(lsn.0);
        let _flusher = self.flushing.flusher.exclusive();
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
        let Flushing { flushes, flush_micros, usual_flush_micros: usual, .. } = self.flushing;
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
        if self.flushing.requested.fetch_max(lsn.0) < lsn.0 {
            self.flushing.writer.notify();
        }
    }

    /// One round of the WAL writer: it flushes when asked, and every `delay` regardless, which
    /// bounds what a crash can take from asynchronous commits. Each new request ends a round, even
    /// if somebody else has flushed that far meanwhile.
    pub fn serve_requests(&self, served: &mut Lsn, delay: Duration) {
        self.flushing
            .writer
            .wait(Wait::WalWriterMain, Some(delay), || self.flushing.requested.load() > served.0);
        let requested = Lsn(self.flushing.requested.load());
        self.flush(if requested > *served { requested } else { self.reserved() });
        *served = requested;
    }
}
