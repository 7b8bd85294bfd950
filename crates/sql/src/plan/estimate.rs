//! Guesses at row counts and costs. The unit of cost is one row of a sequential scan.

use cohort_storage::{Engine, Heap};
use cohort_types::function::Comparison;
use cohort_wire::Result;

use super::{Expr, Op, Planner};
use crate::bind::Relation;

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
const OTHER_CONDITION: f64 = 0.5;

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
    /// The row count of a relation. Notes its indexes, and its unique columns for [`Self::selectivity`].
    pub(super) fn measure(&mut self, relation: &Relation) -> Result<f64> {
        if relation.table.is_system() {
            return Ok(UNKNOWN_ROWS);
        }
        let rows = heap_rows(relation.table.heap(), self.binder.session.txn.engine());
        let mut indexes = self.bind_indexes(relation)?;
        for bound in indexes.iter().filter(|bound| bound.index.unique && bound.predicate.is_empty()) {
            if let [key] = &bound.keys[..] {
                self.unique_columns.extend(key.as_slot().map(|slot| (slot, rows)));
            }
        }
        indexes.retain(|bound| self.snapshot_csn.is_none_or(|csn| bound.index.valid_from <= csn));
        self.indexes.insert(relation.first, indexes);
        Ok(rows)
    }

    /// The share of rows that meet all the conditions.
    pub(super) fn selectivity<'e>(&self, conditions: impl IntoIterator<Item = &'e Expr>) -> f64 {
        let mut bounded = Vec::new();
        let share = |condition: &Expr| match condition.op {
            Op::Compare(Comparison::Eq) => self.equality(&condition.args),
            Op::Compare(Comparison::Ne) | Op::IsNull(false) => 1.0 - EQUALITY,
            Op::Compare(_) => match condition.args[0].as_slot() {
                Some(slot) if bounded.contains(&slot) => SECOND_BOUND,
                slot => {
                    bounded.extend(slot);
                    ONE_BOUND
                }
            },
            Op::In(_) => (self.equality(&condition.args[..1]) * array_length(&condition.args[1])).min(1.0),
            _ => OTHER_CONDITION,
        };
        conditions.into_iter().map(share).product()
    }

    fn equality(&self, sides: &[Expr]) -> f64 {
        let unique = sides.iter().filter_map(|side| self.unique_columns.get(&side.as_slot()?));
        unique.copied().reduce(f64::max).map_or(EQUALITY, f64::recip)
    }
}
