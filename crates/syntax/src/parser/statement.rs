//! Tells statements apart by their first word.

use cohort_wire::{Result, pace};

use super::{Parser, syntax_error};
use crate::ast::{Ddl, Statement, StatementKind};

const UNSUPPORTED_STATEMENTS: &[&str] = &[
    "call",
    "cluster",
    "do",
    "import foreign schema",
    "load",
    "refresh materialized view",
    "security label",
];

/// The kinds of object that CREATE, ALTER, DROP and COMMENT know in PostgreSQL, and Cohort lacks.
#[rustfmt::skip]
pub(super) const UNSUPPORTED_OBJECTS: &[&str] = &[
    "access method", "aggregate", "cast", "collation", "conversion", "domain", "event trigger", "extension",
    "foreign data wrapper", "foreign table", "function", "language", "large object", "materialized view",
    "operator", "policy", "procedural language", "procedure", "publication", "routine", "rule", "server",
    "statistics", "subscription", "tablespace", "text search", "transform", "trigger", "user mapping",
];

impl Parser<'_> {
    pub fn statements(&mut self) -> Result<Vec<Statement>> {
        let mut statements = Vec::new();
        loop {
            pace::step(self.sql.len())?;
            if !matches!(self.peek(), ";" | "") {
                statements.push(self.statement(Self::any_statement)?);
            }
            if !self.eat(";") {
                return Ok(statements);
            }
        }
    }

    pub(super) fn statement(
        &mut self,
        rule: impl FnOnce(&mut Self) -> Result<StatementKind>,
    ) -> Result<Statement> {
        let start = self.offset() as usize;
        Ok(Statement { kind: rule(self)?, range: start..self.consumed_end() })
    }

    fn any_statement(&mut self) -> Result<StatementKind> {
        let rule: fn(&mut Self) -> Result<StatementKind> = match self.peek() {
            "select" | "insert" | "update" | "delete" | "with" | "values" | "table" | "merge" | "(" => {
                return self.data_statement(true);
            }
            "begin" | "start" | "commit" | "end" | "rollback" | "abort" | "savepoint" | "release" => {
                return self.transaction().map(StatementKind::Transaction);
            }
            "create" | "alter" | "drop" | "comment" | "grant" | "revoke" | "reassign" | "reindex" => {
                return Ok(StatementKind::Ddl(Box::new(self.ddl()?)));
            }
            "analyze" | "analyse" => |p| p.maintenance(&["verbose"]).map(StatementKind::Analyze),
            "checkpoint" => |_| Ok(StatementKind::Checkpoint),
            "close" => |p| p.name_or("all").map(StatementKind::Close),
            "copy" => Self::copy,
            "deallocate" => Self::deallocate,
            "declare" => Self::declare_cursor,
            "discard" => Self::discard,
            "execute" => Self::execute,
            "explain" => Self::explain,
            "fetch" => |p| p.fetch(false),
            "listen" => |p| p.name().map(StatementKind::Listen),
            "lock" => Self::lock,
            "move" => |p| p.fetch(true),
            "notify" => Self::notify,
            "prepare" => Self::prepare,
            "reset" => |p| p.reset().map(StatementKind::Set),
            "set" => Self::set_statement,
            "show" => |p| p.setting_or_all().map(StatementKind::Show),
            "truncate" => Self::truncate,
            "unlisten" => |p| p.name_or("*").map(StatementKind::Unlisten),
            "vacuum" => {
                |p| p.maintenance(&["full", "freeze", "verbose", "analyze"]).map(StatementKind::Vacuum)
            }
            _ => {
                self.refuse_any("", UNSUPPORTED_STATEMENTS)?;
                return Err(self.unexpected());
            }
        };
        self.advance();
        rule(self)
    }

    fn ddl(&mut self) -> Result<Ddl> {
        match self.advance() {
            "create" => self.create(),
            "alter" => self.alter(),
            "drop" => self.drop_objects(),
            "comment" => self.comment(),
            "reassign" => self.reassign_owned(),
            "reindex" => self.reindex(),
            word => self.grant(word == "revoke"),
        }
    }

    fn explain(&mut self) -> Result<StatementKind> {
        let options = self.options_or_words(&["analyze", "verbose"])?;
        let offset = self.offset();
        let statement = self.statement(|p| match p.peek() {
            "execute" | "declare" | "create" | "refresh" => p.any_statement(),
            _ => p.data_statement(true),
        })?;
        if matches!(&statement.kind, StatementKind::Ddl(ddl) if !matches!(**ddl, Ddl::CreateTableAs(_))) {
            return Err(syntax_error("of the CREATE statements, EXPLAIN takes only CREATE TABLE AS", offset));
        }
        Ok(StatementKind::Explain { options, statement: Box::new(statement) })
    }
}
