//! A session that costs the generator as little as it can: one write and one read for each statement.
//!
//! It sends what `pgbench -M prepared` sends. Values go both ways as text, and the server infers the
//! parameters' types.

use std::collections::HashMap;
use std::fmt::{self, Display, Write};
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, ensure};
use bytes::BytesMut;
use cohort_client::{Settings, Transport};
use fallible_iterator::FallibleIterator;
use postgres_protocol::IsNull;
use postgres_protocol::message::backend::{DataRowBody, ErrorResponseBody, Message};
use postgres_protocol::message::frontend;

/// COPY data is sent whenever this much has gathered.
const COPY_BYTES: usize = 64 << 10;

/// Dropping it ends the session.
pub struct Connection {
    settings: Settings,
    transport: Transport,
    inbox: BytesMut,
    outbox: BytesMut,
    /// The name of each prepared statement, by its text.
    statements: HashMap<String, String>,
}

/// What the server said, up to the point where it waits for the client.
#[derive(Default)]
struct Reply {
    has_parsed: bool,
    /// The number in the last command tag.
    count: u64,
    error: Option<ServerError>,
}

impl Reply {
    fn count(self) -> Result<u64> {
        self.error.map_or(Ok(self.count), |error| Err(error.into()))
    }
}

impl Connection {
    pub async fn open(settings: &Settings) -> Result<Self> {
        let (mut transport, mut inbox) = (Transport::open(settings).await?, BytesMut::new());
        transport.log_in(settings, &mut inbox, || None).await?;
        let (outbox, statements) = (BytesMut::new(), HashMap::new());
        let mut connection = Self { settings: settings.clone(), transport, inbox, outbox, statements };
        settings.in_time(connection.exchange(drop)).await?.count()?;
        Ok(connection)
    }

    /// A second session with the same settings.
    pub async fn another(&self) -> Result<Self> {
        Self::open(&self.settings).await
    }

    /// Ends the session, and waits until the server has let go of it.
    pub(crate) async fn close(mut self) {
        frontend::terminate(&mut self.outbox);
        // The only answer is the end of the stream.
        _ = self.exchange(drop).await;
    }

    /// Runs a statement, which is prepared on its first use. Gives the number of rows that it affected.
    pub async fn execute(&mut self, sql: &str, params: &[&dyn Display]) -> Result<u64> {
        self.run(sql, params, drop).await
    }

