//! Subqueries in expressions, and IN.

use cohort_types::{Array, Record, Type, Value, equal};
use cohort_wire::{Result, error};

use super::eval::decide;
use super::hash_table::HashTable;
use super::memory::Reservation;
use super::{Executor, Stop, finished};
use crate::plan::{Expr, Subplan, SubqueryResult};

/// A shorter array is searched rather than hashed.
const MIN_HASHED_ELEMENTS: usize = 12;

/// The elements of an array, to look values up in.
pub struct ValueSet<'a> {
    table: HashTable<'a>,
    /// Those that are NULL, or that are rows with a NULL field.
    doubtful: Vec<Value>,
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
            SubqueryResult::List => Ok(Array::new(self.list(subplan)?).into()),
            SubqueryResult::Stacked => Ok(Array::from_rows(&self.list(subplan)?)?.into()),
        }
    }

    fn list(&mut self, subplan: &Subplan) -> Result<Vec<Value>> {
        let (mut values, mut memory) = (Vec::new(), Reservation::new(self.session));
        finished(self.run(&subplan.node, &mut |executor| {
            Ok(memory.add_value(values.push_mut(executor.output(subplan)?))?)
        }))?;
        Ok(values)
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

    pub(super) fn is_in(
        &mut self,
        value: &Expr,
        array: &Expr,
        hashed: Option<usize>,
    ) -> Result<Option<bool>> {
        let (ty, value) = (value.ty, self.eval(value)?);
        if let Some(Some(set)) = hashed.and_then(|id| self.hashed_arrays.get(id)) {
            return Ok(set.contains(&value));
        }
        let Value::Array(array) = self.eval(array)? else { return Ok(None) };
        let Some(id) = hashed.filter(|_| array.values().len() >= MIN_HASHED_ELEMENTS) else {
            let test = |element: &Value| {
                Ok((!value.is_null() && !element.is_null()).then(|| equal(ty, &value, element)))
            };
            return decide(true, array.values(), test);
        };
        let set = self.hash_elements(ty, array.values())?;
        self.hashed_arrays.resize_with(self.hashed_arrays.len().max(id + 1), || None);
        Ok(self.hashed_arrays[id].insert(set).contains(&value))
    }

    fn hash_elements(&self, ty: Type, elements: &[Value]) -> Result<ValueSet<'a>> {
        let mut table = HashTable::new(self.session, [ty], 0);
        for element in elements {
            self.tick()?;
            table.find_or_insert(std::slice::from_ref(element), [])?;
        }
        Ok(ValueSet {
            doubtful: elements.iter().find(|element| element.is_null()).cloned().into_iter().collect(),
            table,
        })
    }

    /// Only rows with a NULL, on either side, are compared one by one.
    pub(super) fn is_row_in(
        &mut self,
        row: &Expr,
        array: &Expr,
        hashed: Option<usize>,
    ) -> Result<Option<bool>> {
        let Value::Record(row) = self.eval(row)? else { return Ok(None) };
        let Record { types, values: fields, .. } = &*row;
        let array = self.eval(array)?;
        let mut candidates = array.elements();
        if let Some(id) = hashed.filter(|_| !fields.iter().any(Value::is_null)) {
            self.hashed_arrays.resize_with(self.hashed_arrays.len().max(id + 1), || None);
            if self.hashed_arrays[id].is_none() {
                self.hashed_arrays[id] = Some(self.hash_rows(types, candidates)?);
            }
            if let Some(set) = &self.hashed_arrays[id] {
                if set.table.contains(fields) {
                    return Ok(Some(true));
                }
                candidates = &set.doubtful;
            }
        }
        decide(true, candidates, |candidate| {
            self.tick()?;
            let mut pairs = types.iter().zip(fields).zip(fields_of(candidate));
            let mut is_known = true;
            let may_match = pairs.all(|((&ty, a), b)| {
                is_known &= !a.is_null() && !b.is_null();
                a.is_null() || b.is_null() || equal(ty, a, b)
            });
            Ok((is_known || !may_match).then_some(may_match))
        })
    }

    fn hash_rows(&self, types: &[Type], rows: &[Value]) -> Result<ValueSet<'a>> {
        let table = HashTable::new(self.session, types.iter().copied(), 0);
        let mut set = ValueSet { table, doubtful: Vec::new() };
        for row in rows {
            self.tick()?;
            if set.table.find_or_insert(fields_of(row), [])?.1 && fields_of(row).iter().any(Value::is_null) {
                set.doubtful.push(row.clone());
            }
        }
        Ok(set)
    }
}

fn fields_of(row: &Value) -> &[Value] {
    if let Value::Record(record) = row { &record.values } else { &[] }
}

impl ValueSet<'_> {
    /// The set is never empty, so a NULL may or may not be in it.
    #[inline]
    fn contains(&self, value: &Value) -> Option<bool> {
        let is_found = self.table.contains(std::slice::from_ref(value));
        (!value.is_null() && (is_found || self.doubtful.is_empty())).then_some(is_found)
    }
}
