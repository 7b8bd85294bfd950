//! Cutting text and CSV data into rows.
//!
//! A row ends at a line break, unless a backslash (text) or quotes (CSV) protect it. LF and CRLF are
//! both line breaks. A bare CR is one only in data whose first row ends with it; elsewhere it is an
//! error, since it more likely belongs to a value that was not escaped.

use std::ops::Range;

use cohort_wire::{Error, Result, error};
use memchr::memchr3;

use super::input::Input;
use super::options::{Format, Options};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) struct Lines {
    csv: bool,
    /// The byte that can protect a line break: the quote or the backslash.
    guard: u8,
    escape: u8,
    /// Whether rows end with a bare CR, once the first has ended.
    bare_returns: Option<bool>,
    /// The line that reading has reached, from 1.
    pub number: u64,
}

impl Lines {
    pub fn new(options: &Options<'_>) -> Self {
        let csv = options.format == Format::Csv;
        Self {
            csv,
            guard: if csv { options.quote } else { b'\\' },
            escape: options.escape,
            bare_returns: None,
            number: 0,
        }
    }

    /// Takes the next row from the input, without its line break.
    #[inline]
    pub fn next(&mut self, input: &mut Input<'_>) -> Result<Option<Range<usize>>> {
        self.number += 1;
        if self.number == 1 && input.need(BYTE_ORDER_MARK.len())? && input.rest().starts_with(BYTE_ORDER_MARK)
        {
            input.take(0, BYTE_ORDER_MARK.len());
        }
        let mut at = 0;
        while input.need(at + 1)? {
            let rest = input.rest();
            let Some(offset) = memchr3(b'\n', b'\r', self.guard, &rest[at..]) else {
                at = rest.len();
                continue;
            };
            at += offset;
            let byte = rest[at];
            let (break_length, bare_return) = match byte {
                b'\n' => (1, false),
                b'\r' if peek(input, at + 1)? == Some(b'\n') => (2, false),
                b'\r' => (1, true),
                _ if self.csv => {
                    at = self.skip_quoted(input, at + 1)?;
                    continue;
                }
                _ if peek(input, at + 1)? == Some(b'.') => return end_marker(input, at).map(|()| None),
                _ => {
                    at += 2;
                    continue;
                }
            };
            if *self.bare_returns.get_or_insert(bare_return) != bare_return {
                return Err(self.stray_break(bare_return));
            }
            return Ok(Some(input.take(at, break_length)));
        }
        // The last row needs no line break.
        let length = input.rest().len();
        Ok((length > 0).then(|| input.take(length, 0)))
    }

    /// From just after an opening quote to just after the closing one, or to the end of the data.
    fn skip_quoted(&mut self, input: &mut Input<'_>, mut at: usize) -> Result<usize> {
        while input.need(at + 1)? {
            let rest = input.rest();
            let Some(offset) = memchr3(self.guard, self.escape, b'\n', &rest[at..]) else {
                at = rest.len();
                continue;
            };
            let byte = rest[at + offset];
            at += offset + 1;
            if byte == self.guard {
                // A doubled quote reads as one that closes and one that opens.
                break;
            } else if byte == b'\n' {
                // As in PostgreSQL, it counts only once a row has shown that lines end this way.
                self.number += u64::from(self.bare_returns == Some(false));
            } else if peek(input, at)?.is_some_and(|next| next == self.guard || next == self.escape) {
                at += 1;
            }
        }
        Ok(at)
    }

    #[cold]
    fn stray_break(&self, is_return: bool) -> Error {
        let (name, escape) = if is_return { ("carriage return", "\\r") } else { ("newline", "\\n") };
        let (how, remedy) = if self.csv {
            ("unquoted", "quoted CSV field".into())
        } else {
            ("literal", format!("\"{escape}\""))
        };
        error!(BAD_COPY_FILE_FORMAT, "{how} {name} found in data")
            .with_hint(format!("Use {remedy} to represent {name}."))
    }
}

#[inline]
fn peek(input: &mut Input<'_>, at: usize) -> Result<Option<u8>> {
    input.need(at + 1)?;
    Ok(input.rest().get(at).copied())
}

/// In text format, a line that is just `\.` ends the data.
#[cold]
fn end_marker(input: &mut Input<'_>, at: usize) -> Result<()> {
    if at > 0 || !matches!(peek(input, 2)?, None | Some(b'\n' | b'\r')) {
        return Err(error!(BAD_COPY_FILE_FORMAT, "end-of-copy marker is not alone on its line"));
    }
    input.drain()
}
