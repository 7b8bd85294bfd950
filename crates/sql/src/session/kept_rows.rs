//! The rows that a portal keeps, which go to a temporary file past `work_mem`.

use std::rc::Rc;

use super::Session;
use super::command::Command;
use crate::exec::Spool;

pub type KeptRows = Spool<Rc<Session>>;

impl Session {
    /// An empty place for the rows of a command.
    pub(super) fn kept_rows(&self, command: &Command) -> KeptRows {
        let hidden = command.plan().map_or(0, |plan| plan.tracked.len());
        Spool::new(self.shared(), command.result_types().len() + hidden)
    }
}
