//! Adding constraints to a table, new or old.
//!
//! NOT NULL and CHECK are part of the table's definition. PRIMARY KEY and UNIQUE are indexes, and a
//! primary key makes its columns NOT NULL too. Foreign keys come last, since one may refer to a key
//! that the same statement adds.

use std::collections::HashSet;
use std::rc::Rc;

use cohort_syntax::ast::{Constraint, ConstraintKind, Expr, Ident, Sourced};
use cohort_types::Value;
use cohort_types::key::Order;
use cohort_types::row::Field;
use cohort_wire::{Error, Result, error};

use super::create_index::{self, NewIndex};
use super::{foreign_key, naming, new_oid, options, put, rename, stored};
use crate::bind::Clause;
use crate::catalog::{
    Check, Demand, Index, IndexKey, KeyConstraint, Namespace, NotNull, Object, Rights, Table, Timing,
    undefined_column,
};
use crate::engine_error::OrSql;
use crate::plan::RowExpr;
use crate::session::Session;
use crate::table::{Decoder, bind_check, for_each_row, with_table};

/// What the table holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rows {
    /// This statement creates it.
    None,
    /// Rows that must be tested against each new constraint.
    Existing,
}

/// A PRIMARY KEY or UNIQUE constraint that has no index yet.
struct Key<'a> {
    name: Option<&'a Ident>,
    primary: bool,
    timing: Timing,
    index: NewIndex,
}

struct Editor<'a> {
    session: &'a Session,
    table: Rc<Table>,
    rows: Rows,
    /// The names of all the table's constraints so far.
    names: HashSet<String>,
    keys: Vec<Key<'a>>,
    has_primary_key: bool,
}

/// Adds the constraints and stores the table, which the caller has locked.
pub(super) fn add(
    session: &Session,
    table: Rc<Table>,
    constraints: &[&Constraint],
    rows: Rows,
) -> Result<()> {
    let catalog = session.catalog.current();
    let keys = || catalog.indexes(table.oid).iter().filter(|index| index.constraint.is_some());
    let foreign = catalog.members(Namespace::ForeignKeys(table.oid)).map(Object::name);
    let names = table
        .constraint_names()
        .chain(keys().map(|index| &*index.name))
        .chain(foreign)
        .map(String::from)
        .collect();
    let has_primary_key = keys().any(|index| index.is_primary());
    let before = Rc::clone(&table);
    let mut editor = Editor { session, table, rows, names, keys: Vec::new(), has_primary_key };
    for constraint in constraints {
        session.txn.tick().sql()?;
        editor.add(constraint)?;
    }
    let mut keys = std::mem::take(&mut editor.keys);
    for part in keys.iter().filter(|key| key.primary).flat_map(|key| &key.index.keys) {
        editor.add_not_null(part.column, None)?;
    }
    put(session, Object::Table(Rc::clone(&editor.table)))?;
    if rows == Rows::None {
        keys = merge_equal(keys);
    }
    for key in keys {
        editor.create_index(key)?;
    }
    let table = Rc::clone(&editor.table);
    if rows == Rows::Existing {
        let is_new = |&column: &usize| table.columns[column].not_null != before.columns[column].not_null;
        let not_null: Vec<_> = (0..table.columns.len()).filter(is_new).collect();
        validate(session, &table, &not_null, &table.checks[before.checks.len()..])?;
    }
    for constraint in constraints {
        let ConstraintKind::ForeignKey(given) = &constraint.kind else { continue };
        let columns: Vec<_> = given.columns.iter().map(|column| column.name.as_str()).collect();
        let name = editor.constraint_name(constraint.name.as_ref(), &columns, "fkey")?;
        let key = foreign_key::add(
            session,
            &table,
            name,
            constraint,
            given,
            rows == Rows::None || !constraint.not_valid,
        )?;
        if rows == Rows::Existing && key.validated {
            foreign_key::validate(session, &key)?;
        }
    }
    Ok(())
}

