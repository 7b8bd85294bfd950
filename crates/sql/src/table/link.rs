//! A foreign key made ready for use: how to find the parent of a key, and its children.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::{Bound, ControlFlow};
use std::rc::Rc;

use cohort_storage::{KeyRange, Row, Snapshot};
use cohort_types::key::{self, Order};
use cohort_types::{Cast, CastContext, Type, Value};
use cohort_wire::{Error, Result, error};

use super::violation::{describe_key, with_table};
use super::watch::{Watch, is_exempt};
use super::{Updater, Writer, for_each_row};
use crate::catalog::{Action, Catalog, ForeignKey, Index, Table};
use crate::engine_error::OrSql;
use crate::exec::HashTable;
use crate::session::Session;

/// How many keys a validation remembers, so as not to look for their parents again.
const MAX_PASSED_KEYS: usize = 1 << 15;

/// How a child's value is compared with a parent's.
#[derive(Clone, Copy)]
pub enum Conversion {
    /// Equal values of the two types make equal keys.
    None,
    Cast(Cast),
    /// The child's type is the finer, so a value has a parent only if it survives the way back.
    RoundTrip(Cast, Cast),
}

impl Conversion {
    pub fn find(child: Type, parent: Type) -> Option<Self> {
        let both = |family: &[Type]| family.contains(&child) && family.contains(&parent);
        if child == parent
            || both(&[Type::INT2, Type::INT4, Type::INT8])
            || both(&[Type::FLOAT4, Type::FLOAT8])
            || both(&[Type::TEXT, Type::VARCHAR, Type::NAME])
        {
            return Some(Self::None);
        }
        let implicit = Cast::find(child, parent, CastContext::Implicit).filter(|_| !parent.is_array());
        implicit.map(Self::Cast).or_else(|| {
            let cast = |from, to| Cast::find(from, to, CastContext::Assignment);
            let is_finer = both(&[Type::DATE, Type::TIMESTAMP, Type::TIMESTAMPTZ]);
            is_finer.then_some(Self::RoundTrip(cast(child, parent)?, cast(parent, child)?))
        })
    }
}

/// One of the two tables, and how to search it by key.
pub(super) struct Side {
    pub table: Rc<Table>,
    pub watch: Watch,
    /// An index that begins with the key's columns, and the place in the key of each.
    index: Option<(Rc<Index>, Vec<usize>)>,
}

impl Side {
    fn new(key: &Rc<ForeignKey>, table: &Rc<Table>, columns: &[usize], indexes: &[Rc<Index>]) -> Self {
        let fit = |index: &Rc<Index>| {
            let leading =
                index.keys.get(..columns.len()).filter(|_| index.predicate.is_none() && !index.invalid)?;
            let places = leading.iter().map(|part| columns.iter().position(|&column| column == part.column));
            let places: Vec<_> = places.collect::<Option<_>>()?;
            (0..columns.len()).all(|place| places.contains(&place)).then(|| (Rc::clone(index), places))
        };
        Self {
            table: Rc::clone(table),
            watch: Watch::new(key, table, columns),
            index: indexes.iter().find_map(fit),
        }
    }

    pub fn index_for(&self, snapshot: &Snapshot) -> Option<&(Rc<Index>, Vec<usize>)> {
        self.index.as_ref().filter(|(index, _)| index.valid_from <= snapshot.csn())
    }

    /// Replaces `out` with bytes that are equal for equal keys.
    pub fn comparable(&self, values: &[Value], out: &mut Vec<u8>) {
        out.clear();
        for (&column, value) in self.watch.columns.iter().zip(values) {
            key::append(out, self.table.columns[column].ty, value, Order::ASC);
        }
    }

