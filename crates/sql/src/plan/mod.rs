//! The planner: turns a bound statement into a tree of [`Node`]s.
//!
//! ```text
//! syntax tree --bind--> Query --simplify--> --query, join, access--> Node --prune--> Plan
//! ```
//!
//! An execution has one flat frame of values, in which every parameter, column and intermediate
//! result has a fixed [`Slot`]. For `SELECT b + $1 FROM t WHERE a = 7`, the scan writes `t.b` to its
//! slot and the output reads it there. A join or a correlated subquery passes nothing along: the
//! outer row is simply still in the frame.
//!
//! A plan is immutable and serves every session of a backend. It holds nothing that depends on a
//! session's settings or clock, and is chosen without looking at the values of parameters.

mod access;
mod bit_set;
mod combine;
mod constants;
mod correlation;
mod estimate;
mod expr;
mod flatten;
mod implication;
mod index_path;
mod join;
mod join_order;
mod node;
mod prune;
mod query;
mod row_expr;
mod semi_join;
mod simplify;
mod statistics;
mod write;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use cohort_storage::{Engine, Heap};
use cohort_syntax::LiteralSpan;
use cohort_syntax::ast::StatementKind;
use cohort_types::{Type, Value};
use cohort_wire::Result;

pub use self::bit_set::BitSet;
use self::estimate::Origin;
pub use self::estimate::{HASH_BUILD_ROW, INDEX_DESCENT, SORT_ROW, UNKNOWN_ROWS, heap_rows};
pub use self::expr::{Expr, Op, RowType, SubqueryResult};
use self::implication::BoundIndex;
pub use self::index_path::row_comparison;
pub use self::node::*;
pub use self::row_expr::RowExpr;
pub use self::statistics::sample;
use crate::bind::{Binder, HiddenLiterals};
use crate::catalog::{Dependencies, Table};
use crate::session::Session;

/// A position in an execution's frame.
pub type Slot = usize;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// The types of the first parameters. Those that are unknown or left out are inferred.
    pub parameter_types: &'a [Type],
    pub allow_parameters: bool,
    /// Makes parameters of the literals, so that the plan serves texts that differ only in those.
    pub hide_literals: bool,
    /// Leaves out the indexes that a snapshot with this CSN must not use.
    pub snapshot_csn: Option<u64>,
    /// For a cursor: see [`Plan::tracked`].
    pub tracks_rows: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Select,
    Insert,
    Update,
    Delete,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutputColumn {
    pub name: String,
    pub ty: Type,
    pub typmod: i32,
    /// The table and attribute number that the values come straight from, or zeros.
    pub table: u32,
    pub attribute: i16,
}

pub struct Plan {
    pub command: Command,
    pub parameter_types: Vec<Type>,
    pub columns: Vec<OutputColumn>,
    pub returns_rows: bool,
    /// If the statement writes or locks rows, what to call it when a read-only transaction refuses it.
    pub writes: Option<&'static str>,
    pub dependencies: Dependencies,
    /// A snapshot with a lower CSN needs a plan of its own: see [`Options::snapshot_csn`].
    pub valid_from: u64,
    /// After its columns, each row has the TID of the row that it came from in each of these tables.
    pub tracked: Vec<Rc<Table>>,
    pub root: Subplan,
    /// To be evaluated before anything else.
    pub constants: Vec<Expr>,
    pub subplans: Vec<Subplan>,
    /// The subplans that change rows, and so run even if nothing reads them.
    pub writers: Vec<usize>,
    /// For each value that an execution is given, its position and its slot.
    pub inputs: Vec<(usize, Slot)>,
    pub frame_size: usize,
    literals: HiddenLiterals,
    /// The row counts that the planner's choices rest on.
    sizes: Vec<(Heap, f64)>,
}

impl Plan {
    /// Whether the plan serves only texts that have the same literal at this position.
    pub fn is_pinned(&self, position: usize) -> bool {
        self.literals.is_pinned(position)
    }

