//! The FROM clause.

use cohort_storage::LockMode;
use cohort_syntax::ast::{self, Alias, FromItem, JoinCondition, JoinKind};
use cohort_wire::{Error, Result, error};

use super::scope::Range;
use super::{Binder, Clause, Join, Limit, Origin, Query, Relation, Source, Subquery};
use crate::catalog::Rights;
use crate::exec::check_stack;
use crate::plan::{Expr, Op, Slot};

type Columns = Vec<(String, Expr)>;

impl Binder<'_> {
    /// `locking` has the query's locking clauses, which call for a stronger lock on the tables they name.
    pub(super) fn sources(&mut self, from: &[FromItem], locking: &[ast::Locking]) -> Result<Vec<Source>> {
        let mut sources = Vec::new();
        for item in from {
            let start = self.scope().ranges.len();
            sources.push(self.source(item, locking)?);
            self.check_names(0, start)?;
        }
        Ok(sources)
    }

    /// Binds an item. The last of the ranges that it adds has all its columns.
    fn source(&mut self, item: &FromItem, locking: &[ast::Locking]) -> Result<Source> {
        check_stack()?;
        if !matches!(item, FromItem::Join(_)) {
            self.scope().relations += 1;
            Limit::JOINED_RELATIONS.check(self.scope().relations)?;
        }
        let (source, mut range, alias) = match item {
            FromItem::Table { name, alias } if let Some((source, range)) = self.mention(name)? => {
                (source, range, alias)
            }
            FromItem::Table { name, alias } => {
                let known_as = alias.as_ref().map_or(&name.name, |alias| &alias.name.name);
                let locks = |clause: &ast::Locking| {
                    clause.tables.is_empty() || clause.tables.iter().any(|table| table.name == *known_as)
                };
                let mode = if locking.iter().any(locks) { LockMode::RowShare } else { LockMode::AccessShare };
                let (table, requirement) = self.open(name, mode, Rights::SELECT)?;
                self.depend_on_relation(table.oid);
                let (source, range) = if table.is_view() {
                    self.view_source(table, known_as, &requirement)?
                } else {
                    let (relation, range) = self.table_range(table, Some(known_as));
                    (Source::Table(Relation { requirement: Some(requirement.clone()), ..relation }), range)
                };
                self.watch_columns(&range, &requirement);
                (source, range, alias)
            }
            FromItem::Subquery { query, lateral, alias } => {
                let first = if *lateral { 0 } else { self.scope().ranges.len() };
                let query = self.seeing(first, |binder| {
                    binder.within(Clause::FromSubquery, |binder| binder.query(query))
                })?;
                let names = query.names.clone();
                let (source, columns) =
                    self.expose(query, alias.as_ref().map(|alias| alias.name.name.clone()));
                (
                    source,
                    Range { columns: names.into_iter().zip(columns).collect(), ..Range::default() },
                    alias,
                )
            }
            FromItem::Functions { functions, ordinality, alias } => {
                let (source, range) = self.functions(functions, *ordinality, alias.as_ref())?;
                (source, range, alias)
            }
            FromItem::Join(join) => {
                let (source, range) = self.join(join, locking)?;
                (source, range, &join.alias)
            }
            FromItem::Sample(sample) => {
                let table = self.source(&sample.table, locking)?;
                return self.sample(table, sample);
            }
        };
        range.is_derived = !matches!(source, Source::Table(_) | Source::Join(_));
        if let Source::Subquery(subquery) = &source
            && let [Source::Table(relation)] = &subquery.query.from[..]
            && subquery.is_transparent()
            && relation.table.is_stored()
        {
            self.slots[relation.ctid()].depth = self.depth();
            range.witness = Some(relation.ctid());
        }
        if let Some(alias) = alias {
            rename(&mut range, alias)?;
        }
        self.note_source(item, &range)?;
        self.scope().ranges.push(range);
        Ok(source)
    }

    /// Refuses a name that the ranges from `start` to `middle` have in common with those after them.
    fn check_names(&mut self, start: usize, middle: usize) -> Result<()> {
        let (before, after) = self.scope().ranges[start..].split_at(middle - start);
        let unaliased = |range: &Range| {
            range.table().filter(|table| range.name.as_ref() == Some(&table.name)).map(|table| table.oid)
        };
        for range in after {
            let Some(name) = &range.name else { continue };
            let is_other_table =
                |other| matches!((unaliased(range), unaliased(other)), (Some(a), Some(b)) if a != b);
            if before.iter().any(|other| other.name == range.name && !is_other_table(other)) {
                return Err(error!(DUPLICATE_ALIAS, "table name \"{name}\" specified more than once"));
            }
        }
        Ok(())
    }

    /// Makes a source of a query that was bound one level further in. Returns its columns too.
    pub(super) fn expose(&mut self, query: Query, name: Option<String>) -> (Source, Vec<Expr>) {
        let depth = Some(self.depth());
        let slots: Vec<_> = query.outputs().iter().map(|output| self.exposed_slot(output, depth)).collect();
        let columns =
            query.outputs().iter().zip(&slots).map(|(output, &slot)| output.stand_in(slot)).collect();
        (Source::Subquery(Box::new(Subquery { query, name, slots })), columns)
    }

    /// The slot in which the current query finds a subquery's output. One that is nested more deeply than
    /// `depth` stays where it is.
    pub(super) fn exposed_slot(&mut self, output: &Expr, depth: Option<usize>) -> Slot {
        let origin = Origin::Column(self.attribute(output));
        let own = output.as_slot().filter(|&slot| depth.is_some_and(|depth| self.slots[slot].depth > depth));
        let slot = own.unwrap_or_else(|| self.temporary());
        self.slots[slot] = super::SlotInfo { origin, depth: self.depth() };
        slot
    }

    /// `SELECT * FROM (query)`, whose targets can be changed without changing what `query` sorts or merges.
    pub(super) fn select_from(&mut self, query: Query) -> Query {
        let (names, outer) = (query.names.clone(), query.outer.clone());
        self.scopes.push(super::Scope::default());
        let (source, targets) = self.expose(query, None);
        self.scopes.pop();
        Query { from: vec![source], targets, names, outer, ..Query::default() }
    }

    fn join(&mut self, join: &ast::Join, locking: &[ast::Locking]) -> Result<(Source, Range)> {
        let start = self.scope().ranges.len();
        let left = self.source(&join.left, locking)?;
        let middle = self.scope().ranges.len();
        let forbid = |binder: &mut Self, forbidden| {
            binder.scope().ranges[start..middle].iter_mut().for_each(|range| range.forbidden = forbidden);
        };
        forbid(self, matches!(join.kind, JoinKind::Right | JoinKind::Full));
        let right = self.source(&join.right, locking)?;
        forbid(self, false);
        self.check_names(start, middle)?;

        let ranges = &self.scope().ranges;
        let mut sides = [ranges[middle - 1].columns.clone(), ranges[ranges.len() - 1].columns.clone()];
        let (mut columns, on) = match &join.condition {
            JoinCondition::Cross => Default::default(),
            JoinCondition::On(on) => {
                (Vec::new(), self.seeing(start, |binder| binder.conditions(Some(on), Clause::JoinOn))?)
            }
            JoinCondition::Using { columns, .. } => {
                let names: Vec<_> = columns.iter().map(|column| column.name.clone()).collect();
                self.merge(join.kind, &names, &mut sides)?
            }
            JoinCondition::Natural => {
                let common =
                    sides[0].iter().filter(|(name, _)| sides[1].iter().any(|(other, _)| other == name));
                let names: Vec<_> = common.map(|(name, _)| name.clone()).collect();
                self.merge(join.kind, &names, &mut sides)?
            }
        };
        if let JoinCondition::Using { alias: Some(alias), .. } = &join.condition {
            let end = self.scope().ranges.len();
            self.scope().ranges.push(Range {
                name: Some(alias.name.clone()),
                columns: columns.clone(),
                ..Range::default()
            });
            self.check_names(start, end)?;
        }
        for (at, range) in self.scope().ranges.iter_mut().enumerate().skip(start) {
            let padded_by = if at < middle { JoinKind::Right } else { JoinKind::Left };
            range.nullable |= join.kind == padded_by || join.kind == JoinKind::Full;
            range.qualified_only = true;
            range.name.take_if(|_| join.alias.is_some());
        }
        columns.extend(sides.into_iter().flatten());
        Limit::JOINED_COLUMNS.check(columns.len())?;
        let join = match join.kind {
            JoinKind::Right => Join { kind: JoinKind::Left, left: right, right: left, on },
            kind => Join { kind, left, right, on },
        };
        Ok((Source::Join(Box::new(join)), Range { columns, is_join: true, ..Range::default() }))
    }

    /// Takes the columns of a USING clause out of both sides. Returns the merged columns and the conditions.
    fn merge(
        &mut self,
        kind: JoinKind,
        names: &[String],
        sides: &mut [Columns; 2],
    ) -> Result<(Columns, Vec<Expr>)> {
        let (mut merged, mut conditions) = (Columns::new(), Vec::new());
        for name in names {
            if merged.iter().any(|(done, _)| done == name) {
                return Err(error!(
                    DUPLICATE_COLUMN,
                    "column name \"{name}\" appears more than once in USING clause"
                ));
            }
            let (mut left, mut right) =
                (take_column(&mut sides[0], name, "left")?, take_column(&mut sides[1], name, "right")?);
            let operands = vec![left.clone(), right.clone()];
            operands.iter().for_each(|column| self.depend_on_columns(column));
            conditions.push(self.operator("=", operands, 0).map_err(Error::without_offset)?);
            let (ty, typmod) =
                self.unify("JOIN/USING", &mut [&mut left, &mut right]).map_err(Error::without_offset)?;
            let column = match kind {
                JoinKind::Inner if left.as_slot().is_none() && right.as_slot().is_some() => right,
                JoinKind::Inner | JoinKind::Left => left,
                JoinKind::Right => right,
                JoinKind::Full => Expr::new(Op::Coalesce, vec![left, right], ty, 0),
            };
            merged.push((name.clone(), column.with_typmod(typmod)));
        }
        Ok((merged, conditions))
    }
}

fn take_column(columns: &mut Columns, name: &str, side: &str) -> Result<Expr> {
    let mut matches = columns.extract_if(.., |(column, _)| column == name);
    match (matches.next(), matches.next()) {
        (Some((_, column)), None) => Ok(column),
        (None, _) => Err(error!(
            UNDEFINED_COLUMN,
            "column \"{name}\" specified in USING clause does not exist in {side} table"
        )),
        _ => Err(error!(
            AMBIGUOUS_COLUMN,
            "common column name \"{name}\" appears more than once in {side} table"
        )),
    }
}

pub(super) fn rename(range: &mut Range, alias: &Alias) -> Result<()> {
    let (name, available, given) = (&alias.name.name, range.columns.len(), alias.columns.len());
    if given > available {
        let what = if range.is_join { "join expression" } else { "table" };
        return Err(error!(
            INVALID_COLUMN_REFERENCE,
            "{what} \"{name}\" has {available} columns available but {given} columns specified"
        ));
    }
    range.name = Some(name.clone());
    range
        .columns
        .iter_mut()
        .zip(&alias.columns)
        .for_each(|((column, _), alias)| column.clone_from(&alias.name));
    Ok(())
}
