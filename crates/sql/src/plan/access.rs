//! Chooses how to read one table: sequentially, or through which index.
//!
//! A condition serves an index if one side is a key and the other reads nothing of the table. Whether
//! that side is a constant, a parameter or a column of an outer row makes no difference, so the same
//! code finds point lookups and the inner sides of nested loops. With an index on `(a, b, c)`:
//!
//! ```text
//! a = $1 AND b IN (1, 2) AND c > 5 AND d = 0      prefix [$1, any of {1, 2}], low 5, filter d = 0
//! ```

use std::rc::Rc;

use cohort_types::function::Comparison;
use cohort_types::key::Order;

use super::estimate::{INDEX_DESCENT, INDEX_ROW, array_length};
use super::{BitSet, Columns, Expr, IndexScan, KeyBound, KeyMatch, Node, Op, Planner, Scan, Slot};
use crate::bind::Relation;
use crate::catalog::Index;

/// A way to read a table. Conditions are named by their positions in the list it was chosen for.
pub struct Path {
    index: Option<IndexPath>,
    pub rows: f64,
    pub cost: f64,
}

struct IndexPath {
    index: Rc<Index>,
    prefix: Vec<KeyCondition>,
    low: Option<KeyCondition>,
    high: Option<KeyCondition>,
    backward: bool,
}

/// A condition read as `key comparison value`.
#[derive(Clone, Copy)]
struct KeyCondition {
    position: usize,
    key: Slot,
    /// `None` if the value is an array to look in.
    comparison: Option<Comparison>,
    /// Which argument of the condition the value is.
    value: usize,
}

impl Path {
    pub fn uses_index(&self) -> bool {
        self.index.is_some()
    }
}

impl IndexPath {
    fn new(index: &Rc<Index>, relation: &Relation, usable: &[KeyCondition]) -> Self {
        use Comparison::{Eq, Ge, Gt, Le, Lt};
        let mut path =
            Self { index: index.clone(), prefix: Vec::new(), low: None, high: None, backward: false };
        for key in &index.keys {
            let find = |wanted: &[Option<Comparison>]| {
                let on_key = usable.iter().filter(|condition| condition.key == relation.first + key.column);
                on_key.copied().find(|condition| wanted.contains(&condition.comparison))
            };
            let Some(equality) = find(&[Some(Eq)]).or_else(|| find(&[None])) else {
                (path.low, path.high) = (find(&[Some(Gt), Some(Ge)]), find(&[Some(Lt), Some(Le)]));
                break;
            };
            path.prefix.push(equality);
        }
        path
    }

    fn conditions(&self) -> impl Iterator<Item = &KeyCondition> {
        self.prefix.iter().chain(&self.low).chain(&self.high)
    }

    fn is_unique(&self) -> bool {
        self.index.unique && self.prefix.len() == self.index.keys.len()
    }

    fn is_point(&self) -> bool {
        self.is_unique() && self.prefix.iter().all(|condition| condition.comparison.is_some())
    }

    /// Picks the direction that yields `wanted`, and says whether there is one.
    fn follow(&mut self, relation: &Relation, wanted: &[(Expr, Order)]) -> bool {
        if self.is_point() {
            return true;
        }
        let is_fixed = |slot| self.prefix.iter().any(|fixed| fixed.key == slot && fixed.comparison.is_some());
        let mut keys = self.index.keys.iter().filter(|key| !is_fixed(relation.first + key.column));
        let mut direction = None;
        for (expr, order) in wanted.iter().filter(|(expr, _)| !expr.as_slot().is_some_and(is_fixed)) {
            let Some(key) = keys.next().filter(|key| expr.as_slot() == Some(relation.first + key.column))
            else {
                return false;
            };
            let backward = order.descending != key.order.descending;
            let nulls_agree = (order.nulls_first != key.order.nulls_first) == backward
                || relation.table.columns[key.column].not_null.is_some();
            if !nulls_agree || *direction.get_or_insert(backward) != backward {
                return false;
            }
        }
        self.backward = direction == Some(true);
        true
    }
}

fn key_conditions(relation: &Relation, conditions: &[&Expr]) -> Vec<KeyCondition> {
    let own: BitSet = relation.slots().collect();
    let mut usable = Vec::new();
    for (position, condition) in conditions.iter().enumerate() {
        let readings: &[_] = match condition.op {
            Op::Compare(comparison) => &[(Some(comparison), 1), (Some(comparison.commuted()), 0)],
            Op::In(_) => &[(None, 1)],
            _ => &[],
        };
        for &(comparison, value) in readings {
            let other = &condition.args[value];
            if let Some(key) = condition.args[1 - value].as_slot()
                && own.contains(key)
                && !other.reads_any(&own)
                && !other.is_volatile()
            {
                usable.push(KeyCondition { position, key, comparison, value });
            }
        }
    }
    usable
}

