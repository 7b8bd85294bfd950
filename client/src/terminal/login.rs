//! The startup message, and the answers to a server's requests for a password.

use anyhow::{Context, Result, bail, ensure};
use fallible_iterator::FallibleIterator;
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{
    ChannelBinding, SCRAM_SHA_256, SCRAM_SHA_256_PLUS, ScramSha256,
};
use postgres_protocol::message::backend::Message;
use postgres_protocol::message::frontend;

use crate::connection::Connection;
use crate::report::Report;

const UNBOUND: &str = "channel binding is required, but the server did not use it";

impl Connection {
    pub fn log_in(&mut self) -> Result<()> {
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
        let mut answer = self.exchange()?;
        match &answer {
            Message::AuthenticationSasl(offer) => {
                self.scram(offer.mechanisms().any(|it| Ok(it == SCRAM_SHA_256_PLUS))?)?;
            }
            _ if self.transport.requires_binding => bail!(UNBOUND),
            Message::AuthenticationCleartextPassword => {
                frontend::password_message(self.password()?.as_bytes(), &mut self.outbox)?;
            }
            Message::AuthenticationMd5Password(request) => {
                let hash = md5_hash(user.as_bytes(), self.password()?.as_bytes(), request.salt());
                frontend::password_message(hash.as_bytes(), &mut self.outbox)?;
            }
            Message::AuthenticationOk => {}
            _ => bail!("the server asks for a kind of authentication that is not supported"),
        }
        while !matches!(answer, Message::ReadyForQuery(_)) {
            answer = self.exchange()?;
        }
        Ok(())
    }

    fn scram(&mut self, offers_binding: bool) -> Result<()> {
        ensure!(
            !self.transport.requires_binding || offers_binding && self.transport.binding.is_some(),
            UNBOUND
        );
        let (mechanism, binding) = match self.transport.binding.clone() {
            Some(hash) if offers_binding => (SCRAM_SHA_256_PLUS, ChannelBinding::tls_server_end_point(hash)),
            Some(_) => (SCRAM_SHA_256, ChannelBinding::unrequested()),
            None => (SCRAM_SHA_256, ChannelBinding::unsupported()),
        };
        let mut scram = ScramSha256::new(self.password()?.as_bytes(), binding);
        frontend::sasl_initial_response(mechanism, scram.message(), &mut self.outbox)?;
        let Message::AuthenticationSaslContinue(challenge) = self.exchange()? else {
            bail!("the server sent no SCRAM challenge");
        };
        scram.update(challenge.data())?;
        frontend::sasl_response(scram.message(), &mut self.outbox)?;
        let Message::AuthenticationSaslFinal(proof) = self.exchange()? else {
            bail!("the server did not prove that it knows the password");
        };
        Ok(scram.finish(proof.data())?)
    }

    /// Sends what is waiting, and gives the next message that is neither a notice nor an error.
    fn exchange(&mut self) -> Result<Message> {
        self.send();
        loop {
            match self.receive()? {
                Message::ErrorResponse(it) => bail!("{}", Report::read(it.fields())?.show("")),
                Message::NoticeResponse(it) => eprintln!("{}", Report::read(it.fields())?.show("")),
                other => return Ok(other),
            }
        }
    }

    /// A password that is typed is kept, for connecting again.
    fn password(&mut self) -> Result<String> {
        const NEEDED: &str = "the server needs a password: give it in PGPASSWORD, ~/.pgpass or the URL";
        if let Some(password) = self.settings.password(&self.transport.host, self.transport.port) {
            return Ok(password);
        }
        ensure!(self.may_prompt, NEEDED);
        let prompt = format!("Password for {}: ", self.settings.user());
        let password = rpassword::prompt_password(prompt).ok().context(NEEDED)?;
        self.settings.set("password", &password)?;
        Ok(password)
    }
}
