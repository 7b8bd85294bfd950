//! ORDER BY.
//!
//! Under a `LIMIT n`, only the best `n` rows so far are kept, with room for as many again. When that
//! is full they are sorted and cut back to `n`, and the last key becomes a bar that later rows must beat.

use cohort_types::Value;
use cohort_types::key::{self, Order};
use cohort_wire::Result;

use super::memory::RowStore;
use super::{Consumer, Executor, Flow, Sorter};
use crate::plan::{Expr, Sort};
use crate::session::Session;

/// The least room for rows beyond the limit.
const SPARE_ROWS: usize = 256;

/// Rows, each with a key to sort it by. Those with equal keys stay in the order they came.
pub struct SortedRows<'a> {
    sorter: Sorter<'a>,
    rows: RowStore<'a>,
}

impl<'a> SortedRows<'a> {
    pub fn new(session: &'a Session, width: usize) -> Self {
        Self { sorter: Sorter::new(session), rows: RowStore::new(session, width) }
    }

    #[inline]
    pub fn push<'v>(&mut self, key: &[u8], row: impl IntoIterator<Item = &'v Value>) -> Result<()> {
        self.sorter.push(key, self.rows.push(row)? as u64)
    }

    pub fn sorted(&mut self) -> Result<impl Iterator<Item = (&[u8], &[Value])>> {
        self.sorter.sort()?;
        Ok(self.sorter.iter().map(|(key, number)| (key, self.rows.row(number as usize))))
    }
}

impl<'a> Executor<'a> {
    pub(super) fn sort(&mut self, sort: &Sort, out: &mut Consumer<'_, 'a>) -> Flow {
        let bound = sort.bound.map(|slot| &self.frame[slot]).filter(|bound| !bound.is_null());
        let bound = bound.map_or(usize::MAX, |bound| bound.as_int() as usize);
        let capacity = bound.saturating_add(bound.max(SPARE_ROWS));
        let mut rows = SortedRows::new(self.session, sort.saved.len());
        let (mut key, mut bar) = (Vec::new(), None::<Vec<u8>>);
        self.run(&sort.input, &mut |executor| {
            key.clear();
            sort.keys.iter().try_for_each(|(value, order)| executor.append_key(&mut key, value, *order))?;
            if bar.as_ref().is_some_and(|bar| key >= *bar) {
                return Ok(());
            }
            rows.push(&key, sort.saved.iter().map(|&slot| &executor.frame[slot]))?;
            if rows.rows.len() == capacity {
                let mut best = SortedRows::new(executor.session, sort.saved.len());
                for (key, row) in rows.sorted()?.take(bound) {
                    best.push(key, row)?;
                    key.clone_into(bar.get_or_insert_default());
                }
                rows = best;
            }
            Ok(())
        })?;
        for (_, row) in rows.sorted()? {
            self.tick()?;
            self.restore(&sort.saved, row);
            out(self)?;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn append_key(&mut self, key: &mut Vec<u8>, value: &Expr, order: Order) -> Result<()> {
        self.with_value(value, |own| key::append(key, value.ty, own, order))
    }
}
