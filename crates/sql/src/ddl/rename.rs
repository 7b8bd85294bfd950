//! Renaming relations, columns and constraints.

use cohort_wire::{Result, error};

use super::{column, edit_table, naming, put, stored};
use crate::catalog::{Demand, Index, Namespace, Object, Rights, Sequence, Table};
use crate::session::Session;

/// RENAME TO, which takes the right to create in the relation's schema.
pub(super) fn by_request(session: &Session, object: &Object, name: &str) -> Result<()> {
    object
        .schema()
        .map_or(Ok(()), |schema| session.catalog.require_on(schema, Demand::AnyOf(Rights::CREATE)))?;
    relation(session, object, name)
}

/// Renames a table, an index or a sequence, which the caller has locked.
pub(super) fn relation(session: &Session, object: &Object, name: &str) -> Result<()> {
    if let Namespace::Relations(schema) = object.namespace() {
        naming::claim_or_skip(session, schema, name, false)?;
        if matches!(object, Object::Table(_)) && naming::is_type(session, schema, name) {
            return Err(error!(DUPLICATE_OBJECT, "type \"{name}\" already exists"));
        }
    }
    let name = name.into();
    stored::renaming(session, &[object.oid()], || match object {
        Object::Table(table) => edit_table(session, table.oid, |table| table.name = name),
        Object::Index(index) => put(session, Index { name, ..Index::clone(index) }),
        Object::Sequence(sequence) => put(session, Sequence { name, ..Sequence::clone(sequence) }),
        _ => Err(error!(WRONG_OBJECT_TYPE, "\"{}\" is not a relation", object.name())),
    })
}

pub(super) fn column(session: &Session, table: &Table, from: &str, to: &str) -> Result<()> {
    let at = table
        .find_column(from)
        .ok_or_else(|| error!(UNDEFINED_COLUMN, "column \"{from}\" does not exist"))?;
    column::check_name(to)?;
    if table.find_column(to).is_some() {
        return Err(error!(
            DUPLICATE_COLUMN,
            "column \"{to}\" of relation \"{}\" already exists", table.name
        ));
    }
    stored::renaming(session, &[table.oid], || {
        edit_table(session, table.oid, |table| table.columns.edit()[at].name = to.into())
    })
}
