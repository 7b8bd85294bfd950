//! The text form of arrays, `[0:2]={1,NULL,"a b"}`, and of records, `(1,,"a b")`.

use cohort_wire::{Error, Result, error};

use super::{append, write};
use crate::array::{MAX_ELEMENTS, check_dimension_count, too_large};
use crate::string::is_space;
use crate::value::make_room;
use crate::{Array, Context, Dimension, Record, Type, Value};

pub(super) fn write_array(
    out: &mut Vec<u8>,
    element: Type,
    array: &Array,
    context: &dyn Context,
) -> Result<()> {
    if array.dimensions().iter().any(|dimension| dimension.lower != 1) {
        for dimension in array.dimensions() {
            append(out, format_args!("[{}:{}]", dimension.lower, dimension.upper()));
        }
        out.push(b'=');
    }
    write_rows(out, element, array.dimensions(), array.values(), context)
}

fn write_rows(
    out: &mut Vec<u8>,
    ty: Type,
    shape: &[Dimension],
    values: &[Value],
    context: &dyn Context,
) -> Result<()> {
    let first = out.len();
    out.push(b'{');
    let row_length = shape.first().map_or(1, |dimension| values.len() / dimension.length as usize);
    for (index, row) in values.chunks(row_length).enumerate() {
        if index > 0 {
            out.push(b',');
        }
        let start = out.len();
        if shape.len() > 1 {
            write_rows(out, ty, &shape[1..], row, context)?;
        } else if row[0].is_null() {
            out.extend_from_slice(b"NULL");
        } else {
            write(out, ty, &row[0], context)?;
            if out[start..].eq_ignore_ascii_case(b"null") || needs_quotes(&out[start..], b"{}") {
                quote(out, start, |_| b'\\')?;
            }
        }
        make_room(out.len() - first)?;
    }
    out.push(b'}');
    Ok(())
}

pub(super) fn write_record(out: &mut Vec<u8>, record: &Record, context: &dyn Context) -> Result<()> {
    let first = out.len();
    out.push(b'(');
    for (index, (ty, value)) in record.fields().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        let start = out.len();
        write(out, ty, value, context)?;
        if !value.is_null() && needs_quotes(&out[start..], b"()") {
            quote(out, start, |byte| byte)?;
        }
        make_room(out.len() - first)?;
    }
    out.push(b')');
    Ok(())
}

fn needs_quotes(item: &[u8], brackets: &[u8]) -> bool {
    let special =
        |byte: &u8| b"\"\\,".contains(byte) || brackets.contains(byte) || is_space(char::from(*byte));
    item.is_empty() || item.iter().any(special)
}

/// Puts `out[start..]` in quotes, with `escape(byte)` before each quote and backslash.
fn quote(out: &mut Vec<u8>, start: usize, escape: fn(u8) -> u8) -> Result<()> {
    let end = out.len();
    let added = memchr::memchr2_iter(b'"', b'\\', &out[start..]).count() + 2;
    make_room(end - start + added)?;
    out.resize(end + added, b'"');
    let mut to = out.len() - 1;
    for from in (start..end).rev() {
        let byte = out[from];
        to -= 1;
        out[to] = byte;
        if matches!(byte, b'"' | b'\\') {
            to -= 1;
            out[to] = escape(byte);
        }
    }
    out[start] = b'"';
    Ok(())
}

pub(super) fn parse_array(text: &str, element: &dyn Fn(&str) -> Result<Value>) -> Result<Value> {
    let mut parser =
        Parser { text, rest: text, element, lengths: Vec::new(), depth: None, values: Vec::new() };
    let stated = parser.bounds()?;
    if !parser.eat('{') {
        return Err(parser.malformed(if stated.is_empty() {
            "Array value must start with \"{\" or dimension information."
        } else {
            "Array contents must start with \"{\"."
        }));
    }
    parser.row(0)?;
    if !parser.rest.chars().all(is_space) {
        return Err(parser.malformed("Junk after closing right brace."));
    }
    let found = parser.lengths.iter().flatten().map(|&length| Dimension::from_one(length));
    if !stated.is_empty() && !stated.iter().map(|d| d.length).eq(found.clone().map(|d| d.length)) {
        return Err(parser.malformed("Specified array dimensions do not match array contents."));
    }
    let dimensions = if stated.is_empty() { found.collect() } else { stated };
    Ok(Array::with_dimensions(dimensions, parser.values)?.into())
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    element: &'a dyn Fn(&str) -> Result<Value>,
    /// For each level of braces, the length of its rows, once one has ended.
    lengths: Vec<Option<usize>>,
    /// The level that holds the elements, once one has been seen.
    depth: Option<usize>,
    values: Vec<Value>,
}

