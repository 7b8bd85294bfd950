//! Statements that change the catalog.
//!
//! Each takes PostgreSQL's locks, checks the new definition, and hands it to the session's
//! catalog. Files are created at once and removed at commit, so any of them can be rolled back.

mod alter_column;
mod alter_table;
mod build_index;
mod column;
mod comment;
mod concurrently;
mod constraint;
mod create_index;
mod create_table;
pub mod database;
mod default_privileges;
mod dependency;
mod drop;
mod enumeration;
mod foreign_key;
mod generated;
mod grant;
mod like;
mod membership;
mod naming;
mod options;
mod owned;
mod owner;
pub mod password;
mod reindex;
mod rename;
mod rewrite;
mod role;
mod schema;
mod sequence;
mod stored;
mod template;
pub mod temporary;
mod truncate;
mod view;

use std::rc::Rc;

use cohort_storage::LockMode;
use cohort_syntax::ast::{AlterAction, Ddl, ObjectKind, QualifiedName};
use cohort_types::Type;
use cohort_wire::{Error, Result, SqlState, error};

use crate::catalog::system::types;
use crate::catalog::{Demand, Object, Oid, Table, TableKind};
use crate::engine_error::OrSql;
use crate::session::Session;

pub use options::{autovacuum_enabled, is_enabled};
pub use rewrite::compact;
pub use truncate::truncate;

/// Gives the command tag, and the number of rows if the statement has stored those of a query.
pub fn execute(session: &Session, ddl: &Ddl) -> Result<(&'static str, Option<u64>)> {
    session.catalog.refresh(&session.txn)?;
    let tag = tag(ddl);
    session.require_writable(tag)?;
    match ddl {
        Ddl::CreateTable(create) => create_table::create_table(session, create),
        Ddl::Reindex { kind, name, options } => reindex::reindex(session, *kind, name.as_ref(), options),
        Ddl::CreateView(create) => view::create_view(session, create),
        Ddl::CreateIndex(create) => create_index::create_index(session, create),
        Ddl::CreateSequence { name, persistence, if_not_exists, options } => {
            sequence::create_sequence(session, name, *persistence, *if_not_exists, options)
        }
        Ddl::CreateSchema { name, owner, if_not_exists } => {
            schema::create(session, name.as_ref(), owner.as_ref(), *if_not_exists)
        }
        Ddl::CreateDatabase { name, options } => database::create(session, &name.name, options),
        Ddl::CreateEnum { name, labels } => enumeration::create(session, name, labels),
        Ddl::Comment { target, text } => comment::comment(session, target, text.as_deref()),
        Ddl::Alter { kind, name, if_exists, actions } => match (kind, &actions[..]) {
            (ObjectKind::Role, [AlterAction::Rename(new)]) => role::rename(session, &name.name, &new.name),
            (ObjectKind::Database, [action]) => database::alter(session, &name.name, action),
            (ObjectKind::Schema, [action]) => schema::alter(session, &name.name, action),
            (ObjectKind::Type, [action]) => enumeration::alter(session, name, action),
            (ObjectKind::Sequence, _) => sequence::alter_sequence(session, name, *if_exists, actions),
            _ => alter_table::alter_relation(session, *kind, name, *if_exists, actions),
        },
        Ddl::Drop(drop) => match drop.kind {
            ObjectKind::Role => role::drop(session, drop),
            ObjectKind::Database => database::drop(session, drop),
            _ if drop.concurrently => concurrently::drop_index(session, drop),
            _ => drop::drop_objects(session, drop),
        },
        Ddl::AlterSetting { role: None, database: Some(name), set } => {
            database::alter_setting(session, &name.name, set)
        }
        Ddl::AlterSetting { role, database, set } => {
            role::alter_setting(session, role.as_ref(), database.as_ref(), set)
        }
        Ddl::CreateRole { name, options } => role::create(session, &name.name, options),
        Ddl::AlterRole { role, options } => role::alter(session, role, options),
        Ddl::GrantRole(grant) => membership::execute(session, grant),
        Ddl::Grant(grant) => grant::execute(session, grant),
        Ddl::AlterDefaultPrivileges(change) => default_privileges::alter(session, change),
        Ddl::DropOwned { roles, cascade } => owned::drop(session, roles, *cascade),
        Ddl::ReassignOwned { from, to } => owned::reassign(session, from, to),
        Ddl::CreateTableAs(create) => match create_table::create_table_as(session, create)? {
            Some(rows) => return Ok(("SELECT", Some(rows))),
            None => Ok(()),
        },
    }?;
    Ok((tag, None))
}

