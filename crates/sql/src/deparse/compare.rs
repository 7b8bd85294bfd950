//! Operators, and the forms that are shown as the comparisons they stand for: BETWEEN, IN and rows.

use std::ptr;

use cohort_syntax::ast::{self, IsTest};
use cohort_types::{NO_TYPMOD, Type, function, resolve_operator};
use cohort_wire::Result;

use super::Printer;
use super::expr::row;
use super::term::{Place, Shape, Term, list};
use crate::bind::list_element;

/// The types that an operator takes its operands as, so far as casts to them are shown.
pub fn operand_types(symbol: &str, left: Type, right: Type) -> [Type; 2] {
    // In PostgreSQL, any two of a family meet without a cast.
    let within = |family: &[Type]| family.contains(&left) && family.contains(&right);
    let is_comparison = matches!(symbol, "=" | "<>" | "<" | "<=" | ">" | ">=");
    if (is_comparison && within(&[Type::DATE, Type::TIMESTAMP, Type::TIMESTAMPTZ]))
        || (matches!(symbol, "+" | "-" | "*" | "/")
            && (within(&[Type::INT2, Type::INT4, Type::INT8]) || within(&[Type::FLOAT4, Type::FLOAT8])))
    {
        return [left, right];
    }
    let resolved = resolve_operator(symbol, function::named(symbol), &[left, right]);
    resolved.map_or([left, right], |resolved| [resolved.args[0], resolved.args[1]])
}

