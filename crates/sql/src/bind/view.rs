//! Views. One that is read becomes a subquery, and one that is written to stands for its only table.

use std::rc::Rc;

use cohort_storage::LockMode;
use cohort_syntax::ast::{self, FromItem, QualifiedName, QueryBody, StatementKind};
use cohort_types::{NO_TYPMOD, Type};
use cohort_wire::{Error, Result, error};

use super::from::rename;
use super::privileges::Level;
use super::scope::Range;
use super::{Binder, Clause, Limit, Origin, Relation, Source};
use crate::catalog::{Column, Requirement, Rights, Table};
use crate::ddl::is_enabled;
use crate::plan::{Command, Expr, Op};

/// What an INSERT, UPDATE or DELETE names.
pub(super) struct Target {
    /// The table whose rows change.
    pub relation: Relation,
    /// The columns that the statement sees, as expressions over `relation`.
    pub range: Range,
    /// What the rows of the view meet, if it is one.
    pub filter: Vec<Expr>,
    /// It is or lies under a `security_barrier` view, so the statement's conditions may see no other rows.
    pub is_barrier: bool,
    /// The table, and each view over it.
    pub levels: Vec<Level>,
    /// The columns of views that have defaults, outermost first, each with its position in the table.
    pub defaults: Vec<(usize, Column)>,
}

impl Binder<'_> {
    /// Binds a view's query, which sees nothing of the statement around it.
    fn inside_view<T>(
        &mut self,
        view: &Table,
        bind: impl FnOnce(&mut Self, &ast::Query) -> Result<T>,
    ) -> Result<T> {
        let name = &view.name;
        if self.open_views.iter().any(|&(open, _)| open == view.oid) {
            let message = format!("infinite recursion detected in rules for relation \"{name}\"");
            return Err(error!(INVALID_OBJECT_DEFINITION, "{message}"));
        }
        self.views += 1;
        Limit::VIEWS.check(self.views)?;
        let text = view.view.as_ref().map_or("", |view| &view.query);
        let statements = cohort_syntax::parse(text).map_err(Error::without_offset)?;
        let Some(StatementKind::Query(query)) = statements.first().map(|statement| &statement.kind) else {
            return Err(error!(INTERNAL_ERROR, "view \"{name}\" has no query"));
        };
        let outer = (self.first_scope, self.analysis.take());
        self.first_scope = self.depth();
        self.open_views.push((view.oid, (!is_enabled(view, "security_invoker")).then_some(view.owner)));
        let bound = self.with_plain_literals(|binder| bind(binder, query));
        self.open_views.pop();
        (self.first_scope, self.analysis) = outer;
        bound.map_err(Error::without_offset)
    }

    pub(super) fn view_source(
        &mut self,
        view: Rc<Table>,
        name: &str,
        requirement: &Rc<Requirement>,
    ) -> Result<(Source, Range)> {
        let mut query = self.inside_view(&view, Self::query)?;
        if query.outputs().iter().zip(view.columns.iter()).any(|(output, column)| output.ty != column.ty) {
            query = self.select_from(query);
            for (output, column) in query.targets.iter_mut().zip(view.columns.iter()) {
                *output =
                    self.explicit(output.take(), column.ty, NO_TYPMOD, 0).map_err(Error::without_offset)?;
            }
        }
        if is_enabled(&view, "security_barrier") {
            // No condition is moved past an OFFSET.
            query.skip.get_or_insert_with(|| Expr::constant(0_i64, Type::INT8, 0));
        }
        query.requirement = Some(Rc::clone(requirement));
        let (source, columns) = self.expose(query, Some(name.to_owned()));
        for (number, slot) in (1..).zip(columns.iter().filter_map(Expr::as_slot)) {
            self.slots[slot].origin = Origin::Column(Some((view.oid, number)));
        }
        Ok((source, Range::of_view(view, name, columns)))
    }

    /// With [`Command::Select`] it only finds out what could be written.
    pub(super) fn target(
        &mut self,
        name: &QualifiedName,
        alias: Option<&str>,
        command: Command,
    ) -> Result<Target> {
        let mode = if command == Command::Select { LockMode::AccessShare } else { LockMode::RowExclusive };
        let rights = match command {
            Command::Select => Rights::NONE,
            Command::Insert => Rights::INSERT,
            Command::Update => Rights::UPDATE,
            Command::Delete => Rights::DELETE,
        };
        let (table, requirement) = self.open(name, mode, rights)?;
        let known_as = alias.unwrap_or(&name.name);
        if !table.is_view() {
            let (relation, range) = self.table_range(table, Some(known_as));
            let levels = vec![Level::new(&requirement, &range, &relation)];
            let range = Range { requirement: Some(requirement), ..range };
            return Ok(Target {
                relation,
                range,
                filter: Vec::new(),
                is_barrier: false,
                levels,
                defaults: Vec::new(),
            });
        }
        // The view's columns and conditions belong to the statement's own level of query.
        let outer = std::mem::take(self.scope());
        let bound = self.inside_view(&table, |binder, query| {
            binder.first_scope -= 1;
            binder.view_target(&table, query, command)
        });
        *self.scope() = outer;
        let (mut target, columns) = bound?;
        target.is_barrier |= is_enabled(&table, "security_barrier");
        target.range.requirement.iter().for_each(|inner| inner.write_through(&requirement));
        let range = Range::of_view(table, known_as, columns);
        target.levels.push(Level::new(&requirement, &range, &target.relation));
        target.range = Range { requirement: Some(requirement), ..range };
        let own = target.named().live_columns().filter(|(_, column)| column.default.is_some());
        let own =
            own.filter_map(|(at, column)| Some((target.stored_column(at, command).ok()?, column.clone())));
        target.defaults = own.chain(target.defaults.iter().cloned()).collect();
        Ok(target)
    }

    /// Returns the view's columns too.
    fn view_target(
        &mut self,
        view: &Table,
        query: &ast::Query,
        command: Command,
    ) -> Result<(Target, Vec<Expr>)> {
        let refusal = |which: &str| not_updatable(view, command, which);
        let not_simple = || refusal("that do not select from a single table or view");
        let select = match &query.body {
            QueryBody::Select(select) => select,
            QueryBody::Values(_) => return Err(not_simple()),
            QueryBody::SetOperation { .. } => return Err(refusal("containing UNION, INTERSECT, or EXCEPT")),
        };
        let refuse_any = |obstacles: &[(bool, &str)]| {
            obstacles
                .iter()
                .find(|(is_present, _)| *is_present)
                .map_or(Ok(()), |(_, which)| Err(refusal(which)))
        };
        refuse_any(&[
            (select.distinct != ast::Distinct::No, "containing DISTINCT"),
            (!select.group_by.is_empty(), "containing GROUP BY"),
            (select.having.is_some(), "containing HAVING"),
            (query.with.is_some(), "containing WITH"),
            (query.limit.is_some() || query.skip.is_some(), "containing LIMIT or OFFSET"),
        ])?;
        let [FromItem::Table { name, alias }] = &select.from[..] else { return Err(not_simple()) };
        let mut target = self.target(name, None, command)?;
        alias.iter().try_for_each(|alias| rename(&mut target.range, alias))?;
        self.scope().ranges.push(target.range.clone());
        self.name_windows(&select.windows)?;
        let (_, columns) = self.targets(&select.items)?;
        let mut nodes = 0;
        columns.iter().for_each(|column| column.visit(&mut |_| nodes += 1));
        Limit::COPIED_NODES.check(nodes)?;
        let scope = self.scope();
        refuse_any(&[
            (!scope.aggregates.is_empty(), "that return aggregate functions"),
            (!scope.windows.is_empty(), "that return window functions"),
            (!scope.sets.is_empty(), "that return set-returning functions"),
        ])?;
        target.filter = target.filter_with(self.conditions(select.filter.as_ref(), Clause::Where)?);
        Ok((target, columns.into_iter().map(|column| self.typed(column)).collect::<Result<_>>()?))
    }
}

