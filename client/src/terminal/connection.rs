//! A session, message by message.
//!
//! The library hides command tags, the transaction status and a COPY that it did not ask for. A shell needs
//! all three, so it speaks the protocol itself, over the library's transport. Every call blocks.

use std::collections::HashMap;
use std::fmt;

use anyhow::{Result, bail};
use bytes::BytesMut;
use cohort_client::{Settings, Transport};
use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::{DataRowBody, Message};
use postgres_protocol::message::frontend;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::runtime::{Builder, Runtime};

use crate::interrupt::{self, Key};
use crate::report::Report;

const READ_BYTES: usize = 64 << 10;

/// A row's values in text form. `None` is NULL.
pub type Row = Vec<Option<String>>;

/// The error that says that there is no session, or none any more.
#[derive(Debug)]
pub struct Lost(pub String);

impl fmt::Display for Lost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Lost {}

fn lost(cause: impl fmt::Display) -> anyhow::Error {
    Lost(format!("the connection was lost: {cause}")).into()
}

pub struct Connection {
    pub settings: Settings,
    pub may_prompt: bool,
    pub transport: Transport,
    /// What the server has reported, such as `server_version`.
    pub parameters: HashMap<String, String>,
    /// `I` outside a transaction block, `T` inside one, and `E` inside a failed one.
    pub status: u8,
    /// Messages that [`send`](Self::send) has yet to send.
    pub outbox: BytesMut,
    inbox: BytesMut,
    key: Option<Key>,
    /// Whether the session is still being opened, and so `connect_timeout` holds.
    is_new: bool,
    runtime: Runtime,
}

impl Connection {
    pub fn open(settings: Settings, may_prompt: bool) -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let mut connection = Self {
            transport: runtime.block_on(Transport::open(&settings))?,
            settings,
            may_prompt,
            parameters: HashMap::new(),
            status: b'I',
            outbox: BytesMut::new(),
            inbox: BytesMut::new(),
            key: None,
            is_new: true,
            runtime,
        };
        connection.log_in()?;
        connection.is_new = false;
        Ok(connection)
    }

    fn log_in(&mut self) -> Result<()> {
        let mut typed = None;
        let ask = || {
            let prompt = format!("Password for {}: ", self.settings.user());
            typed = self.may_prompt.then(|| rpassword::prompt_password(prompt).ok()).flatten();
            typed.clone()
        };
        self.runtime.block_on(self.transport.log_in(&self.settings, &mut self.inbox, ask))?;
        // It is kept for connecting again.
        if let Some(password) = typed {
            self.settings.set("password", &password)?;
        }
        loop {
            match self.receive()? {
                Message::ErrorResponse(it) => bail!("{}", Report::read(it.fields())?.show("")),
                Message::NoticeResponse(it) => eprintln!("{}", Report::read(it.fields())?.show("")),
                Message::ReadyForQuery(_) => return Ok(()),
                _ => {}
            }
        }
    }

    /// Sends the outbox. It reads meanwhile, since a server that cannot write stops reading.
    pub fn send(&mut self) {
        let (mut reader, mut writer) = tokio::io::split(&mut self.transport);
        let (inbox, outbox) = (&mut self.inbox, &mut self.outbox);
        let write = async { writer.write_all_buf(outbox).await.and(writer.flush().await) };
        let read = async { while let Ok(1..) = reader.read_buf(inbox).await {} };
        // A failure shows at the next read, after whatever the server said last.
        self.runtime.block_on(async {
            tokio::task::yield_now().await;
            tokio::select! { biased; () = read => {}, _ = write => {} }
        });
        self.outbox.clear();
    }

    /// Sends a simple query. Ctrl-C cancels it, until its `ReadyForQuery` has been received.
    pub fn start(&mut self, sql: &str) -> Result<()> {
        let mut message = BytesMut::new();
        frontend::query(sql, &mut message)?;
        self.outbox.unsplit(message);
        self.send();
        interrupt::aim(self.key.clone());
        Ok(())
    }

    /// The next message, if it has arrived whole.
    pub fn received(&mut self) -> Result<Option<Message>> {
        let message = Message::parse(&mut self.inbox).map_err(lost)?;
        match &message {
            Some(Message::ParameterStatus(it)) => {
                self.parameters.insert(it.name().map_err(lost)?.into(), it.value().map_err(lost)?.into());
            }
            Some(Message::BackendKeyData(it)) => {
                self.key = Some(Key::new(&self.settings, &self.transport, it.process_id(), it.secret_key())?);
            }
            Some(Message::ReadyForQuery(it)) => {
                self.status = it.status();
                interrupt::aim(None);
            }
            _ => {}
        }
        Ok(message)
    }

    pub fn receive(&mut self) -> Result<Message> {
        loop {
            if let Some(message) = self.received()? {
                return Ok(message);
            }
            self.inbox.reserve(READ_BYTES);
            let read =
                async { Ok::<_, cohort_client::Error>(self.transport.read_buf(&mut self.inbox).await?) };
            let count = if self.is_new {
                self.runtime.block_on(self.settings.in_time(read))
            } else {
                self.runtime.block_on(read)
            };
            if count.map_err(lost)? == 0 {
                return Err(lost("the server closed it"));
            }
        }
    }

    /// The rows of each of the statements, for queries of the program's own.
    pub fn results(&mut self, sql: &str) -> Result<Vec<Vec<Row>>> {
        self.start(sql)?;
        let (mut results, mut rows, mut failure) = (Vec::new(), Vec::new(), None);
        loop {
            match self.receive()? {
                Message::DataRow(row) => rows.push(values(&row)?),
                Message::CommandComplete(_) => results.push(std::mem::take(&mut rows)),
                Message::ErrorResponse(it) => failure = Some(Report::read(it.fields())?),
                Message::ReadyForQuery(_) => break,
                _ => {}
            }
        }
        match failure {
            Some(report) => bail!("{}", report.show("")),
            None => Ok(results),
        }
    }

    pub fn rows(&mut self, sql: &str) -> Result<Vec<Row>> {
        Ok(self.results(sql)?.pop().unwrap_or_default())
    }

    /// Such as `ann@localhost:5454/shop`.
    pub fn label(&self) -> String {
        let Transport { host, port, .. } = &self.transport;
        format!("{}@{host}:{port}/{}", self.settings.user(), self.settings.database())
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if !self.is_new {
            frontend::terminate(&mut self.outbox);
            self.send();
        }
    }
}

pub fn values(row: &DataRowBody) -> Result<Row> {
    let text = |range| String::from_utf8_lossy(&row.buffer()[range]).into_owned();
    row.ranges().map(|range| Ok(range.map(text))).collect().map_err(lost)
}
