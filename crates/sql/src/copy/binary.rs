//! Reading the binary format. Numbers are big-endian.
//!
//! ```text
//! header    signature (11 bytes), flags (4), length of an extension (4), the extension
//! row       field count (2), then for each field its length (4; -1 for NULL) and its bytes
//! trailer   a field count of -1
//! ```

use std::ops::Range;

use cohort_wire::{Error, Result, error};

use super::input::Input;

pub(super) const SIGNATURE: &[u8] = b"PGCOPY\n\xff\r\n\0";
pub(super) const TRAILER: i16 = -1;
pub(super) const NULL_LENGTH: i32 = -1;

/// A reader that does not know one of these flags must give up.
const CRITICAL_FLAGS: i32 = !0xffff;

pub(super) fn read_header(input: &mut Input<'_>) -> Result<()> {
    if !input.need(SIGNATURE.len())? || !input.rest().starts_with(SIGNATURE) {
        return Err(malformed("COPY file signature not recognized"));
    }
    let mut at = SIGNATURE.len();
    let mut word = |what| read(input, &mut at)?.map(i32::from_be_bytes).ok_or_else(|| bad_header(what));
    if word("missing flags")? & CRITICAL_FLAGS != 0 {
        return Err(malformed("unrecognized critical flags in COPY file header"));
    }
    let extension = usize::try_from(word("missing length")?).map_err(|_| bad_header("missing length"))?;
    if !input.need(at + extension)? {
        return Err(bad_header("wrong length"));
    }
    input.take(0, at + extension);
    Ok(())
}

/// Takes the next row from the input. `fields` gets the place of each field in it.
pub(super) fn read_row(
    input: &mut Input<'_>,
    expected: usize,
    fields: &mut Vec<Option<Range<usize>>>,
) -> Result<Option<Range<usize>>> {
    fields.clear();
    let mut at = 0;
    match read(input, &mut at)?.map(i16::from_be_bytes) {
        None if input.rest().is_empty() => return Ok(None),
        None => return Err(cut_short()),
        Some(TRAILER) if input.need(at + 1)? => return Err(malformed("received copy data after EOF marker")),
        Some(TRAILER) => return Ok(None),
        Some(count) if usize::try_from(count) == Ok(expected) => {}
        Some(count) => return Err(malformed(&format!("row field count is {count}, expected {expected}"))),
    }
    while fields.len() < expected {
        let length = read(input, &mut at)?.map(i32::from_be_bytes).ok_or_else(cut_short)?;
        if length == NULL_LENGTH {
            fields.push(None);
            continue;
        }
        let end = at + usize::try_from(length).map_err(|_| malformed("invalid field size"))?;
        if !input.need(end)? {
            return Err(cut_short());
        }
        fields.push(Some(at..end));
        at = end;
    }
    Ok(Some(input.take(at, 0)))
}

#[inline]
fn read<const N: usize>(input: &mut Input<'_>, at: &mut usize) -> Result<Option<[u8; N]>> {
    input.need(*at + N)?;
    let bytes = input.rest()[*at..].first_chunk().copied();
    *at += N;
    Ok(bytes)
}

fn malformed(message: &str) -> Error {
    error!(BAD_COPY_FILE_FORMAT, "{message}")
}

fn bad_header(what: &str) -> Error {
    malformed(&format!("invalid COPY file header ({what})"))
}

fn cut_short() -> Error {
    malformed("unexpected EOF in COPY data")
}
