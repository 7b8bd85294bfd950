//! The files of the log. Each holds the same number of sectors, and is named by its place in the log.
//!
//! A segment is filled with zeros and synced before the log reaches it, or is an old one renamed.
//! A flush then changes only data blocks, and the file system has nothing to journal. Space that
//! was merely `fallocate`d would make every flush convert an extent as well. [`Supply`] can
//! turn either off.
//!
//! ```text
//!  7    8   │ 9    10   11 │ 12         after a checkpoint whose redo point is in 9,
//!  old      │ in use       │ ready      7 is renamed to 13, and 8 to 14
//! ```

use cohort_disk::cipher::{Cipher, Decryptor, Encryptor};
use cohort_disk::{Error, File, Folder, Result};
use cohort_shmem::atomic::AtomicU64;
use cohort_shmem::{Latch, Segment, Wait, latches};
use zerocopy::{FromZeros, IntoBytes};

use crate::Lsn;
use crate::sector::{self, Sector};

/// How many sectors are read at a time.
pub(crate) const CHUNK: u64 = 512;
static ZEROS: [u8; 16 << 10] = [0; _];

/// Where the next segment comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Supply {
    /// `wal_init_zero`. Without it a new segment is only `fallocate`d, and still reads as zeros.
    pub zero_fills: bool,
    /// `wal_recycle`. Without it old segments are removed, unless the disk is full.
    pub recycles: bool,
}

impl Default for Supply {
    fn default() -> Self {
        Self { zero_fills: true, recycles: true }
    }
}

#[derive(FromZeros)]
#[repr(C)]
struct Shared {
    /// Every segment in use below this number exists, whole and durably named.
    ready: AtomicU64,
    /// `ready` as it was when a segment last could not be added.
    stuck_at: AtomicU64,
    /// Held to add a segment at `ready`.
    adding: Latch<(), latches::WalSegments>,
    created: AtomicU64,
    recycled: AtomicU64,
}

pub struct Segments {
    pub(crate) folder: Folder,
    file_size: u64,
    supply: Supply,
    shared: &'static Shared,
}

impl Segments {
    pub fn new(segment: &mut Segment, folder: Folder, file_size: u64) -> Self {
        Self { folder, file_size, supply: Supply::default(), shared: segment.shared() }
    }

    #[must_use]
    pub fn with_supply(self, supply: Supply) -> Self {
        Self { supply, ..self }
    }

