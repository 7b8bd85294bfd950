//! WHERE CURRENT OF, and the cursors that it can name.

use std::rc::Rc;

use cohort_syntax::ast::Ident;
use cohort_types::Type;
use cohort_wire::{Result, error};

use super::view::Target;
use super::{Distinct, Query, Relation, Source};
use crate::catalog::Table;
use crate::functions::internal::CURRENT_OF;
use crate::plan::{Expr, Op};

/// The condition that the target's row is a version of the one that the cursor is on.
pub(super) fn condition(target: &Target, cursor: &Ident) -> Result<Expr> {
    if target.range.system_columns.is_empty() {
        return Err(error!(FEATURE_NOT_SUPPORTED, "WHERE CURRENT OF on a view is not implemented"));
    }
    let (table, offset) = (&target.relation.table, cursor.offset);
    let text = |text: &str| Expr::constant(text, Type::TEXT, offset);
    let args = vec![text(&cursor.name), Expr::constant(table.oid, Type::OID, offset), text(&table.name)];
    let call = Op::Call(CURRENT_OF.callee(CURRENT_OF.args.to_vec()));
    let versions = Expr::new(call, args, CURRENT_OF.result, offset);
    Ok(Expr::boolean(Op::In(None), vec![ctid(&target.relation), versions], offset))
}

fn ctid(relation: &Relation) -> Expr {
    Expr::slot(relation.ctid(), Type::TID, 0)
}

impl Query {
    /// Adds a TID to the outputs for each table that it locks, or else for the only one that it reads.
    /// Returns those tables.
    pub fn track_rows(&mut self) -> Vec<Rc<Table>> {
        let mut relations: Vec<_> = self.locks.iter().map(|lock| lock.relation.clone()).collect();
        if relations.is_empty() {
            relations.extend(self.only_table().cloned());
        }
        let shown = self.names.len();
        self.targets.splice(shown..shown, relations.iter().map(ctid));
        self.names.resize(shown + relations.len(), String::new());
        let moved = self.order.iter_mut().filter(|(target, _)| *target >= shown);
        moved.for_each(|(target, _)| *target += relations.len());
        relations.into_iter().map(|relation| relation.table).collect()
    }

    /// The table of which each of its rows stands for one.
    fn only_table(&self) -> Option<&Relation> {
        let merges = self.grouping.is_some() || self.distinct != Distinct::No;
        match &self.from[..] {
            _ if merges || !self.windows.is_empty() || !self.sets.is_empty() => None,
            [Source::Table(relation)] => relation.table.is_stored().then_some(relation),
            [Source::Subquery(subquery)] if subquery.is_transparent() => subquery.query.only_table(),
            _ => None,
        }
    }
}
