//! SELECT, VALUES, set operations, WITH, and the clauses that sort, limit and lock.

use cohort_wire::{Error, Result};

use super::operator::negate;
use super::{Parser, syntax_error};
use crate::ast::{
    Cte, Distinct, Expr, ExprKind, FromItem, Ident, LiteralValue, LockStrength, LockWait, Locking, NewTable,
    OrderBy, Persistence, Query, QueryBody, Select, SelectItem, SetOperator, With,
};
use crate::keyword::is_bare_label;

/// Only the first SELECT of a statement may have an INTO clause.
pub(super) enum SelectInto {
    Forbidden,
    /// The next SELECT is that one.
    Allowed,
    Found(Box<NewTable>),
}

fn star(offset: u32) -> SelectItem {
    SelectItem { expr: Expr { kind: ExprKind::Star(Vec::new()), offset }, alias: None }
}

fn boxed(body: QueryBody) -> Box<Query> {
    Box::new(body.into())
}

/// Refuses a clause that the query already has inside its parentheses.
fn only_one(clause: &str, present: bool, offset: u32) -> Result<()> {
    if present { Err(syntax_error(format!("multiple {clause} clauses not allowed"), offset)) } else { Ok(()) }
}

impl Parser<'_> {
    pub(super) fn query(&mut self) -> Result<Box<Query>> {
        self.nested(|p| {
            let with = p.with()?;
            p.query_after(with)
        })
    }

    pub(super) fn subquery(&mut self) -> Result<Box<Query>> {
        self.parens(Self::query)
    }

    /// The rest of a query whose WITH clause, if any, has been read.
    pub(super) fn query_after(&mut self, with: Option<With>) -> Result<Box<Query>> {
        let offset = self.offset();
        let mut query = self.set_operations(false)?;
        if with.is_some() {
            only_one("WITH", query.with.is_some(), offset)?;
            query.with = with;
        }
        self.trailing_clauses(&mut query)?;
        Ok(query)
    }

    /// INTERSECT binds more tightly than UNION and EXCEPT. All three group to the left.
    fn set_operations(&mut self, only_intersect: bool) -> Result<Box<Query>> {
        let mut left = self.set_operand()?;
        loop {
            let op = match self.peek() {
                "intersect" => SetOperator::Intersect,
                "union" if !only_intersect => SetOperator::Union,
                "except" if !only_intersect => SetOperator::Except,
                _ => return Ok(left),
            };
            self.advance();
            let all = !self.eat("distinct") && self.eat("all");
            self.sink()?;
            let right = self.nested(|p| {
                if op == SetOperator::Intersect { p.set_operand() } else { p.set_operations(true) }
            })?;
            left = boxed(QueryBody::SetOperation { op, all, left, right });
        }
    }

    fn set_operand(&mut self) -> Result<Box<Query>> {
        match self.peek() {
            "(" => self.subquery(),
            "select" => self.select(),
            "values" => self.values(),
            _ => self.table_query(),
        }
    }

    fn values(&mut self) -> Result<Box<Query>> {
        self.advance();
        self.take_into_permission();
        Ok(boxed(QueryBody::Values(self.list(|p| p.paren_list(Self::expr))?)))
    }

    fn table_query(&mut self) -> Result<Box<Query>> {
        let items = vec![star(self.offset())];
        self.expect("table")?;
        self.take_into_permission();
        let from = vec![FromItem::Table { name: self.relation()?, alias: None }];
        Ok(boxed(QueryBody::Select(Box::new(Select { items, from, ..Select::default() }))))
    }

    fn take_into_permission(&mut self) -> bool {
        let allowed = matches!(self.select_into, SelectInto::Allowed);
        if allowed {
            self.select_into = SelectInto::Forbidden;
        }
        allowed
    }

    fn select(&mut self) -> Result<Box<Query>> {
        self.advance();
        let into_allowed = self.take_into_permission();
        let mut select = Box::<Select>::default();
        self.select_list(&mut select)?;
        if self.eat("into") {
            self.select_target(into_allowed)?;
        }
        select.from = self.list_after("from", Self::joined_tables)?;
        self.select_conditions(&mut select)?;
        Ok(boxed(QueryBody::Select(select)))
    }

    fn select_list(&mut self, select: &mut Select) -> Result<()> {
        if self.eat("distinct on") {
            select.distinct = Distinct::On(self.paren_list(Self::expr)?);
        } else if !self.eat("all") && self.eat("distinct") {
            select.distinct = Distinct::Rows;
        }
        if select.distinct != Distinct::No || !self.ends_select_item(0) {
            select.items = self.list(Self::select_item)?;
        }
        Ok(())
    }

    /// Whether the token that lies `ahead` can follow an output column, and cannot begin one.
    #[rustfmt::skip]
    pub(super) fn ends_select_item(&self, ahead: usize) -> bool {
        matches!(
            self.peek_at(ahead),
            "" | "," | ")" | ";" | "into" | "from" | "where" | "group" | "having" | "window" | "union"
            | "intersect" | "except" | "order" | "limit" | "offset" | "fetch" | "for" | "on" | "returning"
            | "with"
        )
    }

    pub(super) fn select_item(&mut self) -> Result<SelectItem> {
        let offset = self.offset();
        if self.eat("*") {
            return Ok(star(offset));
        }
        let expr = self.labelled_expr()?;
        let labelled = self.eat("as") || (self.token(0).is_label() && is_bare_label(self.peek()));
        Ok(SelectItem { expr, alias: labelled.then(|| self.label()).transpose()? })
    }

    fn select_target(&mut self, allowed: bool) -> Result<()> {
        // A lone `temp` is the table's name.
        let has_prefix = self.peek_at(1) != "." && !self.ends_select_item(1);
        let persistence = if has_prefix { self.persistence() } else { Persistence::Permanent };
        self.eat("table");
        let name = self.qualified_name()?;
        if !allowed {
            return Err(syntax_error("SELECT ... INTO is not allowed here", name.offset));
        }
        let table =
            NewTable { name, persistence, if_not_exists: false, options: Vec::new(), on_commit: None };
        self.select_into = SelectInto::Found(Box::new(table));
        Ok(())
    }

    fn select_conditions(&mut self, select: &mut Select) -> Result<()> {
        select.filter = self.after("where", Self::expr)?;
        let offset = self.offset();
        let grouped = self.eat("group by");
        if grouped {
            self.group_by(select)?;
        }
        select.having = self.after("having", Self::expr)?;
        if grouped && select.group_by.is_empty() {
            select.having.get_or_insert_with(|| Expr::constant(LiteralValue::Boolean(true), offset));
        }
        select.windows = self.list_after("window", Self::named_window)?;
        Ok(())
    }

    pub(super) fn with(&mut self) -> Result<Option<With>> {
        self.after("with", |p| {
            let recursive = !matches!(p.peek_at(1), "as" | "(") && p.eat("recursive");
            Ok(With { recursive, ctes: p.nested(|p| p.list(Self::cte))? })
        })
    }

    fn cte(&mut self) -> Result<Cte> {
        let (name, columns) = (self.ident()?, self.optional_column_list()?);
        self.expect("as")?;
        let materialized = self.choose(&[("materialized", true), ("not materialized", false)]);
        let statement = self.parens(|p| p.data_statement(false))?;
        self.refuse_any("WITH ...", &["search", "cycle"])?;
        Ok(Cte { name, columns, materialized, statement })
    }

    pub(super) fn order_by(&mut self) -> Result<Vec<OrderBy>> {
        if self.eat("order by") { self.nested(|p| p.list(Self::sort_key)) } else { Ok(Vec::new()) }
    }

    pub(super) fn sort_key(&mut self) -> Result<OrderBy> {
        let expr = self.expr()?;
        let descending = if self.eat("using") { self.sort_operator()? } else { self.descending() };
        Ok(OrderBy { expr, descending, nulls_first: self.nulls_first(descending) })
    }

    fn sort_operator(&mut self) -> Result<bool> {
        let offset = self.offset();
        match self.operator_name()?.as_str() {
            "<" => Ok(false),
            ">" => Ok(true),
            op => Err(Error::unsupported(format_args!("ORDER BY ... USING {op}")).at(offset)),
        }
    }

    pub(super) fn descending(&mut self) -> bool {
        !self.eat("asc") && self.eat("desc")
    }

    pub(super) fn at_nulls_order(&self) -> bool {
        self.at("nulls first") || self.at("nulls last")
    }

    pub(super) fn nulls_first(&mut self, descending: bool) -> bool {
        if !self.at_nulls_order() {
            return descending;
        }
        self.advance();
        self.advance() == "first"
    }

    /// ORDER BY, then the limits and the locking clauses in either order.
    fn trailing_clauses(&mut self, query: &mut Query) -> Result<()> {
        if self.at("order by") {
            only_one("ORDER BY", !query.order_by.is_empty(), self.token(2).start)?;
        }
        query.order_by.extend(self.order_by()?);
        let locked_first = self.at("for");
        self.locking_clauses(query)?;
        let offset = self.offset();
        let skipped_first = self.skip_clause(query)?;
        self.limit_clause(query)?;
        if !skipped_first {
            self.skip_clause(query)?;
        }
        if !locked_first {
            self.locking_clauses(query)?;
        }
        check_ties(query, offset)
    }

    fn skip_clause(&mut self, query: &mut Query) -> Result<bool> {
        if !self.eat("offset") {
            return Ok(false);
        }
        only_one("OFFSET", query.skip.is_some(), self.offset())?;
        query.skip = Some(self.boxed_expr()?);
        self.eat_any(&["row", "rows"]);
        Ok(true)
    }

    fn limit_clause(&mut self, query: &mut Query) -> Result<()> {
        let start = self.offset();
        let Some(fetch) = self.choose(&[("limit", false), ("fetch first", true), ("fetch next", true)])
        else {
            return Ok(());
        };
        let offset = self.offset();
        only_one("LIMIT", query.limit.is_some(), offset)?;
        query.limit = Some(Box::new(if fetch {
            self.nested(Self::fetch_count)?
        } else if self.eat("all") {
            Expr::constant(LiteralValue::Null, offset)
        } else {
            self.expr()?
        }));
        if fetch {
            self.expect_any(&["row", "rows"])?;
            query.with_ties = self.expect_choice(&[("only", false), ("with ties", true)])?;
        } else if self.at(",") {
            return Err(syntax_error("LIMIT #,# syntax is not supported", start)
                .with_hint("Use separate LIMIT and OFFSET clauses."));
        }
        Ok(())
    }

    fn fetch_count(&mut self) -> Result<Expr> {
        let offset = self.offset();
        match (self.peek(), self.peek_at(1)) {
            ("row" | "rows", "only" | "with") => Ok(Expr::constant(LiteralValue::Integer(1), offset)),
            ("+" | "-", _) if self.token(1).is_number() => {
                let minus = self.advance() == "-";
                let count = self.literal()?;
                Ok(if minus { Expr { kind: negate(count), offset } } else { count })
            }
            _ => self.primary(),
        }
    }

    fn locking_clauses(&mut self, query: &mut Query) -> Result<()> {
        if self.eat("for read only") {
            return Ok(());
        }
        while self.eat("for") {
            let (strength, clause) = self.expect_choice(&[
                ("update", (LockStrength::Update, "FOR UPDATE")),
                ("no key update", (LockStrength::NoKeyUpdate, "FOR NO KEY UPDATE")),
                ("share", (LockStrength::Share, "FOR SHARE")),
                ("key share", (LockStrength::KeyShare, "FOR KEY SHARE")),
            ])?;
            let tables = self.list_after("of", |p| match p.qualified_name()? {
                table if table.schema.is_none() => Ok(Ident { name: table.name, offset: table.offset }),
                table => Err(syntax_error(
                    format!("{clause} must specify unqualified relation names"),
                    table.offset,
                )),
            })?;
            let wait = self.choose(&[("nowait", LockWait::NoWait), ("skip locked", LockWait::SkipLocked)]);
            query.locking.push(Locking { strength, tables, wait: wait.unwrap_or(LockWait::Block) });
        }
        Ok(())
    }
}

fn check_ties(query: &Query, offset: u32) -> Result<()> {
    if !query.with_ties {
        Ok(())
    } else if query.order_by.is_empty() {
        Err(syntax_error("WITH TIES cannot be specified without ORDER BY clause", offset))
    } else if query.locking.iter().any(|locking| locking.wait == LockWait::SkipLocked) {
        Err(syntax_error("SKIP LOCKED and WITH TIES options cannot be used together", offset))
    } else {
        Ok(())
    }
}
