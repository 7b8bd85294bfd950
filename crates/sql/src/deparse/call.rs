//! Calls, in the usual syntax or one of their own, and windows.

use std::ptr;

use cohort_syntax::ast::{self, FrameBound, FrameExclusion, FrameUnits, Over};
use cohort_syntax::quote_ident;
use cohort_types::Type;
use cohort_wire::Result;

use super::Printer;
use super::object::direction;
use super::term::{Place, Shape, Term};

/// The functions that are called by a keyword alone.
const KEYWORDS: &str = "current_catalog current_date current_role current_schema current_time \
    current_timestamp current_user localtime localtimestamp session_user system_user user";

impl Printer<'_> {
    pub(super) fn call(&mut self, call: &ast::Call, ty: Type) -> Result<Term> {
        let written = self.exprs(&call.args)?;
        let is_positional = call.arg_names.is_empty() && !call.variadic && !call.within_group;
        let types = self.notes.calls.get(&ptr::from_ref(call)).filter(|_| is_positional);
        let is_percentile = call.within_group && call.name.name.starts_with("percentile_");
        let wanted = |at: usize| match types {
            Some(types) => types.get(at).copied().unwrap_or(Type::UNKNOWN),
            None if is_percentile && !written[at].ty.is_array() && !ty.is_array() => Type::FLOAT8,
            None => Type::UNKNOWN,
        };
        let is_builtin = call.name.schema.as_deref() == Some("pg_catalog");
        if is_builtin && is_positional {
            let args = written.iter().enumerate().map(|(at, arg)| self.settled(arg.clone(), wanted(at)));
            let args: Vec<_> = args.collect::<Result<_>>()?;
            if let Some(text) = self.special_form(&call.name.name, &args, written.first()) {
                return Ok(Term::new(text, ty, Shape::Call));
            }
        }
        let args = written.iter().enumerate().map(|(at, arg)| self.coerced(arg.clone(), wanted(at)));
        let args: Vec<_> = args.collect::<Result<_>>()?;
        let mut texts: Vec<_> = args.iter().map(|arg| arg.text.clone()).collect();
        for (text, name) in texts.iter_mut().rev().zip(call.arg_names.iter().rev()) {
            *text = format!("{} => {text}", quote_ident(&name.name));
        }
        if let Some(last) = texts.last_mut().filter(|_| call.variadic) {
            last.insert_str(0, "VARIADIC ");
        }
        let mut text = String::new();
        if let Some(schema) = call.name.schema.as_ref().filter(|_| !is_builtin) {
            text.extend([&quote_ident(schema), "."]);
        }
        text.extend([&*quote_ident(&call.name.name), "(", if call.distinct { "DISTINCT " } else { "" }]);
        text += &if call.star { "*".into() } else { texts.join(", ") };
        if !call.order_by.is_empty() {
            // With DISTINCT, a key must be one of the arguments, cast and all.
            let keys = self.sort_keys(&call.order_by, |p, key| {
                let mut key = p.expr_as(key, Type::TEXT)?;
                if is_percentile && !key.ty.is_array() {
                    key = p.coerced(key, ty.scalar())?;
                }
                let same = written.iter().position(|arg| call.distinct && arg.text == key.text);
                Ok(p.key(same.map_or(&key, |at| &args[at])))
            })?;
            text.extend([if call.within_group { ") WITHIN GROUP (" } else { " " }, "ORDER BY ", &keys]);
        }
        text.push(')');
        if let Some(filter) = &call.filter {
            text.extend([" FILTER (WHERE ", &self.expr_as(filter, Type::BOOL)?.text, ")"]);
        }
        match &call.over {
            Some(Over::Named(name)) => text.extend([" OVER ", &quote_ident(&name.name)]),
            Some(Over::Window(window)) => text.extend([" OVER ", &self.window(window)?]),
            None => {}
        }
        Ok(Term::new(text, ty, Shape::Call))
    }

    fn special_form(&self, name: &str, args: &[Term], first_written: Option<&Term>) -> Option<String> {
        let operand = |at: usize| self.operand(&args[at], Place::Other);
        let texts: Vec<_> = args.iter().map(|arg| arg.text.as_str()).collect();
        let side = match name {
            "btrim" => "BOTH",
            "ltrim" => "LEADING",
            _ => "TRAILING",
        };
        Some(match (name, &texts[..]) {
            (_, []) if KEYWORDS.split(' ').any(|keyword| keyword == name) => name.to_ascii_uppercase(),
            ("extract", [_, source]) if let Shape::Untyped(Some(field)) = &first_written?.shape => {
                let is_word = field.bytes().all(|byte| byte.is_ascii_alphabetic());
                format!("EXTRACT({} FROM {source})", if is_word { field } else { &first_written?.text })
            }
            ("grouping", _) => format!("GROUPING({})", texts.join(", ")),
            ("timezone", [_]) => format!("({} AT LOCAL)", operand(0)),
            ("timezone", [_, _]) => format!("({} AT TIME ZONE {})", operand(1), operand(0)),
            ("btrim" | "ltrim" | "rtrim", [text]) => format!("TRIM({side} FROM {text})"),
            ("btrim" | "ltrim" | "rtrim", [text, set]) => format!("TRIM({side} {set} FROM {text})"),
            ("substring", [text, start]) => format!("SUBSTRING({text} FROM {start})"),
            ("substring", [text, pattern, escape]) if args[1].ty.is_string() => {
                format!("SUBSTRING({text} SIMILAR {pattern} ESCAPE {escape})")
            }
            ("substring", [text, start, count]) => format!("SUBSTRING({text} FROM {start} FOR {count})"),
            ("position", [text, part]) => format!("POSITION(({part}) IN ({text}))"),
            ("overlay", [text, part, start]) => format!("OVERLAY({text} PLACING {part} FROM {start})"),
            ("overlay", [text, part, start, count]) => {
                format!("OVERLAY({text} PLACING {part} FROM {start} FOR {count})")
            }
            ("cohort_json_array", _) => format!("JSON_ARRAY({} RETURNING json)", texts.join(", ")),
            ("cohort_jsonb_array", _) => format!("JSON_ARRAY({} RETURNING jsonb)", texts.join(", ")),
            (_, [_]) if let Some(test) = name.strip_prefix("cohort_is_") => {
                format!("({} IS {})", operand(0), test.replace('_', " ").to_ascii_uppercase())
            }
            ("overlaps", [a, b, c, d]) => format!("(({a}, {b}) OVERLAPS ({c}, {d}))"),
            _ => return None,
        })
    }

    /// A key to sort or group by, which must not be taken for the number of an output column.
    pub(super) fn key(&self, term: &Term) -> String {
        match &term.shape {
            Shape::Column { .. } | Shape::WholeRow(_) => term.text.clone(),
            Shape::Constant(bare) => format!("{bare}::{}", self.type_name(term.ty, term.typmod)),
            Shape::Call | Shape::Conversion => format!("({})", term.text),
            _ if self.style == super::Style::Pretty => format!("({})", term.text),
            _ => term.text.clone(),
        }
    }

    pub(super) fn sort_keys(
        &mut self,
        items: &[ast::OrderBy],
        mut key: impl FnMut(&mut Self, &ast::Expr) -> Result<String>,
    ) -> Result<String> {
        let keys = items
            .iter()
            .map(|item| Ok(key(self, &item.expr)? + direction(item.descending, item.nulls_first)));
        Ok(keys.collect::<Result<Vec<_>>>()?.join(", "))
    }

    pub(super) fn window(&mut self, window: &ast::Window) -> Result<String> {
        let key = |p: &mut Self, key: &ast::Expr| p.expr_as(key, Type::TEXT).map(|key| p.key(&key));
        let mut parts: Vec<String> = window.base.iter().map(|base| quote_ident(&base.name).into()).collect();
        if !window.partition_by.is_empty() {
            let keys: Vec<_> =
                window.partition_by.iter().map(|expr| key(self, expr)).collect::<Result<_>>()?;
            parts.push(format!("PARTITION BY {}", keys.join(", ")));
        }
        if !window.order_by.is_empty() {
            parts.push(format!("ORDER BY {}", self.sort_keys(&window.order_by, key)?));
        }
        if let Some(frame) = &window.frame {
            let units = match frame.units {
                FrameUnits::Rows => "ROWS",
                FrameUnits::Range => "RANGE",
                FrameUnits::Groups => "GROUPS",
            };
            let exclusion = match frame.exclusion {
                FrameExclusion::NoOthers => "",
                FrameExclusion::CurrentRow => " EXCLUDE CURRENT ROW",
                FrameExclusion::Group => " EXCLUDE GROUP",
                FrameExclusion::Ties => " EXCLUDE TIES",
            };
            let (start, end) = (self.frame_bound(&frame.start)?, self.frame_bound(&frame.end)?);
            parts.push(format!("{units} BETWEEN {start} AND {end}{exclusion}"));
        }
        Ok(format!("({})", parts.join(" ")))
    }

    fn frame_bound(&mut self, bound: &FrameBound) -> Result<String> {
        Ok(match bound {
            FrameBound::UnboundedPreceding => "UNBOUNDED PRECEDING".into(),
            FrameBound::Preceding(offset) => self.expr(offset)?.text + " PRECEDING",
            FrameBound::CurrentRow => "CURRENT ROW".into(),
            FrameBound::Following(offset) => self.expr(offset)?.text + " FOLLOWING",
            FrameBound::UnboundedFollowing => "UNBOUNDED FOLLOWING".into(),
        })
    }
}
