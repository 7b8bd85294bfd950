//! CREATE SCHEMA and ALTER SCHEMA.

use std::rc::Rc;

use cohort_storage::LockMode;
use cohort_syntax::ast::{AlterAction, Ident, RoleName};
use cohort_wire::{Result, SqlState, error};

use super::{default_privileges, new_oid, owner, put, skip, stored};
use crate::catalog::{Class, Demand, EVERY_DATABASE, Namespace, Object, Rights, Schema};
use crate::session::Session;

pub(super) fn create(
    session: &Session,
    name: Option<&Ident>,
    owner: Option<&RoleName>,
    if_not_exists: bool,
) -> Result<()> {
    let owner = owner.map_or(Ok(session.current_role()), |role| owner::role(session, role))?;
    owner::check_can_become(session, owner)?;
    let catalog = session.catalog.current();
    let name = name
        .map(|name| &name.name)
        .or(catalog.role(owner).map(|role| &role.name))
        .cloned()
        .unwrap_or_default();
    match claim(session, &name) {
        Err(error) if if_not_exists && error.code == SqlState::DUPLICATE_SCHEMA => {
            skip(session, &error);
            return Ok(());
        }
        claimed => claimed?,
    }
    let acl = default_privileges::initial(session, Class::Schema, owner, None);
    let schema = Schema { acl, ..Schema::new(new_oid(session)?, &name, session.database_oid(), owner) };
    put(session, schema)
}

fn claim(session: &Session, name: &str) -> Result<()> {
    if name.starts_with("pg_") {
        return Err(error!(RESERVED_NAME, "unacceptable schema name \"{name}\"")
            .with_detail("The prefix \"pg_\" is reserved for system schemas."));
    }
    let is_system = session.catalog.current().schema_named(EVERY_DATABASE, name).is_some();
    if is_system
        || !session.catalog.claim_name(&session.txn, Namespace::Schemas(session.database_oid()), name)?
    {
        return Err(error!(DUPLICATE_SCHEMA, "schema \"{name}\" already exists"));
    }
    Ok(())
}

/// Finds and locks a schema whose definition is to change.
pub(super) fn open(session: &Session, name: &str, mode: LockMode, demand: Demand) -> Result<Rc<Schema>> {
    let find = || Ok(session.catalog.current().get(session.catalog.schema_oid(name)?).cloned());
    match session.catalog.open_found(&session.txn, mode, demand, find)? {
        Some(Object::Schema(schema))
            if schema.database != EVERY_DATABASE && !schema.name.starts_with("pg_") =>
        {
            Ok(schema)
        }
        _ => Err(error!(INSUFFICIENT_PRIVILEGE, "permission denied: \"{name}\" is a system schema")),
    }
}

pub(super) fn alter(session: &Session, name: &str, action: &AlterAction) -> Result<()> {
    match action {
        AlterAction::SetOwner(role) => {
            let schema = open(session, name, LockMode::ShareUpdateExclusive, Demand::Owner)?;
            owner::set_owner(session, schema.oid, role)
        }
        AlterAction::Rename(new) => {
            let schema = open(session, name, LockMode::AccessExclusive, Demand::Owner)?;
            session.catalog.require_on(session.database_oid(), Demand::AnyOf(Rights::CREATE))?;
            claim(session, &new.name)?;
            let members: Vec<_> = session.catalog.current().contents(schema.oid).map(Object::oid).collect();
            stored::renaming(session, &members, || {
                put(session, Schema { name: new.name.clone(), ..Schema::clone(&schema) })
            })
        }
        _ => Err(error!(INTERNAL_ERROR, "action does not apply to a schema")),
    }
}
