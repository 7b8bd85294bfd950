//! Chooses how to read one table: sequentially, by `ctid`, or through which indexes.

use cohort_types::Type;
use cohort_types::function::Comparison;
use cohort_types::key::Order;

use super::estimate::{INDEX_DESCENT, INDEX_ROW, array_length};
use super::index_path::{IndexPath, KeyCondition, Test, key_conditions};
use super::{Columns, Estimate, Expr, Node, Op, Planner, Scan, Slot, Sort};
use crate::bind::Relation;

/// However wide a range of a smaller table turns out to be, the index is kept to.
const FEWEST_ROWS_TO_FALL_BACK: f64 = 1000.0;

/// A range with one end is taken to be this much narrower if it has an index. A join that wrongly expects
/// few rows is a few times too slow, but one that wrongly expects many may read a whole table for nothing.
const OPEN_RANGE: f64 = 0.1;

/// A way to read a table. Conditions are named by their positions in the list it was chosen for.
pub struct Path {
    way: Way,
    /// See [`Scan::fallback`].
    fallback: Option<Box<Path>>,
    pub rows: f64,
    pub cost: f64,
}

enum Way {
    Sequential,
    Tids(KeyCondition),
    Index(IndexPath),
    /// An index for each arm of the OR at this position: see [`with_arm`].
    Alternatives(usize, Vec<IndexPath>),
}

impl Path {
    fn new(way: Way, rows: f64, cost: f64) -> Self {
        Self { way, fallback: None, rows: rows.max(1.0), cost }
    }

    pub fn uses_index(&self) -> bool {
        !matches!(self.way, Way::Sequential)
    }

    fn is_guarded(&self) -> bool {
        matches!(&self.way, Way::Index(index) if !index.guard.is_empty())
    }
}

/// The conditions, and those of one arm of an OR.
fn with_arm<'e>(conditions: &[&'e Expr], arm: &'e Expr) -> Vec<&'e Expr> {
    let parts = if arm.op == Op::And { &arm.args[..] } else { std::slice::from_ref(arm) };
    parts.iter().chain(conditions.iter().copied().filter(|other| other.op != Op::Or)).collect()
}

fn arms(or: &Expr) -> Vec<&Expr> {
    if or.op == Op::Or { or.args.iter().flat_map(arms).collect() } else { vec![or] }
}

/// A path that may prove unusable when it is run falls back on the cheapest that cannot.
fn cheapest(mut paths: Vec<Path>, last_resort: Option<Path>) -> Option<Path> {
    paths.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    let guarded = paths.first().is_some_and(Path::is_guarded).then(|| paths.remove(0));
    let sure = paths.into_iter().find(|path| !path.is_guarded()).or(last_resort)?;
    Some(match guarded {
        Some(guarded) => Path { fallback: Some(Box::new(sure)), ..guarded },
        None => sure,
    })
}

