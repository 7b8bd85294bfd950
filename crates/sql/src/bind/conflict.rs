//! ON CONFLICT.

use cohort_syntax::ast::{self, ConflictAction, ConflictTarget};
use cohort_wire::{Error, Result, error};

use super::scope::Range;
use super::view::Target;
use super::write::redirect;
use super::{Arbiters, Binder, Clause, ConflictUpdate, OnConflict, Relation};
use crate::catalog::Rights;
use crate::plan::Expr;

impl Binder<'_> {
    /// `proposed` is the row to insert, and the scope's only range. Returns the range of the existing row too.
    pub(super) fn on_conflict(
        &mut self,
        clause: &ast::OnConflict,
        proposed: &Target,
    ) -> Result<(OnConflict, Range)> {
        let (existing, mut range) =
            self.table_range(proposed.relation.table.clone(), Some(&proposed.relation.name));
        range.requirement.clone_from(&proposed.range.requirement);
        if proposed.range.view.is_some() {
            range = proposed.range.clone();
            if range.columns.iter().any(|(_, column)| column.has_subquery()) {
                return Err(
                    Error::unsupported("ON CONFLICT on a view with a subquery as a column").at(clause.offset)
                );
            }
            for (from, to) in proposed.relation.slots().zip(existing.slots()) {
                range.columns.iter_mut().for_each(|(_, column)| redirect(column, from, to));
            }
        }
        let inserted = std::mem::replace(&mut self.scope().ranges[0], range.clone());
        let arbiters = self.with_plain_literals(|binder| binder.arbiters(&clause.target, &existing))?;
        if let Arbiters::Named(index) = &arbiters {
            proposed.uses(Rights::SELECT, &index.columns().collect::<Vec<_>>());
        }
        let update = match &clause.action {
            ConflictAction::Nothing => None,
            ConflictAction::Update { assignments, filter } => {
                let name = Some("excluded".to_owned());
                self.scope().ranges.push(Range {
                    name,
                    relation: None,
                    view: None,
                    system_columns: Vec::new(),
                    ..inserted
                });
                let target = Target {
                    relation: existing.clone(),
                    range: range.clone(),
                    filter: Vec::new(),
                    is_barrier: false,
                    levels: proposed.levels.clone(),
                    defaults: proposed.defaults.clone(),
                };
                let (columns, values) = self.assignments(&target, assignments)?;
                let filter = self.conditions(filter.as_ref(), Clause::Where)?;
                self.scope().ranges.pop();
                Some(ConflictUpdate { columns, values, filter })
            }
        };
        Ok((OnConflict { existing, arbiters, update }, range))
    }

    fn arbiters(&mut self, target: &ConflictTarget, existing: &Relation) -> Result<Arbiters> {
        Ok(match target {
            ConflictTarget::Any => Arbiters::All,
            ConflictTarget::Index { keys, predicate } => {
                let keys = keys.iter().map(|key| self.arbiter_key(key)).collect::<Result<_>>()?;
                let predicate =
                    predicate.as_ref().map(|predicate| self.table_expr(predicate, Clause::IndexPredicate));
                Arbiters::Inferred { keys, predicate: predicate.transpose()? }
            }
            ConflictTarget::Constraint(ast::Ident { name, .. }) => {
                let (table, catalog) = (&existing.table, self.session.catalog.current());
                let mut indexes = catalog.indexes(table.oid).iter();
                if let Some(index) = indexes.find(|index| index.constraint.is_some() && index.name == *name) {
                    Arbiters::Named(index.clone())
                } else if table.constraint_names().any(|own| own == name) {
                    return Err(error!(
                        WRONG_OBJECT_TYPE,
                        "constraint in ON CONFLICT clause has no associated index"
                    ));
                } else {
                    return Err(error!(
                        UNDEFINED_OBJECT,
                        "constraint \"{name}\" for table \"{}\" does not exist", table.name
                    ));
                }
            }
        })
    }

    fn arbiter_key(&mut self, key: &ast::IndexKey) -> Result<Expr> {
        let expr: &ast::Expr = &key.expr.node;
        let refused = if key.descending { "ASC/DESC" } else { "NULLS FIRST/LAST" };
        if key.descending || key.nulls_first {
            return Err(error!(INVALID_COLUMN_REFERENCE, "{refused} is not allowed in ON CONFLICT clause")
                .at(expr.offset));
        }
        if key.collation.is_some() || key.operator_class.is_some() {
            return Err(Error::unsupported("a collation or operator class in ON CONFLICT").at(expr.offset));
        }
        self.table_expr(expr, Clause::IndexExpression)
    }
}
