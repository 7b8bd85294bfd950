//! The file `keys`, which holds the data key, wrapped by a key that the folder does not have.
//!
//! | Offset | Size | |
//! |---|---|---|
//! | 0 | 16 | a salt, for an operator who derives the wrapping key from a passphrase |
//! | 16 | 32 + 32 | the data key, encrypted |
//! | 80 | 4 | checksum of all the above, which tells damage from a wrong key |

use crate::cipher::{Cipher, Key, OVERHEAD, Salt};
use crate::{Error, Folder, Result, checksum};

pub struct Keyring {
    pub salt: Salt,
    wrapped: [u8; size_of::<Key>() + OVERHEAD],
}

impl Keyring {
    pub const FILE: &str = "keys";

    pub fn wrap(data_key: &Key, wrapping_key: &Key, salt: Salt) -> Self {
        let mut wrapped = [0; _];
        wrapped[..data_key.len()].copy_from_slice(data_key);
        Cipher::new(wrapping_key).encryptor().encrypt(0, &salt, &mut wrapped);
        Self { salt, wrapped }
    }

    /// The data key, unless `wrapping_key` is wrong.
    pub fn open(&self, wrapping_key: &Key) -> Option<Key> {
        let mut item = self.wrapped;
        let is_right = Cipher::new(wrapping_key).decryptor().decrypt(0, &self.salt, &mut item);
        item.first_chunk().copied().filter(|_| is_right)
    }

    fn to_bytes(&self) -> Vec<u8> {
        let body = [&self.salt[..], &self.wrapped].concat();
        [&body[..], &checksum(0, &body).to_le_bytes()].concat()
    }

    pub fn read(folder: &Folder) -> Result<Option<Self>> {
        let Some(bytes) = folder.read(Self::FILE)? else { return Ok(None) };
        let parsed = bytes
            .split_first_chunk()
            .and_then(|(&salt, rest)| Some(Self { salt, wrapped: *rest.first_chunk()? }));
        let damaged =
            || Error::Corrupt(format!("\"{}\" is damaged", folder.path().join(Self::FILE).display()));
        parsed.filter(|keyring| keyring.to_bytes() == bytes).ok_or_else(damaged).map(Some)
    }

    pub fn write(&self, folder: &Folder) -> Result<()> {
        folder.replace(Self::FILE, |file| file.write_at(0, &self.to_bytes()))
    }
}
