//! Finds what one index can do for a list of conditions.
//!
//! A condition serves an index if one side is a key and the other reads nothing of the table. Whether
//! that side is a constant, a parameter or a column of an outer row makes no difference, so the same
//! code finds point lookups and the inner sides of nested loops. With an index on `(a, b, c)`:
//!
//! ```text
//! a = $1 AND b IN (1, 2) AND c > 5 AND d = 0      prefix [$1, any of {1, 2}], low 5, filter d = 0
//! a IS NULL AND (b, c) > ($1, $2)                 prefix [NULL], low ($1, $2)
//! ```

use std::rc::Rc;

use cohort_types::Type;
use cohort_types::function::Comparison::{self, Eq, Ge, Gt, Le, Lt};
use cohort_types::key::Order;

use super::implication::BoundIndex;
use super::{BitSet, Expr, IndexScan, KeyBound, KeyMatch, Op, Planner};
use crate::bind::Relation;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Test {
    Compare(Comparison),
    /// The value is an array to look in.
    In,
    IsNull,
    Like,
    /// A comparison of rows, of which the key and the value are the first fields.
    Row {
        is_low: bool,
    },
}

/// A condition read as `key test value`.
#[derive(Clone)]
pub struct KeyCondition {
    /// Its place among the conditions.
    pub position: usize,
    pub test: Test,
    /// Keys and values. Only a comparison of rows has more than one pair.
    pub pairs: Rc<[(Expr, Expr)]>,
}

pub struct IndexPath {
    pub bound: Rc<BoundIndex>,
    pub prefix: Vec<KeyCondition>,
    /// What limits the key after the prefix: bounds, or a pattern. Each comes with the fields that serve.
    range: Vec<(KeyCondition, usize)>,
    backward: bool,
    /// See [`IndexScan::guard`].
    pub guard: Vec<Expr>,
}

impl KeyCondition {
    pub fn key(&self) -> &Expr {
        &self.pairs[0].0
    }

    pub fn value(&self) -> &Expr {
        &self.pairs[0].1
    }

    /// Whether the rows that the index finds for it need no further test.
    pub fn is_exact(&self) -> bool {
        !matches!(self.test, Test::Like | Test::Row { .. })
    }

    pub fn key_match(&self) -> KeyMatch {
        match self.test {
            Test::In => KeyMatch::AnyOf(self.value().clone()),
            Test::IsNull => KeyMatch::Null(self.value().clone()),
            _ => KeyMatch::Value(self.value().clone()),
        }
    }
}

/// The ways to read the conditions as tests of the relation's columns, or of expressions over them.
pub fn key_conditions(relation: &Relation, conditions: &[&Expr]) -> Vec<KeyCondition> {
    let own: BitSet = relation.slots().collect();
    let mut usable = Vec::new();
    for (position, condition) in conditions.iter().enumerate() {
        let mut add = |test, pairs: &[(&Expr, &Expr)]| {
            let serves = |(key, value): &&(&Expr, &Expr)| {
                key.reads_any(&own) && !value.reads_any(&own) && !value.is_volatile()
            };
            let pairs = pairs.iter().take_while(serves).map(|&(key, value)| (key.clone(), value.clone()));
            let pairs: Rc<[_]> = pairs.collect();
            usable.extend((!pairs.is_empty()).then_some(KeyCondition { position, test, pairs }));
        };
        match (&condition.op, &condition.args[..]) {
            (&Op::Compare(comparison), [left, right]) => {
                add(Test::Compare(comparison), &[(left, right)]);
                add(Test::Compare(comparison.commuted()), &[(right, left)]);
            }
            (Op::In(_), [key, array]) => add(Test::In, &[(key, array)]),
            (Op::IsNull(true) | Op::IsAbsent, [key]) if key.ty != Type::RECORD => {
                add(Test::IsNull, &[(key, &Expr::null(key.ty, 0))]);
            }
            (Op::Call(callee), [key, pattern])
                if callee.name() == "~~" && [Type::TEXT, Type::NAME].contains(&key.ty) =>
            {
                add(Test::Like, &[(key, pattern)]);
            }
            (Op::Slot(_), _) => add(Test::Compare(Eq), &[(condition, &Expr::constant(true, Type::BOOL, 0))]),
            (Op::Not, [key]) if key.as_slot().is_some() => {
                add(Test::Compare(Eq), &[(key, &Expr::constant(false, Type::BOOL, 0))]);
            }
            (Op::Case, _) if let Some((is_low, pairs)) = row_comparison(condition) => {
                add(Test::Row { is_low }, &pairs);
            }
            _ => {}
        }
    }
    usable
}

/// Reads `CASE WHEN (a = x) IS NOT TRUE THEN a > x WHEN ... END`, which is how rows are compared.
/// Tells whether the left row is to be the greater, and pairs up the fields.
pub fn row_comparison(case: &Expr) -> Option<(bool, Vec<(&Expr, &Expr)>)> {
    fn is_same(a: &Expr, b: &Expr) -> bool {
        a.op == b.op && a.args.len() == b.args.len() && a.args.iter().zip(&b.args).all(|(a, b)| is_same(a, b))
    }
    fn under<'e>(expr: &'e Expr, op: &Op) -> Option<&'e Expr> {
        expr.args.first().filter(|_| expr.op == *op)
    }
    let is_low = matches!(case.args.get(1)?.op, Op::Compare(Gt | Ge));
    let pairs = case.args.chunks_exact(2).map(|branch| {
        let (equality, decision) = (under(under(&branch[0], &Op::Not)?, &Op::Is(true))?, &branch[1]);
        let allowed = if is_low { [Gt, Ge] } else { [Lt, Le] };
        let bare = |expr| under_once(expr);
        let fits = equality.op == Op::Compare(Eq)
            && allowed.map(Op::Compare).contains(&decision.op)
            && equality.args.iter().zip(&decision.args).all(|(a, b)| is_same(bare(a), bare(b)));
        fits.then(|| (&decision.args[0], &decision.args[1]))
    });
    Some((is_low, pairs.collect::<Option<_>>()?))
}

