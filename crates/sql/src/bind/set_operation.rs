//! UNION, INTERSECT and EXCEPT, and the UNION that makes a WITH query recursive.

use cohort_syntax::ast::{self, JoinKind, QueryBody, SetOperator};
use cohort_types::{NO_TYPMOD, Type, common_type};
use cohort_wire::{Result, error};

use super::coerce::require_comparable;
use super::lock::on_set_operation;
use super::scope::Range;
use super::with::misplaced_recursion;
use super::{Binder, Clause, Query, SetOperation, Source};
use crate::plan::Expr;

pub fn operator_name(op: SetOperator) -> &'static str {
    match op {
        SetOperator::Union => "UNION",
        SetOperator::Intersect => "INTERSECT",
        SetOperator::Except => "EXCEPT",
    }
}

impl Binder<'_> {
    /// `recursive` is the query of WITH RECURSIVE that this is the body of.
    pub(super) fn set_operation(
        &mut self,
        query: &ast::Query,
        recursive: Option<&ast::Cte>,
    ) -> Result<Query> {
        // In `a UNION b UNION c`, the links nest to the left. A loop binds them, however many there are.
        let (mut links, mut first) = (Vec::new(), query);
        while let QueryBody::SetOperation { left, right, .. } = &first.body
            && (links.is_empty() || first.with.is_none())
        {
            if let Some(clause) = [first, left, right].iter().find_map(|query| query.locking.first()) {
                return Err(on_set_operation(clause.strength));
            }
            links.push(std::mem::replace(&mut first, left));
        }
        let left = self.within(Clause::FromSubquery, |binder| {
            links[1..].iter().try_rfold(binder.untyped_query(first)?, |left, link| {
                binder.level(link, |binder| binder.combine(link, left, None))
            })
        })?;
        self.combine(query, left, recursive)
    }

    /// Binds the rest of a set operation, given its left side.
    fn combine(
        &mut self,
        query: &ast::Query,
        mut left: Query,
        recursive: Option<&ast::Cte>,
    ) -> Result<Query> {
        let QueryBody::SetOperation { op, all, right, .. } = &query.body else {
            unreachable!("the query is a set operation");
        };
        let mut working_table = None;
        if let Some(cte) = recursive.filter(|_| *op == SetOperator::Union) {
            working_table = Some(self.define_working_table(cte, &left)?);
        }
        let mut right = self.within(Clause::FromSubquery, |binder| binder.untyped_query(right))?;
        working_table.take_if(|id| self.ctes[*id].mentions == 0);
        if working_table.is_some() {
            left = self.with_typed_outputs(left)?;
        }
        let columns = self.common_columns(operator_name(*op), &left, &right)?;
        if let (Some(cte), Some(id)) = (recursive, working_table) {
            check_recursive_types(&cte.name.name, &left, &columns)?;
            check_recursive_term(&cte.name.name, id, &right, None)?;
            refuse_recursive_clauses(query)?;
        }
        if !(*all && *op == SetOperator::Union) {
            columns.iter().try_for_each(|column| require_comparable(column, false))?;
        }
        let names = left.names.clone();
        (left, right) = (self.conform(left, &columns)?, self.conform(right, &columns)?);
        let outputs = names.iter().cloned().zip(columns.iter().cloned()).collect();
        self.scope().ranges.push(Range { columns: outputs, ..Range::default() });
        let operation = SetOperation {
            op: *op,
            all: *all,
            sides: [left, right],
            columns: columns.clone(),
            working_table,
        };
        let from = vec![Source::SetOperation(Box::new(operation))];
        let mut bound = Query { from, targets: columns, names, ..Query::default() };
        self.order_by(&mut bound, &query.order_by)?;
        if let Some(extra) = bound.targets.get(bound.names.len()) {
            return Err(error!(FEATURE_NOT_SUPPORTED, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause")
                .with_detail("Only result column names can be used, not expressions or functions.")
                .with_hint(
                    "Add the expression/function to every SELECT, or move the UNION into a FROM clause.",
                )
                .at(extra.start()));
        }
        self.limit(&mut bound, query)?;
        Ok(bound)
    }

    /// Gives a type and a slot to each column of the result.
    fn common_columns(&mut self, keyword: &str, left: &Query, right: &Query) -> Result<Vec<Expr>> {
        if left.names.len() != right.names.len() {
            let error = error!(SYNTAX_ERROR, "each {keyword} query must have the same number of columns");
            return Err(right
                .outputs()
                .first()
                .into_iter()
                .fold(error, |error, first| error.at(first.start())));
        }
        let column = |(a, b): (&Expr, &Expr)| {
            let ty = common_type(keyword, &[a.ty, b.ty]).map_err(|error| error.at(b.start()))?;
            let typmod = if (a.ty, a.typmod) == (b.ty, b.typmod) { a.typmod } else { NO_TYPMOD };
            Ok(Expr::slot(self.column_slot(), ty, a.start()).with_typmod(typmod))
        };
        left.outputs().iter().zip(right.outputs()).map(column).collect()
    }

    /// Casts one side's outputs to the types of the result.
    fn conform(&mut self, mut side: Query, columns: &[Expr]) -> Result<Query> {
        for (output, column) in side.targets.iter_mut().zip(columns) {
            if output.ty == Type::UNKNOWN {
                *output = self.implicit(output.take(), column.ty)?;
            }
        }
        if side.targets.iter().zip(columns).any(|(output, column)| output.ty != column.ty) {
            side = self.select_from(side);
            for (output, column) in side.targets.iter_mut().zip(columns) {
                *output = self.implicit(output.take(), column.ty)?;
            }
        }
        Ok(side)
    }
}

