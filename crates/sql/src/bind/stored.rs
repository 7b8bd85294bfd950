//! Expressions outside queries: defaults, checks, those of indexes, and the arguments of EXECUTE.

use std::rc::Rc;

use cohort_syntax::{ast, parse_expr};
use cohort_types::{CastContext, Type};
use cohort_wire::{Error, Result, error};

use super::coerce::REWRITE_HINT;
use super::scope::Range;
use super::{Binder, Clause, Relation};
use crate::catalog::{Column, Index, Table};
use crate::functions::internal::NEXT_IDENTITY;
use crate::plan::{Expr, Op};

impl Binder<'_> {
    /// The literals and offsets of a stored expression are not those of the statement.
    fn stored(
        &mut self,
        text: &str,
        bind: impl FnOnce(&mut Self, &ast::Expr) -> Result<Expr>,
    ) -> Result<Expr> {
        self.with_plain_literals(|binder| bind(binder, &parse_expr(text)?)).map_err(Error::without_offset)
    }

    pub(super) fn column_default(&mut self, column: &Column) -> Result<Expr> {
        match column.default.as_ref().filter(|_| !column.dropped) {
            Some(text) => self.stored(text, |binder, expr| binder.default_expr(column, expr)),
            None => Ok(Expr::null(column.ty, 0)),
        }
    }

    /// The range of a row as it is stored. An update leaves no generated column in a slot, so this computes them.
    pub(super) fn with_generated(&mut self, relation: &Relation, mut range: Range) -> Result<Range> {
        for (position, column) in relation.table.live_columns() {
            let Some(generated) = &column.generated else { continue };
            let value = self.table_text(relation, &generated.expression, Clause::Transform)?;
            let value = self.assign(value, column, "default expression")?.with_typmod(column.typmod);
            for (_, expr) in &mut range.columns {
                expr.rewrite(&mut |node| {
                    if node.as_slot() == Some(relation.first + position) {
                        *node = value.clone();
                    }
                });
            }
        }
        Ok(range)
    }

    /// A stored expression over the slots of `relation`.
    fn table_text(&mut self, relation: &Relation, text: &str, clause: Clause) -> Result<Expr> {
        self.scoped(|binder| {
            binder.scope().ranges.push(Range::of_columns(relation, &relation.table.name));
            binder.stored(text, |binder, expr| binder.table_expr(expr, clause))
        })
    }

    pub fn default_expr(&mut self, column: &Column, expr: &ast::Expr) -> Result<Expr> {
        let mut expr = self.scoped(|binder| binder.within(Clause::Default, |binder| binder.expr(expr)))?;
        expr.rewrite(&mut |node| match &mut node.op {
            Op::Call(callee) if column.identity.is_some() && callee.name() == "nextval" => {
                *callee = NEXT_IDENTITY.callee(callee.args.clone());
            }
            _ => {}
        });
        let is_typed = expr.ty != Type::UNKNOWN;
        self.assign(expr, column, "default expression")
            .map_err(|error| if is_typed { error.without_offset() } else { error })
    }

    pub fn row_expr(
        &mut self,
        table: &Rc<Table>,
        expr: &ast::Expr,
        clause: Clause,
    ) -> Result<(Relation, Expr)> {
        self.scoped(|binder| {
            let (relation, range) = binder.table_range(table.clone(), None);
            binder.scope().ranges.push(Range { system_columns: Vec::new(), ..range });
            Ok((relation, binder.table_expr(expr, clause)?))
        })
    }

    /// An index's key, a column's new value, or else a condition.
    pub(super) fn table_expr(&mut self, expr: &ast::Expr, clause: Clause) -> Result<Expr> {
        self.within(clause, |binder| match clause {
            Clause::IndexExpression => binder.expr(expr).and_then(|key| binder.typed(key)),
            Clause::Transform => binder.expr(expr),
            Clause::Check => binder.condition(expr, "CHECK"),
            _ => binder.condition(expr, "WHERE"),
        })
    }

    /// An index's keys and predicate, over the slots of `relation`.
    pub fn index_exprs(&mut self, relation: &Relation, index: &Index) -> Result<(Vec<Expr>, Option<Expr>)> {
        let mut bind = |text: &str, clause| self.table_text(relation, text, clause);
        let keys = index.keys.iter().map(|key| match &key.expression {
            Some(text) => bind(text, Clause::IndexExpression),
            None => Ok(Expr::slot(relation.first + key.column, key.ty, 0)),
        });
        let keys = keys.collect::<Result<_>>()?;
        Ok((keys, index.predicate.as_ref().map(|text| bind(text, Clause::IndexPredicate)).transpose()?))
    }

    pub fn execute_argument(&mut self, expr: &ast::Expr, ty: Type, position: usize) -> Result<Expr> {
        let expr = self.scoped(|binder| binder.within(Clause::Execute, |binder| binder.expr(expr)))?;
        self.cast(expr, ty, CastContext::Assignment, |from| {
            let number = position + 1;
            error!(
                DATATYPE_MISMATCH,
                "parameter ${number} of type {from} cannot be coerced to the expected type {ty}"
            )
            .with_hint(REWRITE_HINT)
        })
    }
}
