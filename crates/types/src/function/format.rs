//! Functions that turn values of any type into text.

use cohort_syntax::quote_ident;
use cohort_wire::{Error, Result, error};

use super::string::{self, concatenate};
use super::{Call, Table};
use crate::numeric::{Numeric, Rounding};
use crate::string::quote_literal;
use crate::text::{self, into_string};
use crate::ty::names::{ANY, ANYELEMENT, ANYNONARRAY, INT8, NUMERIC, TEXT};
use crate::value::make_room;
use crate::{Cast, Type, Value};

pub(super) fn register(t: &mut Table) {
    t.binary("||", [TEXT, ANYNONARRAY], TEXT, |a, b, call| {
        string::join(a.as_text(), to_text(b, call.args[1], call)?.as_text())
    })
    .stable();
    t.binary("||", [ANYNONARRAY, TEXT], TEXT, |a, b, call| {
        string::join(to_text(a, call.args[0], call)?.as_text(), b.as_text())
    })
    .stable();
    t.scalar("concat", &[ANY], TEXT, |a, call| join(b"", a, call.args, call)).variadic().lenient().stable();
    t.scalar("concat_ws", &[TEXT, ANY], TEXT, |a, call| {
        if a[0].is_null() { Ok(Value::Null) } else { join(a[0].as_bytes(), &a[1..], &call.args[1..], call) }
    })
    .variadic()
    .lenient()
    .stable();
    t.scalar("format", &[TEXT], TEXT, format).stable();
    t.scalar("format", &[TEXT, ANY], TEXT, format).variadic().lenient().stable();
    t.scalar("quote_literal", &[ANYELEMENT], TEXT, quote_nullable).stable();
    t.scalar("quote_nullable", &[ANYELEMENT], TEXT, quote_nullable).lenient().stable();
    t.scalar("quote_nullable", &[TEXT], TEXT, quote_nullable).lenient();
    t.scalar("pg_typeof", &[ANY], Type::REGTYPE, |_, call| Ok(call.args[0].oid().into())).lenient().stable();
    t.scalar("pg_size_bytes", &[TEXT], INT8, size_in_bytes);
    t.scalar("pg_size_pretty", &[INT8], TEXT, |a, _| Ok(pretty_size(a[0].as_int().into()).into()));
    t.scalar("pg_size_pretty", &[NUMERIC], TEXT, |a, call| {
        let whole = a[0].as_numeric().round(0, Rounding::TowardZero)?.to_integer(INT8)?;
        match whole.ok_or_else(|| error!(NUMERIC_VALUE_OUT_OF_RANGE, "size is out of range"))? {
            -10_239..10_240 => concatenate(&[as_text(a, 0, call)?.as_str(), " bytes"]),
            bytes => Ok(pretty_size(bytes).into()),
        }
    });
}

fn as_text(a: &[Value], index: usize, call: &Call) -> Result<Value> {
    to_text(&a[index], call.args[index], call)
}

fn to_text(value: &Value, from: Type, call: &Call) -> Result<Value> {
    Cast { from, to: TEXT }.apply(value, call.context)
}

fn quote_nullable(a: &[Value], call: &Call) -> Result<Value> {
    if a[0].is_null() {
        Ok("NULL".into())
    } else {
        concatenate(&[&quote_literal(as_text(a, 0, call)?.as_str())])
    }
}

fn join(separator: &[u8], values: &[Value], types: &[Type], call: &Call) -> Result<Value> {
    let mut out = Vec::new();
    for (index, (value, &ty)) in values.iter().zip(types).filter(|(value, _)| !value.is_null()).enumerate() {
        out.extend_from_slice(if index == 0 { b"" } else { separator });
        text::write(&mut out, ty, value, call.context)?;
        make_room(out.len())?;
    }
    Ok(into_string(out).into())
}

/// Reads what [`pretty_size`] writes.
fn size_in_bytes(a: &[Value], call: &Call) -> Result<Value> {
    const UNITS: [&str; 6] = ["b", "kb", "mb", "gb", "tb", "pb"];
    let given = a[0].as_str();
    let invalid = || error!(INVALID_PARAMETER_VALUE, "invalid size: \"{given}\"");
    let (number, unit) =
        given.split_at(given.rfind(|c: char| c.is_ascii_digit() || c == '.').map_or(0, |at| at + 1));
    let number = text::parse(NUMERIC, number, call.context).map_err(|_| invalid())?;
    let power = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "bytes" => 0,
        name => UNITS.iter().position(|&known| known == name).ok_or_else(|| {
            invalid()
                .with_detail(format!("Invalid size unit: \"{}\".", unit.trim()))
                .with_hint(r#"Valid units are "bytes", "B", "kB", "MB", "GB", "TB", and "PB"."#)
        })?,
    };
    let bytes = number.as_numeric().times(&Numeric::new(1 << (10 * power), 0))?;
    Cast { from: NUMERIC, to: INT8 }.apply(&bytes.into(), call.context)
}

