//! Authenticated encryption: AES-256-GCM, with no state that a crash or a restore could take back.
//!
//! A counter for nonces would have to be durable, and a restored backup would repeat it. So each batch
//! of writes, such as one WAL flush, has a key of its own:
//!
//! ```text
//! data key ── HMAC(folder's name) ──▶ folder's key ── HMAC(16 random bytes) ──▶ batch's key
//! ```
//!
//! The nonce is the item's place, which is a page's key or a sector's number, and a batch uses each
//! place once. That also keeps an item from being moved. It ends with the random bytes and the tag.

use ring::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, Tag, UnboundKey};
use ring::hmac;

/// What encryption adds to an item.
pub const OVERHEAD: usize = size_of::<Salt>() + TAG_SIZE;
pub(crate) const TAG_SIZE: usize = 16;

pub type Key = [u8; 32];
pub type Salt = [u8; 16];

pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the kernel supplies random bytes");
    bytes
}

/// A key that is used with each nonce once at most.
pub(crate) struct Aead(LessSafeKey);

impl Aead {
    pub fn new(key: &[u8]) -> Self {
        Self(LessSafeKey::new(UnboundKey::new(&AES_256_GCM, key).expect("a key has 32 bytes")))
    }

    fn nonce(number: u64) -> Nonce {
        Nonce::assume_unique_for_key(*u128::from(number).to_le_bytes().first_chunk().expect("in range"))
    }

    /// Encrypts `bytes`. The tag covers `clear` too.
    pub fn encrypt(&self, nonce: u64, clear: &[u8], bytes: &mut [u8], tag: &mut [u8]) {
        let made = self.0.seal_in_place_separate_tag(Self::nonce(nonce), Aad::from(clear), bytes);
        tag.copy_from_slice(made.expect("an item is short").as_ref());
    }

    #[must_use]
    pub fn decrypt(&self, nonce: u64, clear: &[u8], bytes: &mut [u8], tag: &[u8]) -> bool {
        let Ok(tag) = Tag::try_from(tag) else { return false };
        self.0.open_in_place_separate_tag(Self::nonce(nonce), Aad::from(clear), tag, bytes, 0..).is_ok()
    }
}

#[derive(Clone)]
pub struct Cipher(hmac::Key);

impl Cipher {
    pub fn new(key: &Key) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, key))
    }

    pub(crate) fn for_folder(&self, name: &str) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, hmac::sign(&self.0, name.as_bytes()).as_ref()))
    }

    fn for_salt(&self, salt: Salt) -> (Salt, Aead) {
        (salt, Aead::new(hmac::sign(&self.0, &salt).as_ref()))
    }

    pub fn encryptor(&self) -> Encryptor<'_> {
        Encryptor { cipher: self, batch: None, last_place: 0 }
    }

    pub fn decryptor(&self) -> Decryptor<'_> {
        Decryptor { cipher: self, batch: None }
    }
}

pub struct Encryptor<'a> {
    cipher: &'a Cipher,
    batch: Option<(Salt, Aead)>,
    last_place: u64,
}

/// An item's contents, its salt and its tag.
fn parts(item: &mut [u8]) -> (&mut [u8], &mut Salt, &mut [u8]) {
    let (contents, trailer) = item.split_at_mut(item.len() - OVERHEAD);
    let (salt, tag) = trailer.split_first_chunk_mut().expect("in range");
    (contents, salt, tag)
}

impl Encryptor<'_> {
    /// The last [`OVERHEAD`] bytes of `item` are overwritten. A place out of order starts a new batch.
    pub fn encrypt(&mut self, place: u64, clear: &[u8], item: &mut [u8]) {
        self.batch.take_if(|_| place <= self.last_place);
        self.last_place = place;
        let (batch_salt, key) = self.batch.get_or_insert_with(|| self.cipher.for_salt(random()));
        let (contents, salt, tag) = parts(item);
        *salt = *batch_salt;
        key.encrypt(place, clear, contents, tag);
    }
}

pub struct Decryptor<'a> {
    cipher: &'a Cipher,
    batch: Option<(Salt, Aead)>,
}

impl Decryptor<'_> {
    /// Tells whether the item is authentic. If so, it now ends with zeros.
    #[must_use]
    pub fn decrypt(&mut self, place: u64, clear: &[u8], item: &mut [u8]) -> bool {
        let (contents, salt, tag) = parts(item);
        self.batch.take_if(|(known, _)| known != salt);
        let (_, key) = self.batch.get_or_insert_with(|| self.cipher.for_salt(*salt));
        let is_authentic = key.decrypt(place, clear, contents, tag);
        salt.fill(0);
        tag.fill(0);
        is_authentic
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_opens_only_unchanged_and_in_its_place() {
        let cipher = Cipher::new(&[1; 32]);
        let (mut encryptor, mut first, mut again) = (cipher.encryptor(), [0; 64], [0; 64]);
        encryptor.encrypt(7, b"lsn", &mut first);
        encryptor.encrypt(7, b"lsn", &mut again);
        assert_ne!(first[..32], again[..32]);

        let opens = |cipher: &Cipher, place, clear: &[u8], mut item: [u8; 64]| {
            cipher.decryptor().decrypt(place, clear, &mut item) && item == [0; 64]
        };
        assert!(opens(&cipher, 7, b"lsn", first) && opens(&cipher, 7, b"lsn", again));
        assert!(!opens(&cipher, 8, b"lsn", first) && !opens(&cipher, 7, b"LSN", first));
        assert!(!opens(&cipher.for_folder("wal"), 7, b"lsn", first));
        for byte in 0..first.len() {
            let mut changed = first;
            changed[byte] ^= 1;
            assert!(!opens(&cipher, 7, b"lsn", changed));
        }
    }
}
