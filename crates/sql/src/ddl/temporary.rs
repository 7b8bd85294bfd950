//! Temporary tables and sequences.
//!
//! They are unlogged relations in a schema of the session's own, `pg_temp_<PID>`, which is made on
//! first use. The session drops the schema when it ends, and start-up drops those that a crash has left.

use std::rc::Rc;

use cohort_storage::{LockMode, Txn};
use cohort_syntax::ast::{Persistence, QualifiedName};
use cohort_wire::{Result, error};

use super::dependency::{Behavior, Item, drop_items};
use super::{new_oid, put, truncate};
use crate::catalog::{
    Catalog, FIRST_ROLE, Namespace, Object, Oid, OnCommit, Rights, Schema, Table, TableKind, store,
};
use crate::session::Session;

/// The schema and the kind of a new relation. Whatever goes in the temporary schema is temporary.
pub(super) fn placement(
    session: &Session,
    name: &QualifiedName,
    persistence: Persistence,
) -> Result<(Oid, TableKind)> {
    let refuse = |message: &str| Err(error!(INVALID_TABLE_DEFINITION, "{message}").at(name.offset));
    let wants_own = match &name.schema {
        Some(schema) => schema == "pg_temp",
        None => persistence == Persistence::Temporary || session.creates_in_temporary_schema(),
    };
    let schema = if wants_own {
        own_schema(session)?
    } else {
        session.catalog.creation_schema(name).map_err(|error| error.at(name.offset))?
    };
    let is_own = session.catalog.temporary_schema() == Some(schema);
    let is_temporary = is_temporary(session, schema);
    match persistence {
        Persistence::Unlogged if is_temporary => {
            refuse("only temporary relations may be created in temporary schemas")
        }
        _ if is_own => Ok((schema, TableKind::Temporary)),
        _ if is_temporary => refuse("cannot create relations in temporary schemas of other sessions"),
        Persistence::Temporary => refuse("cannot create temporary relation in non-temporary schema"),
        Persistence::Unlogged => Ok((schema, TableKind::Unlogged)),
        Persistence::Permanent => Ok((schema, TableKind::Logged)),
    }
}

pub(super) fn is_temporary(session: &Session, schema: Oid) -> bool {
    session.catalog.current().schema(schema).is_some_and(|it| it.is_temporary())
}

fn existing_schema(session: &Session) -> Option<Rc<Schema>> {
    session.catalog.current().schema(session.catalog.temporary_schema()?).cloned()
}

fn own_schema(session: &Session) -> Result<Oid> {
    if !session.catalog.actor(&session.catalog.current()).may(session.database_oid(), Rights::TEMPORARY) {
        let name = session.database();
        return Err(error!(
            INSUFFICIENT_PRIVILEGE,
            "permission denied to create temporary tables in database \"{name}\""
        ));
    }
    if let Some(schema) = existing_schema(session) {
        return Ok(schema.oid);
    }
    let (name, database) =
        (format!("{}{}", Schema::TEMPORARY_PREFIX, session.txn.pid()), session.database_oid());
    // An earlier session with this PID may have failed to drop its own.
    if let Some(left) = session.catalog.current().schema_named(database, &name) {
        drop_whole(session, left)?;
    }
    let oid = new_oid(session)?;
    let schema = Schema::new(oid, &name, database, FIRST_ROLE);
    put(session, schema)?;
    session.set_temporary_schema(oid);
    Ok(oid)
}

/// Carries out ON COMMIT. It is for a transaction that has used a temporary relation.
pub fn before_commit(session: &Session) -> Result<()> {
    let Some(schema) = existing_schema(session) else { return Ok(()) };
    let catalog = session.catalog.current();
    let tables = |action| {
        let all = catalog.members(Namespace::Relations(schema.oid)).filter_map(|it| catalog.table(it.oid()));
        all.filter(move |table| table.on_commit == action)
    };
    for table in tables(OnCommit::DeleteRows) {
        check_children_are_emptied(&catalog, table)?;
        if table.heap().stats(session.txn.engine()).pages > 0 {
            session.catalog.open_oid(&session.txn, table.oid, LockMode::AccessExclusive)?;
            truncate::empty(session, table)?;
        }
    }
    drop_all(session, tables(OnCommit::Drop).map(|table| table.oid))
}

fn check_children_are_emptied(catalog: &Catalog, table: &Table) -> Result<()> {
    let keys = catalog.foreign_keys(table.oid).iter().filter(|key| key.parent == table.oid);
    let mut children = keys.filter_map(|key| catalog.table(key.table));
    let Some(child) = children.find(|child| child.on_commit != OnCommit::DeleteRows) else { return Ok(()) };
    Err(error!(FEATURE_NOT_SUPPORTED, "unsupported ON COMMIT and foreign key combination").with_detail(
        format!(
            "Table \"{}\" references \"{}\", but they do not have the same ON COMMIT setting.",
            child.name, table.name
        ),
    ))
}

/// DISCARD TEMP
pub fn drop_contents(session: &Session) -> Result<()> {
    session.catalog.refresh(&session.txn)?;
    existing_schema(session).map_or(Ok(()), |schema| drop_members(session, &schema))
}

/// For the end of a session.
pub fn drop_schema(session: &Session) -> Result<()> {
    session.catalog.refresh(&session.txn)?;
    existing_schema(session).map_or(Ok(()), |schema| drop_whole(session, &schema))
}

fn drop_whole(session: &Session, schema: &Rc<Schema>) -> Result<()> {
    drop_members(session, schema)?;
    session.catalog.remove(&session.txn, &Object::Schema(Rc::clone(schema)))
}

fn drop_members(session: &Session, schema: &Schema) -> Result<()> {
    let catalog = session.catalog.current();
    drop_all(session, catalog.contents(schema.oid).map(Object::oid))
}

fn drop_all(session: &Session, relations: impl Iterator<Item = Oid>) -> Result<()> {
    drop_items(session, &relations.map(Item::Object).collect::<Vec<_>>(), Behavior::Quiet)
}

/// Removes every temporary schema from the catalog, before there is any session. Its files are then orphans.
pub fn drop_orphans(txn: &Txn, catalog: &Catalog) -> Result<()> {
    let is_temporary = |object: &&Object| matches!(object, Object::Schema(it) if it.is_temporary());
    for schema in catalog.objects().filter(is_temporary) {
        for member in catalog.contents(schema.oid()) {
            for object in catalog.members(Namespace::ForeignKeys(member.oid())).chain([member]) {
                for gone in catalog.stale_comments(object, None).into_iter().chain([object.oid()]) {
                    store::write(txn, gone, None)?;
                }
            }
        }
        store::write(txn, schema.oid(), None)?;
    }
    Ok(())
}
