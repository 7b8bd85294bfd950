//! What the server sends. Each function appends one whole message to a buffer.

use bytes::BufMut;

use crate::frontend::MAX_BYTES;
use crate::{Diagnostic, Format, Formats, Result, error};

/// A message that is nothing but its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Signal {
    ParseComplete = b'1',
    BindComplete = b'2',
    CloseComplete = b'3',
    CopyDone = b'c',
    EmptyQuery = b'I',
    NoData = b'n',
    PortalSuspended = b's',
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum TransactionStatus {
    Idle = b'I',
    InBlock = b'T',
    Failed = b'E',
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Info,
    Notice,
    Warning,
    Error,
    /// The connection ends after it.
    Fatal,
}

#[derive(Clone, Copy, Debug)]
pub enum Authentication<'a> {
    Ok,
    /// Names the mechanisms on offer, with a zero byte between them.
    Sasl(&'a str),
    SaslContinue(&'a str),
    SaslFinal(&'a str),
}

/// The whole answer to a request for TLS or GSSAPI encryption.
pub const DECLINE_ENCRYPTION: u8 = b'N';
/// The answer after which the client starts a TLS handshake.
pub const ACCEPT_TLS: u8 = b'S';

#[inline]
fn message(out: &mut Vec<u8>, tag: u8, body: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len() + 1;
    out.extend_from_slice(&[tag, 0, 0, 0, 0]);
    body(out);
    let length = out.len() - start;
    set_length(out, start, length);
}

#[inline]
fn set_length(out: &mut [u8], at: usize, length: usize) {
    out[at..at + 4].copy_from_slice(&(length as u32).to_be_bytes());
}

/// A zero byte inside the text would end the field early, so the text is cut there.
fn string(out: &mut Vec<u8>, text: &str) {
    out.extend(text.bytes().take_while(|byte| *byte != 0));
    out.push(0);
}

#[inline]
pub fn signal(out: &mut Vec<u8>, signal: Signal) {
    out.extend_from_slice(&[signal as u8, 0, 0, 0, 4]);
}

#[inline]
pub fn ready_for_query(out: &mut Vec<u8>, status: TransactionStatus) {
    out.extend_from_slice(&[b'Z', 0, 0, 0, 5, status as u8]);
}

pub fn authentication(out: &mut Vec<u8>, step: Authentication<'_>) {
    let (code, data, end): (u32, &str, &[u8]) = match step {
        Authentication::Ok => (0, "", b""),
        Authentication::Sasl(mechanisms) => (10, mechanisms, b"\0\0"),
        Authentication::SaslContinue(data) => (11, data, b""),
        Authentication::SaslFinal(data) => (12, data, b""),
    };
    message(out, b'R', |out| {
        out.put_u32(code);
        out.put_slice(data.as_bytes());
        out.put_slice(end);
    });
}

/// Says that version 3.`minor` will be spoken, without these extensions.
pub fn negotiate_protocol_version(out: &mut Vec<u8>, minor: u16, unknown_extensions: &[&str]) {
    message(out, b'v', |out| {
        out.put_u16(3);
        out.put_u16(minor);
        out.put_u32(unknown_extensions.len() as u32);
        for name in unknown_extensions {
            string(out, name);
        }
    });
}

pub fn backend_key_data(out: &mut Vec<u8>, pid: i32, secret: &[u8]) {
    message(out, b'K', |out| {
        out.put_i32(pid);
        out.put_slice(secret);
    });
}

pub fn parameter_status(out: &mut Vec<u8>, name: &str, value: &str) {
    message(out, b'S', |out| {
        string(out, name);
        string(out, value);
    });
}

pub fn notification(out: &mut Vec<u8>, sender: i32, channel: &str, payload: &str) {
    message(out, b'A', |out| {
        out.put_i32(sender);
        string(out, channel);
        string(out, payload);
    });
}

pub fn parameter_description(out: &mut Vec<u8>, types: impl ExactSizeIterator<Item = u32>) {
    message(out, b't', |out| {
        out.put_u16(types.len() as u16);
        types.for_each(|oid| out.put_u32(oid));
    });
}

/// `BEGIN`, or `UPDATE 3` when there is a count.
#[inline]
pub fn command_complete(out: &mut Vec<u8>, tag: &str, count: Option<u64>) {
    message(out, b'C', |out| {
        out.extend_from_slice(tag.as_bytes());
        if let Some(count) = count {
            out.push(b' ');
            out.extend_from_slice(itoa::Buffer::new().format(count).as_bytes());
        }
        out.push(0);
    });
}

/// A column of a result.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    pub name: &'a str,
    /// The table's OID and the column's number, or zeros for a computed column.
    pub source: (u32, i16),
    pub type_oid: u32,
    pub type_length: i16,
    pub typmod: i32,
}

/// A RowDescription, encoded once and sent many times.
#[derive(Clone, Debug)]
pub struct RowDescription {
    /// The message with every column in text format.
    encoded: Vec<u8>,
    /// The place of each column's format code's low byte.
    format_places: Vec<usize>,
}

impl RowDescription {
    pub fn new<'a>(fields: impl ExactSizeIterator<Item = Field<'a>>) -> Self {
        let (mut encoded, mut format_places) = (Vec::new(), Vec::new());
        message(&mut encoded, b'T', |out| {
            out.put_u16(fields.len() as u16);
            for field in fields {
                string(out, field.name);
                out.put_u32(field.source.0);
                out.put_i16(field.source.1);
                out.put_u32(field.type_oid);
                out.put_i16(field.type_length);
                out.put_i32(field.typmod);
                out.put_u16(Format::Text as u16);
                format_places.push(out.len() - 1);
            }
        });
        Self { encoded, format_places }
    }

    #[inline]
    pub fn write(&self, out: &mut Vec<u8>, formats: &Formats) {
        let start = out.len();
        out.extend_from_slice(&self.encoded);
        if *formats != Formats::TEXT {
            for (column, place) in self.format_places.iter().enumerate() {
                out[start + place] = formats.get(column) as u8;
            }
        }
    }
}

