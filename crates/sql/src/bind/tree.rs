//! A statement with its names and types resolved: what the binder hands to the planner.

use std::ops::Range;
use std::rc::Rc;

use cohort_syntax::ast::{JoinKind, LockStrength, LockWait, SetOperator};
use cohort_types::Type;
use cohort_types::key::Order;
use cohort_wire::Result;

use super::Window;
use crate::catalog::{Index, Requirement, Table};
use crate::functions::Callee;
use crate::plan::{BitSet, Command, Expr, OutputColumn, Slot};

/// The columns that every stored row has, with their attribute numbers.
pub const SYSTEM_COLUMNS: [(&str, Type, i16); 3] =
    [("ctid", Type::TID, -1), ("xmin", Type::XID, -2), ("xmax", Type::XID, -4)];

pub struct Statement {
    /// For a write, this finds the rows, and its targets are the values to store.
    pub query: Query,
    pub write: Option<Write>,
    pub columns: Vec<OutputColumn>,
    pub returns_rows: bool,
}

pub struct Write {
    pub relation: Relation,
    pub kind: WriteKind,
    pub returning: Vec<Expr>,
}

pub enum WriteKind {
    Insert(Option<OnConflict>),
    /// See [`crate::plan::Action::Update`].
    Update {
        columns: Vec<usize>,
        first: Slot,
        system: Option<Slot>,
    },
    Delete,
}

/// The row that was proposed, which is called EXCLUDED, is in the slots of [`Write::relation`].
pub struct OnConflict {
    pub existing: Relation,
    pub arbiters: Arbiters,
    /// `None` for DO NOTHING.
    pub update: Option<ConflictUpdate>,
}

/// The unique indexes in which a duplicate is a conflict rather than an error.
pub enum Arbiters {
    All,
    Named(Rc<Index>),
    /// The expressions read [`OnConflict::existing`].
    Inferred {
        keys: Vec<Expr>,
        predicate: Option<Expr>,
    },
}

pub struct ConflictUpdate {
    pub columns: Vec<usize>,
    pub values: Vec<Expr>,
    pub filter: Vec<Expr>,
}

#[derive(Default)]
pub struct Query {
    pub from: Vec<Source>,
    pub filter: Vec<Expr>,
    /// Like `sets`, for the calls in GROUP BY.
    pub key_sets: Vec<Vec<(Slot, Expr)>>,
    pub grouping: Option<Grouping>,
    /// They see the rows of groups, if there are any.
    pub windows: Vec<Window>,
    /// The set-returning calls among the targets. Those of one level read only earlier levels.
    pub sets: Vec<Vec<(Slot, Expr)>>,
    /// The output columns, then whatever else `order` and `distinct` need.
    pub targets: Vec<Expr>,
    /// One for each output column.
    pub names: Vec<String>,
    pub distinct: Distinct,
    /// Positions in `targets`.
    pub order: Vec<(usize, Order)>,
    pub limit: Option<Expr>,
    pub skip: Option<Expr>,
    pub with_ties: bool,
    pub locks: Vec<RowLock>,
    /// The references to columns and aggregates of enclosing queries.
    pub outer: Vec<Expr>,
    /// Its stored WITH queries that read an outer row, and so are good for one run of this query.
    pub correlated_ctes: Vec<usize>,
    /// What is needed on the view that it is the query of, if it is.
    pub requirement: Option<Rc<Requirement>>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub enum Distinct {
    #[default]
    No,
    Rows,
    /// Positions in [`Query::targets`].
    On(Vec<usize>),
}

/// Each group's row has the keys, the carried columns and the aggregates in their slots.
#[derive(Default)]
pub struct Grouping {
    /// A key that is a plain column keeps its slot, so references to it need no rewriting.
    pub keys: Vec<(Slot, Expr)>,
    /// Columns that the keys determine, because those include their table's primary key.
    pub carried: Vec<Slot>,
    pub aggregates: Vec<Aggregate>,
    pub having: Vec<Expr>,
    /// With grouping sets, the slot for the number of an input row's set.
    pub set_number: Option<Slot>,
    /// The numbers of the sets that have a row even without input.
    pub empty_sets: Vec<i32>,
}

#[derive(Clone)]
pub struct Aggregate {
    pub slot: Slot,
    pub callee: Rc<Callee>,
    pub args: Vec<Expr>,
    pub distinct: bool,
    pub order: Vec<(Expr, Order)>,
    pub filter: Option<Expr>,
}

pub enum Source {
    Table(Relation),
    Subquery(Box<Subquery>),
    Values { slots: Vec<Slot>, rows: Vec<Vec<Expr>> },
    Functions { calls: Vec<(Slot, Expr)>, ordinality: Option<Slot> },
    Join(Box<Join>),
    Cte(CteScan),
    SetOperation(Box<SetOperation>),
}

/// One mention of a WITH query or a working table.
pub struct CteScan {
    /// A position in [`super::Binder::ctes`].
    pub id: usize,
    pub slots: Vec<Slot>,
    /// What the WITH query reads of enclosing queries.
    pub outer: Vec<Expr>,
    pub offset: u32,
}

pub struct SetOperation {
    pub op: SetOperator,
    pub all: bool,
    pub sides: [Query; 2],
    /// The slots of the result, with their types.
    pub columns: Vec<Expr>,
    /// For a recursive UNION, what its right side reads: see [`CteScan::id`].
    pub working_table: Option<usize>,
}

/// One mention of a table. Its columns have consecutive slots, and the system columns follow.
#[derive(Clone)]
pub struct Relation {
    pub table: Rc<Table>,
    /// The alias, or else the table's name.
    pub name: String,
    pub first: Slot,
    /// What is needed on the table, if it is a FROM item.
    pub requirement: Option<Rc<Requirement>>,
}

pub struct Subquery {
    pub query: Query,
    pub name: Option<String>,
    /// Where each output column goes. One that is a plain column of the subquery stays where it is.
    pub slots: Vec<Slot>,
}

/// A right join has been turned into a left one.
pub struct Join {
    pub kind: JoinKind,
    pub left: Source,
    pub right: Source,
    pub on: Vec<Expr>,
}

pub struct RowLock {
    pub relation: Relation,
    pub strength: LockStrength,
    pub wait: LockWait,
}

/// What an expression is to the query that holds it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Value,
    ValuesRow,
    /// It may be a call that returns a set.
    SetCall,
}

