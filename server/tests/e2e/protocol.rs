//! The protocol, byte by byte: negotiation, pipelines, portals, cancels and malformed messages.

use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;

use crate::harness::{Address, PATIENCE, Server, wait_until};

/// A connection over the Unix socket, which needs no password.
struct Raw {
    stream: UnixStream,
    /// The body of BackendKeyData: the PID, then the secret.
    key: Vec<u8>,
}

fn packet(major: u16, minor: u16, body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32 + 8).to_be_bytes()[..], &major.to_be_bytes(), &minor.to_be_bytes(), body].concat()
}

fn message(tag: u8, body: impl AsRef<[u8]>) -> Vec<u8> {
    let body = body.as_ref();
    [&[tag][..], &(body.len() as u32 + 4).to_be_bytes(), body].concat()
}

fn query(sql: &str) -> Vec<u8> {
    message(b'Q', format!("{sql}\0"))
}

fn parse(name: &str, sql: &str) -> Vec<u8> {
    message(b'P', format!("{name}\0{sql}\0\0\0"))
}

fn bind(portal: &str, statement: &str) -> Vec<u8> {
    message(b'B', format!("{portal}\0{statement}\0\0\0\0\0\0\0"))
}

fn execute(portal: &str, limit: u32) -> Vec<u8> {
    message(b'E', [portal.as_bytes(), b"\0", &limit.to_be_bytes()].concat())
}

fn sync() -> Vec<u8> {
    message(b'S', "")
}

/// Parse, Bind and Execute.
fn step(sql: &str) -> Vec<u8> {
    [parse("", sql), bind("", ""), execute("", 0)].concat()
}

impl Raw {
    fn open(server: &Server) -> Self {
        let Address::Unix(path) = server.unix() else { unreachable!() };
        let stream = UnixStream::connect(path).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Self { stream, key: Vec::new() }
    }

    fn log_in(server: &Server) -> Self {
        let mut raw = Self::open(server);
        assert!(raw.ask(&[packet(3, 2, b"user\0postgres\0\0")]).ends_with("K Z:I"));
        raw
    }

    fn send(&mut self, messages: &[Vec<u8>]) {
        self.stream.write_all(&messages.concat()).unwrap();
    }

    /// A message's type and the gist of its body, or `closed`.
    fn next(&mut self) -> String {
        let mut header = [0; 5];
        match self.stream.read_exact(&mut header).map_err(|error| error.kind()) {
            Err(std::io::ErrorKind::WouldBlock) => panic!("the server fell silent"),
            Err(_) => return "closed".into(),
            Ok(()) => {}
        }
        let mut body = vec![0; u32::from_be_bytes(header[1..].try_into().unwrap()) as usize - 4];
        self.stream.read_exact(&mut body).unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end_matches('\0').replace('\0', "=");
        let tag = char::from(header[0]);
        match tag {
            'C' | 'S' | 'Z' => format!("{tag}:{}", text(&body)),
            'D' => format!("D:{}", text(&body[6..])),
            'E' | 'N' => {
                let code = body.split(|byte| *byte == 0).find_map(|field| field.strip_prefix(b"C"));
                format!("{tag}:{}", text(code.unwrap()))
            }
            'v' => format!("v:{}.{}:{}", body[1], body[3], text(&body[8..])),
            'K' => {
                self.key = body;
                "K".into()
            }
            _ => tag.into(),
        }
    }

    /// All messages up to ReadyForQuery.
    fn answer(&mut self) -> String {
        let mut messages = vec![self.next()];
        while !messages.last().is_some_and(|last| last.starts_with('Z') || last == "closed") {
            messages.push(self.next());
        }
        messages.join(" ")
    }

    fn ask(&mut self, messages: &[Vec<u8>]) -> String {
        self.send(messages);
        self.answer()
    }

    fn pid(&self) -> i32 {
        i32::from_be_bytes(self.key[..4].try_into().unwrap())
    }
}

fn server_with_table() -> Server {
    let server = Server::new();
    server.connect().run("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3)");
    server
}

