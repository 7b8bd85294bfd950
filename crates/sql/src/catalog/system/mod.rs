//! The relations of `pg_catalog` and `information_schema`, whose rows are made on demand.
//!
//! Each is a [`Table`] like any other to the binder and the planner. Only its [`scan`] differs. To add one,
//! give it an entry in the `RELATIONS` of the file for its subject, and a function that writes its rows.

#![expect(clippy::unnecessary_wraps, reason = "the functions that write rows have one signature")]

#[macro_use]
mod relation;

mod absent;
mod activity;
mod classes;
mod constraints;
mod counters;
mod depend;
mod information_schema;
mod names;
mod privileges;
mod roles;
pub mod routines;
mod scan;
pub(super) mod sequences;
mod server;
mod settings;
mod statistics;
pub mod types;
mod views;

use std::rc::Rc;

pub use depend::description;
pub use names::{format_type, object_name, object_oid, role_name};
pub use roles::{PG_AUTH_MEMBERS_OID, acl_value};
pub use scan::{Rows, lookup, scan};
pub use server::{TABLESPACES, UTF8_ENCODING};
pub use views::view_definition;

use self::relation::Relation;
use super::{
    Class, Column, EVERY_DATABASE, FIRST_ROLE, Object, Oid, OnCommit, PG_CATALOG, Rights, Schema, Table,
    TableKind,
};

pub const PG_CLASS_OID: Oid = 1259;

/// The OIDs from here on are not PostgreSQL's. They are those of the views of `pg_catalog`,
const FIRST_VIEW_OID: Oid = 12_000;
/// and of this schema, which its own views follow.
pub const INFORMATION_SCHEMA: Oid = 13_000;

/// No table may give one of these names to a column.
pub const SYSTEM_COLUMNS: [&str; 6] = ["ctid", "xmin", "cmin", "xmax", "cmax", "tableoid"];

fn relations() -> impl Iterator<Item = &'static Relation> {
    [
        classes::RELATIONS,
        types::RELATIONS,
        constraints::RELATIONS,
        depend::RELATIONS,
        server::RELATIONS,
        roles::RELATIONS,
        privileges::RELATIONS,
        settings::RELATIONS,
        sequences::RELATIONS,
        routines::RELATIONS,
        activity::RELATIONS,
        counters::RELATIONS,
        statistics::RELATIONS,
        views::RELATIONS,
        information_schema::RELATIONS,
        absent::RELATIONS,
    ]
    .into_iter()
    .flatten()
}

/// The two schemas and their relations.
pub(super) fn objects() -> impl Iterator<Item = Object> {
    let schemas =
        [(PG_CATALOG, "pg_catalog"), (INFORMATION_SCHEMA, "information_schema")].map(|(oid, name)| {
            let acl = Some(Class::Schema.open_list(FIRST_ROLE, Rights::USAGE));
            Object::Schema(Rc::new(Schema { acl, ..Schema::new(oid, name, EVERY_DATABASE, FIRST_ROLE) }))
        });
    let tables = relations().map(|relation| {
        let columns = relation.columns().into_iter().map(|(column, _)| column).collect();
        Object::Table(Rc::new(table(relation.oid, relation.name, relation.schema(), columns)))
    });
    tables.chain(schemas)
}

fn table(oid: Oid, name: &str, schema: Oid, columns: Vec<Column>) -> Table {
    Table {
        oid,
        name: name.into(),
        schema,
        owner: FIRST_ROLE,
        acl: (!roles::SECRET.contains(&oid)).then(|| Class::Table.open_list(FIRST_ROLE, Rights::SELECT)),
        kind: TableKind::System,
        file: 0,
        columns: columns.into(),
        checks: Vec::new(),
        options: Vec::new(),
        on_commit: OnCommit::default(),
        view: None,
    }
}

/// Whether clients are told that it is a view, which for a system relation is what PostgreSQL has.
pub(super) fn is_view(table: &Table) -> bool {
    table.is_view() || (table.is_system() && table.oid >= FIRST_VIEW_OID)
}
