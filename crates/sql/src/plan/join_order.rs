//! Chooses the order of a join's members, and how each is joined to those before it.
//!
//! The search is greedy: from a first member, it keeps adding the one that costs least and leaves the
//! fewest rows. It tries several first members, each with and without an index that gives the order
//! that the query wants, and keeps the cheapest result.

use cohort_wire::Result;

use super::access::Path;
use super::estimate::{HASH_BUILD_ROW, HASH_PROBE_ROW, SORT_ROW};
use super::join::{Condition, Goal, Input, Member, hash_side};
use super::{BitSet, Estimate, Expr, Planner};
use crate::engine_error::OrSql;

/// How many members are tried in first place, smallest first.
const FIRST_MEMBERS: usize = 6;
/// How often a join that repeats is taken to run.
const REPEATS: f64 = 1000.0;
/// A member without a key is only kept if making its rows costs this many times as much as reading them back.
const WORTH_KEEPING: f64 = 4.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// Reads the member anew for each row so far.
    Loop,
    /// Hashes the member.
    HashInner,
    /// Hashes the member, and keeps the table for when the join runs again.
    HashOnce,
    /// Hashes the rows so far, which loses their order.
    HashOuter,
}

impl Method {
    /// Whether the condition is applied in reading `member`, rather than by the join.
    pub fn pushes(self, condition: &Condition, member: usize) -> bool {
        let is_own = || condition.members.iter().eq([member]) && !condition.expr.is_volatile();
        self == Self::Loop || (is_own() && !(self == Self::HashOnce && condition.is_correlated))
    }
}

/// What there is to join.
#[derive(Default)]
pub struct Joining {
    pub members: Vec<Member>,
    pub pool: Vec<Condition>,
    /// The slots of enclosing queries that the conditions read.
    pub outer: BitSet,
    /// The join is run for each row of an enclosing query, or for each round of a recursion.
    pub repeats: bool,
}

pub struct Step {
    pub member: usize,
    pub method: Method,
    /// For a table.
    pub path: Option<Path>,
    /// Of the join up to and with this step.
    pub estimate: Estimate,
}

/// A join of some or all members.
pub struct JoinOrder {
    pub steps: Vec<Step>,
    pub rows: f64,
    pub cost: f64,
    pub ordered: bool,
    /// The part of the cost that is spent before the first row comes out.
    setup: f64,
    joined: BitSet,
    slots: BitSet,
}

struct Candidate {
    step: Step,
    rows: f64,
    cost: f64,
    setup: f64,
}

impl JoinOrder {
    fn new(ordered: bool) -> Self {
        let (joined, slots) = Default::default();
        Self { steps: Vec::new(), rows: 1.0, cost: 0.0, ordered, setup: 0.0, joined, slots }
    }

    fn push(&mut self, members: &[Member], candidate: Candidate) {
        self.joined.insert(candidate.step.member);
        self.slots.extend(members[candidate.step.member].slots.iter());
        self.rows = candidate.rows;
        self.setup =
            if candidate.step.method == Method::HashOuter { self.cost } else { self.setup } + candidate.setup;
        self.cost += candidate.cost;
        self.steps.push(candidate.step);
    }

    fn cost_for(&self, goal: Goal<'_>) -> f64 {
        if !goal.order.is_empty() && !self.ordered {
            return self.cost + self.rows * SORT_ROW;
        }
        self.setup + (self.cost - self.setup) * goal.rows.map_or(1.0, |wanted| (wanted / self.rows).min(1.0))
    }

    /// The conditions by which `member` would be joined next, or `None` if it cannot be yet.
    fn conditions<'a>(
        &self,
        members: &'a [Member],
        pool: &'a [Condition],
        at: usize,
    ) -> Option<Vec<&'a Condition>> {
        let member = &members[at];
        if self.joined.contains(at) || !member.lateral.is_subset(&self.joined) {
            return None;
        }
        let mut joined = self.joined.clone();
        joined.insert(at);
        if let Some(on) = &member.optional {
            // A volatile condition claims every member, but can only read those written before.
            let mut reads = on.iter().flat_map(|condition| condition.members.iter());
            return reads.all(|other| other > at || joined.contains(other)).then(|| on.iter().collect());
        }
        Some(pool.iter().filter(|due| due.members.contains(at) && due.members.is_subset(&joined)).collect())
    }
}

