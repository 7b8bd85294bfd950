//! TLS: the two ways to start it, channel binding, the certificate and key files, and traffic through it.

use std::fs::{self, Permissions};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use bytes::BytesMut;
use postgres_protocol::message::frontend;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::version::{TLS12, TLS13};
use rustls::{ClientConfig, ClientConnection, RootCertStore, SupportedProtocolVersion};

use crate::harness::{Event, Failure, PASSWORD, PATIENCE, Server, Session, wait_until};

const SSL_REQUEST: [u8; 8] = [0, 0, 0, 8, 4, 210, 22, 47];

/// A client that trusts the certificate that is now in the data folder, and checks the host's name.
fn client(server: &Server, version: &'static SupportedProtocolVersion, alpn: &[&str]) -> ClientConnection {
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_file(server.data().join("server.crt")).unwrap()).unwrap();
    #[expect(deprecated, reason = "it is the server's provider")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = ClientConfig::builder_with_provider(provider).with_protocol_versions(&[version]).unwrap();
    let mut config = builder.with_root_certificates(roots).with_no_client_auth();
    config.alpn_protocols = alpn.iter().map(|name| name.as_bytes().into()).collect();
    ClientConnection::new(Arc::new(config), "localhost".try_into().unwrap()).unwrap()
}

fn dial(server: &Server) -> TcpStream {
    let stream = TcpStream::connect(("127.0.0.1", server.port())).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream
}

/// Sends an SSLRequest, and gives the answer too.
fn request(server: &Server) -> (TcpStream, u8) {
    let (mut stream, mut answer) = (dial(server), [0]);
    stream.write_all(&SSL_REQUEST).unwrap();
    stream.read_exact(&mut answer).unwrap();
    (stream, answer[0])
}

fn try_connect(server: &Server, version: &'static SupportedProtocolVersion) -> Result<Session, Failure> {
    let (stream, answer) = request(server);
    assert_eq!(answer, b'S');
    Session::open_tls(stream, client(server, version, &[]), PASSWORD)
}

fn connect(server: &Server) -> Session {
    try_connect(server, &TLS13).unwrap()
}

fn code<T>(outcome: Result<T, Failure>) -> String {
    match outcome {
        Ok(_) => "ok".into(),
        Err(Failure::Lost) => "lost".into(),
        Err(Failure::Error(report)) => report.code().into(),
    }
}

#[test]
fn the_self_signed_certificate_is_verified_and_kept() {
    let mut server = Server::new();
    let earlier = client(&server, &TLS12, &[]);
    assert_eq!(fs::metadata(server.data().join("server.key")).unwrap().permissions().mode() & 0o777, 0o600);
    server.restart();
    assert_eq!(Session::open_tls(request(&server).0, earlier, PASSWORD).unwrap().number("SELECT 1"), 1);
    assert_eq!(code(Session::open_tls(request(&server).0, client(&server, &TLS13, &[]), "wrong")), "28P01");
}

#[test]
fn a_direct_handshake_needs_alpn() {
    let server = Server::new();
    let direct = |alpn| code(Session::open_tls(dial(&server), client(&server, &TLS13, alpn), PASSWORD));
    assert_eq!([direct(&["postgresql"]), direct(&[]), direct(&["h2"])], ["ok", "08P01", "lost"]);
}

#[test]
fn plaintext_behind_the_request_is_refused() {
    let server = Server::new();
    let (mut stream, mut answer) = (dial(&server), Vec::new());
    stream.write_all(&[&SSL_REQUEST[..], b"smuggled"].concat()).unwrap();
    stream.read_to_end(&mut answer).unwrap();
    assert!(String::from_utf8_lossy(&answer).contains("received unencrypted data after SSL request"));
}

#[test]
fn a_stalled_or_garbled_handshake_is_cut_off() {
    let server = Server::with(&["authentication_timeout=1s"]);
    for start in [&b"\x16\x03\x01\x01\x00"[..], b"GET / HTTP/1.1\r\n"] {
        let (mut stream, mut answer) = (request(&server).0, Vec::new());
        stream.write_all(start).unwrap();
        stream.read_to_end(&mut answer).unwrap();
        assert!(answer.first().is_none_or(|&record| record == 0x15), "{answer:?} is no alert");
    }
}

#[test]
fn the_settings_decide_who_gets_in() {
    let mut server = Server::with(&["require_ssl=on", "ssl_min_protocol_version=TLSv1.3"]);
    let plain = |server: &Server| code(Session::open(&server.tcp(), "postgres", "postgres", Some(PASSWORD)));
    assert_eq!(plain(&server), "28000");
    assert_eq!([&TLS12, &TLS13].map(|version| code(try_connect(&server, version))), ["lost", "ok"]);
    server.set("ssl=off");
    server.set("require_ssl=remote");
    server.restart();
    assert_eq!((request(&server).1, plain(&server).as_str()), (b'N', "ok"));
}

