//! OWNER TO, and SET SCHEMA of a relation. A table's indexes and sequences go along with it.

use std::rc::Rc;

use cohort_storage::LockMode;
use cohort_syntax::ast::{Ident, QualifiedName, RoleName};
use cohort_wire::{Error, Result, error};

use super::{naming, put, stored, temporary};
use crate::catalog::{Acl, AclItem, Actor, Demand, Namespace, Object, Oid, Path, Rights, permission_denied};
use crate::session::Session;

pub(super) fn role(session: &Session, role: &RoleName) -> Result<Oid> {
    match role {
        RoleName::Named(name) => role_named(session, &name.name),
        RoleName::Public => role_named(session, "public"),
        RoleName::CurrentUser => Ok(session.current_role()),
        RoleName::SessionUser => Ok(session.session_role()),
    }
}

pub(super) fn roles(session: &Session, names: &[RoleName]) -> Result<Vec<Oid>> {
    names.iter().map(|name| role(session, name)).collect()
}

/// Nobody can give an object to a role that they could not have created it as.
pub(super) fn check_can_become(session: &Session, role: Oid) -> Result<()> {
    let catalog = session.catalog.current();
    if catalog.reaches(session.database_oid(), session.current_role(), role, Path::Set) {
        return Ok(());
    }
    let name = catalog.get(role).map_or("", Object::name);
    Err(error!(INSUFFICIENT_PRIVILEGE, "must be able to SET ROLE \"{name}\""))
}

pub(super) fn role_named(session: &Session, name: &str) -> Result<Oid> {
    Ok(session.catalog.current().require_role(name)?.oid)
}

/// The relation, which the caller has locked, and all that belongs to it.
fn with_parts(session: &Session, relation: Oid) -> Result<Vec<Object>> {
    let catalog = session.catalog.current();
    for sequence in catalog.owned_sequences(relation) {
        session.catalog.lock(&session.txn, sequence.oid, LockMode::AccessExclusive)?;
    }
    let catalog = session.catalog.current();
    let parts = catalog.indexes(relation).iter().map(|index| index.oid);
    let parts = parts.chain(catalog.owned_sequences(relation).iter().map(|sequence| sequence.oid));
    Ok([relation].into_iter().chain(parts).filter_map(|oid| catalog.get(oid).cloned()).collect())
}

/// Refuses to part a sequence from its table.
fn check_unlinked(session: &Session, relation: Oid, refusal: impl FnOnce(&str) -> Error) -> Result<()> {
    let catalog = session.catalog.current();
    let link =
        catalog.sequence(relation).and_then(|it| Some((&it.name, &catalog.table(it.owned_by?.0)?.name)));
    let Some((sequence, table)) = link else { return Ok(()) };
    Err(refusal(sequence).with_detail(format!("Sequence \"{sequence}\" is linked to table \"{table}\".")))
}

/// Of any kind of object, which the caller has locked and found to be the current role's.
pub(super) fn set_owner(session: &Session, oid: Oid, new: &RoleName) -> Result<()> {
    let (owner, catalog) = (role(session, new)?, session.catalog.current());
    let Some(object) = catalog.get(oid).filter(|it| it.owner().is_some_and(|old| old != owner)) else {
        return Ok(());
    };
    check_unlinked(session, oid, |name| {
        error!(FEATURE_NOT_SUPPORTED, "cannot change owner of sequence \"{name}\"")
    })?;
    check_can_become(session, owner)?;
    match object.schema().and_then(|schema| catalog.get(schema)) {
        _ if session.is_superuser() => {}
        Some(schema) => {
            let heir =
                Actor::new(&catalog, session.database_oid(), owner, session.catalog.temporary_schema());
            heir.may(schema.oid(), Rights::CREATE).then_some(()).ok_or_else(|| permission_denied(schema))?;
        }
        None if matches!(object, Object::Database(_)) => {
            session.require_create_db("change owner of database")?;
        }
        None => session.catalog.require_on(session.database_oid(), Demand::AnyOf(Rights::CREATE))?,
    }
    hand_over(session, oid, owner)
}

/// The new owner takes the old one's place in the lists too.
pub(super) fn hand_over(session: &Session, oid: Oid, new: Oid) -> Result<()> {
    for mut object in with_parts(session, oid)? {
        let Some((owner, list)) = object.guard_mut() else { continue };
        let old = std::mem::replace(owner, new);
        let replace = |list: &mut Acl| {
            let heir = |role| if role == old { new } else { role };
            for item in std::mem::take(list) {
                AclItem { grantee: heir(item.grantee), grantor: heir(item.grantor), ..item }.add_to(list);
            }
        };
        list.iter_mut().for_each(replace);
        if let Object::Table(table) = &mut object {
            Rc::make_mut(table).columns.edit().iter_mut().for_each(|column| replace(&mut column.acl));
        }
        put(session, object)?;
    }
    Ok(())
}

/// The schema that an object called `name` is to move to.
pub(super) fn destination(session: &Session, from: Oid, to: &Ident, name: &str) -> Result<Oid> {
    let name = QualifiedName { schema: Some(to.name.clone()), ..QualifiedName::unqualified(name, 0) };
    let schema = session.catalog.creation_schema(&name)?;
    if temporary::is_temporary(session, from) || temporary::is_temporary(session, schema) {
        return Err(error!(FEATURE_NOT_SUPPORTED, "cannot move objects into or out of temporary schemas"));
    }
    Ok(schema)
}

pub(super) fn set_schema(session: &Session, relation: &Object, to: &Ident) -> Result<()> {
    let (Namespace::Relations(from), false) = (relation.namespace(), matches!(relation, Object::Index(_)))
    else {
        return Err(error!(WRONG_OBJECT_TYPE, "cannot change schema of index \"{}\"", relation.name())
            .with_hint("Change the schema of the table instead."));
    };
    check_unlinked(session, relation.oid(), |_| {
        error!(FEATURE_NOT_SUPPORTED, "cannot move an owned sequence into another schema")
    })?;
    let schema = destination(session, from, to, relation.name())?;
    if schema == from {
        return Ok(());
    }
    let moved: Vec<_> = with_parts(session, relation.oid())?.iter().map(Object::oid).collect();
    stored::renaming(session, &moved, || {
        for mut object in with_parts(session, relation.oid())? {
            if !naming::claim_relation(session, schema, object.name())? {
                return Err(error!(
                    DUPLICATE_TABLE,
                    "relation \"{}\" already exists in schema \"{}\"",
                    object.name(),
                    to.name
                ));
            }
            match &mut object {
                Object::Table(table) if naming::is_type(session, schema, &table.name) => {
                    return Err(error!(
                        DUPLICATE_OBJECT,
                        "type \"{}\" already exists in schema \"{}\"", table.name, to.name
                    ));
                }
                Object::Table(table) => Rc::make_mut(table).schema = schema,
                Object::Index(index) => Rc::make_mut(index).schema = schema,
                Object::Sequence(sequence) => Rc::make_mut(sequence).schema = schema,
                _ => {}
            }
            put(session, object)?;
        }
        Ok(())
    })
}