#[test]
fn versions_and_extensions_are_negotiated() {
    let server = Server::new();
    for (minor, extension, first, secret_bytes) in
        [(0, "", "R", 4), (2, "", "R", 32), (9, "", "v:3.2:", 32), (0, "_pq_.zip\0on\0", "v:3.0:_pq_.zip", 4)]
    {
        let mut raw = Raw::open(&server);
        let answer = raw.ask(&[packet(3, minor, format!("user\0postgres\0{extension}\0").as_bytes())]);
        assert_eq!(answer.split(' ').next(), Some(first));
        assert!(answer.contains("S:server_version=18.0") && answer.ends_with("Z:I"), "{answer}");
        assert_eq!(raw.key.len(), 4 + secret_bytes);
    }
    assert_eq!(Raw::open(&server).ask(&[packet(4, 0, b"\0")]), "E:0A000 closed");
}

#[test]
fn encryption_is_declined_on_the_unix_socket() {
    let server = Server::new();
    let mut raw = Raw::open(&server);
    for request in [5680, 5679] {
        raw.send(&[packet(1234, request, b"")]);
        let mut answer = [0];
        raw.stream.read_exact(&mut answer).unwrap();
        assert_eq!(&answer, b"N");
    }
    assert!(raw.ask(&[packet(3, 0, b"user\0postgres\0\0")]).ends_with("Z:I"));
}

#[test]
fn a_silent_or_oversized_login_is_cut_off() {
    let server = Server::with(&["authentication_timeout=1s"]);
    assert_eq!(Raw::open(&server).ask(&[vec![0, 1, 0, 0]]), "E:08P01 closed");
    assert_eq!(Raw::open(&server).answer(), "E:57014 closed");
}

#[test]
fn settings_come_from_the_start_up_packet_and_are_reported() {
    let server = Server::new();
    let mut raw = Raw::open(&server);
    let parameters = b"user\0postgres\0application_name\0first\0options\0-c lock_timeout=2s\0\0";
    assert!(raw.ask(&[packet(3, 0, parameters)]).contains("S:application_name=first"));
    assert_eq!(raw.ask(&[query("RESET ALL; SHOW lock_timeout")]), "C:RESET T D:2s C:SHOW Z:I");
    assert_eq!(
        raw.ask(&[query("BEGIN; SET application_name = second")]),
        "C:BEGIN C:SET S:application_name=second Z:T"
    );
    assert_eq!(raw.ask(&[query("ROLLBACK")]), "C:ROLLBACK S:application_name=first Z:I");
    assert_eq!(
        Raw::open(&server).ask(&[packet(3, 0, b"user\0postgres\0nonsense\0on\0\0")]),
        "R E:42704 closed"
    );
}

#[test]
fn an_error_voids_a_pipeline_up_to_its_sync() {
    let server = server_with_table();
    let mut raw = Raw::log_in(&server);
    let insert = |id| step(&format!("INSERT INTO t VALUES ({id})"));
    raw.send(&[insert(4), insert(1), insert(5), sync(), insert(6), sync(), step(""), sync()]);
    assert_eq!(raw.answer(), "1 2 C:INSERT 0 1 1 2 E:23505 Z:I");
    assert_eq!(raw.answer(), "1 2 C:INSERT 0 1 Z:I");
    assert_eq!(raw.answer(), "1 2 I Z:I");
    assert_eq!(raw.ask(&[insert(7), step("VACUUM t"), sync()]), "1 2 C:INSERT 0 1 1 2 E:25001 Z:I");
    assert_eq!(server.connect().numbers("SELECT id FROM t ORDER BY id"), [1, 2, 3, 6]);
}

#[test]
fn a_failed_block_admits_only_its_end() {
    let server = Server::new();
    let mut raw = Raw::log_in(&server);
    assert_eq!(
        raw.ask(&[parse("s", "SELECT 1"), step("BEGIN"), step("nonsense"), sync()]),
        "1 1 2 C:BEGIN E:42601 Z:E"
    );
    assert_eq!(raw.ask(&[bind("", "s"), sync()]), "E:25P02 Z:E");
    assert_eq!(
        raw.ask(&[step("COMMIT"), bind("", "s"), execute("", 0), sync()]),
        "1 2 C:ROLLBACK 2 D:1 C:SELECT 1 Z:I"
    );
}

#[test]
fn the_start_of_a_pipeline_is_answered_while_the_rest_waits() {
    let server = server_with_table();
    let (mut holder, mut raw) = (server.connect(), Raw::log_in(&server));
    holder.run("BEGIN; DELETE FROM t");
    assert_eq!(raw.ask(&[step("SELECT 1"), sync(), query("DELETE FROM t")]), "1 2 D:1 C:SELECT 1 Z:I");
    holder.run("ROLLBACK");
    assert_eq!(raw.answer(), "C:DELETE 3 Z:I");
}

