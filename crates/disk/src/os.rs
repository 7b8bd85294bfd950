//! The real device: Linux.

use std::fs::{self, DirBuilder, OpenOptions, Permissions, TryLockError};
use std::io::{IoSliceMut, Result};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use rustix::fs::{Advice, FallocateFlags, OFlags};
use rustix::io::{Errno, ReadWriteFlags};

use crate::{Device, Handle};

/// Freeing a file of this size takes milliseconds, for which no backend should stand still.
const SLOW_TO_FREE: u64 = 16 << 20;

pub struct Os;

impl Device for Os {
    fn create_folder(&self, path: &Path) -> Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(path)?;
        fs::set_permissions(path, Permissions::from_mode(0o700))
    }

    fn open(&self, path: &Path, create: bool) -> Result<Box<dyn Handle>> {
        Ok(Box::new(OpenOptions::new().read(true).write(true).create(create).mode(0o600).open(path)?))
    }

    fn temporary(&self, folder: &Path) -> Result<Box<dyn Handle>> {
        Ok(Box::new(tempfile::tempfile_in(folder)?))
    }

    fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        fs::rename(from, to)
    }

    fn remove(&self, path: &Path) -> Result<()> {
        fs::remove_file(path)
    }

    fn names(&self, folder: &Path) -> Result<Vec<String>> {
        fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    }

    fn sync_folder(&self, path: &Path) -> Result<()> {
        fs::File::open(path)?.sync_all()
    }

    fn halt(&self) -> ! {
        std::process::abort()
    }
}

impl Handle for fs::File {
    fn size(&self) -> Result<u64> {
        Ok(self.metadata()?.len())
    }

    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> Result<usize> {
        FileExt::read_at(self, bytes, offset)
    }

    fn try_read_at(&self, offset: u64, bytes: &mut [u8]) -> bool {
        let wanted = bytes.len();
        rustix::io::preadv2(self, &mut [IoSliceMut::new(bytes)], offset, ReadWriteFlags::NOWAIT) == Ok(wanted)
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> Result<usize> {
        FileExt::write_at(self, bytes, offset)
    }

    fn reserve(&self, offset: u64, len: u64) -> Result<()> {
        match rustix::fs::fallocate(self, FallocateFlags::KEEP_SIZE, offset, len) {
            Err(Errno::OPNOTSUPP) => Ok(()),
            outcome => Ok(outcome?),
        }
    }

    fn truncate(&self, len: u64) -> Result<()> {
        self.set_len(len)
    }

    fn discard(&self) -> Result<()> {
        if self.size()? < SLOW_TO_FREE {
            return self.set_len(0);
        }
        let file = self.try_clone()?;
        std::thread::Builder::new().spawn(move || file.set_len(0)).map(drop)
    }

    fn sync(&self) -> Result<()> {
        self.sync_data()
    }

    fn bypass_cache(&self) {
        _ = rustix::fs::fcntl_setfl(self, OFlags::DIRECT);
    }

    fn forget_cache(&self) {
        _ = rustix::fs::fadvise(self, 0, None, Advice::DontNeed);
    }

    fn try_lock(&self, exclusive: bool) -> Result<bool> {
        match if exclusive { Self::try_lock(self) } else { self.try_lock_shared() } {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}
