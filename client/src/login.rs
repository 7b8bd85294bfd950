//! Logging in, for programs that speak the protocol themselves over a [`Transport`].

use std::io;

use bytes::BytesMut;
use fallible_iterator::FallibleIterator;
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{
    ChannelBinding, SCRAM_SHA_256, SCRAM_SHA_256_PLUS, ScramSha256,
};
use postgres_protocol::message::backend::Message;
use postgres_protocol::message::frontend;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::{Error, Result, Settings, Transport};

const UNBOUND: &str = "channel binding is required, but the server did not use it";
const NO_PASSWORD: &str = "the server needs a password: give it in PGPASSWORD, ~/.pgpass or the URL";
/// The least room that a read is given.
const READ_BYTES: usize = 2048;

impl Transport {
    /// Sends all of `outbox`, and leaves it empty.
    pub async fn send(&mut self, outbox: &mut BytesMut) -> io::Result<()> {
        self.write_all(outbox).await?;
        outbox.clear();
        self.flush().await
    }

    /// The next message. What has been read beyond it stays in `inbox`.
    pub async fn receive(&mut self, inbox: &mut BytesMut) -> io::Result<Message> {
        loop {
            if let Some(message) = Message::parse(inbox)? {
                return Ok(message);
            }
            inbox.reserve(READ_BYTES);
            if self.read_buf(inbox).await? == 0 {
                return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the server closed the connection"));
            }
        }
    }

    /// Sends the startup message and authenticates. The server's parameters and `ReadyForQuery` come next.
    ///
    /// `ask` is called if the server wants a password and the settings have none.
    pub async fn log_in(
        &mut self,
        settings: &Settings,
        inbox: &mut BytesMut,
        ask: impl FnOnce() -> Option<String>,
    ) -> Result<()> {
        let (host, port) = (self.host.clone(), self.port);
        let password =
            || settings.password(&host, port).or_else(ask).ok_or_else(|| Error::setup(NO_PASSWORD));
        Login { transport: self, settings, inbox, outbox: BytesMut::new() }.run(password).await
    }
}

struct Login<'a> {
    transport: &'a mut Transport,
    settings: &'a Settings,
    inbox: &'a mut BytesMut,
    outbox: BytesMut,
}

impl Login<'_> {
    async fn run(mut self, password: impl FnOnce() -> Result<String>) -> Result<()> {
        let user = self.settings.user();
        let mut startup = vec![
            ("user", user.clone()),
            ("database", self.settings.database()),
            ("client_encoding", "UTF8".into()),
        ];
        startup.extend(
            ["options", "application_name"].into_iter().filter_map(|it| Some((it, self.settings.get(it)?))),
        );
        frontend::startup_message(
            startup.iter().map(|(name, value)| (*name, value.as_str())),
            &mut self.outbox,
        )?;
        match self.exchange().await? {
            Message::AuthenticationSasl(offer) => {
                let offers_binding = offer.mechanisms().any(|it| Ok(it == SCRAM_SHA_256_PLUS))?;
                self.scram(offers_binding, password).await?;
            }
            _ if self.transport.requires_binding => return Err(Error::setup(UNBOUND)),
            Message::AuthenticationCleartextPassword => {
                frontend::password_message(password()?.as_bytes(), &mut self.outbox)?;
            }
            Message::AuthenticationMd5Password(request) => {
                let hash = md5_hash(user.as_bytes(), password()?.as_bytes(), request.salt());
                frontend::password_message(hash.as_bytes(), &mut self.outbox)?;
            }
            Message::AuthenticationOk => return Ok(()),
            _ => {
                return Err(Error::setup(
                    "the server asks for a kind of authentication that is not supported",
                ));
            }
        }
        match self.exchange().await? {
            Message::AuthenticationOk => Ok(()),
            _ => Err(Error::setup("the server did not confirm the login")),
        }
    }

    async fn scram(&mut self, offers_binding: bool, password: impl FnOnce() -> Result<String>) -> Result<()> {
        let (mechanism, binding) = match self.transport.binding.clone() {
            Some(hash) if offers_binding => (SCRAM_SHA_256_PLUS, ChannelBinding::tls_server_end_point(hash)),
            _ if self.transport.requires_binding => return Err(Error::setup(UNBOUND)),
            Some(_) => (SCRAM_SHA_256, ChannelBinding::unrequested()),
            None => (SCRAM_SHA_256, ChannelBinding::unsupported()),
        };
        let mut scram = ScramSha256::new(password()?.as_bytes(), binding);
        frontend::sasl_initial_response(mechanism, scram.message(), &mut self.outbox)?;
        let Message::AuthenticationSaslContinue(challenge) = self.exchange().await? else {
            return Err(Error::setup("the server sent no SCRAM challenge"));
        };
        scram.update(challenge.data())?;
        frontend::sasl_response(scram.message(), &mut self.outbox)?;
        let Message::AuthenticationSaslFinal(proof) = self.exchange().await? else {
            return Err(Error::setup("the server did not prove that it knows the password"));
        };
        Ok(scram.finish(proof.data())?)
    }

    /// Sends what is waiting, and gives the next message that is neither a notice nor an error.
    async fn exchange(&mut self) -> Result<Message> {
        let exchange = async {
            // A failure shows at the read, after whatever the server said last.
            _ = self.transport.send(&mut self.outbox).await;
            loop {
                match self.transport.receive(self.inbox).await? {
                    Message::ErrorResponse(refusal) => {
                        let (mut fields, mut text) = (refusal.fields(), String::new());
                        while let Some(field) = fields.next()? {
                            let lead = match field.type_() {
                                b'S' => "",
                                b'M' => ":  ",
                                b'D' => "\nDETAIL:  ",
                                b'H' => "\nHINT:  ",
                                _ => continue,
                            };
                            text.extend([lead, &String::from_utf8_lossy(field.value_bytes())]);
                        }
                        return Err(Error::setup(text));
                    }
                    Message::NoticeResponse(_) => {}
                    other => return Ok(other),
                }
            }
        };
        self.settings.in_time(exchange).await
    }
}
