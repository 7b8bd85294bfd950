//! ALTER DEFAULT PRIVILEGES, and the lists that new objects start with.

use cohort_syntax::ast::{DefaultPrivileges, GrantObjects};
use cohort_wire::{Result, error};

use super::grant::{self, Change};
use super::{new_oid, owner, put, schema};
use crate::catalog::{Acl, Class, DefaultAcl, Demand, Object, Oid};
use crate::session::Session;

/// The list for a new object. `None` if it is the default one.
pub(super) fn initial(session: &Session, class: Class, owner: Oid, schema: Option<Oid>) -> Option<Acl> {
    let catalog = session.catalog.current();
    let stored = |holder| {
        let all = catalog.get(holder)?.default_acls();
        all.iter().find(|it| (it.role, it.class) == (owner, class)).map(|it| it.acl.clone())
    };
    let mut list = stored(session.database_oid()).unwrap_or_else(|| class.default_list(owner));
    schema.and_then(stored).into_iter().flatten().for_each(|item| item.add_to(&mut list));
    list.sort_unstable();
    (list != class.default_list(owner)).then_some(list)
}

pub(super) fn alter(session: &Session, statement: &DefaultPrivileges) -> Result<()> {
    let (change, class) = (Change::new(session, &statement.grant)?, grant::class_of(statement.grant.kind));
    if statement.grant.privileges.iter().any(|privilege| !privilege.columns.is_empty()) {
        return Err(error!(INVALID_GRANT_OPERATION, "default privileges cannot be set for columns"));
    } else if class == Class::Schema && !statement.schemas.is_empty() {
        return Err(error!(
            INVALID_GRANT_OPERATION,
            "cannot use IN SCHEMA clause when using GRANT/REVOKE ON SCHEMAS"
        ));
    }
    let mut roles = owner::roles(session, &statement.roles)?;
    if roles.is_empty() {
        roles.push(session.current_role());
    } else if !roles.iter().all(|&role| session.has_privileges_of(role)) {
        return Err(error!(INSUFFICIENT_PRIVILEGE, "permission denied to change default privileges"));
    }
    if matches!(statement.grant.objects, GrantObjects::Routines(_)) {
        return change.check_for_routines(&statement.schemas);
    }
    let rights = change.named(class.all())?.unwrap_or(class.all());
    let mut holders = Vec::new();
    for name in &statement.schemas {
        holders.push(schema::open(session, &name.name, grant::LOCK, Demand::Lookup)?.oid);
    }
    holders.extend(holders.is_empty().then_some(session.database_oid()));
    for oid in holders {
        let Some(mut holder) = session.catalog.open_oid(&session.txn, oid, grant::LOCK)? else { continue };
        let is_database = matches!(holder, Object::Database(_));
        let Some(all) = holder.default_acls_mut() else { continue };
        for &role in &roles {
            let usual = if is_database { class.default_list(role) } else { Acl::new() };
            let old = all.extract_if(.., |it| (it.role, it.class) == (role, class)).next();
            let (oid, mut acl) = match old {
                Some(old) => (old.oid, old.acl),
                None => (new_oid(session)?, usual.clone()),
            };
            change.apply(&mut acl, rights, role, role)?;
            acl.sort_unstable();
            all.extend((acl != usual).then_some(DefaultAcl { oid, role, class, acl }));
        }
        put(session, holder)?;
    }
    Ok(())
}
