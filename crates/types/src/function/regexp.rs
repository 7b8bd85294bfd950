//! Regular expressions and SIMILAR TO.
//!
//! Patterns are translated for the `regex-automata` crate, which matches in linear time. So there are no back
//! references and no lookaround.

use std::cell::RefCell;
use std::iter::successors;
use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

use cohort_wire::{Error, Result, error, pace};
use regex_automata::util::syntax;

use super::like::escape_character;
use super::longest_match::{Found, Regex};
use super::string::char_count;
use super::{Call, Table, array, set};
use crate::string::first_chars;
use crate::ty::names::{BOOL, BPCHAR, INT4, NAME, TEXT};
use crate::value::make_room;
use crate::{Array, Type, Value};

const CACHED_PATTERNS: usize = 32;
const POSITIVE: RangeInclusive<i64> = 1..=i64::MAX;
const NOT_NEGATIVE: RangeInclusive<i64> = 0..=i64::MAX;
const MAX_PATTERN_BYTES: usize = 1 << 20;

thread_local! {
    /// Compiled patterns, the one used last in front.
    static CACHE: RefCell<Vec<(Value, Options, Rc<Regex>)>> = const { RefCell::new(Vec::new()) };
}

pub(super) fn register(t: &mut Table) {
    for ty in [TEXT, BPCHAR, NAME] {
        t.binary("~", [ty, TEXT], BOOL, |a, b, _| Ok(is_match(a, b, "")?.into()));
        t.binary("!~", [ty, TEXT], BOOL, |a, b, _| Ok((!is_match(a, b, "")?).into()));
        t.binary("~*", [ty, TEXT], BOOL, |a, b, _| Ok(is_match(a, b, "i")?.into()));
        t.binary("!~*", [ty, TEXT], BOOL, |a, b, _| Ok((!is_match(a, b, "i")?).into()));
    }
    for count in [2, 3] {
        let args = &[TEXT; 3][..count];
        t.scalar("regexp_like", args, BOOL, |a, _| {
            Ok(compile_once(a, 2, "regexp_like")?.is_match(a[0].as_str())?.into())
        });
        t.scalar("regexp_match", args, Type::TEXT_ARRAY, |a, _| {
            Ok(compile_once(a, 2, "regexp_match")?.find_at(a[0].as_str(), 0)?.as_ref().map(groups).into())
        });
        t.set("regexp_matches", args, Type::TEXT_ARRAY, |a, _| {
            let (regex, limit) = compile(&a[1], a.get(2).map_or("", Value::as_str))?;
            let rows = matches_from(&regex, a[0].as_str(), 1).take(limit).map(|found| Ok(groups(&found?)));
            Ok(set::elements(Array::new(array::gather(rows)?).into()))
        });
        t.scalar("regexp_split_to_array", args, Type::TEXT_ARRAY, |a, _| split(a, "regexp_split_to_array"));
        t.set("regexp_split_to_table", args, TEXT, |a, _| {
            split(a, "regexp_split_to_table").map(set::elements)
        });
        t.scalar("regexp_replace", &[TEXT; 4][..=count], TEXT, replace);
        t.scalar("similar_to_escape", &args[1..], TEXT, |a, _| {
            Ok(from_similar(a[0].as_str(), a.get(1).map_or(Ok(Some('\\')), escape_character)?).into())
        });
    }
    for count in 2..=7 {
        t.scalar("regexp_instr", &[TEXT, TEXT, INT4, INT4, INT4, TEXT, INT4][..count], INT4, |a, _| {
            let at_end = parameter(a, 4, "endoption", 0..=1)? == 1;
            let end = |range: Range<usize>| if at_end { range.end } else { range.start };
            Ok(nth_match(a, 5, "regexp_instr")?
                .map_or(0, |range| char_count(&a[0].as_bytes()[..end(range)]) + 1)
                .into())
        });
    }
    for count in 2..=6 {
        t.scalar("regexp_substr", &[TEXT, TEXT, INT4, INT4, TEXT, INT4][..count], TEXT, |a, _| {
            Ok(nth_match(a, 4, "regexp_substr")?.map(|range| &a[0].as_str()[range]).into())
        });
    }
    for count in 2..=4 {
        t.scalar("regexp_count", &[TEXT, TEXT, INT4, TEXT][..count], INT4, |a, _| {
            let regex = compile_once(a, 3, "regexp_count")?;
            let mut matches = matches_from(&regex, a[0].as_str(), parameter(a, 2, "start", POSITIVE)?);
            matches.try_fold(0, |count, found| found.map(|_| count + 1)).map(Value::Int)
        });
        t.scalar("regexp_replace", &[TEXT, TEXT, TEXT, INT4, INT4, TEXT][..count + 2], TEXT, replace);
    }
    t.scalar("substring", &[TEXT; 2], TEXT, |a, _| substring(&a[0], &a[1]));
    t.scalar("substring", &[TEXT; 3], TEXT, |a, _| {
        substring(&a[0], &from_similar(a[1].as_str(), escape_character(&a[2])?).into())
    });
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Options {
    any_case: bool,
    by_line: bool,
}

/// The compiled pattern, and how many matches the flags ask for.
fn compile(pattern: &Value, flags: &str) -> Result<(Rc<Regex>, usize)> {
    let (mut options, mut limit) = (Options::default(), 1);
    for flag in flags.chars() {
        match flag {
            'g' => limit = usize::MAX,
            'i' | 'c' => options.any_case = flag == 'i',
            'n' | 'm' | 's' => options.by_line = flag != 's',
            'b' | 'e' | 'p' | 'q' | 't' | 'w' | 'x' => {
                return Err(Error::unsupported(format_args!("regular expression option \"{flag}\"")));
            }
            _ => {
                return Err(error!(INVALID_PARAMETER_VALUE, "invalid regular expression option: \"{flag}\""));
            }
        }
    }
    CACHE.with_borrow_mut(|cache| {
        if let Some(at) = cache.iter().position(|entry| entry.1 == options && entry.0 == *pattern) {
            cache[..=at].rotate_right(1);
        } else {
            let regex = build(pattern.as_str(), options)?;
            cache.truncate(CACHED_PATTERNS - 1);
            cache.insert(0, (pattern.clone(), options, regex.into()));
        }
        Ok((Rc::clone(&cache[0].2), limit))
    })
}

/// For a function that takes flags as `a[flags]`, but not `g`.
fn compile_once(a: &[Value], flags: usize, function: &str) -> Result<Rc<Regex>> {
    match compile(&a[1], a.get(flags).map_or("", Value::as_str))? {
        (regex, 1) => Ok(regex),
        _ => Err(error!(INVALID_PARAMETER_VALUE, "{function}() does not support the \"global\" option")),
    }
}

fn build(pattern: &str, options: Options) -> Result<Regex> {
    let invalid = |problem: &str| error!(INVALID_REGULAR_EXPRESSION, "invalid regular expression: {problem}");
    let too_complex = || invalid("regular expression is too complex");
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err(too_complex());
    }
    let config = syntax::Config::new()
        .case_insensitive(options.any_case)
        .multi_line(options.by_line)
        .dot_matches_new_line(!options.by_line);
    Regex::new(&translate(pattern), config).map_err(|error| {
        let Some(report) = error.syntax_error().map(ToString::to_string) else { return too_complex() };
        match report.rsplit("error: ").next().unwrap_or_default() {
            problem if problem.starts_with("backreferences") => {
                Error::unsupported("back reference in a regular expression")
            }
            problem if problem.starts_with("look-around") => {
                Error::unsupported("lookaround in a regular expression")
            }
            "unclosed group" | "unopened group" => invalid("parentheses () not balanced"),
            "unclosed character class" => invalid("brackets [] not balanced"),
            "repetition operator missing expression" => invalid("quantifier operand invalid"),
            problem => invalid(problem),
        }
    })
}

