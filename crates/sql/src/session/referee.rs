//! Answers [`cohort_wire::pace`] for whichever session is running.

use std::cell::Cell;
use std::rc::Rc;

use cohort_storage::{Error, Signal, alarm, memory};
use cohort_wire::Result;

use super::Session;
use crate::engine_error::{OrSql, to_sql};

thread_local!(static RUNNING: Cell<Option<Rc<Session>>> = const { Cell::new(None) });

pub(super) fn referee(bytes: usize) -> Result<()> {
    if bytes > 0 {
        memory::check(bytes).sql()?;
    }
    if !alarm::is_ringing() {
        return Ok(());
    }
    let running = RUNNING.take();
    RUNNING.set(running.clone());
    running.map_or(Ok(()), |session| session.answer_alarm())
}

impl Session {
    /// Runs `turn`, which resumes this session's fiber.
    #[inline]
    pub fn take_turn<T>(self: &Rc<Self>, turn: impl FnOnce() -> T) -> T {
        RUNNING.set(Some(Rc::clone(self)));
        let result = self.observe_turn(turn);
        RUNNING.set(None);
        result
    }

    /// A check for interrupts that is cheap enough for each step of an expression.
    #[inline]
    pub(crate) fn heed_alarm(&self) -> Result<()> {
        if alarm::is_ringing() { self.answer_alarm() } else { Ok(()) }
    }

    /// A cancel stays in force until it is reported, since some callers only try an expression out.
    #[cold]
    fn answer_alarm(&self) -> Result<()> {
        self.txn.tick().map_err(|error| {
            if error == Error::Cancelled {
                self.txn.engine().signal(self.txn.pid(), None, Signal::Cancel);
            }
            to_sql(error)
        })
    }
}
