//! Defining a foreign key.

use std::rc::Rc;

use cohort_storage::LockMode;
use cohort_syntax::ast::{self, Constraint, Ident, ReferentialAction};
use cohort_wire::{Result, error};

use super::constraint::timing;
use super::{new_oid, open_for_change, put};
use crate::catalog::{Action, Demand, ForeignKey, Index, Object, Oid, Rights, Table, TableKind};
use crate::session::Session;
use crate::table::{Conversion, Link};

/// It keeps writers out of both tables, so that none of them misses the new constraint.
pub(super) const ADD_LOCK: LockMode = LockMode::ShareRowExclusive;

/// Stores the constraint. The caller has locked and stored the child, and is to test its rows.
pub(super) fn add(
    session: &Session,
    table: &Table,
    name: String,
    constraint: &Constraint,
    given: &ast::ForeignKey,
    validated: bool,
) -> Result<Rc<ForeignKey>> {
    let parent = open_for_change(session, &given.table, ADD_LOCK, Demand::OnColumns(Rights::REFERENCES))?;
    if parent.is_view() {
        return Err(error!(WRONG_OBJECT_TYPE, "referenced relation \"{}\" is not a table", parent.name));
    }
    check_persistence(table.kind, parent.kind)?;
    let columns = positions(table, &given.columns)?;
    let mut cleared = positions(table, &given.on_delete_columns)?;
    if let Some(&stray) = cleared.iter().find(|column| !columns.contains(column)) {
        return Err(error!(
            INVALID_COLUMN_REFERENCE,
            "column \"{}\" referenced in ON DELETE SET action must be part of foreign key",
            table.columns[stray].name
        ));
    }
    if cleared.is_empty() {
        cleared.clone_from(&columns);
    }
    cleared.sort_unstable();
    cleared.dedup();
    let assigns = |action| matches!(action, ReferentialAction::SetNull | ReferentialAction::SetDefault);
    let on_update = assigns(given.on_update) || given.on_update == ReferentialAction::Cascade;
    if (on_update || assigns(given.on_delete))
        && columns.iter().any(|&at| table.columns[at].generated.is_some())
    {
        let event = if on_update { "UPDATE" } else { "DELETE" };
        return Err(error!(
            SYNTAX_ERROR,
            "invalid ON {event} action for foreign key constraint containing generated column"
        ));
    }
    let (index, referenced) = referenced_key(session, &parent, &given.referenced)?;
    session.catalog.require_columns(&parent, Rights::REFERENCES, &referenced)?;
    if columns.len() != referenced.len() {
        return Err(error!(
            INVALID_FOREIGN_KEY,
            "number of referencing and referenced columns for foreign key disagree"
        ));
    }
    let key = Rc::new(ForeignKey {
        oid: new_oid(session)?,
        name,
        table: table.oid,
        columns,
        parent: parent.oid,
        referenced,
        index,
        match_full: given.match_full,
        on_update: action(given.on_update),
        on_delete: action(given.on_delete),
        cleared,
        timing: timing(constraint.deferrable, constraint.initially_deferred),
        validated,
    });
    check_types(&key, table, &parent)?;
    put(session, Object::ForeignKey(Rc::clone(&key)))?;
    Ok(key)
}

/// Tests the child's rows. Both tables are locked.
pub(super) fn validate(session: &Session, key: &Rc<ForeignKey>) -> Result<()> {
    Link::new(&session.catalog.current(), key)?.validate(session)
}

pub(super) fn check_types(key: &ForeignKey, child: &Table, parent: &Table) -> Result<()> {
    let mut pairs = key
        .columns
        .iter()
        .zip(&key.referenced)
        .map(|(&from, &to)| (&child.columns[from], &parent.columns[to]));
    let Some((from, to)) = pairs.find(|(from, to)| Conversion::find(from.ty, to.ty).is_none()) else {
        return Ok(());
    };
    Err(error!(DATATYPE_MISMATCH, "foreign key constraint \"{}\" cannot be implemented", key.name).with_detail(format!(
        "Key columns \"{}\" of the referencing table and \"{}\" of the referenced table are of incompatible types: {} and {}.",
        from.name, to.name, from.ty, to.ty
    )))
}

/// A parent must last as long as its children.
fn check_persistence(child: TableKind, parent: TableKind) -> Result<()> {
    let (own, allowed) = match (child, parent) {
        (TableKind::Logged, TableKind::Unlogged | TableKind::Temporary) => ("permanent", "permanent"),
        (TableKind::Unlogged, TableKind::Temporary) => ("unlogged", "permanent or unlogged"),
        (TableKind::Temporary, TableKind::Logged | TableKind::Unlogged) => ("temporary", "temporary"),
        _ => return Ok(()),
    };
    Err(error!(INVALID_TABLE_DEFINITION, "constraints on {own} tables may reference only {allowed} tables"))
}

fn positions(table: &Table, names: &[Ident]) -> Result<Vec<usize>> {
    let find = |Ident { name, .. }: &Ident| {
        (table.find_column(name)).ok_or_else(|| {
            error!(UNDEFINED_COLUMN, "column \"{name}\" referenced in foreign key constraint does not exist")
        })
    };
    names.iter().map(find).collect()
}

/// The parent's unique index on these columns, or without any its primary key's, and the columns.
fn referenced_key(session: &Session, parent: &Table, names: &[Ident]) -> Result<(Oid, Vec<usize>)> {
    let (catalog, columns, table) = (session.catalog.current(), positions(parent, names)?, &parent.name);
    if (1..columns.len()).any(|place| columns[..place].contains(&columns[place])) {
        return Err(error!(
            INVALID_FOREIGN_KEY,
            "foreign key referenced-columns list must not contain duplicates"
        ));
    }
    let fits = |index: &&Rc<Index>| {
        if names.is_empty() {
            return index.is_primary();
        }
        index.is_plain()
            && index.keys.len() == columns.len()
            && columns.iter().all(|&column| index.columns().any(|other| other == column))
    };
    let candidates = || catalog.indexes(parent.oid).iter().filter(fits);
    match candidates().find(|index| index.unique && !index.invalid) {
        Some(index) => {
            Ok((index.oid, if names.is_empty() { index.columns().collect() } else { columns.clone() }))
        }
        None if candidates().any(|index| index.is_deferrable()) => {
            let kind = if names.is_empty() { "primary key" } else { "unique constraint" };
            Err(error!(
                OBJECT_NOT_IN_PREREQUISITE_STATE,
                "cannot use a deferrable {kind} for referenced table \"{table}\""
            ))
        }
        None if names.is_empty() => {
            Err(error!(UNDEFINED_OBJECT, "there is no primary key for referenced table \"{table}\""))
        }
        None => Err(error!(
            INVALID_FOREIGN_KEY,
            "there is no unique constraint matching given keys for referenced table \"{table}\""
        )),
    }
}

fn action(given: ReferentialAction) -> Action {
    match given {
        ReferentialAction::NoAction => Action::Check,
        ReferentialAction::Restrict => Action::Restrict,
        ReferentialAction::Cascade => Action::Cascade,
        ReferentialAction::SetNull => Action::SetNull,
        ReferentialAction::SetDefault => Action::SetDefault,
    }
}
