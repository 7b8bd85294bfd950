//! ALTER TABLE, ALTER VIEW and ALTER INDEX.
//!
//! The table is locked once, in the strongest mode that any action needs. Each action then starts
//! from the definition that the one before has stored.

use std::rc::Rc;

use cohort_storage::LockMode;
use cohort_syntax::ast::{
    AlterAction, ColumnChange, Constraint, ConstraintKind, Ident, ObjectKind, Persistence, QualifiedName,
};
use cohort_wire::{Error, Result, error};

use super::constraint::{self, Rows, timing};
use super::dependency::{Behavior, Item, drop_items};
use super::{
    alter_column, check_idle, check_not_system, column, current_table, edit_table, foreign_key,
    open_to_alter, options, owner, put, rename, rewrite, sequence, skip,
};
use crate::catalog::{Catalog, ForeignKey, Index, Namespace, Object, Oid, Table, TableKind};
use crate::session::Session;

pub(super) fn alter_relation(
    session: &Session,
    kind: ObjectKind,
    name: &QualifiedName,
    if_exists: bool,
    actions: &[AlterAction],
) -> Result<()> {
    let mode = actions.iter().map(lock_mode).max().unwrap_or(LockMode::AccessExclusive);
    let Some(found) = open_to_alter(session, name, mode, if_exists)? else { return Ok(()) };
    let table = match (found, actions) {
        (other, _) if kind == ObjectKind::View && super::drop::kind_of(&other) != kind => {
            return super::drop::check_kind(&other, kind);
        }
        (table @ Object::Table(_), _) => session.catalog.usable_table(name, Some(table))?,
        (other, [AlterAction::Rename(new)]) => return rename::by_request(session, &other, &new.name),
        (other, [AlterAction::SetSchema(to)]) => return owner::set_schema(session, &other, to),
        (other, [AlterAction::SetOwner(role)]) => return owner::set_owner(session, other.oid(), role),
        (Object::Index(mut index), _) => {
            for action in actions {
                options::alter(&mut Rc::make_mut(&mut index).options, action, options::FOR_INDEXES)?;
            }
            return put(session, Object::Index(index));
        }
        _ => return Err(Error::unsupported("altering a sequence in this way")),
    };
    check_not_system(&table)?;
    check_idle(session, &table, "ALTER TABLE")?;
    if table.is_view() {
        actions.iter().try_for_each(|action| check_for_view(&table, action))?;
    }
    let mut actions: Vec<_> = actions.iter().collect();
    actions.sort_by_key(|action| phase(action));
    let mut constraints = Vec::new();
    for action in actions {
        if let AlterAction::AddConstraint(constraint) = action {
            constraints.push(constraint);
        } else {
            add_constraints(session, &table, &mut constraints)?;
            apply(session, &current_table(session, table.oid)?, action)?;
        }
    }
    add_constraints(session, &table, &mut constraints)
}

fn check_for_view(view: &Table, action: &AlterAction) -> Result<()> {
    use AlterAction as A;
    let name = match action {
        A::Rename(_)
        | A::RenameColumn { .. }
        | A::SetSchema(_)
        | A::SetOwner(_)
        | A::SetOptions(_)
        | A::ResetOptions(_)
        | A::AlterColumn { change: ColumnChange::SetDefault(_) | ColumnChange::DropDefault, .. } => {
            return Ok(());
        }
        A::AddColumn { .. } => "ADD COLUMN",
        A::DropColumn { .. } => "DROP COLUMN",
        A::AddConstraint(_) => "ADD CONSTRAINT",
        A::DropConstraint { .. } => "DROP CONSTRAINT",
        A::AlterColumn { .. } => "ALTER COLUMN",
        A::SetPersistence(_) => "SET LOGGED or UNLOGGED",
        _ => "ALTER CONSTRAINT",
    };
    Err(error!(WRONG_OBJECT_TYPE, "ALTER action {name} cannot be performed on relation \"{}\"", view.name)
        .with_detail("This operation is not supported for views."))
}

pub(super) fn constraint_oid(session: &Session, table: &Table, name: &str) -> Result<Oid> {
    let oid = match Found::named(&session.catalog.current(), table, name) {
        Ok(Found::NotNull(at)) => table.columns[at].not_null.as_ref().map(|rule| rule.oid),
        Ok(Found::Check(place)) => Some(table.checks[place].oid),
        Ok(Found::Key(index)) => index.constraint.map(|constraint| constraint.oid),
        Ok(Found::ForeignKey(key)) => Some(key.oid),
        Err(_) => None,
    };
    oid.ok_or_else(|| {
        error!(UNDEFINED_OBJECT, "constraint \"{name}\" for table \"{}\" does not exist", table.name)
    })
}