pub(super) fn timing(deferrable: bool, initially_deferred: bool) -> Timing {
    match (deferrable, initially_deferred) {
        (_, true) => Timing::InitiallyDeferred,
        (true, false) => Timing::InitiallyImmediate,
        (false, false) => Timing::NotDeferrable,
    }
}

impl<'a> Editor<'a> {
    fn add(&mut self, constraint: &'a Constraint) -> Result<()> {
        let name = constraint.name.as_ref();
        let lacking = |feature| Err(Error::unsupported(feature).at(constraint.offset));
        match &constraint.kind {
            ConstraintKind::ForeignKey(_) => Ok(()),
            ConstraintKind::UniqueUsingIndex { primary, index } => {
                self.adopt(constraint, *primary, &index.name)
            }
            ConstraintKind::NotNull(_) if constraint.not_valid => lacking("NOT NULL with NOT VALID"),
            ConstraintKind::NotNull(column) => {
                self.add_not_null(self.table.require_column(&column.name)?, name)
            }
            ConstraintKind::Check(expression) => self.add_check(expression, name, !constraint.not_valid),
            ConstraintKind::Unique { primary, columns, nulls_not_distinct, options, include } => {
                let positions = self.key_columns(columns, *primary, constraint.offset)?;
                let keys = positions
                    .into_iter()
                    .map(|column| create_index::column_key(&self.table, column, Order::ASC));
                let included = |Ident { name, .. }: &Ident| {
                    self.table.find_column(name).ok_or_else(|| {
                        error!(UNDEFINED_COLUMN, "column \"{name}\" named in key does not exist")
                            .at(constraint.offset)
                    })
                };
                let timing = timing(constraint.deferrable, constraint.initially_deferred);
                self.session.catalog.require_on(self.table.schema, Demand::AnyOf(Rights::CREATE))?;
                let index = NewIndex {
                    keys: create_index::checked(keys.collect())?,
                    include: include.iter().map(included).collect::<Result<_>>()?,
                    predicate: None,
                    inputs: Vec::new(),
                    types: Vec::new(),
                    unique: timing == Timing::NotDeferrable,
                    nulls_not_distinct: *nulls_not_distinct,
                    options: options::parse(options, options::FOR_INDEXES)?,
                };
                self.keys.push(Key { name, primary: *primary, timing, index });
                Ok(())
            }
        }
    }

    /// Makes a constraint of a unique index.
    fn adopt(&mut self, constraint: &Constraint, primary: bool, name: &str) -> Result<()> {
        let (session, catalog, offset) = (self.session, self.session.catalog.current(), constraint.offset);
        if self.rows == Rows::None {
            return Err(
                error!(FEATURE_NOT_SUPPORTED, "cannot use an existing index in CREATE TABLE").at(offset)
            );
        }
        let index = (catalog.indexes(self.table.oid).iter().find(|index| index.name == name))
            .ok_or_else(|| error!(UNDEFINED_OBJECT, "index \"{name}\" does not exist").at(offset))?;
        check_adoptable(index).map_err(|error| error.at(offset))?;
        if primary {
            self.key_columns(&[], true, offset)?;
            index.columns().try_for_each(|column| self.add_not_null(column, None))?;
        }
        let new_name =
            self.take_name(constraint.name.as_ref().unwrap_or(&Ident { name: name.into(), offset }))?;
        let timing = timing(constraint.deferrable, constraint.initially_deferred);
        let constraint = Some(KeyConstraint { oid: new_oid(session)?, primary, timing });
        let index = Object::Index(Rc::new(Index {
            constraint,
            unique: timing == Timing::NotDeferrable,
            ..Index::clone(index)
        }));
        if new_name == name {
            return put(session, index);
        }
        session.notice(error!(
            SUCCESSFUL_COMPLETION,
            "ALTER TABLE / ADD CONSTRAINT USING INDEX will rename index \"{name}\" to \"{new_name}\""
        ));
        rename::relation(session, &index, &new_name)
    }

