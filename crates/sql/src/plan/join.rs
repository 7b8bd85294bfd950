//! Plans a FROM clause with its conditions.
//!
//! The tree of joins is flattened into a list of members and a pool of conditions. The right side of a
//! left join is one member, which keeps its ON clause to itself:
//!
//! ```text
//! a JOIN b ON p LEFT JOIN c ON q, d WHERE r       members a, b, c (optional, on q), d; pool p, r
//! ```
//!
//! [`super::join_order`] then picks an order and a method for each member, and every condition is
//! applied as soon as the members that it reads have been joined.

use cohort_syntax::ast::JoinKind;
use cohort_types::function::Comparison;
use cohort_types::key::Order;
use cohort_wire::Result;

use super::estimate::{HASH_BUILD_ROW, UNKNOWN_ROWS};
use super::join_order::{Method, Step};
use super::{BitSet, Expr, HashJoin, Node, Op, Planned, Planner};
use crate::bind::{Join, Limit, Relation, Source};
use crate::exec::check_stack;

pub struct Member {
    pub input: Input,
    pub slots: BitSet,
    /// The members whose columns a LATERAL one reads.
    pub lateral: BitSet,
    /// The ON clause of the left join that this is the right side of.
    pub optional: Option<Vec<Condition>>,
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
}

/// What the query does with the rows of a join.
#[derive(Clone, Copy, Default)]
pub struct Goal<'a> {
    pub order: &'a [(Expr, Order)],
    /// How many rows it takes, if not all.
    pub rows: Option<f64>,
}

impl Condition {
    fn new(expr: Expr, slots: &[BitSet]) -> Self {
        // A volatile condition must run once for each row of the whole join.
        let volatile = expr.is_volatile();
        let members = (0..slots.len()).filter(|&member| volatile || expr.reads_any(&slots[member])).collect();
        Self { expr, members }
    }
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

/// Whether the expression is sure not to be true when all of `slots` are NULL.
fn rejects_nulls(expr: &Expr, slots: &BitSet) -> bool {
    let is_null = |arg: &Expr| arg.as_slot().is_some_and(|slot| slots.contains(slot));
    match expr.op {
        Op::Compare(_) => expr.args.iter().any(is_null),
        Op::In(_) | Op::IsNull(false) => is_null(&expr.args[0]),
        _ => is_null(expr),
    }
}

fn split(conditions: Vec<Expr>) -> Vec<Expr> {
    let mut parts = Vec::new();
    conditions.into_iter().for_each(|condition| condition.split_into(&mut parts));
    parts
}

/// Appends the members of `source`, each with its ON clause if it is optional.
fn flatten(source: Source, members: &mut Vec<(Source, Option<Vec<Expr>>)>, pool: &mut Vec<Expr>) {
    match source {
        Source::Subquery(subquery) if subquery.is_transparent() => {
            pool.extend(split(subquery.query.filter));
            subquery.query.from.into_iter().for_each(|source| flatten(source, members, pool));
        }
        Source::Join(join) if join.kind != JoinKind::Full => {
            let Join { kind, left, right, on } = *join;
            let right_slots = right.slots();
            if kind == JoinKind::Inner || pool.iter().any(|condition| rejects_nulls(condition, &right_slots))
            {
                pool.extend(split(on));
                flatten(left, members, pool);
                flatten(right, members, pool);
            } else {
                flatten(left, members, pool);
                members.push((right, Some(split(on))));
            }
        }
        source => members.push((source, None)),
    }
}

impl Planner<'_> {
    pub(super) fn join(&mut self, from: Vec<Source>, filter: Vec<Expr>, goal: Goal<'_>) -> Result<Planned> {
        check_stack()?;
        let (mut sources, mut pool) = (Vec::new(), split(filter));
        from.into_iter().for_each(|source| flatten(source, &mut sources, &mut pool));
        Limit::JOINED_RELATIONS.check(sources.len())?;
        let slots: Vec<_> = sources.iter().map(|(source, _)| source.slots()).collect();
        let conditions =
            |list: Vec<Expr>| list.into_iter().map(|expr| Condition::new(expr, &slots)).collect();
        let mut pool: Vec<_> = conditions(pool);
        let mut members = Vec::new();
        for (at, (mut source, on)) in sources.into_iter().enumerate() {
            let mut reads = BitSet::default();
            source.for_each_expr(&mut |expr, _| expr.add_slots_to(&mut reads));
            let others = (0..slots.len()).filter(|&other| other != at);
            let lateral = others.filter(|&other| !slots[other].common(&reads).is_empty()).collect();
            let mut optional = on.map(conditions);
            let input = if let Source::Table(relation) = source {
                let rows = self.measure(&relation)?;
                Input::Table(relation, rows)
            } else {
                let is_own = |condition: &mut Condition| condition.members.iter().eq([at]);
                let own = optional.as_mut().unwrap_or(&mut pool).extract_if(.., is_own);
                Input::Planned(self.source(source, own.map(|condition| condition.expr).collect())?)
            };
            members.push(Member { input, slots: slots[at].clone(), lateral, optional });
        }
        let order = self.join_order(&members, &pool, goal)?;
        let node = self.assemble(members, pool, order.steps);
        Ok(Planned { node, rows: order.rows, cost: order.cost, ordered: order.ordered })
    }