    /// Appends the values to run the plan with, given a text with its fingerprint.
    pub fn read_literals(
        &self,
        session: &Session,
        sql: &str,
        spans: &[LiteralSpan],
        values: &mut Vec<Value>,
    ) -> Result<()> {
        self.literals.read(session, sql, spans, values)
    }

    /// Whether it changes rows, if only in a WITH query. If so, it must not be left half run.
    pub fn changes_rows(&self) -> bool {
        self.command != Command::Select || !self.writers.is_empty()
    }

    /// Whether a table has grown or shrunk so much that another plan may be better.
    pub fn has_drifted(&self, engine: &Engine) -> bool {
        self.sizes.iter().any(|&(heap, rows)| estimate::has_drifted(rows, estimate::heap_rows(heap, engine)))
    }
}

/// Plans a query, INSERT, UPDATE or DELETE, and locks the tables that it names.
pub fn prepare(session: &Session, statement: &StatementKind, options: Options<'_>) -> Result<Plan> {
    let mut binder = Binder::new(session, options);
    let mut bound = binder.statement(statement)?;
    let tracked = if options.tracks_rows { bound.query.track_rows() } else { Vec::new() };
    let parameter_types = binder.parameter_types()?;
    let (command, columns, returns_rows) = (bound.command(), bound.columns.clone(), bound.returns_rows);

    let mut planner = Planner::new(binder, options.snapshot_csn);
    let writers = planner.plan_ctes()?;
    planner.is_outermost = true;
    let root = planner.statement(bound)?;
    planner.is_outermost = false;
    let subqueries = std::mem::take(&mut planner.binder.subqueries);
    let mut subplans: Vec<_> =
        subqueries.into_iter().map(|query| planner.subplan(query)).collect::<Result<_>>()?;
    subplans.append(&mut planner.ctes);

    let Planner { mut binder, valid_from, sizes, consulted, constants, .. } = planner;
    consulted.borrow().iter().for_each(|position| binder.literals.pin(Some(position as u32)));
    Ok(Plan {
        command,
        parameter_types,
        columns,
        returns_rows,
        writes: binder.writes,
        valid_from,
        tracked,
        root,
        constants,
        subplans,
        writers,
        inputs: binder.inputs(),
        frame_size: binder.frame_size(),
        literals: binder.literals,
        dependencies: binder.dependencies,
        sizes,
    })
}

struct Planner<'a> {
    /// It goes on handing out slots.
    binder: Binder<'a>,
    snapshot_csn: Option<u64>,
    valid_from: u64,
    sizes: Vec<(Heap, f64)>,
    origins: HashMap<Slot, Origin>,
    /// The indexes that may be used, by the first slot of their relation.
    indexes: HashMap<Slot, Vec<Rc<BoundIndex>>>,
    /// The positions of the hidden literals whose values have been looked at.
    consulted: RefCell<BitSet>,
    /// The first slot of the relation that the statement updates or deletes from.
    target: Option<Slot>,
    /// How many arrays the executor is to hash: see [`Op::In`].
    hashed_arrays: usize,
    /// Where the subplans of WITH queries start, after those of subqueries.
    first_cte: usize,
    ctes: Vec<Subplan>,
    /// The statement itself is being planned, rather than a subquery or a WITH query.
    is_outermost: bool,
    constants: Vec<Expr>,
}

impl<'a> Planner<'a> {
    fn new(binder: Binder<'a>, snapshot_csn: Option<u64>) -> Self {
        Self {
            first_cte: binder.subqueries.len(),
            binder,
            snapshot_csn,
            ctes: Vec::new(),
            is_outermost: false,
            constants: Vec::new(),
            valid_from: 0,
            sizes: Vec::new(),
            origins: HashMap::new(),
            indexes: HashMap::new(),
            consulted: RefCell::default(),
            target: None,
            hashed_arrays: 0,
        }
    }
}

/// A node, with guesses at how many rows it yields and at the work that takes.
struct Planned {
    node: Node,
    rows: f64,
    cost: f64,
    /// The rows come in the order that was asked for.
    ordered: bool,
}

impl Planned {
    fn unordered(node: Node, rows: f64, cost: f64) -> Self {
        Self { node, rows, cost, ordered: false }
    }
}
