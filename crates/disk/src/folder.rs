//! A directory that only its owner can enter.

use std::fs::{self, DirBuilder, OpenOptions, Permissions, TryLockError};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::error::Context;
use crate::{File, Result};

#[derive(Clone)]
pub struct Folder {
    path: PathBuf,
}

impl Folder {
    /// Opens the directory, after creating it durably if need be.
    pub fn open(path: &Path) -> Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(path).context("create directory", path)?;
        fs::set_permissions(path, Permissions::from_mode(0o700)).context("restrict directory", path)?;
        let path = path.canonicalize().context("open directory", path)?;
        if let Some(Ok(parent)) = path.parent().map(fs::File::open) {
            parent.sync_all().context("fsync the parent of", &path)?;
        }
        Ok(Self { path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn child(&self, name: &str) -> Result<Self> {
        Self::open(&self.path.join(name))
    }

    fn open_file(&self, name: &str, create: bool) -> (std::io::Result<fs::File>, PathBuf) {
        let path = self.path.join(name);
        (OpenOptions::new().read(true).write(true).create(create).mode(0o600).open(&path), path)
    }

    /// Opens a file, creating it if need be. A new name is durable only after [`Self::sync`].
    pub fn file(&self, name: &str) -> Result<File> {
        let (opened, path) = self.open_file(name, true);
        Ok(File { inner: opened.context("open file", &path)?, path })
    }

    pub fn existing_file(&self, name: &str) -> Result<Option<File>> {
        match self.open_file(name, false) {
            (Err(error), _) if error.kind() == ErrorKind::NotFound => Ok(None),
            (opened, path) => Ok(Some(File { inner: opened.context("open file", &path)?, path })),
        }
    }

    /// A file without a name, which is gone once it is closed, or after a crash.
    pub fn temporary_file(&self) -> Result<File> {
        let inner = tempfile::tempfile_in(&self.path).context("create a temporary file in", &self.path)?;
        Ok(File { inner, path: self.path.join("(temporary file)") })
    }

    /// Locks the file `name` until this process and all its children have closed it. `None` if
    /// somebody else has the lock.
    pub fn try_lock(&self, name: &str) -> Result<Option<File>> {
        let file = self.file(name)?;
        match file.inner.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).context("lock file", &file.path),
        }
    }

    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let Some(file) = self.existing_file(name)? else { return Ok(None) };
        let mut bytes = vec![0; file.size()? as usize];
        file.read_at(0, &mut bytes)?;
        Ok(Some(bytes))
    }

    /// Durably gives the file `name` the contents that `fill` writes, all or nothing.
    pub fn replace(&self, name: &str, fill: impl FnOnce(&File) -> Result<()>) -> Result<()> {
        const DRAFT: &str = "draft";
        let draft = self.file(DRAFT)?;
        draft.truncate(0)?;
        if let Err(error) = fill(&draft) {
            self.remove(DRAFT)?;
            return Err(error);
        }
        draft.sync();
        self.rename(DRAFT, name)?;
        self.sync();
        Ok(())
    }

    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        let from = self.path.join(from);
        fs::rename(&from, self.path.join(to)).context("rename file", &from)
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        let path = self.path.join(name);
        match fs::remove_file(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            outcome => outcome.context("remove file", &path),
        }
    }

    pub fn names(&self) -> Result<Vec<String>> {
        let names = fs::read_dir(&self.path).and_then(|entries| {
            entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
        });
        names.context("read directory", &self.path)
    }

    /// The numbers of the files that are named by one, in order.
    pub fn numbers(&self) -> Result<Vec<u64>> {
        let mut numbers: Vec<u64> = self.names()?.iter().filter_map(|name| name.parse().ok()).collect();
        numbers.sort_unstable();
        Ok(numbers)
    }

    /// Makes creations, renames and removals durable. A failure is fatal, as in [`File::sync`].
    pub fn sync(&self) {
        let synced = fs::File::open(&self.path).and_then(|directory| directory.sync_all());
        synced.context("fsync directory", &self.path).unwrap_or_else(|error| error.fatal());
    }
}