#[test]
fn copies_large_results_and_notifications_pass() {
    let server = Server::new();
    let (mut session, mut other) = (connect(&server), server.connect());
    let line = "x".repeat(999) + "\n";
    session.supply_copy_data(Some(line.repeat(3000)));
    session.run("CREATE TABLE t (v text); COPY t FROM STDIN; LISTEN news");

    // This is more than the socket holds, and is not read until the server has had to wait.
    session.send("SELECT v FROM t, generate_series(1, 8)");
    other.run("SELECT pg_sleep(0.5)");
    let rows = session.finish().unwrap();
    assert!(rows.len() == 24_000 && rows.iter().all(|row| row[0] == line.trim_end()));

    other.run("NOTIFY news, 'extra'");
    wait_until("the notification", || session.has_heard(|event| matches!(event, Event::Notification { .. })));
}

#[test]
fn a_cancel_and_a_hang_up_end_a_wait() {
    let server = Server::new();
    let (mut holder, mut waiter) = (server.connect(), connect(&server));
    holder.run("SELECT pg_advisory_lock(1)");
    waiter.send("SELECT pg_advisory_lock(1)");
    holder.wait_until_blocking(&waiter);
    let (mut stream, mut tls, mut packet) =
        (request(&server).0, client(&server, &TLS13, &[]), BytesMut::new());
    frontend::cancel_request(waiter.pid(), waiter.secret(), &mut packet);
    let mut canceller = rustls::Stream::new(&mut tls, &mut stream);
    canceller.write_all(&packet).unwrap();
    assert_eq!(canceller.read(&mut [0]).unwrap(), 0, "the server ends TLS in good order");
    assert_eq!(code(waiter.finish()), "57014");

    waiter.send("SELECT pg_advisory_lock(1)");
    holder.wait_until_blocking(&waiter);
    let pid = waiter.pid();
    drop(waiter);
    wait_until("the session to end", || holder.blockers_of(pid).is_empty());
}

#[test]
fn a_reload_takes_a_new_certificate_unless_it_is_bad() {
    let mut server = Server::new();
    server.allow_in_log("SSL configuration was not reloaded");
    let (mut earlier, trusting_the_first) = (connect(&server), client(&server, &TLS13, &[]));
    let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
    let certificate = rcgen::CertificateParams::new(["localhost".into()]).unwrap().self_signed(&key).unwrap();
    fs::write(server.data().join("server.crt"), certificate.pem()).unwrap();
    server.reload("it is not the key of the first certificate");
    assert_eq!(code(Session::open_tls(request(&server).0, trusting_the_first, PASSWORD)), "ok");

    fs::write(server.data().join("server.key"), key.serialize_pem()).unwrap();
    earlier.run("SELECT pg_reload_conf()");
    wait_until("the new certificate", || try_connect(&server, &TLS13).is_ok());
    assert_eq!(earlier.number("SELECT 1"), 1);
}

#[test]
fn a_key_must_be_private_and_may_have_a_passphrase() {
    let mut server = Server::new();
    server.crash();
    let path = server.data().join("server.key");
    fs::set_permissions(&path, Permissions::from_mode(0o644)).unwrap();
    assert!(server.refused_start().contains("group or world access"));
    fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();

    let plain = pem::parse(fs::read(&path).unwrap()).unwrap();
    let scheme = pkcs8::pkcs5::pbes2::Parameters::generate_pbkdf2_sha256_aes256cbc(100, b"saltsalt", [7; 16]);
    let key = pkcs8::PrivateKeyInfoRef::try_from(plain.contents()).unwrap();
    let encrypted = key.encrypt_with_params(scheme.unwrap(), "100% sure").unwrap();
    fs::write(&path, pem::encode(&pem::Pem::new("ENCRYPTED PRIVATE KEY", encrypted.as_bytes()))).unwrap();
    assert!(server.refused_start().contains("ssl_passphrase_command is not set"));
    server.set("ssl_passphrase_command=echo guess");
    assert!(server.refused_start().contains("is wrong"));
    server.set("ssl_passphrase_command=echo 100%% sure");
    server.start();
    server.allow_in_log("SSL configuration was not reloaded");
    server.reload("ssl_passphrase_command_supports_reload is off");
    server.crash_child("cohort-backend");
    assert_eq!(connect(&server).number("SELECT 1"), 1);
}
