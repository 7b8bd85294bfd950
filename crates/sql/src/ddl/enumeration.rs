//! CREATE TYPE ... AS ENUM, and ALTER TYPE.
//!
//! A value is stored as its label's place in the order. A label that is added between two others takes
//! the number halfway, so no stored value changes. Only when there is no such number, after about 20
//! labels at one place, are all numbered anew and the tables rewritten.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use cohort_storage::LockMode;
use cohort_syntax::MAX_IDENTIFIER_BYTES;
use cohort_syntax::ast::{AlterAction, LabelPosition, Persistence, QualifiedName};
use cohort_types::{Type, Value};
use cohort_wire::{Result, error};

use super::{check_idle, default_privileges, new_oid, owner, put, rewrite, stored, temporary};
use crate::catalog::{Class, Demand, EnumType, Label, Namespace, Object, Oid, Rights};
use crate::session::Session;

pub(super) fn create(session: &Session, name: &QualifiedName, labels: &[String]) -> Result<()> {
    let (schema, _) = temporary::placement(session, name, Persistence::Permanent)?;
    claim(session, schema, &name.name)?;
    let mut seen = HashSet::new();
    if let Some(again) = labels.iter().find(|label| !seen.insert(*label)) {
        return Err(error!(DUPLICATE_OBJECT, "enum label \"{again}\" used more than once"));
    }
    let (array_oid, oid) = (new_oid(session)?, new_oid(session)?);
    let labels = labels.iter().enumerate().map(|(at, name)| label(session, name, (at + 1) as f32));
    let (name, owner, labels) = (name.name.clone(), session.current_role(), labels.collect::<Result<_>>()?);
    let acl = default_privileges::initial(session, Class::Type, owner, Some(schema));
    put(session, EnumType { oid, array_oid, name, schema, owner, acl, labels })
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
pub(super) fn open(
    session: &Session,
    name: &QualifiedName,
    mode: LockMode,
    demand: Demand,
) -> Result<Rc<EnumType>> {
    session.catalog.check_schema(name)?;
    let find = || Ok(session.catalog.find_enum(name)?.map(Object::Enum));
    match session.catalog.open_found(&session.txn, mode, demand, find)? {
        Some(Object::Enum(ty)) => Ok(ty),
        _ => Err(match Type::from_name(&name.name) {
            Some(ty) => error!(WRONG_OBJECT_TYPE, "{ty} is not an enum"),
            None => error!(UNDEFINED_OBJECT, "type \"{name}\" does not exist"),
        }),
    }
}

pub(super) fn alter(session: &Session, name: &QualifiedName, action: &AlterAction) -> Result<()> {
    let keeps_names = matches!(action, AlterAction::AddEnumLabel { .. } | AlterAction::SetOwner(_));
    let mode = if keeps_names { LockMode::Exclusive } else { LockMode::AccessExclusive };
    let old = open(session, name, mode, Demand::Owner)?;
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
            let order = order_at(&old.labels, at);
            ty.labels.insert(at, label(session, name, order.unwrap_or_default())?);
            if order.is_none() {
                return renumber(session, &old, ty);
            }
        }
        AlterAction::RenameEnumLabel { from, to } => {
            let at = find(from)?;
            if find(to).is_ok() {
                return Err(taken(to));
            }
            ty.labels[at].name = label(session, to, 0.0)?.name;
        }
        AlterAction::Rename(new) => {
            session.catalog.require_on(ty.schema, Demand::AnyOf(Rights::CREATE))?;
            claim(session, ty.schema, &new.name)?;
            ty.name.clone_from(&new.name);
        }
        AlterAction::SetSchema(to) => {
            ty.schema = owner::destination(session, ty.schema, to, &ty.name)?;
            if ty.schema != old.schema {
                claim(session, ty.schema, &ty.name)?;
            }
        }
        AlterAction::SetOwner(role) => return owner::set_owner(session, ty.oid, role),
        _ => return Err(error!(INTERNAL_ERROR, "action does not apply to a type")),
    }
    if keeps_names { put(session, ty) } else { stored::renaming(session, &[old.oid], || put(session, ty)) }
}

/// The order of a label that is inserted at this position, if there is room.
fn order_at(labels: &[Label], at: usize) -> Option<f32> {
    match (labels[..at].last().map(|it| it.order), labels.get(at).map(|it| it.order)) {
        (before, None) => Some(before.unwrap_or(0.0) + 1.0),
        (None, Some(after)) => Some(after - 1.0),
        (Some(before), Some(after)) => {
            Some(before.midpoint(after)).filter(|&order| before < order && order < after)
        }
    }
}

/// Stores `new` with whole numbers as its orders, and rewrites the tables and indexes that hold the old ones.
fn renumber(session: &Session, old: &EnumType, mut new: EnumType) -> Result<()> {
    session.catalog.lock(&session.txn, old.oid, LockMode::AccessExclusive)?;
    let holder = |user: &Object| match user {
        Object::Index(index) => Some(index.table),
        Object::Table(table) if table.is_stored() => Some(table.oid),
        _ => None,
    };
    let holders: BTreeSet<_> = session.catalog.current().users(old.oid).filter_map(holder).collect();
    let mut tables = Vec::new();
    for oid in holders {
        if let Some(Object::Table(table)) =
            session.catalog.open_oid(&session.txn, oid, LockMode::AccessExclusive)?
        {
            if session.catalog.is_others(table.kind, table.schema) {
                return Err(error!(FEATURE_NOT_SUPPORTED, "cannot alter temporary tables of other sessions"));
            }
            check_idle(session, &table, "ALTER TYPE")?;
            tables.push(table);
        }
    }
    // No old order is used again, so a value that a cursor has kept cannot turn into another label.
    let (lowest, highest) = (old.labels[0].order, old.labels[old.labels.len() - 1].order);
    let base = if lowest > new.labels.len() as f32 { 0.0 } else { highest.ceil() };
    for (at, label) in new.labels.iter_mut().enumerate() {
        label.order = base + (at + 1) as f32;
    }
    let by_oid: HashMap<_, _> = new.labels.iter().map(|it| (it.oid, f64::from(it.order))).collect();
    let orders: HashMap<_, _> = old.labels.iter().map(|it| (it.order.to_bits(), by_oid[&it.oid])).collect();
    let moved = |value: &Value| Value::from(orders.get(&(value.as_float() as f32).to_bits()).copied());
    put(session, new)?;
    tables.iter().try_for_each(|table| {
        let columns = table.live_columns().filter(|(_, column)| column.enum_type() == Some(old.oid));
        let columns: Vec<_> = columns.map(|(at, _)| at).collect();
        rewrite::rewrite_in_kind(session, table, |row| rewrite::map_columns(row, &columns, &moved))
    })
}