impl Parser<'_> {
    fn malformed(&self, detail: &str) -> Error {
        error!(INVALID_TEXT_REPRESENTATION, "malformed array literal: \"{}\"", self.text).with_detail(detail)
    }

    fn unexpected(&self) -> Error {
        match self.rest.chars().next() {
            None => self.malformed("Unexpected end of input."),
            Some(found @ ('{' | '}' | ',')) => self.malformed(&format!("Unexpected \"{found}\" character.")),
            Some(_) => self.malformed("Incorrectly quoted array element."),
        }
    }

    fn ragged(&self) -> Error {
        self.malformed("Multidimensional arrays must have sub-arrays with matching dimensions.")
    }

    fn eat(&mut self, expected: char) -> bool {
        self.rest = self.rest.trim_start_matches(is_space);
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }

    fn bounds(&mut self) -> Result<Vec<Dimension>> {
        let mut dimensions = Vec::new();
        while self.eat('[') {
            check_dimension_count(dimensions.len() + 1)?;
            let (inside, rest) = self
                .rest
                .split_once(']')
                .ok_or_else(|| self.malformed("Missing \"]\" after array dimensions."))?;
            let (lower, upper) = inside.split_once(':').unwrap_or(("1", inside));
            let (Ok(lower), Ok(upper)) = (lower.parse::<i32>(), upper.parse::<i32>()) else {
                return Err(self.malformed("\"[\" must introduce explicitly-specified array dimensions."));
            };
            if upper < lower {
                return Err(error!(ARRAY_SUBSCRIPT_ERROR, "upper bound cannot be less than lower bound"));
            }
            let length = i32::try_from(i64::from(upper) - i64::from(lower) + 1).map_err(|_| too_large())?;
            dimensions.push(Dimension { lower, length });
            self.rest = rest;
        }
        if !dimensions.is_empty() && !self.eat('=') {
            return Err(self.malformed("Missing \"=\" after array dimensions."));
        }
        Ok(dimensions)
    }

    /// Reads from after an opening brace through its closing one.
    fn row(&mut self, level: usize) -> Result<()> {
        check_dimension_count(level + 1)?;
        if self.lengths.len() == level {
            self.lengths.push(None);
        }
        let mut length = 0;
        while !self.eat('}') {
            if length > 0 && !self.eat(',') {
                return Err(self.unexpected());
            }
            if self.eat('{') {
                self.row(level + 1)?;
            } else {
                self.depth.get_or_insert(level);
                self.item()?;
                if self.depth != Some(level) {
                    return Err(self.ragged());
                }
            }
            length += 1;
        }
        let too_deep = self.depth.is_some_and(|depth| self.lengths.len() > depth + 1);
        if *self.lengths[level].get_or_insert(length) != length || too_deep {
            return Err(self.ragged());
        }
        Ok(())
    }

    fn item(&mut self) -> Result<()> {
        let quoted = self.eat('"');
        let mut item = String::new();
        // White space at the end is dropped, but none up to this length: it was quoted or escaped.
        let mut protected = 0;
        loop {
            let stops: &[char] = if quoted { &['"', '\\'] } else { &['"', '\\', ',', '{', '}'] };
            let (plain, rest) = self.rest.split_at(self.rest.find(stops).unwrap_or(self.rest.len()));
            item.push_str(plain);
            self.rest = rest;
            let Some(escaped) = rest.strip_prefix('\\') else { break };
            let mut characters = escaped.chars();
            item.extend(characters.next());
            (self.rest, protected) = (characters.as_str(), item.len());
        }
        if !quoted {
            item.truncate(item.trim_end_matches(is_space).len().max(protected));
        }
        if if quoted { !self.eat('"') } else { item.is_empty() || !self.rest.starts_with([',', '}']) } {
            return Err(self.unexpected());
        }
        if self.values.len() == MAX_ELEMENTS {
            return Err(too_large());
        }
        make_room(size_of_val(&self.values[..]))?;
        let is_null = !quoted && protected == 0 && item.eq_ignore_ascii_case("null");
        self.values.push(if is_null { Value::Null } else { (self.element)(&item)? });
        Ok(())
    }
}
