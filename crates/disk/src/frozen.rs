//! A view of a folder through which nothing can change it, for the tools that only look.
//!
//! Changes succeed and are forgotten, so the engine's ordinary start-up can run on it. Files without
//! a name work as usual.

use std::io::{ErrorKind, Result};
use std::path::Path;
use std::sync::Arc;

use crate::{Device, Handle};

pub(crate) struct Frozen(pub Arc<dyn Device>);

/// `None` stands for a file that was "created", and stays empty.
struct FrozenFile(Option<Box<dyn Handle>>);

impl Device for Frozen {
    fn create_folder(&self, _: &Path) -> Result<()> {
        Ok(())
    }

    fn open(&self, path: &Path, create: bool) -> Result<Box<dyn Handle>> {
        match self.0.open(path, false) {
            Err(error) if create && error.kind() == ErrorKind::NotFound => Ok(Box::new(FrozenFile(None))),
            opened => Ok(Box::new(FrozenFile(Some(opened?)))),
        }
    }

    fn temporary(&self, folder: &Path) -> Result<Box<dyn Handle>> {
        self.0.temporary(folder)
    }

    fn rename(&self, _: &Path, _: &Path) -> Result<()> {
        Ok(())
    }

    fn remove(&self, _: &Path) -> Result<()> {
        Ok(())
    }

    fn names(&self, folder: &Path) -> Result<Vec<String>> {
        self.0.names(folder)
    }

    fn sync_folder(&self, _: &Path) -> Result<()> {
        Ok(())
    }

    fn halt(&self) -> ! {
        self.0.halt()
    }
}

impl Handle for FrozenFile {
    fn size(&self) -> Result<u64> {
        self.0.as_ref().map_or(Ok(0), |file| file.size())
    }

    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> Result<usize> {
        self.0.as_ref().map_or(Ok(0), |file| file.read_at(offset, bytes))
    }

    fn try_read_at(&self, offset: u64, bytes: &mut [u8]) -> bool {
        self.0.as_ref().is_some_and(|file| file.try_read_at(offset, bytes))
    }

    fn write_at(&self, _: u64, bytes: &[u8]) -> Result<usize> {
        Ok(bytes.len())
    }

    fn reserve(&self, _: u64, _: u64) -> Result<()> {
        Ok(())
    }

    fn truncate(&self, _: u64) -> Result<()> {
        Ok(())
    }

    fn sync(&self) -> Result<()> {
        Ok(())
    }

    fn bypass_cache(&self) {}

    fn forget_cache(&self) {}

    fn try_lock(&self, exclusive: bool) -> Result<bool> {
        self.0.as_ref().map_or(Ok(true), |file| file.try_lock(exclusive))
    }
}
