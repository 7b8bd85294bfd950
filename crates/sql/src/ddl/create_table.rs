//! CREATE TABLE.

use std::collections::HashSet;
use std::rc::Rc;

use cohort_storage::{LockMode, LockTag, Scope};
use cohort_syntax::ast::{ColumnDef, ColumnDefault, CreateTable, Persistence};
use cohort_wire::{Error, Result, error};

use super::constraint::{self, Rows};
use super::{check_collation, naming, new_file, new_oid, options};
use crate::catalog::system::SYSTEM_COLUMNS;
use crate::catalog::{Column, Table, TableKind};
use crate::engine_error::OrSql;
use crate::plan::RowExpr;
use crate::session::Session;

const MAX_COLUMNS: usize = 1600;

const SERIAL_TYPES: [&str; 6] = ["smallserial", "serial", "bigserial", "serial2", "serial4", "serial8"];

pub(super) fn create_table(session: &Session, create: &CreateTable) -> Result<()> {
    let new = &create.table;
    let kind = match new.persistence {
        Persistence::Permanent => TableKind::Logged,
        Persistence::Unlogged => TableKind::Unlogged,
        Persistence::Temporary => return Err(Error::unsupported("a temporary table")),
    };
    if new.on_commit.is_some() {
        return Err(error!(INVALID_TABLE_DEFINITION, "ON COMMIT can only be used on temporary tables"));
    }
    if !create.like.is_empty() {
        return Err(Error::unsupported("CREATE TABLE with LIKE"));
    }
    let schema = session.catalog.creation_schema(&new.name).map_err(|error| error.at(new.name.offset))?;
    if !naming::claim_or_skip(session, schema, &new.name.name, new.if_not_exists)? {
        return Ok(());
    }
    let mut table = Table {
        oid: new_oid(session)?,
        name: new.name.name.clone(),
        schema,
        owner: session.catalog.role(),
        kind,
        file: 0,
        columns: columns(session, &create.columns)?.into(),
        checks: Vec::new(),
        options: options::parse(&new.options, options::FOR_TABLES)?,
        on_commit: crate::catalog::OnCommit::default(),
    };
    // Others can find the table only after the commit, and this holds them off until it is announced.
    session
        .txn
        .lock(LockTag::Relation(table.oid), LockMode::AccessExclusive, Scope::Transaction, true)
        .sql()?;
    table.file = new_file(session, &table)?;
    constraint::add(session, Rc::new(table), &create.constraints.iter().collect::<Vec<_>>(), Rows::None)
}

fn columns(session: &Session, definitions: &[ColumnDef]) -> Result<Vec<Column>> {
    if definitions.len() > MAX_COLUMNS {
        return Err(error!(TOO_MANY_COLUMNS, "tables can have at most {MAX_COLUMNS} columns"));
    }
    let mut names = HashSet::new();
    if let Some(again) = definitions.iter().find(|definition| !names.insert(&definition.name.name)) {
        return Err(error!(DUPLICATE_COLUMN, "column \"{}\" specified more than once", again.name.name));
    }
    definitions.iter().map(|definition| column(session, definition)).collect()
}

fn column(session: &Session, definition: &ColumnDef) -> Result<Column> {
    let (name, type_name) = (&definition.name.name, &definition.type_name.name);
    if SYSTEM_COLUMNS.contains(&name.as_str()) {
        return Err(error!(DUPLICATE_COLUMN, "column name \"{name}\" conflicts with a system column name"));
    }
    if SERIAL_TYPES.contains(&type_name.name.as_str()) {
        return Err(Error::unsupported("a serial column").at(type_name.offset));
    }
    let (ty, typmod) = session.catalog.resolve_type(&definition.type_name)?;
    if ty.is_pseudo() {
        return Err(error!(INVALID_TABLE_DEFINITION, "column \"{name}\" has pseudo-type {ty}"));
    }
    check_collation(definition.collation.as_ref(), ty)?;
    let mut column = Column::new(name, ty, typmod);
    match &definition.default {
        None => {}
        Some(ColumnDefault::Expr(default)) => {
            RowExpr::default(session, &column, &default.node)?;
            column.default = Some(default.text.clone());
        }
        Some(ColumnDefault::Identity(_)) => return Err(Error::unsupported("an identity column")),
        Some(ColumnDefault::Generated { .. }) => return Err(Error::unsupported("a generated column")),
    }
    Ok(column)
}