fn check_recursive_types(name: &str, first: &Query, columns: &[Expr]) -> Result<()> {
    for (number, (own, column)) in (1..).zip(first.outputs().iter().zip(columns)) {
        if (own.ty, own.typmod) != (column.ty, column.typmod) {
            let (own_type, overall) = (own.ty.format(own.typmod), column.ty.format(column.typmod));
            return Err(error!(
                DATATYPE_MISMATCH,
                "recursive query \"{name}\" column {number} has type {own_type} in non-recursive term but type {overall} overall"
            )
            .with_hint("Cast the output of the non-recursive term to the correct type.")
            .at(own.start()));
        }
    }
    Ok(())
}

fn refuse_recursive_clauses(query: &ast::Query) -> Result<()> {
    let order = query.order_by.first().map(|item| &item.expr);
    for (clause, expr) in
        [("ORDER BY", order), ("OFFSET", query.skip.as_deref()), ("LIMIT", query.limit.as_deref())]
    {
        if let Some(expr) = expr {
            return Err(error!(FEATURE_NOT_SUPPORTED, "{clause} in a recursive query is not implemented")
                .at(expr.offset));
        }
    }
    Ok(())
}

/// Refuses a mention of working table `id` where more rows in it could mean fewer in the result.
/// `place` says why the query as a whole is such a place, if it is.
fn check_recursive_term(name: &str, id: usize, query: &Query, place: Option<&'static str>) -> Result<()> {
    let has_aggregates = query.grouping.as_ref().is_some_and(|grouping| !grouping.aggregates.is_empty());
    let mut sources: Vec<_> = query.from.iter().map(|source| (source, place)).collect();
    while let Some((source, place)) = sources.pop() {
        match source {
            Source::Cte(scan) if scan.id == id => {
                if let Some(place) = place {
                    return Err(misplaced_recursion(name, place).at(scan.offset));
                } else if has_aggregates {
                    let message = "aggregate functions are not allowed in a recursive query's recursive term";
                    return Err(error!(INVALID_RECURSION, "{message}").at(scan.offset));
                }
            }
            Source::Join(join) => {
                let outer = |is_nullable: bool| is_nullable.then_some("within an outer join").or(place);
                sources.push((&join.left, outer(join.kind == JoinKind::Full)));
                sources.push((&join.right, outer(join.kind != JoinKind::Inner)));
            }
            Source::Subquery(subquery) => check_recursive_term(name, id, &subquery.query, place)?,
            Source::SetOperation(operation) => {
                for (side, is_right) in operation.sides.iter().zip([false, true]) {
                    let place = match operation.op {
                        SetOperator::Intersect if operation.all => Some("within INTERSECT"),
                        SetOperator::Except if operation.all || is_right => Some("within EXCEPT"),
                        _ => place,
                    };
                    check_recursive_term(name, id, side, place)?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}
