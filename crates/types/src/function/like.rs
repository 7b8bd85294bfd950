//! LIKE and ILIKE.
//!
//! Between its `%` signs a pattern has runs of fixed length. It is always safe to match a run at the first
//! place where it fits, so a mismatch only ever goes back to the latest `%`, and needs no recursion.

use cohort_wire::{Result, error};

use super::{Call, Table};
use crate::Value;
use crate::ty::names::{BOOL, BPCHAR, BYTEA, NAME, TEXT};

/// How many bytes are compared between checks for an interrupt.
const STEPS_PER_CHECK: usize = 1 << 20;

pub(super) fn register(t: &mut Table) {
    for args in [[TEXT, TEXT], [BPCHAR, TEXT], [NAME, TEXT], [BYTEA, BYTEA]] {
        t.scalar("~~", &args, BOOL, |a, call| Ok(matches::<false>(a, call)?.into()));
        t.scalar("!~~", &args, BOOL, |a, call| Ok((!matches::<false>(a, call)?).into()));
        if args[0] != BYTEA {
            t.scalar("~~*", &args, BOOL, |a, call| Ok(matches::<true>(a, call)?.into()));
            t.scalar("!~~*", &args, BOOL, |a, call| Ok((!matches::<true>(a, call)?).into()));
        }
    }
    t.scalar("like_escape", &[TEXT, TEXT], TEXT, |a, _| {
        Ok(with_backslashes(a[0].as_str(), escape_character(&a[1])?).into())
    });
}

fn matches<const ANY_CASE: bool>(a: &[Value], call: &Call) -> Result<bool> {
    let (mut text, mut pattern) = (a[0].as_bytes(), a[1].as_bytes());
    let is_utf8 = call.args[0] != BYTEA;
    let width = |first: u8| if is_utf8 { first.leading_ones().max(1) as usize } else { 1 };
    // The pattern after the latest `%`, and the text from where it was last tried.
    let mut retry: Option<(&[u8], &[u8])> = None;
    for step in 1.. {
        if step % STEPS_PER_CHECK == 0 {
            call.context.check_for_interrupts()?;
        }
        match (pattern, text) {
            ([b'%'], _) | ([], []) => return Ok(true),
            ([b'%', rest @ ..], _) => (pattern, retry) = (rest, Some((rest, text))),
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
                (pattern, text) = (run, &tried[width(*first)..]);
                if let (false, [wanted, ..]) = (ANY_CASE || matches!(run, [b'_' | b'\\', ..]), run) {
                    text = &text[memchr::memchr(*wanted, text).unwrap_or(text.len())..];
                }
                retry = Some((pattern, text));
            }
        }
    }
    Ok(false)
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
