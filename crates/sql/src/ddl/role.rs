//! CREATE, ALTER and DROP ROLE.
//!
//! Whoever stores a mention of a role holds a weak lock on it (see `SessionCatalog::put`). DROP ROLE
//! takes the strongest before it looks for mentions, so it either sees one or makes its writer fail.

use std::rc::Rc;

use cohort_storage::LockMode;
use cohort_syntax::ast::{DropObjects, Ident, RoleFlag, RoleName, RoleOption, Set};
use cohort_types::{Type, text};
use cohort_wire::{Result, SqlState, error};

use super::membership::{self, Options};
use super::{database, new_oid, owned, owner, password, put, skip};
use crate::catalog::{EVERY_DATABASE, FIRST_ROLE, Membership, Namespace, Object, Oid, Role, predefined};
use crate::session::{Session, refusal};

/// It keeps out other changes to the role, and admits those who only mention it.
const CHANGE_LOCK: LockMode = LockMode::ShareUpdateExclusive;

/// Locks a role, and gives its latest definition.
pub(super) fn open(session: &Session, oid: Oid) -> Result<Role> {
    match session.catalog.open_oid(&session.txn, oid, CHANGE_LOCK)? {
        Some(Object::Role(role)) => Ok(Rc::unwrap_or_clone(role)),
        _ => Err(error!(UNDEFINED_OBJECT, "role {oid} was concurrently dropped")),
    }
}

/// Likewise. `check` runs before the wait for the lock and after it.
fn open_checked(session: &Session, oid: Oid, check: impl Fn(&Role) -> Result<()>) -> Result<Role> {
    session.catalog.current().role(oid).map_or(Ok(()), |role| check(role))?;
    open(session, oid).and_then(|role| check(&role).map(|()| role))
}

fn check_unreserved(name: &str, detail: &str) -> Result<()> {
    if name.starts_with("pg_") {
        return Err(error!(RESERVED_NAME, "role name \"{name}\" is reserved").with_detail(detail));
    }
    Ok(())
}

const RESERVED_PREFIX: &str = "Role names starting with \"pg_\" are reserved.";
const RESERVED_ROLE: &str = "Cannot alter reserved roles.";

fn claim(session: &Session, name: &str) -> Result<()> {
    check_unreserved(name, RESERVED_PREFIX)?;
    if matches!(name, "public" | "none") {
        return Err(error!(RESERVED_NAME, "role name \"{name}\" is reserved"));
    } else if !session.catalog.claim_name(&session.txn, Namespace::Roles, name)? {
        return Err(error!(DUPLICATE_OBJECT, "role \"{name}\" already exists"));
    }
    Ok(())
}

/// Fails unless the current role may `verb` this one.
pub(super) fn check_manages(session: &Session, role: &Role, verb: &str) -> Result<()> {
    let detail = if session.is_superuser() {
        return Ok(());
    } else if role.superuser {
        format!("Only roles with the SUPERUSER attribute may {verb} roles with the SUPERUSER attribute.")
    } else if manages(session, role) {
        return Ok(());
    } else {
        let name = &role.name;
        format!(
            "Only roles with the CREATEROLE attribute and the ADMIN option on role \"{name}\" may {verb} this role."
        )
    };
    Err(refusal(&format!("{verb} role"), detail))
}

fn manages(session: &Session, role: &Role) -> bool {
    session.has_attribute(|own| own.create_role)
        && session.catalog.current().administers(session.database_oid(), session.current_role(), role.oid)
}

/// The name of an attribute that the current role cannot hand out, because it lacks it.
fn lacking(session: &Session, flag: RoleFlag) -> Option<&'static str> {
    let (name, attribute): (_, fn(&Role) -> bool) = match flag {
        RoleFlag::Superuser => ("SUPERUSER", |role| role.superuser),
        RoleFlag::CreateDb => ("CREATEDB", |role| role.create_db),
        RoleFlag::Replication => ("REPLICATION", |role| role.replication),
        RoleFlag::BypassRls => ("BYPASSRLS", |role| role.bypass_rls),
        RoleFlag::CreateRole | RoleFlag::Inherit | RoleFlag::Login => return None,
    };
    (!session.has_attribute(attribute)).then_some(name)
}

