//! The certificate that a server makes for itself when it is given none.
//!
//! Clients trust it by holding a copy, which a new one makes useless. So it lasts long, and is replaced
//! only when it has expired, or lacks an address that the server is now told to listen on. A key, and a
//! certificate that came from elsewhere, are never replaced.

use std::collections::BTreeSet;
use std::error::Error;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use rcgen::{CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair};
use rustls::RootCertStore;
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;

use super::identity::read_chain;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// The subject, by which the server knows its own certificate.
const SUBJECT: &str = "Cohort self-signed certificate";
const LIFETIME: Duration = Duration::from_hours(10 * 365 * 24);
/// Allows for clients whose clocks are behind.
const BACKDATING: Duration = Duration::from_hours(24);

/// The entries of `listen_addresses` that a certificate can name. `0.0.0.0` records that it was made for all.
fn listed(listen_addresses: &[String]) -> impl Iterator<Item = &str> {
    let names = listen_addresses.iter().map(|name| if name == "*" { "0.0.0.0" } else { name });
    names.filter(|&name| ServerName::try_from(name).is_ok())
}

/// Whether the server has to make the certificate at `path`.
pub fn is_due(path: &Path, listen_addresses: &[String]) -> bool {
    let Ok(chain) = read_chain(path) else { return path.symlink_metadata().is_err() };
    let is_ours = chain[0].windows(SUBJECT.len()).any(|part| part == SUBJECT.as_bytes());
    is_ours && check(&chain[0][..].into(), listen_addresses).is_err()
}

/// Verifies the certificate as a client that trusts it would.
fn check(certificate: &CertificateDer<'_>, listen_addresses: &[String]) -> Outcome {
    let (parsed, mut roots) = (ParsedCertificate::try_from(certificate)?, RootCertStore::empty());
    roots.add(certificate.clone())?;
    let algorithms = super::provider().signature_verification_algorithms.all;
    verify_server_cert_signed_by_trust_anchor(&parsed, &roots, &[], UnixTime::now(), algorithms)?;
    listed(listen_addresses).try_for_each(|name| Ok(verify_server_name(&parsed, &name.try_into()?)?))
}

pub fn make_key(path: &Path) -> Outcome {
    write(path, &KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?.serialize_pem(), 0o600)
}

pub fn make_certificate(path: &Path, key: &[u8], listen_addresses: &[String]) -> Outcome {
    let mut names = BTreeSet::from(["localhost", "127.0.0.1", "::1"].map(String::from));
    let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
    names.extend(listed(&[host.trim().into()]).chain(listed(listen_addresses)).map(String::from));
    if names.contains("0.0.0.0") || names.contains("::") {
        names.extend(
            if_addrs::get_if_addrs().into_iter().flatten().map(|interface| interface.ip().to_string()),
        );
    }
    let names = Vec::from_iter(names);
    write(path, &issue(names.clone(), key, SystemTime::now())?, 0o644)?;
    tracing::info!("made a self-signed certificate \"{}\" for {}", path.display(), names.join(", "));
    Ok(())
}

fn issue(names: Vec<String>, key: &[u8], now: SystemTime) -> Outcome<String> {
    let mut certificate = CertificateParams::new(names)?;
    certificate.distinguished_name = DistinguishedName::new();
    certificate.distinguished_name.push(DnType::CommonName, SUBJECT);
    (certificate.not_before, certificate.not_after) = ((now - BACKDATING).into(), (now + LIFETIME).into());
    certificate.serial_number = Some(getrandom::u64().map_err(|error| error.to_string())?.into());
    certificate.is_ca = IsCa::ExplicitNoCa;
    certificate.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    Ok(certificate.self_signed(&KeyPair::try_from(key)?)?.pem())
}

/// A crash leaves the old file or the new one.
fn write(path: &Path, text: &str, mode: u32) -> Outcome {
    let draft = path.with_added_extension("draft");
    let mut file = File::options().write(true).create(true).truncate(true).mode(mode).open(&draft)?;
    file.write_all(text.as_bytes())?;
    file.sync_all()?;
    fs::rename(draft, path)?;
    Ok(File::open(path.with_file_name("."))?.sync_all()?)
}

#[test]
fn only_the_servers_own_certificate_is_renewed() {
    let (folder, key) = (tempfile::tempdir().unwrap(), KeyPair::generate().unwrap());
    let path = folder.path().join("server.crt");
    let is_due_for = |address: &str| is_due(&path, &[address.into()]);
    assert!(is_due_for("localhost"));

    make_certificate(&path, key.serialized_der(), &["db.example".into()]).unwrap();
    assert_eq!(
        ["localhost", "::1", "db.example", "192.0.2.1", "*"].map(is_due_for),
        [false, false, false, true, true]
    );
    make_certificate(&path, key.serialized_der(), &["*".into()]).unwrap();
    assert!(!is_due_for("*"));

    let expired = issue(vec!["localhost".into()], key.serialized_der(), SystemTime::now() - 2 * LIFETIME);
    fs::write(&path, expired.unwrap()).unwrap();
    assert!(is_due_for("localhost"));

    for foreign in [CertificateParams::default().self_signed(&key).unwrap().pem(), "junk".into()] {
        fs::write(&path, foreign).unwrap();
        assert!(!is_due_for("localhost"));
    }
}
