//! Queries: SELECT, VALUES and set operations, with their FROM clauses.

use std::ops::Range;

use super::{Expr, Ident, QualifiedName, StatementKind, TypeName, Window};

/// Parentheses leave no node: the clauses of `(SELECT ... ORDER BY a) LIMIT 1` land in one query.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub with: Option<With>,
    pub body: QueryBody,
    pub order_by: Vec<OrderBy>,
    /// `LIMIT` or `FETCH FIRST`. `LIMIT ALL` is a NULL literal.
    pub limit: Option<Box<Expr>>,
    pub with_ties: bool,
    /// `OFFSET`
    pub skip: Option<Box<Expr>>,
    pub locking: Vec<Locking>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum QueryBody {
    /// `TABLE t` is `SELECT * FROM t`.
    Select(Box<Select>),
    Values(Vec<Vec<Expr>>),
    SetOperation {
        op: SetOperator,
        all: bool,
        left: Box<Query>,
        right: Box<Query>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetOperator {
    Union,
    Intersect,
    Except,
}

/// A statement with `SELECT ... INTO` becomes [`super::Ddl::CreateTableAs`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Select {
    pub distinct: Distinct,
    pub items: Vec<SelectItem>,
    pub from: Vec<FromItem>,
    /// `WHERE`
    pub filter: Option<Expr>,
    /// `GROUP BY (a, b)` is `GROUP BY a, b`.
    pub group_by: Vec<Expr>,
    /// With ROLLUP, CUBE or GROUPING SETS, `group_by` has the expressions within those too.
    pub grouping_sets: Option<GroupingSets>,
    /// `GROUP BY ()` leaves `group_by` empty and, if there is no `HAVING`, puts `TRUE` here.
    pub having: Option<Expr>,
    pub windows: Vec<(Ident, Window)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct GroupingSets {
    /// `GROUP BY DISTINCT`
    pub distinct: bool,
    pub items: Vec<GroupingItem>,
    pub offset: u32,
}

/// The ranges are positions in [`Select::group_by`].
#[derive(Clone, Debug, PartialEq)]
pub enum GroupingItem {
    Keys(Range<usize>),
    Rollup(Vec<Range<usize>>),
    Cube(Vec<Range<usize>>),
    Sets(Vec<GroupingItem>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Distinct {
    #[default]
    No,
    Rows,
    On(Vec<Expr>),
}

/// An output column, or several if `expr` is a star.
#[derive(Clone, Debug, PartialEq)]
pub struct SelectItem {
    pub expr: Expr,
    pub alias: Option<String>,
}

/// `USING <` is ascending and `USING >` descending.
#[derive(Clone, Debug, PartialEq)]
pub struct OrderBy {
    pub expr: Expr,
    pub descending: bool,
    /// Without a `NULLS` clause, the same as `descending`.
    pub nulls_first: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct With {
    pub recursive: bool,
    pub ctes: Vec<Cte>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cte {
    pub name: Ident,
    pub columns: Vec<Ident>,
    pub materialized: Option<bool>,
    /// A query, INSERT, UPDATE or DELETE.
    pub statement: StatementKind,
}

/// `FOR strength [OF tables] [NOWAIT | SKIP LOCKED]`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Locking {
    pub strength: LockStrength,
    pub tables: Vec<Ident>,
    pub wait: LockWait,
}

/// From weakest to strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LockStrength {
    KeyShare,
    Share,
    NoKeyUpdate,
    Update,
}

/// Of two clauses on one table, the greater wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LockWait {
    Block,
    SkipLocked,
    NoWait,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FromItem {
    /// `ONLY` leaves no trace, here or elsewhere: no table has descendants.
    Table {
        name: QualifiedName,
        alias: Option<Alias>,
    },
    Subquery {
        query: Box<Query>,
        lateral: bool,
        alias: Option<Alias>,
    },
    /// One function, or the several of `ROWS FROM (...)`. Functions are always lateral.
    ///
    /// `unnest(a, b)` is `ROWS FROM (unnest(a), unnest(b))`.
    Functions {
        functions: Vec<TableFunction>,
        ordinality: bool,
        alias: Option<Alias>,
    },
    Join(Box<Join>),
    Sample(Box<Sample>),
}

/// `table TABLESAMPLE method (percent) REPEATABLE (seed)`
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub table: FromItem,
    pub method: Ident,
    pub percent: Expr,
    pub seed: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TableFunction {
    /// A call, or a form that looks like one, such as `COALESCE(...)` or `CAST(...)`.
    pub call: Expr,
    /// `AS (name type, ...)`, for a function that returns `record`.
    pub columns: Vec<(Ident, TypeName)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alias {
    pub name: Ident,
    pub columns: Vec<Ident>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Join {
    pub kind: JoinKind,
    pub left: FromItem,
    pub right: FromItem,
    pub condition: JoinCondition,
    /// `(a JOIN b ON ...) AS alias`
    pub alias: Option<Alias>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JoinCondition {
    /// `CROSS JOIN`, whose kind is [`JoinKind::Inner`].
    Cross,
    On(Expr),
    Using {
        columns: Vec<Ident>,
        alias: Option<Ident>,
    },
    Natural,
}

impl From<QueryBody> for Query {
    fn from(body: QueryBody) -> Self {
        Self {
            with: None,
            body,
            order_by: Vec::new(),
            limit: None,
            with_ties: false,
            skip: None,
            locking: Vec::new(),
        }
    }
}
