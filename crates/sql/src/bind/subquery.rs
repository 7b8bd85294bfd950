//! Subqueries in expressions.

use cohort_syntax::ast;
use cohort_types::Type;
use cohort_types::function::Comparison;
use cohort_wire::{Result, error};

use super::expr::{Shared, array_of};
use super::{Binder, Clause, Query};
use crate::plan::{Expr, Op, SubqueryResult};

fn require_one_column(query: &Query, offset: u32) -> Result<&Expr> {
    match query.outputs() {
        [column] => Ok(column),
        _ => Err(error!(SYNTAX_ERROR, "subquery must return only one column").at(offset)),
    }
}

fn require_columns(query: &Query, count: usize, offset: u32) -> Result<()> {
    if query.names.len() == count {
        return Ok(());
    }
    let amount = if query.names.len() > count { "many" } else { "few" };
    Err(error!(SYNTAX_ERROR, "subquery has too {amount} columns").at(offset))
}

/// The columns of a subquery's row, given the expression that holds it.
fn unpack(row: &Expr, types: &[Type]) -> Vec<Expr> {
    match types {
        &[ty] => vec![Expr { ty, ..row.clone() }],
        _ => types.iter().enumerate().map(|(at, &ty)| row.clone().wrap(Op::Field(at), ty)).collect(),
    }
}

fn output_types(query: &Query) -> Vec<Type> {
    query.outputs().iter().map(|output| output.ty).collect()
}

impl Binder<'_> {
    pub(super) fn nested_query(&mut self, query: &ast::Query, offset: u32) -> Result<Query> {
        let place = match self.scope().clause {
            Clause::Check => "check constraint",
            Clause::Default => "DEFAULT expression",
            Clause::IndexExpression => "index expression",
            Clause::IndexPredicate => "index predicate",
            Clause::Transform => "transform expression",
            Clause::CopyWhere => "COPY FROM WHERE condition",
            Clause::Execute => "EXECUTE parameter",
            _ => return self.query(query),
        };
        Err(error!(FEATURE_NOT_SUPPORTED, "cannot use subquery in {place}").at(offset))
    }

    fn subquery(&mut self, mut query: Query, result: SubqueryResult, ty: Type, offset: u32) -> Expr {
        let volatile = query.is_volatile();
        let op = Op::Subquery { id: self.subqueries.len(), result, volatile };
        let expr = Expr::new(op, query.outer.clone(), ty, offset);
        self.subqueries.push(query);
        expr
    }

    pub(super) fn scalar_query(&mut self, query: &ast::Query, offset: u32) -> Result<Expr> {
        let query = self.nested_query(query, offset)?;
        let &Expr { ty, typmod, .. } = require_one_column(&query, offset)?;
        Ok(self.subquery(query, SubqueryResult::Single, ty, offset).with_typmod(typmod))
    }

    /// A subquery of at most one row, as a row constructor.
    pub(super) fn row_query(
        &mut self,
        query: &ast::Query,
        width: usize,
        shared: &mut Shared,
        offset: u32,
    ) -> Result<Expr> {
        let query = self.nested_query(query, offset)?;
        require_columns(&query, width, offset)?;
        Ok(Expr::row(self.single_row(query, shared, offset), offset))
    }

    /// The columns of a subquery of at most one row.
    pub(super) fn single_row(&mut self, query: Query, shared: &mut Shared, offset: u32) -> Vec<Expr> {
        let types = output_types(&query);
        let row = self.subquery(query, SubqueryResult::Single, Type::RECORD, offset);
        unpack(&self.share(row, shared), &types)
    }

    pub(super) fn exists(&mut self, query: &ast::Query, offset: u32) -> Result<Expr> {
        let mut query = self.nested_query(query, offset)?;
        if query.order.is_empty() && query.distinct == super::Distinct::No {
            query.targets.clear();
            query.names.clear();
        }
        Ok(self.subquery(query, SubqueryResult::Exists, Type::BOOL, offset))
    }

    pub(super) fn array_query(&mut self, query: &ast::Query, offset: u32) -> Result<Expr> {
        let query = self.nested_query(query, offset)?;
        let &Expr { ty, typmod, .. } = require_one_column(&query, offset)?;
        let result = if ty.is_array() { SubqueryResult::Stacked } else { SubqueryResult::List };
        Ok(self.subquery(query, result, array_of(ty, offset)?, offset).with_typmod(typmod))
    }

    pub(super) fn quantified_query(
        &mut self,
        symbol: &str,
        all: bool,
        left: &ast::Expr,
        query: &ast::Query,
        offset: u32,
    ) -> Result<Expr> {
        let mut query = self.nested_query(query, offset)?;
        let mut left = self.expr(left)?;
        if !left.is_row_constructor() {
            left = Expr::row(vec![left], offset);
        }
        require_columns(&query, left.args.len(), offset)?;
        let (slot, types) = (self.temporary(), output_types(&query));
        let mut right = unpack(&Expr::slot(slot, Type::RECORD, offset), &types);
        let mut shared = Shared::default();
        let test = if let [column] = &mut right[..] {
            let mut test = self.operator(symbol, vec![left.args.remove(0), column.take()], offset)?;
            if test.ty != Type::BOOL {
                let ty = test.ty;
                return Err(error!(
                    DATATYPE_MISMATCH,
                    "row comparison operator must yield type boolean, not type {ty}"
                )
                .at(offset));
            }
            // Once the subquery itself casts its column, the list can be hashed or looked up in an index.
            let element = test.args[1].ty;
            if element != types[0] {
                query = self.select_from(query);
                query.targets[0] = self.implicit(query.targets[0].take(), element)?;
            }
            let list = self.subquery(query, SubqueryResult::List, element.array().unwrap_or(element), offset);
            return Ok(self.quantified(test.op, all, test.args[0].take(), list, element, offset));
        } else {
            let left = self.share(left, &mut shared);
            let test = self.compare(symbol, left, Expr::row(right, offset), offset)?;
            let (joined_by, comparison) =
                if all { (Op::Or, Comparison::Ne) } else { (Op::And, Comparison::Eq) };
            if test.op == joined_by && test.args.iter().all(|pair| pair.op == Op::Compare(comparison)) {
                return Ok(shared.around(self.row_in(test.args, query, offset)?.negated_if(all)));
            }
            test
        };
        let list = self.subquery(query, SubqueryResult::List, array_of(Type::RECORD, offset)?, offset);
        Ok(shared.around(Expr::boolean(Op::Each { slot, all }, vec![list, test], offset)))
    }

    /// `(a, b) IN (query)`, given the comparison of each field with its column.
    fn row_in(&mut self, mut pairs: Vec<Expr>, mut query: Query, offset: u32) -> Result<Expr> {
        if pairs.iter().zip(query.outputs()).any(|(pair, output)| pair.args[1].ty != output.ty) {
            query = self.select_from(query);
            for (pair, output) in pairs.iter().zip(&mut query.targets) {
                *output = self.implicit(output.take(), pair.args[1].ty)?;
            }
        }
        let row = Expr::row(pairs.iter_mut().map(|pair| pair.args[0].take()).collect(), offset);
        let list = self.subquery(query, SubqueryResult::List, array_of(Type::RECORD, offset)?, offset);
        Ok(Expr::boolean(Op::RowIn(None), vec![row, list], offset))
    }
}