    /// Calls `each` with the rows that have this key, until it returns true. Returns whether it did.
    #[inline]
    pub fn find(
        &self,
        session: &Session,
        snapshot: &Snapshot,
        values: &[Value],
        buffer: &mut Vec<u8>,
        mut each: impl FnMut(Row<'_>) -> Result<bool>,
    ) -> Result<bool> {
        let (txn, heap) = (&session.txn, self.table.heap());
        let (mut rows, index) = (0, self.index_for(snapshot));
        let mut step = |outcome: Result<bool>| {
            rows += 1;
            if matches!(outcome, Ok(false)) { ControlFlow::Continue(()) } else { ControlFlow::Break(outcome) }
        };
        let flow = if let Some((index, places)) = index {
            buffer.clear();
            for (part, &place) in index.keys.iter().zip(places) {
                key::append(buffer, part.ty, &values[place], part.order);
            }
            let bound = Bound::Included(&buffer[..]);
            let unique =
                index.unique && index.keys.len() == places.len() && !values.iter().any(Value::is_null);
            let range = KeyRange { low: bound, high: bound, backward: false, unique };
            index.btree().scan(txn, snapshot, heap, range, |row| step(each(row)))
        } else {
            self.comparable(values, buffer);
            let (mut decoded, mut key) = (Vec::new(), Vec::new());
            let mut visit = |row: Row<'_>| {
                self.comparable(self.watch.key_of(session, row.data, &mut decoded)?, &mut key);
                if key == *buffer { each(row) } else { Ok(false) }
            };
            heap.scan(txn, snapshot, |row| step(visit(row)))
        };
        session.count_scan(index.map_or(self.table.oid, |(index, _)| index.oid), index.is_some(), rows);
        flow.sql()?.break_value().unwrap_or(Ok(false))
    }

    /// `Key (a)=(1)`, or just the word if the role may not read the columns.
    fn describe(&self, session: &Session, values: &[Value]) -> String {
        if !session.catalog.may_read(self.table.oid, self.watch.columns.iter().copied()) {
            return "Key".into();
        }
        let parts = self.watch.columns.iter().zip(values).map(|(&column, value)| {
            let column = &self.table.columns[column];
            (column.name.clone(), column.ty, value.clone())
        });
        format!("Key {}", describe_key(session, parts.collect()).unwrap_or_default())
    }
}

pub struct Link {
    pub(super) key: Rc<ForeignKey>,
    pub(super) child: Side,
    pub(super) parent: Side,
    /// Empty if no column needs one.
    conversions: Vec<Conversion>,
    /// What the actions write with, made on first use.
    pub(super) deleter: OnceCell<Writer>,
    pub(super) on_delete: OnceCell<Updater>,
    pub(super) on_update: OnceCell<Updater>,
}

impl Link {
    pub fn new(catalog: &Catalog, key: &Rc<ForeignKey>) -> Result<Self> {
        let broken = || error!(INTERNAL_ERROR, "foreign key \"{}\" does not fit its tables", key.name);
        let (child, parent) = catalog.table(key.table).zip(catalog.table(key.parent)).ok_or_else(broken)?;
        let pairs = key.columns.iter().zip(&key.referenced);
        let conversions =
            pairs.map(|(&from, &to)| Conversion::find(child.columns[from].ty, parent.columns[to].ty));
        let mut conversions: Vec<_> = conversions.collect::<Option<_>>().ok_or_else(broken)?;
        if conversions.iter().all(|conversion| matches!(conversion, Conversion::None)) {
            conversions.clear();
        }
        let parent_index = std::slice::from_ref(catalog.index(key.index).ok_or_else(broken)?);
        Ok(Self {
            key: Rc::clone(key),
            child: Side::new(key, child, &key.columns, catalog.indexes(child.oid)),
            parent: Side::new(key, parent, &key.referenced, parent_index),
            conversions,
            deleter: OnceCell::new(),
            on_delete: OnceCell::new(),
            on_update: OnceCell::new(),
        })
    }

    /// Calls `body` with a child's key in the parent's types. If no parent can have it, gives false.
    #[inline]
    pub(super) fn as_parent(
        &self,
        session: &Session,
        values: &[Value],
        body: impl FnOnce(&[Value]) -> Result<bool>,
    ) -> Result<bool> {
        if values.iter().any(Value::is_null) {
            return Ok(false);
        } else if self.conversions.is_empty() {
            return body(values);
        }
        let mut converted = Vec::with_capacity(values.len());
        for (conversion, value) in self.conversions.iter().zip(values) {
            converted.push(match *conversion {
                Conversion::None => value.clone(),
                Conversion::Cast(cast) => cast.apply(value, session)?,
                Conversion::RoundTrip(there, back) => {
                    let coarse = there.apply(value, session)?;
                    if back.apply(&coarse, session)? != *value {
                        return Ok(false);
                    }
                    coarse
                }
            });
        }
        body(&converted)
    }

    /// Whether the children of each key can be found without reading the whole table.
    pub(super) fn has_child_index(&self, snapshot: &Snapshot) -> bool {
        self.conversions.is_empty() && self.child.index_for(snapshot).is_some()
    }

