//! CREATE INDEX, and the indexes behind constraints.

use std::rc::Rc;

use cohort_storage::LockMode;
use cohort_syntax::ast::{self, CreateIndex, ExprKind};
use cohort_syntax::parse_expr;
use cohort_types::Type;
use cohort_types::key::Order;
use cohort_wire::{Error, Result, error};

use super::constraint::Rows;
use super::{
    build_index, check_collation, check_idle, concurrently, naming, new_file, new_oid, open_stored, options,
    put, stored,
};
use crate::bind::Clause;
use crate::catalog::system::SYSTEM_COLUMNS;
use crate::catalog::{Column, Demand, Index, IndexKey, KeyConstraint, Oid, Rights, Table};
use crate::plan::RowExpr;
use crate::session::Session;

const MAX_INDEX_COLUMNS: usize = 32;

/// An index that has been checked, and has no name or file yet.
pub(super) struct NewIndex {
    pub keys: Vec<IndexKey>,
    pub include: Vec<usize>,
    pub predicate: Option<String>,
    pub inputs: Vec<usize>,
    pub types: Vec<Oid>,
    pub unique: bool,
    pub nulls_not_distinct: bool,
    pub options: Vec<String>,
}

pub(super) fn create_index(session: &Session, create: &CreateIndex) -> Result<()> {
    if create.concurrently {
        session.forbid_in_block("CREATE INDEX CONCURRENTLY")?;
    }
    // Share keeps out writers and vacuum, and lets in readers and other index builds.
    let mode = if create.concurrently { concurrently::LOCK } else { LockMode::Share };
    let table = open_stored(session, &create.table, mode, "cannot create index on relation")?;
    session.catalog.require_on(table.schema, Demand::AnyOf(Rights::CREATE))?;
    check_idle(session, &table, "CREATE INDEX")?;
    let (mut inputs, mut types, mut condition) = (Vec::new(), Vec::new(), None);
    if let Some(predicate) = &create.predicate {
        inputs.extend(bind(session, &table, &predicate.node, Clause::IndexPredicate)?.columns());
        let stored = stored::value(session, &predicate.node, Some(&table), None)?;
        (condition, types) = (Some(stored.text), stored.types);
    }
    let parts = create.keys.iter().map(|key| key_part(session, &table, key, &mut inputs, &mut types));
    let keys = checked(parts.collect::<Result<_>>()?)?;
    let include = create.include.iter().map(|column| position(&table, &column.name));
    let index = NewIndex {
        keys,
        include: include.collect::<Result<_>>()?,
        predicate: condition,
        types,
        inputs,
        unique: create.unique,
        nulls_not_distinct: create.nulls_not_distinct,
        options: options::parse(&create.options, options::FOR_INDEXES)?,
    };
    let names = create.keys.iter().map(|key| key.expr.node.column_name().unwrap_or("expr"));
    let names: Vec<_> = names.chain(create.include.iter().map(|column| column.name.as_str())).collect();
    let name = match &create.name {
        Some(given) if naming::claim_or_skip(session, table.schema, &given.name, create.if_not_exists)? => {
            given.name.clone()
        }
        Some(_) => return Ok(()),
        None => naming::generate(&table.name, &names, "idx", |name| {
            naming::try_claim(session, table.schema, name)
        })?,
    };
    if !create.concurrently {
        return index.create(session, &table, name, None, Rows::Existing);
    }
    let index = index.define(session, &table, name, None)?;
    concurrently::holding(session, table.oid, || put(session, concurrently::build(session, index)?))
}

fn position(table: &Table, name: &str) -> Result<usize> {
    if SYSTEM_COLUMNS.contains(&name) {
        return Err(Error::unsupported("index creation on system columns"));
    }
    table.find_column(name).ok_or_else(|| error!(UNDEFINED_COLUMN, "column \"{name}\" does not exist"))
}

fn bind(session: &Session, table: &Rc<Table>, expr: &ast::Expr, clause: Clause) -> Result<RowExpr> {
    let what = if clause == Clause::IndexPredicate { "predicate" } else { "expression" };
    Some(RowExpr::value(session, table, expr, clause)?).filter(RowExpr::is_immutable).ok_or_else(|| {
        error!(INVALID_OBJECT_DEFINITION, "functions in index {what} must be marked IMMUTABLE")
    })
}

/// Adds the columns that an expression reads to `inputs`, and the enum types that it names to `types`.
fn key_part(
    session: &Session,
    table: &Rc<Table>,
    key: &ast::IndexKey,
    inputs: &mut Vec<usize>,
    types: &mut Vec<Oid>,
) -> Result<IndexKey> {
    let order = Order { descending: key.descending, nulls_first: key.nulls_first };
    let part = match &key.expr.node.kind {
        ExprKind::Column(parts) if parts.len() == 1 => column_key(table, position(table, &parts[0])?, order),
        _ => {
            let bound = bind(session, table, &key.expr.node, Clause::IndexExpression)?;
            inputs.extend(bound.columns());
            let stored = stored::value(session, &key.expr.node, Some(table), None)?;
            types.extend(stored.types);
            IndexKey {
                column: IndexKey::NO_COLUMN,
                expression: Some(stored.text),
                ty: bound.ty(),
                order,
                class: None,
                collation: None,
            }
        }
    };
    let collation = check_collation(key.collation.as_ref(), part.ty)?;
    let class = key.operator_class.as_ref().map(|class| check_class(&class.name, part.ty)).transpose()?;
    Ok(IndexKey { collation, class: class.flatten(), ..part })
}

