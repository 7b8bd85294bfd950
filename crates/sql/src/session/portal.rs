//! A portal: a command with its parameters, which can be run a few rows at a time.
//!
//! The executor pushes rows and has no notion of stopping halfway. So a query with a row limit runs
//! on a fiber of its own, which pauses inside the sink when the limit is reached.
//!
//! ```text
//! Execute 2 ─► advance ─► scan ─► sink, sink, pause ─► PortalSuspended
//! Execute 2 ─► advance ─────────► sink, end of scan ─► CommandComplete
//! ```
//!
//! A statement that writes must not be left half done. It runs to its end, and its rows are held.

use std::cell::Cell;
use std::collections::VecDeque;
use std::mem;
use std::rc::Rc;

use cohort_storage::Snapshot;
use cohort_storage::fiber::{self, Fiber};
use cohort_types::Value;
use cohort_wire::{Formats, Result, error};

use super::Session;
use super::command::{Command, Sink, parse_one};
use super::output::Completion;
use crate::plan;

/// Each keeps a stack, which is two of the memory mappings that a process may have.
const MAX_PAUSED_PER_SESSION: usize = 256;
const MAX_PAUSED_PER_BACKEND: usize = 10_000;

pub struct Portal {
    pub command: Rc<Command>,
    pub formats: Formats,
    /// How many savepoints the session had made when this was opened.
    pub savepoints_before: u64,
    state: State,
}

enum State {
    /// A query has its snapshot from the start.
    Query(Vec<Value>, Snapshot),
    Statement(Vec<Value>),
    Paused(PausedQuery),
    /// The rows that are left of a finished statement.
    Held(VecDeque<Vec<Value>>, Option<Completion>),
    Spent,
}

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
        let state = if command.plan().is_some_and(|plan| plan.command == plan::Command::Select) {
            let original = Rc::clone(&command);
            State::Query(values, session.snapshot_for(&mut command, || parse_one(&original.sql))?)
        } else {
            State::Statement(values)
        };
        Ok(Self { command, formats, savepoints_before: session.savepoints_made(), state })
    }

    pub fn execute(&mut self, session: &Session, name: &str, limit: Option<u64>) -> Result<Outcome> {
        let Self { command, formats, state, .. } = self;
        let mut write = |row: &[Value]| session.write_row(command.result_types(), formats, row);
        let completion = match (mem::replace(state, State::Spent), limit) {
            (State::Query(values, snapshot), None) => {
                let completion = session.run_plan(command, &snapshot, &values, &mut write)?;
                session.recycle(values);
                completion
            }
            (State::Query(values, snapshot), Some(_)) => {
                let query = PausedQuery::new(session, Rc::clone(command), formats.clone(), values, snapshot)?;
                *state = State::Paused(query);
                return self.execute(session, name, limit);
            }
            (State::Paused(mut query), _) => {
                let Some(completion) = query.fetch(limit)? else {
                    *state = State::Paused(query);
                    return Ok(None);
                };
                completion
            }
            (State::Statement(values), Some(_)) if command.result.is_some() => {
                let mut rows = VecDeque::new();
                let completion = run(session, command, values, &mut |row| {
                    rows.push_back(row.to_vec());
                    Ok(())
                })?;
                *state = State::Held(rows, completion);
                return self.execute(session, name, limit);
            }
            (State::Statement(values), _) => run(session, command, values, &mut write)?,
            (State::Held(mut rows, completion), _) => {
                let count = limit.unwrap_or(u64::MAX).min(rows.len() as u64);
                rows.drain(..count as usize).try_for_each(|row| write(&row))?;
                if limit == Some(count) {
                    *state = State::Held(rows, completion);
                    return Ok(None);
                }
                recount(completion, count)
            }
            (State::Spent, _) => {
                return Err(error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "portal \"{name}\" cannot be run"));
            }
        };
        if command.result.is_some() || completion.is_none() {
            *state = State::Held(VecDeque::new(), completion);
        }
        Ok(Some(completion))
    }
}

/// The session may have run DDL since Bind, and a write must know of every index. So it checks again.
fn run(
    session: &Session,
    command: &Rc<Command>,
    values: Vec<Value>,
    sink: Sink<'_>,
) -> Result<Option<Completion>> {
    let valid = session.revalidate(command)?.unwrap_or_else(|| Rc::clone(command));
    let completion = session.run(valid, || parse_one(&command.sql), &values, sink);
    session.recycle(values);
    completion
}

/// A tag counts only the rows of the Execute that it answers.
fn recount(completion: Option<Completion>, rows: u64) -> Option<Completion> {
    completion.map(|completion| Completion { count: completion.count.and(Some(rows)), ..completion })
}

struct PausedQuery {
    /// `None` once the query has ended.
    fiber: Option<Fiber<Result<Option<Completion>>>>,
    /// How many more rows to send before pausing. To be resumed with none tells the query to stop.
    allowance: Rc<Cell<u64>>,
    session: Rc<Session>,
}

impl PausedQuery {
    fn new(
        session: &Session,
        command: Rc<Command>,
        formats: Formats,
        values: Vec<Value>,
        snapshot: Snapshot,
    ) -> Result<Self> {
        let counts = [&session.paused_queries, &session.backend.paused_queries];
        if counts[0].get() >= MAX_PAUSED_PER_SESSION || counts[1].get() >= MAX_PAUSED_PER_BACKEND {
            return Err(error!(PROGRAM_LIMIT_EXCEEDED, "too many suspended portals").with_detail(format!(
                "A session can have {MAX_PAUSED_PER_SESSION}, and a backend {MAX_PAUSED_PER_BACKEND}."
            )));
        }
        for count in counts {
            count.set(count.get() + 1);
        }
        let session = session.this.upgrade().expect("a session in use is alive");
        let allowance = Rc::new(Cell::new(0_u64));
        let fiber = Fiber::new({
            let (session, allowance) = (Rc::clone(&session), Rc::clone(&allowance));
            move || {
                session.run_plan(&command, &snapshot, &values, &mut |row| {
                    session.write_row(command.result_types(), &formats, row)?;
                    allowance.update(|rows| rows - 1);
                    if allowance.get() == 0 {
                        fiber::pause();
                    }
                    if allowance.get() == 0 {
                        Err(error!(QUERY_CANCELED, "portal was closed"))
                    } else {
                        Ok(())
                    }
                })
            }
        });
        Ok(Self { fiber: Some(fiber), allowance, session })
    }

    fn fetch(&mut self, limit: Option<u64>) -> Result<Outcome> {
        let limit = limit.unwrap_or(u64::MAX);
        self.allowance.set(limit);
        let mut fiber = self.fiber.take().expect("only a query that is paused is kept");
        let Some(ended) = fiber.advance() else {
            self.fiber = Some(fiber);
            return Ok(None);
        };
        Ok(Some(recount(ended?, limit - self.allowance.get())))
    }
}

impl Drop for PausedQuery {
    fn drop(&mut self) {
        if let Some(mut fiber) = self.fiber.take() {
            fiber.advance();
        }
        for count in [&self.session.paused_queries, &self.session.backend.paused_queries] {
            count.set(count.get() - 1);
        }
    }
}
