//! Reads tables: sequentially, by `ctid`, or by generating a system relation's rows.

#![expect(clippy::inline_always, reason = "these are the inner loops of scans")]

use std::ops::ControlFlow;

use cohort_storage::{Row, RowBuf, Tid};
use cohort_types::Value;
use cohort_types::function::Comparison;
use cohort_wire::Result;

use super::{Consumer, Executor, Flow, Stop};
use crate::bind::Relation;
use crate::catalog::system;
use crate::engine_error::OrSql;
use crate::plan::{Columns, Expr, KeyMatch, Op, Scan, Slot};

impl<'a> Executor<'a> {
    pub(super) fn scan(&mut self, scan: &Scan, out: &mut Consumer<'_, 'a>) -> Flow {
        let table = &scan.relation.table;
        if let Some(index) = &scan.index {
            self.index_scan(scan, index, out)
        } else if !scan.alternatives.is_empty() {
            self.alternatives_scan(scan, out)
        } else if let Some(tids) = &scan.tids {
            self.tid_scan(scan, tids, out)
        } else if table.is_system() {
            self.system_scan(scan, out)
        } else {
            self.sequential_scan(scan, out)
        }
    }

    /// Its stack frame holds a page, which other nodes should not pay for.
    #[inline(never)]
    fn sequential_scan(&mut self, scan: &Scan, out: &mut Consumer<'_, 'a>) -> Flow {
        let (heap, txn, snapshot) = (scan.relation.table.heap(), &self.session.txn, self.snapshot());
        let mut rows = 0;
        let flow = heap.scan(
            txn,
            snapshot,
            #[inline(always)]
            |row| {
                rows += 1;
                to_engine(self.visit(scan, &row, out))
            },
        );
        self.session.count_scan(scan.relation.table.oid, false, rows);
        from_engine(flow)
    }

    #[inline(always)]
    pub(super) fn visit(&mut self, scan: &Scan, row: &Row<'_>, out: &mut Consumer<'_, 'a>) -> Flow {
        if !scan.conditions.is_empty() || scan.bar.is_some() {
            self.decode(&scan.relation, &scan.early, row)?;
            if !self.all_hold(&scan.conditions)? {
                return Ok(());
            }
            if let Some(bar) = &scan.bar
                && self.truth(bar)? == Some(false)
            {
                return Ok(());
            }
        }
        self.decode(&scan.relation, &scan.late, row)?;
        if scan.is_target {
            self.target.set(row);
        }
        out(self)
    }

    #[inline(always)]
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
        self.frame[ctid] = from_tid(tid);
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

    /// The column and the value, if the condition equates one of the relation's columns to a known value.
    fn system_key<'e>(&'e self, relation: &Relation, condition: &'e Expr) -> Option<(usize, &'e Value)> {
        let (Op::Compare(Comparison::Eq), [left, right]) = (&condition.op, &condition.args[..]) else {
            return None;
        };
        [(left, right), (right, left)].into_iter().find_map(|(column, key)| {
            let slot = column.as_slot().filter(|slot| relation.slots().contains(slot))?;
            let value = match &key.op {
                Op::Const(value) => value,
                Op::Slot(outer) if !relation.slots().contains(outer) => &self.frame[*outer],
                _ => return None,
            };
            Some((slot - relation.first, value))
        })
    }

    fn system_scan(&mut self, scan: &Scan, out: &mut Consumer<'_, 'a>) -> Flow {
        let rows = match scan.conditions.iter().find_map(|it| self.system_key(&scan.relation, it)) {
            Some((column, key)) => system::lookup(self.session, &scan.relation.table, column, key),
            None => system::scan(self.session, &scan.relation.table),
        };
        for row in rows? {
            self.tick()?;
            self.frame[scan.relation.first..].iter_mut().zip(row).for_each(|(slot, value)| *slot = value);
            if self.all_hold(&scan.conditions)? {
                out(self)?;
            }
        }
        Ok(())
    }
}

#[inline]
pub fn from_tid(tid: Tid) -> Value {
    Value::Int((i64::from(tid.page) << 16) + i64::from(tid.slot) + 1)
}

pub fn to_tid(ctid: i64) -> Tid {
    Tid { page: (ctid >> 16) as u32, slot: (ctid as u16).wrapping_sub(1) }
}

#[inline]
pub(super) fn to_engine(flow: Flow) -> ControlFlow<Stop> {
    flow.map_or_else(ControlFlow::Break, ControlFlow::Continue)
}

#[inline]
pub(super) fn from_engine(result: cohort_storage::Result<ControlFlow<Stop>>) -> Flow {
    result.sql()?.break_value().map_or(Ok(()), Err)
}
