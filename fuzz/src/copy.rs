//! COPY in each format. An input is the size of the chunks that the data are sent in, as one byte,
//! then the statement's options up to a line end, then the data.

use bytes::BytesMut;
use postgres_protocol::message::frontend;

use crate::sandbox;

const OPTIONS: [&str; 9] = [
    "FORMAT text",
    "FORMAT binary",
    "FORMAT csv",
    "FORMAT csv, HEADER match",
    "HEADER, DELIMITER '|', NULL 'nil', DEFAULT 'same'",
    "FORMAT csv, QUOTE '''', ESCAPE '\\', DELIMITER ';'",
    "FORMAT csv, FORCE_NULL *, FORCE_NOT_NULL (b)",
    "ENCODING 'latin1'",
    "ON_ERROR ignore, REJECT_LIMIT 2, LOG_VERBOSITY verbose",
];

pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for written_with in OPTIONS {
        let data = sandbox::copy_out(&format!("COPY wide TO STDOUT ({written_with})"));
        for read_with in OPTIONS {
            seeds.extend([0, 255].map(|chunk| [&[chunk], read_with.as_bytes(), b"\n", &data].concat()));
        }
    }
    seeds
}

pub fn run(input: &[u8]) {
    let Some((&chunk, rest)) = input.split_first() else { return };
    let Some(line_end) = rest.iter().position(|&byte| byte == b'\n') else { return };
    let (options, data) = (String::from_utf8_lossy(&rest[..line_end]), &rest[line_end + 1..]);
    let mut messages = vec![sandbox::query_message(&format!("COPY wide FROM STDIN ({options})"))];
    for chunk in data.chunks(usize::from(chunk) + 1) {
        let mut message = BytesMut::new();
        frontend::CopyData::new(chunk).unwrap().write(&mut message);
        messages.push(message);
    }
    messages.push(b"c\0\0\0\x04"[..].into());
    messages.push(sandbox::query_message(&format!("COPY wide TO STDOUT ({options})")));
    sandbox::play(messages);
}