impl Target {
    /// The view's conditions and these.
    pub fn filter_with(&self, conditions: Vec<Expr>) -> Vec<Expr> {
        if !self.is_barrier || self.filter.is_empty() || conditions.is_empty() {
            return [self.filter.clone(), conditions].concat();
        }
        let [outer, inner] = [self.filter.clone(), conditions].map(|all| Expr::boolean(Op::And, all, 0));
        vec![Expr::boolean(Op::Case, vec![outer, inner, Expr::constant(false, Type::BOOL, 0)], 0)]
    }

    /// Notes that the statement uses the right on these columns of the table.
    pub fn uses(&self, right: Rights, columns: &[usize]) {
        self.levels.iter().for_each(|level| level.uses(right, columns));
    }

    /// The column whose default goes to this position of the table.
    pub fn default_source(&self, position: usize) -> &Column {
        let of_view = self.defaults.iter().find(|(at, _)| *at == position);
        of_view.map_or(&self.relation.table.columns[position], |(_, column)| column)
    }

    /// The table or view as it is named.
    pub fn named(&self) -> &Table {
        self.range.view.as_ref().unwrap_or(&self.relation.table)
    }

    /// The position in the table of the column that stores the named relation's column at `position`.
    pub fn stored_column(&self, position: usize, command: Command) -> Result<usize> {
        let Some(view) = &self.range.view else { return Ok(position) };
        let (name, column) = &self.range.columns[position];
        let slot = column.as_slot().filter(|slot| (self.relation.first..self.relation.ctid()).contains(slot));
        slot.map(|slot| slot - self.relation.first).ok_or_else(|| {
            let verb = wording(command).0;
            error!(FEATURE_NOT_SUPPORTED, "cannot {verb} column \"{name}\" of view \"{}\"", view.name)
                .with_detail("View columns that are not columns of their base relation are not updatable.")
        })
    }
}

/// The command as a verb, as a gerund and as a keyword.
pub(super) fn wording(command: Command) -> (&'static str, &'static str, &'static str) {
    match command {
        Command::Insert => ("insert into", "inserting into", "INSERT"),
        Command::Delete => ("delete from", "deleting from", "DELETE"),
        Command::Update | Command::Select => ("update", "updating", "UPDATE"),
    }
}

fn not_updatable(view: &Table, command: Command, which: &str) -> Error {
    let (verb, doing, keyword) = wording(command);
    error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "cannot {verb} view \"{}\"", view.name)
        .with_detail(format!("Views {which} are not automatically updatable."))
        .with_hint(format!(
            "To enable {doing} the view, provide an INSTEAD OF {keyword} trigger or an unconditional \
             ON {keyword} DO INSTEAD rule."
        ))
}
