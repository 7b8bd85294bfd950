//! Subqueries in expressions, and IN.

use cohort_types::{Array, Record, Type, Value, equal};
use cohort_wire::{Result, error};

use super::eval::decide;
use super::spill::lookup::{Lookup, LookupBuilder};
use super::spill::memory::Tally;
use super::{Executor, Spool, Stop, finished};
use crate::plan::{Expr, Op, Subplan, SubqueryResult};
use crate::session::Session;

/// A shorter array is searched rather than hashed.
pub(super) const MIN_HASHED_ELEMENTS: usize = 12;

/// The elements of an array or the rows of a subquery, to look rows up in.
pub struct ValueSet<'a> {
    table: Lookup,
    /// Those that have a NULL.
    doubtful: Spool<&'a Session>,
}

impl<'a> Executor<'a> {
    pub(super) fn subquery(&mut self, id: usize, result: SubqueryResult) -> Result<Value> {
        let subplan = &self.subplans[id];
        match result {
            SubqueryResult::Exists => {
                let mut exists = false;
                finished(self.run(&subplan.node, &mut |_| {
                    exists = true;
                    Err(Stop::Enough)
                }))?;
                Ok(exists.into())
            }
            SubqueryResult::Single => {
                let mut single = None;
                finished(self.run(&subplan.node, &mut |executor| {
                    match single.replace(executor.output(subplan)?) {
                        None => Ok(()),
                        Some(_) => Err(error!(
                            CARDINALITY_VIOLATION,
                            "more than one row returned by a subquery used as an expression"
                        )
                        .into()),
                    }
                }))?;
                Ok(single.unwrap_or_default())
            }
            SubqueryResult::List => Ok(Array::new(self.list(subplan, usize::MAX)?).into()),
            SubqueryResult::Stacked => Ok(Array::from_rows(&self.list(subplan, usize::MAX)?)?.into()),
        }
    }

    /// Stops once it has more than `most` rows.
    fn list(&mut self, subplan: &Subplan, most: usize) -> Result<Vec<Value>> {
        let (mut values, mut memory) = (Vec::new(), Tally::default());
        finished(self.run(&subplan.node, &mut |executor| {
            memory.add_value(values.push_mut(executor.output(subplan)?))?;
            if values.len() > most { Err(Stop::Enough) } else { Ok(()) }
        }))?;
        Ok(values)
    }

    /// Whether an array has more than `most` elements. If so, and a subquery makes it, it is left unmade.
    pub(super) fn is_longer(&mut self, array: &Expr, most: usize) -> Result<bool> {
        if let (&Op::Once(slot), None) = (&array.op, self.peek(array))
            && let Op::Subquery { id, result: SubqueryResult::List, volatile: false } = array.args[0].op
        {
            let elements = self.list(&self.subplans[id], most)?;
            if elements.len() > most {
                return Ok(true);
            }
            (self.frame[slot], self.frame[slot + 1]) = (Array::new(elements).into(), true.into());
        }
        self.with_value(array, |array| array.elements().len() > most)
    }

    /// The subplan's current row as one value.
    fn output(&mut self, subplan: &Subplan) -> Result<Value> {
        match &subplan.outputs[..] {
            [output] => self.eval(output),
            outputs => {
                self.with_values(outputs, |fields| Ok(Value::record(subplan.types.clone(), fields.to_vec())))
            }
        }
    }

    pub(super) fn is_in(&mut self, value: &Expr, list: &Expr, hashed: Option<usize>) -> Result<Option<bool>> {
        let (ty, value) = (value.ty, self.eval(value)?);
        self.is_among(&[ty], std::slice::from_ref(&value), list, hashed)
    }

    pub(super) fn is_row_in(
        &mut self,
        row: &Expr,
        list: &Expr,
        hashed: Option<usize>,
    ) -> Result<Option<bool>> {
        let Value::Record(row) = self.eval(row)? else { return Ok(None) };
        let Record { types, values, .. } = &*row;
        self.is_among(types, values, list, hashed)
    }

