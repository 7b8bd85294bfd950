//! Statements about the session: transactions, settings, cursors, locks and maintenance.

use super::{Ident, NamedOption, QualifiedName, Statement};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Transaction {
    /// `BEGIN`, or `START TRANSACTION` if `start` is set. They differ only in their command tags.
    Begin {
        modes: TransactionModes,
        start: bool,
    },
    /// `COMMIT` or `END`
    Commit {
        chain: bool,
    },
    /// `ROLLBACK` or `ABORT`
    Rollback {
        chain: bool,
    },
    Savepoint(String),
    Release(String),
    RollbackTo(String),
    Prepare(String),
    CommitPrepared(String),
    RollbackPrepared(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TransactionModes {
    pub isolation: Option<IsolationLevel>,
    pub read_only: Option<bool>,
    pub deferrable: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IsolationLevel {
    ReadUncommitted,
    ReadCommitted,
    RepeatableRead,
    Serializable,
}

/// SET and RESET. Special forms go by their setting's name, in SHOW too.
///
/// | Written | Setting |
/// |---|---|
/// | `TIME ZONE` | `timezone` |
/// | `NAMES` | `client_encoding` |
/// | `SCHEMA` | `search_path` |
/// | `ROLE` | `role` |
/// | `SESSION AUTHORIZATION` | `session_authorization` |
/// | `TRANSACTION ISOLATION LEVEL` (SHOW, RESET) | `transaction_isolation` |
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Set {
    Value {
        name: String,
        value: SetValue,
        local: bool,
    },
    /// `RESET name`, or `RESET ALL` without one.
    Reset(Option<String>),
    /// `SET TRANSACTION modes`
    Transaction(TransactionModes),
    /// `SET SESSION CHARACTERISTICS AS TRANSACTION modes`
    SessionCharacteristics {
        modes: TransactionModes,
        local: bool,
    },
    /// `SET TRANSACTION SNAPSHOT 'id'`
    Snapshot(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SetValue {
    Default,
    /// `FROM CURRENT`
    Current,
    /// Words, strings and signed numbers, without their quotes. `SET TIME ZONE INTERVAL '2:00'` gives
    /// the one item `INTERVAL '2:00'`.
    List(Vec<String>),
}

/// From weakest to strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TableLockMode {
    AccessShare,
    RowShare,
    RowExclusive,
    ShareUpdateExclusive,
    Share,
    ShareRowExclusive,
    Exclusive,
    AccessExclusive,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DeclareCursor {
    pub name: String,
    pub binary: bool,
    /// `SCROLL`, `NO SCROLL` or neither.
    pub scroll: Option<bool>,
    pub hold: bool,
    /// Always a query.
    pub statement: Statement,
}

/// `NEXT` is `Forward(1)`, `PRIOR` is `Backward(1)`, `FIRST` is `Absolute(1)` and `LAST` is
/// `Absolute(-1)`. Counts may be negative or zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FetchDirection {
    Forward(i64),
    Backward(i64),
    Absolute(i64),
    Relative(i64),
}

impl FetchDirection {
    /// The count that `ALL` stands for.
    pub const ALL: i64 = i64::MAX;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Discard {
    All,
    Plans,
    Sequences,
    Temporary,
}

/// VACUUM or ANALYZE.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Maintenance {
    /// `VACUUM FULL FREEZE VERBOSE ANALYZE` gives the options of those names.
    pub options: Vec<NamedOption>,
    /// Each with the columns to analyze. No tables means all of them.
    pub tables: Vec<(QualifiedName, Vec<Ident>)>,
}
