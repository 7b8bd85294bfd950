//! GRANT and REVOKE of roles.
//!
//! A membership is stored with its member. Two grants that are each harmless can close a cycle, so
//! all changes to memberships take turns under one lock.

use cohort_storage::LockMode;
use cohort_syntax::ast::GrantRole;
use cohort_wire::{Result, error};

use super::grant::dependent_privileges;
use super::{new_oid, owner, put, role};
use crate::catalog::predefined::DATABASE_OWNER;
use crate::catalog::system::PG_AUTH_MEMBERS_OID;
use crate::catalog::{Catalog, FIRST_ROLE, Membership, Oid, Path};
use crate::session::{Session, refusal};

/// The options that a statement names. REVOKE without any takes the membership itself.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Options {
    pub admin: Option<bool>,
    pub inherit: Option<bool>,
    pub set: Option<bool>,
}

impl Options {
    fn applied_to(self, old: Membership) -> Membership {
        let Self { admin, inherit, set } = self;
        Membership {
            admin: admin.unwrap_or(old.admin),
            inherit: inherit.unwrap_or(old.inherit),
            set: set.unwrap_or(old.set),
            ..old
        }
    }
}

pub(super) fn lock(session: &Session) -> Result<()> {
    session.catalog.lock(&session.txn, PG_AUTH_MEMBERS_OID, LockMode::ShareUpdateExclusive)
}

pub(super) fn execute(session: &Session, statement: &GrantRole) -> Result<()> {
    let grantor = statement.granted_by.as_ref().map(|name| owner::role(session, name)).transpose()?;
    let members = owner::roles(session, &statement.members)?;
    let options = Options { admin: statement.admin, inherit: statement.inherit, set: statement.set };
    statement.roles.iter().try_for_each(|name| {
        let role = owner::role_named(session, &name.name)?;
        if statement.revoke {
            revoke(session, role, &members, grantor, options, statement.cascade)
        } else {
            grant(session, role, &members, grantor, options)
        }
    })
}

fn name(session: &Session, role: Oid) -> String {
    session.catalog.current().role(role).map(|role| role.name.clone()).unwrap_or_default()
}

/// Takes the lock, and gives the role in whose name the current one acts.
fn begin(session: &Session, role: Oid, named: Option<Oid>, verb: &str) -> Result<Oid> {
    grantor(session, role, named, verb)?;
    lock(session)?;
    grantor(session, role, named, verb)
}

fn grantor(session: &Session, role: Oid, named: Option<Oid>, verb: &str) -> Result<Oid> {
    let (catalog, database, own) =
        (session.catalog.current(), session.database_oid(), session.current_role());
    let (granted, is_grant) = (name(session, role), verb == "grant");
    let refuse = |detail| refusal(&format!("{verb} role \"{granted}\""), detail);
    let admin = catalog.admin_of(database, own, role, Path::Inherit);
    if is_grant && role == DATABASE_OWNER {
        return Err(error!(FEATURE_NOT_SUPPORTED, "role \"{granted}\" cannot have explicit members"));
    } else if catalog.is_superuser(role) && !session.is_superuser() {
        return Err(refuse(format!(
            "Only roles with the SUPERUSER attribute may {verb} roles with the SUPERUSER attribute."
        )));
    }
    let implied = if session.is_superuser() { Some(FIRST_ROLE) } else { admin };
    let implied = implied.ok_or_else(|| {
        refuse(format!("Only roles with the ADMIN option on role \"{granted}\" may {verb} this role."))
    })?;
    let Some(grantor) = named else { return Ok(implied) };
    let by = name(session, grantor);
    let (action, deed) = if is_grant {
        (format!("grant privileges as role \"{by}\""), "grant privileges as")
    } else {
        (format!("revoke privileges granted by role \"{by}\""), "revoke privileges granted by")
    };
    if !session.has_privileges_of(grantor) {
        Err(refusal(&action, format!("Only roles with privileges of role \"{by}\" may {deed} this role.")))
    } else if is_grant
        && grantor != FIRST_ROLE
        && catalog.admin_of(database, grantor, role, Path::Inherit) != Some(grantor)
    {
        Err(refusal(&action, format!("The grantor must have the ADMIN option on role \"{granted}\".")))
    } else {
        Ok(grantor)
    }
}

