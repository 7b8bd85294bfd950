//! Functions of strings. They count characters, and know the case of ASCII letters only.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use cohort_syntax::quote_ident;
use cohort_wire::{Result, error};

use super::{Call, Table};
use crate::order::significant_bytes;
use crate::string::{first_chars, quote_literal};
use crate::text::into_string;
use crate::ty::names::{BOOL, BPCHAR, INT4, INT8, TEXT};
use crate::value::{check_size, make_room};
use crate::{Text, Value};

pub(super) fn register(t: &mut Table) {
    t.binary("||", [TEXT; 2], TEXT, |a, b, _| join(a.as_text(), b.as_text()));
    for ty in [TEXT, BPCHAR] {
        for name in ["length", "char_length", "character_length"] {
            t.scalar(name, &[ty], INT4, |a, call| {
                Ok(char_count(significant_bytes(call.args[0], &a[0])).into())
            });
        }
        t.scalar("octet_length", &[ty], INT4, |a, _| Ok((a[0].as_bytes().len() as i64).into()));
    }
    t.scalar("bit_length", &[TEXT], INT4, |a, _| {
        Ok(INT4.check_integer(Some(8 * a[0].as_bytes().len() as i64))?.into())
    });
    for name in ["lower", "casefold"] {
        t.scalar(name, &[TEXT], TEXT, |a, _| Ok(a[0].as_text().in_case(false).into()));
    }
    t.scalar("upper", &[TEXT], TEXT, |a, _| Ok(a[0].as_text().in_case(true).into()));
    t.scalar("initcap", &[TEXT], TEXT, |a, _| Ok(capitalize(a[0].as_str()).into()));
    t.scalar("reverse", &[TEXT], TEXT, |a, _| {
        Ok(paced_string(a[0].as_bytes().len(), a[0].as_str().chars().rev())?.into())
    });
    t.scalar("repeat", &[TEXT, INT4], TEXT, |a, _| {
        let count = a[1].as_int().max(0) as usize;
        make_room(a[0].as_bytes().len() * count)?;
        Ok(a[0].as_str().repeat(count).into())
    });
    for count in [2, 3] {
        for name in ["substring", "substr"] {
            t.scalar(name, &[TEXT, INT4, INT4][..count], TEXT, |a, _| {
                Ok(chars(a[0].as_str(), window(&a[1..])?).into())
            });
        }
        t.scalar("lpad", &[TEXT, INT4, TEXT][..count], TEXT, |a, _| pad(a, true));
        t.scalar("rpad", &[TEXT, INT4, TEXT][..count], TEXT, |a, _| pad(a, false));
        t.scalar("overlay", &[TEXT, TEXT, INT4, INT4][..=count], TEXT, overlay);
        t.scalar("btrim", &[TEXT; 2][..count - 1], TEXT, |a, _| {
            Ok(a[0].as_str().trim_matches(trimmed(a)).into())
        });
        t.scalar("ltrim", &[TEXT; 2][..count - 1], TEXT, |a, _| {
            Ok(a[0].as_str().trim_start_matches(trimmed(a)).into())
        });
        t.scalar("rtrim", &[TEXT; 2][..count - 1], TEXT, |a, _| {
            Ok(a[0].as_str().trim_end_matches(trimmed(a)).into())
        });
    }
    t.scalar("left", &[TEXT, INT4], TEXT, |a, _| Ok(cut(&a[0], a[1].as_int(), a[1].as_int() < 0).0.into()));
    t.scalar("right", &[TEXT, INT4], TEXT, |a, _| {
        Ok(cut(&a[0], -a[1].as_int(), a[1].as_int() >= 0).1.into())
    });
    for name in ["position", "strpos"] {
        t.scalar(name, &[TEXT, TEXT], INT4, |a, _| {
            Ok(a[0]
                .as_str()
                .find(a[1].as_str())
                .map_or(0, |at| char_count(&a[0].as_bytes()[..at]) + 1)
                .into())
        });
    }
    for name in ["starts_with", "^@"] {
        t.scalar(name, &[TEXT, TEXT], BOOL, |a, _| Ok(a[0].as_bytes().starts_with(a[1].as_bytes()).into()));
    }
    t.scalar("replace", &[TEXT; 3], TEXT, replace);
    t.scalar("translate", &[TEXT; 3], TEXT, translate);
    t.scalar("split_part", &[TEXT, TEXT, INT4], TEXT, split_part);
    t.scalar("ascii", &[TEXT], INT4, |a, _| Ok(a[0].as_str().chars().next().map_or(0, u32::from).into()));
    t.scalar("chr", &[INT4], TEXT, |a, _| character(a[0].as_int()));
    for ty in [INT4, INT8] {
        t.scalar("to_hex", &[ty], TEXT, |a, call| Ok(format!("{:x}", bits(a, call)).into()));
        t.scalar("to_oct", &[ty], TEXT, |a, call| Ok(format!("{:o}", bits(a, call)).into()));
        t.scalar("to_bin", &[ty], TEXT, |a, call| Ok(format!("{:b}", bits(a, call)).into()));
    }
    t.scalar("quote_ident", &[TEXT], TEXT, |a, _| concatenate(&[&quote_ident(a[0].as_str())]));
    t.scalar("quote_literal", &[TEXT], TEXT, |a, _| concatenate(&[&quote_literal(a[0].as_str())]));
}

