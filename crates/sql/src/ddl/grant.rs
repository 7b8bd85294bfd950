//! GRANT and REVOKE of privileges.
//!
//! Each item of a list hangs from the owner by a chain of grant options. Revoking a link takes all that
//! hung from it alone:
//!
//! ```text
//! owner ─ r* ─▶ ann ─ r* ─▶ bob ─ r ─▶ cy       REVOKE SELECT FROM ann CASCADE leaves bob and cy nothing
//! ```

use std::collections::BTreeMap;
use std::rc::Rc;

use cohort_storage::LockMode;
use cohort_syntax::ast::{Grant, GrantObjects, Ident, ObjectKind, QualifiedName, RoleName};
use cohort_wire::{Error, Result, SqlState, error};

use super::{database, enumeration, owner, put, schema};
use crate::catalog::{
    Acl, AclItem, Actor, Class, Demand, EVERY_DATABASE, Namespace, Object, Oid, PUBLIC, Rights, Table,
    permission_denied,
};
use crate::session::Session;

/// It keeps out DDL and other grants. Readers and writers go on, and see the change at their next statement.
pub(super) const LOCK: LockMode = LockMode::ShareUpdateExclusive;

pub(super) fn dependent_privileges() -> Error {
    error!(DEPENDENT_OBJECTS_STILL_EXIST, "dependent privileges exist")
        .with_hint("Use CASCADE to revoke them too.")
}

pub(super) fn class_of(kind: ObjectKind) -> Class {
    match kind {
        ObjectKind::Sequence => Class::Sequence,
        ObjectKind::Type => Class::Type,
        ObjectKind::Schema => Class::Schema,
        ObjectKind::Database => Class::Database,
        _ => Class::Table,
    }
}

/// One statement's change, to be applied to any number of lists.
pub(super) struct Change<'a> {
    session: &'a Session,
    statement: &'a Grant,
    grantees: Vec<Oid>,
}

impl<'a> Change<'a> {
    pub fn new(session: &'a Session, statement: &'a Grant) -> Result<Self> {
        let grantee =
            |name: &RoleName| if *name == RoleName::Public { Ok(PUBLIC) } else { owner::role(session, name) };
        if let Some(grantor) = &statement.granted_by
            && owner::role(session, grantor)? != session.current_role()
        {
            return Err(error!(FEATURE_NOT_SUPPORTED, "grantor must be current user"));
        }
        Ok(Self {
            session,
            statement,
            grantees: statement.grantees.iter().map(grantee).collect::<Result<_>>()?,
        })
    }

    /// The privileges that are named for whole objects. `None` stands for ALL.
    pub fn named(&self, allowed: Rights) -> Result<Option<Rights>> {
        let noun = match self.statement.kind {
            ObjectKind::Table => "relation".into(),
            kind => kind.keyword().to_lowercase(),
        };
        let whole = self.statement.privileges.iter().filter(|privilege| privilege.columns.is_empty());
        whole.map(|it| it.name.as_ref().map(|name| right(&name.name, allowed, &noun)).transpose()).collect()
    }

    /// Only system schemas have functions. So elsewhere the statement is checked, and changes nothing.
    pub fn check_for_routines(&self, schemas: &[Ident]) -> Result<()> {
        for name in schemas {
            schema::open(self.session, &name.name, LOCK, Demand::Lookup)?;
        }
        for privilege in &self.statement.privileges {
            if !privilege.columns.is_empty() {
                return Err(error!(
                    INVALID_GRANT_OPERATION,
                    "column privileges are only valid for relations"
                ));
            } else if let Some(name) = privilege.name.as_ref().filter(|it| it.name != "execute") {
                right(&name.name, Rights::NONE, "function")?;
            }
        }
        Ok(())
    }

    /// Grants or revokes `rights` in the name of `grantor`.
    pub fn apply(&self, list: &mut Acl, rights: Rights, grantor: Oid, owner: Oid) -> Result<()> {
        let Grant { revoke, grant_option, .. } = *self.statement;
        for &grantee in &self.grantees {
            if revoke {
                for item in list.iter_mut().filter(|it| (it.grantee, it.grantor) == (grantee, grantor)) {
                    (item.rights, item.grantable) =
                        (item.rights - rights.when(!grant_option), item.grantable - rights);
                }
                continue;
            } else if grant_option && grantee == PUBLIC {
                return Err(error!(INVALID_GRANT_OPERATION, "grant options can only be granted to roles"));
            } else if grant_option && grantor != owner {
                let mut rest: Acl = list.iter().filter(|item| item.grantee != grantee).copied().collect();
                prune(self.session, &mut rest, &[], owner);
                if !(rights - options_of(self.session, &rest, grantor, owner)).is_empty()
                    && list.len() > rest.len()
                {
                    return Err(error!(
                        INVALID_GRANT_OPERATION,
                        "grant options cannot be granted back to your own grantor"
                    ));
                }
            }
            AclItem { grantable: rights.when(grant_option), ..AclItem::new(grantee, grantor, rights) }
                .add_to(list);
        }
        list.retain(|item| !item.rights.is_empty());
        Ok(())
    }

