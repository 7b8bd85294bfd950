//! DROP of relations, types and schemas.

use cohort_storage::LockMode;
use cohort_syntax::ast::{DropObjects, ObjectKind, QualifiedName};
use cohort_wire::{Error, Result, SqlState, error};

use super::dependency::{Behavior, Item, drop_items, required};
use super::{check_not_system, enumeration, schema, skip};
use crate::catalog::{Demand, Object};
use crate::session::Session;

const MISSING: [SqlState; 3] =
    [SqlState::UNDEFINED_OBJECT, SqlState::UNDEFINED_TABLE, SqlState::INVALID_SCHEMA_NAME];

pub(super) fn drop_objects(session: &Session, drop: &DropObjects) -> Result<()> {
    let doomed = open_all(session, drop, LockMode::AccessExclusive)?;
    drop_items(session, &doomed, Behavior::of(drop.cascade))
}

/// All are found before any is removed, so that one may be named twice.
pub(super) fn open_all(session: &Session, drop: &DropObjects, mode: LockMode) -> Result<Vec<Item>> {
    let mut doomed = Vec::new();
    for name in &drop.names {
        let found = match drop.kind {
            ObjectKind::Schema => {
                schema::open(session, &name.name, mode, Demand::Owner).map(|schema| schema.oid)
            }
            ObjectKind::Type => enumeration::open(session, name, mode, Demand::Dropper).map(|ty| ty.oid),
            kind => match session.catalog.open_relation(&session.txn, name, mode, Demand::Dropper, true)? {
                Some(object) => check_droppable(session, &object, kind).map(|()| object.oid()),
                None => Err(missing(session, name, kind)),
            },
        };
        match found {
            Err(error) if drop.if_exists && MISSING.contains(&error.code) => skip(session, &error),
            found => doomed.push(Item::Object(found?)),
        }
    }
    Ok(doomed)
}

fn missing(session: &Session, name: &QualifiedName, kind: ObjectKind) -> Error {
    session.catalog.check_schema(name).err().unwrap_or_else(|| match kind {
        ObjectKind::Index => error!(UNDEFINED_OBJECT, "index \"{}\" does not exist", name.name),
        _ => error!(UNDEFINED_TABLE, "{} \"{}\" does not exist", kind.keyword().to_lowercase(), name.name),
    })
}

pub(super) fn kind_of(relation: &Object) -> ObjectKind {
    match relation {
        Object::Index(_) => ObjectKind::Index,
        Object::Sequence(_) => ObjectKind::Sequence,
        Object::Table(table) if table.is_view() => ObjectKind::View,
        _ => ObjectKind::Table,
    }
}

fn noun(kind: ObjectKind) -> String {
    format!("{} {}", if kind == ObjectKind::Index { "an" } else { "a" }, kind.keyword().to_lowercase())
}

pub(super) fn check_kind(relation: &Object, kind: ObjectKind) -> Result<()> {
    if kind_of(relation) != kind {
        return Err(error!(WRONG_OBJECT_TYPE, "\"{}\" is not {}", relation.name(), noun(kind)));
    }
    Ok(())
}

fn check_droppable(session: &Session, object: &Object, kind: ObjectKind) -> Result<()> {
    let actual = kind_of(object);
    check_kind(object, kind).map_err(|error| {
        error.with_hint(format!("Use DROP {} to remove {}.", actual.keyword(), noun(actual)))
    })?;
    let whole = match object {
        Object::Table(table) => return check_not_system(table),
        Object::Index(index) => index.constraint.map(|_| Item::Object(index.oid)),
        Object::Sequence(sequence) => {
            sequence.owned_by.filter(|_| sequence.identity).map(|(table, at)| Item::Column(table, at))
        }
        _ => None,
    };
    whole.map_or(Ok(()), |whole| Err(required(session, object.oid(), whole)))
}
