//! The system relations that point at objects of every kind: dependencies and comments.
//!
//! They give an object as the OID of the system relation that lists it, its own OID, and a column number.

use std::collections::HashSet;

use cohort_wire::Result;

use super::PG_CLASS_OID as CLASS;
use super::classes::{default, default_oid};
use super::constraints::{self, Rule};
use super::relation::{Output, Relation, Source, relation};
use crate::catalog::{Catalog, Namespace, Object, Oid, Table};

pub(super) const RELATIONS: &[Relation] = &[
    relation(2608, "pg_depend", Source::Catalog(pg_depend), PG_DEPEND),
    relation(2609, "pg_description", Source::Catalog(pg_description), PG_DESCRIPTION),
    relation(2396, "pg_shdescription", Source::Catalog(pg_shdescription), PG_SHDESCRIPTION),
];

const TYPE: Oid = 1247;
const ROLE: Oid = 1260;
const DATABASE: Oid = 1262;
const DEFAULT: Oid = 2604;
const CONSTRAINT: Oid = 2606;
const SCHEMA: Oid = 2615;
const RULE: Oid = 2618;

/// How an object goes with what it depends on: only by CASCADE, silently, or as a part of it.
const NORMAL: char = 'n';
const AUTOMATIC: char = 'a';
const INTERNAL: char = 'i';

type Address = (Oid, Oid, usize);

const PG_DEPEND: &str =
    "classid objid:oid objsubid:int4 refclassid refobjid:oid refobjsubid:int4 deptype:char";

fn depend(out: &mut Output, from: Address, on: Address, kind: char) {
    row! { out; classid: from.0, objid: from.1, objsubid: from.2, refclassid: on.0, refobjid: on.1,
    refobjsubid: on.2, deptype: kind }
}

/// Without any columns, it depends on the whole table.
fn depend_on_columns(out: &mut Output, from: Address, table: Oid, columns: &[usize], kind: char) {
    for number in columns.iter().map(|at| at + 1).chain(columns.is_empty().then_some(0)) {
        depend(out, from, (CLASS, table, number), kind);
    }
}

/// On the sequences and enum types that an expression names.
fn depend_on_named(out: &mut Output, from: Address, named: impl Iterator<Item = Oid>) {
    for oid in named {
        let class = if out.catalog.enum_type(oid).is_some() { TYPE } else { CLASS };
        let key = out.catalog.index(oid).and_then(|index| index.constraint);
        depend(out, from, key.map_or((class, oid, 0), |key| (CONSTRAINT, key.oid, 0)), NORMAL);
    }
}

fn pg_depend(out: &mut Output) -> Result<()> {
    for ty in out.catalog.enum_types(out.session.database_oid()) {
        depend(out, (TYPE, ty.oid, 0), (SCHEMA, ty.schema, 0), NORMAL);
        depend(out, (TYPE, ty.array_oid, 0), (TYPE, ty.oid, 0), INTERNAL);
    }
    for table in out.tables().filter(|table| !table.is_system()) {
        table_dependencies(out, table);
    }
    for sequence in out.sequences() {
        let own = (CLASS, sequence.oid, 0);
        depend(out, own, (SCHEMA, sequence.schema, 0), NORMAL);
        if let Some((table, at)) = sequence.owned_by {
            depend(out, own, (CLASS, table, at + 1), if sequence.identity { INTERNAL } else { AUTOMATIC });
        }
    }
    for index in out.indexes() {
        let own = (CLASS, index.oid, 0);
        if let Some(constraint) = index.constraint {
            depend(out, own, (CONSTRAINT, constraint.oid, 0), INTERNAL);
        } else {
            let mut columns: Vec<_> = index.columns().chain(index.include.iter().copied()).collect();
            columns.sort_unstable();
            columns.dedup();
            depend_on_columns(out, own, index.table, &columns, AUTOMATIC);
            depend_on_named(out, own, index.types.iter().copied());
        }
    }
    for constraint in constraints::all(out) {
        let own = (CONSTRAINT, constraint.oid, 0);
        depend_on_columns(out, own, constraint.table.oid, &constraint.columns, AUTOMATIC);
        if let Rule::Check(check) = constraint.rule {
            depend_on_named(out, own, check.types.iter().copied());
        }
        if let Rule::Foreign(key) = constraint.rule {
            depend_on_columns(out, own, key.parent, &key.referenced, NORMAL);
            depend(out, own, (CLASS, key.index, 0), NORMAL);
        }
    }
    Ok(())
}

