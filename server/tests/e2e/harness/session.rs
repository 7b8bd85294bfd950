//! A blocking client that hides nothing: tests see command tags and notices, and can leave a query
//! running while they do something else.

use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use bytes::BytesMut;
use postgres_protocol::authentication::sasl::{
    ChannelBinding, SCRAM_SHA_256, SCRAM_SHA_256_PLUS, ScramSha256,
};
use postgres_protocol::message::backend::Message;
use postgres_protocol::message::frontend;
use rustls::{ClientConnection, Stream};
use sha2::{Digest, Sha256};
use socket2::Socket;

use super::{Event, Failure, PATIENCE, Report, wait_until};

#[derive(Clone, Debug)]
pub enum Address {
    Tcp(String, u16),
    Unix(PathBuf),
}

/// Dropping it closes the socket without a goodbye, as a client that dies would.
pub struct Session {
    socket: Socket,
    tls: Option<Box<ClientConnection>>,
    input: BytesMut,
    /// The answer so far to the running query.
    events: Vec<Event>,
    /// What to send if the running query asks for COPY data.
    copy_data: Option<String>,
    /// Whether the running query uses the extended protocol.
    extended: bool,
    pid: i32,
    secret: i32,
}

enum Received {
    Message(Message),
    Nothing,
    Closed,
}

impl Session {
    /// Connects and authenticates. Without a password, the server must not ask for one.
    pub fn open(
        address: &Address,
        user: &str,
        database: &str,
        password: Option<&str>,
    ) -> Result<Self, Failure> {
        let socket = match address {
            Address::Tcp(host, port) => TcpStream::connect((host.as_str(), *port)).map(Socket::from),
            Address::Unix(path) => UnixStream::connect(path).map(Socket::from),
        };
        Self::start(socket.map_err(|_| Failure::Lost)?, None, user, database, password)
    }

    /// Makes a TLS handshake, and logs in as `postgres` with channel binding.
    pub fn open_tls(
        mut stream: TcpStream,
        mut tls: ClientConnection,
        password: &str,
    ) -> Result<Self, Failure> {
        tls.complete_io(&mut stream).map_err(|_| Failure::Lost)?;
        Self::start(stream.into(), Some(Box::new(tls)), "postgres", "postgres", Some(password))
    }

    fn start(
        socket: Socket,
        tls: Option<Box<ClientConnection>>,
        user: &str,
        database: &str,
        password: Option<&str>,
    ) -> Result<Self, Failure> {
        socket.set_write_timeout(Some(PATIENCE)).unwrap();
        let mut session = Self {
            socket,
            tls,
            input: BytesMut::new(),
            events: Vec::new(),
            copy_data: None,
            extended: false,
            pid: 0,
            secret: 0,
        };
        session
            .write(|out| frontend::startup_message([("user", user), ("database", database)], out).unwrap());
        session.log_in(password)?;
        Ok(session)
    }

    fn log_in(&mut self, password: Option<&str>) -> Result<(), Failure> {
        let (mechanism, binding) = match self.tls.as_ref().and_then(|tls| tls.peer_certificates()) {
            Some(chain) => {
                (SCRAM_SHA_256_PLUS, ChannelBinding::tls_server_end_point(Sha256::digest(&chain[0]).to_vec()))
            }
            None => (SCRAM_SHA_256, ChannelBinding::unsupported()),
        };
        let mut scram = ScramSha256::new(password.unwrap_or("").as_bytes(), binding);
        loop {
            let message = match self.receive(PATIENCE) {
                Received::Message(message) => message,
                Received::Nothing => panic!("the server did not answer a new connection"),
                Received::Closed => return Err(Failure::Lost),
            };
            match message {
                Message::AuthenticationSasl(_) => {
                    assert!(password.is_some(), "the server asked for a password");
                    self.write(|out| {
                        frontend::sasl_initial_response(mechanism, scram.message(), out).unwrap();
                    });
                }
                Message::AuthenticationSaslContinue(body) => {
                    scram.update(body.data()).expect("a valid SCRAM challenge");
                    self.write(|out| frontend::sasl_response(scram.message(), out).unwrap());
                }
                Message::AuthenticationSaslFinal(body) => {
                    scram.finish(body.data()).expect("a valid signature");
                }
                Message::BackendKeyData(body) => {
                    (self.pid, self.secret) = (body.process_id(), body.secret_key());
                }
                Message::ErrorResponse(body) => {
                    return Err(Failure::Error(Report::decode(body.fields()).unwrap()));
                }
                Message::ReadyForQuery(_) => return Ok(()),
                _ => {}
            }
        }
    }

    pub fn pid(&self) -> i32 {
        self.pid
    }

    /// What a cancel request must present.
    pub fn secret(&self) -> i32 {
        self.secret
    }

    /// Whether the server has sent such an event unasked.
    pub fn has_heard(&mut self, is_wanted: impl Fn(&Event) -> bool) -> bool {
        assert!(self.poll(Duration::from_millis(1)).is_none(), "no query is running");
        self.events.iter().any(is_wanted)
    }

    /// Runs statements that must succeed.
    #[track_caller]
    pub fn run(&mut self, sql: &str) {
        self.rows(sql);
    }

    /// The rows of all the statements in `sql`, as text, with `NULL` for a null.
    #[track_caller]
    pub fn rows(&mut self, sql: &str) -> Vec<Vec<String>> {
        match self.try_rows(sql) {
            Ok(rows) => rows,
            Err(failure) => panic!("{sql:.300}\nfailed: {failure:?}"),
        }
    }