    fn add_not_null(&mut self, position: usize, name: Option<&Ident>) -> Result<()> {
        let column = &self.table.columns[position];
        if column.not_null.is_none() {
            let name = self.constraint_name(name, &[&column.name.clone()], "not_null")?;
            let not_null = NotNull { oid: new_oid(self.session)?, name };
            Rc::make_mut(&mut self.table).columns.edit()[position].not_null = Some(not_null);
        }
        Ok(())
    }

    fn add_check(&mut self, expression: &Sourced<Expr>, name: Option<&Ident>, validate: bool) -> Result<()> {
        let columns: HashSet<_> =
            RowExpr::value(self.session, &self.table, &expression.node, Clause::Check)?.columns().collect();
        // The name mentions a column only if the expression uses no other.
        let only = columns
            .iter()
            .next()
            .filter(|_| columns.len() == 1)
            .map(|&column| self.table.columns[column].name.clone());
        if let Some(name) = name
            && self.rows == Rows::None
            && self.table.checks.iter().any(|check| check.name == name.name)
        {
            return Err(error!(DUPLICATE_OBJECT, "check constraint \"{}\" already exists", name.name));
        }
        let stored = stored::value(self.session, &expression.node, Some(&self.table), None)?;
        let check = Check {
            oid: new_oid(self.session)?,
            name: self.constraint_name(name, only.as_deref().as_slice(), "check")?,
            expression: stored.text,
            types: stored.types,
            validated: validate || self.rows == Rows::None,
        };
        Rc::make_mut(&mut self.table).checks.push(check);
        Ok(())
    }

    fn key_columns(&mut self, columns: &[Ident], primary: bool, offset: u32) -> Result<Vec<usize>> {
        let at = |error: Error| if self.rows == Rows::None { error.at(offset) } else { error };
        if primary && std::mem::replace(&mut self.has_primary_key, true) {
            let table = &self.table.name;
            return Err(at(error!(
                INVALID_TABLE_DEFINITION,
                "multiple primary keys for table \"{table}\" are not allowed"
            )));
        }
        let mut positions = Vec::new();
        for column in columns {
            let name = &column.name;
            let position = self.table.find_column(name).ok_or_else(|| match (self.rows, primary) {
                (Rows::Existing, true) => undefined_column(&self.table.name, name),
                _ => at(error!(UNDEFINED_COLUMN, "column \"{name}\" named in key does not exist")),
            })?;
            if positions.contains(&position) {
                let kind = if primary { "primary key" } else { "unique" };
                return Err(error!(DUPLICATE_COLUMN, "column \"{name}\" appears twice in {kind} constraint")
                    .at(offset));
            }
            positions.push(position);
        }
        Ok(positions)
    }

    fn create_index(&mut self, key: Key<'_>) -> Result<()> {
        let (session, table) = (self.session, Rc::clone(&self.table));
        let name = if let Some(given) = key.name {
            naming::claim_or_skip(session, table.schema, &given.name, false)?;
            self.take_name(given)?
        } else {
            let columns = key.index.keys.iter().map(|part| &part.column).chain(&key.index.include);
            let columns = columns.map(|&column| table.columns[column].name.as_str());
            let (columns, label) =
                if key.primary { (Vec::new(), "pkey") } else { (columns.collect(), "key") };
            naming::generate(&table.name, &columns, label, |name| {
                Ok(!self.names.contains(name)
                    && !session.catalog.current().has_constraint(table.schema, name)
                    && naming::try_claim(session, table.schema, name)?)
            })?
        };
        self.names.insert(name.clone());
        let constraint = KeyConstraint { oid: new_oid(session)?, primary: key.primary, timing: key.timing };
        key.index.create(session, &table, name, Some(constraint), self.rows)
    }

    fn constraint_name(&mut self, given: Option<&Ident>, columns: &[&str], label: &str) -> Result<String> {
        if let Some(given) = given {
            return self.take_name(given);
        }
        let catalog = self.session.catalog.current();
        naming::generate(&self.table.name, columns, label, |name| {
            Ok(!catalog.has_constraint(self.table.schema, name) && self.names.insert(name.into()))
        })
    }

