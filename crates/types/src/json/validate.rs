//! Checking that text is JSON, and saying where it is not.

use cohort_wire::{Error, Result, error, pace};

use super::deeper;
use super::raw::next_token;

pub(super) fn check(mut text: &str) -> Result<()> {
    value(token(&mut text)?, &mut text, 0)?;
    match token(&mut text)? {
        "" => Ok(()),
        found => Err(expected("end of input", found)),
    }
}

pub(super) fn invalid(detail: impl Into<String>) -> Error {
    error!(INVALID_TEXT_REPRESENTATION, "invalid input syntax for type json").with_detail(detail.into())
}

fn expected(what: &str, found: &str) -> Error {
    if found.is_empty() {
        invalid("The input string ended unexpectedly.")
    } else {
        invalid(format!("Expected {what}, but found \"{found}\"."))
    }
}

/// Checks the value that begins with the token `first`.
fn value(first: &str, rest: &mut &str, depth: usize) -> Result<()> {
    let close = match first {
        "[" => "]",
        "{" => "}",
        "" | "]" | "}" | "," | ":" => return Err(expected("JSON value", first)),
        _ => return Ok(()),
    };
    let (depth, mut next) = (deeper(depth)?, token(rest)?);
    if next == close {
        return Ok(());
    }
    let mut key = "string or \"}\"";
    loop {
        if first == "{" {
            if !next.starts_with('"') {
                return Err(expected(key, next));
            }
            (key, next) = match token(rest)? {
                ":" => ("string", token(rest)?),
                found => return Err(expected("\":\"", found)),
            };
        }
        value(next, rest, depth)?;
        next = match token(rest)? {
            "," => token(rest)?,
            found if found == close => return Ok(()),
            found => return Err(expected(&format!("\",\" or \"{close}\""), found)),
        };
    }
}

fn token<'a>(rest: &mut &'a str) -> Result<&'a str> {
    pace::step(rest.len())?;
    let token = next_token(rest);
    let is_valid = match token {
        "" | "[" | "]" | "{" | "}" | "," | ":" | "true" | "false" | "null" => true,
        _ if token.starts_with('"') => is_closed_string(token)?,
        _ => is_number(token),
    };
    if is_valid { Ok(token) } else { Err(invalid(format!("Token \"{token}\" is invalid."))) }
}

fn is_number(token: &str) -> bool {
    let digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = token.strip_prefix('-').unwrap_or(token);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
    digits(whole)
        && (whole == "0" || !whole.starts_with('0'))
        && digits(fraction)
        && digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent))
}

fn is_closed_string(token: &str) -> Result<bool> {
    let mut characters = token[1..].chars();
    while let Some(character) = characters.next() {
        match character {
            '"' => return Ok(true),
            '\\' => match characters.next() {
                Some('u') if characters.by_ref().take(4).filter(char::is_ascii_hexdigit).count() < 4 => {
                    return Err(invalid("\"\\u\" must be followed by four hexadecimal digits."));
                }
                None | Some('u' | '"' | '\\' | '/' | 'b' | 'f' | 'n' | 'r' | 't') => {}
                Some(other) => return Err(invalid(format!("Escape sequence \"\\{other}\" is invalid."))),
            },
            ..' ' => {
                return Err(invalid(format!(
                    "Character with value 0x{:02x} must be escaped.",
                    character as u8
                )));
            }
            _ => {}
        }
    }
    Ok(false)
}
