//! What a server says in answer to a query, decoded as far as tests look at it.

use std::collections::BTreeMap;
use std::io;

use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::{ErrorFields, Message};

#[derive(Debug)]
pub enum Event {
    Columns(Vec<String>),
    Row(Vec<Option<String>>),
    CopyData(String),
    Tag(String),
    Notice(Report),
    Notification {
        channel: String,
        payload: String,
    },
    Error(Report),
    /// The server has closed the connection.
    Closed,
}

/// The fields of an error or a notice, by the letters that the protocol gives them.
#[derive(Debug)]
pub struct Report(BTreeMap<char, String>);

#[derive(Debug)]
pub enum Failure {
    Error(Report),
    /// The connection ended, or never began, without a word.
    Lost,
}

impl Event {
    /// `None` for the messages that only acknowledge or frame others.
    pub(super) fn decode(message: &Message) -> io::Result<Option<Self>> {
        Ok(Some(match message {
            Message::RowDescription(body) => {
                Self::Columns(body.fields().map(|field| Ok(field.name().to_owned())).collect()?)
            }
            Message::DataRow(body) => {
                Self::Row(body.ranges().map(|at| Ok(at.map(|at| text(&body.buffer()[at])))).collect()?)
            }
            Message::CopyData(body) => Self::CopyData(text(body.data())),
            Message::CommandComplete(body) => Self::Tag(body.tag()?.to_owned()),
            Message::NoticeResponse(body) => Self::Notice(Report::decode(body.fields())?),
            Message::NotificationResponse(body) => Self::Notification {
                channel: body.channel()?.to_owned(),
                payload: body.message()?.to_owned(),
            },
            Message::ErrorResponse(body) => Self::Error(Report::decode(body.fields())?),
            _ => return Ok(None),
        }))
    }
}

impl Report {
    pub(super) fn decode(fields: ErrorFields<'_>) -> io::Result<Self> {
        fields.map(|field| Ok((char::from(field.type_()), text(field.value_bytes())))).collect().map(Self)
    }

    pub fn field(&self, letter: char) -> Option<&str> {
        self.0.get(&letter).map(String::as_str)
    }

    pub fn severity(&self) -> &str {
        self.field('S').expect("a severity")
    }

    pub fn code(&self) -> &str {
        self.field('C').expect("an SQLSTATE")
    }

    pub fn message(&self) -> &str {
        self.field('M').expect("a message")
    }
}

impl Failure {
    /// Whether the session ended because its server went down.
    pub fn is_shutdown(&self) -> bool {
        match self {
            Self::Error(report) => matches!(report.code(), "57P01" | "57P02"),
            Self::Lost => true,
        }
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
