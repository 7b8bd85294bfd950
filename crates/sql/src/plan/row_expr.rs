//! Expressions that stand outside any query: defaults, checks and the arguments of EXECUTE.

use std::rc::Rc;

use cohort_syntax::ast;
use cohort_types::function::Volatility;
use cohort_types::{Cast, Type, Value};
use cohort_wire::Result;

use super::{BitSet, Expr, Op, Options, Planner, Slot};
use crate::bind::{Binder, Clause, Relation};
use crate::catalog::{Column, Table};
use crate::exec;
use crate::session::Session;

/// An expression over at most one row of one table. Like a plan, it serves any session.
#[derive(Clone, Debug)]
pub struct RowExpr {
    expr: Expr,
    /// The position and slot of each column that it reads.
    inputs: Vec<(usize, Slot)>,
    frame_size: usize,
}

impl RowExpr {
    /// An expression over the rows of `table`, of the type that `clause` calls for.
    pub fn value(session: &Session, table: &Rc<Table>, expr: &ast::Expr, clause: Clause) -> Result<Self> {
        let mut binder = Binder::new(session, Options::default());
        let (relation, expr) = binder.row_expr(table, expr, clause)?;
        Ok(Self::over(binder, &relation, expr))
    }

    /// The value that a row of `table` is to have in `to`, a column whose type changes.
    pub fn converted(session: &Session, table: &Rc<Table>, expr: &ast::Expr, to: &Column) -> Result<Self> {
        let mut binder = Binder::new(session, Options::default());
        let (relation, expr) = binder.row_expr(table, expr, Clause::Transform)?;
        let expr = binder.assign(expr, to, "expression")?;
        Ok(Self::over(binder, &relation, expr))
    }

    fn over(binder: Binder<'_>, relation: &Relation, expr: Expr) -> Self {
        let mut read = BitSet::default();
        expr.add_slots_to(&mut read);
        let inputs = (relation.first..relation.ctid()).enumerate().filter(|&(_, slot)| read.contains(slot));
        Self::new(binder, expr, inputs.collect())
    }

    /// A default value, cast to its column.
    pub fn default(session: &Session, column: &Column, expr: &ast::Expr) -> Result<Self> {
        let mut binder = Binder::new(session, Options::default());
        let expr = binder.default_expr(column, expr)?;
        Ok(Self::new(binder, expr, Vec::new()))
    }

    /// The argument of EXECUTE for the parameter of type `ty` at `position`, counted from zero.
    pub fn assigned(session: &Session, expr: &ast::Expr, ty: Type, position: usize) -> Result<Self> {
        let mut binder = Binder::new(session, Options::default());
        let expr = binder.execute_argument(expr, ty, position)?;
        Ok(Self::new(binder, expr, Vec::new()))
    }

    fn new(binder: Binder<'_>, mut expr: Expr, inputs: Vec<(usize, Slot)>) -> Self {
        let mut planner = Planner::new(binder, None);
        planner.simplify(&mut expr);
        Self { expr, inputs, frame_size: planner.binder.frame_size() }
    }

    /// `row` has the table's columns by position. Only [`Self::columns`] are looked at.
    pub fn eval(&self, session: &Session, row: &[Value]) -> Result<Value> {
        exec::evaluate(session, &self.expr, self.frame_size, &self.inputs, row)
    }

    pub fn ty(&self) -> Type {
        self.expr.ty
    }

    /// Reading a constant does not count: stored text spells it so that every session reads it alike.
    pub fn volatility(&self) -> Volatility {
        let mut most = Volatility::Immutable;
        self.expr.visit(&mut |node| {
            if !matches!(node.op, Op::Once(_) | Op::Cast(Cast { from: Type::UNKNOWN, .. })) {
                most = most.max(node.op.volatility());
            }
        });
        most
    }

    pub fn is_immutable(&self) -> bool {
        self.volatility() == Volatility::Immutable
    }

    /// The positions of the columns that the expression reads, in ascending order.
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.inputs.iter().map(|&(column, _)| column)
    }
}
