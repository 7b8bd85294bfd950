//! Plans INSERT, UPDATE and DELETE, and the recheck that they share with row locks.

use std::rc::Rc;

use cohort_syntax::ast::JoinKind;
use cohort_wire::{Result, error};

use super::{
    Action, BitSet, Change, Columns, Conflict, Expr, Insert, Node, Op, Planner, Recheck, Reload, Subplan,
    prune,
};
use crate::bind::{Arbiters, OnConflict, Query, Relation, Source, Statement, Write, WriteKind};
use crate::catalog::Index;
use crate::functions::internal::CURRENT_OF;
use crate::table::{Updater, Writer};

impl Planner<'_> {
    pub(super) fn statement(&mut self, statement: Statement) -> Result<Subplan> {
        let Statement { mut query, write, returns_rows, .. } = statement;
        let Some(Write { relation, kind, mut returning }) = write else { return self.subplan(query) };
        let session = self.binder.session;
        self.inline_ctes(&mut query)?;
        self.simplify_query(&mut query);
        returning.iter_mut().for_each(|output| self.simplify(output));

        let rows;
        let node = if let WriteKind::Insert(conflict) = kind {
            let is_one_row = query.from.is_empty() && query.sets.is_empty();
            let batched = !returns_rows && !is_one_row && conflict.is_none();
            let conflict = conflict.map(|conflict| self.conflict(conflict)).transpose()?;
            let writer = Writer::new(session, &relation.table)?;
            let (input, values) = self.query(query)?;
            rows = input.rows;
            Node::Insert(Box::new(Insert { input: input.node, relation, values, writer, batched, conflict }))
        } else {
            self.target = Some(relation.first);
            let recheck = recheck(&query, relation.slots().collect());
            let (input, values) = self.query(query)?;
            rows = input.rows;
            let action = if let WriteKind::Update { columns, first, system } = kind {
                Action::Update {
                    updater: Updater::new(session, &relation.table, &columns)?,
                    values,
                    first,
                    system,
                }
            } else {
                Action::Delete(Writer::new(session, &relation.table)?)
            };
            Node::Change(Box::new(Change {
                input: input.node,
                relation,
                action,
                reload: Reload::default(),
                recheck,
            }))
        };
        prune::finish(Subplan::new(node, returning, rows))
    }

    fn conflict(&mut self, conflict: OnConflict) -> Result<Conflict> {
        let OnConflict { existing, arbiters, update } = conflict;
        let arbiters = self.arbiters(&existing, arbiters)?;
        if arbiters.iter().any(|index| index.is_deferrable()) {
            let message = "ON CONFLICT does not support deferrable unique constraints/exclusion constraints as arbiters";
            return Err(error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "{message}"));
        }
        let arbiters = arbiters.iter().map(|index| index.oid).collect();
        let update = update.map(|mut update| {
            update.values.iter_mut().chain(&mut update.filter).for_each(|expr| self.simplify(expr));
            Updater::new(self.binder.session, &existing.table, &update.columns)
                .map(|updater| (update, updater))
        });
        Ok(Conflict {
            update: update.transpose()?,
            arbiters,
            existing,
            read: Columns::default(),
            kept: Vec::new(),
        })
    }

    fn arbiters(&mut self, relation: &Relation, wanted: Arbiters) -> Result<Vec<Rc<Index>>> {
        let mut indexes = self.bind_indexes(relation)?;
        indexes.retain(|bound| bound.index.unique || bound.index.is_deferrable());
        match wanted {
            Arbiters::All => {}
            Arbiters::Named(index) => return Ok(vec![index]),
            Arbiters::Inferred { mut keys, mut predicate } => {
                keys.iter_mut().chain(&mut predicate).for_each(|expr| self.simplify(expr));
                let conditions: Vec<_> = predicate.iter().collect();
                indexes.retain(|bound| {
                    keys.iter().all(|key| bound.keys.iter().any(|own| self.matches(key, own)))
                        && bound.keys.iter().all(|own| keys.iter().any(|key| self.matches(key, own)))
                        && self.implies_all(&conditions, &bound.predicate)
                });
                if indexes.is_empty() {
                    let message =
                        "there is no unique or exclusion constraint matching the ON CONFLICT specification";
                    return Err(error!(INVALID_COLUMN_REFERENCE, "{message}"));
                }
            }
        }
        Ok(indexes.iter().map(|bound| Rc::clone(&bound.index)).collect())
    }
}

/// What must be done again when the slots in `changed` have taken the values of newer row versions.
///
/// The other rows of a join stay as they are: no new partners are looked for.
pub(super) fn recheck(query: &Query, mut changed: BitSet) -> Vec<Recheck> {
    let mut steps = Vec::new();
    if !changed.is_empty() {
        recheck_query(query, &mut changed, &mut steps);
    }
    steps
}

fn recheck_query(query: &Query, changed: &mut BitSet, steps: &mut Vec<Recheck>) {
    query.from.iter().for_each(|source| recheck_source(source, changed, steps));
    require(&query.filter, changed, steps);
}

fn recheck_source(source: &Source, changed: &mut BitSet, steps: &mut Vec<Recheck>) {
    match source {
        Source::Subquery(subquery) if subquery.is_transparent() => {
            recheck_query(&subquery.query, changed, steps);
        }
        Source::Join(join) if join.kind == JoinKind::Inner => {
            recheck_source(&join.left, changed, steps);
            recheck_source(&join.right, changed, steps);
            require(&join.on, changed, steps);
        }
        Source::Join(join) => {
            recheck_source(&join.left, changed, steps);
            if join.on.iter().any(|condition| condition.reads_any(changed)) {
                let slots: Vec<_> = join.right.slots().iter().collect();
                changed.extend(slots.iter().copied());
                steps.push(Recheck::Pad { conditions: join.on.clone(), slots });
            }
        }
        _ => {}
    }
}

fn require(conditions: &[Expr], changed: &BitSet, steps: &mut Vec<Recheck>) {
    let affected =
        conditions.iter().filter(|condition| condition.reads_any(changed) || condition.is_volatile());
    // A newer version is still the row that a cursor is on.
    let mut names_cursor = |node: &Expr| matches!(&node.op, Op::Call(callee) if CURRENT_OF.is(callee));
    let affected = affected.filter(|condition| condition.find(&mut names_cursor).is_none());
    steps.extend(affected.cloned().map(Recheck::Require));
}
