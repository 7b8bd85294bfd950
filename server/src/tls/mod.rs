//! The server's side of TLS.
//!
//! ```text
//! supervisor   certificate and key files ─► Identity     at start, and at each reload
//! backend      Identity ─► Acceptor ─► a Cipher for each connection that asks for TLS
//! ```
//!
//! Only the supervisor reads the files, so a passphrase is asked for once, and all backends agree.

mod binding;
mod cipher;
mod identity;
mod self_signed;

use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::server::NoServerSessionStorage;
use rustls::sign::SingleCertAndKey;
use rustls::version::{TLS12, TLS13};
use rustls::{ServerConfig, ServerConnection};

pub use self::cipher::Cipher;
pub use self::identity::{Identity, Occasion};

/// The protocol's name in ALPN.
const PROTOCOL: &[u8] = b"postgresql";

/// How a TLS handshake begins. No start-up packet does, since it would be too long.
pub const HANDSHAKE_BYTE: u8 = 0x16;

#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but the other provider is a large C build"
)]
fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

pub struct Acceptor {
    config: Arc<ServerConfig>,
    /// What SCRAM binds a login to, if the certificate has such a thing.
    pub end_point: Option<Vec<u8>>,
}

impl Acceptor {
    pub fn new(identity: &Identity) -> Result<Self, rustls::Error> {
        let versions = if identity.allows_tls12 { &[&TLS13, &TLS12][..] } else { &[&TLS13] };
        let key = identity.certified_key()?;
        let end_point = binding::end_point(key.end_entity_cert()?);
        let mut config = ServerConfig::builder_with_provider(Arc::new(provider()))
            .with_protocol_versions(versions)?
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(SingleCertAndKey::from(key)));
        config.alpn_protocols = vec![PROTOCOL.into()];
        // A client's next connection may reach another process, so none is resumed.
        config.session_storage = Arc::new(NoServerSessionStorage {});
        config.send_tls13_tickets = 0;
        Ok(Self { config: Arc::new(config), end_point })
    }

    pub fn accept(&self) -> Result<Cipher, rustls::Error> {
        ServerConnection::new(Arc::clone(&self.config)).map(Cipher::new)
    }
}