/// Adds those that have been gathered, with one pass over the rows for all the checks among them.
fn add_constraints(session: &Session, table: &Table, constraints: &mut Vec<&Constraint>) -> Result<()> {
    if constraints.is_empty() {
        return Ok(());
    }
    constraint::add(session, current_table(session, table.oid)?, &std::mem::take(constraints), Rows::Existing)
}

fn lock_mode(action: &AlterAction) -> LockMode {
    match action {
        AlterAction::AddConstraint(Constraint { kind: ConstraintKind::ForeignKey(_), .. }) => {
            foreign_key::ADD_LOCK
        }
        AlterAction::ValidateConstraint(_) | AlterAction::SetOptions(_) | AlterAction::ResetOptions(_) => {
            LockMode::ShareUpdateExclusive
        }
        _ => LockMode::AccessExclusive,
    }
}

/// Whatever the order written, drops come first, and constraints after the columns that they name.
fn phase(action: &AlterAction) -> u8 {
    match action {
        AlterAction::DropColumn { .. }
        | AlterAction::DropConstraint { .. }
        | AlterAction::AlterColumn {
            change: ColumnChange::DropDefault | ColumnChange::DropNotNull | ColumnChange::DropIdentity { .. },
            ..
        } => 0,
        AlterAction::AlterColumn { change: ColumnChange::SetType { .. }, .. } => 1,
        AlterAction::AddColumn { .. } => 2,
        AlterAction::AddConstraint(_) | AlterAction::AlterColumn { change: ColumnChange::SetNotNull, .. } => {
            3
        }
        _ => 4,
    }
}

fn apply(session: &Session, table: &Rc<Table>, action: &AlterAction) -> Result<()> {
    let relation = &table.name;
    let position = |column: &Ident| table.require_column(&column.name);
    let excuse = |error: Error, allowed: bool| allowed.then(|| skip(session, &error)).ok_or(error);
    let find = |name: &Ident| Found::named(&session.catalog.current(), table, &name.name);
    match action {
        AlterAction::Rename(name) => {
            rename::by_request(session, &Object::Table(Rc::clone(table)), &name.name)
        }
        AlterAction::RenameColumn { from, to } => rename::column(session, table, &from.name, &to.name),
        AlterAction::AddColumn { column, if_not_exists, .. } if position(&column.name).is_ok() => excuse(
            error!(
                DUPLICATE_COLUMN,
                "column \"{}\" of relation \"{relation}\" already exists", column.name.name
            ),
            *if_not_exists,
        ),
        AlterAction::AddColumn { column, constraints, .. } => {
            column::add(session, table, column, constraints)
        }
        AlterAction::AlterColumn { name, change } => {
            alter_column::alter(session, table, position(name)?, change)
        }
        AlterAction::DropColumn { name, if_exists, cascade } => match position(name) {
            Ok(at) => drop_items(session, &[Item::Column(table.oid, at)], Behavior::of(*cascade)),
            Err(error) => excuse(error, *if_exists),
        },
        AlterAction::DropConstraint { name, if_exists, cascade } => {
            let item = match find(name) {
                Err(error) => return excuse(error, *if_exists),
                Ok(Found::NotNull(at)) => {
                    return alter_column::alter(session, table, at, &ColumnChange::DropNotNull);
                }
                Ok(Found::Check(place)) => Item::Check(table.oid, table.checks[place].oid),
                Ok(Found::Key(index)) => Item::Object(index.oid),
                Ok(Found::ForeignKey(key)) => Item::Object(key.oid),
            };
            drop_items(session, &[item], Behavior::of(*cascade))
        }
        AlterAction::RenameConstraint { from, to } => {
            constraint_oid(session, table, &from.name)?;
            if find(to).is_ok() {
                return Err(error!(
                    DUPLICATE_OBJECT,
                    "constraint \"{}\" for relation \"{relation}\" already exists", to.name
                ));
            }
            find(from)?.rename(session, table, to.name.clone())
        }
        AlterAction::AlterConstraint { name, deferrable, initially_deferred } => {
            let Found::ForeignKey(key) = find(name)? else {
                return Err(error!(
                    WRONG_OBJECT_TYPE,
                    "constraint \"{}\" of relation \"{relation}\" is not a foreign key constraint", name.name
                ));
            };
            session.catalog.lock(&session.txn, key.parent, foreign_key::ADD_LOCK)?;
            put(session, ForeignKey { timing: timing(*deferrable, *initially_deferred), ..key })
        }
        AlterAction::ValidateConstraint(name) => find(name)?.validate(session, table),
        AlterAction::SetOptions(_) | AlterAction::ResetOptions(_) => {
            let mut list = table.options.clone();
            options::alter(
                &mut list,
                action,
                if table.is_view() { options::FOR_VIEWS } else { options::FOR_TABLES },
            )?;
            edit_table(session, table.oid, |table| table.options = list)
        }
        AlterAction::Advice { column: Some(name), .. } => position(name).map(drop),
        AlterAction::Advice { index: Some(Ident { name, .. }), .. }
            if session.catalog.current().indexes(table.oid).iter().all(|index| index.name != *name) =>
        {
            Err(error!(UNDEFINED_OBJECT, "index \"{name}\" for table \"{relation}\" does not exist"))
        }
        AlterAction::Advice { .. } => Ok(()),
        AlterAction::SetPersistence(persistence) => set_persistence(session, table, *persistence),
        AlterAction::SetSchema(to) => owner::set_schema(session, &Object::Table(Rc::clone(table)), to),
        AlterAction::SetOwner(role) => owner::set_owner(session, table.oid, role),
        _ => Err(error!(INTERNAL_ERROR, "action does not apply to a table")),
    }
}

