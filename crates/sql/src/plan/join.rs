//! Plans a FROM clause with its conditions.
//!
//! [`super::flatten`] makes members and a pool of conditions of it. [`super::join_order`] then picks an
//! order and a method for each member, and every condition is applied as soon as the members that it
//! reads have been joined.
//!
//! A correlated subquery is planned like any other query, but it runs again and again. A member that
//! stays the same is then hashed just once, on the keys that tie it to the outer row:
//!
//! ```text
//! EXISTS (SELECT FROM b WHERE b.x = a.x AND b.y > 0)      kept table of b where y > 0, by x; probe a.x
//! ```

use cohort_syntax::ast::JoinKind;
use cohort_types::function::Comparison;
use cohort_types::key::Order;
use cohort_wire::Result;

use super::correlation::absorbs;
use super::estimate::{HASH_BUILD_ROW, UNKNOWN_ROWS};
use super::flatten::{Flattened, Part, split};
use super::join_order::{Joining, Method, Step};
use super::{BitSet, Estimate, Expr, HashJoin, Kept, Node, Op, Planned, Planner};
use crate::bind::{Limit, Relation, Source};
use crate::exec::check_stack;

/// If an index finds at most this many rows of a table, a subquery joined to it is run for each of them.
const FEW_ROWS: f64 = 100.0;

pub struct Member {
    pub input: Input,
    pub slots: BitSet,
    /// The members whose columns a LATERAL one reads.
    pub lateral: BitSet,
    /// The ON clause of the left join that this is the right side of.
    pub optional: Option<Vec<Condition>>,
    /// It has the same rows each time that the join runs.
    pub is_stable: bool,
}

pub enum Input {
    /// A table and its row count. How to read it depends on where it comes in the join.
    Table(Relation, f64),
    Planned(Planned),
}

pub struct Condition {
    pub expr: Expr,
    /// The members that it reads.
    pub members: BitSet,
    /// It reads a row of an enclosing query.
    pub is_correlated: bool,
}

/// What the query does with the rows of a join.
#[derive(Clone, Copy, Default)]
pub struct Goal<'a> {
    pub order: &'a [(Expr, Order)],
    /// How many rows it takes, if not all.
    pub rows: Option<f64>,
}

/// If the condition is an equality that can key a hash join, which argument reads `inner` and no more.
pub fn hash_side(condition: &Expr, outer: &BitSet, inner: &BitSet) -> Option<usize> {
    if condition.op != Op::Compare(Comparison::Eq) || condition.is_volatile() {
        return None;
    }
    let only = |side: usize, own, other| {
        condition.args[side].reads_any(own) && !condition.args[side].reads_any(other)
    };
    (0..2).find(|&side| only(side, inner, outer) && only(1 - side, outer, inner))
}

