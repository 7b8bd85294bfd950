//! Queries, laid out a clause to a line.

use std::ptr;

use cohort_syntax::ast::{
    self, Distinct, ExprKind, LiteralValue, LockWait, QueryBody, SetOperator, StatementKind,
};
use cohort_syntax::quote_ident;
use cohort_types::Type;
use cohort_wire::{Error, Result};

use super::from::name_list;
use super::term::{Shape, Term};
use super::{BREAK, Printer};
use crate::bind::{clause_name, operator_name};
use crate::exec::check_stack;

/// How far the inside of a query is indented.
pub const STEP: i32 = 8;

/// What the context of a query asks of its output columns.
#[derive(Clone, Copy)]
pub struct Heading<'a> {
    /// Whether anything reads them by name.
    pub is_visible: bool,
    /// The names to give them in place of their own, if any.
    pub names: &'a [String],
    /// The types that a set operation gives to those that have none.
    pub types: &'a [Type],
}

impl Heading<'_> {
    pub const VISIBLE: Self = Self { is_visible: true, names: &[], types: &[] };
    pub const HIDDEN: Self = Self { is_visible: false, ..Self::VISIBLE };
}

struct Output {
    /// The name that the query's own clauses know it by.
    name: String,
    /// The name that it is given.
    label: String,
    term: Term,
    /// Whether clauses refer to it by number, and not by repeating it.
    is_numbered: bool,
}

fn has_clauses(query: &ast::Query) -> bool {
    query.with.is_some()
        || !query.order_by.is_empty()
        || query.limit.is_some()
        || query.skip.is_some()
        || !query.locking.is_empty()
}

/// The operator of a query that is nothing but a set operation.
fn bare_operator(query: &ast::Query) -> Option<(SetOperator, bool)> {
    match query.body {
        QueryBody::SetOperation { op, all, .. } if !has_clauses(query) => Some((op, all)),
        _ => None,
    }
}

