//! A position in a result, and the moves of FETCH and MOVE.
//!
//! ```text
//! position   0        1     2     3        4
//!            before   row   row   row      after
//! ```
//!
//! The query runs only as far as the cursor has been. A SCROLL cursor keeps the rows that it passes, so
//! that it can go back. One declared with neither SCROLL nor NO SCROLL most often never does, so it keeps
//! nothing. At its first step back it runs its query again, under the same snapshot, and keeps the rows.

use std::rc::Rc;

use cohort_syntax::ast::FetchDirection;
use cohort_types::Value;
use cohort_wire::{Result, error};

use super::Session;
use super::command::{Command, Sink};
use super::paused::{PausedQuery, Query};
use crate::engine_error::OrSql;
use crate::exec::Spool;

/// The rows that a portal keeps, which go to a temporary file past `work_mem`.
pub type KeptRows = Spool<Rc<Session>>;

#[derive(Default)]
pub struct Cursor {
    pub scrolls: bool,
    position: u64,
    /// `None` once all rows have been produced.
    running: Option<PausedQuery>,
    produced: u64,
    /// The last so many of the rows produced. Without it, `row` is the last one.
    kept: Option<KeptRows>,
    row: Vec<Value>,
    /// What to run again for a step back.
    rerun: Option<Rc<Query>>,
    /// How many TIDs each row ends with, which the client does not see.
    hidden: usize,
    /// Its snapshot keeps those TIDs from being reused, even after the last row.
    pin: Option<Rc<Query>>,
}

impl Cursor {
    pub fn new(session: &Session, query: Query, scroll: Option<bool>) -> Result<Self> {
        let query = Rc::new(query);
        let hidden = query.command.plan().map_or(0, |plan| plan.tracked.len());
        Ok(Self {
            hidden,
            pin: (hidden > 0).then(|| Rc::clone(&query)),
            scrolls: scroll != Some(false),
            kept: (scroll == Some(true)).then(|| session.kept_rows(&query.command)),
            rerun: scroll.is_none().then(|| Rc::clone(&query)),
            running: Some(PausedQuery::new(session, query)?),
            ..Self::default()
        })
    }

    /// A cursor over the rows of a statement that has finished.
    pub fn over(rows: KeptRows) -> Self {
        Self { produced: rows.len() as u64, kept: Some(rows), ..Self::default() }
    }

    /// Runs the query to its end and keeps the rows in `store`, unless it keeps them already. The
    /// cursor then needs no transaction.
    pub fn detach(&mut self, store: KeptRows) -> Result<()> {
        self.pin = None;
        self.kept.get_or_insert(store);
        self.produce(u64::MAX)
    }

    /// Moves, and gives the rows that the move selects to `sink`, if there is one. Returns their number.
    pub fn fetch(
        &mut self,
        session: &Session,
        direction: FetchDirection,
        sink: Option<Sink<'_>>,
    ) -> Result<u64> {
        use FetchDirection::{Absolute, Backward, Forward, Relative};
        let target = match direction {
            Forward(0) | Backward(0) | Relative(0) if sink.is_none() || !self.is_on_row() => {
                return Ok(self.is_on_row().into());
            }
            Forward(0) | Backward(0) => self.position,
            Forward(count) => return self.walk(session, count.signum(), count.unsigned_abs(), sink),
            Backward(count) => return self.walk(session, -count.signum(), count.unsigned_abs(), sink),
            Relative(count) => {
                self.check_direction(count)?;
                self.position.saturating_add_signed(count)
            }
            Absolute(0) if self.position == 0 => return Ok(0),
            Absolute(count @ 0..) => count.unsigned_abs(),
            Absolute(count) => {
                self.check_direction(count)?;
                self.go_to(session, u64::MAX)?;
                self.position.saturating_add_signed(count)
            }
        };
        if target <= self.position && (target <= self.produced || self.running.is_some()) {
            self.check_direction(-1)?;
        }
        self.go_to(session, target)?;
        if let Some(sink) = sink.filter(|_| self.is_on_row()) {
            sink(self.current_row()?)?;
        }
        Ok(self.is_on_row().into())
    }

    fn walk(&mut self, session: &Session, step: i64, limit: u64, mut sink: Option<Sink<'_>>) -> Result<u64> {
        self.check_direction(step)?;
        for count in 0..limit {
            self.go_to(session, self.position.saturating_add_signed(step))?;
            if !self.is_on_row() {
                return Ok(count);
            }
            if let Some(sink) = &mut sink {
                sink(self.current_row()?)?;
            }
            session.txn.tick().sql()?;
        }
        Ok(limit)
    }

    fn check_direction(&self, step: i64) -> Result<()> {
        if step < 0 && !self.scrolls {
            return Err(error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "cursor can only scan forward")
                .with_hint("Declare it with SCROLL option to enable backward scan."));
        }
        Ok(())
    }

    fn is_on_row(&self) -> bool {
        (1..=self.produced).contains(&self.position)
    }

    /// Stops after the last row if there are too few.
    fn go_to(&mut self, session: &Session, target: u64) -> Result<()> {
        if let Some(query) = self.rerun.take_if(|_| target < self.position) {
            (self.running, self.produced) = (None, 0);
            self.kept = Some(session.kept_rows(&query.command));
            self.running = Some(PausedQuery::new(session, query)?);
        }
        self.produce(target)?;
        self.position = target.min(self.produced + 1);
        Ok(())
    }

    fn produce(&mut self, count: u64) -> Result<()> {
        while self.produced < count
            && let Some(query) = &mut self.running
        {
            if query.next(&mut self.row)? {
                self.produced += 1;
                self.kept.as_mut().map_or(Ok(()), |kept| kept.push(&self.row))?;
            } else {
                self.running = None;
            }
        }
        Ok(())
    }

    fn current_row(&mut self) -> Result<&[Value]> {
        if let Some(kept) = &self.kept {
            kept.read(self.place_in(kept), |row| row.clone_into(&mut self.row))?;
        }
        Ok(&self.row[..self.row.len() - self.hidden])
    }

    /// `None` unless it is on a row.
    pub fn current_value(&self, column: usize) -> Option<Result<Value>> {
        self.is_on_row().then(|| match &self.kept {
            Some(kept) => kept.read(self.place_in(kept), |row| row[column].clone()),
            None => Ok(self.row[column].clone()),
        })
    }

    fn place_in(&self, kept: &KeptRows) -> usize {
        kept.len() - 1 - (self.produced - self.position) as usize
    }
}

impl Session {
    /// An empty place for the rows of a command.
    pub(super) fn kept_rows(&self, command: &Command) -> KeptRows {
        let hidden = command.plan().map_or(0, |plan| plan.tracked.len());
        Spool::new(self.shared(), command.result_types().len() + hidden)
    }
}
