//! An open file.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cohort_shmem::Wait;

use crate::error::Context;
use crate::{Device, Handle, Result};

pub struct File {
    pub(crate) device: Arc<dyn Device>,
    pub(crate) handle: Box<dyn Handle>,
    pub(crate) path: PathBuf,
}

impl File {
    pub const BLOCK: u64 = 4096;

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn size(&self) -> Result<u64> {
        self.handle.size().context("stat file", &self.path)
    }

    /// Whatever lies past the end of the file reads as zeros.
    pub fn read_at(&self, mut offset: u64, mut bytes: &mut [u8]) -> Result<()> {
        let _waiting = Wait::FileRead.begin_unless_named();
        while !bytes.is_empty() {
            match self.handle.read_at(offset, bytes) {
                Ok(0) => break,
                Ok(read) => (offset, bytes) = (offset + read as u64, &mut bytes[read..]),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error).context("read file", &self.path),
            }
        }
        bytes.fill(0);
        Ok(())
    }

    /// Reads only if the kernel has the bytes at hand, and tells whether it did.
    pub fn try_read_at(&self, offset: u64, bytes: &mut [u8]) -> bool {
        self.handle.try_read_at(offset, bytes)
    }

    pub fn write_at(&self, mut offset: u64, mut bytes: &[u8]) -> Result<()> {
        let _waiting = Wait::FileWrite.begin_unless_named();
        while !bytes.is_empty() {
            let error = match self.handle.write_at(offset, bytes) {
                Ok(0) => io::Error::from(ErrorKind::WriteZero),
                Ok(written) => {
                    (offset, bytes) = (offset + written as u64, &bytes[written..]);
                    continue;
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) => error,
            };
            return Err(error).context("write to file", &self.path);
        }
        Ok(())
    }

    /// From now on, writes must be of whole blocks of [`Self::BLOCK`] bytes, aligned in memory too.
    /// They bypass the kernel's cache where the file system can, which makes a sync cheaper.
    pub fn bypass_cache(&self) {
        self.handle.bypass_cache();
    }

    /// Makes later reads show what the disk has. After a failed sync the cache may have more.
    pub fn forget_cache(&self) {
        self.handle.forget_cache();
    }

    /// Sets disk space aside without changing the size, so that a full disk shows now.
    pub fn reserve(&self, offset: u64, len: u64) -> Result<()> {
        self.handle.reserve(offset, len).context("extend file", &self.path)
    }

    pub fn truncate(&self, len: u64) -> Result<()> {
        self.handle.truncate(len).context("truncate file", &self.path)
    }

    /// A failure is fatal: the kernel may have dropped the data, and a second try would succeed.
    pub fn sync(&self) {
        let _waiting = Wait::FileSync.begin_unless_named();
        if let Err(error) = self.handle.sync().context("fsync file", &self.path) {
            error.halt(&*self.device);
        }
    }
}
