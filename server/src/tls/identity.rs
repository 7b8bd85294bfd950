//! Reading the server's certificate chain and private key from their PEM files.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use cohort_sql::settings::TlsSettings;
use pem::Pem;
use pkcs8::EncryptedPrivateKeyInfoRef;
use rustls::crypto::ring::sign::any_supported_type;
use rustls::pki_types::PrivateKeyDer;
use rustls::sign::CertifiedKey;
use serde::{Deserialize, Serialize};

use super::self_signed;
use crate::secret_command;

/// All that a backend needs to speak TLS, in DER. The key is decrypted.
#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    chain: Vec<Vec<u8>>,
    key: Vec<u8>,
    pub(super) allows_tls12: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    Start,
    Reload,
}

impl Identity {
    /// A certificate that the server has to make for itself names `listen_addresses`.
    pub fn load(
        settings: &TlsSettings,
        listen_addresses: &[String],
        occasion: Occasion,
    ) -> Result<Self, String> {
        let (certificate_file, key_file) = (settings.certificate.display(), settings.key.display());
        let bad_certificate =
            |problem| format!("could not load server certificate file \"{certificate_file}\": {problem}");
        let bad_key = |problem| format!("could not load private key file \"{key_file}\": {problem}");

        let is_to_be_made =
            settings.has_default_files && self_signed::is_due(&settings.certificate, listen_addresses);
        if is_to_be_made && !settings.key.exists() {
            self_signed::make_key(&settings.key)
                .map_err(|error| format!("could not write \"{key_file}\": {error}"))?;
        }
        let key = read_key(settings, occasion).map_err(bad_key)?;
        if is_to_be_made {
            self_signed::make_certificate(&settings.certificate, &key, listen_addresses).map_err(
                |error| {
                    format!("could not make a certificate \"{certificate_file}\" for \"{key_file}\": {error}")
                },
            )?;
        }
        let chain = read_chain(&settings.certificate).map_err(bad_certificate)?;

        let identity = Self { chain, key, allows_tls12: settings.allows_tls12 };
        let certified = identity.certified_key().map_err(|_| {
            bad_key("the key must be RSA of 2048 to 4096 bits, ECDSA on P-256 or P-384, or Ed25519".into())
        })?;
        // The check that rustls has would refuse a certificate of X.509 version 1, which clients accept.
        let is_certified = |public: &[u8]| identity.chain[0].windows(public.len()).any(|part| part == public);
        if !certified.key.public_key().is_none_or(|public| is_certified(&public)) {
            return Err(bad_key(format!(
                "it is not the key of the first certificate in \"{certificate_file}\""
            )));
        }
        Ok(identity)
    }

    pub(super) fn certified_key(&self) -> Result<CertifiedKey, rustls::Error> {
        let key = PrivateKeyDer::try_from(&self.key[..])
            .map_err(|problem| rustls::Error::General(problem.into()))?;
        Ok(CertifiedKey::new(self.chain.iter().cloned().map(Into::into).collect(), any_supported_type(&key)?))
    }
}

fn read_pem(path: &Path) -> Result<Vec<Pem>, String> {
    pem::parse_many(fs::read(path).map_err(|error| error.to_string())?).map_err(|error| error.to_string())
}

/// Gives at least one certificate.
pub(super) fn read_chain(path: &Path) -> Result<Vec<Vec<u8>>, String> {
    let certificates = read_pem(path)?.into_iter().filter(|block| block.tag() == "CERTIFICATE");
    let chain: Vec<_> = certificates.map(Pem::into_contents).collect();
    if chain.is_empty() { Err("it holds no certificate in PEM format".into()) } else { Ok(chain) }
}

fn check_access(path: &Path) -> Result<(), &'static str> {
    // Reading the file says why it has no metadata.
    let Ok(file) = fs::metadata(path) else { return Ok(()) };
    let forbidden = match file.uid() {
        _ if !file.is_file() => return Err("it is not a regular file"),
        owner if owner == nix::unistd::geteuid().as_raw() => 0o077,
        0 => 0o037,
        _ => return Err("it must be owned by the database user or root"),
    };
    if file.mode() & forbidden == 0 {
        return Ok(());
    }
    Err("it has group or world access; its permissions must be 0600 or less if the database user owns it, \
         or 0640 or less if root does")
}

fn read_key(settings: &TlsSettings, occasion: Occasion) -> Result<Vec<u8>, String> {
    const CONVERT: &str = "convert it with: openssl pkcs8 -topk8 -v2 aes-256-cbc -in OLD -out NEW";
    check_access(&settings.key)?;
    let block = read_pem(&settings.key)?.into_iter().find(|block| block.tag().ends_with("PRIVATE KEY"));
    let block = block.ok_or("it holds no private key in PEM format")?;
    if block.headers().get("DEK-Info").is_some() {
        return Err(format!("it is encrypted in OpenSSL's traditional format, not as PKCS#8; {CONVERT}"));
    }
    if block.tag() != "ENCRYPTED PRIVATE KEY" {
        return Ok(block.into_contents());
    }
    let other_scheme = || format!("it is not encrypted with AES and SHA-2 under PBES2; {CONVERT}");
    let encrypted = EncryptedPrivateKeyInfoRef::try_from(block.contents()).map_err(|_| other_scheme())?;
    if settings.passphrase_command.is_empty() {
        return Err("it is encrypted, and ssl_passphrase_command is not set".into());
    }
    if occasion == Occasion::Reload && !settings.command_supports_reload {
        return Err("it needs a passphrase, and ssl_passphrase_command_supports_reload is off".into());
    }
    let parts: Vec<_> = settings
        .passphrase_command
        .split("%%")
        .map(|part| part.replace("%p", "Enter PEM pass phrase:"))
        .collect();
    let passphrase = secret_command::run("ssl_passphrase_command", &parts.join("%"), &[])?;
    let key = encrypted.decrypt(passphrase).map_err(|error| match error {
        pkcs8::Error::EncryptedPrivateKey(
            pkcs8::pkcs5::Error::NoPbes1CryptSupport | pkcs8::pkcs5::Error::UnsupportedAlgorithm { .. },
        ) => other_scheme(),
        _ => "the passphrase from ssl_passphrase_command is wrong".into(),
    })?;
    Ok(key.as_bytes().to_vec())
}
