//! How the log lies on disk: in sectors of 512 bytes, which a disk writes whole or not at all.
//!
//! | Offset | Size | |
//! |---|---|---|
//! | 0 | 496 | the log's bytes from `number * 496` on |
//! | 496 | 2 | how many of them are in use |
//! | 498 | 6 | the sector's number |
//! | 504 | 4 | how far short of this sector's end the log was durable when it was written |
//! | 508 | 4 | checksum of all the above |
//!
//! In an encrypted folder a sector holds 464 bytes of the log, encrypted, and then a salt and a tag. The
//! tag covers the next three fields too.
//!
//! The log ends in the first sector that is not full. A power cut during a flush can leave any of
//! that flush's sectors as they were before, which is zeros, a recycled segment's sector with another
//! number, or the same sector with fewer bytes. Two things tell such an end from damage:
//!
//! ```text
//!  sector:     7      8      9      10     11
//!  power cut:  full   full   old    full   old      10 says "durable up to 8": the log ends at 9
//!  damage:     full   full   zeros  full   full     11 says "durable up to 10": 9 has been lost
//!  damage:     full   full   ????   old    old      no write leaves a sector that fails its checksum
//! ```

use cohort_disk::Folder;
use cohort_disk::cipher::{self, Decryptor, Encryptor};
use zerocopy::little_endian::U32;
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes, KnownLayout, Unaligned};

pub const SIZE: u64 = 512;
/// The bytes of the log in each, without encryption.
pub const CAPACITY: u64 = 496;

#[inline]
fn capacity_if(is_encrypted: bool) -> u64 {
    if is_encrypted { CAPACITY - cipher::OVERHEAD as u64 } else { CAPACITY }
}

#[inline]
pub fn capacity(folder: &Folder) -> u64 {
    capacity_if(folder.cipher().is_some())
}

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub struct Sector {
    pub bytes: [u8; CAPACITY as usize],
    used: [u8; 2],
    number: [u8; 6],
    lag: U32,
    checksum: U32,
}

impl Sector {
    fn expected_checksum(&self) -> u32 {
        cohort_disk::checksum(0, &self.as_bytes()[..SIZE as usize - 4])
    }

    /// The contents, and the fields that a tag covers.
    fn parts(&mut self) -> (&mut [u8], &mut [u8]) {
        self.as_mut_bytes()[..SIZE as usize - 4].split_at_mut(CAPACITY as usize)
    }

    /// Completes a sector whose first `used` bytes are filled in. One that has none is all zeros.
    pub fn seal(&mut self, number: u64, used: u64, durable: u64, encryptor: Option<&mut Encryptor<'_>>) {
        if used == 0 {
            return self.zero();
        }
        let end = (number + 1) * capacity_if(encryptor.is_some());
        self.bytes[used as usize..].fill(0);
        self.used = (used as u16).to_le_bytes();
        self.number.copy_from_slice(&number.to_le_bytes()[..6]);
        self.lag = u32::try_from(end.saturating_sub(durable)).unwrap_or(u32::MAX).into();
        if let Some(encryptor) = encryptor {
            let (item, clear) = self.parts();
            encryptor.encrypt(number, clear, item);
        }
        self.checksum = self.expected_checksum().into();
    }

    /// How many of the log's bytes it has: none, unless it is the sector `number` and intact.
    pub(crate) fn used(&self, number: u64) -> u64 {
        let is_intact = self.number == number.to_le_bytes()[..6] && self.checksum == self.expected_checksum();
        Some(u16::from_le_bytes(self.used).into()).filter(|&used| is_intact && used <= CAPACITY).unwrap_or(0)
    }

    /// Those bytes, or `None` if they fail authentication. This can be asked only once.
    pub(crate) fn open(&mut self, number: u64, decryptor: Option<&mut Decryptor<'_>>) -> Option<&[u8]> {
        let used = self.used(number) as usize;
        let (item, clear) = self.parts();
        let is_authentic =
            used == 0 || decryptor.is_none_or(|decryptor| decryptor.decrypt(number, clear, item));
        is_authentic.then_some(&item[..used])
    }

    /// Whether it vouches that the log was durable beyond `position`.
    pub(crate) fn vouches_past(&self, number: u64, capacity: u64, position: u64) -> bool {
        let durable = ((number + 1) * capacity).saturating_sub(self.lag.get().into());
        self.lag != u32::MAX && durable > position && self.used(number) > 0
    }

    pub(crate) fn is_garbled(&self) -> bool {
        self.checksum != self.expected_checksum() && self.as_bytes() != [0; SIZE as usize]
    }
}
