//! The SQL text that the catalog keeps for views, defaults, checks, generated columns and indexes.
//!
//! It is printed with `*` expanded and names qualified, so no search path or new column changes its
//! meaning. When something in it is renamed, it is bound under the old names and printed under the new.

use std::collections::BTreeSet;
use std::rc::Rc;

use cohort_storage::LockMode;
use cohort_syntax::ast::{Expr, Query};
use cohort_types::Type;
use cohort_wire::Result;

use super::put;
use crate::catalog::{Column, Object, Oid, Table};
use crate::deparse::Definition;
use crate::session::Session;

/// Text, and the objects that it cannot do without. They stay locked until the transaction ends.
pub(super) struct Stored {
    pub text: String,
    pub sequences: Vec<Oid>,
    pub types: Vec<Oid>,
}

/// An expression over the columns of `table`, which may be the default or the formula of `column`.
pub(super) fn value(
    session: &Session,
    expr: &Expr,
    table: Option<&Rc<Table>>,
    column: Option<&Column>,
) -> Result<Stored> {
    store(session, &Definition::value(session, expr, table, column)?)
}

pub(super) fn query(session: &Session, query: &Query) -> Result<Stored> {
    store(session, &Definition::query(session, query)?)
}

fn store(session: &Session, definition: &Definition) -> Result<Stored> {
    let mut sequences = definition.relations();
    sequences.retain(|&oid| session.catalog.current().sequence(oid).is_some());
    let enums = definition.types().into_iter().map(Type::scalar).filter(|ty| ty.is_enum());
    let types = Vec::from_iter(enums.map(Type::oid).collect::<BTreeSet<_>>());
    sequences.iter().chain(&types).try_for_each(|&oid| session.catalog.depend_on(&session.txn, oid))?;
    Ok(Stored { text: definition.stored(session)?, sequences, types })
}

/// Runs `change`, which renames or moves these objects or parts of them, and rewrites the text that names them.
pub(super) fn renaming(
    session: &Session,
    objects: &[Oid],
    change: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let (catalog, mut holders) = (session.catalog.current(), BTreeSet::new());
    for &oid in objects {
        // A table's default names a sequence by OID.
        let names_it = |user: &&Object| {
            catalog.sequence(oid).is_none() || matches!(user, Object::Table(it) if it.is_view())
        };
        holders.extend(catalog.users(oid).filter(names_it).map(Object::oid));
        holders.extend(catalog.table(oid).map(|table| table.oid));
        holders.extend(catalog.indexes(oid).iter().map(|index| index.oid));
    }
    reprinting(session, holders, change)
}

/// Runs `change`, and writes the text of `holders` anew. It must not add or remove any of that text.
pub(super) fn reprinting(
    session: &Session,
    holders: BTreeSet<Oid>,
    change: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let mut bound = Vec::new();
    for oid in holders {
        let table = session.catalog.current().index(oid).map_or(oid, |index| index.table);
        // The meaning stays the same, so readers and writers may go on.
        let table = session.catalog.open_oid(&session.txn, table, LockMode::ShareUpdateExclusive)?;
        if let (Some(Object::Table(table)), Some(holder)) = (table, session.catalog.current().get(oid)) {
            let bind = |text: &&mut String| match &table.view {
                Some(view) if view.query == **text => Definition::parse_query(session, text),
                _ => Definition::parse_value(session, text, Some(&table)),
            };
            bound.push((oid, texts(&mut holder.clone()).iter().map(bind).collect::<Result<Vec<_>>>()?));
        }
    }
    change()?;
    for (oid, definitions) in bound {
        let Some(old) = session.catalog.current().get(oid).cloned() else { continue };
        let mut new = old.clone();
        for (text, definition) in texts(&mut new).into_iter().zip(definitions) {
            *text = definition.stored(session)?;
        }
        if new != old {
            put(session, new)?;
        }
    }
    Ok(())
}

pub(super) fn texts(object: &mut Object) -> Vec<&mut String> {
    match object {
        Object::Table(table) => {
            let Table { columns, checks, view, .. } = Rc::make_mut(table);
            let columns = columns.edit().iter_mut().filter_map(|Column { default, generated, .. }| {
                default.as_mut().or(generated.as_mut().map(|generated| &mut generated.expression))
            });
            let checks = checks.iter_mut().map(|check| &mut check.expression);
            columns.chain(checks).chain(view.as_mut().map(|view| &mut view.query)).collect()
        }
        Object::Index(index) => {
            let index = Rc::make_mut(index);
            index
                .keys
                .iter_mut()
                .filter_map(|key| key.expression.as_mut())
                .chain(&mut index.predicate)
                .collect()
        }
        _ => Vec::new(),
    }
}