pub(super) fn grant(
    session: &Session,
    role: Oid,
    members: &[Oid],
    named: Option<Oid>,
    options: Options,
) -> Result<()> {
    let grantor = begin(session, role, named, "grant")?;
    for &oid in members {
        let (mut member, catalog) = (role::open(session, oid)?, session.catalog.current());
        let (granted, joining) = (name(session, role), &member.name);
        if oid == DATABASE_OWNER {
            return Err(error!(FEATURE_NOT_SUPPORTED, "role \"{joining}\" cannot be a member of any role"));
        } else if catalog.reach(session.database_oid(), role, Path::Any).contains(&oid) {
            return Err(error!(
                INVALID_GRANT_OPERATION,
                "role \"{granted}\" is a member of role \"{joining}\""
            ));
        } else if options.admin == Some(true) && !admins(&catalog, role, Some(oid)).contains(&grantor) {
            return Err(error!(
                INVALID_GRANT_OPERATION,
                "ADMIN option cannot be granted back to your own grantor"
            ));
        }
        match member.member_of.iter_mut().find(|it| (it.role, it.grantor) == (role, grantor)) {
            Some(old) if options.applied_to(*old) == *old => session.notice(error!(
                SUCCESSFUL_COMPLETION,
                "role \"{joining}\" has already been granted membership in role \"{granted}\" by role \"{}\"",
                name(session, grantor)
            )),
            Some(old) => *old = options.applied_to(*old),
            None => {
                let new = Membership {
                    inherit: member.inherit,
                    ..Membership::new(new_oid(session)?, role, grantor)
                };
                member.member_of.push(options.applied_to(new));
            }
        }
        put(session, member)?;
    }
    Ok(())
}

/// Those whose ADMIN option on `role` goes back to the first role, other than by way of `without`.
fn admins(catalog: &Catalog, role: Oid, without: Option<Oid>) -> Vec<Oid> {
    let (mut found, mut next) = (vec![FIRST_ROLE], 0);
    while let Some(&grantor) = found.get(next) {
        next += 1;
        for member in catalog.roles().filter(|member| Some(member.oid) != without) {
            let is_admin =
                member.member_of.iter().any(|it| (it.role, it.grantor) == (role, grantor) && it.admin);
            if is_admin && !found.contains(&member.oid) {
                found.push(member.oid);
            }
        }
    }
    found
}

pub(super) fn revoke(
    session: &Session,
    role: Oid,
    members: &[Oid],
    named: Option<Oid>,
    options: Options,
    cascade: bool,
) -> Result<()> {
    let grantor = begin(session, role, named, "revoke")?;
    let mut had_admin = false;
    for &oid in members {
        let mut member = role::open(session, oid)?;
        let Some(at) = member.member_of.iter().position(|it| (it.role, it.grantor) == (role, grantor)) else {
            let (role, grantor) = (name(session, role), name(session, grantor));
            session.warning(error!(
                WARNING,
                "role \"{}\" has not been granted membership in role \"{role}\" by role \"{grantor}\"",
                member.name
            ));
            continue;
        };
        had_admin |= member.member_of[at].admin;
        if options == Options::default() {
            member.member_of.remove(at);
        } else {
            member.member_of[at] = options.applied_to(member.member_of[at]);
        }
        put(session, member)?;
    }
    if !had_admin {
        return Ok(());
    }
    let catalog = session.catalog.current();
    let admins = admins(&catalog, role, None);
    let is_orphan = |grant: &Membership| grant.role == role && !admins.contains(&grant.grantor);
    if !cascade && catalog.roles().flat_map(|member| &member.member_of).any(is_orphan) {
        return Err(dependent_privileges());
    }
    forget(session, |_, grant| is_orphan(grant))
}

/// Removes the memberships that `is_gone` picks, given each with its member. The caller has the lock.
pub(super) fn forget(session: &Session, is_gone: impl Fn(Oid, &Membership) -> bool) -> Result<()> {
    let catalog = session.catalog.current();
    for member in catalog.roles().filter(|it| it.member_of.iter().any(|grant| is_gone(it.oid, grant))) {
        let mut member = role::open(session, member.oid)?;
        member.member_of.retain(|grant| !is_gone(member.oid, grant));
        put(session, member)?;
    }
    Ok(())
}
