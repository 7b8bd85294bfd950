//! ALTER TABLE ... ALTER COLUMN.

use std::rc::Rc;

use cohort_storage::LockMode;
use cohort_syntax::ast::{ColumnChange, Expr, ExprKind, QualifiedName, SequenceOptions, TypeName};
use cohort_types::{NO_TYPMOD, Type};
use cohort_wire::{Result, SqlState, error};

use super::column::{check_type, make_identity, not_null, set_default};
use super::constraint::{self, Rows};
use super::dependency::{Behavior, Item, drop_items};
use super::{
    check_collation, create_index, current_table, edit_table, foreign_key, generated, put, rewrite, sequence,
    stored,
};
use crate::catalog::{Check, Column, ForeignKey, Generated, Identity, Object, Table};
use crate::deparse;
use crate::plan::RowExpr;
use crate::session::Session;
use crate::table::{bind_check, bind_default, bind_generated};

const MAX_STATISTICS: i16 = 10_000;

pub(super) fn alter(session: &Session, old: &Rc<Table>, at: usize, change: &ColumnChange) -> Result<()> {
    let (mut table, column) = (Table::clone(old), &old.columns[at]);
    let subject = format!("column \"{}\" of relation \"{}\"", column.name, old.name);
    let wrong_state = |state: &str| error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "{subject} {state}");
    match (change, column.identity) {
        (ColumnChange::SetType { type_name, collation, using }, _) => {
            return set_type(session, old, at, type_name, collation.as_ref(), using.as_ref());
        }
        (ColumnChange::SetDefault(_) | ColumnChange::DropDefault | ColumnChange::AddIdentity(_), _)
            if column.generated.is_some() =>
        {
            return Err(error!(SYNTAX_ERROR, "{subject} is a generated column"));
        }
        (ColumnChange::SetDefault(_) | ColumnChange::DropNotNull, Some(_)) => {
            return Err(error!(SYNTAX_ERROR, "{subject} is an identity column"));
        }
        (ColumnChange::DropDefault, Some(_)) => {
            return Err(error!(SYNTAX_ERROR, "{subject} is an identity column")
                .with_hint("Use ALTER TABLE ... ALTER COLUMN ... DROP IDENTITY instead."));
        }
        (ColumnChange::SetDefault(default), None) => {
            set_default(session, &mut table.columns.edit()[at], default)?;
        }
        (ColumnChange::DropDefault, None) => {
            return drop_items(session, &[Item::Default(old.oid, at)], Behavior::Restrict);
        }
        (ColumnChange::SetNotNull, _) => {
            return constraint::add(session, Rc::clone(old), &[&not_null(&column.name)], Rows::Existing);
        }
        (ColumnChange::DropNotNull, None) => {
            let catalog = session.catalog.current();
            if catalog
                .indexes(old.oid)
                .iter()
                .any(|index| index.is_primary() && index.columns().any(|key| key == at))
            {
                return Err(error!(
                    INVALID_TABLE_DEFINITION,
                    "column \"{}\" is in a primary key", column.name
                ));
            }
            table.columns.edit()[at].not_null = None;
        }
        (ColumnChange::AddIdentity(_), Some(_)) => return Err(wrong_state("is already an identity column")),
        (ColumnChange::AddIdentity(_), None) if column.not_null.is_none() => {
            return Err(wrong_state("must be declared NOT NULL before identity can be added"));
        }
        (ColumnChange::AddIdentity(_), None) if column.default.is_some() => {
            return Err(wrong_state("already has a default value"));
        }
        (ColumnChange::AddIdentity(identity), None) => make_identity(session, &mut table, at, identity)?,
        (ColumnChange::AlterIdentity { always, options }, Some(identity)) => {
            alter_sequence(session, identity, options)?;
            table.columns.edit()[at].identity =
                Some(Identity { always: always.unwrap_or(identity.always), ..identity });
        }
        (ColumnChange::DropIdentity { .. }, Some(identity)) => {
            return drop_items(
                session,
                &[Item::Default(old.oid, at), Item::Object(identity.sequence)],
                Behavior::Restrict,
            );
        }
        (ColumnChange::DropIdentity { if_exists: true }, None) => {
            super::skip(session, &wrong_state("is not an identity column"));
        }
        (ColumnChange::AlterIdentity { .. } | ColumnChange::DropIdentity { .. }, None) => {
            return Err(wrong_state("is not an identity column"));
        }
        (ColumnChange::SetExpression(expr), _) if let Some(Generated { stored, .. }) = column.generated => {
            let mut new = Rc::clone(old);
            let value = generated::define(session, &mut new, at, expr, stored)?;
            return recompute(session, old, &new, at, &value, &lock_keys(session, old, at)?);
        }
        (ColumnChange::DropExpression { .. }, _) if column.generated.is_some() => {
            return drop_items(session, &[Item::Default(old.oid, at)], Behavior::Restrict);
        }
        (ColumnChange::DropExpression { if_exists: true }, _) => {
            super::skip(session, &wrong_state("is not a generated column"));
        }
        (ColumnChange::SetExpression(_) | ColumnChange::DropExpression { .. }, _) => {
            return Err(wrong_state("is not a generated column"));
        }
        (ColumnChange::SetStatistics(target @ ..-1), _) => {
            return Err(error!(INVALID_PARAMETER_VALUE, "statistics target {target} is too low"));
        }
        (&ColumnChange::SetStatistics(target), _) => {
            table.columns.edit()[at].statistics =
                (target >= 0).then_some(target.min(MAX_STATISTICS.into()) as i16);
        }
    }
    put(session, table)
}

