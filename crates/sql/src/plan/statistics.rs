//! What is known of a column's values: a small sample, which each backend takes when it first needs one.
//!
//! Nothing is stored and nothing needs ANALYZE. A sample is taken anew when its table has grown or
//! shrunk by much, or when it has been used often enough to pay for another.

use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;
use std::rc::Rc;

use cohort_storage::{Heap, RowBuf, Tid};
use cohort_types::row::{self, Field};
use cohort_types::{Type, Value, compare, equal};
use cohort_wire::Result;
use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::estimate::heap_rows;
use crate::catalog::Table;
use crate::engine_error::OrSql;
use crate::session::Session;

const SAMPLE_ROWS: u64 = 400;
/// A longer value is left out of the sample.
const MAX_VALUE_BYTES: usize = 256;
/// A backend forgets all its samples when it has this many.
const MAX_SAMPLES: usize = 512;
const MAX_USES: u32 = 200;
/// The factor by which a table's size may change.
const MAX_GROWTH: f64 = 1.5;

pub struct Sample {
    pub values: Vec<Value>,
    /// How many different values the table has, apart from NULL.
    pub distinct: f64,
    pub null_share: f64,
    table_rows: f64,
    uses: Cell<u32>,
}

thread_local! {
    static SAMPLES: RefCell<HashMap<(Heap, usize, Type), Rc<Sample>>> = RefCell::default();
}

/// The sample is empty if no row has been committed.
pub fn sample(session: &Session, table: &Table, column: usize) -> Result<Rc<Sample>> {
    let (key, rows) =
        ((table.heap(), column, table.columns[column].ty), heap_rows(table.heap(), session.txn.engine()));
    if let Some(known) = SAMPLES.with_borrow(|samples| samples.get(&key).cloned())
        && (known.table_rows / MAX_GROWTH..known.table_rows * MAX_GROWTH).contains(&rows)
        && known.uses.replace(known.uses.get() + 1) < MAX_USES
        && !known.values.is_empty()
    {
        return Ok(known);
    }
    let sample = Rc::new(Sample::new(key.2, pick_values(session, table, column, rows)?, rows));
    SAMPLES.with_borrow_mut(|samples| {
        if samples.len() >= MAX_SAMPLES {
            samples.clear();
        }
        samples.insert(key, Rc::clone(&sample));
    });
    Ok(sample)
}

/// Tries one place in each of [`SAMPLE_ROWS`] equal stretches of the table.
fn pick_values(session: &Session, table: &Table, column: usize, rows: f64) -> Result<Vec<Value>> {
    let (txn, heap) = (&session.txn, table.heap());
    let pages = u64::from(heap.stats(txn.engine()).pages).max(1);
    let per_page = (rows as u64).div_ceil(pages);
    let stretch = (pages * per_page).div_ceil(SAMPLE_ROWS);
    // This snapshot neither fixes the transaction's own nor counts as a serializable read.
    let (snapshot, mut found, mut values) = (txn.catalog_snapshot().sql()?, RowBuf::default(), Vec::new());
    for number in 0..SAMPLE_ROWS {
        let place = number * stretch + FixedState::default().hash_one(number) % stretch;
        let tid = Tid { page: (place / per_page) as u32, slot: (place % per_page) as u16 };
        if !heap.fetch(txn, &snapshot, tid, &mut found).sql()? {
            continue;
        }
        match table.field(&mut table.layout().reader(found.row().data)?, column)? {
            Field::Null => values.push(Value::Null),
            Field::Inline(contents) if contents.len() <= MAX_VALUE_BYTES => {
                values.push(row::decode(table.columns[column].ty, contents)?);
            }
            _ => {}
        }
    }
    Ok(values)
}

impl Sample {
    fn new(ty: Type, mut values: Vec<Value>, table_rows: f64) -> Self {
        values.sort_by(|a, b| compare(ty, a, b));
        let known = &values[..values.partition_point(|value| !value.is_null())];
        let null_share = (values.len() - known.len()) as f64 / values.len().max(1) as f64;
        let groups = || known.chunk_by(|a, b| equal(ty, a, b));
        let (seen, once) =
            (groups().count() as f64, groups().filter(|group| group.len() == 1).count() as f64);
        // Haas and Stokes's estimator: the more values turn up just once, the more have been missed.
        let size = known.len() as f64;
        let distinct = size * seen / (size - once + once * size / (table_rows * (1.0 - null_share)));
        Self { values, distinct: distinct.max(1.0), null_share, table_rows, uses: Cell::new(0) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn distinct(value: impl Fn(i64) -> Value) -> f64 {
        Sample::new(Type::INT8, (0..400).map(value).collect(), 1e6).distinct.round()
    }

    #[test]
    fn distinct_values_are_extrapolated_only_if_they_do_not_repeat() {
        assert!((distinct(|n| Value::Int(n % 7)) - 7.0).abs() < 1.0);
        assert!((distinct(Value::Int) - 1e6).abs() < 1.0);
        assert!((distinct(|n| (n % 2 == 0).then_some(n).into()) - 5e5).abs() < 1.0);
        assert!((distinct(|_| Value::Null) - 1.0).abs() < 1.0);
    }
}