    fn take_name(&mut self, Ident { name, .. }: &Ident) -> Result<String> {
        if !self.names.insert(name.clone()) {
            return Err(error!(
                DUPLICATE_OBJECT,
                "constraint \"{name}\" for relation \"{}\" already exists", self.table.name
            ));
        }
        Ok(name.clone())
    }
}

/// Refuses an index that is not the one that a key constraint would have made.
fn check_adoptable(index: &Index) -> Result<()> {
    let name = &index.name;
    let wrong_state = |state| error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "index \"{name}\" is {state}");
    let unfit = |message: String| {
        error!(WRONG_OBJECT_TYPE, "{message}")
            .with_detail("Cannot create a primary key or unique constraint using such an index.")
    };
    let is_unusual =
        |key: &IndexKey| key.order != Order::ASC || key.class.is_some() || key.collation.is_some();
    if index.constraint.is_some() {
        return Err(wrong_state("already associated with a constraint"));
    } else if index.invalid {
        return Err(wrong_state("not valid"));
    } else if !index.unique {
        return Err(unfit(format!("\"{name}\" is not a unique index")));
    } else if index.predicate.is_some() {
        return Err(unfit(format!("\"{name}\" is a partial index")));
    } else if !index.is_plain() {
        return Err(unfit(format!("index \"{name}\" contains expressions")));
    } else if let Some(at) = index.keys.iter().position(is_unusual) {
        return Err(unfit(format!(
            "index \"{name}\" column number {} does not have default sorting behavior",
            at + 1
        )));
    }
    Ok(())
}

/// In CREATE TABLE, keys over the same columns share one index. The primary key's comes first.
fn merge_equal(mut keys: Vec<Key<'_>>) -> Vec<Key<'_>> {
    keys.sort_by_key(|key| !key.primary);
    let mut merged: Vec<Key<'_>> = Vec::new();
    for key in keys {
        let equal = |other: &&mut Key<'_>| {
            other.index.keys == key.index.keys
                && other.index.include == key.index.include
                && other.timing == key.timing
                && other.index.nulls_not_distinct == key.index.nulls_not_distinct
        };
        match merged.iter_mut().find(equal) {
            Some(earlier) => earlier.name = earlier.name.or(key.name),
            None => merged.push(key),
        }
    }
    merged
}

/// Tests the rows in one pass: these columns for NULL, and those of the checks that are marked valid.
pub(super) fn validate(
    session: &Session,
    table: &Rc<Table>,
    not_null: &[usize],
    checks: &[Check],
) -> Result<()> {
    let checks = checks.iter().filter(|check| check.validated);
    let checks = checks.map(|check| Ok((&check.name, bind_check(session, table, &check.expression)?)));
    let checks: Vec<_> = checks.collect::<Result<_>>()?;
    if not_null.is_empty() && checks.is_empty() {
        return Ok(());
    }
    let decoder = Decoder::in_place(table, checks.iter().flat_map(|(_, check)| check.columns()));
    let mut values = vec![Value::Null; table.columns.len()];
    let relation = &table.name;
    for_each_row(&session.txn, table, &session.txn.latest_snapshot().sql()?, |row| {
        let row = row.data;
        let mut reader = table.layout().reader(row)?;
        for &column in not_null {
            if matches!(table.field(&mut reader, column)?, Field::Null) {
                let name = &table.columns[column].name;
                let error = error!(
                    NOT_NULL_VIOLATION,
                    "column \"{name}\" of relation \"{relation}\" contains null values"
                );
                return Err(with_table(error, session, table).with_column(name));
            }
        }
        decoder.decode(&session.txn, row, &mut values)?;
        for (name, check) in &checks {
            if matches!(check.eval(session, &values)?, Value::Bool(false)) {
                let error = error!(
                    CHECK_VIOLATION,
                    "check constraint \"{name}\" of relation \"{relation}\" is violated by some row"
                );
                return Err(with_table(error, session, table).with_constraint(*name));
            }
        }
        Ok(())
    })
}