impl Printer<'_> {
    pub(super) fn prefix(&mut self, symbol: &str, operand: &ast::Expr) -> Result<Term> {
        let operand = self.expr(operand)?;
        let ty = resolve_operator(symbol, function::named(symbol), &[operand.ty])?.args[0];
        let operand = self.coerced(operand, ty)?;
        let text = format!("{symbol} {}", self.operand(&operand, Place::Other));
        Ok(Term::new(self.enclosed(text), ty, Shape::Operator(None)))
    }

    /// Both operands with their casts, field by field if they are rows.
    pub(super) fn operands(&mut self, symbol: &str, left: Term, right: Term) -> Result<[Term; 2]> {
        if let (Shape::Row(left), Shape::Row(right)) = (&left.shape, &right.shape) {
            let pairs = left
                .iter()
                .zip(right)
                .map(|(left, right)| self.operands(symbol, left.clone(), right.clone()).map(Into::into));
            let (left, right) = pairs.collect::<Result<(Vec<_>, Vec<_>)>>()?;
            return Ok([row(left), row(right)]);
        }
        // A row may be compared with a subquery of one column.
        if matches!(left.shape, Shape::Row(_)) {
            return Ok([left, right]);
        }
        let types = operand_types(symbol, left.ty, right.ty);
        Ok([self.coerced(left, types[0])?, self.coerced(right, types[1])?])
    }

    pub(super) fn infix(&mut self, symbol: &str, left: Term, right: Term) -> Result<Term> {
        if let (Shape::Row(left), Shape::Row(right), "=" | "<>") = (&left.shape, &right.shape, symbol)
            && left.iter().all(|field| !matches!(field.shape, Shape::Row(_)))
        {
            let tests =
                left.iter().zip(right).map(|(left, right)| self.infix(symbol, left.clone(), right.clone()));
            let tests = tests.collect::<Result<_>>()?;
            return Ok(self.junction(symbol == "=", tests));
        }
        let [left, right] = self.operands(symbol, left, right)?;
        let rank = match symbol {
            "+" | "-" => Some(1),
            "*" | "/" | "%" => Some(2),
            _ => None,
        };
        let place = |side: u8| rank.map_or(Place::Other, |rank| Place::Arithmetic(rank + side));
        let text = format!("{} {symbol} {}", self.operand(&left, place(0)), self.operand(&right, place(1)));
        if let (Shape::Row(_), Shape::Row(_)) = (&left.shape, &right.shape) {
            return Ok(Term::new(format!("({text})"), Type::BOOL, Shape::Open));
        }
        Ok(self.condition(text, Shape::Operator(rank)))
    }

    pub(super) fn is_distinct(&mut self, left: &ast::Expr, right: &ast::Expr, negated: bool) -> Result<Term> {
        let (left, right) = (self.expr(left)?, self.expr(right)?);
        match (&left, &right) {
            (Term { shape: Shape::Untyped(None), .. }, other)
            | (other, Term { shape: Shape::Untyped(None), .. })
                if other.ty != Type::RECORD =>
            {
                return Ok(self.is(other, IsTest::Null, !negated));
            }
            _ => {}
        }
        let [left, right] = self.operands("=", left, right)?.map(|side| self.operand(&side, Place::Other));
        let test = self.condition(format!("{left} IS DISTINCT FROM {right}"), Shape::Operator(None));
        Ok(if negated { self.not(&test) } else { test })
    }

    /// Gives `item` the type that comparing it with `operand` would, if it has none.
    fn compared(&mut self, operand: &Term, item: Term) -> Result<Term> {
        let ty = operand_types("=", operand.ty, item.ty)[1];
        self.settled(item, ty)
    }

    pub(super) fn between(&mut self, parts: [&ast::Expr; 3], symmetric: bool, negated: bool) -> Result<Term> {
        let (operand, low, high) = (self.expr(parts[0])?, self.expr(parts[1])?, self.expr(parts[2])?);
        if self.is_stored() {
            let (low, high) = (self.compared(&operand, low)?.text, self.compared(&operand, high)?.text);
            let (not, symmetric) =
                (if negated { "NOT " } else { "" }, if symmetric { "SYMMETRIC " } else { "" });
            return Ok(self.condition(
                format!("{} {not}BETWEEN {symmetric}{low} AND {high}", operand.text),
                Shape::Open,
            ));
        }
        let (above, below) = if negated { ("<", ">") } else { (">=", "<=") };
        let mut tests = Vec::new();
        for (low, high) in [(&low, &high), (&high, &low)].into_iter().take(1 + usize::from(symmetric)) {
            let bounds = vec![
                self.infix(above, operand.clone(), low.clone())?,
                self.infix(below, operand.clone(), high.clone())?,
            ];
            tests.push(self.junction(!negated, bounds));
        }
        Ok(self.junction(negated, tests))
    }

    /// The items that read no column are shown as one array, if they have a type in common.
    pub(super) fn in_list(
        &mut self,
        operand: &ast::Expr,
        items: &[ast::Expr],
        negated: bool,
    ) -> Result<Term> {
        let operand = self.expr(operand)?;
        let mut terms = Vec::new();
        for item in items {
            let before = self.references();
            terms.push((self.expr(item)?, self.references() == before));
        }
        let fixed = terms.iter().filter(|(_, is_fixed)| *is_fixed).map(|(term, _)| term.ty);
        let types: Vec<_> = [operand.ty].into_iter().chain(fixed).collect();
        let element = list_element(&types);
        if self.is_stored() {
            let settle = |(term, is_fixed)| match element {
                Some(element) if is_fixed => self.settled(term, element),
                _ => self.compared(&operand, term),
            };
            let items: Vec<_> = terms.into_iter().map(settle).collect::<Result<_>>()?;
            let not = if negated { "NOT " } else { "" };
            return Ok(self.condition(format!("{} {not}IN ({})", operand.text, list(&items)), Shape::Open));
        }
        let (symbol, mut tests) = (if negated { "<>" } else { "=" }, Vec::new());
        if let Some(ty) = element.and_then(Type::array) {
            let fixed = terms.extract_if(.., |(_, is_fixed)| *is_fixed).map(|(term, _)| term).collect();
            let array = self.array_of(fixed, ty, NO_TYPMOD)?;
            tests.push(self.quantified_array(symbol, negated, operand.clone(), array)?);
        }
        for (term, _) in terms {
            tests.push(self.infix(symbol, operand.clone(), term)?);
        }
        Ok(self.junction(negated, tests))
    }

    pub(super) fn quantified_array(
        &mut self,
        symbol: &str,
        all: bool,
        left: Term,
        array: Term,
    ) -> Result<Term> {
        let types = operand_types(symbol, left.ty, array.ty.element().unwrap_or(array.ty));
        let (left, ty) = (self.coerced(left, types[0])?, types[1].array().unwrap_or(array.ty));
        // A written cast would go to the elements of `ARRAY[...]`, and so be shown differently.
        let array = if self.is_stored() { self.settled(array, ty) } else { self.coerced(array, ty) }?;
        // Without a cast, a subquery here would be read as the rows to compare with.
        let is_subquery = array.text.starts_with("( ") && matches!(array.shape, Shape::Operator(None));
        let array = match self.operand(&array, Place::Other) {
            text if is_subquery => format!("{text}::{}", self.type_name(array.ty, NO_TYPMOD)),
            text => text,
        };
        let word = if all { "ALL" } else { "ANY" };
        Ok(self.condition(
            format!("{} {symbol} {word} ({array})", self.operand(&left, Place::Other)),
            Shape::Open,
        ))
    }

    pub(super) fn quantified_query(
        &mut self,
        symbol: &str,
        all: bool,
        left: &ast::Expr,
        query: &ast::Query,
    ) -> Result<Term> {
        let fields = match self.expr(left)? {
            Term { shape: Shape::Row(fields), .. } => fields,
            term => vec![term],
        };
        let types = self.notes.queries.get(&ptr::from_ref(query)).map_or(&[][..], Vec::as_slice);
        let mut texts = Vec::new();
        for (at, field) in fields.into_iter().enumerate() {
            let ty = operand_types(symbol, field.ty, types.get(at).map_or(field.ty, |column| column.1))[0];
            let field = self.coerced(field, ty)?;
            texts.push(self.operand(&field, Place::Other));
        }
        let left = if let [only] = &texts[..] { only.clone() } else { format!("({})", texts.join(", ")) };
        let test = match (symbol, all) {
            ("=", false) => "IN".to_owned(),
            _ => format!("{symbol} {}", if all { "ALL" } else { "ANY" }),
        };
        Ok(Term::new(format!("({left} {test} {})", self.subquery(query)?), Type::BOOL, Shape::Operator(None)))
    }
}
