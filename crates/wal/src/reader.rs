//! Reading the log back from its files, and telling its end from damage. A server may be writing it.

use cohort_disk::Result;

use crate::record::{self, HEADER};
use crate::sector::Sector;
use crate::segments::CHUNK;
use crate::{Lsn, Segments};

/// How many sectors of each later segment are asked whether the log went on.
const SAMPLE: u64 = 128;

pub struct Reader<'a> {
    segments: &'a Segments,
    /// Where the next record starts.
    position: u64,
    /// `window[consumed..]` holds the log from `position` on.
    window: Vec<u8>,
    consumed: usize,
    /// The files have nothing that follows the window.
    has_run_out: bool,
    known_end: Option<Lsn>,
    sectors: Vec<Sector>,
}

impl<'a> Reader<'a> {
    pub fn new(segments: &'a Segments, start: Lsn) -> Self {
        let (window, sectors) = Default::default();
        Self {
            segments,
            position: start.0,
            window,
            consumed: 0,
            has_run_out: false,
            known_end: None,
            sectors,
        }
    }

    /// Stops at `end`. If the log stops before, it is damaged.
    pub fn until(self, end: Lsn) -> Self {
        Self { known_end: Some(end), ..self }
    }

    pub fn position(&self) -> Lsn {
        Lsn(self.position)
    }

    fn window_end(&self) -> u64 {
        self.position + (self.window.len() - self.consumed) as u64
    }

    /// Gets `len` unread bytes into the window, unless the log ends first.
    #[inline]
    fn fill(&mut self, len: usize) -> Result<bool> {
        while self.window.len() - self.consumed < len {
            if self.has_run_out {
                return self.confirm_end().map(|()| false);
            }
            self.read_more()?;
        }
        Ok(true)
    }

    fn read_more(&mut self) -> Result<()> {
        self.window.drain(..std::mem::take(&mut self.consumed));
        let (capacity, mut decryptor) = (self.segments.capacity(), self.segments.decryptor());
        let (first, mut skipped) = (self.window_end() / capacity, self.window_end() % capacity);
        self.segments.read(first, CHUNK, &mut self.sectors)?;
        for (number, sector) in (first..).zip(&mut self.sectors) {
            let contents = self.segments.open(number, sector, &mut decryptor)?;
            self.window.extend(contents.get(std::mem::take(&mut skipped) as usize..).unwrap_or_default());
            if contents.len() < capacity as usize {
                self.has_run_out = true;
                break;
            }
        }
        Ok(())
    }

    /// Makes sure that a flush ended where the bytes run out, or was cut short there.
    #[cold]
    fn confirm_end(&mut self) -> Result<()> {
        let (end, capacity) = (self.window_end(), self.segments.capacity());
        let went_on =
            self.known_end.is_some() || self.segments.noted_durable()? > end || self.is_vouched_past(end)?;
        self.segments.read(end / capacity, 1, &mut self.sectors)?;
        let sector = &self.sectors[0];
        let used = sector.used(end / capacity);
        // If the sector has grown since it was first read, a server is writing it.
        let has_grown = used > end % capacity && self.known_end.is_none();
        if has_grown || !went_on && used == end % capacity && !sector.is_garbled() {
            Ok(())
        } else {
            Err(self.segments.damage(Lsn(end)))
        }
    }

    fn is_vouched_past(&mut self, end: u64) -> Result<bool> {
        let (last, each, capacity) =
            (end / self.segments.size(), self.segments.sectors(), self.segments.capacity());
        let rest = self.segments.chunks(end / capacity).map(|first| (first, CHUNK));
        let later = self.segments.folder.numbers()?.into_iter().filter(|&number| number > last);
        for (first, count) in rest.chain(later.filter_map(|number| Some((number.checked_mul(each)?, SAMPLE))))
        {
            self.segments.read(first, count, &mut self.sectors)?;
            if (first..).zip(&self.sectors).any(|(number, sector)| sector.vouches_past(number, capacity, end))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The next record's LSN and payload, or `None` at the end of the log.
    #[inline]
    pub fn next_record(&mut self) -> Result<Option<(Lsn, &[u8])>> {
        if self.known_end.is_some_and(|end| self.position >= end.0) || !self.fill(HEADER)? {
            return Ok(None);
        }
        let len =
            u32::from_le_bytes(*self.window[self.consumed..].first_chunk().expect("just filled")) as usize;
        if !(1..=record::MAX_PAYLOAD).contains(&len) {
            return Err(self.segments.damage(self.position()));
        } else if !self.fill(HEADER + len)? {
            return Ok(None);
        }
        let payload = &self.window[self.consumed + HEADER..][..len];
        self.consumed += HEADER + len;
        self.position += (HEADER + len) as u64;
        Ok(Some((Lsn(self.position), payload)))
    }

    pub(crate) fn skip_to_end(mut self) -> Result<Lsn> {
        while self.next_record()?.is_some() {}
        Ok(self.position())
    }
}
