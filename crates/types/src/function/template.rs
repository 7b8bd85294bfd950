//! `to_char`, `to_date`, `to_timestamp` and `to_number`, and the templates of numbers, such as `FM9,990.00`.

use std::iter::{from_fn, repeat_n};

use cohort_wire::{Error, Result, error};

use super::{Call, Table};
use crate::datetime::{self, Moment, ordinal_suffix, parse_template};
use crate::numeric::Rounding;
use crate::ty::names::{DATE, FLOAT4, FLOAT8, INT4, INT8, INTERVAL, NUMERIC, TEXT, TIMESTAMP, TIMESTAMPTZ};
use crate::{Cast, Numeric, Value, text};

const SYMBOLS: [&str; 18] =
    ["9", "0", ".", ",", "D", "G", "FM", "MI", "PL", "PR", "SG", "S", "L", "TH", "EEEE", "RN", "V", "B"];
const MAX_TEMPLATE_BYTES: usize = 10_000;

pub(super) fn register(t: &mut Table) {
    for ty in [TIMESTAMP, TIMESTAMPTZ, INTERVAL] {
        t.scalar("to_char", &[ty, TEXT], TEXT, |a, call| {
            let zone = (call.args[0] == TIMESTAMPTZ).then(|| call.context.time_zone());
            let moment = match a[0] {
                Value::Interval(interval) if interval.is_finite() => Some(Moment::after(interval)),
                Value::Int(at) if datetime::is_finite(TIMESTAMP, at) => Some(Moment::at(at, zone.as_ref())),
                _ => None,
            };
            let moment = moment.filter(|_| !a[1].as_bytes().is_empty());
            Ok(moment.map(|moment| moment.format(a[1].as_str())).transpose()?.into())
        })
        .stable();
    }
    for (name, ty) in [("to_date", DATE), ("to_timestamp", TIMESTAMPTZ)] {
        t.scalar(name, &[TEXT; 2], ty, |a, call| {
            Ok(parse_template(call.result, a[0].as_str(), a[1].as_str(), &call.context.time_zone())?.into())
        })
        .stable();
    }
    for ty in [INT4, INT8, FLOAT4, FLOAT8, NUMERIC] {
        t.scalar("to_char", &[ty, TEXT], TEXT, write_number).stable();
    }
    t.scalar("to_number", &[TEXT; 2], NUMERIC, |a, _| {
        read_number(a[0].as_str(), &Template::parse(a[1].as_str())?)
    })
    .stable();
}

/// Each piece is its symbol (empty for a literal) and its text.
struct Template<'a>(Vec<(&'static str, &'a str)>);

impl<'a> Template<'a> {
    fn parse(mut rest: &'a str) -> Result<Self> {
        if rest.len() > MAX_TEMPLATE_BYTES {
            return Err(error!(
                PROGRAM_LIMIT_EXCEEDED,
                "number template is longer than {MAX_TEMPLATE_BYTES} bytes"
            ));
        }
        let pieces = from_fn(|| {
            let begins = |symbol: &&str| {
                rest.get(..symbol.len()).is_some_and(|start| start.eq_ignore_ascii_case(symbol))
            };
            let (symbol, text) =
                (SYMBOLS.into_iter().find(begins).unwrap_or_default(), std::mem::take(&mut rest));
            let piece;
            (piece, rest) = match text.strip_prefix('"') {
                Some(quoted) => quoted.split_once('"').unwrap_or((quoted, "")),
                None => text.split_at(symbol.len().max(text.chars().next()?.len_utf8())),
            };
            Some((
                match symbol {
                    "D" => ".",
                    "G" => ",",
                    other => other,
                },
                piece,
            ))
        });
        let template = Self(pieces.collect());
        if let Some(symbol) = ["EEEE", "RN", "V", "B"].into_iter().find(|symbol| template.has(symbol)) {
            return Err(Error::unsupported(format_args!("\"{symbol}\" in a number template")));
        }
        if template.0.iter().filter(|piece| piece.0 == ".").count() > 1 {
            return Err(error!(SYNTAX_ERROR, "multiple decimal points"));
        }
        Ok(template)
    }

    fn has(&self, symbol: &str) -> bool {
        self.0.iter().any(|piece| piece.0 == symbol)
    }

    /// The places for digits, `9` or `0`, before the point and after it.
    fn places(&self) -> (String, String) {
        let all: String =
            self.0.iter().map(|piece| piece.0).filter(|symbol| matches!(*symbol, "9" | "0" | ".")).collect();
        let (whole, fraction) = all.split_once('.').unwrap_or((&all, ""));
        (whole.to_owned(), fraction.to_owned())
    }
}

