//! Reads a table through its indexes.
//!
//! A plan serves all values of its parameters, so only an execution can tell that a range is wide. When a
//! scan has jumped from page to page for a while, it tries its conditions on the table's sample. If much
//! is still to come, it reads the whole table instead, and skips the rows that it has already seen.

use std::ops::Bound;

use cohort_storage::{Heap, KeyRange, Row, Tid};
use cohort_types::key::{self, Order};
use cohort_types::{Type, Value};
use cohort_wire::Result;
use foldhash::HashSet;

use super::scan::{from_engine, to_engine};
use super::spill::memory::Tally;
use super::{Consumer, Executor, Flow, Sorter, Stop};
use crate::plan::{Expr, INDEX_DESCENT, IndexScan, KeyBound, KeyMatch, Scan, heap_rows, sample};

/// A scan is reconsidered once it has read this share of the table.
const TRIAL_SHARE: f64 = 1.0 / 128.0;
const FEWEST_TRIAL_ROWS: usize = 512;
/// Past this share of the rows, fetching them one by one takes longer than reading all in order.
const WIDE_SHARE: f64 = 0.12;

type Bounds<'k> = (Bound<&'k [u8]>, Bound<&'k [u8]>);

/// A key buffer that has grown larger is not kept for the next scan.
const MAX_POOLED_KEY_BYTES: usize = 4096;

/// The two ends of a range of keys. `low` starts with the prefix that has been matched so far.
struct Keys {
    low: Vec<u8>,
    high: Vec<u8>,
}

impl<'a> Executor<'a> {
    #[inline]
    pub(super) fn index_scan(&mut self, scan: &Scan, index: &IndexScan, out: &mut Consumer<'_, 'a>) -> Flow {
        match (scan.fallback.as_deref(), &index.prefix[..]) {
            (Some(fallback), _) if !self.all_hold(&index.guard)? => self.scan(fallback, out),
            (Some(fallback), [KeyMatch::AnyOf(array)]) if index.guard.is_empty() => {
                if self.is_longer(array, (self.table_rows(scan) / INDEX_DESCENT) as usize)? {
                    return self.scan(fallback, out);
                }
                self.plain_scan(scan, index, out)
            }
            (Some(fallback), _) if index.guard.is_empty() => self.trial_scan(scan, index, fallback, out),
            _ => self.plain_scan(scan, index, out),
        }
    }

    #[inline]
    fn plain_scan(&mut self, scan: &Scan, index: &IndexScan, out: &mut Consumer<'_, 'a>) -> Flow {
        self.index_rows(scan, index, &mut |executor, row| executor.visit(scan, row, out))
    }

    fn trial_scan(
        &mut self,
        scan: &Scan,
        index: &IndexScan,
        fallback: &Scan,
        out: &mut Consumer<'_, 'a>,
    ) -> Flow {
        let trial = FEWEST_TRIAL_ROWS.max((self.table_rows(scan) * TRIAL_SHARE) as usize);
        let (mut seen, mut is_wide) = (Vec::<Tid>::new(), false);
        let flow = self.index_rows(scan, index, &mut |executor, row| {
            executor.visit(scan, row, out)?;
            if seen.len() < trial {
                seen.push(row.tid);
                is_wide = seen.len() == trial && executor.is_wide(scan, index, &seen)?;
            }
            if is_wide { Err(Stop::Enough) } else { Ok(()) }
        });
        if !is_wide {
            return flow;
        }
        seen.sort_unstable_by(|a, b| b.cmp(a));
        let (txn, snapshot) = (&self.session.txn, self.snapshot());
        let mut rows = 0;
        let flow = scan.relation.table.heap().scan(txn, snapshot, |row| {
            rows += 1;
            while seen.pop_if(|tid| *tid < row.tid).is_some() {}
            let is_seen = seen.pop_if(|tid| *tid == row.tid).is_some();
            to_engine(if is_seen { Ok(()) } else { self.visit(fallback, &row, out) })
        });
        self.session.count_scan(scan.relation.table.oid, false, rows);
        from_engine(flow)
    }

    #[cold]
    fn is_wide(&mut self, scan: &Scan, index: &IndexScan, seen: &[Tid]) -> Result<bool> {
        let pages = seen.chunk_by(|a, b| a.page == b.page).count();
        if pages < seen.len() / 4 {
            return Ok(false);
        }
        let column = index.index.keys[0].column;
        let (sample, mut matches) = (sample(self.session, &scan.relation.table, column)?, 0);
        for value in &sample.values {
            self.frame[scan.relation.first + column] = value.clone();
            matches += u32::from(self.all_hold(&index.conditions)?);
        }
        Ok(f64::from(matches) > sample.values.len() as f64 * WIDE_SHARE)
    }

    fn table_rows(&self, scan: &Scan) -> f64 {
        heap_rows(scan.relation.table.heap(), self.session.txn.engine())
    }

    /// Yields the rows that any of several index scans finds, each once.
    pub(super) fn alternatives_scan(&mut self, scan: &Scan, out: &mut Consumer<'_, 'a>) -> Flow {
        let (mut seen, mut memory) = (HashSet::default(), Tally::default());
        scan.alternatives.iter().try_for_each(|index| {
            self.index_rows(scan, index, &mut |executor, row| {
                if !seen.insert(row.tid) {
                    return Ok(());
                }
                memory.grow(2 * size_of::<Tid>())?;
                executor.visit(scan, row, out)
            })
        })
    }