fn alter_sequence(session: &Session, identity: Identity, options: &SequenceOptions) -> Result<()> {
    let catalog = session.catalog.current();
    catalog.sequence(identity.sequence).map_or(Ok(()), |own| sequence::alter(session, own, options))
}

fn set_type(
    session: &Session,
    old: &Rc<Table>,
    at: usize,
    type_name: &TypeName,
    collation: Option<&QualifiedName>,
    using: Option<&Expr>,
) -> Result<()> {
    let (before, name) = (&old.columns[at], &old.columns[at].name);
    if using.is_some() && before.generated.is_some() {
        return Err(error!(
            INVALID_COLUMN_DEFINITION,
            "cannot specify USING when altering type of generated column"
        )
        .with_detail(format!("Column \"{name}\" is a generated column.")));
    }
    session.catalog.check_usage(&type_name.name)?;
    let (ty, typmod) = session.catalog.resolve_type(type_name)?;
    let column = Column { ty, typmod, collation: check_collation(collation, ty)?, ..before.clone() };
    check_type(session, &column)?;
    check_unread(session, old, at)?;
    let uncastable = |what: &str| {
        error!(DATATYPE_MISMATCH, "{what}column \"{name}\" cannot be cast automatically to type {ty}")
    };
    let itself = Expr { kind: ExprKind::Column(vec![name.clone()]), offset: 0 };
    let value =
        RowExpr::converted(session, old, using.unwrap_or(&itself), &column).map_err(|error| match using {
            _ if error.code != SqlState::DATATYPE_MISMATCH => error,
            Some(_) => {
                uncastable("result of USING clause for ").with_hint("You might need to add an explicit cast.")
            }
            None => uncastable("").with_hint(format!(
                "You might need to specify \"USING {}::{}\".",
                cohort_syntax::quote_ident(name),
                ty.format(typmod)
            )),
        })?;
    bind_default(session, &column).map_err(|_| uncastable("default for "))?;
    if let Some(identity) = column.identity {
        alter_sequence(
            session,
            identity,
            &SequenceOptions { data_type: Some(type_name.clone()), ..SequenceOptions::default() },
        )?;
    }

    let keys = lock_keys(session, old, at)?;
    let checks = if ty.is_string() { old.checks.clone() } else { checks_with_casts(session, old, at)? };
    edit_table(session, old.oid, |table| (table.columns.edit()[at], table.checks) = (column, checks))?;
    let new = current_table(session, old.oid)?;
    create_index::retype(session, &new)?;
    for key in &keys {
        foreign_key::check_types(
            key,
            &*current_table(session, key.table)?,
            &*current_table(session, key.parent)?,
        )?;
    }
    if using.is_none() && keeps_bytes(before, &new.columns[at]) {
        return Ok(());
    }
    let generated = bind_generated(session, &new)?.into_iter().find(|&(column, _)| column == at);
    recompute(session, old, &new, at, &generated.map_or(value, |(_, value)| value), &keys)
}

