//! Where a session's client is, and how its connection is protected.

use std::net::SocketAddr;

#[derive(Clone, Copy, Debug, Default)]
pub struct Peer {
    /// A client on a Unix socket has none.
    pub address: Option<SocketAddr>,
    pub tls: Option<Tls>,
}

/// What a TLS handshake agreed on, under the names that OpenSSL uses.
#[derive(Clone, Copy, Debug)]
pub struct Tls {
    pub version: &'static str,
    pub cipher: &'static str,
    /// The length of the cipher's key.
    pub bits: u16,
}