    /// Plans a member that is not a plain table.
    fn source(&mut self, source: Source, mut conditions: Vec<Expr>) -> Result<Planned> {
        let (node, rows, cost) = match source {
            Source::Subquery(subquery) => return self.subquery_source(*subquery, conditions),
            Source::Cte(scan) => self.cte_scan(scan),
            Source::SetOperation(operation) => self.set_operation(*operation, &mut conditions)?,
            Source::Values { slots, rows } => {
                let count = rows.len() as f64;
                (Node::Values { slots, rows }, count, count)
            }
            Source::Functions { calls, ordinality, .. } => (
                Node::Expand { input: Box::new(Node::Single), calls, ordinality },
                UNKNOWN_ROWS,
                UNKNOWN_ROWS,
            ),
            Source::Join(join) if join.kind == JoinKind::Full => {
                let slots = [join.left.slots(), join.right.slots()];
                let left = self.join(vec![join.left], Vec::new(), Goal::default())?;
                let right = self.join(vec![join.right], Vec::new(), Goal::default())?;
                let mut hash = hash_join(left.node, right.node, &slots[0], &slots[1], split(join.on));
                (hash.keeps_probe, hash.keeps_build) = (true, Some(Vec::new()));
                let cost = left.cost + right.cost + right.rows * HASH_BUILD_ROW;
                (Node::HashJoin(hash), left.rows + right.rows, cost)
            }
            source => return self.join(vec![source], conditions, Goal::default()),
        };
        let rows = (rows * self.selectivity(&conditions)).max(1.0);
        Ok(Planned { node: node.filtered(conditions), rows, cost, ordered: false })
    }

    fn assemble(&mut self, members: Vec<Member>, mut pool: Vec<Condition>, steps: Vec<Step>) -> Node {
        let mut members: Vec<_> = members.into_iter().map(Some).collect();
        let (mut joined, mut outer_slots) = (BitSet::default(), BitSet::default());
        let mut due = |joined: &BitSet| -> Vec<_> {
            pool.extract_if(.., |condition| condition.members.is_subset(joined)).collect()
        };
        let exprs =
            |list: Vec<Condition>| list.into_iter().map(|condition| condition.expr).collect::<Vec<_>>();
        let mut node = Node::Single.filtered(exprs(due(&joined)));
        for Step { member: at, method, path } in steps {
            let member = members[at].take().expect("each member is joined once");
            joined.insert(at);
            let optional = member.optional.is_some();
            let (on, after) = match member.optional {
                Some(on) => (on, due(&joined)),
                None => (due(&joined), Vec::new()),
            };
            let (pushed, on) = on.into_iter().partition(|condition| method.pushes(condition, at));
            let inner = match (member.input, path) {
                (Input::Table(relation, rows), Some(path)) => self.scan(relation, rows, path, exprs(pushed)),
                (Input::Planned(planned), _) => planned.node.filtered(exprs(pushed)),
                (Input::Table(..), None) => unreachable!("a table's step has a path"),
            };
            node = match method {
                Method::Loop if matches!(node, Node::Single) && !optional => inner,
                Method::Loop => Node::NestedLoop {
                    outer: Box::new(node),
                    inner: Box::new(inner),
                    padding: optional.then(Vec::new),
                },
                Method::HashInner => {
                    let mut hash = hash_join(node, inner, &outer_slots, &member.slots, exprs(on));
                    hash.keeps_probe = optional;
                    Node::HashJoin(hash)
                }
                Method::HashOuter => {
                    let mut hash = hash_join(inner, node, &member.slots, &outer_slots, exprs(on));
                    hash.keeps_build = optional.then(Vec::new);
                    Node::HashJoin(hash)
                }
            }
            .filtered(exprs(after));
            outer_slots.extend(member.slots.iter());
        }
        node
    }
}

fn hash_join(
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
    let saved = Vec::new();
    Box::new(HashJoin {
        probe,
        build,
        probe_keys,
        build_keys,
        conditions,
        saved,
        keeps_probe: false,
        keeps_build: None,
    })
}