/// Respells a pattern where the two dialects differ. Classes hold ASCII only, as in the C locale.
fn translate(pattern: &str) -> String {
    let (mut out, mut rest, mut in_brackets) = (String::new(), pattern, false);
    while let Some(character) = rest.chars().next() {
        let after = &rest[character.len_utf8()..];
        let mut taken = character.len_utf8();
        match (character, after.chars().next()) {
            ('\\', Some(escaped)) => {
                taken += escaped.len_utf8();
                out.push_str(match escaped {
                    'd' => "[0-9]",
                    'D' => "[^0-9]",
                    's' => "[[:space:]]",
                    'S' => "[^[:space:]]",
                    'w' => "[[:word:]]",
                    'W' => "[^[:word:]]",
                    'm' => r"(?-u:\b{start})",
                    'M' => r"(?-u:\b{end})",
                    'y' => r"(?-u:\b)",
                    'Y' => r"(?-u:\B)",
                    'Z' => r"\z",
                    'b' => r"\x08",
                    'B' => r"\\",
                    '<' | '>' | '\u{80}'.. => &rest[1..taken],
                    _ => &rest[..taken],
                });
            }
            ('[', next) if !in_brackets || next == Some(':') => {
                // A named class is copied whole, and a `]` that comes first is an ordinary member.
                let opening = ["[^]", "[]"].into_iter().find(|opening| rest.starts_with(opening));
                taken = if in_brackets {
                    rest.find(']').map_or(rest.len(), |end| end + 1)
                } else {
                    opening.map_or(1, str::len)
                };
                out.push_str(&rest[..taken]);
                in_brackets = true;
            }
            ('[' | '&' | '~', _) if in_brackets => out.extend(['\\', character]),
            ('{', next) if !next.is_some_and(|next| next.is_ascii_digit()) => out.push_str(r"\{"),
            _ => {
                in_brackets &= character != ']';
                out.push(character);
            }
        }
        rest = &rest[taken..];
    }
    out
}

