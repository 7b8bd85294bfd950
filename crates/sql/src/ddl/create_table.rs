//! CREATE TABLE.

use std::collections::HashSet;
use std::rc::Rc;

use cohort_storage::{LockMode, LockTag, Scope};
use cohort_syntax::ast::{self, CreateTable};
use cohort_wire::{Error, Result, error};

use super::constraint::{self, Rows};
use super::{column, naming, new_file, new_oid, options, temporary};
use crate::catalog::{OnCommit, Table, TableKind};
use crate::engine_error::OrSql;
use crate::session::Session;

pub(super) fn create_table(session: &Session, create: &CreateTable) -> Result<()> {
    let new = &create.table;
    let (schema, kind) = temporary::placement(session, &new.name, new.persistence)?;
    if new.on_commit.is_some() && kind != TableKind::Temporary {
        return Err(error!(INVALID_TABLE_DEFINITION, "ON COMMIT can only be used on temporary tables"));
    }
    if !create.like.is_empty() {
        return Err(Error::unsupported("CREATE TABLE with LIKE"));
    }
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
        columns: Vec::new().into(),
        checks: Vec::new(),
        options: options::parse(&new.options, options::FOR_TABLES)?,
        on_commit: match new.on_commit {
            None | Some(ast::OnCommit::PreserveRows) => OnCommit::PreserveRows,
            Some(ast::OnCommit::DeleteRows) => OnCommit::DeleteRows,
            Some(ast::OnCommit::Drop) => OnCommit::Drop,
        },
        view: None,
    };
    // Others can find the table only after the commit, and this holds them off until it is announced.
    session
        .txn
        .lock(LockTag::Relation(table.oid), LockMode::AccessExclusive, Scope::Transaction, true)
        .sql()?;
    table.file = new_file(session, &table)?;
    let mut names = HashSet::new();
    if let Some(again) = create.columns.iter().find(|definition| !names.insert(&definition.name.name)) {
        return Err(error!(DUPLICATE_COLUMN, "column \"{}\" specified more than once", again.name.name));
    }
    let mut implied = Vec::new();
    for definition in &create.columns {
        implied.extend(column::append(session, &mut table, definition)?);
    }
    constraint::add(
        session,
        Rc::new(table),
        &create.constraints.iter().chain(&implied).collect::<Vec<_>>(),
        Rows::None,
    )
}
