//! The parts of a statement, which differ in what they may contain.

use cohort_syntax::ast::FrameUnits;

/// The part of a statement that is being bound, which decides what it may contain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Clause {
    /// The select list, ORDER BY or DISTINCT ON.
    #[default]
    Targets,
    FromSubquery,
    FromFunction,
    JoinOn,
    Where,
    GroupBy,
    Having,
    Filter,
    /// The PARTITION BY or ORDER BY of a window.
    Window,
    Frame(FrameUnits),
    Limit,
    Offset,
    Values,
    /// The only row of an INSERT's VALUES.
    InsertRow,
    Update,
    Returning,
    Check,
    Default,
    IndexExpression,
    IndexPredicate,
    /// The USING of ALTER COLUMN ... TYPE.
    Transform,
    CopyWhere,
    Execute,
}

impl Clause {
    /// Completes "... are not allowed in".
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Targets => "SELECT",
            Self::FromSubquery => "FROM clause of their own query level",
            Self::FromFunction => "functions in FROM",
            Self::JoinOn => "JOIN conditions",
            Self::Where => "WHERE",
            Self::GroupBy => "GROUP BY",
            Self::Having => "HAVING",
            Self::Filter => "FILTER",
            Self::Window => "window definitions",
            Self::Frame(FrameUnits::Rows) => "window ROWS",
            Self::Frame(FrameUnits::Range) => "window RANGE",
            Self::Frame(FrameUnits::Groups) => "window GROUPS",
            Self::Limit => "LIMIT",
            Self::Offset => "OFFSET",
            Self::Values | Self::InsertRow => "VALUES",
            Self::Update => "UPDATE",
            Self::Returning => "RETURNING",
            Self::Check => "check constraints",
            Self::Default => "DEFAULT expressions",
            Self::IndexExpression => "index expressions",
            Self::IndexPredicate => "index predicates",
            Self::Transform => "transform expressions",
            Self::CopyWhere => "COPY FROM WHERE conditions",
            Self::Execute => "EXECUTE parameters",
        }
    }
}
