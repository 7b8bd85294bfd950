//! What hangs on a role: REASSIGN OWNED, DROP OWNED, and the reasons why it cannot be dropped.

use std::collections::BTreeMap;
use std::rc::Rc;

use cohort_storage::LockMode;
use cohort_syntax::ast::RoleName;
use cohort_wire::{Result, error};

use super::dependency::{Behavior, Item, MAX_LISTED, describe, drop_items};
use super::{grant, membership, owner, put};
use crate::catalog::{Acl, Catalog, Class, Object, Oid, predefined};
use crate::session::{Session, refusal};

/// Fails with a list of what mentions the role. Objects of other databases are only counted.
pub(super) fn check_unmentioned(session: &Session, role: &Object) -> Result<()> {
    let (catalog, oid) = (session.catalog.current(), role.oid());
    let (mut lines, mut elsewhere) = (Vec::new(), BTreeMap::new());
    for object in catalog.objects().filter(|object| object.roles().contains(&oid)) {
        let (mentions, defaults) =
            (mentions(session, &catalog, object, oid), default_mentions(&catalog, object, oid));
        let home = catalog.database_of(object);
        let defaults_home = home.or(matches!(object, Object::Database(_)).then_some(object.oid()));
        for (found, home) in [(mentions, home), (defaults, defaults_home)] {
            match home.filter(|&home| home != session.database_oid() && !found.is_empty()) {
                Some(database) => *elsewhere.entry(database).or_insert(0) += found.len(),
                None => lines.extend(found),
            }
        }
    }
    if lines.len() > MAX_LISTED {
        let more = lines.split_off(MAX_LISTED).len();
        lines.push(format!("and {more} other objects"));
    }
    lines.extend(elsewhere.into_iter().map(|(database, count)| {
        let noun = if count == 1 { "object" } else { "objects" };
        format!("{count} {noun} in database {}", name(&catalog, database))
    }));
    if lines.is_empty() {
        return Ok(());
    }
    Err(error!(
        DEPENDENT_OBJECTS_STILL_EXIST,
        "role \"{}\" cannot be dropped because some objects depend on it",
        role.name()
    )
    .with_detail(lines.join("\n")))
}

fn name(catalog: &Catalog, oid: Oid) -> &str {
    catalog.get(oid).map_or("", Object::name)
}

fn names(list: &Acl, role: Oid) -> bool {
    list.iter().any(|item| item.grantee == role || item.grantor == role)
}

fn mentions(session: &Session, catalog: &Catalog, object: &Object, role: Oid) -> Vec<String> {
    let oid = object.oid();
    if object.owner() == Some(role) {
        return vec![format!("owner of {}", describe(session, catalog, Item::Object(oid)))];
    }
    let lists = object.lists().filter(|(_, list)| names(list, role)).map(|(number, _)| {
        let item = number.checked_sub(1).map_or(Item::Object(oid), |at| Item::Column(oid, at));
        format!("privileges for {}", describe(session, catalog, item))
    });
    let grants = catalog.memberships(oid).iter().filter(|grant| grant.grantor == role).map(|grant| {
        format!("privileges for membership of role {} in role {}", object.name(), name(catalog, grant.role))
    });
    lists.chain(grants).collect()
}

fn default_mentions(catalog: &Catalog, holder: &Object, role: Oid) -> Vec<String> {
    let place =
        if let Object::Schema(it) = holder { format!(" in schema {}", it.name) } else { String::new() };
    let found = holder.default_acls().iter().filter(|it| it.role == role || names(&it.acl, role));
    let lines = found.map(|it| {
        let kind = match it.class {
            Class::Table => "relations",
            Class::Sequence => "sequences",
            Class::Type => "types",
            Class::Schema | Class::Database => "schemas",
        };
        let (tie, creator) =
            (if it.role == role { "owner of" } else { "privileges for" }, name(catalog, it.role));
        format!("{tie} default privileges on new {kind} belonging to role {creator}{place}")
    });
    lines.collect()
}

