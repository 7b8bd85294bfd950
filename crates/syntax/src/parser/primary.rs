//! Operands: literals, columns, parameters, parentheses, rows, arrays and CASE.

use cohort_wire::Result;

use super::call::builtin_call;
use super::{Parser, syntax_error};
use crate::ast::{Expr, ExprKind, Ident, Literal, LiteralValue, Subscript};
use crate::keyword::Category;
use crate::lexer::Kind;
use crate::literal;

impl Parser<'_> {
    /// An expression with no operator outside parentheses.
    pub(super) fn primary(&mut self) -> Result<Expr> {
        let offset = self.offset();
        let rule = match (self.peek(), self.peek_at(1)) {
            ("(", _) => return self.parenthesized(),
            ("row", "(") => return self.explicit_row(),
            ("null" | "true" | "false" | "default", _) => Self::keyword_constant,
            ("case", _) => Self::case,
            ("array", _) => Self::array,
            ("exists", "(") => Self::exists,
            _ if self.kind() == Kind::Parameter => return self.parameter(),
            _ if !self.token(0).is_label() => return self.literal(),
            _ if self.at_special_form() => Self::special_form,
            _ if self.at_keyword_type() => Self::typed_literal,
            _ => match self.call_parenthesis() {
                Some(open) if self.token(open + self.token(open).extent as usize).is_string() => {
                    Self::typed_literal
                }
                Some(_) => Self::call,
                None if self.token(self.name_length()).is_string() && self.at_function_name() => {
                    Self::typed_literal
                }
                None => return self.column(),
            },
        };
        rule(self).map(|kind| Expr { kind, offset })
    }

    /// How many tokens the dotted name that comes next has.
    fn name_length(&self) -> usize {
        let mut length = 1;
        while self.peek_at(length) == "." && self.token(length + 1).is_label() {
            length += 2;
        }
        length
    }

    /// If a function's name comes next, how far ahead its `(` lies.
    pub(super) fn call_parenthesis(&self) -> Option<usize> {
        let length = self.name_length();
        let admitted = if length == 1 { self.at_function_name() } else { self.at_name() };
        (admitted && self.peek_at(length) == "(").then_some(length)
    }

    pub(super) fn literal(&mut self) -> Result<Expr> {
        let token = *self.token(0);
        let value = match token.kind {
            Kind::Bits => LiteralValue::Bits(literal::bits(self.source())),
            _ if token.is_string() => LiteralValue::String(literal::string(self.source(), token.start)?),
            _ if token.is_number() => literal::number(self.source())?,
            _ => return Err(self.unexpected()),
        };
        self.advance();
        let slot = matches!(token.kind, Kind::Literal(_)).then_some(token.slot);
        Ok(Expr { kind: ExprKind::Literal(Literal { value, slot, negated: false }), offset: token.start })
    }

    #[expect(clippy::unnecessary_wraps, reason = "it is one of several rules of the same type")]
    fn keyword_constant(&mut self) -> Result<ExprKind> {
        let value = match self.advance() {
            "default" => return Ok(ExprKind::Default),
            "null" => LiteralValue::Null,
            word => LiteralValue::Boolean(word == "true"),
        };
        Ok(ExprKind::Literal(Literal { value, slot: None, negated: false }))
    }

    /// `date '2024-01-01'`, `interval '1' day`
    fn typed_literal(&mut self) -> Result<ExprKind> {
        let mut to = Box::new(self.element_type(None)?);
        if !self.at_string() {
            return Err(self.unexpected());
        }
        let operand = Box::new(self.literal()?);
        self.sink()?;
        self.interval_qualifier(&mut to)?;
        Ok(ExprKind::Cast { operand, to })
    }

    fn parameter(&mut self) -> Result<Expr> {
        let offset = self.offset();
        let number: i32 =
            self.peek()[1..].parse().map_err(|_| self.error_near("parameter number too large"))?;
        self.advance();
        self.indirection(Expr { kind: ExprKind::Parameter(number as u32), offset })
    }

    fn column(&mut self) -> Result<Expr> {
        if self.token(0).category == Category::FunctionName {
            // The word could have begun a call, so it is the next token that is wrong.
            self.advance();
            return Err(self.unexpected());
        }
        let Ident { name, offset } = self.ident()?;
        let mut parts = vec![name];
        while self.eat(".") {
            if self.eat("*") {
                return Ok(Expr { kind: ExprKind::Star(parts), offset });
            }
            parts.push(self.label()?);
        }
        self.indirection(Expr { kind: ExprKind::Column(parts), offset })
    }

    /// Any `[i]` and `.field` after an operand.
    fn indirection(&mut self, mut base: Expr) -> Result<Expr> {
        while matches!(self.peek(), "[" | ".") {
            self.sink()?;
            let (offset, inner) = (base.offset, Box::new(base));
            let kind = if self.eat(". *") {
                return Ok(Expr { kind: ExprKind::Field { base: inner, name: None }, offset });
            } else if self.eat(".") {
                ExprKind::Field { base: inner, name: Some(self.label()?) }
            } else {
                ExprKind::Subscript { base: inner, subscripts: self.subscripts()? }
            };
            base = Expr { kind, offset };
        }
        Ok(base)
    }

    pub(super) fn subscripts(&mut self) -> Result<Vec<Subscript>> {
        let mut subscripts = Vec::new();
        while self.eat("[") {
            let lower = self.expr_unless(":")?;
            subscripts.push(match (self.eat(":"), lower) {
                (false, Some(index)) => Subscript::Index(index),
                (_, lower) => Subscript::Slice { lower, upper: self.expr_unless("]")? },
            });
            self.expect("]")?;
        }
        Ok(subscripts)
    }

    fn expr_unless(&mut self, next: &str) -> Result<Option<Expr>> {
        if self.at(next) { Ok(None) } else { self.expr().map(Some) }
    }

    fn parenthesized(&mut self) -> Result<Expr> {
        let offset = self.offset();
        let inner = if self.token(0).holds_query {
            Expr { kind: ExprKind::Subquery(self.subquery()?), offset }
        } else {
            let mut fields = self.paren_list(Self::expr)?;
            if fields.len() > 1 {
                return self.row_or_overlaps(fields, offset);
            }
            fields.remove(0)
        };
        self.indirection(inner)
    }

    fn explicit_row(&mut self) -> Result<Expr> {
        let offset = self.offset();
        let fields = self.row_fields()?;
        self.row_or_overlaps(fields, offset)
    }

    fn row_fields(&mut self) -> Result<Vec<Expr>> {
        if self.eat("row") && self.eat("( )") { Ok(Vec::new()) } else { self.paren_list(Self::expr) }
    }

    fn row_or_overlaps(&mut self, mut fields: Vec<Expr>, offset: u32) -> Result<Expr> {
        let operator = self.offset();
        if !self.eat("overlaps") {
            return Ok(Expr { kind: ExprKind::Row(fields), offset });
        }
        let right_offset = self.offset();
        let right = self.row_fields()?;
        for (side, length, offset) in [("left", fields.len(), offset), ("right", right.len(), right_offset)] {
            if length != 2 {
                let message = format!("wrong number of parameters on {side} side of OVERLAPS expression");
                return Err(syntax_error(message, offset));
            }
        }
        fields.extend(right);
        Ok(Expr { kind: builtin_call("overlaps", fields, operator), offset: operator })
    }

    fn exists(&mut self) -> Result<ExprKind> {
        self.advance();
        self.subquery().map(ExprKind::Exists)
    }

    fn array(&mut self) -> Result<ExprKind> {
        self.advance();
        if self.at("(") { self.subquery().map(ExprKind::ArrayQuery) } else { self.array_elements() }
    }

    fn array_elements(&mut self) -> Result<ExprKind> {
        self.expect("[")?;
        let elements = match self.peek() {
            "]" => Vec::new(),
            "[" => self.list(|p| {
                let offset = p.offset();
                p.nested(Self::array_elements).map(|kind| Expr { kind, offset })
            })?,
            _ => self.list(Self::expr)?,
        };
        self.expect("]")?;
        Ok(ExprKind::Array(elements))
    }

    fn case(&mut self) -> Result<ExprKind> {
        self.advance();
        let operand = self.expr_unless("when")?.map(Box::new);
        let mut branches = Vec::new();
        while branches.is_empty() || self.at("when") {
            self.expect("when")?;
            let condition = self.expr()?;
            self.expect("then")?;
            branches.push((condition, self.expr()?));
        }
        let otherwise = self.after("else", Self::boxed_expr)?;
        self.expect("end")?;
        Ok(ExprKind::Case { operand, branches, otherwise })
    }
}
