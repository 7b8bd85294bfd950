//! Defining a column, in CREATE TABLE or in ADD COLUMN.

use std::rc::Rc;

use cohort_syntax::ast::{
    self, ColumnDef, ColumnDefault, Constraint, ConstraintKind, Expr, SequenceOptions, Sourced, TypeName,
};
use cohort_types::function::Volatility;
use cohort_types::{NO_TYPMOD, Type, row};
use cohort_wire::{Result, error};

use super::constraint::{self, Rows};
use super::{check_collation, current_table, generated, put, rewrite, sequence, stored};
use crate::catalog::system::SYSTEM_COLUMNS;
use crate::catalog::{Column, Demand, Generated, Identity, Oid, Rights, Table};
use crate::plan::RowExpr;
use crate::session::Session;
use crate::table::bind_default;

const MAX_COLUMNS: usize = 1600;

pub(super) fn check_name(name: &str) -> Result<()> {
    if SYSTEM_COLUMNS.contains(&name) {
        return Err(error!(DUPLICATE_COLUMN, "column name \"{name}\" conflicts with a system column name"));
    }
    Ok(())
}

pub(super) fn push(session: &Session, table: &mut Table, column: Column) -> Result<()> {
    if table.columns.len() == MAX_COLUMNS {
        return Err(error!(TOO_MANY_COLUMNS, "tables can have at most {MAX_COLUMNS} columns"));
    }
    if !table.is_view() {
        check_name(&column.name)?;
    }
    check_type(session, &column)?;
    table.columns.edit().push(column);
    Ok(())
}

/// Appends a column to a definition, and creates its sequence if it has one. It then gives the NOT NULL
/// constraint that goes with that.
pub(super) fn append(
    session: &Session,
    table: &mut Table,
    definition: &ColumnDef,
) -> Result<Option<Constraint>> {
    let (name, at) = (&definition.name.name, table.columns.len());
    session.catalog.check_usage(&definition.type_name.name)?;
    let serial = serial_type(&definition.type_name)?;
    let (ty, typmod) = match serial {
        Some(ty) => (ty, NO_TYPMOD),
        None => session.catalog.resolve_type(&definition.type_name)?,
    };
    let collation = check_collation(definition.collation.as_ref(), ty)?;
    push(session, table, Column { collation, ..Column::new(name, ty, typmod) })?;
    match (&definition.default, serial) {
        (None, None) => return Ok(None),
        (None, Some(_)) => {
            let oid = sequence::create_owned(session, table, at, &SequenceOptions::default(), false)?;
            draw_from(&mut table.columns.edit()[at], oid);
        }
        (Some(default), Some(_)) => {
            let what = if matches!(default, ColumnDefault::Expr(_)) {
                "multiple default values"
            } else {
                "both default and identity"
            };
            return Err(error!(
                SYNTAX_ERROR,
                "{what} specified for column \"{name}\" of table \"{}\"", table.name
            ));
        }
        (Some(ColumnDefault::Expr(default)), _) => {
            return set_default(session, &mut table.columns.edit()[at], default).map(|()| None);
        }
        (Some(ColumnDefault::Identity(identity)), _) => make_identity(session, table, at, identity)?,
        (Some(ColumnDefault::Generated { expr, stored }), _) => {
            table.columns.edit()[at].generated =
                Some(Generated { expression: expr.text.clone(), stored: *stored });
            return Ok(None);
        }
    }
    Ok(Some(not_null(name)))
}

pub(super) fn not_null(column: &str) -> Constraint {
    let kind = ConstraintKind::NotNull(ast::Ident { name: column.into(), offset: 0 });
    Constraint { name: None, kind, deferrable: false, initially_deferred: false, not_valid: false, offset: 0 }
}

fn serial_type(name: &TypeName) -> Result<Option<Type>> {
    let ty = match name.name.name.as_str() {
        "smallserial" | "serial2" => Type::INT2,
        "serial" | "serial4" => Type::INT4,
        "bigserial" | "serial8" => Type::INT8,
        _ => return Ok(None),
    };
    if name.array_dimensions > 0 {
        return Err(error!(FEATURE_NOT_SUPPORTED, "array of serial is not implemented").at(name.name.offset));
    }
    ty.typmod(&name.modifiers).map(|_| Some(ty))
}

pub(super) fn check_type(session: &Session, column: &Column) -> Result<()> {
    let Column { name, ty, .. } = column;
    if ty.is_pseudo() {
        return Err(error!(INVALID_TABLE_DEFINITION, "column \"{name}\" has pseudo-type {ty}"));
    }
    let Some(oid) = column.enum_type() else { return Ok(()) };
    session.catalog.require_on(oid, Demand::AnyOf(Rights::USAGE))?;
    session.catalog.depend_on(&session.txn, oid)
}

pub(super) fn set_default(session: &Session, column: &mut Column, default: &Sourced<Expr>) -> Result<()> {
    RowExpr::default(session, column, &default.node)?;
    let stored = stored::value(session, &default.node, None, Some(column))?;
    // A plain NULL is what a column without a default gets.
    let is_null = default.text.eq_ignore_ascii_case("null");
    (column.default, column.sequences, column.types) =
        ((!is_null).then_some(stored.text), stored.sequences, stored.types);
    Ok(())
}

fn draw_from(column: &mut Column, sequence: Oid) {
    (column.default, column.sequences) = (Some(format!("nextval('{sequence}'::regclass)")), vec![sequence]);
}

pub(super) fn make_identity(
    session: &Session,
    table: &mut Table,
    at: usize,
    identity: &ast::Identity,
) -> Result<()> {
    if !table.columns[at].ty.is_integer() {
        return Err(error!(
            INVALID_PARAMETER_VALUE,
            "identity column type must be smallint, integer, or bigint"
        ));
    }
    let sequence = sequence::create_owned(session, table, at, &identity.options, true)?;
    let column = &mut table.columns.edit()[at];
    column.identity = Some(Identity { always: identity.always, sequence });
    draw_from(column, sequence);
    Ok(())
}

/// ADD COLUMN. Unless the default is volatile, its value is kept once for all the existing rows.
pub(super) fn add(
    session: &Session,
    old: &Rc<Table>,
    definition: &ColumnDef,
    constraints: &[Constraint],
) -> Result<()> {
    let (mut table, at) = (Table::clone(old), old.columns.len());
    let implied = append(session, &mut table, definition)?;
    let mut table = Rc::new(table);
    let computed = generated::complete(session, &mut table, definition)?;
    let mut table = Rc::unwrap_or_clone(table);
    match computed.or(bind_default(session, &table.columns[at])?) {
        Some(default)
            if default.volatility() == Volatility::Volatile || table.columns[at].generated.is_some() =>
        {
            rewrite::rewrite(session, old, table, Some((at, &default)))?;
        }
        default => {
            let value = default.map(|default| default.eval(session, &[])).transpose()?;
            if let Some(value) = value.filter(|value| !value.is_null()) {
                let column = &mut table.columns.edit()[at];
                row::encode(column.missing.insert(Vec::new()), column.ty, &value)?;
            }
            put(session, table)?;
        }
    }
    let constraints: Vec<_> = constraints.iter().chain(&implied).collect();
    constraint::add(session, current_table(session, old.oid)?, &constraints, Rows::Existing)
}
