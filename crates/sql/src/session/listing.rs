//! A session's prepared statements and cursors, as `pg_prepared_statements` and `pg_cursors` list them.

use cohort_types::Type;
use cohort_wire::Format;

use super::Session;
use super::portal::Lifetime;

pub struct PreparedInfo {
    pub name: String,
    pub sql: String,
    pub prepared_at: i64,
    pub parameter_types: Vec<Type>,
    pub result_types: Option<Vec<Type>>,
    /// Made by PREPARE, and not by a Parse message.
    pub from_sql: bool,
}

pub struct CursorInfo {
    pub name: String,
    pub sql: String,
    pub holdable: bool,
    pub binary: bool,
    pub scrollable: bool,
    pub created_at: i64,
}

impl Session {
    pub(crate) fn prepared_statements(&self) -> Vec<PreparedInfo> {
        let statements = self.statements.borrow();
        let infos = statements.by_name().into_iter().map(|(name, prepared)| PreparedInfo {
            name: name.into(),
            sql: prepared.source.as_deref().unwrap_or(&prepared.command.sql).into(),
            prepared_at: prepared.time,
            parameter_types: prepared.command.parameter_types.clone(),
            result_types: prepared.command.result.as_ref().map(|result| result.types.clone()),
            from_sql: prepared.source.is_some(),
        });
        infos.collect()
    }

    pub(crate) fn cursors(&self) -> Vec<CursorInfo> {
        let portals = self.portals.borrow();
        let infos = portals.by_name().into_iter().map(|(name, portal)| CursorInfo {
            name: name.into(),
            sql: portal.source.as_deref().unwrap_or(&portal.command.sql).into(),
            holdable: portal.lifetime != Lifetime::Transaction,
            binary: portal.source.is_some() && portal.formats.get(0) == Format::Binary,
            scrollable: portal.scrolls(),
            created_at: portal.time,
        });
        infos.collect()
    }
}
