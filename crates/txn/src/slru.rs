//! A small cache of pages with least-recently-used eviction, for the clog.
//!
//! Buffers come in banks. A page can live only in the bank that its number picks, so a lookup takes
//! one bank's latch and scans a few entries, however many buffers there are.
//!
//! ```text
//! bank 0:  | 40 | 12 | 38 | ...      With two banks, page 41 belongs in bank 1. It replaces the
//! bank 1:  | 39 |  7 | 13 | ...      least recently used page there that no committer has pinned.
//! ```
//!
//! No I/O happens under a bank's latch, since a commit group's leader may be waiting for it. Reads
//! and writes take turns under a latch of their own, and only its holder changes which page a
//! buffer holds.
//!
//! The bytes of a page are atomics, so that [`Bank::set_bits_shared`] can do without the exclusive latch.

use cohort_disk::page::{self, Page};
use cohort_disk::{DoubleWrite, PageFolder};
use cohort_shmem::atomic::{AtomicU8, AtomicU32, AtomicU64};
use cohort_shmem::counters::Stat;
use cohort_shmem::{Latch, Segment, Wait, latches, yield_until};
use cohort_wal::{Lsn, Wal};
use zerocopy::FromZeros;

use crate::Result;

const BANK_SIZE: usize = 16;

type BankLatch = Latch<Bank, latches::XactSlru>;
type SharedPage = [AtomicU8; page::SIZE];

/// Some bits of one byte of a page.
#[derive(Clone, Copy)]
pub(crate) struct Bits {
    pub page: u64,
    pub byte: usize,
    pub mask: u8,
}

#[derive(FromZeros)]
#[repr(C)]
struct Buffer {
    /// The page's number plus one, or 0 if there is none.
    tag: u64,
    is_dirty: AtomicU8,
    /// The newest record that the page depends on. It goes into the page when that is written.
    lsn: AtomicU64,
    pins: AtomicU32,
    last_used: AtomicU64,
}

#[derive(FromZeros)]
#[repr(C, align(64))]
pub(crate) struct Bank {
    clock: AtomicU64,
    buffers: [Buffer; BANK_SIZE],
    pages: [SharedPage; BANK_SIZE],
}

#[derive(FromZeros)]
#[repr(C)]
pub(crate) struct Counters {
    pub reads: AtomicU64,
    pub writes: AtomicU64,
    pub evictions: AtomicU64,
}

pub(crate) struct Slru {
    banks: &'static [BankLatch],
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

    /// Marks a page dirty, if it is here.
    fn touch(&mut self, number: u64) -> Option<usize> {
        self.find(number).inspect(|&index| *self.buffers[index].is_dirty.get_mut() = 1)
    }

    /// Does nothing if the page is not here.
    pub fn set_bits(&mut self, bits: Bits, lsn: Lsn) {
        if let Some(index) = self.touch(bits.page) {
            *self.pages[index][bits.byte].get_mut() |= bits.mask;
            let newest = self.buffers[index].lsn.get_mut();
            *newest = lsn.0.max(*newest);
        }
    }

    /// The same beside others who do so. Whoever writes the page out has the latch exclusively, and so
    /// never finds the bits without their LSN.
    pub fn set_bits_shared(&self, bits: Bits, lsn: Lsn) {
        if let Some(index) = self.find(bits.page) {
            let byte = &self.pages[index][bits.byte];
            let mut old = byte.load();
            while !byte.compare_and_set(old, old | bits.mask) {
                old = byte.load();
            }
            self.buffers[index].lsn.fetch_max(lsn.0);
            self.buffers[index].is_dirty.store_release(1);
        }
    }

    fn copy_in(&mut self, index: usize, number: u64, page: &Page) {
        self.buffers[index].tag = number + 1;
        *self.buffers[index].lsn.get_mut() = page::lsn(page);
        self.pages[index].iter_mut().zip(page).for_each(|(to, from)| *to.get_mut() = *from);
    }

    /// The page then counts as clean.
    fn copy_out(&mut self, index: usize) -> Page {
        let mut page = std::array::from_fn(|byte| *self.pages[index][byte].get_mut());
        page::set_lsn(&mut page, *self.buffers[index].lsn.get_mut());
        *self.buffers[index].is_dirty.get_mut() = 0;
        page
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

    /// The bank in which the page `number` can be.
    #[inline]
    pub fn bank(&self, number: u64) -> &BankLatch {
        &self.banks[self.bank_of(number)]
    }

    #[inline]
    fn access<T>(&self, number: u64, use_it: impl FnOnce(&Buffer, &SharedPage) -> T) -> Result<T> {
        let mut is_hit = true;
        loop {
            let bank = self.bank(number).shared();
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
    pub fn read(&self, number: u64, byte: usize) -> Result<u8> {
        self.access(number, |_, page| page[byte].load())
    }

    /// Keeps the page here until [`Bank::unpin`].
    pub fn pin(&self, number: u64) -> Result<()> {
        self.access(number, |buffer, _| _ = buffer.pins.fetch_add(1))
    }

    /// Sees to it that a page which may never have been written will be, and has disk space.
    pub fn create(&self, number: u64) -> Result<()> {
        self.files.reserve(number, 1)?;
        while self.bank(number).exclusive().touch(number).is_none() {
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
        let latch = self.bank(number);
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
            if bank.buffers[victim].is_dirty.load() != 0 {
                drop(bank);
                self.write_bank(latch)?;
                continue;
            }
            self.counters.evictions.count((bank.buffers[victim].tag != 0).into());
            bank.copy_in(victim, number, &page);
            return Ok(());
        }
    }

    /// Makes a bank's dirty pages durable. The caller holds `io`.
    fn write_bank(&self, latch: &BankLatch) -> Result<()> {
        let mut bank = latch.exclusive();
        let mut dirty: Vec<_> =
            (0..BANK_SIZE).filter(|&index| bank.buffers[index].is_dirty.load() != 0).collect();
        dirty.sort_by_key(|&index| bank.buffers[index].tag);
        let keys: Vec<_> = dirty.iter().map(|&index| bank.buffers[index].tag - 1).collect();
        let mut pages: Vec<_> = dirty.iter().map(|&index| bank.copy_out(index)).collect();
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
            dirty.iter().for_each(|&index| *bank.buffers[index].is_dirty.get_mut() = 1);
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
