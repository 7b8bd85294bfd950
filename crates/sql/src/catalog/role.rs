//! Roles, and which of them are members of which.
//!
//! A membership has three options, and each is followed along its own kind of path:
//!
//! ```text
//! ann ── INHERIT, SET ──▶ staff ── SET ──▶ admin      ann has the privileges of staff,
//!                                                     and may SET ROLE to either
//! ```

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::{Catalog, Namespace, Oid, predefined};

/// The names and values that sessions start with.
pub type StoredSettings = Vec<(String, String)>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[expect(clippy::struct_excessive_bools, clippy::struct_field_names, reason = "they are SQL's attributes")]
pub struct Role {
    pub oid: Oid,
    pub name: String,
    pub superuser: bool,
    pub can_login: bool,
    pub create_db: bool,
    pub create_role: bool,
    /// The INHERIT option of its future memberships.
    pub inherit: bool,
    /// These two are only shown, since there is neither replication nor row security.
    pub replication: bool,
    pub bypass_rls: bool,
    /// -1 for none. It does not bind superusers.
    pub connection_limit: i32,
    /// The SCRAM verifier.
    pub password: Option<String>,
    /// When the password expires, as a `timestamptz`.
    pub valid_until: Option<i64>,
    pub member_of: Vec<Membership>,
    /// By database, or under [`super::EVERY_DATABASE`].
    pub settings: Vec<(Oid, StoredSettings)>,
    /// Only the first role has it.
    pub shared: Option<SharedByRoles>,
}

/// What belongs to all roles rather than to one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SharedByRoles {
    /// What the challenge for a role without a password is made up from. Nothing shows it.
    pub decoy_secret: String,
    /// `ALTER ROLE ALL SET`
    pub settings: StoredSettings,
}

/// One grant of a role. A member can have several for one role, from different grantors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Membership {
    pub oid: Oid,
    pub role: Oid,
    pub grantor: Oid,
    pub admin: bool,
    pub inherit: bool,
    pub set: bool,
}

impl Membership {
    pub fn new(oid: Oid, role: Oid, grantor: Oid) -> Self {
        Self { oid, role, grantor, admin: false, inherit: true, set: true }
    }
}

impl Default for Role {
    fn default() -> Self {
        Self::new(0, "")
    }
}

impl Role {
    pub fn new(oid: Oid, name: &str) -> Self {
        Self {
            oid,
            name: name.into(),
            superuser: false,
            can_login: false,
            create_db: false,
            create_role: false,
            inherit: true,
            replication: false,
            bypass_rls: false,
            connection_limit: -1,
            password: None,
            valid_until: None,
            member_of: Vec::new(),
            settings: Vec::new(),
            shared: None,
        }
    }

    pub fn settings_in(&self, database: Oid) -> &[(String, String)] {
        self.settings.iter().find(|(other, _)| *other == database).map_or(&[], |(_, list)| list)
    }
}

/// Which memberships a search follows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Path {
    Any,
    Inherit,
    Set,
}

impl Catalog {
    pub fn roles(&self) -> impl Iterator<Item = &Role> {
        self.members(Namespace::Roles).filter_map(|object| self.role(object.oid())).map(AsRef::as_ref)
    }

    pub fn is_superuser(&self, role: Oid) -> bool {
        self.role(role).is_some_and(|role| role.superuser)
    }

    pub fn memberships(&self, member: Oid) -> &[Membership] {
        self.role(member).map_or(&[], |role| &role.member_of)
    }

    /// The role itself and those that it reaches, nearest first.
    pub fn reach(&self, database: Oid, member: Oid, path: Path) -> IndexSet<Oid> {
        let owner = self.database(database).map(|database| database.owner);
        let (mut reached, mut next) = (IndexSet::from([member]), 0);
        while let Some(&role) = reached.get_index(next) {
            next += 1;
            let followed = self.memberships(role).iter().filter(|it| match path {
                Path::Any => true,
                Path::Inherit => it.inherit,
                Path::Set => it.set,
            });
            reached.extend(followed.map(|it| it.role));
            reached.extend((owner == Some(role)).then_some(predefined::DATABASE_OWNER));
        }
        reached
    }

    /// A superuser reaches every role.
    pub fn reaches(&self, database: Oid, member: Oid, role: Oid, path: Path) -> bool {
        member == role || self.is_superuser(member) || self.reach(database, member, path).contains(&role)
    }

    /// The nearest role, from `member` on, that has been granted `role` with the ADMIN option.
    pub fn admin_of(&self, database: Oid, member: Oid, role: Oid, path: Path) -> Option<Oid> {
        let is_admin = |&it: &Oid| self.memberships(it).iter().any(|it| it.role == role && it.admin);
        self.reach(database, member, path).into_iter().find(is_admin)
    }

    pub fn administers(&self, database: Oid, member: Oid, role: Oid) -> bool {
        self.is_superuser(member) || self.admin_of(database, member, role, Path::Any).is_some()
    }
}
