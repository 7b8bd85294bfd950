//! Copying the log for a backup, while a server may be writing it. The copy is read back before it counts.

use cohort_disk::{Error, Folder, Result};
use zerocopy::IntoBytes;

use crate::segments::CHUNK;
use crate::{Lsn, Reader, Segments};

const COPY_ATTEMPTS: usize = 5;

impl Segments {
    /// Durably copies the log, from `from` to `known_end` or else to where it ends now, and returns that end.
    pub fn copy_until(&self, to: &Folder, from: Lsn, known_end: Option<Lsn>) -> Result<Lsn> {
        let (mut attempts, copy) = (1, self.in_folder(to.clone()));
        loop {
            let reader = known_end.into_iter().fold(Reader::new(self, from), Reader::until);
            let copied = reader.skip_to_end().and_then(|end| {
                (from.0 / self.size()..=end.0 / self.size())
                    .try_for_each(|number| self.copy_one(number, to))?;
                Reader::new(&copy, from).until(end).skip_to_end()
            });
            match copied {
                // The last sector can be caught while it is being written.
                Err(Error::Corrupt(_)) if attempts < COPY_ATTEMPTS => attempts += 1,
                done => return done,
            }
        }
    }

    fn copy_one(&self, number: u64, to: &Folder) -> Result<()> {
        let mut sectors = Vec::new();
        to.replace(&number.to_string(), |file| {
            self.chunks(number * self.sectors()).try_for_each(|first| {
                self.read(first, CHUNK, &mut sectors)?;
                file.write_at(self.offset(first), sectors.as_bytes())
            })
        })
    }
}
