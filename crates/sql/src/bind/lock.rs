//! The locking clauses: FOR UPDATE and its weaker kin.

use cohort_syntax::ast::{JoinKind, LockStrength, Locking};
use cohort_wire::{Error, Result, error};

use super::{Binder, Distinct, Query, RowLock, Source};
use crate::catalog::{Oid, Rights};

/// The statement's name where a read-only transaction refuses it.
fn statement_name(strength: LockStrength) -> &'static str {
    match strength {
        LockStrength::KeyShare => "SELECT FOR KEY SHARE",
        LockStrength::Share => "SELECT FOR SHARE",
        LockStrength::NoKeyUpdate => "SELECT FOR NO KEY UPDATE",
        LockStrength::Update => "SELECT FOR UPDATE",
    }
}

pub fn clause_name(strength: LockStrength) -> &'static str {
    statement_name(strength).trim_start_matches("SELECT ")
}

pub(super) fn on_set_operation(strength: LockStrength) -> Error {
    error!(FEATURE_NOT_SUPPORTED, "{} is not allowed with UNION/INTERSECT/EXCEPT", clause_name(strength))
}

impl Binder<'_> {
    pub(super) fn lock_rows(&mut self, query: &mut Query, clause: &Locking) -> Result<()> {
        let name = clause_name(clause.strength);
        let mut walk = Walk { clause, locked: Vec::new() };
        if clause.tables.is_empty() {
            walk.query(query, None)?;
        }
        for table in &clause.tables {
            if walk.query(query, Some(&table.name))? {
                continue;
            }
            let (table, offset) = (&table.name, table.offset);
            let range = self.scope().ranges.iter().find(|range| range.name.as_ref() == Some(table));
            let error = if let Some(range) = range {
                let what = if range.is_join {
                    "join"
                } else if range.is_cte {
                    "WITH query"
                } else {
                    "function"
                };
                error!(FEATURE_NOT_SUPPORTED, "{name} cannot be applied to a {what}")
            } else {
                error!(UNDEFINED_TABLE, "relation \"{table}\" in {name} clause not found in FROM clause")
            };
            return Err(error.at(offset));
        }
        for table in walk.locked {
            self.writes.get_or_insert(statement_name(clause.strength));
            self.dependencies.lock_rows_of(self.session, table)?;
        }
        Ok(())
    }
}

/// Applies one clause to the tables of a query and of its subqueries in FROM.
struct Walk<'a> {
    clause: &'a Locking,
    locked: Vec<Oid>,
}

impl Walk<'_> {
    /// Locks the source called `only`, or all of them. Says whether there was one.
    fn query(&mut self, query: &mut Query, only: Option<&str>) -> Result<bool> {
        let grouping = query.grouping.as_ref();
        let obstacles = [
            (query.distinct != Distinct::No, "DISTINCT clause"),
            (grouping.is_some_and(|grouping| !grouping.keys.is_empty()), "GROUP BY clause"),
            (grouping.is_some_and(|grouping| !grouping.having.is_empty()), "HAVING clause"),
            (grouping.is_some(), "aggregate functions"),
            (!query.windows.is_empty(), "window functions"),
            (!query.sets.is_empty(), "set-returning functions in the target list"),
        ];
        if let Some((_, obstacle)) = obstacles.iter().find(|(is_present, _)| *is_present) {
            return Err(error!(
                FEATURE_NOT_SUPPORTED,
                "{} is not allowed with {obstacle}",
                clause_name(self.clause.strength)
            ));
        }
        self.sources(&mut query.from, only, false, &mut query.locks)
    }

    fn sources(
        &mut self,
        sources: &mut [Source],
        only: Option<&str>,
        nullable: bool,
        locks: &mut Vec<RowLock>,
    ) -> Result<bool> {
        sources
            .iter_mut()
            .try_fold(false, |found, source| Ok(self.source(source, only, nullable, locks)? || found))
    }

    fn source(
        &mut self,
        source: &mut Source,
        only: Option<&str>,
        nullable: bool,
        locks: &mut Vec<RowLock>,
    ) -> Result<bool> {
        let Locking { strength, wait, .. } = *self.clause;
        match source {
            Source::Join(join) => {
                let left =
                    self.source(&mut join.left, only, nullable || join.kind == JoinKind::Full, locks)?;
                return Ok(self.source(
                    &mut join.right,
                    only,
                    nullable || join.kind != JoinKind::Inner,
                    locks,
                )? || left);
            }
            Source::Subquery(subquery) if only.is_none() || subquery.name.as_deref() == only => {
                subquery.query.requirement.iter().for_each(|view| view.add(Rights::UPDATE, []));
                if subquery.is_transparent() {
                    self.sources(&mut subquery.query.from, None, nullable, locks)?;
                } else {
                    self.query(&mut subquery.query, None)?;
                }
            }
            Source::Table(relation) if only.is_none_or(|only| relation.name == only) => {
                if nullable {
                    let name = clause_name(strength);
                    return Err(error!(
                        FEATURE_NOT_SUPPORTED,
                        "{name} cannot be applied to the nullable side of an outer join"
                    ));
                }
                if relation.table.is_system() {
                    return Err(Error::unsupported("locking rows of a system relation"));
                }
                self.locked.push(relation.table.oid);
                relation.requirement.iter().for_each(|table| table.add(Rights::UPDATE, []));
                match locks.iter_mut().find(|lock| lock.relation.first == relation.first) {
                    Some(lock) => {
                        (lock.strength, lock.wait) = (lock.strength.max(strength), lock.wait.max(wait));
                    }
                    None => locks.push(RowLock { relation: relation.clone(), strength, wait }),
                }
            }
            Source::SetOperation(_) => return Err(on_set_operation(strength)),
            _ => return Ok(false),
        }
        Ok(true)
    }
}
