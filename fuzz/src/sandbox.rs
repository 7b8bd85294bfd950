//! A real session on an engine inside this process. Each input runs in a transaction that is rolled
//! back, so that no input changes what the next one meets.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use bytes::BytesMut;
use cohort_sql::{Backend, Client, Flow, Login, Peer, Session, Settings};
use cohort_storage::fiber::{Fiber, Step};
use cohort_storage::{Config, Engine, Signal};
use cohort_syntax::ast::StatementKind;
use cohort_wire::frontend::Message;
use cohort_wire::{Result, error};
use postgres_protocol::message::frontend;

use crate::memory::{Disk, Image};

/// An input that runs for longer is ended. If it does not end then, libFuzzer reports a time-out.
const TIME_LIMIT: Duration = Duration::from_millis(100);
const INPUTS_BETWEEN_CHORES: u32 = 500;

/// The starts of messages with which PostgreSQL, too, calls bad input an internal error.
const NOT_REALLY_INTERNAL: [&[u8]; 2] = [b"Munrecognized ", b"Munsupported jsonb version"];

pub const WAL_FILE_SIZE: u64 = 64 << 10;

const SETTINGS: [(&str, &str); 6] = [
    ("backends", "1"),
    ("max_connections", "4"),
    ("max_prepared_transactions", "1"),
    ("transaction_buffers", "32kB"),
    ("max_wal_size", "16MB"),
    ("work_mem", "64kB"),
];

const SCHEMA: &str = "
    CREATE TYPE mood AS ENUM ('sad', 'glad');
    CREATE TABLE t (id int PRIMARY KEY, v int, name text);
    INSERT INTO t VALUES (1, 10, 'one'), (2, 20, NULL), (3, NULL, 'three');
    CREATE TABLE wide (a int, b text, c numeric(6, 2), d timestamptz, e bytea, f jsonb, g int[], h mood, i varchar(3) DEFAULT 'x');
    CREATE INDEX ON wide (b);
    INSERT INTO wide VALUES (1, E'a,\"b\"\\n\\\\.', 1.5, '2020-02-03 04:05', '\\x00ff', '{\"k\": [1]}', '{1,NULL}', 'sad'), (NULL, '', NULL, NULL, NULL, NULL, NULL, NULL)";

fn settings() -> Settings {
    let mut settings = Settings::default();
    for (name, value) in SETTINGS {
        settings.set(name, value).unwrap();
    }
    settings
}

/// Small in every way, so that an engine starts quickly.
pub fn config(disk: &Arc<Disk>) -> Config {
    let config = settings().engine_config(disk.folder());
    Config { shared_buffers: 1 << 20, wal_buffers: 256 << 10, wal_segment_size: WAL_FILE_SIZE, ..config }
}

pub struct Server {
    pub engine: &'static Engine,
    backend: Rc<Backend>,
    inputs: Cell<u32>,
}

thread_local! {
    static SERVER: Server = Server::create(&Disk::new(Image::new(), 256 << 20));
}

impl Server {
    /// Fills an empty disk with a catalog and a few tables.
    pub fn create(disk: &Arc<Disk>) -> Self {
        let engine = Engine::open(&config(disk)).unwrap();
        cohort_sql::start_up(engine, String::new).unwrap();
        let server = Self::on(engine);
        server.administer(&[SCHEMA]);
        server
    }

    pub fn on(engine: &'static Engine) -> Self {
        Self { engine, backend: Backend::new(engine, Rc::new(settings())), inputs: Cell::new(0) }
    }

    /// Runs commands that may fail in any way.
    pub fn attempt(&self, commands: &[&str]) {
        let Ok(sandbox) = self.try_open() else { return };
        let session = Rc::clone(&sandbox.session);
        let messages: Vec<_> = commands.iter().map(|sql| query_message(sql)).collect();
        self.supervise(sandbox, move |_| {
            messages.iter().try_for_each(|it| session.handle(it).ok().map(drop))
        });
    }

    /// Runs `work` on a fiber, and closes the session. It is ended if it waits, or takes too long.
    fn supervise(&self, sandbox: Sandbox, work: impl FnOnce(&Sandbox) -> Option<()> + 'static) {
        let (session, deadline) = (Rc::clone(&sandbox.session), Instant::now() + TIME_LIMIT);
        let mut fiber = Fiber::new(move || catch_unwind(AssertUnwindSafe(|| work(&sandbox))));
        let outcome = loop {
            match fiber.poll(Waker::noop()) {
                Step::Done(outcome) => break outcome,
                Step::Yield if Instant::now() < deadline => {}
                _ => _ = self.engine.signal(session.txn.pid(), None, Signal::Terminate),
            }
        };
        session.close();
        _ = outcome.map_err(|panic| resume_unwind(panic));
    }

    fn open(&self) -> Sandbox {
        self.try_open().unwrap()
    }

