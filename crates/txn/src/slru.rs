//! A small cache of pages with least-recently-used eviction, for the clog.
//!
//! Buffers come in banks. A page can live only in the bank that its number picks, so a lookup takes
//! one bank's latch and scans a few entries, however many buffers there are.
//!
//! No I/O happens under a bank's latch, since a commit group's leader may be waiting for it. Reads
//! and writes take turns under a latch of their own, and only its holder changes which page a
//! buffer holds.

use cohort_disk::page::{self, Page};
use cohort_disk::{DoubleWrite, PageFolder};
use cohort_shmem::atomic::{AtomicU32, AtomicU64};
use cohort_shmem::counters::Stat;
use cohort_shmem::{Exclusive, Latch, Segment, Wait, latches, yield_until};
use cohort_wal::{Lsn, Wal};
use zerocopy::FromZeros;

use crate::Result;

const BANK_SIZE: usize = 16;

#[derive(FromZeros)]
#[repr(C)]
struct Buffer {
    /// The page's number plus one, or 0 if there is none.
    tag: u64,
    dirty: bool,
    pins: AtomicU32,
    last_used: AtomicU64,
}

#[derive(FromZeros)]
#[repr(C, align(64))]
pub(crate) struct Bank {
    clock: AtomicU64,
    buffers: [Buffer; BANK_SIZE],
    pages: [Page; BANK_SIZE],
}

#[derive(FromZeros)]
#[repr(C)]
pub(crate) struct Counters {
    pub reads: AtomicU64,
    pub writes: AtomicU64,
    pub evictions: AtomicU64,
}

pub(crate) struct Slru {
    banks: &'static [Latch<Bank, latches::XactSlru>],
    bank_size: usize,
    io: &'static Latch<(), latches::XactBuffer>,
    pub counters: &'static Counters,
    pub files: PageFolder,
    wal: &'static Wal,
}

impl Bank {
    #[inline]
    fn find(&self, number: u64) -> Option<usize> {
        let index = self.buffers.iter().position(|buffer| buffer.tag == number + 1)?;
        // Reading the newest page again writes nothing, so its cache line stays shared.
        let last_used = &self.buffers[index].last_used;
        if last_used.load() != self.clock.load() {
            last_used.store_release(self.clock.fetch_add(1) + 1);
        }
        Some(index)
    }

    /// The page, if it is here, to change.
    pub fn page_mut(&mut self, number: u64) -> Option<&mut Page> {
        let index = self.find(number)?;
        self.buffers[index].dirty = true;
        Some(&mut self.pages[index])
    }

    pub fn unpin(&self, number: u64) {
        self.buffers[self.find(number).expect("a pinned page stays")].pins.fetch_sub(1);
    }
}

impl Slru {
    pub fn new(segment: &mut Segment, wal: &'static Wal, files: PageFolder, buffers: usize) -> Self {
        let banks = segment.shared_slice(buffers.div_ceil(BANK_SIZE));
        let bank_size = buffers.div_ceil(banks.len());
        Self { banks, bank_size, io: segment.shared(), counters: segment.shared(), files, wal }
    }

    #[inline]
    pub fn bank_of(&self, number: u64) -> usize {
        (number % self.banks.len() as u64) as usize
    }

