//! DROP TABLE and DROP INDEX.

use std::collections::BTreeMap;
use std::rc::Rc;

use cohort_storage::LockMode;
use cohort_syntax::ast::{DropObjects, ObjectKind, QualifiedName};
use cohort_syntax::quote_ident;
use cohort_types::Type;
use cohort_wire::{Error, Result, error};

use super::{check_not_system, skip};
use crate::catalog::{Index, Object};
use crate::session::Session;

/// CASCADE changes nothing, since only a table's own indexes can depend on it.
pub(super) fn drop_relations(session: &Session, drop: &DropObjects) -> Result<()> {
    if drop.concurrently {
        return Err(Error::unsupported("DROP INDEX CONCURRENTLY"));
    }
    // All are found before any is removed, so that a relation may be named twice.
    let mut doomed = BTreeMap::new();
    for name in &drop.names {
        match session.catalog.open_relation(&session.txn, name, LockMode::AccessExclusive, true)? {
            Some(object) => {
                check_droppable(session, &object, drop.kind)?;
                let indexes = session.catalog.current().indexes(object.oid()).to_vec();
                doomed.extend(indexes.into_iter().map(|index| (index.oid, Object::Index(index))));
                doomed.insert(object.oid(), object);
            }
            None if drop.if_exists => skip(session, &missing(session, name, drop.kind)),
            None => return Err(missing(session, name, drop.kind)),
        }
    }
    doomed.values().try_for_each(|object| session.catalog.remove(&session.txn, object))
}

fn missing(session: &Session, name: &QualifiedName, kind: ObjectKind) -> Error {
    session.catalog.check_schema(name).err().unwrap_or_else(|| match kind {
        ObjectKind::Index => error!(UNDEFINED_OBJECT, "index \"{}\" does not exist", name.name),
        _ => error!(UNDEFINED_TABLE, "table \"{}\" does not exist", name.name),
    })
}

fn check_droppable(session: &Session, object: &Object, kind: ObjectKind) -> Result<()> {
    let wrong_kind = |wanted, hint| {
        Err(error!(WRONG_OBJECT_TYPE, "\"{}\" is not {wanted}", object.name()).with_hint(hint))
    };
    match (object, kind) {
        (Object::Table(table), ObjectKind::Table) => check_not_system(table),
        (Object::Index(index), ObjectKind::Index) => check_not_required(session, index),
        (Object::Table(_), _) => wrong_kind("an index", "Use DROP TABLE to remove a table."),
        _ => wrong_kind("a table", "Use DROP INDEX to remove an index."),
    }
}

fn check_not_required(session: &Session, index: &Rc<Index>) -> Result<()> {
    if index.constraint.is_none() {
        return Ok(());
    }
    let table = session.catalog.object_name(Type::REGCLASS, index.table).unwrap_or_default();
    let constraint = format!("constraint {} on table {table}", index.name);
    let name = quote_ident(&index.name);
    Err(error!(DEPENDENT_OBJECTS_STILL_EXIST, "cannot drop index {name} because {constraint} requires it")
        .with_hint(format!("You can drop {constraint} instead.")))
}
