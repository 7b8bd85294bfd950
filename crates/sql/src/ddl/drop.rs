//! DROP TABLE, DROP INDEX and DROP SEQUENCE.

use cohort_storage::LockMode;
use cohort_syntax::ast::{DropObjects, ObjectKind, QualifiedName};
use cohort_wire::{Error, Result, error};

use super::dependency::{Behavior, Item, drop_items, required};
use super::{check_not_system, skip};
use crate::catalog::Object;
use crate::session::Session;

pub(super) fn drop_relations(session: &Session, drop: &DropObjects) -> Result<()> {
    if drop.concurrently {
        return Err(Error::unsupported("DROP INDEX CONCURRENTLY"));
    }
    // All are found before any is removed, so that a relation may be named twice.
    let mut doomed = Vec::new();
    for name in &drop.names {
        match session.catalog.open_relation(&session.txn, name, LockMode::AccessExclusive, true)? {
            Some(object) => {
                check_droppable(session, &object, drop.kind)?;
                doomed.push(Item::Object(object.oid()));
            }
            None if drop.if_exists => skip(session, &missing(session, name, drop.kind)),
            None => return Err(missing(session, name, drop.kind)),
        }
    }
    drop_items(session, &doomed, Behavior::of(drop.cascade))
}

fn missing(session: &Session, name: &QualifiedName, kind: ObjectKind) -> Error {
    session.catalog.check_schema(name).err().unwrap_or_else(|| match kind {
        ObjectKind::Index => error!(UNDEFINED_OBJECT, "index \"{}\" does not exist", name.name),
        _ => error!(UNDEFINED_TABLE, "{} \"{}\" does not exist", kind.keyword().to_lowercase(), name.name),
    })
}

fn check_droppable(session: &Session, object: &Object, kind: ObjectKind) -> Result<()> {
    let (actual, whole) = match object {
        Object::Table(table) if kind == ObjectKind::Table => return check_not_system(table),
        Object::Index(index) => (ObjectKind::Index, index.constraint.map(|_| Item::Object(index.oid))),
        Object::Sequence(sequence) => {
            let column = sequence.owned_by.filter(|_| sequence.identity);
            (ObjectKind::Sequence, column.map(|(table, at)| Item::Column(table, at)))
        }
        _ => (ObjectKind::Table, None),
    };
    if actual != kind {
        let noun = |kind: ObjectKind| {
            format!(
                "{} {}",
                if kind == ObjectKind::Index { "an" } else { "a" },
                kind.keyword().to_lowercase()
            )
        };
        return Err(error!(WRONG_OBJECT_TYPE, "\"{}\" is not {}", object.name(), noun(kind))
            .with_hint(format!("Use DROP {} to remove {}.", actual.keyword(), noun(actual))));
    }
    whole.map_or(Ok(()), |whole| Err(required(session, object.oid(), whole)))
}
