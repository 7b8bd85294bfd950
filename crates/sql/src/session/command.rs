//! A statement made ready to run, and the steps of running it.
//!
//! A plan runs in a fixed order: lock its tables, check that it is still valid, take a snapshot,
//! execute. The locks come first because they keep the definitions from changing after the check.
//! The snapshot comes last so that it includes whatever committed during a wait for them.
//! Above READ COMMITTED, however, the transaction's one snapshot is fixed before any such wait.

use std::rc::Rc;

use cohort_storage::{Intent, Snapshot};
use cohort_syntax::ast::{Ddl, StatementKind, Transaction};
use cohort_types::{NO_TYPMOD, Type, Value};
use cohort_wire::backend::{Field, RowDescription};
use cohort_wire::{Error, Result, error};

use super::Session;
use super::output::Completion;
use super::plan_cache::MAX_TEXT_BYTES;
use super::set::show_columns;
use crate::engine_error::OrSql;
use crate::exec;
use crate::explain::Explain;
use crate::plan::{self, Options, OutputColumn, Plan};

/// Takes the rows of a result, one at a time.
pub type Sink<'a> = &'a mut dyn FnMut(&[Value]) -> Result<()>;

/// Immutable, and shared by the sessions of a backend.
pub struct Command {
    /// The text that it was made from, if it may have to be made again.
    pub sql: Box<str>,
    pub parameter_types: Vec<Type>,
    pub result: Option<ResultShape>,
    pub action: Action,
    /// The text has an identifier that was cut.
    pub has_long_names: bool,
    environment: Rc<[u8]>,
}

pub enum Action {
    /// The text held no statement.
    Nothing,
    Plan(Box<Plan>),
    Utility(StatementKind),
}

pub struct ResultShape {
    pub columns: Vec<OutputColumn>,
    pub types: Vec<Type>,
    pub description: RowDescription,
}

impl ResultShape {
    fn new(columns: Vec<OutputColumn>) -> Self {
        let fields = columns.iter().map(|column| Field {
            name: &column.name,
            source: (column.table, column.attribute),
            type_oid: column.ty.oid(),
            type_length: column.ty.length(),
            typmod: column.typmod,
        });
        let description = RowDescription::new(fields);
        Self { types: columns.iter().map(|column| column.ty).collect(), columns, description }
    }
}

impl Command {
    pub fn plan(&self) -> Option<&Plan> {
        if let Action::Plan(plan) = &self.action { Some(plan) } else { None }
    }

    pub fn result_types(&self) -> &[Type] {
        self.result.as_ref().map_or(&[], |result| &result.types)
    }

    /// Whether it is worth keeping in the plan cache. Its error positions must not matter either.
    pub fn is_cacheable(&self) -> bool {
        matches!(self.action, Action::Plan(_) | Action::Utility(StatementKind::Transaction(_)))
    }

    /// Whether it is a query that may be left half run.
    #[inline]
    pub fn can_pause(&self) -> bool {
        self.plan().is_some_and(|plan| !plan.changes_rows())
    }

    /// Its columns are those of whichever cursor has the name at the time.
    fn is_fetch(&self) -> bool {
        matches!(self.action, Action::Utility(StatementKind::Fetch { discard_rows: false, .. }))
    }

    pub fn has_result_of(&self, other: &Self) -> bool {
        fn outline(command: &Command) -> impl Iterator<Item = (&str, Type, i32)> {
            command.result.iter().flat_map(|result| &result.columns).map(|it| (&*it.name, it.ty, it.typmod))
        }
        outline(self).eq(outline(other))
    }
}

fn is_plannable(statement: &StatementKind) -> bool {
    use StatementKind::{Delete, Insert, Query, Update};
    matches!(statement, Query(_) | Insert(_) | Update(_) | Delete(_))
}

/// The part of a utility statement that may have parameters.
fn inner_statement(statement: &StatementKind) -> Option<StatementKind> {
    match statement {
        StatementKind::DeclareCursor(cursor) => Some(cursor.statement.kind.clone()),
        StatementKind::Explain { statement, .. } => Some(statement.kind.clone()),
        StatementKind::Ddl(ddl) if let Ddl::CreateTableAs(create) = &**ddl => {
            Some(StatementKind::Query(create.query.clone()))
        }
        _ => None,
    }
}

/// Whether a failed transaction block admits the statement.
fn ends_failure(statement: &StatementKind) -> bool {
    use Transaction::{Commit, Prepare, Rollback, RollbackTo};
    matches!(
        statement,
        StatementKind::Transaction(Commit { .. } | Rollback { .. } | RollbackTo(_) | Prepare(_))
    )
}

/// The statement of a text that may hold no more than one.
pub fn parse_one(sql: &str) -> Result<Option<StatementKind>> {
    let mut statements = cohort_syntax::parse(sql)?;
    if statements.len() > 1 {
        return Err(error!(SYNTAX_ERROR, "cannot insert multiple commands into a prepared statement"));
    }
    Ok(statements.pop().map(|statement| statement.kind))
}

