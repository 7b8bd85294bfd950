//! COMMENT ON. The catalog removes a comment along with its target.

use cohort_storage::LockMode;
use cohort_syntax::ast::{CommentTarget, ObjectKind, QualifiedName};
use cohort_wire::{Error, Result, error};

use super::{alter_table, check_not_system, database, drop, enumeration, new_oid, owner, put, schema};
use crate::catalog::{Comment, Demand, Namespace, Object, Oid, undefined_column};
use crate::session::Session;

/// It keeps out DDL and other comments.
const LOCK: LockMode = LockMode::ShareUpdateExclusive;

pub(super) fn new(oid: Oid, target: Oid, column: usize, text: &str) -> Object {
    Comment { oid, target, column, key: column.to_string(), text: text.into() }.into()
}

pub(super) fn comment(session: &Session, target: &CommentTarget, text: Option<&str>) -> Result<()> {
    let table = |name| super::open_for_change(session, name, LOCK, Demand::Owner);
    let (target, column) = match target {
        CommentTarget::Object { kind, name } => (open(session, *kind, name)?, 0),
        CommentTarget::Column { table: name, column } => {
            let table = table(name)?;
            let missing = || undefined_column(&name.to_string(), &column.name);
            (table.oid, table.find_column(&column.name).ok_or_else(missing)? + 1)
        }
        CommentTarget::Constraint { table: name, constraint } => {
            (alter_table::constraint_oid(session, &*table(name)?, &constraint.name)?, 0)
        }
    };
    set(session, target, column, text)
}

/// The caller has locked the target.
pub(super) fn set(session: &Session, target: Oid, column: usize, text: Option<&str>) -> Result<()> {
    let catalog = session.catalog.current();
    match (catalog.find(Namespace::Comments(target), &column.to_string()), text) {
        (None, None) => Ok(()),
        (Some(old), None) => session.catalog.remove(&session.txn, old),
        (old, Some(text)) => {
            let oid = old.map_or_else(|| new_oid(session), |old| Ok(old.oid()))?;
            put(session, new(oid, target, column, text))
        }
    }
}

fn refusal(detail: &str) -> Error {
    error!(INSUFFICIENT_PRIVILEGE, "permission denied").with_detail(detail)
}

fn open(session: &Session, kind: ObjectKind, name: &QualifiedName) -> Result<Oid> {
    Ok(match kind {
        ObjectKind::Database => database::open(session, &name.name, Demand::Owner)?.oid,
        ObjectKind::Schema => schema::open(session, &name.name, LOCK, Demand::Owner)?.oid,
        ObjectKind::Type => enumeration::open(session, name, LOCK, Demand::Owner)?.oid,
        ObjectKind::Role => {
            let role = owner::role_named(session, &name.name)?;
            let catalog = session.catalog.current();
            if catalog.is_superuser(role) && !session.is_superuser() {
                return Err(refusal("The current user must have the SUPERUSER attribute."));
            } else if !session.has_attribute(|own| own.create_role) {
                return Err(refusal("The current user must have the CREATEROLE attribute."));
            } else if !catalog.administers(session.database_oid(), session.current_role(), role) {
                return Err(refusal(&format!(
                    "The current user must have the ADMIN option on role \"{}\".",
                    name.name
                )));
            }
            super::role::open(session, role)?.oid
        }
        ObjectKind::Table | ObjectKind::View | ObjectKind::Index | ObjectKind::Sequence => {
            let found = session.catalog.open_existing(&session.txn, name, LOCK, Demand::Owner)?;
            drop::check_kind(&found, kind)?;
            if let Object::Table(table) = &found {
                check_not_system(table)?;
            }
            found.oid()
        }
    })
}
