//! Bytes that are appended once and read from anywhere.
//!
//! ```text
//! offset   0           budget
//!          | in memory | in a temporary file, made when it is first needed ...
//! ```

use std::ops::Range;

use cohort_wire::Result;

use super::temporary_file::TemporaryFile;
use crate::session::Session;

#[derive(Default)]
pub struct Scratch {
    head: Vec<u8>,
    budget: usize,
    file: Option<TemporaryFile>,
    len: u64,
}

impl Scratch {
    pub fn new(budget: usize) -> Self {
        Self { budget, ..Self::default() }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn bytes_in_memory(&self) -> usize {
        self.head.len()
    }

    pub fn append(&mut self, session: &Session, bytes: &[u8]) -> Result<()> {
        if self.file.is_none() && self.head.len() + bytes.len() <= self.budget {
            self.head.extend_from_slice(bytes);
        } else {
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(TemporaryFile::new(session)?),
            };
            file.append(session, bytes)?;
        }
        self.len += bytes.len() as u64;
        Ok(())
    }

    /// Replaces the contents of `bytes`.
    pub fn read(&self, range: Range<u64>, bytes: &mut Vec<u8>) -> Result<()> {
        let split = self.head.len() as u64;
        self.head[range.start.min(split) as usize..range.end.min(split) as usize].clone_into(bytes);
        let Some(file) = self.file.as_ref().filter(|_| range.end > split) else { return Ok(()) };
        let copied = bytes.len();
        bytes.resize((range.end - range.start) as usize, 0);
        file.read_at(range.start.saturating_sub(split), &mut bytes[copied..])
    }
}