    fn object(&self, mut object: Object) -> Result<()> {
        let Some((class, owner, _)) = object.guard() else {
            return Err(error!(WRONG_OBJECT_TYPE, "\"{}\" is an index", object.name()));
        };
        let (session, old) = (self.session, object.clone());
        if matches!(&object, Object::Table(table) if table.is_system()) {
            session.catalog.require(&object, Demand::Owner).map_err(|_| permission_denied(&object))?;
            return Err(Error::unsupported("a privilege on a system relation"));
        } else if self.statement.kind == ObjectKind::Sequence && class != Class::Sequence {
            return Err(error!(WRONG_OBJECT_TYPE, "\"{}\" is not a sequence", object.name()));
        }
        let named = self.named_for(&object, class)?;
        let (mut list, rights) = (object.acl(), named.unwrap_or(class.all()));
        if !rights.is_empty() {
            self.change(&old, None, &mut list, rights, named.is_none())?;
            object.guard_mut().into_iter().for_each(|(_, own)| *own = Some(list.clone()));
        }
        if let Object::Table(table) = &mut object {
            let mut columns = self.columns(table)?;
            // What is revoked on a table is revoked on its columns too.
            for (at, _) in
                table.live_columns().filter(|(_, column)| self.statement.revoke && !column.acl.is_empty())
            {
                let (entry, _) = columns.entry(at).or_insert((Rights::NONE, true));
                *entry = *entry | rights & Rights::OF_COLUMNS;
            }
            for (at, (rights, is_all)) in columns.into_iter().filter(|(_, (rights, _))| !rights.is_empty()) {
                let column = &mut Rc::make_mut(table).columns.edit()[at];
                self.change(&old, Some(&column.name), &mut column.acl, rights, is_all)?;
                prune(session, &mut column.acl, &list, owner);
            }
        }
        if object == old { Ok(()) } else { put(session, object) }
    }

    /// GRANT ... ON TABLE takes sequences too.
    fn named_for(&self, object: &Object, class: Class) -> Result<Option<Rights>> {
        let is_relation = self.statement.kind == ObjectKind::Table;
        if !is_relation && self.statement.privileges.iter().any(|privilege| !privilege.columns.is_empty()) {
            return Err(error!(INVALID_GRANT_OPERATION, "column privileges are only valid for relations"));
        }
        let named = self.named(if is_relation { Class::Table.all() | Rights::USAGE } else { class.all() })?;
        match named {
            Some(rights) if rights.meets(Rights::USAGE) && class == Class::Table => {
                return Err(error!(INVALID_GRANT_OPERATION, "invalid privilege type USAGE for table"));
            }
            Some(rights) if !(rights - class.all()).is_empty() => self.session.warning(error!(
                INVALID_GRANT_OPERATION,
                "sequence \"{}\" only supports USAGE, SELECT, and UPDATE privileges",
                object.name()
            )),
            _ => {}
        }
        if class == Class::Sequence && self.statement.privileges.iter().any(|it| !it.columns.is_empty()) {
            return Err(Error::unsupported("a privilege on a column of a sequence"));
        }
        Ok(named.map(|rights| rights & class.all()))
    }

    /// The privileges that are named for each column, and whether that was with ALL.
    fn columns(&self, table: &Table) -> Result<BTreeMap<usize, (Rights, bool)>> {
        let mut columns = BTreeMap::new();
        for (privilege, column) in
            self.statement.privileges.iter().flat_map(|it| it.columns.iter().map(move |c| (it, c)))
        {
            let named = privilege
                .name
                .as_ref()
                .map(|name| right(&name.name, Rights::OF_COLUMNS, "column"))
                .transpose()?;
            let at = table.require_column(&column.name)?;
            let (rights, _) = columns.entry(at).or_insert((Rights::NONE, named.is_none()));
            *rights = *rights | named.unwrap_or(Rights::OF_COLUMNS);
        }
        Ok(columns)
    }

    /// Changes the list of `object`, or of a column of it, as far as the current role may.
    fn change(
        &self,
        object: &Object,
        column: Option<&str>,
        list: &mut Acl,
        rights: Rights,
        is_all: bool,
    ) -> Result<()> {
        let (session, catalog) = (self.session, self.session.catalog.current());
        let (actor, owner) = (session.catalog.actor(&catalog), object.owner().unwrap_or_default());
        let whole = column.map(|_| object.acl()).unwrap_or_default();
        let (grantor, held) = best_grantor(&actor, &[&whole[..], list].concat(), owner, rights);
        let name = object.name();
        let subject = column
            .map_or_else(|| format!("\"{name}\""), |it| format!("column \"{it}\" of relation \"{name}\""));
        if held.is_empty() && (actor.rights(object) | actor.listed_rights(list)).is_empty() {
            let refusal = || error!(INSUFFICIENT_PRIVILEGE, "permission denied for {subject}");
            return Err(if column.is_some() { refusal() } else { permission_denied(object) });
        } else if held.is_empty() || !is_all && held != rights {
            let (code, deed) = if self.statement.revoke {
                (SqlState::WARNING_PRIVILEGE_NOT_REVOKED, "could be revoked")
            } else {
                (SqlState::WARNING_PRIVILEGE_NOT_GRANTED, "were granted")
            };
            let share = if held.is_empty() { "no" } else { "not all" };
            session.warning(Error::new(code, format!("{share} privileges {deed} for {subject}")));
        }
        let before = list.clone();
        self.apply(list, held, grantor, owner)?;
        let lost_options = before.iter().any(|old| !old.grantable.is_empty() && !list.contains(old));
        if self.statement.revoke
            && lost_options
            && prune(session, list, &whole, owner)
            && !self.statement.cascade
        {
            return Err(dependent_privileges());
        }
        Ok(())
    }
}

