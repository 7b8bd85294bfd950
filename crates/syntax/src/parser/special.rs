//! Functions with a syntax of their own, such as `CAST`, `EXTRACT` and `CURRENT_DATE`.

use cohort_wire::Result;

use super::Parser;
use super::call::builtin_call;
use super::type_name::builtin_type;
use crate::ast::{Call, Expr, ExprKind, LiteralValue, QualifiedName};
use crate::keyword::Category;

/// Whether the word calls a function with no parentheses.
fn is_value_function(word: &str) -> bool {
    clock_type(word).is_some()
        || matches!(word, "current_date" | "current_catalog" | "current_schema")
        || matches!(word, "current_role" | "current_user" | "session_user" | "system_user" | "user")
}

/// The type of a function that tells the time to an optional precision.
fn clock_type(word: &str) -> Option<&'static str> {
    match word {
        "current_time" => Some("timetz"),
        "current_timestamp" => Some("timestamptz"),
        "localtime" => Some("time"),
        "localtimestamp" => Some("timestamp"),
        _ => None,
    }
}

fn is_parenthesized_form(word: &str) -> bool {
    matches!(word, "coalesce" | "greatest" | "grouping" | "least" | "nullif")
        || matches!(word, "extract" | "normalize" | "overlay" | "position" | "substring" | "trim")
}

fn is_unsupported_form(word: &str) -> bool {
    word.starts_with("xml") || word.starts_with("json") || matches!(word, "merge_action" | "treat")
}

impl Parser<'_> {
    pub(super) fn at_special_form(&self) -> bool {
        if self.token(0).category == Category::Unreserved {
            return false;
        }
        match (self.peek(), self.peek_at(1)) {
            ("current_schema", "(") => false,
            ("cast", _) | ("collation", "for") => true,
            (word, _) if is_value_function(word) => true,
            (word, "(") => is_parenthesized_form(word) || is_unsupported_form(word),
            _ => false,
        }
    }

    pub(super) fn special_form(&mut self) -> Result<ExprKind> {
        let rule = match self.peek() {
            "coalesce" => return self.operand_list().map(ExprKind::Coalesce),
            "greatest" => return self.operand_list().map(ExprKind::Greatest),
            "least" => return self.operand_list().map(ExprKind::Least),
            "grouping" => {
                let offset = self.offset();
                return Ok(builtin_call("grouping", self.operand_list()?, offset));
            }
            "substring" | "overlay" => return self.call_with_keywords(),
            "json_object" => return self.json_object(),
            "json_array" => return self.json_array(),
            "cast" => Self::cast,
            "nullif" => Self::null_if,
            "extract" => Self::extract,
            "normalize" => Self::normalize,
            "position" => Self::position,
            "trim" => Self::trim,
            "collation" => Self::collation_for,
            word if is_value_function(word) => return self.value_function(),
            word => return Err(self.unsupported(word.to_ascii_uppercase())),
        };
        let offset = self.offset();
        if !self.eat("collation for") {
            self.advance();
        }
        self.parens(|p| rule(p, offset))
    }

    fn operand_list(&mut self) -> Result<Vec<Expr>> {
        self.advance();
        self.paren_list(Self::expr)
    }

    fn value_function(&mut self) -> Result<ExprKind> {
        let offset = self.offset();
        let word = self.advance();
        let kind = builtin_call(word, Vec::new(), offset);
        if let Some(type_name) = clock_type(word)
            && let Some(precision) = self.precision()?
        {
            self.sink()?;
            let to = Box::new(builtin_type(type_name, vec![precision], offset));
            return Ok(ExprKind::Cast { operand: Box::new(Expr { kind, offset }), to });
        }
        Ok(kind)
    }

    fn cast(&mut self, _offset: u32) -> Result<ExprKind> {
        let operand = self.boxed_expr()?;
        self.expect("as")?;
        Ok(ExprKind::Cast { operand, to: Box::new(self.type_name()?) })
    }

    fn null_if(&mut self, _offset: u32) -> Result<ExprKind> {
        let left = self.boxed_expr()?;
        self.expect(",")?;
        Ok(ExprKind::NullIf(left, self.boxed_expr()?))
    }

    fn extract(&mut self, offset: u32) -> Result<ExprKind> {
        let field_offset = self.offset();
        let field =
            if self.token(0).category == Category::Unreserved { self.label() } else { self.string() }?;
        self.expect("from")?;
        let args = vec![Expr::constant(LiteralValue::String(field), field_offset), self.expr()?];
        Ok(builtin_call("extract", args, offset))
    }

    fn normalize(&mut self, offset: u32) -> Result<ExprKind> {
        let mut args = vec![self.expr()?];
        args.extend(self.after(",", |p| p.normal_form().ok_or_else(|| p.unexpected()))?);
        Ok(builtin_call("normalize", args, offset))
    }

    fn position(&mut self, offset: u32) -> Result<ExprKind> {
        let needle = self.restricted_expr()?;
        self.expect("in")?;
        Ok(builtin_call("position", vec![self.restricted_expr()?, needle], offset))
    }

    fn trim(&mut self, offset: u32) -> Result<ExprKind> {
        let side = self.choose(&[("both", "btrim"), ("leading", "ltrim"), ("trailing", "rtrim")]);
        let from_first = self.eat("from");
        let mut args = self.list(Self::expr)?;
        if !from_first && args.len() == 1 && self.eat("from") {
            args.extend(self.list(Self::expr)?);
            args.rotate_left(1);
        }
        Ok(builtin_call(side.unwrap_or("btrim"), args, offset))
    }

    fn collation_for(&mut self, offset: u32) -> Result<ExprKind> {
        Ok(builtin_call("pg_collation_for", vec![self.expr()?], offset))
    }

    /// A function that is called either in the usual way or with keywords between its arguments.
    fn call_with_keywords(&mut self) -> Result<ExprKind> {
        let mut call = self.callee()?;
        if !self.at(")") {
            self.arguments(&mut call)?;
        }
        if !self.at(")") && call.args.len() == 1 && call.arg_names.is_empty() && !call.variadic {
            self.nested(|p| p.keyword_arguments(&mut call))?;
        }
        self.expect(")")?;
        Ok(ExprKind::Call(call))
    }

    fn keyword_arguments(&mut self, call: &mut Call) -> Result<()> {
        let offset = call.name.offset;
        let (required, optional): (&[&str], _) = match (call.name.name.as_str(), self.peek()) {
            ("overlay", _) => (&["placing", "from"], Some("for")),
            (_, "similar") => (&["similar", "escape"], None),
            (_, "for") => (&["for"], Some("from")),
            _ => (&["from"], Some("for")),
        };
        for keyword in required.iter().copied().chain(optional) {
            if Some(keyword) != optional || self.at(keyword) {
                self.expect(keyword)?;
                call.args.push(self.expr()?);
            }
        }
        if optional == Some("from") {
            put_start_before_length(&mut call.args, offset);
        }
        call.name = QualifiedName::builtin(&call.name.name, offset);
        Ok(())
    }
}

/// Orders the arguments of `SUBSTRING(s FOR length [FROM start])`.
fn put_start_before_length(args: &mut Vec<Expr>, offset: u32) {
    if args.len() == 2
        && let Some(length) = args.pop()
    {
        let to = Box::new(builtin_type("int4", Vec::new(), offset));
        args.push(Expr { kind: ExprKind::Cast { operand: Box::new(length), to }, offset });
        args.push(Expr::constant(LiteralValue::Integer(1), offset));
    }
    args.swap(1, 2);
}
