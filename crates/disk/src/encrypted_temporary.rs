//! A temporary file of an encrypted folder. Its key is random, and lives only as long as it is open.
//!
//! The file is a sequence of blocks, each followed by its tag. Each write of a block takes the next
//! nonce, and memory holds which one that was, so an older or another block does not pass for it.

use std::io::{Error, ErrorKind, Result};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::Handle;
use crate::cipher::{Aead, TAG_SIZE, random};

const BLOCK: usize = 4096;
const STORED: usize = BLOCK + TAG_SIZE;
/// The most blocks of one read or write.
const BATCH: usize = 64;
const UNWRITTEN: u64 = 0;

pub(crate) struct EncryptedTemporary {
    file: Box<dyn Handle>,
    key: Aead,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    size: u64,
    last_nonce: u64,
    nonces: Vec<u64>,
}

/// The blocks that one call handles, and where its bytes lie in each.
fn spans(offset: u64, len: usize) -> (usize, Vec<Range<usize>>) {
    let (first, start) = (offset as usize / BLOCK, offset as usize % BLOCK);
    let within = |block: usize| start.saturating_sub(block * BLOCK)..(start + len - block * BLOCK).min(BLOCK);
    (first, (0..(start + len).div_ceil(BLOCK).min(BATCH)).map(within).collect())
}

/// Repeats a read or a write until it has done `len` bytes.
fn finish(len: usize, mut step: impl FnMut(usize) -> Result<usize>) -> Result<()> {
    let mut done = 0;
    while done < len {
        done += Some(step(done)?).filter(|&more| more > 0).ok_or(ErrorKind::UnexpectedEof)?;
    }
    Ok(())
}

impl EncryptedTemporary {
    pub fn new(file: Box<dyn Handle>) -> Self {
        Self { file, key: Aead::new(&random::<32>()), state: Mutex::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Fills `blocks`, which are zeros, with those from `first` on.
    fn load(&self, state: &State, first: usize, blocks: &mut [[u8; STORED]]) -> Result<()> {
        let nonces = state.nonces.get(first..).unwrap_or_default();
        let count = nonces
            .iter()
            .take(blocks.len())
            .rposition(|&nonce| nonce != UNWRITTEN)
            .map_or(0, |last| last + 1);
        let stored = blocks[..count].as_flattened_mut();
        finish(stored.len(), |done| self.file.read_at((first * STORED + done) as u64, &mut stored[done..]))?;
        for (block, &nonce) in blocks.iter_mut().zip(nonces) {
            let (bytes, tag) = block.split_at_mut(BLOCK);
            if nonce == UNWRITTEN {
                bytes.fill(0);
            } else if !self.key.decrypt(nonce, &[], bytes, tag) {
                return Err(Error::other("a block fails authentication"));
            }
        }
        Ok(())
    }
}

impl Handle for EncryptedTemporary {
    fn size(&self) -> Result<u64> {
        Ok(self.state().size)
    }

    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> Result<usize> {
        let state = self.state();
        let (first, spans) = spans(offset, bytes.len().min(state.size.saturating_sub(offset) as usize));
        let (mut blocks, mut done) = (vec![[0; STORED]; spans.len()], 0);
        self.load(&state, first, &mut blocks)?;
        for (block, span) in blocks.iter().zip(spans) {
            bytes[done..][..span.len()].copy_from_slice(&block[span.clone()]);
            done += span.len();
        }
        Ok(done)
    }

    fn try_read_at(&self, _: u64, _: &mut [u8]) -> bool {
        false
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> Result<usize> {
        let state = &mut *self.state();
        let (first, spans) = spans(offset, bytes.len());
        let (mut blocks, mut done) = (vec![[0; STORED]; spans.len()], 0);
        state.nonces.resize(state.nonces.len().max(first + spans.len()), UNWRITTEN);
        for ((number, block), span) in (first..).zip(&mut blocks).zip(spans) {
            if span.len() < BLOCK {
                self.load(state, number, std::slice::from_mut(block))?;
            }
            block[span.clone()].copy_from_slice(&bytes[done..][..span.len()]);
            done += span.len();
            state.last_nonce += 1;
            state.nonces[number] = state.last_nonce;
            let (contents, tag) = block.split_at_mut(BLOCK);
            self.key.encrypt(state.last_nonce, &[], contents, tag);
        }
        let stored = blocks.as_flattened();
        finish(stored.len(), |written| {
            self.file.write_at((first * STORED + written) as u64, &stored[written..])
        })?;
        state.size = state.size.max(offset + done as u64);
        Ok(done)
    }

    fn reserve(&self, _: u64, _: u64) -> Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    fn truncate(&self, _: u64) -> Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    fn sync(&self) -> Result<()> {
        self.file.sync()
    }

    fn bypass_cache(&self) {}

    fn forget_cache(&self) {}

    fn try_lock(&self, exclusive: bool) -> Result<bool> {
        self.file.try_lock(exclusive)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{File, Os};

    #[test]
    fn it_reads_like_a_plain_file_and_shows_nothing() {
        let raw = tempfile::tempfile().unwrap();
        let handle = Box::new(EncryptedTemporary::new(Box::new(raw.try_clone().unwrap())));
        let file = File { device: std::sync::Arc::new(Os), handle, path: "spill".into() };
        let mut model = vec![0; 700_000];
        let writes = [(10, 5), (20_000, 300_000), (4090, 12), (600_000, 4096), (8192, 4096), (15, 30_000)];
        for (fill, (offset, len)) in (b'a'..).zip(writes) {
            model[offset..offset + len].fill(fill);
            file.write_at(offset as u64, &model[offset..offset + len]).unwrap();
            let mut read = vec![1; model.len() - 3];
            file.read_at(3, &mut read).unwrap();
            assert!(read == model[3..]);
        }
        let mut stored = vec![0; 100_000];
        raw.read_at(0, &mut stored).unwrap();
        assert!(!stored.windows(8).any(|window| window == b"bbbbbbbb" || window == b"ffffffff"));
        raw.write_at(9, &[!stored[9]]).unwrap();
        assert!(file.read_at(0, &mut [0; 1]).unwrap_err().to_string().ends_with("fails authentication"));
    }
}