    /// The one value that `sql` gives.
    #[track_caller]
    pub fn value(&mut self, sql: &str) -> String {
        let mut values = self.rows(sql).concat();
        assert_eq!(values.len(), 1, "{sql} gave {values:?}");
        values.remove(0)
    }

    #[track_caller]
    pub fn number(&mut self, sql: &str) -> i64 {
        self.value(sql).parse().expect("an integer")
    }

    /// Every value that `sql` gives, row by row.
    #[track_caller]
    pub fn numbers(&mut self, sql: &str) -> Vec<i64> {
        self.rows(sql).iter().flatten().map(|value| value.parse().expect("an integer")).collect()
    }

    /// The error of a query that must fail.
    #[track_caller]
    pub fn error(&mut self, sql: &str) -> Report {
        match self.try_rows(sql) {
            Err(Failure::Error(report)) => report,
            other => panic!("{sql:.300}\ngave {other:?} instead of an error"),
        }
    }

    /// One of the server's counters.
    #[track_caller]
    pub fn counter(&mut self, name: &str) -> i64 {
        self.number(&format!("SELECT value FROM cohort_counters WHERE name = '{name}'"))
    }

    /// The sessions that the session `pid` waits for.
    pub fn blockers_of(&mut self, pid: i32) -> Vec<i32> {
        let array = self.value(&format!("SELECT pg_blocking_pids({pid})"));
        array.trim_matches(['{', '}']).split_terminator(',').map(|pid| pid.parse().expect("a PID")).collect()
    }

    /// Returns once `waiter` waits for this session.
    pub fn wait_until_blocking(&mut self, waiter: &Self) {
        wait_until("a session to block", || self.blockers_of(waiter.pid).contains(&self.pid));
    }

    pub fn try_rows(&mut self, sql: &str) -> Result<Vec<Vec<String>>, Failure> {
        self.send(sql);
        self.finish()
    }

    /// Starts a simple query. `finish` or `poll` collects its answer.
    pub fn send(&mut self, sql: &str) {
        self.extended = false;
        self.write(|out| frontend::query(sql, out).unwrap());
    }

    /// Starts one statement, without parameters, over the extended protocol.
    pub fn send_extended(&mut self, sql: &str) {
        self.extended = true;
        self.write(|out| {
            frontend::parse("", sql, [], out).unwrap();
            let bound = frontend::bind("", "", [], [(); 0], |(), _| unreachable!("no parameters"), [], out);
            assert!(bound.is_ok());
            frontend::describe(b'P', "", out).unwrap();
            frontend::execute("", 0, out).unwrap();
            frontend::sync(out);
        });
    }

    /// Sets the data for the running `COPY FROM STDIN`. Without any, the COPY is left open.
    pub fn supply_copy_data(&mut self, data: Option<String>) {
        self.copy_data = data;
    }

    /// Waits for the running query to end.
    pub fn finish(&mut self) -> Result<Vec<Vec<String>>, Failure> {
        let mut rows = Vec::new();
        for event in self.poll(PATIENCE).expect("the server to answer") {
            match event {
                Event::Row(row) => rows.push(row.into_iter().map(|v| v.unwrap_or("NULL".into())).collect()),
                Event::Error(report) => return Err(Failure::Error(report)),
                Event::Closed => return Err(Failure::Lost),
                _ => {}
            }
        }
        Ok(rows)
    }

    /// The whole answer to the running query, or `None` if the server falls silent for `timeout` first.
    pub fn poll(&mut self, timeout: Duration) -> Option<Vec<Event>> {
        loop {
            match self.receive(timeout) {
                Received::Nothing => return None,
                Received::Closed => {
                    self.events.push(Event::Closed);
                    break;
                }
                Received::Message(Message::ReadyForQuery(_)) => break,
                Received::Message(Message::CopyInResponse(_)) => self.send_copy_data(),
                Received::Message(other) => {
                    self.events.extend(Event::decode(&other).expect("a valid message"));
                }
            }
        }
        Some(std::mem::take(&mut self.events))
    }

    fn send_copy_data(&mut self) {
        let Some(data) = self.copy_data.take() else { return };
        let extended = self.extended;
        self.write(|out| {
            frontend::CopyData::new(data.as_bytes()).unwrap().write(out);
            frontend::copy_done(out);
            // The server ignores the Sync that arrived during the COPY.
            if extended {
                frontend::sync(out);
            }
        });
    }

    /// Sends whatever `build` writes. If the connection is gone, the next read says so.
    pub fn write(&mut self, build: impl FnOnce(&mut BytesMut)) {
        let mut out = BytesMut::new();
        build(&mut out);
        let _ = match &mut self.tls {
            Some(tls) => Stream::new(&mut **tls, &mut self.socket).write_all(&out),
            None => self.socket.write_all(&out),
        };
    }

    fn receive(&mut self, timeout: Duration) -> Received {
        let mut chunk = [0; 16 * 1024];
        loop {
            if let Some(message) = Message::parse(&mut self.input).expect("a well-formed message") {
                return Received::Message(message);
            }
            self.socket.set_read_timeout(Some(timeout)).unwrap();
            let read = match &mut self.tls {
                Some(tls) => Stream::new(&mut **tls, &mut self.socket).read(&mut chunk),
                None => self.socket.read(&mut chunk),
            };
            match read.map_err(|error| error.kind()) {
                Err(ErrorKind::WouldBlock) => return Received::Nothing,
                Err(ErrorKind::Interrupted) => {}
                Ok(0) | Err(_) => return Received::Closed,
                Ok(length) => self.input.extend_from_slice(&chunk[..length]),
            }
        }
    }
}
