//! LIKE and ILIKE.
//!
//! Between its `%` signs a pattern has runs of fixed length. It is always safe to match a run at the first
//! place where it fits, so a mismatch only ever goes back to the latest `%`, and needs no recursion.

use cohort_wire::{Result, error, pace};

use super::{Call, Table};
use crate::Value;
use crate::string::{each_byte, word_at};
use crate::ty::names::{BOOL, BPCHAR, BYTEA, NAME, TEXT};

/// How many bytes are compared between checks for an interrupt.
const STEPS_PER_CHECK: usize = 1 << 14;

pub(super) fn register(t: &mut Table) {
    for args in [[TEXT, TEXT], [BPCHAR, TEXT], [NAME, TEXT], [BYTEA, BYTEA]] {
        t.binary("~~", args, BOOL, |a, b, call| Ok(matches::<false>(a, b, call)?.into()));
        t.binary("!~~", args, BOOL, |a, b, call| Ok((!matches::<false>(a, b, call)?).into()));
        if args[0] != BYTEA {
            t.binary("~~*", args, BOOL, |a, b, call| Ok(matches::<true>(a, b, call)?.into()));
            t.binary("!~~*", args, BOOL, |a, b, call| Ok((!matches::<true>(a, b, call)?).into()));
        }
    }
    t.scalar("like_escape", &[TEXT, TEXT], TEXT, |a, _| {
        Ok(with_backslashes(a[0].as_str(), escape_character(&a[1])?).into())
    });
}

#[inline]
fn matches<const ANY_CASE: bool>(text: &Value, pattern: &Value, call: &Call) -> Result<bool> {
    let (mut text, mut pattern) = (text.as_bytes(), pattern.as_bytes());
    let is_utf8 = call.args[0] != BYTEA;
    let width = |first: u8| if is_utf8 { first.leading_ones().max(1) as usize } else { 1 };
    // The pattern after the latest `%`, and the text from where it was last tried.
    let mut retry: Option<(&[u8], &[u8])> = None;
    for step in 1.. {
        if step % STEPS_PER_CHECK == 0 {
            pace::step(step)?;
        }
        match (pattern, text) {
            ([b'%'], _) | ([], []) => return Ok(true),
            ([b'%', run @ ..], _) => {
                let Some(rest) = skip_to::<ANY_CASE>(run, text) else { break };
                (pattern, text, retry) = (run, rest, Some((run, rest)));
            }
            (_, []) => break,
            ([b'\\'], _) => {
                return Err(error!(
                    INVALID_ESCAPE_SEQUENCE,
                    "LIKE pattern must not end with escape character"
                ));
            }
            ([b'_', rest @ ..], [first, ..]) => (pattern, text) = (rest, &text[width(*first)..]),
            ([b'\\', wanted, rest @ ..] | [wanted @ (..b'\\' | b']'..), rest @ ..], [first, after @ ..])
                if wanted == first || ANY_CASE && wanted.eq_ignore_ascii_case(first) =>
            {
                (pattern, text) = (rest, after);
            }
            _ => {
                let Some((run, tried @ [first, ..])) = retry else { break };
                let Some(rest) = skip_to::<ANY_CASE>(run, &tried[width(*first)..]) else { break };
                (pattern, text, retry) = (run, rest, Some((run, rest)));
            }
        }
    }
    Ok(false)
}

/// The text from the first place where the run might fit, as judged by its first two bytes.
#[inline(always)]
#[expect(clippy::inline_always, reason = "most strings end here")]
fn skip_to<'t, const ANY_CASE: bool>(run: &[u8], text: &'t [u8]) -> Option<&'t [u8]> {
    let is_plain = |byte| !matches!(byte, b'%' | b'_' | b'\\');
    let fold = if ANY_CASE { b'a' ^ b'A' } else { 0 };
    let at = match *run {
        [first, second, ..] if is_plain(first) && is_plain(second) => find_pair(text, [first, second], fold),
        [first, ..] if is_plain(first) && ANY_CASE => {
            memchr::memchr2(first.to_ascii_lowercase(), first.to_ascii_uppercase(), text)
        }
        [first, ..] if is_plain(first) => memchr::memchr(first, text),
        _ => Some(0),
    };
    text.get(at?..)
}

/// Where two bytes first follow each other, if the bits of `fold` do not count. It tries eight places at once.
#[inline]
fn find_pair(text: &[u8], pair: [u8; 2], fold: u8) -> Option<usize> {
    let Some(last) = text.len().checked_sub(size_of::<u64>() + 1) else {
        return text.windows(2).position(|own| (own[0] ^ pair[0] | own[1] ^ pair[1]) & !fold == 0);
    };
    let mut at = 0;
    loop {
        let differences = word_at(text, at) ^ each_byte(pair[0]) | word_at(text, at + 1) ^ each_byte(pair[1]);
        let differences = differences & each_byte(!fold);
        // The lowest bit that this sets is in the first byte that is zero.
        let zeros = differences.wrapping_sub(each_byte(1)) & !differences & each_byte(0x80);
        if zeros != 0 {
            return Some(at + zeros.trailing_zeros() as usize / 8);
        } else if at == last {
            return None;
        }
        at = last.min(at + size_of::<u64>());
    }
}

/// The argument of an ESCAPE clause. An empty one means that there is no escape.
pub(super) fn escape_character(escape: &Value) -> Result<Option<char>> {
    if escape.as_str().chars().nth(1).is_some() {
        return Err(error!(INVALID_ESCAPE_SEQUENCE, "invalid escape string")
            .with_hint("Escape string must be empty or one character."));
    }
    Ok(escape.as_str().chars().next())
}

/// The same pattern, with a backslash as its escape.
fn with_backslashes(pattern: &str, escape: Option<char>) -> String {
    let (mut out, mut characters) = (String::new(), pattern.chars());
    while let Some(character) = characters.next() {
        if Some(character) == escape {
            out.push('\\');
            out.extend(characters.next());
        } else {
            out.extend((character == '\\').then_some('\\').into_iter().chain([character]));
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pair_is_found_at_its_first_place_in_a_text_of_any_length() {
        for length in 0..30 {
            assert_eq!(find_pair(&b"a".repeat(length), *b"ab", 0), None);
            for at in 2..=length {
                let text = [b"a".repeat(at - 1), b"B".to_vec(), b"aB".repeat(length)].concat();
                assert_eq!(find_pair(&text[..length], *b"aB", 0), Some(at - 2));
                assert_eq!(find_pair(&text[..length], *b"Ab", 0x20), Some(at - 2));
                assert_eq!(find_pair(&text[..length], *b"Ab", 0), None);
            }
        }
    }
}
