//! GROUP BY, and the rule that a grouped query reads only its keys and aggregates.

use cohort_syntax::ast::{self, ExprKind};
use cohort_wire::{Result, error};

use super::coerce::require_comparable;
use super::{Binder, Clause, Grouping, Limit, Origin, Query, Window, grouping_sets};
use crate::plan::{BitSet, Expr, Op};

impl Binder<'_> {
    /// The keys, and the grouping sets if there are any.
    pub(super) fn group_by(
        &mut self,
        query: &mut Query,
        select: &ast::Select,
    ) -> Result<(Vec<Expr>, Vec<BitSet>)> {
        let (mut keys, mut positions) = (Vec::<Expr>::new(), Vec::new());
        for item in &select.group_by {
            // Unlike in ORDER BY, a column of the input wins over an output column of the same name.
            let is_input = matches!(&item.kind, ExprKind::Column(parts)
                if parts.len() == 1 && self.scope().find_column(&parts[0], item.offset)?.is_some());
            let target = if is_input { None } else { self.named_target(query, item, "GROUP BY")? };
            let key = if let Some(at) = target {
                query.targets[at] = self.typed(query.targets[at].take())?;
                query.targets[at].clone()
            } else {
                let key = self.within(Clause::GroupBy, |binder| binder.expr(item))?;
                self.typed(key)?
            };
            self.refuse_in_key(&key)?;
            require_comparable(&key, false)?;
            let earlier = keys.iter().position(|earlier| self.same(earlier, &key));
            positions.push(earlier.unwrap_or(keys.len()));
            if earlier.is_none() {
                keys.push(key);
                Limit::TARGETS.check(keys.len())?;
            }
        }
        let sets = select.grouping_sets.as_ref().map(|clause| grouping_sets::expand(clause, &positions));
        Ok((keys, sets.transpose()?.unwrap_or_default()))
    }

    /// Makes the query a grouped one, whose targets and `having` read the rows of groups.
    pub(super) fn group(
        &mut self,
        query: &mut Query,
        (keys, grouping_sets): (Vec<Expr>, Vec<BitSet>),
        mut having: Vec<Expr>,
    ) -> Result<()> {
        self.take_key_sets(query, &keys)?;
        let keyed = |key: Expr| {
            let own = key.as_slot().filter(|&slot| self.slots[slot].depth == self.depth());
            (own.unwrap_or_else(|| self.column_slot()), key)
        };
        let keys: Vec<_> = keys.into_iter().map(keyed).collect();
        let aggregates = std::mem::take(&mut self.scope().aggregates);
        let mut grouping = Grouping { keys, aggregates, ..Grouping::default() };
        let is_shared = |at: &usize| grouping_sets.iter().all(|set| set.contains(*at));
        let shared = (0..grouping.keys.len()).filter(is_shared).map(|at| grouping.keys[at].0).collect();
        let determined = self.determined_columns(&shared);
        let sets = query.sets.iter_mut().flatten().map(|(_, call)| call);
        for expr in query
            .targets
            .iter_mut()
            .chain(sets)
            .chain(query.windows.iter_mut().flat_map(Window::exprs))
            .chain(&mut having)
        {
            self.regroup(expr, &mut grouping, &determined, false)?;
        }
        self.apply_sets(query, &mut grouping, &grouping_sets)?;
        query.grouping = Some(Grouping { having, ..grouping });
        Ok(())
    }

    /// Moves the set-returning calls that the keys read ahead of the grouping, where they are like columns.
    fn take_key_sets(&mut self, query: &mut Query, keys: &[Expr]) -> Result<()> {
        let mut read = BitSet::default();
        keys.iter().for_each(|key| key.add_slots_to(&mut read));
        for level in query.sets.iter_mut().rev() {
            let calls: Vec<_> = level.extract_if(.., |(slot, _)| read.contains(*slot)).collect();
            for (slot, call) in &calls {
                self.refuse_in_key(call)?;
                call.add_slots_to(&mut read);
                self.slots[*slot].origin = Origin::Column(None);
            }
            query.key_sets.insert(0, calls);
        }
        query.sets.retain(|level| !level.is_empty());
        query.key_sets.retain(|level| !level.is_empty());
        Ok(())
    }

    fn refuse_in_key(&self, key: &Expr) -> Result<()> {
        if let Some(aggregate) = self.find_aggregate(key, self.depth()) {
            return Err(error!(GROUPING_ERROR, "aggregate functions are not allowed in GROUP BY")
                .at(aggregate.offset));
        }
        self.find_window_call(key)
            .map_or(Ok(()), |call| Err(super::window::misplaced(Clause::GroupBy).at(call.offset)))
    }

    /// The columns of the tables whose primary keys are among `keys`.
    fn determined_columns(&mut self, keys: &BitSet) -> BitSet {
        let catalog = self.session.catalog.current();
        let relations = self.scope().ranges.iter().filter_map(|range| range.relation.as_ref());
        let determined = relations.filter(|relation| {
            let is_key = |column| keys.contains(relation.first + column);
            if relation.table.is_system() {
                let is_named_key = |name: &&str| relation.table.find_column(name).is_some_and(is_key);
                return catalog_key(&relation.table.name).iter().all(is_named_key);
            }
            let mut indexes = catalog.indexes(relation.table.oid).iter();
            indexes.any(|index| {
                index.is_primary() && index.unique && index.keys.iter().all(|key| is_key(key.column))
            })
        });
        determined.flat_map(super::Relation::slots).collect()
    }

    /// Replaces the keys in `expr` with their slots, and refuses any other use of an input column.
    fn regroup(
        &mut self,
        expr: &mut Expr,
        grouping: &mut Grouping,
        determined: &BitSet,
        in_subquery: bool,
    ) -> Result<()> {
        if let Some(&(slot, _)) = grouping.keys.iter().find(|(_, key)| self.same(key, expr)) {
            // A subquery goes on reading an outer query's column from that column's own slot.
            if !in_subquery {
                *expr = expr.stand_in(slot);
            }
            return Ok(());
        }
        let Some(slot) = expr.as_slot() else {
            let in_subquery = matches!(expr.op, Op::Subquery { .. });
            return expr
                .args
                .iter_mut()
                .try_for_each(|arg| self.regroup(arg, grouping, determined, in_subquery));
        };
        let info = self.slots[slot];
        if info.depth != self.depth()
            || !matches!(info.origin, Origin::Column(_))
            || grouping.carried.contains(&slot)
        {
            return Ok(());
        }
        if determined.contains(slot) {
            self.depend_on_key(slot);
            grouping.carried.push(slot);
            return Ok(());
        }
        let name = self.scope().column_name(slot);
        let error = if in_subquery {
            error!(GROUPING_ERROR, "subquery uses ungrouped column \"{name}\" from outer query")
        } else {
            error!(
                GROUPING_ERROR,
                "column \"{name}\" must appear in the GROUP BY clause or be used in an aggregate function"
            )
        };
        Err(error.at(expr.offset))
    }
}

/// The columns of a system relation's primary key. One that lacks them has none.
fn catalog_key(relation: &str) -> &'static [&'static str] {
    match relation {
        "pg_attribute" => &["attrelid", "attnum"],
        "pg_index" => &["indexrelid"],
        _ => &["oid"],
    }
}
