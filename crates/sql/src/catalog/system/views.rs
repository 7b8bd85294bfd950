//! The views of `pg_catalog` that list relations by name.

use cohort_wire::Result;

use super::classes::has_triggers;
use super::is_view;
use super::relation::Source::Catalog;
use super::relation::{Output, Relation, relation};
use crate::catalog::Table;
use crate::deparse;
use crate::session::Session;

pub(super) const RELATIONS: &[Relation] = &[
    relation(12_020, "pg_tables", Catalog(pg_tables), PG_TABLES),
    relation(12_021, "pg_views", Catalog(pg_views), "schemaname viewname viewowner:name definition:text"),
    relation(12_022, "pg_indexes", Catalog(pg_indexes), PG_INDEXES),
];

const PG_TABLES: &str =
    "schemaname tablename tableowner tablespace:name hasindexes hasrules=f hastriggers rowsecurity=f:bool";

fn pg_tables(out: &mut Output) -> Result<()> {
    for table in out.tables().filter(|table| !is_view(table)) {
        row! { out; schemaname: out.name(table.schema), tablename: &table.name, tableowner: out.name(table.owner),
        hasindexes: !out.catalog.indexes(table.oid).is_empty(), hastriggers: has_triggers(out.catalog, table) }
    }
    Ok(())
}

/// `None` for a table, and for a system view, which has no query.
pub fn view_definition(session: &Session, table: &Table, pretty: bool) -> Result<Option<String>> {
    let names: Vec<_> = table.columns.iter().map(|column| column.name.clone()).collect();
    table.view.as_ref().map(|view| deparse::view_definition(session, &view.query, &names, pretty)).transpose()
}

/// A view's definition for a listing, which leaves another session's temporary tables alone.
pub(super) fn listed_definition(session: &Session, table: &Table) -> Result<Option<String>> {
    if session.catalog.is_others(table.kind, table.schema) {
        Ok(None)
    } else {
        view_definition(session, table, false)
    }
}

fn pg_views(out: &mut Output) -> Result<()> {
    for table in out.tables().filter(|table| is_view(table)) {
        row! { out; schemaname: out.name(table.schema), viewname: &table.name, viewowner: out.name(table.owner),
        definition: listed_definition(out.session, table)? }
    }
    Ok(())
}

const PG_INDEXES: &str = "schemaname tablename indexname tablespace:name indexdef:text";

fn pg_indexes(out: &mut Output) -> Result<()> {
    for index in out.indexes() {
        row! { out; schemaname: out.name(index.schema), tablename: out.name(index.table), indexname: &index.name,
        indexdef: deparse::index_definition(out.session, index.oid, 0, false)? }
    }
    Ok(())
}
