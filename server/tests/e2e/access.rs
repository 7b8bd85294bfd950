//! Who may connect, and who may read the data folder.

use std::fs;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::os::unix::fs::PermissionsExt;

use crate::harness::{Failure, PASSWORD, Server, Session};

fn refusal(server: &Server, user: &str, database: &str, password: &str) -> (String, String) {
    match Session::open(&server.tcp(), user, database, Some(password)).map(drop) {
        Err(Failure::Error(report)) => (report.code().to_owned(), report.message().to_owned()),
        other => panic!("connecting as {user} to {database} gave {other:?}"),
    }
}

#[test]
fn tcp_needs_the_right_password() {
    let mut server = Server::new();
    server.allow_in_log("password authentication failed");
    // An unknown role gets the same answer, so that nobody can probe for names.
    for (user, password) in [("postgres", "wrong"), ("postgres", ""), ("stranger", PASSWORD)] {
        let expected = ("28P01".to_owned(), format!("password authentication failed for user \"{user}\""));
        assert_eq!(refusal(&server, user, "postgres", password), expected);
    }
    server.restart();
    let mut session = Session::open(&server.tcp(), "postgres", "postgres", Some(PASSWORD)).unwrap();
    assert_eq!(session.value("SELECT current_user"), "postgres");
}

#[test]
fn an_unknown_database_is_refused() {
    assert_eq!(refusal(&Server::new(), "postgres", "elsewhere", PASSWORD).0, "3D000");
}

#[test]
fn the_unix_socket_admits_the_folders_owner_without_a_password() {
    let server = Server::new();
    let mut session = Session::open(&server.unix(), "postgres", "postgres", None).unwrap();
    assert_eq!(session.value("SELECT current_user"), "postgres");
}

#[test]
fn the_folder_is_private() {
    let server = Server::new();
    assert_eq!(fs::metadata(server.data()).unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn only_loopback_is_listened_on() {
    const LISTENING: &str = "0A";
    // The kernel prints an address as 32-bit words in the machine's byte order.
    let spelled = |octets: &[u8]| {
        let word = |bytes: &[u8]| format!("{:08X}", u32::from_ne_bytes(bytes.try_into().unwrap()));
        octets.chunks(4).map(word).collect::<String>()
    };
    let loopback = [spelled(&Ipv4Addr::LOCALHOST.octets()), spelled(&Ipv6Addr::LOCALHOST.octets())];

    let server = Server::new();
    let port = format!(":{:04X}", server.port());
    let sockets =
        ["/proc/net/tcp", "/proc/net/tcp6"].map(|path| fs::read_to_string(path).unwrap_or_default()).concat();
    let addresses: Vec<_> = sockets
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>())
        .filter(|fields| fields[3] == LISTENING)
        .filter_map(|fields| fields[1].strip_suffix(&port).map(str::to_owned))
        .collect();
    assert!(addresses.contains(&loopback[0]), "{addresses:?}");
    assert!(addresses.iter().all(|address| loopback.contains(address)), "{addresses:?}");
}