/// The roles, which the current one must be able to act for, and the objects in reach that mention them.
fn open(session: &Session, names: &[RoleName], verb: &str, pinned: &str) -> Result<(Vec<Oid>, Vec<Object>)> {
    let (roles, catalog) = (owner::roles(session, names)?, session.catalog.current());
    for &role in &roles {
        let name = name(&catalog, role);
        if !session.has_privileges_of(role) {
            let detail =
                format!("Only roles with privileges of role \"{name}\" may {verb} objects owned by it.");
            return Err(refusal(&format!("{verb} objects"), detail));
        } else if predefined::is_pinned(role) {
            return Err(error!(
                DEPENDENT_OBJECTS_STILL_EXIST,
                "cannot {pinned} objects owned by role {name} because they are required by the database system"
            ));
        }
    }
    let found = catalog.objects().filter(|object| {
        catalog.database_of(object).is_none_or(|database| database == session.database_oid())
            && object.roles().iter().any(|role| roles.contains(role))
    });
    let found = found.cloned().collect();
    Ok((roles, found))
}

pub(super) fn reassign(session: &Session, from: &[RoleName], to: &RoleName) -> Result<()> {
    let ((roles, objects), heir) =
        (open(session, from, "reassign", "reassign ownership of")?, owner::role(session, to)?);
    if !session.has_privileges_of(heir) {
        let catalog = session.catalog.current();
        let detail = format!(
            "Only roles with privileges of role \"{}\" may reassign objects to it.",
            name(&catalog, heir)
        );
        return Err(refusal("reassign objects", detail));
    }
    let is_owned = |object: &Object| object.owner().is_some_and(|owner| roles.contains(&owner));
    // A sequence that belongs to a column goes with its table.
    let is_whole = |object: &Object| !matches!(object, Object::Sequence(it) if it.owned_by.is_some());
    for object in objects.iter().filter(|object| is_owned(object) && is_whole(object)) {
        let is_relation = matches!(object, Object::Table(_) | Object::Sequence(_));
        let mode = if is_relation { LockMode::AccessExclusive } else { grant::LOCK };
        if session.catalog.open_oid(&session.txn, object.oid(), mode)?.is_some_and(|now| is_owned(&now)) {
            owner::hand_over(session, object.oid(), heir)?;
        }
    }
    Ok(())
}

pub(super) fn drop(session: &Session, names: &[RoleName], cascade: bool) -> Result<()> {
    let (roles, objects) = open(session, names, "drop", "drop")?;
    let mut doomed = Vec::new();
    for object in objects.iter().filter(|object| object.guard().is_some()) {
        let Some(mut object) = session.catalog.open_oid(&session.txn, object.oid(), grant::LOCK)? else {
            continue;
        };
        if object.owner().is_some_and(|owner| roles.contains(&owner))
            && !matches!(object, Object::Database(_))
        {
            doomed.push(Item::Object(object.oid()));
        } else {
            revoke_all(session, &mut object, &roles);
            let is_left = |role: &Oid| {
                Some(*role) != object.owner() && object.lists().any(|(_, list)| self::names(list, *role))
            };
            if roles.iter().any(is_left) {
                let name = object.name();
                session.warning(error!(
                    WARNING_PRIVILEGE_NOT_REVOKED,
                    "no privileges could be revoked for \"{name}\""
                ));
            }
            put(session, object)?;
        }
    }
    if objects.iter().any(|object| matches!(object, Object::Role(_))) {
        membership::lock(session)?;
        membership::forget(session, |_, grant| roles.contains(&grant.grantor))?;
    }
    drop_items(session, &doomed, Behavior::of(cascade))
}

/// Takes away what the roles have been granted on the object, and what they have granted, as far as the
/// current role could revoke it.
fn revoke_all(session: &Session, object: &mut Object, roles: &[Oid]) {
    let owner = object.owner().unwrap_or_default();
    let clear = |list: &mut Acl, whole: &Acl, owner| {
        let is_theirs = |role| role != owner && roles.contains(&role);
        list.retain(|it| {
            !((is_theirs(it.grantee) || is_theirs(it.grantor)) && session.has_privileges_of(it.grantor))
        });
        grant::prune(session, list, whole, owner);
    };
    if let Some((_, Some(list))) = object.guard_mut() {
        clear(list, &Acl::new(), owner);
    }
    let whole = object.acl();
    if let Object::Table(table) = object {
        Rc::make_mut(table)
            .columns
            .edit()
            .iter_mut()
            .for_each(|column| clear(&mut column.acl, &whole, owner));
    }
    let is_database = matches!(object, Object::Database(_));
    if (!is_database || object.oid() == session.database_oid())
        && let Some(defaults) = object.default_acls_mut()
    {
        defaults.retain_mut(|it| {
            clear(&mut it.acl, &Acl::new(), it.role);
            let usual = if is_database { it.class.default_list(it.role) } else { Acl::new() };
            !roles.contains(&it.role) && it.acl != usual
        });
    }
}
