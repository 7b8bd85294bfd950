//! Statements that change rows: INSERT, UPDATE, DELETE and COPY.

use super::{
    Expr, FromItem, Ident, IndexKey, NamedOption, QualifiedName, Query, SelectItem, StatementKind, Subscript,
    With,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Insert {
    pub with: Option<With>,
    pub table: QualifiedName,
    pub alias: Option<Ident>,
    pub columns: Vec<TargetColumn>,
    pub overriding: Option<Overriding>,
    /// `None` for `DEFAULT VALUES`.
    pub source: Option<Box<Query>>,
    pub on_conflict: Option<OnConflict>,
    pub returning: Option<Returning>,
}

/// `OVERRIDING {SYSTEM | USER} VALUE`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overriding {
    System,
    User,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OnConflict {
    pub target: ConflictTarget,
    pub action: ConflictAction,
    pub offset: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ConflictTarget {
    /// Only with `DO NOTHING`.
    Any,
    Index {
        keys: Vec<IndexKey>,
        predicate: Option<Expr>,
    },
    Constraint(Ident),
}

#[derive(Clone, Debug, PartialEq)]
pub enum ConflictAction {
    Nothing,
    Update { assignments: Vec<Assignment>, filter: Option<Expr> },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Update {
    pub with: Option<With>,
    pub table: QualifiedName,
    pub alias: Option<Ident>,
    pub assignments: Vec<Assignment>,
    pub from: Vec<FromItem>,
    /// `WHERE CURRENT OF`
    pub cursor: Option<Ident>,
    pub filter: Option<Expr>,
    pub returning: Option<Returning>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Assignment {
    /// `a = 1`. `(a, b) = (1, 2)` is two of these.
    Value { target: TargetColumn, value: Expr },
    /// `(a, b) = (SELECT ...)`
    Query { targets: Vec<TargetColumn>, query: Box<Query> },
}

/// A column to store into, or a part of it: `a`, `a[1]`.
#[derive(Clone, Debug, PartialEq)]
pub struct TargetColumn {
    pub name: Ident,
    pub subscripts: Vec<Subscript>,
    /// The `b` of `a.b`. The binder refuses it, since no column is composite.
    pub field: Option<Ident>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Delete {
    pub with: Option<With>,
    pub table: QualifiedName,
    pub alias: Option<Ident>,
    pub using: Vec<FromItem>,
    /// `WHERE CURRENT OF`
    pub cursor: Option<Ident>,
    pub filter: Option<Expr>,
    pub returning: Option<Returning>,
}

/// `RETURNING [WITH (OLD AS old_alias, NEW AS new_alias)] items`
#[derive(Clone, Debug, PartialEq)]
pub struct Returning {
    pub old_alias: Option<Ident>,
    pub new_alias: Option<Ident>,
    pub items: Vec<SelectItem>,
}

/// COPY from or to the client. The server's files and programs are refused.
#[derive(Clone, Debug, PartialEq)]
pub struct CopyStatement {
    pub kind: CopyKind,
    /// In the parenthesized spelling: `CSV FORCE QUOTE *` gives `format csv` and `force_quote *`.
    pub options: Vec<NamedOption>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CopyKind {
    In {
        table: QualifiedName,
        columns: Vec<Ident>,
        filter: Option<Expr>,
    },
    Out {
        table: QualifiedName,
        columns: Vec<Ident>,
    },
    /// Of a query, INSERT, UPDATE or DELETE.
    OutOfStatement(StatementKind),
}
