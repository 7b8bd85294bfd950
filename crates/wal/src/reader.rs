//! Reading the log back from its files.

use cohort_disk::Result;

use crate::record::{self, HEADER};
use crate::{Lsn, Segments};

const READ_SIZE: u64 = 1 << 20;

pub struct Reader<'a> {
    segments: &'a Segments,
    /// Where the next record starts.
    position: u64,
    /// `window[consumed..]` holds the log from `position` on.
    window: Vec<u8>,
    consumed: usize,
}

impl<'a> Reader<'a> {
    pub fn new(segments: &'a Segments, start: Lsn) -> Self {
        Self { segments, position: start.0, window: Vec::new(), consumed: 0 }
    }

    pub fn position(&self) -> Lsn {
        Lsn(self.position)
    }

    /// Gets `len` unread bytes into the window, unless the files run out.
    fn fill(&mut self, len: usize) -> Result<bool> {
        while self.window.len() - self.consumed < len {
            self.window.drain(..std::mem::take(&mut self.consumed));
            let (have, size) = (self.window.len(), self.segments.size());
            let from = self.position + have as u64;
            let Some(file) = self.segments.existing(from / size)? else { return Ok(false) };
            self.window.resize(have + READ_SIZE.min(size - from % size) as usize, 0);
            file.read_at(from % size, &mut self.window[have..])?;
        }
        Ok(true)
    }

    /// The next record's LSN and payload, or `None` at the end of the log.
    pub fn next_record(&mut self) -> Result<Option<(Lsn, &[u8])>> {
        if !self.fill(HEADER)? {
            return Ok(None);
        }
        let header: [u8; HEADER] = *self.window[self.consumed..].first_chunk().expect("just filled");
        let len = u64::from_le_bytes(header) as u32 as usize;
        if !(1..=record::MAX_PAYLOAD).contains(&len) || !self.fill(HEADER + len)? {
            return Ok(None);
        }
        let payload = &self.window[self.consumed + HEADER..][..len];
        if header != record::header(self.position, payload) {
            return Ok(None);
        }
        self.consumed += HEADER + len;
        self.position += (HEADER + len) as u64;
        Ok(Some((Lsn(self.position), payload)))
    }
}
