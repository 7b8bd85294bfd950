//! Operators, and the forms that are made of comparisons: rows, BETWEEN, IN, ANY, ALL, IS DISTINCT.

use std::rc::Rc;

use cohort_syntax::ast::{self, ExprKind};
use cohort_types::function::{self, Comparison, Tag};
use cohort_types::{Cast, CastContext, Kind, NO_TYPMOD, Type, Value, common_type, resolve_operator};
use cohort_wire::{Result, error};

use super::expr::{Shared, array_of};
use super::{Binder, Origin};
use crate::functions::{Callee, Routine};
use crate::plan::{Expr, Op};

/// Joins conditions with AND, or else OR.
fn combine(all: bool, mut conditions: Vec<Expr>, offset: u32) -> Expr {
    if conditions.len() == 1 {
        return conditions.remove(0);
    }
    Expr::boolean(if all { Op::And } else { Op::Or }, conditions, offset)
}

/// Pairs up the fields of two rows.
fn pairs(left: Expr, right: Expr, offset: u32) -> Result<impl DoubleEndedIterator<Item = (Expr, Expr)>> {
    if left.args.len() != right.args.len() {
        return Err(error!(SYNTAX_ERROR, "unequal number of entries in row expressions").at(offset));
    }
    Ok(left.args.into_iter().zip(right.args))
}

/// The element type of the array that an IN list becomes, if it does. `types` are those of the operand
/// and of the items that read no column.
pub fn list_element(types: &[Type]) -> Option<Type> {
    common_type("IN", types).ok().filter(|&common| {
        let converts = |&ty: &Type| Cast::find(ty, common, CastContext::Implicit).is_some();
        types.len() > 2 && !common.is_array() && !common.is_pseudo() && types.iter().all(converts)
    })
}

