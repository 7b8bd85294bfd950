//! A portal: a command with its parameters, which can be run a few rows at a time. Bind and DECLARE
//! both make one, and both Execute and FETCH read from it.
//!
//! ```text
//! Execute, all rows ─► runs straight into the output
//! Execute 2, FETCH  ─► cursor ─┬─ a query: paused between rows
//!                              └─ a statement that writes: run to its end, and its rows kept
//! ```

use std::mem;
use std::rc::Rc;

use cohort_storage::Snapshot;
use cohort_syntax::ast::FetchDirection;
use cohort_types::Value;
use cohort_wire::{Formats, Result, error};

use super::Session;
use super::command::{Command, Sink, changed_result, parse_one};
use super::cursor::Cursor;
use super::output::Completion;
use super::paused::Query;

pub struct Portal {
    pub command: Rc<Command>,
    pub formats: Formats,
    pub lifetime: Lifetime,
    /// How many savepoints the session had made when this was opened.
    pub savepoints_before: u64,
    /// The text of the DECLARE that made it, if one did.
    pub source: Option<Box<str>>,
    pub time: i64,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    Transaction,
    /// WITH HOLD: it becomes the session's if its transaction commits.
    Hold,
    Session,
}

enum State {
    /// A query has its snapshot from the start.
    Query(Vec<Value>, Snapshot),
    Statement(Vec<Value>),
    Open(Box<Cursor>, Option<Completion>),
    /// No rows are left.
    Finished(Option<Completion>),
    /// It has failed, or has run and had no rows to give.
    Spent,
}

const SELECT: Option<Completion> = Some(Completion { tag: "SELECT", count: Some(0) });

/// How an Execute ended: `None` if the portal is suspended, or else with the statement's completion.
pub type Outcome = Option<Option<Completion>>;

impl Portal {
    /// The command must be valid.
    #[inline]
    pub fn open(
        session: &Session,
        mut command: Rc<Command>,
        values: Vec<Value>,
        formats: Formats,
    ) -> Result<Self> {
        let state = if command.can_pause() {
            let original = Rc::clone(&command);
            State::Query(values, session.snapshot_for(&mut command, || parse_one(&original.sql))?)
        } else {
            State::Statement(values)
        };
        let (lifetime, savepoints_before) = (Lifetime::Transaction, session.savepoints_made());
        let time = session.timing.statement_start.get();
        Ok(Self { command, formats, lifetime, savepoints_before, source: None, time, state })
    }

    pub fn declare(session: &Session, query: Query, scroll: Option<bool>) -> Result<Self> {
        Ok(Self {
            command: Rc::clone(&query.command),
            formats: Formats::TEXT,
            lifetime: Lifetime::Transaction,
            savepoints_before: session.savepoints_made(),
            source: None,
            time: session.timing.statement_start.get(),
            state: State::Open(Box::new(Cursor::new(session, query, scroll)?), SELECT),
        })
    }

    pub fn execute(&mut self, session: &Session, name: &str, limit: Option<u64>) -> Result<Outcome> {
        let Self { command, formats, state, .. } = self;
        let mut write = |row: &[Value]| session.write_row(command.result_types(), formats, row);
        let completion = match mem::replace(state, State::Spent) {
            State::Query(values, snapshot) if limit.is_none() => {
                let completion = session.run_plan(command, &snapshot, &values, &mut write)?;
                session.recycle(values);
                completion
            }
            State::Statement(values) if limit.is_none() || command.result.is_none() => {
                run(session, command, values, &mut write)?
            }
            other => {
                let (mut cursor, completion) = other.into_cursor(session, command, name)?;
                let direction = FetchDirection::Forward(limit.map_or(FetchDirection::ALL, u64::cast_signed));
                let count = cursor.fetch(session, direction, Some(&mut write))?;
                *state = State::Open(cursor, completion);
                // A tag counts only the rows of the Execute that it answers.
                let recount = |whole: Completion| Completion { count: whole.count.and(Some(count)), ..whole };
                return Ok((limit != Some(count)).then(|| completion.map(recount)));
            }
        };
        if command.result.is_some() || completion.is_none() {
            *state = State::Finished(completion);
        }
        Ok(Some(completion))
    }

    /// See [`Cursor::fetch`].
    pub fn fetch(
        &mut self,
        session: &Session,
        name: &str,
        direction: FetchDirection,
        sink: Option<Sink<'_>>,
    ) -> Result<u64> {
        let state = mem::replace(&mut self.state, State::Spent);
        let (mut cursor, completion) = state.into_cursor(session, &self.command, name)?;
        let count = cursor.fetch(session, direction, sink)?;
        self.state = State::Open(cursor, completion);
        Ok(count)
    }

    /// Readies a cursor WITH HOLD to outlive its transaction.
    pub fn detach(&mut self, session: &Session) -> Result<()> {
        let State::Open(cursor, _) = &mut self.state else { return Ok(()) };
        cursor.detach(session.kept_rows(&self.command))
    }

    /// A column of the row that it is on, which may be a hidden one.
    pub fn current_value(&self, column: usize) -> Option<Result<Value>> {
        if let State::Open(cursor, _) = &self.state { cursor.current_value(column) } else { None }
    }

    pub fn scrolls(&self) -> bool {
        matches!(&self.state, State::Open(cursor, _) if cursor.scrolls)
    }

    /// Whether it may yet read from the table.
    pub fn reads(&self, table: u32) -> bool {
        self.lifetime != Lifetime::Session
            && matches!(self.state, State::Query(..) | State::Open(..))
            && self.command.can_pause()
            && self.command.plan().is_some_and(|plan| plan.dependencies.uses(table))
    }
}

impl State {
    fn into_cursor(
        self,
        session: &Session,
        command: &Rc<Command>,
        name: &str,
    ) -> Result<(Box<Cursor>, Option<Completion>)> {
        match self {
            Self::Open(cursor, completion) => Ok((cursor, completion)),
            Self::Finished(completion) => Ok((Box::default(), completion)),
            Self::Query(values, snapshot) => {
                let query = Query { command: Rc::clone(command), values, snapshot };
                Ok((Box::new(Cursor::new(session, query, Some(false))?), SELECT))
            }
            Self::Statement(values) if command.result.is_some() => {
                let mut rows = session.kept_rows(command);
                let completion = run(session, command, values, &mut |row| rows.push(row))?;
                Ok((Box::new(Cursor::over(rows)), completion))
            }
            Self::Statement(_) | Self::Spent => {
                Err(error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "portal \"{name}\" cannot be run"))
            }
        }
    }
}

/// The session may have run DDL since Bind, and a write must know of every index. So it checks again.
fn run(
    session: &Session,
    command: &Rc<Command>,
    values: Vec<Value>,
    sink: Sink<'_>,
) -> Result<Option<Completion>> {
    let valid = match session.revalidate(command)? {
        Some(fresh) if fresh.result.is_some() && !fresh.has_result_of(command) => {
            return Err(changed_result());
        }
        fresh => fresh.unwrap_or_else(|| Rc::clone(command)),
    };
    let completion = session.run(valid, || parse_one(&command.sql), &values, sink);
    session.recycle(values);
    completion
}
