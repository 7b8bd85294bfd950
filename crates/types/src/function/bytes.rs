//! Functions of byte strings: digests, and conversion to and from text.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cohort_wire::{Error, Result, error, pace};
use crc_fast::CrcAlgorithm::{Crc32Iscsi, Crc32IsoHdlc};
use md5::{Digest, Md5};
use sha2::digest::Output;
use sha2::{Sha224, Sha256, Sha384, Sha512};

use super::{Call, Table, string};
use crate::text::{hex, into_string, literal, octal_escape};
use crate::ty::names::{BYTEA, INT4, INT8, NAME, TEXT};
use crate::value::make_room;
use crate::{Value, validate_utf8};

/// `encode` starts a new line after this many bytes, which make 76 characters.
const BASE64_LINE_BYTES: usize = 57;

pub(super) fn register(t: &mut Table) {
    t.scalar("||", &[BYTEA, BYTEA], BYTEA, |a, _| {
        make_room(a[0].as_bytes().len() + a[1].as_bytes().len())?;
        Ok([a[0].as_bytes(), a[1].as_bytes()].concat().into())
    });
    for name in ["length", "octet_length"] {
        t.scalar(name, &[BYTEA], INT4, |a, _| Ok((a[0].as_bytes().len() as i64).into()));
    }
    t.scalar("bit_length", &[BYTEA], INT4, |a, _| {
        Ok(INT4.check_integer(Some(8 * a[0].as_bytes().len() as i64))?.into())
    });
    t.scalar("reverse", &[BYTEA], BYTEA, |a, _| {
        Ok(a[0].as_bytes().iter().rev().copied().collect::<Vec<_>>().into())
    });
    for name in ["substring", "substr"] {
        t.scalar(name, &[BYTEA, INT4], BYTEA, substring);
        t.scalar(name, &[BYTEA, INT4, INT4], BYTEA, substring);
    }
    t.scalar("position", &[BYTEA, BYTEA], INT4, |a, _| {
        Ok(memchr::memmem::find(a[0].as_bytes(), a[1].as_bytes()).map_or(0, |at| at as i64 + 1).into())
    });
    t.scalar("get_byte", &[BYTEA, INT4], INT4, |a, _| Ok(Value::Int(a[0].as_bytes()[index(a, 1)?].into())));
    t.scalar("set_byte", &[BYTEA, INT4, INT4], BYTEA, |a, _| {
        let mut bytes = a[0].as_bytes().to_vec();
        bytes[index(a, 1)?] = a[2].as_int() as u8;
        Ok(bytes.into())
    });
    t.scalar("get_bit", &[BYTEA, INT8], INT4, |a, _| {
        let at = index(a, 8)?;
        Ok(Value::Int((a[0].as_bytes()[at / 8] >> (at % 8) & 1).into()))
    });
    t.scalar("set_bit", &[BYTEA, INT8, INT4], BYTEA, |a, _| {
        let (mut bytes, at) = (a[0].as_bytes().to_vec(), index(a, 8)?);
        let bit @ (0 | 1) = a[2].as_int() else {
            return Err(error!(INVALID_PARAMETER_VALUE, "new bit must be 0 or 1"));
        };
        bytes[at / 8] = bytes[at / 8] & !(1 << (at % 8)) | (bit as u8) << (at % 8);
        Ok(bytes.into())
    });
    t.scalar("bit_count", &[BYTEA], INT8, |a, _| {
        Ok(Value::Int(a[0].as_bytes().iter().map(|byte| i64::from(byte.count_ones())).sum()))
    });
    t.scalar("btrim", &[BYTEA; 2], BYTEA, |a, _| Ok(trim(a, true, true)));
    t.scalar("ltrim", &[BYTEA; 2], BYTEA, |a, _| Ok(trim(a, true, false)));
    t.scalar("rtrim", &[BYTEA; 2], BYTEA, |a, _| Ok(trim(a, false, true)));
    t.scalar("crc32", &[BYTEA], INT8, |a, _| {
        Ok(Value::Int(crc_fast::checksum(Crc32IsoHdlc, a[0].as_bytes()) as i64))
    });
    t.scalar("crc32c", &[BYTEA], INT8, |a, _| {
        Ok(Value::Int(crc_fast::checksum(Crc32Iscsi, a[0].as_bytes()) as i64))
    });
    for ty in [TEXT, BYTEA] {
        t.scalar("md5", &[ty], TEXT, |a, _| Ok(into_string(hex(&digest::<Md5>(&a[0])?).collect()).into()));
    }
    t.scalar("sha256", &[BYTEA], BYTEA, |a, _| Ok(digest::<Sha256>(&a[0])?[..].into()));
    t.scalar("sha224", &[BYTEA], BYTEA, |a, _| Ok(digest::<Sha224>(&a[0])?[..].into()));
    t.scalar("sha384", &[BYTEA], BYTEA, |a, _| Ok(digest::<Sha384>(&a[0])?[..].into()));
    t.scalar("sha512", &[BYTEA], BYTEA, |a, _| Ok(digest::<Sha512>(&a[0])?[..].into()));
    t.scalar("encode", &[BYTEA, TEXT], TEXT, encode);
    t.scalar("decode", &[TEXT, TEXT], BYTEA, decode);
    t.scalar("convert_to", &[TEXT, NAME], BYTEA, |a, _| require_utf8(&a[1]).map(|()| a[0].as_bytes().into()));
    t.scalar("convert_from", &[BYTEA, NAME], TEXT, |a, _| {
        require_utf8(&a[1])?;
        Ok(validate_utf8(a[0].as_bytes())?.into())
    });
}

