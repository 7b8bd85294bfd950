//! Function calls, with the clauses of aggregates.

use cohort_wire::{Result, error};

use super::name::qualified;
use super::{Parser, syntax_error};
use crate::ast::{Call, Expr, ExprKind, QualifiedName};

pub(super) fn builtin_call(name: &str, args: Vec<Expr>, offset: u32) -> ExprKind {
    ExprKind::Call(Box::new(Call::plain(QualifiedName::builtin(name, offset), args)))
}

impl Parser<'_> {
    pub(super) fn call(&mut self) -> Result<ExprKind> {
        let mut call = self.windowless_call()?;
        if matches!(self.peek(), "within" | "filter" | "over") {
            self.nested(|p| p.call_clauses(&mut call))?;
        }
        Ok(ExprKind::Call(call))
    }

    /// `name(arguments)`
    pub(super) fn windowless_call(&mut self) -> Result<Box<Call>> {
        let mut call = self.callee()?;
        if self.eat("*") {
            call.star = true;
        } else if !self.at(")") {
            call.distinct = !self.eat("all") && self.eat("distinct");
            self.arguments(&mut call)?;
            call.order_by = self.order_by()?;
        }
        self.expect(")")?;
        Ok(call)
    }

    /// `name(`
    pub(super) fn callee(&mut self) -> Result<Box<Call>> {
        let offset = self.offset();
        let first = self.label()?;
        let name = qualified(self.dotted(first)?, offset)?;
        self.expect("(")?;
        Ok(Box::new(Call::plain(name, Vec::new())))
    }

    pub(super) fn arguments(&mut self, call: &mut Call) -> Result<()> {
        loop {
            self.argument_prefix(call)?;
            call.args.push(self.expr()?);
            if call.variadic || !self.eat(",") {
                return Ok(());
            }
        }
    }

    /// `[VARIADIC] [name =>]`
    fn argument_prefix(&mut self, call: &mut Call) -> Result<()> {
        call.variadic = !call.distinct && self.eat("variadic");
        if self.at_function_name() && matches!(self.peek_at(1), "=>" | ":=") {
            call.arg_names.push(self.unreserved()?);
            self.advance();
        } else if !call.arg_names.is_empty() {
            return Err(syntax_error("positional argument cannot follow named argument", self.offset()));
        }
        Ok(())
    }

    fn call_clauses(&mut self, call: &mut Call) -> Result<()> {
        let offset = self.offset();
        if self.eat("within group") {
            check_within_group(call).map_err(|error| error.at(offset))?;
            self.expect("( order by")?;
            (call.order_by, call.within_group) = (self.list(Self::sort_key)?, true);
            self.expect(")")?;
        }
        if self.eat("filter ( where") {
            call.filter = Some(self.expr()?);
            self.expect(")")?;
        }
        call.over = self.after("over", Self::over)?;
        Ok(())
    }
}

fn check_within_group(call: &Call) -> Result<()> {
    let conflicts = [
        (!call.order_by.is_empty(), "multiple ORDER BY clauses"),
        (call.distinct, "DISTINCT"),
        (call.variadic, "VARIADIC"),
    ];
    match conflicts.into_iter().find(|&(present, _)| present) {
        Some((_, what)) => Err(error!(SYNTAX_ERROR, "cannot use {what} with WITHIN GROUP")),
        None => Ok(()),
    }
}
