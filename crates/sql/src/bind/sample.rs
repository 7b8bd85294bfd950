//! TABLESAMPLE, which is a condition on where a row is stored.
//!
//! ```text
//! t TABLESAMPLE SYSTEM (5) REPEATABLE (1)    t JOIN (SELECT) ON cohort_in_sample(t.ctid, true, 5, 1)
//! ```
//!
//! The join keeps the condition below any outer join, and the planner dissolves it.

use cohort_syntax::ast::{self, JoinKind};
use cohort_types::Type;
use cohort_wire::{Error, Result, error};

use super::{Binder, Clause, Join, Query, Source};
use crate::plan::Expr;

impl Binder<'_> {
    pub(super) fn sample(&mut self, table: Source, sample: &ast::Sample) -> Result<Source> {
        let (method, offset) = (&sample.method.name, sample.method.offset);
        if self.notes.is_some() {
            return Err(Error::unsupported("TABLESAMPLE in a view").at(offset));
        }
        let ctid = match &table {
            Source::Table(relation) if relation.table.is_stored() => relation.ctid(),
            _ => {
                let message = "TABLESAMPLE clause can only be applied to tables and materialized views";
                return Err(error!(FEATURE_NOT_SUPPORTED, "{message}"));
            }
        };
        if method != "system" && method != "bernoulli" {
            return Err(error!(UNDEFINED_OBJECT, "tablesample method {method} does not exist").at(offset));
        }
        let by_page = Expr::constant(method == "system", Type::BOOL, offset);
        let mut args = vec![Expr::slot(ctid, Type::TID, offset), by_page];
        let seed = sample.seed.iter().map(|seed| (seed, Type::FLOAT8, "REPEATABLE"));
        for (arg, ty, construct) in [(&sample.percent, Type::FLOAT4, "TABLESAMPLE")].into_iter().chain(seed) {
            let first = self.scope().ranges.len();
            let arg = self.seeing(first, |it| it.within(Clause::FromFunction, |it| it.expr(arg)))?;
            args.push(self.argument(arg, ty, construct)?);
        }
        if sample.seed.is_none() {
            args.push(Expr::constant(ctid as i64, Type::INT8, offset));
        }
        let on = vec![self.builtin("cohort_in_sample", args, offset)?];
        let (right, _) = self.expose(Query::default(), None);
        Ok(Source::Join(Box::new(Join { kind: JoinKind::Inner, left: table, right, on })))
    }
}
