//! Expressions.

use super::{Ident, OrderBy, QualifiedName, Query, QueryBody, TypeName};

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    /// Where an error about this node points: its operator if it has one, or else its first token.
    pub offset: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Literal(Literal),
    /// `$n`, with `n` as written. `$0` is for the binder to refuse.
    Parameter(u32),
    /// `a`, `t.a`, `s.t.a`: one part or more.
    Column(Vec<String>),
    /// `*`, `t.*`, `s.t.*`: the parts before the star.
    Star(Vec<String>),
    /// `(base).name`, or `(base).*` without a name.
    Field {
        base: Box<Expr>,
        name: Option<String>,
    },
    /// `base[1][2:3]`: adjacent subscripts share a node.
    Subscript {
        base: Box<Expr>,
        subscripts: Vec<Subscript>,
    },
    /// `DEFAULT`. The grammar admits it anywhere; the binder only as a value to store.
    Default,
    /// A prefix operator.
    Unary {
        op: String,
        operand: Box<Expr>,
    },
    /// An infix operator. `!=` is `<>`, and `OPERATOR(pg_catalog.+)` is `+`.
    ///
    /// `[NOT] LIKE` is `[!]~~` and `[NOT] ILIKE` is `[!]~~*`; with `ESCAPE`, the right side is
    /// `like_escape(pattern, escape)`. `[NOT] SIMILAR TO` is `[!]~` with the right side
    /// `similar_to_escape(pattern [, escape])`.
    Binary {
        op: String,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// Two operands or more.
    And(Vec<Expr>),
    /// Two operands or more.
    Or(Vec<Expr>),
    Not(Box<Expr>),
    /// `operand IS [NOT] test`, `ISNULL`, `NOTNULL`
    Is {
        operand: Box<Expr>,
        test: IsTest,
        negated: bool,
    },
    /// `left IS [NOT] DISTINCT FROM right`
    IsDistinct {
        left: Box<Expr>,
        right: Box<Expr>,
        negated: bool,
    },
    Between {
        operand: Box<Expr>,
        low: Box<Expr>,
        high: Box<Expr>,
        symmetric: bool,
        negated: bool,
    },
    InList {
        operand: Box<Expr>,
        list: Vec<Expr>,
        negated: bool,
    },
    /// `left op ANY (array)`, or `ALL`.
    QuantifiedArray {
        op: String,
        all: bool,
        left: Box<Expr>,
        array: Box<Expr>,
    },
    /// `left op ANY (query)`, or `ALL`. `IN (query)` is `= ANY`, and `NOT IN` is [`Self::Not`] of it.
    QuantifiedQuery {
        op: String,
        all: bool,
        left: Box<Expr>,
        query: Box<Query>,
    },
    /// `(query)` as a value.
    Subquery(Box<Query>),
    Exists(Box<Query>),
    /// `ARRAY(query)`
    ArrayQuery(Box<Query>),
    /// `ARRAY[a, b]`. The inner brackets of `ARRAY[[1], [2]]` are arrays too.
    Array(Vec<Expr>),
    /// `ROW(a, b)` or `(a, b)`
    Row(Vec<Expr>),
    /// `CASE [operand] WHEN .0 THEN .1 ... [ELSE otherwise] END`
    Case {
        operand: Option<Box<Expr>>,
        branches: Vec<(Expr, Expr)>,
        otherwise: Option<Box<Expr>>,
    },
    Coalesce(Vec<Expr>),
    Greatest(Vec<Expr>),
    Least(Vec<Expr>),
    NullIf(Box<Expr>, Box<Expr>),
    /// `CAST(operand AS to)`, `operand::to`, or the typed literal `to 'operand'`.
    Cast {
        operand: Box<Expr>,
        to: Box<TypeName>,
    },
    Collate {
        operand: Box<Expr>,
        collation: Box<QualifiedName>,
    },
    Call(Box<Call>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Literal {
    pub value: LiteralValue,
    /// This literal's index in the list that [`crate::fingerprint`] makes of the same text. No two
    /// nodes share a slot. NULL, booleans, bit strings and what the parser makes up have none.
    pub slot: Option<u32>,
    /// `value` is the negative of the number in the slot, because a minus sign was folded into it.
    pub negated: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LiteralValue {
    Null,
    Boolean(bool),
    /// An `int4` if it fits one, or else an `int8`.
    Integer(i64),
    /// A `numeric`: `1.5`, `-1e3`, `.5`, or an integer beyond `int8`. Decimal, with no underscores.
    Number(String),
    /// Of unknown type until its context gives it one.
    String(String),
    /// `B'101'` as `b101`, and `X'1F'` as `x1F`.
    Bits(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IsTest {
    Null,
    True,
    False,
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Subscript {
    Index(Expr),
    Slice { lower: Option<Expr>, upper: Option<Expr> },
}

/// A call of a plain, aggregate, window or set-returning function.
///
/// SQL's special forms become calls of functions in `pg_catalog`:
///
/// | Written | Call |
/// |---|---|
/// | `EXTRACT(year FROM x)` | `extract('year', x)` |
/// | `SUBSTRING(s FROM a FOR b)`, `SUBSTRING(s SIMILAR a ESCAPE b)` | `substring(s, a, b)` |
/// | `TRIM([BOTH] c FROM s)`, `LEADING`, `TRAILING` | `btrim(s, c)`, `ltrim`, `rtrim` |
/// | `POSITION(a IN s)` | `position(s, a)` |
/// | `OVERLAY(s PLACING t FROM a FOR b)` | `overlay(s, t, a, b)` |
/// | `x AT TIME ZONE z`, `x AT LOCAL` | `timezone(z, x)`, `timezone(x)` |
/// | `(a, b) OVERLAPS (c, d)` | `overlaps(a, b, c, d)` |
/// | `COLLATION FOR (x)` | `pg_collation_for(x)` |
/// | `NORMALIZE(s, NFC)`, `s IS NFC NORMALIZED` | `normalize(s, 'NFC')`, `is_normalized(s, 'NFC')` |
/// | `CURRENT_DATE`, `CURRENT_TIME`, `CURRENT_TIMESTAMP`, `LOCALTIME`, `LOCALTIMESTAMP` | the same name, no arguments |
/// | `CURRENT_USER`, `CURRENT_ROLE`, `USER`, `SESSION_USER`, `SYSTEM_USER` | likewise |
/// | `CURRENT_CATALOG`, `CURRENT_SCHEMA` | likewise |
/// | `CURRENT_TIMESTAMP(3)` and its kin | `current_timestamp()::timestamptz(3)` |
#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::struct_excessive_bools, reason = "each is a clause of its own")]
pub struct Call {
    pub name: QualifiedName,
    pub args: Vec<Expr>,
    /// The names of the last `arg_names.len()` arguments, which were written `name => value`.
    pub arg_names: Vec<Ident>,
    /// `count(*)`
    pub star: bool,
    pub distinct: bool,
    /// The last argument is marked `VARIADIC`.
    pub variadic: bool,
    pub order_by: Vec<OrderBy>,
    /// `order_by` was written in `WITHIN GROUP (...)`.
    pub within_group: bool,
    pub filter: Option<Expr>,
    pub over: Option<Over>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Over {
    /// `OVER name`
    Named(Ident),
    /// `OVER (...)`
    Window(Box<Window>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    /// The named window that this one adds to.
    pub base: Option<Ident>,
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<OrderBy>,
    pub frame: Option<Frame>,
    pub offset: u32,
}

/// The parser has checked that `start` and `end` come in a possible order.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub units: FrameUnits,
    pub start: FrameBound,
    pub end: FrameBound,
    pub exclusion: FrameExclusion,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameUnits {
    Rows,
    Range,
    Groups,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FrameBound {
    UnboundedPreceding,
    Preceding(Expr),
    CurrentRow,
    Following(Expr),
    UnboundedFollowing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameExclusion {
    NoOthers,
    CurrentRow,
    Group,
    Ties,
}

impl Call {
    /// A call with positional arguments and nothing else.
    pub fn plain(name: QualifiedName, args: Vec<Expr>) -> Self {
        Self {
            name,
            args,
            arg_names: Vec::new(),
            star: false,
            distinct: false,
            variadic: false,
            order_by: Vec::new(),
            within_group: false,
            filter: None,
            over: None,
        }
    }
}

impl Expr {
    /// A literal that stands nowhere in the text, and so has no slot.
    pub fn constant(value: LiteralValue, offset: u32) -> Self {
        Self { kind: ExprKind::Literal(Literal { value, slot: None, negated: false }), offset }
    }

    /// The name of an output column that holds this expression and has no alias. With `None`, a
    /// query calls it `?column?`.
    pub fn column_name(&self) -> Option<&str> {
        self.own_name().or_else(|| self.fallback_name())
    }

    /// A name that shows through any casts and `CASE ... ELSE` around the expression.
    fn own_name(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::Column(parts) | ExprKind::Star(parts) => parts.last().map(String::as_str),
            ExprKind::Field { name: Some(name), .. } => Some(name),
            ExprKind::Field { base: inner, .. }
            | ExprKind::Subscript { base: inner, .. }
            | ExprKind::Cast { operand: inner, .. }
            | ExprKind::Collate { operand: inner, .. }
            | ExprKind::Case { otherwise: Some(inner), .. } => inner.own_name(),
            ExprKind::Call(call) => match call.name.name.as_str() {
                "cohort_json_array" | "cohort_jsonb_array" => Some("json_array"),
                name => Some(name).filter(|name| !name.starts_with("cohort_is_json")),
            },
            ExprKind::Subquery(query) => Some(first_column_name(query).unwrap_or("?column?")),
            ExprKind::Exists(_) => Some("exists"),
            ExprKind::Array(_) | ExprKind::ArrayQuery(_) => Some("array"),
            ExprKind::Row(_) => Some("row"),
            ExprKind::Coalesce(_) => Some("coalesce"),
            ExprKind::Greatest(_) => Some("greatest"),
            ExprKind::Least(_) => Some("least"),
            ExprKind::NullIf(..) => Some("nullif"),
            _ => None,
        }
    }

    fn fallback_name(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::Cast { to, .. } => Some(&to.name.name),
            ExprKind::Case { .. } => Some("case"),
            ExprKind::Subscript { base: inner, .. } | ExprKind::Collate { operand: inner, .. } => {
                inner.fallback_name()
            }
            _ => None,
        }
    }
}

fn first_column_name(query: &Query) -> Option<&str> {
    match &query.body {
        QueryBody::Select(select) => {
            let item = select.items.first()?;
            item.alias.as_deref().or_else(|| item.expr.column_name())
        }
        QueryBody::Values(_) => Some("column1"),
        QueryBody::SetOperation { left, .. } => first_column_name(left),
    }
}
