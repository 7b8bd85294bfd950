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
use super::implication::BoundIndex;
use super::{BitSet, Columns, Expr, IndexScan, KeyBound, KeyMatch, Node, Op, Planner, Scan};
use crate::bind::Relation;

/// A way to read a table. Conditions are named by their positions in the list it was chosen for.
pub struct Path {
    index: Option<IndexPath>,
    /// A condition that gives the rows' `ctid`.
    tids: Option<KeyCondition>,
    pub rows: f64,
    pub cost: f64,
}

struct IndexPath {
    bound: Rc<BoundIndex>,
    prefix: Vec<KeyCondition>,
    low: Option<KeyCondition>,
    high: Option<KeyCondition>,
    backward: bool,
}

/// A condition read as `key comparison value`.
#[derive(Clone, Copy)]
struct KeyCondition {
    position: usize,
    /// `None` if the value is an array to look in.
    comparison: Option<Comparison>,
    /// Which argument of the condition the value is.
    value: usize,
}

impl KeyCondition {
    fn key_match(self, value: Expr) -> KeyMatch {
        if self.comparison.is_some() { KeyMatch::Value(value) } else { KeyMatch::AnyOf(value) }
    }
}

impl Path {
    pub fn uses_index(&self) -> bool {
        self.index.is_some() || self.tids.is_some()
    }
}

impl IndexPath {
    /// `is_on` tells whether a condition is about a key.
    fn new(
        bound: &Rc<BoundIndex>,
        usable: &[KeyCondition],
        is_on: impl Fn(&KeyCondition, &Expr) -> bool,
    ) -> Self {
        use Comparison::{Eq, Ge, Gt, Le, Lt};
        let mut path =
            Self { bound: bound.clone(), prefix: Vec::new(), low: None, high: None, backward: false };
        for key in &bound.keys {
            let find = |wanted: &[Option<Comparison>]| {
                let unused =
                    usable.iter().filter(|own| path.prefix.iter().all(|used| used.position != own.position));
                unused
                    .copied()
                    .find(|condition| wanted.contains(&condition.comparison) && is_on(condition, key))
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
        self.bound.index.unique && self.prefix.len() == self.bound.keys.len()
    }

    fn is_point(&self) -> bool {
        self.is_unique() && self.prefix.iter().all(|condition| condition.comparison.is_some())
    }

    /// Picks the direction that yields `wanted`, and says whether there is one.
    fn follow(&mut self, relation: &Relation, wanted: &[(Expr, Order)]) -> bool {
        if self.is_point() {
            return true;
        }
        let BoundIndex { index, keys, .. } = &*self.bound;
        let is_fixed = |at: usize| self.prefix.get(at).is_some_and(|fixed| fixed.comparison.is_some());
        let mut free = (0..keys.len()).filter(|&at| !is_fixed(at));
        let mut direction = None;
        for (expr, order) in wanted {
            let Some(slot) = expr.as_slot() else { return false };
            if (0..keys.len()).any(|at| is_fixed(at) && keys[at].as_slot() == Some(slot)) {
                continue;
            }
            let Some(at) = free.next().filter(|&at| keys[at].as_slot() == Some(slot)) else { return false };
            let backward = order.descending != index.keys[at].order.descending;
            let nulls_agree = (order.nulls_first != index.keys[at].order.nulls_first) == backward
                || relation.table.columns[slot - relation.first].not_null.is_some();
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
            if condition.args[1 - value].reads_any(&own) && !other.reads_any(&own) && !other.is_volatile() {
                usable.push(KeyCondition { position, comparison, value });
            }
        }
    }
    usable
}

impl Planner<'_> {
    /// The best way to find the rows that meet the conditions. An index that a condition serves always
    /// wins over a sequential scan: it is never much worse, and stays good as the table grows.
    pub(super) fn best_path(&self, relation: &Relation, table_rows: f64, conditions: &[&Expr]) -> Path {
        let gives_tids = |used: &KeyCondition| {
            matches!(used.comparison, None | Some(Comparison::Eq))
                && conditions[used.position].args[1 - used.value].as_slot() == Some(relation.ctid())
        };
        if let Some(used) = key_conditions(relation, conditions).into_iter().find(gives_tids) {
            let rows = if used.comparison.is_some() {
                1.0
            } else {
                array_length(&conditions[used.position].args[1])
            };
            return Path { index: None, tids: Some(used), rows: rows.max(1.0), cost: rows * INDEX_ROW };
        }
        let indexed = self
            .index_paths(relation, conditions)
            .filter(|path| path.conditions().next().is_some() || !path.bound.predicate.is_empty());
        self.cheapest(indexed, table_rows, conditions).unwrap_or_else(|| Path {
            index: None,
            tids: None,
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
        let is_on = |used: &KeyCondition, key: &Expr| {
            self.matches(&conditions[used.position].args[1 - used.value], key)
        };
        let indexes = || self.indexes.get(&relation.first).into_iter().flatten();
        let whole = indexes().filter(|bound| bound.predicate.is_empty());
        let mut paths: Vec<_> = whole.map(|bound| IndexPath::new(bound, &usable, is_on)).collect();
        // Nothing beats a point lookup, and trying a predicate may pin literals.
        if !paths.iter().any(IndexPath::is_point) {
            let partial = indexes().filter(|bound| {
                !bound.predicate.is_empty() && self.implies_all(conditions, &bound.predicate)
            });
            paths.extend(partial.map(|bound| IndexPath::new(bound, &usable, is_on)));
        }
        paths.into_iter()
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
            let fetched = if path.is_unique() {
                descents
            } else {
                table_rows * self.selectivity(used().chain(&path.bound.predicate)) + 1.0
            };
            let rows = (table_rows * self.selectivity(conditions.iter().copied())).min(fetched).max(1.0);
            Path { index: Some(path), tids: None, rows, cost: descents * INDEX_DESCENT + fetched * INDEX_ROW }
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
        let tids = path.tids.map(|used| used.key_match(value(used)));
        let index = path.index.map(|path| {
            self.valid_from = self.valid_from.max(path.bound.index.valid_from);
            let unique = path.is_unique();
            let prefix = path.prefix.into_iter().map(|used| used.key_match(value(used))).collect();
            let mut bound = |used: KeyCondition| KeyBound {
                value: value(used),
                inclusive: matches!(used.comparison, Some(Comparison::Ge | Comparison::Le)),
            };
            let (low, high) = (path.low.map(&mut bound), path.high.map(&mut bound));
            IndexScan { index: path.bound.index.clone(), prefix, low, high, backward: path.backward, unique }
        });
        let mut conditions: Vec<_> = conditions.into_iter().flatten().collect();
        // Where side effects make the order visible, it is PostgreSQL's: fewest calls first.
        if conditions.iter().any(Expr::is_volatile) {
            conditions.sort_by_cached_key(Expr::calls);
        }
        conditions.sort_by_key(Expr::has_subquery);
        Node::Scan(Box::new(Scan {
            is_target: self.target == Some(relation.first),
            relation,
            index,
            tids,
            conditions,
            early: Columns::default(),
            late: Columns::default(),
        }))
    }
}
