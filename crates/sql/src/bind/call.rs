//! Calls of plain, set-returning and aggregate functions.

use std::rc::Rc;

use cohort_syntax::ast;
use cohort_types::key::Order;
use cohort_types::{NO_TYPMOD, Type, resolve_function};
use cohort_wire::{Error, Result, error};

use super::coerce::require_comparable;
use super::{Aggregate, Binder, Clause, Limit, Origin};
use crate::functions::{self, Callee};
use crate::plan::{Expr, Op};

pub(super) const LATERAL_HINT: &str =
    "You might be able to move the set-returning function into a LATERAL FROM item.";

impl Binder<'_> {
    /// Casts arguments to the types that resolution has chosen for them.
    pub(super) fn arguments(&mut self, args: Vec<Expr>, types: &[Type]) -> Result<Vec<Expr>> {
        args.into_iter().zip(types).map(|(arg, &ty)| self.implicit(arg, ty)).collect()
    }

    pub(super) fn call(&mut self, call: &ast::Call, offset: u32) -> Result<Expr> {
        let expr = self.set_or_value(call, offset)?;
        if matches!(&expr.op, Op::Call(callee) if callee.returns_set()) {
            self.set_call(expr)
        } else {
            Ok(expr)
        }
    }

    /// Binds a call, and leaves one that returns a set as it is.
    pub(super) fn set_or_value(&mut self, call: &ast::Call, offset: u32) -> Result<Expr> {
        let unsupported = [
            (call.over.is_some(), "a window function"),
            (call.within_group, "WITHIN GROUP"),
            (call.variadic, "VARIADIC in a call"),
            (!call.arg_names.is_empty(), "a named argument"),
        ];
        if let Some((_, feature)) = unsupported.iter().find(|(is_used, _)| *is_used) {
            return Err(Error::unsupported(feature).at(offset));
        }
        let mut args = self.exprs(&call.args)?;
        let mut types: Vec<_> = args.iter().map(|arg| arg.ty).collect();
        let name = &call.name;
        let is_builtin = self.is_builtin(name)?;
        let overloads = functions::named(&name.name).filter(|_| is_builtin);
        let resolved = match resolve_function(&name.to_string(), overloads, &types) {
            Ok(resolved) => resolved,
            Err(_) if is_builtin && functions::is_missing(&name.name) => {
                return Err(Error::unsupported(format_args!("function {}", name.name)).at(offset));
            }
            // A type's name serves as a function that casts to it.
            Err(error) => {
                let ty = Type::from_name(&name.name).filter(|_| is_builtin && args.len() == 1);
                let cast = ty.and_then(|ty| self.explicit(args.remove(0), ty, NO_TYPMOD, offset).ok());
                return cast.ok_or_else(|| error.at(offset));
            }
        };
        if !resolved.function.takes_unknown() {
            types = resolved.args;
            args = self.arguments(args, &types)?;
        }
        let callee = Rc::new(Callee { routine: resolved.function, args: types, result: resolved.result });
        if callee.is_aggregate() {
            return self.aggregate(call, callee, args, offset);
        }
        let star = format!("{name}(*)");
        let decorations = [
            (call.star, star.as_str()),
            (call.distinct, "DISTINCT"),
            (!call.order_by.is_empty(), "ORDER BY"),
            (call.filter.is_some(), "FILTER"),
        ];
        if let Some((_, what)) = decorations.iter().find(|(is_used, _)| *is_used) {
            return Err(error!(
                WRONG_OBJECT_TYPE,
                "{what} specified, but {name} is not an aggregate function"
            )
            .at(offset));
        }
        Ok(Expr::new(Op::Call(callee), args, resolved.result, offset))
    }

    /// Whether the name is looked up in `pg_catalog`, where all functions are.
    fn is_builtin(&self, name: &ast::QualifiedName) -> Result<bool> {
        if name.database.as_ref().is_some_and(|database| database != self.session.database()) {
            return Err(super::cross_database(name).at(name.offset));
        }
        self.session.catalog.check_schema(name).map_err(|error| error.at(name.offset))?;
        Ok(name.schema.as_ref().is_none_or(|schema| schema == "pg_catalog"))
    }

    /// Adds a set-returning call to the current query, and returns a reference to its current value.
    fn set_call(&mut self, call: Expr) -> Result<Expr> {
        match self.scope().clause {
            Clause::Targets | Clause::InsertRow => {}
            Clause::GroupBy => {
                return Err(Error::unsupported("a set-returning function in GROUP BY").at(call.offset));
            }
            Clause::FromFunction => {
                return Err(error!(
                    FEATURE_NOT_SUPPORTED,
                    "set-returning functions must appear at top level of FROM"
                )
                .at(call.offset));
            }
            clause => {
                let place = clause.name();
                return Err(error!(
                    FEATURE_NOT_SUPPORTED,
                    "set-returning functions are not allowed in {place}"
                )
                .at(call.offset));
            }
        }
        let mut level = 0;
        call.visit(&mut |node| {
            if let Some(Origin::Set(inner)) = self.slot_info(node).map(|info| info.origin) {
                level = level.max(inner + 1);
            }
        });
        let mut sets = std::mem::take(&mut self.scope().sets);
        sets.resize_with(sets.len().max(level + 1), Vec::new);
        let known = sets[level].iter().find(|(_, known)| !call.is_volatile() && self.same(known, &call));
        let (ty, offset) = (call.ty, call.offset);
        let slot = match known {
            Some(&(slot, _)) => slot,
            None => sets[level].push_mut((self.new_slot(Origin::Set(level), self.depth()), call)).0,
        };
        Limit::SET_CALLS.check(sets[level].len())?;
        self.scope().sets = sets;
        Ok(Expr::slot(slot, ty, offset))
    }

    /// Adds an aggregate to the innermost query whose columns it reads, and returns a reference to it.
    fn aggregate(
        &mut self,
        call: &ast::Call,
        callee: Rc<Callee>,
        args: Vec<Expr>,
        offset: u32,
    ) -> Result<Expr> {
        if args.is_empty() && !call.star {
            let name = &call.name;
            return Err(error!(
                WRONG_OBJECT_TYPE,
                "{name}(*) must be used to call a parameterless aggregate function"
            )
            .at(offset));
        }
        let filter = call
            .filter
            .as_ref()
            .map(|filter| self.within(Clause::Filter, |binder| binder.condition(filter, "FILTER")));
        let (filter, ty) = (filter.transpose()?, callee.result);
        let order = self.aggregate_order(call, &args)?;
        let mut aggregate = Aggregate { slot: 0, callee, args, distinct: call.distinct, order, filter };

        let depth = self.aggregate_depth(&aggregate)?;
        let clause = self.scopes[depth - 1].clause;
        if !matches!(clause, Clause::Targets | Clause::Having) {
            return Err(
                error!(GROUPING_ERROR, "aggregate functions are not allowed in {}", clause.name()).at(offset)
            );
        }
        let mut aggregates = std::mem::take(&mut self.scopes[depth - 1].aggregates);
        let known =
            aggregates.iter().find(|known| self.same_aggregate(known, &aggregate)).map(|known| known.slot);
        let slot = known.unwrap_or_else(|| {
            aggregate.slot = self.new_slot(Origin::Aggregate, depth);
            aggregates.push_mut(aggregate).slot
        });
        Limit::AGGREGATES.check(aggregates.len())?;
        self.scopes[depth - 1].aggregates = aggregates;
        Ok(Expr::slot(slot, ty, offset))
    }

    fn aggregate_order(&mut self, call: &ast::Call, args: &[Expr]) -> Result<Vec<(Expr, Order)>> {
        let mut order = Vec::new();
        for item in &call.order_by {
            let key = self.expr(&item.expr).and_then(|key| self.typed(key))?;
            require_comparable(&key, true)?;
            let mut is_key = |arg: &Expr| {
                self.same(arg, &key) || (matches!(arg.op, Op::Cast(_)) && self.same(&arg.args[0], &key))
            };
            if call.distinct && !args.iter().any(&mut is_key) {
                let message =
                    "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list";
                return Err(error!(INVALID_COLUMN_REFERENCE, "{message}").at(key.start()));
            }
            order.push((key, Order { descending: item.descending, nulls_first: item.nulls_first }));
        }
        if call.distinct {
            args.iter().try_for_each(|arg| require_comparable(arg, false))?;
        }
        Ok(order)
    }

    fn aggregate_depth(&self, aggregate: &Aggregate) -> Result<usize> {
        let mut depth = 0;
        for input in aggregate.inputs() {
            if let Some(set) = self.find_set(input) {
                return Err(error!(
                    FEATURE_NOT_SUPPORTED,
                    "aggregate function calls cannot contain set-returning function calls"
                )
                .with_hint(LATERAL_HINT)
                .at(set.offset));
            }
            input.visit(&mut |node| depth = self.slot_info(node).map_or(depth, |info| info.depth.max(depth)));
        }
        let depth = if depth == 0 { self.depth() } else { depth };
        match aggregate.inputs().find_map(|input| self.find_aggregate(input, depth)) {
            Some(inner) => {
                Err(error!(GROUPING_ERROR, "aggregate function calls cannot be nested").at(inner.offset))
            }
            None => Ok(depth),
        }
    }

    /// A reference to an aggregate of the query at `depth`.
    pub(super) fn find_aggregate<'e>(&self, expr: &'e Expr, depth: usize) -> Option<&'e Expr> {
        expr.find(&mut |node| {
            self.slot_info(node).is_some_and(|info| info.origin == Origin::Aggregate && info.depth == depth)
        })
    }

    fn same_aggregate(&mut self, a: &Aggregate, b: &Aggregate) -> bool {
        a.callee == b.callee
            && a.distinct == b.distinct
            && a.filter.is_some() == b.filter.is_some()
            && a.order.iter().map(|(_, order)| order).eq(b.order.iter().map(|(_, order)| order))
            && a.inputs().zip(b.inputs()).all(|(a, b)| !a.is_volatile() && self.same(a, b))
    }
}
