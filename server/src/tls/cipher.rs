//! One connection's TLS state. It keeps back nothing that its callers could be waiting for.
//!
//! All that can be decrypted goes to the input buffer at once, so a socket with nothing to read still
//! means that there is no input. Output counts as written only when the socket has taken its
//! ciphertext, so there is never anything to flush afterwards.

use std::io::{self, BufRead, ErrorKind, IoSlice, Write};
use std::task::{Context, Poll, ready};

use bytes::BytesMut;
use cohort_sql::Tls;
use rustls::{CipherSuite, ProtocolVersion, ServerConnection};

use crate::connection::Socket;

/// The most that a client may send in a handshake. One with a post-quantum key takes about 2 kB.
const MAX_HANDSHAKE_BYTES: usize = 16 << 10;

pub struct Cipher {
    connection: ServerConnection,
    handshake_bytes: usize,
    /// How many bytes of output have been encrypted, and not yet reported as written.
    encrypted: usize,
    is_closed: bool,
}

/// A socket as rustls wants it. The task is woken after a write that would block.
struct Writer<'a, 'b>(&'a Socket, &'a mut Context<'b>);

impl Write for Writer<'_, '_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_vectored(&[IoSlice::new(bytes)])
    }

    fn write_vectored(&mut self, records: &[IoSlice<'_>]) -> io::Result<usize> {
        let written = match records {
            [record] => self.0.poll_write(self.1, record),
            _ => self.0.poll_write_vectored(self.1, records),
        };
        if let Poll::Ready(written) = written { written } else { Err(ErrorKind::WouldBlock.into()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Cipher {
    pub(super) fn new(connection: ServerConnection) -> Self {
        Self { connection, handshake_bytes: 0, encrypted: 0, is_closed: false }
    }

    pub fn is_handshaking(&self) -> bool {
        self.connection.is_handshaking()
    }

    /// Whether the client has said that it will send no more.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// Whether the client named the protocol with ALPN.
    pub fn has_protocol(&self) -> bool {
        self.connection.alpn_protocol().is_some()
    }

    /// Takes bytes from the socket, and appends to `input` what they complete.
    pub fn decrypt(&mut self, mut received: &[u8], input: &mut BytesMut) -> io::Result<()> {
        while !received.is_empty() && !self.is_closed {
            if self.handshake_bytes > MAX_HANDSHAKE_BYTES && self.is_handshaking() {
                return Err(io::Error::other("the handshake is too long"));
            }
            self.handshake_bytes += self.connection.read_tls(&mut received)?;
            self.is_closed =
                self.connection.process_new_packets().map_err(io::Error::other)?.peer_has_closed();
            let mut plain = self.connection.reader();
            while let Ok(chunk @ [_, ..]) = plain.fill_buf() {
                let length = chunk.len();
                input.extend_from_slice(chunk);
                plain.consume(length);
            }
        }
        Ok(())
    }

    /// After `Pending`, the next call's `bytes` must begin with this one's.
    pub fn poll_write(
        &mut self,
        cx: &mut Context<'_>,
        socket: &Socket,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        if self.encrypted == 0 {
            self.encrypted = self.connection.writer().write(bytes)?;
        }
        ready!(self.poll_flush(cx, socket))?;
        Poll::Ready(Ok(std::mem::take(&mut self.encrypted).min(bytes.len())))
    }

    pub fn poll_flush(&mut self, cx: &mut Context<'_>, socket: &Socket) -> Poll<io::Result<()>> {
        while self.connection.wants_write() {
            match self.connection.write_tls(&mut Writer(socket, cx)) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Poll::Pending,
                written => written?,
            };
        }
        Poll::Ready(Ok(()))
    }

    /// Queues the record that tells the client that nothing was cut off.
    pub fn close(&mut self) {
        self.connection.send_close_notify();
    }

    /// `None` until the handshake has chosen.
    pub fn agreed(&self) -> Option<Tls> {
        let (cipher, bits) = match self.connection.negotiated_cipher_suite()?.suite() {
            CipherSuite::TLS13_AES_128_GCM_SHA256 => ("TLS_AES_128_GCM_SHA256", 128),
            CipherSuite::TLS13_AES_256_GCM_SHA384 => ("TLS_AES_256_GCM_SHA384", 256),
            CipherSuite::TLS13_CHACHA20_POLY1305_SHA256 => ("TLS_CHACHA20_POLY1305_SHA256", 256),
            CipherSuite::TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256 => ("ECDHE-ECDSA-AES128-GCM-SHA256", 128),
            CipherSuite::TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384 => ("ECDHE-ECDSA-AES256-GCM-SHA384", 256),
            CipherSuite::TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256 => {
                ("ECDHE-ECDSA-CHACHA20-POLY1305", 256)
            }
            CipherSuite::TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256 => ("ECDHE-RSA-AES128-GCM-SHA256", 128),
            CipherSuite::TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384 => ("ECDHE-RSA-AES256-GCM-SHA384", 256),
            CipherSuite::TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256 => ("ECDHE-RSA-CHACHA20-POLY1305", 256),
            other => (other.as_str().unwrap_or("unknown"), 0),
        };
        let is_older = self.connection.protocol_version()? == ProtocolVersion::TLSv1_2;
        Some(Tls { version: if is_older { "TLSv1.2" } else { "TLSv1.3" }, cipher, bits })
    }
}
