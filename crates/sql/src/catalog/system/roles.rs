//! The system relations that describe roles, their memberships and their settings.

use cohort_types::{Array, Value};
use cohort_wire::Result;

use super::relation::Source::Catalog;
use super::relation::{Output, Relation, array, relation};
use crate::catalog::{
    self, AclItem, Class, EVERY_DATABASE, FIRST_ROLE, Namespace, Oid, PUBLIC, Rights, Role, predefined,
};

pub const PG_AUTH_MEMBERS_OID: Oid = 1261;
const PG_AUTHID_OID: Oid = 1260;
const PG_SHADOW_OID: Oid = 12_005;

/// The relations that show verifiers, and so are not open to all.
pub(super) const SECRET: [Oid; 2] = [PG_AUTHID_OID, PG_SHADOW_OID];

pub(super) const RELATIONS: &[Relation] = &[
    relation(PG_AUTHID_OID, "pg_authid", Catalog(pg_authid), PG_AUTHID),
    relation(PG_AUTH_MEMBERS_OID, "pg_auth_members", Catalog(pg_auth_members), PG_AUTH_MEMBERS),
    relation(
        2964,
        "pg_db_role_setting",
        Catalog(pg_db_role_setting),
        "setdatabase setrole:oid setconfig:_text",
    ),
    relation(826, "pg_default_acl", Catalog(pg_default_acl), PG_DEFAULT_ACL),
    relation(1214, "pg_shdepend", Catalog(pg_shdepend), PG_SHDEPEND),
    relation(12_003, "pg_roles", Catalog(pg_roles), PG_ROLES),
    relation(12_004, "pg_user", Catalog(|out| users(out, false)), PG_USER),
    relation(PG_SHADOW_OID, "pg_shadow", Catalog(|out| users(out, true)), PG_USER),
    relation(12_102, "pg_group", Catalog(pg_group), "groname:name grosysid:oid grolist:_oid"),
];

/// A list as an `aclitem[]`.
pub fn acl_value(catalog: &catalog::Catalog, list: &[AclItem]) -> Value {
    let name = |oid| match catalog.role(oid).map(|role| role.name.as_str()) {
        Some(name) if name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') => name.into(),
        Some(name) => format!("\"{}\"", name.replace('"', "\"\"")),
        None if oid == PUBLIC => String::new(),
        None => oid.to_string(),
    };
    let item = |it: &AclItem| {
        let letters = it.rights.each().flat_map(|(right, letter, _)| {
            [letter].into_iter().chain(it.grantable.meets(right).then_some('*'))
        });
        Value::from(format!("{}={}/{}", name(it.grantee), letters.collect::<String>(), name(it.grantor)))
    };
    Array::new(list.iter().map(item).collect()).into()
}

impl Output<'_> {
    pub fn acl(&self, list: Option<&catalog::Acl>) -> Option<Value> {
        list.map(|list| acl_value(self.catalog, list))
    }
}

fn config(settings: &[(String, String)]) -> Option<Array> {
    array(settings.iter().map(|(name, value)| format!("{name}={value}")))
}

fn role_row(out: &mut Output, it: &Role) {
    row! { out; oid: it.oid, rolname: &it.name, rolsuper: it.superuser, rolinherit: it.inherit,
    rolcreaterole: it.create_role, rolcreatedb: it.create_db, rolcanlogin: it.can_login,
    rolreplication: it.replication, rolbypassrls: it.bypass_rls, rolconnlimit: it.connection_limit,
    rolvaliduntil: it.valid_until }
}

const PG_AUTHID: &str = "oid:oid rolname:name rolsuper rolinherit rolcreaterole rolcreatedb rolcanlogin rolreplication \
     rolbypassrls:bool rolconnlimit:int4 rolpassword:text rolvaliduntil?:timestamptz";

fn pg_authid(out: &mut Output) -> Result<()> {
    for role in out.catalog.roles() {
        role_row(out, role);
        set! { out; rolpassword: role.password.as_deref() }
    }
    Ok(())
}

const PG_ROLES: &str = "rolname:name rolsuper rolinherit rolcreaterole rolcreatedb rolcanlogin rolreplication:bool \
     rolconnlimit:int4 rolpassword=********:text rolvaliduntil:timestamptz rolbypassrls:bool rolconfig:_text oid:oid";

fn pg_roles(out: &mut Output) -> Result<()> {
    for role in out.catalog.roles() {
        role_row(out, role);
        set! { out; rolconfig: config(role.settings_in(EVERY_DATABASE)) }
    }
    Ok(())
}

const PG_USER: &str = "usename:name usesysid:oid usecreatedb usesuper userepl usebypassrls:bool passwd=********:text \
     valuntil:timestamptz useconfig:_text";