impl Planner<'_> {
    /// The best way to find the rows that meet the conditions. An index that a condition serves always
    /// wins over a sequential scan: it is never much worse, and stays good as the table grows.
    pub(super) fn best_path(&self, relation: &Relation, table_rows: f64, conditions: &[&Expr]) -> Path {
        let indexed =
            self.index_paths(relation, conditions).filter(|path| path.conditions().next().is_some());
        self.cheapest(indexed, table_rows, conditions).unwrap_or_else(|| Path {
            index: None,
            rows: (table_rows * self.selectivity(conditions.iter().copied())).max(1.0),
            cost: table_rows,
        })
    }

    /// The best way that also yields the rows in the order `wanted`.
    pub(super) fn ordered_path(
        &self,
        relation: &Relation,
        table_rows: f64,
        conditions: &[&Expr],
        wanted: &[(Expr, Order)],
    ) -> Option<Path> {
        let paths = self.index_paths(relation, conditions);
        let ordered = paths.filter_map(|mut path| path.follow(relation, wanted).then_some(path));
        self.cheapest(ordered, table_rows, conditions)
    }

    fn index_paths(&self, relation: &Relation, conditions: &[&Expr]) -> impl Iterator<Item = IndexPath> {
        let usable = key_conditions(relation, conditions);
        let catalog = self.binder.session.catalog.current();
        let indexes = catalog.indexes(relation.table.oid).iter();
        let valid = indexes.filter(|index| self.snapshot_csn.is_none_or(|csn| index.valid_from <= csn));
        valid.map(|index| IndexPath::new(index, relation, &usable)).collect::<Vec<_>>().into_iter()
    }

    fn cheapest(
        &self,
        paths: impl Iterator<Item = IndexPath>,
        table_rows: f64,
        conditions: &[&Expr],
    ) -> Option<Path> {
        let priced = paths.map(|path| {
            let used = || path.conditions().map(|used| conditions[used.position]);
            let arrays = used().filter(|condition| matches!(condition.op, Op::In(_)));
            let descents: f64 = arrays.map(|condition| array_length(&condition.args[1])).product();
            // Even in a tiny table, a unique key must beat one that merely looks selective.
            let fetched =
                if path.is_unique() { descents } else { table_rows * self.selectivity(used()) + 1.0 };
            let rows = (table_rows * self.selectivity(conditions.iter().copied())).min(fetched).max(1.0);
            Path { index: Some(path), rows, cost: descents * INDEX_DESCENT + fetched * INDEX_ROW }
        });
        priced.min_by(|a, b| a.cost.total_cmp(&b.cost))
    }

    /// Makes the scan for a path that was chosen for these conditions.
    pub(super) fn scan(
        &mut self,
        relation: Relation,
        table_rows: f64,
        path: Path,
        conditions: Vec<Expr>,
    ) -> Node {
        if !relation.table.is_system() && !path.index.as_ref().is_some_and(IndexPath::is_point) {
            self.sizes.push((relation.table.heap(), table_rows));
        }
        let mut conditions: Vec<_> = conditions.into_iter().map(Some).collect();
        let mut value = |used: KeyCondition| {
            conditions[used.position].take().expect("a condition serves one key").args.swap_remove(used.value)
        };
        let index = path.index.map(|path| {
            self.valid_from = self.valid_from.max(path.index.valid_from);
            let unique = path.is_unique();
            let key_match = |used: KeyCondition| match used.comparison {
                Some(_) => KeyMatch::Value(value(used)),
                None => KeyMatch::AnyOf(value(used)),
            };
            let prefix = path.prefix.into_iter().map(key_match).collect();
            let mut bound = |used: KeyCondition| KeyBound {
                value: value(used),
                inclusive: matches!(used.comparison, Some(Comparison::Ge | Comparison::Le)),
            };
            let (low, high) = (path.low.map(&mut bound), path.high.map(&mut bound));
            IndexScan { index: path.index, prefix, low, high, backward: path.backward, unique }
        });
        let mut conditions: Vec<_> = conditions.into_iter().flatten().collect();
        conditions.sort_by_key(Expr::has_subquery);
        Node::Scan(Box::new(Scan {
            is_target: self.target == Some(relation.first),
            relation,
            index,
            conditions,
            early: Columns::default(),
            late: Columns::default(),
        }))
    }
}
