//! The simple query protocol: a text of statements, run and answered in one go.
//!
//! A text of one statement is looked up by its fingerprint. On a hit it is not parsed: its literals
//! become the parameters of the plan that an earlier text left behind.

use std::rc::Rc;

use cohort_syntax::ast::{Statement, StatementKind};
use cohort_types::Value;
use cohort_wire::{Formats, Result, SqlState};

use super::Session;
use super::command::{Action, Command, parse_one};
use super::output::Completion;
use super::plan_cache::{Lookup, MAX_TEXT_BYTES};
use crate::engine_error::OrSql;
use crate::exec;
use crate::plan::Options;

enum Found {
    /// One valid command, and the values of the literals that it hides.
    Command(Rc<Command>, Vec<Value>),
    Statements(Vec<Statement>),
}

impl Session {
    pub(super) fn simple_query(&self, sql: &str) -> Result<()> {
        self.show_text(sql);
        self.statements.borrow_mut().remove("");
        self.portals.borrow_mut().remove("");
        let found = self.backend.plans.with_lookup(|lookup| self.find(sql, lookup));
        if !matches!(&found, Ok(Found::Command(command, _)) if !command.has_long_names) {
            self.report_long_names(sql);
        }
        let found = found?;
        self.log_statement("statement", sql, || match &found {
            Found::Command(command, _) => self.effect_of_command(command),
            Found::Statements(all) => all.iter().map(|it| self.effect_of(&it.kind)).max().unwrap_or_default(),
        });
        let completion = match found {
            Found::Command(command, values) => {
                let completion = self.answer(command, || parse_one(sql), &values);
                self.recycle(values);
                completion?
            }
            Found::Statements(statements) => self.answer_each(sql, statements)?,
        };
        // The last tag tells the client that all is done, so it follows the commit.
        self.commit_implicit()?;
        self.complete(completion);
        self.log_if_slow("statement", sql);
        Ok(())
    }

    fn find(&self, sql: &str, lookup: &mut Lookup) -> Result<Found> {
        if sql.len() > MAX_TEXT_BYTES
            || !cohort_syntax::fingerprint(sql, &mut lookup.key, &mut lookup.literals)
        {
            return cohort_syntax::parse(sql).map(Found::Statements);
        }
        self.complete_key(&mut lookup.key);
        let plans = &self.backend.plans;
        let command = match plans.get(lookup, sql) {
            Some(command) if self.acquire(&command)? => command,
            _ => {
                let mut statements = cohort_syntax::parse(sql)?;
                if statements.len() != 1 {
                    return Ok(Found::Statements(statements));
                }
                let statement = statements.pop().map(|statement| statement.kind);
                let command =
                    self.compile(sql, statement, Options { hide_literals: true, ..Options::default() })?;
                if command.is_cacheable() {
                    plans.insert(lookup, sql, &command);
                }
                command
            }
        };
        let mut values = self.spare_values.take();
        if let Some(plan) = command.plan() {
            plan.read_literals(self, sql, &lookup.literals, &mut values)?;
        }
        Ok(Found::Command(command, values))
    }

    /// Answers all but the last statement in full, and gives the completion of the last.
    fn answer_each(&self, sql: &str, statements: Vec<Statement>) -> Result<Option<Completion>> {
        let several = statements.len() > 1;
        let mut completion = None;
        for Statement { mut kind, range } in statements {
            if completion.is_some() {
                self.complete(completion);
                self.send_if_full()?;
                self.restart_statement_timeout();
            }
            self.start_transaction();
            if several {
                self.enter_implicit_block();
            }
            self.txn.tick().sql()?;
            // These two keep their text. The others have no use for a copy.
            let text = match &mut kind {
                StatementKind::Prepare { statement: inner, .. } => {
                    inner.range = inner.range.start - range.start..inner.range.end - range.start;
                    &sql[range.clone()]
                }
                StatementKind::DeclareCursor(_) => &sql[range.clone()],
                _ => "",
            };
            let command = self.compile(text, Some(kind), Options::default())?;
            completion = self.answer(command, || parse_one(&sql[range]), &[])?;
        }
        Ok(completion)
    }

    /// Runs a command and writes its rows.
    ///
    /// A failure before the first row follows the description, unless the statement changes rows or the
    /// fault is in a constant expression.
    fn answer(
        &self,
        command: Rc<Command>,
        statement: impl FnOnce() -> Result<Option<StatementKind>>,
        values: &[Value],
    ) -> Result<Option<Completion>> {
        let shape = Rc::clone(&command);
        let mut undescribed = shape.result.as_ref();
        let formats = match &shape.action {
            Action::Utility(StatementKind::Fetch { cursor, .. }) => self.cursor_formats(cursor),
            _ => Formats::TEXT,
        };
        let mut describe = || {
            if let Some(result) = undescribed.take() {
                result.description.write(&mut self.out(), &formats);
            }
        };
        let completion = self.run(command, statement, values, &mut |row| {
            describe();
            self.write_row(shape.result_types(), &formats, row)
        });
        let is_described = match (&completion, shape.plan()) {
            (Ok(_), _) => true,
            (Err(error), Some(plan)) if shape.can_pause() => match error.code {
                SqlState::QUERY_CANCELED => true,
                SqlState::READ_ONLY_SQL_TRANSACTION => plan.writes.is_none(),
                SqlState::INSUFFICIENT_PRIVILEGE if plan.dependencies.authorize(&self.catalog).is_err() => {
                    false
                }
                _ => !exec::fails_early(self, plan, values),
            },
            _ => false,
        };
        if is_described {
            describe();
        }
        completion
    }
}
