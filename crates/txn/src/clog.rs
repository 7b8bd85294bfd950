//! The commit log: two bits per XID, for as long as rows may need to ask.
//!
//! The body of page `n` holds the XIDs from `n * XIDS_PER_PAGE` on, four to a byte, lowest bits
//! first: 0 is unknown, 1 committed, 2 aborted. A file holds 32 pages. A transaction that is not
//! running and has no status was cut off by a crash, and counts as aborted.
//!
//! ```text
//!  XID      7    6    5    4
//!  byte 1 | 00 | 10 | 01 | 01 |      4 and 5 committed, 6 aborted, 7 is running or was cut off
//! ```
//!
//! A page is created before any of its XIDs is handed out, so one that is blank has been lost.
//!
//! Vacuum erases aborted XIDs from rows. Below the `floor` that it has reached in every table, any
//! XID still found in a row is committed, so that part of the log is removed. Rows are never frozen.

use cohort_disk::page::{self, BODY_END, BODY_START};
use cohort_disk::{DoubleWrite, Folder, PageFolder};
use cohort_shmem::Segment;
use cohort_shmem::atomic::AtomicU64;
use cohort_wal::Wal;

use crate::slru::{Bits, Slru};
use crate::{Csn, Result, Xid};

const COMMITTED: u8 = 1;
const ABORTED: u8 = 2;

pub struct Clog {
    slru: Slru,
    floor: &'static AtomicU64,
    /// The first page that has not been created.
    created: &'static AtomicU64,
}

/// The page, the byte and the shift of an XID's status.
#[inline]
fn locate(xid: Xid) -> (u64, usize, u64) {
    let within = xid.0 % Clog::XIDS_PER_PAGE;
    (xid.0 / Clog::XIDS_PER_PAGE, BODY_START + (within / 4) as usize, within % 4 * 2)
}

#[inline]
fn bits(xid: Xid, status: u8) -> Bits {
    let (page, byte, shift) = locate(xid);
    Bits { page, byte, mask: status << shift }
}

impl Clog {
    pub const FILE_BITS: u32 = 5;
    pub const XIDS_PER_PAGE: u64 = (BODY_END - BODY_START) as u64 * 4;

    pub(crate) fn new(segment: &mut Segment, wal: &'static Wal, folder: Folder, buffers: usize) -> Self {
        Self {
            slru: Slru::new(segment, wal, PageFolder::new(folder, Self::FILE_BITS), buffers),
            floor: segment.shared(),
            created: segment.shared(),
        }
    }

    /// At start-up, with what the last checkpoint knew. Returns how many torn pages it mended.
    pub fn open(&self, floor: Xid, created: u64, after_crash: bool) -> Result<usize> {
        self.raise_floor(floor);
        self.created.store(created);
        let mended = if after_crash { DoubleWrite::recover(&self.slru.files)? } else { 0 };
        self.slru.double_write()?;
        Ok(mended)
    }

    /// The pages below this that have XIDs are on disk after the next [`Self::write_all`].
    pub fn created(&self) -> u64 {
        self.created.load()
    }

    #[inline]
    pub(crate) fn reaches(&self, end: u64) -> bool {
        end <= self.created() * Self::XIDS_PER_PAGE
    }

    /// Creates the pages for XIDs that may be handed out, or that may have been before a crash.
    pub fn cover(&self, xids: std::ops::Range<u64>) -> Result<()> {
        for number in
            (xids.start / Self::XIDS_PER_PAGE).max(self.created())..xids.end.div_ceil(Self::XIDS_PER_PAGE)
        {
            self.slru.create(number)?;
            self.created.fetch_max(number + 1);
        }
        Ok(())
    }

    #[inline]
    pub fn is_committed(&self, xid: Xid) -> Result<bool> {
        if xid < self.floor() {
            return Ok(true);
        }
        let (number, byte, shift) = locate(xid);
        let status = self.slru.read(number, byte).map(|byte| byte >> shift & 3 == COMMITTED);
        // The floor may have passed meanwhile, and the page have gone with it.
        status.or_else(|error| if xid < self.floor() { Ok(true) } else { Err(error) })
    }

    /// Brings in the page for `xid`, and keeps it there until [`Self::commit_pinned`].
    pub(crate) fn pin(&self, xid: Xid) -> Result<()> {
        self.slru.pin(locate(xid).0)
    }

    /// Marks XIDs committed and unpins their pages, with one latch acquisition per bank.
    pub(crate) fn commit_pinned(&self, xids: &mut [Xid], csn: Csn) {
        let bank_of = |xid: &Xid| self.slru.bank_of(locate(*xid).0);
        xids.sort_unstable_by_key(bank_of);
        for neighbours in xids.chunk_by(|a, b| bank_of(a) == bank_of(b)) {
            let mut bank = self.slru.bank(locate(neighbours[0]).0).exclusive();
            for &xid in neighbours {
                bank.set_bits(bits(xid, COMMITTED), csn);
                bank.unpin(locate(xid).0);
            }
        }
    }

    /// The same for one XID, without keeping anybody else out of the bank.
    pub(crate) fn commit_pinned_shared(&self, xid: Xid, csn: Csn) {
        let bits = bits(xid, COMMITTED);
        let bank = self.slru.bank(bits.page).shared();
        bank.set_bits_shared(bits, csn);
        bank.unpin(bits.page);
    }

    /// No status means the same, so an abort never waits for a page, and cannot fail.
    pub(crate) fn abort(&self, xid: Xid) {
        let bits = bits(xid, ABORTED);
        self.slru.bank(bits.page).exclusive().set_bits(bits, Csn::default());
    }

    #[inline]
    pub fn floor(&self) -> Xid {
        Xid(self.floor.load())
    }

    pub fn raise_floor(&self, floor: Xid) {
        self.floor.fetch_max(floor.0);
    }

    pub fn write_all(&self) -> Result<()> {
        self.slru.write_all()
    }

    /// `floor` must be durable, and all pages below it written.
    pub fn truncate(&self, floor: Xid) -> Result<()> {
        self.slru.truncate(locate(floor).0)
    }

    /// The XIDs of the page `number`, each with its two bits.
    pub fn statuses(number: u64, page: &page::Page) -> impl Iterator<Item = (Xid, u8)> {
        let first = number.saturating_mul(Self::XIDS_PER_PAGE);
        (first..first.saturating_add(Self::XIDS_PER_PAGE)).map(Xid).map(|xid| {
            let (_, byte, shift) = locate(xid);
            (xid, page[byte] >> shift & 3)
        })
    }

    pub fn counters(&self) -> [(&'static str, u64); 4] {
        let counters = self.slru.counters;
        [
            ("clog_reads", counters.reads.load()),
            ("clog_writes", counters.writes.load()),
            ("clog_evictions", counters.evictions.load()),
            ("clog_floor", self.floor().0),
        ]
    }
}
