//! The system relations that describe the server: its databases, schemas, roles and tablespaces.

use cohort_syntax::quote_ident;
use cohort_types::{Array, Value};
use cohort_wire::Result;

use super::relation::Source::Catalog;
use super::relation::{Output, Relation, relation};
use crate::catalog::{Namespace, Oid, Role, Schema};

pub const UTF8_ENCODING: i32 = 6;
pub const TABLESPACES: [(Oid, &str); 2] = [(1663, "pg_default"), (1664, "pg_global")];

/// The role that stands for whoever owns the current database.
pub(super) const DATABASE_OWNER: (Oid, &str) = (6171, "pg_database_owner");

pub(super) const RELATIONS: &[Relation] = &[
    relation(2615, "pg_namespace", Catalog(pg_namespace), PG_NAMESPACE),
    relation(1262, "pg_database", Catalog(pg_database), PG_DATABASE),
    relation(1213, "pg_tablespace", Catalog(pg_tablespace), PG_TABLESPACE),
    relation(1260, "pg_authid", Catalog(pg_roles), PG_AUTHID),
    relation(12_003, "pg_roles", Catalog(pg_roles), PG_ROLES),
    relation(12_004, "pg_user", Catalog(pg_user), PG_USER),
];

const PG_NAMESPACE: &str = "oid:oid nspname:name nspowner:oid nspacl:_aclitem";

fn pg_namespace(out: &mut Output) -> Result<()> {
    for schema in out.catalog.schemas(out.session.database_oid()) {
        let owner = schema_owner(out, schema);
        // `pg_dump` takes any other list on `public`, or none, for the user's doing.
        let privileges = (schema.name == "public").then(|| {
            let name = if owner == DATABASE_OWNER.0 {
                DATABASE_OWNER.1
            } else {
                out.name(owner).unwrap_or_default()
            };
            let name = quote_ident(name);
            Array::new(vec![format!("{name}=UC/{name}").into(), format!("=U/{name}").into()])
        });
        row! { out; oid: schema.oid, nspname: &schema.name, nspowner: owner, nspacl: privileges.map(Value::from) }
    }
    Ok(())
}

/// `pg_dump` expects that `public` belongs to the database's owner by way of [`DATABASE_OWNER`].
pub(super) fn schema_owner(out: &Output, schema: &Schema) -> Oid {
    let database = out.catalog.database(schema.database).filter(|_| schema.name == "public");
    if database.is_some_and(|database| database.owner == schema.owner) {
        DATABASE_OWNER.0
    } else {
        schema.owner
    }
}

const PG_DATABASE: &str = "oid:oid datname:name datdba:oid encoding:int4 datlocprovider=c:char datistemplate datallowconn \
     dathasloginevt:bool datconnlimit:int4 datfrozenxid datminmxid:xid dattablespace:oid datcollate \
     datctype datlocale daticurules datcollversion:text datacl:_aclitem";

fn pg_database(out: &mut Output) -> Result<()> {
    let catalog = out.catalog;
    for it in catalog.members(Namespace::Databases).filter_map(|object| catalog.database(object.oid())) {
        row! { out; oid: it.oid, datname: &it.name, datdba: it.owner, encoding: UTF8_ENCODING,
        datistemplate: it.is_template, datallowconn: it.allow_connections,
        datconnlimit: it.connection_limit, dattablespace: TABLESPACES[0].0, datcollate: &it.collate,
        datctype: &it.ctype }
    }
    Ok(())
}

const PG_TABLESPACE: &str = "oid:oid spcname:name spcowner=10:oid spcacl:_aclitem spcoptions:_text";

fn pg_tablespace(out: &mut Output) -> Result<()> {
    for (oid, name) in TABLESPACES {
        row! { out; oid: oid, spcname: name }
    }
    Ok(())
}

fn roles<'a>(out: &Output<'a>) -> impl Iterator<Item = &'a Role> + use<'a> {
    let catalog = out.catalog;
    catalog.members(Namespace::Roles).filter_map(|object| catalog.role(object.oid())).map(AsRef::as_ref)
}

const PG_AUTHID: &str = "oid:oid rolname:name rolsuper rolinherit=t rolcreaterole rolcreatedb rolcanlogin rolreplication \
     rolbypassrls:bool rolconnlimit=-1:int4 rolpassword:text rolvaliduntil?:timestamptz";

const PG_ROLES: &str = "rolname:name rolsuper=f rolinherit=t rolcreaterole=f rolcreatedb=f rolcanlogin=f \
     rolreplication=f:bool rolconnlimit=-1:int4 rolpassword=********:text rolvaliduntil:timestamptz \
     rolbypassrls=f:bool rolconfig:_text oid:oid";

/// No relation shows a password's verifier.
fn pg_roles(out: &mut Output) -> Result<()> {
    for role in roles(out) {
        let all = role.superuser;
        row! { out; oid: role.oid, rolname: &role.name, rolsuper: all, rolcreaterole: all, rolcreatedb: all,
        rolcanlogin: role.can_login, rolreplication: all, rolbypassrls: all }
    }
    row! { out; oid: DATABASE_OWNER.0, rolname: DATABASE_OWNER.1 }
    Ok(())
}

const PG_USER: &str = "usename:name usesysid:oid usecreatedb usesuper userepl usebypassrls:bool passwd=********:text \
     valuntil:timestamptz useconfig:_text";

fn pg_user(out: &mut Output) -> Result<()> {
    for role in roles(out).filter(|role| role.can_login) {
        let all = role.superuser;
        row! { out; usename: &role.name, usesysid: role.oid, usecreatedb: all, usesuper: all, userepl: all,
        usebypassrls: all }
    }
    Ok(())
}
