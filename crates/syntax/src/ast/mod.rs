//! The syntax tree: what a statement says, before any name in it is looked up.
//!
//! The tree has one form for each meaning. The parser rewrites SQL's alternative spellings, and the
//! node that results lists the spellings that lead to it. Identifiers are already folded to lower
//! case, unless they were quoted, and cut to 63 bytes. Every `offset` counts bytes from the start of
//! the parsed text.

mod ddl;
mod dml;
mod expr;
mod name;
mod query;
mod role;
mod utility;

use std::ops::Range;

pub use ddl::*;
pub use dml::*;
pub use expr::*;
pub use name::*;
pub use query::*;
pub use role::*;
pub use utility::*;

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub kind: StatementKind,
    /// From the first token to the end of the last, without the semicolon.
    pub range: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    Query(Box<Query>),
    Insert(Box<Insert>),
    Update(Box<Update>),
    Delete(Box<Delete>),
    Copy(Box<CopyStatement>),
    Transaction(Transaction),
    Set(Set),
    /// `SHOW name`, or `SHOW ALL` without one.
    Show(Option<String>),
    /// `SET CONSTRAINTS`. No names means `ALL`.
    SetConstraints {
        names: Vec<QualifiedName>,
        deferred: bool,
    },
    Lock {
        tables: Vec<QualifiedName>,
        mode: TableLockMode,
        nowait: bool,
    },
    Listen(String),
    /// `UNLISTEN channel`, or `UNLISTEN *` without one.
    Unlisten(Option<String>),
    Notify {
        channel: String,
        payload: String,
    },
    Prepare {
        name: String,
        parameter_types: Vec<TypeName>,
        statement: Box<Statement>,
    },
    Execute {
        name: String,
        args: Vec<Expr>,
    },
    /// `DEALLOCATE name`, or `DEALLOCATE ALL` without one.
    Deallocate(Option<String>),
    DeclareCursor(Box<DeclareCursor>),
    /// `FETCH`, or `MOVE` if `discard_rows` is set.
    Fetch {
        cursor: String,
        direction: FetchDirection,
        discard_rows: bool,
    },
    /// `CLOSE name`, or `CLOSE ALL` without one.
    Close(Option<String>),
    Discard(Discard),
    /// `EXPLAIN ANALYZE VERBOSE` gives the options `analyze` and `verbose`.
    Explain {
        options: Vec<NamedOption>,
        statement: Box<Statement>,
    },
    Vacuum(Maintenance),
    Analyze(Maintenance),
    Checkpoint,
    Truncate {
        tables: Vec<QualifiedName>,
        restart_identity: bool,
        cascade: bool,
    },
    Ddl(Box<Ddl>),
}
