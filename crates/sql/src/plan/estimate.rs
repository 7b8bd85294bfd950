//! Guesses at row counts and costs. The unit of cost is one row of a sequential scan.

use std::rc::Rc;

use cohort_storage::{Engine, Heap};
use cohort_types::Value;
use cohort_types::function::Comparison;
use cohort_wire::Result;

use super::index_path::row_comparison;
use super::statistics::{Sample, sample};
use super::{Expr, Op, Planner};
use crate::bind::Relation;
use crate::catalog::Table;

pub const INDEX_DESCENT: f64 = 20.0;
pub const INDEX_ROW: f64 = 2.0;
pub const HASH_BUILD_ROW: f64 = 3.0;
pub const HASH_PROBE_ROW: f64 = 1.0;
pub const SORT_ROW: f64 = 5.0;

/// For what has no statistics: system relations and set-returning functions.
pub const UNKNOWN_ROWS: f64 = 200.0;
/// For a LIMIT or an array whose size is a parameter.
pub const UNKNOWN_COUNT: f64 = 10.0;

/// An empty table is about to be filled.
const FEWEST_ROWS: f64 = 10.0;
/// A plan is made again when a table's size has changed by this factor.
const DRIFT: f64 = 4.0;

const EQUALITY: f64 = 0.01;
const ONE_BOUND: f64 = 0.33;
/// A range with two ends is usually narrow.
const SECOND_BOUND: f64 = 0.015;
const PATTERN: f64 = 0.05;
const OTHER_CONDITION: f64 = 0.5;
/// The share of its input rows that a GROUP BY is taken to leave, if nothing is known of a key.
const GROUPS_PER_ROW: f64 = 0.1;
/// No plan for a smaller table is slow enough to be worth a sample.
const FEWEST_SAMPLED_ROWS: f64 = 200.0;

/// The column of a table that a slot holds.
pub struct Origin {
    table: Rc<Table>,
    column: usize,
    rows: f64,
    is_unique: bool,
}

pub fn heap_rows(heap: Heap, engine: &Engine) -> f64 {
    let stats = heap.stats(engine);
    (stats.rows.max(stats.pages.into()) as f64).max(FEWEST_ROWS)
}

pub fn has_drifted(planned: f64, now: f64) -> bool {
    now > planned * DRIFT || now < planned / DRIFT
}

/// The number of elements of an array expression.
pub fn array_length(array: &Expr) -> f64 {
    match &array.op {
        Op::Const(value) => value.elements().len() as f64,
        Op::Array => array.args.len() as f64,
        Op::Once(_) | Op::Cast(_) => array_length(&array.args[0]),
        _ => UNKNOWN_COUNT,
    }
}

impl Planner<'_> {
    /// The row count of a relation. Notes its indexes, and its columns for [`Self::selectivity`].
    pub(super) fn measure(&mut self, relation: &Relation) -> Result<f64> {
        if relation.table.is_system() {
            return Ok(UNKNOWN_ROWS);
        }
        let rows = heap_rows(relation.table.heap(), self.binder.session.txn.engine());
        let mut indexes = self.bind_indexes(relation)?;
        let unique = || indexes.iter().filter(|bound| bound.index.unique && bound.predicate.is_empty());
        for (column, slot) in (relation.first..relation.ctid()).enumerate() {
            let is_unique =
                unique().any(|bound| matches!(&bound.keys[..], [key] if key.as_slot() == Some(slot)));
            self.origins.insert(slot, Origin { table: Rc::clone(&relation.table), column, rows, is_unique });
        }
        indexes.retain(|bound| {
            !bound.index.invalid && self.snapshot_csn.is_none_or(|csn| bound.index.valid_from <= csn)
        });
        self.indexes.insert(relation.first, indexes);
        Ok(rows)
    }

    /// The share of rows that meet all the conditions.
    pub(super) fn selectivity<'e>(&self, conditions: impl IntoIterator<Item = &'e Expr>) -> f64 {
        let mut bounded = Vec::new();
        let share = |condition: &Expr| match &condition.op {
            Op::Compare(Comparison::Eq) => self.equality(&condition.args),
            Op::Compare(Comparison::Ne) => 1.0 - EQUALITY,
            Op::Compare(_) => match condition.args[0].as_slot() {
                Some(slot) if bounded.contains(&slot) => SECOND_BOUND,
                slot => {
                    bounded.extend(slot);
                    ONE_BOUND
                }
            },
            Op::Case if row_comparison(condition).is_some() => ONE_BOUND,
            Op::IsNull(true) => self.share_of(&condition.args[0], &Value::Null).unwrap_or(EQUALITY),
            Op::IsNull(false) => {
                1.0 - self.sample(&condition.args[0]).map_or(EQUALITY, |sample| sample.null_share)
            }
            Op::Slot(_) => self.share_of(condition, &Value::Bool(true)).unwrap_or(OTHER_CONDITION),
            Op::Not => (1.0 - self.selectivity(&condition.args)).max(EQUALITY),
            Op::And => self.selectivity(&condition.args),
            Op::Or => condition.args.chunks(1).map(|arm| self.selectivity(arm)).sum::<f64>().min(1.0),
            Op::In(_) => (self.equality(&condition.args[..1]) * array_length(&condition.args[1])).min(1.0),
            Op::Call(callee) if callee.name().starts_with("~~") => PATTERN,
            _ => OTHER_CONDITION,
        };
        conditions.into_iter().map(share).product()
    }

    /// How many groups the keys make of some rows.
    pub(super) fn groups<'e>(&self, keys: impl IntoIterator<Item = &'e Expr>, rows: f64) -> f64 {
        let values = keys.into_iter().map(|key| self.distinct_values(key).unwrap_or(rows * GROUPS_PER_ROW));
        values.product::<f64>().min(rows).max(1.0)
    }

    fn equality(&self, sides: &[Expr]) -> f64 {
        sides
            .iter()
            .filter_map(|side| self.distinct_values(side))
            .reduce(f64::max)
            .map_or(EQUALITY, f64::recip)
    }

    fn distinct_values(&self, column: &Expr) -> Option<f64> {
        let origin = self.origins.get(&column.as_slot()?)?;
        if origin.is_unique { Some(origin.rows) } else { self.sample(column).map(|sample| sample.distinct) }
    }

    /// A value that the sample lacks is taken to have just been missed.
    fn share_of(&self, column: &Expr, value: &Value) -> Option<f64> {
        let values = &self.sample(column)?.values;
        Some((values.iter().filter(|own| *own == value).count() as f64).max(0.5) / values.len() as f64)
    }

    /// An error in reading the table is left for the scan to raise.
    fn sample(&self, column: &Expr) -> Option<Rc<Sample>> {
        let origin =
            self.origins.get(&column.as_slot()?).filter(|origin| origin.rows >= FEWEST_SAMPLED_ROWS)?;
        sample(self.binder.session, &origin.table, origin.column)
            .ok()
            .filter(|sample| !sample.values.is_empty())
    }
}
