//! What TLS asks of a server's certificate.
//!
//! | `sslmode` | Encrypts | Checks the issuer | Checks the name |
//! |---|---|---|---|
//! | `disable` | no | | |
//! | `allow`, `prefer` | if the server can | if there is a root certificate | no |
//! | `require` | yes | if there is a root certificate | no |
//! | `verify-ca` | yes | yes | no |
//! | `verify-full` | yes | yes | yes |

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ring::digest;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

use crate::{Error, Result, Settings};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mode {
    Disable,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl Mode {
    pub(crate) fn of(settings: &Settings) -> Result<Self> {
        // Anyone can have a public authority sign a certificate, so only its name means anything.
        let is_public = settings.get("sslrootcert").as_deref() == Some("system");
        Ok(match (settings.get("sslmode").as_deref(), is_public) {
            (Some("verify-full"), _) | (None, true) => Self::VerifyFull,
            (Some(_), true) => return Err(Error::setup("sslrootcert=system needs sslmode=verify-full")),
            (Some("disable"), _) => Self::Disable,
            (None | Some("allow" | "prefer"), _) => Self::Prefer,
            (Some("require"), _) => Self::Require,
            (Some("verify-ca"), _) => Self::VerifyCa,
            (Some(other), _) => return Err(Error::setup(format!("invalid sslmode value: \"{other}\""))),
        })
    }
}

pub(crate) fn configure(settings: &Settings, mode: Mode) -> Result<ClientConfig> {
    #[expect(deprecated, reason = "`ring` has no post-quantum key exchange, but it builds without CMake")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let trusted = trusted(settings, mode)?;
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(trusted.iter().flatten().cloned());
    let verifier = Verifier {
        trusted,
        roots,
        checks_name: mode == Mode::VerifyFull,
        algorithms: provider.signature_verification_algorithms,
    };
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(Error::setup)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let mut config = match (settings.get("sslcert"), settings.get("sslkey")) {
        (None, None) => builder.with_no_client_auth(),
        (Some(chain), Some(path)) => {
            let key = PrivateKeyDer::from_pem_file(&path)
                .map_err(|error| Error::setup(format!("could not read private key \"{path}\": {error}")))?;
            builder.with_client_auth_cert(certificates(chain.as_ref())?, key).map_err(Error::setup)?
        }
        _ => return Err(Error::setup("sslcert and sslkey must be given together")),
    };
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(config)
}

fn trusted(settings: &Settings, mode: Mode) -> Result<Option<Vec<CertificateDer<'static>>>> {
    let usual = || Some(std::env::home_dir()?.join(".postgresql/root.crt")).filter(|path| path.exists());
    match settings.get("sslrootcert").map(PathBuf::from).or_else(usual) {
        Some(path) if path == Path::new("system") => Ok(Some(rustls_native_certs::load_native_certs().certs)),
        Some(path) => certificates(&path).map(Some),
        None if mode < Mode::VerifyCa => Ok(None),
        None => {
            Err(Error::setup("no root certificate: name a file in sslrootcert, or use sslrootcert=system"))
        }
    }
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let read: std::result::Result<Vec<_>, _> =
        CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
    let problem = match read {
        Ok(all) if all.is_empty() => "it has none in PEM form".to_owned(),
        Ok(all) => return Ok(all),
        Err(error) => error.to_string(),
    };
    Err(Error::setup(format!("could not read certificates from \"{}\": {problem}", path.display())))
}

type Verdict<T> = std::result::Result<T, rustls::Error>;

#[derive(Debug)]
struct Verifier {
    /// `None` if any certificate will do.
    trusted: Option<Vec<CertificateDer<'static>>>,
    roots: RootCertStore,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Verdict<ServerCertVerified> {
        let Some(trusted) = &self.trusted else { return Ok(ServerCertVerified::assertion()) };
        let parsed = ParsedCertificate::try_from(own)?;
        match verify_server_cert_signed_by_trust_anchor(&parsed, &self.roots, chain, now, self.algorithms.all)
        {
            // OpenSSL marks a self-signed certificate as an authority's, which rustls refuses of a server
            // after it has checked the dates. That very certificate is trusted, though.
            Err(rustls::Error::InvalidCertificate(CertificateError::Other(_))) if trusted.contains(own) => {}
            verdict => verdict?,
        }
        if self.checks_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

/// The OIDs of RSA and ECDSA signatures, and of the hashes that RSA-PSS names, with the hash to bind by.
/// For SHA-1 that is SHA-256.
static BINDING_HASHES: [(&[u8], &digest::Algorithm); 11] = [
    (b"\x2a\x86\x48\x86\xf7\x0d\x01\x01\x05", &digest::SHA256),
    (b"\x2a\x86\x48\x86\xf7\x0d\x01\x01\x0b", &digest::SHA256),
    (b"\x2a\x86\x48\x86\xf7\x0d\x01\x01\x0c", &digest::SHA384),
    (b"\x2a\x86\x48\x86\xf7\x0d\x01\x01\x0d", &digest::SHA512),
    (b"\x2a\x86\x48\xce\x3d\x04\x01", &digest::SHA256),
    (b"\x2a\x86\x48\xce\x3d\x04\x03\x02", &digest::SHA256),
    (b"\x2a\x86\x48\xce\x3d\x04\x03\x03", &digest::SHA384),
    (b"\x2a\x86\x48\xce\x3d\x04\x03\x04", &digest::SHA512),
    (b"\x60\x86\x48\x01\x65\x03\x04\x02\x01", &digest::SHA256),
    (b"\x60\x86\x48\x01\x65\x03\x04\x02\x02", &digest::SHA384),
    (b"\x60\x86\x48\x01\x65\x03\x04\x02\x03", &digest::SHA512),
];

/// RFC 5929's `tls-server-end-point`: the certificate, hashed as its own signature is.
pub(crate) fn end_point(certificate: &[u8]) -> Option<Vec<u8>> {
    let (fields, _) = der_value(certificate)?;
    let (_signed, rest) = der_value(fields)?;
    let (algorithm, _) = der_value(rest)?;
    let (_, hash) =
        BINDING_HASHES.iter().find(|(oid, _)| algorithm.windows(oid.len()).any(|it| it == *oid))?;
    Some(digest::digest(hash, certificate).as_ref().to_vec())
}

/// The contents of the first DER value, and what follows it.
fn der_value(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    match *bytes {
        [_, length @ 0..=0x7f, ref rest @ ..] => rest.split_at_checked(length.into()),
        [_, size @ 0x81..=0x83, ref rest @ ..] => {
            let (length, rest) = rest.split_at_checked((size - 0x80).into())?;
            rest.split_at_checked(length.iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte)))
        }
        _ => None,
    }
}