    pub fn lock_bank(&self, bank: usize) -> Exclusive<'_, Bank> {
        self.banks[bank].exclusive()
    }

    #[inline]
    fn access<T>(&self, number: u64, use_it: impl FnOnce(&Buffer, &Page) -> T) -> Result<T> {
        let mut is_hit = true;
        loop {
            let bank = self.banks[self.bank_of(number)].shared();
            if let Some(index) = bank.find(number) {
                Stat::ClogHits.add(is_hit.into());
                return Ok(use_it(&bank.buffers[index], &bank.pages[index]));
            }
            drop(bank);
            self.load(number, false)?;
            is_hit = false;
        }
    }

    #[inline]
    pub fn read<T>(&self, number: u64, read: impl FnOnce(&Page) -> T) -> Result<T> {
        self.access(number, |_, page| read(page))
    }

    /// Keeps the page here until [`Bank::unpin`].
    pub fn pin(&self, number: u64) -> Result<()> {
        self.access(number, |buffer, _| _ = buffer.pins.fetch_add(1))
    }

    /// Sees to it that a page which may never have been written will be, and has disk space.
    pub fn create(&self, number: u64) -> Result<()> {
        self.files.reserve(number, 1)?;
        while self.lock_bank(self.bank_of(number)).page_mut(number).is_none() {
            self.load(number, true)?;
        }
        Ok(())
    }

    pub fn double_write(&self) -> cohort_disk::Result<DoubleWrite<'_>> {
        DoubleWrite::new(&self.files, BANK_SIZE, u64::MAX)
    }

    #[cold]
    fn load(&self, number: u64, may_be_new: bool) -> Result<()> {
        let _io = self.io.exclusive();
        let latch = &self.banks[self.bank_of(number)];
        if latch.shared().find(number).is_some() {
            return Ok(());
        }
        let mut page = [0; page::SIZE];
        Wait::SlruRead.during(|| self.files.read(number, &mut page))?;
        if !may_be_new && page::is_blank(&page) {
            return Err(self.files.loss(number).into());
        }
        self.counters.reads.count(1);
        if page::is_blank(&page) { Stat::ClogZeroed } else { Stat::ClogReads }.add(1);
        let unpinned = |bank: &Bank| {
            let candidates = (0..self.bank_size).filter(|&index| bank.buffers[index].pins.load() == 0);
            candidates
                .min_by_key(|&index| (bank.buffers[index].tag != 0, bank.buffers[index].last_used.load()))
        };
        loop {
            // A pin lasts only until its group's leader gets to it.
            yield_until(Wait::XactUnpin, || unpinned(&latch.shared()).is_some());
            let mut bank = latch.exclusive();
            let Some(victim) = unpinned(&bank) else { continue };
            if bank.buffers[victim].dirty {
                drop(bank);
                self.write_bank(latch)?;
                continue;
            }
            self.counters.evictions.count((bank.buffers[victim].tag != 0).into());
            bank.buffers[victim].tag = number + 1;
            bank.pages[victim] = page;
            return Ok(());
        }
    }

    /// Makes a bank's dirty pages durable. The caller holds `io`.
    fn write_bank(&self, latch: &Latch<Bank, latches::XactSlru>) -> Result<()> {
        let mut bank = latch.exclusive();
        let mut dirty: Vec<_> = (0..BANK_SIZE).filter(|&index| bank.buffers[index].dirty).collect();
        dirty.sort_by_key(|&index| bank.buffers[index].tag);
        let keys: Vec<_> = dirty.iter().map(|&index| bank.buffers[index].tag - 1).collect();
        let mut pages: Vec<_> = dirty.iter().map(|&index| bank.pages[index]).collect();
        dirty.iter().for_each(|&index| bank.buffers[index].dirty = false);
        drop(bank);
        let Some(newest) = pages.iter().map(page::lsn).max() else { return Ok(()) };

        // WAL before data: a status on disk must never outlive its commit record.
        self.wal.flush(Lsn(newest));
        let written = self.double_write().and_then(|mut writer| {
            let _waiting = Wait::SlruWrite.begin();
            writer.write(&keys, &mut pages)?;
            writer.sync()
        });
        if written.is_ok() {
            self.counters.writes.count(keys.len() as u64);
            Stat::ClogWrites.add(keys.len() as u64);
        } else {
            let mut bank = latch.exclusive();
            dirty.iter().for_each(|&index| bank.buffers[index].dirty = true);
        }
        Ok(written?)
    }

    pub fn write_all(&self) -> Result<()> {
        Stat::ClogFlushes.add(1);
        self.banks.iter().try_for_each(|bank| {
            let _io = self.io.exclusive();
            self.write_bank(bank)
        })
    }

    /// Removes the files that hold only pages below `number`, which nobody will change again.
    pub fn truncate(&self, number: u64) -> Result<()> {
        let _io = self.io.exclusive();
        Stat::ClogTruncations.add(1);
        let (first_kept, _) = self.files.locate(number);
        let old = self.files.folder().numbers()?.into_iter().take_while(|&file| file < first_kept);
        old.into_iter().try_for_each(|file| Ok(self.files.remove(file)?))
    }
}
