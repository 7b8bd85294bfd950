//! From a new connection to a session: the start-up packet, then authentication.

use std::future::poll_fn;
use std::rc::Rc;

use bytes::BytesMut;
use cohort_sql::{Login, Peer, Session};
use cohort_storage::Signal;
use cohort_wire::backend::{self as wire, Authentication, Severity};
use cohort_wire::frontend::HEADER_BYTES;
use cohort_wire::startup::{self, Packet, Startup};
use cohort_wire::{Error, Result, SqlState, error};
use tokio::time::{Instant, timeout_at};

use super::link::{Framing, Link};
use super::{Context, FAREWELL, Socket, on_fiber};
use crate::auth::{self, Exchange};
use crate::process::{metered, throttle};

/// One request for TLS and one for GSSAPI.
const MAX_ENCRYPTION_REQUESTS: usize = 2;

struct Handshake<'a> {
    link: &'a Rc<Link>,
    context: &'a Context,
    deadline: Instant,
    /// Sent before the next read.
    out: Vec<u8>,
}

/// Gives no session to a client that is refused, or that came only to cancel a statement.
pub async fn log_in(link: &Rc<Link>, context: &Context) -> Option<Rc<Session>> {
    let deadline = Instant::now() + context.backend.settings().authentication_timeout();
    let mut handshake = Handshake { link, context, deadline, out: Vec::new() };
    // Only the wait for the client can be cut short. A session, once begun, has to be closed.
    let opened = match context.lobby.hold(handshake.run()).await {
        Some(Ok(Some(login))) => {
            link.trust();
            let (backend, link) = (Rc::clone(&context.backend), Rc::clone(link));
            on_fiber(move || Session::open(&backend, link, login)).await
        }
        Some(Err(error)) => Err(error),
        Some(Ok(None)) => return None,
        None => Err(error!(TOO_MANY_CONNECTIONS, "too many clients are waiting to log in")),
    };
    match opened {
        Ok(session) => Some(session),
        Err(error) if error.code == SqlState::CONNECTION_FAILURE => None,
        Err(error) => {
            if throttle::may_log() {
                tracing::info!("refused a connection: {:.200}", error.message.escape_debug().to_string());
            }
            wire::diagnostic(&mut handshake.out, Severity::Fatal, &error, "");
            handshake.deadline = Instant::now() + FAREWELL;
            _ = handshake.flush().await;
            None
        }
    }
}

impl Handshake<'_> {
    async fn in_time<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let late = |_| error!(QUERY_CANCELED, "canceling authentication due to timeout");
        timeout_at(self.deadline, work).await.map_err(late)?
    }

    async fn flush(&mut self) -> Result<()> {
        let out = std::mem::take(&mut self.out);
        self.in_time(self.link.write_all(&out)).await
    }

    async fn read(&mut self, framing: Framing) -> Result<BytesMut> {
        self.flush().await?;
        self.in_time(poll_fn(|cx| self.link.poll_message(cx, framing))).await
    }

    async fn run(&mut self) -> Result<Option<Login>> {
        for _ in 0..=MAX_ENCRYPTION_REQUESTS {
            match Packet::decode(&self.read(startup::frame).await?)? {
                Packet::SslRequest | Packet::GssRequest => self.out.push(wire::DECLINE_ENCRYPTION),
                Packet::Cancel { pid, secret } => {
                    self.context.backend.engine.signal(pid, Some(secret), Signal::Cancel);
                    return Ok(None);
                }
                Packet::Startup(startup) => return self.authenticate(&startup).await.map(Some),
            }
        }
        Err(error!(PROTOCOL_VIOLATION, "too many requests for encryption"))
    }

    async fn authenticate(&mut self, startup: &Startup<'_>) -> Result<Login> {
        if startup.needs_negotiation() {
            let minor = startup.minor.min(startup::NEWEST_MINOR);
            wire::negotiate_protocol_version(&mut self.out, minor, &startup.extensions);
        }
        let login = read_login(startup)?;
        match &self.link.socket {
            Socket::Tcp(_) => self.check_password(&login.user).await?,
            Socket::Unix(stream) if stream.peer_cred().is_ok_and(|peer| peer.uid() == self.context.owner) => {
            }
            Socket::Unix(_) => {
                let message = format!("Peer authentication failed for user \"{}\"", login.user);
                return Err(Error::new(SqlState::INVALID_AUTHORIZATION_SPECIFICATION, message).with_hint(
                    "Only the owner of the data folder may use the Unix socket. Connect over TCP.",
                ));
            }
        }
        wire::authentication(&mut self.out, Authentication::Ok);
        self.flush().await?;
        Ok(login)
    }

    async fn check_password(&mut self, user: &str) -> Result<()> {
        let (backend, name) = (Rc::clone(&self.context.backend), user.to_owned());
        // In a task of its own, which runs to its end even if this one is turned out of the lobby.
        let lookup = tokio::task::spawn_local(metered(on_fiber(move || backend.credentials(&name))));
        let credentials = lookup.await.map_err(|error| error!(INTERNAL_ERROR, "{error}"))??;

        wire::authentication(&mut self.out, Authentication::Sasl(auth::MECHANISM));
        let first = self.read(startup::sasl_frame).await?;
        let (auth::MECHANISM, data) = startup::sasl_initial_response(&first[HEADER_BYTES..])? else {
            return Err(error!(
                PROTOCOL_VIOLATION,
                "client selected an invalid SASL authentication mechanism"
            ));
        };
        let exchange = Exchange::start(user, &credentials, data)?;

        wire::authentication(&mut self.out, Authentication::SaslContinue(&exchange.challenge));
        let signature = exchange.finish(user, &self.read(startup::sasl_frame).await?[HEADER_BYTES..])?;
        wire::authentication(&mut self.out, Authentication::SaslFinal(&signature));
        Ok(())
    }
}

