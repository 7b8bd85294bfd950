//! WITH queries.
//!
//! Each is bound once, where it is defined, and every mention of it is a [`Source::Cte`]. Only when
//! the whole statement is bound is it known whether the planner may put the query in the place of its
//! one mention. So that this needs no renaming, the first mention uses the query's own slots.

use cohort_syntax::ast::{self, Ident, QueryBody, SetOperator, StatementKind};
use cohort_types::Type;
use cohort_wire::{Error, Result, error};

use super::scope::Range;
use super::{Binder, Clause, CteScan, Limit, Query, Source, Statement, Subquery};
use crate::plan::{Expr, Slot};

/// In a longer chain of queries that read one another, some are stored, so that the tree stays shallow.
const MAX_INLINED_HEIGHT: usize = 16;

/// A WITH query, or the working table of a recursive one.
pub struct Cte {
    pub name: String,
    /// `None` for a working table, and once the planner has taken it.
    pub statement: Option<Statement>,
    pub mentions: usize,
    /// Running it again or only in part changes no result, and it is not declared MATERIALIZED.
    pub may_inline: bool,
    /// How many inlined queries may lie one within another in it, itself included.
    height: usize,
    /// The slots of the first mention.
    pub slots: Vec<Slot>,
    columns: Vec<(String, Expr)>,
    outer: Vec<Expr>,
}

/// What the name of a WITH query stands for at some point of the statement.
#[derive(Clone)]
pub(super) enum Meaning {
    Query(usize),
    WorkingTable(usize),
    Refused(Error),
}

impl Cte {
    /// Makes a subquery of it, for its only mention.
    pub fn inline(&mut self) -> Subquery {
        let query = self.statement.take().expect("a query is inlined once").query;
        Subquery { query, name: None, slots: self.slots.clone() }
    }
}

pub(super) fn misplaced_recursion(name: &str, place: &str) -> Error {
    error!(INVALID_RECURSION, "recursive reference to query \"{name}\" must not appear {place}")
}

