//! Who a client is, and whether its role and its database let it in.
//!
//! To drop or rename a database takes a lock on it, and then needs the proc array to show no session
//! there. A newcomer writes its slot under a weaker lock, so it is either seen or finds the name gone.

use std::net::SocketAddr;
use std::rc::Rc;

use cohort_storage::{LockMode, LockTag, Scope, Txn};
use cohort_wire::{Result, error};

use super::Backend;
use crate::catalog::{Actor, Catalog, Database, Rights, Role};
use crate::engine_error::OrSql;

/// An authenticated client's request for a session.
pub struct Login {
    pub user: String,
    pub database: String,
    /// Names and values, in the order in which they apply.
    pub settings: Vec<(String, String)>,
    /// What a CancelRequest must present.
    pub secret: Vec<u8>,
    pub peer: Peer,
}

/// Where a session's client is, and how its connection is protected.
#[derive(Clone, Copy, Debug, Default)]
pub struct Peer {
    /// A client on a Unix socket has none.
    pub address: Option<SocketAddr>,
    pub tls: Option<Tls>,
}

/// What a TLS handshake agreed on, under the names that OpenSSL uses.
#[derive(Clone, Copy, Debug)]
pub struct Tls {
    pub version: &'static str,
    pub cipher: &'static str,
    /// The length of the cipher's key.
    pub bits: u16,
}

/// Finds the role, and counts the session among that role's.
pub fn admit<'c>(backend: &Backend, txn: &Txn, catalog: &'c Catalog, user: &str) -> Result<&'c Role> {
    let role = catalog
        .role_named(user)
        .ok_or_else(|| error!(INVALID_AUTHORIZATION_SPECIFICATION, "role \"{user}\" does not exist"))?;
    if !role.can_login {
        return Err(error!(
            INVALID_AUTHORIZATION_SPECIFICATION,
            "role \"{user}\" is not permitted to log in"
        ));
    }
    txn.status().set_role(role.oid);
    let limit = usize::try_from(role.connection_limit).ok().filter(|_| !role.superuser);
    if limit.is_some_and(|limit| backend.engine.sessions_of(role.oid) > limit) {
        return Err(error!(TOO_MANY_CONNECTIONS, "too many connections for role \"{user}\""));
    }
    Ok(role)
}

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
