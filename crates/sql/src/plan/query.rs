//! Plans what a query does with the rows of its FROM clause.
//!
//! ```text
//! join -> Aggregate -> Window -> Expand -> Distinct -> Sort -> Distinct (ON) -> Lock -> Limit -> outputs
//! ```
//!
//! Outputs are computed last, so a row that the limit cuts off never pays for them. Only those that
//! are keys of the sort or of DISTINCT are computed earlier, into slots of their own.

use cohort_types::key::Order;
use cohort_types::{Type, Value};
use cohort_wire::Result;

use super::estimate::{HASH_BUILD_ROW, SORT_ROW, UNKNOWN_COUNT, UNKNOWN_ROWS};
use super::join::Goal;
use super::write::recheck;
use super::{BitSet, Expr, Limit, Lock, Node, Op, Planned, Planner, Recheck, Reload, Slot, Subplan, prune};
use crate::bind::{Distinct, Grouping, Query, Source, Subquery, Window};

impl Planner<'_> {
    pub(super) fn subplan(&mut self, mut query: Query) -> Result<Subplan> {
        self.inline_ctes(&mut query)?;
        self.simplify_query(&mut query);
        let (planned, outputs) = self.query(query)?;
        prune::finish(Subplan::new(planned.node, outputs, planned.rows))
    }

    /// Plans a simplified query. Returns the expressions of its output columns too.
    pub(super) fn query(&mut self, mut query: Query) -> Result<(Planned, Vec<Expr>)> {
        let locked: BitSet = query.locks.iter().flat_map(|lock| lock.relation.slots()).collect();
        let mut recheck = recheck(&query, locked);
        let keys = self.compute_keys(&mut query);
        let Query { from, filter, grouping, windows, sets, mut targets, distinct, order, locks, .. } = query;
        let order: Vec<_> = order.iter().map(|&(target, order)| (targets[target].clone(), order)).collect();

        let streams = grouping.is_none() && sets.is_empty();
        let wanted = query.limit.as_ref().map(|limit| count(limit) + query.skip.as_ref().map_or(0.0, count));
        let mut planned = match grouping {
            Some(grouping) => self.aggregate(from, filter, query.key_sets, grouping)?,
            None if let Some(first) = windows.last() => {
                self.join(from, filter, Goal { order: &first.sort_keys(), rows: None })?
            }
            None if streams => {
                let computed = |key: &Expr| keys.iter().find(|(slot, _)| key.as_slot() == Some(*slot));
                let in_full =
                    |(key, order): &(Expr, _)| (computed(key).map_or(key, |(_, key)| key).clone(), *order);
                self.join(
                    from,
                    filter,
                    Goal { order: &order.iter().map(in_full).collect::<Vec<_>>(), rows: wanted },
                )?
            }
            None => self.join(from, filter, Goal::default())?,
        };
        for window in windows.into_iter().rev() {
            planned = self.window(planned, window);
        }
        planned = expanded(planned, sets);
        let mut node = planned.node;
        if !locks.is_empty() {
            recheck.extend(keys.iter().map(|(slot, key)| Recheck::Compute(*slot, key.clone())));
        }
        node = node.computing(keys);
        if distinct == Distinct::Rows {
            let keys = targets[..query.names.len()].to_vec();
            node = node.distinct(keys, if planned.ordered { &order } else { &[] });
        }
        let ties = order.iter().filter(|_| query.with_ties).map(|(key, _)| key.clone()).collect();
        let mut bound = None;
        if !order.is_empty() && !planned.ordered {
            let limit_is_next = locks.is_empty() && !matches!(distinct, Distinct::On(_)) && !query.with_ties;
            bound = (limit_is_next && query.limit.is_some()).then(|| self.binder.temporary());
            node = self.sort(node, order.clone(), bound);
            planned.cost += planned.rows * SORT_ROW;
        }
        if let Distinct::On(keys) = distinct {
            node = node.distinct(keys.iter().map(|&key| targets[key].clone()).collect(), &order);
        }
        if !locks.is_empty() {
            let locks = locks.into_iter().map(|lock| (lock, Reload::default())).collect();
            node = Node::Lock(Box::new(Lock { input: node, locks, recheck }));
        }
        if query.limit.is_some() || query.skip.is_some() {
            node = Node::Limit(Box::new(Limit {
                input: node,
                count: query.limit,
                skip: query.skip,
                ties,
                bound,
            }));
        }
        if !query.correlated_ctes.is_empty() {
            let subplans = query.correlated_ctes.iter().map(|id| self.first_cte + id).collect();
            node = Node::Forget { input: Box::new(node), subplans };
        }
        targets.truncate(query.names.len());
        let rows = wanted.map_or(planned.rows, |wanted| wanted.min(planned.rows)).max(1.0);
        Ok((Planned::unordered(node, rows, planned.cost), targets))
    }

    fn window(&mut self, input: Planned, mut window: Window) -> Planned {
        let Planned { mut node, rows, mut cost, ordered } = input;
        let mut computed = Vec::new();
        for key in window.partition.iter_mut().chain(window.order.iter_mut().map(|(key, _)| key)) {
            self.compute_once(key, &mut computed);
        }
        let args = window.calls.iter_mut().flat_map(|call| call.args.iter_mut().chain(&mut call.filter));
        args.filter(|arg| arg.is_volatile()).for_each(|arg| self.compute_once(arg, &mut computed));
        node = node.computing(computed);
        let keys = window.sort_keys();
        if !keys.is_empty() && !ordered {
            node = self.sort(node, keys, None);
            cost += rows * SORT_ROW;
        }
        let node = Node::Window { input: Box::new(node), window, saved: Vec::new() };
        Planned::unordered(node, rows, cost + rows)
    }

    /// Moves an expression to `computed`, unless it is a slot already.
    fn compute_once(&mut self, expr: &mut Expr, computed: &mut Vec<(Slot, Expr)>) {
        if expr.as_slot().is_none() {
            let slot = self.binder.temporary();
            let stand_in = expr.stand_in(slot);
            computed.push((slot, std::mem::replace(expr, stand_in)));
        }
    }

    /// Gives a slot to each target that is a key, so that it is evaluated only once.
    fn compute_keys(&mut self, query: &mut Query) -> Vec<(Slot, Expr)> {
        let mut keys: BitSet = query.order.iter().map(|&(target, _)| target).collect();
        match &query.distinct {
            Distinct::No => {}
            Distinct::Rows => keys.extend(0..query.names.len()),
            Distinct::On(targets) => keys.extend(targets.iter().copied()),
        }
        let mut computed = Vec::new();
        keys.iter().for_each(|target| self.compute_once(&mut query.targets[target], &mut computed));
        computed
    }

    fn aggregate(
        &mut self,
        from: Vec<Source>,
        filter: Vec<Expr>,
        key_sets: Vec<Vec<(Slot, Expr)>>,
        mut grouping: Grouping,
    ) -> Result<Planned> {
        let mut input = match self.extremes(&from, &filter, &grouping)? {
            Some(input) => input,
            None => self.join(from, filter, Goal::default())?,
        };
        input = expanded(input, key_sets);
        // Grouping sets have about as many groups as the set of all their keys has.
        let set_number: BitSet = grouping.set_number.into_iter().collect();
        let keys = grouping.keys.iter().filter_map(|(_, key)| match &key.args[..] {
            [is_in_set, key, _] if is_in_set.reads_any(&set_number) => Some(key),
            _ => Some(key).filter(|key| !key.reads_any(&set_number)),
        });
        let rows = self.groups(keys, input.rows);
        let having = std::mem::take(&mut grouping.having);
        let node = Node::Aggregate { input: Box::new(input.node), grouping }.filtered(having);
        Ok(Planned::unordered(node, rows, input.cost + rows * HASH_BUILD_ROW))
    }

    /// If every aggregate is the min or max of an indexed column, yields just the rows at those ends.
    fn extremes(&mut self, from: &[Source], filter: &[Expr], grouping: &Grouping) -> Result<Option<Planned>> {
        let [Source::Table(relation)] = from else { return Ok(None) };
        if !grouping.keys.is_empty() || grouping.aggregates.is_empty() || filter.iter().any(Expr::is_volatile)
        {
            return Ok(None);
        }
        let (mut ends, mut cost) = (Vec::new(), 0.0);
        for aggregate in &grouping.aggregates {
            let (order, column) = match (aggregate.callee.name(), &aggregate.args[..], &aggregate.filter) {
                ("min", [column], None) => (Order::ASC, column),
                ("max", [column], None) => (Order::DESC, column),
                _ => return Ok(None),
            };
            let mut filter = filter.to_vec();
            filter.push(column.clone().wrap(Op::IsNull(false), Type::BOOL));
            let goal = Goal { order: &[(column.clone(), order)], rows: Some(1.0) };
            let end = self.join(vec![Source::Table(relation.clone())], filter, goal)?;
            if !end.ordered {
                return Ok(None);
            }
            cost += end.cost / end.rows;
            let count = Some(Expr::constant(1, Type::INT8, 0));
            ends.push(Node::Limit(Box::new(Limit {
                input: end.node,
                count,
                skip: None,
                ties: Vec::new(),
                bound: None,
            })));
        }
        let rows = ends.len() as f64;
        Ok(Some(Planned::unordered(Node::Append(ends), rows, cost)))
    }

    /// Plans a subquery in FROM, and moves the conditions on its columns into it where that is safe.
    pub(super) fn subquery_source(&mut self, subquery: Subquery, conditions: Vec<Expr>) -> Result<Planned> {
        let Subquery { mut query, slots, .. } = subquery;
        let mut kept = Vec::new();
        for condition in conditions {
            match push_down(&query, &slots, &condition) {
                Some(pushed) => query.filter.push(pushed),
                None => kept.push(condition),
            }
        }
        let (mut planned, outputs) = self.query(query)?;
        let values = slots.into_iter().zip(outputs).filter(|(slot, output)| output.as_slot() != Some(*slot));
        planned.rows = (planned.rows * self.selectivity(&kept)).max(1.0);
        planned.node = planned.node.computing(values.collect()).filtered(kept);
        Ok(planned)
    }
}