#[test]
fn a_portal_is_read_in_parts_from_one_snapshot() {
    let server = server_with_table();
    let mut raw = Raw::log_in(&server);
    raw.ask(&[step("BEGIN"), parse("s", "SELECT id FROM t"), bind("a", "s"), bind("b", "s"), sync()]);
    assert_eq!(raw.ask(&[execute("a", 2), step("DELETE FROM t"), sync()]), "D:1 D:2 s 1 2 C:DELETE 3 Z:T");
    assert_eq!(raw.ask(&[execute("a", 2), execute("a", 0), sync()]), "D:3 C:SELECT 1 C:SELECT 0 Z:T");
    assert_eq!(raw.ask(&[execute("b", 3), sync()]), "D:1 D:2 D:3 s Z:T");
    assert_eq!(raw.ask(&[step("COMMIT"), execute("b", 0), sync()]), "1 2 C:COMMIT E:34000 Z:I");
}

#[test]
fn a_portal_does_not_outlive_its_savepoint() {
    let server = server_with_table();
    let mut raw = Raw::log_in(&server);
    raw.ask(&[step("BEGIN"), parse("s", "SELECT id FROM t"), bind("old", "s"), step("SAVEPOINT p"), sync()]);
    assert_eq!(
        raw.ask(&[bind("new", "s"), execute("new", 1), execute("old", 1), sync()]),
        "2 D:1 s D:1 s Z:T"
    );
    raw.ask(&[query("ROLLBACK TO p")]);
    assert_eq!(raw.ask(&[execute("old", 1), execute("new", 1), sync()]), "D:2 s E:34000 Z:E");
}

#[test]
fn a_stale_statement_is_replanned_unless_its_result_changes() {
    let server = server_with_table();
    let (mut other, mut raw) = (server.connect(), Raw::log_in(&server));
    let run = [bind("", "s"), execute("", 0), sync()];
    assert_eq!(raw.ask(&[parse("s", "SELECT * FROM t"), sync()]), "1 Z:I");
    other.run("DROP TABLE t; CREATE TABLE t (id int); INSERT INTO t VALUES (9)");
    assert_eq!(raw.ask(&run), "2 D:9 C:SELECT 1 Z:I");
    other.run("DROP TABLE t; CREATE TABLE t (id text)");
    assert_eq!(raw.ask(&run), "E:0A000 Z:I");
}

#[test]
fn plans_for_uncommitted_tables_stay_private() {
    let server = Server::with(&["backends=1"]);
    let (mut creator, mut other) = (server.connect(), server.connect());
    creator.run("BEGIN; CREATE TABLE private (id int)");
    creator.run("SELECT id FROM private");
    assert_eq!(other.error("SELECT id FROM private").code(), "42P01");
}

#[test]
fn only_the_right_key_cancels() {
    let server = server_with_table();
    let (mut holder, mut raw) = (server.connect(), Raw::log_in(&server));
    let cancel = |key: &[u8]| assert_eq!(Raw::open(&server).ask(&[packet(1234, 5678, key)]), "closed");
    let key = raw.key.clone();
    for (presented, expected) in
        [(&key[..], "E:57014 Z:I"), (&key[..8], "C:UPDATE 3 Z:I"), (&key[..4], "C:UPDATE 3 Z:I")]
    {
        holder.run("BEGIN; DELETE FROM t");
        raw.send(&[query("UPDATE t SET id = id")]);
        wait_until("the update to block", || !holder.blockers_of(raw.pid()).is_empty());
        cancel(presented);
        if presented != key {
            holder.run("ROLLBACK");
        }
        assert_eq!(raw.answer(), expected);
        holder.run("ROLLBACK");
    }
    cancel(&key);
    assert_eq!(raw.ask(&[query("SELECT count(*) FROM generate_series(1, 9999)")]), "T D:9999 C:SELECT 1 Z:I");
}