    fn try_open(&self) -> Result<Sandbox> {
        let (user, database, wire) = ("postgres".into(), "postgres".into(), Rc::new(Wire::default()));
        // Without an event loop a wait blocks the process, so only a time-out can end it.
        let settings = vec![("lock_timeout".into(), "1ms".into())];
        let login = Login { user, database, settings, secret: vec![0; 4], peer: Peer::default() };
        Ok(Sandbox { session: Session::open(&self.backend, wire.clone(), login)?, wire })
    }

    pub fn administer(&self, commands: &[&str]) {
        let sandbox = self.open();
        for sql in commands {
            assert!(sandbox.query(sql), "{sql}: {}", sandbox.wire.output.borrow().escape_ascii());
        }
        sandbox.session.close();
    }
}

/// The client's end of the connection.
#[derive(Default)]
struct Wire {
    input: RefCell<VecDeque<BytesMut>>,
    /// The reply to the last message.
    output: RefCell<Vec<u8>>,
}

impl Client for Wire {
    fn send(&self, session: &Session) -> Result<()> {
        let sent = session.poll_send(&mut Context::from_waker(Waker::noop()), |_, bytes| {
            self.output.borrow_mut().extend(bytes);
            Poll::Ready(Ok(bytes.len()))
        });
        assert!(sent.is_ready(), "a reply waits for a flush that nobody will do");
        session.check_interrupts()
    }

    fn receive(&self, _: &Session) -> Result<BytesMut> {
        self.input.borrow_mut().pop_front().ok_or_else(|| error!(CONNECTION_FAILURE, "no more input"))
    }
}

pub struct Sandbox {
    session: Rc<Session>,
    wire: Rc<Wire>,
}

pub fn query_message(sql: &str) -> BytesMut {
    let mut message = BytesMut::new();
    frontend::query(&sql.replace('\0', " "), &mut message).unwrap();
    message
}

impl Sandbox {
    /// Handles one message, and says whether that went without an error. `None` if the session is over.
    fn handle(&self, message: &[u8]) -> Option<bool> {
        self.wire.output.borrow_mut().clear();
        if self.session.handle(message).ok()? == Flow::Close {
            return None;
        }
        self.wire.send(&self.session).ok()?;
        let output = self.wire.output.borrow();
        let errors: Vec<_> = replies(&output).filter(|reply| reply.0 == b'E').map(|reply| reply.1).collect();
        for error in &errors {
            let has = |start: &[u8]| error.split(|&byte| byte == 0).any(|field| field.starts_with(start));
            assert!(!has(b"CXX") || NOT_REALLY_INTERNAL.into_iter().any(has), "{}", error.escape_ascii());
        }
        Some(errors.is_empty())
    }

    fn query(&self, sql: &str) -> bool {
        self.handle(&query_message(sql)) == Some(true)
    }

    fn converse(&self) -> Option<()> {
        self.query("BEGIN; SAVEPOINT sandbox");
        loop {
            let message = self.wire.receive(&self.session).ok()?;
            if controls_the_transaction(&message) {
                continue;
            }
            if !self.handle(&message)? {
                self.handle(b"S\0\0\0\x04")?;
                self.query("ROLLBACK TO sandbox");
            } else if message[0] == b'Q' {
                self.query("SAVEPOINT sandbox");
            }
        }
    }
}

/// The type and the body of each message in a server's output, which must be well framed.
fn replies(mut output: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    std::iter::from_fn(move || {
        let &[tag, a, b, c, d] = output.first_chunk()?;
        Some((
            tag,
            &output.split_off(..=u32::from_be_bytes([a, b, c, d]) as usize).expect("a whole reply")[5..],
        ))
    })
}

fn controls_the_transaction(message: &[u8]) -> bool {
    let sql = match Message::decode(message) {
        Ok(Message::Query(sql)) => sql,
        Ok(Message::Parse(parse)) => parse.sql,
        _ => return false,
    };
    cohort_syntax::parse(sql)
        .is_ok_and(|all| all.iter().any(|it| matches!(it.kind, StatementKind::Transaction(_))))
}

/// Gives whole messages to a new session. After an error it goes on with the next.
pub fn play(messages: impl IntoIterator<Item = BytesMut>) {
    SERVER.with(|server| {
        if server.inputs.replace(server.inputs.get() + 1) % INPUTS_BETWEEN_CHORES == 0 {
            server.administer(&["VACUUM", "CHECKPOINT"]);
        }
        let sandbox = server.open();
        sandbox.wire.input.borrow_mut().extend(messages);
        server.supervise(sandbox, Sandbox::converse);
    });
}

/// The data that a `COPY ... TO STDOUT` gives.
pub fn copy_out(sql: &str) -> Vec<u8> {
    let sandbox = SERVER.with(Server::open);
    sandbox.query(sql);
    sandbox.session.close();
    let output = sandbox.wire.output.take();
    replies(&output).filter(|reply| reply.0 == b'd').flat_map(|reply| reply.1).copied().collect()
}
