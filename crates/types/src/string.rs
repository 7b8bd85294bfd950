//! Strings: their form in memory, their validation, and their quoting in SQL.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Deref;
use std::rc::Rc;

use cohort_syntax::MAX_IDENTIFIER_BYTES;
use cohort_wire::{Error, Result};

const INLINE_BYTES: usize = 22;

/// An immutable UTF-8 string. A short one needs no allocation, and a long one is shared.
#[derive(Clone, PartialEq, Eq)]
pub struct Text(Repr);

#[derive(Clone, PartialEq, Eq)]
enum Repr {
    Inline { length: u8, bytes: [u8; INLINE_BYTES] },
    Shared(Rc<str>),
}

impl Text {
    pub const EMPTY: Self = Self(Repr::Inline { length: 0, bytes: [0; INLINE_BYTES] });

    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        match &self.0 {
            Repr::Inline { length, bytes } => &bytes[..usize::from(*length)],
            Repr::Shared(text) => text.as_bytes(),
        }
    }

    /// This checks a short string again, so [`Text::as_bytes`] is the quicker of the two.
    #[inline]
    pub fn as_str(&self) -> &str {
        match &self.0 {
            Repr::Inline { .. } => str::from_utf8(self.as_bytes()).unwrap_or_default(),
            Repr::Shared(text) => text,
        }
    }

    /// Takes the place of the string, if the bytes are UTF-8.
    #[inline]
    pub(crate) fn set_utf8(&mut self, source: &[u8]) -> Option<()> {
        if let Repr::Inline { length, bytes } = &mut self.0
            && source.len() <= INLINE_BYTES
            && let words = Words::of(source)
            && words.is_ascii()
        {
            *length = source.len() as u8;
            words.store(bytes);
            return Some(());
        }
        self.set_checked(source)
    }

    #[inline(never)]
    fn set_checked(&mut self, source: &[u8]) -> Option<()> {
        *self = simdutf8::basic::from_utf8(source).ok()?.into();
        Some(())
    }

    #[inline]
    pub(crate) fn assign(&mut self, source: &Self) {
        match (&mut self.0, &source.0) {
            (Repr::Inline { length, bytes }, Repr::Inline { length: new_length, bytes: new_bytes }) => {
                *length = *new_length;
                Words::load(new_bytes).store(bytes);
            }
            _ => *self = source.clone(),
        }
    }

    /// The order of the bytes. Short strings are padded with zeros, so their first words mostly decide.
    #[inline]
    pub(crate) fn compare(&self, other: &Self) -> Ordering {
        if let (Repr::Inline { bytes: a, .. }, Repr::Inline { bytes: b, .. }) = (&self.0, &other.0)
            && word_at(a, 0) != word_at(b, 0)
        {
            return word_at(a, 0).swap_bytes().cmp(&word_at(b, 0).swap_bytes());
        }
        self.as_bytes().cmp(other.as_bytes())
    }

    /// The two strings end to end. Their total length must have been checked.
    #[inline]
    pub(crate) fn joined(&self, other: &Self) -> Self {
        match (&self.0, &other.0) {
            (Repr::Inline { length, bytes: head }, Repr::Inline { length: more, bytes: tail })
                if usize::from(length + more) <= INLINE_BYTES =>
            {
                Words::load(head)
                    .followed_by((*length).into(), Words::load(tail))
                    .into_text((length + more).into())
            }
            _ => [self.as_str(), other.as_str()].concat().into(),
        }
    }

    /// The string with its ASCII letters in one case.
    #[inline]
    pub(crate) fn in_case(&self, upper: bool) -> Self {
        match &self.0 {
            &Repr::Inline { length, mut bytes } => {
                if upper {
                    bytes.make_ascii_uppercase();
                } else {
                    bytes.make_ascii_lowercase();
                }
                Self(Repr::Inline { length, bytes })
            }
            Repr::Shared(text) if upper => text.to_ascii_uppercase().into(),
            Repr::Shared(text) => text.to_ascii_lowercase().into(),
        }
    }

    /// `text` followed by `blanks` spaces.
    pub(crate) fn padded(text: &str, blanks: usize) -> Self {
        let length = text.len() + blanks;
        let mut stack = [b' '; 128];
        let Some(padded) = stack.get_mut(..length) else {
            return [text, &" ".repeat(blanks)].concat().into();
        };
        padded[..text.len()].copy_from_slice(text.as_bytes());
        simdutf8::basic::from_utf8(padded).unwrap_or_default().into()
    }

    #[inline]
    pub(crate) fn heap_size(&self) -> usize {
        if let Repr::Shared(text) = &self.0 { text.len() + 2 * size_of::<usize>() } else { 0 }
    }
}

/// A short string and its padding, with the first byte lowest.
///
/// Short strings are written and read in these same pieces wherever that is easy, since the CPU can then hand
/// each store on to the load that follows it.
#[derive(Clone, Copy)]
struct Words {
    low: u128,
    high: u64,
}

