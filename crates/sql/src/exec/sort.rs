//! ORDER BY.
//!
//! Under a `LIMIT n`, only the best `n` rows so far are kept, with room for as many again. When that
//! is full they are sorted and cut back to `n`, and the last key becomes a bar that later rows must beat.

use std::ops::RangeInclusive;

use cohort_types::key::{self, Order};
use cohort_wire::Result;

use super::spill::packing::Packer;
use super::{Consumer, Executor, Flow, MergeSort};
use crate::plan::{Expr, Sort};

/// The least room for rows beyond the limit. It starts small so that there is soon a bar, and doubles.
const SPARE_ROWS: RangeInclusive<usize> = 16..=256;

impl<'a> Executor<'a> {
    pub(super) fn sort(&mut self, sort: &Sort, out: &mut Consumer<'_, 'a>) -> Flow {
        let bound = sort.bound.map(|slot| &self.frame[slot]).filter(|bound| !bound.is_null());
        let bound = bound.map_or(usize::MAX, |bound| bound.as_int() as usize);
        let mut spare = *SPARE_ROWS.start();
        let (mut rows, mut count, mut packer) = (self.merge_sort(), 0, Packer::default());
        let (mut key, mut bar) = (Vec::new(), None::<Vec<u8>>);
        // For the scan's sake, each row then starts with its first key.
        let first_key = sort.bar.and(sort.keys.first().and_then(|(key, _)| key.as_slot()));
        let slots: Vec<_> = first_key.into_iter().chain(sort.saved.iter().copied()).collect();
        self.set_null(sort.bar.as_slice());
        self.run(&sort.input, &mut |executor| {
            key.clear();
            sort.keys.iter().try_for_each(|(value, order)| executor.append_key(&mut key, value, *order))?;
            if bar.as_ref().is_some_and(|bar| key >= *bar) {
                return Ok(());
            }
            rows.push(&key, |row| {
                slots.iter().try_for_each(|&slot| packer.pack(row, &executor.frame[slot]))
            })?;
            count += 1;
            if count == bound.saturating_add(bound.max(spare)) {
                (count, spare) = (0, (2 * spare).min(*SPARE_ROWS.end()));
                std::mem::replace(&mut rows, executor.merge_sort()).drain(|key, row| {
                    if count == bound {
                        return Ok(());
                    }
                    count += 1;
                    if count == bound {
                        key.clone_into(bar.get_or_insert_default());
                        if let Some(slot) = sort.bar {
                            executor.frame[slot] = packer.unpack(&mut { row })?;
                        }
                    }
                    rows.push(key, |copy| {
                        copy.extend_from_slice(row);
                        Ok(())
                    })
                })?;
            }
            Ok(())
        })?;
        rows.drain(|_, mut row| {
            for &slot in &slots {
                packer.unpack_to(&mut row, &mut self.frame[slot])?;
            }
            out(self)
        })
    }

    pub(super) fn merge_sort(&self) -> MergeSort<'a> {
        MergeSort::new(self.session, self.session.settings.work_mem())
    }

    #[inline]
    pub(super) fn append_key(&mut self, key: &mut Vec<u8>, value: &Expr, order: Order) -> Result<()> {
        self.with_value(value, |own| key::append(key, value.ty, own, order))
    }
}