fn from_similar(pattern: &str, escape: Option<char>) -> String {
    let (mut out, mut characters, mut depth) = (String::from("^(?:"), pattern.chars(), 0_usize);
    while let Some(character) = characters.next() {
        match character {
            _ if Some(character) == escape => match characters.next() {
                // Two escaped quotes mark the part to capture. What precedes it is not greedy.
                Some('"') if depth == 0 && out.starts_with("^(?:") => {
                    out = out.replacen("(?:", "(?U:", 1) + ")(";
                }
                Some('"') if depth == 0 => out.push_str(")(?:"),
                next => out.extend(next.into_iter().flat_map(|next| ['\\', next])),
            },
            '\\' => out.push_str(r"\\"),
            '%' if depth == 0 => out.push_str(".*"),
            '_' if depth == 0 => out.push('.'),
            '(' if depth == 0 => out.push_str("(?:"),
            '.' | '^' | '$' if depth == 0 => out.extend(['\\', character]),
            _ => {
                depth = (depth + usize::from(character == '[')).saturating_sub(usize::from(character == ']'));
                out.push(character);
            }
        }
    }
    out + ")$"
}

/// An optional argument, which is the lowest that is allowed if left out.
fn parameter(a: &[Value], index: usize, name: &str, allowed: RangeInclusive<i64>) -> Result<usize> {
    match a.get(index) {
        Some(Value::Int(given)) if allowed.contains(given) => Ok(*given as usize),
        Some(Value::Int(given)) => {
            Err(error!(INVALID_PARAMETER_VALUE, "invalid value for parameter \"{name}\": {given}"))
        }
        _ => Ok(*allowed.start() as usize),
    }
}

/// The matches from a character on, which is counted from 1. Nothing follows an error.
fn matches_from<'t>(regex: &Regex, text: &'t str, start: usize) -> impl Iterator<Item = Result<Found<'t>>> {
    let skipped = first_chars(text, start - 1);
    let first =
        regex.find_at(text, skipped.len()).transpose().filter(|_| skipped.chars().count() == start - 1);
    successors(first, move |last| {
        let last = last.as_ref().ok()?.whole();
        let step = if last.is_empty() { text[last.end..].chars().next()?.len_utf8() } else { 0 };
        pace::step(text.len()).and_then(|()| regex.find_at(text, last.end + step)).transpose()
    })
}