pub fn changed_result() -> Error {
    error!(FEATURE_NOT_SUPPORTED, "cached plan must not change result type")
        .with_routine("RevalidateCachedQuery")
}

fn completion(plan: &Plan, rows: u64) -> Completion {
    let tag = match plan.command {
        plan::Command::Select => "SELECT",
        plan::Command::Insert => "INSERT 0",
        plan::Command::Update => "UPDATE",
        plan::Command::Delete => "DELETE",
    };
    Completion { tag, count: Some(rows) }
}

impl Session {
    /// Makes a command, and leaves the tables of its plan locked.
    pub(super) fn compile(
        &self,
        sql: &str,
        statement: Option<StatementKind>,
        options: Options<'_>,
    ) -> Result<Rc<Command>> {
        if statement.as_ref().is_some_and(|statement| !ends_failure(statement)) {
            self.require_healthy()?;
        }
        let mut parameter_types = options.parameter_types.to_vec();
        let (action, columns) = match statement {
            None => (Action::Nothing, None),
            Some(statement) if is_plannable(&statement) => {
                self.txn.start_snapshot().sql()?;
                self.catalog.refresh(&self.txn)?;
                let plan = plan::prepare(self, &statement, options)?;
                if options.allow_parameters {
                    parameter_types.clone_from(&plan.parameter_types);
                }
                let columns = plan.returns_rows.then(|| plan.columns.clone());
                (Action::Plan(Box::new(plan)), columns)
            }
            Some(statement) => {
                if options.allow_parameters
                    && let Some(inner) = inner_statement(&statement)
                {
                    let query = self.compile("", Some(inner), options)?;
                    parameter_types.clone_from(&query.parameter_types);
                }
                let columns = self.utility_columns(&statement);
                (Action::Utility(statement), columns)
            }
        };
        let (result, environment) = (columns.map(ResultShape::new), self.environment.borrow().clone());
        let has_long_names = !cohort_syntax::long_identifiers(sql).is_empty();
        Ok(Rc::new(Command { sql: sql.into(), parameter_types, result, action, has_long_names, environment }))
    }

    #[cold]
    pub(super) fn report_long_names(&self, sql: &str) {
        for (name, cut) in cohort_syntax::long_identifiers(sql) {
            self.notice(error!(NAME_TOO_LONG, "identifier \"{name}\" will be truncated to \"{cut}\""));
        }
    }

    /// Makes a command of a statement inside another, whose parameters have these types.
    pub(super) fn compile_inner(
        &self,
        statement: Option<StatementKind>,
        types: &[Type],
    ) -> Result<Rc<Command>> {
        let options =
            Options { parameter_types: types, allow_parameters: !types.is_empty(), ..Options::default() };
        self.compile("", statement, options)
    }

    fn utility_columns(&self, statement: &StatementKind) -> Option<Vec<OutputColumn>> {
        let text = |name| OutputColumn { name, ty: Type::TEXT, typmod: NO_TYPMOD, table: 0, attribute: 0 };
        match statement {
            StatementKind::Show(name) => Some(show_columns(name.as_deref()).into_iter().map(text).collect()),
            StatementKind::Explain { options, .. } => Some(vec![Explain::new(options).ok()?.column()]),
            StatementKind::Execute { name, .. } => {
                Some(self.statements.borrow().get(name)?.command.result.as_ref()?.columns.clone())
            }
            StatementKind::Fetch { cursor, discard_rows: false, .. } => {
                Some(self.portals.borrow().get(cursor)?.command.result.as_ref()?.columns.clone())
            }
            _ => None,
        }
    }

    /// Refuses a command that the state of the transaction block does not admit.
    #[inline]
    pub(super) fn admit(&self, command: &Command) -> Result<()> {
        match &command.action {
            Action::Nothing => Ok(()),
            Action::Utility(statement) if ends_failure(statement) => Ok(()),
            _ => self.require_healthy(),
        }
    }

    /// Locks a command's tables, and says whether it may run as it is.
    #[inline]
    pub(super) fn acquire(&self, command: &Command) -> Result<bool> {
        self.admit(command)?;
        let Some(plan) = command.plan() else { return Ok(!command.is_fetch()) };
        self.txn.start_snapshot().sql()?;
        Ok(plan.dependencies.acquire(self)? && !plan.has_drifted(self.backend.engine))
    }

    /// A valid command for a text with parameters, from the plan cache if it is there.
    pub(super) fn prepare(&self, sql: &str, parameter_types: &[Type]) -> Result<Rc<Command>> {
        let options = Options { parameter_types, allow_parameters: true, ..Options::default() };
        if sql.len() > MAX_TEXT_BYTES {
            return self.compile(sql, parse_one(sql)?, options);
        }
        let plans = &self.backend.plans;
        plans.with_lookup(|lookup| {
            lookup.key.push(0);
            lookup.key.extend_from_slice(&(parameter_types.len() as u32).to_be_bytes());
            lookup.key.extend(parameter_types.iter().flat_map(|ty| ty.oid().to_be_bytes()));
            lookup.key.extend_from_slice(sql.as_bytes());
            self.complete_key(&mut lookup.key);
            if let Some(command) = plans.get(lookup, sql)
                && self.acquire(&command)?
            {
                return Ok(command);
            }
            let command = self.compile(sql, parse_one(sql)?, options)?;
            if command.is_cacheable() {
                plans.insert(lookup, sql, &command);
            }
            Ok(command)
        })
    }

