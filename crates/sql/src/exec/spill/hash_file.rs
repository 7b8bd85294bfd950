//! A hash table on disk, which is written once and then searched one key at a time.
//!
//! Its rows are sorted by the hash of their keys. Memory holds the first hash of each small block, so a
//! search takes one read, however large the table is:
//!
//! ```text
//! first hashes    03          41          41          9c           41 is in blocks 0 to 2, and 77 in 2
//! file            | 03 1f 41  | 41 41 41  | 41 5e 77  | 9c d0 ...
//! record          hash, length, the row's number, its keys, its values
//! ```

use std::ops::Range;

use cohort_types::{Type, Value, equal};
use cohort_wire::{Result, error};
use foldhash::fast::RandomState;

use super::hash_table::hash_keys;
use super::memory::{self, Tally};
use super::merge_sort::MergeSort;
use super::packing::{Packer, take};
use super::scratch::Scratch;
use super::tapes::corrupt;
use crate::session::Session;

const BLOCK_BYTES: u64 = 512;
/// How many neighbouring blocks are written or read at a time.
const BATCH_BLOCKS: usize = 32;

pub struct HashFile {
    key_types: Vec<Type>,
    hasher: RandomState,
    packer: Packer,
    len: usize,
    first_hashes: Vec<u32>,
    /// Where each block starts, and at last the end.
    offsets: Vec<u64>,
    bytes: Scratch,
    memory: Tally,
}

pub struct HashFileWriter<'a> {
    session: &'a Session,
    file: HashFile,
    sort: MergeSort<'a>,
}

/// A place among the rows of a file. Its buffers serve one search after another.
#[derive(Default)]
pub struct FileSearch {
    /// `None` if every row is wanted.
    hash: Option<u32>,
    unread: Range<usize>,
    batch: Vec<u8>,
    at: usize,
    row: Vec<Value>,
}

impl<'a> HashFileWriter<'a> {
    pub fn new(session: &'a Session, key_types: &[Type]) -> Self {
        let budget = memory::budget(session.settings.work_mem());
        let file = HashFile {
            key_types: key_types.to_vec(),
            hasher: RandomState::default(),
            packer: Packer::default(),
            len: 0,
            first_hashes: Vec::new(),
            offsets: Vec::new(),
            bytes: Scratch::new(budget),
            memory: Tally::default(),
        };
        Self { session, file, sort: MergeSort::new(session, budget) }
    }

    pub fn push<'v>(&mut self, keys: &'v [Value], values: impl IntoIterator<Item = &'v Value>) -> Result<()> {
        let HashFile { key_types, hasher, packer, len, .. } = &mut self.file;
        let too_many = |_| error!(PROGRAM_LIMIT_EXCEEDED, "too many rows for a hash table");
        let number = u32::try_from(*len).map_err(too_many)?;
        *len += 1;
        // The number keeps rows with equal keys in the order they came.
        let key = u64::from(hash_keys(hasher, key_types, keys)) << u32::BITS | u64::from(number);
        self.sort.push(&key.to_be_bytes(), |out| {
            keys.iter().chain(values).try_for_each(|value| packer.pack(out, value))
        })
    }

    pub fn finish(self) -> Result<HashFile> {
        let (Self { session, mut file, sort }, mut batch) = (self, Vec::new());
        sort.drain(|mut key, row| -> Result<()> {
            let (hash, number): ([u8; 4], [u8; 4]) = (take(&mut key)?, take(&mut key)?);
            let offset = file.bytes.len() + batch.len() as u64;
            if file.offsets.last().is_none_or(|start| offset - start >= BLOCK_BYTES) {
                file.first_hashes.push(u32::from_be_bytes(hash));
                file.offsets.push(offset);
                file.memory.grow(size_of::<u32>() + size_of::<u64>())?;
            }
            let too_big = |_| error!(PROGRAM_LIMIT_EXCEEDED, "row is too big for a temporary file");
            let length = u32::try_from(row.len()).map_err(too_big)?;
            batch.extend_from_slice([hash, length.to_be_bytes(), number].as_flattened());
            batch.extend_from_slice(row);
            if batch.len() >= BATCH_BLOCKS * BLOCK_BYTES as usize {
                file.bytes.append(session, &batch)?;
                batch.clear();
            }
            Ok(())
        })?;
        file.bytes.append(session, &batch)?;
        file.offsets.push(file.bytes.len());
        file.memory.grow(file.bytes.bytes_in_memory())?;
        Ok(file)
    }
}

impl HashFile {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn key_count(&self) -> usize {
        self.key_types.len()
    }

    /// Starts a search for the rows with these keys, or for all rows.
    pub fn start(&self, search: &mut FileSearch, keys: Option<&[Value]>) {
        search.hash = keys.map(|keys| hash_keys(&self.hasher, &self.key_types, keys));
        search.unread = search.hash.map_or(0..self.first_hashes.len(), |hash| {
            let lower = self.first_hashes.partition_point(|&first| first < hash);
            let equal =
                self.first_hashes[lower..].iter().take(BATCH_BLOCKS).take_while(|&&first| first == hash);
            // Past a batch of blocks with this hash, the first higher hash ends the search.
            let count = equal.count();
            lower.saturating_sub(1)..if count < BATCH_BLOCKS {
                lower + count
            } else {
                self.first_hashes.len()
            }
        });
        search.at = search.batch.len();
    }

    /// The number of the next row that is wanted, and its keys and values. `keys` are as at the start.
    pub fn next<'s>(
        &self,
        search: &'s mut FileSearch,
        keys: &[Value],
    ) -> Result<Option<(usize, &'s [Value])>> {
        loop {
            if search.at == search.batch.len() {
                if search.unread.is_empty() {
                    return Ok(None);
                }
                let end = search.unread.end.min(search.unread.start + BATCH_BLOCKS);
                self.bytes.read(self.offsets[search.unread.start]..self.offsets[end], &mut search.batch)?;
                (search.unread.start, search.at) = (end, 0);
            }
            let mut rest = &search.batch[search.at..];
            let mut field = || take(&mut rest).map(u32::from_be_bytes);
            let (hash, length, number) = (field()?, field()?, field()?);
            let mut packed = rest.split_off(..length as usize).ok_or_else(corrupt)?;
            match search.hash {
                Some(wanted) if hash > wanted => return Ok(None),
                _ => search.at = search.batch.len() - rest.len(),
            }
            if search.hash.is_some_and(|wanted| hash < wanted) {
                continue;
            }
            search.row.clear();
            while !packed.is_empty() {
                search.row.push(self.packer.unpack(&mut packed)?);
            }
            if self.key_types.iter().zip(&search.row).zip(keys).all(|((&ty, own), key)| equal(ty, own, key)) {
                return Ok(Some((number as usize, &search.row)));
            }
        }
    }

    pub fn contains(&self, search: &mut FileSearch, keys: &[Value]) -> Result<bool> {
        self.start(search, Some(keys));
        Ok(self.next(search, keys)?.is_some())
    }
}
