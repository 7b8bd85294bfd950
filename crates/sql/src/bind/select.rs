//! SELECT and VALUES, with ORDER BY, DISTINCT and LIMIT.

use cohort_syntax::ast::{self, ExprKind, LiteralValue, QueryBody};
use cohort_types::Type;
use cohort_types::key::Order;
use cohort_wire::{Result, error};

use super::coerce::require_comparable;
use super::scope::Range;
use super::{Binder, Clause, Distinct, Limit, Query, Source};
use crate::exec::check_stack;
use crate::plan::{BitSet, Expr};

impl Binder<'_> {
    pub(super) fn query(&mut self, query: &ast::Query) -> Result<Query> {
        let query = self.untyped_query(query)?;
        self.with_typed_outputs(query)
    }

    pub(super) fn with_typed_outputs(&mut self, mut query: Query) -> Result<Query> {
        for target in &mut query.targets {
            *target = self.typed(target.take())?;
        }
        Ok(query)
    }

    /// Binds a query, but leaves output columns that have no type for the caller to give one.
    pub(super) fn untyped_query(&mut self, query: &ast::Query) -> Result<Query> {
        self.query_level(query, None)
    }

    /// `recursive` is the query of WITH RECURSIVE that this is the body of.
    pub(super) fn query_level(&mut self, query: &ast::Query, recursive: Option<&ast::Cte>) -> Result<Query> {
        self.level(query, |binder| match &query.body {
            QueryBody::Select(select) => binder.select(select, query),
            QueryBody::Values(rows) => binder.values(rows, query),
            QueryBody::SetOperation { .. } => binder.set_operation(query, recursive),
        })
    }

    /// Binds a query in a scope of its own, which has its WITH queries.
    pub(super) fn level(
        &mut self,
        query: &ast::Query,
        body: impl FnOnce(&mut Self) -> Result<Query>,
    ) -> Result<Query> {
        check_stack()?;
        let mut bound = self.scoped(|binder| {
            binder.with(query.with.as_ref())?;
            let mut bound = body(binder)?;
            binder.fill_witnesses(&mut bound);
            binder.close_with(&mut bound);
            Ok(bound)
        })?;
        self.note_query(query, &bound);
        bound.outer = self.outer_references(&mut bound);
        Ok(bound)
    }

    /// What a query that has just been bound reads of the queries around it.
    fn outer_references(&self, query: &mut Query) -> Vec<Expr> {
        let (mut seen, mut outer) = (BitSet::default(), Vec::new());
        if self.depth() > 0 {
            query.for_each_own_expr(&mut |expr, _| {
                expr.visit(&mut |node| {
                    let is_outer = |&slot: &usize| (1..=self.depth()).contains(&self.slots[slot].depth);
                    if let Some(slot) = node.as_slot().filter(|slot| is_outer(slot) && !seen.contains(*slot))
                    {
                        seen.insert(slot);
                        outer.push(node.clone());
                    }
                });
            });
        }
        outer
    }

    fn select(&mut self, select: &ast::Select, clauses: &ast::Query) -> Result<Query> {
        let from = self.sources(&select.from, &clauses.locking)?;
        self.name_windows(&select.windows)?;
        let (names, targets) = self.targets(&select.items)?;
        let filter = self.conditions(select.filter.as_ref(), Clause::Where)?;
        let mut query = Query { from, filter, targets, names, ..Query::default() };
        let having = self.conditions(select.having.as_ref(), Clause::Having)?;
        self.order_by(&mut query, &clauses.order_by)?;
        let keys = self.group_by(&mut query, select)?;
        self.distinct(&mut query, &select.distinct)?;
        self.limit(&mut query, clauses)?;
        query.windows = std::mem::take(&mut self.scope().windows);
        query.sets = std::mem::take(&mut self.scope().sets);
        let is_grouped =
            !select.group_by.is_empty() || select.having.is_some() || !self.scope().aggregates.is_empty();
        if is_grouped {
            self.group(&mut query, keys, having)?;
        }
        clauses.locking.iter().try_for_each(|clause| self.lock_rows(&mut query, clause))?;
        Ok(query)
    }

    /// The names and values of a select list or of RETURNING.
    pub(super) fn targets(&mut self, items: &[ast::SelectItem]) -> Result<(Vec<String>, Vec<Expr>)> {
        let mut targets = Vec::new();
        for item in items {
            if let Some(columns) = self.expand_star(&item.expr)? {
                targets.extend(columns);
            } else {
                let name = item.alias.as_deref().or_else(|| item.expr.column_name()).unwrap_or("?column?");
                targets.push((name.to_owned(), self.expr(&item.expr)?));
            }
            Limit::TARGETS.check(targets.len())?;
        }
        Ok(targets.into_iter().unzip())
    }

    fn values(&mut self, rows: &[Vec<ast::Expr>], clauses: &ast::Query) -> Result<Query> {
        if let Some(clause) = clauses.locking.first() {
            let clause = super::lock::clause_name(clause.strength);
            return Err(error!(FEATURE_NOT_SUPPORTED, "{clause} cannot be applied to VALUES"));
        }
        let mut bound: Vec<Vec<Expr>> = Vec::with_capacity(rows.len());
        for row in rows {
            let values = self.within(Clause::Values, |binder| binder.expanded(row))?;
            check_row_length(bound.first().map(Vec::len), values.len(), row)?;
            bound.push(values);
        }
        let width = bound.first().map_or(0, Vec::len);
        Limit::TARGETS.check(width)?;
        let (mut slots, mut columns) = (Vec::new(), Vec::new());
        for column in 0..width {
            let (ty, typmod) =
                self.unify("VALUES", &mut bound.iter_mut().map(|row| &mut row[column]).collect::<Vec<_>>())?;
            let slot = self.column_slot();
            slots.push(slot);
            let value = Expr::slot(slot, ty, bound[0][column].start()).with_typmod(typmod);
            columns.push((format!("column{}", column + 1), value));
        }
        let (names, targets) = columns.iter().cloned().unzip();
        self.scope().ranges.push(Range { name: Some("*VALUES*".into()), columns, ..Range::default() });
        let mut query =
            Query { from: vec![Source::Values { slots, rows: bound }], targets, names, ..Query::default() };
        self.order_by(&mut query, &clauses.order_by)?;
        self.limit(&mut query, clauses)?;
        query.windows = std::mem::take(&mut self.scope().windows);
        query.sets = std::mem::take(&mut self.scope().sets);
        if !self.scope().aggregates.is_empty() {
            self.group(&mut query, (Vec::new(), Vec::new()), Vec::new())?;
        }
        Ok(query)
    }

    /// The output column that an item of ORDER BY, GROUP BY or DISTINCT ON names or numbers, if it does.
    pub(super) fn named_target(
        &mut self,
        query: &Query,
        item: &ast::Expr,
        clause: &str,
    ) -> Result<Option<usize>> {
        let offset = item.offset;
        match &item.kind {
            ExprKind::Column(parts) if let [name] = &parts[..] => {
                let mut matches = (0..query.names.len()).filter(|&at| query.names[at] == *name);
                let Some(first) = matches.next() else { return Ok(None) };
                if !matches.all(|other| self.same(&query.targets[first], &query.targets[other])) {
                    return Err(error!(AMBIGUOUS_COLUMN, "{clause} \"{name}\" is ambiguous").at(offset));
                }
                Ok(Some(first))
            }
            ExprKind::Literal(literal) => match literal.value {
                LiteralValue::Integer(number) if (1..=query.names.len() as i64).contains(&number) => {
                    Ok(Some(number as usize - 1))
                }
                LiteralValue::Integer(number) if i32::try_from(number).is_ok() => {
                    Err(error!(INVALID_COLUMN_REFERENCE, "{clause} position {number} is not in select list")
                        .at(offset))
                }
                _ => Err(error!(SYNTAX_ERROR, "non-integer constant in {clause}").at(offset)),
            },
            _ => Ok(None),
        }
    }

    /// The position of the target that an item of ORDER BY or DISTINCT ON means. Adds one if need be.
    fn sort_target(&mut self, query: &mut Query, item: &ast::Expr, clause: &str) -> Result<usize> {
        let at = if let Some(at) = self.named_target(query, item, clause)? {
            at
        } else {
            let key = self.expr(item)?;
            query.targets.iter().position(|target| self.same(target, &key)).unwrap_or_else(|| {
                query.targets.push(key);
                query.targets.len() - 1
            })
        };
        Limit::TARGETS.check(query.targets.len())?;
        query.targets[at] = self.typed(query.targets[at].take())?;
        require_comparable(&query.targets[at], true)
            .map_err(|error| error.without_offset().at(item.offset))?;
        Ok(at)
    }

    pub(super) fn order_by(&mut self, query: &mut Query, items: &[ast::OrderBy]) -> Result<()> {
        for item in items {
            let target = self.sort_target(query, &item.expr, "ORDER BY")?;
            if query.order.iter().all(|&(earlier, _)| earlier != target) {
                query
                    .order
                    .push((target, Order { descending: item.descending, nulls_first: item.nulls_first }));
            }
        }
        Ok(())
    }

    fn distinct(&mut self, query: &mut Query, distinct: &ast::Distinct) -> Result<()> {
        match distinct {
            ast::Distinct::No => {}
            ast::Distinct::Rows => {
                if let Some(extra) = query.targets.get(query.names.len()) {
                    let message = "for SELECT DISTINCT, ORDER BY expressions must appear in select list";
                    return Err(error!(INVALID_COLUMN_REFERENCE, "{message}").at(extra.start()));
                }
                for target in &mut query.targets {
                    *target = self.typed(target.take())?;
                    require_comparable(target, false)?;
                }
                query.distinct = Distinct::Rows;
            }
            ast::Distinct::On(items) => {
                let keys = items.iter().map(|item| self.sort_target(query, item, "DISTINCT ON"));
                let keys: Vec<_> = keys.collect::<Result<_>>()?;
                let leading = query.order.iter().take_while(|(target, _)| keys.contains(target)).count();
                let sorts_by_more = leading < query.order.len();
                for (item, &key) in items.iter().zip(&keys) {
                    match query.order.iter().position(|&(target, _)| target == key) {
                        Some(at) if at < leading || !sorts_by_more => {}
                        None if !sorts_by_more => query.order.push((key, Order::ASC)),
                        _ => {
                            let message =
                                "SELECT DISTINCT ON expressions must match initial ORDER BY expressions";
                            return Err(error!(INVALID_COLUMN_REFERENCE, "{message}").at(item.offset));
                        }
                    }
                }
                query.distinct = Distinct::On(keys);
            }
        }
        Ok(())
    }

    pub(super) fn limit(&mut self, query: &mut Query, clauses: &ast::Query) -> Result<()> {
        query.skip = clauses.skip.as_ref().map(|skip| self.row_count(skip, Clause::Offset)).transpose()?;
        query.limit = clauses.limit.as_ref().map(|limit| self.row_count(limit, Clause::Limit)).transpose()?;
        query.with_ties = clauses.with_ties;
        Ok(())
    }

    fn row_count(&mut self, count: &ast::Expr, clause: Clause) -> Result<Expr> {
        let count = self.within(clause, |binder| binder.expr(count))?;
        let count = self.argument(count, Type::INT8, clause.name())?;
        self.refuse_variables(&count, clause.name())?;
        Ok(count)
    }

    pub(super) fn refuse_variables(&self, argument: &Expr, construct: &str) -> Result<()> {
        let column =
            argument.find(&mut |node| self.slot_info(node).is_some_and(|info| info.depth == self.depth()));
        column.map_or(Ok(()), |column| {
            Err(error!(INVALID_COLUMN_REFERENCE, "argument of {construct} must not contain variables")
                .at(column.offset))
        })
    }
}

/// Refuses a row of VALUES whose length differs from that of the first.
pub(super) fn check_row_length(first: Option<usize>, length: usize, row: &[ast::Expr]) -> Result<()> {
    if first.is_some_and(|first| first != length) {
        let offset = row.first().map_or(0, |value| value.offset);
        return Err(error!(SYNTAX_ERROR, "VALUES lists must all be the same length").at(offset));
    }
    Ok(())
}
