//! CREATE TYPE ... AS ENUM, and ALTER TYPE.
//!
//! A value is stored as its label's place in the order, so a place never changes. A label that is
//! added between two others takes the number halfway.

use std::collections::HashSet;
use std::rc::Rc;

use cohort_storage::LockMode;
use cohort_syntax::MAX_IDENTIFIER_BYTES;
use cohort_syntax::ast::{AlterAction, LabelPosition, Persistence, QualifiedName};
use cohort_wire::{Error, Result, error};

use super::{new_oid, owner, stored, temporary};
use crate::catalog::{EnumType, Label, Namespace, Object, Oid};
use crate::session::Session;

pub(super) fn create(session: &Session, name: &QualifiedName, labels: &[String]) -> Result<()> {
    let (schema, _) = temporary::placement(session, name, Persistence::Permanent)?;
    claim(session, schema, &name.name)?;
    let mut seen = HashSet::new();
    if let Some(again) = labels.iter().find(|label| !seen.insert(*label)) {
        return Err(error!(DUPLICATE_OBJECT, "enum label \"{again}\" used more than once"));
    }
    let (array_oid, oid) = (new_oid(session)?, new_oid(session)?);
    #[expect(clippy::cast_precision_loss, reason = "no statement has 16 million labels")]
    let labels = labels.iter().enumerate().map(|(at, name)| label(session, name, (at + 1) as f32));
    let (name, owner, labels) = (name.name.clone(), session.catalog.role(), labels.collect::<Result<_>>()?);
    put(session, EnumType { oid, array_oid, name, schema, owner, labels })
}

fn put(session: &Session, ty: EnumType) -> Result<()> {
    session.catalog.put(&session.txn, Object::Enum(ty.into()))
}

/// A table's name is also that of its row type.
fn claim(session: &Session, schema: Oid, name: &str) -> Result<()> {
    let is_table =
        matches!(session.catalog.current().find(Namespace::Relations(schema), name), Some(Object::Table(_)));
    if is_table || !session.catalog.claim_name(&session.txn, Namespace::Types(schema), name)? {
        return Err(error!(DUPLICATE_OBJECT, "type \"{name}\" already exists"));
    }
    Ok(())
}

fn label(session: &Session, name: &str, order: f32) -> Result<Label> {
    if name.len() > MAX_IDENTIFIER_BYTES {
        return Err(error!(INVALID_NAME, "invalid enum label \"{name}\"")
            .with_detail(format!("Labels must be {MAX_IDENTIFIER_BYTES} bytes or less.")));
    }
    Ok(Label { oid: new_oid(session)?, name: name.into(), order })
}

/// Finds and locks an enum type.
pub(super) fn open(session: &Session, name: &QualifiedName, mode: LockMode) -> Result<Rc<EnumType>> {
    session.catalog.check_schema(name)?;
    let find = || Ok(session.catalog.find_enum(name)?.map(Object::Enum));
    match session.catalog.open_found(&session.txn, mode, find)? {
        Some(Object::Enum(ty)) => Ok(ty),
        _ => Err(match cohort_types::Type::from_name(&name.name) {
            Some(ty) => error!(WRONG_OBJECT_TYPE, "{ty} is not an enum"),
            None => error!(UNDEFINED_OBJECT, "type \"{name}\" does not exist"),
        }),
    }
}

pub(super) fn alter(session: &Session, name: &QualifiedName, action: &AlterAction) -> Result<()> {
    let keeps_names = matches!(action, AlterAction::AddEnumLabel { .. } | AlterAction::SetOwner(_));
    let old = open(session, name, if keeps_names { LockMode::Exclusive } else { LockMode::AccessExclusive })?;
    let mut ty = EnumType::clone(&old);
    let find = |name: &str| {
        (old.labels.iter().position(|label| label.name == name))
            .ok_or_else(|| error!(INVALID_PARAMETER_VALUE, "\"{name}\" is not an existing enum label"))
    };
    let taken = |name: &str| error!(DUPLICATE_OBJECT, "enum label \"{name}\" already exists");
    match action {
        AlterAction::AddEnumLabel { label, if_not_exists, .. } if find(label).is_ok() => {
            return if_not_exists.then(|| super::skip(session, &taken(label))).ok_or_else(|| taken(label));
        }
        AlterAction::AddEnumLabel { label: name, position, .. } => {
            let at = match position {
                LabelPosition::Last => old.labels.len(),
                LabelPosition::Before(other) => find(other)?,
                LabelPosition::After(other) => find(other)? + 1,
            };
            ty.labels.insert(at, label(session, name, order_at(&old.labels, at)?)?);
        }
        AlterAction::RenameEnumLabel { from, to } => {
            let at = find(from)?;
            if find(to).is_ok() {
                return Err(taken(to));
            }
            ty.labels[at].name = label(session, to, 0.0)?.name;
        }
        AlterAction::Rename(new) => {
            claim(session, ty.schema, &new.name)?;
            ty.name.clone_from(&new.name);
        }
        AlterAction::SetSchema(to) => {
            ty.schema = owner::destination(session, ty.schema, to, &ty.name)?;
            if ty.schema != old.schema {
                claim(session, ty.schema, &ty.name)?;
            }
        }
        AlterAction::SetOwner(role) => ty.owner = owner::role(session, role)?,
        _ => return Err(error!(INTERNAL_ERROR, "action does not apply to a type")),
    }
    if keeps_names { put(session, ty) } else { stored::renaming(session, &[old.oid], || put(session, ty)) }
}

/// The order of a label that is inserted at this position.
fn order_at(labels: &[Label], at: usize) -> Result<f32> {
    match (labels[..at].last().map(|it| it.order), labels.get(at).map(|it| it.order)) {
        (before, None) => Ok(before.unwrap_or(0.0) + 1.0),
        (None, Some(after)) => Ok(after - 1.0),
        (Some(before), Some(after)) => Some(before.midpoint(after))
            .filter(|&order| before < order && order < after)
            .ok_or_else(|| Error::unsupported("adding this many enum labels at one place")),
    }
}
