//! ALTER TABLE.

use cohort_storage::LockMode;
use cohort_syntax::ast::{AlterAction, QualifiedName};
use cohort_wire::{Error, Result, SqlState, error};

use super::constraint::{self, Rows};
use super::{open_for_change, skip};
use crate::session::Session;

pub(super) fn alter_table(
    session: &Session,
    name: &QualifiedName,
    if_exists: bool,
    actions: &[AlterAction],
) -> Result<()> {
    let table = match open_for_change(session, name, LockMode::AccessExclusive) {
        Err(error)
            if if_exists
                && [SqlState::UNDEFINED_TABLE, SqlState::INVALID_SCHEMA_NAME].contains(&error.code) =>
        {
            skip(session, &error!(UNDEFINED_TABLE, "relation \"{}\" does not exist", name.name));
            return Ok(());
        }
        opened => opened?,
    };
    let constraints = actions.iter().map(|action| match action {
        AlterAction::AddConstraint(constraint) => Ok(constraint),
        other => Err(Error::unsupported(format_args!("ALTER TABLE ... {}", action_name(other)))),
    });
    constraint::add(session, table, &constraints.collect::<Result<Vec<_>>>()?, Rows::Existing)
}

fn action_name(action: &AlterAction) -> &'static str {
    match action {
        AlterAction::Rename(_) => "RENAME",
        AlterAction::SetSchema(_) => "SET SCHEMA",
        AlterAction::SetOwner(_) => "OWNER TO",
        AlterAction::SetOptions(_) | AlterAction::Sequence(_) => "SET",
        AlterAction::ResetOptions(_) => "RESET",
        AlterAction::SetPersistence(_) => "SET LOGGED or UNLOGGED",
        AlterAction::AddColumn { .. } => "ADD COLUMN",
        AlterAction::DropColumn { .. } => "DROP COLUMN",
        AlterAction::RenameColumn { .. } => "RENAME COLUMN",
        AlterAction::AlterColumn { .. } => "ALTER COLUMN",
        AlterAction::AddConstraint(_) => "ADD CONSTRAINT",
        AlterAction::DropConstraint { .. } => "DROP CONSTRAINT",
        AlterAction::RenameConstraint { .. } => "RENAME CONSTRAINT",
        AlterAction::AlterConstraint { .. } => "ALTER CONSTRAINT",
        AlterAction::ValidateConstraint(_) => "VALIDATE CONSTRAINT",
        AlterAction::AddEnumLabel { .. } => "ADD VALUE",
        AlterAction::RenameEnumLabel { .. } => "RENAME VALUE",
    }
}