/// What goes in each place for a digit. `None` leaves it blank.
fn fill(size: &str, template: &Template) -> Vec<Option<char>> {
    let (places, decimals) = template.places();
    let (whole, fraction) = size.split_once('.').unwrap_or((size, ""));
    let mut kept = decimals.len();
    if template.has("FM") {
        kept = fraction.trim_end_matches('0').len().max(decimals.rfind('0').map_or(0, |at| at + 1));
    }
    let whole = if whole == "0" && (kept > 0 || places.is_empty()) { "" } else { whole };
    let Some(spare) = places.len().checked_sub(whole.len()).filter(|_| size != "Infinity") else {
        return vec![Some('#'); places.len() + decimals.len()];
    };
    let blank = places.find('0').unwrap_or(spare).min(spare);
    let digits = repeat_n('0', spare - blank).chain(whole.chars()).chain(fraction.chars().take(kept));
    repeat_n(None, blank).chain(digits.map(Some)).chain(repeat_n(None, decimals.len() - kept)).collect()
}

fn write_number(a: &[Value], call: &Call) -> Result<Value> {
    let template = Template::parse(a[1].as_str())?;
    let exact = Cast { from: call.args[0], to: NUMERIC }.apply(&a[0], call.context)?;
    let number = exact.as_numeric().round(template.places().1.len() as i64, Rounding::Nearest)?;
    let size = text::to_string(NUMERIC, &number.abs().into(), call.context)?;
    let blank = if template.has("FM") { "" } else { " " };
    let sign = |minus, plus| if number.signum() < 0 { minus } else { plus };
    let is_place = |piece: &(&str, &str)| matches!(piece.0, "9" | "0" | ".");
    // These signs hug the number, wherever the template has them.
    let (mut before, after) = match template.0.iter().find(|piece| piece.0 == "S" || is_place(piece)) {
        Some(("S", _)) => (Some(sign("-", "+")), ""),
        _ if template.has("S") => (Some(""), sign("-", "+")),
        _ if template.has("PR") => (Some(sign("<", blank)), sign(">", blank)),
        _ if template.has("MI") || template.has("SG") => (Some(""), ""),
        _ => (Some(sign("-", blank)), ""),
    };
    let (mut out, mut digits) = (String::new(), fill(&size, &template).into_iter());
    let last_place = template.0.iter().rposition(is_place);
    for (index, &(symbol, text)) in template.0.iter().enumerate() {
        match symbol {
            "9" | "0" | "." if number.is_nan() && out.ends_with("NaN") => {}
            "9" | "0" | "." => match if symbol == "." { Some('.') } else { digits.next().flatten() } {
                Some(digit) => out.extend(before.take().unwrap_or_default().chars().chain([digit])),
                None => out.push_str(blank),
            },
            "," => out.push_str(if before.is_some() { blank } else { "," }),
            "MI" => out.push_str(sign("-", blank)),
            "PL" => out.push_str(sign(blank, "+")),
            "SG" => out.push_str(sign("-", "+")),
            "L" => out.push(' '),
            "TH" if number.signum() >= 0 && !template.has(".") => {
                out.push_str(&ordinal_suffix(
                    size[size.len().saturating_sub(2)..].parse().unwrap_or(0),
                    text,
                ));
            }
            "" => out.push_str(text),
            _ => {}
        }
        if Some(index) == last_place {
            out.push_str(after);
        }
    }
    Ok(out.into())
}

fn read_number(input: &str, template: &Template) -> Result<Value> {
    if template.0.is_empty() {
        return Ok(Value::Null);
    }
    let (mut characters, mut number, mut negative) = (input.chars().peekable(), String::new(), false);
    for &(symbol, text) in &template.0 {
        match symbol {
            "9" | "0" | "." => {
                characters.next_if_eq(&' ');
                if number.is_empty() {
                    negative |=
                        characters.next_if(|next| "+-<".contains(*next)).is_some_and(|sign| sign != '+');
                }
                let has_room =
                    number.split_once('.').map(|(_, fraction)| fraction.len() < template.places().1.len());
                number.extend(characters.next().filter(|&next| match next {
                    '.' => has_room.is_none() && template.has("."),
                    _ => next.is_ascii_digit() && has_room != Some(false),
                }));
            }
            "," => _ = characters.next_if_eq(&','),
            "S" | "MI" | "PL" | "SG" => {
                negative |= characters.next_if(|next| "+-".contains(*next)) == Some('-');
            }
            "L" | "TH" => {
                text.chars().for_each(|_| _ = characters.next_if(|next| !"0123456789.,+-".contains(*next)));
            }
            "" => text.chars().for_each(|_| _ = characters.next()),
            _ => {}
        }
    }
    Ok(Numeric::parse(&format!("{}{number}", if negative { '-' } else { ' ' }))?.into())
}