    pub(crate) fn counters(&self) -> [(&'static str, u64); 2] {
        let Shared { created, recycled, .. } = self.shared;
        [("wal_segments_created", created.load()), ("wal_segments_recycled", recycled.load())]
    }

    /// For reading a copy.
    pub(crate) fn in_folder(&self, folder: Folder) -> Self {
        Self { folder, ..*self }
    }

    pub fn file_size(&self) -> u64 {
        self.file_size
    }

    pub(crate) fn sectors(&self) -> u64 {
        self.file_size / sector::SIZE
    }

    /// The bytes of the log in a sector.
    #[inline]
    pub(crate) fn capacity(&self) -> u64 {
        sector::capacity(&self.folder)
    }

    /// The bytes of the log in a segment.
    #[inline]
    pub fn size(&self) -> u64 {
        self.sectors() * self.capacity()
    }

    /// Where a sector lies in its file.
    pub(crate) fn offset(&self, sector: u64) -> u64 {
        sector % self.sectors() * sector::SIZE
    }

    fn corrupt(&self, number: u64, problem: &str) -> Error {
        let path = self.folder.path().join(number.to_string());
        Error::Corrupt(format!("WAL file \"{}\" {problem}", path.display()))
    }

    pub fn damage(&self, at: Lsn) -> Error {
        let offset = self.offset(at.0 / self.capacity());
        self.corrupt(at.0 / self.size(), &format!("is damaged in the sector at offset {offset} (LSN {at})"))
    }

    pub(crate) fn existing(&self, number: u64) -> Result<Option<File>> {
        self.folder.existing_file(&number.to_string())
    }

    /// A segment that the log has reached.
    pub(crate) fn required(&self, number: u64) -> Result<File> {
        let file = self.existing(number)?.ok_or_else(|| self.corrupt(number, "is missing"))?;
        match file.size()? {
            size if size == self.file_size => Ok(file),
            size => Err(self.corrupt(number, &format!("has {size} bytes instead of {}", self.file_size))),
        }
    }

    /// Reads up to `count` sectors of one segment.
    pub(crate) fn read(&self, first: u64, count: u64, sectors: &mut Vec<Sector>) -> Result<()> {
        sectors.resize_with(count.min(self.sectors() - first % self.sectors()) as usize, Sector::new_zeroed);
        self.required(first / self.sectors())?.read_at(self.offset(first), sectors.as_mut_bytes())
    }

    /// The log's bytes in a sector that has just been read.
    pub(crate) fn open<'s>(
        &self,
        number: u64,
        sector: &'s mut Sector,
        decryptor: &mut Option<Decryptor<'_>>,
    ) -> Result<&'s [u8]> {
        sector.open(number, decryptor.as_mut()).ok_or_else(|| self.damage(Lsn(number * self.capacity())))
    }

    pub(crate) fn decryptor(&self) -> Option<Decryptor<'_>> {
        self.folder.cipher().map(Cipher::decryptor)
    }

    pub(crate) fn encryptor(&self) -> Option<Encryptor<'_>> {
        self.folder.cipher().map(Cipher::encryptor)
    }

    /// The first sector of each chunk from `first` to the end of its segment.
    pub(crate) fn chunks(&self, first: u64) -> impl Iterator<Item = u64> + use<> {
        (first..(first + 1).next_multiple_of(self.sectors())).step_by(CHUNK as usize)
    }

    pub(crate) fn open_for_writing(&self, number: u64) -> Result<File> {
        self.required(number).inspect(File::bypass_cache)
    }

    #[inline]
    pub(crate) fn is_ready(&self, lsn: Lsn) -> bool {
        lsn.0 < self.shared.ready.load() * self.size()
    }

    /// Makes sure that there are segments to hold the log up to `lsn`.
    pub fn prepare(&self, lsn: Lsn) -> Result<()> {
        while !self.is_ready(lsn) {
            let _adding = self.shared.adding.exclusive();
            let _waiting = Wait::WalInitWrite.begin();
            if !self.is_ready(lsn) {
                let number = self.shared.ready.load();
                self.create(number).inspect_err(|_| self.shared.stuck_at.store(number))?;
                self.shared.ready.store(number + 1);
            }
        }
        Ok(())
    }

    /// Whether the last attempt to add a segment failed.
    pub fn is_disk_full(&self) -> bool {
        self.shared.stuck_at.load() == self.shared.ready.load()
    }

    pub fn create(&self, number: u64) -> Result<()> {
        self.folder.replace(&number.to_string(), |file| {
            // On a full disk this fails at once.
            file.reserve(0, self.file_size)?;
            if !self.supply.zero_fills {
                return file.truncate(self.file_size);
            }
            let zeros = &ZEROS[..ZEROS.len().min(self.file_size as usize)];
            (0..self.file_size).step_by(zeros.len()).try_for_each(|offset| file.write_at(offset, zeros))
        })?;
        self.shared.created.count(1);
        Ok(())
    }

    /// Gives up the segments before `oldest`. They become future ones as far as `horizon`.
    pub fn recycle(&self, oldest: Lsn, horizon: Lsn) -> Result<()> {
        for old in self.folder.numbers()?.into_iter().take_while(|&number| number < oldest.0 / self.size()) {
            let adding = self.shared.adding.exclusive();
            let number = self.shared.ready.load();
            if self.supply.recycles && number <= horizon.0 / self.size() || self.is_disk_full() {
                self.folder.rename(&old.to_string(), &number.to_string())?;
                self.folder.sync();
                self.shared.ready.store(number + 1);
                self.shared.recycled.count(1);
            } else {
                drop(adding);
                self.folder.remove(&old.to_string())?;
            }
        }
        Ok(())
    }

    /// Takes stock of the segments that the log, which ends at `end`, can grow into.
    pub(crate) fn adopt(&self, end: Lsn) -> Result<()> {
        let mut ready = end.0 / self.size();
        while self.existing(ready)?.is_some() {
            ready += 1;
        }
        self.shared.ready.store(ready);
        Ok(())
    }
}