impl Statement {
    pub fn command(&self) -> Command {
        match self.write.as_ref().map(|write| &write.kind) {
            None => Command::Select,
            Some(WriteKind::Insert(_)) => Command::Insert,
            Some(WriteKind::Update { .. }) => Command::Update,
            Some(WriteKind::Delete) => Command::Delete,
        }
    }
}

impl Query {
    /// Visits the query's expressions, and those of the subqueries in its FROM clause.
    pub fn for_each_expr(&mut self, each: &mut dyn FnMut(&mut Expr, Use)) {
        self.from.iter_mut().for_each(|source| source.for_each_expr(each));
        self.key_sets
            .iter_mut()
            .chain(&mut self.sets)
            .flatten()
            .for_each(|(_, call)| each(call, Use::SetCall));
        let mut value = |expr: &mut Expr| each(expr, Use::Value);
        if let Some(grouping) = &mut self.grouping {
            grouping.for_each_input(&mut value);
            grouping.having.iter_mut().for_each(&mut value);
        }
        self.filter
            .iter_mut()
            .chain(self.windows.iter_mut().flat_map(Window::exprs))
            .chain(&mut self.targets)
            .chain(&mut self.limit)
            .chain(&mut self.skip)
            .for_each(value);
    }

    /// Likewise, but of a set operation's sides it visits only the references to enclosing queries. This keeps
    /// a long chain of those from being walked once for each link.
    pub(super) fn for_each_own_expr(&mut self, each: &mut dyn FnMut(&mut Expr, Use)) {
        let [Source::SetOperation(operation)] = &mut self.from[..] else { return self.for_each_expr(each) };
        let outer = operation.sides.iter_mut().flat_map(|side| &mut side.outer);
        outer.chain(&mut self.limit).chain(&mut self.skip).for_each(|expr| each(expr, Use::Value));
    }

    /// Visits the sources in the FROM clause at every depth, each before those within it.
    pub fn for_each_source(&mut self, each: &mut dyn FnMut(&mut Source) -> Result<()>) -> Result<()> {
        self.from.iter_mut().try_for_each(|source| source.for_each(each))
    }

    /// Whether it locks rows or calls a volatile function.
    pub fn is_volatile(&mut self) -> bool {
        let mut volatile = !self.locks.is_empty() || self.from.iter().any(Source::locks_rows);
        self.for_each_expr(&mut |expr, _| volatile |= expr.is_volatile());
        volatile
    }

    pub fn outputs(&self) -> &[Expr] {
        &self.targets[..self.names.len()]
    }
}

