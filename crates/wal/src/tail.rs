//! The end of the log on disk: noting how far it is durable, and cleaning it up after a crash.
//!
//! The file `durable` holds a position that the log has durably reached, and its checksum, in 8 + 4
//! bytes. It may lag, or be missing. It vouches for the last flushes, which no later sector does.

use cohort_disk::{File, Result, checksum};
use zerocopy::IntoBytes;

use crate::segments::CHUNK;
use crate::{Lsn, Segments};

const DURABLE: &str = "durable";

impl Segments {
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
}
