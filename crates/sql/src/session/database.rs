//! How a session enters its database.
//!
//! To drop or rename a database takes a lock on it, and then needs the proc array to show no session
//! there. A newcomer writes its slot under a weaker lock, so it is either seen or finds the name gone.

use std::rc::Rc;

use cohort_storage::{LockMode, LockTag, Scope, Txn};
use cohort_wire::{Result, error};

use super::Backend;
use crate::catalog::{Actor, Database, Rights, Role};
use crate::engine_error::OrSql;

pub fn enter(backend: &Backend, txn: &Txn, name: &str, role: &Role) -> Result<Rc<Database>> {
    let find = || backend.catalog.refresh(txn)?.require_database(name).cloned();
    let database = loop {
        let oid = find()?.oid;
        txn.lock(LockTag::Object(oid), LockMode::AccessShare, Scope::Session, true).sql()?;
        txn.set_database(oid);
        txn.unlock(LockTag::Object(oid), LockMode::AccessShare, Scope::Session);
        let database = find()?;
        if database.oid == oid {
            break database;
        }
    };
    if !database.allow_connections {
        return Err(error!(
            OBJECT_NOT_IN_PREREQUISITE_STATE,
            "database \"{name}\" is not currently accepting connections"
        ));
    }
    if !Actor::new(&*backend.catalog.refresh(txn)?, database.oid, role.oid, None)
        .may(database.oid, Rights::CONNECT)
    {
        return Err(error!(INSUFFICIENT_PRIVILEGE, "permission denied for database \"{name}\"")
            .with_detail("User does not have CONNECT privilege."));
    }
    let limit = usize::try_from(database.connection_limit).ok().filter(|_| !role.superuser);
    if limit.is_some_and(|limit| backend.engine.sessions_in(database.oid).len() > limit) {
        return Err(error!(TOO_MANY_CONNECTIONS, "too many connections for database \"{name}\""));
    }
    Ok(database)
}