impl Words {
    /// There must be no more than [`INLINE_BYTES`].
    #[inline]
    fn of(bytes: &[u8]) -> Self {
        let length = bytes.len();
        // The bytes from `start` on, which the last eight include.
        let tail = |start: usize| word_at(bytes, length - 8) >> (8 * (start + 8 - length));
        let (first, second, high) = match length {
            ..=8 => (bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)), 0, 0),
            9..=16 => (word_at(bytes, 0), tail(8), 0),
            _ => (word_at(bytes, 0), word_at(bytes, 8), tail(16)),
        };
        Self { low: u128::from(first) | u128::from(second) << 64, high }
    }

    #[inline]
    fn load(bytes: &[u8; INLINE_BYTES]) -> Self {
        let mut high = [0; 8];
        high[..INLINE_BYTES - 16].copy_from_slice(&bytes[16..]);
        Self {
            low: u128::from(word_at(bytes, 0)) | u128::from(word_at(bytes, 8)) << 64,
            high: u64::from_le_bytes(high),
        }
    }

    #[inline]
    fn store(self, bytes: &mut [u8; INLINE_BYTES]) {
        bytes[..16].copy_from_slice(&self.low.to_le_bytes());
        bytes[16..].copy_from_slice(&self.high.to_le_bytes()[..INLINE_BYTES - 16]);
    }

    #[inline]
    fn is_ascii(self) -> bool {
        (self.low as u64 | (self.low >> 64) as u64 | self.high) & each_byte(0x80) == 0
    }

    /// With `tail` put after the first `length` bytes. It must fit.
    #[inline]
    fn followed_by(self, length: usize, tail: Self) -> Self {
        let bits = 8 * length as u32;
        let carried = if bits < 128 { tail.low.unbounded_shr(128 - bits) } else { tail.low << (bits - 128) };
        Self {
            low: self.low | tail.low.unbounded_shl(bits),
            high: self.high | tail.high.unbounded_shl(bits) | carried as u64,
        }
    }

    #[inline]
    fn into_text(self, length: usize) -> Text {
        let mut bytes = [0; INLINE_BYTES];
        self.store(&mut bytes);
        Text(Repr::Inline { length: length as u8, bytes })
    }
}

/// The eight bytes from `at` on, the first of them lowest. They must be there.
#[inline]
pub(crate) fn word_at(bytes: &[u8], at: usize) -> u64 {
    bytes[at..].first_chunk().map_or(0, |word| u64::from_le_bytes(*word))
}

#[inline]
pub(crate) const fn each_byte(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

impl From<&str> for Text {
    #[inline]
    fn from(text: &str) -> Self {
        if text.len() > INLINE_BYTES {
            return Self(Repr::Shared(text.into()));
        }
        Words::of(text.as_bytes()).into_text(text.len())
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

/// Accepts bytes from a client as a string: UTF-8 without NUL.
#[inline]
pub fn validate_utf8(bytes: &[u8]) -> Result<&str> {
    match simdutf8::compat::from_utf8(bytes) {
        Ok(text) if memchr::memchr(0, bytes).is_none() => Ok(text),
        Ok(_) => Err(Error::invalid_utf8(&[0])),
        Err(error) => Err(Error::invalid_utf8(&bytes[error.valid_up_to()..])),
    }
}

/// What counts of a bpchar: all but its trailing blanks.
#[inline]
pub(crate) fn unpadded(mut bytes: &[u8]) -> &[u8] {
    while let Some(rest) = bytes.strip_suffix(b"        ") {
        bytes = rest;
    }
    while let [rest @ .., b' '] = bytes {
        bytes = rest;
    }
    bytes
}

/// Strips the white space that input functions allow around a value.
pub(crate) fn trim_space(text: &str) -> &str {
    text.trim_matches(is_space)
}

pub(crate) fn is_space(character: char) -> bool {
    matches!(character, ' ' | '\t'..='\r')
}

/// The first `count` characters, or all if there are fewer.
pub(crate) fn first_chars(text: &str, count: usize) -> &str {
    if count >= text.len() {
        return text;
    }
    if text.as_bytes()[..count].is_ascii() {
        return &text[..count];
    }
    text.char_indices().nth(count).map_or(text, |(end, _)| &text[..end])
}

pub(crate) fn clip_name(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_IDENTIFIER_BYTES)]
}

/// Writes a string as an SQL literal.
pub(crate) fn quote_literal(text: &str) -> String {
    let prefix = if text.contains('\\') { "E" } else { "" };
    format!("{prefix}'{}'", text.replace('\'', "''").replace('\\', "\\\\"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_of_any_lengths_join_and_compare_as_their_bytes_do() {
        let letters = "zaybxcwdveuftgshriqjpkolnm";
        for (a, b) in (0..=24)
            .flat_map(|a| (0..=24).flat_map(move |b| [0, 2].map(|at| (&letters[..a], &letters[at..][..b]))))
        {
            let joined = Text::from(a).joined(&b.into());
            assert_eq!((joined.as_str(), &joined), (&*[a, b].concat(), &[a, b].concat().into()));
            assert_eq!(Text::from(a).compare(&b.into()), a.cmp(b));
        }
    }
}
