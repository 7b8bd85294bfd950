//! The client's error type.

use std::error::Error as _;
use std::fmt;

use tokio_postgres::error::Severity;

use crate::{DbError, SqlState};

/// The result of any call that talks to the server.
pub type Result<T> = std::result::Result<T, Error>;

/// An error from the server, a broken connection, or a value that does not fit its type.
#[derive(Debug)]
pub struct Error(Cause);

#[derive(Debug)]
enum Cause {
    Session(tokio_postgres::Error),
    /// The settings are wrong, or no server could be reached with them.
    Setup(String),
}

impl Error {
    pub(crate) fn setup(problem: impl fmt::Display) -> Self {
        Self(Cause::Setup(problem.to_string()))
    }

    fn of_session(&self) -> Option<&tokio_postgres::Error> {
        if let Cause::Session(error) = &self.0 { Some(error) } else { None }
    }

    /// All that the server said, if the error is the server's.
    pub fn as_db_error(&self) -> Option<&DbError> {
        self.of_session()?.as_db_error()
    }

    /// The SQLSTATE, if the error is the server's.
    pub fn code(&self) -> Option<&SqlState> {
        self.of_session()?.code()
    }

    /// Whether this is a serialization failure (40001) or a deadlock (40P01), after which the
    /// same transaction may well succeed.
    pub fn is_conflict(&self) -> bool {
        matches!(self.code(), Some(&SqlState::T_R_SERIALIZATION_FAILURE | &SqlState::T_R_DEADLOCK_DETECTED))
    }

    /// Whether the session has ended, with or without a last word from the server.
    pub fn is_closed(&self) -> bool {
        let severity = self.as_db_error().and_then(DbError::parsed_severity);
        self.of_session().is_some_and(tokio_postgres::Error::is_closed)
            || matches!(severity, Some(Severity::Fatal | Severity::Panic))
    }
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        Self(Cause::Session(error))
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::setup(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let error = match &self.0 {
            Cause::Session(error) => error,
            Cause::Setup(problem) => return f.write_str(problem),
        };
        match (error.as_db_error(), error.source()) {
            (Some(error), _) => write!(f, "{} (SQLSTATE {})", error.message(), error.code().code()),
            (None, Some(cause)) => write!(f, "{error}: {cause}"),
            (None, None) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {}