impl Binder<'_> {
    /// Picks an operator for operands of these types. Returns it, the operands' types and the result's.
    fn resolve(symbol: &str, types: &[Type], offset: u32) -> Result<(Op, Vec<Type>, Type)> {
        let resolved =
            resolve_operator(symbol, function::named(symbol), types).map_err(|error| error.at(offset))?;
        let op = match resolved.function.tag {
            // Only the function can tell whether two records have fields that compare.
            Tag::Compare(comparison) if resolved.args[0].kind() != Kind::Record => Op::Compare(comparison),
            Tag::Integer(arithmetic) => Op::Integer(arithmetic),
            _ => Op::Call(Rc::new(Callee {
                routine: Routine::Builtin(resolved.function),
                args: resolved.args.clone(),
                result: resolved.result,
            })),
        };
        Ok((op, resolved.args, resolved.result))
    }

    pub(super) fn operator(&mut self, symbol: &str, operands: Vec<Expr>, offset: u32) -> Result<Expr> {
        let types: Vec<_> = operands.iter().map(|operand| operand.ty).collect();
        let (op, types, result) = Self::resolve(symbol, &types, offset)?;
        Ok(Expr::new(op, self.arguments(operands, &types)?, result, offset))
    }

    pub(super) fn binary(
        &mut self,
        symbol: &str,
        left: &ast::Expr,
        right: &ast::Expr,
        offset: u32,
    ) -> Result<Expr> {
        let left = self.expr(left)?;
        let ExprKind::Subquery(query) = &right.kind else {
            let right = self.expr(right)?;
            return self.compare(symbol, left, right, offset);
        };
        if !left.is_row_constructor() {
            let right = self.scalar_query(query, right.offset)?;
            return self.operator(symbol, vec![left, right], offset);
        }
        let mut shared = Shared::default();
        let right = self.row_query(query, left.args.len(), &mut shared, offset)?;
        Ok(shared.around(self.compare(symbol, left, right, offset)?))
    }

    /// Applies an operator, field by field if both sides are row constructors.
    pub(super) fn compare(&mut self, symbol: &str, left: Expr, right: Expr, offset: u32) -> Result<Expr> {
        if !left.is_row_constructor() || !right.is_row_constructor() {
            return self.operator(symbol, vec![left, right], offset);
        }
        if left.args.is_empty() && right.args.is_empty() {
            return Err(error!(FEATURE_NOT_SUPPORTED, "cannot compare rows of zero length").at(offset));
        }
        if matches!(symbol, "=" | "<>") {
            let tests = pairs(left, right, offset)?
                .map(|(left, right)| self.operator(symbol, vec![left, right], offset));
            return Ok(combine(symbol == "=", tests.collect::<Result<_>>()?, offset));
        }
        if !matches!(symbol, "<" | "<=" | ">" | ">=") {
            return Err(error!(
                FEATURE_NOT_SUPPORTED,
                "could not determine interpretation of row comparison operator {symbol}"
            )
            .with_hint("Row comparison operators must be associated with btree operator families.")
            .at(offset));
        }
        // The first pair that is not equal decides: CASE WHEN (a = x) IS NOT TRUE THEN a < x ... END.
        let mut shared = Shared::default();
        let (left, right) = (self.share(left, &mut shared), self.share(right, &mut shared));
        let (mut branches, mut leading) = (Vec::new(), None);
        for (left, right) in pairs(left, right, offset)? {
            let decision = self.operator(symbol, vec![left, right], offset)?;
            let differs = self.operator("=", decision.args.clone(), offset)?.wrap(Op::Is(true), Type::BOOL);
            if leading.is_none() {
                leading =
                    Some(self.operator(&format!("{}=", &symbol[..1]), decision.args.clone(), offset)?);
            }
            branches.extend([differs.negated_if(true), decision]);
        }
        branches.push(Expr::constant(symbol.ends_with('='), Type::BOOL, offset));
        // The bound on the first field follows from the rest, but an index can use it.
        let tests = leading.into_iter().chain([Expr::boolean(Op::Case, branches, offset)]);
        Ok(shared.around(combine(true, tests.collect(), offset)))
    }

    pub(super) fn is_distinct(&mut self, left: Expr, right: Expr, offset: u32) -> Result<Expr> {
        if left.is_row_constructor() && right.is_row_constructor() {
            let tests =
                pairs(left, right, offset)?.map(|(left, right)| self.is_distinct(left, right, offset));
            return Ok(combine(false, tests.collect::<Result<_>>()?, offset));
        }
        let is_null = |expr: &Expr| expr.op == Op::Const(Value::Null) && expr.ty == Type::UNKNOWN;
        if is_null(&left) || is_null(&right) {
            return Ok(if is_null(&left) { right } else { left }
                .wrap(Op::IsAbsent, Type::BOOL)
                .negated_if(true));
        }
        let (equality, shared) = self.shared_equality(left, right, offset)?;
        let nulls = equality.args.iter().map(|side| side.clone().wrap(Op::IsAbsent, Type::BOOL)).collect();
        let one_is_null = Expr::boolean(Op::Compare(Comparison::Ne), nulls, offset);
        Ok(shared.around(Expr::boolean(Op::Coalesce, vec![equality.negated_if(true), one_is_null], offset)))
    }

    pub(super) fn null_if(&mut self, left: &ast::Expr, right: &ast::Expr, offset: u32) -> Result<Expr> {
        let (left, right) = (self.expr(left)?, self.expr(right)?);
        let own = left.ty;
        let (equality, shared) = self.shared_equality(left, right, offset)?;
        let mut left = equality.args[0].clone();
        // A date or timestamp that was widened for the comparison keeps its type in the result.
        if matches!(own, Type::DATE | Type::TIMESTAMP) && left.ty != own {
            left = self.explicit(left, own, NO_TYPMOD, offset)?;
        }
        let (ty, typmod) = (left.ty, left.typmod);
        let case = Expr::new(Op::Case, vec![equality, Expr::null(ty, offset), left], ty, offset);
        Ok(shared.around(case.with_typmod(typmod)))
    }

    /// `left = right`, with operands that may be copied.
    fn shared_equality(&mut self, left: Expr, right: Expr, offset: u32) -> Result<(Expr, Shared)> {
        let mut shared = Shared::default();
        let mut equality = self.operator("=", vec![left, right], offset)?;
        equality.args.iter_mut().for_each(|side| *side = self.share(side.take(), &mut shared));
        Ok((equality, shared))
    }

    pub(super) fn between(
        &mut self,
        parts: [&ast::Expr; 3],
        symmetric: bool,
        negated: bool,
        offset: u32,
    ) -> Result<Expr> {
        let mut shared = Shared::default();
        let (operand, mut low, mut high) = (self.expr(parts[0])?, self.expr(parts[1])?, self.expr(parts[2])?);
        let operand = self.share(operand, &mut shared);
        let mut ranges = Vec::new();
        if symmetric {
            (low, high) = (self.share(low, &mut shared), self.share(high, &mut shared));
            ranges.push((high.clone(), low.clone()));
        }
        ranges.insert(0, (low, high));
        let (above, below) = if negated { ("<", ">") } else { (">=", "<=") };
        let mut tests = Vec::new();
        for (low, high) in ranges {
            let low = self.compare(above, operand.clone(), low, offset)?;
            let high = self.compare(below, operand.clone(), high, offset)?;
            tests.push(combine(!negated, vec![low, high], offset));
        }
        Ok(shared.around(combine(negated, tests, offset)))
    }

    /// The items that read no column become one array, if they have a type in common.
    pub(super) fn in_list(
        &mut self,
        operand: &ast::Expr,
        list: &[ast::Expr],
        negated: bool,
        offset: u32,
    ) -> Result<Expr> {
        let symbol = if negated { "<>" } else { "=" };
        let operand = self.expr(operand)?;
        let mut items = self.exprs(list)?;
        let is_fixed = |item: &Expr| {
            let is_column = |node: &Expr| {
                self.slot_info(node).is_some_and(|info| {
                    matches!(info.origin, Origin::Column(_)) && info.depth == self.depth()
                })
            };
            item.find(&mut { is_column }).is_none()
        };
        let types: Vec<_> = [operand.ty]
            .into_iter()
            .chain(items.iter().filter(|item| is_fixed(item)).map(|item| item.ty))
            .collect();
        let element = list_element(&types);
        let fixed: Vec<_> = items.extract_if(.., |item| element.is_some() && is_fixed(item)).collect();

        let mut shared = Shared::default();
        let is_reused = items.len() + usize::from(element.is_some()) > 1;
        let operand = if is_reused { self.share(operand, &mut shared) } else { operand };
        let mut tests = Vec::new();
        if let Some(element) = element {
            let elements =
                fixed.into_iter().map(|item| self.implicit(item, element)).collect::<Result<_>>()?;
            let array = Expr::new(Op::Array, elements, array_of(element, offset)?, offset);
            tests.push(self.quantified_array(symbol, negated, operand.clone(), array, offset)?);
        }
        for item in items {
            let test = self.compare(symbol, operand.clone(), item, offset)?;
            tests.push(self.argument(test, Type::BOOL, "IN")?);
        }
        Ok(shared.around(combine(negated, tests, offset)))
    }

    pub(super) fn quantified_array(
        &mut self,
        symbol: &str,
        all: bool,
        left: Expr,
        array: Expr,
        offset: u32,
    ) -> Result<Expr> {
        let element = array.ty.element().or(Some(array.ty).filter(|&ty| ty == Type::UNKNOWN));
        let element = element.ok_or_else(|| {
            error!(WRONG_OBJECT_TYPE, "op ANY/ALL (array) requires array on right side").at(offset)
        })?;
        let (op, types, result) = Self::resolve(symbol, &[left.ty, element], offset)?;
        if result != Type::BOOL {
            return Err(
                error!(WRONG_OBJECT_TYPE, "op ANY/ALL (array) requires operator to yield boolean").at(offset)
            );
        }
        if types[1].is_array() {
            return Err(
                error!(UNDEFINED_OBJECT, "could not find array type for data type {}", types[1]).at(offset)
            );
        }
        let left = self.implicit(left, types[0])?;
        let array = self.implicit(array, array_of(types[1], offset)?)?;
        Ok(self.quantified(op, all, left, array, types[1], offset))
    }

    /// Compares with each element of an array, all of which already have the type that `op` takes.
    pub(super) fn quantified(
        &mut self,
        op: Op,
        all: bool,
        left: Expr,
        array: Expr,
        element: Type,
        offset: u32,
    ) -> Expr {
        if op == Op::Compare(if all { Comparison::Ne } else { Comparison::Eq }) {
            return Expr::boolean(Op::In(None), vec![left, array], offset).negated_if(all);
        }
        let (mut shared, slot) = (Shared::default(), self.temporary());
        let test =
            Expr::boolean(op, vec![self.share(left, &mut shared), Expr::slot(slot, element, offset)], offset);
        shared.around(Expr::boolean(Op::Each { slot, all }, vec![array, test], offset))
    }
}
