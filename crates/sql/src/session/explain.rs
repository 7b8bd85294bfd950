//! The session's part of EXPLAIN: it plans the inner statement, and runs it under the usual rules.

use std::time::Instant;

use cohort_storage::Intent;
use cohort_syntax::ast::{NamedOption, StatementKind};
use cohort_types::{Type, Value};
use cohort_wire::{Error, Result};

use super::Session;
use super::command::{Sink, parse_one};
use crate::engine_error::OrSql;
use crate::explain::Explain;

impl Session {
    pub(super) fn explain(
        &self,
        options: &[NamedOption],
        statement: &StatementKind,
        (types, values): (&[Type], &[Value]),
        sink: Sink<'_>,
    ) -> Result<()> {
        let mut explain = Explain::new(options)?;
        let started = Instant::now();
        let query = match statement {
            StatementKind::DeclareCursor(cursor) => &cursor.statement.kind,
            other => other,
        };
        let (mut command, values, query) = if let StatementKind::Execute { name, args } = query {
            let (command, values) = self.bind_by_name(name, args)?;
            let query = parse_one(&command.sql)?;
            (command, values, query)
        } else {
            (self.compile_inner(Some(query.clone()), types)?, values.to_vec(), Some(query.clone()))
        };
        explain.planning = started.elapsed();
        let snapshot = if explain.analyze {
            self.snapshot_for(&mut command, || Ok(query))?
        } else {
            self.txn.snapshot(Intent::Read).sql()?
        };
        let plan = command.plan().ok_or_else(|| Error::unsupported("EXPLAIN of CREATE TABLE AS"))?;
        plan.dependencies.authorize(&self.catalog)?;
        explain.run(self, plan, &snapshot, &values, sink)?;
        self.pending.end_statement(self)
    }
}
