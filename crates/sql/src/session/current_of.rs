//! WHERE CURRENT OF: the stored row that a cursor is on.
//!
//! The plan of a cursor ends each row with hidden columns, the TIDs of the stored rows that it came from.
//! The cursor's snapshot may be older than the statement's, so the statement is given every later version
//! of the row too, and changes the one that it sees.

use cohort_types::{Array, Value};
use cohort_wire::{Result, error};

use super::Session;
use super::declare::no_cursor;
use super::portal::Lifetime;
use crate::catalog::Oid;
use crate::engine_error::OrSql;
use crate::exec::{from_tid, to_tid};

impl Session {
    /// An array of TIDs.
    pub(crate) fn current_of(&self, name: &str, table: Oid, table_name: &str) -> Result<Value> {
        let refusal = |reason: &str| error!(INVALID_CURSOR_STATE, "cursor \"{name}\" {reason}");
        let about_table = |reason: &str| Err(refusal(&format!("{reason} table \"{table_name}\"")));
        let portals = self.portals.borrow();
        let portal = portals.get(name).ok_or_else(|| no_cursor(name))?;
        let plan = portal.command.plan().filter(|plan| !plan.changes_rows());
        let plan = plan.ok_or_else(|| refusal("is not a SELECT query"))?;
        if portal.lifetime == Lifetime::Session {
            return Err(refusal("is held from a previous transaction"));
        }
        let mut places = plan.tracked.iter().enumerate().filter(|(_, tracked)| tracked.oid == table);
        let (place, heap) = match (places.next(), places.next()) {
            (Some((place, tracked)), None) => (place, tracked.heap()),
            (Some(_), Some(_)) => return about_table("has multiple FOR UPDATE/SHARE references to"),
            _ if plan.writes.is_some() => {
                return about_table("does not have a FOR UPDATE/SHARE reference to");
            }
            _ => return about_table("is not a simply updatable scan of"),
        };
        let ctid = portal.current_value(plan.columns.len() + place);
        let Value::Int(ctid) = ctid.ok_or_else(|| refusal("is not positioned on a row"))?? else {
            return Ok(Value::Null);
        };
        let versions = heap.with_successors(&self.txn, to_tid(ctid)).sql()?;
        Ok(Array::new(versions.into_iter().map(from_tid).collect()).into())
    }
}