#[inline]
pub(super) fn join(head: &Text, tail: &Text) -> Result<Value> {
    make_room(head.as_bytes().len() + tail.as_bytes().len())?;
    Ok(head.joined(tail).into())
}

pub(super) fn concatenate(parts: &[&str]) -> Result<Value> {
    make_room(parts.iter().map(|part| part.len()).sum())?;
    Ok(parts.concat().into())
}

/// Collects characters that are expected to take about so many bytes.
fn paced_string(bytes: usize, mut characters: impl Iterator<Item = char>) -> Result<String> {
    const CHARACTERS_PER_STEP: usize = 16 << 10;
    let mut out = String::with_capacity(bytes);
    loop {
        let before = out.len();
        out.extend(characters.by_ref().take(CHARACTERS_PER_STEP));
        make_room(out.len())?;
        if out.len() - before < CHARACTERS_PER_STEP {
            return Ok(out);
        }
    }
}

/// An integer's two's complement, at the width of its type.
fn bits(a: &[Value], call: &Call) -> u64 {
    a[0].as_int() as u64 & u64::MAX >> (64 - 8 * call.args[0].length())
}

pub(super) fn char_count(bytes: &[u8]) -> i64 {
    bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count() as i64
}

/// The positions, from 0, that the arguments `FROM start [FOR count]` select.
pub(super) fn window(a: &[Value]) -> Result<Range<usize>> {
    let start = a[0].as_int() - 1;
    let end = match a.get(1).map(Value::as_int) {
        Some(..0) => return Err(error!(SUBSTRING_ERROR, "negative substring length not allowed")),
        Some(count) => start + count,
        None => i64::MAX,
    };
    Ok(start.max(0) as usize..end.max(0) as usize)
}

fn chars(text: &str, range: Range<usize>) -> &str {
    first_chars(&text[first_chars(text, range.start).len()..], range.len())
}

/// Splits after `at` characters, counted from the start or from the end.
fn cut(text: &Value, at: i64, from_end: bool) -> (&str, &str) {
    let at = if from_end { char_count(text.as_bytes()) + at } else { at };
    text.as_str().split_at(first_chars(text.as_str(), at.max(0) as usize).len())
}

fn trimmed(a: &[Value]) -> impl Fn(char) -> bool {
    const SMALL_SET_BYTES: usize = 256;
    let set = a.get(1).map_or(" ", Value::as_str);
    let large = (set.len() > SMALL_SET_BYTES).then(|| set.chars().collect::<HashSet<_>>());
    move |character| large.as_ref().map_or_else(|| set.contains(character), |set| set.contains(&character))
}