/// Leaves out the first matches, but no error.
fn skip<T>(matches: impl Iterator<Item = Result<T>>, count: usize) -> impl Iterator<Item = Result<T>> {
    matches
        .enumerate()
        .filter(move |(index, found)| *index >= count || found.is_err())
        .map(|(_, found)| found)
}

/// For the arguments (text, pattern, start, n, ..., flags, group).
fn nth_match(a: &[Value], flags: usize, function: &str) -> Result<Option<Range<usize>>> {
    let (start, number) = (parameter(a, 2, "start", POSITIVE)?, parameter(a, 3, "n", POSITIVE)?);
    let (group, regex) =
        (parameter(a, flags + 1, "subexpr", NOT_NEGATIVE)?, compile_once(a, flags, function)?);
    let found = skip(matches_from(&regex, a[0].as_str(), start), number - 1).next().transpose()?;
    Ok(found.and_then(|found| found.range(if (group, found.groups()) == (1, 1) { 0 } else { group })))
}

fn is_match(text: &Value, pattern: &Value, flags: &str) -> Result<bool> {
    compile(pattern, flags)?.0.is_match(text.as_str())
}

/// What the first group captured, or the whole match if there is none.
fn substring(text: &Value, pattern: &Value) -> Result<Value> {
    let found = compile(pattern, "")?.0.find_at(text.as_str(), 0)?;
    Ok(found.and_then(|found| found.text(usize::from(found.groups() > 1))).into())
}

/// What the groups captured, or the whole match if there are none.
fn groups(found: &Found) -> Value {
    let groups = usize::from(found.groups() > 1)..found.groups();
    Array::new(groups.map(|group| found.text(group).into()).collect()).into()
}

fn split(a: &[Value], function: &str) -> Result<Value> {
    let (text, regex, mut start) = (a[0].as_str(), compile_once(a, 2, function)?, 0);
    let mut previous_end = 0;
    let gaps = matches_from(&regex, text, 1).map(|gap| gap.map(|gap| gap.whole())).filter(|gap| {
        let Ok(gap) = gap else { return true };
        let is_gap = gap.end > previous_end && gap.start < text.len();
        previous_end = gap.end;
        is_gap
    });
    let last = text.len()..text.len();
    let mut piece = |gap: Range<usize>| text[std::mem::replace(&mut start, gap.end)..gap.start].into();
    Ok(Array::new(array::gather(gaps.chain([Ok(last)]).map(|gap| gap.map(&mut piece)))?).into())
}

fn replace(a: &[Value], _: &Call) -> Result<Value> {
    let (regex, limit) = compile(&a[1], a[3..].last().map_or("", Value::as_str))?;
    let (skipped, limit) = match parameter(a, 4, "n", NOT_NEGATIVE)? {
        0 => (0, if a.len() > 4 { usize::MAX } else { limit }),
        number => (number - 1, 1),
    };
    let (text, mut out, mut copied) = (a[0].as_str(), String::new(), 0);
    for found in skip(matches_from(&regex, text, parameter(a, 3, "start", POSITIVE)?), skipped).take(limit) {
        let found = found?;
        out.push_str(&text[copied..found.whole().start]);
        copied = found.whole().end;
        let mut template = a[2].as_str();
        while let Some((plain, escaped)) = template.split_once('\\') {
            let (piece, taken) = match escaped.bytes().next() {
                Some(digit @ b'1'..=b'9') => (found.text((digit - b'0').into()).unwrap_or_default(), 1),
                Some(b'&') => (&text[found.whole()], 1),
                next => ("\\", usize::from(next == Some(b'\\'))),
            };
            make_room(out.len() + plain.len() + piece.len())?;
            out.extend([plain, piece]);
            template = &escaped[taken..];
        }
        make_room(out.len() + template.len() + text.len() - copied)?;
        out.push_str(template);
    }
    Ok((out + &text[copied..]).into())
}
