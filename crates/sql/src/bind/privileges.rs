//! Notes which privileges a statement needs. See [`Requirement`].
//!
//! A column of a FROM item is known by its slot, since joins and aliases give it other names. A column
//! of a statement's target is known by its name, since `old`, `new` and `excluded` give it other slots.

use std::rc::Rc;

use cohort_storage::LockMode;
use cohort_syntax::ast::QualifiedName;
use cohort_wire::Result;

use super::scope::Range;
use super::{Binder, Clause, Relation};
use crate::catalog::{Requirement, Rights, Table};
use crate::plan::Expr;

/// A statement's target, or a relation under the view that is its target.
#[derive(Clone)]
pub(super) struct Level {
    pub requirement: Rc<Requirement>,
    /// The position of each column that can be written, with that of the stored column.
    stored: Vec<(usize, usize)>,
}

impl Level {
    pub fn new(requirement: &Rc<Requirement>, range: &Range, table: &Relation) -> Self {
        let stored = requirement.positions().zip(&range.columns).filter_map(|(position, (_, column))| {
            let slot = column.as_slot().filter(|slot| table.slots().contains(slot))?;
            Some((position, slot - table.first))
        });
        Self { requirement: Rc::clone(requirement), stored: stored.collect() }
    }

    pub fn uses(&self, right: Rights, columns: &[usize]) {
        self.requirement.add(right, self.stored.iter().filter(|it| columns.contains(&it.1)).map(|it| it.0));
    }
}

impl Binder<'_> {
    /// A qualified name takes USAGE on its schema, except in the text that the catalog keeps.
    pub(super) fn use_schema(&mut self, name: &QualifiedName) -> Result<()> {
        use Clause::{Check, Default, IndexExpression, IndexPredicate, Transform};
        let is_of_table =
            matches!(self.scope().clause, Check | Default | IndexExpression | IndexPredicate | Transform);
        if is_of_table || !self.open_views.is_empty() || self.notes.is_some() {
            return Ok(());
        }
        self.dependencies.use_schema(self.session, name).map_err(|error| error.at(name.offset))
    }

    /// Opens a relation that the statement, or the view being bound, needs these rights on.
    pub(super) fn open(
        &mut self,
        name: &QualifiedName,
        mode: LockMode,
        rights: Rights,
    ) -> Result<(Rc<Table>, Rc<Requirement>)> {
        if !rights.is_empty() {
            self.use_schema(name)?;
        }
        let table = self.dependencies.open_table(self.session, name, mode)?;
        let role = self.open_views.last().and_then(|&(_, definer)| definer);
        Ok((Rc::clone(&table), self.dependencies.require(table, role, rights)))
    }

    /// From here on, a reference to a column of this FROM item reads it.
    pub(super) fn watch_columns(&mut self, range: &Range, requirement: &Rc<Requirement>) {
        let system = range.system_columns.iter().map(|column| (Requirement::SYSTEM_COLUMN, column));
        for (position, (_, column)) in requirement.positions().zip(&range.columns).chain(system) {
            self.watched.extend(column.as_slot().map(|slot| (slot, (Rc::clone(requirement), position))));
        }
    }

    /// `reference` is what a column's name, a star or a whole row stands for.
    pub(super) fn read_columns(&self, reference: &Expr) {
        reference.visit(&mut |node| {
            // A whole row looks at `ctid` only to tell whether it is there.
            if let Some((requirement, position)) = node.as_slot().and_then(|slot| self.watched.get(&slot))
                && (*position != Requirement::SYSTEM_COLUMN || reference.as_slot().is_some())
            {
                requirement.add(Rights::SELECT, [*position]);
            }
        });
    }
}