impl Printer<'_> {
    pub(super) fn query(&mut self, query: &ast::Query, heading: Heading<'_>) -> Result<String> {
        check_stack()?;
        let columns = self.notes.queries.get(&ptr::from_ref(query)).map_or(&[][..], Vec::as_slice);
        let mut types = heading.types.to_vec();
        types.resize(types.len().max(columns.len()), Type::TEXT);
        for (ty, (_, own)) in types.iter_mut().zip(columns).filter(|(_, (_, own))| *own != Type::UNKNOWN) {
            *ty = *own;
        }
        let heading = Heading { types: &types, ..heading };
        self.enter(query)?;
        let mut text = query.with.as_ref().map_or(Ok(String::new()), |with| self.with(with))?;
        text += &match &query.body {
            QueryBody::Select(select) => self.indented(STEP, |p| p.select(select, query, heading)),
            QueryBody::Values(rows) => self.indented(STEP, |p| p.values(rows, query, heading)),
            QueryBody::SetOperation { op, all, left, right } => {
                let text = self.set_operation((*op, *all), left, right, heading)?;
                let output = |(name, _): &(String, Type)| Output {
                    name: name.clone(),
                    label: name.clone(),
                    term: Term::untyped(None),
                    is_numbered: true,
                };
                Ok(text + &self.final_clauses(query, &columns.iter().map(output).collect::<Vec<_>>())?)
            }
        }?;
        self.levels.pop();
        Ok(text)
    }

    fn clause(&self, keyword: &str, shift: i32, body: &str) -> String {
        format!("{}{:2$} {keyword} {body}", self.line(-STEP), "", shift as usize)
    }

    fn with(&mut self, with: &ast::With) -> Result<String> {
        let mut ctes = Vec::new();
        for cte in &with.ctes {
            let StatementKind::Query(query) = &cte.statement else {
                return Err(Error::unsupported("a data-modifying statement in a view"));
            };
            let columns = name_list(cte.columns.iter().map(|column| &column.name));
            let materialized =
                cte.materialized.map_or("", |is| if is { "MATERIALIZED " } else { "NOT MATERIALIZED " });
            let (line, body) = (self.line(STEP), self.indented(STEP, |p| p.query(query, Heading::VISIBLE))?);
            ctes.push(format!(
                "{}{columns} AS {materialized}({line}{body}{line})",
                quote_ident(&cte.name.name)
            ));
        }
        Ok(format!(
            " WITH {}{}{}",
            if with.recursive { "RECURSIVE " } else { "" },
            ctes.join(", "),
            self.line(0)
        ))
    }

    fn set_operation(
        &mut self,
        operator: (SetOperator, bool),
        left: &ast::Query,
        right: &ast::Query,
        heading: Heading<'_>,
    ) -> Result<String> {
        let side = |p: &mut Self, side: &ast::Query, is_nested: bool, heading: Heading<'_>| {
            let text = p.indented(if is_nested { STEP } else { 0 }, |p| p.query(side, heading))?;
            Ok::<_, Error>(if has_clauses(side) { format!("({text})") } else { text })
        };
        let is_nested = bare_operator(left).is_some_and(|own| own != operator);
        let mut text = side(self, left, is_nested, heading)?;
        text = if is_nested {
            format!("({}{text}{}) ", self.line(STEP), self.line(0))
        } else {
            text + &self.line(0)
        };
        text.extend([operator_name(operator.0), if operator.1 { " ALL " } else { " " }]);
        let is_nested = bare_operator(right).is_some();
        let right = side(self, right, is_nested, Heading { is_visible: false, ..heading })?;
        Ok(text
            + &if is_nested {
                format!("({}{right}{})", self.line(STEP), self.line(0))
            } else {
                self.line(0) + &right
            })
    }

    fn values(
        &mut self,
        rows: &[Vec<ast::Expr>],
        query: &ast::Query,
        heading: Heading<'_>,
    ) -> Result<String> {
        let mut texts = Vec::new();
        for row in rows {
            let values = self.expanded(row)?.into_iter().zip(heading.types);
            let values = values.map(|(value, &ty)| Ok(self.settled(value, ty)?.single().to_owned()));
            texts.push(format!("({})", values.collect::<Result<Vec<_>>>()?.join(",")));
        }
        let mut text = format!(" VALUES {}", texts.join(", "));
        let columns = self.enter_values(heading.types);
        let outputs: Vec<_> = columns
            .into_iter()
            .enumerate()
            .map(|(at, (name, term))| self.output(at, name, term, heading))
            .collect();
        if outputs.iter().any(|output| output.name != output.label) {
            let from = self.clause("FROM", 2, &format!("({text}) \"*VALUES*\""));
            text = format!(" SELECT{}{from}", self.select_list(&outputs, heading));
        }
        Ok(text + &self.final_clauses(query, &outputs)?)
    }

    fn output(&self, at: usize, name: String, term: Term, heading: Heading<'_>) -> Output {
        Output {
            label: heading.names.get(at).unwrap_or(&name).clone(),
            name,
            term,
            is_numbered: self.is_stored(),
        }
    }

    fn outputs(&mut self, items: &[ast::SelectItem], heading: Heading<'_>) -> Result<Vec<Output>> {
        let mut outputs = Vec::new();
        for item in items {
            let before = self.subqueries;
            let columns = match &item.expr.kind {
                ExprKind::Star(qualifier) => self.star(qualifier)?,
                ExprKind::Field { base, name: None } => self.fields(&item.expr, base)?,
                _ => {
                    let ty = heading.types.get(outputs.len()).copied().unwrap_or(Type::TEXT);
                    let name =
                        item.alias.as_deref().or_else(|| item.expr.column_name()).unwrap_or("?column?");
                    vec![(name.to_owned(), self.expr_as(&item.expr, ty)?)]
                }
            };
            for (name, term) in columns {
                let mut output = self.output(outputs.len(), name, term, heading);
                output.is_numbered |= self.subqueries > before;
                outputs.push(output);
            }
        }
        Ok(outputs)
    }

    /// The columns that `(base).*` stands for.
    fn fields(&mut self, star: &ast::Expr, base: &ast::Expr) -> Result<Vec<(String, Term)>> {
        let record = self.expr(base)?;
        if let (Shape::WholeRow(_), ExprKind::Column(parts) | ExprKind::Star(parts)) =
            (&record.shape, &base.kind)
        {
            return self.star(parts);
        }
        let field = |(name, ty): &(String, Type)| {
            (name.clone(), Term::new(format!("({}).{}", record.text, quote_ident(name)), *ty, Shape::Closed))
        };
        Ok(self.notes.fields.get(&ptr::from_ref(star)).into_iter().flatten().map(field).collect())
    }

    fn select_list(&self, outputs: &[Output], heading: Heading<'_>) -> String {
        let mut text = String::new();
        for (at, Output { label, term, .. }) in outputs.iter().enumerate() {
            text += if at == 0 { " " } else { ", " };
            if at > 0 && !term.text.starts_with(BREAK) {
                text += &self.line(4 - STEP);
            }
            text += term.single();
            let needs_label = match &term.shape {
                Shape::Column { name, .. } => name != label,
                _ if heading.is_visible => true,
                // Its cast would give it another name when it is read back.
                Shape::Constant(bare) if *bare != term.text => true,
                _ => label != "?column?",
            };
            if needs_label {
                text.extend([" AS ", &quote_ident(label)]);
            }
        }
        text
    }

    fn select(&mut self, select: &ast::Select, query: &ast::Query, heading: Heading<'_>) -> Result<String> {
        let mut sources = Vec::new();
        for item in &select.from {
            sources.push(self.source(item)?);
        }
        let outputs = self.outputs(&select.items, heading)?;
        let mut text = match &select.distinct {
            Distinct::No => " SELECT".to_owned(),
            Distinct::Rows => " SELECT DISTINCT".to_owned(),
            Distinct::On(keys) => format!(" SELECT DISTINCT ON ({})", self.keys(keys, &outputs, false)?),
        };
        text += &self.select_list(&outputs, heading);
        if !sources.is_empty() {
            text += &self.clause("FROM", 2, &sources.join(&format!(",{}", self.line(4 - STEP))));
        }
        if let Some(filter) = &select.filter {
            let filter = self.expr_as(filter, Type::BOOL)?;
            text += &self.clause("WHERE", 1, &filter.text);
        }
        if let Some(sets) = &select.grouping_sets {
            let keys = select.group_by.iter().map(|key| self.output_key(key, &outputs, true));
            let items = super::grouping_sets::clause(sets, &keys.collect::<Result<Vec<_>>>()?);
            text += &self.clause("GROUP BY", 1, &items);
        } else if !select.group_by.is_empty() {
            let keys = self.keys(&select.group_by, &outputs, true)?;
            text += &self.clause("GROUP BY", 1, &keys);
        }
        if let Some(having) = &select.having {
            let having = self.expr_as(having, Type::BOOL)?;
            text += &self.clause("HAVING", 0, &having.text);
        }
        if !select.windows.is_empty() {
            let windows = select
                .windows
                .iter()
                .map(|(name, window)| Ok(format!("{} AS {}", quote_ident(&name.name), self.window(window)?)));
            let windows = windows.collect::<Result<Vec<_>>>()?;
            text += &self.clause("WINDOW", 1, &windows.join(", "));
        }
        Ok(text + &self.final_clauses(query, &outputs)?)
    }

    fn keys(&mut self, keys: &[ast::Expr], outputs: &[Output], is_grouping: bool) -> Result<String> {
        Ok(keys
            .iter()
            .map(|key| self.output_key(key, outputs, is_grouping))
            .collect::<Result<Vec<_>>>()?
            .join(", "))
    }

    /// An item of ORDER BY, DISTINCT ON or GROUP BY, which may name or number an output column.
    fn output_key(&mut self, key: &ast::Expr, outputs: &[Output], is_grouping: bool) -> Result<String> {
        let named = match &key.kind {
            ExprKind::Column(parts)
                if let [name] = &parts[..]
                    && !(is_grouping && self.has_input(name)) =>
            {
                outputs.iter().position(|output| output.name == *name)
            }
            ExprKind::Literal(ast::Literal { value: LiteralValue::Integer(number), .. }) => {
                Some(*number as usize - 1)
            }
            _ => None,
        };
        let term = match named.and_then(|at| Some((at, outputs.get(at)?))) {
            Some((at, output)) if output.is_numbered => return Ok((at + 1).to_string()),
            Some((_, output)) => output.term.clone(),
            None => self.expr_as(key, Type::TEXT)?,
        };
        Ok(match &term.shape {
            Shape::Column { name, qualified }
                if !is_grouping
                    && outputs
                        .iter()
                        .any(|output| output.label == *name && output.term.text != term.text) =>
            {
                qualified.clone()
            }
            _ => self.key(&term),
        })
    }

    /// ORDER BY and all that follows it.
    fn final_clauses(&mut self, query: &ast::Query, outputs: &[Output]) -> Result<String> {
        let mut text = String::new();
        if !query.order_by.is_empty() {
            let keys = self.sort_keys(&query.order_by, |p, key| p.output_key(key, outputs, false))?;
            text += &self.clause("ORDER BY", 1, &keys);
        }
        if let Some(skip) = &query.skip {
            let skip = self.expr_as(skip, Type::INT8)?;
            text += &self.clause("OFFSET", 0, &skip.text);
        }
        if let Some(limit) = &query.limit {
            let limit = self.expr_as(limit, Type::INT8)?;
            text += &match &limit.shape {
                _ if query.with_ties => {
                    self.clause("FETCH FIRST", 0, &format!("({}) ROWS WITH TIES", limit.text))
                }
                Shape::Constant(bare) if bare == "NULL" => self.clause("LIMIT", 0, "ALL"),
                _ => self.clause("LIMIT", 0, &limit.text),
            };
        }
        for locking in &query.locking {
            let strength = clause_name(locking.strength).trim_start_matches("FOR ");
            let wait = match locking.wait {
                LockWait::Block => "",
                LockWait::SkipLocked => " SKIP LOCKED",
                LockWait::NoWait => " NOWAIT",
            };
            let tables =
                locking.tables.iter().map(|table| self.range_label(std::slice::from_ref(&table.name)));
            let tables = tables.collect::<Result<Vec<_>>>()?.join(", ");
            let of = if tables.is_empty() { "" } else { " OF " };
            text += &self.clause("FOR", 0, &format!("{strength}{of}{tables}{wait}"));
        }
        Ok(text)
    }
}
