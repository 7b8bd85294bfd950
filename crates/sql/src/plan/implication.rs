//! Matches a query's expressions with those of an index.
//!
//! A partial index serves a query whose conditions imply its predicate:
//!
//! ```text
//! state = 'new' AND n > 5      implies      state IN ('new', 'retry'),  n >= 0,  n IS NOT NULL
//! ```
//!
//! The proof may need the value of a hidden literal. Looking at one pins it, whatever the answer, so
//! that `state = 'new'` and `state = 'done'` each get the plan that suits them.

use std::cmp::Ordering;
use std::rc::Rc;

use cohort_types::function::{Comparison, Volatility};
use cohort_types::{Type, Value, compare};
use cohort_wire::Result;

use super::index_path::{KeyCondition, Test};
use super::{BitSet, Expr, Op, Planner};
use crate::bind::Relation;
use crate::catalog::Index;
use crate::exec;

/// An index, with its expressions over the slots of one mention of its table.
pub struct BoundIndex {
    pub index: Rc<Index>,
    pub keys: Vec<Expr>,
    /// Conditions that all hold for the rows in the index.
    pub predicate: Vec<Expr>,
}

/// A condition read as `key comparison value`, for at least one of some values.
struct Restriction<'e> {
    key: &'e Expr,
    comparison: Comparison,
    operand: Operand<'e>,
}

enum Operand<'e> {
    One(&'e Expr),
    AnyOf(&'e Expr),
    Truth(bool),
}

/// The ways to read a condition as a restriction.
fn restrictions(condition: &Expr) -> Vec<Restriction<'_>> {
    let new = |key, comparison, operand| Restriction { key, comparison, operand };
    match (&condition.op, &condition.args[..]) {
        (&Op::Compare(comparison), [left, right]) => {
            vec![
                new(left, comparison, Operand::One(right)),
                new(right, comparison.commuted(), Operand::One(left)),
            ]
        }
        (Op::In(_), [key, array]) => vec![new(key, Comparison::Eq, Operand::AnyOf(array))],
        (Op::Not, [key]) => vec![new(key, Comparison::Eq, Operand::Truth(false))],
        _ => vec![new(condition, Comparison::Eq, Operand::Truth(true))],
    }
}

/// Whether `x known a` implies `x wanted b`, given how `a` compares with `b`.
fn narrows(known: Comparison, wanted: Comparison, order: Ordering) -> bool {
    use Comparison::{Eq, Ge, Gt, Le, Lt, Ne};
    match (known, wanted) {
        (Eq, _) => wanted.holds(order),
        (Lt, Lt | Le | Ne) | (Le, Le) => order.is_le(),
        (Le, Lt | Ne) => order.is_lt(),
        (Gt, Gt | Ge | Ne) | (Ge, Ge) => order.is_ge(),
        (Ge, Gt | Ne) => order.is_gt(),
        (Ne, Ne) => order.is_eq(),
        _ => false,
    }
}