    pub async fn query(&mut self, sql: &str, params: &[&dyn Display]) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        self.run(sql, params, |row| rows.push(row)).await?;
        Ok(rows)
    }

    pub async fn query_opt(&mut self, sql: &str, params: &[&dyn Display]) -> Result<Option<Row>> {
        let mut last = None;
        let count = self.run(sql, params, |row| last = Some(row)).await?;
        ensure!(count <= 1, "{count} rows instead of one from: {sql}");
        Ok(last)
    }

    pub async fn query_one(&mut self, sql: &str, params: &[&dyn Display]) -> Result<Row> {
        self.query_opt(sql, params).await?.with_context(|| format!("no row from: {sql}"))
    }

    /// The first column of the only row.
    pub async fn value<T: FromStr>(&mut self, sql: &str, params: &[&dyn Display]) -> Result<T> {
        self.query_one(sql, params).await?.get(0)
    }

    /// Runs statements separated by semicolons, without preparing them, and discards their rows.
    pub async fn batch(&mut self, sql: &str) -> Result<()> {
        frontend::query(sql, &mut self.outbox)?;
        self.exchange(drop).await?.count().map(drop)
    }

    /// Runs a `COPY ... FROM STDIN` on `chunks`. Gives the row count.
    pub async fn copy_in(&mut self, sql: &str, chunks: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<u64> {
        self.batch(sql).await?;
        for chunk in chunks {
            for piece in chunk.as_ref().chunks(COPY_BYTES) {
                frontend::CopyData::new(piece)?.write(&mut self.outbox);
                if self.outbox.len() >= COPY_BYTES {
                    self.transport.send(&mut self.outbox).await?;
                }
            }
        }
        frontend::copy_done(&mut self.outbox);
        self.exchange(drop).await?.count()
    }

    async fn run(&mut self, sql: &str, params: &[&dyn Display], each: impl FnMut(Row)) -> Result<u64> {
        let mut new_name = None;
        let name = if let Some(name) = self.statements.get(sql) {
            name
        } else {
            let name = new_name.insert(format!("s{}", self.statements.len()));
            frontend::parse(name, sql, [], &mut self.outbox)?;
            &*name
        };
        let write =
            |value: &&dyn Display, out: &mut BytesMut| Ok(write!(out, "{value}").map(|()| IsNull::No)?);
        frontend::bind("", name, [], params, write, [], &mut self.outbox)
            .map_err(|_| anyhow!("the parameters cannot be sent for: {sql}"))?;
        frontend::execute("", 0, &mut self.outbox)?;
        frontend::sync(&mut self.outbox);
        let reply = self.exchange(each).await?;
        if let Some(name) = new_name.filter(|_| reply.has_parsed) {
            self.statements.insert(sql.to_owned(), name);
        }
        reply.count()
    }

    async fn exchange(&mut self, mut each: impl FnMut(Row)) -> Result<Reply> {
        self.transport.send(&mut self.outbox).await?;
        let mut reply = Reply::default();
        loop {
            match self.transport.receive(&mut self.inbox).await {
                Ok(Message::ParseComplete) => reply.has_parsed = true,
                Ok(Message::DataRow(row)) => each(Row(row)),
                Ok(Message::CommandComplete(done)) => {
                    reply.count = done.tag()?.rsplit(' ').next().and_then(|it| it.parse().ok()).unwrap_or(0);
                }
                Ok(Message::ErrorResponse(error)) => reply.error = Some(ServerError::read(&error)?),
                Ok(Message::ReadyForQuery(_) | Message::CopyInResponse(_)) => return Ok(reply),
                Ok(_) => {}
                // A server that ends a session says why first.
                Err(error) => return Err(reply.error.map_or(error.into(), Into::into)),
            }
        }
    }
}

/// A row of a result, with its values as text.
pub struct Row(DataRowBody);

impl Row {
    /// `None` is NULL.
    pub fn text(&self, column: usize) -> Result<Option<&str>> {
        let range = self.0.ranges().nth(column)?.with_context(|| format!("there is no column {column}"))?;
        Ok(range.map(|range| str::from_utf8(&self.0.buffer()[range])).transpose()?)
    }

    pub fn get<T: FromStr>(&self, column: usize) -> Result<T> {
        let text = self.text(column)?.with_context(|| format!("column {column} is NULL"))?;
        text.parse().ok().with_context(|| format!("column {column} has the unexpected value \"{text}\""))
    }
}

#[derive(Debug, Default)]
pub struct ServerError {
    /// The SQLSTATE.
    pub code: String,
    pub message: String,
}

impl ServerError {
    fn read(body: &ErrorResponseBody) -> Result<Self> {
        let (mut fields, mut error) = (body.fields(), Self::default());
        while let Some(field) = fields.next()? {
            match field.type_() {
                b'C' => error.code = String::from_utf8_lossy(field.value_bytes()).into(),
                b'M' => error.message = String::from_utf8_lossy(field.value_bytes()).into(),
                _ => {}
            }
        }
        Ok(error)
    }

    /// Whether it is a serialization failure or a deadlock, after which a transaction may well succeed.
    pub fn is_conflict(&self) -> bool {
        matches!(self.code.as_str(), "40001" | "40P01")
    }
}

impl Display for ServerError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (SQLSTATE {})", self.message, self.code)
    }
}

impl std::error::Error for ServerError {}
