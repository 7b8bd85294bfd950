//! A directory that only its owner can enter.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::cipher::Cipher;
use crate::encrypted_temporary::EncryptedTemporary;
use crate::error::Context;
use crate::{Device, Error, File, Handle, Os, Result};

const LOCK_POLL: Duration = Duration::from_millis(10);

#[derive(Clone)]
pub struct Folder {
    device: Arc<dyn Device>,
    path: PathBuf,
    cipher: Option<Cipher>,
}

impl std::fmt::Debug for Folder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.path.fmt(f)
    }
}

impl Folder {
    /// Names a directory of the real disk, which need not exist.
    pub fn at(path: &Path) -> Self {
        Self { device: Arc::new(Os), path: path.into(), cipher: None }
    }

    /// Opens a directory of the real disk, after creating it durably if need be.
    pub fn open(path: &Path) -> Result<Self> {
        Os.create_folder(path).context("create directory", path)?;
        Self::on(Arc::new(Os), &path.canonicalize().context("open directory", path)?)
    }

    /// The same on any device.
    pub fn on(device: Arc<dyn Device>, path: &Path) -> Result<Self> {
        device.create_folder(path).context("create directory", path)?;
        match path.parent().map_or(Ok(()), |parent| device.sync_folder(parent)) {
            // Then somebody else made the directory for us.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {}
            synced => synced.context("fsync the parent of", path)?,
        }
        Ok(Self { device, path: path.into(), cipher: None })
    }

    /// The same directory, for looking only: every change through the result is forgotten.
    pub fn frozen(&self) -> Self {
        Self { device: Arc::new(crate::frozen::Frozen(self.device.clone())), ..self.clone() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn child(&self, name: &str) -> Result<Self> {
        let child = Self::on(self.device.clone(), &self.path.join(name))?;
        Ok(child.with_cipher(self.cipher.as_ref().map(|cipher| cipher.for_folder(name))))
    }

    /// With one, pages, the WAL and temporary files are encrypted, here and in the folders below.
    pub fn with_cipher(self, cipher: Option<Cipher>) -> Self {
        Self { cipher, ..self }
    }

    #[inline]
    pub fn cipher(&self) -> Option<&Cipher> {
        self.cipher.as_ref()
    }

    /// Reports the error and ends the process. The supervisor then recovers from the WAL.
    pub fn halt(&self, error: &Error) -> ! {
        error.halt(&*self.device)
    }

    fn wrap(&self, handle: Box<dyn Handle>, path: PathBuf) -> File {
        File { device: self.device.clone(), handle, path }
    }

    /// Opens a file, creating it if need be. A new name is durable only after [`Self::sync`].
    pub fn file(&self, name: &str) -> Result<File> {
        let path = self.path.join(name);
        Ok(self.wrap(self.device.open(&path, true).context("open file", &path)?, path))
    }

    pub fn existing_file(&self, name: &str) -> Result<Option<File>> {
        let path = self.path.join(name);
        match self.device.open(&path, false) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            opened => Ok(Some(self.wrap(opened.context("open file", &path)?, path))),
        }
    }

    /// A file without a name, which is gone once it is closed, or after a crash.
    pub fn temporary_file(&self) -> Result<File> {
        let handle = self.device.temporary(&self.path).context("create a temporary file in", &self.path)?;
        let handle = if self.cipher.is_some() { Box::new(EncryptedTemporary::new(handle)) } else { handle };
        Ok(self.wrap(handle, self.path.join("(temporary file)")))
    }

    /// Locks the file `name` until this process and all its children have closed it. `None` if
    /// somebody else has a lock.
    pub fn try_lock(&self, name: &str) -> Result<Option<File>> {
        let file = self.file(name)?;
        Ok(file.handle.try_lock(true).context("lock file", &file.path)?.then_some(file))
    }

    /// Waits for a lock that keeps out only [`Self::try_lock`].
    pub fn lock_shared(&self, name: &str) -> Result<File> {
        let file = self.file(name)?;
        while !file.handle.try_lock(false).context("lock file", &file.path)? {
            cohort_shmem::host::sleep(LOCK_POLL);
        }
        Ok(file)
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
        self.device.rename(&from, &self.path.join(to)).context("rename file", &from)
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        let path = self.path.join(name);
        match self.device.remove(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            outcome => outcome.context("remove file", &path),
        }
    }

    pub fn names(&self) -> Result<Vec<String>> {
        self.device.names(&self.path).context("read directory", &self.path)
    }

    /// The numbers of the files that are named by one, in order.
    pub fn numbers(&self) -> Result<Vec<u64>> {
        let mut numbers: Vec<u64> = self.names()?.iter().filter_map(|name| name.parse().ok()).collect();
        numbers.sort_unstable();
        Ok(numbers)
    }

    /// Makes creations, renames and removals durable. A failure is fatal, as in [`File::sync`].
    pub fn sync(&self) {
        if let Err(error) = self.device.sync_folder(&self.path).context("fsync directory", &self.path) {
            self.halt(&error);
        }
    }
}