impl Planner<'_> {
    /// The indexes of a relation.
    pub(super) fn bind_indexes(&mut self, relation: &Relation) -> Result<Vec<Rc<BoundIndex>>> {
        let catalog = self.binder.session.catalog.current();
        let bind = |index: &Rc<Index>| {
            let (mut keys, condition) = self.binder.index_exprs(relation, index)?;
            let mut predicate = Vec::new();
            condition.into_iter().for_each(|condition| condition.split_into(&mut predicate));
            keys.iter_mut().chain(&mut predicate).for_each(|expr| self.simplify(expr));
            Ok(Rc::new(BoundIndex { index: Rc::clone(index), keys, predicate }))
        };
        catalog.indexes(relation.table.oid).iter().map(bind).collect()
    }

    /// Whether an expression of the query computes the same as one of an index.
    pub(super) fn matches(&self, own: &Expr, indexed: &Expr) -> bool {
        let same_op = match (&own.op, &indexed.op) {
            (Op::Slot(a), Op::Slot(b)) => return a == b,
            (_, Op::Const(value)) => {
                return own.ty == indexed.ty && self.constant(own).as_ref() == Some(value);
            }
            (Op::In(_), Op::In(_)) | (Op::Once(_), Op::Once(_)) => true,
            (a, b) => a == b && own.ty == indexed.ty,
        };
        same_op
            && own.args.len() == indexed.args.len()
            && own.args.iter().zip(&indexed.args).all(|(a, b)| self.matches(a, b))
    }

    pub(super) fn implies_all(&self, conditions: &[&Expr], predicate: &[Expr]) -> bool {
        predicate.iter().all(|wanted| {
            conditions.iter().any(|known| self.implies(known, wanted))
                || match wanted.op {
                    Op::And => self.implies_all(conditions, &wanted.args),
                    Op::Or => wanted.args.chunks(1).any(|arm| self.implies_all(conditions, arm)),
                    _ => false,
                }
        })
    }

    /// A test for run time under which the conditions imply `wanted`: `n > $1` implies `n > 5` if `$1 >= 5`.
    pub(super) fn guard(&self, wanted: &Expr, usable: &[KeyCondition]) -> Option<Expr> {
        use Comparison::{Eq, Ge, Gt, Le, Lt, Ne};
        let is_fixed = |expr: &Expr| {
            let mut slots = BitSet::default();
            self.add_free_slots(expr, &mut slots);
            slots.is_empty() && !expr.has_subquery()
        };
        let truth = |truth| Expr::constant(truth, Type::BOOL, 0);
        let (key, op, operand) = match (&wanted.op, &wanted.args[..]) {
            (&Op::Compare(own), [key, operand]) => (key, Op::Compare(own), operand.clone()),
            (Op::In(_), [key, array]) => (key, Op::In(None), array.clone()),
            (Op::Not, [key]) => (key, Op::Compare(Eq), truth(false)),
            _ => (wanted, Op::Compare(Eq), truth(true)),
        };
        let is_open = |known: &&KeyCondition| {
            known.key().ty == key.ty
                && self.matches(known.key(), key)
                && is_fixed(known.value())
                && is_fixed(&operand)
                && (self.constant(known.value()).is_none() || self.constant(&operand).is_none())
        };
        usable.iter().filter(is_open).find_map(|known| {
            let op = match (known.test, &op) {
                (Test::Compare(Eq), _)
                | (Test::Compare(Ge), Op::Compare(Gt | Ge))
                | (Test::Compare(Le), Op::Compare(Lt | Le)) => op.clone(),
                (Test::Compare(Gt), Op::Compare(Gt | Ge)) => Op::Compare(Ge),
                (Test::Compare(Lt), Op::Compare(Lt | Le)) => Op::Compare(Le),
                (Test::Compare(Ne), Op::Compare(Ne)) | (Test::In, Op::In(_)) => Op::Compare(Eq),
                _ => return None,
            };
            Some(Expr::boolean(op, vec![known.value().clone(), operand.clone()], wanted.offset))
        })
    }

    fn implies(&self, known: &Expr, wanted: &Expr) -> bool {
        match (&known.op, &wanted.op) {
            (Op::Or, _) => known.args.iter().all(|arm| self.implies(arm, wanted)),
            (_, Op::And) => wanted.args.iter().all(|part| self.implies(known, part)),
            (Op::And, _) => known.args.iter().any(|part| self.implies(part, wanted)),
            (_, Op::Or) => wanted.args.iter().any(|arm| self.implies(known, arm)),
            _ if self.matches(known, wanted) => true,
            // A record can equal another, and yet have a NULL in it.
            (_, Op::IsNull(false)) => {
                wanted.args[0].ty != Type::RECORD
                    && restrictions(known).iter().any(|known| self.matches(known.key, &wanted.args[0]))
            }
            _ => {
                let wanted = restrictions(wanted);
                restrictions(known)
                    .iter()
                    .any(|known| wanted.iter().any(|wanted| self.restricts(known, wanted)))
            }
        }
    }

    fn restricts(&self, known: &Restriction<'_>, wanted: &Restriction<'_>) -> bool {
        let Some(allowed) = self.values(&wanted.operand) else { return false };
        let is_allowed = |value: &Value| {
            allowed.iter().any(|bound| {
                narrows(known.comparison, wanted.comparison, compare(known.key.ty, value, bound))
            })
        };
        known.key.ty == wanted.key.ty
            && self.matches(known.key, wanted.key)
            && self.values(&known.operand).is_some_and(|values| values.iter().all(is_allowed))
    }

    /// Leaves out NULLs, which no comparison holds for.
    fn values(&self, operand: &Operand<'_>) -> Option<Vec<Value>> {
        let mut values = match *operand {
            Operand::One(value) => vec![self.constant(value)?],
            Operand::AnyOf(array) => self.constant(array)?.elements().to_vec(),
            Operand::Truth(truth) => vec![truth.into()],
        };
        values.retain(|value| !value.is_null());
        Some(values)
    }

    /// The value of an expression that depends on nothing but the statement's text.
    fn constant(&self, expr: &Expr) -> Option<Value> {
        let (mut inputs, mut values, mut positions) = (Vec::new(), Vec::new(), Vec::new());
        let varying = expr.find(&mut |node| match node.op {
            Op::Slot(slot) => {
                let Some((position, value)) =
                    self.binder.hidden_literal(slot).or_else(|| self.binder.hidden_label(slot))
                else {
                    return true;
                };
                inputs.push((values.len(), slot));
                values.push(value);
                positions.push(position as usize);
                false
            }
            Op::Once(_) => false,
            // No setting changes what an enum's label stands for.
            Op::Cast(cast) if cast.to.scalar().is_enum() => false,
            _ => node.op.volatility() != Volatility::Immutable,
        });
        if varying.is_some() {
            return None;
        }
        self.consulted.borrow_mut().extend(positions);
        exec::evaluate(self.binder.session, expr, self.binder.frame_size(), &inputs, &values).ok()
    }
}
