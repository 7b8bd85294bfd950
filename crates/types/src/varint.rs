//! Unsigned integers in seven bits a byte, lowest first, with the top bit set if more follow.

const MORE: u8 = 0x80;
/// Enough for any length up to [`crate::MAX_VALUE_BYTES`].
const MAX_BYTES: usize = 5;

#[inline]
pub(crate) fn write(out: &mut Vec<u8>, mut number: usize) {
    while number >= usize::from(MORE) {
        out.push(number as u8 | MORE);
        number >>= 7;
    }
    out.push(number as u8);
}

/// Puts a number where one byte was left for it, moving what follows if it needs more.
#[inline]
pub(crate) fn replace_byte(out: &mut Vec<u8>, at: usize, number: usize) {
    if number < usize::from(MORE) {
        out[at] = number as u8;
        return;
    }
    out[at] = number as u8 | MORE;
    let end = out.len();
    write(out, number >> 7);
    let added = out.len() - end;
    out[at + 1..].rotate_right(added);
}

/// The number at the front, and the bytes after it.
#[inline]
pub(crate) fn read(bytes: &[u8]) -> Option<(usize, &[u8])> {
    if let [byte @ ..MORE, rest @ ..] = bytes {
        return Some(((*byte).into(), rest));
    }
    let mut number = 0;
    for (index, &byte) in bytes.iter().take(MAX_BYTES).enumerate() {
        number |= usize::from(byte & !MORE) << (7 * index);
        if byte < MORE {
            return Some((number, &bytes[index + 1..]));
        }
    }
    None
}