#[test]
fn a_bad_body_is_an_error_and_a_bad_header_is_fatal() {
    let server = Server::new();
    let mut raw = Raw::log_in(&server);
    for (tag, body) in [(b'P', "no end"), (b'B', "\0\0\0\0\0\x05"), (b'D', "X\0"), (b'E', "\0\0"), (b'C', "")]
    {
        assert_eq!(raw.ask(&[message(tag, body), step("SELECT 1"), sync()]), "E:08P01 Z:I");
    }
    assert_eq!(raw.ask(&[parse("", "SELECT $1::int"), bind("", ""), sync()]), "1 E:08P01 Z:I");
    assert_eq!(raw.ask(&[message(b'd', "stray"), query("SELECT 1")]), "T D:1 C:SELECT 1 Z:I");
    for header in [b"?\0\0\0\x04", b"Q\0\0\0\x01", b"Q\xff\xff\xff\xff", b"S\0\x10\0\0"] {
        assert_eq!(Raw::log_in(&server).ask(&[header.to_vec()]), "E:08P01 closed");
    }
}

#[test]
fn a_client_that_vanishes_while_waiting_gives_up_its_locks() {
    let server = server_with_table();
    let (mut holder, mut raw) = (server.connect(), Raw::log_in(&server));
    holder.run("BEGIN; DELETE FROM t WHERE id = 1");
    raw.send(&[query("BEGIN; DELETE FROM t WHERE id = 2; DELETE FROM t WHERE id = 1")]);
    wait_until("the delete to block", || !holder.blockers_of(raw.pid()).is_empty());
    drop(raw);
    assert_eq!(server.connect().numbers("SELECT id FROM t WHERE id = 2 FOR UPDATE"), [2]);
}

#[test]
fn messages_sent_before_a_hang_up_still_run() {
    let server = server_with_table();
    let mut raw = Raw::log_in(&server);
    raw.send(&[query("BEGIN"), query("DELETE FROM t"), query("COMMIT")]);
    raw.stream.shutdown(Shutdown::Both).unwrap();
    let mut observer = server.connect();
    wait_until("the commit", || observer.number("SELECT count(*) FROM t") == 0);
}

#[test]
fn timeouts_end_a_statement_or_an_idle_session() {
    let server = server_with_table();
    let (mut holder, mut raw) = (server.connect(), Raw::log_in(&server));
    holder.run("BEGIN; DELETE FROM t");
    assert_eq!(raw.ask(&[query("SET LOCAL lock_timeout = 10; DELETE FROM t")]), "C:SET E:55P03 Z:I");
    assert_eq!(raw.ask(&[query("SET LOCAL statement_timeout = 10; DELETE FROM t")]), "C:SET E:57014 Z:I");
    for (setting, code) in
        [("idle_in_transaction_session_timeout", "25P03"), ("transaction_timeout", "25P04")]
    {
        let mut raw = Raw::log_in(&server);
        raw.ask(&[query(&format!("BEGIN; SET {setting} = 10"))]);
        assert_eq!(raw.answer(), format!("E:{code} closed"));
    }
}

#[test]
fn an_idle_listener_is_told_at_once() {
    let server = Server::with(&["backends=2"]);
    let mut listeners = [Raw::log_in(&server), Raw::log_in(&server)];
    for listener in &mut listeners {
        assert_eq!(listener.ask(&[query("LISTEN c")]), "C:LISTEN Z:I");
    }
    assert_eq!(listeners[0].ask(&[step("NOTIFY c"), sync()]), "1 2 C:NOTIFY A Z:I");
    assert_eq!(listeners[1].next(), "A");
    server.connect().run("NOTIFY c");
    assert_eq!(listeners.each_mut().map(Raw::next), ["A", "A"]);
}

#[test]
fn cursors_and_portals_are_one_thing() {
    let server = Server::new();
    let mut raw = Raw::log_in(&server);
    let declare = parse("", "DECLARE c CURSOR FOR SELECT * FROM generate_series($1 + 0, 9)");
    let with_seven = message(b'B', b"\0\0\0\0\0\x01\0\0\0\x017\0\0");
    assert_eq!(
        raw.ask(&[
            step("BEGIN"),
            declare,
            with_seven,
            execute("", 0),
            execute("c", 1),
            step("FETCH c"),
            sync()
        ]),
        "1 2 C:BEGIN 1 2 C:DECLARE CURSOR D:7 s 1 2 D:8 C:FETCH 1 Z:T"
    );
    assert_eq!(
        raw.ask(&[parse("", "VALUES (1), (2)"), bind("p", ""), step("MOVE p"), execute("p", 0), sync()]),
        "1 2 1 2 C:MOVE 1 D:2 C:SELECT 1 Z:T"
    );
}
