//! The functions that measure relations and databases on disk. They return NULL for an OID that names none.

use cohort_types::{Type, Value};
use cohort_wire::{Result, error};

use super::definition::{SessionFunction, oid, volatile};
use super::privileges::find_database;
use crate::catalog::predefined::READ_ALL_STATS;
use crate::catalog::system::TABLESPACES;
use crate::catalog::{Demand, Object, Rights};
use crate::session::Session;

const PAGE_BYTES: i64 = 8192;

const INT8: Type = Type::INT8;
const REGCLASS: Type = Type::REGCLASS;

pub static FUNCTIONS: &[SessionFunction] = &[
    volatile(&["pg_relation_size"], &[REGCLASS], INT8, fork),
    volatile(&["pg_relation_size"], &[REGCLASS, Type::TEXT], INT8, fork),
    volatile(&["pg_table_size"], &[REGCLASS], INT8, |s, a| Ok(relation(s, &a[0], true, false))),
    volatile(&["pg_indexes_size"], &[REGCLASS], INT8, |s, a| Ok(relation(s, &a[0], false, true))),
    volatile(&["pg_total_relation_size"], &[REGCLASS], INT8, |s, a| Ok(relation(s, &a[0], true, true))),
    volatile(&["pg_database_size"], &[Type::NAME], INT8, database),
    volatile(&["pg_database_size"], &[Type::OID], INT8, database),
    volatile(&["pg_tablespace_size"], &[Type::NAME], INT8, tablespace),
    volatile(&["pg_tablespace_size"], &[Type::OID], INT8, tablespace),
];

/// The bytes of its rows or keys, of its space map, and of its oversized values. `None` if it is not a relation.
fn parts(session: &Session, object: &Object) -> Option<[i64; 3]> {
    let engine = session.txn.engine();
    let pages = match object {
        Object::Table(table) if table.is_stored() => {
            let (map, values) = table.heap().other_pages(engine);
            [table.heap().stats(engine).pages, map, values]
        }
        Object::Table(_) => [0; 3],
        Object::Index(index) => [index.btree().pages(engine), 0, 0],
        Object::Sequence(_) => [1, 0, 0],
        _ => return None,
    };
    Some(pages.map(|pages| i64::from(pages) * PAGE_BYTES))
}

fn bytes(session: &Session, object: &Object) -> Option<i64> {
    parts(session, object).map(|parts| parts.iter().sum())
}

fn fork(session: &Session, args: &[Value]) -> Result<Value> {
    let found = session.catalog.current().get(oid(&args[0])).and_then(|object| parts(session, object));
    let Some([main, map, _]) = found else { return Ok(Value::Null) };
    match args.get(1).map_or("main", Value::as_str) {
        "main" => Ok(main.into()),
        "fsm" => Ok(map.into()),
        "vm" | "init" => Ok(Value::Int(0)),
        _ => Err(error!(INVALID_PARAMETER_VALUE, "invalid fork name")
            .with_hint("Valid fork names are \"main\", \"fsm\", \"vm\", and \"init\".")),
    }
}

fn total<'a>(session: &Session, objects: impl Iterator<Item = &'a Object>) -> i64 {
    objects.filter_map(|object| bytes(session, object)).sum()
}

/// The bytes of a relation itself, of its indexes, or of both.
fn relation(session: &Session, relation: &Value, own: bool, indexes: bool) -> Value {
    let (catalog, oid) = (session.catalog.current(), oid(relation));
    let indexes = catalog.indexes(oid).iter().filter(|_| indexes).filter_map(|index| catalog.get(index.oid));
    let found = catalog.get(oid).and_then(|object| bytes(session, object));
    found.map(|bytes| total(session, indexes) + if own { bytes } else { 0 }).into()
}

fn database(session: &Session, args: &[Value]) -> Result<Value> {
    let catalog = session.catalog.current();
    let found = find_database(session, &args[0])?;
    if let Some(oid) = found.filter(|_| !session.has_privileges_of(READ_ALL_STATS)) {
        session.catalog.require_on(oid, Demand::AnyOf(Rights::CONNECT))?;
    }
    Ok(found.map(|oid| total(session, catalog.relations(oid))).into())
}

/// Every relation is in the first.
fn tablespace(session: &Session, args: &[Value]) -> Result<Value> {
    let given = &args[0];
    match (TABLESPACES.iter().position(|it| it.0 == oid(given) || it.1 == given.as_str()), given) {
        (Some(0), _) => Ok(total(session, session.catalog.current().objects()).into()),
        (Some(_), _) => Ok(Value::Int(0)),
        (None, Value::Text(_)) => {
            Err(error!(UNDEFINED_OBJECT, "tablespace \"{}\" does not exist", given.as_str()))
        }
        (None, _) => Ok(Value::Null),
    }
}
