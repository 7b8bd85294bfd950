//! An open file.

use std::io::{ErrorKind, IoSliceMut};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use rustix::fs::FallocateFlags;
use rustix::io::{Errno, ReadWriteFlags};

use crate::Result;
use crate::error::Context;

pub struct File {
    pub(crate) inner: std::fs::File,
    pub(crate) path: PathBuf,
}

impl File {
    pub const BLOCK: u64 = 4096;

    pub fn size(&self) -> Result<u64> {
        Ok(self.inner.metadata().context("stat file", &self.path)?.len())
    }

    /// Whatever lies past the end of the file reads as zeros.
    pub fn read_at(&self, mut offset: u64, mut bytes: &mut [u8]) -> Result<()> {
        while !bytes.is_empty() {
            match self.inner.read_at(bytes, offset) {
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
        let wanted = bytes.len();
        rustix::io::preadv2(&self.inner, &mut [IoSliceMut::new(bytes)], offset, ReadWriteFlags::NOWAIT)
            == Ok(wanted)
    }

    pub fn write_at(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.inner.write_all_at(bytes, offset).context("write to file", &self.path)
    }

    /// From now on, writes must be of whole blocks of [`Self::BLOCK`] bytes, aligned in memory too.
    /// They bypass the kernel's cache where the file system can, which makes a sync cheaper.
    pub fn bypass_cache(&self) {
        _ = rustix::fs::fcntl_setfl(&self.inner, rustix::fs::OFlags::DIRECT);
    }

    /// Sets disk space aside without changing the size, so that a full disk shows now.
    pub fn reserve(&self, offset: u64, len: u64) -> Result<()> {
        match rustix::fs::fallocate(&self.inner, FallocateFlags::KEEP_SIZE, offset, len) {
            Err(Errno::OPNOTSUPP) => Ok(()),
            outcome => outcome.context("extend file", &self.path),
        }
    }

    pub fn truncate(&self, len: u64) -> Result<()> {
        self.inner.set_len(len).context("truncate file", &self.path)
    }

    /// A failure is fatal: the kernel may have dropped the data, and a second try would succeed.
    pub fn sync(&self) {
        self.inner.sync_data().context("fsync file", &self.path).unwrap_or_else(|error| error.fatal());
    }
}
