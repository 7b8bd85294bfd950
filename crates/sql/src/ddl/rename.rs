//! Renaming relations, columns and constraints.
//!
//! Checks and index expressions are stored as text, so they are rewritten along with the names in them.

use std::rc::Rc;

use cohort_syntax::rename_columns;
use cohort_wire::{Result, error};

use super::{column, naming};
use crate::catalog::{Index, Namespace, Object, Sequence, Table};
use crate::session::Session;

/// Renames a table, an index or a sequence, which the caller has locked.
pub(super) fn relation(session: &Session, object: &Object, name: &str) -> Result<()> {
    if let Namespace::Relations(schema) = object.namespace() {
        naming::claim_or_skip(session, schema, name, false)?;
    }
    let name = name.into();
    let renamed = match object {
        // Its expressions may qualify a column with the old name.
        Object::Table(table) => return store(session, Table { name, ..Table::clone(table) }, &str::to_owned),
        Object::Index(index) => Object::Index(Rc::new(Index { name, ..Index::clone(index) })),
        Object::Sequence(sequence) => {
            Object::Sequence(Rc::new(Sequence { name, ..Sequence::clone(sequence) }))
        }
        _ => return Err(error!(WRONG_OBJECT_TYPE, "\"{}\" is not a relation", object.name())),
    };
    session.catalog.put(&session.txn, renamed)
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
    let mut table = table.clone();
    table.columns.edit()[at].name = to.into();
    store(session, table, &|name| if name == from { to } else { name }.into())
}

/// Stores a table and its indexes, with `rename` applied to the columns in their expressions.
fn store(session: &Session, mut table: Table, rename: &dyn Fn(&str) -> String) -> Result<()> {
    let rewrite = |text: &mut String| rename_columns(text, rename).map(|new| *text = new);
    table.checks.iter_mut().try_for_each(|check| rewrite(&mut check.expression))?;
    let generated = table.columns.edit().iter_mut().filter_map(|column| column.generated.as_mut());
    generated.map(|it| &mut it.expression).try_for_each(rewrite)?;
    for index in session.catalog.current().indexes(table.oid).iter().filter(|index| !index.is_plain()) {
        let mut index = Index::clone(index);
        index
            .keys
            .iter_mut()
            .filter_map(|key| key.expression.as_mut())
            .chain(&mut index.predicate)
            .try_for_each(rewrite)?;
        session.catalog.put(&session.txn, Object::Index(Rc::new(index)))?;
    }
    session.catalog.put(&session.txn, Object::Table(Rc::new(table)))
}