/// Rewrites a condition on a query's output `slots` as one for its WHERE clause, if they mean the same.
pub(super) fn push_down(query: &Query, slots: &[Slot], condition: &Expr) -> Option<Expr> {
    let picks_rows =
        query.limit.is_some() || query.skip.is_some() || matches!(query.distinct, Distinct::On(_));
    let is_correlated = |node: &Expr| matches!(node.op, Op::Subquery { .. }) && !node.args.is_empty();
    if picks_rows
        || !query.sets.is_empty()
        || !query.key_sets.is_empty()
        || condition.is_volatile()
        || condition.find(&mut { is_correlated }).is_some()
    {
        return None;
    }
    // Values that are merged as equal can still differ, as 1.0 and 1.00 do, but not to a comparison.
    let merges = query.grouping.is_some() || !query.windows.is_empty() || query.distinct == Distinct::Rows;
    let compares = matches!(condition.op, Op::Compare(_) | Op::In(_))
        && condition.args.iter().all(|arg| matches!(arg.op, Op::Slot(_) | Op::Const(_) | Op::Once(_)));
    let mut is_safe = !merges || compares;
    let mut pushed = condition.clone();
    pushed.rewrite(&mut |node| {
        let Some(column) = slots.iter().position(|&slot| node.as_slot() == Some(slot)) else { return };
        let mut target = Some(&query.targets[column]);
        // A condition on a key of every window's partitions removes whole partitions.
        let is_key = |key: &Expr| key.as_slot().is_some() && key.op == query.targets[column].op;
        is_safe &= query.windows.iter().all(|window| window.partition.iter().any(is_key));
        if let Some(grouping) = &query.grouping {
            let key = grouping.keys.iter().find(|(slot, _)| query.targets[column].as_slot() == Some(*slot));
            target = key.map(|(_, key)| key);
        }
        match target.filter(|target| !target.is_volatile() && !target.has_subquery()) {
            Some(target) if target.args.is_empty() => *node = Expr { ty: node.ty, ..target.clone() },
            // Copying whole expressions through level after level of subqueries could take exponential space.
            _ => is_safe = false,
        }
    });
    is_safe.then_some(pushed)
}

fn expanded(mut planned: Planned, sets: Vec<Vec<(Slot, Expr)>>) -> Planned {
    for calls in sets {
        planned.node = Node::Expand { input: Box::new(planned.node), calls, ordinality: None };
        planned.rows *= UNKNOWN_ROWS;
    }
    planned
}

fn count(expr: &Expr) -> f64 {
    match expr.op {
        Op::Const(Value::Int(count)) => count as f64,
        Op::Const(Value::Null) => f64::MAX,
        _ => UNKNOWN_COUNT,
    }
}
