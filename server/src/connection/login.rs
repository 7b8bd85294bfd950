//! From a new connection to a session: TLS if the client wants it, the start-up packet, then authentication.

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

use super::link::{Framing, Link, lost};
use super::{Context, FAREWELL, Socket, on_fiber};
use crate::auth::{self, Exchange};
use crate::process::{metered, throttle};
use crate::tls::{self, Acceptor};

/// One request for TLS and one for GSSAPI.
const MAX_ENCRYPTION_REQUESTS: usize = 2;

struct Handshake<'a> {
    link: &'a Rc<Link>,
    context: &'a Context,
    deadline: Instant,
    /// Sent before the next read.
    out: Vec<u8>,
    peer: Peer,
    /// The one that made this connection's TLS handshake.
    acceptor: Option<Rc<Acceptor>>,
}

/// Gives no session to a client that is refused, or that came only to cancel a statement.
pub async fn log_in(link: &Rc<Link>, context: &Context) -> Option<Rc<Session>> {
    let deadline = Instant::now() + context.backend.settings().authentication_timeout();
    let mut handshake =
        Handshake { link, context, deadline, out: Vec::new(), peer: Peer::default(), acceptor: None };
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
        self.peer.address = self.link.socket.peer().map_err(|error| lost(&error))?;
        if self.in_time(self.link.first_byte()).await? == tls::HANDSHAKE_BYTE {
            // Any answer but TLS would mean nothing to this client.
            let Some(acceptor) = self.offered_tls() else { return Ok(None) };
            // Without ALPN, a client of another protocol could be led to talk to this server.
            if !self.start_tls(acceptor).await? {
                return Err(error!(
                    PROTOCOL_VIOLATION,
                    "received direct SSL connection request without ALPN protocol negotiation extension"
                ));
            }
        }
        for _ in 0..=MAX_ENCRYPTION_REQUESTS {
            match Packet::decode(&self.read(startup::frame).await?)? {
                Packet::SslRequest if let Some(acceptor) = self.offered_tls() => {
                    // Anyone on the way could have put it there.
                    if self.link.has_input() {
                        return Err(error!(
                            PROTOCOL_VIOLATION,
                            "received unencrypted data after SSL request"
                        ));
                    }
                    self.out.push(wire::ACCEPT_TLS);
                    self.start_tls(acceptor).await?;
                }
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

    fn offered_tls(&self) -> Option<Rc<Acceptor>> {
        self.context
            .acceptor
            .borrow()
            .clone()
            .filter(|_| self.peer.address.is_some() && self.acceptor.is_none())
    }

    /// Gives whether the client named the protocol with ALPN.
    async fn start_tls(&mut self, acceptor: Rc<Acceptor>) -> Result<bool> {
        self.flush().await?;
        let cipher =
            acceptor.accept().map_err(|error| error!(INTERNAL_ERROR, "could not start TLS: {error}"))?;
        let cipher = self.in_time(self.link.start_tls(cipher)).await?.borrow();
        (self.peer.tls, self.acceptor) = (cipher.agreed(), Some(acceptor));
        Ok(cipher.has_protocol())
    }

    fn check_encryption(&self) -> Result<()> {
        let Peer { address: Some(address), tls: None } = self.peer else { return Ok(()) };
        if !self.context.backend.settings().requires_tls(address.ip()) {
            return Ok(());
        }
        let hint = match self.offered_tls() {
            Some(_) => {
                "Connect with sslmode=verify-full or sslmode=require, or set require_ssl = off on the server."
            }
            None => "The server does not offer TLS. Set ssl = on there, or require_ssl = off.",
        };
        let host = address.ip();
        Err(error!(INVALID_AUTHORIZATION_SPECIFICATION, "a connection from host \"{host}\" must use TLS")
            .with_hint(hint))
    }

    async fn authenticate(&mut self, startup: &Startup<'_>) -> Result<Login> {
        if startup.needs_negotiation() {
            let minor = startup.minor.min(startup::NEWEST_MINOR);
            wire::negotiate_protocol_version(&mut self.out, minor, &startup.extensions);
        }
        self.check_encryption()?;
        let login = read_login(startup, self.peer)?;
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

        let end_point = self.acceptor.as_ref().and_then(|acceptor| acceptor.end_point.clone());
        wire::authentication(&mut self.out, Authentication::Sasl(auth::mechanisms(end_point.as_deref())));
        let first = self.read(startup::sasl_frame).await?;
        let first = startup::sasl_initial_response(&first[HEADER_BYTES..])?;
        let exchange = Exchange::start(user, &credentials, end_point.as_deref(), first)?;

        wire::authentication(&mut self.out, Authentication::SaslContinue(&exchange.challenge));
        let signature = exchange.finish(user, &self.read(startup::sasl_frame).await?[HEADER_BYTES..])?;
        wire::authentication(&mut self.out, Authentication::SaslFinal(&signature));
        Ok(())
    }
}

fn read_login(startup: &Startup<'_>, peer: Peer) -> Result<Login> {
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
        peer,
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