/// Text sorts by bytes anyway, so a pattern class is the default class by another name. Gives the name to show.
fn check_class(class: &str, ty: Type) -> Result<Option<String>> {
    let stem = class.strip_suffix("_ops").unwrap_or_default();
    let (name, is_pattern) = stem.strip_suffix("_pattern").map_or((stem, false), |name| (name, true));
    let is_text = |ty| [Type::TEXT, Type::VARCHAR].contains(&ty);
    let fits = match Type::from_name(name) {
        Some(own) if !is_pattern || is_text(own) || own == Type::BPCHAR => {
            own == ty || is_text(own) && is_text(ty)
        }
        None if stem == "array" => ty.is_array(),
        None if stem == "enum" => ty.is_enum(),
        _ => {
            return Err(error!(
                UNDEFINED_OBJECT,
                "operator class \"{class}\" does not exist for access method \"btree\""
            ));
        }
    };
    if !fits {
        return Err(error!(DATATYPE_MISMATCH, "operator class \"{class}\" does not accept data type {ty}"));
    }
    Ok((is_pattern || name == "varchar").then(|| class.into()))
}

pub(super) fn column_key(table: &Table, column: usize, order: Order) -> IndexKey {
    IndexKey { column, expression: None, ty: table.columns[column].ty, order, class: None, collation: None }
}

/// Checks that a B-tree can hold these keys.
pub(super) fn checked(keys: Vec<IndexKey>) -> Result<Vec<IndexKey>> {
    if keys.len() > MAX_INDEX_COLUMNS {
        return Err(error!(TOO_MANY_COLUMNS, "cannot use more than {MAX_INDEX_COLUMNS} columns in an index"));
    }
    if let Some(IndexKey { ty, .. }) = keys.iter().find(|key| !key.ty.is_orderable()) {
        return Err(error!(UNDEFINED_OBJECT, "data type {ty} has no default operator class for access method \"btree\"")
            .with_hint("You must specify an operator class for the index or define a default operator class for the data type."));
    }
    Ok(keys)
}

/// Brings the definitions of a table's indexes in line with the types of its columns.
pub(super) fn retype(session: &Session, table: &Rc<Table>) -> Result<()> {
    let bind =
        |text: &str, clause| bind(session, table, &parse_expr(text)?, clause).map_err(Error::without_offset);
    for index in session.catalog.current().indexes(table.oid) {
        index.predicate.as_deref().map(|text| bind(text, Clause::IndexPredicate)).transpose()?;
        let mut keys = index.keys.clone();
        for key in &mut keys {
            key.ty = match &key.expression {
                Some(text) => bind(text, Clause::IndexExpression)?.ty(),
                None => table.columns[key.column].ty,
            };
            key.class.as_ref().map(|class| check_class(class, key.ty)).transpose()?;
        }
        put(session, Index { keys: checked(keys)?, ..Index::clone(index) })?;
    }
    Ok(())
}

impl NewIndex {
    /// Builds the index and stores its definition, under a name that the caller has claimed.
    pub fn create(
        self,
        session: &Session,
        table: &Rc<Table>,
        name: String,
        constraint: Option<KeyConstraint>,
        rows: Rows,
    ) -> Result<()> {
        let mut index = self.define(session, table, name, constraint)?;
        if rows == Rows::Existing {
            index.valid_from = build_index::build(session, table, &Rc::new(index.clone()))?;
        }
        put(session, index)
    }

    fn define(
        self,
        session: &Session,
        table: &Table,
        name: String,
        constraint: Option<KeyConstraint>,
    ) -> Result<Index> {
        let mut columns = self.keys.iter().map(|key| &key.column).chain(&self.include).chain(&self.inputs);
        if columns.any(|&at| table.columns.get(at).is_some_and(Column::is_virtual)) {
            return Err(error!(
                FEATURE_NOT_SUPPORTED,
                "indexes on virtual generated columns are not supported"
            ));
        }
        Ok(Index {
            oid: new_oid(session)?,
            name,
            schema: table.schema,
            table: table.oid,
            file: new_file(session, table)?,
            keys: self.keys,
            include: self.include,
            predicate: self.predicate,
            inputs: self.inputs,
            unique: self.unique,
            nulls_not_distinct: self.nulls_not_distinct,
            constraint,
            valid_from: 0,
            invalid: false,
            types: self.types,
            options: self.options,
        })
    }
}