/// Five digits at most, in the smallest unit that allows it.
fn pretty_size(bytes: i128) -> String {
    let size = bytes.unsigned_abs();
    let rounded = |power: usize| (size >> (10 * power - 1)).div_ceil(2);
    let sign = if bytes < 0 { "-" } else { "" };
    match (1..=5).find(|&power| power == 5 || rounded(power) < 10_240) {
        Some(power) if size >= 10_240 => {
            format!("{sign}{} {}", rounded(power), ["kB", "MB", "GB", "TB", "PB"][power - 1])
        }
        _ => format!("{bytes} bytes"),
    }
}

/// `format(template, ...)`, where a specifier is `%[position$][-][width | * | *position$]type`.
fn format(a: &[Value], call: &Call) -> Result<Value> {
    if a[0].is_null() {
        return Ok(Value::Null);
    }
    let mut template = Template { rest: a[0].as_str(), last: 0, count: a.len() };
    let mut out = String::new();
    while let Some((plain, rest)) = template.rest.split_once('%') {
        out.push_str(plain);
        template.rest = rest;
        if template.eat('%') {
            out.push('%');
            continue;
        }
        let position = template.position()?;
        let mut left = false;
        while template.eat('-') {
            left = true;
        }
        let width = if template.eat('*') {
            let position = template.position()?;
            let index = template.argument(position)?;
            Cast { from: TEXT, to: Type::INT4 }.apply(&as_text(a, index, call)?, call.context)?.as_int()
        } else {
            template.number()?.unwrap_or(0) as i64
        };
        let conversion = template.conversion()?;
        let index = template.argument(position)?;
        let piece =
            convert(conversion, &a[index], &text::to_string(call.args[index], &a[index], call.context)?)?;
        let blanks = (width.unsigned_abs() as usize).saturating_sub(piece.chars().count());
        make_room(out.len() + piece.len() + blanks)?;
        let padding = " ".repeat(blanks);
        out.extend(if left || width < 0 { [piece, padding] } else { [padding, piece] });
    }
    concatenate(&[&out, template.rest])
}

fn convert(conversion: char, value: &Value, text: &str) -> Result<String> {
    Ok(match (conversion, value.is_null()) {
        ('I', true) => {
            return Err(error!(
                NULL_VALUE_NOT_ALLOWED,
                "null values cannot be formatted as an SQL identifier"
            ));
        }
        ('I', false) => quote_ident(text).into_owned(),
        ('L', true) => "NULL".to_owned(),
        ('L', false) => quote_literal(text),
        _ => text.to_owned(),
    })
}

struct Template<'a> {
    rest: &'a str,
    /// The argument used last, and how many there are, the template being number 0.
    last: usize,
    count: usize,
}

fn invalid(problem: impl std::fmt::Display) -> Error {
    error!(INVALID_PARAMETER_VALUE, "{problem}")
}

impl Template<'_> {
    fn eat(&mut self, expected: char) -> bool {
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }

    fn number(&mut self) -> Result<Option<usize>> {
        let (digits, rest) = self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_digit).count());
        self.rest = rest;
        match digits.parse::<i32>() {
            Ok(number) => Ok(Some(number as usize)),
            Err(_) if digits.is_empty() => Ok(None),
            Err(_) => Err(error!(NUMERIC_VALUE_OUT_OF_RANGE, "number is out of range")),
        }
    }

    fn position(&mut self) -> Result<Option<usize>> {
        let before = self.rest;
        match self.number()?.filter(|_| self.eat('$')) {
            Some(0) => return Err(invalid("format specifies argument 0, but arguments are numbered from 1")),
            Some(position) => return Ok(Some(position)),
            None => self.rest = before,
        }
        Ok(None)
    }

    fn argument(&mut self, position: Option<usize>) -> Result<usize> {
        self.last = position.unwrap_or(self.last + 1);
        if self.last < self.count { Ok(self.last) } else { Err(invalid("too few arguments for format()")) }
    }

    fn conversion(&mut self) -> Result<char> {
        let problem = match self.rest.chars().next() {
            Some(conversion @ ('s' | 'I' | 'L')) if self.eat(conversion) => return Ok(conversion),
            Some(other) => invalid(format_args!("unrecognized format() type specifier \"{other}\"")),
            None => invalid("unterminated format() type specifier"),
        };
        Err(problem.with_hint("For a single \"%\" use \"%%\"."))
    }
}