/// A constraint of a table.
enum Found {
    NotNull(usize),
    Check(usize),
    Key(Rc<Index>),
    ForeignKey(ForeignKey),
}

impl Found {
    fn named(catalog: &Catalog, table: &Table, name: &str) -> Result<Self> {
        let not_null = table
            .columns
            .iter()
            .position(|column| column.not_null.as_ref().is_some_and(|rule| rule.name == name));
        let index =
            catalog.indexes(table.oid).iter().find(|index| index.constraint.is_some() && index.name == name);
        let key = catalog
            .find(Namespace::ForeignKeys(table.oid), name)
            .and_then(|key| catalog.foreign_key(key.oid()));
        (not_null.map(Self::NotNull))
            .or(table.checks.iter().position(|check| check.name == name).map(Self::Check))
            .or(index.cloned().map(Self::Key))
            .or(key.map(|key| Self::ForeignKey(ForeignKey::clone(key))))
            .ok_or_else(|| {
                error!(
                    UNDEFINED_OBJECT,
                    "constraint \"{name}\" of relation \"{}\" does not exist", table.name
                )
            })
    }

    fn rename(self, session: &Session, table: &Table, name: String) -> Result<()> {
        match self {
            Self::NotNull(at) => edit_table(session, table.oid, |table| {
                if let Some(rule) = &mut table.columns.edit()[at].not_null {
                    rule.name = name;
                }
            }),
            Self::Check(place) => edit_table(session, table.oid, |table| table.checks[place].name = name),
            Self::Key(index) => rename::relation(session, &Object::Index(index), &name),
            Self::ForeignKey(key) => put(session, ForeignKey { name, ..key }),
        }
    }

    /// Writers may go on meanwhile, since the constraint already binds them.
    fn validate(self, session: &Session, table: &Rc<Table>) -> Result<()> {
        match self {
            Self::Check(place) if !table.checks[place].validated => {
                let mut table = Rc::clone(table);
                Rc::make_mut(&mut table).checks[place].validated = true;
                constraint::validate(session, &table, &[], &table.checks[place..=place])?;
                put(session, Object::Table(table))
            }
            Self::ForeignKey(key) if !key.validated => {
                session.catalog.lock(&session.txn, key.parent, LockMode::RowShare)?;
                foreign_key::validate(session, &Rc::new(key.clone()))?;
                put(session, ForeignKey { validated: true, ..key })
            }
            Self::Key(index) => Err(error!(
                WRONG_OBJECT_TYPE,
                "cannot validate constraint \"{}\" of relation \"{}\"", index.name, table.name
            )
            .with_detail("This operation is not supported for this type of constraint.")),
            _ => Ok(()),
        }
    }
}

fn set_persistence(session: &Session, table: &Rc<Table>, persistence: Persistence) -> Result<()> {
    let (catalog, name) = (session.catalog.current(), &table.name);
    let (kind, own, opposite) = match persistence {
        Persistence::Permanent => (TableKind::Logged, "logged", "unlogged"),
        _ => (TableKind::Unlogged, "unlogged", "logged"),
    };
    if table.kind == TableKind::Temporary {
        return Err(error!(
            INVALID_TABLE_DEFINITION,
            "cannot change logged status of table \"{name}\" because it is temporary"
        ));
    } else if table.kind == kind {
        return Ok(());
    }
    // No logged child may be left with an unlogged parent.
    let others = catalog
        .foreign_keys(table.oid)
        .iter()
        .map(|key| if kind == TableKind::Logged { key.parent } else { key.table });
    let mut others = others.filter(|&oid| oid != table.oid).filter_map(|oid| catalog.table(oid));
    if let Some(other) = others.find(|other| other.kind != kind) {
        return Err(error!(
            INVALID_TABLE_DEFINITION,
            "could not change table \"{name}\" to {own} because it references {opposite} table \"{}\"",
            other.name
        ));
    }
    rewrite::rewrite(session, table, Table { kind, ..Table::clone(table) }, None)?;
    catalog.owned_sequences(table.oid).iter().try_for_each(|owned| {
        let owned = session.catalog.open_sequence(&session.txn, owned.oid, LockMode::AccessExclusive)?;
        sequence::set_persistence(session, &owned, persistence)
    })
}