fn capitalize(text: &str) -> String {
    let mut in_word = false;
    let change = |byte: u8| {
        let follows_letter = std::mem::replace(&mut in_word, byte.is_ascii_alphanumeric());
        if follows_letter { byte.to_ascii_lowercase() } else { byte.to_ascii_uppercase() }
    };
    into_string(text.bytes().map(change).collect())
}

fn pad(a: &[Value], in_front: bool) -> Result<Value> {
    let (length, filler) = (a[1].as_int().max(0) as usize, a.get(2).map_or(" ", Value::as_str));
    check_size(length * char::MAX.len_utf8())?;
    make_room(length)?;
    let text = first_chars(a[0].as_str(), length);
    let padding = paced_string(length, filler.chars().cycle().take(length - text.chars().count()))?;
    concatenate(&if in_front { [&padding, text] } else { [text, &padding] })
}

fn overlay(a: &[Value], _: &Call) -> Result<Value> {
    let start = a[2].as_int() - 1;
    if start < 0 {
        return Err(error!(SUBSTRING_ERROR, "negative substring length not allowed"));
    }
    let end = start + a.get(3).map_or_else(|| char_count(a[1].as_bytes()), Value::as_int);
    concatenate(&[cut(&a[0], start, false).0, a[1].as_str(), cut(&a[0], end, false).1])
}

fn replace(a: &[Value], _: &Call) -> Result<Value> {
    let (text, from, to) = (a[0].as_str(), a[1].as_str(), a[2].as_str());
    if from.is_empty() {
        return Ok(a[0].clone());
    }
    let (mut out, mut copied) = (String::with_capacity(text.len()), 0);
    for (at, _) in text.match_indices(from) {
        make_room(out.len() + to.len() + text.len() - copied - from.len())?;
        out.extend([&text[copied..at], to]);
        copied = at + from.len();
    }
    Ok((out + &text[copied..]).into())
}

fn translate(a: &[Value], _: &Call) -> Result<Value> {
    let (mut table, mut replacements) = (HashMap::new(), a[2].as_str().chars());
    for from in a[1].as_str().chars() {
        table.entry(from).or_insert(replacements.next());
    }
    let translated = a[0].as_str().chars().filter_map(|c| table.get(&c).copied().unwrap_or(Some(c)));
    Ok(paced_string(a[0].as_bytes().len(), translated)?.into())
}

fn split_part(a: &[Value], _: &Call) -> Result<Value> {
    let (text, separator) = (a[0].as_str(), a[1].as_str());
    let part = match a[2].as_int() {
        0 => return Err(error!(INVALID_PARAMETER_VALUE, "field position must not be zero")),
        number if separator.is_empty() => (number.abs() == 1).then_some(text),
        number @ 1.. => text.split(separator).nth(number as usize - 1),
        number => {
            let index = text.split(separator).count().checked_add_signed(number as isize);
            index.and_then(|index| text.split(separator).nth(index))
        }
    };
    Ok(part.unwrap_or_default().into())
}

fn character(code: i64) -> Result<Value> {
    match (code, char::from_u32(code as u32)) {
        (..0, _) => Err(error!(INVALID_PARAMETER_VALUE, "character number must be positive")),
        (0, _) => Err(error!(PROGRAM_LIMIT_EXCEEDED, "null character not permitted")),
        (_, Some(character)) => Ok(character.to_string().into()),
        (..=0xFFFF, None) => {
            Err(error!(PROGRAM_LIMIT_EXCEEDED, "requested character not valid for encoding: {code}"))
        }
        (_, None) => {
            Err(error!(PROGRAM_LIMIT_EXCEEDED, "requested character too large for encoding: {code}"))
        }
    }
}
