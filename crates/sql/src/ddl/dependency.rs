//! What else goes when something is dropped.
//!
//! There is no table of dependencies. [`dependents`] reads them off the definitions, and a new kind of
//! object joins by adding its cases there.
//!
//! ```text
//! table p ── owns ─▶ index p_pkey ── is needed by ─▶ foreign key c_p_fkey
//!         └─ owns ─▶ sequence p_id_seq ── is needed by ─▶ default of p.id, default of other.n
//! ```
//!
//! What is owned goes silently. What is only reached by need goes under CASCADE, and is otherwise an error.

use std::collections::BTreeSet;
use std::rc::Rc;

use cohort_storage::LockMode;
use cohort_types::Type;
use cohort_wire::{Error, Result, error};

use super::{check_idle, edit_table, stored};
use crate::catalog::{Catalog, Column, Namespace, Object, Oid, Table};
use crate::session::Session;
use crate::table::{bind_check, bind_generated};

/// How many dependents a message lists.
pub(super) const MAX_LISTED: usize = 100;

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
    for user in catalog.users(oid) {
        uses(user, oid, column, &mut found.needy);
    }
    match catalog.get(oid) {
        Some(Object::Table(table)) => table_dependents(session, table, column, &mut found)?,
        Some(Object::Index(index)) => {
            let keys = catalog.foreign_keys(index.table).iter().filter(|key| key.index == oid);
            found.needy.extend(keys.map(|key| Item::Object(key.oid)));
        }
        Some(Object::Schema(_)) => {
            let is_whole = |member: &&Object| match member {
                Object::Index(_) => false,
                Object::Sequence(sequence) => sequence.owned_by.is_none(),
                _ => true,
            };
            found
                .needy
                .extend(catalog.contents(oid).filter(is_whole).map(|member| Item::Object(member.oid())));
            found.needy.sort_unstable();
        }
        Some(Object::Database(_)) => {
            found.owned.extend(catalog.members(Namespace::Schemas(oid)).map(|it| Item::Object(it.oid())));
        }
        _ => {}
    }
    Ok(found)
}

/// Adds what goes with a table, or with this column of it.
fn table_dependents(
    session: &Session,
    table: &Rc<Table>,
    column: Option<usize>,
    found: &mut Dependents,
) -> Result<()> {
    let (catalog, oid) = (session.catalog.current(), table.oid);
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
        table.live_columns().filter(|(at, column)| column.needs().next().is_some() && among(&[*at]));
    found.owned.extend(defaults.map(|(at, _)| Item::Default(oid, at)));
    if column.is_none() {
        let columns = table.live_columns().filter(|(_, column)| column.enum_type().is_some());
        found.owned.extend(columns.map(|(at, _)| Item::Column(oid, at)));
        let checks = table.checks.iter().filter(|check| !check.types.is_empty());
        found.owned.extend(checks.map(|check| Item::Check(oid, check.oid)));
    } else {
        let readers = bind_generated(session, table)?.into_iter();
        let readers = readers.filter(|(_, value)| value.columns().any(|at| Some(at) == column));
        found.needy.extend(readers.map(|(at, _)| Item::Column(oid, at)));
    }
    for check in table.checks.iter().filter(|_| column.is_some()) {
        if bind_check(session, table, &check.expression)?.columns().any(|at| Some(at) == column) {
            found.owned.push(Item::Check(oid, check.oid));
        }
    }
    Ok(())
}