fn users(out: &mut Output, with_verifiers: bool) -> Result<()> {
    for it in out.catalog.roles().filter(|role| role.can_login) {
        row! { out; usename: &it.name, usesysid: it.oid, usecreatedb: it.create_db, usesuper: it.superuser,
        userepl: it.replication, usebypassrls: it.bypass_rls, valuntil: it.valid_until,
        useconfig: config(it.settings_in(EVERY_DATABASE)) }
        if with_verifiers {
            set! { out; passwd: it.password.as_deref() }
        }
    }
    Ok(())
}

fn pg_group(out: &mut Output) -> Result<()> {
    let mut members = std::collections::HashMap::<_, Vec<_>>::new();
    for member in out.catalog.roles() {
        member
            .member_of
            .iter()
            .for_each(|it| members.entry(it.role).or_default().push(Value::from(member.oid)));
    }
    for it in out.catalog.roles().filter(|role| !role.can_login) {
        row! { out; groname: &it.name, grosysid: it.oid, grolist: Array::new(members.remove(&it.oid).unwrap_or_default()) }
    }
    Ok(())
}

const PG_AUTH_MEMBERS: &str = "oid roleid member grantor:oid admin_option inherit_option set_option:bool";

fn pg_auth_members(out: &mut Output) -> Result<()> {
    for member in out.catalog.roles() {
        for it in &member.member_of {
            row! { out; oid: it.oid, roleid: it.role, member: member.oid, grantor: it.grantor, admin_option: it.admin,
            inherit_option: it.inherit, set_option: it.set }
        }
    }
    Ok(())
}

fn pg_db_role_setting(out: &mut Output) -> Result<()> {
    let catalog = out.catalog;
    let shared = catalog
        .role(FIRST_ROLE)
        .and_then(|first| first.shared.as_ref())
        .map(|it| (EVERY_DATABASE, 0, &it.settings));
    let databases = catalog.members(Namespace::Databases).filter_map(|it| catalog.database(it.oid()));
    let roles = catalog
        .roles()
        .flat_map(|role| role.settings.iter().map(|(database, list)| (*database, role.oid, list)));
    for (database, role, list) in databases.map(|it| (it.oid, 0, &it.settings)).chain(roles).chain(shared) {
        if !list.is_empty() && (database == EVERY_DATABASE || catalog.get(database).is_some()) {
            row! { out; setdatabase: database, setrole: role, setconfig: config(list) }
        }
    }
    Ok(())
}

const PG_DEFAULT_ACL: &str = "oid defaclrole defaclnamespace:oid defaclobjtype:char defaclacl:_aclitem";

fn pg_default_acl(out: &mut Output) -> Result<()> {
    let (catalog, database) = (out.catalog, out.session.database_oid());
    for holder in catalog.get(database).into_iter().chain(catalog.members(Namespace::Schemas(database))) {
        for it in holder.default_acls() {
            let kind = match it.class {
                Class::Table => 'r',
                Class::Sequence => 'S',
                Class::Type => 'T',
                Class::Schema | Class::Database => 'n',
            };
            row! { out; oid: it.oid, defaclrole: it.role, defaclobjtype: kind, defaclacl: out.acl(Some(&it.acl)),
            defaclnamespace: if holder.oid() == database { 0 } else { holder.oid() } }
        }
    }
    Ok(())
}

const PG_SHDEPEND: &str = "dbid classid objid:oid objsubid:int4 refclassid=1260 refobjid:oid deptype:char";

fn pg_shdepend(out: &mut Output) -> Result<()> {
    let catalog = out.catalog;
    for object in catalog.objects() {
        let home = catalog.database_of(object);
        let mut depend = |(database, class, oid): (Option<Oid>, Oid, Oid),
                          column: usize,
                          owner: Oid,
                          list: &[AclItem]| {
            let mut roles: Vec<_> = list.iter().flat_map(|it| [it.grantee, it.grantor]).collect();
            roles.extend((column == 0).then_some(owner));
            roles.retain(|&role| {
                role != PUBLIC && !predefined::is_pinned(role) && (column == 0 || role != owner)
            });
            roles.sort_unstable();
            roles.dedup();
            for role in roles {
                row! { out; dbid: database.unwrap_or(0), classid: class, objid: oid, objsubid: column, refobjid: role,
                deptype: if role == owner { 'o' } else { 'a' } }
            }
        };
        for it in catalog.memberships(object.oid()) {
            depend(
                (None, PG_AUTH_MEMBERS_OID, it.oid),
                0,
                PUBLIC,
                &[AclItem::new(PUBLIC, it.grantor, Rights::NONE)],
            );
        }
        for it in object.default_acls() {
            depend((home.or(Some(object.oid())), 826, it.oid), 0, it.role, &it.acl);
        }
        let Some((class, owner, _)) = object.guard() else { continue };
        let class = match class {
            Class::Table | Class::Sequence => super::PG_CLASS_OID,
            Class::Type => 1247,
            Class::Schema => 2615,
            Class::Database => 1262,
        };
        depend((home, class, object.oid()), 0, owner, &object.acl());
        for (column, list) in object.lists().filter(|&(column, _)| column > 0) {
            depend((home, class, object.oid()), column, owner, list);
        }
    }
    Ok(())
}