fn under_once(expr: &Expr) -> &Expr {
    if let Op::Once(_) = expr.op { &expr.args[0] } else { expr }
}

impl IndexPath {
    pub fn conditions(&self) -> impl Iterator<Item = &KeyCondition> {
        self.prefix.iter().chain(self.range.iter().map(|(condition, _)| condition))
    }

    pub fn is_unique(&self) -> bool {
        self.bound.index.unique
            && self.prefix.len() == self.bound.keys.len()
            && self.prefix.iter().all(|condition| condition.test != Test::IsNull)
    }

    pub fn is_point(&self) -> bool {
        self.is_unique() && self.prefix.iter().all(|condition| condition.test != Test::In)
    }

    pub fn is_open_ended(&self) -> bool {
        matches!(&self.range[..], [(bound, _)] if bound.test != Test::Like)
    }

    /// Whether all its conditions are about the first key, and that is a plain column.
    pub fn tests_one_column(&self) -> bool {
        let column = self.bound.keys[0].as_slot();
        let is_about_it = |used: &KeyCondition| used.key().as_slot() == column && used.pairs.len() == 1;
        column.is_some() && self.conditions().next().is_some() && self.conditions().all(is_about_it)
    }

    /// `conditions` are those that the path was found for.
    pub fn to_scan(&self, conditions: &[&Expr]) -> IndexScan {
        let mut scan = IndexScan {
            index: Rc::clone(&self.bound.index),
            prefix: self.prefix.iter().map(KeyCondition::key_match).collect(),
            low: None,
            high: None,
            pattern: None,
            backward: self.backward,
            unique: self.is_unique(),
            guard: self.guard.clone(),
            conditions: self.conditions().map(|used| conditions[used.position].clone()).collect(),
        };
        for (used, fields) in &self.range {
            let bound = Some(KeyBound {
                value: used.value().clone(),
                inclusive: !matches!(used.test, Test::Compare(Gt | Lt)),
                further: used.pairs[1..*fields].iter().map(|(_, value)| value.clone()).collect(),
            });
            match used.test {
                Test::Like => scan.pattern = Some(used.value().clone()),
                Test::Compare(Gt | Ge) | Test::Row { is_low: true } => scan.low = bound,
                _ => scan.high = bound,
            }
        }
        scan
    }
}

impl Planner<'_> {
    pub(super) fn index_path(
        &self,
        bound: &Rc<BoundIndex>,
        usable: &[KeyCondition],
        guard: Vec<Expr>,
    ) -> IndexPath {
        let mut path =
            IndexPath { bound: bound.clone(), prefix: Vec::new(), range: Vec::new(), backward: false, guard };
        for (at, key) in bound.keys.iter().enumerate() {
            // The first of the tests that some condition makes of this key.
            let find = |tests: &[Test]| {
                let is_unused =
                    |own: &&KeyCondition| path.prefix.iter().all(|used| used.position != own.position);
                tests.iter().find_map(|&test| {
                    usable
                        .iter()
                        .filter(is_unused)
                        .find(|own| own.test == test && self.matches(own.key(), key))
                })
            };
            if let Some(equality) = find(&[Test::Compare(Eq), Test::In, Test::IsNull]) {
                path.prefix.push(equality.clone());
                continue;
            }
            let low = find(&[Test::Row { is_low: true }, Test::Compare(Gt), Test::Compare(Ge)]);
            let high = find(&[Test::Row { is_low: false }, Test::Compare(Lt), Test::Compare(Le)]);
            let pattern = if low.or(high).is_none() { find(&[Test::Like]) } else { None };
            let with_fields = |used: &KeyCondition| {
                let keys = bound.keys.iter().zip(&bound.index.keys).skip(at);
                let fields = used.pairs.iter().zip(keys).take_while(|((own, _), (key, stored))| {
                    stored.order.descending == bound.index.keys[at].order.descending && self.matches(own, key)
                });
                (used.clone(), fields.count().max(1))
            };
            path.range = [low, high, pattern].into_iter().flatten().map(with_fields).collect();
            break;
        }
        path
    }

    /// Picks the direction that yields `wanted`, and says whether there is one.
    pub(super) fn follow(&self, path: &mut IndexPath, relation: &Relation, wanted: &[(Expr, Order)]) -> bool {
        if path.is_point() {
            return true;
        }
        let BoundIndex { index, keys, .. } = &*path.bound;
        let is_fixed = |at: usize| path.prefix.get(at).is_some_and(|fixed| fixed.test != Test::In);
        let mut free = (0..keys.len()).filter(|&at| !is_fixed(at));
        let mut direction = None;
        for (expr, order) in wanted {
            if (0..keys.len()).any(|at| is_fixed(at) && self.matches(expr, &keys[at])) {
                continue;
            }
            let Some(at) = free.next().filter(|&at| self.matches(expr, &keys[at])) else { return false };
            let backward = order.descending != index.keys[at].order.descending;
            let nulls_agree = (order.nulls_first != index.keys[at].order.nulls_first) == backward
                || relation
                    .table
                    .columns
                    .get(index.keys[at].column)
                    .is_some_and(|column| column.not_null.is_some());
            if !nulls_agree || *direction.get_or_insert(backward) != backward {
                return false;
            }
        }
        path.backward = direction == Some(true);
        true
    }
}
