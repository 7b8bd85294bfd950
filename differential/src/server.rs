//! A connection, and what a statement comes to on it.

use anyhow::{Context, Result};
use tokio_postgres::{Client, NoTls, SimpleQueryMessage};

#[derive(Debug, PartialEq)]
pub enum Outcome {
    /// The names of the columns' types, and the rows in their text form.
    Rows(Vec<String>, Vec<Vec<Option<String>>>),
    /// An SQLSTATE.
    Error(String),
}

pub struct Server(Client);

impl Server {
    pub async fn connect(url: &str) -> Result<Self> {
        let (client, connection) = tokio_postgres::connect(url, NoTls).await.context("cannot connect")?;
        tokio::spawn(connection);
        Ok(Self(client))
    }

    pub async fn execute(&self, sql: &str) -> Result<()> {
        self.0.batch_execute(sql).await.with_context(|| sql.to_owned())
    }

    /// The rows come sorted, unless the query itself ends by ordering them.
    pub async fn outcome(&self, sql: &str) -> Result<Outcome> {
        let (statement, messages) = match tokio::join!(self.0.prepare(sql), self.0.simple_query(sql)) {
            (Ok(statement), Ok(messages)) => (statement, messages),
            (_, Err(error)) | (Err(error), _) => {
                let code = error.code().with_context(|| format!("{error}: {sql}"))?;
                return Ok(Outcome::Error(code.code().to_owned()));
            }
        };
        let mut rows: Vec<Vec<_>> = Vec::new();
        for message in messages {
            if let SimpleQueryMessage::Row(row) = message {
                rows.push((0..row.len()).map(|column| row.get(column).map(str::to_owned)).collect());
            }
        }
        if !sql.rsplit(')').next().is_some_and(|end| end.contains("ORDER BY")) {
            rows.sort();
        }
        Ok(Outcome::Rows(
            statement.columns().iter().map(|column| column.type_().name().to_owned()).collect(),
            rows,
        ))
    }
}
