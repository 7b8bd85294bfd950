//! Strings: their form in memory, their validation, and their quoting in SQL.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;
use std::rc::Rc;

use cohort_wire::{Error, Result, error};

const INLINE_BYTES: usize = 22;
/// A `name` is cut to this length.
const MAX_NAME_BYTES: usize = 63;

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

    /// `text` followed by `blanks` spaces.
    pub(crate) fn padded(text: &str, blanks: usize) -> Self {
        let length = text.len() + blanks;
        let mut stack = [b' '; 128];
        let Some(padded) = stack.get_mut(..length) else {
            return [text, &" ".repeat(blanks)].concat().into();
        };
        padded[..text.len()].copy_from_slice(text.as_bytes());
        str::from_utf8(padded).unwrap_or_default().into()
    }

    pub(crate) fn heap_size(&self) -> usize {
        if let Repr::Shared(text) = &self.0 { text.len() + 2 * size_of::<usize>() } else { 0 }
    }
}

impl From<&str> for Text {
    #[inline]
    fn from(text: &str) -> Self {
        if text.len() > INLINE_BYTES {
            return Self(Repr::Shared(text.into()));
        }
        let mut bytes = [0; INLINE_BYTES];
        bytes[..text.len()].copy_from_slice(text.as_bytes());
        Self(Repr::Inline { length: text.len() as u8, bytes })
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
    match str::from_utf8(bytes) {
        Ok(text) if memchr::memchr(0, bytes).is_none() => Ok(text),
        Ok(_) => Err(invalid_sequence(&[0])),
        Err(error) => Err(invalid_sequence(&bytes[error.valid_up_to()..])),
    }
}

#[cold]
fn invalid_sequence(rest: &[u8]) -> Error {
    let length = match rest.first().map(|byte| byte.leading_ones()) {
        Some(ones @ 2..=4) => ones as usize,
        _ => 1,
    };
    let shown: Vec<_> = rest.iter().take(length).map(|byte| format!("0x{byte:02x}")).collect();
    error!(CHARACTER_NOT_IN_REPERTOIRE, "invalid byte sequence for encoding \"UTF8\": {}", shown.join(" "))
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
    text.char_indices().nth(count).map_or(text, |(end, _)| &text[..end])
}

pub(crate) fn clip_name(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_NAME_BYTES)]
}

/// The key words that cannot stand everywhere an identifier can.
const KEY_WORDS: &str = "\
    all analyse analyze and any array as asc asymmetric authorization between bigint binary bit boolean \
    both case cast char character check coalesce collate collation column concurrently constraint create \
    cross current_catalog current_date current_role current_schema current_time current_timestamp \
    current_user dec decimal default deferrable desc distinct do else end except exists extract false fetch \
    float for foreign freeze from full grant greatest group grouping having ilike in initially inner inout \
    int integer intersect interval into is isnull join json json_array json_arrayagg json_exists \
    json_object json_objectagg json_query json_scalar json_serialize json_table json_value lateral leading \
    least left like limit localtime localtimestamp merge_action national natural nchar none normalize not \
    notnull null nullif numeric offset on only or order out outer overlaps overlay placing position \
    precision primary real references returning right row select session_user setof similar smallint some \
    substring symmetric system_user table tablesample then time timestamp to trailing treat trim true union \
    unique user using values varchar variadic verbose when where window with xmlattributes xmlconcat \
    xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable";

/// Writes a name as SQL must spell it, in quotes only if it needs them.
pub fn quote_identifier(name: &str) -> Cow<'_, str> {
    let plain = name.starts_with(|c| matches!(c, 'a'..='z' | '_'))
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
        && !KEY_WORDS.split(' ').any(|word| word == name);
    if plain { name.into() } else { format!("\"{}\"", name.replace('"', "\"\"")).into() }
}

/// Writes a string as an SQL literal.
pub fn quote_literal(text: &str) -> String {
    let prefix = if text.contains('\\') { "E" } else { "" };
    format!("{prefix}'{}'", text.replace('\'', "''").replace('\\', "\\\\"))
}
