//! CREATE VIEW. The binder puts a view's query in the place of its name.

use std::rc::Rc;

use cohort_storage::LockMode;
use cohort_syntax::ast::{CreateView, ObjectKind, Persistence, QualifiedName};
use cohort_wire::{Result, error};

use super::{check_idle, create_table, drop, options, put, stored, temporary};
use crate::bind::analyze;
use crate::catalog::{Column, Demand, Oid, Table, TableKind, UsedRelation, View};
use crate::session::Session;

pub(super) fn create_view(session: &Session, create: &CreateView) -> Result<()> {
    let analysis = analyze(session, &create.query.node)?;
    let stored = stored::query(session, &create.query.node)?;
    let used = |&oid: &Oid| {
        let read = analysis.attributes.iter().filter(|&&(relation, _)| relation == oid);
        UsedRelation {
            oid,
            columns: read.map(|&(_, number)| usize::from(number.unsigned_abs()) - 1).collect(),
        }
    };
    let relations = analysis.relations.iter().map(used).collect();
    let needs = [stored.sequences, stored.types, analysis.keys].concat();
    let view = View { query: stored.text, relations, needs };

    let catalog = session.catalog.current();
    let is_temporary =
        |&oid: &Oid| catalog.table(oid).is_some_and(|table| table.kind == TableKind::Temporary);
    let reads_temporary = analysis.relations.iter().any(is_temporary);
    if reads_temporary && !create.temporary {
        session
            .notice(error!(SUCCESSFUL_COMPLETION, "view \"{}\" will be a temporary view", create.name.name));
    }
    let persistence =
        if create.temporary || reads_temporary { Persistence::Temporary } else { Persistence::Permanent };
    let old = if create.or_replace { open_existing(session, &create.name, persistence)? } else { None };
    let base = match &old {
        Some(old) => Some(Table::clone(old)),
        None => create_table::blank(session, &create.name, persistence, false)?,
    };
    let Some(base) = base else { return Ok(()) };
    let options = options::parse(&create.options, options::FOR_VIEWS)?;
    let mut table = Table { view: Some(view), options, columns: Vec::new().into(), ..base };
    create_table::append_outputs(session, &mut table, &analysis.columns, &create.columns)?;
    if let Some(old) = old {
        check_idle(session, &old, "CREATE OR REPLACE VIEW")?;
        check_columns(&old.columns, &table.columns)?;
        table.columns.edit()[..old.columns.len()].clone_from_slice(&old.columns);
    }
    put(session, table)
}

/// The view of this name in the schema that a new one would go in.
fn open_existing(
    session: &Session,
    name: &QualifiedName,
    persistence: Persistence,
) -> Result<Option<Rc<Table>>> {
    let (schema, _) = temporary::placement(session, name, persistence)?;
    let schema = session.catalog.current().schema(schema).map(|schema| schema.name.clone());
    let name = QualifiedName { schema, ..name.clone() };
    let Some(found) =
        session.catalog.open_relation(&session.txn, &name, LockMode::AccessExclusive, Demand::Owner, true)?
    else {
        return Ok(None);
    };
    drop::check_kind(&found, ObjectKind::View)?;
    Ok(session.catalog.current().table(found.oid()).cloned())
}

/// Other views rely on the columns, so a replacement can only add to them.
fn check_columns(old: &[Column], new: &[Column]) -> Result<()> {
    if new.len() < old.len() {
        return Err(error!(INVALID_TABLE_DEFINITION, "cannot drop columns from view"));
    }
    for (old, new) in old.iter().zip(new) {
        let name = &old.name;
        if *name != new.name {
            return Err(error!(
                INVALID_TABLE_DEFINITION,
                "cannot change name of view column \"{name}\" to \"{}\"", new.name
            )
            .with_hint("Use ALTER VIEW ... RENAME COLUMN ... to change name of view column instead."));
        } else if (old.ty, old.typmod) != (new.ty, new.typmod) {
            let (from, to) = (old.ty.format(old.typmod), new.ty.format(new.typmod));
            return Err(error!(
                INVALID_TABLE_DEFINITION,
                "cannot change data type of view column \"{name}\" from {from} to {to}"
            ));
        }
    }
    Ok(())
}