fn right(name: &str, allowed: Rights, noun: &str) -> Result<Rights> {
    let right =
        Rights::named(name).ok_or_else(|| error!(SYNTAX_ERROR, "unrecognized privilege type \"{name}\""))?;
    match right.each().next() {
        Some((_, _, name)) if !allowed.meets(right) => {
            let name = name.trim_end_matches("ORARY");
            Err(error!(INVALID_GRANT_OPERATION, "invalid privilege type {name} for {noun}"))
        }
        _ => Ok(right),
    }
}

/// The nearest of the actor's roles that can itself pass on the most of `rights`, and those that it can.
fn best_grantor(actor: &Actor, list: &[AclItem], owner: Oid, rights: Rights) -> (Oid, Rights) {
    let held = |role| {
        let listed: Rights =
            list.iter().filter(|item| item.grantee == role).map(|item| item.grantable).collect();
        (role, if role == owner { rights } else { listed & rights })
    };
    let best = actor.roles.iter().copied().map(held).min_by_key(|(_, held)| (rights - *held).each().count());
    best.filter(|_| !actor.superuser).unwrap_or((owner, rights))
}

/// What the list lets `role` pass on, by itself or by inheritance.
fn options_of(session: &Session, list: &[AclItem], role: Oid, owner: Oid) -> Rights {
    let catalog = session.catalog.current();
    let actor = Actor::new(&catalog, session.database_oid(), role, None);
    [Class::Table, Class::Schema, Class::Database]
        .into_iter()
        .map(|class| actor.grantable(class, owner, list))
        .collect()
}

/// Takes away what was granted under an option that is gone, and says whether there was any. For a column,
/// `whole` is the list of its table.
pub(super) fn prune(session: &Session, list: &mut Acl, whole: &[AclItem], owner: Oid) -> bool {
    let mut has_changed = false;
    loop {
        let before = list.clone();
        let all = [whole, &before[..]].concat();
        for item in list.iter_mut().filter(|item| item.grantor != owner) {
            let held = options_of(session, &all, item.grantor, owner);
            (item.rights, item.grantable) = (item.rights & held, item.grantable & held);
        }
        list.retain(|item| !item.rights.is_empty());
        if *list == before {
            return has_changed;
        }
        has_changed = true;
    }
}

pub(super) fn execute(session: &Session, statement: &Grant) -> Result<()> {
    let change = Change::new(session, statement)?;
    match &statement.objects {
        GrantObjects::Named(names) => {
            names.iter().try_for_each(|name| change.object(open(session, statement.kind, name)?))
        }
        GrantObjects::AllInSchemas(schemas) => schemas.iter().try_for_each(|name| {
            let schema = session.catalog.schema_oid(&name.name)?;
            session.catalog.require_on(schema, Demand::AnyOf(Rights::USAGE))?;
            let (catalog, class) = (session.catalog.current(), class_of(statement.kind));
            let members = catalog.members(Namespace::Relations(schema));
            members.filter(|member| member.guard().is_some_and(|guard| guard.0 == class)).try_for_each(
                |member| {
                    session
                        .catalog
                        .open_oid(&session.txn, member.oid(), LOCK)?
                        .map_or(Ok(()), |it| change.object(it))
                },
            )
        }),
        GrantObjects::Routines(schemas) => {
            if schemas.iter().any(|it| matches!(it.name.as_str(), "pg_catalog" | "information_schema")) {
                return Err(Error::unsupported("a privilege on system functions"));
            }
            change.check_for_routines(schemas)
        }
        GrantObjects::Future => Err(error!(INTERNAL_ERROR, "GRANT names no objects")),
    }
}

fn open(session: &Session, kind: ObjectKind, name: &QualifiedName) -> Result<Object> {
    Ok(match kind {
        ObjectKind::Database => Object::Database(database::open(session, &name.name, Demand::Lookup)?),
        ObjectKind::Schema
            if session.catalog.current().schema_named(EVERY_DATABASE, &name.name).is_some() =>
        {
            return Err(Error::unsupported("a privilege on a system schema"));
        }
        ObjectKind::Schema => Object::Schema(schema::open(session, &name.name, LOCK, Demand::Lookup)?),
        ObjectKind::Type => Object::Enum(enumeration::open(session, name, LOCK, Demand::Lookup)?),
        _ => session.catalog.open_existing(&session.txn, name, LOCK, Demand::Lookup)?,
    })
}
