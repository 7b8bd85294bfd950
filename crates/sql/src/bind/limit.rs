//! Limits on the size of a statement. Past them, binding or planning it would take too long.

use cohort_wire::{Error, Result, SqlState};

pub struct Limit {
    most: usize,
    code: SqlState,
    holder: &'static str,
    items: &'static str,
}

impl Limit {
    pub const TARGETS: Self = Self::new("target lists", 1664, "entries", SqlState::TOO_MANY_COLUMNS);
    pub const JOINED_RELATIONS: Self = Self::new("joins", 250, "relations", SqlState::STATEMENT_TOO_COMPLEX);
    pub const JOINED_COLUMNS: Self = Self::new("joins", 8192, "columns", SqlState::PROGRAM_LIMIT_EXCEEDED);
    pub const AGGREGATES: Self = Self::new("queries", 2048, "aggregates", SqlState::STATEMENT_TOO_COMPLEX);
    pub const WINDOW_CALLS: Self =
        Self::new("queries", 512, "window functions", SqlState::STATEMENT_TOO_COMPLEX);
    pub const PATH_STEPS: Self = Self::new("jsonb subscripts", 64, "steps", SqlState::PROGRAM_LIMIT_EXCEEDED);
    /// A view that is written to has the columns of the view below it copied into its own.
    pub const COPIED_NODES: Self =
        Self::new("updatable views", 65_536, "operands", SqlState::STATEMENT_TOO_COMPLEX);
    pub const VIEWS: Self = Self::new("statements", 4096, "views", SqlState::STATEMENT_TOO_COMPLEX);
    pub const WITH_QUERIES: Self =
        Self::new("statements", 2048, "WITH queries", SqlState::STATEMENT_TOO_COMPLEX);
    pub const SET_CALLS: Self =
        Self::new("queries", 2048, "set-returning calls", SqlState::STATEMENT_TOO_COMPLEX);

    const fn new(holder: &'static str, most: usize, items: &'static str, code: SqlState) -> Self {
        Self { most, code, holder, items }
    }

    pub fn check(self, count: usize) -> Result<()> {
        let Self { most, code, holder, items } = self;
        if count > most {
            return Err(Error::new(code, format!("{holder} can have at most {most} {items}")));
        }
        Ok(())
    }
}