    /// Calls `each` with every child that has one of the keys, and with that key. They are in the
    /// parent's types if `of_parent`. Without an index, all of them share one pass over the table.
    pub(super) fn for_each_child(
        &self,
        session: &Session,
        snapshot: &Snapshot,
        keys: &[Vec<Value>],
        of_parent: bool,
        mut each: impl FnMut(Row<'_>, &[Value]) -> Result<()>,
    ) -> Result<()> {
        let mut buffer = Vec::new();
        if self.has_child_index(snapshot) {
            for key in keys {
                let values = &key[..self.key.columns.len()];
                self.child
                    .find(session, snapshot, values, &mut buffer, |row| each(row, key).map(|()| false))?;
            }
            return Ok(());
        }
        let mut wanted = HashMap::new();
        for key in keys {
            if of_parent { &self.parent } else { &self.child }.comparable(key, &mut buffer);
            wanted.entry(buffer.clone()).or_insert(key);
        }
        let mut values = Vec::new();
        for_each_row(&session.txn, &self.child.table, snapshot, |row| {
            if self.comparable_child(session, row.data, of_parent, &mut values, &mut buffer)?
                && let Some(key) = wanted.get(&buffer)
            {
                each(row, key)?;
            }
            Ok(())
        })
    }

    /// [`Side::comparable`] of a child's row, unless it can match nothing.
    pub(super) fn comparable_child(
        &self,
        session: &Session,
        row: &[u8],
        as_parent: bool,
        values: &mut Vec<Value>,
        out: &mut Vec<u8>,
    ) -> Result<bool> {
        let values = self.child.watch.key_of(session, row, values)?;
        let mut write = |side: &Side, values: &[Value]| {
            side.comparable(values, out);
            Ok(true)
        };
        if as_parent {
            self.as_parent(session, values, |values| write(&self.parent, values))
        } else {
            write(&self.child, values)
        }
    }

    /// Tests every child. The caller has locked both tables against the changes that matter.
    pub fn validate(&self, session: &Session) -> Result<()> {
        let snapshot = session.txn.latest_snapshot().sql()?;
        let (mut values, mut buffer) = (Vec::new(), Vec::new());
        let types = self.key.columns.iter().map(|&column| self.child.table.columns[column].ty);
        let mut passed = HashTable::new(session, types, 0);
        for_each_row(&session.txn, &self.child.table, &snapshot, |row| {
            let values = self.child.watch.key_of(session, row.data, &mut values)?;
            if passed.contains(values) {
                return Ok(());
            }
            let find =
                |values: &[Value]| self.parent.find(session, &snapshot, values, &mut buffer, |_| Ok(true));
            if is_exempt(&self.key, values) || self.as_parent(session, values, find)? {
                if passed.len() < MAX_PASSED_KEYS && !passed.is_full(0) {
                    passed.insert(values, [])?;
                }
                return Ok(());
            }
            Err(self.orphan(session, values))
        })
    }

    /// The error for a child without a parent.
    pub(super) fn orphan(&self, session: &Session, values: &[Value]) -> Error {
        let (child, parent, name) = (&self.child.table.name, &self.parent.table.name, &self.key.name);
        let error = error!(
            FOREIGN_KEY_VIOLATION,
            "insert or update on table \"{child}\" violates foreign key constraint \"{name}\""
        );
        let detail = if values.iter().any(Value::is_null) {
            "MATCH FULL does not allow mixing of null and nonnull key values.".into()
        } else {
            format!("{} is not present in table \"{parent}\".", self.child.describe(session, values))
        };
        with_table(error, session, &self.child.table).with_constraint(name).with_detail(detail)
    }

    /// The error for a parent that has left children behind.
    pub(super) fn still_referenced(&self, session: &Session, values: &[Value], action: Action) -> Error {
        let (child, parent, name) = (&self.child.table.name, &self.parent.table.name, &self.key.name);
        let (start, key) = (
            format!("update or delete on table \"{parent}\" violates"),
            self.parent.describe(session, values),
        );
        let constraint = format!("foreign key constraint \"{name}\" on table \"{child}\"");
        let error = if action == Action::Restrict {
            error!(RESTRICT_VIOLATION, "{start} RESTRICT setting of {constraint}")
                .with_detail(format!("{key} is referenced from table \"{child}\"."))
        } else {
            error!(FOREIGN_KEY_VIOLATION, "{start} {constraint}")
                .with_detail(format!("{key} is still referenced from table \"{child}\"."))
        };
        with_table(error, session, &self.child.table).with_constraint(name)
    }
}
