//! Operators, by precedence climbing.
//!
//! [`Parser::climb`] reads an operand, then every operator that binds more tightly than its floor.
//! Each operator reads its right side with its own level as the floor:
//!
//! ```text
//! a - b * c - d     climb(Lowest)  a  -  ┐               ┌  -  climb(Sum) d
//!                                        climb(Sum) b * c       gives (a - (b * c)) - d
//! ```
//!
//! The rules are small functions because they recurse, and an unoptimized frame holds every
//! temporary of its function.

use cohort_wire::Result;

use super::Parser;
use super::call::builtin_call;
use crate::ast::{Expr, ExprKind, IsTest, LiteralValue};
use crate::lexer::Kind;
use crate::literal;

/// From loosest to tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Lowest,
    Or,
    And,
    Not,
    Is,
    Comparison,
    /// BETWEEN, IN, LIKE, ILIKE, SIMILAR TO
    Pattern,
    /// Every operator without a level of its own, such as `||`.
    Other,
    Sum,
    Product,
    Power,
    AtTimeZone,
    Collate,
    Sign,
    Cast,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Full,
    /// Where a keyword must end the expression, as `AND` ends BETWEEN's lower bound and `NOT NULL` a
    /// default. Of the operators made of words, only `IS DISTINCT FROM` is left.
    Restricted,
    /// At the top of an output column, where the last word may be a label: `SELECT 1 like`.
    Labelled,
}

impl Mode {
    fn of_operands(self) -> Self {
        if self == Self::Restricted { self } else { Self::Full }
    }
}

fn symbol_level(symbol: &str) -> Level {
    match symbol {
        "=" | "<>" | "<" | ">" | "<=" | ">=" => Level::Comparison,
        "+" | "-" => Level::Sum,
        "*" | "/" | "%" => Level::Product,
        "^" => Level::Power,
        _ => Level::Other,
    }
}

/// `-operand`, folded into a number.
pub(super) fn negate(mut operand: Expr) -> ExprKind {
    if let ExprKind::Literal(number) = &mut operand.kind
        && let Some(value) = literal::negative(&number.value)
    {
        (number.value, number.negated) = (value, !number.negated);
        return operand.kind;
    }
    ExprKind::Unary { op: "-".into(), operand: Box::new(operand) }
}

