//! What lies behind the door: the operating system, or a simulation whose power can be cut.
//!
//! The engine relies on no more than this of either:
//!
//! - A write is durable once its file is synced, and a name once its folder is.
//! - Until then any of it may be lost, but each sector of 512 bytes is written whole or not at all.
//! - Writing over bytes that were written or reserved before needs no more space.

use std::io::Result;
use std::path::Path;

pub trait Device: Send + Sync {
    /// Creates the folder unless it exists. Its parent does.
    fn create_folder(&self, path: &Path) -> Result<()>;
    fn open(&self, path: &Path, create: bool) -> Result<Box<dyn Handle>>;
    /// A file without a name.
    fn temporary(&self, folder: &Path) -> Result<Box<dyn Handle>>;
    fn rename(&self, from: &Path, to: &Path) -> Result<()>;
    fn remove(&self, path: &Path) -> Result<()>;
    fn names(&self, folder: &Path) -> Result<Vec<String>>;
    fn sync_folder(&self, path: &Path) -> Result<()>;
    /// Ends the process, and with it the server's other processes.
    fn halt(&self) -> !;
}

/// An open file. Reads and writes may be short.
pub trait Handle: Send + Sync {
    fn size(&self) -> Result<u64>;
    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> Result<usize>;
    /// Reads all of `bytes` if that needs no wait for the disk, and tells whether it did.
    fn try_read_at(&self, offset: u64, bytes: &mut [u8]) -> bool;
    fn write_at(&self, offset: u64, bytes: &[u8]) -> Result<usize>;
    /// Sets space aside without changing the size.
    fn reserve(&self, offset: u64, len: u64) -> Result<()>;
    fn truncate(&self, len: u64) -> Result<()>;
    /// Empties a file that has been removed. That may finish later.
    fn discard(&self) -> Result<()> {
        self.truncate(0)
    }
    fn sync(&self) -> Result<()>;
    /// Asks that writes pass the cache by. They are not durable for that.
    fn bypass_cache(&self);
    /// Drops whatever the cache takes for clean, so that it is read from the disk again.
    fn forget_cache(&self);
    /// Takes a lock that lasts until the file is closed, and tells whether it could.
    fn try_lock(&self, exclusive: bool) -> Result<bool>;
}
