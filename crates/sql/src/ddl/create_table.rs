//! CREATE TABLE, and CREATE TABLE AS.

use std::cell::{OnceCell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;

use cohort_storage::{Intent, LockMode};
use cohort_syntax::ast::{
    self, CreateTable, CreateTableAs, Ident, NewTable, Persistence, QualifiedName, StatementKind,
};
use cohort_wire::{Result, error};

use super::constraint::{self, Rows};
use super::like::Like;
use super::{column, default_privileges, generated, naming, new_file, new_oid, options, put, temporary};
use crate::catalog::{Class, Column, Object, OnCommit, Table, TableKind};
use crate::engine_error::OrSql;
use crate::plan::{OutputColumn, Plan};
use crate::session::Session;
use crate::table::Writer;

/// A table or a view that has its name, and no columns or file. `None` if it is to be skipped.
pub(super) fn blank(
    session: &Session,
    name: &QualifiedName,
    persistence: Persistence,
    if_not_exists: bool,
) -> Result<Option<Table>> {
    let (schema, kind) = temporary::placement(session, name, persistence)?;
    if !naming::claim_or_skip(session, schema, &name.name, if_not_exists)? {
        return Ok(None);
    }
    if naming::is_type(session, schema, &name.name) {
        return Err(error!(DUPLICATE_OBJECT, "type \"{}\" already exists", name.name).with_hint(
            "A relation has an associated type of the same name, so you must use a name that doesn't conflict with any existing type.",
        ));
    }
    let oid = new_oid(session)?;
    // Others can find the table only after the commit, and this holds them off until it is announced.
    session.catalog.lock(&session.txn, oid, LockMode::AccessExclusive)?;
    Ok(Some(Table {
        oid,
        name: name.name.clone(),
        schema,
        owner: session.current_role(),
        acl: default_privileges::initial(session, Class::Table, session.current_role(), Some(schema)),
        kind,
        file: 0,
        columns: Vec::new().into(),
        checks: Vec::new(),
        options: Vec::new(),
        on_commit: OnCommit::default(),
        view: None,
    }))
}

/// Likewise, with its file.
fn start(session: &Session, new: &NewTable) -> Result<Option<Table>> {
    let Some(table) = blank(session, &new.name, new.persistence, new.if_not_exists)? else { return Ok(None) };
    if new.on_commit.is_some() && table.kind != TableKind::Temporary {
        return Err(error!(INVALID_TABLE_DEFINITION, "ON COMMIT can only be used on temporary tables"));
    }
    let on_commit = match new.on_commit {
        None | Some(ast::OnCommit::PreserveRows) => OnCommit::PreserveRows,
        Some(ast::OnCommit::DeleteRows) => OnCommit::DeleteRows,
        Some(ast::OnCommit::Drop) => OnCommit::Drop,
    };
    let options = options::parse(&new.options, options::FOR_TABLES)?;
    Ok(Some(Table { file: new_file(session, &table)?, options, on_commit, ..table }))
}

fn check_distinct<'a>(mut names: impl Iterator<Item = &'a String>) -> Result<()> {
    let mut seen = HashSet::new();
    let again = names.find(|name| !seen.insert(*name));
    again.map_or(Ok(()), |name| Err(error!(DUPLICATE_COLUMN, "column \"{name}\" specified more than once")))
}

pub(super) fn create_table(session: &Session, create: &CreateTable) -> Result<()> {
    let mut likes = create.like.iter().map(|like| Like::open(session, like)).collect::<Result<Vec<_>>>()?;
    let Some(mut table) = start(session, &create.table)? else { return Ok(()) };
    let copied = likes.iter().flat_map(|like| like.source.live_columns().map(|(_, column)| &column.name));
    check_distinct(create.columns.iter().map(|definition| &definition.name.name).chain(copied))?;
    let mut implied = Vec::new();
    for position in 0..=create.columns.len() {
        for like in likes.iter_mut().filter(|like| like.clause.position == position) {
            implied.extend(like.append_columns(session, &mut table)?);
        }
        if let Some(definition) = create.columns.get(position) {
            implied.extend(column::append(session, &mut table, definition)?);
        }
    }
    let mut table = Rc::new(table);
    put(session, Object::Table(Rc::clone(&table)))?;
    for definition in &create.columns {
        generated::complete(session, &mut table, definition)?;
    }
    let (oid, constraints) = (table.oid, create.constraints.iter().chain(&implied).collect::<Vec<_>>());
    constraint::add(session, table, &constraints, Rows::None)?;
    likes.iter().try_for_each(|like| like.finish(session, oid))
}

/// Gives the relation a column for each of a query's. The first take their names from `names`.
pub(super) fn append_outputs(
    session: &Session,
    table: &mut Table,
    outputs: &[OutputColumn],
    names: &[Ident],
) -> Result<()> {
    if names.len() > outputs.len() {
        return Err(if table.is_view() {
            error!(SYNTAX_ERROR, "CREATE VIEW specifies more column names than columns")
        } else {
            error!(SYNTAX_ERROR, "too many column names were specified")
        });
    }
    for (at, output) in outputs.iter().enumerate() {
        let name = names.get(at).map_or(&output.name, |given| &given.name);
        column::push(session, table, Column::new(name, output.ty, output.typmod))?;
    }
    check_distinct(table.columns.iter().map(|column| &column.name))
}

/// Returns the number of rows, if the query was to give any.
///
/// The table enters the catalog last, so that the query cannot mistake it for another of its name.
pub(super) fn create_table_as(session: &Session, create: &CreateTableAs) -> Result<Option<u64>> {
    let Some(mut table) = start(session, &create.table)? else { return Ok(None) };
    let statement = StatementKind::Query(create.query.clone());
    if !create.with_data {
        session.plan_query(&statement, |plan| {
            append_outputs(session, &mut table, &plan.columns, &create.columns)
        })?;
        return put(session, table).map(|()| None);
    }
    let (writer, batch) = (OnceCell::new(), RefCell::new(None));
    let planned = |plan: &Plan| {
        append_outputs(session, &mut table, &plan.columns, &create.columns)?;
        batch.replace(Some(writer.get_or_init(|| Writer::unchecked(&Rc::new(table.clone()))).batch()));
        session.txn.snapshot(Intent::Write).sql().map(drop)
    };
    let count = session.run_query(&statement, planned, &mut |row| {
        batch.borrow_mut().as_mut().map_or(Ok(()), |batch| batch.push(session, row))
    })?;
    batch.take().map_or(Ok(()), |mut batch| batch.finish(session))?;
    put(session, table)?;
    Ok(Some(count))
}
