//! A file that an operation spills to. It has no name, and counts against its session's limits.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use cohort_storage::{Count, File, Wait};
use cohort_wire::{Result, error};

use crate::engine_error::OrSql;
use crate::session::Session;

/// Each takes one of the backend's file descriptors.
const MAX_FILES: usize = 512;

/// What a session's files add up to.
#[derive(Default)]
pub struct Usage {
    files: Cell<usize>,
    bytes: Cell<u64>,
}

pub struct TemporaryFile {
    file: File,
    len: u64,
    usage: Rc<Usage>,
}

impl TemporaryFile {
    pub fn new(session: &Session) -> Result<Self> {
        let usage = Rc::clone(&session.exec.temporary_files);
        if usage.files.get() >= MAX_FILES {
            return Err(error!(
                PROGRAM_LIMIT_EXCEEDED,
                "a session can have at most {MAX_FILES} temporary files"
            ));
        }
        let file = session.txn.engine().temporary_file().sql()?;
        usage.files.update(|files| files + 1);
        session.count(Count::TemporaryFiles, 1);
        Ok(Self { file, len: 0, usage })
    }

    /// Gives the place of the bytes in the file.
    pub fn append(&mut self, session: &Session, bytes: &[u8]) -> Result<Range<u64>> {
        let (start, added) = (self.len, bytes.len() as u64);
        let limit = session.settings.temp_file_limit();
        if let Some(limit) = limit.filter(|limit| self.usage.bytes.get() + added > limit << 10) {
            return Err(error!(
                CONFIGURATION_LIMIT_EXCEEDED,
                "temporary file size exceeds \"temp_file_limit\" ({limit}kB)"
            ));
        }
        Wait::BuffileWrite
            .during(|| self.file.write_at(start, bytes))
            .map_err(cohort_storage::Error::from)
            .sql()?;
        self.len += added;
        session.count(Count::TemporaryBytes, added);
        self.usage.bytes.update(|bytes| bytes + added);
        session.exec.spilled.update(|bytes| bytes + added);
        Ok(start..self.len)
    }

    pub fn read_at(&self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        Wait::BuffileRead
            .during(|| self.file.read_at(offset, bytes))
            .map_err(cohort_storage::Error::from)
            .sql()
    }
}

impl Drop for TemporaryFile {
    fn drop(&mut self) {
        self.usage.files.update(|files| files - 1);
        self.usage.bytes.update(|bytes| bytes - self.len);
    }
}
