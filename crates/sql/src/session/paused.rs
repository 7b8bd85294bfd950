//! A query that yields one row at a time.
//!
//! The executor pushes rows and has no notion of stopping halfway. So the query runs on a fiber of its
//! own, which pauses inside the sink after each row.
//!
//! ```text
//! next ─► advance ─► scan ─► sink, pause ─► a row
//! next ─► advance ─────────► end of scan ─► no row
//! ```

use std::cell::Cell;
use std::rc::Rc;

use cohort_storage::Snapshot;
use cohort_storage::fiber::{self, Fiber};
use cohort_types::Value;
use cohort_wire::{Result, error};

use super::Session;
use super::command::Command;

/// Each keeps a stack, which is two of the memory mappings that a process may have.
const MAX_PAUSED_PER_SESSION: usize = 256;
const MAX_PAUSED_PER_BACKEND: usize = 10_000;

/// All that decides a query's rows.
pub struct Query {
    pub command: Rc<Command>,
    pub values: Vec<Value>,
    pub snapshot: Snapshot,
}

pub struct PausedQuery {
    /// `None` once the query has ended.
    fiber: Option<Fiber<Result<()>>>,
    /// The list for the next row. To be resumed without one tells the query to stop.
    row: Rc<Cell<Option<Vec<Value>>>>,
    session: Rc<Session>,
}

impl PausedQuery {
    pub fn new(session: &Session, query: Rc<Query>) -> Result<Self> {
        let counts = [&session.paused_queries, &session.backend.paused_queries];
        if counts[0].get() >= MAX_PAUSED_PER_SESSION || counts[1].get() >= MAX_PAUSED_PER_BACKEND {
            return Err(error!(PROGRAM_LIMIT_EXCEEDED, "too many suspended portals").with_detail(format!(
                "A session can have {MAX_PAUSED_PER_SESSION}, and a backend {MAX_PAUSED_PER_BACKEND}."
            )));
        }
        for count in counts {
            count.set(count.get() + 1);
        }
        let (session, row) = (session.shared(), Rc::new(Cell::new(None::<Vec<Value>>)));
        let fiber = Fiber::new({
            let (session, row) = (Rc::clone(&session), Rc::clone(&row));
            move || {
                let wanted = || row.take().ok_or_else(|| error!(QUERY_CANCELED, "portal was closed"));
                let mut list = wanted()?;
                let Query { command, values, snapshot } = &*query;
                let mut hand_over = |values: &[Value]| {
                    values.clone_into(&mut list);
                    row.set(Some(std::mem::take(&mut list)));
                    fiber::pause();
                    list = wanted()?;
                    Ok(())
                };
                session.run_plan(command, snapshot, values, &mut hand_over).map(drop)
            }
        });
        Ok(Self { fiber: Some(fiber), row, session })
    }

    /// Puts the next row in `row`, or returns false at the end.
    pub fn next(&mut self, row: &mut Vec<Value>) -> Result<bool> {
        let Some(mut fiber) = self.fiber.take() else { return Ok(false) };
        self.row.set(Some(std::mem::take(row)));
        if let Some(ended) = fiber.advance() {
            return ended.map(|()| false);
        }
        self.fiber = Some(fiber);
        *row = self.row.take().unwrap_or_default();
        Ok(true)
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
