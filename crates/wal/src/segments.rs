//! The files of the log. File `n` holds the bytes from `n * size` on.
//!
//! A segment is filled with zeros and synced before the log reaches it, or is an old one renamed.
//! A flush then changes only data blocks, and the file system has nothing to journal. Space that
//! was merely `fallocate`d would make every flush convert an extent as well.

use cohort_disk::{File, Folder, Result};
use cohort_shmem::atomic::AtomicU64;
use cohort_shmem::{Latch, Segment};
use zerocopy::FromZeros;

use crate::Lsn;

static ZEROS: [u8; 16 << 10] = [0; _];

#[derive(FromZeros)]
#[repr(C)]
struct Shared {
    /// Every segment in use below this number exists, whole and durably named.
    ready: AtomicU64,
    /// Held to add a segment at `ready`.
    adding: Latch<()>,
}

pub struct Segments {
    pub(crate) folder: Folder,
    size: u64,
    shared: &'static Shared,
}

fn fill_with_zeros(file: &File, from: u64, to: u64) -> Result<()> {
    (from..to)
        .step_by(ZEROS.len())
        .try_for_each(|offset| file.write_at(offset, &ZEROS[..ZEROS.len().min((to - offset) as usize)]))
}

impl Segments {
    pub fn new(segment: &mut Segment, folder: Folder, size: u64) -> Self {
        Self { folder, size, shared: segment.shared() }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub(crate) fn existing(&self, number: u64) -> Result<Option<File>> {
        self.folder.existing_file(&number.to_string())
    }

    pub(crate) fn open_for_writing(&self, number: u64) -> Result<File> {
        self.prepare(Lsn(number * self.size))?;
        self.folder.file(&number.to_string()).inspect(File::bypass_cache)
    }

    /// Makes sure that there are segments to hold the log up to `lsn`.
    pub fn prepare(&self, lsn: Lsn) -> Result<()> {
        while self.shared.ready.load() <= lsn.0 / self.size {
            let _adding = self.shared.adding.exclusive();
            let number = self.shared.ready.load();
            if number <= lsn.0 / self.size {
                self.folder.replace(&number.to_string(), |file| fill_with_zeros(file, 0, self.size))?;
                self.shared.ready.store(number + 1);
            }
        }
        Ok(())
    }

    /// Gives up the segments before `oldest`. They become future ones as far as `horizon`.
    pub fn recycle(&self, oldest: Lsn, horizon: Lsn) -> Result<()> {
        for old in self.folder.numbers()?.into_iter().take_while(|&number| number < oldest.0 / self.size) {
            let adding = self.shared.adding.exclusive();
            let number = self.shared.ready.load();
            if number <= horizon.0 / self.size {
                self.folder.rename(&old.to_string(), &number.to_string())?;
                self.folder.sync();
                self.shared.ready.store(number + 1);
            } else {
                drop(adding);
                self.folder.remove(&old.to_string())?;
            }
        }
        Ok(())
    }

    /// Syncs the log from `lsn` on. After a process crash it may be only in the kernel's cache,
    /// and recovery must not build on records that a power cut could still take away.
    pub fn sync_from(&self, lsn: Lsn) -> Result<()> {
        for number in self.folder.numbers()?.into_iter().filter(|&number| number >= lsn.0 / self.size) {
            self.existing(number)?.inspect(File::sync);
        }
        self.folder.sync();
        Ok(())
    }

    /// Durably erases whatever lies past `end`. A torn flush can leave whole records beyond a
    /// broken one, and they would come back to life if new ones happened to end where they start.
    pub fn erase_after(&self, end: Lsn) -> Result<()> {
        let last = end.0 / self.size;
        for number in self.folder.numbers()?.into_iter().rev().take_while(|&number| number > last) {
            self.folder.remove(&number.to_string())?;
        }
        self.folder.sync();
        if let Some(file) = self.existing(last)? {
            fill_with_zeros(&file, end.0 % self.size, self.size)?;
            file.sync();
        }
        Ok(())
    }

    /// Takes stock of the segments that the log, which ends at `end`, can grow into.
    pub(crate) fn adopt(&self, end: Lsn) -> Result<()> {
        let mut ready = end.0 / self.size;
        while self.existing(ready)?.is_some() {
            ready += 1;
        }
        self.shared.ready.store(ready);
        Ok(())
    }
}
