//! ROLLUP, CUBE, GROUPING SETS and `GROUPING()`, as an ordinary GROUP BY.
//!
//! Each input row is repeated once for each set, with the set's number. That number is one more key, and
//! the keys that the set lacks are NULL:
//!
//! ```text
//! GROUP BY ROLLUP (a, b)      set   a      b      GROUPING(a, b)
//!                             1     a      b      0
//!                             2     a      NULL   1
//!                             3     NULL   NULL   3
//! ```

use std::ops::Range;

use cohort_syntax::ast::{self, GroupingItem};
use cohort_types::{Array, Type, Value};
use cohort_wire::{Error, Result, error};

use super::{Aggregate, Binder, Grouping, Query};
use crate::functions::internal::GROUPING;
use crate::plan::{BitSet, Expr, Op, Slot};

const MAX_SETS: usize = 4096;
/// The most that the number of sets times that of keys and `GROUPING()` calls may be.
const MAX_CELLS: usize = 1 << 20;
/// Each is a bit of an `int4`.
const MAX_GROUPING_ARGS: usize = 31;

/// The keys of each set. `positions` says which key each expression of GROUP BY is.
pub(super) fn expand(clause: &ast::GroupingSets, positions: &[usize]) -> Result<Vec<BitSet>> {
    let count = clause.items.iter().map(count).fold(1, usize::saturating_mul);
    if count > MAX_SETS {
        let message = format!("too many grouping sets present (maximum {MAX_SETS})");
        return Err(error!(STATEMENT_TOO_COMPLEX, "{message}").at(clause.offset));
    }
    check_cells(count, positions.len().max(clause.items.len()))?;
    let mut sets = vec![BitSet::default()];
    for item in &clause.items {
        let own = sets_of(item, positions);
        sets = sets
            .iter()
            .flat_map(|set| own.iter().map(|own| set.iter().chain(own.iter()).collect()))
            .collect();
    }
    let mut seen = foldhash::HashSet::default();
    sets.retain(|set| !clause.distinct || seen.insert(set.iter().collect::<Vec<_>>()));
    Ok(sets)
}

fn check_cells(sets: usize, columns: usize) -> Result<()> {
    if sets * columns > MAX_CELLS {
        return Err(error!(STATEMENT_TOO_COMPLEX, "grouping sets can have at most {MAX_CELLS} keys in all"));
    }
    Ok(())
}

fn count(item: &GroupingItem) -> usize {
    match item {
        GroupingItem::Keys(_) => 1,
        GroupingItem::Rollup(elements) => elements.len() + 1,
        GroupingItem::Cube(elements) => 1 << elements.len(),
        GroupingItem::Sets(items) => items.iter().map(count).sum(),
    }
}

fn sets_of(item: &GroupingItem, positions: &[usize]) -> Vec<BitSet> {
    let keys = |element: &Range<usize>| positions[element.clone()].iter().copied();
    match item {
        GroupingItem::Keys(element) => vec![keys(element).collect()],
        GroupingItem::Rollup(elements) => {
            (0..=elements.len()).rev().map(|kept| elements[..kept].iter().flat_map(keys).collect()).collect()
        }
        GroupingItem::Cube(elements) => {
            let subset = |bits: usize| {
                let chosen = elements.iter().enumerate().filter(|(at, _)| bits >> at & 1 == 1);
                chosen.flat_map(|(_, element)| keys(element)).collect()
            };
            (0..count(item)).rev().map(subset).collect()
        }
        GroupingItem::Sets(items) => items.iter().flat_map(|item| sets_of(item, positions)).collect(),
    }
}

/// The one of `values` that belongs to the set whose number is in the slot.
fn for_set(number: Slot, ty: Type, values: impl Iterator<Item = Value>) -> Expr {
    let table = Expr::constant(Array::new(values.collect()), ty.array().unwrap_or(ty), 0);
    Expr::new(Op::Element, vec![table, Expr::slot(number, Type::INT4, 0)], ty, 0)
}

impl Binder<'_> {
    /// `GROUPING(args)`
    pub(super) fn grouping_call(&mut self, args: Vec<Expr>, offset: u32) -> Result<Expr> {
        if args.len() > MAX_GROUPING_ARGS {
            let message = format!("GROUPING must have fewer than {} arguments", MAX_GROUPING_ARGS + 1);
            return Err(error!(TOO_MANY_ARGUMENTS, "{message}").at(offset));
        }
        let args: Vec<_> = args.into_iter().map(|arg| self.typed(arg)).collect::<Result<_>>()?;
        let callee = GROUPING.callee(args.iter().map(|arg| arg.ty).collect());
        let call = Aggregate { slot: 0, callee, args, distinct: false, order: Vec::new(), filter: None };
        self.add_aggregate(call, offset).map_err(|error| {
            match error.message.strip_prefix("aggregate functions") {
                Some(rest) => Error::new(error.code, format!("grouping operations{rest}")).at(offset),
                None => error,
            }
        })
    }

    /// Makes keys of the `GROUPING()` calls among the aggregates, and groups by each of `sets`, if there are any.
    pub(super) fn apply_sets(
        &mut self,
        query: &mut Query,
        grouping: &mut Grouping,
        sets: &[BitSet],
    ) -> Result<()> {
        let calls: Vec<_> = grouping.aggregates.extract_if(.., |call| GROUPING.is(&call.callee)).collect();
        check_cells(sets.len(), grouping.keys.len() + calls.len())?;
        let number = (!sets.is_empty()).then(|| self.column_slot());
        let mut added = Vec::new();
        for call in calls {
            let keys = call.args.iter().map(|arg| self.key_position(grouping, arg));
            let keys: Vec<_> = keys.collect::<Result<_>>()?;
            let bits = |set: &BitSet| {
                keys.iter().fold(0, |bits, &key| bits << 1 | i32::from(!set.contains(key))).into()
            };
            let value = number.map(|number| for_set(number, Type::INT4, sets.iter().map(bits)));
            added.push((call.slot, value.unwrap_or_else(|| Expr::constant(0, Type::INT4, 0))));
        }
        if let Some(number) = number {
            for (at, (_, key)) in grouping.keys.iter_mut().enumerate() {
                if !sets.iter().all(|set| set.contains(at)) {
                    let is_in_set =
                        for_set(number, Type::BOOL, sets.iter().map(|set| set.contains(at).into()));
                    let (ty, offset) = (key.ty, key.offset);
                    *key =
                        Expr::new(Op::Case, vec![is_in_set, key.take(), Expr::null(ty, offset)], ty, offset);
                }
            }
            let bounds = [1, sets.len() as i32].map(|bound| Expr::constant(bound, Type::INT4, 0));
            query.key_sets.push(vec![(number, self.builtin("generate_series", bounds.into(), 0)?)]);
            added.push((number, Expr::slot(number, Type::INT4, 0)));
            let empty = (1..).zip(sets).filter(|(_, set)| set.is_empty());
            grouping.empty_sets = empty.map(|(own, _)| own).collect();
            grouping.set_number = Some(number);
        }
        grouping.keys.append(&mut added);
        Ok(())
    }

    fn key_position(&mut self, grouping: &Grouping, arg: &Expr) -> Result<usize> {
        grouping.keys.iter().position(|(_, key)| self.same(key, arg)).ok_or_else(|| {
            let message = "arguments to GROUPING must be grouping expressions of the associated query level";
            error!(GROUPING_ERROR, "{message}").at(arg.start())
        })
    }
}