/// Adds the parts of `user` that cannot do without the object `needed`, or without this column of it.
fn uses(user: &Object, needed: Oid, column: Option<usize>, parts: &mut Vec<Item>) {
    let Object::Table(table) = user else { return parts.push(Item::Object(user.oid())) };
    if let Some(view) = &table.view {
        if column.is_none_or(|column| view.reads(needed, column)) {
            parts.push(Item::Object(table.oid));
        }
        return;
    }
    for (at, column) in table.live_columns() {
        let is_named = column.needs().any(|oid| oid == needed);
        if column.enum_type() == Some(needed) || is_named && column.generated.is_some() {
            parts.push(Item::Column(table.oid, at));
        } else if is_named {
            parts.push(Item::Default(table.oid, at));
        }
    }
    let checks = table.checks.iter().filter(|check| check.types.contains(&needed));
    parts.extend(checks.map(|check| Item::Check(table.oid, check.oid)));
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
    let (mut doomed, mut unvisited) =
        (BTreeSet::new(), roots.iter().map(|&root| (root, None)).collect::<Vec<_>>());
    let mut owned: BTreeSet<_> = roots.iter().copied().collect();
    let mut needs = Vec::new();
    unvisited.reverse();
    while let Some((item, cause)) = unvisited.pop() {
        if doomed.insert(item) {
            lock(session, item)?;
            let found = dependents(session, item)?;
            needs.extend(cause.map(|needed| (item, needed)));
            owned.extend(&found.owned);
            unvisited.extend(found.owned.into_iter().rev().map(|part| (part, None)));
            unvisited.extend(found.needy.into_iter().rev().map(|needy| (needy, Some(item))));
        }
    }
    // What one column needs of another does not count once their table goes.
    needs.retain(|&(needy, needed)| match (needy, needed) {
        (Item::Column(table, _), Item::Column(..)) if doomed.contains(&Item::Object(table)) => false,
        _ => owned.insert(needy),
    });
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
    // The parts of a table that goes need no removal of their own.
    let is_part = |item: &Item| match *item {
        Item::Default(table, _) | Item::Check(table, _) | Item::Column(table, _) => {
            doomed.contains(&Item::Object(table))
        }
        Item::Object(_) => false,
    };
    let items = || doomed.iter().copied().filter(|item| !is_part(item));
    // A view may give aliases to a table's columns by position.
    let narrowed = items().filter_map(|it| if let Item::Column(table, _) = it { Some(table) } else { None });
    let views = narrowed.flat_map(|table| catalog.users(table)).map(Object::oid);
    let views = views.filter(|&oid| !doomed.contains(&Item::Object(oid))).collect();
    stored::reprinting(session, views, || items().try_for_each(|item| remove(session, item)))
}

/// Fails as dropping the item would, if anything needs it.
pub(super) fn check_unneeded(session: &Session, item: Item) -> Result<()> {
    let needs: Vec<_> = dependents(session, item)?.needy.into_iter().map(|needy| (needy, item)).collect();
    report(session, &[item], &needs, Behavior::Restrict)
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

pub(super) fn describe(session: &Session, catalog: &Catalog, item: Item) -> String {
    let relation = |oid| relation_name(session, oid);
    let constraint = |name: &str, table| format!("constraint {name} on table {}", relation(table));
    match item {
        Item::Default(table, at) => {
            format!("default value for {}", describe(session, catalog, Item::Column(table, at)))
        }
        Item::Check(table, oid) => {
            let check = catalog.table(table).and_then(|it| it.checks.iter().find(|check| check.oid == oid));
            constraint(check.map_or("", |check| &check.name), table)
        }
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
            Some(Object::Schema(schema)) => format!("schema {}", schema.name),
            Some(Object::Database(database)) => format!("database {}", database.name),
            Some(Object::Enum(_)) => {
                format!("type {}", session.catalog.object_name(Type::REGTYPE, oid).unwrap_or_default())
            }
            Some(Object::Table(table)) if table.is_view() => format!("view {}", relation(oid)),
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
            (column.default, column.identity, column.generated) = (None, None, None);
            (column.sequences, column.types) = (Vec::new(), Vec::new());
        }),
        Item::Column(table, at) => edit_table(session, table, |table| {
            let (name, old) = (format!("........pg.dropped.{}........", at + 1), &table.columns[at]);
            table.columns.edit()[at] = Column { dropped: true, ..Column::new(name, old.ty, old.typmod) };
        }),
    }
}
