//! What else goes when something is dropped.
//!
//! Dependencies are not stored. [`dependents`] reads them off the definitions, and a new kind of
//! object joins by adding its cases there.
//!
//! ```text
//! table p ── owns ─▶ index p_pkey ── is needed by ─▶ foreign key c_p_fkey
//!         └─ owns ─▶ sequence p_id_seq ── is needed by ─▶ default of p.id, default of other.n
//! ```
//!
//! What is owned goes silently. What is only reached by need goes under CASCADE, and is otherwise an error.

use std::collections::BTreeSet;

use cohort_storage::LockMode;
use cohort_types::Type;
use cohort_wire::{Error, Result, error};

use super::{check_idle, edit_table};
use crate::catalog::{Catalog, Column, Object, Oid};
use crate::session::Session;
use crate::table::bind_check;

/// How many dependents a message lists.
const MAX_LISTED: usize = 100;

/// Something that can be dropped. The parts of a table are given by its OID first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Item {
    Default(Oid, usize),
    Check(Oid, Oid),
    Column(Oid, usize),
    Object(Oid),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Behavior {
    Restrict,
    Cascade,
    /// Cascade without a notice.
    Quiet,
}

impl Behavior {
    pub fn of(cascade: bool) -> Self {
        if cascade { Self::Cascade } else { Self::Restrict }
    }
}

#[derive(Default)]
struct Dependents {
    owned: Vec<Item>,
    needy: Vec<Item>,
}

fn dependents(session: &Session, item: Item) -> Result<Dependents> {
    let (catalog, mut found) = (session.catalog.current(), Dependents::default());
    let (oid, column) = match item {
        Item::Object(oid) => (oid, None),
        Item::Column(table, column) => (table, Some(column)),
        Item::Default(..) | Item::Check(..) => return Ok(found),
    };
    match catalog.get(oid) {
        Some(Object::Table(table)) => {
            let among = |columns: &[usize]| column.is_none_or(|column| columns.contains(&column));
            for key in catalog.foreign_keys(oid) {
                if key.table == oid && among(&key.columns) {
                    found.owned.push(Item::Object(key.oid));
                } else if key.parent == oid && among(&key.referenced) {
                    found.needy.push(Item::Object(key.oid));
                }
            }
            let indexes = catalog.indexes(oid).iter();
            let indexes =
                indexes.filter(|index| among(&index.columns().collect::<Vec<_>>()) || among(&index.include));
            let sequences = catalog.owned_sequences(oid).iter();
            let sequences = sequences.filter(|it| it.owned_by.is_some_and(|(_, column)| among(&[column])));
            found.owned.extend(indexes.map(|it| it.oid).chain(sequences.map(|it| it.oid)).map(Item::Object));
            let defaults =
                table.live_columns().filter(|(at, column)| !column.sequences.is_empty() && among(&[*at]));
            found.owned.extend(defaults.map(|(at, _)| Item::Default(oid, at)));
            for check in table.checks.iter().filter(|_| column.is_some()) {
                if bind_check(session, table, &check.expression)?.columns().any(|at| Some(at) == column) {
                    found.owned.push(Item::Check(oid, check.oid));
                }
            }
        }
        Some(Object::Index(index)) => {
            let keys = catalog.foreign_keys(index.table).iter().filter(|key| key.index == oid);
            found.needy.extend(keys.map(|key| Item::Object(key.oid)));
        }
        Some(Object::Sequence(_)) => {
            for object in catalog.objects() {
                if let Object::Table(table) = object {
                    let users = table.live_columns().filter(|(_, column)| column.sequences.contains(&oid));
                    found.needy.extend(users.map(|(at, _)| Item::Default(table.oid, at)));
                }
            }
        }
        _ => {}
    }
    Ok(found)
}

/// Locks the relations whose definitions change when the item goes.
fn lock(session: &Session, item: Item) -> Result<()> {
    let (Item::Default(oid, _) | Item::Check(oid, _) | Item::Column(oid, _) | Item::Object(oid)) = item;
    let relations = match session.catalog.current().get(oid) {
        Some(Object::Index(index)) => vec![index.table],
        Some(Object::ForeignKey(key)) => vec![key.table, key.parent],
        _ => vec![oid],
    };
    relations
        .into_iter()
        .try_for_each(|oid| session.catalog.lock(&session.txn, oid, LockMode::AccessExclusive))
}

pub(super) fn drop_items(session: &Session, roots: &[Item], behavior: Behavior) -> Result<()> {
    let (mut doomed, mut unvisited) = (BTreeSet::new(), roots.to_vec());
    let mut owned: BTreeSet<_> = roots.iter().copied().collect();
    let mut needs = Vec::new();
    unvisited.reverse();
    while let Some(item) = unvisited.pop() {
        if doomed.insert(item) {
            lock(session, item)?;
            let found = dependents(session, item)?;
            needs.extend(found.needy.iter().map(|&needy| (needy, item)));
            owned.extend(&found.owned);
            unvisited.extend(found.owned.into_iter().chain(found.needy));
        }
    }
    needs.retain(|&(needy, _)| owned.insert(needy));
    report(session, roots, &needs, behavior)?;
    let catalog = session.catalog.current();
    for item in &doomed {
        if let Item::Object(oid) = *item
            && let Some(table) = catalog.table(oid)
            && behavior != Behavior::Quiet
        {
            check_idle(session, table, "DROP TABLE")?;
        }
    }
    doomed.into_iter().try_for_each(|item| remove(session, item))
}