    #[inline]
    fn is_among(
        &mut self,
        types: &[Type],
        row: &[Value],
        list: &Expr,
        hashed: Option<usize>,
    ) -> Result<Option<bool>> {
        if let Some(Some(set)) = hashed.and_then(|id| self.hashed_arrays.get(id)) {
            return set.contains(self, types, row);
        }
        let subplans = self.subplans;
        // A subquery's rows need not become an array, unless something else has made one of them.
        let source = match list.op {
            Op::Once(_) if hashed.is_some() && self.peek(list).is_none() => &list.args[0],
            _ => list,
        };
        let (id, set) = if let Op::Subquery { id, result: SubqueryResult::List, .. } = source.op
            && subplans[id].outputs.len() == row.len()
        {
            let subplan = &subplans[id];
            let Some(id) = hashed else { return self.search_rows(subplan, types, row) };
            let set = self.value_set(types, |executor, add| {
                finished(executor.run(&subplan.node, &mut |executor| {
                    Ok(executor.with_values(&subplan.outputs, &mut *add)?)
                }))
            });
            (id, set?)
        } else {
            let Value::Array(array) = self.eval(list)? else { return Ok(None) };
            let elements = array.values();
            let Some(id) = hashed.filter(|_| elements.len() >= MIN_HASHED_ELEMENTS) else {
                return decide(true, elements, |other| Ok(rows_equal(types, row, as_row(other, row.len()))));
            };
            let set = self.value_set(types, |executor, add| {
                elements
                    .iter()
                    .try_for_each(|other| executor.tick().and_then(|()| add(as_row(other, row.len()))))
            });
            (id, set?)
        };
        let found = set.contains(self, types, row);
        self.hashed_arrays.resize_with(self.hashed_arrays.len().max(id + 1), || None);
        self.hashed_arrays[id] = Some(set);
        found
    }

    /// Runs a subplan as far as its first row that equals `row`.
    fn search_rows(&mut self, subplan: &Subplan, types: &[Type], row: &[Value]) -> Result<Option<bool>> {
        let mut found = Some(false);
        finished(self.run(&subplan.node, &mut |executor| {
            let outcome =
                executor.with_values(&subplan.outputs, |other| Ok(rows_equal(types, row, other)))?;
            if outcome != Some(false) {
                found = outcome;
            }
            if found == Some(true) { Err(Stop::Enough) } else { Ok(()) }
        }))?;
        Ok(found)
    }

    /// The set of the rows that `fill` adds.
    fn value_set(
        &mut self,
        types: &[Type],
        fill: impl FnOnce(&mut Self, &mut dyn FnMut(&[Value]) -> Result<()>) -> Result<()>,
    ) -> Result<ValueSet<'a>> {
        let mut table = LookupBuilder::new(self.session, types.to_vec(), 0);
        let mut doubtful = Spool::new(self.session, types.len());
        fill(self, &mut |row| {
            if table.push_unseen(row)? && row.iter().any(Value::is_null) {
                doubtful.push(row)?;
            }
            table.spill_if_full()
        })?;
        Ok(ValueSet { table: table.finish()?, doubtful })
    }
}

/// An element of a list whose rows have this many fields.
#[inline]
fn as_row(element: &Value, width: usize) -> &[Value] {
    match element {
        Value::Record(record) if width > 1 => &record.values,
        _ => std::slice::from_ref(element),
    }
}

/// Compares field by field, as row constructors are.
#[inline]
fn rows_equal(types: &[Type], a: &[Value], b: &[Value]) -> Option<bool> {
    let mut is_known = true;
    let may_match = types.iter().zip(a).zip(b).all(|((&ty, a), b)| {
        is_known &= !a.is_null() && !b.is_null();
        a.is_null() || b.is_null() || equal(ty, a, b)
    });
    (is_known || !may_match).then_some(may_match)
}

impl ValueSet<'_> {
    /// Only rows with a NULL, on either side, are compared one by one.
    #[inline]
    fn contains(&self, executor: &Executor<'_>, types: &[Type], row: &[Value]) -> Result<Option<bool>> {
        let may_match = |other: &[Value]| executor.tick().map(|()| rows_equal(types, row, other).is_none());
        if row.iter().any(Value::is_null) {
            return Ok((!self.table.any_row(|_, (other, _)| may_match(other))?).then_some(false));
        }
        if self.table.contains(row)? {
            return Ok(Some(true));
        }
        for number in 0..self.doubtful.len() {
            if self.doubtful.read(number, may_match)?? {
                return Ok(None);
            }
        }
        Ok(Some(false))
    }
}
