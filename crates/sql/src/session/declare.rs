//! DECLARE, FETCH, MOVE and CLOSE, and what the end of a transaction does to a session's portals.

use cohort_syntax::ast::{DeclareCursor, FetchDirection};
use cohort_types::Value;
use cohort_wire::{Error, Format, Formats, Result, error};

use super::Session;
use super::command::{Command, Sink};
use super::paused::Query;
use super::portal::{Lifetime, Portal};
use crate::plan::Options;

pub(super) fn no_cursor(name: &str) -> Error {
    error!(INVALID_CURSOR_NAME, "cursor \"{name}\" does not exist")
}

impl Session {
    pub(super) fn declare(&self, cursor: &DeclareCursor, whole: &Command, values: &[Value]) -> Result<()> {
        let statement = || Some(cursor.statement.kind.clone());
        let parameter_types = &whole.parameter_types[..];
        let allow_parameters = !parameter_types.is_empty();
        let options = Options { parameter_types, allow_parameters, tracks_rows: true, ..Options::default() };
        let mut command = self.compile("", statement(), options)?;
        if !command.can_pause() {
            let message = "DECLARE CURSOR must not contain data-modifying statements in WITH";
            return Err(error!(FEATURE_NOT_SUPPORTED, "{message}"));
        }
        let locking = command.plan().and_then(|plan| plan.writes?.strip_prefix("SELECT "));
        let refuse = |form: &str, kind: &str, clause: &str| {
            Err(error!(FEATURE_NOT_SUPPORTED, "DECLARE {form} ... {clause} is not supported")
                .with_detail(format!("{kind} cursors must be READ ONLY.")))
        };
        let scroll = match (locking, cursor.scroll) {
            (Some(clause), _) if cursor.hold => return refuse("CURSOR WITH HOLD", "Holdable", clause),
            (Some(clause), Some(true)) => return refuse("SCROLL CURSOR", "Scrollable", clause),
            (Some(_), _) => Some(false),
            // After the commit its query cannot be run again.
            (None, None) if cursor.hold => Some(true),
            (None, scroll) => scroll,
        };
        if !cursor.hold {
            self.require_block("DECLARE CURSOR")?;
        }
        self.check_portal_name(&cursor.name)?;
        let snapshot = self.snapshot_for(&mut command, || Ok(statement()))?;
        let mut portal = Portal::declare(self, Query { command, values: values.to_vec(), snapshot }, scroll)?;
        portal.source = Some(whole.sql.clone());
        if cursor.binary {
            portal.formats = Formats::All(Format::Binary);
        }
        if cursor.hold {
            portal.lifetime = Lifetime::Hold;
            self.may_hold_cursors.set(true);
        }
        self.portals.borrow_mut().insert(&cursor.name, portal);
        Ok(())
    }

    /// Refuses the name of a new portal if it is taken, or if there are too many.
    pub(super) fn check_portal_name(&self, name: &str) -> Result<()> {
        let portals = self.portals.borrow();
        if portals.get(name).is_some() {
            return Err(error!(DUPLICATE_CURSOR, "cursor \"{name}\" already exists"));
        }
        portals.check_room("portals", super::named::MAX_PORTALS)
    }

    /// FETCH, or MOVE if there is no sink.
    pub(super) fn fetch(&self, name: &str, direction: FetchDirection, sink: Option<Sink<'_>>) -> Result<u64> {
        let mut portal = self.portals.borrow_mut().remove(name).ok_or_else(|| no_cursor(name))?;
        let fetched = portal.fetch(self, name, direction, sink);
        self.portals.borrow_mut().insert(name, portal);
        fetched
    }

    /// How a FETCH of the simple protocol sends its rows.
    pub(super) fn cursor_formats(&self, name: &str) -> Formats {
        self.portals.borrow().get(name).map_or(Formats::TEXT, |it| it.formats.clone())
    }

    pub(super) fn close_cursor(&self, name: &str) -> Result<()> {
        self.portals.borrow_mut().remove(name).map(drop).ok_or_else(|| no_cursor(name))
    }

    pub(super) fn close_all_portals(&self) {
        self.portals.take();
    }

    /// Closes the transaction's portals that were opened after the savepoint with this number, or all for 0.
    #[inline]
    pub(super) fn close_portals(&self, savepoint: u64) {
        let stays =
            |portal: &Portal| portal.lifetime == Lifetime::Session || portal.savepoints_before < savepoint;
        self.portals.borrow_mut().retain(stays);
    }

    pub(super) fn has_cursors_to_hold(&self) -> bool {
        self.portals.borrow().named().any(|portal| portal.lifetime == Lifetime::Hold)
    }

    /// Before a commit: reads the rest of each cursor WITH HOLD, and closes the transaction's other portals.
    #[inline]
    pub(super) fn finish_portals(&self) -> Result<()> {
        if !self.may_hold_cursors.get() {
            self.close_portals(0);
            return Ok(());
        }
        let mut portals = self.portals.borrow_mut();
        portals.retain(|portal| portal.lifetime != Lifetime::Transaction);
        portals.named_mut().filter(|it| it.lifetime == Lifetime::Hold).try_for_each(|it| it.detach(self))
    }

    /// After a commit: the cursors WITH HOLD become the session's, or go if the commit has failed.
    #[inline]
    pub(super) fn hold_cursors(&self, committed: bool) {
        if self.may_hold_cursors.take() {
            if committed {
                self.portals.borrow_mut().named_mut().for_each(|portal| portal.lifetime = Lifetime::Session);
            }
            self.close_portals(0);
        }
    }

    /// Whether a query that is still open reads the table, whose files must then stay as they are.
    pub(crate) fn has_open_portal_on(&self, table: u32) -> bool {
        let portals = self.portals.borrow();
        portals.get("").into_iter().chain(portals.named()).any(|portal| portal.reads(table))
    }
}
