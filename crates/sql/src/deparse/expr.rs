//! Prints expressions. Operators and calls have files of their own.

use std::ptr;

use cohort_syntax::ast::{self, ExprKind, IsTest, LiteralValue, Subscript};
use cohort_syntax::quote_ident;
use cohort_types::{NO_TYPMOD, Type, text};
use cohort_wire::{Error, Result, error};

use super::object::relation_name;
use super::query::Heading;
use super::term::{Place, Shape, Term, list};
use super::{Printer, Style};
use crate::catalog::Oid;
use crate::exec::check_stack;

/// BETWEEN and IN repeat their first operand, so nesting them multiplies the text.
const MAX_EXPRESSION_BYTES: usize = 64 << 20;

pub fn within_limit(text: String) -> Result<String> {
    if text.len() > MAX_EXPRESSION_BYTES {
        return Err(error!(PROGRAM_LIMIT_EXCEEDED, "expression is too long to print"));
    }
    Ok(text)
}

impl Printer<'_> {
    pub(super) fn expr(&mut self, expr: &ast::Expr) -> Result<Term> {
        check_stack()?;
        let noted = self.notes.exprs.get(&ptr::from_ref(expr)).copied();
        let (ty, typmod) = noted.unwrap_or((Type::UNKNOWN, NO_TYPMOD));
        let mut term = self.form(expr, ty, typmod)?;
        term.text = within_limit(term.text)?;
        Ok(if ty == Type::UNKNOWN { term } else { Term { ty, typmod, ..term } })
    }

    /// An expression whose context wants type `ty`, but shows no cast to it.
    pub(super) fn expr_as(&mut self, expr: &ast::Expr, ty: Type) -> Result<Term> {
        let term = self.expr(expr)?;
        self.settled(term, ty)
    }

    pub(super) fn exprs(&mut self, exprs: &[ast::Expr]) -> Result<Vec<Term>> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    /// A list in which a star stands for several values.
    pub(super) fn expanded(&mut self, exprs: &[ast::Expr]) -> Result<Vec<Term>> {
        let mut terms = Vec::new();
        for expr in exprs {
            match &expr.kind {
                ExprKind::Star(qualifier) => {
                    terms.extend(self.star(qualifier)?.into_iter().map(|(_, term)| term));
                }
                _ => terms.push(self.expr(expr)?),
            }
        }
        Ok(terms)
    }

    fn form(&mut self, expr: &ast::Expr, ty: Type, typmod: i32) -> Result<Term> {
        let closed = |text| Term::new(text, ty, Shape::Closed);
        match &expr.kind {
            ExprKind::Literal(literal) => self.literal(&literal.value, ty),
            ExprKind::Parameter(number) => Ok(closed(format!("${number}"))),
            ExprKind::Default => Ok(closed("DEFAULT".into())),
            ExprKind::Column(parts) => self.column(parts),
            ExprKind::Star(parts) => self.whole_row(parts),
            ExprKind::Field { base, name: Some(name) }
                if let ExprKind::Star(parts) | ExprKind::Column(parts) = &base.kind
                    && matches!(self.expr(base)?.shape, Shape::WholeRow(_)) =>
            {
                self.column(&[parts, std::slice::from_ref(name)].concat())
            }
            ExprKind::Field { base, name } => {
                let name = name.as_deref().map_or("*".into(), quote_ident);
                Ok(closed(format!("({}).{name}", self.expr(base)?.single())))
            }
            ExprKind::Subscript { base, subscripts } => self.subscripted(base, subscripts).map(closed),
            ExprKind::Unary { op, operand } => self.prefix(op, operand),
            ExprKind::Binary { op, left, right } => {
                let (left, right) = (self.expr(left)?, self.expr(right)?);
                self.infix(op, left, right)
            }
            ExprKind::And(_) | ExprKind::Or(_) => {
                let terms = chain(expr).into_iter().map(|operand| self.expr_as(operand, Type::BOOL));
                let terms = terms.collect::<Result<_>>()?;
                Ok(self.junction(matches!(expr.kind, ExprKind::And(_)), terms))
            }
            ExprKind::Not(operand) => self.expr_as(operand, Type::BOOL).map(|term| self.not(&term)),
            ExprKind::Is { operand, test, negated } => {
                let operand =
                    self.expr_as(operand, if *test == IsTest::Null { Type::UNKNOWN } else { Type::BOOL })?;
                Ok(self.is(&operand, *test, *negated))
            }
            ExprKind::IsDistinct { left, right, negated } => self.is_distinct(left, right, *negated),
            ExprKind::Between { operand, low, high, symmetric, negated } => {
                self.between([operand, low, high], *symmetric, *negated)
            }
            ExprKind::InList { operand, list, negated } => self.in_list(operand, list, *negated),
            ExprKind::QuantifiedArray { op, all, left, array } => {
                let (left, array) = (self.expr(left)?, self.expr(array)?);
                self.quantified_array(op, *all, left, array)
            }
            ExprKind::QuantifiedQuery { op, all, left, query } => {
                self.quantified_query(op, *all, left, query)
            }
            ExprKind::Subquery(query) => Ok(Term::new(self.subquery(query)?, ty, Shape::Operator(None))),
            ExprKind::Exists(query) => {
                Ok(Term::new(format!("(EXISTS {})", self.subquery(query)?), ty, Shape::Operator(None)))
            }
            ExprKind::ArrayQuery(query) => {
                Ok(Term::new(format!("ARRAY{}", self.subquery(query)?), ty, Shape::Operator(None)))
            }
            ExprKind::Array(elements) => self.array(elements, ty, NO_TYPMOD),
            ExprKind::Row(fields) => self.expanded(fields).map(row),
            ExprKind::Case { operand, branches, otherwise } => {
                self.case(operand.as_deref(), branches, otherwise.as_deref(), ty).map(closed)
            }
            ExprKind::Coalesce(args) => self.choice("COALESCE", args, ty),
            ExprKind::Greatest(args) => self.choice("GREATEST", args, ty),
            ExprKind::Least(args) => self.choice("LEAST", args, ty),
            ExprKind::NullIf(left, right) => {
                let (left, right) = (self.expr(left)?, self.expr(right)?);
                Ok(Term::new(format!("NULLIF({})", list(&self.operands("=", left, right)?)), ty, Shape::Call))
            }
            ExprKind::Cast { operand, to } => self.written_cast(operand, to, ty, typmod),
            ExprKind::Collate { operand, collation } => {
                let operand = self.expr_as(operand, Type::TEXT)?;
                let text = format!(
                    "{} COLLATE {}",
                    self.operand(&operand, Place::Other),
                    quote_ident(&collation.name)
                );
                Ok(Term::new(self.enclosed(text), operand.ty, Shape::Open))
            }
            ExprKind::Call(call) => self.call(call, ty),
        }
    }

    fn literal(&mut self, value: &LiteralValue, ty: Type) -> Result<Term> {
        let (written, own) = match value {
            LiteralValue::Null => return Ok(Term::untyped(None)),
            LiteralValue::String(text) => return Ok(Term::untyped(Some(text))),
            LiteralValue::Bits(_) => return Err(Error::unsupported("type bit")),
            LiteralValue::Boolean(value) => (value.to_string(), Type::BOOL),
            LiteralValue::Integer(value) => (value.to_string(), Type::INT4),
            LiteralValue::Number(digits) => (digits.clone(), text::parse_number(digits)?.0),
        };
        self.constant(Some(&written), if ty == Type::UNKNOWN { own } else { ty }, NO_TYPMOD)
    }

    /// A query in parentheses, whose column names do not matter.
    pub(super) fn subquery(&mut self, query: &ast::Query) -> Result<String> {
        self.subqueries += 1;
        Ok(format!("({})", self.query(query, Heading::HIDDEN)?))
    }

    /// Joins conditions with AND, or else OR.
    pub(super) fn junction(&self, all: bool, mut terms: Vec<Term>) -> Term {
        if terms.len() == 1 {
            return terms.remove(0);
        }
        let (word, place, shape) =
            if all { (" AND ", Place::And, Shape::And) } else { (" OR ", Place::Or, Shape::Or) };
        self.condition(
            terms.iter().map(|term| self.operand(term, place)).collect::<Vec<_>>().join(word),
            shape,
        )
    }

    pub(super) fn not(&self, term: &Term) -> Term {
        self.condition(format!("NOT {}", self.operand(term, Place::Not)), Shape::Not)
    }

    pub(super) fn is(&self, operand: &Term, test: IsTest, negated: bool) -> Term {
        let word = match test {
            IsTest::Null => "NULL",
            IsTest::True => "TRUE",
            IsTest::False => "FALSE",
            IsTest::Unknown => "UNKNOWN",
        };
        let not = if negated { "NOT " } else { "" };
        self.condition(
            format!("{} IS {not}{word}", self.operand(operand, Place::Other)),
            Shape::Operator(None),
        )
    }

    fn written_cast(
        &mut self,
        operand: &ast::Expr,
        to: &ast::TypeName,
        ty: Type,
        typmod: i32,
    ) -> Result<Term> {
        match &operand.kind {
            // `NULL::t` stands for the columns of a table, and is not bound as a value.
            ExprKind::Literal(_) if ty == Type::UNKNOWN && to.name.name != "unknown" => {
                let parts: Vec<_> =
                    to.name.schema.iter().chain([&to.name.name]).map(|part| quote_ident(part)).collect();
                let table = self.read(&parts.join("."), Type::REGCLASS, NO_TYPMOD)?.as_int() as Oid;
                let name = relation_name(self.session, table, self.is_stored());
                Ok(Term::new(format!("NULL::{name}"), Type::RECORD, Shape::Closed))
            }
            // Only a precision in parentheses puts a type where its operand is.
            ExprKind::Call(call) if to.name.offset == operand.offset && call.args.is_empty() => {
                Ok(Term::new(format!("{}({typmod})", self.expr(operand)?.text), ty, Shape::Call))
            }
            ExprKind::Array(elements) if ty.is_array() => {
                // This is how an IN list of varchar is printed, and it must read back as it is.
                let is_varchar = |element| {
                    self.notes.exprs.get(&ptr::from_ref(element)).is_some_and(|note| note.0 == Type::VARCHAR)
                };
                if ty == Type::TEXT_ARRAY && !elements.is_empty() && elements.iter().all(is_varchar) {
                    let array = self.array(elements, Type::VARCHAR.array().unwrap_or(ty), NO_TYPMOD)?;
                    return self.cast(array, ty, typmod);
                }
                self.array(elements, ty, typmod)
            }
            _ => self.expr(operand).and_then(|operand| self.cast(operand, ty, typmod)),
        }
    }

    fn array(&mut self, elements: &[ast::Expr], ty: Type, typmod: i32) -> Result<Term> {
        let element = |element: &ast::Expr| match &element.kind {
            ExprKind::Array(inner) => self.array(inner, ty, typmod),
            _ => self.expr(element),
        };
        let terms: Vec<_> = elements.iter().map(element).collect::<Result<_>>()?;
        self.array_of(terms, ty, typmod)
    }

    pub(super) fn array_of(&mut self, elements: Vec<Term>, ty: Type, typmod: i32) -> Result<Term> {
        let to = if elements.iter().any(|element| element.ty.is_array()) { ty } else { ty.scalar() };
        let convert = |element| {
            if typmod == NO_TYPMOD { self.coerced(element, to) } else { self.cast(element, to, typmod) }
        };
        let elements: Vec<_> = elements.into_iter().map(convert).collect::<Result<_>>()?;
        let label =
            if elements.is_empty() { format!("::{}", self.type_name(ty, typmod)) } else { String::new() };
        Ok(Term { text: format!("ARRAY[{}]{label}", list(&elements)), ty, typmod, shape: Shape::Closed })
    }

    fn choice(&mut self, word: &str, args: &[ast::Expr], ty: Type) -> Result<Term> {
        let args = args.iter().map(|arg| self.expr(arg).and_then(|arg| self.coerced(arg, ty)));
        Ok(Term::new(format!("{word}({})", list(&args.collect::<Result<Vec<_>>>()?)), ty, Shape::Call))
    }

    fn case(
        &mut self,
        operand: Option<&ast::Expr>,
        branches: &[(ast::Expr, ast::Expr)],
        otherwise: Option<&ast::Expr>,
        ty: Type,
    ) -> Result<String> {
        let mut text = self.line(0) + "CASE";
        self.indented(4, |p| {
            let operand = operand.map(|operand| p.expr_as(operand, Type::TEXT)).transpose()?;
            text.extend(operand.iter().flat_map(|operand| [" ", &operand.text]));
            for (when, then) in branches {
                let when = p.expr(when)?;
                let wanted = operand
                    .as_ref()
                    .map_or(Type::BOOL, |operand| super::compare::operand_types("=", operand.ty, when.ty)[1]);
                let (when, then) = (p.settled(when, wanted)?, p.expr(then)?);
                text.extend([&p.line(0), "WHEN ", &when.text, " THEN ", &p.coerced(then, ty)?.text]);
            }
            let otherwise = otherwise.map_or(Ok(Term::untyped(None)), |otherwise| p.expr(otherwise))?;
            text.extend([&p.line(0), "ELSE ", &p.coerced(otherwise, ty)?.text]);
            Ok(())
        })?;
        Ok(text + &self.line(0) + "END")
    }

    fn subscripted(&mut self, base: &ast::Expr, subscripts: &[Subscript]) -> Result<String> {
        let term = self.expr(base)?;
        let wanted = if term.ty.is_array() { Type::INT4 } else { Type::TEXT };
        let is_bare = matches!(base.kind, ExprKind::Column(_) | ExprKind::Field { .. });
        let mut text = if is_bare { term.text } else { format!("({})", term.text) };
        let mut bound = |bound: Option<&ast::Expr>| {
            bound.map_or(Ok(String::new()), |bound| Ok::<_, Error>(self.expr_as(bound, wanted)?.text))
        };
        for subscript in subscripts {
            let inside = match subscript {
                Subscript::Index(index) => bound(Some(index))?,
                Subscript::Slice { lower, upper } => bound(lower.as_ref())? + ":" + &bound(upper.as_ref())?,
            };
            text.extend(["[", &inside, "]"]);
        }
        Ok(text)
    }

    pub(super) fn is_stored(&self) -> bool {
        self.style == Style::Stored
    }
}

pub fn row(fields: Vec<Term>) -> Term {
    let texts: Vec<_> = fields.iter().map(Term::single).collect();
    Term::new(format!("ROW({})", texts.join(", ")), Type::RECORD, Shape::Row(fields))
}

/// The operands of AND or OR, where `(a AND b) AND c` has three. What BETWEEN is shown as stays one
/// operand, so that such text reads back as it is.
fn chain(expr: &ast::Expr) -> Vec<&ast::Expr> {
    let is = |expr: &ast::Expr, symbol| matches!(&expr.kind, ExprKind::Binary { op, .. } if op == symbol);
    let (mut first, mut rest) = (expr, Vec::new());
    while let (ExprKind::And(operands), ExprKind::And(_)) | (ExprKind::Or(operands), ExprKind::Or(_)) =
        (&first.kind, &expr.kind)
        && (rest.is_empty() || !matches!(&operands[..], [low, high] if is(low, ">=") && is(high, "<=")))
    {
        rest.extend(operands[1..].iter().rev());
        first = &operands[0];
    }
    rest.into_iter().chain([first]).rev().collect()
}