/// A DataRow. `write` appends a column's bytes and returns false for NULL. An error appends nothing.
#[inline]
pub fn data_row(
    out: &mut Vec<u8>,
    columns: usize,
    mut write: impl FnMut(&mut Vec<u8>, usize) -> Result<bool>,
) -> Result<()> {
    let start = out.len();
    let [high, low] = (columns as u16).to_be_bytes();
    out.extend_from_slice(&[b'D', 0, 0, 0, 0, high, low]);
    let written = (0..columns).try_for_each(|column| {
        let field = out.len();
        out.extend_from_slice(&(-1_i32).to_be_bytes());
        if write(out, column)? {
            let length = out.len() - field - 4;
            set_length(out, field, length);
        }
        if out.len() - start > MAX_BYTES {
            return Err(error!(PROGRAM_LIMIT_EXCEEDED, "result row is larger than {MAX_BYTES} bytes"));
        }
        Ok(())
    });
    let length = out.len() - start - 1;
    set_length(out, start + 1, length);
    written.inspect_err(|_| out.truncate(start))
}

pub fn copy_in_response(out: &mut Vec<u8>, format: Format, columns: usize) {
    copy_response(out, b'G', format, columns);
}

pub fn copy_out_response(out: &mut Vec<u8>, format: Format, columns: usize) {
    copy_response(out, b'H', format, columns);
}

fn copy_response(out: &mut Vec<u8>, tag: u8, format: Format, columns: usize) {
    message(out, tag, |out| {
        out.put_u8(format as u8);
        out.put_u16(columns as u16);
        (0..columns).for_each(|_| out.put_u16(format as u16));
    });
}

pub fn copy_data(out: &mut Vec<u8>, data: &[u8]) {
    message(out, b'd', |out| out.extend_from_slice(data));
}

/// An ErrorResponse or a NoticeResponse. `sql` is the text that the diagnostic's offset refers to.
pub fn diagnostic(out: &mut Vec<u8>, severity: Severity, diagnostic: &Diagnostic, sql: &str) {
    let (tag, severity) = match severity {
        Severity::Info => (b'N', "INFO"),
        Severity::Notice => (b'N', "NOTICE"),
        Severity::Warning => (b'N', "WARNING"),
        Severity::Error => (b'E', "ERROR"),
        Severity::Fatal => (b'E', "FATAL"),
    };
    let before = diagnostic.offset.filter(|_| !sql.is_empty()).and_then(|offset| sql.get(..offset as usize));
    let position = before.map(|before| (before.chars().count() + 1).to_string());
    let fields = [
        (b'S', Some(severity)),
        (b'V', Some(severity)),
        (b'C', Some(diagnostic.code.0)),
        (b'M', Some(&diagnostic.message)),
        (b'D', diagnostic.detail.as_deref()),
        (b'H', diagnostic.hint.as_deref()),
        (b'P', position.as_deref()),
        (b'W', diagnostic.context.as_deref()),
        (b's', diagnostic.schema.as_deref()),
        (b't', diagnostic.table.as_deref()),
        (b'c', diagnostic.column.as_deref()),
        (b'd', diagnostic.data_type.as_deref()),
        (b'n', diagnostic.constraint.as_deref()),
        (b'R', diagnostic.routine.as_deref()),
    ];
    message(out, tag, |out| {
        for (code, text) in fields {
            if let Some(text) = text {
                out.push(code);
                string(out, text);
            }
        }
        out.push(0);
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_tells_null_from_empty() {
        let mut out = Vec::new();
        let columns = [Some("ab"), None, Some("")];
        data_row(&mut out, 3, |out, at| Ok(columns[at].inspect(|text| out.extend(text.bytes())).is_some()))
            .unwrap();
        assert_eq!(out, b"D\0\0\0\x14\0\x03\0\0\0\x02ab\xff\xff\xff\xff\0\0\0\0");
    }

    #[test]
    fn a_failed_row_leaves_nothing_behind() {
        let mut out = b"earlier".to_vec();
        assert!(data_row(&mut out, 1, |_, _| Err(error!(DATA_EXCEPTION, "no"))).is_err());
        assert_eq!(out, b"earlier");
    }

    #[test]
    fn a_description_carries_the_formats_asked_for() {
        let field = Field { name: "a", source: (0, 0), type_oid: 23, type_length: 4, typmod: -1 };
        let mut out = Vec::new();
        let formats = Formats::Each([Format::Binary, Format::Text].into());
        RowDescription::new([field; 2].into_iter()).write(&mut out, &formats);
        assert_eq!((out.len(), &out[25..27], &out[45..]), (47, &[0, 1][..], &[0, 0][..]));
    }

    #[test]
    fn a_position_counts_characters_from_one() {
        let mut out = Vec::new();
        diagnostic(&mut out, Severity::Error, &error!(SYNTAX_ERROR, "bad").at(5), "'é' oops");
        assert_eq!(&out[5..], b"SERROR\0VERROR\0C42601\0Mbad\0P5\0\0");
    }

    #[test]
    fn a_tag_may_carry_a_count() {
        let mut out = Vec::new();
        command_complete(&mut out, "INSERT 0", Some(12));
        assert_eq!(out, b"C\0\0\0\x10INSERT 0 12\0");
    }
}