fn tag(ddl: &Ddl) -> &'static str {
    macro_rules! with_kind {
        ($verb:literal, $kind:expr) => {
            match $kind {
                ObjectKind::Table => concat!($verb, " TABLE"),
                ObjectKind::Index => concat!($verb, " INDEX"),
                ObjectKind::Sequence => concat!($verb, " SEQUENCE"),
                ObjectKind::View => concat!($verb, " VIEW"),
                ObjectKind::Type => concat!($verb, " TYPE"),
                ObjectKind::Schema => concat!($verb, " SCHEMA"),
                ObjectKind::Database => concat!($verb, " DATABASE"),
                ObjectKind::Role => concat!($verb, " ROLE"),
            }
        };
    }
    match ddl {
        Ddl::Alter { kind, .. } => with_kind!("ALTER", kind),
        Ddl::Drop(drop) => with_kind!("DROP", drop.kind),
        Ddl::CreateTable(_) => "CREATE TABLE",
        Ddl::CreateTableAs(_) => "CREATE TABLE AS",
        Ddl::CreateIndex(_) => "CREATE INDEX",
        Ddl::CreateView(_) => "CREATE VIEW",
        Ddl::CreateSequence { .. } => "CREATE SEQUENCE",
        Ddl::CreateSchema { .. } => "CREATE SCHEMA",
        Ddl::CreateDatabase { .. } => "CREATE DATABASE",
        Ddl::CreateEnum { .. } => "CREATE TYPE",
        Ddl::CreateRole { .. } => "CREATE ROLE",
        Ddl::AlterSetting { role: None, database: Some(_), .. } => "ALTER DATABASE",
        Ddl::AlterRole { .. } | Ddl::AlterSetting { .. } => "ALTER ROLE",
        Ddl::AlterDefaultPrivileges(_) => "ALTER DEFAULT PRIVILEGES",
        Ddl::DropOwned { .. } => "DROP OWNED",
        Ddl::ReassignOwned { .. } => "REASSIGN OWNED",
        Ddl::Reindex { .. } => "REINDEX",
        Ddl::Comment { .. } => "COMMENT",
        Ddl::Grant(grant) if grant.revoke => "REVOKE",
        Ddl::Grant(_) => "GRANT",
        Ddl::GrantRole(grant) if grant.revoke => "REVOKE ROLE",
        Ddl::GrantRole(_) => "GRANT ROLE",
    }
}

/// Opens a table whose definition is to change.
fn open_for_change(
    session: &Session,
    name: &QualifiedName,
    mode: LockMode,
    demand: Demand,
) -> Result<Rc<Table>> {
    session.catalog.check_schema(name)?;
    let table = session.catalog.open_table(&session.txn, name, mode, demand)?;
    check_not_system(&table)?;
    Ok(table)
}

/// Likewise, for a statement that views do not take. `refusal` words that.
fn open_stored(session: &Session, name: &QualifiedName, mode: LockMode, refusal: &str) -> Result<Rc<Table>> {
    let table = open_for_change(session, name, mode, Demand::Owner)?;
    if table.is_view() {
        return Err(error!(WRONG_OBJECT_TYPE, "{refusal} \"{}\"", table.name)
            .with_detail("This operation is not supported for views."));
    }
    Ok(table)
}

/// Opens the relation that ALTER names. `None` if it is missing, and `IF EXISTS` allows that.
fn open_to_alter(
    session: &Session,
    name: &QualifiedName,
    mode: LockMode,
    if_exists: bool,
) -> Result<Option<Object>> {
    if !if_exists {
        return session.catalog.open_existing(&session.txn, name, mode, Demand::Owner).map(Some);
    }
    let found = session.catalog.open_relation(&session.txn, name, mode, Demand::Owner, true)?;
    if found.is_none() {
        skip(session, &error!(UNDEFINED_TABLE, "relation \"{}\" does not exist", name.name));
    }
    Ok(found)
}

fn check_not_system(table: &Table) -> Result<()> {
    if table.is_system() {
        return Err(error!(
            INSUFFICIENT_PRIVILEGE,
            "permission denied: \"{}\" is a system catalog", table.name
        ));
    }
    Ok(())
}

/// Refuses `command` while the session itself still has business with the table, which no lock shows.
fn check_idle(session: &Session, table: &Table, command: &str) -> Result<()> {
    if session.has_open_portal_on(table.oid) {
        return Err(error!(
            OBJECT_IN_USE,
            "cannot {command} \"{}\" because it is being used by active queries in this session", table.name
        ));
    }
    session.pending.check_none_on(&session.catalog.current(), table, command)
}

/// The definition of a table that the session has locked.
fn current_table(session: &Session, oid: Oid) -> Result<Rc<Table>> {
    let found = session.catalog.current().table(oid).cloned();
    found.ok_or_else(|| error!(UNDEFINED_TABLE, "relation with OID {oid} does not exist"))
}

/// Creates or redefines an object, which the caller has locked.
fn put(session: &Session, object: impl Into<Object>) -> Result<()> {
    session.catalog.put(&session.txn, object.into())
}

fn edit_table(session: &Session, oid: Oid, edit: impl FnOnce(&mut Table)) -> Result<()> {
    let mut table = current_table(session, oid)?;
    edit(Rc::make_mut(&mut table));
    put(session, Object::Table(table))
}

fn new_oid(session: &Session) -> Result<Oid> {
    session.txn.engine().allocate_oid().sql()
}

/// An empty file for the table or one of its indexes.
fn new_file(session: &Session, table: &Table) -> Result<u32> {
    Ok(session.txn.create_file(table.kind == TableKind::Logged).sql()?.0)
}

/// Turns the error for a missing or existing object into the notice that `IF [NOT] EXISTS` gives.
fn skip(session: &Session, error: &Error) {
    let code = if [
        SqlState::DUPLICATE_TABLE,
        SqlState::DUPLICATE_COLUMN,
        SqlState::DUPLICATE_SCHEMA,
        SqlState::DUPLICATE_OBJECT,
    ]
    .contains(&error.code)
    {
        error.code
    } else {
        SqlState::SUCCESSFUL_COMPLETION
    };
    session.notice(Error::new(code, format!("{}, skipping", error.message)));
}

/// Text sorts by bytes, so only the collations that do the same can be named. Gives the name to show.
fn check_collation(collation: Option<&QualifiedName>, ty: Type) -> Result<Option<String>> {
    let Some(collation) = collation else { return Ok(None) };
    if !ty.scalar().is_string() {
        return Err(error!(DATATYPE_MISMATCH, "collations are not supported by type {ty}"));
    }
    types::check_collation(collation).map_err(|error| error.at(collation.offset))?;
    Ok(Some(collation.name.clone()).filter(|name| name != "default"))
}
