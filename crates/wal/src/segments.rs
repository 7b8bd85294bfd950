//! The files of the log. Each holds the same number of sectors, and is named by its place in the log.
//!
//! A segment is filled with zeros and synced before the log reaches it, or is an old one renamed.
//! A flush then changes only data blocks, and the file system has nothing to journal. Space that
//! was merely `fallocate`d would make every flush convert an extent as well. [`Supply`] can
//! turn either off.
//!
//! The file `durable` holds a position that the log has durably reached, and its checksum, in 8 + 4
//! bytes. It may lag, or be missing. It vouches for the last flushes, which no later sector does.

use cohort_disk::cipher::{Cipher, Decryptor, Encryptor};
use cohort_disk::{Error, File, Folder, Result, checksum};
use cohort_shmem::atomic::AtomicU64;
use cohort_shmem::{Latch, Segment, Wait, latches};
use zerocopy::{FromZeros, IntoBytes};

use crate::Lsn;
use crate::sector::{self, Sector};

/// How many sectors are read at a time.
pub(crate) const CHUNK: u64 = 512;
const DURABLE: &str = "durable";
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

    fn existing(&self, number: u64) -> Result<Option<File>> {
        self.folder.existing_file(&number.to_string())
    }

    /// A segment that the log has reached.
    fn required(&self, number: u64) -> Result<File> {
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

    pub(crate) fn copy_one(&self, number: u64, to: &Folder) -> Result<()> {
        let mut sectors = Vec::new();
        to.replace(&number.to_string(), |file| {
            self.chunks(number * self.sectors()).try_for_each(|first| {
                self.read(first, CHUNK, &mut sectors)?;
                file.write_at(self.offset(first), sectors.as_bytes())
            })
        })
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

    pub(crate) fn note_durable(&self, lsn: Lsn) -> Result<File> {
        let (file, position) = (self.folder.file(DURABLE)?, lsn.0.to_le_bytes());
        file.write_at(0, &[&position[..], &checksum(0, &position).to_le_bytes()].concat()).map(|()| file)
    }

    pub(crate) fn noted_durable(&self) -> Result<u64> {
        let note = self.folder.read(DURABLE)?.unwrap_or_default();
        let intact =
            note.split_first_chunk().filter(|(position, sum)| **sum == checksum(0, *position).to_le_bytes());
        Ok(intact.map_or(0, |(position, _)| u64::from_le_bytes(*position)))
    }

    /// Makes what is read of the log from `lsn` on agree with the disk. After a crash or a failed sync
    /// the kernel's cache may have more, and recovery must not build on what a power cut could take away.
    pub fn sync_from(&self, lsn: Lsn) -> Result<()> {
        for number in self.folder.numbers()?.into_iter().filter(|&number| number >= lsn.0 / self.size()) {
            self.existing(number)?.inspect(File::sync).inspect(File::forget_cache);
        }
        self.folder.sync();
        Ok(())
    }

    /// Durably erases what lies past `end`: the start of an unfinished record, and the sectors of a
    /// torn flush, which would come back to life when the log reached them. Half done, this looks like
    /// damage, so the caller must first have noted `end`.
    pub fn erase_after(&self, end: Lsn) -> Result<()> {
        // The note can lie inside the unfinished record.
        if self.folder.read(DURABLE)?.is_some_and(|note| !note.is_empty()) {
            self.note_durable(end)?.sync();
        }
        let (mut starts, mut sectors) = (vec![end.0 / self.capacity()], Vec::new());
        // A segment is written only once the one before it is full. Going backwards keeps that true.
        loop {
            let next = (starts[starts.len() - 1] + 1).next_multiple_of(self.sectors());
            self.read(next - 1, 1, &mut sectors)?;
            if sectors[0].used(next - 1) == 0 || self.existing(next / self.sectors())?.is_none() {
                break;
            }
            starts.push(next);
        }
        for start in starts.into_iter().rev() {
            let file = self.required(start / self.sectors())?;
            for first in self.chunks(start) {
                self.read(first, CHUNK, &mut sectors)?;
                let mut has_changed = false;
                for (number, sector) in (first..).zip(&mut sectors) {
                    let kept = end.0.saturating_sub(number * self.capacity());
                    if sector.used(number) > kept {
                        if kept > 0 {
                            self.open(number, sector, &mut self.decryptor())?;
                        }
                        sector.seal(number, kept, end.0, self.encryptor().as_mut());
                        has_changed = true;
                    }
                }
                if has_changed {
                    file.write_at(self.offset(first), sectors.as_bytes())?;
                }
            }
            file.sync();
            file.forget_cache();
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