impl Planner<'_> {
    pub(super) fn join(&mut self, from: Vec<Source>, filter: Vec<Expr>, goal: Goal<'_>) -> Result<Planned> {
        check_stack()?;
        let Flattened { parts, mut pool } = Flattened::new(from, filter);
        let semi_joins = match &parts[..] {
            [Part { source: Source::Table(table), on: None, .. }] if goal.rows.is_none() => {
                self.take_semi_joins(table, &mut pool)?
            }
            _ => Vec::new(),
        };
        Limit::JOINED_RELATIONS.check(parts.len())?;
        let slots: Vec<_> = parts.iter().map(|part| part.source.slots()).collect();
        let mut joining = Joining::default();
        joining.pool = self.conditions(pool, &slots, &mut joining.outer);
        let mut sizes = Vec::new();
        for part in &parts {
            let Source::Table(relation) = &part.source else {
                sizes.push(None);
                continue;
            };
            sizes.push(Some(self.measure(relation)?));
        }
        let is_few = |(at, part): (usize, &Part)| {
            let (Source::Table(relation), Some(rows), None) = (&part.source, sizes[at], &part.on) else {
                return false;
            };
            let own = joining.pool.iter().filter(|condition| condition.members.iter().eq([at]));
            let path =
                self.best_path(relation, rows, &own.map(|condition| &condition.expr).collect::<Vec<_>>());
            path.uses_index() && path.rows <= FEW_ROWS
        };
        let candidates = parts.iter().enumerate().filter(|_| sizes.contains(&None));
        let drivers: BitSet = candidates.filter(|&part| is_few(part)).map(|(at, _)| at).collect();
        for (part, rows) in parts.into_iter().zip(sizes) {
            let member = self.member(part, rows, &slots, &drivers, &mut joining)?;
            joining.members.push(member);
        }
        joining.repeats |= !joining.outer.is_empty();
        let order = self.join_order(&joining, goal)?;
        let node = self.assemble(joining, order.steps, order.ordered);
        let planned = Planned { node, rows: order.rows, cost: order.cost, ordered: order.ordered };
        semi_joins.into_iter().try_fold(planned, |planned, join| self.add_semi_join(planned, &slots[0], join))
    }

    /// Adds to `outer` what they read of enclosing queries.
    fn conditions(&self, exprs: Vec<Expr>, slots: &[BitSet], outer: &mut BitSet) -> Vec<Condition> {
        let condition = |expr: Expr| {
            let (mut reads, mut members, mut is_correlated) = (BitSet::default(), BitSet::default(), false);
            self.add_free_slots(&expr, &mut reads);
            for slot in reads.iter() {
                if let Some(member) = slots.iter().position(|own| own.contains(slot)) {
                    members.insert(member);
                } else {
                    is_correlated = true;
                    outer.insert(slot);
                }
            }
            // A volatile condition must run once for each row of the whole join.
            if expr.is_volatile() {
                members.extend(0..slots.len());
            }
            Condition { expr, members, is_correlated }
        };
        exprs.into_iter().map(condition).collect()
    }

    /// Makes the next member. One that is not a table is planned now, with the conditions that it can take in.
    fn member(
        &mut self,
        Part { mut source, on, after }: Part,
        table_rows: Option<f64>,
        slots: &[BitSet],
        drivers: &BitSet,
        joining: &mut Joining,
    ) -> Result<Member> {
        let at = joining.members.len();
        let mut optional = on.map(|on| self.conditions(on, slots, &mut joining.outer));
        let correlation = self.correlation(&mut source);
        let mut lateral: BitSet = after.clone().collect();
        for slot in correlation.reads.iter() {
            match slots.iter().position(|own| own.contains(slot)) {
                Some(other) => lateral.insert(other),
                None => joining.repeats = true,
            }
        }
        let mut is_stable = correlation.reads.is_empty() && !correlation.is_volatile;
        let input = match (source, table_rows) {
            (Source::Table(relation), Some(rows)) => Input::Table(relation, rows),
            (Source::Values { slots, rows }, _) if !after.is_empty() => {
                let node =
                    Node::Single.computing(slots.into_iter().zip(rows.into_iter().flatten()).collect());
                Input::Planned(Planned::unordered(node, 1.0, 0.0))
            }
            (source, _) => {
                let can_take = |condition: &mut Condition| {
                    let others: BitSet = condition.members.iter().filter(|&other| other != at).collect();
                    let is_own = others.is_empty() && !condition.is_correlated;
                    let is_key =
                        condition.expr.op == Op::Compare(Comparison::Eq) && others.is_subset(drivers);
                    condition.members.contains(at)
                        && (is_own
                            || (is_key && !correlation.is_volatile && absorbs(&source, &condition.expr)))
                };
                let taken: Vec<_> =
                    optional.as_mut().unwrap_or(&mut joining.pool).extract_if(.., can_take).collect();
                lateral
                    .extend(taken.iter().flat_map(|taken| taken.members.iter()).filter(|&other| other != at));
                is_stable &= taken.iter().all(|taken| !taken.is_correlated && !taken.expr.is_volatile());
                Input::Planned(self.source(source, taken.into_iter().map(|taken| taken.expr).collect())?)
            }
        };
        is_stable &= lateral.is_empty() && !self.holds_target(&slots[at]);
        Ok(Member { input, slots: slots[at].clone(), lateral, optional, is_stable })
    }

    /// The stored form of the row to change is not carried through a hash table or a temporary file.
    pub(super) fn holds_target(&self, slots: &BitSet) -> bool {
        self.target.is_some_and(|target| slots.contains(target))
    }

    /// Plans a member that is not a plain table.
    fn source(&mut self, source: Source, mut conditions: Vec<Expr>) -> Result<Planned> {
        let Planned { node, rows, cost, .. } = match source {
            Source::Subquery(subquery) => return self.subquery_source(*subquery, conditions),
            Source::Cte(scan) => self.cte_scan(scan),
            Source::SetOperation(operation) => self.set_operation(*operation, &mut conditions)?,
            Source::Values { slots, rows } => {
                let count = rows.len() as f64;
                Planned::unordered(Node::Values { slots, rows }, count, count)
            }
            Source::Functions { calls, ordinality } => {
                let node = Node::Expand { input: Box::new(Node::Single), calls, ordinality };
                Planned::unordered(node, UNKNOWN_ROWS, UNKNOWN_ROWS)
            }
            Source::Join(join) if join.kind == JoinKind::Full => {
                let slots = [join.left.slots(), join.right.slots()];
                let left = self.join(vec![join.left], Vec::new(), Goal::default())?;
                let right = self.join(vec![join.right], Vec::new(), Goal::default())?;
                let mut hash = hash_join(left.node, right.node, &slots[0], &slots[1], split(join.on));
                (hash.keeps_probe, hash.keeps_build) = (true, Some(Vec::new()));
                let cost = left.cost + right.cost + right.rows * HASH_BUILD_ROW;
                hash.estimate = Estimate { rows: left.rows + right.rows, cost };
                Planned::unordered(Node::HashJoin(hash), left.rows + right.rows, cost)
            }
            source => return self.join(vec![source], conditions, Goal::default()),
        };
        let rows = (rows * self.selectivity(&conditions)).max(1.0);
        Ok(Planned::unordered(node.filtered(conditions), rows, cost))
    }

    fn assemble(&mut self, joining: Joining, steps: Vec<Step>, is_ordered: bool) -> Node {
        let Joining { members, mut pool, outer, .. } = joining;
        let mut members: Vec<_> = members.into_iter().map(Some).collect();
        let (mut joined, mut outer_slots) = (BitSet::default(), BitSet::default());
        let mut due = |joined: &BitSet| -> Vec<_> {
            pool.extract_if(.., |condition| condition.members.is_subset(joined)).collect()
        };
        let exprs =
            |list: Vec<Condition>| list.into_iter().map(|condition| condition.expr).collect::<Vec<_>>();
        let mut node = Node::Single.filtered(exprs(due(&joined)));
        for Step { member: at, method, path, estimate } in steps {
            let member = members[at].take().expect("each member is joined once");
            joined.insert(at);
            let optional = member.optional.is_some();
            let (on, after) = match member.optional {
                Some(on) => (on, due(&joined)),
                None => (due(&joined), Vec::new()),
            };
            let (pushed, on) = on.into_iter().partition(|condition| method.pushes(condition, at));
            let mut inner = match (member.input, path) {
                (Input::Table(relation, rows), Some(path)) => {
                    self.scan(&relation, rows, &path, &exprs(pushed))
                }
                (Input::Planned(planned), _) => planned.node.filtered(exprs(pushed)),
                (Input::Table(..), None) => unreachable!("a table's step has a path"),
            };
            node = match method {
                Method::Loop if matches!(node, Node::Single) && !optional => inner,
                Method::Loop
                    if !optional
                        && let Node::Compute { input, values } = &mut inner
                        && matches!(**input, Node::Single) =>
                {
                    node.computing(std::mem::take(values))
                }
                Method::Loop => Node::NestedLoop {
                    outer: Box::new(node),
                    inner: Box::new(inner),
                    padding: optional.then(Vec::new),
                },
                Method::HashInner => {
                    let mut hash = hash_join(node, inner, &outer_slots, &member.slots, exprs(on));
                    (hash.keeps_probe, hash.estimate) = (optional, estimate);
                    hash.probed.take_if(|_| is_ordered || self.holds_target(&outer_slots));
                    Node::HashJoin(hash)
                }
                Method::HashOnce => {
                    let known: BitSet = outer_slots.iter().chain(outer.iter()).collect();
                    let mut hash = hash_join(node, inner, &known, &member.slots, exprs(on));
                    let kept = Kept {
                        slot: self.binder.temporary(),
                        is_lazy: joined.iter().count() == 1 && !optional,
                    };
                    (hash.keeps_probe, hash.estimate, hash.kept, hash.probed) =
                        (optional, estimate, Some(kept), None);
                    Node::HashJoin(hash)
                }
                Method::HashOuter => {
                    let mut hash = hash_join(inner, node, &member.slots, &outer_slots, exprs(on));
                    (hash.keeps_build, hash.estimate) = (optional.then(Vec::new), estimate);
                    hash.probed.take_if(|_| self.holds_target(&member.slots));
                    Node::HashJoin(hash)
                }
            }
            .filtered(exprs(after));
            outer_slots.extend(member.slots.iter());
        }
        node
    }
}

pub fn hash_join(
    probe: Node,
    build: Node,
    probe_slots: &BitSet,
    build_slots: &BitSet,
    on: Vec<Expr>,
) -> Box<HashJoin> {
    let (mut probe_keys, mut build_keys, mut conditions) = (Vec::new(), Vec::new(), Vec::new());
    for mut condition in on {
        if let Some(side) = hash_side(&condition, probe_slots, build_slots) {
            build_keys.push(condition.args[side].take());
            probe_keys.push(condition.args[1 - side].take());
        } else {
            conditions.push(condition);
        }
    }

    Box::new(HashJoin {
        probe,
        build,
        probe_keys,
        build_keys,
        conditions,
        saved: Vec::new(),
        keeps_probe: false,
        keeps_build: None,
        probed: Some(Vec::new()),
        kept: None,
        wants_match: None,
        estimate: Estimate::default(),
    })
}
