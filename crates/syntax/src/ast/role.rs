//! Roles and privileges.

use super::{Ident, ObjectKind, QualifiedName};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RoleName {
    Named(Ident),
    Public,
    /// `CURRENT_USER` or `CURRENT_ROLE`
    CurrentUser,
    SessionUser,
}

/// No statement has the same option twice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RoleOption {
    /// `LOGIN` or `NOLOGIN`, and so on.
    Flag(RoleFlag, bool),
    ConnectionLimit(i32),
    Password(Option<String>),
    ValidUntil(String),
    /// `IN ROLE`
    MemberOf(Vec<RoleName>),
    /// `ROLE`
    Members(Vec<RoleName>),
    /// `ADMIN`
    Admins(Vec<RoleName>),
    /// `ALTER GROUP ... DROP USER`
    FormerMembers(Vec<RoleName>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RoleFlag {
    Superuser,
    CreateDb,
    CreateRole,
    Inherit,
    Login,
    Replication,
    BypassRls,
}

/// GRANT or REVOKE of privileges.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grant {
    pub revoke: bool,
    pub privileges: Vec<Privilege>,
    /// A table, sequence, type, schema or database.
    pub kind: ObjectKind,
    pub objects: GrantObjects,
    pub grantees: Vec<RoleName>,
    /// `WITH GRANT OPTION`, or `REVOKE GRANT OPTION FOR`.
    pub grant_option: bool,
    pub granted_by: Option<RoleName>,
    pub cascade: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Privilege {
    /// `select`, `usage`, or any other word. `None` for `ALL`.
    pub name: Option<Ident>,
    pub columns: Vec<Ident>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GrantObjects {
    Named(Vec<QualifiedName>),
    /// `ALL TABLES IN SCHEMA ...`
    AllInSchemas(Vec<Ident>),
    /// All functions and procedures, in these schemas or yet to be created. The kind then means nothing.
    Routines(Vec<Ident>),
    /// Those yet to be created, in ALTER DEFAULT PRIVILEGES.
    Future,
}

/// GRANT or REVOKE of membership.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GrantRole {
    pub revoke: bool,
    pub roles: Vec<Ident>,
    pub members: Vec<RoleName>,
    /// `WITH ADMIN OPTION` is `Some(true)`. `REVOKE ADMIN OPTION FOR` is `Some(false)`, and leaves
    /// the membership itself. `inherit` and `set` work alike.
    pub admin: Option<bool>,
    pub inherit: Option<bool>,
    pub set: Option<bool>,
    pub granted_by: Option<RoleName>,
    pub cascade: bool,
}

/// `ALTER DEFAULT PRIVILEGES [FOR ROLE roles] [IN SCHEMA schemas] grant`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DefaultPrivileges {
    pub roles: Vec<RoleName>,
    pub schemas: Vec<Ident>,
    pub grant: Grant,
}
