//! Evaluates the expressions in `cases/`, whose expected results are PostgreSQL 18's.
//!
//! A line is `expression => type: value`, `expression => SQLSTATE message`, or `SET name value`. The
//! grammar is just enough SQL: literals, `::` casts, calls, parentheses, and operators between spaces.
//! The values of a set are joined by ` | `, and an aggregate takes a set as its first argument.

use std::fs;
use std::path::Path;

use cohort_types::function::{self, Body, Call, Function};
use cohort_types::{Cast, CastContext, Context, DateStyle, Resolved, TimeZone, Type, Value};
use cohort_types::{apply_typmod, binary, resolve_function, resolve_operator, text};
use cohort_wire::{Result, error};

struct Session {
    zone: TimeZone,
    style: DateStyle,
    float_digits: i32,
}

impl Context for Session {
    fn time_zone(&self) -> TimeZone {
        self.zone.clone()
    }

    fn date_style(&self) -> DateStyle {
        self.style
    }

    fn extra_float_digits(&self) -> i32 {
        self.float_digits
    }

    fn transaction_time(&self) -> i64 {
        0
    }

    fn statement_time(&self) -> i64 {
        0
    }
}

/// A type, and one value or a set of them.
type Column = (Type, Vec<Value>);

struct Evaluator<'a> {
    rest: &'a str,
    session: &'a Session,
}

impl<'a> Evaluator<'a> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let text = self.rest.trim_start();
        let (token, rest) = text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()));
        self.rest = rest;
        token
    }

    fn operator(&mut self) -> &'a str {
        self.take(|c| "+-*/<>=~!@#%^&|".contains(c))
    }

    fn expression(&mut self) -> Result<Column> {
        let mut symbol = self.operator();
        let mut operands = vec![self.term()?];
        if symbol.is_empty() {
            symbol = self.operator();
            if symbol.is_empty() {
                return Ok(operands.remove(0));
            }
            operands.push(self.term()?);
        }
        self.call(&resolve_operator(symbol, function::named(symbol), &types(&operands))?, operands)
    }

    fn term(&mut self) -> Result<Column> {
        let mut column = self.primary()?;
        while self.eat("::") {
            let mut ty =
                Type::lookup(self.take(|c| c.is_alphanumeric() || "_\"".contains(c)).trim_matches('"'))?;
            let modifiers = if self.eat("(") { self.take(|c| c != ')') } else { "" };
            let modifiers: Vec<i32> = modifiers.split_terminator(',').map(|n| n.parse().unwrap()).collect();
            assert!(modifiers.is_empty() || self.eat(")"));
            if self.eat("[]") {
                ty = ty.array().unwrap();
            }
            let typmod = ty.typmod(&modifiers)?;
            let fit = |value| apply_typmod(value, ty, typmod, CastContext::Explicit);
            column = (
                ty,
                self.cast(&column, ty, CastContext::Explicit)?.into_iter().map(fit).collect::<Result<_>>()?,
            );
        }
        Ok(column)
    }

    fn primary(&mut self) -> Result<Column> {
        if self.eat("(") {
            let inner = self.expression()?;
            assert!(self.eat(")"));
            return Ok(inner);
        }
        if self.eat("'") {
            let (literal, rest) = self.rest.split_once('\'').unwrap();
            self.rest = rest;
            return Ok((Type::UNKNOWN, vec![literal.into()]));
        }
        let name = self.take(|c| c.is_alphanumeric() || "_.".contains(c));
        if !self.eat("(") {
            let (ty, value) =
                if name == "NULL" { (Type::UNKNOWN, Value::Null) } else { text::parse_number(name)? };
            return Ok((ty, vec![value]));
        }
        let mut args = Vec::new();
        while !self.eat(")") {
            args.push(self.expression()?);
            self.eat(",");
        }
        match name {
            "row" => Ok((
                Type::RECORD,
                vec![Value::record(types(&args).into(), args.iter().map(|arg| arg.1[0].clone()).collect())],
            )),
            "record_send" => {
                let mut bytes = Vec::new();
                binary::send(&mut bytes, Type::RECORD, &args[0].1[0], &cohort_types::DefaultContext)?;
                Ok((Type::BYTEA, vec![bytes.into()]))
            }
            _ => self.call(&resolve_function(name, function::named(name), &types(&args))?, args),
        }
    }

    fn cast(&self, (from, values): &Column, to: Type, context: CastContext) -> Result<Vec<Value>> {
        let cast = Cast::find(*from, to, context)
            .ok_or_else(|| error!(CANNOT_COERCE, "cannot cast type {from} to {to}"))?;
        values.iter().map(|value| cast.apply(value, self.session)).collect()
    }

    fn call(&self, resolved: &Resolved<&Function>, args: Vec<Column>) -> Result<Column> {
        let columns =
            args.into_iter().zip(&resolved.args).map(|(arg, &ty)| self.cast(&arg, ty, CastContext::Implicit));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let row = |index: usize| {
            columns.iter().map(|values| values[index % values.len()].clone()).collect::<Vec<_>>()
        };
        let call = Call { context: self.session, args: &resolved.args, result: resolved.result };
        let values = match resolved.function.body {
            Body::Scalar(_) | Body::Binary(_) => vec![resolved.function.call(&row(0), &call)?],
            Body::Set(body) => body(&row(0), &call)?.collect::<Result<_>>()?,
            Body::Aggregate(start) => {
                let mut accumulator = start(&resolved.args);
                (0..columns[0].len()).try_for_each(|index| accumulator.add(&row(index)))?;
                vec![accumulator.result(&cohort_types::DefaultContext)?]
            }
        };
        Ok((resolved.result, values))
    }
}

fn types(columns: &[Column]) -> Vec<Type> {
    columns.iter().map(|column| column.0).collect()
}

fn evaluate(expression: &str, session: &Session) -> Result<String> {
    let mut evaluator = Evaluator { rest: expression, session };
    let (ty, values) = evaluator.expression()?;
    assert_eq!(evaluator.rest, "", "in {expression}");
    let show = |value: &Value| {
        if value.is_null() { Ok("NULL".to_owned()) } else { text::to_string(ty, value, session) }
    };
    Ok(format!("{}: {}", ty.name(), values.iter().map(show).collect::<Result<Vec<_>>>()?.join(" | ")))
}

#[test]
fn results_are_postgresqls() {
    let (mut checked, mut failures) = (0, Vec::new());
    for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/types/cases")).unwrap() {
        let mut session = Session { zone: TimeZone::UTC, style: DateStyle::default(), float_digits: 1 };
        for line in fs::read_to_string(file.unwrap().path()).unwrap().lines() {
            match line.strip_prefix("SET ").and_then(|setting| setting.split_once(' ')) {
                Some(("timezone", name)) => session.zone = TimeZone::from_setting(name).unwrap(),
                Some(("datestyle", style)) => session.style = session.style.updated(style).unwrap(),
                Some((_, digits)) => session.float_digits = digits.parse().unwrap(),
                None if line.is_empty() || line.starts_with("--") => {}
                None => {
                    let (expression, expected) = line.split_once(" => ").unwrap();
                    let found = evaluate(expression, &session)
                        .unwrap_or_else(|error| format!("{} {}", error.code, error.message));
                    // Blanks at the end of a line are made visible.
                    let found = if found.ends_with(' ') { found + "$" } else { found };
                    if found != expected {
                        failures.push(format!("{line}\n    but got {found}"));
                    }
                    checked += 1;
                }
            }
        }
    }
    assert!(
        checked > 0 && failures.is_empty(),
        "{} of {checked} differ:\n{}",
        failures.len(),
        failures.join("\n")
    );
}
