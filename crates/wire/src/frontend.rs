//! What an authenticated client sends.
//!
//! ```text
//! | type: u8 | length: u32, counting itself | body |
//! ```
//!
//! An error from [`frame`] means that the place of the next message is unknown, so the connection
//! must end. An error from [`Message::decode`] concerns that one message.

use crate::reader::Reader;
use crate::{Format, Formats, Result, error};

pub const HEADER_BYTES: usize = 5;

/// The longest message that carries a query or data.
pub const MAX_BYTES: usize = (1 << 30) - 1;

/// The longest message that carries no more than a name.
const MAX_SMALL_BYTES: usize = 10_000;

#[derive(Debug, PartialEq, Eq)]
pub enum Message<'a> {
    Query(&'a str),
    Parse(Parse<'a>),
    Bind(Bind<'a>),
    Describe(Target<'a>),
    /// No limit means all rows.
    Execute {
        portal: &'a str,
        limit: Option<u64>,
    },
    Close(Target<'a>),
    Flush,
    Sync,
    Terminate,
    FunctionCall,
    CopyData(&'a [u8]),
    CopyDone,
    CopyFail(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target<'a> {
    Statement(&'a str),
    Portal(&'a str),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Parse<'a> {
    pub name: &'a str,
    pub sql: &'a str,
    types: &'a [[u8; 4]],
}

impl Parse<'_> {
    /// The OIDs of the parameters' types. Zero leaves the choice to the server.
    pub fn types(&self) -> impl ExactSizeIterator<Item = u32> {
        self.types.iter().map(|oid| u32::from_be_bytes(*oid))
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Bind<'a> {
    pub portal: &'a str,
    pub statement: &'a str,
    pub parameter_count: usize,
    parameter_formats: FormatCodes<'a>,
    parameters: Reader<'a>,
    result_formats: FormatCodes<'a>,
}

impl<'a> Bind<'a> {
    fn decode(reader: &mut Reader<'a>) -> Result<Self> {
        let (portal, statement) = (reader.string()?, reader.string()?);
        let parameter_formats = FormatCodes::decode(reader)?;
        let parameter_count = usize::from(reader.u16()?);
        let formats = parameter_formats.0.len();
        if formats > 1 && formats != parameter_count {
            return Err(error!(
                PROTOCOL_VIOLATION,
                "bind message has {formats} parameter formats but {parameter_count} parameters"
            ));
        }
        let parameters = *reader;
        for _ in 0..parameter_count {
            reader.value()?;
        }
        let result_formats = FormatCodes::decode(reader)?;
        Ok(Self { portal, statement, parameter_count, parameter_formats, parameters, result_formats })
    }

    /// Each parameter's format and bytes. NULL has none.
    pub fn parameters(&self) -> impl Iterator<Item = (Format, Option<&'a [u8]>)> {
        let mut reader = self.parameters;
        (0..self.parameter_count)
            .map_while(move |index| Some((self.parameter_formats.get(index), reader.value().ok()?)))
    }

    /// The formats asked for, given that the result has this many columns.
    pub fn result_formats(&self, columns: usize) -> Result<Formats> {
        let codes = &self.result_formats;
        let count = codes.0.len();
        if count > 1 && count != columns {
            return Err(error!(
                PROTOCOL_VIOLATION,
                "bind message has {count} result formats but query has {columns} columns"
            ));
        }
        if codes.0.iter().all(|code| *code == codes.0[0]) {
            return Ok(Formats::All(codes.get(0)));
        }
        Ok(Formats::Each((0..count).map(|index| codes.get(index)).collect()))
    }
}

/// No codes mean text, and a single code holds for every item.
#[derive(Debug, PartialEq, Eq)]
struct FormatCodes<'a>(&'a [[u8; 2]]);

impl<'a> FormatCodes<'a> {
    fn decode(reader: &mut Reader<'a>) -> Result<Self> {
        let count = usize::from(reader.u16()?);
        let codes = reader.bytes(count * 2)?.as_chunks().0;
        match codes.iter().map(|code| i16::from_be_bytes(*code)).find(|code| !matches!(code, 0 | 1)) {
            Some(code) => Err(error!(INVALID_PARAMETER_VALUE, "unsupported format code: {code}")),
            None => Ok(Self(codes)),
        }
    }

    fn get(&self, index: usize) -> Format {
        match self.0.get(index).or(self.0.first()) {
            Some([0, 1]) => Format::Binary,
            _ => Format::Text,
        }
    }
}

/// The length of the message at the start of `input`, header included, once all of it is there.
#[inline]
pub fn frame(input: &[u8]) -> Result<Option<usize>> {
    match input.first() {
        None => Ok(None),
        Some(b'Q' | b'P' | b'B' | b'F' | b'd') => frame_within(input, MAX_BYTES),
        Some(b'D' | b'E' | b'C' | b'H' | b'S' | b'X' | b'c' | b'f') => frame_within(input, MAX_SMALL_BYTES),
        Some(tag) => Err(unknown_type(*tag)),
    }
}

#[inline]
pub(crate) fn frame_within(input: &[u8], limit: usize) -> Result<Option<usize>> {
    let Some(&[_, a, b, c, d]) = input.first_chunk() else { return Ok(None) };
    let length = u32::from_be_bytes([a, b, c, d]) as usize;
    if !(4..=limit).contains(&length) {
        return Err(error!(PROTOCOL_VIOLATION, "invalid message length"));
    }
    Ok((input.len() > length).then_some(length + 1))
}

/// The length of the message at the start of `input`, if its header is there.
pub fn announced_length(input: &[u8]) -> Option<usize> {
    input.first_chunk().map(|&[_, a, b, c, d]| u32::from_be_bytes([a, b, c, d]) as usize + 1)
}

fn unknown_type(tag: u8) -> crate::Error {
    error!(PROTOCOL_VIOLATION, "invalid frontend message type {tag}")
}

impl<'a> Message<'a> {
    /// Decodes a message that [`frame`] measured.
    pub fn decode(frame: &'a [u8]) -> Result<Self> {
        let mut reader = Reader(frame);
        let message = match reader.bytes(HEADER_BYTES)?[0] {
            b'Q' => Self::Query(reader.string()?),
            b'P' => {
                let (name, sql, count) = (reader.string()?, reader.string()?, reader.u16()?);
                Self::Parse(Parse { name, sql, types: reader.bytes(usize::from(count) * 4)?.as_chunks().0 })
            }
            b'B' => Self::Bind(Bind::decode(&mut reader)?),
            b'D' => Self::Describe(Target::decode(&mut reader, "DESCRIBE")?),
            b'E' => Self::Execute {
                portal: reader.string()?,
                limit: u64::try_from(reader.i32()?).ok().filter(|limit| *limit > 0),
            },
            b'C' => Self::Close(Target::decode(&mut reader, "CLOSE")?),
            b'H' => Self::Flush,
            b'S' => Self::Sync,
            b'X' => Self::Terminate,
            b'F' => return Ok(Self::FunctionCall),
            b'd' => return Ok(Self::CopyData(reader.0)),
            b'c' => Self::CopyDone,
            b'f' => Self::CopyFail(reader.string()?),
            tag => return Err(unknown_type(tag)),
        };
        reader.end().map(|()| message)
    }
}

impl<'a> Target<'a> {
    fn decode(reader: &mut Reader<'a>, message: &str) -> Result<Self> {
        match reader.u8()? {
            b'S' => reader.string().map(Self::Statement),
            b'P' => reader.string().map(Self::Portal),
            other => Err(error!(PROTOCOL_VIOLATION, "invalid {message} message subtype {other}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BIND: &[u8] = b"p\0s\0\0\x02\0\x01\0\0\0\x02\0\0\0\x02ab\xff\xff\xff\xff\0\x02\0\0\0\x01";

    fn message(tag: u8, body: &[u8]) -> Vec<u8> {
        [&[tag][..], &(body.len() as u32 + 4).to_be_bytes(), body].concat()
    }

    #[test]
    fn a_frame_is_reported_only_when_whole() {
        let query = message(b'Q', b"SELECT 1\0");
        for length in 0..query.len() {
            assert_eq!(frame(&query[..length]), Ok(None));
        }
        assert_eq!(frame(&[&query[..], b"S"].concat()), Ok(Some(query.len())));
        assert_eq!(Message::decode(&query), Ok(Message::Query("SELECT 1")));
    }

    #[test]
    fn lengths_are_limited_by_message_type() {
        assert_eq!(frame(b"Q\0\x10\0\0"), Ok(None));
        for header in [b"S\0\x10\0\0", b"Q\x7f\0\0\0", b"Q\0\0\0\x03", b"?\0\0\0\x04"] {
            assert!(frame(header).is_err());
        }
    }

    #[test]
    fn bind_gives_its_parameters_and_formats() {
        let bytes = message(b'B', BIND);
        let Ok(Message::Bind(bind)) = Message::decode(&bytes) else { panic!("not a Bind") };
        assert_eq!((bind.portal, bind.statement), ("p", "s"));
        let parameters: Vec<_> = bind.parameters().collect();
        assert_eq!(parameters, [(Format::Binary, Some(&b"ab"[..])), (Format::Text, None)]);
        assert_eq!(bind.result_formats(2), Ok(Formats::Each([Format::Text, Format::Binary].into())));
        assert!(bind.result_formats(3).is_err());
    }

    #[test]
    fn a_cut_or_padded_body_is_refused() {
        for length in 0..BIND.len() {
            assert!(Message::decode(&message(b'B', &BIND[..length])).is_err());
        }
        assert!(Message::decode(&message(b'B', &[BIND, b"x"].concat())).is_err());
    }

    #[test]
    fn text_must_be_utf8() {
        let error = Message::decode(&message(b'Q', b"SELECT '\xc3('\0")).unwrap_err();
        assert_eq!(error.message, "invalid byte sequence for encoding \"UTF8\": 0xc3 0x28");
    }
}