/// Stores the role with these options, and then makes the memberships among them.
fn apply(session: &Session, mut role: Role, options: &[RoleOption]) -> Result<()> {
    for option in options {
        match option {
            RoleOption::Flag(flag, on) => {
                *match flag {
                    RoleFlag::Superuser => &mut role.superuser,
                    RoleFlag::CreateDb => &mut role.create_db,
                    RoleFlag::CreateRole => &mut role.create_role,
                    RoleFlag::Inherit => &mut role.inherit,
                    RoleFlag::Login => &mut role.can_login,
                    RoleFlag::Replication => &mut role.replication,
                    RoleFlag::BypassRls => &mut role.bypass_rls,
                } = *on;
            }
            RoleOption::ConnectionLimit(limit @ ..-1) => {
                return Err(error!(INVALID_PARAMETER_VALUE, "invalid connection limit: {limit}"));
            }
            RoleOption::ConnectionLimit(limit) => role.connection_limit = *limit,
            RoleOption::Password(given) => role.password = password::verifier(session, given.as_deref())?,
            RoleOption::ValidUntil(time) => {
                role.valid_until = Some(text::parse(Type::TIMESTAMPTZ, time, session)?.as_int());
            }
            RoleOption::MemberOf(_)
            | RoleOption::Members(_)
            | RoleOption::Admins(_)
            | RoleOption::FormerMembers(_) => {}
        }
    }
    if role.oid == FIRST_ROLE && !role.superuser {
        return Err(error!(FEATURE_NOT_SUPPORTED, "permission denied to alter role")
            .with_detail("The bootstrap superuser must have the SUPERUSER attribute."));
    }
    put(session, role)
}

fn apply_memberships(session: &Session, role: Oid, options: &[RoleOption]) -> Result<()> {
    let grant = |role, members: &[Oid], admin| {
        membership::grant(session, role, members, None, Options { admin, ..Options::default() })
    };
    options.iter().try_for_each(|option| match option {
        RoleOption::MemberOf(groups) => {
            owner::roles(session, groups)?.into_iter().try_for_each(|group| grant(group, &[role], None))
        }
        RoleOption::Members(members) => grant(role, &owner::roles(session, members)?, None),
        RoleOption::Admins(members) => grant(role, &owner::roles(session, members)?, Some(true)),
        RoleOption::FormerMembers(members) => membership::revoke(
            session,
            role,
            &owner::roles(session, members)?,
            None,
            Options::default(),
            false,
        ),
        _ => Ok(()),
    })
}

pub(super) fn create(session: &Session, name: &str, options: &[RoleOption]) -> Result<()> {
    for option in options {
        if let RoleOption::Flag(flag, true) = option
            && let Some(it) = lacking(session, *flag)
        {
            let detail =
                format!("Only roles with the {it} attribute may create roles with the {it} attribute.");
            return Err(refusal("create role", detail));
        }
    }
    claim(session, name)?;
    let oid = new_oid(session)?;
    apply(session, Role::new(oid, name), options)?;
    if !session.is_superuser() {
        // The creator can manage the role, and has none of its privileges until it grants itself those.
        let mut creator = open(session, session.current_role())?;
        let grant = Membership::new(new_oid(session)?, oid, FIRST_ROLE);
        creator.member_of.push(Membership { admin: true, inherit: false, set: false, ..grant });
        put(session, creator)?;
    }
    apply_memberships(session, oid, options)
}

pub(super) fn alter(session: &Session, name: &RoleName, options: &[RoleOption]) -> Result<()> {
    let oid = owner::role(session, name)?;
    let is_members =
        |option: &RoleOption| matches!(option, RoleOption::Members(_) | RoleOption::FormerMembers(_));
    if options.is_empty() || !options.iter().all(is_members) {
        let role = open_checked(session, oid, |role| check_alter(session, role, options))?;
        apply(session, role, options)?;
    } else if !session.catalog.current().administers(session.database_oid(), session.current_role(), oid) {
        let name = session.catalog.current().get(oid).map(|role| role.name().to_owned()).unwrap_or_default();
        let detail = format!("Only roles with the ADMIN option on role \"{name}\" may add or drop members.");
        return Err(refusal("alter role", detail));
    }
    apply_memberships(session, oid, options)
}

