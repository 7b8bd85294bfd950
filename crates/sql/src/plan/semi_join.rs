//! Turns `[NOT] EXISTS` into a hash join, where nearly every row of a table would run the subquery.
//!
//! Elsewhere it stays a subquery, which an index or a kept hash table serves one outer row at a time.

use cohort_wire::Result;

use super::estimate::{HASH_BUILD_ROW, HASH_PROBE_ROW, INDEX_DESCENT};
use super::flatten::split;
use super::join::{Goal, hash_join, hash_side};
use super::{BitSet, Estimate, Expr, Node, Op, Planned, Planner, SubqueryResult};
use crate::bind::{Relation, Source};

pub struct SemiJoin {
    /// Whether a row needs a match, or must have none.
    wants_match: bool,
    inner: Relation,
    conditions: Vec<Expr>,
}

impl Planner<'_> {
    /// Takes the conditions that are better done as joins out of those on a table that is read alone.
    pub(super) fn take_semi_joins(
        &mut self,
        outer: &Relation,
        pool: &mut Vec<Expr>,
    ) -> Result<Vec<SemiJoin>> {
        let (own, mut reads): (BitSet, _) = (outer.slots().collect(), BitSet::default());
        pool.iter().for_each(|condition| self.add_free_slots(condition, &mut reads));
        if !pool.iter().any(Expr::has_subquery)
            || !reads.is_subset(&own)
            || pool.iter().any(Expr::is_volatile)
        {
            return Ok(Vec::new());
        }
        let rows = self.measure(outer)?;
        let path = self.best_path(outer, rows, &pool.iter().collect::<Vec<_>>());
        let mut joins = Vec::new();
        for condition in std::mem::take(pool) {
            match self.semi_join(&condition, &own) {
                Some(join)
                    if !path.uses_index()
                        && self.measure(&join.inner)? * HASH_BUILD_ROW < path.rows * INDEX_DESCENT =>
                {
                    joins.push(join);
                }
                _ => pool.push(condition),
            }
        }
        Ok(joins)
    }

    fn semi_join(&mut self, condition: &Expr, outer: &BitSet) -> Option<SemiJoin> {
        let wants_match = condition.op != Op::Not;
        let test = if wants_match { condition } else { &condition.args[0] };
        let Op::Subquery { id, result: SubqueryResult::Exists, .. } = test.op else { return None };
        let query = self.binder.subqueries.get(id)?;
        let [Source::Table(inner)] = &query.from[..] else { return None };
        let only_filters = query.grouping.is_none()
            && query.sets.is_empty()
            && query.limit.is_none()
            && query.skip.is_none()
            && query.correlated_ctes.is_empty();
        if !only_filters {
            return None;
        }
        let (inner, mut conditions) = (inner.clone(), split(query.filter.clone()));
        conditions.iter_mut().for_each(|condition| self.simplify(condition));
        let slots = inner.slots().collect();
        let is_keyed = conditions.iter().any(|condition| hash_side(condition, outer, &slots).is_some());
        is_keyed.then_some(SemiJoin { wants_match, inner, conditions })
    }

    pub(super) fn add_semi_join(
        &mut self,
        input: Planned,
        outer: &BitSet,
        join: SemiJoin,
    ) -> Result<Planned> {
        let slots = join.inner.slots().collect();
        let (on, own) = join.conditions.into_iter().partition(|condition| condition.reads_any(outer));
        let inner = self.join(vec![Source::Table(join.inner)], own, Goal::default())?;
        let cost = input.cost + inner.cost + inner.rows * HASH_BUILD_ROW + input.rows * HASH_PROBE_ROW;
        let mut hash = hash_join(input.node, inner.node, outer, &slots, on);
        (hash.wants_match, hash.estimate) = (Some(join.wants_match), Estimate { rows: input.rows, cost });
        hash.keeps_probe = !join.wants_match;
        hash.probed.take_if(|_| input.ordered || self.holds_target(outer));
        Ok(Planned { node: Node::HashJoin(hash), cost, ..input })
    }
}
