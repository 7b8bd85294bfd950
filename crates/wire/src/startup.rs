//! What a client sends until it is authenticated. Anyone can send these, so they must be small.
//!
//! ```text
//! client                                 server
//!   SSLRequest, GSSENCRequest (optional)   'N', or 'S' and then TLS
//!   StartupMessage                         NegotiateProtocolVersion, if it asked for too much
//!                                          AuthenticationSASL
//!   SASLInitialResponse                    AuthenticationSASLContinue
//!   SASLResponse                           AuthenticationSASLFinal, AuthenticationOk
//! ```

use crate::reader::Reader;
use crate::{Result, error};

/// The longest message that is read from a client before it is authenticated.
pub const MAX_BYTES: usize = 10_000;

/// The newest protocol spoken here is 3.2.
pub const NEWEST_MINOR: u16 = 2;

/// The first packet of a connection. Unlike later messages, it has no type byte.
#[derive(Debug, PartialEq, Eq)]
pub enum Packet<'a> {
    SslRequest,
    GssRequest,
    Cancel { pid: i32, secret: &'a [u8] },
    Startup(Startup<'a>),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Startup<'a> {
    /// The `x` of the version 3.x that the client asked for.
    pub minor: u16,
    pub parameters: Vec<(&'a str, &'a str)>,
    /// The names of the protocol extensions that it asked for. They begin with `_pq_.`.
    pub extensions: Vec<&'a str>,
}

impl Startup<'_> {
    /// Whether the client must be told that it gets less than it asked for.
    pub fn needs_negotiation(&self) -> bool {
        self.minor > NEWEST_MINOR || !self.extensions.is_empty()
    }

    /// The length of a cancel key in this client's protocol.
    pub fn secret_length(&self) -> usize {
        if self.minor >= 2 { 32 } else { 4 }
    }
}

/// The length of the packet at the start of `input`, once all of it is there.
pub fn frame(input: &[u8]) -> Result<Option<usize>> {
    let Some(header) = input.first_chunk() else { return Ok(None) };
    let length = u32::from_be_bytes(*header) as usize;
    if !(8..=MAX_BYTES).contains(&length) {
        return Err(error!(PROTOCOL_VIOLATION, "invalid length of startup packet"));
    }
    Ok((input.len() >= length).then_some(length))
}

impl<'a> Packet<'a> {
    /// Decodes a packet that [`frame`] measured.
    pub fn decode(packet: &'a [u8]) -> Result<Self> {
        let mut reader = Reader(packet);
        reader.i32()?;
        match (reader.u16()?, reader.u16()?) {
            (1234, 5678) => Ok(Self::Cancel { pid: reader.i32()?, secret: reader.0 }),
            (1234, 5679) => reader.end().map(|()| Self::SslRequest),
            (1234, 5680) => reader.end().map(|()| Self::GssRequest),
            (3, minor) => {
                let mut startup = Startup { minor, parameters: Vec::new(), extensions: Vec::new() };
                loop {
                    match reader.string()? {
                        "" => return reader.end().map(|()| Self::Startup(startup)),
                        name if name.starts_with("_pq_.") => {
                            reader.string()?;
                            startup.extensions.push(name);
                        }
                        name => startup.parameters.push((name, reader.string()?)),
                    }
                }
            }
            (major, minor) => Err(error!(
                FEATURE_NOT_SUPPORTED,
                "unsupported frontend protocol {major}.{minor}: server supports 3.0 to 3.{NEWEST_MINOR}"
            )),
        }
    }
}

/// The length of the SASL message at the start of `input`, once all of it is there.
pub fn sasl_frame(input: &[u8]) -> Result<Option<usize>> {
    match input.first() {
        None | Some(b'p') => crate::frontend::frame_within(input, MAX_BYTES),
        Some(tag) => Err(error!(PROTOCOL_VIOLATION, "expected SASL response, got message type {tag}")),
    }
}

/// The mechanism and the data in the body of a SASLInitialResponse.
pub fn sasl_initial_response(body: &[u8]) -> Result<(&str, &[u8])> {
    let mut reader = Reader(body);
    let response = (reader.string()?, reader.value()?.unwrap_or_default());
    reader.end().map(|()| response)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn packet(major: u16, minor: u16, body: &[u8]) -> Vec<u8> {
        [&(body.len() as u32 + 8).to_be_bytes()[..], &major.to_be_bytes(), &minor.to_be_bytes(), body]
            .concat()
    }

    #[test]
    fn extensions_and_newer_versions_are_negotiated() {
        let negotiates = |minor, body: &[u8]| match Packet::decode(&packet(3, minor, body)).unwrap() {
            Packet::Startup(startup) => {
                assert_eq!(startup.parameters, [("user", "ann")]);
                startup.needs_negotiation()
            }
            other => panic!("{other:?}"),
        };
        assert!(!negotiates(0, b"user\0ann\0\0"));
        assert!(!negotiates(2, b"user\0ann\0\0"));
        assert!(negotiates(3, b"user\0ann\0\0"));
        assert!(negotiates(0, b"_pq_.zip\0on\0user\0ann\0\0"));
    }

    #[test]
    fn a_cancel_key_has_any_length() {
        let request = packet(1234, 5678, b"\0\0\0\x07secret");
        assert_eq!(Packet::decode(&request), Ok(Packet::Cancel { pid: 7, secret: b"secret" }));
    }

    #[test]
    fn bad_packets_are_refused() {
        assert!(frame(b"GET / HTTP/1.1").is_err());
        assert!(frame(&[0, 0, 0, 4]).is_err());
        assert!(sasl_frame(b"p\0\x01\0\0").is_err());
        assert!(Packet::decode(&packet(3, 0, b"user\0ann\0")).is_err());
        assert_eq!(Packet::decode(&packet(2, 0, b"")).unwrap_err().code.0, "0A000");
    }
}
