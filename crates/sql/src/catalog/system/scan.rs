//! Reading a system relation.
//!
//! Rows that follow from the catalog are made once and kept until the catalog or the search path differs.
//! A column that is searched by value gets a hash index on first use, so a correlated subquery over
//! `pg_class` costs one lookup for each outer row.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use cohort_types::Value;
use cohort_wire::{Result, error};

use super::relation::{Fill, Output, Relation, Source};
use super::{PG_CLASS_OID, classes, relations, sequences};
use crate::catalog::{Oid, Table};
use crate::session::Session;

pub type Rows = Box<dyn Iterator<Item = Vec<Value>>>;

struct Kept {
    stamp: (u64, u64),
    rows: Vec<Vec<Value>>,
    /// For each column, the rows that have each value.
    indexes: Vec<OnceCell<HashMap<Key, Vec<usize>>>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Number(i64),
    Text(String),
}

impl Key {
    /// Trailing spaces are left out, because a comparison with a `bpchar` ignores them.
    fn of(value: &Value) -> Option<Self> {
        match value {
            Value::Int(number) => Some(Self::Number(*number)),
            Value::Text(text) => Some(Self::Text(text.as_str().trim_end_matches(' ').into())),
            _ => None,
        }
    }
}

impl Kept {
    fn matching(&self, column: usize, key: &Key) -> Vec<usize> {
        let index = self.indexes[column].get_or_init(|| {
            let mut index: HashMap<_, Vec<_>> = HashMap::new();
            for (position, row) in self.rows.iter().enumerate() {
                if let Some(key) = Key::of(&row[column]) {
                    index.entry(key).or_default().push(position);
                }
            }
            index
        });
        index.get(key).cloned().unwrap_or_default()
    }
}

thread_local!(static KEPT: RefCell<HashMap<Oid, Rc<Kept>>> = RefCell::default());

/// The rows of a system relation. Above READ COMMITTED, definitions are those of the snapshot.
pub fn scan(session: &Session, table: &Table) -> Result<Rows> {
    read(session, table, None)
}

/// The rows in which a column equals `key`, and perhaps others too.
pub fn lookup(session: &Session, table: &Table, column: usize, key: &Value) -> Result<Rows> {
    let is_live = table.oid == PG_CLASS_OID && classes::SIZE_COLUMNS.contains(&column);
    read(
        session,
        table,
        Key::of(key).filter(|_| column < table.columns.len() && !is_live).map(|key| (column, key)),
    )
}

fn read(session: &Session, table: &Table, search: Option<(usize, Key)>) -> Result<Rows> {
    let (catalog, engine) = (session.catalog.current(), session.txn.engine());
    if let Some(sequence) = catalog.sequence(table.oid) {
        return sequences::scan(session, sequence);
    }
    let relation = (relations().find(|relation| relation.oid == table.oid))
        .ok_or_else(|| error!(INTERNAL_ERROR, "\"{}\" is not a system relation", table.name))?;
    let kept = match relation.source {
        Source::Empty => return Ok(Box::new(std::iter::empty())),
        Source::Live(fill) => return Ok(Box::new(make(session, relation, fill)?.into_iter())),
        Source::Catalog(fill) => {
            session.catalog.as_listed(&session.txn, || keep(session, relation, fill, table.columns.len()))?
        }
    };
    let positions =
        search.map_or_else(|| (0..kept.rows.len()).collect(), |(column, key)| kept.matching(column, &key));
    Ok(Box::new(positions.into_iter().map(move |position| {
        let mut row = kept.rows[position].clone();
        if relation.oid == PG_CLASS_OID {
            classes::measure(engine, &catalog, &mut row);
        }
        row
    })))
}

fn keep(session: &Session, relation: &Relation, fill: Fill, width: usize) -> Result<Rc<Kept>> {
    let stamp = session.catalog.stamp();
    if let Some(kept) = KEPT.with_borrow(|all| all.get(&relation.oid).filter(|it| it.stamp == stamp).cloned())
    {
        return Ok(kept);
    }
    let indexes = std::iter::repeat_with(OnceCell::new).take(width).collect();
    let kept = Rc::new(Kept { stamp, rows: make(session, relation, fill)?, indexes });
    KEPT.with_borrow_mut(|all| all.insert(relation.oid, Rc::clone(&kept)));
    Ok(kept)
}

fn make(session: &Session, relation: &Relation, fill: Fill) -> Result<Vec<Vec<Value>>> {
    let catalog = session.catalog.current();
    let mut out = Output::new(session, &catalog, relation);
    fill(&mut out)?;
    Ok(out.rows)
}