fn check_alter(session: &Session, role: &Role, options: &[RoleOption]) -> Result<()> {
    check_unreserved(&role.name, RESERVED_ROLE)?;
    let check_flags = |is_wanted: fn(RoleFlag) -> bool| {
        let mut flags = options.iter().filter_map(|option| match option {
            RoleOption::Flag(flag, _) if is_wanted(*flag) => lacking(session, *flag),
            _ => None,
        });
        flags.next().map_or(Ok(()), |it| {
            Err(refusal(
                "alter role",
                format!("Only roles with the {it} attribute may change the {it} attribute."),
            ))
        })
    };
    if role.superuser {
        return check_manages(session, role, "alter");
    }
    check_flags(|flag| flag == RoleFlag::Superuser)?;
    if !matches!(options, [RoleOption::Password(_)]) {
        check_manages(session, role, "alter")?;
    } else if role.oid != session.current_role() && !manages(session, role) {
        let detail = "To change another role's password, the current user must have the CREATEROLE attribute \
                      and the ADMIN option on the role.";
        return Err(refusal("alter role", detail));
    }
    check_flags(|_| true)
}

pub(super) fn rename(session: &Session, name: &str, new: &str) -> Result<()> {
    let role = open_checked(session, owner::role_named(session, name)?, |role| {
        for (own, user) in [(session.session_role(), "session"), (session.current_role(), "current")] {
            if role.oid == own {
                return Err(error!(FEATURE_NOT_SUPPORTED, "{user} user cannot be renamed"));
            }
        }
        check_unreserved(&role.name, RESERVED_PREFIX)?;
        check_manages(session, role, "rename")
    })?;
    claim(session, new)?;
    put(session, Role { name: new.into(), ..role })
}

/// ALTER ROLE ... SET. Without a role it is for all of them.
pub(super) fn alter_setting(
    session: &Session,
    name: Option<&RoleName>,
    database: Option<&Ident>,
    set: &Set,
) -> Result<()> {
    let Some(name) = name else {
        if !session.is_superuser() {
            let detail = "Only roles with the SUPERUSER attribute may alter settings globally.";
            return Err(refusal("alter setting", detail));
        }
        let mut first = open(session, FIRST_ROLE)?;
        session.edit_defaults(&mut first.shared.get_or_insert_default().settings, set)?;
        return put(session, first);
    };
    let mut role = open_checked(session, owner::role(session, name)?, |role| {
        check_unreserved(&role.name, RESERVED_ROLE)?;
        if role.oid == session.current_role() { Ok(()) } else { check_manages(session, role, "alter") }
    })?;
    let database =
        database.map_or(Ok(EVERY_DATABASE), |it| database::find(session, &it.name).map(|it| it.oid))?;
    let (mut list, catalog) = (role.settings_in(database).to_vec(), session.catalog.current());
    session.edit_defaults(&mut list, set)?;
    role.settings
        .retain(|&(other, _)| other != database && (other == EVERY_DATABASE || catalog.get(other).is_some()));
    role.settings.extend((!list.is_empty()).then_some((database, list)));
    put(session, role)
}

pub(super) fn drop(session: &Session, statement: &DropObjects) -> Result<()> {
    if !session.has_attribute(|role| role.create_role) {
        let detail = "Only roles with the CREATEROLE attribute and the ADMIN option on the target roles may drop roles.";
        return Err(refusal("drop role", detail));
    }
    let mut doomed = Vec::new();
    for name in &statement.names {
        let oid = match owner::role_named(session, &name.name) {
            Err(error) if statement.if_exists && error.code == SqlState::UNDEFINED_OBJECT => {
                skip(session, &error);
                continue;
            }
            found => found?,
        };
        let check = |role: &Role| check_droppable(session, role);
        session.catalog.current().role(oid).map_or(Ok(()), |role| check(role))?;
        membership::lock(session)?;
        session.catalog.lock(&session.txn, oid, LockMode::AccessExclusive)?;
        open_checked(session, oid, check)?;
        doomed.push(oid);
    }
    // One of them may have granted a role to another.
    membership::forget(session, |member, grant| doomed.contains(&member) || doomed.contains(&grant.role))?;
    for oid in doomed {
        if let Some(role) = session.catalog.current().get(oid) {
            owned::check_unmentioned(session, role)?;
            session.catalog.remove(&session.txn, role)?;
        }
    }
    Ok(())
}

fn check_droppable(session: &Session, role: &Role) -> Result<()> {
    for (own, user) in [
        (session.current_role(), "current"),
        (session.session_role(), "session"),
        (session.login_role(), "session"),
    ] {
        if role.oid == own {
            return Err(error!(OBJECT_IN_USE, "{user} user cannot be dropped"));
        }
    }
    check_manages(session, role, "drop")?;
    if predefined::is_pinned(role.oid) {
        return Err(error!(
            DEPENDENT_OBJECTS_STILL_EXIST,
            "cannot drop role {} because it is required by the database system", role.name
        ));
    }
    Ok(())
}