impl Binder<'_> {
    /// Defines the queries in the current scope, which has no ranges yet.
    pub(super) fn with(&mut self, with: Option<&ast::With>) -> Result<()> {
        let Some(ast::With { recursive, ctes }) = with else { return Ok(()) };
        Limit::WITH_QUERIES.check(self.ctes.len() + ctes.len())?;
        for (at, ast::Cte { name: Ident { name, offset }, .. }) in ctes.iter().enumerate() {
            if ctes[..at].iter().any(|earlier| earlier.name.name == *name) {
                return Err(error!(DUPLICATE_ALIAS, "WITH query name \"{name}\" specified more than once")
                    .at(*offset));
            }
            if *recursive {
                let refusal = Error::unsupported("a forward reference in WITH RECURSIVE");
                self.scope().ctes.push((name.clone(), Meaning::Refused(refusal)));
            }
        }
        for cte in ctes {
            if *recursive {
                self.scope().ctes.push((cte.name.name.clone(), Meaning::Refused(early_recursion(cte))));
            }
            let meaning = self.within(Clause::FromSubquery, |binder| binder.define(cte, *recursive))?;
            self.scope().ctes.push((cte.name.name.clone(), meaning));
        }
        Ok(())
    }

    fn define(&mut self, cte: &ast::Cte, recursive: bool) -> Result<Meaning> {
        let Ident { name, offset } = &cte.name;
        let mut statement = if let StatementKind::Query(query) = &cte.statement {
            let query = self.query_level(query, recursive.then_some(cte))?;
            let query = self.with_typed_outputs(query)?;
            self.select_statement(query)
        } else if self.depth() > 1 {
            let message = "WITH clause containing a data-modifying statement must be at the top level";
            return Err(error!(FEATURE_NOT_SUPPORTED, "{message}").at(*offset));
        } else {
            let statement = self.statement(&cte.statement)?;
            self.writes = Some("SELECT");
            statement
        };
        let outputs = statement.write.as_ref().map_or(statement.query.outputs(), |write| &write.returning);
        let columns = name_columns(cte, statement.columns.iter().map(|column| &column.name), outputs)?;
        let meaning = if statement.returns_rows {
            Meaning::Query(self.ctes.len())
        } else {
            Meaning::Refused(error!(
                FEATURE_NOT_SUPPORTED,
                "WITH query \"{name}\" does not have a RETURNING clause"
            ))
        };
        let mut height = 1;
        statement.query.for_each_source(&mut |source| {
            if let Source::Cte(scan) = source
                && self.ctes[scan.id].may_inline
            {
                height = height.max(self.ctes[scan.id].height + 1);
            }
            Ok(())
        })?;
        let may_inline = height <= MAX_INLINED_HEIGHT
            && statement.write.is_none()
            && cte.materialized != Some(true)
            && !statement.query.is_volatile();
        let outer = statement.query.outer.clone();
        self.ctes.push(Cte {
            name: cte.name.name.clone(),
            statement: Some(statement),
            mentions: 0,
            may_inline,
            height,
            slots: Vec::new(),
            columns,
            outer,
        });
        Ok(meaning)
    }

    /// Lets the recursive term read the rows of the step before, which are shaped like those of `first`.
    pub(super) fn define_working_table(&mut self, cte: &ast::Cte, first: &Query) -> Result<usize> {
        let (id, mut columns) = (self.ctes.len(), name_columns(cte, first.names.iter(), first.outputs())?);
        columns
            .iter_mut()
            .filter(|(_, column)| column.ty == Type::UNKNOWN)
            .for_each(|(_, column)| column.ty = Type::TEXT);
        // Whatever reads the table counts as correlated, and so is run anew at each step.
        let outer = vec![Expr::slot(self.column_slot(), Type::BOOL, 0)];
        self.ctes.push(Cte {
            name: cte.name.name.clone(),
            statement: None,
            mentions: 0,
            may_inline: false,
            height: 0,
            slots: Vec::new(),
            columns,
            outer,
        });
        self.scope().ctes.push((cte.name.name.clone(), Meaning::WorkingTable(id)));
        Ok(id)
    }

    /// The WITH query that a name in FROM means, if any.
    pub(super) fn mention(&mut self, table: &ast::QualifiedName) -> Result<Option<(Source, Range)>> {
        let name = &table.name;
        let found = self.scopes.iter().enumerate().skip(self.first_scope).rev().find_map(|(level, scope)| {
            scope.ctes.iter().rfind(|(own, _)| own == name).map(|(_, meaning)| (level, meaning.clone()))
        });
        let Some((level, meaning)) = found.filter(|_| table.schema.is_none()) else { return Ok(None) };
        let between = &self.scopes[level..self.depth() - 1];
        let id = match meaning {
            Meaning::Refused(error) => return Err(error.at(table.offset)),
            Meaning::WorkingTable(_) if between.iter().any(|scope| scope.clause != Clause::FromSubquery) => {
                return Err(misplaced_recursion(name, "within a subquery").at(table.offset));
            }
            Meaning::WorkingTable(id) if self.ctes[id].mentions > 0 => {
                return Err(misplaced_recursion(name, "more than once").at(table.offset));
            }
            Meaning::Query(id) | Meaning::WorkingTable(id) => id,
        };
        let cte = &self.ctes[id];
        let is_query = cte.statement.as_ref().is_some_and(|statement| statement.write.is_none());
        let (mut columns, outer) = (cte.columns.clone(), cte.outer.clone());
        let own_depth = (is_query && cte.mentions == 0).then_some(level + 1);
        let slots: Vec<_> = columns.iter().map(|(_, output)| self.exposed_slot(output, own_depth)).collect();
        columns.iter_mut().zip(&slots).for_each(|((_, column), &slot)| *column = column.stand_in(slot));
        let cte = &mut self.ctes[id];
        cte.mentions += 1;
        if cte.mentions == 1 {
            cte.slots.clone_from(&slots);
        }
        let source = Source::Cte(CteScan { id, slots, outer, offset: table.offset });
        Ok(Some((source, Range { name: Some(name.clone()), columns, is_cte: true, ..Range::default() })))
    }

    /// Settles how the current scope's WITH queries run, now that all their mentions are known.
    pub(super) fn close_with(&mut self, query: &mut Query) {
        for (_, meaning) in std::mem::take(&mut self.scope().ctes) {
            let Meaning::Query(id) = meaning else { continue };
            let cte = &mut self.ctes[id];
            cte.may_inline &= cte.mentions == 1;
            let is_query = cte.statement.as_ref().is_some_and(|statement| statement.write.is_none());
            let is_only_source =
                cte.mentions == 1 && matches!(&query.from[..], [Source::Cte(scan)] if scan.id == id);
            if is_query && is_only_source && !cte.may_inline {
                // It is read exactly once, so it need not be stored, and a LIMIT can stop it early.
                // The OFFSET keeps conditions from moving into it.
                let mut subquery = cte.inline();
                subquery.query.skip.get_or_insert(Expr::constant(0, Type::INT8, 0));
                query.from[0] = Source::Subquery(Box::new(subquery));
            } else if !cte.may_inline && !cte.outer.is_empty() {
                query.correlated_ctes.push(id);
            }
        }
    }
}

/// Why a query of WITH RECURSIVE may not mention itself outside a recursive term.
fn early_recursion(cte: &ast::Cte) -> Error {
    let Ident { name, offset } = &cte.name;
    let fault = match &cte.statement {
        StatementKind::Query(query) => match query.body {
            QueryBody::SetOperation { op: SetOperator::Union, .. } => {
                return misplaced_recursion(name, "within its non-recursive term");
            }
            _ => "does not have the form non-recursive-term UNION [ALL] recursive-term",
        },
        _ => "must not contain data-modifying statements",
    };
    error!(INVALID_RECURSION, "recursive query \"{name}\" {fault}").at(*offset)
}

fn name_columns<'n>(
    cte: &'n ast::Cte,
    names: impl Iterator<Item = &'n String>,
    outputs: &[Expr],
) -> Result<Vec<(String, Expr)>> {
    let (Ident { name, offset }, available, given) = (&cte.name, outputs.len(), cte.columns.len());
    if given > available {
        return Err(error!(
            INVALID_COLUMN_REFERENCE,
            "WITH query \"{name}\" has {available} columns available but {given} columns specified"
        )
        .at(*offset));
    }
    let names = cte.columns.iter().map(|column| &column.name).chain(names.skip(given));
    Ok(names.cloned().zip(outputs.iter().cloned()).collect())
}
