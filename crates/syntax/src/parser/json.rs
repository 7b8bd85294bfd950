//! The standard's `JSON_OBJECT`, `JSON_ARRAY` and `IS JSON`, read as calls of functions that do the same.
//!
//! `JSON_OBJECT('a' VALUE 1 RETURNING jsonb)` becomes `jsonb_build_object('a', 1)`.

use cohort_wire::Result;

use super::Parser;
use super::call::builtin_call;
use crate::ast::{Call, Expr, ExprKind};

impl Parser<'_> {
    /// Without `VALUE` or a colon, it is a call of the ordinary function of that name.
    pub(super) fn json_object(&mut self) -> Result<ExprKind> {
        let Call { name, .. } = *self.callee()?;
        let mut args = if self.at_json_clause() { Vec::new() } else { self.list(Self::expr)? };
        if args.len() == 1 && self.eat_any(&["value", ":"]) {
            args.push(self.expr()?);
            while self.eat(",") {
                args.push(self.expr()?);
                self.expect_any(&["value", ":"])?;
                args.push(self.expr()?);
            }
        } else if !args.is_empty() {
            self.expect(")")?;
            return Ok(builtin_call("json_object", args, name.offset));
        }
        self.refuse_any("JSON_OBJECT with", &["format json", "absent on null"])?;
        self.eat("null on null");
        self.refuse_any("JSON_OBJECT", &["with unique"])?;
        self.eat_any(&["without unique keys", "without unique"]);
        Ok(builtin_call(&format!("{}_build_object", self.json_result()?), args, name.offset))
    }

    pub(super) fn json_array(&mut self) -> Result<ExprKind> {
        let offset = self.callee()?.name.offset;
        self.refuse_any("JSON_ARRAY over", &["select", "with", "values", "table"])?;
        let args = if self.at_json_clause() { Vec::new() } else { self.list(Self::expr)? };
        self.refuse_any("JSON_ARRAY with", &["format json"])?;
        if args.is_empty() || self.eat("null on null") {
            return Ok(builtin_call(&format!("{}_build_array", self.json_result()?), args, offset));
        }
        self.eat("absent on null");
        Ok(builtin_call(&format!("cohort_{}_array", self.json_result()?), args, offset))
    }

    /// What follows `IS [NOT] JSON`.
    pub(super) fn json_test(&mut self, operand: Expr, offset: u32) -> Result<ExprKind> {
        let kinds = [("value", ""), ("scalar", "_scalar"), ("array", "_array"), ("object", "_object")];
        let kind = self.choose(&kinds).unwrap_or_default();
        self.refuse_any("IS JSON", &["with unique"])?;
        self.eat_any(&["without unique keys", "without unique"]);
        Ok(builtin_call(&format!("cohort_is_json{kind}"), vec![operand], offset))
    }

    fn at_json_clause(&self) -> bool {
        matches!(self.peek(), ")" | "returning")
    }

    /// `[RETURNING {json | jsonb}])`
    fn json_result(&mut self) -> Result<&'static str> {
        let ty = self.choose(&[("returning jsonb", "jsonb"), ("returning json", "json")]).unwrap_or("json");
        self.refuse("returning", "a JSON constructor that returns a type other than json or jsonb")?;
        self.refuse_any("RETURNING with", &["format json"])?;
        self.expect(")")?;
        Ok(ty)
    }
}
