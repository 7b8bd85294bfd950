//! The client's error type.

use std::error::Error as _;
use std::fmt;

use tokio_postgres::error::Severity;

use crate::{DbError, SqlState};

/// The result of any call that talks to the server.
pub type Result<T> = std::result::Result<T, Error>;

/// An error from the server, a broken connection, or a value that does not fit its type.
#[derive(Debug)]
pub struct Error(pub(crate) tokio_postgres::Error);

impl Error {
    /// All that the server said, if the error is the server's.
    pub fn as_db_error(&self) -> Option<&DbError> {
        self.0.as_db_error()
    }

    /// The SQLSTATE, if the error is the server's.
    pub fn code(&self) -> Option<&SqlState> {
        self.0.code()
    }

    /// Whether this is a serialization failure (40001) or a deadlock (40P01), after which the
    /// same transaction may well succeed.
    pub fn is_conflict(&self) -> bool {
        matches!(self.code(), Some(&SqlState::T_R_SERIALIZATION_FAILURE | &SqlState::T_R_DEADLOCK_DETECTED))
    }

    /// Whether the session has ended, with or without a last word from the server.
    pub fn is_closed(&self) -> bool {
        let severity = self.as_db_error().and_then(DbError::parsed_severity);
        self.0.is_closed() || matches!(severity, Some(Severity::Fatal | Severity::Panic))
    }
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        Self(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.as_db_error(), self.0.source()) {
            (Some(error), _) => write!(f, "{} (SQLSTATE {})", error.message(), error.code().code()),
            (None, Some(cause)) => write!(f, "{}: {cause}", self.0),
            (None, None) => self.0.fmt(f),
        }
    }
}

impl std::error::Error for Error {}
