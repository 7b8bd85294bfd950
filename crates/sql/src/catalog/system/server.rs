//! The system relations that describe the server: its databases, schemas and tablespaces.

use cohort_wire::Result;

use super::relation::Source::Catalog;
use super::relation::{Output, Relation, relation};
use crate::catalog::{EVERY_DATABASE, Namespace, Oid};

pub const UTF8_ENCODING: i32 = 6;
pub const TABLESPACES: [(Oid, &str); 2] = [(1663, "pg_default"), (1664, "pg_global")];

pub(super) const RELATIONS: &[Relation] = &[
    relation(2615, "pg_namespace", Catalog(pg_namespace), PG_NAMESPACE),
    relation(1262, "pg_database", Catalog(pg_database), PG_DATABASE),
    relation(1213, "pg_tablespace", Catalog(pg_tablespace), PG_TABLESPACE),
];

const PG_NAMESPACE: &str = "oid:oid nspname:name nspowner:oid nspacl:_aclitem";

fn pg_namespace(out: &mut Output) -> Result<()> {
    for schema in out.catalog.schemas(out.session.database_oid()) {
        // `pg_dump` takes a list on a system schema for the user's doing.
        let list = schema.acl.as_ref().filter(|_| schema.database != EVERY_DATABASE);
        row! { out; oid: schema.oid, nspname: &schema.name, nspowner: schema.owner, nspacl: out.acl(list) }
    }
    Ok(())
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
        datctype: &it.ctype, datacl: out.acl(it.acl.as_ref()) }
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