/// The table's checks, with each cast of this column spelled out if it is a `varchar`. Stored text
/// leaves out the one to `text` before `IN` and `BETWEEN`, which a column of another type will need.
fn checks_with_casts(session: &Session, table: &Rc<Table>, at: usize) -> Result<Vec<Check>> {
    let mut checks = table.checks.clone();
    for check in checks.iter_mut().filter(|_| table.columns[at].ty == Type::VARCHAR) {
        if bind_check(session, table, &check.expression)?.columns().any(|column| column == at) {
            let shown = deparse::expression(session, &check.expression, Some(table), false)?;
            check.expression =
                stored::value(session, &cohort_syntax::parse_expr(&shown)?, Some(table), None)?.text;
        }
    }
    Ok(checks)
}

/// Refuses to change the type of a column that a view or a generated column reads.
fn check_unread(session: &Session, table: &Rc<Table>, at: usize) -> Result<()> {
    let (catalog, name) = (session.catalog.current(), &table.columns[at].name);
    let reads = |user: &&Object| matches!(user, Object::Table(it) if it.view.as_ref().is_some_and(|view| view.reads(table.oid, at)));
    if let Some(view) = catalog.users(table.oid).find(reads) {
        let view = session.catalog.object_name(Type::REGCLASS, view.oid()).unwrap_or_default();
        return Err(error!(FEATURE_NOT_SUPPORTED, "cannot alter type of a column used by a view or rule")
            .with_detail(format!("rule _RETURN on view {view} depends on column \"{name}\"")));
    }
    if let Some((reader, _)) =
        bind_generated(session, table)?.iter().find(|(_, value)| value.columns().any(|it| it == at))
    {
        return Err(error!(
            FEATURE_NOT_SUPPORTED,
            "cannot alter type of a column used by a generated column"
        )
        .with_detail(format!(
            "Column \"{name}\" is used by generated column \"{}\".",
            table.columns[*reader].name
        )));
    }
    Ok(())
}

/// The foreign keys that the column is part of, with both their tables locked.
fn lock_keys(session: &Session, table: &Table, at: usize) -> Result<Vec<Rc<ForeignKey>>> {
    let mut keys = session.catalog.current().foreign_keys(table.oid).to_vec();
    keys.retain(|key| {
        key.table == table.oid && key.columns.contains(&at)
            || key.parent == table.oid && key.referenced.contains(&at)
    });
    for oid in keys.iter().flat_map(|key| [key.table, key.parent]) {
        session.catalog.lock(&session.txn, oid, LockMode::AccessExclusive)?;
    }
    Ok(keys)
}

/// Gives a column a new value in every row, and tests the constraints again.
fn recompute(
    session: &Session,
    old: &Rc<Table>,
    new: &Table,
    at: usize,
    value: &RowExpr,
    keys: &[Rc<ForeignKey>],
) -> Result<()> {
    rewrite::rewrite(session, old, new.clone(), Some((at, value)))?;
    let new = current_table(session, old.oid)?;
    let not_null = old.columns[at].not_null.as_ref().map(|_| at);
    constraint::validate(session, &new, not_null.as_slice(), &new.checks)?;
    let catalog = session.catalog.current();
    let mut keys = keys.iter().filter_map(|key| catalog.foreign_key(key.oid)).filter(|key| key.validated);
    keys.try_for_each(|key| foreign_key::validate(session, key))
}

/// Whether every stored value and key stays as it is, as when a `varchar` is lengthened.
fn keeps_bytes(from: &Column, to: &Column) -> bool {
    let is_text = |column: &Column| [Type::TEXT, Type::VARCHAR].contains(&column.ty);
    (from.ty, from.typmod) == (to.ty, to.typmod)
        || is_text(from) && is_text(to) && (to.typmod == NO_TYPMOD || (0..=to.typmod).contains(&from.typmod))
}
