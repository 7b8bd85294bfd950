//! Cutting a row of text or CSV into fields, and undoing their escapes.
//!
//! Most fields have none, and stay where they are in the row. The others are rewritten into a side
//! buffer. The NULL and DEFAULT markers are matched as written, so `\\N` and `""` are strings.

use std::ops::Range;

use cohort_types::validate_utf8;
use cohort_wire::{Result, error};
use memchr::memchr2;

use super::options::{Format, Options};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field<'a> {
    Null,
    Default,
    Text(&'a str),
}

enum Place {
    Null,
    Default,
    InRow(Range<usize>),
    Rewritten(Range<usize>),
}

#[derive(Default)]
pub(super) struct Fields {
    places: Vec<Place>,
    rewritten: String,
    /// The field being rewritten. Escapes can spell any byte, so it is checked when it is whole.
    pending: Vec<u8>,
}

impl Fields {
    /// Finds the fields of `row`. It stops early when there are more than `limit`.
    #[inline]
    pub fn split(&mut self, row: &str, options: &Options<'_>, limit: usize) -> Result<()> {
        self.places.clear();
        self.rewritten.clear();
        let (bytes, csv) = (row.as_bytes(), options.format == Format::Csv);
        let special = if csv { options.quote } else { b'\\' };
        let mut start = 0;
        while start <= bytes.len() && self.places.len() <= limit {
            let mut end = find(bytes, start, options.delimiter, special);
            let plain = bytes.get(end) != Some(&special);
            if !plain {
                self.pending.clear();
                end = if csv {
                    self.unquote(bytes, start, options)?
                } else {
                    self.unescape(bytes, start, options.delimiter)
                };
            }
            let written = &bytes[start..end];
            let place = if written == options.null.as_bytes() {
                Place::Null
            } else if options.default.is_some_and(|marker| written == marker.as_bytes()) {
                Place::Default
            } else if plain {
                Place::InRow(start..end)
            } else {
                let from = self.rewritten.len();
                self.rewritten.push_str(validate_utf8(&self.pending)?);
                Place::Rewritten(from..self.rewritten.len())
            };
            self.places.push(place);
            start = end + 1;
        }
        Ok(())
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.places.len()
    }

    /// `row` is the one that was last split.
    #[inline]
    pub fn get<'a>(&'a self, row: &'a str, number: usize) -> Option<Field<'a>> {
        Some(match self.places.get(number)? {
            Place::Null => Field::Null,
            Place::Default => Field::Default,
            Place::InRow(range) => Field::Text(row.get(range.clone())?),
            Place::Rewritten(range) => Field::Text(self.rewritten.get(range.clone())?),
        })
    }

    /// Rewrites the text field at `at`, and returns where it ends.
    fn unescape(&mut self, row: &[u8], mut at: usize, delimiter: u8) -> usize {
        loop {
            let stop = find(row, at, delimiter, b'\\');
            self.pending.extend_from_slice(&row[at..stop]);
            match row[stop..] {
                [b'\\'] => return stop + 1,
                [b'\\', ..] => {
                    let (byte, length) = escape_sequence(&row[stop + 1..]);
                    self.pending.push(byte);
                    at = stop + 1 + length;
                }
                _ => return stop,
            }
        }
    }

    /// Rewrites the CSV field at `at`, and returns where it ends. Quotes may open and close anywhere in it.
    fn unquote(&mut self, row: &[u8], mut at: usize, options: &Options<'_>) -> Result<usize> {
        let Options { delimiter, quote, escape, .. } = *options;
        let mut quoted = false;
        loop {
            let stop = find(row, at, quote, if quoted { escape } else { delimiter });
            self.pending.extend_from_slice(&row[at..stop]);
            at = stop + 1;
            match row[stop..] {
                [] if quoted => return Err(error!(BAD_COPY_FILE_FORMAT, "unterminated CSV quoted field")),
                [byte, next, ..] if quoted && byte == escape && (next == quote || next == escape) => {
                    self.pending.push(next);
                    at += 1;
                }
                [byte, ..] if byte == quote => quoted = !quoted,
                [byte, ..] if quoted => self.pending.push(byte),
                _ => return Ok(stop),
            }
        }
    }
}

/// The place of the first `a` or `b` from `start` on, or else the end.
#[inline]
fn find(row: &[u8], start: usize, a: u8, b: u8) -> usize {
    memchr2(a, b, &row[start..]).map_or(row.len(), |offset| start + offset)
}

/// Reads what follows a backslash, which is at least one byte. Returns its meaning and its length.
fn escape_sequence(text: &[u8]) -> (u8, usize) {
    let number = |digits: &[u8], radix, most| {
        let digits = digits.iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
        let (value, length) =
            digits.fold((0, 0), |(value, length), digit| (value * radix + digit, length + 1));
        (value as u8, length)
    };
    let byte = match text[0] {
        b'0'..=b'7' => return number(text, 8, 3),
        b'x' if text.get(1).is_some_and(u8::is_ascii_hexdigit) => {
            let (byte, length) = number(&text[1..], 16, 2);
            return (byte, length + 1);
        }
        letter => {
            CONTROL_LETTERS.iter().find(|(known, _)| *known == letter).map_or(letter, |&(_, byte)| byte)
        }
    };
    (byte, 1)
}

/// The control characters that the text format spells with a letter.
pub(super) const CONTROL_LETTERS: [(u8, u8); 6] =
    [(b'b', 8), (b't', b'\t'), (b'n', b'\n'), (b'v', 11), (b'f', 12), (b'r', b'\r')];