impl Planner<'_> {
    /// The best way to find the rows that meet the conditions. An index that a condition serves always
    /// wins over a sequential scan: it stays good as the table grows, and is left if the range proves wide.
    pub(super) fn best_path(&self, relation: &Relation, table_rows: f64, conditions: &[&Expr]) -> Path {
        let usable = key_conditions(relation, conditions);
        let gives_tids = |used: &&KeyCondition| {
            matches!(used.test, Test::In | Test::Compare(Comparison::Eq))
                && used.key().as_slot() == Some(relation.ctid())
        };
        if let Some(used) = usable.iter().find(gives_tids) {
            let rows = if used.test == Test::In { array_length(used.value()) } else { 1.0 };
            return Path::new(Way::Tids(used.clone()), rows, rows * INDEX_ROW);
        }
        let mut indexes = self.serving_indexes(relation, conditions, &usable);
        if let Some(point) = indexes.iter().position(|index| index.is_point() && index.guard.is_empty()) {
            return self.priced(indexes.swap_remove(point), table_rows, 1.0, conditions);
        }
        let rows = table_rows * self.selectivity(conditions.iter().copied());
        let sequential = || Path::new(Way::Sequential, rows, table_rows);
        let mut paths: Vec<_> =
            indexes.into_iter().map(|index| self.priced(index, table_rows, rows, conditions)).collect();
        paths.extend(
            (0..conditions.len())
                .filter_map(|at| self.alternatives(relation, table_rows, rows, conditions, at)),
        );
        let mut best = cheapest(paths, Some(sequential())).unwrap_or_else(sequential);
        if matches!(&best.way, Way::Index(index) if index.tests_one_column() && index.guard.is_empty())
            && table_rows >= FEWEST_ROWS_TO_FALL_BACK
            // An array that is not hashed would be searched for every row.
            && conditions.iter().all(|condition| condition.op != Op::In(None))
        {
            best.fallback = Some(Box::new(sequential()));
        }
        best
    }

    /// The best way that also yields the rows in the order `wanted`.
    pub(super) fn ordered_path(
        &self,
        relation: &Relation,
        table_rows: f64,
        conditions: &[&Expr],
        wanted: &[(Expr, Order)],
    ) -> Option<Path> {
        let mut indexes = self.index_paths(relation, conditions, &key_conditions(relation, conditions));
        indexes.retain_mut(|index| self.follow(index, relation, wanted));
        let price = |index| {
            self.priced(
                index,
                table_rows,
                table_rows * self.selectivity(conditions.iter().copied()),
                conditions,
            )
        };
        cheapest(indexes.into_iter().map(price).collect(), None)
    }

    fn alternatives(
        &self,
        relation: &Relation,
        table_rows: f64,
        rows: f64,
        conditions: &[&Expr],
        at: usize,
    ) -> Option<Path> {
        if conditions[at].op != Op::Or || conditions[at].is_volatile() {
            return None;
        }
        let (mut indexes, mut cost) = (Vec::new(), 0.0);
        for arm in arms(conditions[at]) {
            let conditions = with_arm(conditions, arm);
            let serving = self.serving_indexes(relation, &conditions, &key_conditions(relation, &conditions));
            let sure = serving.into_iter().filter(|index| index.guard.is_empty());
            let best = cheapest(
                sure.map(|index| self.priced(index, table_rows, rows, &conditions)).collect(),
                None,
            )?;
            let Way::Index(index) = best.way else { return None };
            cost += best.cost;
            indexes.push(index);
        }
        (cost < table_rows.max(FEWEST_ROWS_TO_FALL_BACK))
            .then(|| Path::new(Way::Alternatives(at, indexes), rows, cost))
    }

    fn serving_indexes(
        &self,
        relation: &Relation,
        conditions: &[&Expr],
        usable: &[KeyCondition],
    ) -> Vec<IndexPath> {
        let mut paths = self.index_paths(relation, conditions, usable);
        paths.retain(|path| path.conditions().next().is_some() || !path.bound.predicate.is_empty());
        paths
    }

    fn index_paths(
        &self,
        relation: &Relation,
        conditions: &[&Expr],
        usable: &[KeyCondition],
    ) -> Vec<IndexPath> {
        let indexes = || self.indexes.get(&relation.first).into_iter().flatten();
        let whole = indexes().filter(|bound| bound.predicate.is_empty());
        let mut paths: Vec<_> = whole.map(|bound| self.index_path(bound, usable, Vec::new())).collect();
        // Nothing beats a point lookup, and trying a predicate may pin literals.
        if !paths.iter().any(IndexPath::is_point) {
            paths.extend(indexes().filter(|bound| !bound.predicate.is_empty()).filter_map(|bound| {
                let unproven = bound.predicate.chunks(1).filter(|part| !self.implies_all(conditions, part));
                let guard = unproven.map(|part| self.guard(&part[0], usable)).collect::<Option<_>>()?;
                Some(self.index_path(bound, usable, guard))
            }));
        }
        paths
    }

    /// `rows` is how many meet all the conditions.
    fn priced(&self, path: IndexPath, table_rows: f64, rows: f64, conditions: &[&Expr]) -> Path {
        let arrays = path.prefix.iter().filter(|used| used.test == Test::In);
        let descents: f64 = arrays.map(|used| array_length(used.value())).product();
        // Even in a tiny table, a unique key must beat one that merely looks selective.
        let fetched = if path.is_unique() {
            descents
        } else {
            let used = path.conditions().map(|used| conditions[used.position]);
            let share = self.selectivity(used.chain(&path.bound.predicate));
            table_rows * share * if path.is_open_ended() { OPEN_RANGE } else { 1.0 } + 1.0
        };
        Path::new(Way::Index(path), rows.min(fetched), descents * INDEX_DESCENT + fetched * INDEX_ROW)
    }

    /// Makes the scan for a path that was chosen for these conditions.
    pub(super) fn scan(
        &mut self,
        relation: &Relation,
        table_rows: f64,
        path: &Path,
        conditions: &[Expr],
    ) -> Node {
        if !relation.table.is_system() && !matches!(&path.way, Way::Index(index) if index.is_point()) {
            self.sizes.push((relation.table.heap(), table_rows));
        }
        Node::Scan(self.scan_by(relation, path, &conditions.iter().collect::<Vec<_>>()))
    }

    /// `bound` is [`Sort::bound`]. Right above a scan, such a sort spares it the decoding of most rows.
    pub(super) fn sort(&mut self, mut input: Node, keys: Vec<(Expr, Order)>, bound: Option<Slot>) -> Node {
        let mut bar = None;
        if let (Node::Scan(scan), [(key, order), ..], Some(_)) = (&mut input, &keys[..], bound)
            && key.as_slot().is_some()
            && key.ty.scalar() != Type::RECORD
        {
            let slot = *bar.insert(self.binder.temporary());
            let comparison = if order.descending { Comparison::Ge } else { Comparison::Le };
            scan.bar = Some(Expr::boolean(Op::Compare(comparison), vec![key.clone(), key.stand_in(slot)], 0));
        }
        Node::Sort(Box::new(Sort { input, keys, saved: Vec::new(), bound, bar }))
    }

    fn scan_by(&mut self, relation: &Relation, path: &Path, conditions: &[&Expr]) -> Box<Scan> {
        let (mut index, mut tids, mut alternatives, mut served) = (None, None, Vec::new(), Vec::new());
        match &path.way {
            Way::Sequential => {}
            Way::Tids(used) => (tids, served) = (Some(used.key_match()), vec![used.position]),
            Way::Index(path) => {
                served.extend(path.conditions().filter(|used| used.is_exact()).map(|used| used.position));
                index = Some(path.to_scan(conditions));
            }
            Way::Alternatives(at, paths) => {
                let each = paths.iter().zip(arms(conditions[*at]));
                alternatives.extend(each.map(|(path, arm)| path.to_scan(&with_arm(conditions, arm))));
            }
        }
        let indexes = index.iter().chain(&alternatives);
        self.valid_from = indexes.map(|scan| scan.index.valid_from).fold(self.valid_from, u64::max);
        let rest = (0..conditions.len()).filter(|position| !served.contains(position));
        let mut rest: Vec<_> = rest.map(|position| conditions[position].clone()).collect();
        // Where side effects make the order visible, it is PostgreSQL's: fewest calls first.
        if rest.iter().any(Expr::is_volatile) {
            rest.sort_by_cached_key(Expr::calls);
        }
        rest.sort_by_key(Expr::has_subquery);
        Box::new(Scan {
            is_target: self.target == Some(relation.first),
            relation: relation.clone(),
            index,
            alternatives,
            tids,
            fallback: path.fallback.as_ref().map(|path| self.scan_by(relation, path, conditions)),
            conditions: rest,
            bar: None,
            early: Columns::default(),
            late: Columns::default(),
            estimate: Estimate { rows: path.rows, cost: path.cost },
        })
    }
}
