//! Decides whether a role may do something, and words the refusal.
//!
//! | What | Is checked |
//! |---|---|
//! | a query or a write | when its plan starts to run: see [`super::Requirement`] |
//! | a statement that names a relation | before it waits for the lock and again after: see [`Demand`] |
//! | a schema's name | when it is looked up |
//! | any other statement | in `session/authority.rs`, or where that says |

use std::rc::Rc;

use cohort_wire::{Error, Result, error};
use indexmap::IndexSet;

use super::predefined::{MAINTAIN, READ_ALL_DATA, WRITE_ALL_DATA};
use super::{AclItem, Catalog, Class, Object, Oid, PUBLIC, Path, Rights, SessionCatalog};

/// A role, with all whose privileges it inherits.
pub struct Actor<'a> {
    catalog: &'a Catalog,
    pub superuser: bool,
    /// Nearest first.
    pub roles: IndexSet<Oid>,
    /// The temporary schema of the session, which belongs to no role of its own.
    temporary: Option<Oid>,
}

/// What a statement asks of the current role for the object that it names.
#[derive(Clone, Copy)]
pub enum Demand {
    /// Nothing but the use of its schema. The caller checks the rest.
    Lookup,
    Owner,
    /// To own it or its schema.
    Dropper,
    /// One of these, on the whole object. For an index it is on its table.
    AnyOf(Rights),
    /// This one on at least one column.
    OnColumns(Rights),
}

pub fn permission_denied(object: &Object) -> Error {
    error!(INSUFFICIENT_PRIVILEGE, "permission denied for {} {}", object.noun(), object.name())
}

impl<'a> Actor<'a> {
    pub fn new(catalog: &'a Catalog, database: Oid, role: Oid, temporary: Option<Oid>) -> Self {
        let (superuser, roles) = (catalog.is_superuser(role), catalog.reach(database, role, Path::Inherit));
        Self { catalog, superuser, roles, temporary }
    }

    pub fn has_privileges_of(&self, role: Oid) -> bool {
        self.superuser || self.roles.contains(&role)
    }

    /// The table of an index, and otherwise the object itself.
    fn whole<'b>(&self, object: &'b Object) -> &'b Object
    where
        'a: 'b,
    {
        if let Object::Index(index) = object {
            self.catalog.get(index.table).unwrap_or(object)
        } else {
            object
        }
    }

    pub fn owns(&self, object: &Object) -> bool {
        self.superuser || self.whole(object).owner().is_some_and(|owner| self.has_privileges_of(owner))
    }

    fn applying<'b>(&'b self, list: &'b [AclItem]) -> impl Iterator<Item = &'b AclItem> {
        list.iter().filter(|item| item.grantee == PUBLIC || self.roles.contains(&item.grantee))
    }

    /// What it may do with the whole object.
    pub fn rights(&self, object: &Object) -> Rights {
        let object = self.whole(object);
        let Some((class, ..)) = object.guard() else { return Rights::NONE };
        if self.superuser {
            return class.all();
        }
        let has = |role| self.roles.contains(&role);
        let is_system = matches!(object, Object::Table(table) if table.is_system());
        let implied = match class {
            Class::Table | Class::Sequence => {
                Rights::SELECT.when(has(READ_ALL_DATA))
                    | const { Rights::of("awd") }.when(has(WRITE_ALL_DATA) && !is_system)
                    | Rights::MAINTAIN.when(has(MAINTAIN))
            }
            Class::Schema if self.temporary == Some(object.oid()) => class.all(),
            Class::Schema => Rights::USAGE.when(has(READ_ALL_DATA) || has(WRITE_ALL_DATA)),
            Class::Type | Class::Database => Rights::NONE,
        };
        (implied | self.applying(&object.acl()).map(|item| item.rights).collect()) & class.all()
    }

    /// What a list alone lets it do.
    pub fn listed_rights(&self, list: &[AclItem]) -> Rights {
        self.applying(list).map(|item| item.rights).collect()
    }

    /// What a list of an object of `owner` lets it pass on.
    pub fn grantable(&self, class: Class, owner: Oid, list: &[AclItem]) -> Rights {
        class.all().when(self.has_privileges_of(owner))
            | self.applying(list).map(|item| item.grantable).collect()
    }

    /// Whether it has the right on the relation, or else on each of these columns. With no columns, any one will do.
    pub fn has_on_columns(
        &self,
        object: &Object,
        right: Rights,
        columns: impl IntoIterator<Item = usize>,
    ) -> bool {
        if self.rights(object).meets(right) {
            return true;
        }
        let Object::Table(table) = object else { return false };
        let has =
            |at: usize| table.columns.get(at).is_some_and(|it| self.listed_rights(&it.acl).meets(right));
        let mut columns = columns.into_iter().peekable();
        if columns.peek().is_none() { (0..table.columns.len()).any(has) } else { columns.all(has) }
    }

    /// Whether it owns the object, or has any privilege on it or on a column.
    pub fn has_business_with(&self, oid: Oid) -> bool {
        self.catalog.get(oid).is_some_and(|object| {
            self.owns(object)
                || !self.rights(object).is_empty()
                || self.has_on_columns(object, Rights::OF_COLUMNS, [])
        })
    }

    /// Whether it has one of the rights on the object, if that exists.
    pub fn may(&self, oid: Oid, rights: Rights) -> bool {
        self.superuser || self.catalog.get(oid).is_some_and(|object| self.rights(object).meets(rights))
    }

    pub fn meets(&self, object: &Object, demand: Demand) -> bool {
        match demand {
            Demand::Lookup => true,
            Demand::Owner => self.owns(object),
            Demand::Dropper => {
                let schema = object.schema().and_then(|schema| self.catalog.get(schema));
                self.owns(object) || schema.is_some_and(|schema| self.owns(schema))
            }
            Demand::AnyOf(rights) => self.superuser || self.rights(object).meets(rights),
            Demand::OnColumns(right) => self.has_on_columns(object, right, []),
        }
    }
}

impl SessionCatalog {
    /// `catalog` is the current one.
    pub fn actor<'a>(&self, catalog: &'a Catalog) -> Actor<'a> {
        self.path.borrow().actor(catalog)
    }

    pub fn require(&self, object: &Object, demand: Demand) -> Result<()> {
        match demand {
            _ if self.actor(&self.current()).meets(object, demand) => Ok(()),
            Demand::Owner | Demand::Dropper => {
                Err(error!(INSUFFICIENT_PRIVILEGE, "must be owner of {} {}", object.noun(), object.name()))
            }
            _ => Err(permission_denied(object)),
        }
    }

    /// Likewise for the object that has this OID, if there is one.
    pub fn require_on(&self, oid: Oid, demand: Demand) -> Result<()> {
        self.current().get(oid).map_or(Ok(()), |object| self.require(object, demand))
    }

    /// See [`Actor::has_on_columns`].
    pub fn require_columns(&self, table: &Rc<super::Table>, right: Rights, columns: &[usize]) -> Result<()> {
        let table = Object::Table(Rc::clone(table));
        let is_allowed = self.actor(&self.current()).has_on_columns(&table, right, columns.iter().copied());
        if is_allowed { Ok(()) } else { Err(permission_denied(&table)) }
    }

    /// Whether a message may show the values of these columns.
    pub fn may_read(&self, table: Oid, columns: impl IntoIterator<Item = usize>) -> bool {
        let catalog = self.current();
        catalog
            .get(table)
            .is_none_or(|table| self.actor(&catalog).has_on_columns(table, Rights::SELECT, columns))
    }
}