impl Planner<'_> {
    pub(super) fn join_order(&self, joining: &Joining, goal: Goal<'_>) -> Result<JoinOrder> {
        let Joining { members, pool, .. } = joining;
        let start = JoinOrder::new(false);
        let mut firsts: Vec<_> = (0..members.len()).filter_map(|at| self.step(joining, &start, at)).collect();
        firsts.sort_by(|a, b| a.rows.total_cmp(&b.rows));
        firsts.truncate(FIRST_MEMBERS);
        let ordered: Vec<_> =
            (0..members.len()).filter_map(|at| self.ordered_start(members, pool, goal, at)).collect();
        // Under a LIMIT, sorting a whole table can only win while the table is tiny, which may not last.
        if goal.rows.is_some() && members.len() == 1 && !ordered.is_empty() {
            firsts.retain(|first| {
                first.step.method == Method::HashOnce
                    || first.step.path.as_ref().is_some_and(Path::uses_index)
            });
        }
        let starts = ordered
            .into_iter()
            .map(|first| (first, true))
            .chain(firsts.into_iter().map(|first| (first, false)));
        let mut orders = Vec::new();
        for (first, ordered) in starts {
            let order = orders.push_mut(JoinOrder::new(ordered));
            let mut next = Some(first);
            while let Some(candidate) = next {
                members.iter().try_for_each(|_| self.binder.session.txn.tick()).sql()?;
                order.push(members, candidate);
                let candidates = (0..members.len()).filter_map(|at| self.step(joining, order, at));
                next = candidates.min_by(|a, b| (a.cost + a.rows).total_cmp(&(b.cost + b.rows)));
            }
        }
        Ok(orders.into_iter().min_by(|a, b| a.cost_for(goal).total_cmp(&b.cost_for(goal))).unwrap_or(start))
    }

    fn ordered_start(
        &self,
        members: &[Member],
        pool: &[Condition],
        goal: Goal<'_>,
        at: usize,
    ) -> Option<Candidate> {
        let Member { input: Input::Table(relation, rows), optional: None, slots, .. } = &members[at] else {
            return None;
        };
        let is_own = |(key, _): &(Expr, _)| {
            let mut reads = BitSet::default();
            self.add_free_slots(key, &mut reads);
            reads.is_subset(slots) && !key.is_volatile()
        };
        if goal.order.is_empty() || !goal.order.iter().all(is_own) {
            return None;
        }
        let conditions = JoinOrder::new(true).conditions(members, pool, at)?;
        let conditions: Vec<_> = conditions.iter().map(|condition| &condition.expr).collect();
        let path = self.ordered_path(relation, *rows, &conditions, goal.order)?;
        let (rows, cost) = (path.rows, path.cost);
        Some(Candidate {
            step: Step {
                member: at,
                method: Method::Loop,
                path: Some(path),
                estimate: Estimate { rows, cost },
            },
            rows,
            cost,
            setup: 0.0,
        })
    }

    /// The best way to join a member next, if it may be.
    fn step(&self, join: &Joining, so_far: &JoinOrder, at: usize) -> Option<Candidate> {
        let Joining { members, pool, .. } = join;
        let member = &members[at];
        let conditions = so_far.conditions(members, pool, at)?;
        let read = |method: Method| {
            let pushed = conditions.iter().filter(|condition| method.pushes(condition, at));
            let pushed: Vec<_> = pushed.map(|condition| &condition.expr).collect();
            match &member.input {
                Input::Table(relation, rows) => {
                    let path = self.best_path(relation, *rows, &pushed);
                    (path.rows, path.cost, Some(path))
                }
                Input::Planned(planned) => (planned.rows * self.selectivity(pushed), planned.cost, None),
            }
        };
        let hashing = if join.repeats && member.is_stable { Method::HashOnce } else { Method::HashInner };
        let (inner_rows, inner_cost, inner_path) = read(hashing);
        let joining = || conditions.iter().filter(|on| !hashing.pushes(on, at)).map(|on| &on.expr);
        let matches = inner_rows * self.selectivity(joining());
        let rows =
            (so_far.rows * if member.optional.is_some() { matches.max(1.0) } else { matches }).max(1.0);
        let candidate = |method, path, cost, setup| Candidate {
            step: Step { member: at, method, path, estimate: Estimate { rows, cost: so_far.cost + cost } },
            rows,
            cost,
            setup,
        };

        // Reading a member again is only worth the risk of a wrong estimate if an index serves it.
        let (_, cost, path) = read(Method::Loop);
        let is_indexed = path.as_ref().is_some_and(Path::uses_index);
        let looped = candidate(Method::Loop, path, so_far.rows * cost, 0.0);
        if hashing == Method::HashOnce {
            let known: BitSet = so_far.slots.iter().chain(join.outer.iter()).collect();
            let is_keyed = joining().any(|condition| hash_side(condition, &known, &member.slots).is_some());
            let inner_is_indexed = inner_path.as_ref().is_some_and(Path::uses_index);
            let is_sought = is_indexed && (!inner_is_indexed || cost < inner_cost || inner_rows <= 1.0);
            if is_sought || (!is_keyed && so_far.steps.is_empty() && inner_cost < inner_rows * WORTH_KEEPING)
            {
                return Some(looped);
            }
            let setup = (inner_cost + inner_rows * HASH_BUILD_ROW) / REPEATS;
            let pairs = if is_keyed { rows } else { so_far.rows * inner_rows };
            return Some(candidate(hashing, inner_path, setup + so_far.rows * HASH_PROBE_ROW + pairs, 0.0));
        }
        if so_far.steps.is_empty() || !member.lateral.is_empty() {
            return Some(looped);
        }

        let hashes_outer = self.holds_target(&member.slots)
            || (so_far.rows < inner_rows && !so_far.ordered && !self.holds_target(&so_far.slots));
        let is_keyed =
            joining().any(|condition| hash_side(condition, &so_far.slots, &member.slots).is_some());
        let pairs = if is_keyed { rows } else { so_far.rows * inner_rows };
        let hashed = if hashes_outer {
            let setup = so_far.rows * HASH_BUILD_ROW;
            candidate(
                Method::HashOuter,
                inner_path,
                setup + inner_cost + inner_rows * HASH_PROBE_ROW + pairs,
                setup,
            )
        } else {
            let setup = inner_cost + inner_rows * HASH_BUILD_ROW;
            candidate(Method::HashInner, inner_path, setup + so_far.rows * HASH_PROBE_ROW + pairs, setup)
        };
        Some(if is_indexed && looped.cost < hashed.cost { looped } else { hashed })
    }
}