    /// Locks the tables of a prepared command. Gives a replacement for it if it has gone stale.
    #[inline]
    pub(super) fn revalidate(&self, command: &Command) -> Result<Option<Rc<Command>>> {
        if command.environment == *self.environment.borrow() && self.acquire(command)? {
            return Ok(None);
        }
        let fresh = self.prepare(&command.sql, &command.parameter_types)?;
        if !fresh.has_result_of(command) && !command.is_fetch() {
            return Err(changed_result());
        }
        Ok(Some(fresh))
    }

    /// Checks the privileges for a valid plan, and takes its snapshot.
    ///
    /// If the plan uses an index that is too new for the snapshot, `command` is replaced with one
    /// made for the occasion from `statement`.
    #[inline]
    pub(super) fn snapshot_for(
        &self,
        command: &mut Rc<Command>,
        statement: impl FnOnce() -> Result<Option<StatementKind>>,
    ) -> Result<Snapshot> {
        let (writes, valid_from) = command.plan().map_or((None, 0), |plan| (plan.writes, plan.valid_from));
        if let Some(Err(refusal)) = writes.map(|name| self.require_writable(name))
            && !command.plan().is_some_and(|plan| plan.dependencies.writes_only_temporary())
        {
            return Err(refusal);
        }
        command.plan().map_or(Ok(()), |plan| plan.dependencies.authorize(&self.catalog))?;
        let snapshot =
            self.txn.snapshot(if writes.is_some() { Intent::Write } else { Intent::Read }).sql()?;
        if snapshot.csn() < valid_from {
            let options = Options {
                parameter_types: &command.parameter_types,
                allow_parameters: true,
                hide_literals: false,
                snapshot_csn: Some(snapshot.csn()),
                tracks_rows: command.plan().is_some_and(|plan| !plan.tracked.is_empty()),
            };
            *command = self.compile(&command.sql, statement()?, options)?;
            command.plan().map_or(Ok(()), |plan| plan.dependencies.authorize(&self.catalog))?;
        }
        Ok(snapshot)
    }

    /// Runs a valid command to its end. `statement` is as for [`Self::snapshot_for`].
    pub(super) fn run(
        &self,
        mut command: Rc<Command>,
        statement: impl FnOnce() -> Result<Option<StatementKind>>,
        values: &[Value],
        sink: Sink<'_>,
    ) -> Result<Option<Completion>> {
        match &command.action {
            Action::Nothing => Ok(None),
            Action::Utility(statement) if values.is_empty() => {
                self.run_utility(statement, &command, values, sink).map(Some)
            }
            Action::Utility(statement) => {
                self.outer_parameters.replace((command.parameter_types.clone(), values.to_vec()));
                let completion = self.run_utility(statement, &command, values, sink);
                self.outer_parameters.take();
                completion.map(Some)
            }
            Action::Plan(_) => {
                let snapshot = self.snapshot_for(&mut command, statement)?;
                self.run_plan(&command, &snapshot, values, sink)
            }
        }
    }

    #[inline]
    pub(super) fn run_plan(
        &self,
        command: &Command,
        snapshot: &Snapshot,
        values: &[Value],
        sink: Sink<'_>,
    ) -> Result<Option<Completion>> {
        let Some(plan) = command.plan() else { return Ok(None) };
        let rows = exec::run(self, plan, snapshot, values, sink)?;
        if plan.changes_rows() {
            self.pending.end_statement(self)?;
        }
        Ok(Some(completion(plan, rows)))
    }

    /// Plans a statement that is part of another, with that one's parameters, and shows the plan to `planned`.
    pub(crate) fn plan_query(
        &self,
        statement: &StatementKind,
        planned: impl FnOnce(&Plan) -> Result<()>,
    ) -> Result<Rc<Command>> {
        let types = self.outer_parameters.borrow().0.clone();
        let command = self.compile_inner(Some(statement.clone()), &types)?;
        if let Some(plan) = command.plan() {
            plan.dependencies.authorize(&self.catalog)?;
            planned(plan)?;
        }
        Ok(command)
    }

    /// Likewise, and then runs it. Gives the number of its rows.
    pub(crate) fn run_query(
        &self,
        statement: &StatementKind,
        planned: impl FnOnce(&Plan) -> Result<()>,
        sink: Sink<'_>,
    ) -> Result<u64> {
        let command = self.plan_query(statement, planned)?;
        let values = self.outer_parameters.borrow().1.clone();
        let completion = self.run(command, || Ok(Some(statement.clone())), &values, sink)?;
        Ok(completion.and_then(|completion| completion.count).unwrap_or(0))
    }
}
