//! The channel binding `tls-server-end-point` (RFC 5929): a hash of the server's certificate.
//!
//! The hash is the one that the certificate's signature uses, with SHA-256 in place of MD5 and SHA-1.

use pkcs8::der::asn1::AnyRef;
use pkcs8::der::{Decode, Tagged};
use pkcs8::spki::AlgorithmIdentifierRef;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

const RSA_PSS: &str = "1.2.840.113549.1.1.10";
const SHA1: &str = "1.3.14.3.2.26";
const SHA1_WITH_RSA: &str = "1.2.840.113549.1.1.5";
const SHA1_WITH_ECDSA: &str = "1.2.840.10045.4.1";
const MD5_WITH_RSA: &str = "1.2.840.113549.1.1.4";

/// The identifier of the signature's algorithm, or of its hash where that is a parameter.
fn algorithm(certificate: &[u8]) -> Option<String> {
    let parts = Vec::<AnyRef<'_>>::from_der(certificate).ok()?;
    let signature: AlgorithmIdentifierRef<'_> = parts.get(1)?.decode_as().ok()?;
    if signature.oid.to_string() != RSA_PSS {
        return Some(signature.oid.to_string());
    }
    let parameters: Vec<AnyRef<'_>> = signature.parameters?.decode_as().ok()?;
    match parameters.iter().find(|field| field.tag().number().value() == 0) {
        Some(hash) => Some(AlgorithmIdentifierRef::from_der(hash.value()).ok()?.oid.to_string()),
        None => Some(SHA1.into()),
    }
}

/// `None` for a signature without a hash of its own, such as Ed25519.
pub fn end_point(certificate: &[u8]) -> Option<Vec<u8>> {
    // Each hash has an identifier with RSA, one with ECDSA, and one alone.
    Some(match algorithm(certificate)?.as_str() {
        "1.2.840.113549.1.1.14" | "1.2.840.10045.4.3.1" | "2.16.840.1.101.3.4.2.4" => {
            Sha224::digest(certificate).to_vec()
        }
        "1.2.840.113549.1.1.11" | "1.2.840.10045.4.3.2" | "2.16.840.1.101.3.4.2.1" => {
            Sha256::digest(certificate).to_vec()
        }
        "1.2.840.113549.1.1.12" | "1.2.840.10045.4.3.3" | "2.16.840.1.101.3.4.2.2" => {
            Sha384::digest(certificate).to_vec()
        }
        "1.2.840.113549.1.1.13" | "1.2.840.10045.4.3.4" | "2.16.840.1.101.3.4.2.3" => {
            Sha512::digest(certificate).to_vec()
        }
        SHA1_WITH_RSA | SHA1_WITH_ECDSA | SHA1 | MD5_WITH_RSA => Sha256::digest(certificate).to_vec(),
        _ => return None,
    })
}

#[test]
fn the_hash_follows_the_signature() {
    let length = |algorithm| {
        let key = rcgen::KeyPair::generate_for(algorithm).unwrap();
        end_point(rcgen::CertificateParams::default().self_signed(&key).unwrap().der()).map(|hash| hash.len())
    };
    let algorithms = [&rcgen::PKCS_ECDSA_P256_SHA256, &rcgen::PKCS_ECDSA_P384_SHA384, &rcgen::PKCS_ED25519];
    assert_eq!(algorithms.map(length), [Some(32), Some(48), None]);
    assert_eq!(end_point(b"\x30\x03junk"), None);
}
