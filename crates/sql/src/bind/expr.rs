//! Binds expressions. Comparisons, calls and subqueries have files of their own.

use std::cmp::Ordering;

use cohort_syntax::ast::{self, ExprKind, IsTest};
use cohort_types::{NO_TYPMOD, Type};
use cohort_wire::{Result, error};

use super::coerce::require_comparable;
use super::{Binder, Clause, Origin};
use crate::catalog::system::types::check_collation;
use crate::engine_error::OrSql;
use crate::exec::check_stack;
use crate::plan::{Expr, Op, Slot};

/// An expression of up to this many nodes is copied rather than computed once into a slot.
const MAX_COPIED_NODES: usize = 8;

/// The values that an expression computes once, ahead of a body that uses them several times.
#[derive(Default)]
pub(super) struct Shared(Vec<(Slot, Expr)>);

impl Shared {
    pub fn around(self, body: Expr) -> Expr {
        self.0.into_iter().rfold(body, |body, (slot, value)| {
            let (ty, typmod, offset) = (body.ty, body.typmod, body.offset);
            Expr::new(Op::Let(slot), vec![value, body], ty, offset).with_typmod(typmod)
        })
    }
}

impl Binder<'_> {
    pub(super) fn expr(&mut self, expr: &ast::Expr) -> Result<Expr> {
        check_stack()?;
        self.session.txn.tick().sql()?;
        let bound = self.node(expr)?;
        self.depend_on_expr(expr, &bound);
        self.note_expr(expr, &bound);
        Ok(bound)
    }

    fn node(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let offset = expr.offset;
        match &expr.kind {
            ExprKind::Literal(literal) => self.literal(literal, offset),
            ExprKind::Parameter(number) => self.parameter(*number, offset),
            ExprKind::Column(parts) => self.column(parts, offset),
            ExprKind::Star(parts) => self.whole_row(parts, offset),
            ExprKind::Field { base, name } => self.field(base, name.as_deref(), offset),
            ExprKind::Subscript { base, subscripts } => self.subscripted(base, subscripts),
            ExprKind::Default => {
                Err(error!(SYNTAX_ERROR, "DEFAULT is not allowed in this context").at(offset))
            }
            ExprKind::Unary { op, operand } => {
                let operand = self.expr(operand)?;
                self.operator(op, vec![operand], offset)
            }
            ExprKind::Binary { op, left, right } => self.binary(op, left, right, offset),
            ExprKind::And(operands) => self.logical(Op::And, "AND", operands, offset),
            ExprKind::Or(operands) => self.logical(Op::Or, "OR", operands, offset),
            ExprKind::Not(operand) => self.logical(Op::Not, "NOT", std::slice::from_ref(operand), offset),
            ExprKind::Is { operand, test, negated } => self.is(operand, *test, *negated),
            ExprKind::IsDistinct { left, right, negated } => {
                let (left, right) = (self.expr(left)?, self.expr(right)?);
                Ok(self.is_distinct(left, right, offset)?.negated_if(*negated))
            }
            ExprKind::Between { operand, low, high, symmetric, negated } => {
                self.between([operand, low, high], *symmetric, *negated, offset)
            }
            ExprKind::InList { operand, list, negated } => self.in_list(operand, list, *negated, offset),
            ExprKind::QuantifiedArray { op, all, left, array } => {
                let (left, array) = (self.expr(left)?, self.expr(array)?);
                self.quantified_array(op, *all, left, array, offset)
            }
            ExprKind::QuantifiedQuery { op, all, left, query } => {
                self.quantified_query(op, *all, left, query, offset)
            }
            ExprKind::Subquery(query) => self.scalar_query(query, offset),
            ExprKind::Exists(query) => self.exists(query, offset),
            ExprKind::ArrayQuery(query) => self.array_query(query, offset),
            ExprKind::Array(elements) => self.array(elements, None, offset),
            ExprKind::Row(fields) => self.row(fields, offset),
            ExprKind::Case { operand, branches, otherwise } => {
                self.case(operand.as_deref(), branches, otherwise.as_deref(), offset)
            }
            ExprKind::Coalesce(args) => self.choice(Op::Coalesce, "COALESCE", args, offset),
            ExprKind::Greatest(args) => self.choice(Op::Extreme(Ordering::Greater), "GREATEST", args, offset),
            ExprKind::Least(args) => self.choice(Op::Extreme(Ordering::Less), "LEAST", args, offset),
            ExprKind::NullIf(left, right) => self.null_if(left, right, offset),
            ExprKind::Cast { operand, to } => self.written_cast(operand, to, offset),
            ExprKind::Collate { operand, collation } => self.collate(operand, collation, offset),
            ExprKind::Call(call) => self.call(call, offset),
        }
    }

    pub(super) fn exprs(&mut self, exprs: &[ast::Expr]) -> Result<Vec<Expr>> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    pub(super) fn condition(&mut self, expr: &ast::Expr, construct: &str) -> Result<Expr> {
        let expr = self.expr(expr)?;
        self.argument(expr, Type::BOOL, construct)
    }

    /// Binds the condition of a clause, if there is one, as a list of conditions that must all hold.
    pub(super) fn conditions(&mut self, expr: Option<&ast::Expr>, clause: Clause) -> Result<Vec<Expr>> {
        let construct = if clause == Clause::JoinOn { "JOIN/ON" } else { clause.name() };
        let mut conditions = Vec::new();
        if let Some(expr) = expr {
            self.within(clause, |binder| binder.condition(expr, construct))?.split_into(&mut conditions);
        }
        Ok(conditions)
    }

    /// Returns an expression for the same value that is safe and cheap to copy.
    pub(super) fn share(&mut self, mut expr: Expr, shared: &mut Shared) -> Expr {
        if matches!(expr.op, Op::Row(_)) {
            expr.args.iter_mut().for_each(|field| *field = self.share(field.take(), shared));
            return expr;
        }
        let mut nodes = 0;
        let is_large = |_: &Expr| {
            nodes += 1;
            nodes > MAX_COPIED_NODES
        };
        if expr.find(&mut { is_large }).is_none() && !expr.is_volatile() && !expr.has_subquery() {
            return expr;
        }
        let slot = self.temporary();
        let stand_in = expr.stand_in(slot);
        shared.0.push((slot, expr));
        stand_in
    }

    fn logical(&mut self, op: Op, construct: &str, operands: &[ast::Expr], offset: u32) -> Result<Expr> {
        let args =
            operands.iter().map(|operand| self.condition(operand, construct)).collect::<Result<_>>()?;
        Ok(Expr::boolean(op, args, offset))
    }

    fn is(&mut self, operand: &ast::Expr, test: IsTest, negated: bool) -> Result<Expr> {
        let (op, word) = match test {
            IsTest::Null => return Ok(self.expr(operand)?.wrap(Op::IsNull(!negated), Type::BOOL)),
            IsTest::Unknown => (Op::IsNull(true), "UNKNOWN"),
            IsTest::True => (Op::Is(true), "TRUE"),
            IsTest::False => (Op::Is(false), "FALSE"),
        };
        let operand = self.condition(operand, &format!("IS {}{word}", if negated { "NOT " } else { "" }))?;
        Ok(operand.wrap(op, Type::BOOL).negated_if(negated))
    }

    fn case(
        &mut self,
        operand: Option<&ast::Expr>,
        branches: &[(ast::Expr, ast::Expr)],
        otherwise: Option<&ast::Expr>,
        offset: u32,
    ) -> Result<Expr> {
        let mut shared = Shared::default();
        let operand =
            operand.map(|operand| self.expr(operand).and_then(|operand| self.typed(operand))).transpose()?;
        let operand = operand.map(|operand| self.share(operand, &mut shared));
        let mut args = Vec::new();
        for (when, then) in branches {
            let mut test = self.expr(when)?;
            if let Some(operand) = &operand {
                test = self.operator("=", vec![operand.clone(), test], when.offset)?;
            }
            args.push(self.argument(test, Type::BOOL, "CASE/WHEN")?);
            args.push(self.expr(then)?);
        }
        let mut otherwise =
            otherwise.map_or(Ok(Expr::null(Type::UNKNOWN, offset)), |expr| self.expr(expr))?;
        let mut results: Vec<_> =
            std::iter::once(&mut otherwise).chain(args.iter_mut().skip(1).step_by(2)).collect();
        let (ty, typmod) = self.unify("CASE", &mut results)?;
        args.push(otherwise);
        let case = shared.around(Expr::new(Op::Case, args, ty, offset).with_typmod(typmod));
        self.refuse_sets(&case, "CASE")?;
        Ok(case)
    }

    fn choice(&mut self, op: Op, construct: &str, args: &[ast::Expr], offset: u32) -> Result<Expr> {
        let mut args = self.exprs(args)?;
        let (ty, typmod) = self.unify(construct, &mut args.iter_mut().collect::<Vec<_>>())?;
        let choice = Expr::new(op, args, ty, offset).with_typmod(typmod);
        if choice.op == Op::Coalesce {
            self.refuse_sets(&choice, construct)?;
        } else {
            require_comparable(&choice, true)?;
        }
        Ok(choice)
    }

    /// Set-returning calls run before the expression around them, so that cannot be a conditional one.
    fn refuse_sets(&self, expr: &Expr, construct: &str) -> Result<()> {
        self.find_set(expr).map_or(Ok(()), |set| {
            Err(error!(FEATURE_NOT_SUPPORTED, "set-returning functions are not allowed in {construct}")
                .with_hint(super::call::LATERAL_HINT)
                .at(set.offset))
        })
    }

    /// A reference to a set-returning call of the current query.
    pub(super) fn find_set<'e>(&self, expr: &'e Expr) -> Option<&'e Expr> {
        expr.find(&mut |node| self.slot_info(node).is_some_and(|info| matches!(info.origin, Origin::Set(_))))
    }

    fn written_cast(&mut self, operand: &ast::Expr, to: &ast::TypeName, offset: u32) -> Result<Expr> {
        self.use_schema(&to.name)?;
        let (ty, typmod) = self.session.catalog.resolve_type(to).map_err(|error| error.at(to.name.offset))?;
        let operand = match (&operand.kind, ty.element()) {
            (ExprKind::Array(elements), Some(element)) => {
                self.array(elements, Some(element), operand.offset)?
            }
            _ => self.expr(operand)?,
        };
        self.explicit(operand, ty, typmod, offset)
    }

    /// Every collation that there is sorts by bytes, so naming one changes nothing.
    fn collate(&mut self, operand: &ast::Expr, collation: &ast::QualifiedName, offset: u32) -> Result<Expr> {
        let operand = self.expr(operand)?;
        if operand.ty != Type::UNKNOWN && !operand.ty.scalar().is_string() {
            return Err(
                error!(DATATYPE_MISMATCH, "collations are not supported by type {}", operand.ty).at(offset)
            );
        }
        check_collation(collation).map_err(|error| error.at(offset))?;
        Ok(operand)
    }

    /// `ARRAY[...]`, with the element type that a cast around it asks for.
    fn array(&mut self, elements: &[ast::Expr], wanted: Option<Type>, offset: u32) -> Result<Expr> {
        let element = |element: &ast::Expr| match &element.kind {
            ExprKind::Array(inner) => self.array(inner, wanted, element.offset),
            _ => self.expr(element),
        };
        let mut args: Vec<_> = elements.iter().map(element).collect::<Result<_>>()?;
        let is_nested = args.iter().any(|arg| arg.ty.is_array());
        let (ty, typmod) = match wanted {
            Some(element) => {
                let ty = if is_nested { array_of(element, offset)? } else { element };
                for arg in &mut args {
                    let offset = arg.start();
                    *arg = self.explicit(arg.take(), ty, NO_TYPMOD, offset)?;
                }
                (ty, NO_TYPMOD)
            }
            None if args.is_empty() => {
                return Err(error!(INDETERMINATE_DATATYPE, "cannot determine type of empty array")
                    .with_hint("Explicitly cast to the desired type, for example ARRAY[]::integer[].")
                    .at(offset));
            }
            None => self.unify("ARRAY", &mut args.iter_mut().collect::<Vec<_>>())?,
        };
        Ok(Expr::new(Op::Array, args, array_of(ty, offset)?, offset).with_typmod(typmod))
    }

    /// Binds a list in which a star stands for several values.
    pub(super) fn expanded(&mut self, exprs: &[ast::Expr]) -> Result<Vec<Expr>> {
        let mut values = Vec::with_capacity(exprs.len());
        for expr in exprs {
            match self.expand_star(expr)? {
                Some(columns) => values.extend(columns.into_iter().map(|(_, column)| column)),
                None => values.push(self.expr(expr)?),
            }
        }
        Ok(values)
    }

    /// The columns that the expression stands for, if it ends in a star.
    pub(super) fn expand_star(&mut self, expr: &ast::Expr) -> Result<Option<Vec<(String, Expr)>>> {
        let columns = match &expr.kind {
            ExprKind::Star(qualifier) => self.star(qualifier, expr.offset)?,
            ExprKind::Field { base, name: None } => self.all_fields(base)?,
            _ => return Ok(None),
        };
        columns.iter().for_each(|(_, column)| self.depend_on_columns(column));
        self.note_fields(expr, &columns);
        Ok(Some(columns))
    }
}

pub(super) fn array_of(element: Type, offset: u32) -> Result<Type> {
    let missing = || error!(UNDEFINED_OBJECT, "could not find array type for data type {element}").at(offset);
    element.array().ok_or_else(missing)
}