fn read_login(startup: &Startup<'_>) -> Result<Login> {
    let (mut user, mut database, mut options, mut settings) = ("", "", Vec::new(), Vec::new());
    for &(name, value) in &startup.parameters {
        match name {
            "user" => user = value,
            "database" => database = value,
            "options" => options = read_options(value)?,
            "replication" if matches!(value, "false" | "off" | "no" | "0") => {}
            "replication" => return Err(Error::unsupported("replication")),
            _ => settings.push((name.into(), value.into())),
        }
    }
    if user.is_empty() {
        return Err(error!(
            INVALID_AUTHORIZATION_SPECIFICATION,
            "no PostgreSQL user name specified in startup packet"
        ));
    }
    Ok(Login {
        user: user.into(),
        database: if database.is_empty() { user } else { database }.into(),
        settings: [options, settings].concat(),
        secret: auth::random_bytes(startup.secret_length())?,
        peer: Peer::default(),
    })
}

/// Reads `-c name=value --other-name=two\ words`.
fn read_options(options: &str) -> Result<Vec<(String, String)>> {
    let mut words = vec![String::new()];
    let mut characters = options.chars();
    while let Some(character) = characters.next() {
        let last = words.len() - 1;
        match character {
            '\\' => words[last].extend(characters.next()),
            _ if character.is_ascii_whitespace() => words.push(String::new()),
            _ => words[last].push(character),
        }
    }
    let mut words = words.iter().map(String::as_str).filter(|word| !word.is_empty());
    let mut settings = Vec::new();
    while let Some(word) = words.next() {
        let assignment =
            if word == "-c" { words.next() } else { word.strip_prefix("-c").or(word.strip_prefix("--")) };
        let assignment = assignment.ok_or_else(|| {
            error!(SYNTAX_ERROR, "invalid command-line argument for server process: {word}")
        })?;
        let (name, value) = assignment
            .split_once('=')
            .ok_or_else(|| error!(SYNTAX_ERROR, "-c {assignment} requires a value"))?;
        settings.push((name.replace('-', "_"), value.into()));
    }
    Ok(settings)
}

#[test]
fn options_are_split_like_a_command_line() {
    let settings = read_options(r" -c a=1  -cb=x=y --lock-timeout=2\ s").unwrap();
    let expected = [("a", "1"), ("b", "x=y"), ("lock_timeout", "2 s")];
    assert_eq!(settings, expected.map(|(name, value)| (name.into(), value.into())));
    for options in ["-c", "-c a", "-x"] {
        assert!(read_options(options).is_err(), "{options}");
    }
}
