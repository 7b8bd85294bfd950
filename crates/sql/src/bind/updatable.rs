//! Which columns of a view can be written to, for `information_schema`.

use cohort_syntax::ast::QualifiedName;
use cohort_wire::{Result, SqlState};

use super::Binder;
use crate::catalog::Table;
use crate::plan::{Command, Options};
use crate::session::Session;

/// For each column of a view, whether it takes a value. `None` if not even DELETE works on the view.
pub fn writable_columns(session: &Session, view: &Table) -> Result<Option<Vec<bool>>> {
    let schema = session.catalog.current().schema(view.schema).map(|schema| schema.name.clone());
    let name = QualifiedName { schema, ..QualifiedName::unqualified(&view.name, 0) };
    let mut binder = Binder::new(session, Options::default());
    match binder.scoped(|binder| binder.target(&name, None, Command::Select)) {
        Ok(target) if target.relation.table.is_stored() => {
            let columns = 0..target.range.columns.len();
            Ok(Some(columns.map(|at| target.stored_column(at, Command::Update).is_ok()).collect()))
        }
        Err(error) if !REFUSALS.contains(&error.code) => Err(error),
        _ => Ok(None),
    }
}

/// The view is not simple, leads back to itself, or has just been dropped.
const REFUSALS: [SqlState; 3] = [
    SqlState::OBJECT_NOT_IN_PREREQUISITE_STATE,
    SqlState::INVALID_OBJECT_DEFINITION,
    SqlState::UNDEFINED_TABLE,
];
