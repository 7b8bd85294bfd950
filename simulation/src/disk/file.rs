//! One file: what the kernel's cache shows, what the disk holds, and the changes in between.
//!
//! ```text
//! cache     A' B' C' D'     what reads see
//! pending   A' B' C', grow, D'
//! durable   A  B  C         after a sync A' B' C' D'; after a cut perhaps A B' C, or A' B C' 0
//! ```

use crate::chance::{self, one_in, pick, within};

pub const SECTOR: usize = 512;
/// The unit in which space is given out.
const BLOCK: usize = 4096;

enum Change {
    /// Whole sectors, as the cache had them after a write.
    Sectors(usize, Vec<u8>),
    Grow(usize),
    Shrink(usize),
}

/// What becomes of pending changes.
#[derive(Clone, Copy)]
struct Fate {
    /// The chance in a hundred that each one reaches the disk.
    percent: u64,
    /// Whether each sector of a write takes its own chance.
    tears: bool,
    keeps_sizes: bool,
}

impl Fate {
    const WHOLE: Self = Self { percent: 100, tears: false, keeps_sizes: true };

    fn unlucky(keeps_sizes: bool) -> Self {
        Self { percent: pick(&[0, 10, 50, 50, 90, 98, 100]), tears: !one_in(3), keeps_sizes }
    }

    fn lands(self) -> bool {
        self.percent == 100 || within(0..100) < self.percent
    }
}

impl Change {
    fn apply(&self, contents: &mut Vec<u8>, fate: Fate) {
        match *self {
            Self::Grow(_) | Self::Shrink(_) if !fate.keeps_sizes && one_in(2) => {
                chance::count("disk: size changes undone");
            }
            Self::Grow(len) => extend(contents, len),
            Self::Shrink(len) => contents.truncate(len),
            Self::Sectors(offset, ref bytes) => {
                let unit = if fate.tears { SECTOR } else { bytes.len() };
                let target = contents.get_mut(offset..).unwrap_or_default();
                let mut landed = 0;
                for (old, new) in target.chunks_mut(unit).zip(bytes.chunks(unit)).filter(|_| fate.lands()) {
                    let len = old.len().min(new.len());
                    old[..len].copy_from_slice(&new[..len]);
                    landed += len;
                }
                if landed < bytes.len() {
                    chance::count(if landed == 0 { "disk: writes lost" } else { "disk: writes torn" });
                }
            }
        }
    }
}

fn extend(contents: &mut Vec<u8>, len: usize) {
    contents.extend_from_slice(&vec![0; len.saturating_sub(contents.len())]);
}

#[derive(Default)]
pub struct File {
    cache: Vec<u8>,
    durable: Vec<u8>,
    pending: Vec<Change>,
    /// For each block, whether it has space on the disk.
    has_space: Vec<bool>,
    /// A failed sync has left data in the cache that will never be written.
    is_cache_ahead: bool,
    /// For each lock on it, whether that is exclusive.
    pub locks: Vec<bool>,
}

impl File {
    pub fn size(&self) -> usize {
        self.cache.len()
    }

    pub fn read(&self, offset: usize, bytes: &mut [u8]) -> usize {
        let rest = self.cache.get(offset..).unwrap_or_default();
        let len = rest.len().min(bytes.len());
        bytes[..len].copy_from_slice(&rest[..len]);
        len
    }

    /// How many of `len` bytes at `offset` can be written without new space.
    pub fn room(&self, offset: usize, len: usize) -> usize {
        let blocks = self.has_space.iter().skip(offset / BLOCK).take(len / BLOCK + 2);
        let end = (offset / BLOCK + blocks.take_while(|has| **has).count()) * BLOCK;
        end.saturating_sub(offset).min(len)
    }

    pub fn reserve(&mut self, offset: usize, len: usize) {
        let end = (offset + len).div_ceil(BLOCK);
        self.has_space.resize(end.max(self.has_space.len()), false);
        self.has_space[offset / BLOCK..end].fill(true);
    }

    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        let end = offset + bytes.len();
        self.reserve(offset, bytes.len());
        if end > self.size() {
            self.resize(end);
        }
        self.cache[offset..end].copy_from_slice(bytes);
        let sectors = offset / SECTOR * SECTOR..end.next_multiple_of(SECTOR).min(self.size());
        self.pending.push(Change::Sectors(sectors.start, self.cache[sectors].to_vec()));
    }

    pub fn resize(&mut self, len: usize) {
        let change = if len > self.size() {
            Change::Grow(len)
        } else {
            self.has_space.truncate(len.div_ceil(BLOCK));
            Change::Shrink(len)
        };
        change.apply(&mut self.cache, Fate::WHOLE);
        self.pending.push(change);
    }

    fn settle(&mut self, fate: Fate) {
        self.pending.drain(..).for_each(|change| change.apply(&mut self.durable, fate));
    }

    pub fn sync(&mut self) {
        self.settle(Fate::WHOLE);
    }

    /// As in Linux: what was not written counts as clean, so a second sync succeeds without it.
    pub fn fail_sync(&mut self) {
        self.settle(Fate::unlucky(true));
        self.is_cache_ahead = true;
    }

    pub fn forget_cache(&mut self) {
        if std::mem::take(&mut self.is_cache_ahead) {
            self.cache.clone_from(&self.durable);
            self.pending.iter().for_each(|change| change.apply(&mut self.cache, Fate::WHOLE));
        }
    }

    pub fn cut_power(&mut self) {
        if !self.pending.is_empty() {
            self.settle(Fate::unlucky(one_in(2)));
            self.is_cache_ahead = true;
        }
        self.forget_cache();
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn synced_ones() -> File {
        let mut file = File::default();
        file.write(0, &[1; 2 * SECTOR]);
        file.sync();
        file
    }

    #[test]
    fn a_cut_leaves_any_mix_of_whole_sectors() {
        let outcome = |_| {
            let mut file = synced_ones();
            file.write(0, &[2; 2 * SECTOR]);
            file.cut_power();
            assert!(file.cache.chunks(SECTOR).all(|sector| sector == [sector[0]; SECTOR]));
            (file.cache[0], file.cache[SECTOR])
        };
        assert_eq!((0..200).map(outcome).collect::<BTreeSet<_>>(), [(1, 1), (1, 2), (2, 1), (2, 2)].into());
    }

    #[test]
    fn a_second_sync_does_not_make_up_for_a_failed_one() {
        let outcome = |_| {
            let mut file = synced_ones();
            file.write(0, &[2; SECTOR]);
            file.fail_sync();
            file.sync();
            assert_eq!(file.cache[0], 2);
            file.forget_cache();
            file.cache[0]
        };
        assert_eq!((0..50).map(outcome).collect::<BTreeSet<_>>(), [1, 2].into());
    }

    #[test]
    fn only_written_or_reserved_blocks_have_room() {
        let mut file = synced_ones();
        assert_eq!(file.room(100, 3 * BLOCK), BLOCK - 100);
        file.reserve(BLOCK, BLOCK);
        assert_eq!(file.room(0, 3 * BLOCK), 2 * BLOCK);
        file.resize(0);
        assert_eq!(file.room(0, 1), 0);
    }
}
