//! Runs the statements that have no plan, or hands them to the modules that do.

use std::rc::Rc;

use cohort_syntax::ast::{Discard, Expr, Statement, StatementKind, TypeName};
use cohort_types::Value;
use cohort_wire::{Error, Result, error};

use super::Session;
use super::command::{Command, Sink, parse_one};
use super::output::Completion;
use crate::engine_error::OrSql;
use crate::plan::{Options, RowExpr};
use crate::settings::{Id, Lifetime, Name};
use crate::{copy, ddl, maintenance};

impl Session {
    /// `statement` is the command's own, and `values` are its parameters.
    pub(super) fn run_utility(
        &self,
        statement: &StatementKind,
        command: &Command,
        values: &[Value],
        sink: Sink<'_>,
    ) -> Result<Completion> {
        use StatementKind as Kind;
        if let Kind::Ddl(_) | Kind::Truncate { .. } | Kind::Copy(_) | Kind::Analyze(_) = statement {
            self.txn.start_snapshot().sql()?;
        }
        self.authorize(statement)?;
        let tag = match statement {
            Kind::Transaction(control) => self.control_transaction(control),
            Kind::Set(set) => self.set(set),
            Kind::Show(name) => self.show(name.as_deref(), sink).map(|()| "SHOW"),
            Kind::Ddl(ddl) => {
                let (tag, count) = ddl::execute(self, ddl)?;
                self.pending.end_statement(self)?;
                return Ok(Completion { tag, count });
            }
            Kind::Truncate { tables, restart_identity, cascade } => {
                ddl::truncate(self, tables, *restart_identity, *cascade)?;
                self.pending.end_statement(self).map(|()| "TRUNCATE TABLE")
            }
            Kind::Copy(copy) => {
                let rows = copy::execute(self, copy)?;
                self.pending.end_statement(self)?;
                return Ok(Completion { tag: "COPY", count: Some(rows) });
            }
            Kind::Vacuum(vacuum) => {
                self.forbid_in_block("VACUUM")?;
                maintenance::vacuum(self, vacuum).map(|()| "VACUUM")
            }
            Kind::Analyze(analyze) => maintenance::analyze(self, analyze).map(|()| "ANALYZE"),
            Kind::Checkpoint => self.txn.checkpoint().sql().map(|()| "CHECKPOINT"),
            Kind::Lock { tables, mode, nowait } => {
                self.lock_tables(tables, *mode, !nowait).map(|()| "LOCK TABLE")
            }
            Kind::Prepare { name, parameter_types, statement } => {
                self.prepare_by_name(name, parameter_types, statement, &command.sql).map(|()| "PREPARE")
            }
            Kind::Execute { name, args } => return self.execute_by_name(name, args, sink),
            Kind::Deallocate(Some(name)) => self.deallocate(name).map(|()| "DEALLOCATE"),
            Kind::Deallocate(None) => {
                self.statements.borrow_mut().clear_named();
                Ok("DEALLOCATE ALL")
            }
            Kind::Close(Some(name)) => self.close_cursor(name).map(|()| "CLOSE CURSOR"),
            Kind::Close(None) => {
                self.close_all_portals();
                Ok("CLOSE CURSOR ALL")
            }
            Kind::Discard(what) => self.discard(*what),
            Kind::Listen(channel) => self.listen(channel).map(|()| "LISTEN"),
            Kind::Unlisten(channel) => self.unlisten(channel.as_deref()).map(|()| "UNLISTEN"),
            Kind::Notify { channel, payload } => self.notify(channel, payload).map(|()| "NOTIFY"),
            Kind::SetConstraints { names, deferred } => {
                self.warn_outside_block("SET CONSTRAINTS");
                self.pending.set_constraints(self, names, *deferred).map(|()| "SET CONSTRAINTS")
            }
            Kind::DeclareCursor(cursor) => self.declare(cursor, command, values).map(|()| "DECLARE CURSOR"),
            Kind::Fetch { cursor, direction, discard_rows } => {
                let (tag, sink) = if *discard_rows { ("MOVE", None) } else { ("FETCH", Some(sink)) };
                return Ok(Completion { tag, count: Some(self.fetch(cursor, *direction, sink)?) });
            }
            Kind::Explain { options, statement } => self
                .explain(options, &statement.kind, (&command.parameter_types, values), sink)
                .map(|()| "EXPLAIN"),
            Kind::Query(_) | Kind::Insert(_) | Kind::Update(_) | Kind::Delete(_) => {
                unreachable!("such a statement is given a plan")
            }
        };
        tag.map(Completion::from)
    }

    fn prepare_by_name(
        &self,
        name: &str,
        types: &[TypeName],
        statement: &Statement,
        sql: &str,
    ) -> Result<()> {
        let resolve = |name| self.catalog.resolve_type(name).map(|(ty, _)| ty);
        let types = types.iter().map(resolve).collect::<Result<Vec<_>>>()?;
        let options = Options { parameter_types: &types, allow_parameters: true, ..Options::default() };
        let command = self.compile(&sql[statement.range.clone()], Some(statement.kind.clone()), options)?;
        self.store_statement(name, command, Some(sql))
    }

    /// A prepared statement, valid, and the values that EXECUTE gives to its parameters.
    pub(super) fn bind_by_name(&self, name: &str, arguments: &[Expr]) -> Result<(Rc<Command>, Vec<Value>)> {
        let command = self.valid_statement(name)?;
        let types = &command.parameter_types;
        if !types.is_empty() && arguments.len() != types.len() {
            let (wanted, given) = (types.len(), arguments.len());
            return Err(error!(SYNTAX_ERROR, "wrong number of parameters for prepared statement \"{name}\"")
                .with_detail(format!("Expected {wanted} parameters but got {given}.")));
        }
        let values = (arguments.iter().zip(types).enumerate())
            .map(|(position, (argument, &ty))| {
                RowExpr::assigned(self, argument, ty, position)?.eval(self, &[])
            })
            .collect::<Result<Vec<Value>>>()?;
        if command.plan().is_none() {
            return Err(Error::unsupported(
                "EXECUTE of a statement that is not a query, INSERT, UPDATE or DELETE",
            ));
        }
        Ok((command, values))
    }

    fn execute_by_name(&self, name: &str, arguments: &[Expr], sink: Sink<'_>) -> Result<Completion> {
        let (command, values) = self.bind_by_name(name, arguments)?;
        let completion = self.run(command.clone(), || parse_one(&command.sql), &values, sink)?;
        Ok(completion.unwrap_or("EXECUTE".into()))
    }

    fn discard(&self, what: Discard) -> Result<&'static str> {
        Ok(match what {
            Discard::All => {
                self.forbid_in_block("DISCARD ALL")?;
                self.close_all_portals();
                self.assign(&Name::Known(Id::SessionAuthorization), None, Lifetime::Session)?;
                self.reset_all()?;
                self.statements.borrow_mut().clear_named();
                self.txn.unlock_session();
                self.unlisten(None)?;
                self.sequences.discard();
                ddl::temporary::drop_contents(self)?;
                "DISCARD ALL"
            }
            // A plan is checked before each run.
            Discard::Plans => "DISCARD PLANS",
            Discard::Sequences => {
                self.sequences.discard();
                "DISCARD SEQUENCES"
            }
            Discard::Temporary => ddl::temporary::drop_contents(self).map(|()| "DISCARD TEMP")?,
        })
    }
}
