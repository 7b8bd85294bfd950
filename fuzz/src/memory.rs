//! A small disk in memory, which is quick to copy and on which a sync costs nothing.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Result};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use cohort_disk::{Device, Folder, Handle};

const ROOT: &str = "/data";

/// The contents of files, by their paths within the data folder.
pub type Image = BTreeMap<String, Vec<u8>>;

pub struct Disk {
    files: Mutex<BTreeMap<PathBuf, File>>,
    longest_file: u64,
}

#[derive(Clone)]
struct File {
    bytes: Arc<Mutex<Vec<u8>>>,
    limit: u64,
}

impl Disk {
    /// A file that would pass `longest_file` finds the disk full.
    pub fn new(image: Image, longest_file: u64) -> Arc<Self> {
        let disk = Self { files: Mutex::default(), longest_file };
        let files = image.into_iter().map(|(name, bytes)| (Path::new(ROOT).join(name), disk.file(bytes)));
        disk.files.lock().unwrap().extend(files);
        Arc::new(disk)
    }

    fn file(&self, bytes: Vec<u8>) -> File {
        File { bytes: Arc::new(Mutex::new(bytes)), limit: self.longest_file }
    }

    pub fn folder(self: &Arc<Self>) -> Folder {
        Folder::on(self.clone(), Path::new(ROOT)).unwrap()
    }

    /// Empties every file, open or not, and gives what they held.
    pub fn take(&self) -> Image {
        let take = |(path, file): (&PathBuf, &File)| {
            (
                path.strip_prefix(ROOT).unwrap().display().to_string(),
                std::mem::take(&mut *file.bytes.lock().unwrap()),
            )
        };
        self.files.lock().unwrap().iter().map(take).collect()
    }
}

impl Device for Disk {
    fn create_folder(&self, _: &Path) -> Result<()> {
        Ok(())
    }

    fn open(&self, path: &Path, create: bool) -> Result<Box<dyn Handle>> {
        let mut files = self.files.lock().unwrap();
        if create {
            files.entry(path.into()).or_insert_with(|| self.file(Vec::new()));
        }
        Ok(Box::new(files.get(path).ok_or(ErrorKind::NotFound)?.clone()))
    }

    fn temporary(&self, _: &Path) -> Result<Box<dyn Handle>> {
        Ok(Box::new(self.file(Vec::new())))
    }

    fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        let mut files = self.files.lock().unwrap();
        let file = files.remove(from).ok_or(ErrorKind::NotFound)?;
        files.insert(to.into(), file);
        Ok(())
    }

    fn remove(&self, path: &Path) -> Result<()> {
        Ok(self.files.lock().unwrap().remove(path).map(drop).ok_or(ErrorKind::NotFound)?)
    }

    fn names(&self, folder: &Path) -> Result<Vec<String>> {
        let files = self.files.lock().unwrap();
        let inside = files.keys().filter(|path| path.parent() == Some(folder));
        Ok(inside.filter_map(|path| Some(path.file_name()?.display().to_string())).collect())
    }

    fn sync_folder(&self, _: &Path) -> Result<()> {
        Ok(())
    }

    fn halt(&self) -> ! {
        panic!("the engine halted")
    }
}

impl Handle for File {
    fn size(&self) -> Result<u64> {
        Ok(self.bytes.lock().unwrap().len() as u64)
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<usize> {
        std::io::Read::read(&mut self.bytes.lock().unwrap().get(offset as usize..).unwrap_or_default(), out)
    }

    fn try_read_at(&self, offset: u64, out: &mut [u8]) -> bool {
        self.read_at(offset, out).is_ok_and(|length| length == out.len())
    }

    fn write_at(&self, offset: u64, new: &[u8]) -> Result<usize> {
        self.reserve(offset, new.len() as u64)?;
        let (mut bytes, end) = (self.bytes.lock().unwrap(), offset as usize + new.len());
        let growth = vec![0; end.saturating_sub(bytes.len())];
        bytes.extend_from_slice(&growth);
        bytes[offset as usize..end].copy_from_slice(new);
        Ok(new.len())
    }

    fn reserve(&self, offset: u64, len: u64) -> Result<()> {
        if offset + len <= self.limit { Ok(()) } else { Err(ErrorKind::StorageFull.into()) }
    }

    fn truncate(&self, len: u64) -> Result<()> {
        self.reserve(0, len)?;
        self.bytes.lock().unwrap().resize(len as usize, 0);
        Ok(())
    }

    fn sync(&self) -> Result<()> {
        Ok(())
    }

    fn bypass_cache(&self) {}

    fn forget_cache(&self) {}

    fn try_lock(&self, _: bool) -> Result<bool> {
        Ok(true)
    }
}
