//! INSERT, UPDATE and DELETE.

use cohort_wire::{Error, Result, error};

use super::query::SelectInto;
use super::{Parser, syntax_error};
use crate::ast::{
    Assignment, ConflictAction, ConflictTarget, CreateTableAs, Ddl, Delete, Expr, ExprKind, Ident, Insert,
    OnConflict, Overriding, Returning, StatementKind, TargetColumn, Update, With,
};

impl Parser<'_> {
    /// A query, INSERT, UPDATE or DELETE.
    pub(super) fn data_statement(&mut self, into_allowed: bool) -> Result<StatementKind> {
        self.nested(|p| {
            let with = p.with()?;
            match p.peek() {
                "insert" => p.nested(|p| p.insert(with)),
                "update" => p.nested(|p| p.update(with)),
                "delete" => p.nested(|p| p.delete(with)),
                "merge" => Err(p.unsupported("MERGE")),
                _ if into_allowed => p.query_or_select_into(with),
                _ => p.query_after(with).map(StatementKind::Query),
            }
        })
    }

    fn query_or_select_into(&mut self, with: Option<With>) -> Result<StatementKind> {
        self.select_into = SelectInto::Allowed;
        let query = self.query_after(with)?;
        let SelectInto::Found(table) = std::mem::replace(&mut self.select_into, SelectInto::Forbidden) else {
            return Ok(StatementKind::Query(query));
        };
        let create = CreateTableAs { table: *table, columns: Vec::new(), query, with_data: true };
        Ok(StatementKind::Ddl(Box::new(Ddl::CreateTableAs(create))))
    }

    fn insert(&mut self, with: Option<With>) -> Result<StatementKind> {
        self.expect("insert into")?;
        let table = self.qualified_name()?;
        let alias = self.after("as", Self::ident)?;
        let columns = if self.token(0).holds_query {
            Vec::new()
        } else {
            self.optional_paren_list(Self::target_column)?
        };
        let overriding = self.choose(&[
            ("overriding system value", Overriding::System),
            ("overriding user value", Overriding::User),
        ]);
        let default_values = columns.is_empty() && overriding.is_none() && self.eat("default values");
        let source = if default_values { None } else { Some(self.query()?) };
        let on_conflict = self.on_conflict()?;
        let returning = self.after("returning", Self::returning)?;
        let insert = Insert { with, table, alias, columns, overriding, source, on_conflict, returning };
        Ok(StatementKind::Insert(Box::new(insert)))
    }

    fn target_column(&mut self) -> Result<TargetColumn> {
        let (name, subscripts) = (self.ident()?, self.subscripts()?);
        Ok(TargetColumn { name, subscripts, field: self.after(".", |p| p.ident_if(true))? })
    }

    fn on_conflict(&mut self) -> Result<Option<OnConflict>> {
        let offset = self.offset();
        if !self.eat("on conflict") {
            return Ok(None);
        }
        let target = if self.at("(") {
            let keys = self.paren_list(Self::index_key)?;
            ConflictTarget::Index { keys, predicate: self.after("where", Self::expr)? }
        } else {
            self.after("on constraint", Self::ident)?.map_or(ConflictTarget::Any, ConflictTarget::Constraint)
        };
        if self.eat("do nothing") {
            return Ok(Some(OnConflict { target, action: ConflictAction::Nothing, offset }));
        }
        self.expect("do update")?;
        let action = ConflictAction::Update {
            assignments: self.assignments()?,
            filter: self.after("where", Self::expr)?,
        };
        if target == ConflictTarget::Any {
            let message = "ON CONFLICT DO UPDATE requires inference specification or constraint name";
            return Err(syntax_error(message, offset).with_hint("For example, ON CONFLICT (column_name)."));
        }
        Ok(Some(OnConflict { target, action, offset }))
    }

    fn update(&mut self, with: Option<With>) -> Result<StatementKind> {
        self.advance();
        let (table, alias, assignments) = (self.relation()?, self.target_alias()?, self.assignments()?);
        let (from, (cursor, filter)) = (self.list_after("from", Self::joined_tables)?, self.target_filter()?);
        Ok(StatementKind::Update(Box::new(Update {
            with,
            table,
            alias,
            assignments,
            from,
            cursor,
            filter,
            returning: self.after("returning", Self::returning)?,
        })))
    }

    fn delete(&mut self, with: Option<With>) -> Result<StatementKind> {
        self.expect("delete from")?;
        let (table, alias) = (self.relation()?, self.target_alias()?);
        let (using, (cursor, filter)) =
            (self.list_after("using", Self::joined_tables)?, self.target_filter()?);
        Ok(StatementKind::Delete(Box::new(Delete {
            with,
            table,
            alias,
            using,
            cursor,
            filter,
            returning: self.after("returning", Self::returning)?,
        })))
    }

    fn target_alias(&mut self) -> Result<Option<Ident>> {
        (self.eat("as") || (self.at_name() && !self.at("set"))).then(|| self.ident()).transpose()
    }

    /// A cursor, or else a condition.
    fn target_filter(&mut self) -> Result<(Option<Ident>, Option<Expr>)> {
        Ok(match self.after("where current of", Self::ident)? {
            None => (None, self.after("where", Self::expr)?),
            cursor => (cursor, None),
        })
    }

    fn assignments(&mut self) -> Result<Vec<Assignment>> {
        self.expect("set")?;
        let mut assignments = Vec::new();
        self.list(|p| {
            if p.at("(") {
                let targets = p.paren_list(Self::target_column)?;
                p.expect("=")?;
                return assign_several(&mut assignments, targets, p.expr()?);
            }
            let target = p.target_column()?;
            p.expect("=")?;
            assignments.push(Assignment::Value { target, value: p.expr()? });
            Ok(())
        })?;
        Ok(assignments)
    }

    fn returning(&mut self) -> Result<Returning> {
        let (mut old_alias, mut new_alias) = (None, None);
        if self.eat("with") {
            self.paren_list(|p| {
                let offset = p.offset();
                let old = p.expect_choice(&[("old as", true), ("new as", false)])?;
                let (alias, word) = if old { (&mut old_alias, "OLD") } else { (&mut new_alias, "NEW") };
                match alias.replace(p.ident()?) {
                    Some(_) => {
                        Err(syntax_error(format!("{word} cannot be specified multiple times"), offset))
                    }
                    None => Ok(()),
                }
            })?;
        }
        Ok(Returning { old_alias, new_alias, items: self.list(Self::select_item)? })
    }
}

/// `(a, b) = source`
fn assign_several(assignments: &mut Vec<Assignment>, targets: Vec<TargetColumn>, source: Expr) -> Result<()> {
    match source.kind {
        ExprKind::Subquery(query) => assignments.push(Assignment::Query { targets, query }),
        ExprKind::Row(values) if values.iter().any(|value| matches!(value.kind, ExprKind::Star(_))) => {
            return Err(Error::unsupported("* in a multiple-column UPDATE item").at(source.offset));
        }
        ExprKind::Row(values) if values.len() == targets.len() => {
            assignments.extend(
                targets.into_iter().zip(values).map(|(target, value)| Assignment::Value { target, value }),
            );
        }
        ExprKind::Row(_) => {
            return Err(syntax_error("number of columns does not match number of values", source.offset));
        }
        _ => {
            let message = "source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression";
            return Err(error!(FEATURE_NOT_SUPPORTED, "{message}").at(source.offset));
        }
    }
    Ok(())
}
