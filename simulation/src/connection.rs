//! A client's connection. It hands protocol messages to a real session, on the caller's fiber, and
//! sees only the bytes that the session lets go.

use std::cell::RefCell;
use std::rc::Rc;
use std::task::{Context, Poll};

use bytes::{Buf, BufMut, BytesMut};
use cohort_sql::{Backend, Client, Login, Peer, Session};
use cohort_storage::{Wait, fiber, host};
use cohort_wire::error;

use crate::chance::{self, micros};
use crate::faults;

pub type Rows = Vec<Vec<String>>;

/// The statement failed, for a reason that the circumstances allow.
pub struct Refused;

#[derive(Default)]
struct Socket(RefCell<Vec<u8>>);

impl Client for Socket {
    fn send(&self, session: &Session) -> cohort_wire::Result<()> {
        let write = |_: &mut Context<'_>, bytes: &[u8]| {
            self.0.borrow_mut().extend_from_slice(bytes);
            Poll::Ready(Ok(bytes.len()))
        };
        while session.poll_send(&mut Context::from_waker(&fiber::waker()), write).is_pending() {
            fiber::wait(Wait::WalFlush, None);
        }
        Ok(())
    }

    fn receive(&self, _: &Session) -> cohort_wire::Result<BytesMut> {
        Err(error!(CONNECTION_FAILURE, "the client has nothing more to send"))
    }
}

pub struct Connection {
    session: Rc<Session>,
    socket: Rc<Socket>,
    tag: RefCell<String>,
}

/// Lets other sessions run, for up to so many microseconds.
pub fn pause(longest: u64) {
    fiber::wait(Wait::ClientRead, Some(host::now() + micros(0..longest)));
}

impl Connection {
    pub fn open(backend: &Rc<Backend>) -> Self {
        let socket = Rc::new(Socket::default());
        loop {
            let settings = vec![("deadlock_timeout".into(), "5ms".into())];
            let login = Login {
                user: "postgres".into(),
                database: "postgres".into(),
                settings,
                secret: vec![0; 4],
                peer: Peer::default(),
            };
            match Session::open(backend, socket.clone(), login) {
                Ok(session) => return Self { session, socket, tag: RefCell::default() },
                Err(error) => assert!(faults::explains(&error.to_string()), "could not connect: {error}"),
            }
        }
    }

    /// Runs a statement that a full disk may refuse.
    pub fn write(&self, sql: &str) -> Result<Rows, Refused> {
        self.exchange(sql, true)
    }

    /// Runs a query, again and again while the disk returns errors. A full one must not stop it.
    pub fn read(&self, sql: &str) -> Rows {
        loop {
            if let Ok(rows) = self.exchange(sql, false) {
                return rows;
            }
        }
    }

    /// The command tag of the last statement.
    pub fn tag(&self) -> String {
        self.tag.borrow().clone()
    }

    fn exchange(&self, sql: &str, writes: bool) -> Result<Rows, Refused> {
        pause(100);
        let pid = self.session.txn.pid();
        tracing::debug!("{pid}: {sql}");
        chance::note(sql);
        let mut query = vec![b'Q'];
        query.put_u32(sql.len() as u32 + 5);
        query.extend(sql.bytes().chain([0]));
        let handled = self.session.handle(&query).and_then(|_| self.socket.send(&self.session));
        handled.unwrap_or_else(|error| panic!("the session ended in {sql}: {error}"));

        let Reply { rows, tag, error } = Reply::parse(&self.socket.0.take());
        tracing::debug!("{pid}: {tag} {error:?}");
        self.tag.replace(tag);
        let Some((code, message)) = error else { return Ok(rows) };
        let is_allowed = match code.as_str() {
            "40001" | "40P01" => writes,
            // The table may be one that is just being created or dropped.
            "42P01" => sql.starts_with("VACUUM") && sql.contains("own_"),
            // Undoing needs the disk too. If that fails, the whole transaction aborts and has no savepoints.
            "3B001" => faults::may_refuse_writes() || faults::has_failed(),
            "53100" => writes && faults::may_refuse_writes() || faults::has_failed(),
            "58030" => faults::has_failed() || sql == "CHECKPOINT" && faults::may_refuse_writes(),
            _ => false,
        };
        assert!(is_allowed, "{sql} failed with {code}: {message}");
        chance::count(&format!("errors: {code}"));
        Err(Refused)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.session.close();
    }
}

#[derive(Default)]
struct Reply {
    rows: Rows,
    tag: String,
    /// Its code and message.
    error: Option<(String, String)>,
}

impl Reply {
    fn parse(mut bytes: &[u8]) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let mut reply = Self::default();
        while !bytes.is_empty() {
            let (tag, len) = (bytes.get_u8(), bytes.get_u32() as usize - 4);
            let mut body = bytes.split_off(..len).expect("a whole message");
            if tag == b'D' {
                let columns = body.get_u16();
                let value = |_| {
                    let len = body.get_i32().max(0) as usize;
                    text(body.split_off(..len).expect("a whole value"))
                };
                reply.rows.push((0..columns).map(value).collect());
            } else if tag == b'C' {
                reply.tag = text(&body[..len - 1]);
            } else if tag == b'E' {
                let field =
                    |kind| body.split(|&byte| byte == 0).find_map(|it| it.strip_prefix(&[kind])).map(text);
                reply.error = field(b'C').zip(field(b'M'));
            }
        }
        reply
    }
}
