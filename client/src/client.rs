//! A connection, with its cache of prepared statements.

use std::num::NonZeroUsize;
use std::pin::pin;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use futures_util::SinkExt;
use lru::LruCache;
use tokio_postgres::config::{ChannelBinding, SslMode, SslNegotiation};
use tokio_postgres::types::ToSql;
use tokio_postgres::{Config, Row, Statement};

use crate::transaction::Trouble;
use crate::transport::Negotiated;
use crate::{Error, Result, Retry, Settings, SqlState, Transport};

/// How many prepared statements a connection keeps. The least recently used one makes room.
pub const CACHED_STATEMENTS: NonZeroUsize = NonZeroUsize::new(256).unwrap();

/// The values of `$1`, `$2` and so on.
pub type Params<'a> = [&'a (dyn ToSql + Sync)];

/// One session with a server. Dropping it ends the session.
///
/// A statement is prepared the first time that its text is seen, and takes one round trip from
/// then on. If a schema change alters its result columns, the server refuses it once with 0A000,
/// and the next call prepares it afresh.
pub struct Client {
    pub(crate) connection: tokio_postgres::Client,
    pub(crate) retry: Retry,
    state: Mutex<State>,
}

pub(crate) struct State {
    statements: LruCache<String, Statement>,
    /// The worst error since the current transaction began.
    pub(crate) trouble: Trouble,
}

impl Client {
    /// Connects to a URL such as `postgres://user:password@host:5454/database?sslmode=verify-full`.
    ///
    /// For a Unix socket, give its folder as the host: `postgres:///database?host=/path&port=5454`.
    /// libpq's `key=value` form works too, and the `PG*` variables supply what is left out. This must be
    /// called inside a tokio runtime, on which it spawns the task that drives the socket.
    pub async fn connect(url: &str) -> Result<Self> {
        Self::connect_with(&url.parse()?).await
    }

    /// Like [`connect`](Self::connect), for settings that were put together one by one.
    pub async fn connect_with(settings: &Settings) -> Result<Self> {
        let transport = Transport::open(settings).await?;
        let mut config = Config::new();
        config.user(settings.user()).dbname(settings.database());
        // This pair makes tokio-postgres ask the server for nothing, and call `Negotiated` at once.
        config.ssl_mode(SslMode::Require).ssl_negotiation(SslNegotiation::Direct);
        settings.password(&transport.host, transport.port).map(|it| config.password(it));
        settings.get("options").map(|it| config.options(it));
        settings.get("application_name").map(|it| config.application_name(it));
        if transport.requires_binding {
            config.channel_binding(ChannelBinding::Require);
        }
        let login = async { config.connect_raw(transport, Negotiated).await.map_err(Error::from) };
        let (connection, driver) = settings.in_time(login).await?;
        // If the driver fails, every call on the client reports the closed connection.
        tokio::spawn(driver);
        let state = State { statements: LruCache::new(CACHED_STATEMENTS), trouble: Trouble::None };
        Ok(Self { connection, retry: Retry::default(), state: Mutex::new(state) })
    }

    /// Runs one statement, and gives the number of rows that it affected.
    pub async fn execute(&self, sql: &str, params: &Params<'_>) -> Result<u64> {
        self.checked(sql, self.connection.execute(&self.prepare(sql).await?, params).await)
    }

    /// Runs one statement, and gives its rows.
    pub async fn query(&self, sql: &str, params: &Params<'_>) -> Result<Vec<Row>> {
        self.checked(sql, self.connection.query(&self.prepare(sql).await?, params).await)
    }

    /// Runs a statement that must give exactly one row.
    pub async fn query_one(&self, sql: &str, params: &Params<'_>) -> Result<Row> {
        self.checked(sql, self.connection.query_one(&self.prepare(sql).await?, params).await)
    }

    /// Runs a statement that must give at most one row.
    pub async fn query_opt(&self, sql: &str, params: &Params<'_>) -> Result<Option<Row>> {
        self.checked(sql, self.connection.query_opt(&self.prepare(sql).await?, params).await)
    }

    /// Runs statements separated by semicolons, without preparing them, and discards their rows.
    pub async fn batch(&self, sql: &str) -> Result<()> {
        self.checked(sql, self.connection.batch_execute(sql).await)
    }

    /// Runs a `COPY ... FROM STDIN` on `chunks`, which need not end where rows do. Gives the row count.
    pub async fn copy_in(&self, sql: &str, chunks: impl IntoIterator<Item: Into<Bytes>>) -> Result<u64> {
        let copy = async {
            let mut sink = pin!(self.connection.copy_in::<_, Bytes>(sql).await?);
            for chunk in chunks {
                sink.feed(chunk.into()).await?;
            }
            sink.finish().await
        };
        self.checked(sql, copy.await)
    }

    pub(crate) async fn prepare(&self, sql: &str) -> Result<Statement> {
        if let Some(statement) = self.state().statements.get(sql) {
            return Ok(statement.clone());
        }
        let statement = self.checked(sql, self.connection.prepare(sql).await)?;
        self.state().statements.put(sql.to_owned(), statement.clone());
        Ok(statement)
    }

    /// Every result passes through here, so that the cache and the transaction learn of errors.
    pub(crate) fn checked<T>(
        &self,
        sql: &str,
        result: std::result::Result<T, tokio_postgres::Error>,
    ) -> Result<T> {
        result.map_err(Error::from).inspect_err(|error| {
            let mut state = self.state();
            state.trouble = state.trouble.max(Trouble::of(error));
            // Its result columns have changed, or DEALLOCATE has removed it.
            if let Some(&SqlState::FEATURE_NOT_SUPPORTED | &SqlState::INVALID_SQL_STATEMENT_NAME) =
                error.code()
            {
                state.statements.pop(sql);
            }
        })
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
