//! Turns `[NOT] EXISTS` into a hash join, where nearly every row of a table would run the subquery.
//!
//! Elsewhere it stays a subquery, which an index or a kept hash table serves one outer row at a time.
//!
//! `IN (SELECT ...)` becomes one too if its rows would not fit in memory. A join partitions both sides and reads
//! them back in order, where a set on disk takes a read for each outer row.

use cohort_types::Type;
use cohort_types::function::Comparison;
use cohort_wire::Result;

use super::estimate::{HASH_BUILD_ROW, HASH_PROBE_ROW, INDEX_DESCENT};
use super::flatten::split;
use super::join::{Goal, hash_join, hash_side};
use super::{BitSet, Estimate, Expr, Node, Op, Planned, Planner, SubqueryResult};
use crate::bind::{Distinct, Relation, Source};

/// How much of `work_mem` each row of an IN's set uses up.
const SET_ROW_BYTES: usize = 24;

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
        let is_in = |condition: &Expr| matches!(condition.op, Op::In(_)) && condition.has_subquery();
        let others = self.best_path(outer, rows, &pool.iter().filter(|it| !is_in(it)).collect::<Vec<_>>());
        let mut joins = Vec::new();
        for condition in std::mem::take(pool) {
            let Some(join) = self.semi_join(&condition, &own) else {
                pool.push(condition);
                continue;
            };
            let inner = self.measure(&join.inner)?;
            let pays = if is_in(&condition) {
                let filters: Vec<_> = join.conditions.iter().filter(|it| !it.reads_any(&own)).collect();
                let set = self.best_path(&join.inner, inner, &filters).rows;
                set > (self.binder.session.settings.work_mem() / SET_ROW_BYTES) as f64
                    && !others.uses_index()
                    && !self.holds_target(&own)
                    && (!path.uses_index() || set * INDEX_DESCENT > rows * HASH_PROBE_ROW)
            } else {
                !path.uses_index() && inner * HASH_BUILD_ROW < path.rows * INDEX_DESCENT
            };
            if pays {
                joins.push(join);
            } else {
                pool.push(condition);
            }
        }
        Ok(joins)
    }

    fn semi_join(&mut self, condition: &Expr, outer: &BitSet) -> Option<SemiJoin> {
        let wants_match = condition.op != Op::Not;
        let test = if wants_match { condition } else { &condition.args[0] };
        let (id, sought) = match (&test.op, &test.args[..]) {
            (&Op::Subquery { id, result: SubqueryResult::Exists, .. }, _) => (id, None),
            (Op::In(_), [value, Expr { op: Op::Once(_), args, .. }])
                if let Op::Subquery { id, result: SubqueryResult::List, volatile: false } = args[0].op
                    && wants_match =>
            {
                (id, Some(value))
            }
            _ => return None,
        };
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
        let is_plain =
            query.windows.is_empty() && query.locks.is_empty() && !matches!(query.distinct, Distinct::On(_));
        let targets = query.targets.clone();
        let (inner, mut conditions) = (inner.clone(), split(query.filter.clone()));
        conditions.iter_mut().for_each(|condition| self.simplify(condition));
        let slots = inner.slots().collect();
        if let Some(value) = sought {
            let [mut target] = <[Expr; 1]>::try_from(targets).ok()?;
            let is_alike = target.ty == value.ty || target.ty.is_integer() && value.ty.is_integer();
            if !is_plain
                || !is_alike
                || target.ty == Type::RECORD
                || target.has_subquery()
                || value.has_subquery()
            {
                return None;
            }
            self.simplify(&mut target);
            conditions.push(Expr::boolean(
                Op::Compare(Comparison::Eq),
                vec![value.clone(), target],
                test.offset,
            ));
        }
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
