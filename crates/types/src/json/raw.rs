//! Walking JSON text without building anything.

use std::borrow::Cow;
use std::iter::from_fn;

use cohort_wire::{Result, error};

use super::validate::invalid;

/// So much of a string is searched byte by byte, which is quicker for keys than a call.
const SHORT_STRING: usize = 12;

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}

/// Takes a string, a word, a number or any other single character. The end gives an empty token.
#[inline]
pub(super) fn next_token<'a>(rest: &mut &'a str) -> &'a str {
    let text = &rest[rest.bytes().take_while(|&byte| is_space(byte)).count()..];
    let bytes = text.as_bytes();
    let in_word =
        |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'+' | b'-' | b'.' | 0x80..);
    let length = match bytes.first() {
        None => 0,
        Some(b'"') => string_length(bytes).unwrap_or(bytes.len()),
        Some(_) => bytes.iter().take_while(in_word).count().max(1),
    };
    *rest = &text[length..];
    &text[..length]
}

#[inline]
fn string_length(bytes: &[u8]) -> Option<usize> {
    let mut at =
        1 + bytes[1..].iter().take(SHORT_STRING).take_while(|byte| !matches!(byte, b'"' | b'\\')).count();
    if bytes.get(at) == Some(&b'"') {
        return Some(at + 1);
    }
    loop {
        at += memchr::memchr2(b'"', b'\\', bytes.get(at..)?)?;
        if bytes[at] == b'"' {
            return Some(at + 1);
        }
        at += 2;
    }
}

/// The length of the value that the bytes start with. A closing bracket starts none.
#[inline]
fn value_length(bytes: &[u8]) -> Option<usize> {
    match bytes.first()? {
        b'"' => string_length(bytes),
        b'[' | b'{' => container_length(bytes),
        b']' | b'}' => None,
        _ => bytes.iter().position(|&byte| is_space(byte) || matches!(byte, b',' | b']' | b'}')),
    }
}

fn container_length(bytes: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (1, 1_usize);
    while depth > 0 {
        match bytes.get(at)? {
            b'"' => at += string_length(&bytes[at..])? - 1,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    Some(at)
}

/// The text of one valid JSON value, without space around it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Raw<'a>(pub(crate) &'a str);

impl<'a> Raw<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self(text.trim_ascii())
    }

    /// `json_typeof`
    pub(crate) fn kind(self) -> &'static str {
        match self.0.bytes().next() {
            Some(b'{') => "object",
            Some(b'[') => "array",
            Some(b'"') => "string",
            Some(b't' | b'f') => "boolean",
            Some(b'n') => "null",
            _ => "number",
        }
    }

    pub(crate) fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub(crate) fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    pub(crate) fn tokens(mut self) -> impl Iterator<Item = &'a str> {
        from_fn(move || Some(next_token(&mut self.0)).filter(|token| !token.is_empty()))
    }

    /// The elements of an array, or the keys and values of an object in turn. A scalar has none.
    pub(crate) fn parts(self) -> impl Iterator<Item = Self> {
        let text = if self.is_object() || self.is_array() { self.0 } else { "" };
        let mut end = 1;
        from_fn(move || {
            let rest = text.as_bytes().get(end..)?;
            let gap = rest.iter().position(|&byte| !is_space(byte) && !matches!(byte, b',' | b':'))?;
            let start = end + gap;
            end = start + value_length(&rest[gap..])?;
            text.get(start..end).map(Self)
        })
    }

    /// The keys and values of an object. Anything else has none.
    pub(crate) fn members(self) -> impl Iterator<Item = (Self, Self)> {
        let mut parts = if self.is_object() { self } else { Self("") }.parts();
        from_fn(move || parts.next().zip(parts.next()))
    }

    /// The value of a key. Of equal keys the last counts, so it takes longer unless they are known to be unique.
    #[inline]
    pub(crate) fn member(self, wanted: &[u8], keys_are_unique: bool) -> Result<Option<Self>> {
        let mut found = None;
        for (key, value) in self.members() {
            if key.unquoted()?.bytes().eq(wanted.iter().copied()) {
                found = Some(value);
                if keys_are_unique {
                    break;
                }
            }
        }
        Ok(found)
    }

    /// The contents of a string, and the text of anything else.
    #[inline]
    pub(crate) fn unquoted(self) -> Result<Cow<'a, str>> {
        match self.0.strip_prefix('"').and_then(|open| open.strip_suffix('"')) {
            Some(inner) if inner.as_bytes().contains(&b'\\') => unescape(inner).map(Cow::Owned),
            inner => Ok(inner.unwrap_or(self.0).into()),
        }
    }
}

fn unescape(mut rest: &str) -> Result<String> {
    let mut out = String::with_capacity(rest.len());
    while let Some(at) = rest.find('\\') {
        out.push_str(&rest[..at]);
        rest = &rest[at..];
        let units = from_fn(|| {
            let (digits, after) = rest.strip_prefix("\\u")?.split_at_checked(4)?;
            rest = after;
            u16::from_str_radix(digits, 16).ok()
        });
        let before = out.len();
        for decoded in char::decode_utf16(units) {
            match decoded {
                Ok('\0') => {
                    return Err(error!(UNTRANSLATABLE_CHARACTER, "unsupported Unicode escape sequence")
                        .with_detail("\\u0000 cannot be converted to text."));
                }
                Ok(character) => out.push(character),
                Err(_) => return Err(invalid("Unicode low surrogate must follow a high surrogate.")),
            }
        }
        if out.len() == before {
            let mut characters = rest.chars();
            out.extend(characters.nth(1).map(|escaped| match escaped {
                'b' => '\x08',
                'f' => '\x0c',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                other => other,
            }));
            rest = characters.as_str();
        }
    }
    Ok(out + rest)
}