fn digest<D: Digest>(value: &Value) -> Result<Output<D>> {
    const BYTES_PER_STEP: usize = 64 << 10;
    let mut state = D::new();
    for chunk in value.as_bytes().chunks(BYTES_PER_STEP) {
        pace::step(chunk.len())?;
        state.update(chunk);
    }
    Ok(state.finalize())
}

/// The second argument, if the first has a byte or bit there.
fn index(a: &[Value], per_byte: i64) -> Result<usize> {
    match (a[1].as_int(), a[0].as_bytes().len() as i64 * per_byte - 1) {
        (index, last) if (0..=last).contains(&index) => Ok(index as usize),
        (index, last) => Err(error!(ARRAY_SUBSCRIPT_ERROR, "index {index} out of valid range, 0..{last}")),
    }
}

fn trim(a: &[Value], at_start: bool, at_end: bool) -> Value {
    let mut unwanted = [false; 256];
    a[1].as_bytes().iter().for_each(|&byte| unwanted[usize::from(byte)] = true);
    let bytes = a[0].as_bytes();
    let bytes = &bytes[bytes.iter().take_while(|&&byte| at_start && unwanted[usize::from(byte)]).count()..];
    let cut = bytes.iter().rev().take_while(|&&byte| at_end && unwanted[usize::from(byte)]).count();
    bytes[..bytes.len() - cut].into()
}

fn substring(a: &[Value], _: &Call) -> Result<Value> {
    let (bytes, range) = (a[0].as_bytes(), string::window(&a[1..])?);
    Ok(bytes.get(range.start..range.end.min(bytes.len())).unwrap_or_default().into())
}

fn require_utf8(encoding: &Value) -> Result<()> {
    match encoding.as_str().to_ascii_lowercase().as_str() {
        "utf8" | "utf-8" | "unicode" => Ok(()),
        _ => Err(Error::unsupported(format_args!("encoding \"{}\"", encoding.as_str()))),
    }
}

fn unknown_format(name: &Value) -> Error {
    error!(INVALID_PARAMETER_VALUE, "unrecognized encoding: \"{}\"", name.as_str())
}

fn encode(a: &[Value], _: &Call) -> Result<Value> {
    let (bytes, mut out) = (a[0].as_bytes(), Vec::new());
    let format: fn(&mut Vec<u8>, &[u8]) = match a[1].as_str().to_ascii_lowercase().as_str() {
        "hex" => |out, line| out.extend(hex(line)),
        "base64" => |out, line| {
            out.extend(BASE64_STANDARD.encode(line).bytes());
            out.extend((line.len() == BASE64_LINE_BYTES).then_some(b'\n'));
        },
        "escape" => |out, line| {
            for &byte in line {
                match byte {
                    b'\\' => out.extend(b"\\\\"),
                    1..0x80 => out.push(byte),
                    _ => out.extend(octal_escape(byte)),
                }
            }
        },
        _ => return Err(unknown_format(&a[1])),
    };
    for line in bytes.chunks(BASE64_LINE_BYTES) {
        format(&mut out, line);
        make_room(out.len())?;
    }
    Ok(into_string(out).into())
}

fn decode(a: &[Value], _: &Call) -> Result<Value> {
    let text = a[0].as_str();
    match a[1].as_str().to_ascii_lowercase().as_str() {
        "hex" => literal::unhex(text),
        "escape" => literal::unescape_bytes(text),
        "base64" => BASE64_STANDARD
            .decode(text.split_ascii_whitespace().collect::<String>())
            .map_err(|_| error!(INVALID_PARAMETER_VALUE, "invalid base64 end sequence")),
        _ => Err(unknown_format(&a[1])),
    }
    .map(Value::from)
}
