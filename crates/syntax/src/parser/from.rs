//! The items of a FROM clause: tables, subqueries, functions and joins.

use cohort_wire::Result;

use super::call::builtin_call;
use super::{Parser, syntax_error};
use crate::ast::{Alias, Expr, ExprKind, FromItem, Join, JoinCondition, JoinKind, Sample, TableFunction};

const JOINS: &[(&str, JoinKind)] = &[
    ("join", JoinKind::Inner),
    ("inner join", JoinKind::Inner),
    ("left join", JoinKind::Left),
    ("left outer join", JoinKind::Left),
    ("right join", JoinKind::Right),
    ("right outer join", JoinKind::Right),
    ("full join", JoinKind::Full),
    ("full outer join", JoinKind::Full),
];

impl Parser<'_> {
    /// One item, with all that is joined to it.
    pub(super) fn joined_tables(&mut self) -> Result<FromItem> {
        self.nested(|p| {
            let mut item = p.table_source()?;
            while matches!(p.peek(), "join" | "inner" | "left" | "right" | "full" | "cross" | "natural") {
                item = p.join(item)?;
            }
            Ok(item)
        })
    }

    fn join(&mut self, left: FromItem) -> Result<FromItem> {
        self.sink()?;
        let (kind, implied) = if self.eat("cross join") {
            (JoinKind::Inner, Some(JoinCondition::Cross))
        } else {
            let implied = self.eat("natural").then_some(JoinCondition::Natural);
            (self.expect_choice(JOINS)?, implied)
        };
        // A join that awaits its condition takes in the joins before it: `a JOIN b JOIN c ON x ON y`.
        let right = if implied.is_some() { self.nested(Self::table_source) } else { self.joined_tables() }?;
        let condition = implied.map_or_else(|| self.join_condition(), Ok)?;
        Ok(FromItem::Join(Box::new(Join { kind, left, right, condition, alias: None })))
    }

    fn join_condition(&mut self) -> Result<JoinCondition> {
        if self.eat("on") {
            return self.expr().map(JoinCondition::On);
        }
        self.expect("using")?;
        Ok(JoinCondition::Using { columns: self.column_list()?, alias: self.after("as", Self::ident)? })
    }

    fn table_source(&mut self) -> Result<FromItem> {
        let lateral = self.eat("lateral");
        if self.token(0).holds_query || (lateral && self.at("(")) {
            self.derived_table(lateral)
        } else if self.at("(") {
            self.parenthesized_join()
        } else if lateral || self.at("rows from") || self.at_windowless_function() {
            self.nested(Self::table_functions)
        } else {
            self.named_table()
        }
    }

    fn derived_table(&mut self, lateral: bool) -> Result<FromItem> {
        Ok(FromItem::Subquery { query: self.subquery()?, lateral, alias: self.alias()? })
    }

    fn named_table(&mut self) -> Result<FromItem> {
        let table = FromItem::Table { name: self.relation()?, alias: self.alias()? };
        let Some(method) = self.after("tablesample", Self::ident)? else { return Ok(table) };
        let argument = |parser: &mut Self| {
            parser.expect("(")?;
            let argument = parser.expr()?;
            parser.expect(")").map(|()| argument)
        };
        let (percent, seed) = (argument(self)?, self.after("repeatable", argument)?);
        Ok(FromItem::Sample(Box::new(Sample { table, method, percent, seed })))
    }

    fn parenthesized_join(&mut self) -> Result<FromItem> {
        self.advance();
        match self.joined_tables()? {
            FromItem::Join(mut join) if join.alias.is_none() && self.eat(")") => {
                join.alias = self.alias()?;
                Ok(FromItem::Join(join))
            }
            _ => Err(self.unexpected()),
        }
    }

    fn alias(&mut self) -> Result<Option<Alias>> {
        if !self.eat("as") && !self.at_name() {
            return Ok(None);
        }
        Ok(Some(Alias { name: self.ident()?, columns: self.optional_column_list()? }))
    }

    pub(super) fn at_windowless_function(&self) -> bool {
        self.at_special_form() || self.call_parenthesis().is_some()
    }

    /// A call or a special form, as FROM and index keys take them.
    pub(super) fn windowless_function(&mut self) -> Result<Expr> {
        let offset = self.offset();
        let kind = self.nested(|p| match p.call_parenthesis() {
            _ if p.at_special_form() => p.special_form(),
            Some(_) => p.windowless_call().map(ExprKind::Call),
            None => Err(p.unexpected()),
        })?;
        Ok(Expr { kind, offset })
    }

    fn table_functions(&mut self) -> Result<FromItem> {
        let mut functions = if self.eat("rows from") {
            self.paren_list(|p| {
                let call = p.windowless_function()?;
                let columns = p.after("as", |p| p.paren_list(Self::typed_column))?;
                Ok(TableFunction { call, columns: columns.unwrap_or_default() })
            })?
        } else {
            vec![TableFunction { call: self.windowless_function()?, columns: Vec::new() }]
        };
        functions = functions.into_iter().flat_map(split_unnest).collect();
        let ordinality = self.at("with ordinality") && self.eat("with ordinality");
        let alias = self.function_alias(&mut functions)?;
        Ok(FromItem::Functions { functions, ordinality, alias })
    }

    /// An alias, which may declare the columns' types: `AS t (a int)`, or `AS (a int)`.
    fn function_alias(&mut self, functions: &mut [TableFunction]) -> Result<Option<Alias>> {
        let name = usize::from(self.at("as"));
        let typed = self.at("as (")
            || (self.peek_at(name + 1) == "("
                && (name == 1 || self.at_name())
                && self.token(name + 3).is_label());
        if !typed {
            return self.alias();
        }
        self.eat("as");
        let name = self.at_name().then(|| self.ident()).transpose()?;
        let offset = self.token(1).start;
        match (self.paren_list(Self::typed_column)?, functions) {
            (columns, [function]) if function.columns.is_empty() => function.columns = columns,
            (_, [_]) => {
                return Err(syntax_error(
                    "multiple column definition lists are not allowed for the same function",
                    offset,
                ));
            }
            _ => {
                return Err(syntax_error(
                    "ROWS FROM() with multiple functions cannot have a column definition list",
                    offset,
                ));
            }
        }
        Ok(name.map(|name| Alias { name, columns: Vec::new() }))
    }
}

/// Turns `unnest(a, b)` into `unnest(a)` and `unnest(b)`.
fn split_unnest(function: TableFunction) -> Vec<TableFunction> {
    let offset = function.call.offset;
    match function.call.kind {
        ExprKind::Call(call)
            if call.name.name == "unnest"
                && call.name.schema.is_none()
                && call.args.len() > 1
                && !(call.distinct || call.variadic)
                && call.order_by.is_empty()
                && call.arg_names.is_empty()
                && function.columns.is_empty() =>
        {
            let single = |arg| Expr { kind: builtin_call("unnest", vec![arg], offset), offset };
            call.args
                .into_iter()
                .map(|arg| TableFunction { call: single(arg), columns: Vec::new() })
                .collect()
        }
        _ => vec![function],
    }
}