impl Grouping {
    /// Visits the expressions that are evaluated for each input row.
    pub fn for_each_input(&mut self, each: &mut dyn FnMut(&mut Expr)) {
        self.keys.iter_mut().for_each(|(_, key)| each(key));
        for aggregate in &mut self.aggregates {
            let order = aggregate.order.iter_mut().map(|(key, _)| key);
            aggregate.args.iter_mut().chain(order).chain(&mut aggregate.filter).for_each(&mut *each);
        }
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        let keys = self.keys.iter().map(|(slot, _)| *slot).chain(self.carried.iter().copied());
        keys.chain(self.aggregates.iter().map(|aggregate| aggregate.slot))
    }
}

impl Aggregate {
    pub fn inputs(&self) -> impl Iterator<Item = &Expr> {
        self.args.iter().chain(self.order.iter().map(|(key, _)| key)).chain(&self.filter)
    }
}

impl Source {
    pub fn for_each_expr(&mut self, each: &mut dyn FnMut(&mut Expr, Use)) {
        match self {
            Self::Table(_) => {}
            Self::Cte(scan) => scan.outer.iter_mut().for_each(|column| each(column, Use::Value)),
            Self::SetOperation(operation) => {
                operation.sides.iter_mut().for_each(|side| side.for_each_expr(each));
            }
            Self::Subquery(subquery) => subquery.query.for_each_expr(each),
            Self::Values { rows, .. } => {
                rows.iter_mut().flatten().for_each(|value| each(value, Use::ValuesRow));
            }
            Self::Functions { calls, .. } => calls.iter_mut().for_each(|(_, call)| each(call, Use::SetCall)),
            Self::Join(join) => {
                join.left.for_each_expr(each);
                join.right.for_each_expr(each);
                join.on.iter_mut().for_each(|condition| each(condition, Use::Value));
            }
        }
    }

    fn for_each(&mut self, each: &mut dyn FnMut(&mut Self) -> Result<()>) -> Result<()> {
        each(self)?;
        match self {
            Self::Subquery(subquery) => subquery.query.for_each_source(each),
            Self::SetOperation(operation) => {
                operation.sides.iter_mut().try_for_each(|side| side.for_each_source(each))
            }
            Self::Join(join) => join.left.for_each(each).and_then(|()| join.right.for_each(each)),
            _ => Ok(()),
        }
    }

    fn locks_rows(&self) -> bool {
        let locks = |query: &Query| !query.locks.is_empty() || query.from.iter().any(Self::locks_rows);
        match self {
            Self::Subquery(subquery) => locks(&subquery.query),
            Self::SetOperation(operation) => operation.sides.iter().any(locks),
            Self::Join(join) => join.left.locks_rows() || join.right.locks_rows(),
            _ => false,
        }
    }

    /// The slots that hold the source's columns.
    pub fn slots(&self) -> BitSet {
        let mut slots = BitSet::default();
        self.add_slots_to(&mut slots);
        slots
    }

    fn add_slots_to(&self, all: &mut BitSet) {
        match self {
            Self::Table(relation) => all.extend(relation.slots()),
            Self::Subquery(subquery) if subquery.is_transparent() => {
                subquery.query.from.iter().for_each(|source| source.add_slots_to(all));
            }
            Self::Subquery(subquery) => all.extend(subquery.slots.iter().copied()),
            Self::SetOperation(operation) => all.extend(operation.columns.iter().filter_map(Expr::as_slot)),
            Self::Values { slots, .. } | Self::Cte(CteScan { slots, .. }) => {
                all.extend(slots.iter().copied());
            }
            Self::Functions { calls, ordinality } => {
                all.extend(calls.iter().map(|(slot, _)| *slot).chain(*ordinality));
            }
            Self::Join(join) => {
                join.left.add_slots_to(all);
                join.right.add_slots_to(all);
            }
        }
    }
}

impl Relation {
    /// The slot of the first system column.
    #[inline]
    pub fn ctid(&self) -> Slot {
        self.first + self.table.columns.len()
    }

    pub fn slots(&self) -> Range<Slot> {
        self.first..self.ctid() + SYSTEM_COLUMNS.len()
    }
}

impl Subquery {
    /// Whether it only joins, filters and picks columns, so that it can be merged into the query around it.
    pub fn is_transparent(&self) -> bool {
        let query = &self.query;
        query.grouping.is_none()
            && query.windows.is_empty()
            && query.sets.is_empty()
            && query.distinct == Distinct::No
            && query.order.is_empty()
            && query.limit.is_none()
            && query.skip.is_none()
            && query.locks.is_empty()
            && query.correlated_ctes.is_empty()
            && !query.filter.iter().any(Expr::is_volatile)
            && query.targets.iter().zip(&self.slots).all(|(target, &slot)| target.as_slot() == Some(slot))
    }
}