    #[inline]
    fn index_rows(
        &mut self,
        scan: &Scan,
        index: &IndexScan,
        each: &mut impl FnMut(&mut Self, &Row<'_>) -> Flow,
    ) -> Flow {
        let mut keys =
            Keys { low: self.spare.pop().unwrap_or_default(), high: self.spare.pop().unwrap_or_default() };
        keys.low.clear();
        let flow = self.match_prefix(scan.relation.table.heap(), index, 0, &mut keys, each);
        self.spare
            .extend([keys.high, keys.low].into_iter().filter(|key| key.capacity() <= MAX_POOLED_KEY_BYTES));
        flow
    }

    /// Extends the prefix from the key at `position` on, and scans each range that results.
    fn match_prefix(
        &mut self,
        heap: Heap,
        index: &IndexScan,
        position: usize,
        keys: &mut Keys,
        each: &mut impl FnMut(&mut Self, &Row<'_>) -> Flow,
    ) -> Flow {
        for (position, wanted) in index.prefix.iter().enumerate().skip(position) {
            let order = index.index.keys[position].order;
            match wanted {
                KeyMatch::Value(value) if self.append_known(&mut keys.low, value, order)? => {}
                KeyMatch::Value(_) => return Ok(()),
                KeyMatch::Null(null) => self.append_key(&mut keys.low, null, order)?,
                KeyMatch::AnyOf(array) => {
                    let elements = self.sorted_elements(array, index, position)?;
                    let (length, mut previous) = (keys.low.len(), None);
                    let mut elements: Vec<_> = elements.iter().map(|(key, _)| key).collect();
                    if index.backward {
                        elements.reverse();
                    }
                    for element in
                        elements.into_iter().filter(|&element| previous.replace(element) != Some(element))
                    {
                        self.tick()?;
                        keys.low.truncate(length);
                        keys.low.extend_from_slice(element);
                        self.match_prefix(heap, index, position + 1, keys, each)?;
                    }
                    return Ok(());
                }
            }
        }
        let Some((low, high)) = self.range(index, keys)? else { return Ok(()) };
        let range = KeyRange { low, high, backward: index.backward, unique: index.unique };
        let (txn, snapshot) = (&self.session.txn, self.snapshot());
        let mut rows = 0;
        let flow = index.index.btree().scan(txn, snapshot, heap, range, |row| {
            rows += 1;
            to_engine(each(self, &row))
        });
        self.session.count_scan(index.index.oid, true, rows);
        from_engine(flow)
    }

    /// The keys of an array's elements, in the order of the index.
    fn sorted_elements(&mut self, array: &Expr, index: &IndexScan, position: usize) -> Result<Sorter<'a>> {
        let (mut sorter, mut key) = (Sorter::new(self.session), Vec::new());
        let column = &index.index.keys[position];
        for element in self.eval(array)?.elements().iter().filter(|element| !element.is_null()) {
            key.clear();
            key::append(&mut key, column.ty, element, column.order);
            sorter.push(&key, 0)?;
        }
        sorter.sort()?;
        Ok(sorter)
    }

    /// Appends a value to a key, unless it is NULL, which no comparison holds for.
    #[inline]
    fn append_known(&mut self, key: &mut Vec<u8>, value: &Expr, order: Order) -> Result<bool> {
        self.with_value(value, |own| {
            key::append(key, value.ty, own, order);
            !own.is_null()
        })
    }

    /// The range of keys to scan under the prefix in `keys.low`, unless it is sure to be empty.
    #[inline]
    fn range<'k>(&mut self, index: &IndexScan, keys: &'k mut Keys) -> Result<Option<Bounds<'k>>> {
        if let Some(pattern) = &index.pattern {
            let order = index.index.keys[index.prefix.len()].order;
            let start = self.with_value(pattern, |pattern| Value::from(fixed_start(pattern.as_str())))?;
            // Without its terminator, a string's key begins those of all strings that it begins.
            key::append(&mut keys.low, Type::TEXT, &start, order);
            keys.low.pop();
        }
        if index.low.is_none() && index.high.is_none() {
            let whole = if keys.low.is_empty() { Bound::Unbounded } else { Bound::Included(&keys.low[..]) };
            return Ok(Some((whole, whole)));
        }
        let order = index.index.keys[index.prefix.len()].order;
        let (first, last) =
            if order.descending { (&index.high, &index.low) } else { (&index.low, &index.high) };
        keys.high.clone_from(&keys.low);
        let low = self.bound(&mut keys.low, first.as_ref(), Order { nulls_first: true, ..order })?;
        let high = self.bound(&mut keys.high, last.as_ref(), Order { nulls_first: false, ..order })?;
        Ok(low.zip(high))
    }

    /// Where a range has no bound, it ends just short of the NULLs, were they at that end.
    fn bound<'k>(
        &mut self,
        key: &'k mut Vec<u8>,
        bound: Option<&KeyBound>,
        order: Order,
    ) -> Result<Option<Bound<&'k [u8]>>> {
        let Some(KeyBound { value, inclusive, further }) = bound else {
            key::append(key, Type::UNKNOWN, &Value::Null, order);
            return Ok(Some(Bound::Excluded(key)));
        };
        let is_known = self.append_known(key, value, order)?;
        for value in further {
            let length = key.len();
            if !self.append_known(key, value, order)? {
                key.truncate(length);
                break;
            }
        }
        Ok(is_known.then_some(if *inclusive { Bound::Included(key) } else { Bound::Excluded(key) }))
    }
}

/// What every string that matches a LIKE pattern starts with.
fn fixed_start(pattern: &str) -> &str {
    pattern.split(['%', '_', '\\']).next().unwrap_or_default()
}
