//! The catalog as a transaction's snapshot sees it.
//!
//! Statements always run under the latest definitions. But above READ COMMITTED the system relations
//! list those of the snapshot, so that a dump's definitions fit each other and its rows.

use std::collections::BTreeMap;
use std::rc::Rc;

use cohort_storage::{Snapshot, Txn};
use cohort_types::Type;
use cohort_wire::Result;
use imbl::OrdMap;

use super::{Catalog, EVERY_DATABASE, Object, Oid, store};

/// It is `latest` itself, stamp and all, if there has been no DDL since the snapshot.
pub(super) fn load(txn: &Txn, snapshot: &Snapshot, latest: &Rc<Catalog>) -> Result<Rc<Catalog>> {
    let is_stored = |object: &&Object| match object {
        Object::Table(table) => !table.is_system(),
        Object::Schema(schema) => schema.database != EVERY_DATABASE,
        _ => true,
    };
    let mut objects: BTreeMap<_, _> = latest.objects().filter(is_stored).map(|it| (it.oid(), None)).collect();
    objects.extend(store::read_all(txn, snapshot)?.into_iter().map(|it| (it.oid(), Some(it))));
    let mut past = Rc::clone(latest);
    for (oid, object) in objects.into_iter().filter(|(oid, object)| object.as_ref() != latest.get(*oid)) {
        Rc::make_mut(&mut past).set(oid, object);
        // Error messages go on using a type's present name.
        latest.enum_type(oid).inspect(|ty| Type::name_enum(ty.oid, &ty.name));
    }
    Ok(past)
}

/// Lays a transaction's own changes over `past`. `None` if they build on what was committed later.
pub(super) fn with_changes(
    past: &Rc<Catalog>,
    committed: &Catalog,
    changes: &OrdMap<Oid, Option<Object>>,
) -> Option<Rc<Catalog>> {
    let mut catalog = Rc::clone(past);
    for (&oid, object) in changes {
        let mut used = object.iter().flat_map(foundations).chain([oid]);
        if used.any(|oid| past.get(oid) != committed.get(oid)) {
            return None;
        }
        Rc::make_mut(&mut catalog).set(oid, object.clone());
    }
    Some(catalog)
}

/// The objects without which its definition means nothing.
fn foundations(object: &Object) -> Vec<Oid> {
    let mut oids = object.needs();
    oids.extend(object.schema());
    match object {
        Object::Index(index) => oids.push(index.table),
        Object::ForeignKey(key) => oids.extend([key.table, key.parent, key.index]),
        Object::Sequence(sequence) => oids.extend(sequence.owned_by.map(|(table, _)| table)),
        _ => {}
    }
    oids
}