impl Parser<'_> {
    pub fn expr(&mut self) -> Result<Expr> {
        self.climb(Level::Lowest, Mode::Full)
    }

    pub(super) fn restricted_expr(&mut self) -> Result<Expr> {
        self.climb(Level::Lowest, Mode::Restricted)
    }

    pub(super) fn labelled_expr(&mut self) -> Result<Expr> {
        self.climb(Level::Lowest, Mode::Labelled)
    }

    pub(super) fn boxed_expr(&mut self) -> Result<Box<Expr>> {
        self.expr().map(Box::new)
    }

    fn climb(&mut self, floor: Level, mode: Mode) -> Result<Expr> {
        self.nested(|p| {
            let mut left = p.operand(mode.of_operands())?;
            while let Some(level) = p.next_level(mode).filter(|&level| level > floor) {
                left = p.extend(left, level, mode)?;
            }
            Ok(left)
        })
    }

    fn operand(&mut self, mode: Mode) -> Result<Expr> {
        let level = match self.peek() {
            "+" | "-" => Level::Sign,
            "not" if mode == Mode::Full => Level::Not,
            "default" if mode == Mode::Restricted => return Err(self.unexpected()),
            "operator" if self.peek_at(1) == "(" => Level::Other,
            symbol if self.kind() == Kind::Operator && symbol_level(symbol) == Level::Other => Level::Other,
            _ => return self.primary(),
        };
        self.prefixed(level, mode)
    }

    fn prefixed(&mut self, level: Level, mode: Mode) -> Result<Expr> {
        let offset = self.offset();
        let op = if level == Level::Not { self.advance().into() } else { self.operator_name()? };
        let operand = self.climb(level, mode)?;
        let kind = match level {
            Level::Not => ExprKind::Not(Box::new(operand)),
            Level::Sign if op == "-" => negate(operand),
            _ => ExprKind::Unary { op, operand: Box::new(operand) },
        };
        Ok(Expr { kind, offset })
    }

    /// A symbol, or `OPERATOR(schema.symbol)`. A schema other than `pg_catalog` stays in the name.
    pub(super) fn operator_name(&mut self) -> Result<String> {
        let mut name = String::new();
        let spelled_out = self.eat("operator (");
        while spelled_out && self.at_name() {
            name = name + &self.name()? + ".";
            self.expect(".")?;
        }
        if self.kind() != Kind::Operator {
            return Err(self.unexpected());
        }
        if name == "pg_catalog." {
            name.clear();
        }
        name += self.advance();
        if spelled_out {
            self.expect(")")?;
        }
        Ok(name)
    }

    /// The level of the infix or postfix operator that comes next.
    fn next_level(&self, mode: Mode) -> Option<Level> {
        match self.kind() {
            Kind::Operator => return Some(symbol_level(self.peek())),
            Kind::Word => {}
            _ => return self.at("::").then_some(Level::Cast),
        }
        let level = match (self.peek(), self.peek_at(1)) {
            ("isnull" | "notnull", _) if mode != Mode::Restricted => return Some(Level::Is),
            ("operator", _) => Level::Other,
            ("is", _) => Level::Is,
            _ if mode == Mode::Restricted => return None,
            ("or", _) => Level::Or,
            ("and", _) => Level::And,
            ("between" | "in" | "like" | "ilike", _)
            | ("similar", "to")
            | ("not", "between" | "in" | "like" | "ilike" | "similar") => Level::Pattern,
            ("at", _) => Level::AtTimeZone,
            ("collate", _) => Level::Collate,
            _ => return None,
        };
        (mode != Mode::Labelled || !self.ends_select_item(1)).then_some(level)
    }

    /// Applies the next operator to `left`.
    fn extend(&mut self, left: Expr, level: Level, mode: Mode) -> Result<Expr> {
        if matches!(level, Level::Or | Level::And) {
            return self.chain(left, level, mode);
        }
        let (offset, left, mode) = (self.offset(), Box::new(left), mode.of_operands());
        self.sink()?;
        let kind = match level {
            Level::Is => self.is_test(left, mode),
            Level::Pattern => self.pattern(left),
            Level::AtTimeZone => self.at_time_zone(left),
            Level::Collate | Level::Cast => self.annotation(left),
            _ => self.infix(left, level, mode),
        };
        kind.map(|kind| Expr { kind, offset })
    }

    /// The right side of an operator. `a < b < c` and its like are errors.
    fn right_side(&mut self, level: Level, mode: Mode) -> Result<Box<Expr>> {
        let right = Box::new(self.climb(level, mode)?);
        let chains = !matches!(level, Level::Is | Level::Comparison | Level::Pattern);
        if chains || self.next_level(mode) != Some(level) { Ok(right) } else { Err(self.unexpected()) }
    }

    fn chain(&mut self, first: Expr, level: Level, mode: Mode) -> Result<Expr> {
        let offset = self.offset();
        self.sink()?;
        let mut operands = vec![first];
        while self.next_level(mode) == Some(level) {
            self.advance();
            operands.push(self.climb(level, Mode::Full)?);
        }
        Ok(Expr {
            kind: if level == Level::Or { ExprKind::Or(operands) } else { ExprKind::And(operands) },
            offset,
        })
    }

    fn infix(&mut self, left: Box<Expr>, level: Level, mode: Mode) -> Result<ExprKind> {
        let op = self.operator_name()?;
        if mode == Mode::Full && self.at_quantifier() {
            return self.quantified(left, op);
        }
        self.right_side(level, mode).map(|right| ExprKind::Binary { op, left, right })
    }

    fn at_quantifier(&self) -> bool {
        matches!(self.peek(), "any" | "some" | "all")
    }

    fn quantified(&mut self, left: Box<Expr>, op: String) -> Result<ExprKind> {
        let all = self.advance() == "all";
        if self.token(0).holds_query {
            return self.subquery().map(|query| ExprKind::QuantifiedQuery { op, all, left, query });
        }
        self.parens(Self::boxed_expr).map(|array| ExprKind::QuantifiedArray { op, all, left, array })
    }

    /// `::type` or `COLLATE name`
    fn annotation(&mut self, operand: Box<Expr>) -> Result<ExprKind> {
        Ok(match self.advance() {
            "::" => ExprKind::Cast { operand, to: Box::new(self.type_name()?) },
            _ => ExprKind::Collate { operand, collation: Box::new(self.qualified_name()?) },
        })
    }

    #[expect(clippy::boxed_local, reason = "every operator gets its left side boxed")]
    fn at_time_zone(&mut self, time: Box<Expr>) -> Result<ExprKind> {
        let offset = self.offset();
        let mut args = Vec::new();
        if !self.eat("at local") {
            self.expect("at time zone")?;
            args.push(self.climb(Level::AtTimeZone, Mode::Full)?);
        }
        args.push(*time);
        Ok(builtin_call("timezone", args, offset))
    }

    fn is_test(&mut self, operand: Box<Expr>, mode: Mode) -> Result<ExprKind> {
        let offset = self.offset();
        let word = self.advance();
        if word != "is" {
            return Ok(ExprKind::Is { operand, test: IsTest::Null, negated: word == "notnull" });
        }
        let negated = self.eat("not");
        if self.eat("distinct from") {
            let right = self.right_side(Level::Is, mode)?;
            return Ok(ExprKind::IsDistinct { left: operand, right, negated });
        }
        if mode == Mode::Restricted {
            return Err(self.unexpected());
        }
        self.predicate(operand, negated, offset)
    }

    /// What follows `IS [NOT]`, when it takes no second operand.
    fn predicate(&mut self, operand: Box<Expr>, negated: bool, offset: u32) -> Result<ExprKind> {
        use IsTest::{False, Null, True, Unknown};
        if let Some(test) =
            self.choose(&[("null", Null), ("true", True), ("false", False), ("unknown", Unknown)])
        {
            return Ok(ExprKind::Is { operand, test, negated });
        }
        if self.eat("json") {
            let call = self.json_test(*operand, offset)?;
            return self.not_if(negated, call, offset);
        }
        self.refuse_any("IS", &["document"])?;
        let mut args = vec![*operand];
        args.extend(self.normal_form());
        self.expect("normalized")?;
        self.not_if(negated, builtin_call("is_normalized", args, offset), offset)
    }

    /// The name of a Unicode normal form, as a string.
    pub(super) fn normal_form(&mut self) -> Option<Expr> {
        let offset = self.offset();
        let form = self.choose(&[("nfc", "NFC"), ("nfd", "NFD"), ("nfkc", "NFKC"), ("nfkd", "NFKD")])?;
        Some(Expr::constant(LiteralValue::String(form.into()), offset))
    }

    fn not_if(&mut self, negated: bool, kind: ExprKind, offset: u32) -> Result<ExprKind> {
        if !negated {
            return Ok(kind);
        }
        self.sink()?;
        Ok(ExprKind::Not(Box::new(Expr { kind, offset })))
    }

    fn pattern(&mut self, operand: Box<Expr>) -> Result<ExprKind> {
        let offset = self.offset();
        let negated = self.eat("not");
        match self.advance() {
            "between" => self.between(operand, negated),
            "in" => self.membership(operand, negated, offset),
            "like" => self.like(operand, "~~", negated, offset),
            "ilike" => self.like(operand, "~~*", negated, offset),
            _ => self.expect("to").and_then(|()| self.like(operand, "~", negated, offset)),
        }
    }

    fn between(&mut self, operand: Box<Expr>, negated: bool) -> Result<ExprKind> {
        let symmetric = !self.eat("asymmetric") && self.eat("symmetric");
        let low = Box::new(self.restricted_expr()?);
        self.expect("and")?;
        let high = self.right_side(Level::Pattern, Mode::Full)?;
        Ok(ExprKind::Between { operand, low, high, symmetric, negated })
    }

    fn membership(&mut self, operand: Box<Expr>, negated: bool, offset: u32) -> Result<ExprKind> {
        if !self.token(0).holds_query {
            return self.paren_list(Self::expr).map(|list| ExprKind::InList { operand, list, negated });
        }
        let query = self.subquery()?;
        self.not_if(
            negated,
            ExprKind::QuantifiedQuery { op: "=".into(), all: false, left: operand, query },
            offset,
        )
    }

    fn like(&mut self, left: Box<Expr>, symbol: &str, negated: bool, offset: u32) -> Result<ExprKind> {
        let op = if negated { format!("!{symbol}") } else { symbol.to_owned() };
        let similar = symbol == "~";
        if !similar && self.at_quantifier() {
            return self.quantified(left, op);
        }
        let mut right = self.right_side(Level::Pattern, Mode::Full)?;
        let escape = self.after("escape", |p| p.right_side(Level::Pattern, Mode::Full))?;
        if similar || escape.is_some() {
            self.sink()?;
            let args = [Some(right), escape].into_iter().flatten().map(|arg| *arg).collect();
            let function = if similar { "similar_to_escape" } else { "like_escape" };
            right = Box::new(Expr { kind: builtin_call(function, args, offset), offset });
        }
        Ok(ExprKind::Binary { op, left, right })
    }
}