fn table_dependencies(out: &mut Output, table: &Table) {
    let own = (CLASS, table.oid, 0);
    depend(out, own, (SCHEMA, table.schema, 0), NORMAL);
    depend(out, (TYPE, table.oid, 0), own, INTERNAL);
    for (at, column) in table.live_columns() {
        let place = (CLASS, table.oid, at + 1);
        if column.ty.scalar().is_enum() {
            depend(out, place, (TYPE, column.ty.oid(), 0), NORMAL);
        }
        if default(column).is_some() {
            let own = (DEFAULT, default_oid(table.oid, at), 0);
            depend(out, own, place, if column.generated.is_some() { INTERNAL } else { AUTOMATIC });
            depend_on_named(out, own, column.needs());
        }
    }
    if let Some(view) = &table.view {
        let rule = (RULE, table.oid, 0);
        depend(out, rule, own, INTERNAL);
        for used in &view.relations {
            depend_on_columns(out, rule, used.oid, &used.columns, NORMAL);
        }
        depend_on_named(out, rule, view.needs.iter().copied());
    }
}

/// The comment on an object or on its column, and the OID of the system relation that lists the object.
pub fn description(catalog: &Catalog, oid: Oid, column: usize) -> Option<(Oid, &str)> {
    let class = match catalog.get(oid) {
        Some(Object::Role(_)) => ROLE,
        Some(Object::Database(_)) => DATABASE,
        Some(Object::Schema(_)) => SCHEMA,
        Some(Object::Enum(_)) => TYPE,
        Some(Object::Table(_) | Object::Index(_) | Object::Sequence(_)) => CLASS,
        _ => CONSTRAINT,
    };
    // `pg_dump` takes any other comment on `public`, or none, for the user's doing.
    let is_public = column == 0 && catalog.schema(oid).is_some_and(|schema| schema.name == "public");
    Some((class, catalog.comment(oid, column).or(is_public.then_some("standard public schema"))?))
}

const PG_DESCRIPTION: &str = "objoid classoid:oid objsubid:int4 description:text";

fn pg_description(out: &mut Output) -> Result<()> {
    let (catalog, database) = (out.catalog, out.session.database_oid());
    let own: HashSet<_> = (out.relations().map(Object::oid))
        .chain(catalog.enum_types(database).map(|ty| ty.oid))
        .chain(constraints::all(out).iter().map(|constraint| constraint.oid))
        .collect();
    let comments = catalog.comments().filter(|it| own.contains(&it.target)).map(|it| (it.target, it.column));
    for (oid, column) in catalog.schemas(database).map(|schema| (schema.oid, 0)).chain(comments) {
        if let Some((class, text)) = description(catalog, oid, column) {
            row! { out; objoid: oid, classoid: class, objsubid: column, description: text }
        }
    }
    Ok(())
}

const PG_SHDESCRIPTION: &str = "objoid classoid:oid description:text";

fn pg_shdescription(out: &mut Output) -> Result<()> {
    let catalog = out.catalog;
    for object in catalog.members(Namespace::Databases).chain(catalog.members(Namespace::Roles)) {
        if let Some((class, text)) = description(catalog, object.oid(), 0) {
            row! { out; objoid: object.oid(), classoid: class, description: text }
        }
    }
    Ok(())
}
