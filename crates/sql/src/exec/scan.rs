//! Reads tables: sequentially, through an index, by `ctid`, or by generating a system relation's rows.

use std::ops::{Bound, ControlFlow};

use cohort_storage::{KeyRange, Row, RowBuf, Tid};
use cohort_types::Value;
use cohort_types::key::{self, Order};
use cohort_wire::Result;

use super::{Consumer, Executor, Flow, Sorter, Stop};
use crate::bind::Relation;
use crate::catalog::system;
use crate::engine_error::OrSql;
use crate::plan::{Columns, Expr, IndexScan, KeyBound, KeyMatch, Scan, Slot};

/// A key buffer that has grown larger is not kept for the next scan.
const MAX_POOLED_KEY_BYTES: usize = 4096;

/// The two ends of a range of keys. `low` starts with the prefix that has been matched so far.
struct Keys {
    low: Vec<u8>,
    high: Vec<u8>,
}

impl<'a> Executor<'a> {
    pub(super) fn scan(&mut self, scan: &Scan, out: &mut Consumer<'_, 'a>) -> Flow {
        let table = &scan.relation.table;
        if let Some(index) = &scan.index {
            let mut keys = Keys {
                low: self.spare.pop().unwrap_or_default(),
                high: self.spare.pop().unwrap_or_default(),
            };
            keys.low.clear();
            let flow = self.match_prefix(scan, index, 0, &mut keys, out);
            self.spare.extend(
                [keys.high, keys.low].into_iter().filter(|key| key.capacity() <= MAX_POOLED_KEY_BYTES),
            );
            flow
        } else if let Some(tids) = &scan.tids {
            self.tid_scan(scan, tids, out)
        } else if table.is_system() {
            self.system_scan(scan, out)
        } else {
            let (txn, snapshot) = (&self.session.txn, self.snapshot());
            from_engine(table.heap().scan(txn, snapshot, |row| to_engine(self.visit(scan, &row, out))))
        }
    }

    #[inline]
    fn visit(&mut self, scan: &Scan, row: &Row<'_>, out: &mut Consumer<'_, 'a>) -> Flow {
        if !scan.conditions.is_empty() {
            self.decode(&scan.relation, &scan.early, row)?;
            if !self.all_hold(&scan.conditions)? {
                return Ok(());
            }
        }
        self.decode(&scan.relation, &scan.late, row)?;
        if scan.is_target {
            self.target.set(row);
        }
        out(self)
    }

    #[inline]
    pub(super) fn decode(&mut self, relation: &Relation, columns: &Columns, row: &Row<'_>) -> Result<()> {
        if columns.system {
            self.set_system_columns(relation.ctid(), row.tid, row.xmin, row.xmax);
        }
        match &columns.decoder {
            Some(decoder) => decoder.decode(&self.session.txn, row.data, self.frame),
            None => Ok(()),
        }
    }

    /// Clients count a page's rows from 1, and see the low 32 bits of an XID.
    pub(super) fn set_system_columns(&mut self, ctid: Slot, tid: Tid, xmin: u64, xmax: u64) {
        self.frame[ctid] = Value::Int((i64::from(tid.page) << 16) + i64::from(tid.slot) + 1);
        self.frame[ctid + 1] = (xmin as u32).into();
        self.frame[ctid + 2] = (xmax as u32).into();
    }

    /// Where the relation's current row is stored.
    pub(super) fn tid(&self, relation: &Relation) -> Tid {
        to_tid(self.frame[relation.ctid()].as_int())
    }

    fn tid_scan(&mut self, scan: &Scan, tids: &KeyMatch, out: &mut Consumer<'_, 'a>) -> Flow {
        let value = self.eval(tids.expr())?;
        let values =
            if let KeyMatch::Value(_) = tids { std::slice::from_ref(&value) } else { value.elements() };
        let mut ctids: Vec<_> = values.iter().filter(|ctid| !ctid.is_null()).map(Value::as_int).collect();
        ctids.sort_unstable();
        ctids.dedup();
        let (heap, mut found) = (scan.relation.table.heap(), RowBuf::default());
        for ctid in ctids {
            self.tick()?;
            if heap.fetch(&self.session.txn, self.snapshot(), to_tid(ctid), &mut found).sql()? {
                self.visit(scan, &found.row(), out)?;
            }
        }
        Ok(())
    }

    fn system_scan(&mut self, scan: &Scan, out: &mut Consumer<'_, 'a>) -> Flow {
        for row in system::scan(self.session, &scan.relation.table)? {
            self.tick()?;
            self.frame[scan.relation.first..].iter_mut().zip(row).for_each(|(slot, value)| *slot = value);
            if self.all_hold(&scan.conditions)? {
                out(self)?;
            }
        }
        Ok(())
    }

    /// Extends the prefix from the key at `position` on, and scans each range that results.
    fn match_prefix(
        &mut self,
        scan: &Scan,
        index: &IndexScan,
        position: usize,
        keys: &mut Keys,
        out: &mut Consumer<'_, 'a>,
    ) -> Flow {
        for (position, wanted) in index.prefix.iter().enumerate().skip(position) {
            let order = index.index.keys[position].order;
            match wanted {
                KeyMatch::Value(value) if self.append_known(&mut keys.low, value, order)? => {}
                KeyMatch::Value(_) => return Ok(()),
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
                        self.match_prefix(scan, index, position + 1, keys, out)?;
                    }
                    return Ok(());
                }
            }
        }
        let Some((low, high)) = self.range(index, keys)? else { return Ok(()) };
        let range = KeyRange { low, high, backward: index.backward, unique: index.unique };
        let (txn, snapshot, heap) = (&self.session.txn, self.snapshot(), scan.relation.table.heap());
        from_engine(
            index
                .index
                .btree()
                .scan(txn, snapshot, heap, range, |row| to_engine(self.visit(scan, &row, out))),
        )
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
        let Some(KeyBound { value, inclusive }) = bound else {
            key::append(key, cohort_types::Type::UNKNOWN, &Value::Null, order);
            return Ok(Some(Bound::Excluded(key)));
        };
        let is_known = self.append_known(key, value, order)?;
        Ok(is_known.then_some(if *inclusive { Bound::Included(key) } else { Bound::Excluded(key) }))
    }
}

fn to_tid(ctid: i64) -> Tid {
    Tid { page: (ctid >> 16) as u32, slot: (ctid as u16).wrapping_sub(1) }
}

type Bounds<'k> = (Bound<&'k [u8]>, Bound<&'k [u8]>);

#[inline]
fn to_engine(flow: Flow) -> ControlFlow<Stop> {
    flow.map_or_else(ControlFlow::Break, ControlFlow::Continue)
}

#[inline]
fn from_engine(result: cohort_storage::Result<ControlFlow<Stop>>) -> Flow {
    result.sql()?.break_value().map_or(Ok(()), Err)
}