fn report(session: &Session, roots: &[Item], needs: &[(Item, Item)], behavior: Behavior) -> Result<()> {
    let catalog = session.catalog.current();
    let name = |item| describe(session, &catalog, item);
    let list = |line: &dyn Fn(Item, Item) -> String| {
        let mut lines: Vec<_> =
            needs.iter().take(MAX_LISTED).map(|&(needy, needed)| line(needy, needed)).collect();
        lines.extend(
            (needs.len() > MAX_LISTED).then(|| format!("and {} other objects", needs.len() - MAX_LISTED)),
        );
        lines.join("\n")
    };
    match (behavior, needs.len()) {
        (Behavior::Quiet, _) | (_, 0) => {}
        (Behavior::Restrict, _) => {
            let (what, it) =
                if let [root] = roots { (name(*root), "it") } else { ("desired object(s)".into(), "them") };
            return Err(error!(
                DEPENDENT_OBJECTS_STILL_EXIST,
                "cannot drop {what} because other objects depend on {it}"
            )
            .with_detail(list(&|needy, needed| {
                format!("{} depends on {}", name(needy), name_needed(session, needed))
            }))
            .with_hint("Use DROP ... CASCADE to drop the dependent objects too."));
        }
        (Behavior::Cascade, count) => {
            let lines = list(&|needy, _| format!("drop cascades to {}", name(needy)));
            session.notice(match count {
                1 => error!(SUCCESSFUL_COMPLETION, "{lines}"),
                _ => {
                    error!(SUCCESSFUL_COMPLETION, "drop cascades to {count} other objects").with_detail(lines)
                }
            });
        }
    }
    Ok(())
}

/// What is needed of a key constraint is its index.
fn name_needed(session: &Session, item: Item) -> String {
    let catalog = session.catalog.current();
    match item {
        Item::Object(oid) if catalog.index(oid).is_some() => format!("index {}", relation_name(session, oid)),
        _ => describe(session, &catalog, item),
    }
}

fn relation_name(session: &Session, oid: Oid) -> String {
    session.catalog.object_name(Type::REGCLASS, oid).unwrap_or_default()
}

fn describe(session: &Session, catalog: &Catalog, item: Item) -> String {
    let relation = |oid| relation_name(session, oid);
    let constraint = |name: &str, table| format!("constraint {name} on table {}", relation(table));
    match item {
        Item::Default(table, at) => {
            format!("default value for {}", describe(session, catalog, Item::Column(table, at)))
        }
        Item::Check(table, _) => format!("a constraint on table {}", relation(table)),
        Item::Column(table, at) => {
            format!(
                "column {} of table {}",
                catalog.table(table).map_or("", |it| &it.columns[at].name),
                relation(table)
            )
        }
        Item::Object(oid) => match catalog.get(oid) {
            Some(Object::ForeignKey(key)) => constraint(&key.name, key.table),
            Some(Object::Index(index)) if index.constraint.is_some() => constraint(&index.name, index.table),
            Some(Object::Index(_)) => format!("index {}", relation(oid)),
            Some(Object::Sequence(_)) => format!("sequence {}", relation(oid)),
            _ => format!("table {}", relation(oid)),
        },
    }
}

/// The error for dropping what is only a means to `whole`.
pub(super) fn required(session: &Session, part: Oid, whole: Item) -> Error {
    let (part, whole) =
        (name_needed(session, Item::Object(part)), describe(session, &session.catalog.current(), whole));
    error!(DEPENDENT_OBJECTS_STILL_EXIST, "cannot drop {part} because {whole} requires it")
        .with_hint(format!("You can drop {whole} instead."))
}

fn remove(session: &Session, item: Item) -> Result<()> {
    let catalog = session.catalog.current();
    match item {
        Item::Object(oid) => {
            catalog.get(oid).map_or(Ok(()), |object| session.catalog.remove(&session.txn, object))
        }
        Item::Check(table, oid) => {
            edit_table(session, table, |table| table.checks.retain(|check| check.oid != oid))
        }
        Item::Default(table, at) => edit_table(session, table, |table| {
            let column = &mut table.columns.edit()[at];
            (column.default, column.sequences, column.identity) = (None, Vec::new(), None);
        }),
        Item::Column(table, at) => edit_table(session, table, |table| {
            let (name, old) = (format!("........pg.dropped.{}........", at + 1), &table.columns[at]);
            table.columns.edit()[at] = Column { dropped: true, ..Column::new(name, old.ty, old.typmod) };
        }),
    }
}
