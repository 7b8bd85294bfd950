//! Why the engine could not do what a session asked. Texts and codes are PostgreSQL's.

use cohort_shmem::memory::Exhausted;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("canceling statement due to user request")]
    Cancelled,
    #[error("terminating connection due to administrator command")]
    Terminated,
    #[error("terminating connection due to administrator command")]
    Shutdown,
    #[error("canceling statement due to statement timeout")]
    StatementTimeout,
    #[error("canceling statement due to lock timeout")]
    LockTimeout,
    #[error("terminating connection due to transaction timeout")]
    TransactionTimeout,
    #[error("deadlock detected")]
    Deadlock { detail: String },
    #[error("could not serialize access due to concurrent update")]
    ConcurrentUpdate,
    #[error("could not serialize access due to concurrent delete")]
    ConcurrentDelete,
    #[error("could not serialize access due to read/write dependencies among transactions")]
    Serialization { reason: &'static str },
    /// A step of two-phase commit was refused.
    #[error("{message}")]
    Prepared { code: &'static str, message: String },
    /// Names what there is no room for.
    #[error("out of shared memory")]
    OutOfSharedMemory(&'static str),
    #[error("out of memory")]
    OutOfMemory(Exhausted),
    #[error("sorry, too many clients already")]
    TooManySessions,
    #[error("{0}")]
    Limit(String),
    #[error("{0}")]
    DiskFull(String),
    #[error("{0}")]
    Io(String),
    #[error("{0}")]
    Corrupt(String),
}

impl Error {
    pub fn sqlstate(&self) -> &'static str {
        match self {
            Self::Cancelled | Self::StatementTimeout => "57014",
            Self::Terminated | Self::Shutdown => "57P01",
            Self::LockTimeout => "55P03",
            Self::TransactionTimeout => "25P04",
            Self::Deadlock { .. } => "40P01",
            Self::ConcurrentUpdate | Self::ConcurrentDelete | Self::Serialization { .. } => "40001",
            Self::OutOfSharedMemory(_) | Self::OutOfMemory(_) => "53200",
            Self::Prepared { code, .. } => code,
            Self::TooManySessions => "53300",
            Self::Limit(_) => "54000",
            Self::DiskFull(_) => "53100",
            Self::Io(_) => "58030",
            Self::Corrupt(_) => "XX001",
        }
    }

    pub fn detail(&self) -> Option<String> {
        match self {
            Self::Deadlock { detail } => Some(detail.clone()),
            Self::Serialization { reason } => Some(format!("Reason code: {reason}.")),
            Self::OutOfMemory(limit) => Some(limit.to_string()),
            Self::OutOfSharedMemory(what) => Some(format!("There is no room for more {what}.")),
            _ => None,
        }
    }

    pub fn hint(&self) -> Option<String> {
        match self {
            Self::Serialization { .. } => Some("The transaction might succeed if retried.".into()),
            Self::DiskFull(_) => Some("Check free disk space.".into()),
            _ => None,
        }
    }
}

impl From<Exhausted> for Error {
    fn from(limit: Exhausted) -> Self {
        Self::OutOfMemory(limit)
    }
}

impl From<cohort_disk::Error> for Error {
    fn from(error: cohort_disk::Error) -> Self {
        match error {
            cohort_disk::Error::Corrupt(message) => Self::Corrupt(message),
            _ if error.is_disk_full() => Self::DiskFull(error.to_string()),
            cohort_disk::Error::Io { .. } => Self::Io(error.to_string()),
        }
    }
}
