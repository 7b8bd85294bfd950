//! CREATE INDEX, and the indexes behind constraints.

use std::rc::Rc;

use cohort_storage::LockMode;
use cohort_syntax::ast::{self, CreateIndex, ExprKind};
use cohort_types::key::Order;
use cohort_wire::{Error, Result, error};

use super::constraint::Rows;
use super::{build_index, check_collation, naming, new_file, new_oid, open_for_change, options};
use crate::catalog::system::SYSTEM_COLUMNS;
use crate::catalog::{Index, IndexKey, KeyConstraint, Object, Table};
use crate::session::Session;

const MAX_INDEX_COLUMNS: usize = 32;

/// An index that has been checked, and has no name or file yet.
pub(super) struct NewIndex {
    pub keys: Vec<IndexKey>,
    pub unique: bool,
    pub nulls_not_distinct: bool,
    pub options: Vec<String>,
}

pub(super) fn create_index(session: &Session, create: &CreateIndex) -> Result<()> {
    let lacking = [
        (create.concurrently, "CREATE INDEX CONCURRENTLY"),
        (create.predicate.is_some(), "a partial index"),
        (!create.include.is_empty(), "INCLUDE"),
    ];
    if let Some((_, feature)) = lacking.iter().find(|(used, _)| *used) {
        return Err(Error::unsupported(feature));
    }
    // Share keeps out writers and vacuum, and lets in readers and other index builds.
    let table = open_for_change(session, &create.table, LockMode::Share)?;
    let parts = create.keys.iter().map(|key| key_part(&table, key)).collect::<Result<Vec<_>>>()?;
    let index = NewIndex {
        keys: keys(&table, parts.into_iter())?,
        unique: create.unique,
        nulls_not_distinct: create.nulls_not_distinct,
        options: options::parse(&create.options, options::FOR_INDEXES)?,
    };
    let name = match &create.name {
        Some(given) if naming::claim_or_skip(session, table.schema, &given.name, create.if_not_exists)? => {
            given.name.clone()
        }
        Some(_) => return Ok(()),
        None => naming::generate(&table.name, &index.column_names(&table), "idx", |name| {
            naming::claim_relation(session, table.schema, name)
        })?,
    };
    index.create(session, &table, name, None, Rows::Existing)
}

fn key_part(table: &Table, key: &ast::IndexKey) -> Result<(usize, Order)> {
    let name = match &key.expr.node.kind {
        ExprKind::Column(parts) if parts.len() == 1 => &parts[0],
        _ => return Err(Error::unsupported("an index on an expression").at(key.expr.node.offset)),
    };
    if SYSTEM_COLUMNS.contains(&name.as_str()) {
        return Err(Error::unsupported("index creation on system columns"));
    }
    let column = table
        .find_column(name)
        .ok_or_else(|| error!(UNDEFINED_COLUMN, "column \"{name}\" does not exist"))?;
    check_collation(key.collation.as_ref(), table.columns[column].ty)?;
    if let Some(class) = &key.operator_class {
        return Err(Error::unsupported("an operator class").at(class.offset));
    }
    Ok((column, Order { descending: key.descending, nulls_first: key.nulls_first }))
}

/// Checks that a B-tree can hold these columns.
pub(super) fn keys(
    table: &Table,
    parts: impl ExactSizeIterator<Item = (usize, Order)>,
) -> Result<Vec<IndexKey>> {
    if parts.len() > MAX_INDEX_COLUMNS {
        return Err(error!(TOO_MANY_COLUMNS, "cannot use more than {MAX_INDEX_COLUMNS} columns in an index"));
    }
    let key = |(column, order): (usize, Order)| {
        let ty = table.columns[column].ty;
        if !ty.is_orderable() {
            return Err(error!(UNDEFINED_OBJECT, "data type {ty} has no default operator class for access method \"btree\"")
                .with_hint("You must specify an operator class for the index or define a default operator class for the data type."));
        }
        Ok(IndexKey { column, expression: None, ty, order })
    };
    parts.map(key).collect()
}

impl NewIndex {
    pub fn column_names<'a>(&self, table: &'a Table) -> Vec<&'a str> {
        self.keys.iter().map(|key| table.columns[key.column].name.as_str()).collect()
    }

    /// Builds the index and stores its definition, under a name that the caller has claimed.
    pub fn create(
        self,
        session: &Session,
        table: &Rc<Table>,
        name: String,
        constraint: Option<KeyConstraint>,
        rows: Rows,
    ) -> Result<()> {
        let mut index = Index {
            oid: new_oid(session)?,
            name,
            schema: table.schema,
            table: table.oid,
            file: new_file(session, table)?,
            keys: self.keys,
            include: Vec::new(),
            predicate: None,
            inputs: Vec::new(),
            unique: self.unique,
            nulls_not_distinct: self.nulls_not_distinct,
            constraint,
            valid_from: 0,
            options: self.options,
        };
        if rows == Rows::Existing {
            index.valid_from = build_index::build(session, table, &Rc::new(index.clone()))?;
        }
        session.catalog.put(&session.txn, Object::Index(Rc::new(index)))
    }
}
