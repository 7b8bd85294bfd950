//! A folder of numbered files of pages.
//!
//! A page is named by a 64-bit key: its file's number in the high bits, and its place in that file
//! in the low bits. A file that does not exist reads as pages of zeros.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::cipher::Cipher;
use crate::error::Context;
use crate::page::{self, Page};
use crate::{Error, File, Folder, Result, read_ahead};

/// How many files one process keeps open in each folder.
const OPEN_FILES: usize = 256;

pub struct PageFolder {
    folder: Folder,
    page_bits: u32,
    open: Mutex<HashMap<u64, Arc<File>>>,
}

impl PageFolder {
    pub fn new(folder: Folder, page_bits: u32) -> Self {
        Self { folder, page_bits, open: Mutex::default() }
    }

    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    /// The file number and byte offset of a page.
    pub fn locate(&self, key: u64) -> (u64, u64) {
        (key >> self.page_bits, (key & ((1 << self.page_bits) - 1)) * page::SIZE as u64)
    }

    fn open_files(&self) -> MutexGuard<'_, HashMap<u64, Arc<File>>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn remember(&self, number: u64, file: File) -> Arc<File> {
        let mut open = self.open_files();
        if open.len() >= OPEN_FILES {
            open.clear();
        }
        open.entry(number).or_insert(Arc::new(file)).clone()
    }

    pub fn existing_file(&self, number: u64) -> Result<Option<Arc<File>>> {
        if let Some(file) = self.open_files().get(&number) {
            return Ok(Some(file.clone()));
        }
        Ok(self.folder.existing_file(&number.to_string())?.map(|file| self.remember(number, file)))
    }

    pub fn file(&self, number: u64) -> Result<Arc<File>> {
        match self.existing_file(number)? {
            Some(file) => Ok(file),
            None => Ok(self.remember(number, self.folder.file(&number.to_string())?)),
        }
    }

    /// Other processes may have the file open, so its number must never be used again. It is
    /// emptied too, which frees its space all the same.
    pub fn remove(&self, number: u64) -> Result<()> {
        let Some(file) = self.existing_file(number)? else { return Ok(()) };
        self.open_files().remove(&number);
        self.folder.remove(&number.to_string())?;
        file.handle.discard().context("truncate file", &file.path)
    }

    pub(crate) fn read_unchecked(&self, key: u64, page: &mut Page) -> Result<()> {
        let (number, offset) = self.locate(key);
        page.fill(0);
        self.existing_file(number)?.map_or(Ok(()), |file| file.read_at(offset, page))
    }

    /// Reports a damaged page with its place.
    pub fn damage(&self, key: u64, problem: &str) -> Error {
        let (number, offset) = self.locate(key);
        let (path, block) = (self.folder.path().join(number.to_string()), offset / page::SIZE as u64);
        Error::Corrupt(format!("invalid page in block {block} of file \"{}\": {problem}", path.display()))
    }

    /// Reports a page that was written, and now reads as zeros.
    pub fn loss(&self, key: u64) -> Error {
        let (number, offset) = self.locate(key);
        let size = self.existing_file(number).and_then(|file| file.map(|file| file.size()).transpose());
        self.damage(
            key,
            match size {
                Ok(None) => "the file is missing",
                Ok(Some(size)) if size <= offset => "the file has been cut short",
                _ => "it is all zeros",
            },
        )
    }

    /// Makes pages ready for the disk. The checksum comes last, so that finding a torn page needs no key.
    pub(crate) fn seal(&self, keys: &[u64], pages: &mut [Page]) {
        let mut encryptor = self.folder.cipher().map(Cipher::encryptor);
        for (&key, page) in keys.iter().zip(pages) {
            let (header, item) = page.split_at_mut(page::BODY_START);
            encryptor.iter_mut().for_each(|encryptor| encryptor.encrypt(key, &header[4..], item));
            page::seal(key, page);
        }
    }

    pub(crate) fn verify(&self, key: u64, page: &Page) -> Result<()> {
        if page::is_valid(key, page) { Ok(()) } else { Err(self.damage(key, "its checksum is wrong")) }
    }

    fn unseal(&self, key: u64, page: &mut Page) -> Result<()> {
        self.verify(key, page)?;
        let Some(cipher) = self.folder.cipher().filter(|_| !page::is_blank(page)) else { return Ok(()) };
        let (header, item) = page.split_at_mut(page::BODY_START);
        let is_authentic = cipher.decryptor().decrypt(key, &header[4..], item);
        if is_authentic { Ok(()) } else { Err(self.damage(key, "it fails authentication")) }
    }

    /// Sets disk space aside for `count` pages of one file.
    pub fn reserve(&self, first: u64, count: u64) -> Result<()> {
        let (number, offset) = self.locate(first);
        self.file(number)?.reserve(offset, count * page::SIZE as u64)
    }

    /// Blocks the process until the disk answers.
    pub fn read(&self, key: u64, page: &mut Page) -> Result<()> {
        self.read_unchecked(key, page)?;
        self.unseal(key, page)
    }

    /// Reads only if that will not wait for the disk, and tells whether it did.
    pub fn try_read(&self, key: u64, page: &mut Page) -> Result<bool> {
        let (number, offset) = self.locate(key);
        match self.existing_file(number)? {
            Some(file) if file.try_read_at(offset, page) => self.unseal(key, page).map(|()| true),
            Some(file) if offset < file.size()? => Ok(false),
            _ => self.read(key, page).map(|()| true),
        }
    }

    /// Suspends the session while an I/O thread brings the page into the kernel's cache.
    pub fn warm(&self, key: u64) -> Result<()> {
        let (number, offset) = self.locate(key);
        if let Some(file) = self.existing_file(number)? {
            read_ahead::warm(file, offset);
        }
        Ok(())
    }

    /// Writes pages, given in key order, straight to their places. A power cut can tear them.
    pub fn write_unprotected(&self, keys: &[u64], pages: &mut [Page]) -> Result<()> {
        self.seal(keys, pages);
        self.write_sealed(keys, pages)
    }

    pub(crate) fn write_sealed(&self, keys: &[u64], mut pages: &[Page]) -> Result<()> {
        for run in keys.chunk_by(|&a, &b| a + 1 == b && self.locate(a).0 == self.locate(b).0) {
            let (number, offset) = self.locate(run[0]);
            let (written, rest) = pages.split_at(run.len());
            self.file(number)?.write_at(offset, written.as_flattened())?;
            pages = rest;
        }
        Ok(())
    }

    /// Makes the given files, and the names of all, durable.
    pub fn sync(&self, numbers: impl IntoIterator<Item = u64>) -> Result<()> {
        for number in numbers {
            self.existing_file(number)?.inspect(|file| file.sync());
        }
        self.folder.sync();
        Ok(())
    }
}
